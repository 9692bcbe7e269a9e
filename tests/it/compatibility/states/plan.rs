//! An upgrade that waits for an approval.

use super::*;

const STATE: &str = "pending-plan";

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let operator = recording.operator().start();
    let web = recording.t.release("web", json!({"chart": {"name": "app"}, "upgrades": {"approval": "Manual"}}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_field("/status/plan/waitsFor", "Approval");
    recording.finish(&operator, &[web]);
}

#[test]
fn a_pending_plan_goes_on_waiting_and_approving_the_id_that_is_shown_applies_it() {
    let t = plant(&Scenario::new(), STATE);
    let _operator = take_up_with_plan(&t);
    let web = t.object("ChartRelease", "web");
    let plan = web.field("/status/plan");
    assert_eq!(plan["waitsFor"], "Approval");
    assert_eq!(plan["restarts"], json!(["Deployment/web"]));
    assert_eq!(t.revisions("web"), ["1 deployed"]);
    assert_eq!(colour(&t), "blue");

    web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/approve": plan["id"]}}}));
    assert_eq!(web.wait_revision(2)["plan"], Value::Null);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
    assert_eq!(colour(&t), "red");
}
