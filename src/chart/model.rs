//! A loaded chart.

use std::fmt;
use std::sync::OnceLock;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::file::File;
use super::metadata::{Dependency, Lock, Metadata};
use super::schema::Schema;
use crate::template::Cache;
use crate::yaml::Map;

#[derive(Default)]
pub struct Chart {
    pub metadata: Metadata,
    pub(super) lock: Option<Lock>,
    /// What `values.yaml` holds.
    pub(super) defaults: Map,
    pub(super) schema: Option<Schema>,
    pub(super) templates: Vec<File>,
    /// What templates see as `.Files`.
    pub(super) files: Vec<File>,
    /// All that lies in `charts/`, declared or not, in the order of the names there.
    pub(super) subcharts: Vec<Chart>,
    /// About how many bytes each use of it in a render takes, apart from its values.
    pub(super) weight_per_use: usize,
    /// See [`Chart::weight`]. Zero in a subchart.
    pub(super) memory: usize,
    /// Every file that it was loaded from. Empty in a subchart.
    pub(super) all: Vec<File>,
    /// One for each of `templates`.
    pub(super) parsed: Vec<Cache>,
    pub(super) digest: OnceLock<String>,
}

impl Chart {
    /// `sha256:` and a digest of the names and contents of all its files, subcharts included. Their order, times and
    /// packing don't count, so this is not the digest of an archive.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut files: Vec<_> = self.all.iter().collect();
            files.sort_by_key(|file| &file.name);
            let mut hash = Sha256::new();
            for part in files.iter().flat_map(|file| [file.name.as_bytes(), &file.data]) {
                hash.update((part.len() as u64).to_be_bytes());
                hash.update(part);
            }
            format!("sha256:{}", hex::encode(hash.finalize()))
        })
    }

    /// About the most memory that it takes, with its subcharts and all that renders may leave in its caches. This
    /// never changes.
    pub fn weight(&self) -> usize {
        self.memory
    }

    /// Makes it, and its subcharts, take any values.
    pub fn drop_schemas(&mut self) {
        self.schema = None;
        self.subcharts.iter_mut().for_each(Self::drop_schemas);
    }

    /// Every file that it was loaded from, as [`Chart::from_files`] takes them.
    pub fn all_files(&self) -> &[File] {
        &self.all
    }

    /// The dependencies that `charts/` lacks, in the versions of its lock if it has one.
    pub fn missing_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        let declared = self.lock.as_ref().map(|lock| &lock.dependencies).or(self.metadata.dependencies.as_ref());
        let is_present =
            |dependency: &Dependency| self.subcharts.iter().any(|sub| sub.metadata.name == dependency.name);
        declared.into_iter().flatten().filter(move |dependency| !is_present(dependency))
    }

    /// Whether any of its files has this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.all.iter().any(|file| file.data.contains_str(text))
            || self.subcharts.iter().any(|sub| sub.defaults_have(text))
    }

    /// Whether its default values, or those of a subchart, have this key. A subchart's files may be packed.
    fn defaults_have(&self, key: &str) -> bool {
        fn has(values: &Map, key: &str) -> bool {
            values.contains_key(key)
                || values.values().filter_map(|inner| inner.as_object()).any(|inner| has(inner, key))
        }
        has(&self.defaults, key) || self.subcharts.iter().any(|sub| sub.defaults_have(key))
    }

    /// The manifests under `crds/` of this chart and of all that lie in its `charts/`, enabled or not.
    pub fn every_crd_file(&self) -> Vec<&File> {
        self.crd_files().chain(self.subcharts.iter().flat_map(Self::every_crd_file)).collect()
    }

    /// Its own manifests under `crds/`.
    pub(super) fn crd_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| {
            let extension = file.name.strip_prefix("crds/").and_then(|name| name.rsplit_once('.'));
            extension
                .is_some_and(|(_, end)| ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known)))
        })
    }
}

impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chart({} {})", self.metadata.name, self.metadata.version)
    }
}
