//! Only deleting the resource deletes a volume claim.

use crate::flux::helm_release::{Flux, publish, wait_for, wait_released};
use crate::lifecycle::*;
use crate::support::*;

/// The uid of a claim that exists, and that isn't being deleted.
#[track_caller]
fn intact(t: &Scenario, name: &str) -> Value {
    let mut metadata = t.object("PersistentVolumeClaim", name).get()["metadata"].take();
    assert_eq!(metadata["deletionTimestamp"], Value::Null, "the claim {name} is being deleted");
    metadata["uid"].take()
}

#[track_caller]
fn assert_told(resource: &Object, claim: &str) {
    let notice = format!("PersistentVolumeClaim/{claim} is left alone");
    eventually(&notice, || resource.events().iter().any(|event| event["message"].as_str().unwrap().contains(&notice)));
}

#[test]
fn a_claim_that_a_new_version_renames_stays_until_its_resource_goes_or_prune_is_asked_for() {
    let t = Scenario::new();
    let version = |version, name| t.chart("db", version, &[("templates/claim.yaml", &claim(name).to_string())]);
    version("1.0.0", "old");
    let mut operator = t.start_operator();
    let db = t.release("db", json!({"chart": {"name": "db", "version": "1.x"}}));
    db.wait_revision(1);
    let old = intact(&t, "old");

    version("1.1.0", "new");
    let status = db.wait_revision(2);
    assert_eq!(intact(&t, "old"), old);
    assert_contains(status["history"][0]["summary"].as_str().unwrap(), "PersistentVolumeClaim/old left in place");
    assert_told(&db, "old");
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| db.poke());

    // The rollback takes the old claim back, and leaves the new one.
    let new = intact(&t, "new");
    t.evenkeel("rollback db --reason=bad").success();
    db.wait_field("/status/revision", 3);
    assert_eq!([intact(&t, "old"), intact(&t, "new")], [old, new]);

    version("2.0.0", "newest");
    db.patch(json!({"spec": {"chart": {"version": "2.0.0"}, "upgrades": {"approval": "Manual"}}}));
    let plan =
        db.wait_until("a plan", |live| live["status"]["plan"]["waitsFor"] == "Approval")["status"]["plan"].take();
    assert_eq!([&plan["leaves"], &plan["changes"][1]], [&json!(["PersistentVolumeClaim/old"]), &Value::Null]);
    db.patch(json!({"spec": {"upgrades": null}}));
    db.wait_revision(4);

    db.patch(json!({"spec": {"volumeClaims": "Prune"}}));
    db.wait_revision(4);
    db.patch(json!({"spec": {"redeploy": "to prune"}}));
    db.wait_revision(5);
    ["old", "new"].iter().for_each(|name| t.object("PersistentVolumeClaim", name).wait_gone());

    db.patch(json!({"spec": {"volumeClaims": "Keep", "chart": {"version": "1.0.0"}}}));
    db.wait_revision(6);
    intact(&t, "newest");
    remove(&db);
    ["old", "newest"].iter().for_each(|name| t.object("PersistentVolumeClaim", name).wait_gone());
}

#[test]
fn no_claim_goes_with_a_hook_a_stateful_set_or_a_namespace() {
    let t = Scenario::new();
    let (direct, indirect) = (t.another_namespace("direct"), t.another_namespace("indirect"));
    any_chart(&t, &[]);
    let _operator = t.operator().flag("--trusted-namespaces", "*").start();
    let within = |part: &Scenario, object| with(object, json!({"metadata": {"namespace": part.namespace}}));
    let policy = json!({"whenDeleted": "Delete"});
    let storage = json!({"volumeClaimTemplates": [claim("disk")], "persistentVolumeClaimRetentionPolicy": policy});
    let namespaces = [&direct, &indirect].map(|part| plain("v1", "Namespace", &part.namespace));
    let database = within(&indirect, with(workload("StatefulSet", "db", "one"), json!({"spec": storage})));
    let hooks = [
        hook("pre-install,pre-upgrade", claim("replaced")),
        annotated(hook("pre-install", claim("cleaned")), json!({"helm.sh/hook-delete-policy": "hook-succeeded"})),
    ];
    let spec = json!({"adoptionPolicy": "Objects"});
    let web =
        deploy(&t, &[&namespaces[..], &hooks, &[within(&direct, claim("data")), database]].concat(), spec.clone());
    web.wait_revision(1);
    let disk = indirect.object("PersistentVolumeClaim", "disk-db-0");
    disk.wait_field("/metadata/ownerReferences/0/kind", "StatefulSet");
    let uids =
        || [intact(&t, "replaced"), intact(&t, "cleaned"), intact(&direct, "data"), intact(&indirect, "disk-db-0")];
    let before = uids();

    deploy(&t, &hooks, spec).wait_revision(2);
    indirect.object("Pod", "db-0").wait_gone();
    assert_eq!(disk.field("/metadata/ownerReferences/0"), Value::Null);
    assert_eq!(uids(), before);
    assert!(namespaces.iter().all(|namespace| live(&t, namespace).field("/status/phase") == "Active"));
    ["replaced", "cleaned", "data"].iter().for_each(|name| assert_told(&web, name));
}

