//! When a status is written: only when it says something new, and no faster than is of use. Nothing here does I/O.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use crate::api::status::{Condition, READY, RECONCILED, RECONCILING, Status};
use crate::failure::Failure;
use crate::fields::hash_of;
use crate::plan::backoff::Backoff;

/// A workload that has lost its readiness this often in [`FLAP_WINDOW`] is flapping.
const FLAPS: usize = 2;
const FLAP_WINDOW: Duration = Duration::from_secs(60);
/// How long a flapping workload must stay ready before status says so.
const STEADY: Duration = Duration::from_secs(10);
/// The least time between two writes that only change which workloads are waited for.
const MESSAGE_GAP: Duration = Duration::from_secs(2);
/// Even an annotation gives a Deployment a new generation. Its controller has this long to find it still rolled out.
const OBSERVATION_GRACE: Duration = Duration::from_secs(5);
/// How long the status of a new revision waits for its workloads' controllers, which may find them ready at once.
const FIRST_LOOK: Duration = Duration::from_millis(500);

/// A status that is to replace the one that a resource has.
pub struct Change<'a> {
    pub old: &'a Status,
    pub new: &'a Status,
    /// The two as the resource has them, in its kind's own words.
    pub stored: &'a Value,
    pub wanted: &'a Value,
    /// Whether all that is wrong is a generation of a workload that its controller hasn't seen yet.
    pub is_only_unobserved: bool,
}

#[derive(Debug, PartialEq)]
pub enum Timing {
    Never,
    Now,
    At(Instant),
}

/// Hashes of the status that was last sent, and of what the server made of it. Someone else's CRD may prune our fields.
#[derive(PartialEq)]
struct Echo {
    sent: u64,
    stored: u64,
}

#[derive(Clone, Copy)]
struct FailedWrite {
    /// A hash of the status.
    sent: u64,
    /// The gap before that status is sent again.
    backoff: Backoff,
}

#[derive(Default)]
pub struct Pace {
    echo: Option<Echo>,
    failed: Option<FailedWrite>,
    last_write: Option<Instant>,
    last_unready: Option<Instant>,
    /// Since when [`Change::is_only_unobserved`] has been true.
    unobserved_since: Option<Instant>,
    flaps: Vec<Instant>,
}

impl Pace {
    pub fn timing(&mut self, change: &Change) -> Timing {
        let now = Instant::now();
        self.unobserved_since = change.is_only_unobserved.then(|| self.unobserved_since.unwrap_or(now));
        if !change.new.is_true(READY) {
            self.last_unready = Some(now);
        }
        match self.plain_timing(change.stored, change.wanted) {
            Timing::Now => {
                self.delay(change.old, change.new, now).filter(|time| *time > now).map_or(Timing::Now, Timing::At)
            }
            other => other,
        }
    }

    /// As [`Self::timing`], for a status of which nothing is known but whether it has changed.
    pub fn plain_timing(&self, stored: &Value, wanted: &Value) -> Timing {
        let sent = hash_without_times(wanted);
        if wanted == stored || self.echo == Some(Echo { sent, stored: hash_of(stored) }) {
            return Timing::Never;
        }
        let retry = self.failed.filter(|failed| failed.sent == sent && failed.backoff.due > Instant::now());
        retry.map_or(Timing::Now, |failed| Timing::At(failed.backoff.due))
    }

    pub fn has_written(&self) -> bool {
        self.echo.is_some()
    }

    /// Notes that `sent` was written, and that the resource now has `stored`.
    pub fn note_written(&mut self, sent: &Value, stored: &Value) {
        self.echo = Some(Echo { sent: hash_without_times(sent), stored: hash_of(stored) });
        self.last_write = Some(Instant::now());
        self.failed = None;
    }

    /// Notes that `sent` could not be written, and returns when to try again.
    pub fn note_failed(&mut self, sent: &Value, failure: &Failure) -> Option<Instant> {
        let backoff = Backoff::after_unwatched(self.failed.map(|failed| failed.backoff), failure, Instant::now())?;
        self.failed = Some(FailedWrite { sent: hash_without_times(sent), backoff });
        Some(backoff.due)
    }

