//! An API server that is down, wrong or behind, and an operation that someone else left unfinished.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{paint, version_of, web};
use crate::support::*;

const AGENT: &str = "\
apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {token: {{ randAlphaNum 32 | quote }}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: agent}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      serviceAccountName: agent
      containers: [{name: main, image: agent, envFrom: [{secretRef: {name: token}}]}]
";

/// Refuses `share` in three of the operators' requests, with every kind of error, and counts them.
fn answer_with_errors(replicas: &[Operator], share: usize) -> Arc<AtomicUsize> {
    let calls = Arc::new(AtomicUsize::new(0));
    for replica in replicas {
        let calls = calls.clone();
        replica.proxy().intercept(move |_| {
            let count = calls.fetch_add(1, Ordering::Relaxed);
            if count % 3 < share { Verdict::Refuse([500, 503, 404, 401, 429][count % 5]) } else { Verdict::Pass }
        });
    }
    calls
}

/// A short outage cost the Datadog operator its Lease. It exited, and on restart made every child anew, so that Pods
/// pointed at a token which no longer existed.
#[test]
fn datadog_an_outage_of_three_lease_durations_ends_no_replica_and_recreates_nothing() {
    let t = Scenario::private();
    t.chart("agent", "1.0.0", &[("templates/agent.yaml", AGENT), ("templates/settings.yaml", SETTINGS)]);
    let agent = t.release("agent", json!({"chart": {"name": "agent"}}));
    let replicas = [(); 2].map(|()| t.operator().proxied().flag("--lease-duration", "2s").start());
    agent.wait_revision(1);
    let children = [("Secret", "token"), ("ServiceAccount", "agent"), ("DaemonSet", "agent"), ("ConfigMap", "agent")];
    let children = children.map(|(kind, name)| t.object(kind, name));
    let (uids, token) = (children.each_ref().map(Object::uid), children[0].field("/data"));
    let marks = replicas.each_ref().map(Operator::settle);

    t.control_plane().stop_api_server();
    std::thread::sleep(3 * Duration::from_secs(2));
    let calls = answer_with_errors(&replicas, 3);
    block_on(t.control_plane().start_api_server()).unwrap();
    eventually("many refused requests", || calls.load(Ordering::Relaxed) > 30);
    let calls = answer_with_errors(&replicas, 1);
    agent.poke();
    eventually("many requests, some of them refused", || calls.load(Ordering::Relaxed) > 100);
    answer_with_errors(&replicas, 0);

    let mark = replicas[0].mark();
    agent.poke();
    let has_looked = |replica: &Operator| replica.requests_since(mark).iter().any(|r| r.name.contains("evenkeel.pin"));
    eventually("a leader to look at the release", || replicas.iter().any(has_looked));
    for (replica, mark) in replicas.iter().zip(marks) {
        replica.assert_no_writes_since(mark);
        assert_eq!(replica.http_get("/healthz").0, 200);
    }
    assert_eq!(children[0].field("/data"), token);

    paint(&agent, "red");
    agent.wait_revision(2);
    assert_eq!(children[3].field("/data/colour"), "red");
    assert_eq!(children.each_ref().map(Object::uid), uids);
}

#[test]
fn a_stale_list_that_shows_a_deleted_resource_does_not_uninstall_its_successor() {
    let t = Scenario::new();
    let operator = t.operator().proxied().start();
    let web = web(&t);
    web.wait_revision(1);
    let terminating = version_of(&web.send("DELETE", "", "application/json", None).unwrap());
    web.wait_gone();
    t.release("web", json!({"chart": {"name": "web"}})).wait_revision(1);

    let mark = operator.settle();
    operator.proxy().drop_events(|event| event.contains("ChartRelease"));
    operator.proxy().intercept(move |call| {
        if call.is_list() && call.uri.contains("/chartreleases") { Verdict::ListAt(terminating) } else { Verdict::Pass }
    });
    operator.proxy().expire_watches();
    eventually("the stale list", || operator.requests_since(mark).iter().any(|request| request.uri.contains("Exact")));
    operator.assert_no_writes_since(mark);
}

#[test]
fn a_status_that_cannot_be_written_is_tried_at_growing_gaps() {
    let t = Scenario::new();
    let operator = t.operator().proxied().start();
    let is_status = |call: &Call| call.uri.contains("/status");
    operator.proxy().intercept(move |call| if is_status(call) { Verdict::Refuse(503) } else { Verdict::Pass });
    let web = web(&t);
    t.object("ConfigMap", "web").wait_exists();
    operator.settle();
    operator.proxy().intercept(|_| Verdict::Pass);
    web.wait_revision(1);
}

/// Writes revision 2 as `helm upgrade` does when it begins.
fn plant_pending_upgrade(t: &Scenario) {
    let mut record = t.records("web").remove(0);
    (record["version"], record["info"]["status"]) = (2.into(), "pending-upgrade".into());
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(record.to_string().as_bytes()).unwrap();
    let labels = json!({"owner": "helm", "name": "web", "version": "2", "status": "pending-upgrade"});
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": "sh.helm.release.v1.web.v2", "labels": labels},
        "stringData": {"release": BASE64_STANDARD.encode(packer.finish().unwrap())},
    });
    t.apply(&secret.to_string());
}

#[test]
fn someone_elses_pending_record_gets_its_time_and_is_then_cleared_unattended() {
    let t = Scenario::new();
    let web = web(&t);
    let operator = t.start_operator();
    web.wait_revision(1);
    let settings = t.object("ConfigMap", "web");
    let uid = settings.uid();

    plant_pending_upgrade(&t);
    paint(&web, "red");
    assert_contains(&web.wait_reason("Reconciled", "OperationInProgress"), "pending-upgrade");
    operator.assert_still(|| web.poke());
    assert_eq!(t.revisions("web"), ["1 deployed", "2 pending-upgrade"]);
    assert_eq!(settings.field("/data/colour"), "blue");

    // A write shows that its author is alive, so the shorter time counts from here.
    t.object("Secret", "sh.helm.release.v1.web.v2").poke();
    web.patch(json!({"spec": {"timeout": "4s"}}));
    web.wait_revision(3);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 deployed"]);
    assert_eq!((settings.uid(), settings.field("/data/colour")), (uid, "red".into()));
}
