//! Charts: loading, values, subcharts, schema, rendering.
//!
//! A [`Chart`] never changes once it is loaded, so one copy serves every release and thread. Each render works out
//! afresh which subcharts its values enable.

mod ahead;
mod archive;
mod builtins;
mod capabilities;
mod coalesce;
mod error;
mod files;
mod folder;
mod ignore;
mod load;
mod metadata;
mod record;
mod render;
mod request;
mod schema;
mod set;
#[cfg(test)]
mod tests;
mod tree;
pub mod values;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use sha2::{Digest, Sha256};

use archive::Allowance;
pub use archive::MAX_PACKED;
pub use capabilities::Capabilities;
pub use error::{Error, ErrorKind};
pub use ignore::Pattern;
pub use metadata::Metadata;
pub use record::Contents;
pub use request::{Release, Rendered, Request};

use crate::template::Cache;
use crate::yaml::Map;

/// A file of a chart, named by its path with forward slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: String,
    pub data: Bytes,
}

#[derive(Default)]
pub struct Chart {
    pub metadata: Metadata,
    lock: Option<metadata::Lock>,
    /// What `values.yaml` holds.
    defaults: Map,
    schema: Option<schema::Schema>,
    templates: Vec<File>,
    /// What templates see as `.Files`.
    files: Vec<File>,
    /// All that lies in `charts/`, declared or not, in the order of the names there.
    subcharts: Vec<Chart>,
    /// About how many bytes each use of it in a render takes, apart from its values.
    weight: usize,
    /// Every file that it was loaded from. Empty in a subchart.
    all: Vec<File>,
    /// One for each of `templates`.
    parsed: Arc<[Cache]>,
    digest: OnceLock<String>,
}

impl Chart {
    pub fn from_folder(path: &Path) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        load::root(folder::read(path, &mut allowance)?, allowance)
    }

    /// Loads a gzipped tar file, as `helm package` makes them.
    pub fn from_archive(packed: &[u8]) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        load::root(archive::unpack(packed, &mut allowance)?, allowance)
    }

    /// Loads files that are named from the chart's root, such as `Chart.yaml` and `templates/service.yaml`.
    pub fn from_files(files: Vec<File>) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        files.iter().try_for_each(|file| allowance.admit(file.data.len() as u64))?;
        load::root(files, allowance)
    }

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

    /// The size of the files that it was loaded from.
    pub fn unpacked_bytes(&self) -> usize {
        self.all.iter().map(|file| file.data.len()).sum()
    }

    /// Its own manifests under `crds/`.
    fn crd_files(&self) -> impl Iterator<Item = &File> {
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