    /// Until when a change from `old` to `new` should wait. A workload that is known to be unready never does.
    fn delay(&mut self, old: &Status, new: &Status, now: Instant) -> Option<Instant> {
        let is_of_health = |condition: &&Condition| [READY, RECONCILING].contains(&condition.kind.as_str());
        let rest = |status: &Status| -> Vec<_> {
            status.conditions.iter().filter(|c| !is_of_health(c)).map(|c| (c.kind.clone(), c.message.clone())).collect()
        };
        let all_else =
            |it: &Status| (it.observed_generation, it.revision, it.last_handled_reconcile_at.clone(), rest(it));
        if all_else(old) != all_else(new) {
            let is_new_revision = old.revision != new.revision && new.is_true(RECONCILED);
            return self.unobserved_since.filter(|_| is_new_revision).map(|since| since + FIRST_LOOK);
        }
        self.flaps.retain(|flap| now.duration_since(*flap) < FLAP_WINDOW);
        match (old.is_true(READY), new.is_true(READY)) {
            (true, false) => {
                let grace = self.unobserved_since.map(|since| since + OBSERVATION_GRACE).filter(|end| *end > now);
                self.flaps.extend(grace.is_none().then_some(now));
                grace
            }
            (false, true) if self.flaps.len() >= FLAPS => self.last_unready.map(|last| last + STEADY),
            (false, false) if old.is_true(RECONCILING) == new.is_true(RECONCILING) => {
                self.last_write.map(|last| last + MESSAGE_GAP)
            }
            _ => None,
        }
    }
}

