//! CEL expressions that give a truth value, bounded in time and memory.

mod error;
mod functions;
mod meter;
mod prices;
mod rewrite;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::common::ast::IdedExpr;
use cel::{Context, Env, ExecutionError, extensions};
use serde_json::Value;

pub use self::error::Error;
use crate::{handoff, memory};

const LONGEST_TEXT: usize = 4096;
/// The bytes that the expressions of one list may have together. They are parsed whenever their resource is worked on.
const LONGEST_LIST: usize = 32 << 10;
const STACK: usize = 64 << 20;

static ENVIRONMENT: LazyLock<Option<Arc<Env>>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    env.add_extension(extensions::strings).ok()?;
    env.add_extension(extensions::encoders).ok()?;
    env.add_extension(functions::add_to).ok()?;
    Some(Arc::new(env))
});

#[derive(Clone, Debug)]
pub struct Expression {
    tree: Arc<IdedExpr>,
    variables: Vec<String>,
}

/// Fails if the expressions of one list are too long together. Call it before parsing any of them.
pub fn check_length_of_all<'a>(texts: impl Iterator<Item = &'a String>) -> Result<(), Error> {
    if texts.map(String::len).sum::<usize>() > LONGEST_LIST {
        let limit = LONGEST_LIST >> 10;
        return Err(Error::limit(format!("the expressions together are longer than the limit of {limit} KiB")));
    }
    Ok(())
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > LONGEST_TEXT {
            return Err(Error::limit(format!("the expression is longer than the limit of {LONGEST_TEXT} bytes")));
        }
        confined(|env| {
            let mut tree = env.parser().parse(text).map_err(|errors| match errors.errors.first() {
                Some(error) => Error::new(format!("invalid CEL at {}:{}: {}", error.pos.0, error.pos.1, error.msg)),
                None => Error::new("invalid CEL"),
            })?;
            let variables = tree.references().variables().into_iter().map(str::to_owned).collect();
            rewrite::add_payments(&mut tree);
            Ok(Self { tree: Arc::new(tree), variables })
        })
    }

    /// Blocks for as long as the limits allow, and charges the thread's memory account meanwhile.
    pub fn evaluate<'a>(&self, variable: impl Fn(&str) -> Option<&'a Value>) -> Result<bool, Error> {
        let outcome = meter::within_budget(|| confined(|env| self.resolve(env, variable).map_err(without_values)));
        functions::forget_patterns();
        match outcome? {
            cel::Value::Bool(truth) => Ok(truth),
            _ => Err(Error::new("the expression gives no boolean")),
        }
    }

    fn resolve<'a>(&self, env: &Arc<Env>, variable: impl Fn(&str) -> Option<&'a Value>) -> cel::ResolveResult {
        let mut context = Context::with_env(env.clone());
        for (name, value) in self.variables.iter().filter_map(|name| Some((name, variable(name)?))) {
            meter::pay(memory::weigh(value));
            context.add_variable_from_value(name, converted(value));
        }
        context.resolve(&self.tree)
    }
}

fn without_values(error: ExecutionError) -> Error {
    match error {
        ExecutionError::NoSuchKey(_) => Error::new("the expression reads a field that isn't there"),
        ExecutionError::UndeclaredReference(name) => Error::new(format!("the expression's {name} is unknown")),
        _ => Error::new("the expression can't be evaluated"),
    }
}

/// Runs `work` off the async threads, on a stack that is large enough for the longest expression.
fn confined<T>(work: impl FnOnce(&Arc<Env>) -> Result<T, Error>) -> Result<T, Error> {
    let outcome = handoff::run(|| ENVIRONMENT.as_ref().and_then(|env| memory::with_stack(STACK, || work(env)).ok()));
    outcome.unwrap_or_else(|| Err(Error::new("the CEL interpreter failed")))
}

/// Whole numbers are signed, as in Kubernetes.
fn converted(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(converted)).into(),
        Value::Object(map) => map.iter().map(|(k, v)| (k.clone(), converted(v))).collect::<HashMap<_, _>>().into(),
    }
}
