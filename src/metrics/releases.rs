//! Metrics for each resource, so that an alert can name its release. They are off unless they are asked for.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::gauge::ConstGauge;

use crate::api::Owner;
use crate::api::status::{DRIFTED, HELD, STALLED, Status, UPGRADE_PENDING};

const GAUGES: [(&str, &str); 8] = [
    ("release_ready", "1 while the release is Ready, and its workloads are too"),
    ("release_stalled", "1 while the release waits for a change of input"),
    ("release_waiting", "1 while the release is unready because its new spec waits for an approval or a window"),
    ("release_upgrade_pending", "1 while an upgrade of the release is held back"),
    ("release_held", "1 while the release is rolled back by a hold"),
    ("release_drifted", "1 while the release has drift that is not repaired"),
    ("release_revision", "The deployed revision, or 0"),
    ("release_info", "Always 1, with the deployed chart's version as a label"),
];

#[derive(Debug)]
struct Values {
    /// In the order of [`GAUGES`].
    gauges: [i64; 8],
    chart_version: String,
}

/// One worker's values, which are served for as long as it keeps this.
#[derive(Default)]
pub struct Sample(Option<Arc<Values>>);

#[derive(Clone, Debug, Default)]
pub struct ReleaseMetrics {
    is_enabled: Arc<AtomicBool>,
    all: Arc<Mutex<HashMap<Owner, Weak<Values>>>>,
}

impl ReleaseMetrics {
    pub fn enable(&self) {
        self.is_enabled.store(true, Ordering::Relaxed);
    }

    pub fn set(&self, sample: &mut Sample, owner: &Owner, status: &Status) {
        if !self.is_enabled.load(Ordering::Relaxed) {
            return;
        }
        let [stalled, pending, held, drifted] =
            [STALLED, UPGRADE_PENDING, HELD, DRIFTED].map(|it| status.is_true(it).into());
        // A record of someone else's may have any text for a version.
        let is_plain = |character: &char| character.is_ascii_alphanumeric() || ".+-_".contains(*character);
        let chart_version = status.chart_version.iter().flat_map(|version| version.chars()).filter(is_plain).collect();
        let gauges = [
            status.is_healthy().into(),
            stalled,
            status.awaits_permission().into(),
            pending,
            held,
            drifted,
            status.revision.unwrap_or_default().into(),
            1,
        ];
        let values = Arc::new(Values { gauges, chart_version });
        self.all.lock().insert(owner.clone(), Arc::downgrade(&values));
        sample.0 = Some(values);
    }
}

impl Collector for ReleaseMetrics {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let mut all = self.all.lock();
        all.retain(|_, values| values.strong_count() > 0);
        let live: Vec<_> = all.iter().filter_map(|(owner, values)| Some((owner.clone(), values.upgrade()?))).collect();
        drop(all);
        for (index, (name, help)) in GAUGES.into_iter().enumerate().filter(|_| !live.is_empty()) {
            let mut family = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            for (Owner { kind, namespace, name, .. }, values) in &live {
                let mut labels = vec![("kind", &**kind), ("namespace", namespace), ("name", name)];
                labels.extend((index == GAUGES.len() - 1).then_some(("chart_version", &*values.chart_version)));
                ConstGauge::new(values.gauges[index]).encode(family.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}
