//! A made-up world for the plan, which holds the pin and the records in memory.
//!
//! The world makes the writes that the plan gives, as the operator does, and may stop after any. A manifest is the text
//! "values chart lookup/password", and each fresh render draws a new password.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, json};

use super::fixtures::{NOW, add_record, described, empty_pin, planned, record, revision, spec};
use crate::api::conventions::values_digest;
use crate::api::policy::Policy;
use crate::api::requests::Requests;
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::plan::gate::hold;
use crate::plan::probation::Uptime;
use crate::plan::rollout::{self, Phase};
use crate::plan::writes::{self, Accepted, Adopted, Rendered, Write};
use crate::plan::{
    Changes, Content, Decision, Facts, Findings, Gate, Need, PinnedRender, State, Step, Stored, Unready, Vouched,
    change, decide, recovery, testing, uninstall,
};
use crate::storage::{Inputs, Predecessor, Record, RecordStatus, TestResult, UninstallCause};

/// The server refuses every manifest made from these values.
pub const REFUSED: u8 = 0;
/// The workloads of these values never turn ready, and fail their tests.
pub const UNREADY: u8 = 1;

struct Crash;

pub struct World {
    pub now: Timestamp,
    pub policy: Policy,
    pub requests: Requests,
    pub generation: i64,
    pub values: u8,
    pub chart_name: u32,
    pub chart_version: u32,
    pub lookup: u32,
    pub stored: Stored,
    /// The manifest that was last applied.
    pub live: String,
    applied_at: Timestamp,
    /// The inputs that a person has approved, or that have run before.
    pub permitted: BTreeSet<String>,
    passwords: u8,
    pub writes: usize,
    writes_left: usize,
    pub revisions_made: usize,
}

pub fn inputs_of(manifest: &str) -> &str {
    manifest.split('/').next().unwrap_or_default()
}

pub fn has_values(manifest: &str, values: u8) -> bool {
    manifest.starts_with(&format!("{values} "))
}

fn config(values: &str) -> Map<String, serde_json::Value> {
    Map::from_iter([("value".into(), values.into())])
}

/// A record with the values and the chart that its manifest names.
fn record_of(revision: u32, manifest: &str) -> Record {
    let [values, name, version, ..] = Vec::from_iter(manifest.split([' ', '@']))[..] else { panic!("{manifest}") };
    let mut record = record(revision, manifest);
    record.config = Some(config(values));
    record.set_chart(&json!({"metadata": {"name": name, "version": version}})).unwrap();
    record
}

impl World {
    pub fn new(policy: Policy) -> Self {
        Self {
            now: NOW,
            policy,
            requests: Requests::default(),
            generation: 1,
            values: 2,
            chart_name: 0,
            chart_version: 0,
            lookup: 0,
            stored: Stored::without_records(empty_pin()),
            live: String::new(),
            applied_at: NOW,
            permitted: BTreeSet::new(),
            passwords: 0,
            writes: 0,
            writes_left: 0,
            revisions_made: 0,
        }
    }

    /// Makes a revision as someone else.
    pub fn helm(&mut self, manifest: &str, status: RecordStatus) {
        let newest = self.stored.newest();
        if newest.is_some_and(|head| head.status.is_pending()) {
            return;
        }
        let revision = newest.map_or(1, |head| head.revision + 1);
        for old in self.deployed().into_iter().filter(|_| status == RecordStatus::Deployed) {
            self.stored.apply(Write::SetStatus(old, RecordStatus::Superseded, None), self.now);
        }
        self.live = manifest.into();
        add_record(&mut self.stored, Arc::new(record_of(revision, manifest)), status, self.now);
    }

    pub fn manifest(&self, revision: u32) -> String {
        self.stored.records[&revision].record.manifest.to_string()
    }

    pub fn deployed(&self) -> Vec<u32> {
        self.stored
            .heads
            .values()
            .filter(|head| head.status == RecordStatus::Deployed)
            .map(|head| head.revision)
            .collect()
    }

    pub fn render(&self, password: u8) -> String {
        format!("{} {}@{} {}/{password}", self.values, self.chart_name, self.chart_version, self.lookup)
    }

