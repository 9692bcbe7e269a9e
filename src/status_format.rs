//! How a kind shows its releases in its own status and Events.

use crate::api::running::{RUNNING, Running};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::policy::Policy;
use crate::api::status::{RECONCILED, STALLED, Status};
use crate::cluster::events::Event;
use crate::failure::Reason;
use crate::manifest::ObjectKey;
use crate::objects::Object;
use crate::plan::status::{Report, applied_message};
use crate::plan::{Stored, Vouched};
use crate::storage::{Inputs, Record};
use crate::surroundings::Surroundings;

/// The status of one kind. No method does I/O.
///
/// The runtime and the commands call the first five methods. A pass calls the others, for a release to which the
/// kind has given its format.
pub trait StatusFormat: Send + Sync {
    fn write(&self, input: &StatusInput) -> NewStatus;

    /// What a resource's stored status says, in the terms that all kinds share.
    fn read(&self, resource: &Value) -> Status {
        Status::deserialize(&resource["status"]).unwrap_or_default()
    }

    /// Whether a resource's stored status says that its upgrade has failed, and has been rolled back.
    fn is_rolled_back(&self, resource: &Value) -> bool {
        self.read(resource).condition(STALLED).is_some_and(|stalled| stalled.reason == Reason::RolledBack.name())
    }

    /// The revision that a resource says it has deployed.
    fn running(&self, resource: &Value) -> Option<Running> {
        let status = self.read(resource);
        Running::of(&status).or_else(|| {
            let noted: Running = serde_json::from_str(resource["metadata"]["annotations"][RUNNING].as_str()?).ok()?;
            // The annotation is written after the status, and may also be a copy from Git or from a backup.
            let is_current = status.condition(RECONCILED)?.message == applied_message(Some(noted.revision));
            is_current.then_some(noted)
        })
    }

    /// The objects that a resource's stored status lists as its release's.
    fn held_objects(&self, _resource: &Value) -> Vec<ObjectKey> {
        Vec::new()
    }

    /// What the format wants to remember of a release's records. It comes back in that release's report.
    fn describe(&self, _release: &ReleaseView) -> Value {
        Value::Null
    }

    /// Whether the status of `resource` has the digest of this very record, which need not be the newest.
    fn remembers(&self, _resource: &Value, _record: &Record) -> bool {
        false
    }

    /// What the status of `resource` says of a record that the pin lacks.
    fn vouches_for(&self, _resource: &Value, _record: &Record) -> Vouched {
        Vouched::No
    }

    /// The Events in the kind's own words that stand for an Event of a pass.
    fn reword(&self, _resource: &Value, event: Event) -> Vec<Event> {
        vec![event]
    }
}

/// The format of a kind whose status is the shared one.
pub struct PlainStatus;

impl StatusFormat for PlainStatus {
    fn write(&self, input: &StatusInput) -> NewStatus {
        json!(input.summary).into()
    }
}

/// What a status is made from. If a pass failed before it came to the releases and the children, they are those of the
/// last pass that did.
pub struct StatusInput<'a> {
    /// The resource, with the status that is stored now.
    pub resource: &'a Value,
    /// The new status in the terms that all kinds share.
    pub summary: &'a Status,
    /// The report on the whole resource, from which `summary` was made.
    pub report: &'a Report,
    /// One report for each release, in the order that the kind gave.
    pub releases: &'a [Report],
    /// The live children that are applied after the releases, with null for one that could not be applied.
    pub children: &'a [Value],
    pub surroundings: &'a Surroundings<'a>,
}

pub struct NewStatus {
    pub status: Value,
    /// The Events to record once the status is written.
    pub events: Vec<Event>,
}

impl From<Value> for NewStatus {
    fn from(status: Value) -> Self {
        Self { status, events: Vec::new() }
    }
}

/// A release as a step has left it.
pub struct ReleaseView<'a> {
    pub resource: &'a Value,
    /// The release's target namespace and name, with a slash between.
    pub name: &'a str,
    pub storage_namespace: &'a str,
    pub policy: &'a Policy,
    /// It has the records of [`Stored::recent_revisions`].
    pub stored: &'a Stored,
    /// None if the chart or the values could not be had.
    pub inputs: Option<&'a Inputs>,
    /// The digest of the artifact's source, if that has entered the chart's version.
    pub tracked_digest: Option<&'a str>,
    /// The objects of the newest revision and of `crds/`, of which only the keys and API versions count. None unless that
    /// revision is deployed and the chart is known.
    pub objects: Option<&'a [Object]>,
}
