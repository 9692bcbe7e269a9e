//! What a kubelet reports, and the cause that follows. Times are seconds of one hour, written as `@SECONDS`.

use jiff::Timestamp;
use regex::{Captures, Regex};
use serde_json::json;

use super::known::Known;
use crate::cluster::{ApiError, Kind};
use crate::manifest::ObjectKey;
use crate::yaml::read_object;

const NOW: i64 = 1000;
const PROBE: &str = "{periodSeconds: 10, failureThreshold: 3}";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn known(objects: &[String]) -> Known {
    let times = Regex::new(r"@(\d+)").unwrap();
    let mut known = Known::default();
    for (index, object) in objects.iter().enumerate() {
        let yaml = times.replace_all(object, |time: &Captures| format!("'{}'", at(time[1].parse().unwrap())));
        let mut object = read_object(&yaml.replace("$PROBE", PROBE)).unwrap();
        object["metadata"]["namespace"] = "shop".into();
        if object["kind"] == "Event" {
            object["metadata"]["name"] = json!(index.to_string());
        }
        known.take_in(&object);
    }
    known
}

fn cause_in(known: &Known) -> String {
    let web = ObjectKey::new("apps", "StatefulSet", "shop", "web");
    let problems = known.findings(&[&web], at(NOW)).remove(&web).unwrap().problems;
    Vec::from_iter(problems.iter().map(ToString::to_string)).join(" | ")
}

fn cause(objects: &[String]) -> String {
    cause_in(&known(objects))
}

/// A Pod of the StatefulSet `web`. The arguments add to its metadata and its spec, and are its status.
fn pod(ordinal: u32, metadata: &str, spec: &str, status: &str) -> String {
    let owner = "{apiVersion: apps/v1, kind: StatefulSet, name: web, controller: true}";
    let own =
        format!("name: web-{ordinal}, uid: u{ordinal}, creationTimestamp: @{ordinal}, ownerReferences: [{owner}]");
    let spec = format!("restartPolicy: Always, nodeName: n1, terminationGracePeriodSeconds: 1, {spec}");
    format!("{{apiVersion: v1, kind: Pod, metadata: {{{own}, {metadata}}}, spec: {{{spec}}}, status: {{{status}}}}}")
}

fn running(declared: &str, status: &str) -> String {
    let spec = format!("containers: [{{name: app, image: 'web:1', {declared}}}]");
    pod(0, "", &spec, &format!("phase: Running, containerStatuses: [{{name: app, {status}}}]"))
}

fn event(uid: &str, reason: &str, message: &str, time: i64) -> String {
    let about = format!("{{apiVersion: v1, kind: Pod, name: web-0, uid: {uid}, fieldPath: 'spec.containers{{app}}'}}");
    format!("{{kind: Event, involvedObject: {about}, reason: {reason}, message: '{message}', lastTimestamp: @{time}}}")
}

/// The states that a container goes through between two ends like this one.
fn back_off(end: &str) -> [String; 3] {
    let ended = format!("{{terminated: {{{end}}}}}");
    [ended.as_str(), "{waiting: {reason: CrashLoopBackOff}}", "{running: {startedAt: @995}}"]
        .map(|state| format!("restartCount: 2, state: {state}, lastState: {ended}"))
}

#[test]
fn each_phase_of_a_back_off_has_the_same_words() {
    let liveness = |time| vec![event("u0", "Unhealthy", "Liveness probe failed: refused", time)];
    let post_start = vec![event("u0", "FailedPostStartHook", "PostStartHook failed", 5)];
    for (end, began, events, expected) in [
        ("exitCode: 3", 987, vec![], "keeps crashing with exit code 3"),
        ("exitCode: 0", 987, vec![], "keeps ending with exit code 0"),
        ("exitCode: 137, reason: OOMKilled", 900, liveness(990), "keeps crashing with exit code 137 (OOMKilled)"),
        ("exitCode: 137", 960, liveness(5), "doesn't pass its liveness probe"),
        ("exitCode: 2", 960, liveness(989), "doesn't pass its liveness probe"),
        ("exitCode: 2", 960, liveness(5), "keeps crashing with exit code 2"),
        // The run was too short for three failures of the probe.
        ("exitCode: 2", 985, liveness(989), "keeps crashing with exit code 2"),
        ("exitCode: 137", 989, post_start, "fails in its postStart hook"),
    ] {
        for status in back_off(&format!("{end}, startedAt: @{began}, finishedAt: @990")) {
            let pod = running("livenessProbe: $PROBE, readinessProbe: $PROBE", &status);
            assert_eq!(
                cause(&[vec![pod], events.clone()].concat()),
                format!("the container app {expected}"),
                "{status}"
            );
        }
    }
    for reason in ["ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"] {
        let pod = running("", &format!("state: {{waiting: {{reason: {reason}, message: {reason}}}}}"));
        assert_eq!(cause(&[pod]), "the image web:1 of the container app can't be pulled (ImagePullBackOff)");
    }
    let end = "{terminated: {exitCode: 128, reason: StartError, message: 'runc create failed: no such file: unknown'}}";
    for state in
        [end, "{waiting: {reason: RunContainerError, message: other}}", "{waiting: {reason: CrashLoopBackOff}}"]
    {
        let pod = running("", &format!("state: {state}, lastState: {end}"));
        assert_eq!(cause(&[pod]), "the container app can't start (RunContainerError): no such file");
    }
}

