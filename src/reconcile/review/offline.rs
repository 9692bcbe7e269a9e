//! Rendering a release with no cluster, and comparing two such renders.

use std::sync::Arc;

use serde_json::Value;

use super::listing::Preview;
use super::next;
use crate::api::policy::DeletionPolicy;
use crate::api::status::Cause;
use crate::api::upgrades::{Approval, Effects, GeneratedValues, WaitsFor};
use crate::chart::Capabilities;
use crate::failure::Failure;
use crate::manifest::{ObjectKey, text};
use crate::objects::definitions;
use crate::plan::Stored;
use crate::plan::upgrades::effects::{Bodies, Comparison};
use crate::reconcile::findings::chance_at_another_time;
use crate::reconcile::inputs::{self, Resolved};
use crate::reconcile::render::{Circumstances, Render, Renderer};
use crate::reconcile::{Context, Desired, Release};
use crate::storage::{Action, Pin, Record};
use crate::template::Chance;

pub struct Rendering {
    /// The objects under `crds/` that the policy installs.
    pub crds: Vec<Value>,
    /// The objects and the hooks, as text with a line that names each one's template.
    pub text: String,
    pub objects: Vec<Value>,
}

async fn render(
    release: &Release<'_>,
    capabilities: &Capabilities,
    chances: &[&Chance],
) -> Result<(Arc<Resolved>, Vec<Render>), Failure> {
    let stored = Stored::without_records(Pin::new(release.desired.owner.clone(), String::new()));
    let renderer = Renderer::new(release, &stored, inputs::resolve(release).await?).await?;
    let (mut capabilities, mut renders) = (capabilities.clone(), Vec::new());
    capabilities.api_versions.extend(definitions::api_versions(&renderer.inputs.crds));
    for chance in chances {
        let first = renderer.afresh((*chance).clone(), 1, false);
        renders.push(renderer.render(Circumstances { capabilities: capabilities.clone(), ..first }).await?);
    }
    Ok((renderer.inputs, renders))
}

/// Renders a release as its install. `lookup` finds nothing. The error has no secret in it.
pub async fn render_offline(
    context: &Context,
    desired: &Desired,
    capabilities: &Capabilities,
) -> Result<Rendering, String> {
    let release = Release::new(context, desired);
    let rendered = render(&release, capabilities, &[&Chance::fresh()]).await;
    let (inputs, mut renders) = rendered.map_err(|failure| release.scrub(&failure.message))?;
    let Render { manifest, documents, .. } = renders.pop().ok_or("there is no render")?;
    let all = manifest.documents.iter().chain(manifest.hooks.iter().map(|hook| &hook.document));
    Ok(Rendering { crds: inputs.crds.clone(), text: all.map(ToString::to_string).collect(), objects: documents })
}

/// Without a cluster nobody knows which kinds have a namespace, so each object keeps the one that it names.
fn bodies(release: &Release<'_>, documents: &[Value]) -> Bodies {
    let keyed = |document: &Value| {
        release.scrubber.lock().learn_object(document);
        let mut key = ObjectKey::of(document);
        if key.name.is_empty() {
            key.name = text(&document["metadata"]["generateName"]).into();
        }
        (key, document.clone())
    };
    documents.iter().map(keyed).collect()
}

/// What would happen to a release if one checkout's files replaced another's. Each side is None if it lacks the release.
/// Both are rendered with the same seed and clock.
pub async fn compare_renderings(
    before: Option<(&Context, &Desired)>,
    after: Option<(&Context, &Desired)>,
    capabilities: &Capabilities,
) -> Option<Preview> {
    let (context, desired) = after.or(before)?;
    let (release, chance) = (Release::new(context, desired), Chance::fresh());
    let mut preview = Preview { deleted: after.is_none(), ..Preview::of(desired) };
    let mut old = None;
    if let Some((context, desired)) = before {
        // One scrubber learns the secrets of both sides.
        let earlier = Release::new(context, desired);
        let rendered = render(&earlier, capabilities, &[&chance]).await;
        *release.scrubber.lock() = earlier.scrubber.into_inner();
        match rendered {
            Ok(rendered) => old = Some(rendered),
            Err(failure) => {
                preview.warnings.push(release.scrub(&format!("the other side can't be rendered: {failure}")))
            }
        }
    }
    let old_bodies =
        old.iter().flat_map(|(_, renders)| renders).flat_map(|render| bodies(&release, &render.documents)).collect();
    if after.is_none() {
        let is_orphaned = desired.policy.deletion == DeletionPolicy::Orphan;
        preview.differs = true;
        if let Some((inputs, _)) = old.filter(|_| !is_orphaned) {
            let comparison = Comparison::new(old_bodies, Bodies::new(), None);
            let effects = Effects { changes: Vec::new(), ..comparison.effects(&desired.target_namespace) };
            preview.show(&release, &comparison, next::publishable(&release, &inputs.chart, effects), false);
        }
        return Some(preview);
    }
    match render(&release, capabilities, &[&chance, &chance_at_another_time()]).await {
        Ok((inputs, renders)) => {
            show_change(&release, old.map(|(inputs, _)| (inputs, old_bodies)), &inputs, &renders, &mut preview)
        }
        Err(failure) => preview.errors.push(release.scrub(&failure.message)),
    }
    Some(preview)
}

/// `renders` are one with the old side's chance, and one with another.
fn show_change(
    release: &Release<'_>,
    old: Option<(Arc<Resolved>, Bodies)>,
    inputs: &Resolved,
    renders: &[Render],
    preview: &mut Preview,
) {
    let ([same, other], policy) = (renders, &release.desired.policy) else { return };
    let (was, old) = old.unzip();
    let (old, same_bodies, is) = (old.unwrap_or_default(), bodies(release, &same.documents), &inputs.digests);
    let has_changed = old != same_bodies;
    preview.reason = match was.as_ref().map(|was| &was.digests) {
        None => Some(Cause::Installed),
        Some(was) if was.spec != is.spec => Some(Cause::SpecChanged),
        Some(was) if was.redeploy != is.redeploy => Some(Cause::Redeployed),
        Some(was) if has_changed => {
            Some(if was.chart != is.chart { Cause::ChartChanged } else { Cause::ValuesChanged })
        }
        Some(_) => None,
    };
    let is_redeployed = was.as_ref().is_some_and(|was| was.digests.redeploy != is.redeploy);
    let draws_again =
        is_redeployed || was.is_some() && has_changed && policy.generated_values == GeneratedValues::Regenerate;
    let mut comparison = Comparison::new(old, same_bodies, None);
    if draws_again {
        comparison.new = bodies(release, &other.documents);
    }
    let mut old_crds = was.map(|was| bodies(release, &was.crds)).unwrap_or_default();
    for (key, new) in bodies(release, &inputs.crds) {
        comparison.add(key.clone(), old_crds.remove(&key), new);
    }
    let mut effects = Effects { changes: Vec::new(), ..comparison.effects(&release.desired.target_namespace) };
    if let Some(cause) = preview.reason {
        let record = Record::new("", "", &same.manifest, String::new(), Default::default());
        effects.hooks =
            next::hooks_run(&record, if cause == Cause::Installed { Action::Install } else { Action::Upgrade });
    }
    preview.differs = preview.reason.is_some();
    preview.show(release, &comparison, next::publishable(release, &inputs.chart, effects), false);
    let is_upgrade = preview.differs && preview.reason != Some(Cause::Installed);
    preview.waits_for = (is_upgrade && policy.upgrades.approval == Approval::Manual).then_some(WaitsFor::Approval);
}
