//! What a kind may go by besides its resource, when it asks for releases and when it makes a status.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::{Owner, ReleaseId};
use crate::cluster::Catalog;
use crate::failure::Failure;

pub struct Surroundings<'a> {
    /// The operator's own namespace.
    pub home: &'a str,
    /// The objects that the kind watches for the resource. The webhook gives none.
    pub watched: &'a [Value],
    pub gathered: &'a Gathered,
    pub now: Timestamp,
}

impl<'a> Surroundings<'a> {
    pub fn new(home: &'a str, watched: &'a [Value]) -> Self {
        Self { home, watched, gathered: &NOTHING, now: Timestamp::now() }
    }
}

/// What the runtime has found out because the kind needs it.
#[derive(Default)]
pub struct Gathered {
    /// What the cluster serves. None unless the watched objects, the chart and the pins have all just been read.
    pub catalog: Option<Arc<Catalog>>,
    pub tallied: Tallied,
    pub chart_version: Option<Result<String, Failure>>,
    /// The version of the chart that the needed release runs. None if there is no such release.
    pub running_version: Option<String>,
    pub pins: Vec<PinnedRelease>,
    pub probed: Option<ProbeResult>,
    /// The live children as they were last applied. They may have been deleted since.
    pub children: Vec<Value>,
}

static NOTHING: Gathered = Gathered {
    catalog: None,
    tallied: Tallied::Pending,
    chart_version: None,
    running_version: None,
    pins: Vec::new(),
    probed: None,
    children: Vec::new(),
};

impl Gathered {
    /// Whether an object that isn't among the watched ones is known not to exist.
    pub fn is_complete(&self) -> bool {
        self.catalog.is_some()
    }
}

/// A release that has a pin.
pub struct PinnedRelease {
    pub id: ReleaseId,
    /// The resource that drives the release.
    pub owner: Owner,
    /// When the operator installed the release. None if it was adopted, or if its history no longer goes back so far.
    pub installed_at: Option<Timestamp>,
    /// When the operator last made or adopted a revision.
    pub revised_at: Option<Timestamp>,
    /// The chart's version in the last revision that was applied whole.
    pub chart_version: Option<String>,
}

/// How many objects count towards each key. No count is zero.
pub type Counts = BTreeMap<Arc<str>, usize>;

#[derive(Clone, Default)]
pub enum Tallied {
    /// A list is under way, or a watch is reconnecting.
    #[default]
    Pending,
    Failed(String),
    Known(Keys),
}

/// The keys of all tallies together.
#[derive(Clone, Default)]
pub struct Keys(pub Vec<Arc<Counts>>);

impl Keys {
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|counts| counts.contains_key(key))
    }

    /// What follows `prefix` in each key that begins with it.
    pub fn after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(move |counts| {
            let from_prefix = counts.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
            from_prefix.map_while(move |(key, _)| key.strip_prefix(prefix))
        })
    }
}

/// An HTTPS server that is ready when it answers a GET with status 200.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Probe {
    pub url: String,
    /// The only authorities to trust, in PEM.
    pub authorities: Vec<u8>,
    pub period: Duration,
    pub timeout: Duration,
}

/// The latest answer to a probe.
pub struct ProbeResult {
    pub probe: Probe,
    /// The error says why the server counts as not ready.
    pub readiness: Result<(), String>,
}
