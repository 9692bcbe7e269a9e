//! Taking IstioCNI over from the Sail operator.

use super::*;

const FINALIZER: &str = "sailoperator.io/sail-operator";

fn renew_lease(t: &Scenario, seconds: u32) {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    let spec = json!({"holderIdentity": "sail", "leaseDurationSeconds": seconds, "renewTime": now});
    t.apply(&with(plain("coordination.k8s.io/v1", "Lease", "sail-operator-lock"), json!({"spec": spec})).to_string());
}

/// Leaves what Sail would: its marks are on each object and in the stored manifest.
fn install_as_sail(t: &Scenario, cni: &Object) {
    let owner = json!({
        "apiVersion": "sailoperator.io/v1", "kind": "IstioCNI", "name": "default", "uid": cni.uid(),
        "controller": true, "blockOwnerDeletion": true,
    });
    let marks = json!({"metadata": {"labels": {"managed-by": "sail-operator"}, "ownerReferences": [owner]}});
    let rendered = evenkeel(["template", "istio-cni", "cni", "--namespace", &t.namespace]).success();
    let objects: Vec<_> = read_documents(&rendered).into_iter().map(|object| with(object, marks.clone())).collect();
    let owned: Vec<_> = objects.iter().map(|object| owned_by(t, "istio-cni", object.clone())).collect();
    create_as(t, "sail-operator", &json!({"apiVersion": "v1", "kind": "List", "items": owned}));
    let chart = json!({"metadata": {"name": "cni", "version": "1.30.3"}});
    plant_record(t, "istio-cni", 1, json!({"chart": chart, "manifest": manifest_of(&objects)}));
}

#[test]
fn istio_cni_is_left_to_sail_while_it_runs_and_then_taken_over_with_no_pod_restart() {
    let t = Scenario::private();
    let sails_home = t.another_namespace("sail");
    let cni = with(
        plain("sailoperator.io/v1", "IstioCNI", "default"),
        json!({"metadata": {"finalizers": [FINALIZER]}, "spec": {"namespace": t.namespace, "version": "v1.30.3"}}),
    );
    let cni = t.apply(&cni.to_string());
    install_as_sail(&t, &cni);
    renew_lease(&sails_home, 600);
    let agent = t.object("DaemonSet", "istio-cni-node");
    let state = || [agent.uid(), agent.field("/spec/template")];
    let (before, operator) = (state(), t.start_operator());
    eventually("an Event", || !cni.events().is_empty());
    operator.assert_still(|| cni.poke());
    let written: Vec<_> = operator.writes_since(Mark::default()).into_iter().map(|write| write.resource).collect();
    assert_eq!(written, ["events"]);
    assert_eq!(cni.events()[0]["reason"], "LeftToAnotherOperator");
    assert_contains(&cni.events()[0]["message"].to_string(), "sail-operator-lock");

    renew_lease(&sails_home, 1);
    assert_eq!(cni.wait_revision(2)["state"], "Healthy");
    assert_eq!((state(), reasons(&cni)), (before, vec!["Adopted".to_owned()]));
    assert_eq!(cni.field("/metadata/finalizers"), json!(["evenkeel.dev/uninstall"]));
    assert!(agent.field("/metadata/ownerReferences").is_null() && agent.field("/metadata/labels/managed-by").is_null());
    operator.assert_still(|| cni.poke());
    remove(&cni);
    agent.wait_gone();
}
