//! The metrics of the process, under the names that Prometheus' client libraries give them.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};

#[derive(Debug)]
pub(super) struct Process {
    pub started: Timestamp,
}

impl Collector for Process {
    /// A figure that the system doesn't give is left out.
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let time = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let time = ConstCounter::new(time.as_secs_f64());
        time.encode(encoder.encode_descriptor("process_cpu_seconds", "Processor time", None, time.metric_type())?)?;
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let bytes = |field: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(field))?;
            line.split_whitespace().next()?.parse::<u64>().ok().map(|kibibytes| kibibytes << 10)
        };
        let open_files = std::fs::read_dir("/proc/self/fd").ok().map(|all| all.count() as u64);
        let gauges = [
            ("process_resident_memory_bytes", "Resident memory", bytes("VmRSS:")),
            ("process_virtual_memory_bytes", "Virtual memory", bytes("VmSize:")),
            ("process_open_fds", "Open file descriptors", open_files),
            ("process_max_fds", "The limit on file descriptors", getrlimit(Resource::Nofile).current),
            ("process_start_time_seconds", "When the process started", self.started.as_second().try_into().ok()),
        ];
        for (name, help, value) in gauges {
            if let Some(gauge) = value.map(|value| ConstGauge::new(value as f64)) {
                gauge.encode(encoder.encode_descriptor(name, help, None, gauge.metric_type())?)?;
            }
        }
        Ok(())
    }
}
