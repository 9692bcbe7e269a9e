//! Lays a chart's defaults under the values that it is given, and hands globals down to its subcharts.

use serde_json::Value;

use super::Error;
use super::node::Node;
use crate::memory::{self, Charge, MAPPING_WEIGHT, NODE_WEIGHT};
use crate::yaml::{self, MAX_DEPTH, Map};

const GLOBAL: &str = "global";
/// Aliases and globals multiply values, so all the copying for one render is bounded.
const MAX_COPIED: usize = 512 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    /// A null among the values deletes the default, and a null among the defaults is left out.
    Delete,
    /// Nulls stay, for a later pass to act on.
    Keep,
}

/// Does all copying of values for one render, and counts it.
#[derive(Default)]
pub(super) struct Coalescer {
    copied: usize,
    /// For the copies that are still alive.
    pub charge: Charge,
}

impl Coalescer {
    /// The values that `node` and its subcharts see, given `values`. A subchart's are under its name.
    pub fn coalesce(&mut self, node: &Node<'_>, mut values: Map, nulls: Nulls) -> Result<Map, Error> {
        self.chart(node, &mut values, nulls)?;
        self.share_deep_globals(node, &mut values)?;
        Ok(values)
    }

    fn chart(&mut self, node: &Node<'_>, values: &mut Map, nulls: Nulls) -> Result<(), Error> {
        for (key, default) in node.defaults.iter() {
            if nulls == Nulls::Delete && values.get(key).is_some_and(Value::is_null) {
                values.remove(key);
                continue;
            }
            // Nulls meant for a subchart must last until its own defaults are there to delete.
            let for_subchart = values.contains_key(key) && node.children.iter().any(|child| child.name() == key);
            self.fill_entry(values, key, default, if for_subchart { Nulls::Keep } else { nulls })?;
        }
        for child in &node.children {
            let mut own = match values.remove(child.name()) {
                None => Map::new(),
                Some(Value::Object(own)) => own,
                Some(other) => {
                    let (name, found) = (child.name(), yaml::type_name(&other));
                    return Err(Error::Values(format!(
                        "the values of the subchart {name} must be a mapping, not {found}"
                    )));
                }
            };
            self.charge(2 * MAPPING_WEIGHT)?;
            self.hand_down_globals(values, &mut own)?;
            self.chart(child, &mut own, nulls)?;
            self.overwrite_deep_globals(values, &own)?;
            values.insert(child.name().to_owned(), own.into());
        }
        Ok(())
    }

    /// Gives `values` whatever it lacks of `defaults`.
    pub fn fill(&mut self, values: &mut Map, defaults: &Map, nulls: Nulls) -> Result<(), Error> {
        defaults.iter().try_for_each(|(key, default)| self.fill_entry(values, key, default, nulls))
    }

    fn fill_entry(&mut self, values: &mut Map, key: &str, default: &Value, nulls: Nulls) -> Result<(), Error> {
        match (values.get_mut(key), default) {
            (_, Value::Null) if nulls == Nulls::Delete => {}
            (Some(Value::Null), _) if nulls == Nulls::Delete => drop(values.remove(key)),
            (Some(Value::Object(inner)), Value::Object(defaults)) => self.fill(inner, defaults, nulls)?,
            (Some(_), _) => {}
            (None, _) => {
                self.charge(NODE_WEIGHT + key.len())?;
                values.insert(key.to_owned(), self.copy(default, nulls, 1)?);
            }
        }
        Ok(())
    }

