//! Whether a window for upgrades is open, and when the next one opens.
//!
//! A window goes by the wall clock of its zone. So an hour that a change of the clocks repeats is in it twice, and an
//! hour that the change skips is not in it at all.

use jiff::{Timestamp, ToSpan, civil};

use crate::api::upgrades::Window;

/// A change of the clocks may skip a weekly window once, so the next one opens within this many days.
const DAYS_SEARCHED: usize = 16;

pub fn is_open(windows: &[Window], now: Timestamp) -> bool {
    windows.is_empty() || windows.iter().any(|window| covers(window, now))
}

/// None only if no window can be understood.
pub fn next_opening(windows: &[Window], now: Timestamp) -> Option<Timestamp> {
    let first =
        |window| possible_openings(window, now)?.into_iter().filter(|at| *at > now && covers(window, *at)).min();
    windows.iter().filter_map(first).min()
}

fn covers(window: &Window, time: Timestamp) -> bool {
    let (Ok((start, end)), Ok(zone)) = (window.minutes(), window.zone()) else { return false };
    let local = zone.to_datetime(time);
    let minute = i16::from(local.hour()) * 60 + i16::from(local.minute());
    let opens_on = |day: civil::Weekday| {
        window.days.is_empty() || window.days.iter().any(|own| *own as i8 == day.to_monday_zero_offset())
    };
    if start < end {
        return opens_on(local.weekday()) && (start..end).contains(&minute);
    }
    opens_on(local.weekday()) && minute >= start || opens_on(local.weekday().previous()) && minute < end
}

/// The moments at which the wall clock shows the window's start, or jumps.
fn possible_openings(window: &Window, now: Timestamp) -> Option<Vec<Timestamp>> {
    let ((start, _), zone) = window.minutes().ok().zip(window.zone().ok())?;
    let start = civil::Time::new((start / 60) as i8, (start % 60) as i8, 0, 0).ok()?;
    let days = zone.to_datetime(now).date().series(1.day()).take(DAYS_SEARCHED);
    let starts = days.map(|day| zone.to_ambiguous_timestamp(day.to_datetime(start)));
    let starts = starts.flat_map(|start| [start.earlier(), start.later()]).flatten();
    Some(starts.chain(zone.following(now).take(2).map(|jump| jump.timestamp())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(yaml: &str) -> Vec<Window> {
        vec![serde_yaml::from_str(yaml).unwrap()]
    }

    /// `open`, or when the next window opens.
    fn at(windows: &[Window], time: &str) -> String {
        let time = time.parse().unwrap();
        if is_open(windows, time) { "open".into() } else { next_opening(windows, time).unwrap().to_string() }
    }

    #[test]
    fn a_window_across_midnight_belongs_to_the_day_on_which_it_opens() {
        let weekend = window("{days: [Sat, Sun], start: '22:00', end: '02:00', timeZone: Europe/Berlin}");
        for (time, expected) in [
            ("2026-01-10T01:00+01:00", "2026-01-10T21:00:00Z"),
            ("2026-01-10T21:59:59+01:00", "2026-01-10T21:00:00Z"),
            ("2026-01-10T22:00+01:00", "open"),
            ("2026-01-11T01:59:59+01:00", "open"),
            ("2026-01-11T02:00+01:00", "2026-01-11T21:00:00Z"),
            ("2026-01-12T01:00+01:00", "open"),
            ("2026-01-12T22:30+01:00", "2026-01-17T21:00:00Z"),
        ] {
            assert_eq!(at(&weekend, time), expected, "{time}");
        }
    }

    #[test]
    fn a_whole_day_can_be_said_in_two_ways() {
        for end in ["24:00", "00:00"] {
            let monday = window(&format!("{{days: [Mon], start: '00:00', end: '{end}'}}"));
            assert_eq!(at(&monday, "2026-01-12T23:59:59Z"), "open");
            assert_eq!(at(&monday, "2026-01-13T00:00Z"), "2026-01-19T00:00:00Z");
        }
    }

    #[test]
    fn windows_follow_the_wall_clock_when_it_jumps() {
        let berlin = |start: &str, end: &str| {
            window(&format!("{{days: [Sun], start: '{start}', end: '{end}', timeZone: Europe/Berlin}}"))
        };
        // On 29 March 2026 the clocks go from 02:00 to 03:00, and on 25 October from 03:00 back to 02:00.
        assert_eq!(at(&berlin("02:30", "04:00"), "2026-03-28T12:00Z"), "2026-03-29T01:00:00Z");
        assert_eq!(at(&berlin("02:10", "02:50"), "2026-03-22T12:00Z"), "2026-04-05T00:10:00Z");
        assert_eq!(at(&berlin("01:00", "04:00"), "2026-03-29T02:00Z"), "2026-04-04T23:00:00Z");
        assert_eq!(at(&berlin("02:10", "02:50"), "2026-10-25T00:55Z"), "2026-10-25T01:10:00Z");
        assert_eq!(at(&berlin("01:00", "02:30"), "2026-10-25T00:45Z"), "2026-10-25T01:00:00Z");
        assert_eq!(at(&berlin("01:00", "04:00"), "2026-10-25T02:59Z"), "open");
    }

    #[test]
    fn a_window_that_cannot_be_understood_never_opens() {
        let nowhere = window("{start: '00:00', end: '24:00', timeZone: Mars/Olympus}");
        assert!(!is_open(&nowhere, Timestamp::UNIX_EPOCH));
        assert_eq!(next_opening(&nowhere, Timestamp::UNIX_EPOCH), None);
    }
}
