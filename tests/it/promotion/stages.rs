//! What proves an upgrade and what doesn't, with the stages in one cluster.

use std::time::{Duration, Instant};

use super::*;
use crate::flux::helm_release::{Flux, wait_for, wait_released};
use crate::lifecycle::{config_map, set_outcome};

fn start(after: Value) -> (Scenario, Operator, Object, Object) {
    let t = Scenario::new();
    publish(&t, &["1.0.0", "2.0.0", "3.0.0", "4.0.0"]);
    let operator = t.start_operator();
    let (staging, production) = (release(&t, "staging", json!([])), release(&t, "production", after));
    (t, operator, staging, production)
}

#[test]
fn a_chart_and_a_listed_value_wait_for_the_stage_and_other_values_do_not() {
    let (t, operator, staging, production) = start(json!([{"name": "staging", "values": ["/image/tag"]}]));
    ship(&production, "1.0.0", json!({"colour": "red"}));
    production.wait_revision(2);
    ship(&production, "2.0.0", json!({"image": {"tag": "two"}}));
    let plan = &wait_missing(&production, "staging runs version 1.0.0 and not 2.0.0")["status"]["plan"];
    assert_eq!([&plan["waitsFor"], &plan["chartVersion"]], ["Promotion", "2.0.0"]);
    let mark = operator.settle();
    std::thread::sleep(Duration::from_secs(2));
    let mut requests = operator.requests_since(mark);
    // Discovery has no resource. The operator repeats it when another test adds a CRD to the shared server.
    requests.retain(|request| request.verb != "watch" && !["leases", ""].contains(&request.resource.as_str()));
    assert!(requests.is_empty(), "{requests:#?}");

    ship(&staging, "2.0.0", json!({"image": {"tag": "one"}}));
    wait_missing(&production, "runs another value at /image/tag");
    assert_eq!(t.records("production").len(), 2);
    ship(&staging, "2.0.0", json!({"image": {"tag": "two"}}));
    production.wait_revision(3);
}

#[test]
fn a_soak_starts_again_after_a_break_and_writes_nothing_while_it_lasts() {
    let (t, mut operator, staging, production) = start(json!([{"name": "staging", "soak": "1h"}]));
    for release in [&staging, &production] {
        ship(release, "2.0.0", json!({}));
    }
    let first_end = wait_missing(&production, "has to stay ready until")["status"]["plan"]["notBefore"].clone();
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.settle();
    operator.assert_no_writes_since(mark);

    set_outcome(&t, "app=staging", Some("fail"));
    wait_missing(&production, "is not ready");
    std::thread::sleep(Duration::from_secs(1));
    set_outcome(&t, "app=staging", Some("succeed"));
    let second_end = wait_missing(&production, "has to stay ready until")["status"]["plan"]["notBefore"].clone();
    assert!(second_end.as_str() > first_end.as_str(), "{first_end} {second_end}");

    let began = Instant::now();
    production.patch(json!({"spec": {"upgrades": {"after": [{"name": "staging", "soak": "4s"}]}}}));
    production.wait_revision(2);
    let ready_since: jiff::Timestamp =
        staging.condition("Ready")["lastTransitionTime"].as_str().unwrap().parse().unwrap();
    let made: jiff::Timestamp = production.field("/status/history/0/deployedAt").as_str().unwrap().parse().unwrap();
    assert!(made.duration_since(ready_since).as_secs() >= 4, "after {:?}", began.elapsed());
}

#[test]
fn an_earlier_revision_proves_its_chart_unless_a_hold_has_undone_it() {
    let (t, _operator, staging, production) = start(json!([{"name": "staging"}]));
    for (revision, version) in [(2, "2.0.0"), (3, "3.0.0")] {
        ship(&staging, version, json!({"colour": version}));
        staging.wait_revision(revision);
    }
    t.evenkeel("rollback staging --reason broken").success();
    ship(&production, "3.0.0", json!({}));
    wait_missing(&production, "runs version 2.0.0 and not 3.0.0, and is held");

    ship(&staging, "4.0.0", json!({}));
    staging.wait_revision(5);
    wait_missing(&production, "runs version 4.0.0 and not 3.0.0");
    ship(&production, "2.0.0", json!({}));
    production.wait_revision(2);
}

