//! The end of a canary: `evenkeel restart`, and the way back.

use super::*;

/// A Deployment whose Pods look as if the revision had given them a sidecar.
pub fn with_sidecar(name: &str, revision: &str, pod: Value) -> Value {
    let metadata = json!({"labels": {"app": name}, "annotations": {"istio.io/rev": revision}});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": {"metadata": metadata, "spec": pod}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

#[test]
fn workloads_on_the_old_revision_are_restarted_in_turn_until_one_fails() {
    let (t, _) = cluster(&["1.0.0", "1.1.0"]);
    let operator = t.operator().flag("--kinds", &format!("chartrelease,{KINDS}")).start();
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.0.0", "updateStrategy": {"type": "RevisionBased"}}));
    let tag = apply(&t, "IstioRevisionTag", "default", target("Istio", "mesh"));
    tag.wait_field("/status/istioRevision", "mesh-v1-0-0");
    label_namespace(&t, json!({"istio-injection": "enabled"}));
    let workload = |name| with_sidecar(name, "mesh-v1-0-0", json!({"containers": [{"name": "app", "image": "app"}]}));
    t.chart("app", "1.0.0", &[("templates/a.yaml", &workload("a").to_string())]);
    let release = t.release("a", json!({"chart": {"name": "app"}}));
    release.wait_revision(1);
    let mut failing = workload("b");
    failing["spec"]["template"]["metadata"]["annotations"][OUTCOME_ANNOTATION] = "fail".into();
    let others = [failing, workload("c")].map(|object| t.apply(&object.to_string()));
    injected_pod(&t, "bare", "mesh-v1-0-0");
    eventually("the Pods", || t.list("Pod", "").len() == 4);
    assert_contains(&t.evenkeel("restart istio/mesh").success(), "No workload has a sidecar of an old revision");

    istio.patch(json!({"spec": {"version": "v1.1.0"}}));
    tag.wait_field("/status/istioRevision", "mesh-v1-1-0");
    wait_state(&istio, "Healthy");
    let listed = t.evenkeel("restart istio/mesh --dry-run").success();
    assert_eq!(listed.matches("would be restarted").count(), 3, "{listed}");
    assert_contains(&listed, "/bare: left on mesh-v1-0-0, as it has no controller");
    assert_contains(&t.in_namespace("default").evenkeel("restart istio/mesh").success(), "No workload has");
    label_namespace(&t, json!({"istio-injection": null, "istio.io/rev": "mistyped"}));
    assert_contains(&t.evenkeel("restart istio/mesh").success(), "mistyped, which leads to no ready revision");
    label_namespace(&t, json!({"istio-injection": "enabled", "istio.io/rev": null}));
    let mark = operator.settle();
    let stopped = t.evenkeel("restart istio/mesh --timeout 8s");
    assert_contains(&stopped.stdout, "/a: restarted, and ready");
    assert_contains(&stopped.failure(), "the workloads after it, 1 in all, are not restarted");
    let generations = [&t.object("Deployment", "a"), &others[0], &others[1]].map(|it| it.field("/metadata/generation"));
    assert_eq!(generations, [2, 2, 1]);
    operator.settle();
    assert!(operator.writes_since(mark).iter().all(|write| write.resource != "deployments"));
    assert_eq!(t.records("a").len(), 1);

    assert_contains(
        &t.evenkeel("rollback istio/mesh --reason bad").failure(),
        "set spec.version to the earlier version",
    );
    t.evenkeel("rollback istiorevtag/default --reason bad").success();
    tag.wait_field("/status/istioRevision", "mesh-v1-0-0");
    assert_contains(
        &t.evenkeel("restart istio/mesh --dry-run").success(),
        "its tag default still leads to mesh-v1-0-0",
    );
}
