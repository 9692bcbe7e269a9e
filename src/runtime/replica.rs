//! The life of one replica: a standby until it holds the Lease, and a standby again if it loses it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::{Notify, watch};

use super::election::Election;
use super::kind_leases::KindLeases;
use super::served::{Served, lease_name};
use super::{Operator, controller, discovery};
use crate::blocking::off_thread;
use crate::template::Chance;

/// How often the charts on disk are looked at.
const RESCAN_GAP: Duration = Duration::from_secs(2);

/// Runs the operator until `stop` is ready.
pub async fn run(operator: Arc<Operator>, stop: impl Future<Output = ()>) {
    let (context, settings) = (&operator.context, &operator.context.settings);
    let lease = lease_name(&settings.shard);
    let lease = operator
        .kinds
        .iter()
        .filter_map(|kind| kind.descriptor().lease.as_ref())
        .fold(lease, |name: String, other| name + &other.shard);
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "evenkeel".into());
    let identity = format!("{host}_{}", hex::encode(&Chance::fresh().seed[..6]));
    let (api, fence) = (context.unfenced.clone(), context.fence.clone());
    let mut election =
        Election::new(api, &settings.namespace, &lease, identity.clone(), settings.lease_duration, fence)
            .serving(json!(Served::by(&operator)).to_string());
    let mut kind_leases = KindLeases::new(&operator, &identity);
    let held = kind_leases.held.clone();
    let charts_changed = Notify::new();
    let (catalog_sender, mut catalogs) = watch::channel(Arc::default());
    let terms = async {
        loop {
            tracing::info!(lease, identity, "standing by");
            election.acquire().await;
            tracing::info!(lease, identity, "leading");
            tokio::select! {
                () = election.hold() => tracing::warn!(lease, "another replica took the Lease"),
                () = controller::lead(operator.clone(), held.clone(), &charts_changed, &mut catalogs) => {}
                () = kind_leases.contend() => {}
            }
            kind_leases.resign().await;
        }
    };
    tokio::select! {
        () = stop => {}
        () = terms => {}
        () = discovery::follow(&operator, &catalog_sender) => {}
        () = follow_charts(&operator, &charts_changed) => {}
    }
    tracing::info!("stopping");
    context.fence.close();
    kind_leases.resign().await;
    election.resign().await;
}

async fn follow_charts(operator: &Operator, changed: &Notify) {
    let folders: Vec<_> = operator
        .kinds
        .iter()
        .filter_map(|kind| kind.descriptor().chart.as_ref())
        .chain([&operator.context.local])
        .collect();
    loop {
        tokio::time::sleep(RESCAN_GAP).await;
        for folder in &folders {
            let folder = Arc::clone(folder);
            if off_thread(move || folder.rescan()).await == Ok(true) {
                changed.notify_one();
            }
        }
    }
}