#[test]
fn a_proof_that_a_rollback_has_taken_back_stays_so_when_the_hold_ends() {
    let (_t, _operator, staging, production) = &start(json!([{"name": "staging", "values": ["/colour"]}]));
    production.patch(json!({"spec": {"upgrades": {"approval": "Manual"}}}));
    for release in [staging, production] {
        ship(release, "1.0.0", json!({"colour": "red"}));
    }
    production.wait_field("/status/plan/waitsFor", "Approval");
    staging.wait_revision(2);
    let request = json!({"id": "1", "reason": "broken"}).to_string();
    staging.patch(json!({"metadata": {"annotations": {"evenkeel.dev/hold": request}}}));
    wait_missing(production, "and is held");
    ship(staging, "1.0.0", json!({"colour": "green"}));
    wait_missing(production, "runs another value at /colour");
}

#[test]
fn a_stage_whose_spec_waits_behind_a_held_dependency_proves_no_value() {
    let (t, operator, staging, production) = start(json!([{"name": "staging", "values": ["/colour"]}]));
    let database = release(&t, "database", json!([]));
    staging.patch(json!({"spec": {"dependsOn": [{"name": "database"}]}}));
    ship(&database, "2.0.0", json!({"colour": "red"}));
    database.wait_revision(2);
    t.evenkeel("rollback database --reason broken").success();
    ship(&staging, "1.0.0", json!({"colour": "red"}));
    staging.wait_field("/status/plan/waitsFor", "Dependency");
    ship(&production, "1.0.0", json!({"colour": "red"}));
    wait_missing(&production, "has a change that waits");
    operator.settle();
    assert_eq!(t.records("production").len(), 1);
}

#[test]
fn a_promoted_plan_goes_on_to_its_approval_although_the_stage_moves_on() {
    let (t, operator, staging, production) = start(json!([{"name": "staging", "values": ["/colour"]}]));
    production.patch(json!({"spec": {"upgrades": {"approval": "Manual"}, "values": {"colour": "red"}}}));
    let id = wait_missing(&production, "another value")["status"]["plan"]["id"].clone();
    ship(&staging, "1.0.0", json!({"colour": "red"}));
    production.wait_field("/status/plan/waitsFor", "Approval");
    ship(&staging, "1.0.0", json!({"colour": "green"}));
    staging.wait_revision(3);
    operator.settle();
    t.evenkeel(&format!("approve production --plan {}", id.as_str().unwrap())).success();
    assert_eq!(t.object("ConfigMap", "production").field("/data/colour"), "red");
}

#[test]
fn a_value_from_a_config_map_is_proven_and_one_from_a_secret_is_not_published() {
    let (t, _operator, staging, production) = start(json!([{"name": "staging", "values": ["/colour"]}]));
    let from = |kind| json!({"spec": {"values": null, "valuesFrom": [{"kind": kind, "name": "paint"}]}});
    let paint =
        |colour: &str| t.apply(&config_map("paint", json!({"values.yaml": format!("colour: {colour}")})).to_string());
    paint("green");
    staging.patch(from("ConfigMap"));
    ship(&production, "1.0.0", json!({"colour": "red"}));
    staging.wait_revision(2);
    wait_missing(&production, "runs another value at /colour");
    paint("red");
    production.wait_revision(2);

    t.apply("{apiVersion: v1, kind: Secret, metadata: {name: paint}, stringData: {values.yaml: 'colour: canary'}}");
    staging.patch(from("Secret"));
    staging.wait_revision(4);
    ship(&production, "1.0.0", json!({"colour": "canary"}));
    wait_missing(&production, "doesn't show which value it runs at /colour");
    assert_eq!(staging.field("/status/history/0/valueDigests"), Value::Null);
}

