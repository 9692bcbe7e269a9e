//! The download of one release's artifact, which goes on between its passes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::cluster::watch::Task;
use crate::source::{Artifact, Error, PackedChart, Remote};

const FIRST_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_secs(30);

type Answer = Result<Arc<PackedChart>, Error>;

pub struct Download {
    pub artifact: Artifact,
    answer: Arc<Mutex<Option<Answer>>>,
    _task: Task,
}

impl Download {
    /// Tries until it has the chart, or an answer that no other try would change. `wake` is called for each new answer.
    pub fn start(remote: &Remote, artifact: &Artifact, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (remote, wanted, answer) = (remote.clone(), artifact.clone(), Arc::<Mutex<Option<Answer>>>::default());
        let latest = answer.clone();
        let task = Task::spawn(async move {
            let mut gap = FIRST_GAP;
            loop {
                let fetched = remote.fetch_artifact(&wanted).await;
                let error = fetched.as_ref().err().cloned();
                if latest.lock().replace(fetched).is_none_or(|earlier| earlier.err() != error) {
                    wake();
                }
                // The server may be in the middle of replacing the file, so a wrong digest is tried again too.
                if !error.is_some_and(|error| error.is_passing() || matches!(error, Error::DigestMismatch(_))) {
                    return;
                }
                tokio::time::sleep(gap).await;
                gap = (gap * 2).min(LONGEST_GAP);
            }
        });
        Self { artifact: artifact.clone(), answer, _task: task }
    }

    pub fn answer(&self) -> Option<Answer> {
        self.answer.lock().clone()
    }
}
