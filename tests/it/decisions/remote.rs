//! A second cluster, and kubeconfigs whose writes the audit log tells apart.

use std::sync::LazyLock;

use evenkeel::sandbox::User;

use crate::lifecycle::{plain, with};
use crate::support::*;

/// A namespace with the name of the scenario's, on a second cluster that the tests share. It has no CRD of Flux's.
pub fn second_cluster(t: &Scenario) -> Scenario {
    static SECOND: LazyLock<Scenario> = LazyLock::new(Scenario::without_crds);
    let there = SECOND.in_namespace(&t.namespace);
    there.create_namespace();
    there
}

/// The way to a cluster, as a user that nothing else acts as.
pub struct Kubeconfig {
    pub cluster: Scenario,
    user: User,
}

impl Kubeconfig {
    pub fn to(cluster: &Scenario) -> Self {
        Self { cluster: cluster.clone(), user: cluster.control_plane().new_user().unwrap() }
    }

    /// A Secret that holds it.
    pub fn secret(&self, name: &str) -> Value {
        let text = std::fs::read_to_string(self.user.kubeconfig()).unwrap();
        with(plain("v1", "Secret", name), json!({"stringData": {"value": text}}))
    }

    /// Puts it into a Secret in the namespace of `t`.
    pub fn store(&self, t: &Scenario, name: &str) -> Object {
        t.apply(&self.secret(name).to_string())
    }

    pub fn mark(&self) -> Mark {
        block_on(self.cluster.control_plane().audit().mark()).unwrap()
    }

    /// The attempts to write that were made with it.
    pub fn writes_since(&self, mark: Mark) -> Vec<Request> {
        let requests = block_on(self.cluster.control_plane().audit().requests_since(mark, self.user.name())).unwrap();
        requests.into_iter().filter(Request::is_write).collect()
    }
}

/// The part of a spec that names a kubeconfig's Secret.
pub fn through(secret: &str) -> Value {
    json!({"kubeConfig": {"secretRef": {"name": secret}}})
}

/// The pins in the namespace of `t`.
pub fn pins(t: &Scenario) -> Vec<Value> {
    t.list("Secret", "").into_iter().filter(|secret| secret["type"] == "evenkeel.dev/pin").collect()
}
