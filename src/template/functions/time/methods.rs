//! A time as templates see it: its methods, and how it prints.

use std::rc::Rc;

use super::duration::{Duration, SECOND};
use super::layout;
use super::moment::{Moment, RFC_3339, ZERO, out_of_range};
use crate::template::budget;
use crate::template::call::{Argument, Arguments, Int, Method, Param};
use crate::template::error::Result;
use crate::template::value::{Object, Value};

impl Moment {
    pub fn format(&self, layout: &str) -> Result<String> {
        // No piece of a layout grows to more than three times its length.
        budget::reserve(layout.len() * 3).map(|()| layout::format(self, layout))
    }

    /// What a method without arguments returns.
    fn property(&self, name: &str) -> Option<Value> {
        let time = self.zoned();
        let named = |type_name, number: i8, name| Value::object(Named { type_name, number: number.into(), name });
        Some(match name {
            "Year" => Value::Int(time.year().into()),
            "Month" => named("time.Month", time.month(), self.month_name()),
            "Day" => Value::Int(time.day().into()),
            "Weekday" => named("time.Weekday", time.weekday().to_sunday_zero_offset(), self.weekday_name()),
            "YearDay" => Value::Int(time.day_of_year().into()),
            "Hour" => Value::Int(time.hour().into()),
            "Minute" => Value::Int(time.minute().into()),
            "Second" => Value::Int(time.second().into()),
            "Nanosecond" => Value::Int(time.subsec_nanosecond().into()),
            "Unix" => self.unix(SECOND).into(),
            "UnixMilli" => self.unix(1_000_000).into(),
            "UnixMicro" => self.unix(1000).into(),
            "UnixNano" => self.unix(1).into(),
            "IsZero" => (self.at() == ZERO).into(),
            "UTC" | "Local" => Self::utc(self.at()).into(),
            "String" => self.string()?.into(),
            _ => return None,
        })
    }
}

impl From<Moment> for Value {
    fn from(moment: Moment) -> Self {
        Value::object(moment)
    }
}

impl Argument for Moment {
    const PARAM: Param = Param::Any;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.next().unwrap_or_default().expect_object("time.Time").cloned()
    }
}

impl Object for Moment {
    fn type_name(&self) -> &'static str {
        "time.Time"
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        Some(match name {
            "Format" => Method::new(move |layout: String| self.format(&layout)),
            "Add" => Method::new(move |duration: Duration| self.add(duration)),
            "AddDate" => Method::new(move |years: Int, months: Int, days: Int| {
                self.add_date(years.0, months.0, days.0).map_err(out_of_range)
            }),
            "Sub" => Method::new(move |other: Self| self.since(&other)),
            "Truncate" => Method::new(move |step: Duration| self.aligned(step, 0)),
            "Round" => Method::new(move |step: Duration| self.aligned(step, step.0 / 2)),
            "Before" => Method::new(move |other: Self| self.at() < other.at()),
            "After" => Method::new(move |other: Self| self.at() > other.at()),
            "Equal" => Method::new(move |other: Self| self.at() == other.at()),
            "Compare" => Method::new(move |other: Self| Int(self.at().cmp(&other.at()) as i64)),
            _ => {
                let value = self.property(name)?;
                Method::new(move || value.clone())
            }
        })
    }

    fn string(&self) -> Option<String> {
        Some(layout::format(self, "2006-01-02 15:04:05.999999999 -0700 MST"))
    }

    fn marshal(&self) -> Option<Value> {
        Some(layout::format(self, RFC_3339).into())
    }
}

/// A month or a weekday: a number that prints as its name.
struct Named {
    type_name: &'static str,
    number: i64,
    name: &'static str,
}

impl Object for Named {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int(self.number))
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        (name == "String").then(|| Method::new(move || self.name))
    }

    fn string(&self) -> Option<String> {
        Some(self.name.into())
    }
}
