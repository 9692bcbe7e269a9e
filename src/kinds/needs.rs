//! What a kind may ask the runtime to find out, besides its watched objects.

use serde_json::Value;

use crate::api::ReleaseId;
use crate::cluster::Selection;
use crate::reconcile::ChartSource;

#[derive(Default)]
pub struct Needs {
    pub tallies: Vec<Tally>,
    /// A chart whose version is to be looked up. Its source must need no credentials.
    pub chart: Option<ChartSource>,
    /// The names of releases whose pins are to be looked for, in whichever storage namespace.
    pub pins: Vec<String>,
    /// A local release whose running version is to be looked up, whoever drives it.
    pub release: Option<ReleaseId>,
}

/// Counts objects that are too many to keep, such as all Pods. Each object counts towards the keys that `keys` gives
/// for it, and a resource is woken only when a key appears or disappears. A selection has one tally for all kinds.
#[derive(Clone)]
pub struct Tally {
    pub selection: Selection,
    pub keys: fn(&Value) -> Vec<String>,
}
