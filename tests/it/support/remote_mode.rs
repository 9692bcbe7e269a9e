//! The mode in which every scenario puts its releases into a second control plane. `.ci/remote` runs tests in it.
//!
//! The scenario's own cluster is then the remote one, so that objects, Helm's records, `helm`, `kubectl` and the proxy
//! need no change. Only what the operator keeps in its own cluster is sent there instead.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use evenkeel::sandbox::{Mark, Request, User};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::cluster::Cluster;
use super::{Object, block_on};

const SECRET: &str = "second-control-plane";
const RELEASE_KINDS: [&str; 2] = ["ChartRelease", "HelmRelease"];
const SOURCE_KINDS: [&str; 4] = ["HelmChart", "HelmRepository", "OCIRepository", "ExternalArtifact"];

pub(super) struct RemoteMode {
    /// The operator's cluster.
    pub home: Arc<Cluster>,
    remote: Arc<Cluster>,
    /// All of the scenario's releases act as this user of the remote cluster.
    pub user: User,
    kubeconfig: Mutex<String>,
    namespaces: Mutex<Vec<String>>,
    /// The moment in the remote audit log that goes with each moment in that of the operator's cluster.
    marks: Mutex<HashMap<Mark, Mark>>,
}

impl RemoteMode {
    pub fn is_on() -> bool {
        std::env::var_os("EVENKEEL_TEST_REMOTE").is_some()
    }

    pub fn new(home: Arc<Cluster>, remote: Arc<Cluster>) -> Self {
        let user = remote.plane.new_user().unwrap();
        let kubeconfig = Mutex::new(std::fs::read_to_string(user.kubeconfig()).unwrap());
        Self { home, remote, user, kubeconfig, namespaces: Mutex::default(), marks: Mutex::default() }
    }

    /// Gives a namespace of the operator's cluster the kubeconfig.
    pub fn add_namespace(&self, namespace: &str) {
        self.namespaces.lock().push(namespace.into());
        self.store_kubeconfig(namespace);
    }

    /// Has all releases use another kubeconfig, such as that of a proxy.
    pub fn use_kubeconfig(&self, file: &Path) {
        *self.kubeconfig.lock() = std::fs::read_to_string(file).unwrap();
        self.namespaces.lock().iter().for_each(|namespace| self.store_kubeconfig(namespace));
    }

    fn store_kubeconfig(&self, namespace: &str) {
        let data = json!({"value": *self.kubeconfig.lock()});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": SECRET}, "stringData": data});
        Object::apply(&self.home, namespace, &secret).unwrap();
    }

    /// Notes that `at_home` is the present moment.
    pub fn note_mark(&self, at_home: Mark) {
        let remote = block_on(self.remote.plane.audit().mark()).unwrap();
        self.marks.lock().insert(at_home, remote);
    }

    pub fn requests_since(&self, at_home: Mark) -> Vec<Request> {
        let remote = self.marks.lock().get(&at_home).copied().unwrap_or_default();
        block_on(self.remote.plane.audit().requests_since(remote, self.user.name())).unwrap()
    }
}

/// Whether objects of this kind, which may have its API version in front, stay in the operator's cluster.
pub(super) fn stays_at_home(kind: &str) -> bool {
    let kind = kind.rsplit('/').next().unwrap();
    RELEASE_KINDS.contains(&kind) || SOURCE_KINDS.contains(&kind)
}

/// Has a resource that drives a release name the kubeconfig. Any other object stays as it is.
pub(super) fn name_kubeconfig(object: &mut Value) {
    if RELEASE_KINDS.iter().any(|kind| object["kind"] == *kind) {
        object["spec"]["kubeConfig"] = json!({"secretRef": {"name": SECRET}});
    }
}

/// The operator's name for the remote cluster of the resources in `namespace`.
pub(super) fn cluster_name(namespace: &str) -> String {
    hex::encode(&Sha256::digest(json!([namespace, SECRET]).to_string())[..8])
}
