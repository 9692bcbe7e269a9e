//! What applying a resource would do to a release in the cluster, by the operator's own assessment and checks.

use crate::reconcile::inputs::unknown_values;
use serde_json::Value;

use super::caller::act_as_caller;
use super::computed;
use super::listing::Preview;
use super::preview::{self, Next};
use crate::api::status::{Cause, HELD};
use crate::chart::values;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::digest;
use crate::objects::Scope;
use crate::plan::{State, Stored};
use crate::reconcile::assess::check::{self, DryRun};
use crate::reconcile::assess::{Description, Proposal};
use crate::reconcile::observe::{Remembered, observe, observe_without_pin};
use crate::reconcile::{Context, Desired, Release};
use crate::status_format::{PlainStatus, StatusFormat};

const UNREAD_HOLD: &str = "the release is held after a rollback, and its pin can't be read; nothing changes until \
    `evenkeel resume`, unless these files change the chart, the values or the post-renderers in the spec";

/// Previews one release of `resource`. Everything is read with the caller's own rights. The dry runs are made as the
/// release's account, if it names one that the caller may act as.
pub async fn preview_live(context: &mut Context, resource: &Value, mut desired: Desired) -> Preview {
    let account = act_as_caller(context, &mut desired).await;
    let mut preview = Preview::of(&desired);
    let desired = preview::resumed(desired);
    let mut release = match Release::connected(context, &desired).await {
        Ok(release) => release,
        Err(failure) => {
            return Preview { is_unsure: failure.is_inconclusive(), errors: vec![failure.message], ..preview };
        }
    };
    release.resource = Some(resource);
    if let Err(failure) = look_in_order(&release, account.as_deref(), &mut preview).await {
        preview.fail(&release, &failure);
    }
    preview.warnings.extend(unknown_values(&release));
    preview.warnings.extend(release.scope.api.take_deprecations().iter().map(|warning| release.scrub(warning)));
    preview
}

/// Previews what becomes of one release when its resource is deleted.
pub async fn preview_live_deletion(context: &mut Context, mut desired: Desired) -> Preview {
    act_as_caller(context, &mut desired).await;
    let mut preview = Preview { deleted: true, differs: true, ..Preview::of(&desired) };
    let release = match Release::connected(context, &desired).await {
        Ok(release) => release,
        Err(failure) => return Preview { errors: vec![failure.message], ..preview },
    };
    let shown = async {
        release.recall_earlier_secrets().await?;
        // Without a render, what the chart has computed from a secret can't be told from the rest.
        preview.hides_all = true;
        preview::show_deletion(&release, &read_stored(&release).await?, &mut preview).await
    };
    if let Err(failure) = shown.await {
        preview.fail(&release, &failure);
    }
    preview
}

/// Shows the change of the first replaced release that has yet to give way, or else that of `release` itself.
async fn look_in_order(release: &Release<'_>, account: Option<&str>, preview: &mut Preview) -> Result<(), Failure> {
    release.desired.spec.as_ref().map_err(Failure::clone)?;
    for desired in &release.desired.replaces {
        let replaced = Release::connected(release.context, desired).await?.replaced_by(release);
        let mut stored = match read_stored(&replaced).await {
            Err(failure) if failure.reason == Reason::Conflict => continue,
            read => read?,
        };
        match preview::next(&replaced, &mut stored, preview).await? {
            Next::GivesWay => {}
            Next::Nothing => return Ok(()),
            Next::Changes(proposal) => return show(&replaced, &proposal, account, preview).await,
        }
    }
    let mut stored = read_stored(release).await?;
    let lacks_pin = stored.state() == State::Unpinned && stored.is_labelled_ours();
    if let Next::Changes(proposal) = preview::next(release, &mut stored, preview).await? {
        show(release, &proposal, account, preview).await?;
    }
    if lacks_pin
        && (preview.reason == Some(Cause::Adopted) || preview.reason.is_none() && has_other_values(release, &stored))
    {
        preview.revision = Some(stored.next_revision());
        preview.reason = Some(Cause::SpecChanged);
        preview.differs = true;
    }
    if lacks_pin && preview.differs && status_says_held(release) {
        preview.warnings.push(UNREAD_HOLD.into());
    }
    Ok(())
}

