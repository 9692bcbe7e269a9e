//! A mesh: an Istio that has been upgraded once, its revision, a tag and a ZTunnel.

use super::*;

const STATE: &str = "mesh";
/// The namespace of the control plane.
const SYSTEM: &str = "istio-system";

fn start(launch: Launch) -> Operator {
    launch.flag("--kinds", "istio").start()
}

/// The mesh's resources, each after its owner.
fn resources(t: &Scenario) -> [Object; 4] {
    [
        t.object("Istio", "default"),
        t.object("IstioRevision", "default"),
        t.object("IstioRevisionTag", "stable"),
        t.object("ZTunnel", "default"),
    ]
}

/// The objects of the charts that [`recording::contents`] doesn't cover.
fn other_objects(system: &Scenario) -> Vec<Object> {
    vec![
        system.object("CustomResourceDefinition", "widgets.networking.istio.io"),
        system.object("ServiceAccount", "istiod"),
        system.object("ServiceAccount", "istio-reader-service-account"),
        system.object("DaemonSet", "ztunnel"),
        system.object("MutatingWebhookConfiguration", "istio-sidecar-injector"),
        system.object("MutatingWebhookConfiguration", "istio-revision-tag-stable"),
        system.object("ValidatingWebhookConfiguration", "istio-validator-istio-system"),
        system.object("ValidatingWebhookConfiguration", "istiod-default-validator"),
    ]
}

/// Changes the mesh's settings, and waits until istiod's release has that revision and is ready.
fn log_to(t: &Scenario, file: &str, revision: u64) {
    let istio = t.object("Istio", "default");
    istio.patch(json!({"spec": {"values": {"meshConfig": {"accessLogFile": file}}}}));
    t.object("IstioRevision", "default").wait_revision(revision);
    istio.wait_ready();
}

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let t = &recording.t;
    let system = home(t, SYSTEM);
    let operator = start(recording.operator());
    let apply = |kind: &str, name: &str, spec: Value| {
        let resource =
            json!({"apiVersion": "sailoperator.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        t.apply(&resource.to_string())
    };
    apply("Istio", "default", json!({"version": "v1.1.0", "namespace": SYSTEM})).wait_ready();
    log_to(t, "/dev/stdout", 2);
    let target = json!({"kind": "Istio", "name": "default"});
    apply("IstioRevisionTag", "stable", json!({"targetRef": target})).wait_condition("Reconciled", "True");
    apply("ZTunnel", "default", json!({"targetRef": target, "namespace": SYSTEM})).wait_revision(1);
    recording
        .finish(&operator, &[resources(t).to_vec(), other_objects(&system), recording::contents(&system)].concat());
}

#[test]
fn a_mesh_is_taken_up_without_a_write_and_then_upgraded() {
    let cluster = Scenario::private();
    let system = home(&cluster, SYSTEM);
    let t = plant(&cluster, STATE);
    let operator = start(launch(&t));
    wait_taken_up(&operator, 4);
    operator.assert_still(|| resources(&t).iter().for_each(Object::poke));
    assert_has_written_nothing(&operator);
    assert_eq!(system.revisions("default-istiod"), ["1 superseded", "2 deployed"]);
    assert_eq!(t.revisions("default-base"), ["1 superseded", "2 deployed"]);

    // Each repair shows that the operator has taken one more release for its own.
    for object in [
        system.object("ServiceAccount", "istio-reader-service-account"),
        system.object("MutatingWebhookConfiguration", "istio-revision-tag-stable"),
        system.object("DaemonSet", "ztunnel"),
    ] {
        object.delete();
        object.wait_exists();
    }
    let istiod = system.object("Deployment", "istiod");
    let uid = istiod.uid();
    log_to(&t, "/dev/null", 3);
    assert_contains(&system.object("ConfigMap", "istio").field("/data/mesh").to_string(), "/dev/null");
    assert_eq!(istiod.uid(), uid);
}
