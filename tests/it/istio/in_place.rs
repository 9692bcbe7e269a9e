//! An Istio with one revision, through its whole life.

use super::*;

#[test]
fn a_mesh_is_installed_rests_survives_mistakes_is_upgraded_and_removed() {
    let (t, system) = cluster(&["1.1.0", "1.2.0"]);
    let mut operator = launch(&t).proxied().start();
    let values = json!({"meshConfig": {"accessLogFile": "/dev/stdout", "unset": null}});
    let istio = apply(&t, "Istio", "default", json!({"version": "v1.1.0", "profile": "demo", "values": values}));
    let (revision, istiod) = (t.object("IstioRevision", "default"), system.object("Deployment", "istiod"));
    let status = wait_state(&istio, "Healthy");
    assert_eq!(status["activeRevisionName"], "default");
    assert_eq!(status["revisions"], json!({"total": 1, "ready": 1, "inUse": 0}));
    let computed = json!({
        "revision": "", "profile": "demo", "meshConfig": {"accessLogFile": "/dev/stdout"},
        "global": {"istioNamespace": "istio-system", "configValidation": true},
    });
    assert_eq!(revision.field("/spec"), json!({"version": "v1.1.0", "namespace": "istio-system", "values": computed}));
    assert_eq!(revision.field("/metadata/ownerReferences/0/uid"), istio.uid());
    assert_eq!([system.revisions("default-istiod"), t.revisions("default-base")], [["1 deployed"]; 2]);
    assert_eq!(istiod.field("/metadata/ownerReferences"), Value::Null);
    assert_eq!(istiod.field("/spec/template/metadata/labels"), json!({"app": "istiod"}));
    assert!(!t.records("default-base")[0]["manifest"].to_string().contains(CRD));
    let table = t.kubectl("get istio").success();
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    assert_eq!(rows[0], "NAME NAMESPACE PROFILE REVISIONS READY IN USE ACTIVE REVISION STATUS VERSION AGE");
    assert!(rows[1].starts_with("default istio-system demo 1 1 0 default Healthy v1.1.0"), "{table}");

    let validator = t.object("ValidatingWebhookConfiguration", "istio-validator-istio-system");
    let injector = t.object("MutatingWebhookConfiguration", "istio-sidecar-injector");
    operator.assert_still(|| {
        [&validator, &injector].into_iter().for_each(close_as_istiod);
        system.object("ServiceAccount", "istiod").patch(json!({"imagePullSecrets": [{"name": "injected"}]}));
        [&istio, &revision].into_iter().for_each(Object::poke);
        operator.proxy().expire_watches();
    });
    assert_rests_through_a_restart(&mut operator);

    mistakes_touch_nothing(&t, &operator, &istio);
    the_revision_is_put_back(&system, &revision);

    validator.edit(|live| live["webhooks"][0]["clientConfig"]["service"]["name"] = "other".into());
    validator.wait_field("/webhooks/0/clientConfig/service/name", "istiod");
    let uid = istiod.uid();
    let crd = t.object("CustomResourceDefinition", CRD);
    for version in ["1.2.0", "1.1.0"] {
        istio.patch(json!({"spec": {"version": format!("v{version}")}}));
        assert_eq!(wait_state(&istio, "Healthy")["revisions"]["total"], 1);
        assert_eq!((istiod.field(IMAGE), istiod.uid()), (format!("example.com/pilot:{version}").into(), uid.clone()));
        [&validator, &injector].into_iter().for_each(assert_closed);
        assert_eq!(Vec::from_iter(crd.field(CRD_FIELDS).as_object().unwrap().keys()), ["since-1.1.0", "since-1.2.0"]);
    }

    istio.patch(json!({"spec": {"values": {"pilot": {"replicaCount": 0}}}}));
    wait_state(&istio, "IstiodNotReady");
    istio.delete();
    revision.wait_gone();
    assert!(!istiod.exists() && !validator.exists() && crd.exists());
    assert_eq!([system.revisions("default-istiod"), t.revisions("default-base")], [NOTHING; 2]);
}

