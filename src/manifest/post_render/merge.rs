//! Strategic merge patches, as kustomize applies them. That differs from the API server in the order of lists, and in
//! that the whole object loses its repeated items.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::error::Error;
use super::merge_keys::{known_kind, merge_keys};
use crate::yaml;

const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

fn directive(patch: &Value) -> Result<Directive, Error> {
    match patch.get(DIRECTIVE).map(Value::as_str) {
        None | Some(Some("merge")) => Ok(Directive::Merge),
        Some(Some("replace")) => Ok(Directive::Replace),
        Some(Some("delete")) => Ok(Directive::Delete),
        Some(_) => Err(Error::new("$patch takes only merge, replace and delete")),
    }
}

/// Returns None if the patch deletes the object.
pub fn merge(object: Value, patch: &Value) -> Result<Option<Value>, Error> {
    Merger { kind: known_kind(&object).map(str::to_owned), path: Vec::new() }.value(Some(object), Some(patch))
}

struct Merger {
    kind: Option<String>,
    /// The names of the fields that lead to the present one.
    path: Vec<String>,
}

/// The values of a list item's merge keys. The second is None if the item leaves it to its default.
type Key = (String, Option<String>);

impl Merger {
    fn value(&mut self, old: Option<Value>, patch: Option<&Value>) -> Result<Option<Value>, Error> {
        let is_collection = |value: &Value| value.is_object() || value.is_array();
        match (old.filter(|old| !old.is_null()), patch) {
            (_, Some(Value::Null)) | (None, None) => Ok(None),
            (Some(old), Some(new))
                if (is_collection(&old) || is_collection(new)) && yaml::type_name(&old) != yaml::type_name(new) =>
            {
                let (old, new) = (yaml::type_name(&old), yaml::type_name(new));
                Err(Error::new(format!("{} is {old}, and the patch has {new} there", self.path.join("."))))
            }
            (Some(Value::Object(old)), _) => self.mapping(old, patch),
            (None, Some(Value::Object(_))) => self.mapping(Map::new(), patch),
            (Some(Value::Array(old)), _) => self.list(old, patch.and_then(Value::as_array)),
            (None, Some(Value::Array(patch))) => self.list(Vec::new(), Some(patch)),
            // kustomize keeps the old value's quotes, so a patch with `value: 8080` leaves "80" a text.
            (Some(Value::String(old)), Some(new)) if !new.is_string() && needs_quotes(&old) => {
                Ok(yaml::scalar_text(new).map(Value::from))
            }
            (old, patch) => Ok(patch.cloned().or(old)),
        }
    }

    fn mapping(&mut self, mut old: Map<String, Value>, patch: Option<&Value>) -> Result<Option<Value>, Error> {
        match patch.map_or(Ok(Directive::Merge), directive)? {
            Directive::Delete => return Ok(None),
            Directive::Replace => old.clear(),
            Directive::Merge => {}
        }
        for name in patch.and_then(Value::as_object).into_iter().flat_map(Map::keys).filter(|name| *name != DIRECTIVE) {
            old.entry(name).or_insert(Value::Null);
        }
        let mut merged = Map::new();
        for (name, value) in old {
            let inner = patch.and_then(|patch| patch.get(&name));
            self.path.push(name);
            let value = self.value(Some(value), inner)?;
            merged.extend(self.path.pop().zip(value));
        }
        Ok(Some(merged.into()))
    }

