//! `dependsOn`: held dependencies, the order of deletion, and what a `readyExpr` sees.

use crate::flux::helm_release::{Flux, condition, helm_release, launch, publish, wait_for, wait_released};
use crate::flux::{self, APP, Sources};
use crate::support::*;

fn app(t: &Scenario, name: &str, mut spec: Value) -> Object {
    spec["chart"] = json!({"name": "app"});
    t.release(name, spec)
}

fn after(name: &str) -> Value {
    json!({"dependsOn": [{"name": name}]})
}

fn set_values(release: &Object, values: Value) {
    release.patch(json!({"spec": {"values": values}}));
}

/// Waits until the release is ready although its upgrade waits, and says that it waits for these words.
#[track_caller]
fn wait_held_back(release: &Object, words: &str) {
    release.wait_until(&format!("to be ready, and to wait for {words}"), |resource| {
        let pending = condition(resource, "UpgradePending");
        resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
            && condition(resource, "Ready")["status"] == "True"
            && pending["reason"] == "Dependency"
            && pending["message"].to_string().contains(words)
    });
}

#[test]
fn the_dependents_of_a_rolled_back_release_stay_ready_and_their_upgrades_wait() {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let operator = t.start_operator();
    let staging = app(&t, "staging", json!({}));
    let prod = app(&t, "prod", after("staging"));
    let edge = app(&t, "edge", after("prod"));
    edge.wait_revision(1);

    set_values(&staging, json!({"outcome": "hold"}));
    set_values(&prod, json!({"colour": "mud"}));
    set_values(&edge, json!({"colour": "mud"}));
    staging.wait_field("/status/revision", 2);
    t.evenkeel("rollback staging --reason=bad").success();
    wait_held_back(&prod, "staging, which is held");
    wait_held_back(&edge, "prod, which waits for a held dependency");
    t.object("ConfigMap", "prod").delete();
    t.object("ConfigMap", "prod").wait_field("/data/colour", "blue");
    operator.assert_still(|| staging.poke());
    assert_eq!([t.revisions("prod"), t.revisions("edge")], [["1 deployed"]; 2]);

    set_values(&staging, json!({"outcome": null, "colour": "green"}));
    edge.wait_revision(2);
    t.evenkeel("rollback staging --reason=again").success();
    set_values(&prod, json!({"colour": "green"}));
    wait_held_back(&prod, "which is held");
    t.evenkeel("resume staging").success();
    prod.wait_revision(3);

    let failing = json!({"colour": "red", "hooks": {"post-upgrade": "fail"}});
    staging.patch(json!({"spec": {"onFailure": "Rollback", "retries": 0, "values": failing}}));
    set_values(&prod, json!({"colour": "red"}));
    wait_held_back(&prod, "which has been rolled back");
    assert_eq!(t.object("ConfigMap", "prod").field("/data/colour"), "green");
    prod.patch(json!({"spec": {"dependsOn": null}}));
    prod.wait_revision(4);
}

