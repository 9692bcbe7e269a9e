//! How a resource is doing, as its status says.

use crate::api::promotion::Stage;
use crate::api::upgrades::{Approval, WaitsFor};
use crate::kinds::upgrades_of;
use crate::manifest::text;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;

use crate::api::status::{
    CONTESTED, Condition, DRIFTED, HEALTHY, HELD, Plan, READY, RECONCILED, RECONCILING, STALLED, Status,
    UPGRADE_PENDING,
};
use crate::api::{Owner, plan_annotation, requests};
use crate::kinds::{Kinds, suspension_patch};

/// One row of `get`.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The kubeconfig's context, where several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub ready: bool,
    pub revision: Option<u32>,
    pub chart_version: Option<String>,
    pub suspended: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub suspend_reason: String,
    pub held: bool,
    pub pending: bool,
    pub states: BTreeSet<State>,
    /// The newest version that the source lists, if the spec doesn't allow it.
    pub newer_version: Option<String>,
    #[serde(flatten)]
    pub headline: Headline,
    pub plan_id: Option<String>,
    /// Whether the plan has yet to be approved, now or once it is promoted.
    pub needs_approval: bool,
    pub plan: Option<Plan>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Owner>,
    /// The stages of its promotion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Stage>,
    #[serde(skip)]
    pub status: Status,
    #[serde(skip)]
    pub generation: i64,
    #[serde(skip)]
    pub is_ejected: bool,
}

/// Why a release may need someone. The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Not ready, for another cause than a plan or a suspension
    Unhealthy,
    /// Its objects differ from the manifest, and stay so
    Drifted,
    /// An upgrade waits
    Pending,
    /// Rolled back, and held there
    Held,
    /// Upgrades and repairs are stopped
    Suspended,
    /// The source lists a newer version than the spec allows.
    Outdated,
}

/// The one word, and the sentence, that say most about a resource now.
#[derive(Clone, Default, Serialize)]
pub struct Headline {
    pub reason: String,
    pub message: String,
}

impl Summary {
    pub fn of(kinds: &Kinds, resource: &Value) -> Self {
        let Owner { kind, namespace, name, .. } = Owner::of(resource);
        let served = kinds.of(resource).map(|kind| &**kind);
        let status = match served {
            Some(kind) => kind.descriptor().status_format.read(resource),
            None => Status::deserialize(&resource["status"]).unwrap_or_default(),
        };
        let generation = resource["metadata"]["generation"].as_i64().unwrap_or(1);
        let is_current = generation == status.observed_generation;
        // A resource is suspended if resuming it would change it.
        let suspended = suspension_patch(served, resource, false).is_ok_and(|patch| patch != json!({"metadata": {}}));
        let suspension = suspended.then(|| text(&resource["metadata"]["annotations"][requests::SUSPEND_REASON]));
        let is_ejected = requests::is_ejected(resource);
        let headline = if is_ejected {
            Headline::new("Ejected", "it is left as a plain Helm release")
        } else if is_current {
            Headline::of(&status, suspension)
        } else {
            Headline::new("Progressing", &format!("the operator hasn't seen generation {generation}"))
        };
        let plan = plan_annotation::pending_plan(resource, &status);
        let (held, pending) = (status.is_true(HELD), status.is_true(UPGRADE_PENDING) || plan.is_some());
        let only_waits =
            status.awaits_permission() || suspended && !status.is_true(RECONCILED) && !status.is_true(STALLED);
        let is_unready = status.condition(READY).is_some() && !status.is_true(READY) && !only_waits;
        let states = [
            (State::Unhealthy, !is_ejected && (is_unready || unhealthy(&status).is_some())),
            (State::Drifted, status.is_true(DRIFTED) || status.is_true(CONTESTED)),
            (State::Pending, pending),
            (State::Held, held),
            (State::Suspended, suspended),
            (State::Outdated, status.newer_version.is_some()),
        ];
        let running = served
            .filter(|_| status.revision.is_none())
            .and_then(|kind| kind.descriptor().status_format.running(resource));
        Self {
            context: None,
            kind,
            namespace,
            name,
            ready: is_current && status.is_healthy(),
            revision: status.revision.or(running.as_ref().map(|running| running.revision)),
            chart_version: status.chart_version.clone().or(running.map(|running| running.chart_version)),
            suspended,
            suspend_reason: suspension.unwrap_or_default().into(),
            held,
            pending,
            states: states.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| state).collect(),
            newer_version: status.newer_version.clone(),
            headline,
            needs_approval: plan.as_ref().is_some_and(|plan| needs_approval(resource, plan)),
            plan_id: plan.as_ref().map(|plan| plan.id.clone()),
            plan,
            depends_on: served.map(|kind| kind.dependencies_of(resource)).unwrap_or_default(),
            after: upgrades_of(resource).after,
            status,
            generation,
            is_ejected,
        }
    }

    /// Whether status describes the resource's present generation.
    pub fn is_current(&self) -> bool {
        self.generation == self.status.observed_generation
    }

    /// Takes the revisions and the plan from the child that has this resource's releases.
    pub(super) fn with_releases_of(mut self, child: &Self) -> Self {
        self.revision = child.revision;
        self.chart_version.clone_from(&child.chart_version);
        self.status.revision = child.revision;
        self.status.history.clone_from(&child.status.history);
        Self { needs_approval: child.needs_approval, plan_id: child.plan_id.clone(), plan: child.plan.clone(), ..self }
    }

    /// Whether the resource has one of these states. With none given, any resource does.
    pub fn has_any_of(&self, states: &[State]) -> bool {
        states.is_empty() || states.iter().any(|state| self.states.contains(state))
    }

    /// The error says why there is none.
    pub fn pending_plan_id(&self) -> Result<&str, String> {
        self.plan_id.as_deref().ok_or_else(|| match self.pending {
            true => format!(
                "the plan of {} is neither in its status nor in its annotation {}",
                self.title(),
                plan_annotation::PLAN
            ),
            false => format!("{} has no pending plan", self.title()),
        })
    }

    pub fn title(&self) -> String {
        let place = if self.namespace.is_empty() { String::new() } else { format!("{}/", self.namespace) };
        format!("{} {place}{}", self.kind, self.name)
    }

    /// The title, after the context if there is one.
    pub fn full_title(&self) -> String {
        let context = self.context.as_ref().filter(|context| !context.is_empty());
        format!("{}{}", context.map(|context| format!("{context}: ")).unwrap_or_default(), self.title())
    }

    pub fn message_of(&self, condition: &str) -> Option<&str> {
        self.status.condition(condition).map(|condition| &*condition.message)
    }
}

