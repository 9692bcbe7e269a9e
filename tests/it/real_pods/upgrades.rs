//! A bad upgrade is undone, and the workload comes back.

use std::time::Duration;

use crate::lifecycle::{any_chart, with, workload};
use crate::support::*;

const SLEEPS: &str = "sleep inf";
const CRASHES: &str = "sleep 3; exit 1";

/// A workload without a readiness probe.
fn running(kind: &str, name: &str, image: &str, script: &str) -> Value {
    let container = json!({"name": "main", "image": image, "command": ["sh", "-c", script]});
    let pod = json!({"terminationGracePeriodSeconds": 1, "containers": [container]});
    with(workload(kind, name, image), json!({"spec": {"template": {"spec": pod}}}))
}

/// Asks for a release of one workload, which gives it its name.
fn release(t: &Scenario, workload: Value, spec: Value) -> Object {
    let plain = json!({"chart": {"name": "any"}, "values": {"objects": [workload]}});
    t.release(workload["metadata"]["name"].as_str().unwrap(), with(plain, spec))
}

fn restarts(t: &Scenario, name: &str) -> u64 {
    let pods = t.list("Pod", &format!("app={name}"));
    pods.iter().filter_map(|pod| pod["status"]["containerStatuses"][0]["restartCount"].as_u64()).sum()
}

#[test]
#[ignore = "needs root, for a real node"]
fn a_crash_loop_is_rolled_back_and_an_upgrade_that_stays_up_is_proven_across_a_restart() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let mut operator = t.start_operator();
    let app = |name, script| running("Deployment", name, node::IMAGE, script);
    let [bad, good] = ["bad", "good"].map(|name| release(&t, app(name, SLEEPS), json!({})));
    bad.wait_revision(1);
    good.wait_revision(1);

    let policy = json!({"onFailure": "Rollback", "timeout": "25s"});
    release(&t, app("bad", CRASHES), policy.clone());
    release(&t, app("good", "sleep 99999"), policy);
    good.wait_revision(2);
    let version = || t.pin("good").field("/metadata/resourceVersion");
    let on_probation = version();
    eventually("a crash", || restarts(&t, "bad") > 0);
    operator.restart();

    assert_contains(&bad.wait_reason("Stalled", "RolledBack"), "exit code 1");
    assert_eq!(t.revisions("bad"), ["1 superseded", "2 failed", "3 deployed"]);
    eventually("the probation to end", || version() != on_probation);
    t.kubectl("delete pod -l app=good --wait=false").success();
    operator.settle();
    good.wait_revision(2);
    assert_eq!(t.revisions("good"), ["1 superseded", "2 deployed"]);
}

#[test]
#[ignore = "needs root, for a real node"]
fn a_workload_that_keeps_crashing_stays_unready_at_no_cost_until_it_is_mended() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let mut operator = t.start_operator();
    let app = |script| running("Deployment", "app", node::IMAGE, script);
    let web = release(&t, app("sleep 8; exit 1"), json!({}));
    eventually("a crash", || restarts(&t, "app") > 0);
    web.wait_until("the cause", |web| web["status"]["conditions"].to_string().contains("keeps crashing"));

    let mark = operator.settle();
    eventually("another crash", || restarts(&t, "app") > 1);
    let mut requests = operator.requests_since(mark);
    requests.retain(|request| request.is_read() || request.is_write());
    // The watch of the Node begins with two lists, once the Pod has been unready for long enough.
    assert!(requests.len() <= 2 && requests.iter().all(|request| request.resource == "nodes"), "{requests:#?}");

    // The new operator first sees the Deployment while that looks ready.
    let status = web.field("/status");
    t.object("Deployment", "app").wait_field("/status/readyReplicas", 1);
    operator.restart();
    consistently("status stays as it is", Duration::from_secs(15), || web.field("/status") == status);

    release(&t, app(SLEEPS), json!({})).wait_revision(2);
}

#[test]
#[ignore = "needs root, for a real node"]
fn the_stuck_pod_of_a_stateful_set_is_replaced_after_a_rollback_or_a_correction() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let operator = t.start_operator();
    let set = |name, image, spec| with(running("StatefulSet", name, image, SLEEPS), json!({"spec": spec}));
    let pair = || json!({"replicas": 2});
    // Many charts name the strategy, which leaves `rollingUpdate` without its default.
    let [rolling, manual] = ["RollingUpdate", "OnDelete"].map(|it| json!({"updateStrategy": {"type": it}}));
    let undone = release(&t, set("undone", node::IMAGE, pair()), json!({}));
    let waited = release(&t, set("waited", node::IMAGE, json!({})), json!({}));
    release(&t, set("mended", node::MISSING_IMAGE, rolling.clone()), json!({}));
    release(&t, set("manual", node::MISSING_IMAGE, manual.clone()), json!({}));
    undone.wait_revision(1);
    waited.wait_revision(1);
    let untouched =
        || ["undone-0", "manual-0"].map(|name| t.object("Pod", name).wait_exists()["metadata"]["uid"].clone());
    let before = untouched();

    release(&t, set("undone", node::MISSING_IMAGE, pair()), json!({"onFailure": "Rollback", "timeout": "10s"}));
    release(&t, set("waited", node::MISSING_IMAGE, json!({})), json!({"wait": true}));
    release(&t, set("manual", node::IMAGE, manual), json!({}));
    release(&t, set("mended", node::IMAGE, rolling), json!({})).wait_revision(2);
    t.object("Pod", "waited-0").wait_field("/spec/containers/0/image", node::MISSING_IMAGE);
    release(&t, set("waited", node::IMAGE, json!({})), json!({"wait": true})).wait_revision(3);

    undone.wait_reason("Stalled", "RolledBack");
    t.object("Pod", "undone-1").wait_field("/spec/containers/0/image", node::IMAGE);
    t.object("StatefulSet", "undone").wait_field("/status/readyReplicas", 2);
    operator.assert_still(|| undone.poke());
    assert_eq!(untouched(), before);
}

#[test]
#[ignore = "needs root, for a real node"]
fn alone_a_daemon_set_whose_only_node_is_unreachable_is_not_ready() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let agent = release(&t, running("DaemonSet", "agent", node::IMAGE, SLEEPS), json!({}));
    agent.wait_revision(1);

    let frozen = t.node().freeze();
    let set = t.object("DaemonSet", "agent");
    eventually("the DaemonSet to want no Pod", || {
        // The node's taint alone doesn't make the controller count again.
        set.poke();
        set.field("/status/desiredNumberScheduled") == 0
    });
    eventually("status to say so", || agent.wait_reason("Ready", "Unhealthy").contains("unreachable"));
    drop(frozen);
    agent.wait_revision(1);
}
