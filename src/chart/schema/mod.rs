//! `values.schema.json`. Messages name the path and the rule, never the value, and no reference is fetched.

mod compile;
mod effort;

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::OnceLock;

use bytes::Bytes;
use jsonschema::Draft;
use serde_json::Value;

use self::compile::Compiled;
use super::{Error, numbers};
use crate::memory::{self, StackError};

const MAX_REPORTED: usize = 20;
/// The validator recurses along references and through the values. Only the pages that it touches take memory.
const STACK: usize = 256 << 20;

pub(super) struct Schema {
    pub text: Bytes,
    compiled: OnceLock<Result<Compiled, String>>,
}

impl Schema {
    pub fn new(text: Bytes) -> Self {
        Schema { text, compiled: OnceLock::new() }
    }

    fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| compile::compile(&self.text))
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
    memory::with_stack(STACK, || check_each(targets)).unwrap_or_else(|error| {
        Err(match error {
            StackError::Unavailable(why) => Error::Limit(why),
            StackError::Unwound(cause) if cause.is::<effort::Exhausted>() => Error::Limit(format!(
                "checking the values against values.schema.json passes the limit of {} steps",
                effort::MAX_STEPS
            )),
            StackError::Unwound(_) => Error::Invalid("values.schema.json cannot be evaluated".into()),
        })
    })
}

fn check_each(targets: &[Target<'_>]) -> Result<(), Error> {
    let mut report = String::new();
    for Target { chart, schema, values } in targets {
        let compiled = schema.compiled().as_ref();
        let Compiled { validator, links } =
            compiled.map_err(|why| Error::Invalid(format!("values.schema.json of {chart}: {why}")))?;
        effort::check_depth(*links, values).map_err(|error| error.within(&format!("values.schema.json of {chart}")))?;
        let mut values = Cow::Borrowed(*values);
        // In draft 4 alone, 3.0 is no integer. To Helm it always is.
        if validator.draft() == Draft::Draft4 {
            numbers::for_each_number(values.to_mut(), &|number| match number.as_f64() {
                Some(float) if float == (float as i64) as f64 => (float as i64).into(),
                _ => number.clone(),
            });
        }
        if validator.is_valid(&values) {
            continue;
        }
        for fault in effort::counted(|| validator.iter_errors(&values).take(MAX_REPORTED).collect::<Vec<_>>()) {
            let (path, rule) = (fault.instance_path(), fault.kind().keyword());
            // Writing to a `String` cannot fail.
            let _ = write!(report, "\n- {chart}: at '{path}': {} ({rule})", fault.masked_with("the value"));
        }
    }
    if report.is_empty() {
        Ok(())
    } else {
        Err(Error::Values(format!("the values don't meet the chart's schema:{report}")))
    }
}