fn status_says_held(release: &Release<'_>) -> bool {
    let format: &dyn StatusFormat = release.desired.status_format.as_deref().unwrap_or(&PlainStatus);
    release.resource.is_some_and(|resource| format.read(resource).is_true(HELD))
}

/// What is stored of a release, as far as the caller may read it.
async fn read_stored(release: &Release<'_>) -> Result<Stored, Failure> {
    let observed = match observe(release, Remembered::default()).await {
        Err(failure) if failure.reason == Reason::Forbidden => observe_without_pin(release).await,
        other => other,
    };
    Ok(observed?.stored)
}

/// For someone who can't read the pin, only the record's values show a change of the spec that changes no output.
/// `stored` has that record accepted, with the present inputs.
fn has_other_values(release: &Release<'_>, stored: &Stored) -> bool {
    let desired = release.desired;
    let has_own_values =
        desired.spec.as_ref().is_ok_and(|spec| spec.values_from.is_empty() && spec.fit_to_cluster.is_none());
    let recorded = stored.newest_record().and_then(|record| record.config.clone()).unwrap_or_default();
    has_own_values
        && !desired.policy.follows_inputs()
        && digest(&values::as_read_from_file(recorded)) != stored.pin.inputs.values
}

async fn show(
    release: &Release<'_>,
    proposal: &Proposal,
    account: Option<&str>,
    preview: &mut Preview,
) -> Result<(), Failure> {
    let wanted = release.wanted();
    let mut description = preview::describe(release, proposal).await?;
    release.recall_earlier_secrets().await?;
    computed::hide(wanted, proposal, &description.comparisons, preview).await?;
    let as_account = scope_as(wanted, account).await;
    let mut untried = 0;
    for failure in refusals(wanted, as_account.as_ref().unwrap_or(&wanted.scope), proposal, &mut description).await {
        if failure.reason == Reason::Forbidden && (as_account.is_none() || may_come(wanted, Reason::Forbidden)) {
            untried += 1;
        } else {
            preview.errors.push(release.scrub(&failure.message));
        }
    }
    if untried > 0 {
        description
            .effects
            .warnings
            .push(format!("{untried} objects had no dry run, for lack of the right to write them"));
    }
    preview.revision = proposal.revision.as_ref().map(|revision| revision.record.version);
    preview::show(release, proposal, description, preview);
    Ok(())
}

/// The release's scope as its account, if the caller may act as that.
async fn scope_as(release: &Release<'_>, account: Option<&str>) -> Option<Scope> {
    let api = release.scope.api.as_account(&release.desired.owner.namespace, account?);
    api.probe("/version").await.ok()?;
    Some(Scope { api, ..release.scope.clone() })
}

/// Whether the cause of a failure may be gone by the time that the release is applied, because of what comes with it.
fn may_come(release: &Release<'_>, reason: Reason) -> bool {
    let is_given =
        |kinds: &[&str]| release.context.given.iter().any(|given| kinds.iter().any(|kind| given.has_kind(kind)));
    let is_target_given = release.context.given(&Kind::namespace().key("", &release.scope.target_namespace)).is_some();
    let has_dependencies = !release.desired.depends_on.is_empty();
    match reason {
        Reason::Forbidden => is_given(&["RoleBinding", "ClusterRoleBinding"]),
        Reason::NamespaceNotFound => is_target_given || has_dependencies,
        _ => is_given(&["CustomResourceDefinition"]) || has_dependencies,
    }
}

/// The failures of the operator's own checks, and of a dry run of each changed object.
async fn refusals(
    release: &Release<'_>,
    scope: &Scope,
    proposal: &Proposal,
    description: &mut Description,
) -> Vec<Failure> {
    // A missing right shows in the dry runs below.
    let mut tolerated = vec![Reason::Forbidden];
    tolerated.extend([Reason::NamespaceNotFound, Reason::UnknownKind].into_iter().filter(|it| may_come(release, *it)));
    if let Err(failure) = check::objects(scope, proposal, &tolerated).await {
        return vec![failure];
    }
    let failure_of = |DryRun { outcome, .. }| match outcome {
        Ok(objection) => objection.map(|objection| objection.failure),
        Err(failure) => Some(failure),
    };
    description.try_objects(scope, proposal).await.into_iter().filter_map(failure_of).collect()
}
