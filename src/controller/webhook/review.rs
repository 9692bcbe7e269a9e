//! Judging a resource before it is stored.
//!
//! Anyone who can reach the port can claim to be any caller. So no referenced value, credential or looked-up object
//! enters a review: whatever the chart prints here, the caller wrote or may pull. A render that fails without them
//! proves nothing, and is only a warning.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::api::chart_release::{ValuesKind, ValuesRef};
use crate::chart::{Release, Request, values};
use crate::cluster::fields::Path;
use crate::cluster::storage::LedgerSecret;
use crate::cluster::{Failure, Kind, Object, Selection, off_thread};
use crate::controller::adapter::{Adapter, ChartSource, Desired, owner_of};
use crate::controller::inputs::{self, Resolved};
use crate::controller::observe::observe;
use crate::controller::render::render_manifest;
use crate::controller::site::{Site, Subject};
use crate::manifest;

use crate::release::Action;
use crate::template::{Chance, Lookup};

/// A silent repository mustn't keep a review's turn from the others.
const FETCH_LIMIT: Duration = Duration::from_secs(3);

pub enum Ruling {
    /// With these warnings.
    Allow(Vec<String>),
    Deny(String),
}

pub async fn review(site: &Site, request: &Value) -> Ruling {
    let (resource, home) = (&request["object"], &site.settings.namespace);
    let adapter = site.adapter_for(&owner_of(resource)).filter(|_| resource["metadata"]["deletionTimestamp"].is_null());
    let adapter = adapter.filter(|adapter| !matches!(adapter, Adapter::Custom(kind) if !kind.selects(resource)));
    let Some(adapter) = adapter else { return Ruling::Allow(Vec::new()) };
    let old = Some(&request["oldObject"]).filter(|old| !old.is_null());
    let mut desired = match adapter.desired(resource, home) {
        Ok(desired) => desired,
        Err(failure) if old.is_none_or(|old| old["spec"] != resource["spec"]) => return Ruling::Deny(failure.message),
        Err(_) => return Ruling::Allow(Vec::new()),
    };
    // A release that is broken already can still be suspended, or given another policy.
    let renders_as_before =
        old.and_then(|old| adapter.desired(old, home).ok()).is_some_and(|old| old.spec_digest == desired.spec_digest);
    if renders_as_before || desired.owner.namespace.is_empty() && !site.settings.watches(&desired.id.namespace) {
        return Ruling::Allow(Vec::new());
    }
    let references = std::mem::take(&mut desired.values_from);
    let subject = site.subject(&desired, None);
    let mut review = Review { subject: &subject, caller: &request["userInfo"], references, warnings: Vec::new() };
    match review.judge().await {
        Ok(()) => Ruling::Allow(review.warnings.iter().map(|warning| subject.scrub(warning)).collect()),
        Err(refusal) => Ruling::Deny(subject.scrub(&refusal)),
    }
}

struct Review<'a> {
    subject: &'a Subject<'a>,
    caller: &'a Value,
    references: Vec<ValuesRef>,
    warnings: Vec<String>,
}