/// A hash of a status that leaves out its conditions' times of transition.
pub fn hash_without_times(status: &Value) -> u64 {
    let mut status = status.clone();
    let conditions = status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten();
    conditions.filter_map(Value::as_object_mut).for_each(|condition| drop(condition.remove("lastTransitionTime")));
    hash_of(&status)
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::time::advance;

    use super::*;
    use crate::api::status::Truth;
    use crate::failure::Reason;

    const SECOND: Duration = Duration::from_secs(1);

    /// The status of an applied revision. `unready` names the workloads that aren't ready.
    fn applied(revision: u32, unready: &str) -> Status {
        let ready = Condition::new(READY, if unready.is_empty() { Truth::True } else { Truth::False }, "", unready);
        let conditions = vec![Condition::new(RECONCILED, Truth::True, "", ""), ready];
        Status { revision: Some(revision), conditions, ..Status::default() }
    }

    /// A resource's stored status, with the writer's pace.
    #[derive(Default)]
    struct Writer(Pace, Status);

    impl Writer {
        /// Writes `new` if that is due now. Otherwise returns how long it has to wait.
        fn offer(&mut self, new: &Status, is_only_unobserved: bool) -> Option<Duration> {
            let (stored, wanted) = (&json!(self.1), &json!(new));
            match self.0.timing(&Change { old: &self.1, new, stored, wanted, is_only_unobserved }) {
                Timing::At(time) => return Some(time - Instant::now()),
                Timing::Now => self.0.note_written(wanted, wanted),
                Timing::Never => assert_eq!(stored, wanted),
            }
            self.1 = new.clone();
            None
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_new_revision_waits_briefly_for_its_controllers_and_a_failure_never_does() {
        assert_eq!(Writer::default().offer(&applied(1, "web"), false), None);
        let mut writer = Writer::default();
        assert_eq!(writer.offer(&applied(1, "web"), true), Some(FIRST_LOOK));
        advance(FIRST_LOOK).await;
        assert_eq!(writer.offer(&applied(1, "web"), true), None);
        let failed = Status { conditions: vec![Condition::new(RECONCILED, Truth::False, "", "")], ..applied(1, "") };
        assert_eq!(Writer::default().offer(&failed, true), None);
    }

    #[tokio::test(start_paused = true)]
    async fn readiness_is_lost_at_once_unless_a_controller_has_yet_to_look() {
        let mut writer = Writer(Pace::default(), applied(1, ""));
        assert_eq!(writer.offer(&applied(1, "web"), true), Some(OBSERVATION_GRACE));
        advance(SECOND).await;
        assert_eq!(writer.offer(&applied(1, "web"), true), Some(OBSERVATION_GRACE - SECOND));
        assert_eq!(writer.offer(&applied(1, "web"), false), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_flapping_workload_must_stay_ready_for_a_while() {
        let mut writer = Writer(Pace::default(), applied(1, ""));
        for (unready, wait) in [("web", None), ("", None), ("web", None), ("", Some(STEADY - SECOND))] {
            advance(SECOND).await;
            assert_eq!(writer.offer(&applied(1, unready), false), wait);
        }
        advance(STEADY).await;
        assert_eq!(writer.offer(&applied(1, ""), false), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_change_of_the_message_alone_keeps_a_gap() {
        let mut writer = Writer::default();
        assert_eq!(writer.offer(&applied(1, "web, db"), false), None);
        advance(SECOND).await;
        assert_eq!(writer.offer(&applied(1, "db"), false), Some(MESSAGE_GAP - SECOND));
        assert_eq!(writer.offer(&applied(1, ""), false), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_status_that_the_crd_prunes_is_not_sent_again() {
        let (new, mut pace) = (applied(1, ""), Pace::default());
        let (wanted, pruned) = (json!(new), json!({"conditions": new.conditions}));
        pace.note_written(&wanted, &pruned);
        let change = |stored| Change { old: &new, new: &new, stored, wanted: &wanted, is_only_unobserved: false };
        assert_eq!(pace.timing(&change(&pruned)), Timing::Never);
        assert_eq!(pace.timing(&change(&Value::Null)), Timing::Now);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_write_is_repeated_with_growing_gaps_and_another_status_does_not_wait() {
        let (new, mut writer) = (applied(1, ""), Writer::default());
        for millis in [250, 500, 1000] {
            writer.0.note_failed(&json!(new), &Failure::transient(""));
            assert_eq!(writer.offer(&new, false), Some(Duration::from_millis(millis)));
        }
        assert_eq!(writer.offer(&applied(2, ""), false), None);
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_recent_loss_of_readiness_that_status_showed_counts_as_a_flap() {
        let mut writer = Writer(Pace::default(), applied(1, ""));
        for _ in 0..=FLAPS {
            advance(FLAP_WINDOW).await;
            assert_eq!(writer.offer(&applied(1, "web"), true), Some(OBSERVATION_GRACE));
            assert_eq!(writer.offer(&applied(1, "web"), false), None);
            assert_eq!(writer.offer(&applied(1, ""), false), None);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn the_end_of_the_time_to_roll_out_keeps_no_gap() {
        let (mut writer, mut rolling_out) = (Writer::default(), applied(1, "web"));
        rolling_out.conditions.push(Condition::new(RECONCILING, Truth::True, "", ""));
        assert_eq!(writer.offer(&rolling_out, false), None);
        assert_eq!(writer.offer(&applied(1, "web"), false), None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_pruned_status_is_not_sent_again_for_its_times_alone() {
        let at = |time| json!({"conditions": [{"type": READY, "lastTransitionTime": time}]});
        let (status, mut pace) = (applied(1, ""), Pace::default());
        pace.note_written(&at("earlier"), &Value::Null);
        let (stored, wanted) = (&Value::Null, &at("later"));
        let change = Change { old: &status, new: &status, stored, wanted, is_only_unobserved: false };
        assert_eq!(pace.timing(&change), Timing::Never);
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_that_succeeds_starts_the_gaps_afresh_and_any_failure_has_one() {
        let (sent, mut pace) = (json!(applied(1, "")), Pace::default());
        let first = pace.note_failed(&sent, &Failure::transient(""));
        pace.note_written(&sent, &sent);
        assert_eq!(pace.note_failed(&sent, &Failure::transient("")), first);
        assert!(pace.note_failed(&sent, &Failure::new(Reason::Conflict, "")).is_some());
    }
}
