//! Uninstalling a release whose resource stays, and checking the install that is to take its place.

use super::revise::check_records;
use super::{Writer, uninstall};
use crate::failure::{Failure, Reason};
use crate::manifest::flatten;
use crate::objects::Completion;
use crate::objects::apply::ApplyRequest;
use crate::objects::preflight::Preflight;
use crate::plan::remediation::tries;
use crate::plan::{Conclusion, Flow, Stored, rollout};
use crate::reconcile::render::Renderer;
use crate::reconcile::{Release, Resource, inputs};
use crate::storage::{Pin, Removal};
use crate::template::Chance;

pub async fn uninstall(writer: &mut Writer<'_>, resource: &dyn Resource, why: Removal) -> Result<Flow, Failure> {
    if writer.stored().pin.tries.uninstalling.is_none() {
        if why == Removal::OtherChart {
            check_install(writer.release, Some(&writer.stored().pin).filter(|pin| !pin.entries.is_empty())).await?;
        }
        if !resource.add_finalizer_if_current().await? {
            return Ok(Flow::End(crate::plan::Update::Keep.into()));
        }
    }
    writer.write(tries::begin_uninstall(writer.stored(), why)).await?;
    if let Completion::Waiting { what, at_most } = uninstall::run_alone(writer, resource).await? {
        return Ok(Flow::End(Conclusion::in_progress(&what, at_most)));
    }
    writer.write([tries::after_uninstall(writer.pin()).into()]).await?;
    Ok(Flow::Again)
}

/// Renders and checks a release as if it were new, and writes nothing. The objects of the release that is about to go,
/// whose pin is `outgoing`, may have another owner. Without a pin, any object may.
pub async fn check_install(release: &Release<'_>, outgoing: Option<&Pin>) -> Result<(), Failure> {
    let (scope, nothing) =
        (&release.scope, Stored::without_records(Pin::new(release.desired.owner.clone(), String::new())));
    scope.act_by(scope.policy.actions.install);
    let renderer = Renderer::new(release, &nothing, inputs::resolve(release).await?).await?;
    let (render, crds) = (renderer.render_next(Chance::fresh()).await?, &renderer.inputs.crds);
    check_records(scope, &nothing, 1).await?;
    let documents = flatten(render.manifest.documents.iter().map(|document| document.object.clone()));
    let objects = scope.place(documents, crds).await?;
    let crds = render.documents.iter().chain(crds).filter(|document| document["kind"] == "CustomResourceDefinition");
    let (inventory, earlier) = (&nothing.pin.inventory, rollout::earlier_roles(&nothing, 1));
    let crds: Vec<_> = crds.collect();
    let is_outgoing =
        |request: &ApplyRequest| outgoing.is_none_or(|pin| pin.inventory.contains_key(&request.object.key));
    let (taken, others): (Vec<_>, Vec<_>) =
        objects.iter().map(|object| ApplyRequest::new(object, &objects)).partition(is_outgoing);
    let checks = Preflight { scope, inventory, earlier, is_new: false, crds, hooks: &[], tolerated: &[] };
    checks.check(&others).await?;
    Preflight { tolerated: &[Reason::Conflict], ..checks }.check(&taken).await?;
    Ok(())
}