#[test]
fn a_ready_expression_sees_no_spec_that_its_account_may_not_read_and_passes_no_rollback() {
    let t = flux::scenario();
    let tenant = t.another_namespace("tenant");
    let sources = Sources::start();
    publish(&t, &sources, "app", "1.0.0", &APP);
    let operator = launch(&t).flag("--allowed-repositories", &sources.server.url).start();
    let flux = Flux { t: t.clone(), sources, operator };
    publish(&tenant, &flux.sources, "app", "1.0.0", &APP[..1]);
    let bind = |place: &Scenario| {
        place.apply(&format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: tenant}},
              roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}},
              subjects: [{{kind: ServiceAccount, name: default, namespace: {}}}]}}",
            tenant.namespace
        ))
    };
    bind(&tenant);
    let remedied = json!({"remediation": {"remediateLastFailure": true}});
    let db = flux.release("db", json!({"values": {"password": "s3cret"}, "upgrade": remedied}));
    let copy =
        json!({"kubectl.kubernetes.io/last-applied-configuration": r#"{"spec":{"values":{"password":"s3cret"}}}"#});
    db.patch(json!({"metadata": {"annotations": copy}}));
    wait_released(&db, 1);

    let asking = |name: &str, expression: &str| {
        let dependency = json!({"name": "db", "namespace": t.namespace, "readyExpr": expression});
        helm_release(&tenant, name, json!({"dependsOn": [dependency]}))
    };
    let right = asking("right", "dep.spec.values.password.startsWith('s3')");
    let wrong = asking("wrong", "dep.spec.values.password.startsWith('x')");
    let sly = asking("sly", "dep.metadata.annotations.exists(key, dep.metadata.annotations[key].contains('s3'))");
    let modest = asking("modest", "dep.metadata.name == 'db' && dep.status.history[0].status == 'deployed'");
    let answer = wait_for(&right, "Ready", "DependencyNotReady");
    assert_contains(&answer, "only metadata and status");
    assert_eq!(wait_for(&wrong, "Ready", "DependencyNotReady"), answer);
    wait_for(&sly, "Ready", "DependencyNotReady");
    wait_released(&modest, 1);

    bind(&t);
    eventually("the right to count", || {
        right.poke();
        !tenant.revisions("right").is_empty()
    });

    set_values(&db, json!({"hooks": {"post-upgrade": "fail"}}));
    wait_for(&db, "Stalled", "RetriesExceeded");
    set_values(&modest, json!({"colour": "red"}));
    wait_held_back(&modest, "which has been rolled back");
    assert_eq!(tenant.revisions("modest"), ["1 deployed"]);
}

#[test]
fn releases_that_are_deleted_together_go_in_the_reverse_order_and_none_waits_for_ever() {
    let t = Scenario::new();
    let tenant = t.another_namespace("tenant");
    t.chart("app", "1.0.0", &[APP[0], APP[2]]);
    let mut operator = t.operator().flag("--trusted-namespaces", "*").start();
    let slow = json!({"hooks": {"pre-delete": "hold"}});
    let db = app(&t, "db", json!({}));
    let web = app(&t, "web", json!({"dependsOn": [{"name": "db"}], "values": slow}));
    let paused = app(&t, "paused", after("db"));
    let shared = app(&t, "shared", json!({}));
    let on_shared = json!([{"name": "shared", "namespace": t.namespace}]);
    let stuck = app(&tenant, "stuck", json!({"dependsOn": on_shared, "values": slow}));
    let (hen, egg) = (app(&t, "hen", json!({})), app(&t, "egg", after("hen")));
    let (alone, stays) = (app(&t, "alone", json!({})), app(&t, "stays", after("alone")));
    for release in [&web, &paused, &stuck, &egg, &stays] {
        release.wait_revision(1);
    }
    hen.patch(json!({"spec": after("egg")}));
    paused.patch(json!({"spec": {"suspend": true}}));
    shared.patch(json!({"spec": {"timeout": "3s"}}));

    [&db, &web, &paused, &stuck, &shared, &hen, &egg, &alone].iter().for_each(|release| release.delete());
    [&paused, &shared, &hen, &egg, &alone].iter().for_each(|release| release.wait_gone());
    assert_eq!(t.revisions("paused"), ["1 deployed"], "a suspended resource leaves its release");
    assert!(t.object("ConfigMap", "paused").exists() && stuck.exists() && stays.exists());
    db.wait_until("to wait for web", |it| condition(it, "Ready")["message"].to_string().contains("/web, which"));
    operator.restart();
    operator.wait_leading();
    operator.settle();
    assert!(t.object("ConfigMap", "db").exists());

    t.object("Pod", "web-pre-delete").patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}}));
    db.wait_gone();
    assert!(!web.exists() && !t.object("ConfigMap", "db").exists());
}
