//! `evenkeel restart` with Pods that really start and stop.

use crate::istio::restart::with_sidecar;
use crate::support::*;

#[test]
#[ignore = "needs root, for a real node"]
fn a_restart_waits_for_each_batch_of_real_pods() {
    let t = Scenario::on_node();
    // No operator serves this Istio, so the test says that its canary has become the active revision.
    let name = &t.namespace;
    let istio = crate::istio::apply(&t, "Istio", name, json!({"version": "v1.1.0"}));
    let ready = json!([{"type": "Ready", "status": "True"}]);
    istio.patch_subresource("status", json!({"status": {"observedGeneration": 1, "activeRevisionName": format!("{name}-v1-1-0"), "conditions": ready}}));
    let canary = format!("{name}-v1-1-0");
    let values = json!({"revision": canary, "global": {"istioNamespace": "istio-system"}});
    let revision = crate::istio::apply(
        &t,
        "IstioRevision",
        &canary,
        json!({"version": "v1.1.0", "namespace": "istio-system", "values": values}),
    );
    revision.patch_subresource("status", json!({"status": {"conditions": ready}}));
    t.kubectl(&format!("label namespace {name} istio.io/rev={name}-v1-1-0")).success();
    let container = json!({
        "name": "app", "image": node::IMAGE, "command": ["sh", "-c", "sleep 2; touch /tmp/up; sleep 600"],
        "readinessProbe": {"exec": {"command": ["cat", "/tmp/up"]}, "periodSeconds": 1},
    });
    let pod = json!({"terminationGracePeriodSeconds": 0, "containers": [container]});
    let workloads =
        ["a", "b"].map(|app| t.apply(&with_sidecar(app, &format!("{name}-v1-0-0"), pod.clone()).to_string()));
    workloads.iter().for_each(|workload| workload.wait_field("/status/availableReplicas", 1));
    let newest = |app: &str| {
        t.list("Pod", &format!("app={app}"))
            .into_iter()
            .max_by_key(|pod| pod["metadata"]["creationTimestamp"].to_string())
            .unwrap()
    };
    let before = ["a", "b"].map(|app| newest(app)["metadata"]["uid"].clone());

    let output = t.evenkeel(&format!("restart istio/{name}")).success();
    istio.delete();
    revision.delete();
    assert_eq!(output.matches("restarted, and ready").count(), 2, "{output}");
    let [first, second] = ["a", "b"].map(newest);
    assert!(first["metadata"]["uid"] != before[0] && second["metadata"]["uid"] != before[1]);
    let conditions = first["status"]["conditions"].as_array().unwrap();
    let ready_at = &conditions.iter().find(|condition| condition["type"] == "Ready").unwrap()["lastTransitionTime"];
    assert!(ready_at.as_str() <= second["metadata"]["creationTimestamp"].as_str(), "{first}\n{second}");
}
