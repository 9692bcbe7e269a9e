//! For a kind whose status and Events are another controller's design, and say more of Helm's records than ours do.

use serde_json::Value;

use crate::api::policy::Policy;
use crate::cluster::events::Event;
use crate::objects::Object;
use crate::plan::Stored;
use crate::storage::{Inputs, Record};

/// None of its methods does I/O.
pub trait Reporter: Send + Sync {
    /// What the kind wants to remember of a release until it makes the status. It comes back in the release's report.
    fn describe(&self, release: &Observation) -> Value;

    /// Whether the status of `resource` says that this very record is of the present spec.
    fn vouches_for(&self, resource: &Value, record: &Record) -> bool;

    /// An Event of a pass in the kind's own words. None drops it.
    fn event(&self, resource: &Value, event: Event) -> Option<Event>;
}

/// A release as a step has left it.
pub struct Observation<'a> {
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
    /// The objects of the newest revision and of `crds/`. None unless that revision is deployed and the chart is known.
    pub objects: Option<&'a [Object]>,
}
