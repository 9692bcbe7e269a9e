//! What Evenkeel has from Flux, under the CRDs that the real `flux` prints.
//!
//! source-controller runs only in `peers`. [`Sources`] stands in for it: it serves the archives, and writes the sources' status.

mod actions;
mod chart_release;
mod commands;
mod drop_in;
mod faults;
pub mod handover;
pub mod helm_release;
mod life;
mod objects;
mod options;
mod remediation;
mod takeover;

use std::collections::HashMap;
use std::sync::{Arc, Once};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::support::server::{Server, reply};
use crate::support::*;

/// A Deployment whose Pod does as the value `outcome` says.
const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {sandbox.evenkeel.dev/outcome: {{ .Values.outcome | default \"succeed\" }}}
    spec: {containers: [{name: app, image: app}]}
";

/// One Pod for each entry of the value `hooks`, which gives a hook's event and its outcome.
const HOOKS: &str = "\
{{- range $event, $outcome := .Values.hooks }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $.Release.Name }}-{{ $event }}
  annotations: {helm.sh/hook: {{ $event }}, sandbox.evenkeel.dev/outcome: {{ $outcome }}}
spec: {restartPolicy: Never, containers: [{name: hook, image: hook}]}
{{- end }}
";

pub const APP: [(&str, &str); 3] =
    [("templates/settings.yaml", SETTINGS), ("templates/workload.yaml", WORKLOAD), ("templates/hooks.yaml", HOOKS)];

/// A scenario on the shared cluster, which then has Flux's CRDs.
pub fn scenario() -> Scenario {
    static CRDS: Once = Once::new();
    let t = Scenario::new();
    CRDS.call_once(|| t.install_flux_crds());
    t
}

pub fn archive(name: &str, version: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    let metadata = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
    for (path, text) in [("Chart.yaml", metadata.as_str())].iter().chain(files) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, format!("{name}/{path}"), text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

pub struct Sources {
    pub server: Server,
    pub files: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Sources {
    pub fn start() -> Self {
        let files = Arc::<Mutex<HashMap<String, Vec<u8>>>>::default();
        let served = files.clone();
        let server = Server::start(None, move |request| match served.lock().get(request.uri().path()) {
            Some(file) => reply(200, &[], file.clone()),
            None => reply(404, &[], ""),
        });
        Self { server, files }
    }

    /// Makes `archive` the artifact of a source's present generation.
    pub fn publish(&self, source: &Object, revision: &str, archive: Vec<u8>) {
        let (digest, time) = (hex::encode(Sha256::digest(&archive)), "2030-01-01T00:00:00Z");
        self.files.lock().insert(format!("/{digest}.tgz"), archive);
        let artifact = json!({
            "url": format!("{}/{digest}.tgz", self.server.url), "digest": format!("sha256:{digest}"),
            "revision": revision, "path": "chart.tgz", "lastUpdateTime": time,
        });
        let generation = &source.wait_exists()["metadata"]["generation"];
        let ready = json!({"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": time});
        let status = json!({"observedGeneration": generation, "artifact": artifact, "conditions": [ready]});
        source.patch_subresource("status", json!({"status": status}));
    }
}

/// Stands in for notification-controller, and keeps what is posted to it.
pub struct Receiver {
    pub server: Server,
    pub posted: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    pub fn start() -> Self {
        let posted = Arc::<Mutex<Vec<Value>>>::default();
        let received = posted.clone();
        let server = Server::start(None, move |request| {
            received.lock().push(serde_json::from_slice(request.body()).unwrap());
            reply(202, &[], "")
        });
        Self { server, posted }
    }

    /// Waits for an event with that reason, and returns its severity.
    #[track_caller]
    fn wait_severity(&self, reason: &str) -> Value {
        retry(&format!("a posted {reason}"), || {
            let posted = self.posted.lock();
            let found = posted.iter().find(|event| event["reason"] == reason);
            found.map(|event| event["severity"].clone()).ok_or_else(|| format!("{posted:#?}"))
        })
    }
}

fn oci_repository(t: &Scenario, name: &str) -> Object {
    let spec = "{interval: 1h, url: 'oci://registry.example.com/app'}";
    t.apply(&format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {{name: {name}}}, spec: {spec}}}"
    ))
}

/// Lets the Pods that the stand-in holds back become ready.
fn release_pods(t: &Scenario, app: &str) {
    let pods = || t.list("Pod", &format!("app={app}"));
    eventually("a Pod", || !pods().is_empty());
    for pod in pods() {
        let free = json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}});
        t.object("Pod", pod["metadata"]["name"].as_str().unwrap()).patch(free);
    }
}

/// Puts the administrator's kubeconfig for `cluster` into the Secret `remote`, after `change`.
pub fn store_kubeconfig(t: &Scenario, cluster: &Scenario, change: impl FnOnce(&mut Value)) -> Object {
    let mut config = cluster.kubectl("config view --flatten --output json").json();
    change(&mut config);
    let data = json!({"value": config.to_string()});
    t.apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "remote"}, "stringData": data}).to_string(),
    )
}