    pub fn decide(&self) -> Decision {
        let stored = &self.stored;
        let fresh = self.render(self.passwords + 1);
        let written = self.values.to_string();
        let inputs = self.inputs();
        let facts = Facts { spec: spec(&inputs.spec), written: Some(&written), ..self.facts() };
        let deployed = stored.newest().filter(|head| head.status == RecordStatus::Deployed);
        let mut findings =
            Findings { deployed_hash: deployed.map(|head| self.manifest(head.revision)), ..Findings::default() };
        for _ in 0..7 {
            match decide(&facts, &findings) {
                Ok(decision) => return decision,
                Err(Need::Changes(change, _)) => {
                    findings.changes = Some(planned(&format!("{change:?} {}", inputs_of(&fresh))))
                }
                Err(Need::Inputs) => findings.inputs = Some(Ok(self.inputs())),
                Err(Need::PinnedRender) => {
                    let hash = Some(self.render(stored.pin.render.seed[0]));
                    findings.pinned =
                        Some(PinnedRender { hash, changed_lookups: vec!["any".into()], ..PinnedRender::default() });
                }
                Err(Need::FreshRender) => findings.fresh_hash = Some(fresh.clone()),
                Err(Need::Resemblance) => {
                    findings.resembles =
                        Some(findings.deployed_hash.as_deref().map(inputs_of) == Some(inputs_of(&fresh)));
                }
                Err(Need::Dependencies) => findings.dependencies = Some(Unready::default()),
                Err(
                    need @ (Need::CrdChanges | Need::Promotion | Need::RenderWithOldCapabilities | Need::Restarts(_)),
                ) => {
                    panic!("nothing calls for {need:?}")
                }
            }
        }
        panic!("the plan keeps asking for more");
    }

    /// Runs a pass that dies after this many writes, if it makes more.
    pub fn pass(&mut self, writes: usize) {
        self.writes_left = writes;
        for _ in 0..14 {
            let written = self.writes;
            if self.step().is_err() || self.writes == written {
                return;
            }
        }
        panic!("a pass doesn't end");
    }

