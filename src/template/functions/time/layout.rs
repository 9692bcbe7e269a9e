//! Go's time layouts, which spell a format by showing how `Mon Jan 2 15:04:05 MST 2006` looks in it.

use std::fmt::Write;

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use super::moment::{MONTHS, Moment, WEEKDAYS};

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    None,
    Zeros,
    Spaces,
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Literal(char),
    /// With the most digits that it has.
    Number(Unit, Padding, usize),
    MonthName(Length),
    WeekdayName(Length),
    /// The words for before and after noon.
    Meridiem([&'static str; 2]),
    ZoneName,
    /// As written: `-07:00`, `Z0700`.
    Offset(&'a str),
    /// As written: `.000` keeps trailing zeros, `,999` drops them.
    Fraction(&'a str),
}

#[derive(Clone, Copy)]
enum Length {
    Full,
    Short,
}

impl Length {
    fn of(self, name: &'static str) -> &'static str {
        match self {
            Self::Full => name,
            Self::Short => &name[..3],
        }
    }
}

/// Where one spelling starts another, the longer comes first.
const SPELLINGS: [(&str, Piece); 23] = [
    ("January", Piece::MonthName(Length::Full)),
    ("Jan", Piece::MonthName(Length::Short)),
    ("Monday", Piece::WeekdayName(Length::Full)),
    ("Mon", Piece::WeekdayName(Length::Short)),
    ("MST", Piece::ZoneName),
    ("PM", Piece::Meridiem(["AM", "PM"])),
    ("pm", Piece::Meridiem(["am", "pm"])),
    ("2006", Piece::Number(Unit::Year, Padding::Zeros, 4)),
    ("002", Piece::Number(Unit::DayOfYear, Padding::Zeros, 3)),
    ("__2", Piece::Number(Unit::DayOfYear, Padding::Spaces, 3)),
    ("_2", Piece::Number(Unit::Day, Padding::Spaces, 2)),
    ("01", Piece::Number(Unit::Month, Padding::Zeros, 2)),
    ("02", Piece::Number(Unit::Day, Padding::Zeros, 2)),
    ("03", Piece::Number(Unit::Hour12, Padding::Zeros, 2)),
    ("04", Piece::Number(Unit::Minute, Padding::Zeros, 2)),
    ("05", Piece::Number(Unit::Second, Padding::Zeros, 2)),
    ("06", Piece::Number(Unit::ShortYear, Padding::Zeros, 2)),
    ("15", Piece::Number(Unit::Hour, Padding::Zeros, 2)),
    ("1", Piece::Number(Unit::Month, Padding::None, 2)),
    ("2", Piece::Number(Unit::Day, Padding::None, 2)),
    ("3", Piece::Number(Unit::Hour12, Padding::None, 2)),
    ("4", Piece::Number(Unit::Minute, Padding::None, 2)),
    ("5", Piece::Number(Unit::Second, Padding::None, 2)),
];

fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> + Clone {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let (length, piece) = leading_piece(layout).unwrap_or((first.len_utf8(), Piece::Literal(first)));
        layout = layout.get(length..)?;
        Some(piece)
    })
}

fn leading_piece(layout: &str) -> Option<(usize, Piece<'_>)> {
    if let Some(rest) = layout.strip_prefix(['-', 'Z']) {
        let shape = ["070000", "07:00:00", "0700", "07:00", "07"].into_iter().find(|shape| rest.starts_with(shape))?;
        return Some((shape.len() + 1, Piece::Offset(layout.get(..=shape.len())?)));
    }
    if let Some(rest) = layout.strip_prefix(['.', ',']) {
        let digits = leading_digits(rest);
        let uniform = |digit| !digits.is_empty() && digits.bytes().all(|each| each == digit);
        let written = layout.get(..=digits.len())?;
        return (uniform(b'0') || uniform(b'9')).then_some((written.len(), Piece::Fraction(written)));
    }
    let (spelling, piece) = SPELLINGS.into_iter().find(|(spelling, _)| layout.starts_with(spelling))?;
    let starts_a_word =
        matches!(spelling, "Jan" | "Mon") && layout.as_bytes().get(3).is_some_and(u8::is_ascii_lowercase);
    (!starts_a_word && !layout.starts_with("_2006")).then_some((spelling.len(), piece))
}

fn leading_digits(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default()
}

pub fn format(moment: &Moment, layout: &str) -> String {
    let time = moment.zoned();
    let mut out = String::new();
    for piece in pieces(layout) {
        let _ = match piece {
            Piece::Literal(c) => out.write_char(c),
            Piece::Number(unit, padding, width) => match (number(moment, unit), padding) {
                (number, Padding::None) => write!(out, "{number}"),
                (number, Padding::Spaces) => write!(out, "{number:width$}"),
                (number, Padding::Zeros) => write!(out, "{number:00$}", width + usize::from(number < 0)),
            },
            Piece::MonthName(length) => out.write_str(length.of(moment.month_name())),
            Piece::WeekdayName(length) => out.write_str(length.of(moment.weekday_name())),
            Piece::Meridiem([before, after]) => out.write_str(if time.hour() < 12 { before } else { after }),
            Piece::ZoneName => match moment.zone_abbreviation() {
                Some(name) => out.write_str(&name),
                None => out.write_str(&format_offset(time.offset(), "-0700")),
            },
            Piece::Offset(shape) => out.write_str(&format_offset(time.offset(), shape)),
            Piece::Fraction(shape) => {
                let (mark, digits) = shape.split_at(1);
                let full = format!("{mark}{:.1$}", format!("{:09}", time.subsec_nanosecond()), digits.len().min(9));
                let short = full.trim_end_matches('0').trim_end_matches(mark);
                out.write_str(if digits.starts_with('9') { short } else { &full })
            }
        };
    }
    out
}

fn number(moment: &Moment, unit: Unit) -> i16 {
    let time = moment.zoned();
    match unit {
        Unit::Year => time.year(),
        Unit::ShortYear => time.year().max(0) % 100,
        Unit::Month => time.month().into(),
        Unit::Day => time.day().into(),
        Unit::DayOfYear => time.day_of_year(),
        Unit::Hour => time.hour().into(),
        Unit::Hour12 => ((time.hour() + 11) % 12 + 1).into(),
        Unit::Minute => time.minute().into(),
        Unit::Second => time.second().into(),
    }
}

/// The seconds in each field of an offset of this shape, and what goes before the field.
fn offset_fields(shape: &str) -> impl Iterator<Item = (i32, &'static str)> {
    let colon = if shape.contains(':') { ":" } else { "" };
    [(3600, ""), (60, colon), (1, colon)].into_iter().take(shape.bytes().filter(u8::is_ascii_digit).count() / 2)
}

fn format_offset(offset: Offset, shape: &str) -> String {
    if offset == Offset::UTC && shape.starts_with('Z') {
        return "Z".into();
    }
    let mut out = String::from(if offset.is_negative() { '-' } else { '+' });
    for (seconds, before) in offset_fields(shape) {
        let _ = write!(out, "{before}{:02}", offset.seconds().abs() / seconds % 60);
    }
    out
}

/// Reads `text`, which must follow `layout` to its end. With no zone in it, the time is in UTC.
pub fn parse(layout: &str, text: &str) -> Option<Moment> {
    let mut reading = Reading { rest: text, ..Reading::default() };
    let mut pieces = pieces(layout).peekable();
    while let Some(piece) = pieces.next() {
        match piece {
            // A run of spaces stands for any other.
            Piece::Literal(' ') => {
                while pieces.next_if(|next| matches!(next, Piece::Literal(' '))).is_some() {}
                reading.spaces()?;
            }
            Piece::Number(Unit::Second, ..) => {
                reading.piece(piece)?;
                let next = pieces.clone().find(|next| !matches!(next, Piece::Literal(_)));
                if !matches!(next, Some(Piece::Fraction(_))) {
                    reading.fraction();
                }
            }
            _ => reading.piece(piece)?,
        }
    }
    reading.finish()
}

#[derive(Default)]
struct Reading<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
    afternoon: Option<bool>,
    offset: Option<i32>,
    zone_name: Option<&'a str>,
}

impl<'a> Reading<'a> {
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i16> {
        let length = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        self.take(length).filter(|_| length >= least)?.parse().ok()
    }

    fn spaces(&mut self) -> Option<()> {
        (self.rest.is_empty() || self.rest.starts_with(' ')).then(|| self.rest = self.rest.trim_start_matches(' '))
    }

    /// The position of the name that comes next, in either case.
    fn name(&mut self, names: &[&'static str], length: Length) -> Option<i8> {
        let comes_next = |name: &str| self.rest.get(..name.len()).is_some_and(|text| text.eq_ignore_ascii_case(name));
        let (position, name) = (0..).zip(names).find(|(_, name)| comes_next(length.of(name)))?;
        self.take(length.of(name).len()).map(|_| position)
    }

    fn piece(&mut self, piece: Piece) -> Option<()> {
        match piece {
            Piece::Literal(c) => self.rest = self.rest.strip_prefix(c)?,
            Piece::Number(unit, padding, width) => self.number(unit, padding, width)?,
            Piece::MonthName(length) => self.month = Some(self.name(&MONTHS, length)? + 1),
            Piece::WeekdayName(length) => _ = self.name(&WEEKDAYS, length)?,
            Piece::Meridiem(words) => {
                let word = self.take(2)?;
                self.afternoon = Some(words.iter().position(|&known| known == word)? == 1);
            }
            Piece::ZoneName => self.zone_name = Some(self.take(zone_name_length(self.rest)?)?),
            Piece::Offset(shape) => self.offset = Some(self.offset(shape)?),
            Piece::Fraction(shape) if shape.ends_with('9') => _ = self.fraction(),
            Piece::Fraction(shape) => {
                let mut exact = Self { rest: self.take(shape.len())?, ..Self::default() };
                exact.fraction().filter(|()| exact.rest.is_empty())?;
                self.nanosecond = exact.nanosecond;
            }
        }
        Some(())
    }

    fn number(&mut self, unit: Unit, padding: Padding, width: usize) -> Option<()> {
        if padding == Padding::Spaces {
            (1..width).for_each(|_| self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest));
        }
        let number = self.digits(if padding == Padding::Zeros && unit != Unit::Hour { width } else { 1 }, width)?;
        let at_most = |most| i8::try_from(number).ok().filter(|&number| number <= most);
        match unit {
            Unit::Year => self.year = number,
            Unit::ShortYear => self.year = number + if number < 69 { 2000 } else { 1900 },
            Unit::Month => self.month = Some(at_most(12)?),
            Unit::Day => self.day = Some(at_most(31)?),
            Unit::DayOfYear => self.day_of_year = Some(number),
            Unit::Hour => self.hour = at_most(23)?,
            Unit::Hour12 => self.hour = at_most(12)?,
            Unit::Minute => self.minute = at_most(59)?,
            Unit::Second => self.second = at_most(59)?,
        }
        Some(())
    }

    /// Takes a fraction of a second of any length, if one comes next.
    fn fraction(&mut self) -> Option<()> {
        let digits = Some(leading_digits(self.rest.strip_prefix(['.', ','])?)).filter(|digits| !digits.is_empty())?;
        self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
        self.take(digits.len() + 1).map(drop)
    }

    fn offset(&mut self, shape: &str) -> Option<i32> {
        let sign = match self.take(1)? {
            "Z" if shape.starts_with('Z') => return Some(0),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let mut total = 0;
        for (seconds, before) in offset_fields(shape) {
            self.rest = self.rest.strip_prefix(before)?;
            let most = if seconds == 3600 { 24 } else { 60 };
            total += seconds * i32::from(self.digits(2, 2).filter(|&count| count <= most)?);
        }
        Some(sign * total)
    }

    fn date(&self) -> Option<Date> {
        let Some(day_of_year) = self.day_of_year else {
            return Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok();
        };
        let date = Date::new(self.year, 1, 1).ok()?.with().day_of_year(day_of_year).build().ok()?;
        let agrees =
            self.month.is_none_or(|month| month == date.month()) && self.day.is_none_or(|day| day == date.day());
        agrees.then_some(date)
    }

    fn finish(self) -> Option<Moment> {
        let hour = self.afternoon.map_or(self.hour, |afternoon| match (afternoon, self.hour) {
            (true, hour @ ..12) => hour + 12,
            (false, 12) => 0,
            (_, hour) => hour,
        });
        let clock = jiff::civil::Time::new(hour, self.minute, self.second, self.nanosecond).ok()?;
        let wall = self.date().filter(|_| self.rest.is_empty())?.to_datetime(clock);
        let name = self.zone_name.filter(|&name| name != "UTC");
        let written = if name == self.zone_name { self.offset.unwrap_or(0) } else { 0 };
        let at = Offset::from_seconds(written).ok()?.to_timestamp(wall).ok()?;
        if written == 0 && name.is_none() {
            return Some(Moment::new(at, TimeZone::UTC));
        }
        // Go reads a time whose zone has only a name as UTC, and then shows it in `GMT+3` three hours later.
        let hours = name.and_then(|name| name.strip_prefix("GMT")?.parse::<i32>().ok());
        let shown = self.offset.or(hours.map(|hours| hours * 3600)).unwrap_or(0);
        Some(Moment::with_offset(at, Offset::from_seconds(shown).ok()?, name))
    }
}

/// Zone names have no grammar. These are the shapes that Go accepts.
fn zone_name_length(text: &str) -> Option<usize> {
    let signed_hours = |text: &str| {
        let digits = leading_digits(text.strip_prefix(['+', '-'])?);
        digits.parse::<u8>().is_ok_and(|hours| hours <= 23).then_some(digits.len() + 1)
    };
    if let Some(rest) = text.strip_prefix("GMT") {
        return Some(3 + signed_hours(rest).unwrap_or(0));
    }
    if let Some(name) = ["UTC", "ChST", "MeST", "WITA"].iter().find(|name| text.starts_with(*name)) {
        return Some(name.len());
    }
    match text.bytes().take_while(u8::is_ascii_uppercase).count() {
        3 => Some(3),
        length @ (4 | 5) => text.get(..length)?.ends_with('T').then_some(length),
        _ => signed_hours(text),
    }
}
