//! The cause of an unready workload, for each state that a real kubelet reports.

use std::time::Duration;

use crate::flux::helm_release::{Flux, wait_for, wait_released};
use crate::lifecycle::{OBJECTS, any_chart, with, workload};
use crate::support::node::{IMAGE, MISSING_IMAGE};
use crate::support::*;

/// A workload of one container. `container` and `pod` add to that and to its Pod's spec.
fn running(kind: &str, name: &str, container: Value, pod: Value) -> Value {
    let container = with(json!({"name": "main", "image": IMAGE}), container);
    let pod = with(json!({"terminationGracePeriodSeconds": 1, "containers": [container]}), pod);
    with(workload(kind, name, IMAGE), json!({"spec": {"template": {"spec": pod}}}))
}

fn deployment(name: &str, container: Value) -> Value {
    running("Deployment", name, container, json!({}))
}

fn release(t: &Scenario, name: &str, object: Value, spec: Value) -> Object {
    t.release(name, with(json!({"chart": {"name": "any"}, "values": {"objects": [object]}}), spec))
}

fn shell(script: &str) -> Value {
    json!({"command": ["sh", "-c", script]})
}

/// A probe that always fails.
fn closed_port() -> Value {
    json!({"tcpSocket": {"port": 81}, "periodSeconds": 1, "failureThreshold": 2})
}

/// Waits until each release's `Ready` has its cause.
#[track_caller]
fn wait_causes(expected: &[(Object, &str)]) {
    retry("the causes", || {
        let said = expected.iter().map(|(release, cause)| (release.condition("Ready")["message"].to_string(), cause));
        let wrong = Vec::from_iter(said.filter(|(message, cause)| !message.contains(**cause)));
        if wrong.is_empty() { Ok(()) } else { Err(format!("{wrong:#?}")) }
    });
}

/// A name, what is added to the container and to the Pod, and the cause.
type Case = (&'static str, Value, Value, &'static str);

