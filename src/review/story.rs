//! A release's story, from its resource's status and Events.

use serde::{Serialize, Serializer};

use super::past::pinned_history;
use super::{Error, Found, HookLog, Summary, workloads};
use crate::api::status::{Condition, HistoryEntry};
use crate::cluster::Api;
use crate::failure::Failure;
use crate::kinds::{Kinds, Section};
use crate::manifest::{items, text};
use crate::reconcile::{Context, Desired};

const MOST_REPAIRS: usize = 10;
const APPROVALS_BINDING: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/evenkeel-approvals";

/// What `why` shows.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    #[serde(flatten)]
    pub summary: Summary,
    /// Newest first.
    pub history: Vec<HistoryEntry>,
    /// The revisions whose approver no admission policy has vouched for.
    pub unverified_approvals: Vec<u32>,
    pub conditions: Vec<Condition>,
    pub repairs: Repairs,
    /// The workloads that aren't ready now, each with its cause.
    pub unready_workloads: Vec<String>,
    pub hook_log: Option<HookLog>,
    /// What the resource's kind has to add.
    #[serde(serialize_with = "by_title")]
    pub related: Vec<Section>,
}

/// The latest repairs of drift. They are serialised as their [lines](Self::lines).
pub enum Repairs {
    /// Newest first.
    Known(Vec<Repair>),
    /// The Events could not be read, for this reason.
    Unknown(String),
}

pub struct Repair {
    pub at: String,
    pub message: String,
}

impl Story {
    /// `child` is the resource that `found` leaves its releases to, if there is one. `release` is the first of those
    /// releases. Whatever can't be read is marked as unknown, so that the rest is still told.
    pub async fn read(
        context: &mut Context,
        kinds: &Kinds,
        found: &Found,
        child: Option<&Found>,
        release: Result<Desired, Error>,
        related: Result<Vec<Section>, Failure>,
    ) -> Self {
        let mut summary = Summary::of(kinds, &found.resource);
        if let Some(child) = child {
            summary = summary.with_releases_of(&Summary::of(kinds, &child.resource));
        }
        let mut history = summary.status.history.clone();
        if history.is_empty()
            && let Ok(release) = &release
        {
            history = pinned_history(context, release.clone()).await.unwrap_or_default();
        }
        let mut unready_workloads = Vec::new();
        // A status of another controller's design stays ready when Pods fail later.
        if let Ok(release) = &release
            && (!summary.ready || release.status_format.is_some())
        {
            unready_workloads = workloads::unready(context, release.clone()).await;
        }
        let unknown = |failure| Section { title: "Related objects".into(), lines: vec![format!("unknown: {failure}")] };
        Self {
            unverified_approvals: unverified_approvals(&context.cluster.api, &history).await,
            conditions: summary.status.conditions.clone(),
            repairs: Repairs::read(&context.cluster.api, child.unwrap_or(found)).await,
            hook_log: HookLog::read(context, &summary, &history, release).await,
            related: related.unwrap_or_else(|failure| vec![unknown(failure)]),
            summary,
            history,
            unready_workloads,
        }
    }
}

/// When `deploy/approvals` was installed. None if it isn't in force.
pub async fn approvals_enforced_since(api: &Api) -> Option<String> {
    let binding = api.get(APPROVALS_BINDING).await.ok()??;
    let denies = items(&binding["spec"]["validationActions"]).contains(&"Deny".into());
    denies.then(|| text(&binding["metadata"]["creationTimestamp"]).into())
}

/// A name counts as verified if the policy was in force when its revision was made.
async fn unverified_approvals(api: &Api, history: &[HistoryEntry]) -> Vec<u32> {
    let mut approved = Vec::from_iter(history.iter().filter(|entry| entry.approved_by.is_some()));
    if !approved.is_empty()
        && let Some(since) = approvals_enforced_since(api).await
    {
        approved.retain(|entry| entry.deployed_at < since);
    }
    approved.iter().map(|entry| entry.revision).collect()
}

impl Repairs {
    async fn read(api: &Api, found: &Found) -> Self {
        let mut events = match api.list(&found.events("DriftRepaired")).await {
            Ok(events) => events,
            Err(error) => return Self::Unknown(error.to_string()),
        };
        // An Event's name ends in its time, to the nanosecond.
        events.sort_by(|a, b| text(&b["metadata"]["name"]).cmp(text(&a["metadata"]["name"])));
        let repairs = events
            .iter()
            .map(|event| Repair { at: text(&event["lastTimestamp"]).into(), message: text(&event["message"]).into() });
        Self::Known(repairs.take(MOST_REPAIRS).collect())
    }

    pub fn lines(&self) -> Vec<String> {
        match self {
            Self::Known(repairs) => repairs.iter().map(|Repair { at, message }| format!("{at}  {message}")).collect(),
            Self::Unknown(problem) => vec![format!("unknown: {problem}")],
        }
    }
}

impl Serialize for Repairs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.lines().serialize(serializer)
    }
}

fn by_title<S: Serializer>(sections: &[Section], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(sections.iter().map(|section| (&section.title, &section.lines)))
}
