//! When a source is next polled.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use crate::source::remote::cache::{Freshness, Otherwise};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// Keeps sums of moments and intervals from overflowing.
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 24 * 3600);
/// The longest that an early poll waits, however often the source has failed.
const LONGEST_EARLY_GAP: Duration = Duration::from_secs(10);
/// The gaps between retries stop growing at the interval, but within these bounds.
const RETRY_CEILINGS: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(300));

#[derive(Clone, Copy)]
struct Poll {
    began: Instant,
    ended: Instant,
    /// How many polls in a row had failed when this one ended.
    failures: u32,
}

#[derive(Default)]
struct State {
    /// How many subscribers have each interval.
    intervals: BTreeMap<Duration, usize>,
    last: Option<Poll>,
    /// Someone needs a poll that began no earlier than this.
    needed_since: Option<Instant>,
}

impl State {
    fn interval(&self) -> Duration {
        self.intervals.keys().next().map_or(LONGEST_INTERVAL, |&it| it.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL))
    }

    fn retry_gap(&self, failures: u32) -> Duration {
        let doubled = SHORTEST_INTERVAL.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)));
        doubled.min(self.interval().clamp(RETRY_CEILINGS.0, RETRY_CEILINGS.1))
    }

    /// `None` before the first poll, which is due at once.
    fn due(&self) -> Option<Instant> {
        let last = self.last?;
        let regular = if last.failures == 0 { self.interval() } else { self.retry_gap(last.failures) };
        let is_needed = self.needed_since.is_some_and(|since| since > last.began);
        let early = self.retry_gap(last.failures).min(LONGEST_EARLY_GAP);
        Some(last.ended + if is_needed { early.min(regular) } else { regular })
    }
}

#[derive(Default)]
pub struct Schedule(watch::Sender<State>);

impl Schedule {
    pub fn add_interval(&self, interval: Duration) {
        self.0.send_modify(|state| *state.intervals.entry(interval).or_default() += 1);
    }

    pub fn remove_interval(&self, interval: Duration) {
        self.0.send_modify(|state| match state.intervals.get_mut(&interval) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(state.intervals.remove(&interval)),
        });
    }

    /// Brings the next poll forward, unless one has begun since `since`.
    pub fn poll_early(&self, since: Instant) {
        self.0.send_modify(|state| state.needed_since = state.needed_since.max(Some(since)));
    }

    /// Brings the next poll forward, and waits for its end.
    pub async fn poll_again(&self) {
        let now = Instant::now();
        self.poll_early(now);
        let _ = self.0.subscribe().wait_for(|state| state.last.is_some_and(|last| last.began >= now)).await;
    }

    pub async fn until_due(&self) {
        let mut changes = self.0.subscribe();
        loop {
            let Some(due) = changes.borrow_and_update().due() else { return };
            tokio::select! {
                biased;
                () = sleep_until(due) => return,
                _ = changes.changed() => {}
            }
        }
    }

    pub fn finish(&self, began: Instant, has_failed: bool) {
        self.0.send_modify(|state| {
            let failures = if has_failed { state.last.map_or(0, |last| last.failures).saturating_add(1) } else { 0 };
            state.last = Some(Poll { began, ended: Instant::now(), failures });
        });
    }

    /// How long to wait after that many failures in a row.
    pub fn retry_gap(&self, failures: u32) -> Duration {
        self.0.borrow().retry_gap(failures)
    }

    /// What in the cache counts as the source's current answer. While the source fails, any age will do.
    pub fn last_answer(&self) -> Freshness {
        let state = self.0.borrow();
        let asked = state.last.map_or_else(Instant::now, |last| last.began);
        let is_failing = state.last.is_some_and(|last| last.failures > 0);
        let max_age = if is_failing { Duration::MAX } else { state.interval() };
        Freshness { asked, max_age, otherwise: Otherwise::Fail }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_before_the_next_poll_follows_the_intervals_the_failures_and_the_need() {
        let now = Instant::now();
        for (intervals, failures, is_needed, expected) in [
            (&[600, 60][..], 0, false, 60),
            (&[0], 0, false, 1),
            (&[u64::MAX], 0, false, LONGEST_INTERVAL.as_secs()),
            (&[600], 0, true, 1),
            (&[600], 1, false, 1),
            (&[600], 4, false, 8),
            (&[600], u32::MAX, false, 300),
            (&[1], 4, false, 8),
            (&[1], 40, false, 30),
            (&[600], 40, true, 10),
        ] {
            let state = State {
                intervals: intervals.iter().map(|&seconds| (Duration::from_secs(seconds), 1)).collect(),
                last: Some(Poll { began: now, ended: now, failures }),
                needed_since: Some(now + Duration::from_nanos(is_needed.into())),
            };
            assert_eq!((state.due().unwrap() - now).as_secs(), expected, "{intervals:?} {failures} {is_needed}");
        }
    }
}
