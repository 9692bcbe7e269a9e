//! Readiness, with helm-controller's kstatus and Helm 3's rules as the oracles.
//!
//! The controller manager is stopped, and the test writes each object's status.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::lane::{self, Cluster, Controller};
use super::*;
use crate::lifecycle::{OBJECTS, claim, crd, instance, job, live, plain, with, workload};

const CASES: usize = 40;

/// An object, and a status that is ready or differs from a ready one in a field or two.
fn draw(dice: &mut ChaCha8Rng, t: &Scenario, name: &str) -> (Value, Value) {
    let count = |dice: &mut ChaCha8Rng| if dice.random_ratio(1, 5) { 1 } else { 2 };
    let generation = if dice.random_ratio(1, 10) { 0 } else { 1 };
    let one_of = |dice: &mut ChaCha8Rng, choices: Value| choices.as_array().unwrap().choose(dice).unwrap().clone();
    let condition = |kind: &str, status: &str, reason: &str| json!({"type": kind, "status": status, "reason": reason});
    let two =
        |kind, spec| with(workload(kind, name, "app"), with(json!({"spec": {"replicas": 2}}), json!({"spec": spec})));
    let (replicas, updated, ready) = (count(dice) + u8::from(dice.random_ratio(1, 8)), count(dice), count(dice));
    let (updated, ready) = (updated.min(replicas), ready.min(replicas));
    let counts = json!({"observedGeneration": generation, "replicas": replicas, "readyReplicas": ready, "availableReplicas": ready});
    let on_delete = json!({"updateStrategy": {"type": "OnDelete"}});
    match dice.random_range(0..7) {
        0 => {
            let reason = one_of(dice, json!(["NewReplicaSetAvailable", "NewReplicaSetAvailable", "ReplicaSetUpdated"]));
            let conditions =
                [condition("Available", "True", "Up"), condition("Progressing", "True", reason.as_str().unwrap())];
            (two("Deployment", json!({})), with(counts, json!({"updatedReplicas": updated, "conditions": conditions})))
        }
        1 => {
            let partition = json!({"updateStrategy": {"rollingUpdate": {"partition": 1}}});
            let revision = one_of(dice, json!(["new", "new", "old"]));
            let status = json!({"updatedReplicas": updated, "currentReplicas": updated, "currentRevision": revision, "updateRevision": "new"});
            (two("StatefulSet", one_of(dice, json!([{}, on_delete, partition]))), with(counts, status))
        }
        2 => {
            let status = json!({
                "observedGeneration": generation, "desiredNumberScheduled": 2, "currentNumberScheduled": count(dice),
                "updatedNumberScheduled": updated, "numberReady": ready, "numberAvailable": ready, "numberMisscheduled": 0,
            });
            (with(workload("DaemonSet", name, "app"), json!({"spec": one_of(dice, json!([{}, on_delete]))})), status)
        }
        3 => (claim(name), json!({"phase": one_of(dice, json!(["Bound", "Pending", "Lost"]))})),
        4 => {
            let spec = json!({"type": "LoadBalancer", "ports": [{"port": 80}]});
            let ingress = one_of(dice, json!([[], [{"hostname": "example.com"}]]));
            (with(plain("v1", "Service", name), json!({"spec": spec})), json!({"loadBalancer": {"ingress": ingress}}))
        }
        5 => (job(name, "app"), json!({"startTime": "2026-01-01T00:00:00Z", "active": 1})),
        _ => {
            let kind = one_of(dice, json!(["Ready", "Ready", "Reconciling", "Stalled", "Available"]));
            let status = one_of(dice, json!(["True", "False", "Unknown"]));
            let conditions = [condition(kind.as_str().unwrap(), status.as_str().unwrap(), "Any")];
            let object = with(instance(t, "Gadget", json!({})), json!({"metadata": {"name": name}}));
            (object, json!({"observedGeneration": generation, "conditions": conditions}))
        }
    }
}

#[test]
#[ignore = "needs helm-controller and source-controller in EVENKEEL_PROGRAMS"]
fn an_object_is_ready_when_helm_controller_says_so() {
    let mut found = Vec::new();
    for seed in seeds() {
        let cluster = Cluster::start(&["1.0.0"], &[("templates/objects.yaml", OBJECTS)]);
        let lanes = [cluster.lane('a', Controller::Flux), cluster.lane('b', Controller::Evenkeel)];
        cluster.t.apply(&crd(&cluster.t, "Gadget", &[]).to_string()).wait_condition("Established", "True");
        cluster.t.control_plane().stop_controller_manager();
        let (mut dice, mut cases) = (ChaCha8Rng::seed_from_u64(seed), Vec::new());
        for name in (0..CASES).map(|index| format!("case-{index}")) {
            let (object, status) = draw(&mut dice, &cluster.t, &name);
            // Helm 3 judges a Deployment by its ReplicaSet, which nobody makes here.
            let is_legacy = object["kind"] != "Deployment" && dice.random_ratio(1, 3);
            let spec = json!({
                "timeout": "10s", "values": {"objects": [object]},
                "waitStrategy": {"name": if is_legacy { "legacy" } else { "poller" }},
                "install": {"disableWaitForJobs": dice.random_bool(0.5)},
            });
            for lane in &lanes {
                // The install takes the object over, which by then has its status.
                lane.t.apply(&object.to_string());
                live(&lane.t, &object).patch_subresource("status", json!({"status": status}));
                lane::release(&lane.t, &name, &spec);
            }
            cases.push((name, spec, status));
        }
        lane::settle(&lanes);
        let mut ready = 0;
        for (name, spec, status) in cases {
            let [theirs, ours] =
                lanes.each_ref().map(|lane| lane::reasons(&lane.t.object("HelmRelease", &name).get())["Ready"].take());
            ready += usize::from(theirs == "True InstallSucceeded");
            found.extend(differences(&format!("seed {seed}: {spec} with {status}"), &theirs, &ours));
        }
        println!("seed {seed}: {ready} of {CASES} are ready under helm-controller");
        assert!(0 < ready && ready < CASES);
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
