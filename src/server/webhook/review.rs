//! Judging a resource before it is stored.
//!
//! Anyone who can reach the port can claim to be any caller. So no referenced value, credential or looked-up object
//! enters a review: whatever the chart prints here, the caller wrote or may pull. A render that fails without them
//! proves nothing, and is only a warning. The resource's namespace is a mere claim too, so it earns no trust for a fetch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Map, Value};

use crate::api::requests::POLICY;
use crate::blocking::render_off_thread;
use crate::chart::{self, Asked, Request, values};
use crate::failure::{Culprit, Failure, Reason};
use crate::fields::Path;
use crate::kinds::{DesiredState, Surroundings};
use crate::manifest;
use crate::manifest::is_being_deleted;
use crate::objects::Object;
use crate::reconcile::inputs::{self, Resolved};
use crate::reconcile::observe::{Remembered, observe};
use crate::reconcile::render::{post_rendered, render_manifest};
use crate::reconcile::{ChartSource, Desired, Release};
use crate::runtime::Operator;
use crate::storage::{Action, RenderRules};
use crate::template::{Chance, Lookup};

/// A review gives up fetching its chart after this long, so that a silent repository doesn't hold up other reviews.
const FETCH_LIMIT: Duration = Duration::from_secs(3);

pub enum Ruling {
    /// With these warnings.
    Allow(Vec<String>),
    Deny(String),
}

/// `old` is null for a new resource.
pub async fn review(operator: &Operator, resource: &Value, old: &Value) -> Ruling {
    let context = &operator.context;
    let is_live = !is_being_deleted(resource);
    let Some(kind) = operator.kinds.of(resource).filter(|kind| is_live && kind.selects(resource)) else {
        return Ruling::Allow(Vec::new());
    };
    let surroundings = Surroundings::new(&context.settings.namespace, &[]);
    let policy = |resource: &Value| resource["metadata"]["annotations"][POLICY].clone();
    // An invalid spec is refused only when it is new, so that such a resource can still be edited in other ways.
    let refuse =
        |failure: &Failure| match old.is_null() || old["spec"] != resource["spec"] || policy(old) != policy(resource) {
            true => Ruling::Deny(failure.message.clone()),
            false => Ruling::Allow(Vec::new()),
        };
    let releases = match kind.checked(resource, &surroundings) {
        Ok(DesiredState { fault: None, releases, .. }) => releases,
        Ok(DesiredState { fault: Some(failure), .. }) | Err(failure) => return refuse(&failure),
    };
    let before =
        Some(old).filter(|old| !old.is_null()).and_then(|old| operator.kinds.releases_of(old, surroundings.home));
    let mut warnings = Vec::new();
    for mut desired in releases {
        let (digest, references) = match &mut desired.spec {
            Ok(spec) => (spec.digest.clone(), std::mem::take(&mut spec.values_from)),
            Err(failure) => return refuse(failure),
        };
        // A release that is broken already can still be suspended, or given another policy.
        let is_same = |old: &Desired| old.id == desired.id && old.spec.as_ref().is_ok_and(|spec| spec.digest == digest);
        if before.iter().flatten().any(is_same) || !context.settings.serves(&desired) {
            continue;
        }
        let mut release = Release::new(context, &desired);
        release.is_unauthenticated = true;
        let mut review = Review { release: &release, has_references: !references.is_empty(), warnings: Vec::new() };
        match review.judge().await {
            Ok(()) => warnings.extend(review.warnings.iter().map(|warning| release.scrub(warning))),
            Err(refusal) => return Ruling::Deny(release.scrub(&refusal)),
        }
    }
    Ruling::Allow(warnings)
}

struct Review<'a> {
    release: &'a Release<'a>,
    has_references: bool,
    warnings: Vec<String>,
}