#[test]
fn a_crash_stops_being_the_cause_once_the_container_has_outlasted_it() {
    let last = "restartCount: 1, lastState: {terminated: {exitCode: 9, startedAt: @10, finishedAt: @12}}";
    for (declared, status, expected) in [
        ("readinessProbe: $PROBE", "state: {running: {startedAt: @995}}", "keeps crashing with exit code 9"),
        ("readinessProbe: $PROBE", "state: {running: {startedAt: @980}}", "doesn't pass its readiness probe"),
        (
            "startupProbe: $PROBE",
            "started: false, state: {running: {startedAt: @980}}",
            "doesn't pass its startup probe",
        ),
    ] {
        assert_eq!(cause(&[running(declared, &format!("{last}, {status}"))]), format!("the container app {expected}"));
    }
    let ready = |since: i64| {
        let container = format!("{{name: app, ready: true, {last}, state: {{running: {{startedAt: @{since}}}}}}}");
        pod(0, "", "", &format!("conditions: [{{type: Ready, status: 'True'}}], containerStatuses: [{container}]"))
    };
    assert_eq!(cause(&[ready(980)]), "the container app keeps crashing with exit code 9");
    assert_eq!(cause(&[ready(900)]), "");
}

#[test]
fn a_pod_that_does_not_reach_its_containers_says_where_it_stands() {
    let waiting = "containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]";
    let pending = |spec: &str, status: &str| pod(0, "", spec, &format!("phase: Pending, {waiting}, {status}"));
    let init = "initContainerStatuses: [{name: first, started: true, state: {running: {startedAt: @990}}}]";
    let unmounted = |uid| event(uid, "FailedMount", "no secret", 5);
    let sidecar = "initContainers: [{name: first, restartPolicy: Always, readinessProbe: $PROBE}]";
    let cut_off = "conditions: [{type: Ready, status: 'False'}, {type: ContainersReady, status: 'True'}]";
    let silent = "{kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: Unknown}]}}";
    for (objects, expected) in [
        (vec![pending("", ""), unmounted("u0")], "a volume of its Pod can't be mounted (FailedMount): no secret"),
        (vec![pending("", ""), unmounted("earlier")], "its Pod is still being set up"),
        (vec![pending("", init), unmounted("u0")], "the init container first has not finished"),
        (vec![pending(sidecar, init)], "the sidecar container first doesn't pass its readiness probe"),
        (vec![pending("", init), silent.into()], "the node n1 of its Pod is not ready"),
        (vec![pod(0, "", "", cut_off)], "the node n1 of its Pod is not ready"),
        (vec![pod(0, "", "readinessGates: [{conditionType: lb}]", cut_off)], "its Pod waits for the readiness gate lb"),
        (vec![pod(0, "deletionTimestamp: @900", "", "")], "its Pod is still terminating"),
        (vec![pod(0, "deletionTimestamp: @1020", "", "")], ""),
    ] {
        assert_eq!(cause(&objects), expected, "{objects:?}");
    }
}

#[test]
fn an_eviction_is_the_cause_for_a_while_and_an_earlier_template_never_before_the_newest() {
    let killed = "containerStatuses: [{name: app, state: {terminated: {exitCode: 137}}}]";
    let evicted = |time: i64| {
        let unready = format!("conditions: [{{type: Ready, status: 'False', lastTransitionTime: @{time}}}]");
        pod(0, "", "", &format!("phase: Failed, reason: Evicted, message: Too much., {unready}, {killed}"))
    };
    let probed = |metadata: &str| {
        let status = "containerStatuses: [{name: app, state: {running: {startedAt: @990}}}]";
        pod(1, metadata, "containers: [{name: app, readinessProbe: $PROBE}]", status)
    };
    let eviction = "its Pod was stopped (Evicted): Too much";
    let probe = "the container app doesn't pass its readiness probe";
    for (objects, expected) in [
        (vec![evicted(100)], eviction),
        (vec![evicted(980), probed("")], eviction),
        (vec![evicted(100), probed("")], probe),
        (vec![event("gone", "Evicted", "Too much.", 980), probed("")], eviction),
        (vec![event("gone", "Evicted", "Too much.", 100), probed("")], probe),
        (vec![pod(0, "", "", killed), probed("labels: {controller-revision-hash: new}")], probe),
    ] {
        assert_eq!(cause(&objects), expected, "{objects:?}");
    }
}

#[test]
fn what_may_not_be_read_is_named_where_it_might_have_told_the_cause() {
    let refusal = ApiError::Answered(serde_json::from_value(json!({"code": 403})).unwrap());
    let crashed = running("", "state: {terminated: {exitCode: 3}}");
    for (kind, objects, expected) in [
        (Kind::pod(), vec![], "unknown, because the account may not list Pods"),
        (Kind::event(), vec![], "unknown, because the account may not list Events"),
        (Kind::event(), vec![crashed], "the container app keeps crashing with exit code 3"),
        (
            super::node_named("n1").kind,
            vec![pod(0, "", "", "phase: Pending")],
            "its Pod is still being set up: the account may not list Nodes",
        ),
    ] {
        let mut known = known(&objects);
        known.note_unread(&kind, &refusal);
        assert_eq!(cause_in(&known), expected);
    }
}
