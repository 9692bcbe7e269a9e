//! When an upgrade under `onFailure: Rollback` has proven itself, and when it has failed to.

use std::time::Duration;

use jiff::Timestamp;

pub use super::facts::Uptime;
use super::{Facts, State, Step};
use crate::objects::pods::STEADY;

impl Uptime {
    /// When the upgrade is proven, unless something happens before.
    fn proof(&self) -> Option<Timestamp> {
        let since = self.ready_since?;
        self.last_restart.map_or(since, |restart| restart.max(since)).checked_add(STEADY).ok()
    }
}

/// None while the probation goes on. An upgrade that is ready at the deadline may finish its proof, but gets no new start.
pub(super) fn step(uptime: Uptime, deadline: Timestamp, now: Timestamp) -> Option<Step> {
    if uptime.are_pods_known && uptime.proof().is_some_and(|proof| proof <= now) {
        return Some(Step::EndProbation);
    }
    // A restart from before the present 30 seconds, as while no operator ran, doesn't break them.
    let is_broken = uptime.ready_since.is_none_or(|since| uptime.last_restart > Some(deadline.max(since)));
    (now >= deadline && is_broken).then_some(Step::FailProbation)
}

/// Whether the deployed revision, if another followed it now, would be gone back to only for want of a better one. A probation
/// that is merely cut short doesn't count against it.
pub(super) fn is_unproven(facts: &Facts) -> bool {
    match facts.stored.pin.progress.probation {
        Some(_) => !facts.is_ready || facts.stored.state() != State::Deployed,
        None => !facts.is_ready && !facts.was_ever_ready && !facts.policy.follows_inputs(),
    }
}

/// How soon time alone can end the probation, if there is one.
pub fn time_left(facts: &Facts) -> Option<Duration> {
    let deadline = facts.stored.pin.progress.probation?;
    let next = [Some(deadline), facts.uptime.proof()].into_iter().flatten().filter(|time| *time > facts.now).min()?;
    next.duration_since(facts.now).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_is_proven_by_half_a_minute_without_a_break_or_a_restart() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let (ends, fails) = (Some(Step::EndProbation), Some(Step::FailProbation));
        // The deadline is second 100.
        for (ready_since, last_restart, are_pods_known, now, expected) in [
            (Some(10), None, true, 39, None),
            (Some(10), None, true, 40, ends.clone()),
            (Some(10), None, false, 40, None),
            (Some(10), Some(5), true, 40, ends.clone()),
            (Some(10), Some(20), true, 49, None),
            (Some(10), Some(20), true, 50, ends.clone()),
            (None, None, true, 99, None),
            (None, None, false, 100, fails.clone()),
            (Some(95), Some(95), true, 110, None),
            (Some(95), Some(95), true, 125, ends.clone()),
            (Some(95), Some(105), true, 110, fails.clone()),
            // The operator has come back after the deadline.
            (Some(500), None, false, 500, None),
            (Some(500), Some(300), true, 502, None),
            (Some(500), Some(300), true, 530, ends),
            (Some(500), Some(510), true, 510, fails),
        ] {
            let uptime =
                Uptime { ready_since: ready_since.map(at), last_restart: last_restart.map(at), are_pods_known };
            assert_eq!(step(uptime, at(100), at(now)), expected, "{uptime:?} at second {now}");
        }
    }
}
