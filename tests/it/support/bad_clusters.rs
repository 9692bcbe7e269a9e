//! Remote clusters that misbehave. They are on loopback, so the operator must trust the namespace or list them.

use serde_json::{Value, json};

use super::server::{Server, reply};
use super::{Object, Proxy, Scenario, Verdict};

/// A kubeconfig with these fields for its cluster and its user.
pub fn kubeconfig_of(cluster: Value, user: Value) -> String {
    let context = json!({"name": "edge", "context": {"cluster": "edge", "user": "me"}});
    let kubeconfig = json!({
        "current-context": "edge", "contexts": [context],
        "clusters": [{"name": "edge", "cluster": cluster}], "users": [{"name": "me", "user": user}],
    });
    kubeconfig.to_string()
}

/// Puts a kubeconfig into the Secret `name`.
pub fn store_kubeconfig_text(t: &Scenario, name: &str, text: &str) -> Object {
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"value": text}});
    t.apply(&secret.to_string())
}

/// Asks for a release of `chart` in the cluster of the kubeconfig in `secret`.
pub fn release_through(t: &Scenario, name: &str, chart: &str, secret: &str) -> Object {
    t.release(name, json!({"chart": {"name": chart}, "kubeConfig": {"secretRef": {"name": secret}}}))
}

/// Asks for a release of `chart` in a cluster that answers `/apis` with `bytes` of tiny mappings, which take about 80
/// times as much as a tree. The release and its Secret are both called `name`.
pub fn release_with_huge_discovery(t: &Scenario, name: &str, chart: &str, bytes: usize) -> Object {
    let server = Server::start(None, move |request| match request.uri().path() {
        "/apis" => {
            let items = r#"{"a":1},"#.repeat(bytes / 8);
            reply(200, &[], format!(r#"{{"kind":"APIGroupDiscoveryList","items":[{items}{{}}]}}"#))
        }
        _ => reply(200, &[], "{}"),
    });
    store_kubeconfig_text(t, name, &kubeconfig_of(json!({"server": server.url}), json!({})));
    release_through(t, name, chart, name)
}

/// Releases that reach the scenario's own API server as a remote cluster, by a way that can be frozen.
pub struct FreezableCluster {
    pub releases: Vec<Object>,
    proxy: Proxy,
}

impl FreezableCluster {
    /// Waits until `count` releases of `chart` are installed. The chart must show the value `colour`.
    pub fn with_releases(t: &Scenario, chart: &str, count: usize) -> Self {
        let proxy = Proxy::start(&t.control_plane().new_user().unwrap());
        store_kubeconfig_text(t, "freezable", &std::fs::read_to_string(proxy.kubeconfig()).unwrap());
        let install = |index| release_through(t, &format!("freezable-{index}"), chart, "freezable");
        let releases = Vec::from_iter((0..count).map(install));
        releases.iter().for_each(Object::wait_ready);
        Self { releases, proxy }
    }

    /// From now on no request is answered. Each release then gets this colour to apply.
    pub fn freeze_and_change(&self, colour: &str) {
        self.proxy.intercept(|_| Verdict::Hang);
        for release in &self.releases {
            release.patch(json!({"spec": {"values": {"colour": colour}}}));
        }
    }

    /// New requests are answered again.
    pub fn thaw(&self) {
        self.proxy.intercept(|_| Verdict::Pass);
    }
}
