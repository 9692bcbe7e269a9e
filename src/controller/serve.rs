//! The life of one replica: a standby until it holds the Lease, and a standby again if it loses it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};

use super::site::Site;
use super::{http, roster};
use crate::cluster::lease::Election;
use crate::cluster::off_thread;
use crate::template::Chance;

const RESCAN_GAP: Duration = Duration::from_secs(2);

/// Runs the operator until `stop` is ready.
pub async fn serve(site: Arc<Site>, http: TcpListener, stop: impl Future<Output = ()>) {
    let settings = &site.settings;
    let lease = if settings.shard.is_empty() { "evenkeel".into() } else { format!("evenkeel-{}", settings.shard) };
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "evenkeel".into());
    let identity = format!("{host}_{}", hex::encode(&Chance::fresh().seed[..6]));
    let (api, fence) = (site.unfenced.clone(), site.fence.clone());
    let mut election =
        Election::new(api, &settings.namespace, &lease, identity.clone(), settings.lease_duration, fence);
    let (is_ready, charts_changed) = (Arc::new(AtomicBool::new(false)), Notify::new());
    let (catalog_sender, mut catalogs) = watch::channel(Arc::default());
    let terms = async {
        loop {
            tracing::info!(lease, identity, "standing by");
            election.acquire().await;
            tracing::info!(lease, identity, "leading");
            tokio::select! {
                () = election.hold() => tracing::warn!(lease, "another replica took the Lease"),
                () = roster::lead(site.clone(), &charts_changed, &mut catalogs) => {}
            }
        }
    };
    tokio::select! {
        () = stop => {}
        () = terms => {}
        () = http::serve(http, site.clone(), is_ready.clone()) => {}
        () = roster::follow_discovery(&site, &catalog_sender, &is_ready) => {}
        () = follow_charts(&site, &charts_changed) => {}
    }
    tracing::info!("stopping");
    election.resign().await;
}

async fn follow_charts(site: &Site, changed: &Notify) {
    loop {
        tokio::time::sleep(RESCAN_GAP).await;
        for local in site.settings.custom_kinds.iter().map(|kind| &kind.chart).chain([&site.local]) {
            let local = local.clone();
            if off_thread(move || local.rescan()).await == Ok(true) {
                changed.notify_one();
            }
        }
    }
}