    fn list(&mut self, mut old: Vec<Value>, patch: Option<&Vec<Value>>) -> Result<Option<Value>, Error> {
        let Some(keys) = self.kind.as_ref().and_then(|kind| merge_keys(kind, &self.path)) else {
            return Ok(Some(patch.cloned().unwrap_or(old).into()));
        };
        let is_for_list = |item: &&Value| item.as_object().is_some_and(|m| m.len() == 1 && m.contains_key(DIRECTIVE));
        let (directives, patch): (Vec<&Value>, Vec<&Value>) = patch.into_iter().flatten().partition(is_for_list);
        match directives.first().map_or(Ok(Directive::Merge), |item| directive(item))? {
            Directive::Delete => return Ok(None),
            Directive::Replace => old.clear(),
            Directive::Merge => {}
        }
        if keys.is_empty() {
            let mut seen = HashSet::new();
            return Ok(Some(
                patch.into_iter().cloned().chain(old).filter(|item| seen.insert(item.to_string())).collect(),
            ));
        }
        if patch.iter().any(|item| key_of(item, keys).is_none()) {
            return Err(Error::new(format!("an item of {} in the patch has no {}", self.path.join("."), keys[0])));
        }
        // A list that the server would refuse anyway stays as it is.
        if old.iter().any(|item| key_of(item, keys).is_none()) {
            return Ok(Some(patch.into_iter().cloned().chain(old).collect()));
        }
        self.keyed_list(old, &patch, keys).map(|list| Some(list.into()))
    }

    fn keyed_list(&mut self, old: Vec<Value>, patch: &[&Value], keys: &[&str]) -> Result<Vec<Value>, Error> {
        let old: Vec<(Key, Value)> = old.into_iter().filter_map(|item| Some((key_of(&item, keys)?, item))).collect();
        let spellings: HashSet<_> = old.iter().map(|((first, second), _)| (first.clone(), second.is_some())).collect();
        // If only one side gives a port's protocol, kustomize passes the patch's item over.
        let is_ambiguous = |(first, second): &Key| spellings.contains(&(first.clone(), second.is_none()));
        let patch = patch.iter().filter_map(|item| Some((key_of(item, keys)?, *item)));
        let patch: Vec<(Key, &Value)> = patch.filter(|(key, _)| !is_ambiguous(key)).collect();

        // The patch's items come first. Where some item has a second key, only the new ones do.
        let has_second_key = patch.iter().any(|(key, _)| key.1.is_some()) || old.iter().any(|(key, _)| key.1.is_some());
        let old_order: Vec<Key> = old.iter().map(|(key, _)| key.clone()).collect();
        let (mut first_of, mut last_of) = (HashMap::new(), HashMap::new());
        for (key, item) in old {
            if let Some(earlier) = last_of.insert(key.clone(), item) {
                first_of.entry(key).or_insert(earlier);
            }
        }
        let leading = patch.iter().map(|(key, _)| key).filter(|key| !has_second_key || !last_of.contains_key(*key));
        let order: Vec<Key> = leading.cloned().chain(old_order).collect();
        let mut patches: HashMap<&Key, &Value> = patch.iter().map(|(key, item)| (key, *item)).collect();
        // Of the patch's repeated items the first counts, unless the list is new.
        if !last_of.is_empty() {
            patches.extend(patch.iter().rev().map(|(key, item)| (key, *item)));
        }

        let (mut merged, mut seen) = (Vec::new(), HashSet::new());
        for key in order.iter().filter(|key| seen.insert(*key)) {
            let (old, patch) = (last_of.remove(key), patches.get(key).copied());
            let directive = patch.map_or(Ok(Directive::Merge), directive)?;
            // Of repeated items kustomize patches the first and keeps the last. It never replaces a single item.
            let is_kept =
                directive == Directive::Replace || directive == Directive::Merge && first_of.contains_key(key);
            merged.extend(if is_kept && old.is_some() { old } else { self.value(old, patch)? });
        }
        Ok(merged)
    }
}

fn key_of(item: &Value, keys: &[&str]) -> Option<Key> {
    let part = |index: usize| item.get(keys.get(index)?).filter(|part| !part.is_null()).and_then(yaml::scalar_text);
    Some((part(0)?, part(1)))
}

fn needs_quotes(text: &str) -> bool {
    text.is_empty() || ["true", "false"].contains(&text) || text.parse::<f64>().is_ok_and(f64::is_finite)
}
