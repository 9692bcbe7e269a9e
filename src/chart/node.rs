//! The tree of charts that take part in one render.

use std::borrow::Cow;

use super::metadata::Metadata;
use super::{Chart, File};
use crate::yaml::Map;

/// One use of a chart in a render.
pub(super) struct Node<'a> {
    pub chart: &'a Chart,
    /// With the alias for a name, and only the enabled dependencies.
    pub metadata: Cow<'a, Metadata>,
    /// With the defaults of enabled dependencies and what is imported from them.
    pub defaults: Cow<'a, Map>,
    pub children: Vec<Node<'a>>,
}

impl Node<'_> {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The manifests under `crds/`, parents first, each named by its path from the root chart's name on.
    pub fn crds(&self) -> Vec<File> {
        let under = |folder: &str, file: File| File { name: format!("{}/{folder}{}", self.name(), file.name), ..file };
        let nested = self.children.iter().flat_map(Node::crds).map(|file| under("charts/", file));
        self.chart.crd_files().cloned().map(|file| under("", file)).chain(nested).collect()
    }
}
