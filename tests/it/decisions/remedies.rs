//! A HelmRelease's recovery from a failed upgrade never waits at the gate, and never brings in what does wait there.

use super::plans::{require_approval, wait_plan};
use super::remote::pins;
use crate::flux::helm_release::{Flux, condition, wait_for, wait_released};
use crate::support::*;
use crate::upgrades::approve;

/// Values whose upgrade has a last hook with that outcome.
fn upgrade_to(colour: &str, outcome: &str) -> Value {
    json!({"spec": {"values": {"colour": colour, "hooks": {"post-upgrade": outcome}}}})
}

/// Installs `web` in blue under approvals, and approves an upgrade to red whose last hook has that outcome.
fn approve_red(flux: &Flux, remediation: Value, outcome: &str) -> Object {
    let web = flux.release("web", json!({"upgrade": {"remediation": remediation}, "maxHistory": 0}));
    wait_released(&web, 1);
    require_approval(&web);
    web.patch(upgrade_to("red", outcome));
    approve(&web, &wait_plan(&flux.t, &web, "Approval"));
    web
}

/// Asks for green while the approved upgrade is in its last hook, and then has that hook fail.
fn fail_while_green_waits(flux: &Flux, web: &Object) {
    let hook = flux.t.object("Pod", "web-post-upgrade");
    hook.wait_exists();
    web.patch(upgrade_to("green", "succeed"));
    flux.operator.settle();
    hook.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: "fail"}}}));
}

fn colour(t: &Scenario) -> Value {
    t.object("ConfigMap", "web").find().unwrap_or_default()["data"]["colour"].take()
}

/// Asserts that green waits as a plan, and comes once that is approved.
#[track_caller]
fn assert_green_needs_approval(flux: &Flux, web: &Object) {
    let t = &flux.t;
    eventually("a plan or green", || web.condition("UpgradePending").is_object() || colour(t) == "green");
    flux.operator.settle();
    assert_ne!(colour(t), "green", "it was installed without an approval");
    approve(web, &wait_plan(t, web, "Approval"));
    eventually("green", || colour(t) == "green");
    web.wait_ready();
}

#[test]
fn a_failed_upgrade_is_rolled_back_while_a_newer_plan_waits() {
    let flux = Flux::start();
    let web = approve_red(&flux, json!({"remediateLastFailure": true}), "hold");
    fail_while_green_waits(&flux, &web);
    retry("the rollback", || match flux.t.revisions("web") {
        revisions if revisions == ["1 superseded", "2 failed", "3 deployed"] => Ok(()),
        revisions => Err(format!("{revisions:?}")),
    });
    assert_eq!(colour(&flux.t), "blue");
    assert_green_needs_approval(&flux, &web);
}

#[test]
fn the_retry_after_a_rollback_needs_no_new_approval() {
    let flux = Flux::start();
    let web = approve_red(&flux, json!({"retries": 1}), "fail");
    let ended = web.wait_until("its tries to end", |live| {
        let has_rolled_back = live["status"]["history"][0]["version"].as_u64() >= Some(3);
        has_rolled_back && (condition(live, "Stalled").is_object() || condition(live, "UpgradePending").is_object())
    });
    assert_eq!(*condition(&ended, "UpgradePending"), Value::Null);
    wait_for(&web, "Stalled", "RetriesExceeded");
    assert_eq!(flux.t.revisions("web"), ["1 superseded", "2 failed", "3 superseded", "4 failed", "5 deployed"]);
    flux.operator.assert_still(|| web.poke());
}

#[test]
fn a_spec_that_comes_after_an_uninstall_remedy_is_not_installed_without_approval() {
    let flux = Flux::start();
    let uninstall = json!({"remediation": {"strategy": "uninstall", "remediateLastFailure": true}});
    let web =
        flux.release("web", json!({"upgrade": uninstall, "install": {"remediation": {"remediateLastFailure": true}}}));
    wait_released(&web, 1);
    require_approval(&web);
    // The install that follows the uninstall fails too, so the release stays away.
    web.patch(
        json!({"spec": {"values": {"colour": "red", "hooks": {"post-upgrade": "fail", "post-install": "fail"}}}}),
    );
    approve(&web, &wait_plan(&flux.t, &web, "Approval"));
    assert_contains(&wait_for(&web, "Stalled", "RetriesExceeded"), "install");
    flux.t.object("ConfigMap", "web").wait_gone();
    web.patch(json!({"spec": {"values": {"colour": "green", "hooks": null}}}));
    assert_green_needs_approval(&flux, &web);
}

#[test]
fn the_install_that_follows_an_uninstall_remedy_does_not_take_a_spec_that_waits() {
    let flux = Flux::start();
    let web = approve_red(&flux, json!({"strategy": "uninstall", "retries": 1}), "hold");
    let uid = flux.t.object("ConfigMap", "web").uid();
    fail_while_green_waits(&flux, &web);
    eventually("the uninstall", || {
        flux.t.object("ConfigMap", "web").find().is_none_or(|live| live["metadata"]["uid"] != uid)
    });
    assert_green_needs_approval(&flux, &web);
}

/// Has the release change hands for the time of `meanwhile`, and then puts the earlier pin back, with no operator running.
///
/// Without its pin the operator knows no more than helm-controller does, and it leaves the same records and status.
fn lend_to_helm_controller(flux: &mut Flux, meanwhile: impl FnOnce()) {
    let t = flux.t.clone();
    let stop_and_take_pin = |operator: &Operator| {
        operator.settle();
        operator.kill();
        let pin = pins(&t).remove(0);
        t.kubectl("delete secrets --field-selector type=evenkeel.dev/pin").success();
        pin
    };
    let mut pin = stop_and_take_pin(&flux.operator);
    flux.operator.restart();
    meanwhile();
    stop_and_take_pin(&flux.operator);
    let metadata = pin["metadata"].as_object_mut().unwrap();
    metadata.retain(|field, _| ["name", "labels", "annotations"].contains(&field.as_str()));
    t.object("Secret", pin["metadata"]["name"].as_str().unwrap()).create(&pin);
}

#[test]
fn after_a_time_under_helm_controller_a_rollback_goes_to_the_revision_that_it_left_deployed() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let upgrade = json!({"remediation": {"remediateLastFailure": true}});
    let web = flux.release("web", json!({"upgrade": upgrade, "maxHistory": 0}));
    wait_released(&web, 1);
    lend_to_helm_controller(&mut flux, || {
        web.patch(upgrade_to("green", "succeed"));
        wait_released(&web, 2);
        web.patch(upgrade_to("red", "fail"));
        wait_for(&web, "Stalled", "RetriesExceeded");
    });
    assert_eq!(t.revisions("web"), ["1 superseded", "2 superseded", "3 failed", "4 deployed"]);

    web.patch(upgrade_to("violet", "fail"));
    flux.operator.restart();
    wait_for(&web, "Stalled", "RetriesExceeded");
    flux.operator.settle();
    assert_eq!(t.records("web").last().unwrap()["info"]["description"], "Rollback to 4");
    assert_eq!(t.revisions("web")[3..], ["4 superseded", "5 failed", "6 deployed"]);
    assert_eq!(colour(&t), "green");
}