fn containers_that_do_not_start() -> Vec<Case> {
    let none = || json!({});
    let secret = json!({"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "a"}}}]});
    let never = json!({"image": MISSING_IMAGE, "imagePullPolicy": "Never"});
    let root = json!({"securityContext": {"runAsNonRoot": true}});
    vec![
        (
            "missing",
            json!({"image": MISSING_IMAGE}),
            none(),
            "of the container main can't be pulled (ImagePullBackOff)",
        ),
        ("invalid", json!({"image": "No:Such:Name"}), none(), "can't be pulled (InvalidImageName)"),
        ("never", never, none(), "can't be pulled (ErrImageNeverPull)"),
        ("config", secret, none(), "can't start (CreateContainerConfigError): secret"),
        ("root", root, none(), "can't start (CreateContainerConfigError): container has runAsNonRoot"),
        ("nope", json!({"command": ["/nope"]}), none(), "stat /nope: no such file or directory"),
    ]
}

fn containers_that_do_not_last() -> Vec<Case> {
    let unready = |container: Value| with(container, json!({"readinessProbe": closed_port()}));
    let none = || json!({});
    let scratch = json!({"volumes": [{"name": "scratch", "emptyDir": {}}]});
    let once = shell("[ -e /scratch/ran ] && exec sleep inf; touch /scratch/ran; exit 9");
    let once = with(once, json!({"volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}]}));
    let greedy = json!({"command": ["tail", "/dev/zero"], "resources": {"limits": {"memory": "32Mi"}}});
    let post_start = json!({"lifecycle": {"postStart": {"exec": {"command": ["false"]}}}});
    vec![
        ("crash", unready(shell("sleep 4; exit 3")), none(), "the container main keeps crashing with exit code 3"),
        ("done", unready(shell("true")), none(), "the container main keeps ending with exit code 0"),
        ("memory", unready(greedy), none(), "keeps crashing with exit code 137"),
        ("once", unready(once), scratch, "the container main doesn't pass its readiness probe"),
        ("liveness", unready(json!({"livenessProbe": closed_port()})), none(), "doesn't pass its liveness probe"),
        ("startup", json!({"startupProbe": closed_port()}), none(), "doesn't pass its startup probe"),
        ("post-start", post_start, none(), "the container main fails in its postStart hook"),
    ]
}

fn pods_that_are_held_up() -> Vec<Case> {
    let init = |more: Value| json!({"initContainers": [with(json!({"name": "first", "image": IMAGE}), more)]});
    let sidecar =
        json!({"restartPolicy": "Always", "startupProbe": with(closed_port(), json!({"failureThreshold": 999}))});
    let mount = json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let volume = json!({"volumes": [{"name": "data", "configMap": {"name": "absent"}}]});
    let sysctl = json!({"securityContext": {"sysctls": [{"name": "net.ipv4.ip_local_port_range", "value": "none"}]}});
    let none = || json!({});
    vec![
        ("hanging", none(), init(none()), "the init container first has not finished"),
        ("init", none(), init(shell("exit 4")), "the init container first keeps crashing with exit code 4"),
        ("sidecar", none(), init(sidecar), "the sidecar container first doesn't pass its startup probe"),
        ("mount", mount, volume, "can't be mounted (FailedMount): MountVolume.SetUp failed"),
        ("sandbox", none(), sysctl, "its Pod can't be set up (FailedCreatePodSandBox)"),
        (
            "large",
            json!({"resources": {"requests": {"cpu": "9000"}}}),
            none(),
            "no node takes its Pod: Insufficient cpu",
        ),
        ("gated", none(), json!({"schedulingGates": [{"name": "a.dev/b"}]}), "waits for the scheduling gate a.dev/b"),
        ("gate", none(), json!({"readinessGates": [{"conditionType": "a.dev/b"}]}), "the readiness gate a.dev/b"),
        ("unscheduled", none(), json!({"schedulerName": "absent"}), "its Pod waits for a scheduler"),
        ("refused", none(), json!({"serviceAccountName": "absent"}), "its Pod is refused: error looking up service"),
    ]
}

#[test]
#[ignore = "needs root, for a real node"]
fn each_state_of_a_pod_has_its_cause_which_stays_through_back_offs_and_a_restart() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let mut operator = t.start_operator();
    let mut expected = Vec::new();
    let cases = [containers_that_do_not_start(), containers_that_do_not_last(), pods_that_are_held_up()];
    for (name, container, pod, cause) in cases.into_iter().flatten() {
        expected.push((release(&t, name, running("Deployment", name, container, pod), json!({})), cause));
    }
    // A workload would make such Pods without end, as the kubelet refuses each.
    let container = json!({"name": "main", "image": IMAGE, "resources": {"requests": {"cpu": "9000"}}});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "rejected"},
        "spec": {"nodeName": node::NAME, "containers": [container]}});
    expected.push((release(&t, "rejected", pod, json!({})), "its Pod was stopped (OutOfcpu)"));
    wait_causes(&expected);

    let mark = operator.settle();
    let messages = || Vec::from_iter(expected.iter().map(|(release, _)| release.condition("Ready")["message"].clone()));
    let before = messages();
    let restarts = || t.list("Pod", "app=nope")[0]["status"]["containerStatuses"][0]["restartCount"].clone();
    let earlier = restarts();
    eventually("another turn of the back-off", || restarts() != earlier);
    operator.restart();
    consistently("the causes stay", Duration::from_secs(8), || {
        assert_eq!(messages(), before);
        true
    });
    operator.assert_no_writes_since(mark);
}

#[test]
#[ignore = "needs root, for a real node"]
fn an_evicted_pod_and_one_that_will_not_go_are_named() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let full = json!({"readinessProbe": closed_port(), "resources": {"limits": {"ephemeral-storage": "1Mi"}}});
    let full = with(shell("head -c 4000000 /dev/zero > /tmp/full; exec sleep inf"), full);
    let evicted = "its Pod was stopped (Evicted): Pod ephemeral local storage usage exceeds";
    let stuck = release(&t, "stuck", running("StatefulSet", "stuck", json!({}), json!({})), json!({}));
    let web = release(&t, "web", deployment("web", full.clone()), json!({}));
    let db = release(&t, "db", running("StatefulSet", "db", full, json!({})), json!({}));

    stuck.wait_ready();
    let pod = t.object("Pod", "stuck-0");
    pod.patch(json!({"metadata": {"finalizers": ["example.com/held"]}}));
    pod.delete();
    wait_causes(&[(web, evicted), (db, evicted), (stuck, "its Pod is still terminating")]);
    pod.patch(json!({"metadata": {"finalizers": null}}));
}

