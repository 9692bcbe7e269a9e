//! `values.schema.json`. Messages name the path and the rule, never the value, and no reference is fetched.

mod compile;
mod effort;

use std::borrow::Cow;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use jsonschema::Draft;
use serde_json::Value;

use self::compile::Compiled;
use super::tree::Node;
use super::{Error, values};

const MAX_REPORTED: usize = 20;
/// The validator recurses along references and through the values. Only the pages that it touches take memory.
const STACK: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Schema {
    pub text: Bytes,
    compiled: Arc<OnceLock<Result<Compiled, String>>>,
}

impl Schema {
    pub fn new(text: Bytes) -> Self {
        Schema { text, compiled: Arc::default() }
    }

    /// Spares a later check the compiling. May panic.
    pub fn prepare(&self) {
        stacker::grow(STACK, || self.compiled());
    }

    fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| compile::compile(&self.text))
    }
}

/// Checks each chart's share of the coalesced `values` against its schema.
pub(super) fn check(root: &Node<'_>, values: &Value) -> Result<(), Error> {
    let mut subjects = Vec::new();
    collect(root, values, &mut subjects);
    if subjects.is_empty() {
        return Ok(());
    }
    catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK, || check_each(&subjects)))).unwrap_or_else(|cause| {
        Err(if cause.is::<effort::Exhausted>() {
            Error::Limit(format!(
                "checking the values against values.schema.json passes the limit of {} steps",
                effort::MAX_STEPS
            ))
        } else {
            Error::Invalid("values.schema.json cannot be evaluated".into())
        })
    })
}

struct Subject<'a> {
    chart: &'a str,
    schema: &'a Schema,
    values: &'a Value,
}

fn collect<'a>(node: &'a Node<'_>, values: &'a Value, subjects: &mut Vec<Subject<'a>>) {
    subjects.extend(node.chart.schema.as_ref().map(|schema| Subject { chart: node.name(), schema, values }));
    for child in &node.children {
        if let Some(own) = values.get(child.name()) {
            collect(child, own, subjects);
        }
    }
}

fn check_each(subjects: &[Subject<'_>]) -> Result<(), Error> {
    let mut report = String::new();
    for Subject { chart, schema, values } in subjects {
        let compiled = schema.compiled().as_ref();
        let Compiled { validator, links } =
            compiled.map_err(|why| Error::Invalid(format!("values.schema.json of {chart}: {why}")))?;
        effort::check_depth(*links, values).map_err(|error| error.within(&format!("values.schema.json of {chart}")))?;
        let mut values = Cow::Borrowed(*values);
        // In draft 4 alone, 3.0 is no integer. To Helm it always is.
        if validator.draft() == Draft::Draft4 {
            values::for_each_number(values.to_mut(), &|number| match number.as_f64() {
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
