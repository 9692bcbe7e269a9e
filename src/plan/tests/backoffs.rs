//! The gaps between tries, on a paused clock.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::failure::{Failure, Reason};
use crate::plan::backoff::Backoffs;
use crate::plan::{Conclusion, Flow, Outcome, Update};

fn failure(reason: Reason) -> Failure {
    Failure::new(reason, "")
}

/// Fails a try of `attempt`, sleeps until its retry is due, and returns the seconds that this took.
async fn fail_and_wait(backoffs: &mut Backoffs, attempt: u64, reason: Reason) -> Option<f64> {
    let start = Instant::now();
    backoffs.after_attempt(attempt, Err(failure(reason)), false, start).unwrap();
    let due = backoffs.due_times().min()?;
    assert_eq!(backoffs.blocked_attempt(start), Some(attempt));
    sleep_until(due).await;
    assert_eq!(backoffs.blocked_attempt(Instant::now()), None);
    Some(start.elapsed().as_secs_f64())
}

#[tokio::test(start_paused = true)]
async fn gaps_double_up_to_the_limit_of_their_class() {
    for (reason, expected) in [
        (Reason::ApiUnavailable, [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 15.0, 15.0]),
        (Reason::HookFailed, [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0, 60.0, 60.0]),
        (Reason::ImmutableField, [5.0, 10.0, 20.0, 40.0, 80.0, 160.0, 320.0, 600.0, 600.0]),
    ] {
        let mut backoffs = Backoffs::default();
        for gap in expected {
            assert_eq!(fail_and_wait(&mut backoffs, 1, reason).await, Some(gap), "{reason:?}");
        }
    }
    assert_eq!(fail_and_wait(&mut Backoffs::default(), 1, Reason::Conflict).await, None);
}

#[tokio::test(start_paused = true)]
async fn another_attempt_or_another_class_starts_with_the_first_gap() {
    let mut backoffs = Backoffs::default();
    for (attempt, reason, gap) in [
        (1, Reason::Denied, 1.0),
        (1, Reason::Forbidden, 2.0),
        (2, Reason::Denied, 1.0),
        (2, Reason::ApiUnavailable, 0.25),
    ] {
        assert_eq!(fail_and_wait(&mut backoffs, attempt, reason).await, Some(gap));
    }
    assert_eq!(backoffs.transient_for(Instant::now()), Some(Duration::from_millis(250)));
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_waits_for_its_hook_keeps_the_gaps_growing_and_the_failure_in_status() {
    let mut backoffs = Backoffs::default();
    fail_and_wait(&mut backoffs, 1, Reason::HookFailed).await;
    let waiting = Flow::End(Conclusion::in_progress("the hook", Duration::ZERO));
    let flow = backoffs.after_attempt(1, Ok(waiting), true, Instant::now());
    assert!(matches!(flow, Ok(Flow::End(Conclusion { update: Update::Keep, .. }))), "{flow:?}");
    assert_eq!(fail_and_wait(&mut backoffs, 1, Reason::HookFailed).await, Some(2.0));

    backoffs.after_attempt(1, Ok(Flow::End(Conclusion::of(Outcome::Applied))), true, Instant::now()).unwrap();
    assert_eq!(backoffs.due_times().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_outage_reaches_status_only_for_a_generation_that_status_does_not_describe() {
    let (mut backoffs, outage) = (Backoffs::default(), failure(Reason::ApiUnavailable));
    let ended = backoffs.after_pass(Err(outage.clone()), false, Instant::now());
    assert_eq!(ended, Conclusion::of(Outcome::Failed(outage.clone())));
    assert_eq!(backoffs.after_pass(Err(outage.clone()), true, Instant::now()).update, Update::Log(outage));
    assert_eq!(Vec::from_iter(backoffs.due_times()), [Instant::now() + Duration::from_millis(500)]);
    assert!(backoffs.is_in_outage());

    backoffs.after_pass(Ok(Update::Keep.into()), true, Instant::now());
    assert!(!backoffs.is_in_outage() && backoffs.due_times().count() == 0);
}

#[tokio::test(start_paused = true)]
async fn transient_faults_are_timed_from_the_first_and_end_with_any_progress() {
    let mut backoffs = Backoffs::default();
    for _ in 0..3 {
        fail_and_wait(&mut backoffs, 1, Reason::ApiUnavailable).await;
    }
    assert_eq!(backoffs.transient_for(Instant::now()), Some(Duration::from_millis(1750)));
    backoffs.after_attempt(1, Ok(Flow::Again), false, Instant::now()).unwrap();
    assert_eq!(backoffs.transient_for(Instant::now()), None);
}

#[tokio::test(start_paused = true)]
async fn a_transient_fault_does_not_replace_the_failure_that_status_shows() {
    for (reason, is_hidden) in [(Reason::ApiUnavailable, true), (Reason::Denied, false)] {
        let flow = Backoffs::default().after_attempt(1, Err(failure(reason)), true, Instant::now());
        assert_eq!(matches!(flow, Ok(Flow::End(Conclusion { update: Update::Log(_), .. }))), is_hidden, "{flow:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_namespace_is_tried_again_and_blocks_no_attempt() {
    let (mut backoffs, now) = (Backoffs::default(), Instant::now());
    let missing = backoffs.after_attempt(1, Err(failure(Reason::NamespaceGone)), false, now).unwrap_err();
    backoffs.after_pass(Err(missing), true, now);
    assert_eq!(Vec::from_iter(backoffs.due_times()), [now + Duration::from_secs(1)]);
    assert_eq!(backoffs.blocked_attempt(now), None);
}
