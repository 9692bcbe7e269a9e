//! CEL expressions that give a truth value, bounded in time and memory.
//!
//! The interpreter has no limits of its own. So each operand is wrapped in a call that counts its size, and that fails
//! once the evaluation has handled too much.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr};
use cel::common::types::{CelBool, CelBytes, CelOptional, CelString, DYN_TYPE, Kind};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, extensions};
use serde_json::Value;

use crate::memory;

const LONGEST_TEXT: usize = 4096;
/// About the bytes of operands that one evaluation may handle.
const MOST_WORK: usize = 4 << 20;
const NODE_WORK: usize = 32;
const STACK: usize = 64 << 20;

/// Counts its operand's size.
const COUNT: &str = "@count";
/// Counts the square of its operand's size, for [`COSTLY`] functions.
const COUNT_SQUARED: &str = "@count_squared";
/// Counts the compiling of a regular expression.
const COUNT_PATTERN: &str = "@count_pattern";
/// The work or the result of these functions grows with the product of their operands' sizes.
const COSTLY: [&str; 6] = ["replace", "join", "format", "intersects", "equivalent", "sets.contains"];
/// These names stand before a function's name, and are no operands.
const NAMESPACES: [&str; 4] = ["base64", "optional", "sets", "strings"];

thread_local! {
    static WORK: Cell<usize> = const { Cell::new(0) };
}

type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

static ENVIRONMENT: LazyLock<Option<Arc<Env>>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    env.add_extension(extensions::strings).ok()?;
    env.add_extension(extensions::encoders).ok()?;
    let functions: [(&str, usize, cel::common::functions::Function); 6] = [
        (COUNT, 1, |operands| count(operands, |size| size)),
        (COUNT_SQUARED, 1, |operands| count(operands, |size| size.saturating_mul(size / 4))),
        (COUNT_PATTERN, 1, |operands| count(operands, |size| size + MOST_WORK / 64)),
        ("sets.contains", 2, |sets| compare_sets(&sets, |_, in_first| in_first.iter().all(|is| *is))),
        ("sets.intersects", 2, |sets| compare_sets(&sets, |_, in_first| in_first.contains(&true))),
        ("sets.equivalent", 2, |sets| compare_sets(&sets, |one, other| one.iter().chain(other).all(|is| *is))),
    ];
    for (name, operands, function) in functions {
        env.add_overload(name, name, (0..operands).map(|_| DYN_TYPE).collect(), function).ok()?;
    }
    Some(Arc::new(env))
});

#[derive(Clone, Debug)]
pub struct Expression {
    tree: Arc<IdedExpr>,
    variables: Vec<String>,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST_TEXT {
            return Err(format!("the expression is longer than the limit of {LONGEST_TEXT} bytes"));
        }
        confined(|env| {
            let mut tree = env.parser().parse(text).map_err(|errors| match errors.errors.first() {
                Some(error) => format!("invalid CEL at {}:{}: {}", error.pos.0, error.pos.1, error.msg),
                None => "invalid CEL".into(),
            })?;
            let variables = tree.references().variables().into_iter().map(str::to_owned).collect();
            add_counting(&mut tree);
            Ok(Self { tree: Arc::new(tree), variables })
        })
    }

    /// An error quotes no value, because the variables may hold secrets.
    pub fn evaluate<'a>(&self, variable: impl Fn(&str) -> Option<&'a Value>) -> Result<bool, String> {
        confined(|env| {
            let mut context = Context::with_env(env.clone());
            for (name, value) in self.variables.iter().filter_map(|name| Some((name, variable(name)?))) {
                context.add_variable_from_value(name, converted(value));
            }
            WORK.set(0);
            match context.resolve(&self.tree) {
                _ if WORK.get() > MOST_WORK => Err("the expression takes more work than its limit".into()),
                Ok(cel::Value::Bool(truth)) => Ok(truth),
                Ok(_) => Err("the expression gives no boolean".into()),
                Err(ExecutionError::NoSuchKey(_)) => Err("the expression reads a field that isn't there".into()),
                Err(ExecutionError::UndeclaredReference(name)) => Err(format!("the expression's {name} is unknown")),
                Err(_) => Err("the expression can't be evaluated".into()),
            }
        })
    }
}

/// Runs `work` on a stack that is large enough for the longest expression.
fn confined<T>(work: impl FnOnce(&Arc<Env>) -> Result<T, String>) -> Result<T, String> {
    let outcome = ENVIRONMENT.as_ref().and_then(|env| memory::with_stack(STACK, || work(env)).ok());
    outcome.unwrap_or_else(|| Err("the CEL interpreter failed".into()))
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

fn add_counting(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(CallExpr { func_name, target, args }) => {
            let is_namespace = |target: &IdedExpr| matches!(&target.expr, Expr::Ident(n) if NAMESPACES.contains(&&**n));
            let is_qualified = target.as_deref().is_some_and(is_namespace);
            let name = if is_qualified && func_name == "contains" { "sets.contains" } else { func_name.as_str() };
            let counter = match name {
                "matches" => COUNT_PATTERN,
                name if COSTLY.contains(&name) => COUNT_SQUARED,
                _ => COUNT,
            };
            for operand in target.as_deref_mut().filter(|_| !is_qualified).into_iter().chain(args) {
                // The interpreter knows the steps of a macro by their form, which must therefore stay.
                match counter == COUNT && is_counted_within(operand) {
                    true => add_counting(operand),
                    false => wrap(operand, counter),
                }
            }
        }
        Expr::Comprehension(each) => {
            wrap(&mut each.iter_range, COUNT);
            add_counting(&mut each.loop_step);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|item| wrap(item, COUNT)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    wrap(&mut entry.key, COUNT);
                    wrap(&mut entry.value, COUNT);
                }
            }
        }
        Expr::Select(select) => add_counting(&mut select.operand),
        _ => {}
    }
}

