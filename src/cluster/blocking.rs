//! Keeping renders, parsing and compression off the async threads.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::{Failure, Retry};

/// Work that takes longer no longer holds up the next.
const BRIEF: Duration = Duration::from_millis(50);

/// Brief work takes turns at the cores. More threads would do it no sooner, and each keeps over a megabyte of heap.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    static CORES: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));
    let turn = CORES.acquire().await;
    let mut running = tokio::task::spawn_blocking(work);
    let done = tokio::time::timeout(BRIEF, &mut running).await;
    drop(turn);
    match done {
        Ok(outcome) => outcome,
        Err(_) => running.await,
    }
    .map_err(|error| Failure::new("InternalError", Retry::Hopeless, error))
}
