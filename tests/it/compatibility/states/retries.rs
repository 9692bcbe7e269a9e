//! A ChartRelease whose newest revision has failed, and has used up its `retries`.

use super::*;

const STATE: &str = "retries-used-up";

#[test]
#[ignore = "rewrites a fixture, with the released binary that EVENKEEL_RELEASED names"]
fn record() {
    let recording = Recording::start(STATE);
    let operator = recording.operator().start();
    let web = recording.t.release("web", json!({"chart": {"name": "app"}, "retries": 1}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red", "refused": true}}}));
    web.wait_reason("Stalled", "RetriesExceeded");
    recording.finish(&operator, &[web]);
}

#[test]
fn retries_that_were_used_up_stay_used_up_until_the_spec_changes() {
    let t = plant(&Scenario::new(), STATE);
    let operator = launch(&t).start();
    wait_taken_up(&operator, 1);
    assert_has_written_nothing(&operator);
    let web = t.object("ChartRelease", "web");
    assert_eq!(web.condition("Stalled")["reason"], "RetriesExceeded");
    assert_eq!(t.revisions("web"), ["1 deployed", "2 failed"]);

    web.patch(json!({"spec": {"values": {"refused": false}}}));
    web.wait_revision(3);
    assert_eq!(colour(&t), "red");
}
