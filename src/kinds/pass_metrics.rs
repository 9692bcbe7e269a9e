//! The metrics of passes that a controller built on controller-runtime serves, and that its users' dashboards draw.

use std::time::Duration;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets_range};
use prometheus_client::registry::Registry;

use crate::api::Owner;
use crate::metrics::WorkQueue;

type Labels = Vec<(&'static str, String)>;
type Histograms = Family<Labels, Histogram, fn() -> Histogram>;

pub struct PassMetrics {
    controller: &'static str,
    registry: Registry,
    by_resource: Histograms,
    all: Histograms,
    passes: Family<Labels, Counter>,
    pub queue: WorkQueue,
}

fn of_resource(owner: &Owner) -> Labels {
    vec![("kind", owner.kind.clone()), ("name", owner.name.clone()), ("namespace", owner.namespace.clone())]
}

impl PassMetrics {
    /// `controller` is the value of the label of that name. `by_resource_name` names a histogram that, unlike the
    /// operator's own metrics, has a series for each resource.
    pub fn new(controller: &'static str, by_resource_name: &str) -> Self {
        let seconds =
            || Histograms::new_with_constructor(|| Histogram::new(exponential_buckets_range(0.01, 1800.0, 10)));
        let by_resource = seconds();
        let all = seconds();
        let passes = Family::default();
        let mut registry = Registry::default();
        registry.register(by_resource_name, "Time that a reconcile took, by resource", by_resource.clone());
        registry.register("controller_runtime_reconcile_time_seconds", "Time that a reconcile took", all.clone());
        registry.register("controller_runtime_reconcile", "Finished reconciles", passes.clone());
        let queue = WorkQueue::new(&mut registry, controller);
        Self { controller, registry, by_resource, all, passes, queue }
    }

    pub fn note_pass(&self, owner: &Owner, took: Duration, has_failed: bool) {
        self.by_resource.get_or_create(&of_resource(owner)).observe(took.as_secs_f64());
        let controller = ("controller", self.controller.to_owned());
        self.all.get_or_create(&vec![controller.clone()]).observe(took.as_secs_f64());
        let result = ("result", if has_failed { "error" } else { "success" }.into());
        self.passes.get_or_create(&vec![controller, result]).inc();
    }

    pub fn forget(&self, owner: &Owner) {
        self.by_resource.remove(&of_resource(owner));
    }

    pub fn text(&self) -> String {
        self.queue.measure();
        let mut text = String::new();
        // Writing to a String can't fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        text
    }
}
