//! How much memory listing the faults of some values may take.
//!
//! The validator collects every fault before it hands out the first, and each rule under `items` can fail once for each
//! item. So this follows the schema through the values beforehand, as if every rule failed.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::adapt::REFERENCES;
use super::effort::MAX_STEPS;
use crate::memory;

const MAX_WEIGHT: usize = 256 << 20;
/// One fault, apart from its path and what it quotes of the rule.
const FAULT_WEIGHT: usize = 400;

/// Why the faults can't be listed.
pub(super) enum Excess {
    References,
    Memory,
}

pub(super) fn weight(schema: &Value, values: &Value) -> Result<usize, Excess> {
    let mut walk = Walk { root: schema, weight: 0, references: 0, copies_values: false };
    walk.rules(schema, values, 0, &mut Vec::new()).map(|()| walk.weight)
}

struct Walk<'s> {
    root: &'s Value,
    weight: usize,
    references: u32,
    /// Inside `anyOf` and `oneOf`, each fault has its own copy of the value.
    copies_values: bool,
}

impl<'s> Walk<'s> {
    fn add(&mut self, bytes: usize) -> Result<(), Excess> {
        self.weight = self.weight.saturating_add(bytes);
        if self.weight > MAX_WEIGHT { Err(Excess::Memory) } else { Ok(()) }
    }

    /// `path` is the length of the path to `value`. `open` has the references that are being followed for `value`.
    fn rules(&mut self, schema: &'s Value, value: &Value, path: usize, open: &mut Vec<&'s str>) -> Result<(), Excess> {
        let fault = FAULT_WEIGHT + path + if self.copies_values { memory::weigh(value) } else { 0 };
        let rules = match schema {
            Value::Object(rules) => rules,
            Value::Array(schemas) => return schemas.iter().try_for_each(|each| self.rules(each, value, path, open)),
            _ => return self.add(fault),
        };
        self.add(fault)?;
        for (keyword, rule) in rules {
            match (keyword.as_str(), rule) {
                (keyword, Value::String(to)) if REFERENCES.contains(&keyword) => self.follow(to, value, path, open)?,
                ("allOf" | "then" | "else", _) => self.rules(rule, value, path, open)?,
                ("anyOf" | "oneOf", _) => {
                    let outer = std::mem::replace(&mut self.copies_values, true);
                    self.rules(rule, value, path, open)?;
                    self.copies_values = outer;
                }
                ("dependencies" | "dependentSchemas" | "dependentRequired", Value::Object(each)) => {
                    each.values().try_for_each(|rule| self.rules(rule, value, path, open))?;
                }
                ("properties", Value::Object(each)) => {
                    for (key, inner) in value.as_object().into_iter().flatten() {
                        each.get(key).map_or(Ok(()), |rule| self.inside(rule, inner, path + key.len()))?;
                    }
                }
                ("patternProperties", Value::Object(each)) => {
                    each.values().try_for_each(|rule| self.each_inside(rule, value, path))?;
                }
                (
                    "items"
                    | "prefixItems"
                    | "additionalItems"
                    | "unevaluatedItems"
                    | "additionalProperties"
                    | "unevaluatedProperties"
                    | "propertyNames",
                    _,
                ) => self.each_inside(rule, value, path)?,
                ("required", Value::Array(names)) => {
                    self.add(names.len().saturating_mul(fault) + memory::weigh(rule))?
                }
                ("enum" | "const" | "not" | "pattern" | "format", _) => self.add(fault + memory::weigh(rule))?,
                (_, Value::Number(_)) => self.add(fault)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn inside(&mut self, schema: &'s Value, value: &Value, path: usize) -> Result<(), Excess> {
        self.rules(schema, value, path + "/".len(), &mut Vec::new())
    }

    fn each_inside(&mut self, schema: &'s Value, value: &Value, path: usize) -> Result<(), Excess> {
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.inside(schema, item, path)),
            Value::Object(entries) => {
                entries.iter().try_for_each(|(key, it)| self.inside(schema, it, path + key.len()))
            }
            _ => Ok(()),
        }
    }

    fn follow(&mut self, to: &'s str, value: &Value, path: usize, open: &mut Vec<&'s str>) -> Result<(), Excess> {
        if open.contains(&to) {
            return Ok(());
        }
        self.references += 1;
        if self.references > MAX_STEPS {
            return Err(Excess::References);
        }
        let pointer = to.strip_prefix('#').map(|pointer| percent_decode_str(pointer).decode_utf8_lossy());
        // Only the validator resolves anchors and addresses. They may lead anywhere in the schema.
        let Some(target) = pointer.and_then(|pointer| self.root.pointer(&pointer)) else {
            let values = memory::weigh(value) / memory::NODE_WEIGHT;
            return self.add(memory::weigh(self.root).saturating_mul(values));
        };
        open.push(to);
        self.rules(target, value, path, open)?;
        open.pop();
        Ok(())
    }
}
