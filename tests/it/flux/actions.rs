//! The options of a HelmRelease's actions, and what follows a failure.

use super::helm_release::*;
use super::*;

fn failing(event: &str) -> Value {
    json!({"hooks": {event: "fail"}})
}

fn counters(release: &Object) -> [Value; 2] {
    ["installFailures", "upgradeFailures"].map(|field| release.field(&format!("/status/{field}")))
}

#[test]
fn a_failed_install_is_retried_and_stays_uninstalled_only_on_request() {
    let flux = Flux::start();
    let with = |name, remediation: Value| {
        flux.release(name, json!({"values": failing("post-install"), "install": {"remediation": remediation}}))
    };
    let (once, twice) = (with("once", json!({})), with("twice", json!({"retries": 1})));
    let removed = with("removed", json!({"remediateLastFailure": true}));
    for (release, tries) in [(&once, 1), (&twice, 2), (&removed, 1)] {
        assert_eq!(
            wait_for(release, "Stalled", "RetriesExceeded"),
            format!("Failed to install after {tries} attempt(s)")
        );
        assert_eq!(counters(release), [json!(tries), Value::Null]);
        assert_eq!(release.condition("Released")["reason"], "InstallFailed");
    }
    assert_eq!(flux.t.revisions("twice"), ["1 failed"]);
    assert_snapshots_fit(&flux.t, &twice);
    assert_eq!(removed.condition("Remediated")["reason"], "UninstallSucceeded");
    assert!(flux.t.revisions("removed").is_empty() && !flux.t.object("ConfigMap", "removed").exists());
    flux.operator.assert_still(|| [&once, &twice, &removed].into_iter().for_each(Object::poke));

    for (release, revision) in [(&once, 2), (&removed, 1)] {
        release.patch(json!({"spec": {"values": null}}));
        wait_released(release, revision);
        assert_eq!(counters(release), [Value::Null, Value::Null]);
    }
}

#[test]
fn a_failed_upgrade_is_remedied_as_configured() {
    let flux = Flux::start();
    let upgrades = [
        ("left", json!({})),
        ("back", json!({"remediation": {"retries": 1}})),
        ("kept", json!({"remediation": {"retries": 1, "remediateLastFailure": false}})),
        ("anew", json!({"remediation": {"retries": 1, "strategy": "uninstall"}})),
        ("again", json!({"strategy": {"name": "RetryOnFailure", "retryInterval": "1s"}})),
    ];
    let all = upgrades.map(|(name, upgrade)| flux.release(name, json!({"upgrade": upgrade, "maxHistory": 0})));
    for release in &all {
        wait_released(release, 1);
        release.patch(json!({"spec": {"values": {"colour": "red", "hooks": {"post-upgrade": "fail"}}}}));
    }
    let ([left, back, kept, anew, again], t) = (&all, &flux.t);
    for release in [left, back, kept] {
        wait_for(release, "Stalled", "RetriesExceeded");
        assert_snapshots_fit(t, release);
    }
    assert_eq!(t.revisions("left"), ["1 deployed", "2 failed"]);
    assert_eq!(t.revisions("back"), ["1 superseded", "2 failed", "3 superseded", "4 failed", "5 deployed"]);
    assert_eq!(t.records("back")[4]["info"]["description"], "Rollback to 3");
    assert_eq!(t.object("ConfigMap", "back").field("/data/colour"), "blue");
    assert_eq!(
        [&back.condition("Ready")["reason"], &back.condition("Released")["reason"]],
        ["RollbackSucceeded", "UpgradeFailed"]
    );
    assert_eq!(counters(back), [Value::Null, json!(2)]);
    assert_eq!(t.revisions("kept"), ["1 superseded", "2 failed", "3 deployed", "4 failed"]);
    wait_released(anew, 1);
    assert_eq!(t.object("ConfigMap", "anew").field("/data/colour"), "red");

    again.wait_until("a third try", |resource| resource["status"]["upgradeFailures"].as_u64() >= Some(3));
    assert_eq!(t.revisions("again").len(), 2);
    again.patch(json!({"spec": {"upgrade": {"disableHooks": true}}}));
    wait_released(again, 2);
    flux.operator.assert_still(|| all.iter().for_each(Object::poke));
}

#[test]
fn a_wait_that_runs_out_fails_and_cleans_up_and_a_template_error_uses_no_try() {
    let flux = Flux::start();
    flux.publish("1.0.0", &APP[..1]);
    let web = flux
        .release("web", json!({"upgrade": {"timeout": "1s", "cleanupOnFail": true}, "values": {"outcome": "hold"}}));
    wait_released(&web, 1);
    flux.publish("2.0.0", &[("templates/bad.yaml", "{{ fail \"no\" }}")]);
    wait_for(&web, "Ready", "UpgradeFailed");
    assert_eq!((counters(&web), web.field("/status/failures")), ([Value::Null, Value::Null], json!(1)));

    flux.publish("3.0.0", &APP);
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_contains(&wait_for(&web, "Ready", "UpgradeFailed"), "not ready in time: Deployment/web");
    flux.t.object("Deployment", "web").wait_gone();
    web.patch(json!({"spec": {"upgrade": {"disableWait": true}}}));
    wait_released(&web, 2);
    assert!(flux.t.object("Deployment", "web").exists());
}

