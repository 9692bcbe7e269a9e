//! What applying a resource would do to a release in the cluster, by the operator's own rule and checks.

use std::sync::Arc;

use jiff::Timestamp;

use super::listing::Preview;
use super::next;
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::api::upgrades::{Approval, Effects, WaitsFor};
use crate::chart::values;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{digest, text};
use crate::plan::upgrades::effects::Comparison;
use crate::plan::upgrades::{hold, windows};
use crate::plan::{Content, Facts, State, Step, Stored, Wait, rollout, writes};
use crate::reconcile::act::{Previous, revise};
use crate::reconcile::findings::Finder;
use crate::reconcile::observe::{observe, observe_without_pin};
use crate::reconcile::{Context, Desired, Release};
use crate::storage::{PIN_TYPE, Pins, Secrecy};

/// Previews one release. Everything is read with the caller's own rights. The dry runs are made as the release's account,
/// if it names one that the caller may act as.
pub async fn preview(context: &mut Context, mut desired: Desired) -> Preview {
    context.settings.trusted_namespaces = vec!["*".into()];
    find_pin(context, &Pins::name_for(&desired.id)).await;
    let (mut preview, account) = (Preview::of(&desired), desired.account.take());
    // The preview is of what happens once the upgrade is let through.
    let policy = desired.policy.clone();
    desired.policy = Arc::new(Policy { upgrades: Default::default(), retries: None, ..Policy::clone(&policy) });
    desired.requests = Default::default();
    let release = match Release::connected(context, &desired).await {
        Ok(release) => release,
        Err(failure) => return Preview { errors: vec![failure.message], ..preview },
    };
    match look(&release, account.as_deref(), &mut preview).await {
        Ok(is_upgrade) if is_upgrade && policy.upgrades.approval == Approval::Manual => {
            preview.waits_for = Some(WaitsFor::Approval);
        }
        Ok(is_upgrade) if is_upgrade && !windows::is_open(&policy.upgrades.windows, Timestamp::now()) => {
            preview.waits_for = Some(WaitsFor::Window);
        }
        Ok(_) => {}
        Err(failure) => preview.errors.push(release.scrub(&failure.message)),
    }
    preview
}

/// Takes the operator's namespace from the pin, if there is just one of this name that the user may see.
pub(super) async fn find_pin(context: &mut Context, name: &str) {
    let everywhere =
        Selection { fields: format!("metadata.name={name},type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    if let Ok([only]) = context.cluster.api.list(&everywhere.metadata()).await.as_deref() {
        context.settings.namespace = text(&only["metadata"]["namespace"]).into();
    }
}

/// What is stored of a release, as far as the caller may read it.
pub(super) async fn read_stored(release: &Release<'_>) -> Result<Stored, Failure> {
    match observe(release, None).await {
        Err(failure) if failure.reason == Reason::Forbidden => observe_without_pin(release).await,
        other => other,
    }
    .map(|observed| observed.stored)
}

/// Fills in `preview`, and returns whether it shows an upgrade.
async fn look(release: &Release<'_>, account: Option<&str>, preview: &mut Preview) -> Result<bool, Failure> {
    release.desired.spec.as_ref().map_err(Failure::clone)?;
    let mut stored = read_stored(release).await?;
    if let Some(Step::ChangeHold(ended)) = hold::step(&release.facts(&stored)) {
        stored.pin.hold = ended;
    }
    let as_account = match account {
        Some(account) => act_as(release, account).await,
        None => None,
    };
    let stored = &stored;
    // A preview shows what will happen once the dependencies are ready, and takes a source's outage for an error.
    let mut finder = Finder::new(release, stored);
    let facts = Facts { spec: None, ..release.facts(stored) };
    let is_unpinned_own = stored.state() == State::Unpinned && stored.is_labelled_ours();
    let next = match (finder.decide_alone(&facts).await?, stored.last()) {
        (Step::Revise(Cause::Adopted, content), _) if is_unpinned_own => Some((Cause::SpecChanged, content)),
        (Step::Revise(cause, content), _) => Some((cause, content)),
        (Step::Wait(Wait::Churn(_, cause)), _) => Some((cause, Content::Fresh)),
        (Step::Wait(Wait::Upgrade { upgrade, waits_for, .. }), _) => {
            preview.waits_for = Some(waits_for);
            upgrade.content.map(|content| (upgrade.cause, content))
        }
        (Step::Uninstall(_), _) => {
            preview.warnings.push("the release is uninstalled, and then installed again".into());
            Some((Cause::Installed, Content::Fresh))
        }
        (Step::Resume | Step::Retry, Some(last)) => Some((last.cause, Content::CopyOf(last.revision))),
        (Step::Wait(Wait::Hold) | Step::WithoutChart(_), _) => {
            preview.waits_for = Some(WaitsFor::Hold);
            return Ok(false);
        }
        (
            Step::Fail(failure) | Step::Wait(Wait::Chart(failure) | Wait::Source(failure) | Wait::NextTry(_, failure)),
            _,
        ) => {
            return Err(failure);
        }
        (Step::Wait(_) | Step::BreakLock, _) => {
            return Err(Failure::transient("someone else's Helm operation is under way"));
        }
        (Step::Suspend { .. }, _) => return Ok(false),
        _ => None,
    };
    let inputs = finder.inputs()?;
    let Some((cause, content)) = next else {
        // Without the pin, only the record's values show a change of the spec that changes no output.
        let recorded = stored.newest_record().and_then(|record| record.config.clone()).unwrap_or_default();
        let has_own_values = release
            .desired
            .spec
            .as_ref()
            .is_ok_and(|spec| spec.values_from.is_empty() && spec.fit_to_cluster.is_none());
        if is_unpinned_own && has_own_values && digest(&values::as_read_from_file(recorded)) != inputs.digests.values {
            (preview.revision, preview.reason, preview.differs) =
                (Some(stored.next_revision()), Some(Cause::SpecChanged), true);
        }
        if rollout::are_crds_due(&stored.pin, &inputs.crds_digest) {
            let comparison = next::compare(release, stored, &finder, None).await?;
            let effects = comparison.effects(&release.scope.target_namespace);
            preview.show(release, &comparison, publishable(release, &finder, effects)?, false);
        }
        return Ok(preview.differs);
    };
    let is_retry = stored.state() == State::Unfinished && content.original() == stored.last().map(|last| last.revision);
    let number = content.original().filter(|_| is_retry).unwrap_or(stored.next_revision());
    (preview.revision, preview.reason, preview.differs) = (Some(number), Some(cause), true);

    let render = finder.render_for(content).await?;
    let revision = revise::prepare(release, stored, Some(&inputs), (cause, content, render), Timestamp::now()).await?;
    let comparison = next::compare(release, stored, &finder, Some((&revision.record, cause, content))).await?;
    let mut effects = comparison.effects(&release.scope.target_namespace);
    effects.hooks = next::hooks_run(&revision.record, writes::action_for(stored, cause));
    release.recall_earlier_secrets().await?;
    let failures =
        check(as_account.as_ref().unwrap_or(release), stored, &finder, &revision, &comparison, &mut effects).await?;
    let mut untried = 0;
    for failure in failures {
        match failure.reason {
            Reason::Forbidden if as_account.is_none() || may_come(release, Reason::Forbidden) => untried += 1,
            _ => preview.errors.push(release.scrub(&failure.message)),
        }
    }
    if untried > 0 {
        effects.warnings.push(format!("{untried} objects had no dry run, for lack of the right to write them"));
    }
    let secrecy = stored.last_success().map_or(revision.described.secrecy, |entry| entry.secrecy);
    preview.show(release, &comparison, publishable(release, &finder, effects)?, secrecy == Secrecy::Anything);
    Ok(rollout::is_installed(stored) && !matches!(cause, Cause::Reverted | Cause::RolledBack) && !is_retry)
}

fn publishable(release: &Release<'_>, finder: &Finder<'_>, effects: Effects) -> Result<Effects, Failure> {
    // A preview lists every change by itself.
    Ok(next::publishable(release, &finder.inputs()?.chart, Effects { changes: Vec::new(), ..effects }))
}

/// The release as its account, if the caller may act as that.
async fn act_as<'a>(release: &Release<'a>, account: &str) -> Option<Release<'a>> {
    let mut other = Release::connected(release.context, release.desired).await.ok()?;
    other.scope.api = release.scope.api.as_account(&release.desired.owner.namespace, account);
    other.scope.api.probe("/version").await.ok().map(|()| other)
}

