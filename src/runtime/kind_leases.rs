//! The Leases of other controllers. The leader serves such a kind only while it also holds that kind's Lease, so that the
//! two controllers never both write.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::join_all;
use tokio::sync::Notify;

use super::Operator;
use super::election::Election;
use crate::cluster::Fence;
use crate::kinds::ResourceKind;

struct Lease {
    kind: Arc<dyn ResourceKind>,
    fence: Fence,
    is_held: AtomicBool,
}

/// What the controller needs to know of the Leases.
pub struct HeldLeases {
    all: Vec<Lease>,
    pub changed: Notify,
}

pub struct KindLeases {
    elections: Vec<Election>,
    pub held: Arc<HeldLeases>,
}

impl HeldLeases {
    fn of(&self, kind: &Arc<dyn ResourceKind>) -> Option<&Lease> {
        self.all.iter().find(|lease| Arc::ptr_eq(&lease.kind, kind))
    }

    pub fn may_serve(&self, kind: &Arc<dyn ResourceKind>) -> bool {
        self.of(kind).is_none_or(|lease| lease.is_held.load(Ordering::Relaxed))
    }

    /// The fence that the kind's workers must stop at, besides the operator's own.
    pub fn fence(&self, kind: &Arc<dyn ResourceKind>) -> Option<Fence> {
        self.of(kind).map(|lease| lease.fence.clone())
    }
}

impl KindLeases {
    pub fn new(operator: &Operator, identity: &str) -> Self {
        let (context, mut elections, mut all) = (&operator.context, Vec::new(), Vec::new());
        for kind in operator.kinds.iter() {
            let Some(lease) = &kind.descriptor().lease else { continue };
            let (api, duration, fence) = (context.unfenced.clone(), context.settings.lease_duration, Fence::default());
            elections.push(Election::new(api, &lease.namespace, &lease.name, identity.into(), duration, fence.clone()));
            all.push(Lease { kind: kind.clone(), fence, is_held: AtomicBool::new(false) });
        }
        Self { elections, held: Arc::new(HeldLeases { all, changed: Notify::new() }) }
    }

    /// Contends for each Lease for ever.
    pub async fn contend(&mut self) {
        let held = &self.held;
        let contend = async |(election, lease): (&mut Election, &Lease)| {
            let set = |is_held: bool| {
                lease.is_held.store(is_held, Ordering::Relaxed);
                held.changed.notify_one();
            };
            loop {
                tracing::info!(
                    kind = lease.kind.descriptor().name,
                    "waiting for the Lease of the kind's own controller"
                );
                election.acquire().await;
                tracing::info!(kind = lease.kind.descriptor().name, "holding the Lease of the kind's own controller");
                set(true);
                election.hold().await;
                set(false);
            }
        };
        join_all(self.elections.iter_mut().zip(&held.all).map(contend)).await;
        std::future::pending().await
    }

    /// The caller must have stopped all workers.
    pub async fn resign(&mut self) {
        self.held.all.iter().for_each(|lease| lease.is_held.store(false, Ordering::Relaxed));
        join_all(self.elections.iter_mut().map(Election::resign)).await;
    }
}
