//! The values that a release is given: those of its references, of its spec, and perhaps of its last revision.

use super::value_digests::{self, at};
use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::api::policy::Policy;
use crate::api::values::{PathRule, ValuesKind, ValuesRef};
use crate::blocking::off_thread;
use crate::chart::{Chart, numbers, values};
use crate::failure::{Failure, Reason};
use crate::memory::Arena;
use crate::message::Scrubber;
use crate::plan::Stored;
use crate::reconcile::{Release, Spec};
use crate::repository::placeholder;
use crate::storage::{Action, Record, Secrecy};
use crate::{memory, yaml};

pub struct GivenValues {
    pub values: Map<String, Value>,
    /// The JSON pointers to the integers that the parser of `--set` has made. To a chart, any other number is a float.
    pub integers: Vec<String>,
    pub secrecy: Secrecy,
    /// The JSON pointers to the values that came from Secrets.
    pub from_secrets: Vec<String>,
}

/// The values of the references so far, and the inline ones that go on top of them.
struct Layers {
    merged: Map<String, Value>,
    inline: Map<String, Value>,
}

impl Layers {
    /// `value` is a mapping, or the text for the reference's path.
    fn add(&mut self, value: Value, reference: &ValuesRef) -> Result<(), String> {
        match (value, reference.target_path.as_deref()) {
            (Value::Object(layer), None) => {
                values::merge(&mut self.merged, layer);
                Ok(())
            }
            (Value::String(text), Some(path)) if reference.path_rule != PathRule::Plain => {
                let is_literal = reference.path_rule == PathRule::Literal;
                values::assign_over_inline(&mut self.merged, &mut self.inline, (path, &text), is_literal)
            }
            (text, path) => {
                values::set_path(&mut self.merged, path.unwrap_or_default(), text).map_err(|error| error.to_string())
            }
        }
    }

    fn into_values(mut self) -> Map<String, Value> {
        values::merge(&mut self.merged, self.inline);
        self.merged
    }
}

fn is_parsed(reference: &ValuesRef) -> bool {
    reference.target_path.is_some() && reference.path_rule == PathRule::Parsed
}

pub async fn merged_values(release: &Release<'_>, spec: &Spec) -> Result<GivenValues, Failure> {
    let mut secrecy = Secrecy::Nothing;
    let mut layers = Layers { merged: Map::new(), inline: spec.values.clone() };
    // The same is done to a copy in which every file's numbers are floats, so that the parser's integers stand out.
    let as_floats = || Layers { merged: Map::new(), inline: values::as_read_from_file(spec.values.clone()) };
    let mut typed = spec.values_from.iter().any(is_parsed).then(as_floats);
    let mut of_secrets = Vec::new();
    // All references share the limits, which many small ones could otherwise get round.
    let (mut reader, mut length) = (yaml::Reader::default(), 0);
    for reference in &spec.values_from {
        let ValuesRef { kind, name, key, .. } = reference;
        let is_unknown = *kind == ValuesKind::Secret && release.home.api.is_offline();
        let is_whole_file = reference.target_path.is_none();
        let content = match release.referenced(*kind, name).await?.map(|mut data| data.remove(key)) {
            Some(Some(content))
                if is_whole_file && release.context.given.is_some() && placeholder::is_whole(&content) =>
            {
                continue;
            }
            Some(Some(content)) => content,
            _ if reference.optional => continue,
            None if is_unknown && is_whole_file => continue,
            None if is_unknown => placeholder::named(key).into(),
            Some(None) => {
                return Err(Failure::new(Reason::ReferenceNotFound, format!("the {kind:?} {name} has no key {key}")));
            }
            None => return Err(Failure::new(Reason::ReferenceNotFound, format!("the {kind:?} {name} doesn't exist"))),
        };
        let failure = |is_limit, problem: String| {
            Failure::of_input(is_limit, Reason::ValuesInvalid, format!("{key} in the {kind:?} {name}: {problem}"))
        };
        let invalid = |problem| failure(false, problem);
        length += content.len();
        if length > yaml::MAX_BYTES {
            return Err(failure(true, format!("valuesFrom passes the limit of {} MiB", yaml::MAX_BYTES >> 20)));
        }
        let value: Value = if reference.target_path.is_some() {
            Arena::current().hold(content.len()).await?;
            String::from_utf8(content).map_err(|_| invalid("it isn't UTF-8 text".into()))?.into()
        } else {
            let read;
            (read, reader) = off_thread(move || (reader.values(&content), reader)).await?;
            read.map_err(|error| failure(error.is_limit(), error.to_string()))?.into()
        };

        if *kind == ValuesKind::Secret {
            release.scrubber.lock().learn_values(&value, &spec.values);
            secrecy = Secrecy::Values;
            Arena::current().hold(memory::weigh(&value)).await?;
            let mut alone = Layers { merged: Map::new(), inline: Map::new() };
            alone.add(value.clone(), reference).map_err(invalid)?;
            of_secrets.push(alone.merged);
        }
        // The parser may cut the text into pieces, which no longer look like the secret.
        if let Some(text) = value.as_str().filter(|_| *kind == ValuesKind::Secret && is_parsed(reference)) {
            let pieces = text.split([',', '{', '}', '\'', '"']).map(Value::from).collect();
            release.scrubber.lock().learn_values(&pieces, &spec.values);
        }
        if let Some(typed) = &mut typed {
            Arena::current().hold(memory::weigh(&value)).await?;
            let copy = value.as_object().map_or(value.clone(), |layer| values::as_read_from_file(layer.clone()).into());
            typed.add(copy, reference).map_err(invalid)?;
        }
        layers.add(value, reference).map_err(invalid)?;
    }
    let values = layers.into_values();
    check_storable(&values, yaml::MAX_DEPTH)?;
    if let Some(given) = &release.context.given {
        for leaf in leaves_with(&given.secrets, &values) {
            release.scrubber.lock().learn_values(leaf, &Map::new());
            secrecy = Secrecy::Values;
        }
    }
    let integers = typed.map(|typed| numbers::integers_in(&typed.into_values())).unwrap_or_default();
    let is_inline = |pointer: &str| at(&spec.values, pointer).is_some_and(|own| Some(own) == at(&values, pointer));
    let leaves = of_secrets
        .iter()
        .flat_map(value_digests::walk)
        .filter(|(_, value)| !value.is_object() && !value.is_array() && !value.is_null());
    let from_secrets = leaves.map(|(pointer, _)| pointer).filter(|pointer| !is_inline(pointer)).collect();
    Ok(GivenValues { values, integers, secrecy, from_secrets })
}