impl Review<'_> {
    async fn judge(&mut self) -> Result<(), String> {
        let Desired { id, target_namespace, spec, depends_on, .. } = self.release.desired;
        if id.cluster.is_some() {
            self.warnings.push("the release is in another cluster, so it is checked when it is applied".into());
            return Ok(());
        }
        let (name, namespace) = (id.name.clone(), target_namespace.clone());
        let mut release = chart::Release { name, namespace, revision: 1, is_upgrade: false };
        // Observing teaches a release the secrets in its records. If this one hid them in its answers, a caller could
        // have a chart print guesses, and see which are hidden.
        let observer = Release::new(self.release.context, self.release.desired);
        match observe(&observer, Remembered::default()).await {
            Ok(observed) if observed.stored.next_action() != Action::Install => {
                release.revision = 2;
                release.is_upgrade = true;
            }
            Err(failure) if failure.reason == Reason::Conflict => {
                return Err(format!("the release {id} belongs to another resource, or exists and may not be adopted"));
            }
            // The account and its rights may arrive later.
            _ => {}
        }
        let inputs = match spec.as_ref().map(|spec| &spec.chart) {
            Ok(ChartSource::Remote { secret: Some(_), .. }) => {
                Err("the chart needs credentials, so it is checked when it is fetched".into())
            }
            Ok(ChartSource::Artifact(_)) => Err("the chart is an artifact, so it is checked when it is fetched".into()),
            Ok(ChartSource::Remote { .. } | ChartSource::LocalThenRemote { .. }) => {
                match tokio::time::timeout(FETCH_LIMIT, inputs::resolve(self.release, None)).await {
                    Ok(fetched) => {
                        fetched.map_err(|failure| format!("the chart couldn't be fetched ({})", failure.reason.name()))
                    }
                    Err(_) => Err("the chart couldn't be fetched in time".into()),
                }
            }
            _ => inputs::resolve(self.release, None).await.map_err(|failure| failure.message),
        };
        let Ok(inputs) = inputs.map_err(|warning| self.warnings.push(warning)) else { return Ok(()) };
        let (Err(failure), looked_up) = self.render(&inputs, &release).await else { return Ok(()) };
        // Many charts fail an upgrade if `lookup` doesn't find their own Secret, so the chart is also tried as an install.
        let as_install = chart::Release { revision: 1, is_upgrade: false, ..release };
        if looked_up && release.is_upgrade && self.render(&inputs, &as_install).await.0.is_ok() {
            return Ok(());
        }
        let proviso = match failure.reason {
            Reason::ValuesInvalid if blames_own_value(&failure, &inputs.values) => return Err(failure.message),
            _ if self.has_references => "without valuesFrom, which is read later",
            _ if looked_up => "without what it looks up, which is read later",
            Reason::RenderFailed if !depends_on.is_empty() => "before its dependencies are installed",
            Reason::RenderFailed | Reason::ValuesInvalid | Reason::InvalidManifest | Reason::LimitExceeded => {
                return Err(failure.message);
            }
            _ => "at present",
        };
        self.warnings.push(format!("the chart fails {proviso}: {failure}"));
        Ok(())
    }

    /// Renders with a `lookup` that finds nothing. Also returns whether the chart looked anything up.
    async fn render(&self, inputs: &Resolved, release: &chart::Release) -> (Result<(), Failure>, bool) {
        let catalog = match self.release.scope.catalog().await {
            Ok(catalog) => catalog,
            Err(failure) => return (Err(failure), false),
        };
        let capabilities = inputs.capabilities(self.release.context, &catalog);
        let (chart, values, release) = (
            inputs.chart.clone(),
            inputs.values_for(&capabilities, &Asked::default(), RenderRules::LATEST),
            release.clone(),
        );
        let post_render = inputs.post_render.clone();
        let rendering = render_off_thread(move || {
            let (values, lookup) = (values::as_read_from_file(values), NothingToFind::default());
            let request = Request {
                defaults: None,
                asked: &Asked::default(),
                release: &release,
                values: &values,
                capabilities: &capabilities,
                chance: &Chance::fresh(),
                lookup: &lookup,
            };
            let outcome = render_manifest(&chart, &request).and_then(|(manifest, _)| {
                let manifest = post_rendered(manifest, &post_render)?;
                let objects = manifest::flatten(manifest.documents.into_iter().map(|document| document.object));
                Object::place(objects, &release.namespace, &catalog, &[]).map(drop)
            });
            (outcome, lookup.was_asked.into_inner())
        });
        rendering.await.unwrap_or_else(|failure| (Err(failure), false))
    }
}

/// Whether the schema refuses a scalar or a list that the spec sets. Those are merged last, so no reference can mend them.
fn blames_own_value(failure: &Failure, values: &Map<String, Value>) -> bool {
    fn is_own(refused: &str, parent: &str, values: &Map<String, Value>) -> bool {
        values.iter().any(|(key, value)| {
            let pointer = format!("{parent}{}", Path::default().field(key));
            match (refused.strip_prefix(&pointer), value) {
                (Some(_), Value::Object(inner)) => is_own(refused, &pointer, inner),
                (rest, _) => rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
            }
        })
    }
    matches!(failure.culprit(), Some(Culprit::Values(refused)) if refused.iter().any(|one| is_own(one, "", values)))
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
