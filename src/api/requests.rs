//! What people ask of a release through annotations. These lie outside the spec, so GitOps doesn't undo them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::text;

pub const APPROVE: &str = "evenkeel.dev/approve";
/// Who has approved. Only the admission policy in `deploy/approvals` makes that name true.
pub const APPROVED_BY: &str = "evenkeel.dev/approved-by";
pub const SUSPEND_REASON: &str = "evenkeel.dev/suspend-reason";
pub const HOLD: &str = "evenkeel.dev/hold";
pub const RECONCILE: &str = "evenkeel.dev/reconcile";
pub const EJECTED: &str = "evenkeel.dev/ejected";
/// The fields of the policy, for a kind whose spec is someone else's design.
pub const POLICY: &str = "evenkeel.dev/policy";

/// The namespace of the operator that drives a resource. That operator writes it, along with its finalizer.
pub const OPERATOR: &str = "evenkeel.dev/operator";

/// The operator's reason in the Event that answers a request, for a resource whose status can't.
pub const HANDLED_EVENT: &str = "RequestHandled";
pub const REFUSED_EVENT: &str = "RollbackRefused";

const LONGEST_TOKEN: usize = 128;
pub const LONGEST_REASON: usize = 512;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Requests {
    /// The ids of the approved plans.
    pub approved: Vec<String>,
    pub approved_by: Option<String>,
    pub hold: Option<HoldRequest>,
    /// Each new text has the source asked at once, and gives a revision that has run out of retries new ones.
    pub reconcile: String,
}

/// A request to begin or to end a hold. Each id is acted on once, so an annotation that stays does nothing more.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct HoldRequest {
    pub id: String,
    /// The revision to go back to. None stands for the last one that was ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<u32>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// Whether the request ends the hold.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resume: bool,
    /// Whether the annotation could not be read. Such a request is refused.
    #[serde(skip)]
    pub is_malformed: bool,
}

impl Requests {
    pub fn of(resource: &Value) -> Self {
        let annotation = |name| text(&resource["metadata"]["annotations"][name]).trim();
        let ids = annotation(APPROVE).split(',').map(str::trim).filter(|id| !id.is_empty());
        Self {
            approved: ids.map(str::to_owned).collect(),
            approved_by: Some(annotation(APPROVED_BY))
                .filter(|name| !name.is_empty())
                .map(|name| name.chars().filter(|it| !it.is_control()).take(LONGEST_REASON).collect()),
            hold: Some(annotation(HOLD)).filter(|given| !given.is_empty()).map(HoldRequest::read),
            reconcile: annotation(RECONCILE).chars().take(LONGEST_TOKEN).collect(),
        }
    }
}

impl HoldRequest {
    fn read(given: &str) -> Self {
        let is_sound = |request: &Self| {
            (1..=LONGEST_TOKEN).contains(&request.id.len()) && request.reason.chars().count() <= LONGEST_REASON
        };
        let malformed = || Self { id: crate::manifest::digest(&given), is_malformed: true, ..Self::default() };
        serde_json::from_str(given).ok().filter(is_sound).unwrap_or_else(malformed)
    }
}

/// Whether the operator is to leave the resource's releases as plain Helm releases, and to serve it no more.
pub fn is_ejected(resource: &Value) -> bool {
    resource["metadata"]["annotations"][EJECTED] == "true"
}
