//! The variables of a Kustomization's `postBuild`, and what stands in for those that can't be known.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::expand::{Lookup, Usage, expand};
use super::known::Known;
use super::request::Request;
use super::spec::{GROUP, PostBuild, SubstituteFrom};
use crate::api::values::ValuesKind;
use crate::cluster::Kind;
use crate::manifest::{ObjectKey, data_of, lines_in};
use crate::repository::{Contents, Document, placeholder};
use crate::yaml;

/// Takes the place of each secret, to show which texts depend on one.
const DISGUISE: &str = "disguised-secret";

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

/// What the substitution in one object has come across.
#[derive(Default)]
struct Used {
    secrets: BTreeSet<String>,
    unknown: BTreeSet<String>,
    warnings: BTreeSet<String>,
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
        let mut used = Used::default();
        let object = expanded(&text, &mut |name, usage| self.value_of(name, usage, &mut used)).map_err(about)?;
        if !used.secrets.is_empty() {
            let mut disguised = |name: &str, usage| match self.values.get(name) {
                Some(Variable { origin: Origin::Secret, .. }) => DISGUISE.into(),
                _ => self.value_of(name, usage, &mut Used::default()),
            };
            let disguised = expanded(&text, &mut disguised).unwrap_or_else(|_| (*document.object).clone());
            contents.secrets.extend(computed_from(&used.secrets, &object, &disguised));
        }
        contents.secrets.extend(used.secrets);
        contents.warnings.extend(used.warnings);
        document.unknown_variables = used.unknown;
        document.object = Arc::new(object);
        Ok(())
    }

    fn value_of(&self, name: &str, usage: Usage, used: &mut Used) -> String {
        let variable = self.values.get(name);
        let (value, warning) = match (variable.map(|it| (&it.value, &it.origin)), self.given.get(name)) {
            (Some((value, Origin::Public)), _) => return value.clone(),
            (Some((value, Origin::Secret)), _) => {
                used.secrets.insert(value.clone());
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
        used.unknown.extend((!self.unread.is_empty()).then(|| name.into()));
        used.warnings.insert(format!("the variable {name} {warning}; --substitute gives it a value"));
        value
    }
}

fn expanded(text: &str, lookup: Lookup) -> Result<Value, String> {
    let objects = yaml::read_objects(&(expand(text, lookup)? + "\n"));
    let first = objects.map_err(|error| format!("after the substitution: {error}"))?.into_iter().next();
    first.filter(Value::is_object).ok_or_else(|| "it is no object after the substitution".into())
}

/// The lines in `real` that an expression has made of a secret, other than by putting in the whole of it.
fn computed_from(secrets: &BTreeSet<String>, real: &Value, disguised: &Value) -> Vec<String> {
    let disguised = lines_in([disguised]);
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let with_disguises =
        |line: &str| secrets.clone().fold(line.to_owned(), |line, secret| line.replace(secret, DISGUISE));
    let computed = lines_in([real])
        .into_iter()
        .filter(|line| !disguised.contains(line) && !disguised.contains(&*with_disguises(line)));
    computed.map(String::from).collect()
}

fn has_dollar(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('$'),
        Value::Array(items) => items.iter().any(has_dollar),
        Value::Object(fields) => fields.iter().any(|(name, inner)| name.contains('$') || has_dollar(inner)),
        _ => false,
    }
}