#[test]
fn what_has_an_owner_goes_with_a_namespace_or_a_crd_only_if_the_owner_goes_and_a_claim_outlasts_its_owner() {
    let t = Scenario::new();
    let (shared, own) = (t.another_namespace("shared"), t.another_namespace("own"));
    any_chart(&t, &[]);
    let _operator = t.operator().flag("--trusted-namespaces", "*").start();
    let namespaces = [&shared, &own].map(|part| plain("v1", "Namespace", &part.namespace));
    let crds = ["Database", "Theirs"].map(|kind| crd(&t, kind, &[]));
    let role = plain("rbac.authorization.k8s.io/v1", "ClusterRole", &t.namespace);
    let lasting = [&namespaces[..], &crds, std::slice::from_ref(&role)].concat();
    let database = instance(&t, "Database", json!({}));
    let spec = json!({"adoptionPolicy": "Objects"});
    let web = deploy(&t, &[&lasting[..], std::slice::from_ref(&database)].concat(), spec.clone());
    web.wait_revision(1);
    let give = |part: &Scenario, object: Value, owner: &Object| {
        let owner = owner.get();
        let reference = json!({
            "apiVersion": owner["apiVersion"], "kind": owner["kind"],
            "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
        });
        part.apply(&with(object, json!({"metadata": {"ownerReferences": [reference]}})).to_string())
    };
    let data = give(&t, claim("data"), &live(&t, &database));
    give(&shared, claim("theirs"), &t.object("Namespace", &t.namespace));
    give(&own, settings("red"), &live(&t, &role));
    give(&t, instance(&t, "Theirs", json!({})), &t.apply(&settings("blue").to_string()));

    deploy(&t, &lasting, spec).wait_revision(2);
    live(&t, &database).wait_gone();
    assert_eq!(data.field("/metadata/ownerReferences/0"), Value::Null);
    intact(&t, "data");

    remove(&web);
    let is_going =
        |object: &Value| live(&t, object).find().is_none_or(|found| !found["metadata"]["deletionTimestamp"].is_null());
    assert_eq!([&namespaces[0], &namespaces[1], &crds[1]].map(is_going), [false, true, false]);
}

#[test]
fn a_helm_release_keeps_its_claims_through_renames_and_remedies() {
    let flux = Flux::start();
    let t = &flux.t;
    let files = [("templates/objects.yaml", OBJECTS)];
    flux.publish("1.1.0", &files);
    let failing = hook("post-install,post-upgrade", whose_pods("fail", job("migrate", "one")));
    let ask = |name: &str, objects: &[Value], upgrade: Value| {
        let install = json!({"disableTakeOwnership": true});
        flux.release(
            "web",
            json!({"releaseName": name, "install": install, "upgrade": upgrade, "values": {"objects": objects}}),
        )
    };
    let web = ask("first", &[claim("shared"), claim("left")], json!({}));
    wait_released(&web, 1);
    let uids = || [intact(t, "shared"), intact(t, "left")];
    let before = uids();

    ask("second", &[claim("shared")], json!({}));
    web.wait_field("/status/history/0/name", "second");
    wait_released(&web, 1);
    assert_eq!((uids(), t.revisions("first")), (before.clone(), Vec::new()));
    assert_told(&web, "left");

    publish(t, &flux.sources, "other", "1.0.0", &files);
    web.wait_field("/status/history/0/chartName", "other");
    wait_released(&web, 1);
    assert_eq!(uids(), before);

    let remediation = json!({"strategy": "uninstall", "remediateLastFailure": true});
    ask(
        "second",
        &[claim("shared"), claim("added"), failing],
        json!({"cleanupOnFail": true, "remediation": remediation}),
    );
    wait_for(&web, "Stalled", "RetriesExceeded");
    // The uninstall is followed by an install, which fails too.
    assert_eq!((uids(), t.revisions("second")), (before.clone(), vec!["1 failed".into()]));
    assert_eq!([web.field("/status/upgradeFailures"), web.field("/status/installFailures")], [1, 1]);

    ask("third", &[claim("shared")], json!({"cleanupOnFail": false}));
    wait_released(&web, 1);
    assert_eq!((uids(), t.pin("second").exists()), (before, false));
    intact(t, "added");

    remove(&web);
    ["shared", "left", "added"].iter().for_each(|name| t.object("PersistentVolumeClaim", name).wait_gone());
}

#[test]
fn the_policy_annotation_lets_a_helm_release_prune_its_claims() {
    let flux = Flux::start();
    flux.publish("1.1.0", &[("templates/objects.yaml", OBJECTS)]);
    let web = flux.release("web", json!({"values": {"objects": [claim("data")]}}));
    wait_released(&web, 1);
    web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": "volumeClaims: Prune"}}}));
    flux.operator.settle();
    assert_eq!(flux.t.revisions("web"), ["1 deployed"]);
    web.patch(json!({"spec": {"values": {"objects": [settings("red")]}}}));
    wait_released(&web, 2);
    flux.t.object("PersistentVolumeClaim", "data").wait_gone();
}
