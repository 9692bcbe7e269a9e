//! A stand-in for Flux's source-controller, which gives every HelmChart the same artifact.

use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use sha2::{Digest, Sha256};

use crate::support::*;

/// Installs Flux's CRDs, and answers the next `count` HelmCharts on a thread of its own.
pub fn start(t: &Scenario, url: &str, archive: &[u8], count: usize) {
    t.install_flux_crds();
    let (client, digest) = (t.control_plane().client(), format!("sha256:{}", hex::encode(Sha256::digest(archive))));
    let artifact =
        json!({"url": url, "digest": digest, "revision": "1", "path": "a", "lastUpdateTime": "2030-01-01T00:00:00Z"});
    let status = Patch::Merge(json!({"status": {"observedGeneration": 1, "artifact": artifact}}));
    std::thread::spawn(move || {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("source.toolkit.fluxcd.io", "v1", "HelmChart"));
        let charts = watcher(Api::<DynamicObject>::all_with(client.clone(), &kind), watcher::Config::default());
        let is_new = |chart: &DynamicObject| chart.data["status"]["artifact"].is_null();
        let new = charts.applied_objects().filter_map(|chart| std::future::ready(chart.ok().filter(is_new)));
        block_on(new.take(count).for_each_concurrent(8, async |chart| {
            let (namespace, name) = (chart.metadata.namespace.unwrap(), chart.metadata.name.unwrap());
            let api = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &kind);
            api.patch_status(&name, &PatchParams::default(), &status).await.unwrap();
        }));
    });
}
