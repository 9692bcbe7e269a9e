//! How each of Helm's actions is carried out for one release, and its tests.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::DURATION_PATTERN;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Actions {
    pub install: ActionPolicy,
    pub upgrade: ActionPolicy,
    pub rollback: ActionPolicy,
    pub uninstall: ActionPolicy,
    pub test: ActionPolicy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActionPolicy {
    /// Whether the action waits for its objects to be ready, or to be gone, before its `post-` hooks.
    pub waits: bool,
    /// Whether a Job that has yet to end holds up no wait.
    pub skips_jobs: bool,
    pub skips_hooks: bool,
    /// It takes the place of the release's `timeout`.
    pub timeout: Option<Duration>,
    /// It takes the place of the release's `crds`.
    pub crds: Option<CrdPolicy>,
    /// Whether existing objects are taken over, even from a release, unless the operator drives that one.
    pub takes_objects: bool,
    /// Whether an artifact's values go unchecked by its schemas.
    pub skips_schema: bool,
    /// Whether a failure deletes the objects that the action has added.
    pub cleans_up: bool,
    /// Whether an uninstall keeps Helm's records.
    pub keeps_history: bool,
    /// How an uninstall's deletions reach the objects' dependents, unless that is in the background.
    pub propagation: Option<&'static str>,
    pub apply_method: ApplyMethod,
}

/// Which of Helm's two ways to write objects an action stands in for. The operator itself always applies on the server.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ApplyMethod {
    /// The action stands in for neither. Its record asks for the client side, where Helm has no conflict with our fields.
    #[default]
    Own,
    /// Creating a CRD that exists updates it.
    ServerSide,
    /// A field that an object's schema lacks is dropped.
    ClientSide,
    /// The method is that of the record which the action starts from.
    AsBefore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum CrdPolicy {
    #[default]
    Update,
    Create,
    Skip,
}

impl Actions {
    /// The actions of a release whose revisions wait for their objects.
    pub fn waiting() -> Self {
        let waiting = ActionPolicy { waits: true, ..ActionPolicy::default() };
        Self { install: waiting, upgrade: waiting, rollback: waiting, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestPolicy {
    /// Run the chart's test hooks once for each install and upgrade.
    #[serde(default)]
    pub enable: bool,
    /// A failed test doesn't count against the release.
    #[serde(default)]
    pub ignore_failures: bool,
    /// Which tests run. If any entry includes one, only those that are included do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<TestFilter>,
    /// How long each test may run. Default: the release's timeout.
    #[schemars(length(min = 2), pattern(DURATION_PATTERN))]
    pub timeout: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct TestFilter {
    /// The name of a test's object.
    pub name: String,
    /// Leave this test out.
    #[serde(default)]
    pub exclude: bool,
}

impl TestPolicy {
    pub fn runs(&self, name: &str) -> bool {
        let named = |exclude: bool| self.filters.iter().filter(move |filter| filter.exclude == exclude);
        let is_included = named(false).next().is_none() || named(false).any(|filter| filter.name == name);
        is_included && named(true).all(|filter| filter.name != name)
    }
}
