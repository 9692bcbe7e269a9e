//! Keeps the authority's Secret and the ValidatingWebhookConfiguration.
//!
//! Any replica may create either, and the server lets one win. There is no lock that a replica could wait for.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use jiff::Timestamp;
use rustls::ServerConfig;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::Instant;
use url::Url;

use super::authority::Authorities;
use crate::api::requests::POLICY;
use crate::cluster::watch::{self, Start};
use crate::cluster::{Catalog, Kind, Selection};
use crate::failure::{Failure, Retry};
use crate::fields::{ceded, drift};
use crate::manifest::{ObjectKey, items, text};
use crate::plan::backoff::Backoff;
use crate::plan::fights::Fights;
use crate::reconcile::SHARD_LABEL;
use crate::runtime::Operator;

/// The API server waits this long for a review.
pub const TIMEOUT: Duration = Duration::from_secs(10);
pub const WEBHOOK_NAME: &str = "validate.evenkeel.dev";
const SECRET: &str = "evenkeel-webhook";
const SERVICE: &str = "evenkeel-webhook";
const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

pub fn configurations() -> Kind {
    let (version, kind) = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration");
    Kind::new(version, kind, "validatingwebhookconfigurations", false)
}

/// Each shard has its own Service and configuration.
fn of_shard(operator: &Operator, name: &str) -> String {
    format!("{name}-{}", operator.context.settings.shard).trim_end_matches('-').into()
}

/// Runs for ever, and gives `tls` each certificate to serve.
pub async fn maintain(operator: &Operator, url: Option<&Url>, tls: &(impl Fn(ServerConfig) + Sync)) {
    let (changed, namespace) = (Arc::new(Notify::new()), &operator.context.settings.namespace);
    let name = of_shard(operator, &format!("evenkeel-{namespace}"));
    let _watches =
        [Selection::new(Kind::secret(), namespace).named(SECRET), Selection::new(configurations(), "").named(&name)]
            .map(|selection| {
                let changed = changed.clone();
                watch::spawn(&operator.context.unfenced, selection.metadata(), Start::WithList, move |_| {
                    changed.notify_one()
                })
            });
    let (mut backoff, mut last_rules, mut fights) = (None, None, Fights::default());
    loop {
        let leads = operator.context.fence.is_open();
        let due = match sync(operator, &name, url, leads, &mut fights, tls).await {
            Ok(steady_for) => {
                backoff = None;
                fights.due_times().fold(Instant::now() + steady_for, Instant::min)
            }
            Err(failure) => {
                tracing::warn!("the webhook isn't registered: {failure}");
                backoff = Backoff::after(
                    backoff,
                    if failure.is_outage() { Retry::Soon } else { Retry::Later },
                    Instant::now(),
                );
                backoff.map_or_else(Instant::now, |backoff| backoff.due)
            }
        };
        // Neither the fence nor the catalog announces its changes, and looking at them asks nothing of the server.
        while tokio::time::timeout(Duration::from_secs(1), changed.notified()).await.is_err() {
            let latest = operator.context.cluster.catalog().await.ok();
            let served = latest.map(|latest| rules(operator, &latest));
            if Instant::now() >= due
                || operator.context.fence.is_open() && !leads
                || std::mem::replace(&mut last_rules, served) != last_rules
            {
                break;
            }
        }
    }
}

async fn sync(
    operator: &Operator,
    name: &str,
    url: Option<&Url>,
    leads: bool,
    fights: &mut Fights,
    tls: &(impl Fn(ServerConfig) + Sync),
) -> Result<Duration, Failure> {
    let (now, api) = (Timestamp::now(), &operator.context.unfenced);
    let authorities = authorities(operator, now).await?;
    let service = format!("{}.{}.svc", of_shard(operator, SERVICE), operator.context.settings.namespace);
    let host = url.and_then(Url::host_str).map_or(service.as_str(), |host| host.trim_matches(['[', ']']));
    tls(authorities.server(host, now).map_err(Failure::internal)?);

    let bundle = BASE64_STANDARD.encode(authorities.certificates());
    let mut wanted =
        configuration(operator, name, url, &bundle, rules(operator, &*operator.context.cluster.catalog().await?));
    let (key, live, moment) =
        (configurations().key("", name), api.get(&configurations().path("", name)).await?, Instant::now());
    live.iter().for_each(|live| keep_others_selectors(&key, &mut wanted, live));
    // Replicas may differ in their flags during an update. Only the leader's flags count, or replicas would fight.
    let has_drifted = leads && live.as_ref().is_some_and(|live| !drift::covers(&wanted, live));
    let lacks_bundle = live.is_none_or(|live| live["webhooks"][0]["clientConfig"]["caBundle"] != bundle.as_str());
    fights.expire(moment);
    fights.observe(&key, if lacks_bundle || has_drifted { &[""] } else { &[] });
    if (lacks_bundle || has_drifted) && fights.may_repair(&key, "", "", moment) {
        api.apply(&configurations().path_of(&key), &wanted).await?;
        fights.repaired(&key, "", moment);
        tracing::info!(name, "registered the webhook");
    }

    Ok(authorities.steady_for(now).clamp(Duration::from_secs(1), Duration::from_hours(24)))
}

