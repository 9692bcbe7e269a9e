//! Lets code that can't await do long work without holding up other tasks.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Runs `work` here and now. On an async thread, the runtime first hands that thread's other tasks to a new thread.
///
/// The calling task can't be cancelled or give up its turn meanwhile. So `work` must have a small bound of its own, and no
/// task that releases share may call this. Work that may take seconds goes through `blocking` instead.
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}

/// As [`run`], but short work stays on its thread, because each further thread keeps a heap of its own.
pub fn run_if<T>(may_be_long: bool, work: impl FnOnce() -> T) -> T {
    if may_be_long { run(work) } else { work() }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn the_other_tasks_of_the_thread_go_on() {
        let waiting = tokio::spawn(async {
            let (tell, told) = mpsc::channel();
            tokio::spawn(async move { tell.send(()) });
            run(|| told.recv_timeout(Duration::from_secs(90)))
        });
        assert_eq!(waiting.await.unwrap(), Ok(()));
    }
}
