//! Builds a validator that takes what Helm's takes. The `jsonschema` crate is stricter than Helm's library about
//! addresses, formats and patterns, and public charts lean on the difference.

use std::sync::{Arc, OnceLock};

use jsonschema::{Draft, PatternOptions, PatternSyntax, Retrieve, Uri, ValidationError, Validator};
use serde_json::{Value, json};

use super::adapt::adapt;
use super::effort::{Counter, STEP};
use super::patterns::{self, GoPattern, MAX_PATTERN_BYTES};
use crate::chart::Error;
use crate::memory::{self, Charge};
use crate::template::translate_pattern;
use crate::yaml;

/// Helm's limit on any file of a chart.
const MAX_BYTES: usize = 5 << 20;
const MAX_WEIGHT: usize = 256 << 20;
/// The schema's tree exists twice, and the validator takes about twice as much again.
pub(super) const WEIGHT_PER_TREE_BYTE: usize = 4;
/// What the validator takes for a subschema, even an empty one.
const SUBSCHEMA_WEIGHT: usize = 256;
/// Where Helm pretends that the schema lies.
const ADDRESS: &str = "file:///values.schema.json";
/// A keyword of our own that stands for a document that wasn't fetched. It fails the build if a rule leads to it.
const UNFETCHED: &str = "x-evenkeel-unfetched";

pub(super) struct Compiled {
    pub validator: Validator,
    /// See `effort`.
    pub links: usize,
    /// The schema as the validator was given it.
    pub schema: Arc<Value>,
}

/// Adds the memory that the result takes to `charge`.
pub(super) fn compile(text: &[u8], charge: &mut Charge) -> Result<Compiled, Error> {
    if text.len() > MAX_BYTES {
        return Err(Error::Invalid(format!("larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    add_weight(charge, memory::measure_json(text).bytes * WEIGHT_PER_TREE_BYTE)?;
    let mut schema: Value = yaml::read_json(text).map_err(|error| Error::Invalid(format!("not JSON: {error}")))?;
    let draft = match schema.get("$schema") {
        None => Draft::Draft202012,
        Some(uri) => uri
            .as_str()
            .and_then(draft)
            .ok_or_else(|| Error::Invalid(format!("`$schema` names no known draft: {uri}")))?,
    };
    let links = adapt(&mut schema)?;
    add_rule_weights(&schema, 0, charge)?;
    let (schema, unfetched) = (Arc::new(schema), Arc::new(OnceLock::new()));
    let validator = jsonschema::options()
        .with_draft(draft)
        .with_retriever(OnlyTheSchema { schema: Arc::clone(&schema), unfetched: Arc::clone(&unfetched) })
        .with_pattern_options(
            PatternOptions::regex()
                .syntax(PatternSyntax::Engine)
                .size_limit(MAX_PATTERN_BYTES)
                .dfa_size_limit(16 << 10),
        )
        .with_keyword("pattern", |_, pattern, _| Ok(Box::new(GoPattern::new(pattern)?)))
        .with_keyword(STEP, |_, _, _| Ok(Box::new(Counter)))
        .with_keyword(UNFETCHED, |_, _, _| Err(ValidationError::schema("a reference leads out of the schema")))
        .with_format("regex", |text| translate_pattern(text).is_ok())
        .with_format("uri", is_absolute_address)
        .with_format("iri", is_absolute_address)
        .with_format("uri-reference", is_address)
        .with_format("iri-reference", is_address)
        .with_format("idn-email", |_| true)
        .with_format("idn-hostname", |_| true)
        .with_format("hostname", is_hostname)
        // Reached through a reference, the schema is spared the crate's check against its draft's meta-schema, which
        // cannot be told of Go's patterns. Rules that make no sense still fail the build.
        .build(&json!({"$ref": ADDRESS}))
        .map_err(|error| Error::Invalid(explain(&error, unfetched.get())))?;
    Ok(Compiled { validator, links, schema })
}

fn add_weight(charge: &mut Charge, bytes: usize) -> Result<(), Error> {
    if charge.bytes() + bytes > MAX_WEIGHT {
        return Err(Error::Limit(format!("compiled, it passes the limit of {} MiB of memory", MAX_WEIGHT >> 20)));
    }
    Ok(charge.add(bytes)?)
}

/// Charges for what doesn't grow with the tree's size. The validator keeps a node for each subschema, and each rule's
/// whole path, which is `path` bytes long at `schema`. It compiles the keys of `patternProperties` at once.
fn add_rule_weights(schema: &Value, path: usize, charge: &mut Charge) -> Result<(), Error> {
    add_weight(charge, 2 * path + if schema.is_object() || schema.is_boolean() { SUBSCHEMA_WEIGHT } else { 0 })?;
    for item in schema.as_array().into_iter().flatten() {
        add_rule_weights(item, path + "/0".len(), charge)?;
    }
    for (key, rule) in schema.as_object().into_iter().flatten() {
        for (pattern, _) in rule.as_object().filter(|_| key == "patternProperties").into_iter().flatten() {
            add_weight(charge, patterns::compile(pattern)?.1)?;
        }
        add_rule_weights(rule, path + "/".len() + key.len(), charge)?;
    }
    Ok(())
}

fn explain(error: &ValidationError<'_>, unfetched: Option<&String>) -> String {
    let fault = match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("at '{path}': {}", error.masked_with("the entry")),
    };
    match unfetched {
        Some(address) => format!("{fault}; the schema refers to {address}, which is never fetched"),
        None => fault,
    }
}

/// Charts spell the address of a draft in many ways, and Helm takes them all.
fn draft(uri: &str) -> Option<Draft> {
    let address = uri.strip_prefix("https://").or_else(|| uri.strip_prefix("http://"))?;
    match address.strip_suffix('#').unwrap_or(address).strip_prefix("json-schema.org/")? {
        "draft-04/schema" => Some(Draft::Draft4),
        "draft-06/schema" => Some(Draft::Draft6),
        "draft-07/schema" => Some(Draft::Draft7),
        "draft/2019-09/schema" => Some(Draft::Draft201909),
        "draft/2020-12/schema" | "schema" => Some(Draft::Draft202012),
        _ => None,
    }
}

/// A chart must not make the operator read its own files or call an address.
struct OnlyTheSchema {
    schema: Arc<Value>,
    /// The first other address that was asked for.
    unfetched: Arc<OnceLock<String>>,
}

impl Retrieve for OnlyTheSchema {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(match uri.as_str() {
            ADDRESS => Value::clone(&self.schema),
            // Helm lets any value pass where a URN or a draft is referred to.
            other if other.starts_with("urn:") || draft(other).is_some() => json!({}),
            other => {
                self.unfetched.get_or_init(|| other.to_owned());
                json!({UNFETCHED: true})
            }
        })
    }
}

/// Go reads nearly any text as an address: only its host is held to a set of characters.
fn is_address(text: &str) -> bool {
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    !text.contains(|c: char| c.is_ascii_control())
        && !authority.unwrap_or_default().contains([' ', '{', '}', '|', '\\', '^', '`'])
}

fn is_absolute_address(text: &str) -> bool {
    is_address(text)
        && text.split_once(':').is_some_and(|(scheme, _)| {
            scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b))
        })
}

/// Unlike the crate, Helm allows a final dot.
fn is_hostname(text: &str) -> bool {
    let name = text.strip_suffix('.').unwrap_or(text);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
