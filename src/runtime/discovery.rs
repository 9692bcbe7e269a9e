//! Keeps discovery current, on every replica.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use super::Operator;
use crate::cluster::watch::{self, Start};
use crate::cluster::{Catalog, Kind, Selection};
use crate::failure::Retry;
use crate::plan::backoff::Backoff;

/// Discovery lags behind a CRD, so it is read again after each of these pauses.
const DISCOVERY_PAUSES: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(600), Duration::from_secs(3)];

/// Runs for ever, and sends each new catalog to `catalogs`.
pub async fn follow(operator: &Operator, catalogs: &tokio::sync::watch::Sender<Arc<Catalog>>) {
    let cluster = &operator.context.cluster;
    let changed = Arc::new(Notify::new());
    let _watches = [Kind::crd(), Kind::api_service()].map(|kind| {
        let changed = changed.clone();
        watch::spawn(&cluster.api, Selection::new(kind, "").metadata(), Start::FromNow, move |_| changed.notify_one())
    });
    let (mut pauses, mut backoff) = (DISCOVERY_PAUSES[..0].iter(), None);
    loop {
        let retry = match cluster.discovery.refresh().await {
            Ok(catalog) => {
                let serves_any = operator.kinds.iter().any(|kind| kind.served_as(&catalog).is_some());
                operator.has_crds.store(serves_any, Ordering::Relaxed);
                let has_changed =
                    catalogs.send_if_modified(|last| !Arc::ptr_eq(&std::mem::replace(last, catalog.clone()), &catalog));
                if has_changed && !serves_any {
                    tracing::warn!("the cluster has none of our CRDs yet; `evenkeel crds` prints them");
                }
                // A group may recover with no change to its APIService, or stay broken for months.
                let for_one_group = catalog.has_failing_group().then_some(Retry::Later);
                if serves_any && !catalog.partial { for_one_group } else { Some(Retry::Soon) }
            }
            Err(error) => {
                tracing::warn!(%error, "discovery failed; trying again");
                Some(Retry::Soon)
            }
        };
        let now = Instant::now();
        backoff = retry.and_then(|class| Backoff::after(backoff, class, now));
        match pauses.next().copied().or(backoff.map(|backoff| backoff.due - now)) {
            Some(pause) if tokio::time::timeout(pause, changed.notified()).await.is_err() => continue,
            Some(_) => {}
            None => changed.notified().await,
        }
        pauses = DISCOVERY_PAUSES.iter();
        tokio::time::sleep(pauses.next().copied().unwrap_or_default()).await;
    }
}
