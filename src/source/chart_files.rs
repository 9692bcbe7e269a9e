//! Makes a chart of files, as a source's controller packages it: with its dependencies, and with other default values.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::{Error, Wanted};
use crate::chart::{Chart, Dependency, File, IgnoreRules};
use crate::repository::{Tree, digest_of, path};
use crate::{repository, yaml};

const METADATA: &str = "Chart.yaml";
const DEFAULTS: &str = "values.yaml";

/// The files of a chart that has not been loaded yet.
pub struct ChartFiles {
    files: BTreeMap<String, Bytes>,
    /// The dependencies that are still to be fetched, and passed to [`Self::add_dependency`].
    pub remote: Vec<RemoteDependency>,
}

pub struct RemoteDependency {
    pub url: String,
    pub wanted: Wanted,
}

/// The files that take the place of a chart's default values, in the order in which they are merged.
#[derive(Clone, Default)]
pub struct ValuesFiles {
    pub paths: Vec<String>,
    pub may_be_missing: bool,
}

impl From<repository::Error> for Error {
    fn from(error: repository::Error) -> Self {
        Self::InvalidChart(error.to_string())
    }
}

impl ChartFiles {
    /// The paths of `values` count from the chart's root.
    pub fn of_chart(chart: &Chart, values: &ValuesFiles) -> Result<Self, Error> {
        let mut own = Self { files: files_of(chart), remote: Vec::new() };
        own.replace_defaults(&Tree::of_files(own.files.clone()), values).map(|()| own)
    }

    /// Reads the chart at `place`, with the dependencies that lie in the same tree. With no `place`, the chart is the
    /// whole tree or its only folder. The paths of `values` count from the tree's root. This blocks.
    pub fn read(tree: &Tree, place: Option<&str>, values: &ValuesFiles) -> Result<Self, Error> {
        let place = match (place, &tree.names_in("")?[..]) {
            (Some(place), _) => place.trim_start_matches('/').to_owned(),
            (None, [only]) if only != METADATA => only.clone(),
            (None, _) => String::new(),
        };
        let (chart, folder) = load(tree, "", &place)?;
        let mut own = Self { files: files_of(&chart), remote: Vec::new() };
        for Dependency { name, version, repository, .. } in chart.missing_dependencies() {
            let wanted = Wanted { name: name.clone(), version: Some(version.clone()), digest: None };
            match repository.strip_prefix("file://") {
                Some(reference) => {
                    let (dependency, _) = load(tree, &folder, reference)?;
                    let found = &dependency.metadata.version;
                    if !wanted.admits(found) {
                        let needs = format!("it needs {name} in version {version}, and {repository} has {found}");
                        return Err(Error::InvalidChart(format!("{}: {needs}", path::shown(&folder))));
                    }
                    own.add_dependency(&dependency);
                }
                // The render names a dependency that is nowhere.
                None if repository.is_empty() => {}
                None => own.remote.push(RemoteDependency { url: repository.clone(), wanted }),
            }
        }
        own.replace_defaults(tree, values).map(|()| own)
    }

    pub fn add_dependency(&mut self, chart: &Chart) {
        let folder = format!("charts/{}-{}", chart.metadata.name, chart.metadata.version);
        self.files.extend(files_of(chart).into_iter().map(|(name, content)| (path::child(&folder, &name), content)));
    }

    fn replace_defaults(&mut self, tree: &Tree, values: &ValuesFiles) -> Result<(), Error> {
        let mut merged = None;
        for file in &values.paths {
            let invalid = |problem: String| Error::InvalidChart(format!("the values file {file}: {problem}"));
            match tree.find_from("", file.trim_start_matches('/'))? {
                Some(found) => {
                    let layer =
                        yaml::read_values(&tree.read(&found.path)?).map_err(|error| invalid(error.to_string()))?;
                    yaml::merge(merged.get_or_insert_default(), layer);
                }
                None if values.may_be_missing => {}
                None => return Err(invalid("it doesn't exist".into())),
            }
        }
        if let Some(merged) = merged {
            let text = yaml::write(&merged.into()).map_err(|error| Error::InvalidChart(error.to_string()))?;
            self.files.insert(DEFAULTS.into(), (text + "\n").into());
        }
        Ok(())
    }

    /// It also covers the dependencies that are still to be fetched, since the files name them.
    pub fn digest(&self) -> String {
        digest_of(&self.files)
    }

    /// `build` takes the place of the build metadata in the chart's version, unless it is empty. This blocks.
    pub fn into_chart(self, build: &str) -> Result<Chart, Error> {
        let mut chart = from_files(self.files, "the chart")?;
        if !build.is_empty() {
            let plain = chart.metadata.version.trim_start_matches('v').split('+').next().unwrap_or_default();
            chart.metadata.version = format!("{plain}+{build}");
        }
        Ok(chart)
    }
}

fn files_of(chart: &Chart) -> BTreeMap<String, Bytes> {
    chart.all_files().iter().map(|file| (file.name.clone(), file.data.clone())).collect()
}

fn from_files(files: BTreeMap<String, Bytes>, place: &str) -> Result<Chart, Error> {
    let files = files.into_iter().map(|(name, data)| File { name, data });
    Chart::from_files(files.collect()).map_err(|error| Error::in_chart(place, &error))
}

/// The chart in a folder or an archive, and its path.
fn load(tree: &Tree, from: &str, reference: &str) -> Result<(Chart, String), Error> {
    let missing = || Error::NotFound(format!("its source has no chart at {}", path::shown(reference)));
    let entry = tree.find_from(from, reference)?.ok_or_else(missing)?;
    let place = path::shown(&entry.path);
    if !entry.is_folder {
        let chart = Chart::from_archive(&tree.read(&entry.path)?).map_err(|error| Error::in_chart(place, &error))?;
        return Ok((chart, entry.path));
    }
    tree.find(&path::child(&entry.path, METADATA))?.ok_or_else(missing)?;
    let rules = tree.find(&path::child(&entry.path, ".helmignore"))?.map(|file| tree.read(&file.path)).transpose()?;
    let rules = IgnoreRules::parse(&String::from_utf8_lossy(&rules.unwrap_or_default()));
    let rules = rules.map_err(|error| Error::in_chart(place, &error))?;
    let files = tree.files_in(&entry.path, |name, is_folder| rules.ignore(name, is_folder))?;
    Ok((from_files(files, place)?, entry.path))
}