/// Whether the cause of a failure may be gone by the time that the release is applied, because of what comes with it.
fn may_come(release: &Release<'_>, reason: Reason) -> bool {
    let is_given = |kinds: &[&str]| release.context.given.iter().any(|object| kinds.contains(&text(&object["kind"])));
    let is_target_given = release.context.given(&Kind::namespace().key("", &release.scope.target_namespace)).is_some();
    let has_dependencies = !release.desired.depends_on.is_empty();
    match reason {
        Reason::Forbidden => is_given(&["RoleBinding", "ClusterRoleBinding"]),
        Reason::NamespaceNotFound => is_target_given || has_dependencies,
        _ => is_given(&["CustomResourceDefinition"]) || has_dependencies,
    }
}

/// The failures of the operator's own checks, and of a dry run of each changed object.
async fn check(
    release: &Release<'_>,
    stored: &Stored,
    finder: &Finder<'_>,
    revision: &writes::Revision,
    comparison: &Comparison,
    effects: &mut Effects,
) -> Result<Vec<Failure>, Failure> {
    let crds = &finder.inputs()?.crds;
    let objects = release.objects_of(&revision.record, crds).await?;
    let previous = Previous::read(release, stored, crds, revision.record.version, &objects).await?;
    let unvouched = previous.unvouched.iter().map(|object| object.key.clone());
    let stored = &Stored { pin: writes::with_unvouched(stored, unvouched), ..stored.clone() };
    let requests = previous.requests(&objects);
    // A missing right shows in the dry runs below.
    let mut tolerated = vec![Reason::Forbidden];
    tolerated.extend([Reason::NamespaceNotFound, Reason::UnknownKind].into_iter().filter(|it| may_come(release, *it)));
    if let Err(failure) = revise::check_objects(&release.scope, stored, crds, revision, &requests, &tolerated).await {
        return Ok(vec![failure]);
    }
    let mut failures = Vec::new();
    for (key, outcome) in next::dry_runs(release, comparison, &requests).await {
        match outcome {
            Ok(Some(objection)) if objection.is_replaced => next::note_objection(effects, &key, &objection),
            Ok(objection) => failures.extend(objection.map(|objection| objection.failure)),
            Err(failure) => failures.push(failure),
        }
    }
    Ok(failures)
}
