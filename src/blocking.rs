//! Keeps renders, parsing and compression off the async threads, and slow work from holding up quick work.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::failure::Failure;

/// Blocking work that takes longer than this no longer holds up the next piece.
const BRIEF: Duration = Duration::from_millis(50);

/// Runs `work` on a thread for blocking work.
///
/// Only as many brief pieces run at once as there are cores. More threads would finish them no sooner, and each thread
/// keeps over a megabyte of heap.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    static CORES: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));
    let turn = CORES.acquire().await;
    give_way_after(BRIEF, turn, async {}, tokio::task::spawn_blocking(work)).await.map_err(Failure::internal)
}

/// Awaits `work` while holding `turn`. Once the work has taken `limit`, the turn is exchanged for whatever `slow_turn`
/// gives, which is then held to the end.
pub async fn give_way_after<T>(
    limit: Duration,
    turn: impl Sized,
    slow_turn: impl Future,
    work: impl Future<Output = T>,
) -> T {
    let exchange = async {
        tokio::time::sleep(limit).await;
        let _held = slow_turn.await;
        drop(turn);
        std::future::pending().await
    };
    tokio::select! { done = work => done, never = exchange => never }
}
