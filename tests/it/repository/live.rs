//! A repository against a cluster.

use super::*;
use crate::flux::scenario;
use crate::lifecycle::{config_map, manifest_of};

fn diff(t: &Scenario, fleet: &Fleet, flags: &str) -> Output {
    let (path, kustomize) = (fleet.root.join("cluster"), Program::Kustomize.path().unwrap());
    let cache = fleet.outside.path().join("cache");
    let places = format!("-f {} --kustomize {} --cache-dir {}", path.display(), kustomize.display(), cache.display());
    crate::diff_and_why::read_only(
        t,
        &format!("diff {places} -n {} --charts-dir {} {flags}", t.namespace, t.charts_dir().display()),
    )
}

#[test]
fn objects_outside_releases_are_compared_with_the_cluster_s() {
    let (t, fleet) = (Scenario::new(), Fleet::empty());
    let secret = |password| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": password}});
    let service =
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}});
    let write = |data, password| {
        fleet
            .write("cluster/all.yaml", &manifest_of(&[config_map("settings", data), secret(password), service.clone()]))
    };
    let changes = || changes_in(&json_with_code(1, diff(&t, &fleet, "-o json"))["objects"]);
    write(json!({"a": "1", "b": "2"}), "canary-one");
    assert_eq!(changes(), ["ConfigMap/settings added", "Secret/login added", "Service/web added"]);
    for way in ["", "--server-side --field-manager gitops --force-conflicts"] {
        write(json!({"a": "1", "b": "2"}), "canary-one");
        t.kubectl(&format!("apply -f {}/cluster {way}", fleet.root.display())).success();
        diff(&t, &fleet, "").success();
        write(json!({"a": "1"}), "canary-two");
        assert_eq!(changes(), ["ConfigMap/settings changed", "Secret/login changed"], "{way}");
        assert!(!diff(&t, &fleet, "").stdout.contains("canary"));
        t.kubectl(&format!("delete -f {}/cluster", fleet.root.display())).success();
    }
    fleet.edit("cluster/all.yaml", "80", "800000");
    assert_contains(&diff(&t, &fleet, "").stderr, "cluster/all.yaml");
    with_code(2, diff(&t, &fleet, ""));
}

#[test]
fn what_a_kustomization_would_prune_is_shown_with_its_release() {
    let (t, fleet) = (scenario(), Fleet::empty());
    t.chart("app", "1.0.0", &crate::flux::APP);
    let _operator = t.start_operator();
    t.release("web", json!({"chart": {"name": "app"}})).wait_revision(1);
    t.apply(&config_map("old", json!({})).to_string());
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "apps"},
        "spec": {"interval": "1h", "path": "./apps", "prune": true, "targetNamespace": t.namespace, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}},
    });
    let entries = ["web_evenkeel.dev_ChartRelease", "old__ConfigMap"]
        .map(|id| json!({"id": format!("{}_{id}", t.namespace), "v": "v1"}));
    t.apply(&kustomization.to_string())
        .patch_subresource("status", json!({"status": {"inventory": {"entries": entries}}}));
    fleet.write("cluster/apps.yaml", &kustomization.to_string());
    fleet.write("apps/new.yaml", &config_map("new", json!({})).to_string());

    let report = json_with_code(1, diff(&t, &fleet, "-o json"));
    assert_eq!(changes_in(&report["objects"]), ["ConfigMap/new added", "ConfigMap/old removed"]);
    let web = release_in(&report, &format!("ChartRelease {}/web", t.namespace));
    assert_eq!(changes_in(&web["changes"]), ["ConfigMap/web removed", "Deployment/web removed"]);
}

#[test]
fn the_given_kubernetes_version_is_used_and_the_server_s_warnings_show() {
    let (t, fleet) = (Scenario::new(), Fleet::empty());
    let endpoints = "{apiVersion: v1, kind: Endpoints, metadata: {name: web, labels: {minor: '{{ .Capabilities.KubeVersion.Minor }}'}}}";
    t.chart("app", "1.0.0", &[("templates/endpoints.yaml", endpoints)]);
    let release =
        "{apiVersion: evenkeel.dev/v1alpha1, kind: ChartRelease, metadata: {name: web}, spec: {chart: {name: app}}}";
    fleet.write("cluster/web.yaml", release);
    assert_contains(&with_code(1, diff(&t, &fleet, "")), "v1 Endpoints is deprecated");
    assert_contains(&with_code(1, diff(&t, &fleet, "--kube-version 1.36.0")), "minor: \"36\"");
}
