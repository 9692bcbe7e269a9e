//! One archive or chart folder under `--charts-dir`, as it was at one moment.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use flate2::read::MultiGzDecoder;
use parking_lot::Mutex;

use super::walk::{self, Stamp};
use crate::chart::{Chart, MAX_PACKED};
use crate::source::Error;
use crate::source::metadata::read_metadata;
use crate::source::wanted::digest_of;
use crate::template::version::Version;
use crate::yaml;

/// How far into an unpacked archive Chart.yaml is looked for: the most that a chart may hold, and tar's framing.
const SEARCHED: u64 = 192 << 20;

/// What an entry is, or was meant to be.
#[derive(Clone)]
pub struct Identity {
    pub name: String,
    /// Unknown only for a broken chart that was never seen whole.
    pub version: Option<String>,
}

/// Nothing is read until someone asks.
pub struct Entry {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// What lay at this path when its Chart.yaml could last be read.
    former: Option<Identity>,
    declared: OnceLock<Result<Identity, Error>>,
    digest: OnceLock<Option<String>>,
    chart: Mutex<Option<Result<Arc<Chart>, Error>>>,
}

impl Entry {
    pub fn new(path: PathBuf, stamp: Stamp, predecessor: Option<&Entry>) -> Self {
        let former =
            predecessor.and_then(|old| old.declared.get().cloned().and_then(Result::ok).or(old.former.clone()));
        Self { path, stamp, former, declared: OnceLock::new(), digest: OnceLock::new(), chart: Mutex::new(None) }
    }

    /// What its Chart.yaml says.
    pub fn declared(&self) -> &Result<Identity, Error> {
        self.declared.get_or_init(|| {
            let text = self.chart_yaml().map_err(|error| self.unreadable("Chart.yaml", &error))?;
            let metadata = read_metadata(text).map_err(|error| Error::in_chart(self.path.display(), &error))?;
            Ok(Identity { name: metadata.name, version: Some(metadata.version) })
        })
    }

    /// A broken chart keeps its place among the versions, or releases would fall back to an older one.
    pub fn identity(&self) -> Identity {
        self.declared().clone().ok().or_else(|| self.former.clone()).unwrap_or_else(|| suggested_by(&self.path))
    }

    /// `None` for a folder, and for an archive that has been replaced.
    pub fn digest(&self) -> Option<&str> {
        // The digest of a newer file must not vouch for the chart that has been loaded from this one.
        let is_unchanged = |_: &Vec<u8>| walk::stamp(&self.path) == self.stamp;
        self.digest.get_or_init(|| self.archive().ok().filter(is_unchanged).map(|packed| digest_of(&packed))).as_deref()
    }

    pub fn chart(&self) -> Result<Arc<Chart>, Error> {
        self.declared().as_ref().map_err(Error::clone)?;
        let mut kept = self.chart.lock();
        if let Some(chart) = &*kept {
            return chart.clone();
        }
        let loaded = self.load();
        if walk::stamp(&self.path) != self.stamp {
            return Err(Error::Unavailable(format!("{} is being changed", self.path.display())));
        }
        kept.insert(loaded).clone()
    }

    fn load(&self) -> Result<Arc<Chart>, Error> {
        let chart = if self.path.is_dir() {
            Chart::from_folder(&self.path)
        } else {
            Chart::from_archive(&self.archive().map_err(|error| self.unreadable("the archive", &error))?)
        };
        chart.map(Arc::new).map_err(|error| Error::in_chart(self.path.display(), &error))
    }

    fn archive(&self) -> io::Result<Vec<u8>> {
        read_just_past(open(&self.path)?, MAX_PACKED)
    }

    fn chart_yaml(&self) -> io::Result<Vec<u8>> {
        if self.path.is_dir() {
            return read_just_past(open(&self.path.join("Chart.yaml"))?, yaml::MAX_BYTES);
        }
        // The tar reader's own messages quote the bytes that it stumbled over.
        let damaged = |_| io::Error::other("the archive is damaged or cut short");
        let mut archive = tar::Archive::new(MultiGzDecoder::new(open(&self.path)?).take(SEARCHED));
        for file in archive.entries().map_err(damaged)? {
            let file = file.map_err(damaged)?;
            if file.path_bytes().splitn(2, |byte| b"/\\".contains(byte)).nth(1) == Some(b"Chart.yaml") {
                return read_just_past(file, yaml::MAX_BYTES).map_err(damaged);
            }
        }
        Err(io::Error::other("the archive holds none"))
    }

    fn unreadable(&self, what: &str, error: &io::Error) -> Error {
        Error::InvalidChart(format!("{}: cannot read {what}: {error}", self.path.display()))
    }
}

/// Opening a pipe would block for ever.
fn open(path: &Path) -> io::Result<fs::File> {
    if fs::metadata(path)?.is_file() { fs::File::open(path) } else { Err(io::Error::other("not a regular file")) }
}

/// Reads enough for whoever takes the bytes to see that they pass its limit.
fn read_just_past(source: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

/// By the usual layouts: `web-1.2.0.tgz`, `web-1.2.0/`, `web/1.2.0/` and `web/`.
fn suggested_by(path: &Path) -> Identity {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_version = |text: &str| text.contains('.') && Version::parse(text).is_ok();
    let stem = walk::archive_stem(path).map_or_else(|| name_of(path), String::from);
    if is_version(&stem) {
        return Identity { name: path.parent().map(name_of).unwrap_or_default(), version: Some(stem) };
    }
    let mut splits = stem.match_indices('-').filter_map(|(at, _)| Some((stem.get(..at)?, stem.get(at + 1..)?)));
    match splits.find(|(_, version)| is_version(version)) {
        Some((name, version)) => Identity { name: name.into(), version: Some(version.into()) },
        None => Identity { name: stem, version: None },
    }
}
