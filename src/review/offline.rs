//! Releases with no cluster: one checkout's release is installed in memory, and the other's is assessed against it.

use crate::api::policy::DeletionPolicy;
use jiff::Timestamp;
use serde_json::Value;
use std::sync::Arc;

use super::computed;
use super::listing::Preview;
use super::preview::{self, Next};
use crate::cluster::read_kubeconfig;
use crate::failure::Failure;
use crate::plan::{Stored, identity, rollout, writes};
use crate::reconcile::assess::{Proposal, assess_ungated};
use crate::reconcile::inputs::{Fingerprint, unknown_values};
use crate::reconcile::{Context, Desired, Release};
use crate::remote_cluster::fingerprint;
use crate::storage::{Pin, TestResult};

pub struct Rendering {
    /// The objects under `crds/` that the policy installs.
    pub crds: Vec<Value>,
    /// The objects and the hooks, as text with a line that names each one's template.
    pub text: String,
    pub objects: Vec<Value>,
    pub warnings: Vec<String>,
}

/// A release as one checkout has it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub context: &'a Context,
    pub desired: &'a Desired,
}

impl<'a> Side<'a> {
    fn release(self) -> Release<'a> {
        Release::new(self.context, self.desired)
    }
}

/// A release that exists only in memory.
struct Installed {
    stored: Stored,
    /// The objects that `crds/` has made.
    crds: Vec<Value>,
}

/// Renders a release as its install. `lookup` finds nothing. The error has no secret in it.
pub async fn render_offline(context: &Context, desired: &Desired) -> Result<Rendering, String> {
    let release = Release::new(context, desired);
    let with_cause =
        |failure: Failure| [vec![release.scrub(&failure.message)], unknown_values(&release)].concat().join("; ");
    let proposal = first_install(&release).await.map_err(with_cause)?;
    let crds = match &proposal.inputs {
        Some(inputs) => inputs.crds.whole().await.map_err(with_cause)?,
        None => Vec::new(),
    };
    let render = proposal.revision.and_then(|revision| revision.render).ok_or("there is no render")?;
    let all = render.manifest.documents.iter().chain(render.manifest.hooks.iter().map(|hook| &hook.document));
    let text = all.map(ToString::to_string).collect();
    Ok(Rendering { crds, text, objects: render.documents, warnings: unknown_values(&release) })
}

/// What would happen to a release if one checkout's files replaced another's. Each side is None if it lacks the release.
///
/// If the resource `is_same` on both sides, and so is all that it refers to, nothing is fetched or rendered.
pub async fn preview_offline(before: Option<Side<'_>>, after: Option<Side<'_>>, is_same: bool) -> Option<Preview> {
    let mut preview = match before.zip(after) {
        Some((before, after)) => preview_kept(before, after, is_same).await?,
        None => Box::pin(preview_rendered(before, after)).await?,
    };
    preview.warnings.extend(after.iter().flat_map(|after| unknown_values(&after.release())));
    Some(preview)
}

async fn preview_kept(before: Side<'_>, after: Side<'_>, is_same: bool) -> Option<Preview> {
    let (old, new) = (Fingerprint::of(&before.release()).await, Fingerprint::of(&after.release()).await);
    if is_same && old == new {
        return Some(Preview {
            warnings: Vec::from_iter(new.fault.map(untouched_fault)),
            ..Preview::of(after.desired)
        });
    }
    let mut preview = Box::pin(preview_rendered(Some(before), Some(after))).await?;
    if old.encrypted != new.encrypted {
        preview.note_unseen_change("its encrypted values change, and what follows from that can't be shown");
    }
    if old.chart_files != new.chart_files && !preview.differs && preview.errors.is_empty() {
        let mut forced = after.desired.clone();
        if let Some(rule) = &mut Arc::make_mut(&mut forced.policy).conventions.input_rule {
            rule.force = Some("preview".into());
        }
        let next = Box::pin(preview_rendered(Some(before), Some(Side { desired: &forced, ..after }))).await?;
        if !next.changes.is_empty() || !next.errors.is_empty() {
            preview = Preview { reason: None, differs: false, ..next };
            preview.note_unseen_change(
                "the chart renders differently and keeps its version, so this waits for the next revision",
            );
        }
    }
    Some(preview)
}

/// The warning for a fault that a change has nothing to do with.
pub fn untouched_fault(fault: String) -> String {
    format!("it has a fault, which this change doesn't touch: {fault}")
}

