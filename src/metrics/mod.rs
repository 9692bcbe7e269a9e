//! Prometheus metrics. Only those of single releases have a label that a user wrote.

mod process;
mod releases;
mod work_queue;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub use self::releases::{ReleaseMetrics, Sample};
pub use self::work_queue::{Queued, WorkQueue};
use crate::api::status::Cause;
use crate::manifest::{items, text};
use crate::memory;

pub struct Metrics {
    registry: Registry,
    pub revisions: Family<[(&'static str, String); 1], Counter>,
    pub repairs: Counter,
    pub contested_fields: Gauge,
    pub stalled_releases: Gauge,
    pub unready_releases: Gauge,
    pub waiting_releases: Gauge,
    pub pending_upgrades: Gauge,
    pub held_releases: Gauge,
    pub drifted_releases: Gauge,
    pub releases: ReleaseMetrics,
    pub api_writes: Counter,
    pub reconciles: Counter,
    pub reconcile_seconds: Histogram,
    pub render_seconds: Histogram,
    pub queue_depth: Gauge,
    pub short_timers: Gauge,
    pub leader: Gauge,
    memory_reserved: Gauge,
    memory_waits: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::default();
        registry.register_collector(Box::new(process::Process { started: jiff::Timestamp::now() }));
        let r = registry.sub_registry_with_prefix("evenkeel");
        let releases = ReleaseMetrics::default();
        r.register_collector(Box::new(releases.clone()));
        let seconds = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        Self {
            revisions: add(r, "revisions", "Helm revisions made, by cause", zero_for_each_reason()),
            repairs: add(r, "repairs", "Objects put back after drift", Counter::default()),
            contested_fields: add(
                r,
                "contested_fields",
                "Fields left to a manager that keeps changing them",
                Gauge::default(),
            ),
            stalled_releases: add(r, "stalled_releases", "Releases that wait for a change of input", Gauge::default()),
            unready_releases: add(r, "unready_releases", "Releases that aren't Ready", Gauge::default()),
            waiting_releases: add(
                r,
                "waiting_releases",
                "Unready releases whose new spec waits for an approval or a window",
                Gauge::default(),
            ),
            pending_upgrades: add(r, "pending_upgrades", "Releases whose upgrade is held back", Gauge::default()),
            drifted_releases: add(r, "drifted_releases", "Releases with drift that is not repaired", Gauge::default()),
            held_releases: add(r, "held_releases", "Releases that a person has rolled back", Gauge::default()),
            releases,
            api_writes: add(r, "api_writes", "Writes sent for releases, without dry runs", Counter::default()),
            reconciles: add(r, "reconciles", "Finished rounds of work on a resource", Counter::default()),
            reconcile_seconds: add(r, "reconcile_duration_seconds", "Time that a reconcile took", seconds()),
            render_seconds: add(r, "render_duration_seconds", "Time that a render took", seconds()),
            queue_depth: add(r, "queue_depth", "Resources that wait for a turn", Gauge::default()),
            short_timers: add(r, "short_timers", "Resources that wait 5 s or less for a timer", Gauge::default()),
            leader: add(r, "leader", "1 while this replica holds the Lease", Gauge::default()),
            memory_reserved: add(
                r,
                "memory_reserved_bytes",
                "The part of the memory budget that work holds",
                Gauge::default(),
            ),
            memory_waits: add(r, "memory_waits", "Requests that wait for room in the memory budget", Gauge::default()),
            registry,
        }
    }

    /// In Prometheus' text format.
    pub fn text(&self) -> String {
        let (usage, mut text) = (memory::budget().usage(), String::new());
        self.memory_reserved.set(usage.held as i64);
        self.memory_waits.set(usage.waiting as i64);
        // Writing to a String can't fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        text
    }
}

/// Starts every cause at zero, because `increase` misses the first step of a counter that first appears at 1.
fn zero_for_each_reason() -> Family<[(&'static str, String); 1], Counter> {
    let family = Family::default();
    let schema = schemars::schema_for!(Cause);
    for reason in items(&schema.as_value()["enum"]).iter().filter(|cause| **cause != Cause::External.to_string()) {
        drop(family.get_or_create(&[("reason", text(reason).to_owned())]));
    }
    family
}

/// One worker's part of a gauge, taken back when this is dropped.
pub struct Share {
    gauge: Gauge,
    amount: i64,
}

impl Share {
    pub fn new(gauge: &Gauge, amount: i64) -> Self {
        gauge.inc_by(amount);
        Self { gauge: gauge.clone(), amount }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.gauge.dec_by(self.amount);
    }
}
