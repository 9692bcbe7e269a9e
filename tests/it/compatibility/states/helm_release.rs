//! A HelmRelease whose upgrade has failed twice, and has been rolled back each time.

use super::*;
use crate::flux::helm_release::{helm_release, publish, wait_for, wait_released};
use crate::flux::{Sources, scenario};

const STATE: &str = "remediated";

/// Publishes the chart `app` as the HelmChart of that name. Its address differs in each run, so it is never saved.
fn serve_chart(t: &Scenario) -> Sources {
    let sources = Sources::start();
    let template = include_str!("../charts/app/templates/objects.yaml");
    publish(t, &sources, "app", "1.0.0", &[("templates/objects.yaml", template)]);
    sources
}

fn start(t: &Scenario, launch: Launch) -> Operator {
    launch.flag("--kinds", "helmrelease").flag("--flux-namespace", &t.namespace).start()
}

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let t = &recording.t;
    t.install_flux_crds();
    let _sources = serve_chart(t);
    let operator = start(t, recording.operator());
    let web = helm_release(t, "web", json!({"upgrade": {"remediation": {"retries": 1}}}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"colour": "red", "refused": true}}}));
    wait_for(&web, "Stalled", "RetriesExceeded");
    wait_for(&web, "Remediated", "RollbackSucceeded");
    recording.finish(&operator, &[web]);
}

#[test]
fn a_helm_release_that_was_rolled_back_is_not_tried_again_until_its_values_change() {
    let t = plant(&scenario(), STATE);
    let _sources = serve_chart(&t);
    let operator = start(&t, launch(&t));
    wait_taken_up(&operator, 1);
    let web = t.object("HelmRelease", "web");
    operator.assert_still(|| web.poke());
    assert_has_written_nothing(&operator);
    assert_eq!(web.condition("Remediated")["reason"], "RollbackSucceeded");
    assert_eq!(web.field("/status/upgradeFailures"), 2);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 failed", "3 superseded", "4 failed", "5 deployed"]);
    assert_eq!(colour(&t), "blue");

    web.patch(json!({"spec": {"values": {"refused": false}}}));
    assert_eq!(wait_released(&web, 6)["upgradeFailures"], Value::Null);
    assert_eq!(colour(&t), "red");
}
