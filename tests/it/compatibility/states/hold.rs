//! A release that a person has rolled back. Its status shows the plan that waits for the end of the hold.

use super::*;

const STATE: &str = "hold";

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let operator = recording.operator().start();
    let web = recording.t.release("web", json!({"chart": {"name": "app"}}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    recording.evenkeel("rollback web --reason=checkout-fails").success();
    web.wait_field("/status/plan/waitsFor", "Hold");
    recording.finish(&operator, &[web]);
}

#[test]
fn a_hold_stays_held_until_it_is_resumed() {
    let t = plant(&Scenario::new(), STATE);
    let operator = take_up_with_plan(&t);
    let web = t.object("ChartRelease", "web");
    assert_password_is_put_back(&t);
    operator.assert_still(|| web.poke());
    let held = web.condition("Held");
    assert_eq!(held["status"], "True");
    assert_contains(held["message"].as_str().unwrap(), "checkout-fails");
    assert_eq!(t.revisions("web"), ["1 superseded", "2 superseded", "3 deployed"]);
    assert_eq!(colour(&t), "blue");

    t.evenkeel("resume web").success();
    web.wait_revision(4);
    assert_eq!(web.condition("Held"), Value::Null);
    assert_eq!(colour(&t), "red");
}
