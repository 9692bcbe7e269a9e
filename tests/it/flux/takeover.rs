//! What a switch from helm-controller, or back to it, must leave as it is.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::handover::as_if_from_helm_controller;
use super::helm_release::*;
use super::*;

#[test]
fn a_ready_release_stays_ready_although_its_chart_would_not_render_now() {
    let mut flux = Flux::start();
    let guard = r#"{{ if lookup "v1" "ConfigMap" .Release.Namespace "late" }}{{ fail "too late" }}{{ end }}"#;
    let upgrade_guard = r#"{{ if .Release.IsUpgrade }}{{ fail "never" }}{{ end }}"#;
    flux.publish("2.0.0", &[APP[0], ("templates/guard.yaml", guard), ("templates/upgrade.yaml", upgrade_guard)]);
    let web = flux.release("web", json!({}));
    let status = wait_released(&web, 1);
    as_if_from_helm_controller(&mut flux, |t| {
        drop(t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: late}}"))
    });
    eventually("an adoption", || event_reasons(&web).contains(&"Adopted".into()));
    flux.operator.settle();
    assert_eq!(web.field("/status"), status);
    wait_released(&flux.release("next", json!({"chartRef": other_chart(&flux), "dependsOn": [{"name": "web"}]})), 1);
}

fn other_chart(flux: &Flux) -> Value {
    flux.sources.publish(
        &oci_repository(&flux.t, "other"),
        &format!("1.0.0@sha256:{}", "0".repeat(64)),
        archive("other", "1.0.0", &APP),
    );
    json!({"kind": "OCIRepository", "name": "other"})
}

#[test]
fn records_and_fields_are_left_as_helm_controller_needs_them() {
    let flux = Flux::start();
    let t = &flux.t;
    let web = flux.release("web", json!({"install": {"serverSideApply": false}}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    wait_released(&web, 2);
    web.patch(json!({"spec": {"values": {"colour": "green"}, "upgrade": {"serverSideApply": "enabled"}}}));
    wait_released(&web, 3);
    assert_eq!(
        Vec::from_iter(t.records("web").iter().map(|record| record["apply_method"].clone())),
        ["csa", "csa", "ssa"]
    );
    let managers = t.object("ConfigMap", "web").field("/metadata/managedFields");
    let holds_data = |entry: &&Value| !entry["fieldsV1"]["f:data"].is_null();
    let holders = Vec::from_iter(
        managers.as_array().unwrap().iter().filter(holds_data).map(|entry| [&entry["manager"], &entry["operation"]]),
    );
    assert_eq!(holders, [["helm-controller", "Apply"]]);
}

#[test]
fn the_failed_first_upgrade_of_a_helm_release_is_rolled_back_unless_its_record_is_forged() {
    let flux = Flux::start();
    let (t, chart) = (&flux.t, flux.t.chart("app", "1.0.0", &APP));
    let forgeries = [
        ("less", "      annotations: {sandbox.evenkeel.dev/outcome: succeed}\n", ""),
        ("more", "image: app}", "image: app, securityContext: {runAsUser: 0}}"),
        ("fewer", "kind: ConfigMap", "kind: List\nitems: []"),
    ];
    t.helm3(&format!("install three {chart} --set colour=red")).success();
    t.helm4(&format!("install four {chart} --set colour=red")).success();
    for (name, from, to) in forgeries {
        t.helm3(&format!("install {name} {chart} --set colour=red")).success();
        let mut record = t.records(name).remove(0);
        assert_contains(record["manifest"].as_str().unwrap(), from);
        record["manifest"] = record["manifest"].as_str().unwrap().replace(from, to).into();
        let text = BASE64_STANDARD.encode(record.to_string());
        t.object("Secret", &format!("sh.helm.release.v1.{name}.v1")).patch(json!({"stringData": {"release": text}}));
    }
    let values = json!({"colour": "green", "hooks": {"post-upgrade": "fail"}});
    let spec = json!({"values": values, "upgrade": {"remediation": {"remediateLastFailure": true}}});
    for name in ["three", "four"] {
        wait_for(&flux.release(name, spec.clone()), "Remediated", "RollbackSucceeded");
        assert_eq!(t.revisions(name), ["1 superseded", "2 failed", "3 deployed"]);
        assert_eq!(t.object("ConfigMap", name).field("/data/colour"), "red");
    }
    for (name, ..) in forgeries {
        wait_for(&flux.release(name, spec.clone()), "Stalled", "MissingRollbackTarget");
    }
}

#[test]
fn an_integer_beyond_64_bits_has_helm_controllers_digest() {
    let flux = Flux::start();
    flux.t.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {values.yaml: 'id: 12345678901234567890'}}",
    );
    let web = flux.release("web", json!({"valuesFrom": [{"kind": "ConfigMap", "name": "big"}]}));
    // Go reads the number as a float, and digests all the digits of that.
    let digest = format!("sha256:{}", hex::encode(Sha256::digest("id: 12345678901234567168\n")));
    assert_eq!(wait_released(&web, 1)["history"][0]["configDigest"], digest);
}

