//! The metrics of a work queue, under the names that Kubernetes' controllers give them.

use std::time::Instant;

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Seconds = Gauge<f64, std::sync::atomic::AtomicU64>;

pub struct WorkQueue {
    depth: Gauge,
    adds: Counter,
    waits: Histogram,
    work: Histogram,
    longest: Seconds,
    unfinished: Seconds,
    /// When each piece of work that is under way began.
    running: Mutex<Vec<Instant>>,
}

/// Work that waits for its turn.
pub struct Queued<'a> {
    queue: &'a WorkQueue,
    since: Instant,
}

/// Work that is under way.
pub struct Running<'a> {
    queue: &'a WorkQueue,
    since: Instant,
}

impl WorkQueue {
    pub fn new(registry: &mut Registry, name: &'static str) -> Self {
        let seconds = || Histogram::new(exponential_buckets(0.001, 10.0, 7));
        let queue = Self {
            depth: Gauge::default(),
            adds: Counter::default(),
            waits: seconds(),
            work: seconds(),
            longest: Seconds::default(),
            unfinished: Seconds::default(),
            running: Mutex::default(),
        };
        let labels = ["controller", "name"].map(|label| (label.into(), name.into()));
        let all = registry.sub_registry_with_prefix("workqueue").sub_registry_with_labels(labels.into_iter());
        all.register("depth", "Resources that wait for a turn", queue.depth.clone());
        all.register("adds", "Times that a resource has asked for a turn", queue.adds.clone());
        all.register("queue_duration_seconds", "Time that a resource waited for a turn", queue.waits.clone());
        all.register("work_duration_seconds", "Time that a turn took", queue.work.clone());
        all.register("longest_running_processor_seconds", "Age of the oldest work under way", queue.longest.clone());
        all.register("unfinished_work_seconds", "Ages of all work under way, added up", queue.unfinished.clone());
        queue
    }

    pub fn enter(&self) -> Queued<'_> {
        self.adds.inc();
        self.depth.inc();
        Queued { queue: self, since: Instant::now() }
    }

    /// Brings the ages of the work that is under way up to date.
    pub fn measure(&self) {
        let ages = Vec::from_iter(self.running.lock().iter().map(|since| since.elapsed().as_secs_f64()));
        self.longest.set(ages.iter().copied().fold(0.0, f64::max));
        self.unfinished.set(ages.iter().fold(0.0, |sum, age| sum + age));
    }
}

impl<'a> Queued<'a> {
    pub fn begin(self) -> Running<'a> {
        let since = Instant::now();
        self.queue.waits.observe(self.since.elapsed().as_secs_f64());
        self.queue.running.lock().push(since);
        Running { queue: self.queue, since }
    }
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.queue.depth.dec();
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.queue.work.observe(self.since.elapsed().as_secs_f64());
        let mut running = self.queue.running.lock();
        if let Some(index) = running.iter().position(|since| *since == self.since) {
            running.swap_remove(index);
        }
    }
}