impl Review<'_> {
    async fn judge(&mut self) -> Result<(), String> {
        let Desired { id, chart, depends_on, .. } = self.subject.desired;
        let mut release =
            Release { name: id.name.clone(), namespace: id.namespace.clone(), revision: 1, is_upgrade: false };
        match observe(self.subject).await {
            Ok(observed) => {
                release.revision = observed.next_revision();
                release.is_upgrade = observed.next_action() != Action::Install;
            }
            Err(failure) if failure.reason == "Conflict" => return Err(self.conflict(failure).await),
            // The account and its rights may arrive later.
            Err(_) => {}
        }
        self.warn_of_absences().await;
        let inputs = match chart {
            ChartSource::Remote { secret: Some(_), .. } => {
                Err("the chart needs credentials, so it is checked when it is fetched".into())
            }
            ChartSource::Remote { .. } => {
                match tokio::time::timeout(FETCH_LIMIT, inputs::resolve(self.subject)).await {
                    Ok(fetched) => {
                        fetched.map_err(|failure| format!("the chart couldn't be fetched ({})", failure.reason))
                    }
                    Err(_) => Err("the chart couldn't be fetched in time".into()),
                }
            }
            _ => inputs::resolve(self.subject).await.map_err(|failure| failure.message),
        };
        let Ok(inputs) = inputs.map_err(|warning| self.warnings.push(warning)) else { return Ok(()) };
        let (Err(failure), looked_up) = self.render(&inputs, &release).await else { return Ok(()) };
        // Many charts demand their own Secret in an upgrade.
        let as_install = Release { revision: 1, is_upgrade: false, ..release };
        if looked_up && release.is_upgrade && self.render(&inputs, &as_install).await.0.is_ok() {
            return Ok(());
        }
        let proviso = match failure.reason {
            "ValuesInvalid" if blames_own_value(&failure.message, "", &inputs.values) => return Err(failure.message),
            _ if !self.references.is_empty() => "without valuesFrom, which is read later",
            _ if looked_up => "without what it looks up, which is read later",
            "RenderFailed" if !depends_on.is_empty() => "before its dependencies are installed",
            "RenderFailed" | "ValuesInvalid" | "InvalidManifest" | "LimitExceeded" => return Err(failure.message),
            _ => "at present",
        };
        self.warnings.push(format!("the chart fails {proviso}: {failure}"));
        Ok(())
    }

    /// Names the other owner only to a caller who may read it.
    async fn conflict(&self, failure: Failure) -> String {
        let Subject { site, desired, scope, .. } = self.subject;
        let may_know = async {
            let (kind, namespace, name) =
                match LedgerSecret::read(&site.api, &site.settings.namespace, &desired.id).await.ok()?.1 {
                    Some(ledger) => (
                        scope.catalog().await.ok()?.preferred(&ledger.owner.group, &ledger.owner.kind)?.clone(),
                        ledger.owner.namespace,
                        ledger.owner.name,
                    ),
                    None => return Some(true),
                };
            Some(self.caller_may_read(&kind, &namespace, &name).await)
        };
        if may_know.await == Some(true) {
            failure.message
        } else {
            format!("the release {} belongs to another resource", desired.id)
        }
    }

    async fn warn_of_absences(&mut self) {
        let Subject { site, desired, .. } = self.subject;
        let required =
            self.references.iter().filter(|reference| !reference.optional).map(|reference| match reference.kind {
                ValuesKind::ConfigMap => (Kind::config_map(), "ConfigMap", &reference.name),
                ValuesKind::Secret => (Kind::secret(), "Secret", &reference.name),
            });
        let namespace =
            (!desired.policy.create_namespace).then(|| (Kind::namespace(), "namespace", &desired.id.namespace));
        for (kind, word, name) in required.chain(namespace).collect::<Vec<_>>() {
            let selection = Selection::new(kind.clone(), &desired.owner.namespace).named(name).metadata();
            let is_absent = site.api.list(&selection).await.is_ok_and(|found| found.is_empty());
            if is_absent && self.caller_may_read(&kind, &selection.namespace, name).await {
                self.warnings.push(format!("the {word} {name} doesn't exist"));
            }
        }
    }

    async fn caller_may_read(&self, kind: &Kind, namespace: &str, name: &str) -> bool {
        let caller = self.caller;
        let question = json!({"spec": {
            "user": caller["username"], "groups": caller["groups"], "uid": caller["uid"], "extra": caller["extra"],
            "resourceAttributes": {"verb": "get", "group": kind.group, "resource": kind.plural, "namespace": namespace, "name": name},
        }});
        let answer = self
            .subject
            .site
            .unfenced
            .dry_run()
            .create("/apis/authorization.k8s.io/v1/subjectaccessreviews", &question)
            .await;
        answer.is_ok_and(|answer| answer["status"]["allowed"] == true)
    }

    /// Also says whether the chart looked anything up.
    async fn render(&self, inputs: &Resolved, release: &Release) -> (Result<(), Failure>, bool) {
        let catalog = match self.subject.scope.catalog().await {
            Ok(catalog) => catalog,
            Err(failure) => return (Err(failure), false),
        };
        let capabilities = inputs.capabilities(&catalog);
        let (chart, mut values, release) = (inputs.chart.clone(), inputs.values.clone(), release.clone());
        self.subject.desired.adapter.fit_to_cluster(&mut values, &capabilities);
        let rendering = off_thread(move || {
            let (values, lookup) = (values::as_read_from_file(values), NothingToFind::default());
            let request = Request {
                release: &release,
                values: &values,
                capabilities: &capabilities,
                chance: &Chance::fresh(),
                lookup: &lookup,
            };
            let outcome = render_manifest(&chart, &request).and_then(|(manifest, _)| {
                let objects = manifest::flatten(manifest.documents.into_iter().map(|document| document.object));
                Object::place(objects, &release.namespace, &catalog, &[]).map(drop)
            });
            (outcome, lookup.was_asked.into_inner())
        });
        rendering.await.unwrap_or_else(|failure| (Err(failure), false))
    }
}

/// Whether a schema's report names a scalar or a list that the spec sets. That is merged last: no reference can mend it.
fn blames_own_value(report: &str, parent: &str, values: &Map<String, Value>) -> bool {
    values.iter().any(|(key, value)| {
        let pointer = format!("{parent}{}", Path::default().field(key));
        match value {
            Value::Object(inner) => blames_own_value(report, &pointer, inner),
            _ => report.contains(&format!("at '{pointer}'")) || report.contains(&format!("at '{pointer}/")),
        }
    })
}

#[derive(Default)]
struct NothingToFind {
    was_asked: AtomicBool,
}

impl Lookup for NothingToFind {
    fn lookup(&self, _: &str, _: &str, _: &str, _: &str) -> Result<Option<Value>, String> {
        self.was_asked.store(true, Ordering::Relaxed);
        Ok(None)
    }
}
