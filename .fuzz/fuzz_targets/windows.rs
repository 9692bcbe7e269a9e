//! No windows cause a panic at any time, and valid ones that are closed do open at the time that status would give.
//!
//! The input is a time in RFC 3339 on one line, and then the field `upgrades` as YAML.
#![no_main]

use evenkeel::fuzzing::{Upgrades, read, windows};
use jiff::Timestamp;

/// The seconds from 1970 to 2200. The operator's clock is within them.
const PLAUSIBLE: std::ops::Range<i64> = 0..7_258_118_400;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((time, yaml)) = text.split_once('\n') else { return };
    let Ok(now) = time.parse::<Timestamp>() else { return };
    let Some(upgrades) = read(yaml).ok().and_then(|value| serde_json::from_value::<Upgrades>(value).ok()) else {
        return;
    };
    let (is_open, next) = (windows::is_open(&upgrades.windows, now), windows::next_opening(&upgrades.windows, now));
    if upgrades.check().is_ok() && !is_open && PLAUSIBLE.contains(&now.as_second()) {
        let next = next.expect("a valid window opens");
        assert!(next > now && windows::is_open(&upgrades.windows, next));
    }
});