#[test]
#[ignore = "needs root, for a real node"]
fn a_revision_that_waits_has_its_cause_and_keeps_it_after_its_rollback() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let operator = t.start_operator();
    release(&t, "web", deployment("web", json!({})), json!({"wait": true})).wait_revision(1);

    let spec = json!({"wait": true, "timeout": "20s", "onFailure": "Rollback", "retries": 0});
    let web = release(&t, "web", deployment("web", json!({"image": MISSING_IMAGE})), spec);
    let cause = format!("Cause: Deployment/web: the image {MISSING_IMAGE} of the container main can't be pulled");
    web.wait_until("the cause while it waits", |web| {
        let conditions = web["status"]["conditions"].to_string();
        conditions.contains("waiting for readiness") && conditions.contains(&cause)
    });
    assert_contains(&web.wait_reason("Stalled", "RolledBack"), &cause);
    eventually("an Event with the cause", || json!(web.events()).to_string().contains(&cause));
    operator.wait_log(&cause);

    release(&t, "web", deployment("web", shell("exec sleep 9999")), json!({})).wait_revision(4);
    assert_contains(&web.field("/status/history/2/failure").to_string(), &cause);
    assert_contains(&t.evenkeel("why web").success(), &cause);
}

#[test]
#[ignore = "needs root, for a real node"]
fn why_gives_the_cause_for_a_helm_release_that_has_failed_or_has_lost_its_pods() {
    let t = Scenario::on_node();
    t.install_flux_crds();
    let flux = Flux::on(t, |launch| launch);
    flux.publish("2.0.0", &[("templates/objects.yaml", OBJECTS)]);
    let values = |name: &str, container: Value| json!({"objects": [deployment(name, container)]});
    let probe = json!({"readinessProbe": {"exec": {"command": ["test", "!", "-e", "/tmp/ill"]}, "periodSeconds": 1}});
    let ill = flux.release("ill", json!({"values": values("ill", probe)}));
    let bad = flux.release("bad", json!({"values": values("bad", json!({}))}));
    wait_released(&ill, 1);
    wait_released(&bad, 1);

    let upgrade = json!({"timeout": "10s", "remediation": {"remediateLastFailure": true}});
    bad.patch(json!({"spec": {"upgrade": upgrade, "values": values("bad", json!({"image": MISSING_IMAGE}))}}));
    flux.t.kubectl("exec deployment/ill -- touch /tmp/ill").success();
    let cause = "Deployment/ill has not rolled out: the container main doesn't pass its readiness probe";
    retry("the cause", || {
        let story = flux.t.evenkeel("why helmrelease/ill").success();
        if story.contains(cause) { Ok(()) } else { Err(story) }
    });
    assert_eq!(ill.condition("Ready")["status"], "True");

    wait_for(&bad, "Stalled", "RetriesExceeded");
    assert_contains(&flux.t.evenkeel("why helmrelease/bad").success(), MISSING_IMAGE);
    eventually("an Event with the image", || json!(bad.events()).to_string().contains(MISSING_IMAGE));
}

#[test]
#[ignore = "needs root, for a real node"]
fn alone_a_silent_node_is_the_cause_whatever_its_pods_last_said() {
    let t = Scenario::on_node();
    any_chart(&t, &[]);
    let _operator = t.start_operator();
    let well = release(&t, "well", deployment("well", json!({})), json!({}));
    let ill = release(&t, "ill", deployment("ill", json!({"readinessProbe": closed_port()})), json!({}));
    well.wait_ready();
    wait_causes(&[(t.object("ChartRelease", "ill"), "readiness probe")]);

    let _frozen = t.node().freeze();
    let cause = format!("the node {} of its Pod is not ready", node::NAME);
    wait_causes(&[(well, &cause), (ill, &cause)]);
}
