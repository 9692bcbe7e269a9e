//! What sets the way to a remote cluster apart. Whoever has written its kubeconfig may also choose all of its answers.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{MutexGuard, Notify};

use crate::addresses::Reach;
use crate::memory::{self, Arena};

/// A request that has no answer after this long casts doubt on the whole cluster.
const SLOW: Duration = Duration::from_secs(3);

/// What all remote clusters of one namespace share.
pub struct Quota {
    namespace: String,
    /// The bytes that are remembered of their answers between passes.
    kept: AtomicUsize,
    reading: tokio::sync::Mutex<()>,
}

impl Quota {
    pub fn new(namespace: &str) -> Self {
        Self { namespace: namespace.into(), kept: AtomicUsize::new(0), reading: tokio::sync::Mutex::default() }
    }

    /// What is remembered is no reservation in the memory budget, because work that waits for one counts on its end.
    pub fn most_kept() -> usize {
        memory::budget().limit() / 4
    }
}

pub struct Link {
    /// Where the connection itself may go. With a proxy, that is the connection to the proxy.
    pub(super) reach: Reach,
    quota: Arc<Quota>,
    /// What has been taken from the quota for each thing, by its hash.
    kept: Mutex<HashMap<u64, usize>>,
    full: Notify,
    doubted: Notify,
    right_lost: Notify,
    found_down: Notify,
}

impl Link {
    pub fn new(reach: Reach, quota: Arc<Quota>) -> Self {
        let [full, doubted, right_lost, found_down] = Default::default();
        Self { reach, quota, kept: Mutex::default(), full, doubted, right_lost, found_down }
    }

    /// An arena for a task that reads from this cluster outside any pass.
    pub fn arena(&self) -> Arena {
        Arena::open(&self.quota.namespace)
    }

    /// The watches of one namespace read one object at a time, and let all other tasks go first. A flood of events
    /// therefore takes no more than one thread.
    pub(super) async fn turn_to_read(&self) -> MutexGuard<'_, ()> {
        let turn = self.quota.reading.lock().await;
        tokio::task::yield_now().await;
        turn
    }

    /// Whether the quota has room for a thing to take `bytes`. It stays charged at its largest until the link is dropped.
    pub(super) fn may_keep(&self, thing: u64, bytes: usize) -> bool {
        let mut kept = self.kept.lock();
        let growth = bytes.saturating_sub(kept.get(&thing).copied().unwrap_or(0));
        if growth == 0 {
            return true;
        }
        if self.quota.kept.fetch_add(growth, Ordering::Relaxed) + growth > Quota::most_kept() {
            self.quota.kept.fetch_sub(growth, Ordering::Relaxed);
            self.full.notify_one();
            return false;
        }
        kept.insert(thing, bytes);
        true
    }

    /// Returns once something has been passed over for want of room in the quota.
    pub async fn until_full(&self) {
        self.full.notified().await;
    }

    /// Notes a sign that the cluster may be down, or may no longer know the credentials.
    pub(super) fn doubt(&self) {
        self.doubted.notify_one();
    }

    pub async fn until_doubted(&self) {
        self.doubted.notified().await;
    }

    /// Forgets the doubts so far, because the cluster has just been asked.
    pub fn forget_doubts(&self) {
        self.doubted.notified().now_or_never();
    }

    /// Notes that the cluster has refused a watch which it used to allow.
    pub(super) fn note_lost_right(&self) {
        self.right_lost.notify_one();
    }

    pub async fn until_right_is_lost(&self) {
        self.right_lost.notified().await;
    }

    /// Ends the requests that are under way, because the cluster doesn't answer.
    pub fn abandon_requests(&self) {
        self.found_down.notify_waiters();
    }

    /// Goes along with one request, and returns if that is to be abandoned.
    pub(super) async fn until_abandoned(&self) {
        let doubt_if_slow = async {
            tokio::time::sleep(SLOW).await;
            self.doubt();
            std::future::pending::<()>().await;
        };
        tokio::select! { () = self.found_down.notified() => {}, () = doubt_if_slow => {} }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.quota.kept.fetch_sub(self.kept.get_mut().values().sum(), Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clusters_of_one_namespace_share_a_quota_and_give_their_part_back() {
        let quota = Arc::new(Quota::new("shop"));
        let [one, other] = [(); 2].map(|()| Link::new(Reach::Anywhere, quota.clone()));
        let half = Quota::most_kept() / 2;
        assert!(one.may_keep(1, half) && one.may_keep(1, half) && other.may_keep(1, half));
        assert!(other.until_full().now_or_never().is_none());
        assert!(!other.may_keep(2, 2));
        assert!(other.until_full().now_or_never().is_some());
        drop(one);
        assert!(other.may_keep(2, half));
    }
}
