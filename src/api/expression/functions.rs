//! The functions that the interpreter lacks, and those through which an expression pays for its work.

use std::cell::RefCell;
use std::collections::HashMap;

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelList, CelOptional, DYN_TYPE, LIST_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::error::Error;
use super::meter;
use super::prices::{self, COMPARED_PER_WORK, members, text};
use crate::manifest::pattern::{Compiled, PatternError, Uncompiled};

// No expression can spell a name that begins with `@`.
/// Pays for its operand, and returns it.
pub const PAY_VALUE: &str = "@pay_value";
/// Takes a function's name and a list of operands. Pays for that call, and returns the list.
pub const PAY_CALL: &str = "@pay_call";
/// Stands in for `matches`, which would compile its pattern at each call and without a bound.
pub const MATCHES: &str = "@matches";

type Operands<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

thread_local! {
    /// The patterns that the present evaluation has paid for.
    static PATTERNS: RefCell<HashMap<String, Compiled>> = RefCell::default();
}

pub fn forget_patterns() {
    PATTERNS.take();
}

pub fn add_to(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(PAY_VALUE, PAY_VALUE, vec![DYN_TYPE], pay_value)?;
    env.add_overload(PAY_CALL, PAY_CALL, vec![STRING_TYPE, LIST_TYPE], pay_call)?;
    env.add_overload(MATCHES, MATCHES, vec![STRING_TYPE, STRING_TYPE], matches)?;
    env.add_overload("optional.unwrap", "optional.unwrap", vec![LIST_TYPE], unwrap_all)?;
    let of_lists: [(&str, Function); 3] = [
        ("first", |operands| item(&operands, |_| Some(0))),
        ("last", |operands| item(&operands, |length| length.checked_sub(1))),
        ("unwrapOpt", unwrap_all),
    ];
    for (name, function) in of_lists {
        env.add_member_overload(name, name, LIST_TYPE, Vec::new(), function)?;
    }
    let of_sets: [(&str, Function); 3] = [
        ("sets.contains", |sets| Ok(truth(!found_in(&sets, 1, 0)?.contains(&false)))),
        ("sets.intersects", |sets| Ok(truth(found_in(&sets, 1, 0)?.contains(&true)))),
        ("sets.equivalent", |sets| {
            Ok(truth(![found_in(&sets, 1, 0)?, found_in(&sets, 0, 1)?].concat().contains(&false)))
        }),
    ];
    for (name, function) in of_sets {
        env.add_overload(name, name, vec![DYN_TYPE, DYN_TYPE], function)?;
    }
    Ok(())
}

fn operand<'a, 'v>(operands: &'a [CowVal<'_, 'v>], index: usize) -> Result<&'a (dyn Val + 'v), ExecutionError> {
    operands.get(index).map(|operand| operand.as_ref()).ok_or(ExecutionError::MissingArgumentOrTarget)
}

fn truth<'b, 'v>(truth: bool) -> CowVal<'b, 'v> {
    CowVal::owned(CelBool::from(truth))
}

fn pay_value<'b, 'v>(mut operands: Operands<'b, 'v>) -> Answer<'b, 'v> {
    meter::pay(prices::of_value(operand(&operands, 0)?));
    operands.pop().ok_or(ExecutionError::MissingArgumentOrTarget)
}

fn pay_call<'b, 'v>(mut operands: Operands<'b, 'v>) -> Answer<'b, 'v> {
    let function = text(operand(&operands, 0)?).unwrap_or_default();
    meter::pay(prices::of_call(function, &members(operand(&operands, 1)?)));
    operands.pop().ok_or(ExecutionError::MissingArgumentOrTarget)
}

fn matches<'b, 'v>(operands: Operands<'b, 'v>) -> Answer<'b, 'v> {
    let subject = text(operand(&operands, 0)?).unwrap_or_default();
    let source = text(operand(&operands, 1)?).unwrap_or_default();
    PATTERNS.with_borrow_mut(|patterns| {
        if !patterns.contains_key(source) {
            let pattern = Uncompiled::anywhere(source).map_err(refusal)?;
            meter::pay(pattern.work());
            patterns.insert(source.into(), pattern.compile().map_err(refusal)?);
        }
        let pattern = &patterns[source];
        meter::pay(pattern.steps(subject));
        Ok(truth(pattern.is_match(subject)))
    })
}

fn refusal(error: PatternError) -> ExecutionError {
    if error.is_limit() { meter::stop(Error::limit(error)) } else { ExecutionError::function_error("matches", error) }
}

/// The optional item of a list at the index that `choose` gives for the list's length.
fn item<'b, 'v>(operands: &[CowVal<'b, 'v>], choose: fn(usize) -> Option<usize>) -> Answer<'b, 'v> {
    let items = members(operand(operands, 0)?);
    let chosen = choose(items.len()).and_then(|index| items.get(index));
    Ok(CowVal::owned(chosen.map_or_else(CelOptional::none, |item| CelOptional::of(item.clone_as_boxed()))))
}

/// The values that a list of optionals holds.
fn unwrap_all<'b, 'v>(operands: Operands<'b, 'v>) -> Answer<'b, 'v> {
    let mut values: Vec<Box<dyn Val + 'v>> = Vec::new();
    for item in members(operand(&operands, 0)?) {
        let not_optional = || ExecutionError::function_error("optional.unwrap", "an item is no optional");
        let optional = item.downcast_ref::<CelOptional>().ok_or_else(not_optional)?;
        values.extend(optional.inner().map(|value| value.clone_as_boxed()));
    }
    Ok(CowVal::owned(CelList::from(values)))
}

/// For each item of the list at the index `sought`, whether the list at the index `among` has it.
fn found_in(sets: &[CowVal<'_, '_>], sought: usize, among: usize) -> Result<Vec<bool>, ExecutionError> {
    let (sought, among) = (members(operand(sets, sought)?), operand(sets, among)?);
    meter::pay(sought.len().saturating_mul(prices::of_value(among) / COMPARED_PER_WORK));
    let among = members(among);
    Ok(sought.iter().map(|item| among.iter().any(|other| item.equals(*other))).collect())
}
