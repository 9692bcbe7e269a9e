//! Go's `time.Duration`.

use std::fmt;
use std::rc::Rc;

use crate::template::call::{Argument, Arguments, Method, Param};
use crate::template::error::Result;
use crate::template::value::{Object, Value};

pub const MICROSECOND: i64 = 1000;
pub const MILLISECOND: i64 = 1000 * MICROSECOND;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// A number of nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Duration(pub i64);

impl Duration {
    /// About 292 years either way is as far as it goes.
    pub fn saturating(nanoseconds: i128) -> Self {
        Self(i64::try_from(nanoseconds).unwrap_or(if nanoseconds < 0 { i64::MIN } else { i64::MAX }))
    }

    /// Reads `-1.5h` or `2h45m`. There is no unit above the hour.
    pub fn parse(text: &str) -> Option<Self> {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
        if rest == "0" {
            return Some(Self(0));
        }
        let mut total = 0_i128;
        loop {
            let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
            let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
            total += scaled(number, unit_length(unit)?)?;
            rest = tail;
            if rest.is_empty() {
                return i64::try_from(if text.starts_with('-') { -total } else { total }).ok().map(Self);
            }
        }
    }

    /// To the nearest multiple of `step`, halves away from zero.
    pub fn round(self, step: Self) -> Self {
        if step.0 <= 0 {
            return self;
        }
        let (length, step) = (i128::from(self.0), i128::from(step.0));
        Self::saturating((length + length.signum() * (step / 2)) / step * step)
    }

    /// To a multiple of `step`, towards zero.
    pub fn truncate(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0.max(1))
    }

    /// The largest unit that the duration exceeds, and how many of it fit: `2h`, `3mo`.
    pub fn rough(self) -> String {
        let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
        let length = self.0.saturating_abs();
        let unit = units.into_iter().find(|&(unit, _)| length > unit);
        unit.map_or_else(|| "0s".into(), |(unit, name)| format!("{}{name}", length / unit))
    }

    /// The length in this unit, with its fraction.
    pub fn count(self, unit: i64) -> f64 {
        (self.0 / unit) as f64 + (self.0 % unit) as f64 / unit as f64
    }
}

fn unit_length(name: &str) -> Option<i64> {
    Some(match name {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => MICROSECOND,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

/// A decimal number times `unit`.
fn scaled(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let whole: u64 = format!("0{whole}").parse().ok()?;
    let fraction: i128 = format!("{fraction:0<18.18}").parse().ok()?;
    Some(i128::from(whole) * i128::from(unit) + fraction * i128::from(unit) / 10_i128.pow(18))
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let length = i128::from(self.0).abs();
        let [hours, minutes] = [HOUR, MINUTE].map(|unit| length / i128::from(unit));
        if self.0 < 0 {
            f.write_str("-")?;
        }
        if hours > 0 {
            write!(f, "{hours}h")?;
        }
        if minutes > 0 {
            write!(f, "{}m", minutes % 60)?;
        }
        let (unit, places) = match length {
            1..1_000 => ("ns", 0),
            1_000..1_000_000 => ("\u{b5}s", 3),
            1_000_000..1_000_000_000 => ("ms", 6),
            _ => ("s", 9),
        };
        let digits = format!("{:01$}", length % i128::from(MINUTE), places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let fraction = fraction.trim_end_matches('0');
        write!(f, "{whole}{}{fraction}{unit}", if fraction.is_empty() { "" } else { "." })
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Self {
        Value::object(duration)
    }
}

impl Argument for Duration {
    const PARAM: Param = Param::Int64;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        match arguments.next().unwrap_or_default() {
            Value::Int64(literal) => Ok(Self(literal)),
            other => other.expect_object("time.Duration").copied(),
        }
    }
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        "time.Duration"
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int64(self.0))
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        let this = *self;
        Some(match name {
            "String" => Method::new(move || this.to_string()),
            "Hours" => Method::new(move || this.count(HOUR)),
            "Minutes" => Method::new(move || this.count(MINUTE)),
            "Seconds" => Method::new(move || this.count(SECOND)),
            "Milliseconds" => Method::new(move || this.0 / MILLISECOND),
            "Microseconds" => Method::new(move || this.0 / MICROSECOND),
            "Nanoseconds" => Method::new(move || this.0),
            "Abs" => Method::new(move || Self(this.0.saturating_abs())),
            "Round" => Method::new(move |step: Self| this.round(step)),
            "Truncate" => Method::new(move |step: Self| this.truncate(step)),
            _ => return None,
        })
    }

    fn string(&self) -> Option<String> {
        Some(self.to_string())
    }
}
