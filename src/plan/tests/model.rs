//! The plan in a made-up world, through seeded orders of changes, approvals, holds, crashes and other people's revisions.
//!
//! The world holds the pin and the records in memory. It makes the writes that the plan gives, as the operator does, and
//! may stop after any. A manifest is the text "inputs/password", and each fresh render draws a new password.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::fixtures::{NOW, add_record, described, empty_pin, record};
use crate::api::policy::{OnFailure, Policy};
use crate::api::requests::{HoldRequest, Requests};
use crate::api::status::Cause;
use crate::api::upgrades::{Approval, Upgrades};
use crate::failure::Reason;
use crate::plan::rollout::{self, Phase};
use crate::plan::upgrades::{chance, hold};
use crate::plan::writes::{self, Revision, Write};
use crate::plan::{Content, Facts, Findings, Need, PinnedRender, State, Step, Stored, Wait, decide};
use crate::storage::{Inputs, RecordStatus, RenderSnapshot};

const ORDERS: u32 = 4000;
const HISTORY_LIMIT: u32 = 3;

/// The server refuses every manifest made from these values.
const REFUSED: u8 = 0;
/// The workloads of these values never turn ready.
const UNREADY: u8 = 1;

#[derive(Clone, Debug)]
enum Event {
    SetValues(u8),
    ChangeChart,
    ChangeLookup,
    /// A pass that dies after this many writes, if it makes more.
    Pass(u8),
    Wait(u16),
    HelmUpgrade(RecordStatus),
    HelmRollback,
    HelmUninstall {
        keep_history: bool,
    },
    LosePin,
    Approve,
    RollBack,
    Resume,
}

fn event() -> impl Strategy<Value = Event> {
    let ending =
        prop::sample::select(&[RecordStatus::Deployed, RecordStatus::Failed, RecordStatus::PendingUpgrade][..]);
    prop_oneof![
        4 => (0..5u8).prop_map(Event::SetValues),
        1 => Just(Event::ChangeChart),
        2 => Just(Event::ChangeLookup),
        12 => (0..12u8).prop_map(Event::Pass),
        2 => (0..400u16).prop_map(Event::Wait),
        2 => ending.prop_map(Event::HelmUpgrade),
        1 => Just(Event::HelmRollback),
        1 => any::<bool>().prop_map(|keep_history| Event::HelmUninstall { keep_history }),
        1 => Just(Event::LosePin),
        3 => Just(Event::Approve),
        2 => Just(Event::RollBack),
        1 => Just(Event::Resume),
    ]
}

struct Crash;

struct World {
    now: Timestamp,
    policy: Policy,
    requests: Requests,
    /// The ids of all plans that a person has approved.
    approvals: Vec<String>,
    values: u8,
    chart: u32,
    lookup: u32,
    stored: Stored,
    /// The manifest that was last applied.
    live: String,
    passwords: u8,
    writes: usize,
    writes_left: usize,
    revisions_made: usize,
}

fn inputs_of(manifest: &str) -> &str {
    manifest.split('/').next().unwrap_or_default()
}

fn has_values(manifest: &str, values: u8) -> bool {
    manifest.starts_with(&format!("{values} "))
}

impl World {
    fn new(on_failure: OnFailure, approval: Approval) -> Self {
        let upgrades = Upgrades { approval, windows: Vec::new() };
        Self {
            now: NOW,
            policy: Policy { on_failure, upgrades, history_limit: HISTORY_LIMIT, ..Policy::default() },
            requests: Requests::default(),
            approvals: Vec::new(),
            values: 2,
            chart: 0,
            lookup: 0,
            stored: Stored::without_records(empty_pin()),
            live: String::new(),
            passwords: 0,
            writes: 0,
            writes_left: 0,
            revisions_made: 0,
        }
    }

