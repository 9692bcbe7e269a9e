//! What keeps a replica from writing once its Lease may have lapsed.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

/// The time until which this replica may write. The monotonic clock runs on while a process is frozen.
#[derive(Clone, Default)]
pub struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub fn open_until(&self, deadline: Instant) {
        *self.0.lock() = Some(deadline);
    }

    pub fn close(&self) {
        *self.0.lock() = None;
    }

    fn deadline(&self) -> Option<Instant> {
        self.0.lock().filter(|deadline| *deadline > Instant::now())
    }

    pub fn is_open(&self) -> bool {
        self.deadline().is_some()
    }

    /// Lets `work` advance only while the fence is open. The fence is checked at each poll, because after the process was
    /// frozen, a timer of the work may ring before that of the fence.
    pub(super) async fn guard<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        let checked =
            std::future::poll_fn(|cx| if self.is_open() { work.as_mut().poll(cx).map(Some) } else { None.into() });
        tokio::select! { () = self.closed() => None, done = checked => done }
    }

    /// Lets `work` advance only while the fence is open, and go on once it is open again.
    pub async fn pause_while_closed<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            match self.guard(&mut work).await {
                Some(done) => return done,
                None => tokio::time::sleep(std::time::Duration::from_millis(250)).await,
            }
        }
    }

    pub async fn closed(&self) {
        while let Some(deadline) = self.deadline() {
            tokio::time::sleep_until(deadline.into()).await;
        }
    }
}
