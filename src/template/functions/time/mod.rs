//! Dates and durations.
//!
//! The clock is the render's, and the local zone is always UTC: replicas of the operator, and `evenkeel diff` on a
//! laptop, have to render the same bytes.

mod conversions;
mod duration;
mod layout;
mod methods;
mod moment;

use jiff::tz::TimeZone;

pub(super) use self::duration::DAY;
use self::duration::{Duration, SECOND};
pub(super) use self::moment::{Moment, RFC_3339};
use crate::template::context::Context;
use crate::template::error::{Error, Result};
use crate::template::functions::library::Library;
use crate::template::value::Value;

const HTML_DATE: &str = "2006-01-02";

pub(super) fn register(library: &mut Library) {
    library.add("now", |context: &mut Context| now(context));
    library.add("date", |context: &mut Context, layout: String, time: Value| show(context, &layout, &time, ""));
    library.add("htmlDate", |context: &mut Context, time: Value| show(context, HTML_DATE, &time, ""));
    library.add("htmlDateInZone", |context: &mut Context, time: Value, zone: String| {
        show(context, HTML_DATE, &time, &zone)
    });
    for [in_zone, modify, must_modify] in
        [["dateInZone", "dateModify", "mustDateModify"], ["date_in_zone", "date_modify", "must_date_modify"]]
    {
        library.add(in_zone, |context: &mut Context, layout: String, time: Value, zone: String| {
            show(context, &layout, &time, &zone)
        });
        library.add(modify, |change: String, time: Moment| time.add(Duration::parse(&change).unwrap_or_default()));
        library.add(must_modify, |change: String, time: Moment| {
            time.add(Duration::parse(&change).ok_or_else(|| Error::new("time: invalid duration"))?)
        });
    }
    library.add("toDate", |layout: String, text: String| layout::parse(&layout, &text).unwrap_or_else(Moment::zero));
    library.add("mustToDate", |layout: String, text: String| {
        layout::parse(&layout, &text).ok_or_else(|| Error::new("the text is no time in the given layout"))
    });
    library.add("unixEpoch", |time: Moment| time.unix(SECOND).to_string());
    library.add("ago", |context: &mut Context, time: Value| {
        moment_or_now(context, &time).map(|time| now(context).since(&time).round(Duration(SECOND)).to_string())
    });
    library.add("duration", duration_of_seconds);
    library.add("durationRound", rough_duration);
    conversions::register(library);
}

fn now(context: &Context) -> Moment {
    Moment::utc(context.now())
}

/// Sprig takes anything but a time or an integer as the present: also a number from a values file, which is a float.
fn moment_or_now(context: &Context, value: &Value) -> Result<Moment> {
    match value {
        Value::Int(seconds) | Value::Int64(seconds) => Moment::from_unix(*seconds),
        other => Ok(other.downcast().cloned().unwrap_or_else(|| now(context))),
    }
}

/// An unknown zone is UTC, and so is one spelt in the wrong case.
fn show(context: &Context, layout: &str, time: &Value, zone: &str) -> Result<String> {
    let named = if zone.is_empty() { None } else { TimeZone::get(zone).ok() };
    let zone = named.filter(|named| named.iana_name() == Some(zone)).unwrap_or(TimeZone::UTC);
    Moment::new(moment_or_now(context, time)?.at(), zone).format(layout)
}

fn duration_of_seconds(seconds: Value) -> String {
    let seconds = match seconds {
        Value::Int64(seconds) => seconds,
        Value::String(text) => text.text().parse().unwrap_or(0),
        _ => 0,
    };
    Duration(seconds.wrapping_mul(SECOND)).to_string()
}

fn rough_duration(context: &mut Context, value: Value) -> String {
    let duration = match value {
        Value::Int64(nanoseconds) => Some(Duration(nanoseconds)),
        Value::String(text) => Duration::parse(&text.text()),
        other => other.downcast().map(|time| now(context).since(time)),
    };
    duration.unwrap_or_default().rough()
}
