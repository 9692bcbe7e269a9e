//! A hold that has ended has ended for good.

use super::effects::done_since;
use crate::lifecycle::{deploy, settings, start};
use crate::support::*;

#[test]
fn an_old_request_for_a_hold_that_is_put_back_after_a_resume_and_a_fix_does_nothing() {
    let (t, mut operator) = start();
    let paint = |colour| deploy(&t, &[settings(colour)], json!({}));
    let web = paint("blue");
    web.wait_revision(1);
    paint("mud").wait_revision(2);
    t.evenkeel("rollback web --reason=ugly").success();
    let request = web.field("/metadata/annotations/evenkeel.dev~1hold");
    t.evenkeel("resume web").success();
    paint("green").wait_revision(5);
    let mark = operator.settle();

    web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/hold": request}}}));
    operator.settle();
    operator.restart();
    operator.wait_leading();
    let done = done_since(&operator, mark);
    assert!(done.is_nothing(), "{done:#?}");
    assert_eq!(web.condition("Held"), Value::Null);

    t.evenkeel("rollback web --to 1 --reason=again").success();
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "blue");
}
