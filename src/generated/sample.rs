//! What the search needs to know of one render.

use std::collections::BTreeMap;

use super::secrets::Secrets;
use crate::template::{Call, Chance};

#[derive(Clone)]
pub struct Sample {
    pub secrets: Secrets,
    pub calls: Vec<Call>,
}

/// Results of calls, by the calls' names.
pub(super) type Results = BTreeMap<String, String>;

/// Renders the chart. None means that the chart fails with this chance, which it may not do with another.
pub(super) type Render<'a, E> = &'a mut dyn FnMut(&Chance) -> Result<Option<Sample>, E>;

/// Makes renders that differ only in the results of some calls.
pub(super) struct Sampler<'a, E> {
    pub chance: &'a Chance,
    pub render: Render<'a, E>,
}

impl<E> Sampler<'_, E> {
    /// A render with the results in `kept`, and those in `more` in their place.
    pub fn with(&mut self, kept: &Results, more: Results) -> Result<Option<Sample>, E> {
        let mut kept = kept.clone();
        kept.extend(more);
        (self.render)(&Chance { kept, ..self.chance.clone() })
    }
}