/// An operator with its pins elsewhere plays helm-controller.
fn as_the_other_controller(t: &Scenario) -> Operator {
    launch(t).flag("--namespace", &t.another_namespace("other").namespace).flag("--trusted-namespaces", "*").start()
}

/// Starts the first operator again, and waits until it has taken these resources back and is idle.
fn take_back(flux: &mut Flux, releases: &[&Object]) {
    flux.operator.restart();
    for release in releases {
        release.wait_field("/metadata/annotations/evenkeel.dev~1operator", flux.t.namespace.as_str());
    }
    flux.operator.settle();
}

#[test]
fn a_pin_from_before_a_reinstall_by_the_other_controller_causes_no_revision() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let values = |colour| json!({"values": {"colour": colour, "hooks": {"post-upgrade": "succeed"}}});
    let web = flux.release("web", values("red"));
    wait_released(&web, 1);
    wait_released(&flux.release("web", values("green")), 2);
    assert!(flux.operator.terminate().success());

    let other = as_the_other_controller(&t);
    crate::lifecycle::remove(&web);
    let status = wait_released(&flux.release("web", values("green")), 1);
    assert!(other.terminate().success());
    t.kubectl("label secrets --selector owner=helm evenkeel.dev/owner-").success();
    take_back(&mut flux, &[&web]);
    assert_eq!((t.revisions("web"), web.field("/status")), (vec!["1 deployed".into()], status));
}

#[test]
fn a_pin_from_before_the_other_controllers_last_try_causes_no_further_try() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let spec = |colour, outcome| {
        let values = json!({"colour": colour, "hooks": {"post-install": outcome}});
        json!({"values": values, "install": {"remediation": {"remediateLastFailure": true}}})
    };
    let (failed, installed) =
        (flux.release("failed", spec("red", "fail")), flux.release("installed", spec("red", "succeed")));
    wait_for(&failed, "Stalled", "RetriesExceeded");
    wait_released(&installed, 1);
    assert!(flux.operator.terminate().success());

    let other = as_the_other_controller(&t);
    crate::lifecycle::remove(&installed);
    for name in ["failed", "installed"] {
        wait_for(&flux.release(name, spec("green", "fail")), "Stalled", "RetriesExceeded");
    }
    let statuses = || [&failed, &installed].map(|release| release.field("/status"));
    other.settle();
    let before = statuses();
    assert!(other.terminate().success());
    let mark = flux.operator.mark();
    take_back(&mut flux, &[&failed, &installed]);
    let writes = flux.operator.writes_since(mark);
    assert!(writes.iter().all(|write| write.resource != "pods"), "{writes:#?}");
    assert_eq!(statuses(), before);
}

#[test]
fn a_failed_upgrade_of_the_other_controller_can_be_rolled_back_or_uninstalled() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let spec = |colour, outcome| json!({"values": {"colour": colour, "hooks": {"post-upgrade": outcome}}});
    let deleted = flux.release("deleted", spec("blue", "succeed"));
    wait_released(&deleted, 1);
    assert!(flux.operator.terminate().success());

    let other = as_the_other_controller(&t);
    crate::lifecycle::remove(&deleted);
    let [_, kept] = ["deleted", "kept"].map(|name| {
        wait_released(&flux.release(name, spec("green", "succeed")), 1);
        let resource = flux.release(name, spec("red", "fail"));
        wait_for(&resource, "Stalled", "RetriesExceeded");
        resource
    });
    assert!(other.terminate().success());
    t.kubectl("label secrets --selector owner=helm evenkeel.dev/owner-").success();
    take_back(&mut flux, &[&deleted, &kept]);

    crate::lifecycle::remove(&deleted);
    assert!(t.records("deleted").is_empty() && !t.object("ConfigMap", "deleted").exists());
    kept.patch(json!({"spec": {"upgrade": {"remediation": {"remediateLastFailure": true}}}}));
    wait_for(&kept, "Remediated", "RollbackSucceeded");
    assert_eq!(t.object("ConfigMap", "kept").field("/data/colour"), "green");
}
