//! Durations as people and Go programs write them.

use std::time::Duration;

/// Durations are cut to this, which is longer than anyone means and short enough to add to any time.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// Reads a duration such as `90s` or `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parsed = text.parse::<jiff::SignedDuration>().ok().and_then(|signed| Duration::try_from(signed).ok());
    parsed
        .map(|duration| duration.min(LONGEST))
        .ok_or_else(|| format!("{text:?} is not a duration such as 90s or 1h30m"))
}

/// Reads a duration as Go does, which takes its parts in any order, each with a fraction.
pub fn go_duration(text: &str) -> Result<Duration, String> {
    let starts = text.char_indices().filter(|(at, c)| c.is_ascii_digit() && text[..*at].ends_with(['h', 'm', 's']));
    let cuts: Vec<usize> = [0].into_iter().chain(starts.map(|(at, _)| at)).chain([text.len()]).collect();
    let parts = cuts.windows(2).take(8).map(|cut| parse_duration(&text[cut[0]..cut[1]]));
    parts.sum()
}

/// Writes a duration as Go does: `10m0s`, `1.5s`, `250ms`.
pub fn go_duration_text(duration: Duration) -> String {
    let with_fraction = |nanoseconds: u128, digits: usize| {
        let unit = 10_u128.pow(digits as u32);
        let text = format!("{}.{:0digits$}", nanoseconds / unit, nanoseconds % unit);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let seconds = with_fraction(duration.as_nanos() % 60_000_000_000, 9);
    match (duration.as_secs() / 3600, duration.as_secs() / 60 % 60, duration.as_nanos()) {
        (_, _, nanoseconds @ 1..1000) => format!("{nanoseconds}ns"),
        (_, _, nanoseconds @ 1000..1_000_000) => format!("{}µs", with_fraction(nanoseconds, 3)),
        (_, _, nanoseconds @ 1_000_000..1_000_000_000) => format!("{}ms", with_fraction(nanoseconds, 6)),
        (0, 0, _) => format!("{seconds}s"),
        (0, minutes, _) => format!("{minutes}m{seconds}s"),
        (hours, minutes, _) => format!("{hours}h{minutes}m{seconds}s"),
    }
}
