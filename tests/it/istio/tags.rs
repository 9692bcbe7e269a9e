//! Tags and ZTunnel, which both follow a target.

use super::*;
use crate::webhook::{replica, reserve_port};

#[test]
fn a_tag_waits_for_its_target_moves_between_namespaces_and_loses_a_name_that_is_taken() {
    let (t, system) = cluster(&["1.1.0"]);
    let other = t.in_namespace("other");
    other.create_namespace();
    let operator = launch(&t).start();
    let tag = apply(&t, "IstioRevisionTag", "default", target("IstioRevision", "blue"));
    assert_contains(&tag.wait_reason("Reconciled", "RefNotFound"), "the IstioRevision blue doesn't exist");
    tag.wait_reason("InUse", "UsageCheckFailed");
    let (blue, green) =
        (revision_by_hand(&t, "blue", "istio-system", "v1.1.0"), revision_by_hand(&t, "green", "other", "v1.1.0"));
    tag.wait_field("/status/istiodNamespace", "istio-system");
    blue.wait_condition("InUse", "True");
    green.wait_condition("InUse", "False");
    let misnamed =
        json!({"version": "v1.1.0", "namespace": "other", "values": {"global": {"istioNamespace": "other"}}});
    assert_contains(
        &t.try_apply(&manifest("IstioRevision", "red", misnamed).to_string()).unwrap_err().message,
        "must match metadata.name",
    );

    let webhook = t.object("MutatingWebhookConfiguration", "istio-revision-tag-default");
    tag.patch(json!({"spec": target("Istio", "missing")}));
    tag.wait_reason("Reconciled", "RefNotFound");
    assert_eq!(tag.field("/status/istioRevision"), "blue");
    webhook.delete();
    webhook.wait_exists();

    let mark = operator.settle();
    tag.patch(json!({"spec": target("IstioRevision", "green")}));
    blue.wait_condition("InUse", "False");
    operator.settle();
    assert_eq!([tag.field("/status/istioRevision"), tag.field("/status/istiodNamespace")], ["green", "other"]);
    let mut writes = operator.writes_since(mark);
    writes.retain(|write| write.resource == "mutatingwebhookconfigurations");
    let writes = Vec::from_iter(writes.iter().map(|write| format!("{} {}", write.verb, write.name)));
    assert_eq!(writes, ["patch istio-revision-tag-default-other", "delete istio-revision-tag-default"]);
    assert_eq!(system.revisions("default-revisiontags"), NOTHING);
    assert!(other.object("ServiceAccount", "istio-reader-service-account").exists());

    // Neither loser installs anything, and deleting one takes nothing from the winner.
    let (late_revision, late_tag) = (
        revision_by_hand(&t, "default", "istio-system", "v1.1.0"),
        apply(&t, "IstioRevisionTag", "blue", target("IstioRevision", "green")),
    );
    [&late_revision, &late_tag].into_iter().for_each(|loser| drop(wait_state(loser, "NameAlreadyExists")));
    assert_eq!([system.revisions("default-istiod"), other.revisions("blue-revisiontags")], [NOTHING; 2]);
    let base = t.revisions("default-base");
    late_revision.delete();
    late_revision.wait_gone();
    assert_eq!(t.revisions("default-base"), base);
    blue.delete();
    late_tag.wait_field("/status/istioRevision", "green");

    green.delete();
    green.wait_gone();
    tag.wait_reason("Reconciled", "RefNotFound");
    tag.delete();
    tag.wait_gone();
    assert_eq!([other.revisions("default-revisiontags"), t.revisions("default-base")], [NOTHING; 2]);
}

#[test]
fn a_ztunnel_follows_its_target_and_a_revision_reports_on_its_node_agents() {
    let (t, system) = cluster(&["1.1.0"]);
    let with_webhook = replica(&t, reserve_port()).flag("--kinds", KINDS);
    let operator = with_webhook.flag("--istio-image", "v1.1.0.ztunnel=mirror.example.com/ztunnel:1").start();
    let mistyped = manifest("Istio", "mesh", json!({"version": "1.1"}));
    eventually("the webhook to refuse a mistyped version", || {
        t.object("Istio", "mesh")
            .try_create(&mistyped)
            .is_err_and(|refusal| refusal.message.contains("none of the forms"))
    });
    let values = json!({"pilot": {"cni": {"enabled": true}}});
    let istio = apply(&t, "Istio", "mesh", json!({"profile": "ambient", "values": values}));
    wait_state(&istio, "IstioCNINotFound");
    let cni = apply(&t, "IstioCNI", "default", json!({"namespace": "nowhere"}));
    wait_state(&istio, "IstioCNINotHealthy");
    t.in_namespace("nowhere").create_namespace();
    wait_state(&cni, "Healthy");
    wait_state(&istio, "ZTunnelNotFound");

    let older = "{apiVersion: sailoperator.io/v1alpha1, kind: ZTunnel, metadata: {name: NAME}, spec: {profile: demo, values: {ztunnel: {}}}}";
    assert_contains(&t.try_apply(&older.replace("NAME", "other")).unwrap_err().message, "must be 'default'");
    t.apply(&older.replace("NAME", "default"));
    let ztunnel = t.object("sailoperator.io/v1/ZTunnel", "default");
    assert_contains(&ztunnel.wait_reason("Reconciled", "ReconcileError"), "the namespace ztunnel doesn't exist");
    wait_state(&istio, "ZTunnelNotHealthy");
    let home = t.in_namespace("ztunnel");
    home.create_namespace();
    wait_state(&istio, "Healthy");
    let container = |t: &Scenario| {
        let container = t.object("DaemonSet", "ztunnel").field("/spec/template/spec/containers/0");
        json!([container["image"], container["args"]])
    };
    assert_eq!(container(&home), json!(["mirror.example.com/ztunnel:1", ["info", "default"]]));
    assert_eq!(home.records("ztunnel")[0]["config"]["profile"], "ambient");

    ztunnel.patch(json!({"spec": target("Istio", "missing")}));
    assert_contains(&ztunnel.wait_reason("Reconciled", "ReconcileError"), "the Istio missing doesn't exist");
    assert_eq!(home.revisions("ztunnel"), ["1 deployed"]);
    revision_by_hand(&t, "lost", "missing", "v1.1.0");
    ztunnel.patch(json!({"spec": target("IstioRevision", "lost")}));
    assert_contains(&ztunnel.wait_reason("Reconciled", "Progressing"), "lost to be installed");
    ztunnel.patch(json!({"spec": target("Istio", "mesh")}));
    assert_eq!(ztunnel.wait_revision(2)["istioRevision"], "mesh");
    istio.patch(json!({"spec": {"values": {"global": {"hub": "own.example.com"}}}}));
    assert_eq!(ztunnel.wait_revision(3)["history"][0]["reason"], "ValuesChanged");
    assert_eq!(container(&home), json!(["own.example.com/ztunnel:1.1.0", ["info", "mesh"]]));

    ztunnel.patch(json!({"spec": {"namespace": "istio-system", "targetRef": null}}));
    home.object("DaemonSet", "ztunnel").wait_gone();
    assert_eq!(ztunnel.wait_revision(1)["istioRevision"], Value::Null);
    assert_eq!(container(&system), json!(["mirror.example.com/ztunnel:1", ["info", "default"]]));
    operator.assert_still(|| ztunnel.poke());
    assert_eq!(home.revisions("ztunnel"), NOTHING);
}