#[test]
fn a_missing_stage_one_that_the_account_may_not_read_and_a_cycle_each_say_so() {
    let (t, _operator, staging, production) = start(json!([{"name": "nowhere"}]));
    ship(&production, "2.0.0", json!({}));
    wait_missing(&production, "nowhere doesn't exist");
    production.patch(json!({"spec": {"upgrades": {"after": [{"name": "staging"}]}}}));
    wait_missing(&production, "runs version 1.0.0");
    staging.patch(json!({"spec": {"upgrades": {"after": [{"name": "production"}]}}}));
    wait_missing(&production, "has a cycle");

    let other = t.another_namespace("other");
    t.kubectl("create serviceaccount deployer").success();
    t.kubectl(&format!(
        "create rolebinding deployer --clusterrole cluster-admin --serviceaccount {}:deployer",
        t.namespace
    ))
    .success();
    let after = json!([{"name": "staging", "namespace": other.namespace}]);
    production.patch(json!({"spec": {"serviceAccountName": "deployer", "upgrades": {"after": after}}}));
    wait_missing(&production, "can't be read: reading it is forbidden");
    assert_eq!(t.records("production").len(), 1);
    let negative = production.try_patch(json!({"spec": {"upgrades": {"after": [{"name": "staging", "soak": "-1h"}]}}}));
    assert_contains(&format!("{:?}", negative.unwrap_err()), "soak");
}

#[test]
fn a_helm_release_is_proven_by_its_real_health_and_by_the_values_that_it_runs() {
    let flux = Flux::start();
    let t = &flux.t;
    let paint =
        |colour: &str| t.apply(&config_map("paint", json!({"values.yaml": format!("colour: {colour}")})).to_string());
    paint("blue");
    let staging = flux.release("staging", json!({"valuesFrom": [{"kind": "ConfigMap", "name": "paint"}]}));
    let production = flux.release("production", json!({"values": {"colour": "blue"}}));
    let policy = |text: &str| production.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": text}}}));
    for release in [&staging, &production] {
        wait_released(release, 1);
    }
    policy("upgrades: {after: [{name: staging, soak: -5m}]}");
    assert_contains(&wait_for(&production, "Stalled", "InvalidSpec"), "soak: \"-5m\"");
    policy("upgrades: {after: [{name: staging, values: [/colour]}]}");

    // The workload is as helm-controller would have left it, without our label, and drift detection is off.
    t.object("Deployment", "staging").patch(json!({"metadata": {"labels": {"evenkeel.dev/release": null}}}));
    flux.operator.assert_still(|| staging.poke());
    set_outcome(t, "app=staging", Some("fail"));
    wait_for(&staging, "Healthy", "Unhealthy");
    assert_eq!(staging.condition("Ready")["status"], "True");
    assert_eq!(t.evenkeel("get hr/staging -o json").json()["releases"][0]["states"], json!(["unhealthy"]));
    assert_eq!(flux.operator.metric("evenkeel_unready_releases"), 1.0);
    production.patch(json!({"spec": {"values": {"colour": "red"}}}));
    wait_missing(&production, "runs another value at /colour");
    staging.patch(json!({"spec": {"upgrade": {"disableWait": true}}}));
    paint("red");
    wait_missing(&production, "is not ready (Unhealthy)");
    assert_eq!(t.records("production").len(), 1);
    set_outcome(t, "app=staging", Some("succeed"));
    wait_released(&production, 2);

    // `approve` goes by the real health too, so that it would stop before the next cluster.
    staging.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": "upgrades: {approval: Manual}"}}}));
    staging.patch(json!({"spec": {"values": {"outcome": "fail"}}}));
    wait_for(&staging, "UpgradePending", "Approval");
    assert_contains(&t.evenkeel("approve hr/staging --yes --timeout 8s").failure(), "no outcome within");
    wait_released(&staging, 3);
}
