//! `values.schema.json`. Messages name the path and the rule, never the value, and no reference is fetched.

mod adapt;
mod compile;
mod effort;
mod faults;
mod patterns;

use std::borrow::Cow;
use std::sync::OnceLock;

use bytes::Bytes;
use jsonschema::{Draft, ValidationError};
use serde_json::Value;

use self::compile::Compiled;
use self::faults::Excess;
use super::{Error, numbers};
use crate::memory::{self, Charge, StackError};

const MAX_REPORTED: usize = 20;
/// The validator recurses along references and through the values. Only the pages that it touches take memory.
const STACK: usize = 256 << 20;

pub(super) struct Schema {
    pub text: Bytes,
    compiled: OnceLock<Compiled>,
    /// The most that `compiled` may weigh. A heavier schema is compiled for each check.
    room: usize,
}

impl Schema {
    pub fn new(text: Bytes, room: usize) -> Self {
        Schema { text, compiled: OnceLock::new(), room }
    }

    /// The memory that an ordinary schema of this text stays within once it is compiled.
    pub fn usual_weight(text: &[u8]) -> usize {
        memory::measure_json(text).bytes * (compile::WEIGHT_PER_TREE_BYTE + 2)
    }

    /// Compiling may wait for memory, so it never happens inside the cell, where other renders would wait for it.
    fn with_compiled<T>(&self, work: impl FnOnce(&Compiled) -> Result<T, Error>) -> Result<T, Error> {
        if let Some(compiled) = self.compiled.get() {
            return work(compiled);
        }
        let mut charge = Charge::default();
        let compiled = compile::compile(&self.text, &mut charge)?;
        if charge.bytes() <= self.room { work(self.compiled.get_or_init(|| compiled)) } else { work(&compiled) }
    }
}

/// One chart's schema, and the values that it must accept.
pub(super) struct Target<'a> {
    pub chart: &'a str,
    pub schema: &'a Schema,
    pub values: &'a Value,
}

pub(super) fn check(targets: &[Target<'_>]) -> Result<(), Error> {
    if targets.is_empty() {
        return Ok(());
    }
    let outcome = memory::with_stack(STACK, || check_each(targets));
    patterns::forget();
    outcome.unwrap_or_else(|error| {
        Err(match error {
            StackError::Unavailable(why) => Error::Limit(why),
            StackError::Unwound(cause) if cause.is::<effort::Exhausted>() => too_many_steps(),
            StackError::Unwound(cause) => match cause.downcast::<memory::Error>() {
                Ok(error) => Error::from(*error),
                Err(_) => Error::Invalid("values.schema.json cannot be evaluated".into()),
            },
        })
    })
}

fn too_many_steps() -> Error {
    Error::Limit(format!("checking the values against the schema passes the limit of {} steps", effort::MAX_STEPS))
}

/// The first faults, each with the JSON pointer of its value and a line of words.
fn list_faults(
    Compiled { validator, links, schema }: &Compiled,
    values: &Value,
) -> Result<Vec<(String, String)>, Error> {
    let mut charge = Charge::of(effort::stack_weight(*links, values)?)?;
    let mut values = Cow::Borrowed(values);
    // In draft 4 alone, 3.0 is no integer. To Helm it always is.
    if validator.draft() == Draft::Draft4 {
        charge.add(memory::weigh(&values))?;
        numbers::for_each_number(values.to_mut(), &|number| match number.as_f64() {
            Some(float) if float == (float as i64) as f64 => (float as i64).into(),
            _ => number.clone(),
        });
    }
    if validator.is_valid(&values) {
        return Ok(Vec::new());
    }
    match faults::weight(schema, &values) {
        Ok(weight) => charge.add(weight)?,
        Err(Excess::References) => return Err(too_many_steps()),
        Err(Excess::Memory) => {
            return Ok(vec![(String::new(), "the values and the schema are too large to list the faults".into())]);
        }
    }
    let faults = effort::counted(|| validator.iter_errors(&values).take(MAX_REPORTED).collect::<Vec<_>>());
    let line = |fault: &ValidationError| {
        let pointer = fault.instance_path().to_string();
        let words = format!("at '{pointer}': {} ({})", fault.masked_with("the value"), fault.kind().keyword());
        (pointer, words)
    };
    Ok(faults.iter().map(line).collect())
}

fn check_each(targets: &[Target<'_>]) -> Result<(), Error> {
    let (mut report, mut pointers, mut charge) = (String::new(), Vec::new(), Charge::default());
    for Target { chart, schema, values } in targets {
        let faults = schema.with_compiled(|compiled| list_faults(compiled, values));
        for (pointer, fault) in faults.map_err(|error| error.within(&format!("values.schema.json of {chart}")))? {
            charge.add(3 * fault.len())?;
            pointers.push(pointer);
            report += &format!("\n- {chart}: {fault}");
        }
    }
    if report.is_empty() { Ok(()) } else { Err(Error::Schema { report, pointers }) }
}
