//! The addresses that a resource may have the operator connect to.

use crate::sources::Repository;
use crate::support::bad_clusters::{kubeconfig_of, release_through, store_kubeconfig_text};
use crate::support::server::{Server, reply};
use crate::support::*;

/// An untrusted namespace whose account `default` may do anything in it.
pub fn tenant_of(t: &Scenario) -> Scenario {
    let tenant = t.another_namespace("tenant");
    tenant.apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: default},
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
          subjects: [{kind: ServiceAccount, name: default, namespace: $NS}]}",
    );
    tenant
}

/// A kubeconfig with every right in the scenario's cluster.
pub fn new_kubeconfig(t: &Scenario) -> Value {
    serde_json::from_slice(&std::fs::read(t.control_plane().new_user().unwrap().kubeconfig()).unwrap()).unwrap()
}

pub fn server_in(kubeconfig: &Value) -> &str {
    kubeconfig["clusters"][0]["cluster"]["server"].as_str().unwrap()
}

#[test]
fn a_tenant_reaches_loopback_only_where_it_is_listed_and_gets_nothing_that_a_trusted_namespace_has_opened() {
    let t = Scenario::new();
    let tenant = tenant_of(&t);
    let from_repository = Repository::serving(&t, "1.0.0", None).spec("1h");
    t.chart("plain", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let kubeconfig = new_kubeconfig(&t);
    let ask = |t: &Scenario| {
        store_kubeconfig_text(t, "edge", &kubeconfig.to_string());
        [t.release("fetched", from_repository.clone()), release_through(t, "remote", "plain", "edge")]
    };
    let sidecar = Server::start(None, |_| reply(500, &[], r#"{"message": "the sidecar's answer"}"#));
    let operator = t.start_operator();
    ask(&t).iter().for_each(Object::wait_ready);

    let listed_later = ask(&tenant);
    let by_name = sidecar.url.replace("127.0.0.1", "localhost");
    let mut never_listed = Vec::new();
    for (name, cluster) in [
        ("direct", json!({"server": sidecar.url})),
        ("named", json!({"server": by_name})),
        ("proxied", json!({"server": server_in(&kubeconfig), "proxy-url": sidecar.url})),
    ] {
        store_kubeconfig_text(&tenant, name, &kubeconfig_of(cluster, json!({})));
        never_listed.push(release_through(&tenant, name, "plain", name));
    }
    for release in listed_later.iter().chain(&never_listed) {
        assert_contains(&release.wait_reason("Stalled", "RepositoryNotAllowed"), "loopback or link-local");
    }

    operator.terminate();
    let repository = from_repository["chart"]["repository"]["url"].as_str().unwrap();
    let listed = format!("{repository},{}", server_in(&kubeconfig));
    let _operator = t.operator().flag("--allowed-repositories", &listed).start();
    listed_later.iter().for_each(Object::wait_ready);
    for release in &never_listed {
        release.wait_until("to be refused by the list", |it| it["status"].to_string().contains("is not among"));
    }
    assert_eq!(sidecar.answered(), [""; 0]);
}
