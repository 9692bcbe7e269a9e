//! The churn guard, which slows down a loop of revisions that nobody asked for.

use jiff::{SignedDuration, Timestamp};

use crate::api::status::Cause;
use crate::storage::Pin;

const ALLOWED: usize = 5;
const WINDOW: SignedDuration = SignedDuration::from_mins(10);
const FIRST_DELAY: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_DELAY: SignedDuration = SignedDuration::from_hours(1);

/// The doublings that take the first delay past the longest.
const DOUBLINGS: usize = 6;

pub fn counts(cause: Cause) -> bool {
    matches!(cause, Cause::LookupChanged | Cause::CapabilitiesChanged | Cause::Reverted)
}

/// The delay that follows the last of `times`, if they make a loop.
fn delay(times: &[Timestamp]) -> Option<SignedDuration> {
    let doublings = times.len().checked_sub(ALLOWED)?.min(DOUBLINGS);
    Some((FIRST_DELAY * (1 << doublings)).min(LONGEST_DELAY))
}

/// Until when a revision with this cause has to wait, if it has to.
pub fn delay_of(pin: &Pin, cause: Cause, now: Timestamp) -> Option<Timestamp> {
    delayed_until(&pin.churn, now).filter(|_| counts(cause))
}

fn delayed_until(times: &[Timestamp], now: Timestamp) -> Option<Timestamp> {
    times.last()?.checked_add(delay(times)?).ok().filter(|until| *until > now)
}

/// Notes one more revision. `times` keeps the revisions of the last window, or all those of a loop that is going on.
pub fn note(times: &mut Vec<Timestamp>, now: Timestamp) {
    let looping =
        delay(times).zip(times.last()).is_some_and(|(delay, last)| now.duration_since(*last) < delay + WINDOW);
    if !looping {
        times.retain(|time| now.duration_since(*time) < WINDOW);
    }
    times.push(now);
    times.drain(..times.len().saturating_sub(ALLOWED + DOUBLINGS));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The minutes between revisions when one is wanted `gap` minutes after the last.
    fn gaps(gap: i64, count: usize) -> Vec<i64> {
        let (mut times, mut now) = (Vec::new(), Timestamp::UNIX_EPOCH);
        let mut revise = || {
            note(&mut times, now);
            let wanted = now + SignedDuration::from_mins(gap);
            let last = std::mem::replace(&mut now, delayed_until(&times, wanted).unwrap_or(wanted));
            now.duration_since(last).as_mins()
        };
        (0..count).map(|_| revise()).collect()
    }

    #[test]
    fn a_loop_is_slowed_by_doubling_up_to_an_hour() {
        assert_eq!(gaps(0, 13), [0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60, 60]);
    }

    #[test]
    fn a_slow_trickle_is_never_delayed() {
        assert_eq!(gaps(3, 30), [3; 30]);
    }

    #[test]
    fn a_quiet_spell_ends_the_loop() {
        let mut times = vec![Timestamp::UNIX_EPOCH; 7];
        let later = Timestamp::UNIX_EPOCH + SignedDuration::from_mins(15);
        note(&mut times, later);
        assert_eq!(delayed_until(&times, later), None);
    }
}
