//! Go's `time.Time`, for the years -9999 to 9999.

use std::rc::Rc;

use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, Zoned};

use super::duration::Duration;
use crate::template::error::{Error, Result};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";
/// The start of the year 1.
pub const ZERO: Timestamp = Timestamp::constant(-62_135_596_800, 0);

#[derive(Clone)]
pub struct Moment {
    zoned: Zoned,
    /// What a zone that is only an offset was called in the text that it came from.
    zone_name: Option<Rc<str>>,
}

pub fn out_of_range<E>(_: E) -> Error {
    Error::new("the time is outside the years -9999 to 9999")
}

impl Moment {
    pub fn new(at: Timestamp, zone: TimeZone) -> Self {
        Self { zoned: at.to_zoned(zone), zone_name: None }
    }

    pub fn utc(at: Timestamp) -> Self {
        Self::new(at, TimeZone::UTC)
    }

    pub fn with_offset(at: Timestamp, offset: Offset, name: Option<&str>) -> Self {
        Self { zoned: at.to_zoned(offset.to_time_zone()), zone_name: name.map(Rc::from) }
    }

    pub fn from_unix(seconds: i64) -> Result<Self> {
        Timestamp::from_second(seconds).map(Self::utc).map_err(out_of_range)
    }

    /// What Go gives where it has no time to give.
    pub fn zero() -> Self {
        Self::utc(ZERO)
    }

    pub fn zoned(&self) -> &Zoned {
        &self.zoned
    }

    pub fn at(&self) -> Timestamp {
        self.zoned.timestamp()
    }

    /// Whole units of this many nanoseconds since 1970, rounded down.
    pub fn unix(&self, unit: i64) -> i64 {
        self.at().as_nanosecond().div_euclid(unit.into()) as i64
    }

    pub fn month_name(&self) -> &'static str {
        MONTHS[usize::from(self.zoned.month().unsigned_abs()) - 1]
    }

    pub fn weekday_name(&self) -> &'static str {
        WEEKDAYS[usize::from(self.zoned.weekday().to_sunday_zero_offset().unsigned_abs())]
    }

    pub fn zone_abbreviation(&self) -> Option<String> {
        let zone = self.zoned.time_zone();
        let known = || zone.iana_name().map(|_| zone.to_offset_info(self.at()).abbreviation().to_owned());
        self.zone_name.as_deref().map(String::from).or_else(known)
    }

    pub fn add(&self, duration: Duration) -> Result<Self> {
        self.shifted(duration.0.into())
    }

    pub fn since(&self, earlier: &Self) -> Duration {
        Duration::saturating(self.at().as_nanosecond() - earlier.at().as_nanosecond())
    }

    fn shifted(&self, nanoseconds: i128) -> Result<Self> {
        let at = Timestamp::from_nanosecond(self.at().as_nanosecond() + nanoseconds).map_err(out_of_range)?;
        Ok(Self { zoned: at.to_zoned(self.zoned.time_zone().clone()), ..self.clone() })
    }

    /// Down to a multiple of `step` since the year 1, after going forward by `bias`.
    pub fn aligned(&self, step: Duration, bias: i64) -> Result<Self> {
        let bias = i128::from(bias.max(0));
        let elapsed = self.at().as_nanosecond() - ZERO.as_nanosecond() + bias;
        self.shifted(bias - elapsed.rem_euclid(step.0.max(1).into()))
    }

    /// Days past a month's end run on into the next: a month after 31 January is in March.
    pub fn add_date(&self, years: i64, months: i64, days: i64) -> Result<Self, jiff::Error> {
        let month = self.zoned.date().first_of_month().checked_add(Span::new().try_years(years)?)?;
        let month = month.checked_add(Span::new().try_months(months)?)?;
        let date = month.checked_add(Span::new().try_days(days.saturating_add(i64::from(self.zoned.day()) - 1))?)?;
        let zoned = date.to_datetime(self.zoned.time()).to_zoned(self.zoned.time_zone().clone())?;
        Ok(Self { zoned, ..self.clone() })
    }
}