/// Whether an operand is a literal, a list whose items are counted, or a use of a macro's accumulator.
fn is_counted_within(operand: &IdedExpr) -> bool {
    let is_accumulator = |node: &IdedExpr| matches!(&node.expr, Expr::Ident(name) if name.starts_with('@'));
    match &operand.expr {
        Expr::Literal(_) | Expr::List(_) => true,
        Expr::Call(call) => call.args.iter().any(is_accumulator),
        _ => is_accumulator(operand),
    }
}

fn wrap(node: &mut IdedExpr, counter: &str) {
    add_counting(node);
    let args = vec![std::mem::take(node)];
    node.expr = Expr::Call(CallExpr { func_name: counter.into(), target: None, args });
}

fn count<'b, 'v>(mut operands: Vec<CowVal<'b, 'v>>, work: fn(usize) -> usize) -> Answer<'b, 'v> {
    let operand = operands.pop().filter(|operand| {
        if WORK.get() <= MOST_WORK {
            WORK.set(WORK.get().saturating_add(work(size(operand.as_ref()))));
        }
        WORK.get() <= MOST_WORK
    });
    operand.ok_or_else(|| ExecutionError::function_error(COUNT, "too much work"))
}

fn size<'v>(value: &(dyn Val + 'v)) -> usize {
    let text = value.downcast_ref::<CelString>().map(|text| text.inner().len());
    let bytes = value.downcast_ref::<CelBytes>().map(|bytes| bytes.inner().len());
    let optional = value.downcast_ref::<CelOptional>().and_then(|optional| optional.inner()).map(size);
    let map = value.as_indexer().filter(|_| value.get_type().kind() == Kind::Map);
    let of_entry = |item| size(item) + map.and_then(|map| map.get(item).ok()).map_or(0, |entry| size(entry.as_ref()));
    NODE_WORK + text.or(bytes).or(optional).unwrap_or_else(|| members(value).into_iter().map(of_entry).sum())
}

/// A list's items, or a map's keys.
fn members<'b, 'v>(value: &'b (dyn Val + 'v)) -> Vec<&'b (dyn Val + 'v)> {
    let mut items = value.as_iterable().map(|items| items.iter());
    std::iter::from_fn(|| items.as_mut()?.next()).collect()
}

/// `judge` is told, for each item of the first list and then of the second, whether the other list has it.
fn compare_sets<'b, 'v>(sets: &[CowVal<'b, 'v>], judge: fn(&[bool], &[bool]) -> bool) -> Answer<'b, 'v> {
    let [one, other] = sets else { return Err(ExecutionError::MissingArgumentOrTarget) };
    let (one, other) = (members(one.as_ref()), members(other.as_ref()));
    let shared = |own: &[&(dyn Val + 'v)], others: &[&(dyn Val + 'v)]| {
        Vec::from_iter(own.iter().map(|item| others.iter().any(|other| item.equals(*other))))
    };
    Ok(CowVal::Owned(Box::new(CelBool::from(judge(&shared(&one, &other), &shared(&other, &one))))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn evaluate(text: &str) -> Result<bool, String> {
        let conditions = json!([{"type": "Synced", "status": "False"}, {"type": "Ready", "status": "True"}]);
        let object = json!({"status": {"replicas": 2, "conditions": conditions, "many": vec![0; 1000]}});
        Expression::parse(text)?.evaluate(|name| object.get(name))
    }

    #[test]
    fn the_usual_health_checks_work() {
        for text in [
            "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')",
            "status.conditions.exists(e, e.type.lowerAscii().matches('^sy') && e.status != 'True')",
            "has(status.replicas) && !has(status.phase) && status.replicas - 1 == 1 && status.replicas > 1.5",
            "status.?phase.orValue('none') == 'none' && status.conditions[0].type.replace('S', 's') == 'synced'",
            "sets.contains(status.conditions.map(e, e.type), ['Ready']) && !sets.intersects([1], [2])",
            "base64.encode(b'a') == 'YQ==' && (status.missing || true) && status.many.all(n, n == 0)",
        ] {
            assert_eq!(evaluate(text), Ok(true), "{text}");
        }
        for (text, error) in [("status.(", "invalid CEL"), ("status.phase == 1", "isn't there"), ("1", "no boolean")] {
            assert!(evaluate(text).unwrap_err().contains(error), "{text}");
        }
    }

    #[test]
    fn loops_and_doublings_meet_the_limit() {
        let loops = "status.many.all(a, status.many.all(b, status.many.all(c, status.many.all(d, true))))".to_owned();
        let doubled =
            |start: &str, step: &str| format!("[{start}]{}.size() > 0", format!(".map(x, {step})").repeat(45));
        for text in [loops, doubled("'a'", "x + x"), doubled("1", "[x, x]"), doubled("'aa'", "x.replace('', x)")] {
            assert!(evaluate(&text).unwrap_err().contains("limit"), "{text}");
        }
        assert_ne!(evaluate(&format!("{}1 > 0", "1+".repeat(2000))), Ok(false));
    }
}
