//! The fields that ChartRelease shares with Flux.

use super::*;

#[test]
fn an_artifact_is_checked_fetched_once_and_followed() {
    let (t, sources) = (scenario(), Sources::start());
    let operator = t.start_operator();
    let spec = json!({"chartRef": {"kind": "OCIRepository", "name": "app"}});
    let (web, other) = (t.release("web", spec.clone()), t.release("other", spec));
    assert_contains(&web.wait_reason("Ready", "SourceNotReady"), "doesn't exist");

    let source = oci_repository(&t, "app");
    sources.publish(&source, "1.0.0@sha256:aaaaaaaaaaaa00", archive("app", "1.0.0", &APP[..1]));
    assert_eq!(web.wait_revision(1)["chartVersion"], "1.0.0+aaaaaaaaaaaa");
    other.wait_revision(1);
    operator.assert_still(|| source.poke());
    assert_eq!(sources.server.answered().len(), 1);

    source
        .patch_subresource("status", json!({"status": {"artifact": {"digest": format!("sha256:{}", "0".repeat(64))}}}));
    web.wait_reason("Stalled", "DigestMismatch");
    sources.publish(&source, "2.0.0@sha256:bbbbbbbbbbbb00", archive("app", "2.0.0", &APP[..2]));
    assert_eq!(web.wait_revision(2)["history"][0]["reason"], "ChartChanged");
}

#[test]
fn a_tenant_needs_the_right_to_read_its_source() {
    let t = scenario();
    let tenant = t.another_namespace("tenant");
    tenant
        .kubectl(
            "create rolebinding edit --clusterrole edit --serviceaccount $NS:default"
                .replace("$NS", &tenant.namespace)
                .as_str(),
        )
        .success();
    oci_repository(&t, "app");
    let _operator = t.start_operator();
    let web =
        tenant.release("web", json!({"chartRef": {"kind": "OCIRepository", "name": "app", "namespace": t.namespace}}));
    assert_contains(&web.wait_reason("Ready", "Forbidden"), "ocirepositories");
}

#[test]
fn post_hooks_wait_for_readiness_and_a_wait_that_runs_out_is_rolled_back() {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let operator = t.start_operator();
    let values = json!({"outcome": "hold", "hooks": {"post-install": "succeed"}});
    let web =
        t.release("web", json!({"chart": {"name": "app"}, "wait": true, "onFailure": "Rollback", "values": values}));
    assert_contains(&web.wait_reason("Ready", "Progressing"), "Deployment/web");
    operator.settle();
    assert_eq!(t.revisions("web"), ["1 pending-install"]);
    assert!(!t.object("Pod", "web-post-install").exists());
    release_pods(&t, "web");
    web.wait_revision(1);
    assert!(t.object("Pod", "web-post-install").exists());

    web.patch(json!({"spec": {"timeout": "2s", "values": {"outcome": "fail"}}}));
    assert_contains(&web.wait_reason("Stalled", "RolledBack"), "not ready in time: Deployment/web");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 deployed"]);
}

#[test]
fn health_checks_replace_the_built_in_rules_and_make_no_revision() {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP[..1]);
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "app"}}));
    web.wait_revision(1);
    let check = |current: &str| {
        let check = json!({"apiVersion": "v1", "kind": "ConfigMap", "current": current, "failed": "has(data.broken)"});
        web.patch(json!({"spec": {"healthCheckExprs": [check]}}));
    };
    check("data.?state.orValue('') == 'up'");
    assert_contains(&web.wait_reason("Ready", "Unhealthy"), "ConfigMap/web has not passed its health check");
    t.object("ConfigMap", "web").patch(json!({"data": {"state": "up"}}));
    web.wait_revision(1);
    t.object("ConfigMap", "web").patch(json!({"data": {"broken": ""}}));
    assert_contains(&web.wait_reason("Ready", "Unhealthy"), "has failed its health check");
    check("data.(");
    assert_contains(&web.wait_reason("Stalled", "InvalidCELExpression"), "healthCheckExprs[0].current");
}

#[test]
fn tests_run_once_for_each_revision_and_a_failure_counts_unless_it_is_ignored() {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let mut operator = t.start_operator();
    let web = t.release(
        "web",
        json!({"chart": {"name": "app"}, "test": {"enable": true}, "values": {"hooks": {"test": "succeed"}}}),
    );
    web.wait_revision(1);
    assert_eq!(t.records("web")[0]["hooks"][0]["last_run"]["phase"], "Succeeded");
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    web.patch(json!({"spec": {"values": {"hooks": {"test": "fail"}}}}));
    assert_contains(&web.wait_reason("Stalled", "TestFailed"), "Pod/web-test has failed");
    operator.assert_still(|| web.poke());
    web.patch(json!({"spec": {"test": {"ignoreFailures": true}}}));
    web.wait_revision(2);

    let filters = json!([{"name": "web-test", "exclude": true}]);
    web.patch(json!({"spec": {"test": {"ignoreFailures": false, "filters": filters}, "redeploy": "1"}}));
    web.wait_revision(3);
    web.patch(json!({"spec": {"test": {"filters": null}, "redeploy": "2", "onFailure": "Rollback"}}));
    web.wait_reason("Stalled", "RolledBack");
    assert_eq!(t.revisions("web")[3..], ["4 failed", "5 deployed"]);
}

#[test]
fn a_release_lives_in_the_cluster_of_its_kubeconfig_whose_outage_costs_no_other() {
    let (t, remote) = (Scenario::new(), Scenario::without_crds());
    t.chart("app", "1.0.0", &APP[..1]);
    let operator = t.start_operator();
    store_kubeconfig(&t, &remote, |config| config["users"][0]["user"]["exec"] = json!({"command": "true"}));
    t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'colour: red'}}");
    let spec = json!({
        "chart": {"name": "app"}, "targetNamespace": remote.namespace, "kubeConfig": {"secretRef": {"name": "remote"}},
        "valuesFrom": [{"kind": "ConfigMap", "name": "values"}],
    });
    let (web, kept) = (t.release("web", spec.clone()), t.release("kept", spec));
    assert_contains(&web.wait_reason("Stalled", "KubeConfigInvalid"), "it sets exec");

    let secret = store_kubeconfig(&t, &remote, |_| {});
    web.wait_revision(1);
    kept.wait_revision(1);
    assert_eq!(remote.revisions("web"), ["1 deployed"]);
    assert!(t.revisions("web").is_empty());
    remote.object("ConfigMap", "web").patch(json!({"data": {"colour": "green"}}));
    remote.object("ConfigMap", "web").wait_field("/data/colour", "red");
    operator.assert_still(|| web.poke());

    remote.control_plane().stop_api_server();
    web.patch(json!({"spec": {"values": {"colour": "white"}}}));
    web.wait_reason("Ready", "ApiUnavailable");
    t.release("local", json!({"chart": {"name": "app"}})).wait_revision(1);
    // A release with nothing to apply can't be called ready either, once the outage has lasted.
    kept.wait_reason("Ready", "ApiUnavailable");
    assert_eq!(kept.condition("Ready")["status"], "Unknown");
    block_on(remote.control_plane().start_api_server()).unwrap();
    web.wait_revision(2);
    kept.wait_revision(1);

    web.delete();
    web.wait_gone();
    assert!(!remote.object("ConfigMap", "web").exists());
    secret.delete();
    kept.delete();
    kept.wait_gone();
    assert_eq!(remote.revisions("kept"), ["1 deployed"]);
    assert_eq!(t.list("Secret", "app.kubernetes.io/managed-by=evenkeel").len(), 1);
}