#[test]
fn tests_count_as_configured() {
    let flux = Flux::start();
    let passing = json!({"hooks": {"test": "succeed"}});
    let web = flux.release("web", json!({"test": {"enable": true}, "values": passing, "upgrade": {"remediation": {"remediateLastFailure": true}}}));
    let lax = flux.release("lax", json!({"test": {"enable": true, "ignoreFailures": true}, "values": failing("test")}));
    let bad = flux.release(
        "bad",
        json!({"test": {"enable": true}, "values": failing("test"), "install": {"remediation": {"retries": 1}}}),
    );
    assert_eq!(wait_released(&web, 1)["history"][0]["testHooks"]["web-test"]["phase"], "Succeeded");
    assert_eq!(web.condition("Ready")["reason"], "TestSucceeded");
    assert_snapshots_fit(&flux.t, &web);
    wait_released(&lax, 1);
    assert_eq!(lax.condition("TestSuccess")["reason"], "TestFailed");
    wait_for(&bad, "Stalled", "RetriesExceeded");
    assert_eq!(
        (bad.condition("Ready")["reason"].clone(), counters(&bad)),
        (json!("TestFailed"), [json!(2), Value::Null])
    );

    web.patch(json!({"spec": {"values": failing("test")}}));
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_eq!(flux.t.revisions("web"), ["1 superseded", "2 superseded", "3 deployed"]);
    assert_eq!(web.condition("Ready")["reason"], "RollbackSucceeded");

    bad.patch(json!({"spec": {"values": {"colour": "red"}, "upgrade": {"remediation": {"retries": 1}}}}));
    wait_for(&bad, "Stalled", "MissingRollbackTarget");
    flux.operator.assert_still(|| [&web, &lax, &bad].into_iter().for_each(Object::poke));
}

#[test]
fn objects_are_taken_over_unless_that_is_disabled_or_a_resource_drives_them() {
    let flux = Flux::start();
    let (t, fixed) = (&flux.t, [("templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}}")]);
    flux.publish("1.0.0", &fixed);
    t.helm4(&format!("install plain {}", t.chart("plain", "1.0.0", &fixed))).success();
    let web = flux.release("web", json!({"install": {"disableTakeOwnership": true}}));
    assert_contains(&wait_for(&web, "Ready", "InstallFailed"), "belongs to the release");
    web.patch(json!({"spec": {"install": null}}));
    wait_released(&web, 1);
    assert_eq!(t.object("ConfigMap", "fixed").field("/metadata/annotations/meta.helm.sh~1release-name"), "web");
    assert_contains(&wait_for(&flux.release("late", json!({})), "Ready", "InstallFailed"), "belongs to the release");
}

#[test]
fn schemas_crds_namespaces_and_jobs_follow_their_switches() {
    let flux = Flux::start();
    let t = &flux.t;
    let crd = |short: &str| {
        let names = format!("{{kind: Thing, plural: things, shortNames: [{short}]}}");
        let version = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}";
        let spec = format!(
            "{{group: {0}.example.com, scope: Namespaced, names: {names}, versions: [{version}]}}",
            t.namespace
        );
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: things.{}.example.com}}, spec: {spec}}}",
            t.namespace
        )
    };
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: endless}, spec: {template: {metadata: {annotations: \
               {sandbox.evenkeel.dev/outcome: hold}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    let publish = |version, short| {
        let files = [
            ("crds/a.yaml", &*crd(short)),
            ("values.schema.json", r#"{"required": ["a"]}"#),
            ("templates/job.yaml", job),
        ];
        flux.publish(version, &files);
    };
    publish("1.0.0", "one");
    let target = format!("{}-new", t.namespace);
    let web = flux.release("web", json!({"targetNamespace": target, "install": {"createNamespace": true}}));
    wait_for(&web, "Ready", "InstallFailed");
    let lax = json!({"disableSchemaValidation": true, "disableWaitForJobs": true});
    web.patch(json!({"spec": {"install": lax, "upgrade": lax}}));
    // Only a server-side apply updates a CRD under the default policy.
    web.patch(json!({"spec": {"upgrade": {"serverSideApply": "disabled"}}}));
    wait_released(&web, 1);
    assert!(t.in_namespace(&target).object("Job", "endless").exists());

    let things = t.object("CustomResourceDefinition", &format!("things.{}.example.com", t.namespace));
    assert_eq!(things.field("/metadata/labels/helm.toolkit.fluxcd.io~1name"), "web");
    publish("2.0.0", "two");
    wait_released(&web, 2);
    web.patch(json!({"spec": {"upgrade": {"crds": "CreateReplace"}}}));
    wait_released(&web, 2);
    assert_eq!(things.field("/spec/names/shortNames/0"), "one");
    publish("3.0.0", "two");
    wait_released(&web, 3);
    assert_eq!(things.field("/spec/names/shortNames/0"), "two");
}

#[test]
fn an_uninstall_waits_keeps_history_or_orphans_as_asked_and_a_suspended_release_stays() {
    let flux = Flux::start();
    let t = &flux.t;
    let uninstall = json!({"keepHistory": true, "deletionPropagation": "orphan", "disableHooks": true});
    let spec = json!({"uninstall": uninstall, "values": failing("pre-delete")});
    let (web, paused) = (flux.release("web", spec.clone()), flux.release("paused", json!({})));
    wait_released(&web, 1);
    let settings = t.object("ConfigMap", "web");
    settings.patch(json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    web.delete();
    web.wait_until("to wait", |resource| condition(resource, "Ready")["message"].to_string().contains("to be deleted"));
    settings.patch(json!({"metadata": {"finalizers": null}}));
    web.wait_gone();
    assert_eq!((t.revisions("web"), t.list("ReplicaSet", "app=web").len()), (vec!["1 uninstalled".to_owned()], 1));
    wait_released(&flux.release("web", spec), 2);

    wait_released(&paused, 1);
    paused.patch(json!({"spec": {"suspend": true}}));
    paused.delete();
    paused.wait_gone();
    assert_eq!(t.revisions("paused"), ["1 deployed"]);
}
