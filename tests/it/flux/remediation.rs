//! What clears a HelmRelease's counters, where its rollbacks go, and what a failed upgrade takes away again.

use super::helm_release::*;
use super::*;

#[test]
fn retry_on_failure_repeats_an_install_and_its_success_clears_the_counters() {
    let flux = Flux::start();
    let install = json!({"strategy": {"name": "RetryOnFailure", "retryInterval": "1s"}, "timeout": "1s"});
    let web = flux.release("web", json!({"install": install, "values": {"outcome": "hold"}}));
    web.wait_until("a second try", |resource| resource["status"]["installFailures"].as_u64() >= Some(2));
    release_pods(&flux.t, "web");
    let status = wait_released(&web, 1);
    assert!(status["installFailures"].is_null() && status["failures"].is_null(), "{status}");
}

#[test]
fn a_new_chart_version_or_referenced_value_gives_new_tries() {
    let flux = Flux::start();
    let values = |colour: &str| {
        let data = json!({"values.yaml": format!("{{colour: {colour}, hooks: {{pre-install: fail}}}}")});
        flux.t.apply(
            &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "given"}, "data": data}).to_string(),
        );
    };
    values("red");
    let install = json!({"remediation": {"retries": 1}});
    let web = flux.release("web", json!({"install": install, "valuesFrom": [{"kind": "ConfigMap", "name": "given"}]}));
    let wait_exhausted = |before: &Value| {
        let attempt = |resource: &Value| {
            json!([resource["status"]["lastAttemptedConfigDigest"], resource["status"]["lastAttemptedRevision"]])
        };
        let stalled = web.wait_until("another attempt to stall", |resource| {
            attempt(resource) != *before && condition(resource, "Stalled").is_object()
        });
        assert_eq!(stalled["status"]["installFailures"], 2);
        attempt(&stalled)
    };
    let first = wait_exhausted(&Value::Null);
    values("green");
    let second = wait_exhausted(&first);
    flux.publish("2.0.0", &APP);
    wait_exhausted(&second);
}

#[test]
fn a_rollback_passes_over_a_revision_whose_tests_failed_and_needs_its_record() {
    let flux = Flux::start();
    let t = &flux.t;
    let (tested, lost) = (flux.release("tested", json!({"test": {"enable": true}})), flux.release("lost", json!({})));
    wait_released(&tested, 1);
    tested.patch(json!({"spec": {"values": {"hooks": {"test": "fail"}}}}));
    wait_for(&tested, "Stalled", "RetriesExceeded");
    let failing = json!({"hooks": {"test": null, "post-upgrade": "fail"}});
    tested.patch(json!({"spec": {"values": failing, "upgrade": {"remediation": {"remediateLastFailure": true}}}}));
    wait_for(&tested, "Remediated", "RollbackSucceeded");
    assert_eq!(t.records("tested")[3]["info"]["description"], "Rollback to 1");

    // The upgrade is tried again in place of a rollback.
    wait_released(&lost, 1);
    let upgrade = json!({"remediation": {"retries": 1}});
    lost.patch(json!({"spec": {"values": {"hooks": {"post-upgrade": "hold"}}, "upgrade": upgrade, "timeout": "5s"}}));
    t.object("Pod", "lost-post-upgrade").wait_exists();
    t.object("Secret", "sh.helm.release.v1.lost.v1").delete();
    wait_for(&lost, "Stalled", "RetriesExceeded");
    assert_eq!((t.revisions("lost"), lost.field("/status/upgradeFailures")), (vec!["2 failed".to_owned()], json!(2)));
}

#[test]
fn cleanup_on_fail_spares_an_object_that_the_upgrade_only_took_over() {
    let flux = Flux::start();
    let t = &flux.t;
    let web =
        flux.release("web", json!({"upgrade": {"cleanupOnFail": true}, "values": {"hooks": {"post-upgrade": "fail"}}}));
    wait_released(&web, 1);
    let secret = |name| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}}}");
    let (old, new) = (t.apply(&secret("old")), t.object("Secret", "new"));
    flux.publish("2.0.0", &[APP[2], ("templates/old.yaml", &secret("old")), ("templates/new.yaml", &secret("new"))]);
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_eq!((old.exists(), new.exists()), (true, false));
}

#[test]
fn a_namespace_is_created_only_as_a_target_and_never_deleted() {
    let flux = Flux::start();
    let t = &flux.t;
    let (target, storage) = (format!("{}-target", t.namespace), format!("{}-storage", t.namespace));
    let install = json!({"createNamespace": true});
    let homeless = flux.release("homeless", json!({"install": install, "storageNamespace": storage}));
    assert_contains(&wait_for(&homeless, "Ready", "InstallFailed"), "doesn't exist");
    let uninstall = json!({"deletionPropagation": "foreground"});
    let web = flux.release("web", json!({"install": install, "targetNamespace": target, "uninstall": uninstall}));
    wait_released(&web, 1);
    crate::lifecycle::remove(&web);
    assert_eq!(t.in_namespace(&target).list("ReplicaSet", ""), [Value::Null; 0]);
    assert_eq!(t.object("Namespace", &target).field("/status/phase"), "Active");
}
