//! The plan that status shows for an upgrade that is held back.

use std::sync::Arc;

use super::next;
use crate::api::status::Plan;
use crate::api::upgrades::Effects;
use crate::failure::Failure;
use crate::plan::{Facts, Pending, Step, Stored, Upgrade, Wait, writes};
use crate::reconcile::Release;
use crate::reconcile::act::Previous;
use crate::reconcile::findings::Finder;
use crate::storage::Record;

/// The plan of the upgrade that `step` holds back, if it holds one back. The outer None says that this can't be told.
/// It fails only in an outage. `known` is the last plan, whose effects stand for as long as its id does.
pub async fn pending_plan(
    release: &Release<'_>,
    finder: &mut Finder<'_>,
    facts: &Facts<'_>,
    step: &Step,
    known: Option<Plan>,
) -> Result<Option<Option<Plan>>, Failure> {
    let (upgrade, waits_for) = match finder.pending(facts, step).await {
        Ok(Pending::Upgrade(upgrade, waits_for)) => (upgrade, waits_for),
        Ok(Pending::Unknown) => return Ok(None),
        Err(failure) if failure.is_outage() => return Err(failure),
        // An upgrade that can't be rendered has no plan. Its failure is shown once nothing holds it back.
        Ok(Pending::Nothing) | Err(_) => return Ok(Some(None)),
    };
    let id = finder.findings().plan_id.clone().unwrap_or_default();
    let effects = match known.filter(|known| known.id == id && known.reason == upgrade.cause) {
        Some(known) => known.effects,
        None => match effects(release, finder, facts.stored, upgrade).await {
            Err(failure) if failure.is_outage() => return Err(failure),
            Err(failure) => {
                let warning =
                    format!("its effects can't be worked out ({}); `evenkeel diff` says why", failure.reason.name());
                Effects { warnings: vec![warning], ..Effects::default() }
            }
            Ok(effects) => effects,
        },
    };
    let opening = if let Step::Wait(Wait::Upgrade { until, .. }) = step { *until } else { None };
    Ok(Some(Some(Plan {
        id,
        waits_for,
        reason: upgrade.cause,
        chart_version: release.scrub(&finder.inputs()?.chart.metadata.version),
        release: None,
        not_before: opening.map(|time| format!("{time:.0}")),
        effects,
    })))
}

async fn effects(
    release: &Release<'_>,
    finder: &mut Finder<'_>,
    stored: &Stored,
    Upgrade { cause, content }: Upgrade,
) -> Result<Effects, Failure> {
    let (scope, inputs) = (&release.scope, finder.inputs()?);
    let record = match content {
        Some(content) if content.original().is_some() => content.original().and_then(|old| stored.intact(old)).cloned(),
        Some(content) => finder.render_for(content).await?.map(|render| {
            Arc::new(Record::new(
                &scope.id.name,
                &scope.target_namespace,
                &render.manifest,
                render.notes,
                render.config,
            ))
        }),
        None => None,
    };
    let next = record.as_ref().zip(content).map(|(record, content)| (record, cause, content));
    let comparison = next::compare(release, stored, finder, next).await?;
    let mut effects = comparison.effects(&scope.target_namespace);
    if let Some(record) = &record {
        effects.hooks = next::hooks_run(record, writes::action_for(stored, cause));
        let objects = release.objects_of(record, &inputs.crds).await?;
        let previous = Previous::read(release, stored, &inputs.crds, stored.next_revision(), &objects).await?;
        for (key, outcome) in next::dry_runs(release, &comparison, &previous.requests(&objects)).await {
            match outcome {
                Ok(objection) => objection.iter().for_each(|it| next::note_objection(&mut effects, &key, it)),
                Err(failure) if failure.is_outage() => return Err(failure),
                Err(failure) => effects.warnings.push(format!("{key} can't be tried ({})", failure.reason.name())),
            }
        }
    }
    release.recall_earlier_secrets().await?;
    Ok(next::publishable(release, &inputs.chart, effects))
}
