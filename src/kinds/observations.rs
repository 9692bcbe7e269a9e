//! What a kind may ask the runtime to find out, besides its watched objects.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::api::{Owner, ReleaseId};
use crate::cluster::{Catalog, Selection};
use crate::failure::Failure;
use crate::reconcile::ChartSource;

#[derive(Default)]
pub struct Needs {
    pub tallies: Vec<Tally>,
    /// A chart whose version is to be looked up. Its source must need no credentials.
    pub chart: Option<ChartSource>,
    /// The names of releases whose pins are to be looked for, in whichever storage namespace.
    pub pins: Vec<String>,
}

/// Counts objects that are too many to keep, such as all Pods. Each object counts towards the keys that `keys` gives
/// for it, and a resource is woken only when a key appears or disappears. A selection has one tally for all kinds.
#[derive(Clone)]
pub struct Tally {
    pub selection: Selection,
    pub keys: fn(&Value) -> Vec<String>,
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

#[derive(Default)]
pub struct Observations {
    /// What the cluster serves. None unless the watched objects, the chart and the pins have all just been read.
    pub catalog: Option<Arc<Catalog>>,
    pub tallied: Tallied,
    pub chart_version: Option<Result<String, Failure>>,
    /// Each release that has a pin, with the resource that drives it.
    pub pins: Vec<(ReleaseId, Owner)>,
    /// The latest answer to a probe, or why it counts as not ready.
    pub probed: Option<(Probe, Result<(), String>)>,
    /// The live children as they were last applied. They may have been deleted since.
    pub children: Vec<Value>,
}

pub(super) static NONE: Observations = Observations {
    catalog: None,
    tallied: Tallied::Pending,
    chart_version: None,
    pins: Vec::new(),
    probed: None,
    children: Vec::new(),
};

impl Observations {
    /// Whether an object that isn't among the watched ones is known not to exist.
    pub fn is_complete(&self) -> bool {
        self.catalog.is_some()
    }
}
