//! A stand-in for Flux's source-controller, which gives each HelmChart the artifact of its chart.

use futures::StreamExt;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::path::Path;

use crate::support::*;

/// The status of a HelmChart whose archive is ready.
pub struct Artifact(Value);

impl Artifact {
    pub fn new(url: String, archive: &Path) -> Self {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(std::fs::read(archive).unwrap())));
        let time = "2030-01-01T00:00:00Z";
        let artifact = json!({"url": url, "digest": digest, "revision": "1", "path": "a", "lastUpdateTime": time});
        let ready = json!({"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": time, "observedGeneration": 1});
        Self(json!({"status": {"observedGeneration": 1, "artifact": artifact, "conditions": [ready]}}))
    }
}

/// Installs Flux's CRDs, and answers the next `count` HelmCharts on a thread of its own. `artifacts` are by the chart's name.
pub fn start(t: &Scenario, artifacts: HashMap<String, Artifact>, count: usize) {
    t.install_flux_crds();
    let client = t.control_plane().client();
    std::thread::spawn(move || {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("source.toolkit.fluxcd.io", "v1", "HelmChart"));
        let charts = watcher(Api::<DynamicObject>::all_with(client.clone(), &kind), watcher::Config::default());
        let is_new = |chart: &DynamicObject| chart.data["status"]["artifact"].is_null();
        let new = charts.applied_objects().filter_map(|chart| std::future::ready(chart.ok().filter(is_new)));
        block_on(new.take(count).for_each_concurrent(8, async |chart| {
            let (namespace, name) = (chart.metadata.namespace.unwrap(), chart.metadata.name.unwrap());
            let api = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &kind);
            let status = Patch::Merge(&artifacts[chart.data["spec"]["chart"].as_str().unwrap()].0);
            api.patch_status(&name, &PatchParams::default(), &status).await.unwrap();
        }));
    });
}
