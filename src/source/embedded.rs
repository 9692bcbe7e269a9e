//! The charts under `charts/`, which the binary carries.

use std::sync::{Arc, LazyLock, OnceLock};

use bytes::Bytes;
use include_dir::{Dir, DirEntry, include_dir};

use super::Error;
use super::metadata::read_metadata;
use crate::chart::{self, Chart, File, Metadata};
use crate::yaml;

/// An annotation in `Chart.yaml` that offers one chart as several versions. Each becomes its `version` and `appVersion`.
const VERSIONS: &str = "evenkeel.dev/versions";

static FOLDERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/charts");

pub(super) static CHARTS: LazyLock<Vec<Bundled>> = LazyLock::new(|| {
    let offers = FOLDERS.dirs().map(|folder| Bundled::offers(folder).expect("a test loads every bundled chart"));
    offers.flatten().collect()
});

pub(super) struct Bundled {
    pub name: String,
    pub version: String,
    folder: &'static Dir<'static>,
    chart_yaml: Bytes,
    chart: OnceLock<Result<Arc<Chart>, Error>>,
}

impl Bundled {
    fn offers(folder: &'static Dir<'static>) -> Result<Vec<Self>, chart::Error> {
        let written = folder.get_file(folder.path().join("Chart.yaml")).map_or([].as_slice(), |file| file.contents());
        let mut fields = yaml::read_values(written)?;
        let Metadata { name, version, annotations, .. } = read_metadata(written.into())?;
        let offer = |version: &str, chart_yaml| Self {
            name: name.clone(),
            version: version.into(),
            folder,
            chart_yaml,
            chart: OnceLock::new(),
        };
        let Some(versions) = annotations.get(VERSIONS) else { return Ok(vec![offer(&version, written.into())]) };
        let rewritten = |version: &str| {
            fields.extend(["version", "appVersion"].map(|field| (field.into(), version.into())));
            Ok(offer(version, yaml::write(&fields.clone().into())?.into()))
        };
        versions.split_whitespace().map(rewritten).collect()
    }

    pub fn chart(&self) -> Result<Arc<Chart>, Error> {
        let load = || {
            let mut files = Vec::new();
            self.collect(self.folder, &mut files);
            Chart::from_files(files).map(Arc::new).map_err(|error| Error::in_chart(&self.name, &error))
        };
        self.chart.get_or_init(load).clone()
    }

    fn collect(&self, folder: &'static Dir<'static>, files: &mut Vec<File>) {
        for entry in folder.entries() {
            let name = entry.path().strip_prefix(self.folder.path()).unwrap_or(entry.path()).to_string_lossy().into();
            match entry {
                DirEntry::Dir(inner) => self.collect(inner, files),
                DirEntry::File(_) if name == "Chart.yaml" => files.push(File { name, data: self.chart_yaml.clone() }),
                DirEntry::File(file) => files.push(File { name, data: file.contents().into() }),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bundled_chart_loads_as_the_version_that_it_is_offered_as() {
        let mut offered = Vec::new();
        for offer in CHARTS.iter() {
            let Metadata { name, version, app_version, .. } = &offer.chart().unwrap().metadata;
            assert_eq!([name, version, app_version], [&offer.name, &offer.version, &offer.version]);
            offered.push(format!("{name} {version}"));
        }
        assert_eq!(offered, ["cni 1.30.0", "cni 1.30.1", "cni 1.30.2", "cni 1.30.3"]);
    }
}
