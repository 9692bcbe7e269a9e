//! The variables of a Kustomization's `postBuild`, and what stands in for those that can't be known.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::expand::{Usage, expand};
use super::known::Known;
use super::request::Request;
use super::spec::{GROUP, PostBuild, SubstituteFrom};
use crate::api::values::ValuesKind;
use crate::cluster::Kind;
use crate::manifest::{ObjectKey, data_of};
use crate::repository::{Contents, Document, placeholder};
use crate::yaml;

struct Variable {
    value: String,
    origin: Origin,
}

#[derive(PartialEq)]
enum Origin {
    Public,
    Secret,
    /// The value is a placeholder for what this object has encrypted.
    Encrypted(ObjectKey),
}

/// The ConfigMaps and Secrets that have been read from the cluster. An error is why one could not be.
pub type LiveCopies = BTreeMap<ObjectKey, Result<Option<Value>, String>>;

pub struct Variables<'a> {
    values: BTreeMap<String, Variable>,
    /// Where any other variable may be set, in words. It is empty if there are no others.
    unread: Vec<String>,
    given: &'a BTreeMap<String, String>,
    is_forced: bool,
}

impl<'a> Variables<'a> {
    /// For objects that no Kustomization applies.
    pub fn only_given(given: &'a BTreeMap<String, String>) -> Option<Self> {
        let unread = vec!["no Kustomization applies its object".into()];
        (!given.is_empty()).then_some(Self { values: BTreeMap::new(), unread, given, is_forced: true })
    }

    /// `namespace` is the Kustomization's.
    pub async fn read(
        post_build: &PostBuild,
        namespace: &str,
        request: &Request<'a>,
        known: &Known,
        live: &mut LiveCopies,
    ) -> Result<Self, String> {
        let is_forced = post_build.substitute_strategy == "Always";
        let mut variables = Self { values: BTreeMap::new(), unread: Vec::new(), given: request.variables, is_forced };
        for SubstituteFrom { kind, name, optional } in &post_build.substitute_from {
            let kind = if *kind == ValuesKind::Secret { Kind::secret() } else { Kind::config_map() };
            let key = kind.key(namespace, name);
            let in_files = known.get(&key);
            if let Some(cluster) = request.cluster
                && in_files.is_none_or(|document| document.ciphertext.is_some())
                && !live.contains_key(&key)
            {
                live.insert(key.clone(), cluster.api.get(&kind.path_of(&key)).await.map_err(|error| error.to_string()));
            }
            match (in_files, live.get(&key)) {
                (Some(Document { object, ciphertext: None, .. }), _) => variables.add(&key, object, false)?,
                (_, Some(Ok(Some(object)))) => variables.add(&key, object, false)?,
                (Some(encrypted), _) => variables.add(&key, &encrypted.object, true)?,
                (None, Some(Ok(None))) if *optional => {}
                (None, Some(Err(why))) => variables.unread.push(format!("the {} can't be read: {why}", key.title())),
                (None, _) => variables.unread.push(format!("the {} is not in the files", key.title())),
            }
        }
        for (name, value) in &post_build.substitute {
            variables.set(name, value.as_deref().unwrap_or_default(), Origin::Public)?;
        }
        Ok(variables)
    }

    fn add(&mut self, key: &ObjectKey, object: &Value, is_encrypted: bool) -> Result<(), String> {
        for (name, value) in data_of(object)? {
            let value = String::from_utf8_lossy(&value);
            let origin = if is_encrypted && placeholder::is_in(&value) {
                Origin::Encrypted(key.clone())
            } else if key.is_secret() {
                Origin::Secret
            } else {
                Origin::Public
            };
            self.set(&name, &value, origin)?;
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str, origin: Origin) -> Result<(), String> {
        let is_valid = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        if !is_valid {
            return Err(format!("{name:?} can't be the name of a variable"));
        }
        self.values.insert(name.into(), Variable { value: value.replace('\n', ""), origin });
        Ok(())
    }

    /// Substitutes in the object's YAML, as Flux does, so that a value may come out as a number or a list.
    pub fn substitute(&self, document: &mut Document, contents: &mut Contents) -> Result<(), String> {
        let has_none = self.values.is_empty() && self.unread.is_empty() && self.given.is_empty() && !self.is_forced;
        let metadata = &document.object["metadata"];
        let is_disabled = |place: &&str| metadata[*place][format!("{GROUP}/substitute")] == "disabled";
        if has_none || ["labels", "annotations"].iter().any(is_disabled) || !has_dollar(&document.object) {
            return Ok(());
        }
        let about = |why: String| format!("{}: {}: {why}", document.file, document.key().title());
        let text = yaml::write(&document.object).map_err(|error| about(error.to_string()))?;
        let Contents { warnings, secrets, .. } = contents;
        let expanded =
            expand(&text, &mut |name, usage| self.value_of(name, usage, warnings, secrets)).map_err(about)?;
        let objects = yaml::read_objects(&(expanded + "\n"));
        match objects.map_err(|error| about(format!("after the substitution: {error}")))?.into_iter().next() {
            Some(object @ Value::Object(_)) => document.object = Arc::new(object),
            _ => return Err(about("it is no object after the substitution".into())),
        }
        Ok(())
    }

    fn value_of(
        &self,
        name: &str,
        usage: Usage,
        warnings: &mut BTreeSet<String>,
        secrets: &mut BTreeSet<String>,
    ) -> String {
        let variable = self.values.get(name);
        let (value, warning) = match (variable.map(|it| (&it.value, &it.origin)), self.given.get(name)) {
            (Some((value, Origin::Public)), _) => return value.clone(),
            (Some((value, Origin::Secret)), _) => {
                secrets.insert(value.clone());
                return value.clone();
            }
            (_, Some(given)) => return given.clone(),
            (Some((value, Origin::Encrypted(key))), None) => {
                (value.clone(), format!("is a placeholder, as the {} is encrypted", key.title()))
            }
            (None, None) => match (self.unread.first(), usage) {
                (None, Usage::WithDefault) => return String::new(),
                (None, Usage::Plain) => (String::new(), "is empty, as its Kustomization doesn't set it".into()),
                (Some(why), Usage::WithDefault) => (String::new(), format!("has its default, as {why}")),
                (Some(why), Usage::Plain) => (placeholder::named(name), format!("is a placeholder, as {why}")),
            },
        };
        warnings.insert(format!("the variable {name} {warning}; --substitute gives it a value"));
        value
    }
}

fn has_dollar(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        Value::Array(items) => items.iter().any(has_dollar),
        Value::Object(fields) => fields.iter().any(|(name, inner)| name.contains('$') || has_dollar(inner)),
        _ => false,
    }
}
