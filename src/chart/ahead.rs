//! Parsing templates and compiling the schema on other threads, while a chart's values are read.
//!
//! This only fills caches. What is left undone here, or fails, is done by the first render, which reports the fault.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Chart, File};
use crate::parallel;
use crate::template::Source;

/// A chart smaller than this is read before a thread has started.
const LEAST_BYTES: usize = 8 << 10;
/// No render's limits apply here. So only this much of the templates is parsed, and none is begun after this long.
const MOST_BYTES: usize = 4 << 20;
const LONGEST: Duration = Duration::from_millis(200);

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Ahead {
    jobs: Sender<Job>,
    bytes: usize,
    deadline: Instant,
}

/// Runs `load`, and returns once all that it has handed over is done too.
pub(super) fn during<T>(files: &[File], load: impl FnOnce(Ahead) -> T) -> T {
    let (jobs, queue) = channel::<Job>();
    let (ahead, queue) = (Ahead { jobs, bytes: 0, deadline: Instant::now() + LONGEST }, Mutex::new(queue));
    if files.iter().map(|file| file.data.len()).sum::<usize>() < LEAST_BYTES {
        return load(ahead);
    }
    let next = || queue.lock().recv().ok();
    let work = || std::iter::from_fn(next).for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
    // A schema alone takes longer than the values and the templates together.
    let has_schema = files.iter().any(|file| file.name == "values.schema.json");
    parallel::both(|| load(ahead), || if has_schema { parallel::both(work, work).0 } else { work() }).0
}

impl Ahead {
    /// Only the root's schema is sure to be needed.
    pub fn schema(&self, root: &Chart) {
        if let Some(schema) = root.schema.clone() {
            self.jobs.send(Box::new(move || schema.prepare())).ok();
        }
    }

    pub fn templates(&mut self, chart: &Chart) {
        self.bytes += chart.templates.iter().map(|file| file.data.len()).sum::<usize>();
        if self.bytes <= MOST_BYTES {
            let (files, caches, deadline) = (chart.templates.clone(), chart.parsed.clone(), self.deadline);
            let parse = move || {
                for (File { name, data }, cache) in
                    files.into_iter().zip(&*caches).take_while(|_| Instant::now() < deadline)
                {
                    Source { name, text: &data, cache }.prepare();
                }
            };
            self.jobs.send(Box::new(parse)).ok();
        }
    }
}
