//! A revision whose istiod runs in another cluster. It is ready when the server behind its injection webhook is.

use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};
use url::Url;

use crate::api::status::{Condition, READY, Status, Truth};
use crate::cluster::Selection;
use crate::kinds::sail::mesh::{self, DEFAULT};
use crate::kinds::sail::types::ISTIO_NAMESPACE;
use crate::kinds::sail::usage::mutating_webhooks;
use crate::kinds::{Annotations, Probe, Surroundings};
use crate::manifest::text;

pub const NOT_READY: &str = "RemoteIstiodNotReady";
const ANNOTATION: &str = "sailoperator.io/readinessProbe";
const PERIOD_SECONDS: u64 = 3;
const TIMEOUT_SECONDS: u64 = 5;
const MOST_SECONDS: u64 = 24 * 3600;

pub fn is_remote(revision: &Value) -> bool {
    revision["spec"]["values"]["profile"] == "remote"
}

fn webhook_name(revision: &Value) -> String {
    let parts = [(mesh::name(revision), DEFAULT), (mesh::namespace(revision), ISTIO_NAMESPACE)];
    let suffixes = parts.into_iter().filter(|(part, usual)| part != usual).map(|(part, _)| part);
    Vec::from_iter(["istio-sidecar-injector"].into_iter().chain(suffixes)).join("-")
}

pub fn watches(revision: &Value) -> Option<Selection> {
    is_remote(revision).then(|| mutating_webhooks().named(&webhook_name(revision)))
}

fn configuration<'a>(revision: &Value, objects: &'a [Value]) -> Option<&'a Value> {
    mesh::find(objects, &mutating_webhooks().kind.name, &webhook_name(revision))
}

/// The probe of a remote revision, or why there can be none. None for a revision that isn't remote.
pub fn probe(revision: &Value, objects: &[Value]) -> Option<Result<Probe, String>> {
    let missing = || format!("the MutatingWebhookConfiguration {} doesn't exist", webhook_name(revision));
    is_remote(revision).then(|| configuration(revision, objects).ok_or_else(missing).and_then(probe_of))
}

fn probe_of(configuration: &Value) -> Result<Probe, String> {
    let client = &configuration["webhooks"][0]["clientConfig"];
    let authorities = BASE64_STANDARD.decode(text(&client["caBundle"])).unwrap_or_default();
    if authorities.is_empty() {
        return Err("the remote istiod has not yet given the webhook its caBundle".into());
    }
    let (service, port) = (&client["service"], client["service"]["port"].as_u64().unwrap_or(443));
    let in_cluster = || format!("https://{}.{}.svc:{port}", text(&service["name"]), text(&service["namespace"]));
    let server = Url::parse(&client["url"].as_str().map_or_else(in_cluster, String::from));
    let url = server
        .and_then(|server| server.join("/ready"))
        .map_err(|error| format!("the webhook's address is invalid: {error}"))?;
    let seconds = |name: &str, default| {
        let given = text(&configuration["metadata"]["annotations"][format!("{ANNOTATION}.{name}")]).parse().ok();
        Duration::from_secs(given.filter(|seconds| (1..=MOST_SECONDS).contains(seconds)).unwrap_or(default))
    };
    let (period, timeout) = (seconds("periodSeconds", PERIOD_SECONDS), seconds("timeoutSeconds", TIMEOUT_SECONDS));
    Ok(Probe { url: url.into(), authorities, period, timeout })
}

/// Whether the remote istiod is ready. None until the first answer has come.
fn verdict(revision: &Value, surroundings: &Surroundings) -> Option<Result<(), String>> {
    let wanted = match probe(revision, surroundings.watched)? {
        Ok(wanted) => wanted,
        Err(why) => return Some(Err(why)),
    };
    let result = surroundings.gathered.probed.as_ref().filter(|result| result.probe == wanted)?;
    Some(result.readiness.clone().map_err(|why| format!("{} is not ready: {why}", wanted.url)))
}

/// The webhook's configuration, with the annotations that show the verdict there.
pub fn annotations(revision: &Value, surroundings: &Surroundings) -> Option<Annotations> {
    let verdict = verdict(revision, surroundings)?;
    let wanted = json!({
        format!("{ANNOTATION}.status"): verdict.is_ok().to_string(),
        format!("{ANNOTATION}.reason"): verdict.err().unwrap_or_default(),
    });
    Some(Annotations { object: configuration(revision, surroundings.watched)?.clone(), wanted })
}

pub fn readiness(revision: &Value, stored: &Status, surroundings: &Surroundings) -> Condition {
    let unasked = || Condition::new(READY, Truth::False, NOT_READY, "the remote istiod has yet to answer");
    match verdict(revision, surroundings) {
        Some(Ok(())) => Condition::new(READY, Truth::True, READY, "the remote istiod is ready"),
        Some(Err(why)) => Condition::new(READY, Truth::False, NOT_READY, why),
        None => stored.condition(READY).cloned().unwrap_or_else(unasked),
    }
}