async fn preview_rendered(before: Option<Side<'_>>, after: Option<Side<'_>>) -> Option<Preview> {
    let Side { context, desired } = after.or(before)?;
    let mut preview = Preview { deleted: after.is_none(), differs: after.is_none(), ..Preview::of(desired) };
    let desired = preview::resumed(desired.clone());
    let mut release = Release::new(context, &desired);
    let mut old = None;
    if let Some(before) = before {
        let mut earlier = before.release();
        release.share_scrubber_with(&mut earlier);
        match install_in_memory(&earlier, &mut preview).await {
            Ok(Installed { stored, crds }) => {
                release.assumed_crds = crds;
                old = Some((earlier, stored));
            }
            Err(failure) => {
                preview.warnings.push(release.scrub(&format!("the other side can't be rendered: {failure}")))
            }
        }
    }
    let shown = match old {
        Some((_, stored)) if after.is_none() => preview::show_deletion(&release, &stored, &mut preview).await,
        Some((earlier, stored)) => show_change(&earlier, stored, &mut release, &mut preview).await,
        None if after.is_none() => {
            let is_uninstalled = desired.policy.deletion == DeletionPolicy::Uninstall;
            preview.uninstalls.extend(is_uninstalled.then(|| desired.id.to_string()));
            Ok(())
        }
        None => show_next(&release, nothing_stored(&release), &mut preview).await,
    };
    if let Err(failure) = shown {
        preview.fail(&release, &failure);
    }
    Some(preview)
}

fn nothing_stored(release: &Release<'_>) -> Stored {
    Stored::without_records(Pin::new(release.desired.owner.clone(), String::new()))
}

async fn first_install(release: &Release<'_>) -> Result<Proposal, Failure> {
    let proposal = assess_ungated(release, &release.facts(&nothing_stored(release))).await?;
    proposal.ok_or_else(|| Failure::internal("no install is due"))
}

/// Makes the writes of an install that succeeds, and passes its tests.
async fn install_in_memory(release: &Release<'_>, preview: &mut Preview) -> Result<Installed, Failure> {
    let proposal = first_install(release).await?;
    computed::hide(release, &proposal, &[], preview).await?;
    let parts = proposal.revision.as_ref().zip(proposal.inputs.as_ref());
    let (candidate, inputs) = parts.ok_or_else(|| Failure::internal("an install lacks its revision"))?;
    let policy = &release.desired.policy;
    let now = Timestamp::now();
    let revision = candidate.encode(release, &proposal, now).await?;
    let mut stored = proposal.stored.clone();
    for write in writes::begin(&stored, revision, &proposal.changes, policy, now) {
        stored.apply(write, now);
    }
    for write in writes::succeed(&stored, policy, now) {
        stored.apply(write, now);
    }
    stored.pin = rollout::admit_crds(rollout::after_crds(stored.pin, &inputs.crds.digest), None);
    stored.pin.progress.tests = Some(TestResult::Passed);
    Ok(Installed { stored, crds: inputs.crds.to_install().await? })
}

async fn show_change(
    earlier: &Release<'_>,
    mut stored: Stored,
    release: &mut Release<'_>,
    preview: &mut Preview,
) -> Result<(), Failure> {
    let was = earlier.desired;
    let is = release.desired;
    if is_in_another_cluster(earlier, release, preview).await {
        stored.pin.cluster = Some("before".into());
        let pin = identity::located(&Stored::without_records(stored.pin), Some("after"));
        release.assumed_crds.clear();
        return show_next(release, Stored::without_records(pin), preview).await;
    }
    if was.id.label() == is.id.label() && was.target_namespace == is.target_namespace {
        return show_next(release, stored, preview).await;
    }
    let replaced = is.predecessor(&was.id.namespace, &was.id.name, &was.target_namespace);
    show_next(&Release::new(release.context, &replaced).replaced_by(release), stored, preview).await
}

async fn show_next(release: &Release<'_>, mut stored: Stored, preview: &mut Preview) -> Result<(), Failure> {
    if let Next::Changes(proposal) = preview::next(release, &mut stored, preview).await? {
        let description = preview::describe(release, &proposal).await?;
        computed::hide(release.wanted(), &proposal, &description.comparisons, preview).await?;
        preview::show(release, &proposal, description, preview);
    }
    Ok(())
}

async fn is_in_another_cluster(earlier: &Release<'_>, release: &Release<'_>, preview: &mut Preview) -> bool {
    let (Some(was), Some(is)) = (&earlier.desired.kube_config, &release.desired.kube_config) else {
        return earlier.desired.kube_config.is_some() != release.desired.kube_config.is_some();
    };
    if let Some((before, after)) = cluster_of(earlier).await.zip(cluster_of(release).await) {
        return before != after;
    }
    if was.name != is.name {
        preview
            .warnings
            .push(format!("the files lack a kubeconfig, so {} is taken to lead where {} did", is.name, was.name));
    }
    false
}

/// None unless the files have the release's kubeconfig, and it can be read.
async fn cluster_of(release: &Release<'_>) -> Option<String> {
    let kubeconfig = release.kubeconfig().await.ok()??;
    Some(fingerprint(&read_kubeconfig(&kubeconfig).ok()?.config))
}