    /// The parent's globals win, except where one side has a mapping and the other doesn't.
    fn hand_down_globals(&mut self, parent: &Map, child: &mut Map) -> Result<(), Error> {
        if parent.get(GLOBAL).is_some_and(|globals| !globals.is_object()) {
            return Ok(());
        }
        let Value::Object(own) = child.entry(GLOBAL).or_insert_with(|| Map::new().into()) else { return Ok(()) };
        for (key, inherited) in globals(parent).into_iter().flatten() {
            if own.get(key).is_some_and(|own| own.is_object() != inherited.is_object()) {
                continue;
            }
            self.charge(NODE_WEIGHT + key.len())?;
            let mut merged = self.copy(inherited, Nulls::Keep, 2)?;
            if let (Value::Object(merged), Some(Value::Object(own))) = (&mut merged, own.get(key)) {
                self.fill(merged, own, Nulls::Keep)?;
            }
            own.insert(key.clone(), merged);
        }
        Ok(())
    }

    /// Helm copies globals two levels deep. A mapping at `global.a.b` is one object for a chart and all below it, so
    /// what one subchart's defaults add there is seen by its parent and its siblings. Each subchart's additions have
    /// gone up to its parent by now, and this hands the outcome down again.
    fn share_deep_globals(&mut self, node: &Node<'_>, values: &mut Map) -> Result<(), Error> {
        for child in &node.children {
            if let Some((name, Value::Object(mut own))) = values.remove_entry(child.name()) {
                self.overwrite_deep_globals(&mut own, values)?;
                self.share_deep_globals(child, &mut own)?;
                values.insert(name, own.into());
            }
        }
        Ok(())
    }

    /// Makes each mapping at `global.a.b` that both sides have equal to that of `source`.
    fn overwrite_deep_globals(&mut self, target: &mut Map, source: &Map) -> Result<(), Error> {
        let (Some(Value::Object(target)), Some(source)) = (target.get_mut(GLOBAL), globals(source)) else {
            return Ok(());
        };
        for (a, outer) in target {
            for (b, inner) in outer.as_object_mut().into_iter().flatten().filter(|(_, inner)| inner.is_object()) {
                if let Some(shared) =
                    source.get(a).and_then(|outer| outer.get(b)).filter(|shared| shared.is_object() && *shared != inner)
                {
                    *inner = self.copy(shared, Nulls::Keep, 3)?;
                }
            }
        }
        Ok(())
    }

    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.copied += bytes;
        if self.copied > MAX_COPIED {
            let most = MAX_COPIED >> 20;
            return Err(Error::Limit(format!(
                "the chart, its subcharts and their values pass the limit of {most} MiB of memory"
            )));
        }
        Ok(self.charge.add(bytes)?)
    }

    /// A copy of the entries of `values` that `wanted` picks.
    pub fn copy_where(&mut self, values: &Map, wanted: impl Fn(&str, &Value) -> bool) -> Result<Map, Error> {
        self.charge(values.keys().map(|key| NODE_WEIGHT + key.len()).sum())?;
        let entries = values.iter().filter(|(key, value)| wanted(key, value));
        entries.map(|(key, value)| Ok((key.clone(), self.copy(value, Nulls::Keep, 1)?))).collect()
    }

    /// Copies a value that lies inside `depth` collections. Nulls are left out of mappings, but not below a list.
    pub fn copy(&mut self, value: &Value, nulls: Nulls, depth: usize) -> Result<Value, Error> {
        self.charge(memory::own_weight(value))?;
        if depth > MAX_DEPTH {
            return Err(Error::Limit(format!("the values nest deeper than the limit of {MAX_DEPTH} levels")));
        }
        match value {
            Value::Array(items) => {
                let mut copy = Vec::with_capacity(items.len());
                for item in items {
                    copy.push(self.copy(item, Nulls::Keep, depth + 1)?);
                }
                Ok(copy.into())
            }
            Value::Object(entries) => {
                let mut copy = Map::new();
                for (key, value) in entries.iter().filter(|(_, value)| nulls == Nulls::Keep || !value.is_null()) {
                    self.charge(NODE_WEIGHT + key.len())?;
                    copy.insert(key.clone(), self.copy(value, nulls, depth + 1)?);
                }
                Ok(copy.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }
}

fn globals(values: &Map) -> Option<&Map> {
    values.get(GLOBAL)?.as_object()
}
