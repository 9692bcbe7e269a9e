//! The documents that lead from a tag in a registry to a chart's archive.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::cache::Weighed;
use crate::source::wanted::read_digest;

/// The kinds of document that a tag may name.
pub const MEDIA_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";
/// The second is what Helm wrote before 3.7.
const CHART_LAYERS: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const CHART_ARTIFACT: &str = "application/vnd.cncf.helm.config.v1+json";
/// `helm push` puts the chart's name in this annotation.
const TITLE: &str = "org.opencontainers.image.title";

/// Where a tag or a digest has led.
#[derive(PartialEq, Eq)]
pub struct Manifest {
    /// The version or digest that was asked for.
    pub reference: String,
    /// The digest of the document that the reference names, which may be an image index.
    pub digest: String,
    /// The digest of the chart's own manifest.
    pub chart_manifest: String,
    pub archive: String,
}

impl Weighed for Manifest {
    fn weight(&self) -> usize {
        size_of::<Self>()
    }
}

impl Manifest {
    pub fn has_digest(&self, digest: &str) -> bool {
        [&self.digest, &self.chart_manifest, &self.archive].into_iter().any(|own| own == digest)
    }
}

/// An image manifest, which has layers, or an image index, which has manifests.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    schema_version: Option<u32>,
    layers: Option<Vec<Descriptor>>,
    manifests: Option<Vec<Descriptor>>,
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    digest: String,
    media_type: Option<String>,
    artifact_type: Option<String>,
    platform: Option<serde::de::IgnoredAny>,
}

impl Document {
    /// Whether it has anything that sets it apart from any other JSON object.
    pub fn is_recognised(&self) -> bool {
        self.schema_version.is_some() || self.layers.is_some() || self.manifests.is_some()
    }

    /// The digest of its chart's archive.
    pub fn archive(&self) -> Option<String> {
        let is_chart = |layer: &&Descriptor| layer.media_type.as_deref().is_some_and(|it| CHART_LAYERS.contains(&it));
        read_digest(&self.layers.iter().flatten().find(is_chart)?.digest)
    }

    pub fn is_titled_other_than(&self, name: &str) -> bool {
        self.annotations.as_ref().and_then(|annotations| annotations.get(TITLE)).is_some_and(|title| title != name)
    }

    /// The digests of the manifests that it lists. Those that say they are charts come first, and images last.
    pub fn manifests(&self) -> Vec<String> {
        let mut listed = Vec::from_iter(self.manifests.iter().flatten());
        listed.sort_by_key(|it| (it.artifact_type.as_deref() != Some(CHART_ARTIFACT), it.platform.is_some()));
        listed.into_iter().filter_map(|it| read_digest(&it.digest)).collect()
    }
}
