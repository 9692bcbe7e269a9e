//! What other tools read: Prometheus, Grafana, Argo CD, and any GitOps tool's diff.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use crate::support::*;

const ALERTS: &str = include_str!("../../../deploy/monitoring/alerts.yaml");
const DASHBOARD: &str = include_str!("../../../deploy/monitoring/dashboard.json");
const GUIDE: &str = include_str!("../../../docs/guides/operations.md");

fn with_web() -> (Scenario, Operator) {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.operator().env("EVENKEEL_RELEASE_METRICS", "true").start();
    (t, operator)
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    regex::Regex::new(r"evenkeel_\w+").unwrap().find_iter(text).map(|name| name.as_str()).collect()
}

#[test]
fn metrics_start_at_zero_follow_the_releases_and_are_those_that_alerts_dashboard_and_guide_name() {
    let (t, operator) = with_web();
    let expect = |samples: &[&str]| {
        retry("the samples", || {
            let text = operator.http_get("/metrics").1;
            let has = |sample: &&str| text.lines().any(|line| line.strip_prefix("evenkeel_") == Some(sample));
            if samples.iter().all(has) { Ok(text) } else { Err(text) }
        })
    };
    // A counter that first appears at 1 hides that step from `increase`.
    expect(&["leader 1", r#"revisions_total{reason="Reverted"} 0"#, "repairs_total 0"]);
    t.release("web", json!({"chart": {"name": "web"}})).wait_revision(1);
    let text = expect(&["pending_upgrades 0", "held_releases 0"]);
    let served = metric_names(&text);
    for user in [ALERTS, DASHBOARD, GUIDE] {
        assert_eq!(Vec::from_iter(metric_names(user).difference(&served)), [&""; 0]);
    }
    for declaration in text.lines().filter(|line| line.starts_with("# TYPE")) {
        assert!(metric_names(declaration).is_subset(&metric_names(GUIDE)), "the guide lacks {declaration}");
    }

    let lost = t.release("lost", json!({"chart": {"name": "absent"}}));
    t.object("ConfigMap", "web").delete();
    expect(&[
        r#"revisions_total{reason="Installed"} 1"#,
        "repairs_total 1",
        "stalled_releases 1",
        "unready_releases 1",
    ]);
    lost.delete();
    expect(&["stalled_releases 0", "unready_releases 0", "queue_depth 0"]);
}

#[test]
#[ignore = "needs promtool on the PATH"]
fn promtool_accepts_the_metrics_the_alerts_and_the_dashboards_queries() {
    let (t, operator) = with_web();
    t.release("web", json!({"chart": {"name": "web"}})).wait_revision(1);
    let (metrics, queries) = (t.scratch().join("metrics"), t.scratch().join("queries.yaml"));
    fs::write(&metrics, operator.http_get("/metrics").1).unwrap();
    let check =
        Command::new("promtool").args(["check", "metrics"]).stdin(File::open(metrics).unwrap()).output().unwrap();
    assert!(check.status.success(), "{}", String::from_utf8_lossy(&check.stderr));

    let dashboard: Value = serde_json::from_str(&DASHBOARD.replace("$__rate_interval", "5m")).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let rules = targets.enumerate().map(|(n, target)| json!({"record": format!("query{n}"), "expr": target["expr"]}));
    fs::write(&queries, json!({"groups": [{"name": "dashboard", "rules": Vec::from_iter(rules)}]}).to_string())
        .unwrap();
    run(Command::new("promtool").args(["check", "rules", "deploy/monitoring/alerts.yaml"]).arg(queries)).success();
    run(Command::new("promtool").args(["test", "rules", "tests/it/monitoring/alert_cases.yaml"])).success();
}

#[test]
fn the_operator_leaves_a_resource_as_git_has_it() {
    let (t, _operator) = with_web();
    let file = t.scratch().join("web.yaml");
    let manifest = "{apiVersion: evenkeel.dev/v1alpha1, kind: ChartRelease, metadata: {name: web},
        spec: {chart: {name: web}, timeout: 300s, values: {colour: red, size: 1.5}}}";
    fs::write(&file, serde_yaml::to_string(&read_documents(manifest)[0]).unwrap()).unwrap();
    let applied = t.kubectl(&format!("apply --server-side --output json -f {}", file.display())).json();
    let web = t.object("ChartRelease", "web");
    web.wait_revision(1);

    let live = web.get();
    for part in ["/spec", "/metadata/generation", "/metadata/labels"] {
        assert_eq!(live.pointer(part), applied.pointer(part), "{part}");
    }
    assert_eq!(live["metadata"]["annotations"], json!({"evenkeel.dev/operator": t.namespace}));
    for entry in live["metadata"]["managedFields"].as_array().unwrap() {
        assert!(entry["manager"] == "kubectl" || entry["fieldsV1"]["f:spec"].is_null(), "{entry}");
    }
    t.kubectl(&format!("diff --server-side -f {}", file.display())).success();
}

fn as_lua(value: &Value) -> String {
    match value {
        Value::Null => "nil".into(),
        Value::String(text) => format!("[===[{text}]===]"),
        Value::Array(list) => format!("{{{}}}", Vec::from_iter(list.iter().map(as_lua)).join(",")),
        Value::Object(map) => {
            let entries = map.iter().map(|(key, value)| format!("[ [===[{key}]===] ]={}", as_lua(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
        plain => plain.to_string(),
    }
}

/// Runs the check with no more of Lua's library than Argo CD gives it.
fn health(resource: &Object) -> String {
    let check = format!(
        "setfenv(loadfile('deploy/argocd/health.lua'), {{ipairs = ipairs, obj = {}}})",
        as_lua(&resource.get())
    );
    run(Command::new("lua5.1").args(["-e", &format!("io.write({check}().status)")])).success()
}

#[test]
#[ignore = "needs lua5.1 on the PATH"]
fn argo_cds_health_check_tells_waiting_from_failing() {
    let (t, operator) = with_web();
    let rejected = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {a: '?'}}}";
    t.chart("rejected", "1.0.0", &[("templates/a.yaml", rejected)]);
    for (name, spec, reason, expected) in [
        ("web", json!({"chart": {"name": "web"}}), "Ready", "Healthy"),
        (
            "waits",
            json!({"chart": {"name": "web"}, "dependsOn": [{"name": "db"}]}),
            "DependencyNotReady",
            "Progressing",
        ),
        ("paused", json!({"chart": {"name": "web"}, "suspend": true}), "Suspended", "Suspended"),
        ("lost", json!({"chart": {"name": "absent"}}), "ChartNotFound", "Degraded"),
        ("retried", json!({"chart": {"name": "rejected"}}), "Rejected", "Degraded"),
    ] {
        let release = t.release(name, spec);
        release.wait_reason("Ready", reason);
        assert_eq!(health(&release), expected, "{name}");
    }

    let web = t.release("web", json!({"chart": {"name": "web"}, "values": {"colour": "red"}}));
    web.wait_revision(2);
    t.evenkeel("rollback web --reason=red").success();
    assert_eq!(health(&web), "Healthy");
    web.patch(json!({"spec": {"upgrades": {"approval": "Manual"}, "values": {"colour": "green"}}}));
    web.wait_reason("Ready", "UpgradePending");
    assert_eq!(health(&web), "Suspended");

    operator.kill();
    for unseen in ["web", "new"] {
        assert_eq!(health(&t.release(unseen, json!({"chart": {"name": "web"}, "redeploy": "1"}))), "Progressing");
    }
}
