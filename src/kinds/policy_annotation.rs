//! The annotation that gives a policy to a kind whose spec is someone else's design.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::policy::{DriftMode, DriftPolicy, OnFailure, VolumeClaims};
use crate::api::requests::POLICY;
use crate::api::upgrades::{GeneratedValues, Upgrades};
use crate::failure::{Failure, Reason};
use crate::manifest::post_render::{PostRender, PostRenderer};
use crate::manifest::{digest, items, text};
use crate::reconcile::Desired;
use crate::yaml;

/// What is left out stays as the kind has it.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Fields {
    upgrades: Option<Upgrades>,
    generated_values: Option<GeneratedValues>,
    volume_claims: Option<VolumeClaims>,
    retries: Option<u32>,
    suspend: Option<bool>,
    drift: Option<DriftPolicy>,
    on_failure: Option<OnFailure>,
    #[serde(default)]
    post_renderers: Vec<PostRenderer>,
}

fn documents(resource: &Value) -> Result<Vec<Value>, yaml::Error> {
    yaml::read_annotation(text(&resource["metadata"]["annotations"][POLICY]))
}

/// The annotation as a map, which is empty if there is none.
pub fn read(resource: &Value) -> Result<Map<String, Value>, String> {
    match &mut documents(resource).map_err(|error| error.to_string())?[..] {
        [] => Ok(Map::new()),
        [Value::Object(fields)] => Ok(std::mem::take(fields)),
        _ => Err("it must be one YAML mapping".into()),
    }
}

fn parse(resource: &Value) -> Result<Fields, String> {
    let given = Value::from(read(resource)?);
    let fields = Fields::deserialize(&given).map_err(|error| error.to_string())?;
    // No API server checks these fields, and a misspelt `approval` must not let an upgrade through.
    if let Some(unknown) = first_unknown(&given, &json!(fields)) {
        return Err(format!("unknown field `{unknown}`"));
    }
    fields.upgrades.iter().try_for_each(Upgrades::check)?;
    Ok(fields)
}

fn refusal(resource: &Value, problem: &str) -> Failure {
    let is_limit = documents(resource).is_err_and(|error| error.is_limit());
    Failure::of_input(is_limit, Reason::InvalidSpec, format!("the annotation {POLICY}: {problem}"))
}

/// Checks the annotation of a resource that passes it on to a child.
pub fn check(resource: &Value) -> Result<(), Failure> {
    parse(resource).map(drop).map_err(|problem| refusal(resource, &problem))
}

/// A field of `given` that says something, and that didn't survive being parsed.
fn first_unknown(given: &Value, parsed: &Value) -> Option<String> {
    let in_list = items(given).iter().zip(items(parsed)).find_map(|(given, parsed)| first_unknown(given, parsed));
    let in_map = |(name, inner): (&String, &Value)| match parsed.get(name) {
        Some(parsed) => first_unknown(inner, parsed),
        None => (*inner != json!([]) && !inner.is_null()).then(|| name.clone()),
    };
    in_list.or_else(|| given.as_object()?.iter().find_map(in_map))
}

/// Lays the annotation over a release's policy. One that can't be read may have asked for a suspension, so it stops
/// upgrades and repairs alike.
///
/// A kind whose spec `has_policy` refuses the annotation, because passing over it could let an upgrade through.
pub fn apply(resource: &Value, has_policy: bool, release: &mut Desired) {
    if resource["metadata"]["annotations"][POLICY].is_null() {
        return;
    }
    let parsed = if has_policy { Err("this kind takes those fields in its spec".into()) } else { parse(resource) };
    let policy = Arc::make_mut(&mut release.policy);
    let has_own_remedies = policy.conventions.input_rule.is_some();
    let usable = match &parsed {
        Ok(fields) if has_own_remedies && (fields.on_failure.is_some() || fields.retries.is_some()) => {
            Err("this kind has `remediation` in its spec, in place of onFailure and retries")
        }
        other => other.as_ref().map_err(String::as_str),
    };
    let fields = match usable {
        Ok(fields) => fields,
        Err(problem) => {
            release.spec = Err(refusal(resource, problem));
            if policy.drift.mode == DriftMode::Repair {
                policy.drift.mode = DriftMode::Report;
            }
            return;
        }
    };
    fields.upgrades.iter().for_each(|upgrades| policy.upgrades = upgrades.clone());
    fields.drift.iter().for_each(|drift| policy.drift = drift.clone());
    policy.generated_values = fields.generated_values.unwrap_or(policy.generated_values);
    policy.volume_claims = fields.volume_claims.unwrap_or(policy.volume_claims);
    policy.on_failure = fields.on_failure.unwrap_or(policy.on_failure);
    policy.retries = fields.retries.or(policy.retries);
    policy.suspend |= fields.suspend == Some(true);
    if let Some(spec) = release.spec.as_mut().ok().filter(|_| !fields.post_renderers.is_empty()) {
        let added = PostRender::new(fields.post_renderers.clone(), None).digest();
        spec.digest = digest(&(&spec.digest, added));
        Arc::make_mut(&mut spec.post_render).renderers.extend(fields.post_renderers.iter().cloned());
    }
}

/// What a resource of any kind says about its upgrades, in the annotation or else in its spec.
pub fn upgrades_of(resource: &Value) -> Upgrades {
    let annotated = read(resource).ok().and_then(|mut fields| fields.remove("upgrades"));
    let in_spec = (resource["kind"] == "ChartRelease").then(|| resource["spec"]["upgrades"].clone());
    annotated.or(in_spec).and_then(|upgrades| Upgrades::deserialize(upgrades).ok()).unwrap_or_default()
}
