//! Conversion to numbers, arithmetic and sequences. What can't be converted counts as 0, and integers wrap around.

use super::decimal::Decimal;
use super::library::Library;
use crate::template::call::{Int, Rest};
use crate::template::error::{Error, Result};
use crate::template::value::{List, ListType, Value, room_for};
use crate::template::{budget, format, literal};

pub(super) fn register(library: &mut Library) {
    library.add("int", |value: Value| Int(to_int(&value)));
    library.add("int64", |value: Value| to_int(&value));
    library.add("float64", |value: Value| to_float(&value));
    library.add("atoi", atoi);
    library.add("toDecimal", |value: Value| Ok(i64::from_str_radix(&format::display(&value)?.text(), 8).unwrap_or(0)));

    library.add("add1", |a: Value| to_int(&a).wrapping_add(1));
    library.add("add", |rest: Rest<Value>| fold_ints(Value::Nil, rest, i64::wrapping_add));
    library.add("sub", |a: Value, b: Value| to_int(&a).wrapping_sub(to_int(&b)));
    library.add("mul", |a: Value, rest: Rest<Value>| fold_ints(a, rest, i64::wrapping_mul));
    library.add("div", |a: Value, b: Value| divisor(&b).map(|b| to_int(&a).wrapping_div(b)));
    library.add("mod", |a: Value, b: Value| divisor(&b).map(|b| to_int(&a).wrapping_rem(b)));
    library.add("max", |a: Value, rest: Rest<Value>| fold_ints(a, rest, i64::max));
    library.add("biggest", |a: Value, rest: Rest<Value>| fold_ints(a, rest, i64::max));
    library.add("min", |a: Value, rest: Rest<Value>| fold_ints(a, rest, i64::min));

    library.add("add1f", |a: Value| fold_decimals(a, Rest(vec![Value::Int(1)]), Decimal::add));
    library.add("addf", |rest: Rest<Value>| fold_decimals(Value::Nil, rest, Decimal::add));
    library.add("subf", |a: Value, rest: Rest<Value>| fold_decimals(a, rest, Decimal::subtract));
    library.add("mulf", |a: Value, rest: Rest<Value>| fold_decimals(a, rest, Decimal::multiply));
    library.add("divf", |a: Value, rest: Rest<Value>| fold_decimals(a, rest, Decimal::divide));
    library.add("maxf", |a: Value, rest: Rest<Value>| extreme(a, rest, 1.0));
    library.add("minf", |a: Value, rest: Rest<Value>| extreme(a, rest, -1.0));
    library.add("floor", |a: Value| to_float(&a).floor());
    library.add("ceil", |a: Value| to_float(&a).ceil());
    library.add("round", round);

    library.add("until", |Int(stop)| int_list(0, stop, if stop < 0 { -1 } else { 1 }));
    library.add("untilStep", |Int(start), Int(stop), Int(step)| int_list(start, stop, step));
    library.add("seq", seq);
}

pub fn to_int(value: &Value) -> i64 {
    match value {
        Value::Bool(value) => (*value).into(),
        // Out of range, this is what Go gives on amd64.
        Value::Float(value) if value.is_nan() || *value >= i64::MAX as f64 => i64::MIN,
        Value::Float(value) => *value as i64,
        Value::String(text) => {
            let text = text.text();
            let is_zeros = |fraction: &str| !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0');
            let whole =
                text.rsplit_once('.').filter(|(_, fraction)| is_zeros(fraction)).map_or(&*text, |(whole, _)| whole);
            literal::integer(whole).and_then(|wide| wide.try_into().ok()).unwrap_or(0)
        }
        _ if value.type_name() == "time.Duration" => 0,
        _ => value.as_integer().unwrap_or(0) as i64,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(value) => *value,
        Value::Uint64(value) => *value as f64,
        Value::String(text) => literal::float(&text.text()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn atoi(text: String) -> Int {
    Int(text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    }))
}

fn divisor(value: &Value) -> Result<i64> {
    Some(to_int(value)).filter(|&divisor| divisor != 0).ok_or_else(|| Error::new("integer divide by zero"))
}

fn fold_ints(first: Value, Rest(rest): Rest<Value>, combine: fn(i64, i64) -> i64) -> i64 {
    rest.iter().map(to_int).fold(to_int(&first), combine)
}

fn fold_decimals(
    first: Value,
    Rest(rest): Rest<Value>,
    combine: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<f64> {
    let mut result = Decimal::new(to_float(&first))?;
    for operand in &rest {
        budget::check()?;
        result = combine(result, Decimal::new(to_float(operand))?)?;
    }
    Ok(result.to_float())
}

/// The number that lies furthest in the direction of `sign`. NaN beats all but the infinity on that side.
fn extreme(first: Value, Rest(rest): Rest<Value>, sign: f64) -> f64 {
    let further = |a: f64, b: f64| match std::cmp::max_by(a, b, f64::total_cmp) {
        _ if a == f64::INFINITY || b == f64::INFINITY => f64::INFINITY,
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        larger => larger,
    };
    sign * rest.iter().map(|value| sign * to_float(value)).fold(sign * to_float(&first), further)
}

/// A negative number always rounds down, as its fraction is below any threshold.
fn round(value: Value, Int(places): Int, Rest(threshold): Rest<f64>) -> f64 {
    let scale = 10_f64.powi(places.clamp(-400, 400) as i32);
    let scaled = to_float(&value) * scale;
    (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) { scaled.ceil() } else { scaled.floor() }) / scale
}

/// From `start` towards `stop`, which is left out. Empty if the step leads the other way.
fn steps(start: i64, stop: i128, step: i64) -> Result<Vec<Value>> {
    let (start, step) = (i128::from(start), i128::from(step));
    let distance = stop - start;
    let count = if distance.signum() * step.signum() > 0 { (distance.abs() - 1) / step.abs() + 1 } else { 0 };
    let mut numbers = room_for(count.try_into().unwrap_or(usize::MAX))?;
    numbers.extend((0..count).map(|index| Value::Int((start + index * step) as i64)));
    Ok(numbers)
}

fn int_list(start: i64, stop: i64, step: i64) -> Result<List> {
    Ok(List::new(ListType::Ints, steps(start, stop.into(), step)?))
}

fn seq(Rest(bounds): Rest<Int>) -> Result<Vec<u8>> {
    let (first, step, last) = match bounds[..] {
        [Int(last)] => (1, None, last),
        [Int(first), Int(last)] => (first, None, last),
        [Int(first), Int(step), Int(last)] => (first, Some(step), last),
        _ => return Ok(Vec::new()),
    };
    let direction = if last < first { -1 } else { 1 };
    let numbers = steps(first, i128::from(last) + i128::from(direction), step.unwrap_or(direction))?;
    super::strings::spaced(numbers.iter(), format::write)
}