    fn facts(&self) -> Facts<'_> {
        let is_ready = !has_values(&self.live, UNREADY);
        Facts {
            requests: &self.requests,
            generation: self.generation,
            is_ready,
            uptime: if is_ready { Uptime::since(self.applied_at) } else { Uptime::default() },
            ..Facts::new(self.now, &self.stored, &self.policy)
        }
    }

    fn inputs(&self) -> Inputs {
        let values = self.values.to_string();
        let chart = Inputs::named(&self.chart_name.to_string(), &self.chart_version.to_string());
        if self.policy.follows_inputs() {
            return Inputs { values: values_digest(&config(&values)), chart, ..Inputs::default() };
        }
        Inputs { spec: values, chart, ..Inputs::default() }
    }

    fn count_write(&mut self) -> Result<(), Crash> {
        self.writes_left = self.writes_left.checked_sub(1).ok_or(Crash)?;
        self.writes += 1;
        Ok(())
    }

    fn write(&mut self, writes: impl IntoIterator<Item = Write>) -> Result<(), Crash> {
        for write in writes {
            self.count_write()?;
            if let Write::CreateRecord(record, _) = &write {
                assert!(
                    self.stored.newest().is_none_or(|head| head.revision < record.version),
                    "the revision is taken"
                );
                self.revisions_made += 1;
            }
            self.stored.apply(write, self.now);
        }
        Ok(())
    }

    /// The render that `content` calls for. Its hash is its manifest.
    fn render_for(&mut self, content: Content) -> Rendered {
        let mut snapshot = self.stored.pin.render.clone();
        if content == Content::Fresh {
            self.passwords += 1;
            snapshot.seed[0] = self.passwords;
        }
        snapshot.hash = self.render(snapshot.seed[0]);
        Rendered { inputs: self.inputs(), snapshot }
    }

    fn needs_approval(&self) -> bool {
        self.policy.upgrades.are_restricted() && self.stored.was_installed()
    }

    fn step(&mut self) -> Result<(), Crash> {
        let decision = self.decide();
        if decision.gate == Gate::Passed {
            let pin = &self.stored.pin;
            assert!(pin.active_hold().is_none(), "{:?} goes ahead of a hold", decision.step);
            let is_approved = pin.planned.as_ref().is_some_and(|plan| self.requests.approved.contains(&plan.id));
            assert!(is_approved || !self.needs_approval(), "{:?} was not approved", decision.step);
        }
        let is_overdue =
            self.stored.pending_time_left(self.policy.timeout, self.now).is_some_and(|left| left.is_zero());
        if is_overdue && matches!(decision.step, Step::Fail(_) | Step::Wait(_)) && decision.step.may_leave_pending() {
            self.write(writes::unlock(&self.stored, "Left unfinished"))?;
        }
        if decision.is_pin_due {
            self.write([decision.pin.clone().into()])?;
        }
        let staged = Stored { pin: decision.pin, ..self.stored.clone() };
        let pin = staged.pin.clone();
        match decision.step {
            Step::Revise(cause, content) => self.revise(&staged, cause, content),
            Step::Resume => self.roll_out(staged),
            Step::Reopen => self.write(recovery::reopen(&staged)),
            Step::Accept(content) => self.accept(&staged, content),
            Step::ChangeHold(new) => self.write([hold::with(pin, new, &self.requests, self.now).into()]),
            Step::RefuseHold(_) => self.write([hold::with(pin, staged.pin.hold, &self.requests, self.now).into()]),
            Step::Test => {
                let has_failed = has_values(&self.live, UNREADY);
                let result = if has_failed { TestResult::Failed("no answer".into()) } else { TestResult::Passed };
                self.write([testing::after_run(&Facts { stored: &staged, ..self.facts() }, &result).into()])
            }
            Step::BeginUninstall(cause) => {
                let successor = if cause == UninstallCause::Remedy { pin.inputs } else { self.inputs() };
                self.write([
                    uninstall::begin(&staged, cause, &[].into(), Predecessor::replaced_by("", &successor)).into()
                ])
            }
            Step::Uninstall => {
                self.write(uninstall::mark_uninstalling(&staged))?;
                self.live.clear();
                self.write(uninstall::end_records(&staged, false))?;
                self.write([uninstall::end(pin, &[].into(), self.now).into()])
            }
            Step::BreakLock => self.write(writes::break_lock(&staged).map(|(write, _)| write)),
            Step::EndProbation => self.write([writes::end_probation(&staged, true)]),
            Step::BeginProbation(deadline) => self.write([writes::begin_probation(&staged, deadline)]),
            Step::FailProbation => self.fail(&staged, Reason::Timeout),
            Step::Rest => self.write(writes::rest(&staged, &self.inputs(), None)),
            Step::Wait(_) => Ok(()),
            // The tries are used up, or someone has deleted the record to go back to.
            Step::Fail(failure)
                if [Reason::RetriesExceeded, Reason::MissingRollbackTarget, Reason::RolledBack]
                    .contains(&failure.reason) =>
            {
                Ok(())
            }
            step => panic!("nothing calls for {step:?}"),
        }
    }

    fn accept(&mut self, staged: &Stored, content: Content) -> Result<(), Crash> {
        let newest = staged.newest_record().expect("a record is accepted");
        let mut accepted = Accepted { render: self.render_for(content), adopted: None };
        if staged.state() != State::Deployed {
            accepted.render =
                change::of_adopted(newest, &self.inputs(), accepted.render.snapshot, &self.policy, Vouched::No);
            accepted.adopted = Some(Adopted { described: described(&newest.manifest), objects: [].into() });
        }
        self.permitted.insert(inputs_of(&newest.manifest).into());
        self.write(writes::accept(staged, accepted, &self.policy, self.now))
    }

    fn revise(&mut self, staged: &Stored, cause: Cause, content: Content) -> Result<(), Crash> {
        assert_ne!(staged.state(), State::Locked, "someone else's lock is ignored");
        let render = match content {
            Content::CopyOf(_) => None,
            Content::Revalued(_) if staged.pin.hold.is_some() => Some(self.render_for(Content::Fresh)),
            Content::Revalued(_) => Some(Rendered { inputs: self.inputs(), snapshot: staged.pin.render.clone() }),
            _ => Some(self.render_for(content)),
        };
        let manifest = match content.original() {
            Some(original) => self.manifest(original),
            None => render.as_ref().unwrap().snapshot.hash.clone(),
        };
        let is_new = self.permitted.insert(inputs_of(&manifest).into());
        let is_guarded =
            self.needs_approval() || self.policy.upgrades.are_restricted() && staged.pin.predecessor.is_some();
        assert!(!is_new || !is_guarded, "{manifest} was never approved");
        let mut record = record_of(0, &manifest);
        writes::number(staged, &mut record, cause, self.now);
        let mut revision = revision(cause, content, record, render);
        revision.described.generation = self.generation;
        self.write(writes::begin(staged, revision, &Changes::default(), &self.policy, self.now))?;
        self.roll_out(self.stored.clone())
    }

    fn roll_out(&mut self, mut staged: Stored) -> Result<(), Crash> {
        let record = staged.last().and_then(|last| staged.intact(last.revision));
        let manifest = record.expect("only a record that the pin vouches for is applied").manifest.to_string();
        self.write(rollout::trim_history(&staged, &self.policy))?;
        if rollout::phases(&staged.pin, "").contains(&Phase::Apply) {
            if has_values(&manifest, REFUSED) {
                return self.fail(&staged, Reason::Denied);
            }
            self.count_write()?;
            self.live = manifest;
            self.applied_at = self.now;
            staged.pin = rollout::after_apply(staged.pin);
        }
        self.write(writes::succeed(&staged, &self.policy, self.now))
    }

    fn fail(&mut self, staged: &Stored, reason: Reason) -> Result<(), Crash> {
        let failed =
            recovery::fail(&Facts { stored: staged, ..self.facts() }, &Failure::new(reason, ""), "it has failed");
        self.write(failed.writes)
    }
}