/// The texts and numbers among `values` that are one of these secrets, or hold one that is long enough to be recognised.
fn leaves_with<'a>(secrets: &BTreeSet<String>, values: &'a Map<String, Value>) -> Vec<&'a Value> {
    let mut scrubber = Scrubber::default();
    secrets.iter().for_each(|secret| scrubber.learn(secret));
    let (mut found, mut open) = (Vec::new(), Vec::from_iter(values.values().filter(|_| !secrets.is_empty())));
    while let Some(value) = open.pop() {
        match value {
            Value::Object(fields) => open.extend(fields.values()),
            Value::Array(items) => open.extend(items),
            Value::String(text) if scrubber.finds_secret_in(text) => found.push(value),
            Value::Number(number) if number.as_f64().is_some_and(|number| scrubber.is_secret(&number.to_string())) => {
                found.push(value)
            }
            _ => {}
        }
    }
    found
}

/// Refuses values that could be written into Helm's record, but not read back from it.
fn check_storable(values: &Map<String, Value>, levels: usize) -> Result<(), Failure> {
    /// The JSON library takes this key for a message to itself.
    const RESERVED_KEY: &str = "$serde_json::private::RawValue";
    fn check(value: &Value, levels: usize) -> Result<(), Failure> {
        match value {
            Value::Object(_) | Value::Array(_) if levels == 0 => {
                let limit = yaml::MAX_DEPTH;
                Err(Failure::new(
                    Reason::LimitExceeded,
                    format!("the values nest deeper than the limit of {limit} levels"),
                ))
            }
            Value::Object(inner) => check_storable(inner, levels),
            Value::Array(list) => list.iter().try_for_each(|item| check(item, levels - 1)),
            _ => Ok(()),
        }
    }
    if values.contains_key(RESERVED_KEY) {
        return Err(Failure::new(Reason::ValuesInvalid, format!("the key {RESERVED_KEY} is reserved")));
    }
    values.values().try_for_each(|value| check(value, levels - 1))
}

/// The record whose values the next revision starts from, if the policy asks for that, and how secret they are.
pub(super) fn reused(stored: &Stored, policy: &Policy, chart: &Chart) -> Option<(Arc<Record>, Secrecy)> {
    let rule = policy.conventions.reuse_of_values().filter(|_| stored.next_action() != Action::Install)?;
    // No record is deployed between the last two writes of an upgrade.
    let revision = stored.deployed().or(stored.newest())?.revision;
    let secrecy = stored.pin.entry(revision).or(stored.last()).map_or(Secrecy::Nothing, |entry| entry.secrecy);
    let is_upgraded =
        |record: &&Arc<Record>| !rule.reinstalls_other_chart || record.chart_field("name") == chart.metadata.name;
    Some((stored.record(revision).filter(is_upgraded)?.clone(), secrecy.min(Secrecy::Values)))
}

/// A record's values with `given` laid over them, and its chart's defaults. Nulls stay, so doing this again on the
/// resulting record changes nothing, and the release comes to rest.
pub(super) fn on_top_of(
    record: &Record,
    given: Map<String, Value>,
) -> (Map<String, Value>, Option<Map<String, Value>>) {
    let mut merged = record.config.clone().unwrap_or_default();
    values::merge(&mut merged, given);
    (merged, Some(values::as_read_from_file(record.chart_values())))
}
