//! Rewrites a parsed expression so that it pays for its work as it goes. The interpreter has no limits of its own.
//!
//! Every value is paid for where it arises, in whatever macro or call that is. That bounds all work that is linear in its
//! operands. The few functions that can do more are paid for before they are called.

use std::mem::take;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, ListExpr, LiteralValue, operators};

use super::functions::{MATCHES, PAY_CALL, PAY_VALUE};
use super::prices::PRICED;

/// The variable in which a macro gathers its result.
const ACCUMULATOR: &str = "@result";
/// The variable that holds the operands of a priced call.
const OPERANDS: &str = "@operands";
/// These names stand before a function's name, and are no operands.
const NAMESPACES: [&str; 4] = ["base64", "optional", "sets", "strings"];
/// These calls look into their first operand, and neither copy it nor go through it.
const LOOKING: [&str; 4] = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT, "size"];

/// Makes `node` pay for its value, and for all values within it.
pub fn add_payments(node: &mut IdedExpr) {
    // The interpreter knows a macro's steps by their form, and only then appends to a list without copying it.
    let is_of_macro = is_accumulator(node) || matches!(&node.expr, Expr::Call(call) if is_step(call));
    add_payments_within(node);
    if !is_of_macro {
        *node = call(PAY_VALUE, vec![take(node)]);
    }
}

fn add_payments_within(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(call) => *node = paying_call(take(call)),
        Expr::Comprehension(each) => {
            // The loop's condition reads only the accumulator.
            for part in [&mut each.iter_range, &mut each.accu_init, &mut each.loop_step, &mut each.result] {
                add_payments(part);
            }
        }
        Expr::List(list) => list.elements.iter_mut().for_each(add_payments),
        Expr::Map(map) => map.entries.iter_mut().for_each(|entry| add_payments_to_entry(&mut entry.expr)),
        Expr::Struct(fields) => fields.entries.iter_mut().for_each(|entry| add_payments_to_entry(&mut entry.expr)),
        Expr::Select(select) => add_payments_unless_borrowed(&mut select.operand),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => {}
    }
}

fn add_payments_to_entry(entry: &mut EntryExpr) {
    match entry {
        EntryExpr::MapEntry(entry) => [&mut entry.key, &mut entry.value].into_iter().for_each(add_payments),
        EntryExpr::StructField(field) => add_payments(&mut field.value),
    }
}

/// A variable, or a field of one, costs nothing to look into.
fn add_payments_unless_borrowed(node: &mut IdedExpr) {
    match node.expr {
        Expr::Ident(_) | Expr::Select(_) => add_payments_within(node),
        _ => add_payments(node),
    }
}

fn paying_call(mut original: CallExpr) -> IdedExpr {
    // A leading dot says that a name is absolute, which every name here is.
    let name = original.func_name.trim_start_matches('.').to_owned();
    if name == "matches" || PRICED.contains(&name.as_str()) {
        let is_method = original.target.is_some();
        let mut operands = Vec::from_iter(original.target.map(|target| *target).into_iter().chain(original.args));
        operands.iter_mut().for_each(add_payments);
        return if name == "matches" { call(MATCHES, operands) } else { priced_call(name, is_method, operands) };
    }
    let is_append = is_step(&original) && name == operators::ADD;
    let target = original.target.as_deref_mut().filter(|target| !is_namespace(target));
    for (index, operand) in target.into_iter().chain(&mut original.args).enumerate() {
        if is_append {
            add_payments_within(operand);
        } else if index == 0 && LOOKING.contains(&name.as_str()) {
            add_payments_unless_borrowed(operand);
        } else {
            add_payments(operand);
        }
    }
    node(Expr::Call(original))
}

/// Binds the operands to a variable, so that each is evaluated once, and pays for the call before it is made.
fn priced_call(name: String, is_method: bool, operands: Vec<IdedExpr>) -> IdedExpr {
    let variable = || node(Expr::Ident(OPERANDS.into()));
    let literal = |value| node(Expr::Literal(value));
    let mut bound = (0..operands.len() as i64)
        .map(|index| call(operators::INDEX, vec![variable(), literal(LiteralValue::Int(index.into()))]));
    let target = if is_method { bound.next().map(Box::new) } else { None };
    let payment = vec![literal(LiteralValue::String(name.clone().into())), node(Expr::List(ListExpr::new(operands)))];
    // A loop over nothing is CEL's way to bind a variable.
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::default())),
        iter_var: "@unused".into(),
        iter_var2: None,
        accu_var: OPERANDS.into(),
        accu_init: call(PAY_CALL, payment),
        loop_cond: literal(LiteralValue::Boolean(false.into())),
        loop_step: variable(),
        result: node(Expr::Call(CallExpr { func_name: name, target, args: bound.collect() })),
    })))
}

fn is_accumulator(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name == ACCUMULATOR)
}

fn is_step(call: &CallExpr) -> bool {
    call.args.iter().any(is_accumulator)
}

fn is_namespace(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if NAMESPACES.contains(&name.trim_start_matches('.')))
}

fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.into(), target: None, args }))
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}