    fn happen(&mut self, event: &Event) {
        match *event {
            Event::SetValues(values) => self.values = values,
            Event::ChangeChart => self.chart += 1,
            Event::ChangeLookup => self.lookup += 1,
            Event::Pass(writes) => self.pass(writes.into()),
            Event::Wait(seconds) => self.now += Duration::from_secs(seconds.into()),
            Event::HelmUpgrade(status) => self.helm("theirs/0", status),
            Event::HelmRollback => {
                let earlier = self.stored.heads.keys().nth_back(1).map(|revision| self.manifest(*revision));
                if let Some(earlier) = earlier.filter(|manifest| !has_values(manifest, REFUSED)) {
                    self.helm(&earlier, RecordStatus::Deployed);
                }
            }
            Event::HelmUninstall { keep_history } => {
                self.live.clear();
                self.stored.records.retain(|_, _| keep_history);
                self.stored.heads.retain(|_, _| keep_history);
                self.stored.heads.values_mut().rev().take(1).for_each(|head| head.status = RecordStatus::Uninstalled);
            }
            Event::LosePin => self.stored.pin = empty_pin(),
            Event::Approve => {
                if let (Step::Wait(Wait::Upgrade { .. }), Some(id)) = self.decide() {
                    self.requests.approved = vec![id.clone()];
                    self.approvals.push(id);
                }
            }
            Event::RollBack | Event::Resume => {
                let id = self.requests.hold.take().map(|earlier| earlier.id).unwrap_or_default() + "x";
                self.requests.hold =
                    Some(HoldRequest { id, resume: matches!(event, Event::Resume), ..HoldRequest::default() });
            }
        }
    }

    fn helm(&mut self, manifest: &str, status: RecordStatus) {
        let newest = self.stored.newest();
        if newest.is_some_and(|head| head.status.is_pending()) {
            return;
        }
        let revision = newest.map_or(1, |head| head.revision + 1);
        if status == RecordStatus::Deployed {
            self.deployed().iter().for_each(|old| self.mark(*old, RecordStatus::Superseded));
        }
        self.live = manifest.into();
        add_record(&mut self.stored, Arc::new(record(revision, manifest)), status, self.now);
    }

    fn manifest(&self, revision: u32) -> String {
        self.stored.records[&revision].record.manifest.clone()
    }

    fn deployed(&self) -> Vec<u32> {
        self.stored
            .heads
            .values()
            .filter(|head| head.status == RecordStatus::Deployed)
            .map(|head| head.revision)
            .collect()
    }

    fn mark(&mut self, revision: u32, status: RecordStatus) {
        self.stored.heads.entry(revision).and_modify(|head| (head.status, head.written) = (status, self.now));
    }

    fn count_write(&mut self) -> Result<(), Crash> {
        self.writes_left = self.writes_left.checked_sub(1).ok_or(Crash)?;
        self.writes += 1;
        Ok(())
    }

    fn write(&mut self, writes: impl IntoIterator<Item = Write>) -> Result<(), Crash> {
        for write in writes {
            self.count_write()?;
            match write {
                Write::Pin(pin) => self.stored.pin = *pin,
                Write::CreateRecord(record, _) => {
                    assert!(
                        self.stored.newest().is_none_or(|head| head.revision < record.version),
                        "the revision is taken"
                    );
                    add_record(&mut self.stored, record.clone(), record.info.status, self.now);
                    self.revisions_made += 1;
                }
                Write::SetStatus(revision, status, _) => self.mark(revision, status),
                Write::DeleteRecord(revision) => {
                    drop((self.stored.heads.remove(&revision), self.stored.records.remove(&revision)))
                }
                Write::SetOwned(..) | Write::UseClientSideApply(_) => {}
            }
        }
        Ok(())
    }

    fn inputs(&self) -> Inputs {
        Inputs { spec: self.values.to_string(), chart: self.chart.to_string(), ..Inputs::default() }
    }

    fn render(&self, password: u8) -> String {
        format!("{} {} {}/{password}", self.values, self.chart, self.lookup)
    }

    /// The render that `content` calls for. Its hash is its manifest.
    fn render_for(&mut self, content: Content) -> (Inputs, RenderSnapshot) {
        let mut snapshot = self.stored.pin.render.clone();
        if content == Content::Fresh {
            self.passwords += 1;
            snapshot.seed[0] = self.passwords;
        }
        snapshot.hash = self.render(snapshot.seed[0]);
        (self.inputs(), snapshot)
    }

