//! A fault at each write of a HelmRelease's install, remediation and deletion. Each point has a release of its own, and
//! one operator serves them all.

use std::collections::BTreeMap;

use super::helm_release::*;
use super::*;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Fault {
    Kill,
    Error,
    LostReply,
}

#[derive(Default)]
struct Script {
    is_on: bool,
    /// The writes of each release in the present operation, by its point.
    writes: BTreeMap<usize, usize>,
}

/// Point 0 is never reached, so that release is the undisturbed one.
fn sweep(fault: Fault, points: &[usize]) {
    let mut flux = Flux::on(scenario(), |launch| launch.proxied().flag("--concurrency", "64"));
    let (t, script) = (flux.t.clone(), Arc::<Mutex<Script>>::default());
    let (judged, pattern) = (script.clone(), regex::Regex::new(r"trial(\d\d)").unwrap());
    flux.operator.proxy().intercept(move |call| {
        let mut script = judged.lock();
        let found = pattern.captures(&call.uri).or_else(|| pattern.captures(&call.body)).filter(|_| script.is_on);
        let Some(point) = found.map(|found| found[1].parse::<usize>().unwrap()) else { return Verdict::Pass };
        let writes = script.writes.entry(point).or_default();
        if fault == Fault::Kill && point > 0 && *writes >= point {
            return Verdict::Hang;
        }
        *writes += usize::from(call.is_write());
        match fault {
            Fault::Error if call.is_write() && *writes == point => Verdict::Refuse(503),
            Fault::LostReply if call.is_write() && *writes == point => Verdict::LoseReply,
            _ => Verdict::Pass,
        }
    });
    let names = Vec::from_iter([0].iter().chain(points).map(|point| (*point, format!("trial{point:02}"))));
    let mut operate = |what: &str, begin: &dyn Fn(&str), is_over: &dyn Fn(&Value) -> bool| {
        *script.lock() = Script { is_on: true, ..Script::default() };
        names.iter().for_each(|(_, name)| begin(name));
        let has_ended = |name: &str| is_over(&t.object("HelmRelease", name).find().unwrap_or_default());
        if fault == Fault::Kill {
            let is_cut_off = |point: usize| point > 0 && script.lock().writes.get(&point) >= Some(&point);
            names.iter().for_each(|(point, name)| {
                eventually(&format!("{name} to be cut off"), || is_cut_off(*point) || has_ended(name))
            });
            flux.operator.kill();
            script.lock().is_on = false;
            flux.operator.restart();
        }
        for (_, name) in &names {
            let status = || t.object("HelmRelease", name).find().unwrap_or_default()["status"].to_string();
            retry(&format!("the {what} of {name}"), || if has_ended(name) { Ok(()) } else { Err(status()) });
        }
        println!("{fault:?}: the {what} has {} writes", script.lock().writes[&0]);
        script.lock().is_on = false;
    };
    let assert_each = |revisions: &[&str], failures: Value| {
        for (_, name) in &names {
            let release = t.object("HelmRelease", name);
            assert_eq!(t.revisions(name), revisions, "{name}");
            assert_eq!(release.field("/status/upgradeFailures"), failures, "{name}");
            assert_eq!(t.object("ConfigMap", name).field("/data/colour"), "blue", "{name}");
            assert_snapshots_fit(&t, &release);
        }
    };

    let spec = json!({"upgrade": {"remediation": {"retries": 1}}, "values": {"hooks": {"post-upgrade": "fail"}}});
    operate("install", &|name| drop(helm_release(&t, name, spec.clone())), &|it| {
        condition(it, "Ready")["status"] == "True"
    });
    assert_each(&["1 deployed"], Value::Null);
    let paint = |name: &str| t.object("HelmRelease", name).patch(json!({"spec": {"values": {"colour": "red"}}}));
    operate("remediation", &paint, &|it| condition(it, "Stalled")["reason"] == "RetriesExceeded");
    assert_each(&["1 superseded", "2 failed", "3 superseded", "4 failed", "5 deployed"], json!(2));
    operate("deletion", &|name| t.object("HelmRelease", name).delete(), &Value::is_null);
    assert!(t.list("Secret", "").is_empty() && t.list("Deployment", "").is_empty());
}

#[test]
fn a_kill_at_some_writes_leaves_no_trace() {
    sweep(Fault::Kill, &[2, 3, 5, 8, 10, 13, 17]);
}

/// `cargo test --test it flux::faults -- --ignored --nocapture`
#[test]
#[ignore = "takes minutes"]
fn each_fault_at_every_write_leaves_no_trace() {
    for fault in [Fault::Kill, Fault::Error, Fault::LostReply] {
        for points in Vec::from_iter(1..=54).chunks(18) {
            sweep(fault, points);
        }
    }
}
