//! The functions on durations that Helm has had since 4.3. All but `mustToDuration` take a bad value as zero.

use super::duration::{Duration, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};
use crate::template::error::Error;
use crate::template::functions::library::Library;
use crate::template::literal;
use crate::template::value::Value;

pub(super) fn register(library: &mut Library) {
    library.add("mustToDuration", |value: Value| {
        read(&value).ok_or_else(|| Error::new("the value is neither a duration nor a number of seconds that fits one"))
    });
    for (name, unit) in
        [("durationNanoseconds", 1), ("durationMicroseconds", MICROSECOND), ("durationMilliseconds", MILLISECOND)]
    {
        library.add(name, move |value: Value| or_zero(&value).0 / unit);
    }
    for (name, unit) in [("durationSeconds", SECOND), ("durationMinutes", MINUTE), ("durationHours", HOUR)] {
        library.add(name, move |value: Value| or_zero(&value).count(unit));
    }
    // Each division rounds, so these two start from the hours to print the same last digit as Helm.
    library.add("durationDays", |value: Value| or_zero(&value).count(HOUR) / 24.0);
    library.add("durationWeeks", |value: Value| or_zero(&value).count(HOUR) / 24.0 / 7.0);
    library.add("durationRoundTo", |value: Value, step: Value| or_zero(&value).round(or_zero(&step)));
    library.add("durationTruncateTo", |value: Value, step: Value| or_zero(&value).truncate(or_zero(&step)));
}

fn or_zero(value: &Value) -> Duration {
    read(value).unwrap_or_default()
}

/// A duration, a text such as `1h30m`, or a number of seconds, which may be in a text.
fn read(value: &Value) -> Option<Duration> {
    let of_seconds = |seconds: f64| {
        let nanoseconds = seconds * SECOND as f64;
        (nanoseconds.abs() <= i64::MAX as f64).then_some(Duration(nanoseconds as i64))
    };
    match value {
        Value::Float(seconds) => of_seconds(*seconds),
        Value::String(text) => {
            let text = text.text();
            Duration::parse(text.trim()).or_else(|| of_seconds(literal::float(text.trim())?))
        }
        other => other.downcast().copied().or_else(|| {
            let seconds = i64::try_from(other.as_integer()?).ok()?;
            seconds.checked_mul(SECOND).map(Duration)
        }),
    }
}