    /// The step, and the id of the plan if one was asked for.
    fn decide(&self) -> (Step, Option<String>) {
        let (stored, inputs, fresh) = (&self.stored, self.inputs(), self.render(self.passwords + 1));
        let facts = Facts {
            spec: Some((&inputs.spec, "")),
            requests: &self.requests,
            is_ready: !has_values(&self.live, UNREADY),
            ..Facts::new(self.now, stored, &self.policy)
        };

        let deployed = stored.newest().filter(|head| head.status == RecordStatus::Deployed);
        let deployed_hash = deployed.map(|head| self.manifest(head.revision));
        let mut findings = Findings { deployed_hash, ..Findings::default() };
        for _ in 0..6 {
            match decide(&facts, &findings) {
                Ok(step) => return (step, findings.plan_id),
                Err(Need::PlanId(_)) => findings.plan_id = Some(chance::plan_id(stored, inputs_of(&fresh), "")),
                Err(Need::CrdChanges) => panic!("the chart has no CRD"),
                Err(Need::Inputs) => findings.inputs = Some(Ok(inputs.clone())),
                Err(Need::PinnedRender) => {
                    let hash = Some(self.render(stored.pin.render.seed[0]));
                    findings.pinned = Some(PinnedRender { hash, ..PinnedRender::default() });
                }
                Err(Need::FreshRender) => findings.fresh_hash = Some(fresh.clone()),
                Err(Need::Resemblance) => {
                    findings.resembles =
                        Some(findings.deployed_hash.as_deref().map(inputs_of) == Some(inputs_of(&fresh)));
                }
                Err(Need::Dependencies) => findings.unready_dependencies = Some(Vec::new()),
                Err(Need::RenderWithOldCapabilities) => panic!("the capabilities have not changed"),
            }
        }
        panic!("the plan keeps asking for more");
    }

    fn pass(&mut self, writes: usize) {
        self.writes_left = writes;
        for _ in 0..8 {
            let written = self.writes;
            if self.step().is_err() || self.writes == written {
                return;
            }
        }
        panic!("a pass doesn't end");
    }

    fn step(&mut self) -> Result<(), Crash> {
        let (step, plan) = self.decide();
        if let Step::Revise(cause, Content::Fresh) = step.inner() {
            assert!(hold::active(&self.stored.pin).is_none(), "{cause} goes ahead of a hold");
            let is_upgrade = rollout::is_installed(&self.stored) && self.stored.state() != State::Unwritten;
            let needs_approval = self.policy.upgrades.are_restricted() && is_upgrade && *cause != Cause::Reverted;
            assert!(!needs_approval || plan.is_some_and(|id| self.approvals.contains(&id)), "{cause} was not approved");
        }
        match step.inner().clone() {
            Step::Revise(cause, content) => self.revise(cause, content),
            Step::ChangeHold(new) => self.write([hold::with(self.stored.pin.clone(), new, &self.requests).into()]),
            Step::RefuseHold(_) => {
                self.write([hold::with(self.stored.pin.clone(), self.stored.pin.hold.clone(), &self.requests).into()])
            }
            // Someone has deleted the held revision's record.
            Step::Fail(failure) if failure.reason == Reason::RolledBack => Ok(()),
            Step::Resume => self.roll_out(),
            Step::Accept(content) => {
                let newest = self.stored.newest_record().expect("a record is accepted");
                let adopted =
                    (self.stored.state() != State::Deployed).then(|| (described(&newest.manifest), [].into()));
                let render = self.render_for(content);
                self.write(writes::accept(&self.stored, render, adopted, self.now))
            }
            Step::Test | Step::Retry | Step::Uninstall(_) => unreachable!("the model has no tests and counts no tries"),
            Step::BreakLock => self.write(writes::break_lock(&self.stored).map(|(write, _)| write)),
            Step::EndProbation => self.write([writes::end_probation(&self.stored, true)]),
            Step::BeginProbation(deadline) => self.write([writes::begin_probation(&self.stored, deadline)]),
            Step::FailProbation => self.write(writes::fail(&self.stored, Reason::Timeout, "not ready")),
            Step::Rest => self.write(writes::rest(&self.stored, &self.inputs(), None)),
            Step::Wait(_) => Ok(()),
            step @ (Step::Suspend { .. } | Step::Fail(_) | Step::WithoutChart(_)) => {
                panic!("nothing calls for {step:?}")
            }
        }
    }

    fn revise(&mut self, cause: Cause, content: Content) -> Result<(), Crash> {
        assert_ne!(self.stored.state(), State::Locked, "someone else's lock is ignored");
        let (manifest, render) = match content {
            Content::CopyOf(original) => (self.manifest(original), None),
            Content::Revalued(original) if self.stored.pin.hold.is_some() => {
                (self.manifest(original), Some(self.render_for(Content::Fresh)))
            }
            Content::Revalued(original) => {
                (self.manifest(original), Some((self.inputs(), self.stored.pin.render.clone())))
            }
            _ => {
                let render = self.render_for(content);
                (render.1.hash.clone(), Some(render))
            }
        };
        let mut record = record(0, &manifest);
        writes::number(&self.stored, &mut record, cause, self.now);
        let (record, described) = (Arc::new(record), described(&manifest));
        let revision = Revision {
            cause,
            content,
            record,
            encoded: String::new(),
            described,
            objects: [].into(),
            absent: [].into(),
            render,
        };
        self.write(writes::begin(&self.stored, revision, &self.policy, self.now))?;
        self.roll_out()
    }

