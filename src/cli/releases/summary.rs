//! How a resource is doing, as its status says.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::find::Session;
use crate::api::status::{HELD, Plan, READY, RECONCILED, RECONCILING, STALLED, Status, UPGRADE_PENDING};
use crate::api::upgrades::Effects;
use crate::api::{Owner, requests};
use crate::kinds::suspension_patch;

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
    /// The one word, and the sentence, that say most about the resource now.
    pub reason: String,
    pub message: String,
    pub plan_id: Option<String>,
    pub plan: Option<Plan>,
    #[serde(skip)]
    pub status: Status,
    /// Whether status describes the resource's present generation.
    #[serde(skip)]
    pub is_current: bool,
}

impl Summary {
    pub fn of(session: &Session, resource: &Value) -> Self {
        let Owner { kind, namespace, name, .. } = Owner::of(resource);
        let status = match session.operator.kinds.of(resource) {
            Some(kind) => kind.descriptor().status_format.read(resource),
            None => Status::deserialize(&resource["status"]).unwrap_or_default(),
        };
        let is_current = resource["metadata"]["generation"] == status.observed_generation;
        let ready = is_current && status.is_true(READY);
        // A resource is suspended if resuming it would change it.
        let resumption = suspension_patch(session.operator.kinds.of(resource).map(|kind| &**kind), resource, false);
        let suspended = resumption.is_ok_and(|patch| patch != serde_json::json!({"metadata": {}}));
        let trouble = [STALLED, RECONCILING].into_iter().find_map(|kind| status.condition(kind));
        let trouble = trouble.or(status.condition(READY).filter(|_| !ready && status.is_true(RECONCILED)));
        let named = |kind: &str| status.condition(kind).map(|condition| (kind.to_owned(), condition.message.clone()));
        let (reason, message) = if requests::is_ejected(resource) {
            ("Ejected".into(), "it is left as a plain Helm release".into())
        } else if !is_current {
            (
                "Progressing".into(),
                format!("the operator hasn't seen generation {}", resource["metadata"]["generation"]),
            )
        } else {
            let in_own_words =
                |condition: &crate::api::status::Condition| (condition.reason.clone(), condition.message.clone());
            let suspension = || suspended.then(|| ("Suspended".into(), "upgrades and repairs are stopped".into()));
            let said = trouble
                .map(in_own_words)
                .or_else(|| named(HELD))
                .or_else(suspension)
                .or_else(|| named(UPGRADE_PENDING));
            said.or(status.condition(READY).map(in_own_words)).unwrap_or_default()
        };
        let pending = status.condition(UPGRADE_PENDING);
        Self {
            kind,
            namespace,
            name,
            ready,
            revision: status.revision,
            chart_version: status.chart_version.clone(),
            suspended,
            held: status.is_true(HELD),
            pending: pending.is_some(),
            reason,
            message,
            plan_id: pending.and_then(|condition| Plan::id_in(&condition.message)).map(str::to_owned),
            plan: status.plan.clone(),
            is_current,
            status,
        }
    }

    /// Adds the revisions and the plan of the child that has this resource's releases.
    pub fn with_releases_of(&self, child: &Self) -> Self {
        let Status { revision, history, .. } = child.status.clone();
        Self {
            revision,
            chart_version: child.chart_version.clone(),
            plan: child.plan.clone(),
            status: Status { revision, history, ..self.status.clone() },
            ..self.clone()
        }
    }

    pub fn title(&self) -> String {
        let place = if self.namespace.is_empty() { String::new() } else { format!("{}/", self.namespace) };
        format!("{} {place}{}", self.kind, self.name)
    }

    pub fn message_of(&self, condition: &str) -> Option<&str> {
        self.status.condition(condition).map(|condition| &*condition.message)
    }

    /// The pending plan, with a line for each part. Where the CRD drops `status.plan`, the condition's message has the gist.
    pub fn plan_lines(&self) -> Vec<String> {
        let mut parts =
            self.message_of(UPGRADE_PENDING).into_iter().flat_map(|message| message.split("; ")).map(str::to_owned);
        let Some(plan) = &self.plan else { return parts.collect() };
        let Effects { changes, restarts, regenerates, hooks, warnings } = &plan.effects;
        let mut lines = Vec::from_iter(parts.next());
        for change in changes {
            lines.push(change.to_string());
            lines.extend(change.paths.iter().map(|path| format!("  {path}")));
        }
        for (title, list) in [("Restarts", restarts), ("Regenerates", regenerates), ("Hooks", hooks)] {
            lines.extend((!list.is_empty()).then(|| format!("{title}: {}", list.join(", "))));
        }
        lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
        lines
    }
}
