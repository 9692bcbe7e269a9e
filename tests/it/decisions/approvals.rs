//! Only what was approved is done, and only once.

use super::effects::{Shown, done_since, names};
use super::plans::{closed_windows, require_approval, wait_no_plan, wait_plan};
use crate::flux::helm_release::{Flux, wait_released};
use crate::lifecycle::{any_chart, claim, config_map, deploy, settings, start, with};
use crate::support::*;
use crate::upgrades::{approve, manual};

fn manual_with_a_closed_window() -> Value {
    with(manual(), json!({"upgrades": {"windows": closed_windows()}}))
}

fn open_window(resource: &Object) {
    resource.patch(json!({"spec": {"upgrades": {"windows": null}}}));
}

#[test]
fn an_approval_of_a_plan_that_deletes_nothing_does_not_fit_once_the_same_manifest_would_prune() {
    let t = Scenario::new();
    let condition = r#"{{ if lookup "v1" "ConfigMap" .Release.Namespace "switch" }}"#;
    let optional = format!("{condition}\n{}\n---\n{}\n{{{{ end }}}}", claim("data"), config_map("extra", json!({})));
    any_chart(&t, &[("templates/optional.yaml", &optional)]);
    let switch = t.apply(&config_map("switch", json!({})).to_string());
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("blue")], manual_with_a_closed_window());
    web.wait_revision(1);
    let mark = operator.settle();

    switch.delete();
    let harmless = wait_plan(&t, &web, "Approval");
    assert_eq!(harmless["reason"], "LookupChanged");
    assert_eq!(Shown::of(&harmless).removed, names([]));
    approve(&web, &harmless);
    wait_plan(&t, &web, "Window");

    web.patch(json!({"spec": {"values": {"unused": true}}}));
    web.wait_field("/status/plan/reason", "SpecChanged");
    let pruning = web.field("/status/plan");
    assert_ne!(pruning["id"], harmless["id"], "{pruning:#}");
    assert!(Shown::of(&pruning).removed.contains("ConfigMap/extra"), "{pruning:#}");
    assert_eq!(Shown::of(&harmless).leaves, names(["ConfigMap/extra", "PersistentVolumeClaim/data"]));
    open_window(&web);
    assert_eq!(wait_plan(&t, &web, "Approval")["id"], pruning["id"]);
    assert!(done_since(&operator, mark).is_nothing());
}

#[test]
fn an_approval_does_not_fit_the_same_change_after_a_revert() {
    let (t, mut operator) = start();
    let paint = |colour| deploy(&t, &[settings(colour)], manual_with_a_closed_window());
    let web = paint("blue");
    web.wait_revision(1);
    let first = wait_plan(&t, &paint("red"), "Approval");
    approve(&web, &first);
    wait_plan(&t, &web, "Window");
    wait_no_plan(&paint("blue"));
    let mark = operator.settle();
    operator.restart();

    let second = paint("red").wait_until("a plan", |live| live["status"]["plan"].is_object())["status"]["plan"].take();
    assert_ne!(second["id"], first["id"]);
    open_window(&web);
    assert_eq!(wait_plan(&t, &web, "Approval")["id"], second["id"]);
    assert!(done_since(&operator, mark).is_nothing());
    approve(&web, &second);
    web.wait_revision(2);
}

#[test]
fn a_plan_that_gives_way_to_another_and_comes_back_has_a_third_id() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("blue")], manual());
    web.wait_revision(1);
    let [first, second, third] =
        ["red", "green", "red"].map(|colour| wait_plan(&t, &deploy(&t, &[settings(colour)], manual()), "Approval"));
    assert_ne!(second["id"], first["id"]);
    assert_ne!(third["id"], second["id"]);
    assert_ne!(third["id"], first["id"]);
    operator.assert_still(|| approve(&web, &first));
    approve(&web, &third);
    web.wait_revision(2);
}

#[test]
fn allowing_recreation_after_an_approved_upgrade_has_failed_needs_a_new_approval() {
    let (t, operator) = start();
    let sealed = |colour| [with(settings(colour), json!({"immutable": true}))];
    let web = deploy(&t, &sealed("blue"), manual());
    web.wait_revision(1);
    let live = t.object("ConfigMap", "settings");
    let uid = live.uid();
    let failing = wait_plan(&t, &deploy(&t, &sealed("red"), manual()), "Approval");
    assert_eq!(Shown::of(&failing).recreates, names([]));
    approve(&web, &failing);
    web.wait_reason("Stalled", "ImmutableField");

    web.patch(json!({"spec": {"onImmutable": "Recreate"}}));
    web.wait_field("/status/observedGeneration", web.field("/metadata/generation"));
    operator.settle();
    assert_eq!(live.uid(), uid, "it was deleted under the approval of a plan that didn't say so");
    let recreating = wait_plan(&t, &web, "Approval");
    assert_ne!(recreating["id"], failing["id"]);
    assert_eq!(recreating["recreates"], json!(["ConfigMap/settings"]), "{recreating:#}");

    approve(&web, &recreating);
    web.wait_ready();
    assert_ne!(live.uid(), uid);
    assert_eq!(live.field("/data/colour"), "red");
}

#[test]
fn a_forced_reconcile_waits_as_a_plan_and_is_handled_only_when_it_is_carried_out() {
    let mut flux = Flux::start();
    let (t, web) = (flux.t.clone(), flux.release("web", json!({})));
    wait_released(&web, 1);
    require_approval(&web);
    let mark = flux.operator.settle();

    // This is what `flux reconcile helmrelease --force` writes.
    let token = "2030-01-01T00:00:00Z";
    let request = json!({"reconcile.fluxcd.io/requestedAt": token, "reconcile.fluxcd.io/forceAt": token});
    web.patch(json!({"metadata": {"annotations": request}}));
    web.wait_until("an answer", |live| {
        let status = live["status"].to_string();
        status.contains(token) || status.contains("UpgradePending")
    });
    flux.operator.settle();
    assert_eq!(web.field("/status/lastHandledForceAt"), Value::Null);
    let plan = wait_plan(&t, &web, "Approval");
    flux.operator.restart();
    flux.operator.wait_leading();
    assert!(done_since(&flux.operator, mark).is_nothing());
    assert_eq!(wait_plan(&t, &web, "Approval")["id"], plan["id"]);
    assert_eq!(web.field("/status/lastHandledForceAt"), Value::Null);

    approve(&web, &plan);
    wait_released(&web, 2);
    web.wait_field("/status/lastHandledForceAt", token);
    wait_no_plan(&web);
    flux.operator.assert_still(|| web.poke());
}
