//! Pods are deleted and crash for ten minutes, or for `EVENKEEL_SOAK_SECONDS`. Run it with `.ci/node soak`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::support::*;

const WORKLOAD: &str = r#"
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}, colour: {{ .Values.colour | default "blue" }}}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: main
        image: {{ .Values.image }}
        command: {{ toJson .Values.command }}
"#;

/// A program that runs until SIGUSR1 makes it crash.
const CRASHES_ON_REQUEST: [&str; 3] = ["sh", "-c", "trap 'exit 1' USR1; sleep inf & wait"];

/// A release, and each change of its conditions as a watch has seen it.
struct Watched {
    release: Object,
    seen: Arc<Mutex<Vec<Conditions>>>,
    _watch: Rival,
}

#[derive(Clone, Debug, PartialEq)]
struct Conditions {
    is_ready: bool,
    /// The type, status, reason and message of each.
    lines: Vec<String>,
}

impl Conditions {
    fn of(release: &Value) -> Self {
        let all = release["status"]["conditions"].as_array().cloned().unwrap_or_default();
        let line = |condition: &Value| {
            ["type", "status", "reason", "message"].map(|key| condition[key].as_str().unwrap_or_default()).join(" ")
        };
        let is_ready = all.iter().any(|condition| condition["type"] == "Ready" && condition["status"] == "True");
        Self { is_ready, lines: all.iter().map(line).collect() }
    }
}

impl Watched {
    fn new(release: Object) -> Self {
        let seen = Arc::new(Mutex::new(vec![Conditions::of(&release.get())]));
        let record = seen.clone();
        // A rival that changes nothing only watches.
        let watch = release.rival("watcher", move |release| record.lock().push(Conditions::of(release)));
        Self { release, seen, _watch: watch }
    }

    /// The changes since the last call, after the state that they began from.
    fn take_changes(&self) -> Vec<Conditions> {
        let mut seen = self.seen.lock();
        let latest = seen.last().unwrap().clone();
        let mut changes = std::mem::replace(&mut *seen, vec![latest]);
        changes.dedup();
        changes
    }
}

/// Status flaps when it returns to something that it has said before, within one spell of trouble.
#[track_caller]
fn assert_steady_trouble(what: &str, changes: &[Conditions]) {
    for (index, conditions) in changes.iter().enumerate() {
        assert!(!conditions.is_ready, "{what} was ready in between: {changes:#?}");
        assert!(!changes[..index].contains(conditions), "the status of {what} flapped: {changes:#?}");
    }
}

/// The release's only Pod, once that is ready and not `earlier`, which is a container's id.
fn wait_for_pod(t: &Scenario, release: &str, earlier: &Value) -> Object {
    retry(&format!("a new container of {release} to be ready"), || {
        let pods = t.list("Pod", &format!("app={release}"));
        let [pod] = &pods[..] else { return Err(format!("it has {} Pods", pods.len())) };
        let container = &pod["status"]["containerStatuses"][0];
        if container["ready"] != true || container["containerID"] == *earlier {
            return Err(container.to_string());
        }
        Ok(t.object("Pod", pod["metadata"]["name"].as_str().unwrap()))
    })
}

#[test]
#[ignore = "needs root, for a real node, and ten minutes"]
fn alone_pods_that_are_deleted_and_crash_make_no_revision_and_no_flapping() {
    let seconds = std::env::var("EVENKEEL_SOAK_SECONDS").map_or(600, |seconds| seconds.parse().unwrap());
    let t = Scenario::on_node();
    t.chart("workload", "1.0.0", &[("templates/workload.yaml", WORKLOAD)]);
    let operator = t.start_operator();
    let install = |name: &str, kind: &str, command: &[&str]| {
        let values = json!({"kind": kind, "image": node::IMAGE, "command": command});
        t.release(name, json!({"chart": {"name": "workload"}, "onFailure": "Rollback", "values": values}))
    };
    let broken =
        [install("crashes", "Deployment", &["sh", "-c", "sleep 3; exit 1"]), install("nope", "Deployment", &["/nope"])];
    let healthy =
        ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| install(&kind.to_lowercase(), kind, &CRASHES_ON_REQUEST));
    // After an upgrade, there is a revision that a mistaken operator could roll back to.
    for release in &healthy {
        release.wait_revision(1);
        release.patch(json!({"spec": {"values": {"colour": "red"}}}));
    }
    for release in &healthy {
        release.wait_revision(2);
    }
    // An upgrade is proven after 30 s.
    consistently("the upgrades are ready", Duration::from_secs(40), || {
        healthy.iter().all(|release| release.condition("Ready")["status"] == "True")
    });

    let mark = operator.settle();
    let broken = broken.map(Watched::new);
    let healthy = healthy.map(Watched::new);
    let start = Instant::now();
    let mut rounds = 0;
    while start.elapsed() < Duration::from_secs(seconds) {
        // Three releases and two troubles take turns, so each release meets both.
        let victim = &healthy[rounds % healthy.len()];
        let name = &victim.release.name;
        let pod = wait_for_pod(&t, name, &Value::Null);
        let container = pod.field("/status/containerStatuses/0/containerID");
        if rounds % 2 == 0 {
            pod.delete();
        } else {
            // The command may end with its container, and so fail. The wait below shows that it worked.
            let _ = t.kubectl(&format!("exec {} -- kill -USR1 1", pod.name));
        }
        wait_for_pod(&t, name, &container);
        operator.settle();
        victim.release.wait_revision(2);
        eventually("the watch to catch up", || victim.seen.lock().last().unwrap().is_ready);

        // A Pod may be back before status tells of it. Otherwise the trouble lies between two states that are ready.
        if let [_, trouble @ .., _] = &victim.take_changes()[..] {
            assert_steady_trouble(name, trouble);
        }
        for bystander in &healthy {
            let changes = bystander.take_changes();
            assert_eq!(changes.len(), 1, "{} changed without a cause: {changes:#?}", bystander.release);
        }
        rounds += 1;
    }

    for watched in &broken {
        assert_steady_trouble(&watched.release.name, &watched.take_changes());
        assert_eq!(t.revisions(&watched.release.name), ["1 deployed"]);
    }
    for watched in &healthy {
        assert_eq!(t.revisions(&watched.release.name), ["1 superseded", "2 deployed"]);
    }
    let writes = operator.writes_since(mark);
    let is_report = |write: &&Request| ["chartreleases/status", "events"].contains(&write.resource.as_str());
    assert_eq!(writes.iter().find(|write| !is_report(write)), None);
    println!(
        "{rounds} Pods were deleted or crashed, and the operator wrote status or an Event {} times.",
        writes.len()
    );
}