/// Adds the entries that others have put into the webhook's selectors, as managed clusters do to exempt their own
/// namespaces. An entry for one of our keys with an operator that we use is ours, also if our flags have changed since.
fn keep_others_selectors(key: &ObjectKey, wanted: &mut Value, live: &Value) {
    let is_ours =
        |entry: &Value| entry["key"] == SHARD_LABEL || entry["key"] == NAMESPACE_LABEL && entry["operator"] == "In";
    for path in ceded::webhook_selectors(key, wanted) {
        let [ours, found] = [&*wanted, live].map(|object| path.get(object).map_or(&[][..], items));
        let mut merged: Vec<_> =
            found.iter().filter(|entry| ours.contains(entry) || !is_ours(entry)).cloned().collect();
        merged.extend(ours.iter().filter(|entry| !found.contains(entry)).cloned());
        path.set(wanted, Some(merged).filter(|merged| !merged.is_empty()).map(Value::from));
    }
}

async fn authorities(operator: &Operator, now: Timestamp) -> Result<Authorities, Failure> {
    let (api, kind, namespace) = (&operator.context.unfenced, Kind::secret(), &operator.context.settings.namespace);
    loop {
        let live = api.get(&kind.path(namespace, SECRET)).await?.unwrap_or_default();
        let [certificates, keys] =
            ["ca.crt", "ca.key"].map(|key| BASE64_STANDARD.decode(text(&live["data"][key])).unwrap_or_default());
        let stored = Authorities::read(&certificates, &keys);
        let renewed = stored.clone().renewed(now).map_err(Failure::internal)?;
        if renewed == stored {
            return Ok(stored);
        }
        let secret = json!({
            "metadata": {"name": SECRET, "resourceVersion": live["metadata"]["resourceVersion"]},
            "data": {"ca.crt": BASE64_STANDARD.encode(renewed.certificates()), "ca.key": BASE64_STANDARD.encode(renewed.keys())},
        });
        let written = match live {
            Value::Null => api.create(&kind.collection(namespace), &secret).await,
            _ => api.merge(&kind.path(namespace, SECRET), &secret).await,
        };
        match written {
            // Another replica won: use what it stored.
            Err(error) if error.is_conflict() => tokio::time::sleep(Duration::from_millis(50)).await,
            other => return other.map(|_| renewed).map_err(Failure::from),
        }
    }
}

/// The requests that the webhook is asked about. Neither deletions nor writes of status are among them.
fn rules(operator: &Operator, catalog: &Catalog) -> Vec<Value> {
    let rule = |kind: &Kind| json!({"apiGroups": [kind.group], "apiVersions": [kind.version], "resources": [kind.plural], "operations": ["CREATE", "UPDATE"]});
    operator
        .kinds
        .iter()
        .filter(|kind| kind.descriptor().is_reviewed)
        .filter_map(|kind| kind.served_as(catalog))
        .map(rule)
        .collect()
}

fn configuration(operator: &Operator, name: &str, url: Option<&Url>, bundle: &str, rules: Vec<Value>) -> Value {
    let settings = &operator.context.settings;
    let client = match url {
        Some(url) => json!({"caBundle": bundle, "url": url.as_str()}),
        None => {
            json!({"caBundle": bundle, "service": {"namespace": settings.namespace, "name": of_shard(operator, SERVICE), "path": "/validate"}})
        }
    };
    let shard = match settings.shard.as_str() {
        "" => json!({"key": SHARD_LABEL, "operator": "DoesNotExist"}),
        shard => json!({"key": SHARD_LABEL, "operator": "In", "values": [shard]}),
    };
    let namespaces = match settings.watch_namespaces.as_slice() {
        [] => json!({}),
        watched => {
            json!({"matchExpressions": [{"key": NAMESPACE_LABEL, "operator": "In", "values": watched}]})
        }
    };
    // The server doesn't even call us for a finalizer or a request to roll back, so a frozen replica can't delay those.
    let policy = |object: &str| format!("{object}.metadata.?annotations[?'{POLICY}'].orValue('')");
    let changes_spec = format!(
        "request.operation == 'CREATE' || object.metadata.generation != oldObject.metadata.generation || {} != {}",
        policy("object"),
        policy("oldObject")
    );
    json!({
        "apiVersion": configurations().api_version(), "kind": configurations().name, "metadata": {"name": name},
        "webhooks": [{
            "name": WEBHOOK_NAME, "clientConfig": client, "rules": rules,
            "failurePolicy": "Ignore", "sideEffects": "None", "timeoutSeconds": TIMEOUT.as_secs(), "admissionReviewVersions": ["v1"],
            "objectSelector": {"matchExpressions": [shard]}, "namespaceSelector": namespaces,
            "matchConditions": [{"name": "changes-spec", "expression": changes_spec}],
        }],
    })
}
