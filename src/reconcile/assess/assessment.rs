//! Asks the plan for its decision, and finds out what it needs to know.

use crate::reconcile::promotion;
use crate::storage::Provenance;

use futures::future::BoxFuture;

use super::findings::Finder;
use super::proposal::{Candidate, Outgoing, Proposal};
use super::propose;
use crate::failure::Failure;
use crate::plan::writes::{Accepted, Adopted, Described, Rendered};
use crate::plan::{
    self, Change, Content, Decision, Facts, Findings, Gate, Need, Purpose, State, Step, Unready, change, gate,
};
use crate::reconcile::Release;
use crate::reconcile::inputs::InputsSummary;
use crate::storage::{RenderRules, RenderSnapshot, Secrecy, UninstallCause};
use crate::template::Chance;

pub struct Assessment {
    pub decision: Decision,
    pub findings: Findings,
    /// None if the chart or the values weren't needed, or could not be had.
    pub inputs: Option<InputsSummary>,
    /// What the decision's step does.
    pub work: Work,
    /// What the plan at the gate would do, if one waits there.
    pub waiting: Option<Box<Proposal>>,
}

pub enum Work {
    /// The step says all that there is to it.
    Plain,
    Accept(Box<Accepted>),
    Changes(Box<Proposal>),
}

/// `dependencies` is awaited only if a change would wait for them.
pub async fn assess(
    release: &Release<'_>,
    facts: &Facts<'_>,
    dependencies: BoxFuture<'_, Result<Unready, Failure>>,
) -> Assessment {
    let mut finder = Finder::new(release, facts.stored);
    let mut dependencies = Some(dependencies);
    let mut proposal = None;
    let mut decision = loop {
        let met = match plan::decide(facts, &finder.findings) {
            Ok(decision) => break decision,
            Err(Need::Changes(change, purpose)) => {
                let proposed = Box::pin(propose::for_purpose(&mut finder, change, purpose)).await;
                proposed.map(|proposed| proposal = Some(Box::new(proposed)))
            }
            Err(Need::Restarts(change)) => Box::pin(propose::find_restarts(&mut finder, change)).await,
            Err(Need::Promotion) => {
                let found =
                    async { Ok(promotion::find(release.wanted(), facts, &*finder.inputs()?, &finder.findings).await) };
                Box::pin(found).await.map(|found| finder.findings.promotion = Some(found))
            }
            Err(Need::Dependencies) => match dependencies.take() {
                Some(asking) => asking.await.map(|unready| finder.findings.dependencies = Some(unready)),
                None => Err(Failure::internal("the dependencies were asked for twice")),
            },
            Err(need) => Box::pin(finder.find(need)).await,
        };
        finder.findings.failure = met.err();
    };
    let waiting = proposal.take_if(|_| decision.plan_id.is_some());
    let work = match proposal.filter(|_| decision.gate == Gate::Passed && decision.change != Some(Change::Crds)) {
        Some(mut passed) => {
            passed.approved_by = gate::approver(facts, &finder.findings).map(|name| release.scrub(name));
            Ok(Work::Changes(passed))
        }
        None => Box::pin(work_of(&mut finder, &decision)).await,
    };
    let work = work.unwrap_or_else(|failure| {
        decision.step = Step::Fail(failure);
        decision.attempt = None;
        Work::Plain
    });
    let inputs = finder.inputs().ok().map(|inputs| inputs.summary());
    Assessment { decision, inputs, findings: finder.findings, work, waiting }
}

/// As [`assess`], with every dependency taken to be ready.
pub async fn assess_alone(release: &Release<'_>, facts: &Facts<'_>) -> Assessment {
    assess(release, facts, Box::pin(async { Ok(Unready::default()) })).await
}

/// What the change that is due would do, if nothing held it back. None if nothing is due.
pub async fn assess_ungated(release: &Release<'_>, facts: &Facts<'_>) -> Result<Option<Proposal>, Failure> {
    let mut finder = Finder::new(release, facts.stored);
    let Some(change) = finder.find_change(facts).await?.change() else { return Ok(None) };
    propose::for_purpose(&mut finder, change, Purpose::Apply).await.map(Some)
}

/// The work of a step that hasn't come through the gate.
async fn work_of(finder: &mut Finder<'_>, decision: &Decision) -> Result<Work, Failure> {
    let release = finder.release;
    let stored = finder.stored;
    let inputs = finder.inputs().ok().filter(|_| decision.uses_chart);
    let changes = |proposal| Ok(Work::Changes(Box::new(proposal)));
    let revision = match decision.step {
        Step::Revise(cause, content) => {
            let render = finder.render_for(content).await?;
            Candidate::next(release, stored, inputs.as_deref(), cause, content, render).await?
        }
        Step::Resume | Step::Reopen => Candidate::newest(release, stored, inputs.as_deref()).await?,
        Step::Accept(content) => return Ok(Work::Accept(Box::new(accepted(finder, content).await?))),
        Step::ApplyCrds => return changes(Proposal::new(release, stored, inputs)),
        Step::BeginUninstall(UninstallCause::Remedy) | Step::Uninstall => {
            return changes(Proposal::new(release, stored, None).after(Outgoing::of(release, stored).await?));
        }
        _ => return Ok(Work::Plain),
    };
    let is_same =
        stored.last().is_some_and(|last| last.revision == revision.record.version && last.cause == revision.cause);
    let mut proposal = Proposal::of_revision(release, stored, inputs, revision).await?;
    proposal.changes.narrow(stored, is_same, &release.desired.policy);
    changes(proposal)
}

async fn accepted(finder: &mut Finder<'_>, content: Content) -> Result<Accepted, Failure> {
    let release = finder.release;
    let inputs = finder.inputs()?;
    let gone = || Failure::transient("the revision to accept is gone");
    let record = finder.stored.newest_record().ok_or_else(gone)?;
    let (snapshot, secrecy) = match finder.render_for(content).await {
        // Where revisions follow inputs, a record stands although its chart would fail now.
        Err(failure) if release.desired.policy.follows_inputs() && !failure.is_outage() => {
            let Chance { seed, now, .. } = Chance::fresh();
            let secrecy = if record.may_look_up_secrets() { Secrecy::Anything } else { inputs.secrecy };
            (RenderSnapshot { seed, clock: now, rules: RenderRules::LATEST, ..RenderSnapshot::default() }, secrecy)
        }
        rendered => rendered?.map(|render| (render.snapshot, render.secrecy)).ok_or_else(gone)?,
    };
    if finder.stored.state() == State::Deployed {
        return Ok(Accepted { render: Rendered { inputs: inputs.digests.clone(), snapshot }, adopted: None });
    }
    let described = Described {
        generation: release.desired.generation,
        manifest_hash: finder.findings.deployed_hash.clone().unwrap_or_default(),
        chart_version: release.scrub(&record.chart_field("version")),
        secrecy,
        summary: "taken as it was".into(),
        provenance: Provenance::default(),
    };
    let objects =
        release.objects_of(record, &inputs.crds.outlines).await?.into_iter().map(|object| object.key).collect();
    let render =
        change::of_adopted(record, &inputs.digests, snapshot, &release.desired.policy, finder.findings.vouched);
    Ok(Accepted { render, adopted: Some(Adopted { described, objects }) })
}