fn mistakes_touch_nothing(t: &Scenario, operator: &Operator, istio: &Object) {
    let (mark, spec) = (operator.settle(), istio.field("/spec"));
    for (change, cause) in [
        (json!({"version": "v1.9.0"}), "versions at hand: 1.2.0, 1.1.0"),
        (json!({"version": "v1.1"}), "none of the forms"),
        (json!({"profile": "external"}), "no profile"),
    ] {
        istio.patch(json!({"spec": change}));
        assert_contains(&istio.wait_reason("Reconciled", "ReconcileError"), cause);
        assert_eq!(
            [istio.condition("Ready")["status"].take(), istio.field("/status/activeRevisionName")],
            ["Unknown", "default"]
        );
        istio.edit(|live| live["spec"] = spec.clone());
        wait_state(istio, "Healthy");
    }
    let writes = operator.writes_since(mark);
    assert!(writes.iter().all(|write| matches!(&*write.resource, "istios/status" | "events")), "{writes:#?}");

    for (spec, complaint) in [
        (json!({"values": {"pilots": {}}}), "pilots"),
        (json!({"values": {"global": {"istioNamespace": "other"}}}), "must match spec.namespace"),
        (json!({"updateStrategy": {"inactiveRevisionDeletionGracePeriodSeconds": -1}}), "greater than or equal to 0"),
    ] {
        assert_contains(&t.try_apply(&manifest("Istio", "bad", spec).to_string()).unwrap_err().message, complaint);
    }
    assert_contains(&istio.try_patch(json!({"spec": {"namespace": "other"}})).unwrap_err().message, "immutable");
    let lost = apply(t, "Istio", "lost", json!({"namespace": "nowhere"}));
    assert_contains(&lost.wait_reason("Reconciled", "ReconcileError"), "the namespace nowhere doesn't exist");
    lost.delete();
    t.object("IstioRevision", "lost").wait_gone();
}

fn the_revision_is_put_back(system: &Scenario, revision: &Object) {
    let (istiod, spec) = (system.object("Deployment", "istiod"), revision.field("/spec"));
    revision
        .patch(json!({"spec": {"values": {"telemetry": {"enabled": false}, "global": {"configValidation": false}}}}));
    revision.wait_field("/spec", spec.clone());
    wait_state(revision, "Healthy");

    let (uid, before) = (revision.uid(), (istiod.uid(), system.revisions("default-istiod")));
    revision.delete();
    revision
        .wait_until("to be made again", |live| live["metadata"]["uid"] != uid && live["status"]["state"] == "Healthy");
    assert_eq!((revision.field("/spec"), (istiod.uid(), system.revisions("default-istiod"))), (spec, before));
}

#[test]
fn the_rights_of_deploy_istio_are_enough_and_deleting_the_crd_leaves_the_mesh() {
    let t = Scenario::without_crds();
    publish(&t, "1.30.3");
    let _operator = start_as_deployed(&t);
    t.apply(include_str!("../../../examples/istio-ambient.yaml"));
    wait_state(&t.object("Istio", "default"), "Healthy");
    let tag = apply(&t, "IstioRevisionTag", "stable", target("Istio", "default"));
    wait_state(&tag, "NotReferencedByAnything");
    for resource in [tag, t.object("ZTunnel", "default")] {
        resource.delete();
        resource.wait_gone();
    }

    // The garbage collector may take a while to learn of a new kind, so the test deletes the revision in its place.
    let (crd, revision) =
        (t.object("CustomResourceDefinition", "istios.sailoperator.io"), t.object("IstioRevision", "default"));
    crd.delete();
    crd.wait_gone();
    let _ = revision.send("DELETE", "", "application/json", None);
    revision.wait_gone();
    assert!(t.in_namespace("istio-system").object("Deployment", "istiod").exists());
    assert_account_was_refused_nothing(&t);
    for right in
        ["impersonate serviceaccounts", "escalate clusterroles", "bind clusterroles", "delete crds", "create pods"]
    {
        assert_eq!(
            t.kubectl(&format!("auth can-i --as system:serviceaccount:evenkeel:evenkeel {right}")).stdout.trim(),
            "no"
        );
    }
}
