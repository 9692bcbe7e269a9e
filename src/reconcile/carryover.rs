//! What is remembered of a release from one pass to the next.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::Value;
use tokio::time::Instant;

use super::observe::Novelty;
use crate::api::upgrades::WaitsFor;
use crate::message::some_of;
use crate::plan::status::{Deployed, PendingPlan};
use crate::plan::{Facts, Findings, LastWanted, State, Step, Stored, Verified, tries};
use crate::storage::{Head, Tries};
use crate::yaml;

/// What one pass leaves for the next. No revision depends on it. Losing it costs requests, starts the count of
/// refused tries again, and cuts the wait for another shard short.
#[derive(Default)]
pub struct Carryover {
    /// The records as the last pass left them, if it left the release deployed.
    pub records: Option<Vec<Head>>,
    /// The watch of Helm's records sets this when they may have changed.
    pub have_records_changed: Arc<AtomicBool>,
    pub novelty: Novelty,
    pub verified: Option<Verified>,
    pub deployed: Option<Deployed>,
    /// What the kind has noted of the release, if it has a status format. It is kept as JSON, which takes far less memory.
    described: Box<str>,
    wanted: Option<Wanted>,
    /// When our pending record is to be marked failed, because its revision can't go on.
    pub unlock_due: Option<Instant>,
    /// When time alone can end the probation.
    pub probation_due: Option<Instant>,
    /// Until when the shard that had the release before may still be writing.
    pub handover: Option<Instant>,
    /// What the last decision found to be held back.
    pub plan: PendingPlan,
    /// The generation that `plan` is about.
    planned_generation: i64,
    /// The held dependencies that the last decision found, each in words.
    held_dependencies: Vec<String>,
    /// See [`Report::newer_version`](crate::plan::status::Report::newer_version).
    pub newer_version: Option<String>,
    /// See [`Facts::refused`].
    pub refused: Option<Box<Tries>>,
    /// Whether a request for a revision waits at the gate, so that status must not call it handled.
    pub is_force_waiting: bool,
}

/// The attempt that the present inputs stand for.
struct Wanted {
    attempt: u64,
    since: Instant,
}

impl Carryover {
    pub fn remember_records(&mut self, stored: &Stored) {
        self.records = (stored.state() == State::Deployed).then(|| stored.heads.values().cloned().collect());
    }

    pub fn note_findings(&mut self, facts: &Facts, findings: &Findings) {
        if let Some(unready) = &findings.dependencies {
            self.held_dependencies.clone_from(&unready.held);
        }
        if let Some(verified) = Verified::from(&facts.stored.pin, findings) {
            self.verified = Some(verified);
        }
        if let Some(attempt) = tries::attempt(facts, findings, &Step::Rest)
            && self.wanted.as_ref().is_none_or(|wanted| wanted.attempt != attempt)
        {
            self.wanted = Some(Wanted { attempt, since: Instant::now() });
        }
    }

    pub fn last_wanted(&self) -> LastWanted {
        let known =
            self.wanted.as_ref().map(|wanted| LastWanted { attempt: wanted.attempt, age: wanted.since.elapsed() });
        known.unwrap_or_default()
    }

    pub fn note_plan(&mut self, generation: i64, plan: PendingPlan) {
        if !matches!(plan, PendingPlan::Unknown) {
            self.plan = plan;
            self.planned_generation = generation;
        }
    }

    pub fn plan_of(&self, generation: i64) -> PendingPlan {
        let mut plan = if self.planned_generation == generation { self.plan.clone() } else { PendingPlan::Unknown };
        // The release stays ready during this wait, so nothing else in status would name the dependency.
        if let PendingPlan::Waiting(plan) = &mut plan
            && plan.waits_for == WaitsFor::Dependency
            && !self.held_dependencies.is_empty()
        {
            let awaited = some_of(self.held_dependencies.iter().cloned(), ", and ");
            plan.effects.warnings.insert(0, format!("it waits for {awaited}"));
        }
        plan
    }

    pub fn describe(&mut self, described: &Value) {
        self.described = described.to_string().into();
    }

    pub fn described(&self) -> Value {
        yaml::read_json(self.described.as_bytes()).unwrap_or_default()
    }

    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        [self.unlock_due, self.probation_due, self.handover].into_iter().flatten()
    }
}
