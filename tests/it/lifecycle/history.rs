//! Order and history tell the truth.

use super::*;

#[test]
fn a_rollback_that_is_asked_for_after_the_timeout_is_made_and_its_summary_names_what_it_undoes() {
    let (t, operator) = start();
    let web = deploy(&t, &[workload("Deployment", "app", "one")], json!({}));
    web.wait_revision(1);
    let stuck = [whose_pods("hold", workload("Deployment", "app", "two"))];
    deploy(&t, &stuck, json!({"timeout": "1s"})).wait_reason("Ready", "Timeout");

    web.patch(json!({"spec": {"onFailure": "Rollback"}}));
    web.wait_reason("Stalled", "RolledBack");
    assert_eq!(live(&t, &stuck[0]).field(IMAGE), "one");
    assert_eq!(reasons(&web), ["RolledBack", "SpecChanged", "Installed"]);
    assert_eq!(web.field("/status/history/0/summary"), "Deployment/app changed");
    operator.assert_still(|| web.poke());
}

#[test]
fn a_revision_that_was_ready_once_is_not_rolled_back_by_a_later_policy() {
    let (t, operator) = start();
    deploy(&t, &[workload("Deployment", "app", "one")], json!({})).wait_revision(1);
    let web = deploy(&t, &[workload("Deployment", "app", "two")], json!({"timeout": "1s"}));
    web.wait_revision(2);
    eventually("the old Pod to go", || t.list("Pod", "").len() == 1);
    set_outcome(&t, "", Some("hold"));
    web.wait_reason("Ready", "Unhealthy");
    web.patch(json!({"spec": {"onFailure": "Rollback"}}));
    web.wait_reason("Ready", "Unhealthy");
    operator.settle();
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
}

#[test]
fn status_shows_what_helm_rolls_back_to_while_the_release_is_suspended() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("red")], json!({}));
    let hash = web.wait_revision(1)["manifestHash"].clone();
    deploy(&t, &[settings("green")], json!({})).wait_revision(2);
    web.patch(json!({"spec": {"suspend": true}}));
    web.wait_revision(2);

    t.helm4("rollback web 1").success();
    web.wait_field("/status/revision", 3);
    assert_eq!([web.field("/status/chartVersion"), web.field("/status/manifestHash")], [json!("1.0.0"), hash]);
    assert_eq!(reasons(&web), ["External", "SpecChanged", "Installed"]);
    assert_contains(&web.field("/status/history/0/summary").to_string(), "revision 1");
    operator.assert_still(|| web.poke());
}

/// The releases `db` and `web`, of which the second depends on the first. The colour `mud` breaks `db`.
fn with_dependency(t: &Scenario, spec: Value) -> [Object; 2] {
    let workload = with(
        workload("Deployment", "db", "{{ .Values.colour }}"),
        json!({"spec": {"template": {"metadata": {"annotations": {OUTCOME_ANNOTATION: "{{ if eq .Values.colour `mud` }}hold{{ end }}"}}}}}),
    );
    t.chart("db", "1.0.0", &[("templates/workload.yaml", &workload.to_string())]);
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let db = t.release("db", with(spec.clone(), json!({"chart": {"name": "db"}})));
    [db, t.release("web", with(spec, json!({"chart": {"name": "web"}, "dependsOn": [{"name": "db"}]})))]
}

#[test]
fn a_dependent_waits_for_a_dependency_that_the_same_edit_changes() {
    let t = Scenario::new();
    let shared = t
        .home()
        .apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {values.yaml: 'colour: red'}}");
    let [db, web] = with_dependency(&t, json!({"valuesFrom": [{"kind": "ConfigMap", "name": "shared"}]}));
    // With the dependency in a shard of its own, the test can keep it from hearing of the edit.
    db.patch(json!({"metadata": {"labels": {"evenkeel.dev/shard": "slow"}}}));
    let (_operator, slow) = (t.start_operator(), t.operator().flag("--shard", "slow").start());
    web.wait_revision(1);

    slow.settle();
    slow.signal(Signal::STOP);
    shared.patch(json!({"data": {"values.yaml": "colour: mud"}}));
    web.wait_reason("Reconciling", "DependencyNotReady");
    slow.signal(Signal::CONT);
    db.wait_field("/status/revision", 2);
    assert_eq!(t.revisions("web"), ["1 deployed"]);

    shared.patch(json!({"data": {"values.yaml": "colour: green"}}));
    web.wait_revision(2);
    assert_eq!(db.condition("Ready")["status"], "True");
}

#[test]
fn a_dependent_waits_for_a_dependency_whose_change_arrives_a_moment_after_its_own() {
    repeat_if_too_slow(|| {
        let t = Scenario::new();
        let [db, web] = with_dependency(&t, json!({"values": {"colour": "red"}}));
        let operator = t.start_operator();
        web.wait_revision(1);
        operator.settle();

        let (change, start) = (json!({"spec": {"values": {"colour": "mud"}}}), std::time::Instant::now());
        web.patch(change.clone());
        std::thread::sleep(std::time::Duration::from_millis(700));
        db.patch(change);
        if start.elapsed().as_millis() > 1400 {
            return Err(TooSlow);
        }
        web.wait_reason("Reconciling", "DependencyNotReady");
        assert_eq!(t.revisions("web"), ["1 deployed"]);
        Ok(())
    });
}
