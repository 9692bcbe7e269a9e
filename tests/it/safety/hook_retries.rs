//! A failed hook doesn't run for ever.

use crate::lifecycle::*;
use crate::support::*;

#[test]
fn a_failed_hook_gets_three_more_tries_whether_or_not_the_operator_restarts() {
    let (t, mut operator) = start();
    let web = deploy(&t, &[hook("pre-install", whose_pods("fail", job("migrate", "one")))], json!({}));
    web.wait_reason("Reconciled", "HookFailed");
    operator.restart();
    assert_contains(&web.wait_reason("Stalled", "RetriesExceeded"), "gave up after 4 tries: pre-install");
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| web.poke());
    assert_eq!(changes(&operator.writes_since(Mark::default())).iter().filter(|it| *it == "+migrate").count(), 4);

    deploy(&t, &[hook("pre-install", job("migrate", "two"))], json!({})).wait_revision(2);
}
