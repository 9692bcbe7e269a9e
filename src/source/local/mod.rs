//! The charts that need no network: those under `--charts-dir`, and the bundled ones.

mod entry;
#[cfg(test)]
mod tests;
mod walk;

use super::wanted::newest_of;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use self::entry::{Entry, Identity};
use self::walk::Stamp;
use super::wanted::{Query, list};
use super::{Error, Wanted, embedded};
use crate::chart::Chart;

/// A chart that the binary carries.
pub fn bundled(name: &str, version: Option<&str>) -> Result<Arc<Chart>, Error> {
    Local::open(None)?.find(&Wanted { name: name.into(), version: version.map(String::from), digest: None })
}

/// Whether the binary carries this very chart.
pub fn is_bundled(chart: &Arc<Chart>) -> bool {
    let mut alike = embedded::CHARTS.iter().filter(|offer| offer.version == chart.metadata.version);
    alike.any(|offer| offer.chart().is_ok_and(|own| Arc::ptr_eq(&own, chart)))
}

pub struct Local {
    root: Option<PathBuf>,
    entries: Mutex<BTreeMap<PathBuf, Arc<Entry>>>,
    /// What the last scan saw. A change counts once two scans agree on it.
    seen: Mutex<BTreeMap<PathBuf, Stamp>>,
    /// Whether [`Self::refresh`] has found a change, which the next [`Self::rescan`] is to report.
    has_news: AtomicBool,
}

impl Local {
    pub fn open(charts_dir: Option<PathBuf>) -> Result<Self, Error> {
        if let Some(root) = &charts_dir
            && let Err(error) = std::fs::read_dir(root)
        {
            return Err(Error::InvalidSource(format!("cannot read the charts folder {}: {error}", root.display())));
        }
        Ok(Self::scan(charts_dir))
    }

    /// Follows one chart, a folder or an archive, for [`Self::only`].
    pub fn of_chart(path: PathBuf) -> Self {
        Self::scan(Some(path))
    }

    pub fn only(&self) -> Result<Arc<Chart>, Error> {
        let root = self.root.clone().unwrap_or_default();
        let entry = self.entries.lock().get(&root).cloned();
        entry
            .ok_or_else(|| Error::NotFound(format!("{} is neither a chart's folder nor its archive", root.display())))?
            .chart()
    }

    fn scan(charts_dir: Option<PathBuf>) -> Self {
        let seen = charts_dir.as_deref().map(walk::charts).unwrap_or_default();
        let entries = seen.iter().map(|(path, &stamp)| (path.clone(), Arc::new(Entry::new(path.clone(), stamp, None))));
        Self {
            root: charts_dir,
            entries: Mutex::new(entries.collect()),
            seen: Mutex::new(seen),
            has_news: false.into(),
        }
    }

    /// Looks at the folder again, and says whether a chart has changed and has since been left alone. Blocks, but
    /// opens no file.
    pub fn rescan(&self) -> bool {
        let Some(root) = &self.root else { return false };
        let mut seen = self.seen.lock();
        let mut entries = self.entries.lock().clone();
        let mut now = walk::charts(root);
        // What is still there but no longer looks like a chart is a broken one, unless charts have moved into it.
        for path in entries.keys() {
            if !now.contains_key(path) && !walk::is_removed(path, root) && !now.keys().any(|new| new.starts_with(path))
            {
                now.insert(path.clone(), walk::stamp(path));
            }
        }
        let known = entries.len();
        entries.retain(|path, _| now.contains_key(path) || seen.contains_key(path));
        let mut changed = entries.len() < known;
        for (path, &stamp) in &now {
            let old = entries.get(path).map(Arc::as_ref);
            if seen.get(path) == Some(&stamp) && old.is_none_or(|old| old.stamp != stamp) {
                entries.insert(path.clone(), Arc::new(Entry::new(path.clone(), stamp, old)));
                changed = true;
            }
        }
        *self.entries.lock() = entries;
        *seen = now;
        changed | self.has_news.swap(false, Ordering::Relaxed)
    }

