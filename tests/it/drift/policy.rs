//! `drift.mode`, `drift.ignore`, `drift.shared`, `suspend`, and the limit on fights.

use super::*;

const TWO_FIELDS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: blue, size: small}}";

const HOOK: &str = "
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}
";

#[test]
fn fifty_edits_and_a_deletion_make_few_writes_no_revision_and_no_hook_run() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[SETTINGS, HOOK], json!({}));
    let (settings, mark) = (t.object("ConfigMap", "web"), operator.settle());

    for edit in 0..50 {
        settings.patch(json!({"data": {"colour": edit.to_string()}}));
        if edit < 3 {
            settings.wait_field("/data/colour", "blue");
        }
    }
    web.wait_condition("Contested", "True");
    settings.delete();
    settings.wait_field("/data/colour", "blue");
    wait_cleared(&web, "Contested");

    let writes = operator.writes_since(mark);
    assert!(writes.iter().all(|write| write.name != "hook" && write.resource != "secrets"), "{writes:#?}");
    assert!(writes.iter().filter(|write| write.resource == "configmaps").count() <= 5, "{writes:#?}");
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

#[test]
fn a_contested_field_is_left_alone_while_the_rest_is_repaired_and_comes_back_after_the_truce() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[TWO_FIELDS], json!({}));
    let settings = t.object("ConfigMap", "web");
    let rival = settings.rival("painter", |live| live["data"]["colour"] = "red".into());

    assert_eq!(
        web.wait_reason("Contested", "FieldContested"),
        "ConfigMap/web /data/colour keeps being changed by painter"
    );
    drop(rival);
    assert_eq!(told(&web, "DriftRepaired").len(), 3);
    settings.patch(json!({"data": {"size": "large"}}));
    settings.wait_field("/data", json!({"colour": "red", "size": "small"}));
    assert_contains(&operator.http_get("/metrics").1, "contested_fields 1");

    settings.wait_field("/data/colour", "blue");
    wait_cleared(&web, "Contested");
    web.wait_revision(1);
}

#[test]
fn drift_is_only_reported_in_report_mode_and_while_suspended_and_not_looked_for_when_disabled() {
    let t = Scenario::new();
    let (operator, web) = install(&t, &[TWO_FIELDS], json!({"drift": {"mode": "Report"}}));
    let (settings, mark) = (t.object("ConfigMap", "web"), operator.settle());
    let wait_drifted = |words: &str| eventually(words, || web.condition("Drifted")["message"] == words);

    settings.patch(json!({"data": {"colour": "red"}}));
    wait_drifted("ConfigMap/web differs in /data/colour (changed by test)");
    settings.patch(json!({"data": {"colour": "blue"}}));
    wait_cleared(&web, "Drifted");

    web.patch(json!({"spec": {"suspend": true, "drift": {"mode": "Repair"}}}));
    web.wait_revision(1);
    settings.delete();
    wait_drifted("ConfigMap/web was deleted");

    web.patch(json!({"spec": {"suspend": false, "drift": {"mode": "Disabled"}}}));
    wait_cleared(&web, "Drifted");
    operator.settle();
    assert!(operator.writes_since(mark).iter().all(|write| write.resource != "configmaps"));

    web.patch(json!({"spec": {"drift": {"mode": "Repair"}}}));
    settings.wait_field("/data/colour", "blue");
    web.wait_revision(1);
}

#[test]
fn ignored_fields_and_shared_lists_hold_in_repairs_and_in_upgrades() {
    let t = Scenario::new();
    let (value, tolerations) = (format!("{CONTAINER}/env/1/value"), "/spec/template/spec/tolerations");
    let drift = json!({
        "ignore": [
            {"kind": "Deployment", "name": "web", "paths": ["/spec/replicas", "/spec/template/spec/containers/*/image", value]},
            {"kind": "ConfigMap", "name": "another", "paths": ["/data/colour"]},
            {"kind": "ConfigMap", "paths": ["/metadata"]},
        ],
        "shared": [{"kind": "Deployment", "paths": [tolerations]}],
    });
    let (mut operator, web) = install(&t, &[WORKLOAD, SETTINGS], json!({"drift": drift}));
    let [workload, settings] = ["Deployment", "ConfigMap"].map(|kind| t.object(kind, "web"));
    let (ours, theirs) = (workload.field(tolerations)[0].clone(), json!({"key": "theirs", "operator": "Exists"}));

    set(&workload, "/spec/replicas", json!(2));
    set(&workload, IMAGE, json!("theirs"));
    set(&workload, &value, json!("theirs"));
    set(&workload, tolerations, json!([theirs]));
    settings.patch(json!({"metadata": {"labels": null}, "data": {"colour": "red"}}));
    workload.wait_field(tolerations, json!([theirs, ours]));
    settings.wait_field("/data/colour", "blue");

    upgrade(&web, json!({"replicas": 3, "image": "web:2", "helper": true}), 2);
    let found = ["/spec/replicas", IMAGE, &value, tolerations, "/spec/template/spec/containers/1/image"];
    assert_eq!(json!(found.map(|at| workload.field(at))), json!([2, "theirs", "theirs", [theirs, ours], "helper:1"]));
    assert_eq!(restart_quietly(&mut operator), [""; 0]);

    settings.delete();
    settings.wait_exists();
    web.patch(json!({"spec": {"drift": null}}));
    workload.wait_field(IMAGE, "web:2");
    assert_eq!(workload.field(tolerations), json!([ours]));
    web.wait_revision(2);
}

#[test]
fn drift_is_repaired_while_a_failed_hook_keeps_an_upgrade_from_its_objects() {
    use crate::lifecycle::{deploy, hook, job, settings, start, whose_pods};

    let (t, mut operator) = start();
    deploy(&t, &[settings("blue")], json!({})).wait_revision(1);
    let migration = hook("pre-upgrade", whose_pods("fail", job("migrate", "one")));
    deploy(&t, &[settings("green"), migration], json!({})).wait_reason("Reconciled", "HookFailed");
    operator.restart();
    let live = t.object("ConfigMap", "settings");
    live.patch(json!({"data": {"colour": "red"}}));
    live.wait_field("/data/colour", "blue");
}

#[test]
fn drift_is_repaired_while_a_render_or_an_upgrade_is_failing() {
    let t = Scenario::new();
    let fixed = "{apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, data: {size: small}}";
    let service = r#"{{ if .Values.broken }}{{ fail "broken" }}{{ end }}
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: {{ .Values.port | default 80 }} }]}}"#;
    let (_operator, web) = install(&t, &[SETTINGS, fixed, service], json!({}));
    let [settings, fixed] = ["web", "fixed"].map(|name| t.object("ConfigMap", name));

    web.patch(json!({"spec": {"values": {"broken": true, "colour": "green"}}}));
    web.wait_reason("Stalled", "RenderFailed");
    settings.patch(json!({"data": {"colour": "red"}}));
    settings.wait_field("/data/colour", "blue");

    web.patch(json!({"spec": {"values": {"broken": false, "port": 99999}}}));
    web.wait_reason("Reconciled", "Rejected");
    fixed.patch(json!({"data": {"size": "large"}}));
    fixed.wait_field("/data/size", "small");
    settings.patch(json!({"data": {"colour": "red"}}));
    settings.wait_field("/data/colour", "green");
    assert_eq!(t.revisions("web"), ["1 deployed", "2 failed"]);
}
