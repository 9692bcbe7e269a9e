//! Whether a workload keeps crashing, and which Pods of a StatefulSet are deleted so that its rollout can go on.

use jiff::Timestamp;

use super::{State, Stored};
use crate::api::policy::{DriftMode, Policy};
use crate::objects::pods::{PodState, RollingUpdate, STEADY};
use crate::storage::Action;

/// A workload that keeps crashing. Without a readiness probe, its own status calls it ready whenever its containers run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrashLoop {
    /// The revision of the Pods that crash.
    revision: u64,
    /// When the loop is over, unless there is another crash. None while a container is down.
    pub ends: Option<Timestamp>,
}

impl CrashLoop {
    /// The loop that a workload with these Pods is in. It outlasts the deletion of a Pod, because the next one of the
    /// same revision is likely to crash too.
    pub fn after(earlier: Option<Self>, pods: &[PodState], now: Timestamp) -> Option<Self> {
        if let Some(pod) = pods.iter().find(|pod| pod.is_down) {
            return Some(Self { revision: pod.revision, ends: None });
        }
        let revisions: Vec<u64> = pods.iter().filter(|pod| !pod.is_ending).map(|pod| pod.revision).collect();
        let remembered = earlier
            .filter(|earlier| revisions.is_empty() || revisions.contains(&earlier.revision))
            .map(|earlier| Self { ends: earlier.ends.or(now.checked_add(STEADY).ok()), ..earlier });
        let seen = pods.iter().map(|pod| Self { revision: pod.revision, ends: pod.recovers });
        seen.chain(remembered).filter(|found| found.ends > Some(now)).max_by_key(|found| found.ends)
    }
}

/// Which unready Pods of a superseded revision are deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Replacing {
    #[default]
    Nothing,
    /// The newest revision may be the bad one, so it isn't spread while its own Pods aren't ready.
    Carefully,
    /// The newest revision is a rollback, or follows one that has failed or has never been ready.
    All,
}

impl Replacing {
    /// Once the deployed revision has been ready, any further rollout is someone else's, and so is left alone unless drift
    /// is repaired.
    pub fn of(stored: &Stored, policy: &Policy, was_ever_ready: bool) -> Self {
        let is_ours = match stored.state() {
            State::Unfinished => true,
            State::Deployed => !was_ever_ready || policy.drift.mode == DriftMode::Repair,
            _ => false,
        };
        if policy.suspend || !is_ours {
            return Self::Nothing;
        }
        let is_rollback = stored.last().is_some_and(|last| last.action == Action::Rollback);
        let previous = stored.pin.entries.iter().nth_back(1);
        let is_correction = previous.is_some_and(|previous| !previous.succeeded || previous.unproven);
        if is_rollback || is_correction { Self::All } else { Self::Carefully }
    }

    /// The Pods to delete. The controller waits for such a Pod to be ready before it replaces it, which may be never.
    pub fn stuck<'a>(self, update: &RollingUpdate, pods: &'a [PodState]) -> Vec<&'a PodState> {
        let is_update_in_doubt =
            pods.iter().any(|pod| pod.is_ending || pod.revision == update.update_revision && !pod.is_ready);
        let may_go = |pod: &PodState| match self {
            Self::Nothing => false,
            Self::Carefully => pod.revision != update.current_revision || !is_update_in_doubt,
            Self::All => true,
        };
        pods.iter().filter(|pod| update.supersedes(pod) && !pod.is_ready && !pod.is_ending && may_go(pod)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a Pod: its revision, and then `+` if it is ready, `-` if not, `!` if it is down and `x` if it is ending.
    fn pods(words: &str) -> Vec<PodState> {
        let pod = |(ordinal, word): (usize, &str)| PodState {
            name: format!("db-{ordinal}"),
            revision: word[..1].parse().unwrap(),
            is_ready: word.ends_with('+'),
            is_down: word.ends_with('!'),
            is_ending: word.ends_with('x'),
            ..PodState::default()
        };
        words.split(' ').enumerate().map(pod).collect()
    }

    #[test]
    fn only_an_unready_pod_of_a_superseded_revision_is_deleted() {
        use Replacing::{All, Carefully, Nothing};
        // The current revision is 1, and the update revision is 3.
        for (replacing, partition, all, expected) in [
            (All, 0, "3+ 3+ 2-", "db-2"),
            (All, 0, "3- 2+ 2x", ""),
            (All, 0, "1- 1- 3-", "db-0 db-1"),
            (All, 1, "1- 2- 3+ 2-", "db-1"),
            (Carefully, 0, "1+ 2- 3-", "db-1"),
            (Carefully, 0, "1- 1+ 3+", "db-0"),
            (Carefully, 0, "1- 1+ 3-", ""),
            (Carefully, 0, "1- 1+ 1x", ""),
            (Nothing, 0, "3+ 3+ 2-", ""),
        ] {
            let update = RollingUpdate { update_revision: 3, current_revision: 1, ordinals: partition..3 };
            let pods = pods(all);
            let names: Vec<_> = replacing.stuck(&update, &pods).iter().map(|pod| pod.name.as_str()).collect();
            assert_eq!(names.join(" "), expected, "{replacing:?} {all}");
        }
    }

    #[test]
    fn a_crash_loop_outlasts_its_pod_but_not_its_revision() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let down = CrashLoop::after(None, &pods("1+ 2!"), at(0));
        assert_eq!(down, Some(CrashLoop { revision: 2, ends: None }));
        assert_eq!(CrashLoop::after(down, &pods("1+ 2x"), at(100)), None);

        let deleted = CrashLoop::after(down, &pods("2x"), at(100));
        assert_eq!(CrashLoop::after(deleted, &pods("2+"), at(129)).unwrap().ends, Some(at(130)));
        assert_eq!(CrashLoop::after(deleted, &pods("2+"), at(130)), None);

        let restarted = [PodState { recovers: Some(at(50)), ..PodState::default() }];
        assert_eq!(CrashLoop::after(None, &restarted, at(49)).unwrap().ends, Some(at(50)));
    }
}
