//! How a resource is doing, as its status says.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::status::{Condition, HELD, Plan, READY, RECONCILED, RECONCILING, STALLED, Status, UPGRADE_PENDING};
use crate::api::{Owner, plan_annotation, requests};
use crate::kinds::{Kinds, suspension_patch};

/// One row of `get`.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub ready: bool,
    pub revision: Option<u32>,
    pub chart_version: Option<String>,
    pub suspended: bool,
    pub held: bool,
    pub pending: bool,
    #[serde(flatten)]
    pub headline: Headline,
    pub plan_id: Option<String>,
    pub plan: Option<Plan>,
    #[serde(skip)]
    pub status: Status,
    #[serde(skip)]
    pub generation: i64,
    #[serde(skip)]
    pub is_ejected: bool,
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
        let is_ejected = requests::is_ejected(resource);
        let headline = if is_ejected {
            Headline::new("Ejected", "it is left as a plain Helm release")
        } else if is_current {
            Headline::of(&status, suspended)
        } else {
            Headline::new("Progressing", &format!("the operator hasn't seen generation {generation}"))
        };
        let plan = plan_annotation::pending_plan(resource, &status);
        Self {
            kind,
            namespace,
            name,
            ready: is_current && status.is_true(READY),
            revision: status.revision,
            chart_version: status.chart_version.clone(),
            suspended,
            held: status.is_true(HELD),
            pending: status.is_true(UPGRADE_PENDING) || plan.is_some(),
            headline,
            plan_id: plan.as_ref().map(|plan| plan.id.clone()),
            plan,
            status,
            generation,
            is_ejected,
        }
    }

    /// Whether status describes the resource's present generation.
    pub fn is_current(&self) -> bool {
        self.generation == self.status.observed_generation
    }

    /// Takes the plan from the child that has this resource's releases.
    pub(super) fn with_plan_of(self, child: Self) -> Self {
        Self { plan_id: child.plan_id, plan: child.plan, ..self }
    }

    /// Takes the revisions too from that child.
    pub(super) fn with_releases_of(mut self, child: Self) -> Self {
        self.revision = child.revision;
        self.chart_version.clone_from(&child.chart_version);
        self.status.revision = child.revision;
        self.status.history.clone_from(&child.status.history);
        self.with_plan_of(child)
    }

    pub fn title(&self) -> String {
        let place = if self.namespace.is_empty() { String::new() } else { format!("{}/", self.namespace) };
        format!("{} {place}{}", self.kind, self.name)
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
    fn of(status: &Status, is_suspended: bool) -> Self {
        let quote = |condition: &Condition| Self::new(&condition.reason, &condition.message);
        let is_unhealthy = status.is_true(RECONCILED) && !status.is_true(READY);
        if let Some(trouble) = status.condition(STALLED).or(status.condition(RECONCILING)) {
            quote(trouble)
        } else if is_unhealthy && let Some(ready) = status.condition(READY) {
            quote(ready)
        } else if let Some(held) = status.condition(HELD) {
            Self::new(HELD, &held.message)
        } else if is_suspended {
            Self::new("Suspended", "upgrades and repairs are stopped")
        } else if let Some(pending) = status.condition(UPGRADE_PENDING) {
            Self::new(UPGRADE_PENDING, &pending.message)
        } else {
            status.condition(READY).map(quote).unwrap_or_default()
        }
    }
}