impl Headline {
    fn new(reason: &str, message: &str) -> Self {
        Self { reason: reason.into(), message: message.into() }
    }

    /// Trouble comes first, then what stands in the way of an upgrade, and then readiness.
    /// `suspension` is the reason for the resource's suspension, which may be empty.
    fn of(status: &Status, suspension: Option<&str>) -> Self {
        let quote = |condition: &Condition| Self::new(&condition.reason, &condition.message);
        let is_unhealthy = status.is_true(RECONCILED) && !status.is_true(READY);
        if let Some(trouble) = status.condition(STALLED).or(status.condition(RECONCILING)) {
            quote(trouble)
        } else if is_unhealthy && let Some(ready) = status.condition(READY) {
            quote(ready)
        } else if let Some(unhealthy) = unhealthy(status) {
            quote(unhealthy)
        } else if let Some(held) = status.condition(HELD) {
            Self::new(HELD, &held.message)
        } else if let Some(reason) = suspension {
            Self::new("Suspended", if reason.is_empty() { "upgrades and repairs are stopped" } else { reason })
        } else if let Some(pending) = status.condition(UPGRADE_PENDING) {
            Self::new(UPGRADE_PENDING, &pending.message)
        } else if let Some(drift) =
            [DRIFTED, CONTESTED].iter().find(|kind| status.is_true(kind)).and_then(|kind| status.condition(kind))
        {
            quote(drift)
        } else {
            status.condition(READY).map(quote).unwrap_or_default()
        }
    }
}

fn unhealthy(status: &Status) -> Option<&Condition> {
    status.condition(HEALTHY).filter(|_| !status.is_true(HEALTHY))
}

fn needs_approval(resource: &Value, plan: &Plan) -> bool {
    let is_manual = || upgrades_of(resource).approval == Approval::Manual;
    let is_due = plan.waits_for == WaitsFor::Approval || plan.waits_for == WaitsFor::Promotion && is_manual();
    is_due && !requests::Requests::of(resource).approved.contains(&plan.id)
}