    fn roll_out(&mut self) -> Result<(), Crash> {
        let record = self.stored.last().and_then(|last| self.stored.intact(last.revision));
        let manifest = record.expect("only a record that the pin vouches for is applied").manifest.clone();
        self.write(rollout::trim_history(&self.stored, &self.policy))?;
        let mut staged = self.stored.clone();
        if rollout::phases(&staged.pin, "").contains(&Phase::Apply) {
            if has_values(&manifest, REFUSED) {
                return self.write(writes::fail(&staged, Reason::Denied, "refused"));
            }
            self.count_write()?;
            self.live = manifest;
            staged.pin = rollout::after_apply(staged.pin);
        }
        self.write(writes::succeed(&staged, &self.policy, self.now))
    }

    /// Passes with no fault, far enough apart to outlast any lock, probation and delay for churn.
    fn run_undisturbed(&mut self) {
        for _ in 0..4 {
            self.pass(usize::MAX);
            self.now += SignedDuration::from_hours(2);
        }
    }

    /// As [`Self::run_undisturbed`], with a person who ends any hold and approves every plan.
    fn run_to_the_end(&mut self) {
        self.run_undisturbed();
        if let Some(hold) = hold::active(&self.stored.pin).filter(|_| self.stored.state() == State::Deployed) {
            assert_eq!(self.live, hold.manifest_hash, "the hold doesn't hold");
        }
        for event in [Event::Resume, Event::Approve, Event::Approve] {
            self.happen(&event);
            self.run_undisturbed();
        }
    }

    fn assert_converged(&self) {
        let newest = self.stored.newest().expect("there is a release");
        let manifest = self.manifest(newest.revision);
        let is_wanted = inputs_of(&manifest) == inputs_of(&self.render(0));
        if newest.status == RecordStatus::Failed {
            assert!(is_wanted && self.values == REFUSED, "{manifest} stays failed");
            return;
        }
        assert_eq!((self.deployed(), &self.live), (vec![newest.revision], &manifest));
        let was_rolled_back = self.stored.pin.progress.given_up.is_some() && [REFUSED, UNREADY].contains(&self.values);
        assert!(is_wanted || was_rolled_back, "{manifest} is deployed for {}", self.render(0));
    }
}

fn for_all_orders(check: impl Fn(World, &[Event])) {
    let config = Config { cases: ORDERS, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let policy = prop::sample::select(&[OnFailure::Retry, OnFailure::Rollback][..]);
    let approval = prop::sample::select(&[Approval::Automatic, Approval::Manual][..]);
    let outcome =
        runner.run(&(policy, approval, prop::collection::vec(event(), 0..30)), |(on_failure, approval, events)| {
            check(World::new(on_failure, approval), &events);
            Ok(())
        });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn after_any_order_of_events_the_release_converges_and_then_stays_still() {
    for_all_orders(|mut world, events| {
        events.iter().for_each(|event| world.happen(event));
        world.run_to_the_end();
        world.assert_converged();
        // Each cause may take one revision, and one more to roll that back.
        let causes = 1 + events.iter().filter(|event| !matches!(event, Event::Pass(_) | Event::Wait(_))).count();
        assert!(world.revisions_made <= 2 * causes, "{} revisions", world.revisions_made);

        let writes = world.writes;
        world.run_undisturbed();
        assert_eq!(world.writes, writes, "it writes at rest");
    });
}

#[test]
fn crashes_change_neither_the_revisions_nor_what_they_hold() {
    for_all_orders(|mut crashing, events| {
        crashing.policy.upgrades = Upgrades::default();
        let mut calm = World::new(crashing.policy.on_failure, Approval::Automatic);
        let mut crashes = events.iter().filter(|event| matches!(event, Event::Pass(_))).cycle();
        for change in events
            .iter()
            .filter(|event| matches!(event, Event::SetValues(_) | Event::ChangeChart | Event::RollBack | Event::Resume))
        {
            calm.happen(change);
            calm.run_undisturbed();
            crashing.happen(change);
            crashes.by_ref().take(3).for_each(|crash| crashing.happen(crash));
            crashing.run_undisturbed();
        }
        let history = |world: &World| {
            let records =
                world.stored.heads.iter().map(|(n, head)| (*n, head.status, inputs_of(&world.manifest(*n)).to_owned()));
            (world.revisions_made, records.collect::<Vec<_>>())
        };
        assert_eq!(history(&crashing), history(&calm));
    });
}