    /// Takes in now what the next two scans would. Blocks for a moment, to see that no file is being written.
    pub fn refresh(&self) {
        let first = self.rescan();
        std::thread::sleep(Duration::from_millis(300));
        self.has_news.fetch_or(self.rescan() || first, Ordering::Relaxed);
    }

    /// The newest version of a chart in the folder, or among the bundled ones.
    pub fn newest_version(&self, name: &str) -> Option<String> {
        let identities = Vec::from_iter(self.entries.lock().values().map(|entry| entry.identity()));
        let in_folder = identities.iter().filter(|it| it.name == name).filter_map(|it| it.version.as_deref());
        newest_of(in_folder.chain(embedded::CHARTS.iter().filter(|it| it.name == name).map(|it| it.version.as_str())))
    }

    /// Blocks while the chart is loaded for the first time.
    pub fn find(&self, wanted: &Wanted) -> Result<Arc<Chart>, Error> {
        let query = wanted.query()?;
        let entries: Vec<_> = self.entries.lock().values().cloned().collect();
        let mut shelf: Vec<_> = entries.iter().map(|entry| (entry.identity(), Offer::Folder(entry))).collect();
        // Of equal versions the first wins: whole before broken, and either before a bundled one.
        shelf.sort_by_key(|(_, offer)| offer.fault().is_some());
        shelf.extend(embedded::CHARTS.iter().map(|chart| {
            (Identity { name: chart.name.clone(), version: Some(chart.version.clone()) }, Offer::Bundled(chart))
        }));
        choose(&query, &shelf)?.chart()
    }
}

#[derive(Clone, Copy)]
enum Offer<'a> {
    Folder(&'a Entry),
    Bundled(&'a embedded::Bundled),
}

impl<'a> Offer<'a> {
    fn fault(self) -> Option<&'a Error> {
        match self {
            Self::Folder(entry) => entry.declared().as_ref().err(),
            Self::Bundled(_) => None,
        }
    }

    fn digest(self) -> Option<&'a str> {
        match self {
            Self::Folder(entry) => entry.digest(),
            Self::Bundled(_) => None,
        }
    }

    fn chart(self) -> Result<Arc<Chart>, Error> {
        match self {
            Self::Folder(entry) => entry.chart(),
            Self::Bundled(chart) => chart.chart(),
        }
    }
}

fn choose<'a>(query: &Query, shelf: &[(Identity, Offer<'a>)]) -> Result<Offer<'a>, Error> {
    let named = || shelf.iter().filter(|(identity, _)| identity.name == query.name);
    let versions = || named().filter_map(|(identity, offer)| Some((identity.version.as_deref()?, *offer)));
    let best = query.choose(versions());
    if let (Some(best), Some(pinned)) = (best, query.digest.as_deref()) {
        return query.choose(versions().filter(|(_, offer)| offer.digest() == Some(pinned))).ok_or_else(|| {
            let found = best.digest().map_or("is not an archive".into(), |digest| format!("has the digest {digest}"));
            Error::DigestMismatch(format!("the chart {:?} {found}, and {pinned} is asked for", query.name))
        });
    }
    // A broken chart of unknown version may be the right one, unless the very version that is asked for is here.
    let is_certain = query.exact().is_some() && matches!(best, Some(Offer::Folder(_)));
    let doubt = named().find(|(identity, _)| identity.version.is_none() && !is_certain).map(|(_, offer)| *offer);
    doubt.or(best).ok_or_else(|| {
        let whole = shelf.iter().filter(|(_, offer)| offer.fault().is_none());
        let missing = query.not_found(
            "among the bundled charts or under --charts-dir",
            versions().map(|(version, _)| version),
            whole.map(|(identity, _)| identity.name.as_str()),
        );
        let faults: Vec<_> = shelf.iter().filter_map(|(_, offer)| offer.fault()).map(Error::to_string).collect();
        Error::NotFound(if faults.is_empty() {
            missing
        } else {
            format!("{missing}; unreadable: {}", list(faults.iter()))
        })
    })
}
