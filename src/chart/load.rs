//! Sorts a list of files into a chart and its subcharts.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::archive::{self, Allowance};
use super::metadata::{Lock, Metadata};
use super::schema::Schema;
use super::{Chart, Error, File, folder};
use crate::template::Cache;
use crate::yaml::{self, Map};

const BOM: &[u8] = "\u{FEFF}".as_bytes();
/// How deep subcharts may nest.
const MAX_NESTING: usize = 32;
/// The metadata goes into the release's record, which holds no more than this.
const MAX_METADATA: usize = 1 << 20;

impl Chart {
    pub fn from_folder(path: &Path) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        root(folder::read(path, &mut allowance)?, allowance)
    }

    /// Loads a gzipped tar file, as `helm package` makes them.
    pub fn from_archive(packed: &[u8]) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        root(archive::unpack(packed, &mut allowance)?, allowance)
    }

    /// Loads files that are named from the chart's root, such as `Chart.yaml` and `templates/service.yaml`.
    pub fn from_files(files: Vec<File>) -> Result<Self, Error> {
        let mut allowance = Allowance::default();
        files.iter().try_for_each(|file| allowance.admit(file.data.len() as u64))?;
        root(files, allowance)
    }
}

fn root(files: Vec<File>, allowance: Allowance) -> Result<Chart, Error> {
    let chart = Loader { allowance, reader: yaml::Reader::default() }.chart(files.clone(), 0)?;
    match chart.metadata.api_version.as_str() {
        "v1" | "v2" => Ok(Chart { all: files, ..chart }),
        other => Err(Error::Invalid(format!("Chart.yaml: apiVersion {other:?} is not supported: expected v1 or v2"))),
    }
}

/// Holds the limits that a chart shares with its subcharts.
struct Loader {
    allowance: Allowance,
    reader: yaml::Reader,
}

impl Loader {
    fn chart(&mut self, mut unsorted: Vec<File>, nesting: usize) -> Result<Chart, Error> {
        if nesting > MAX_NESTING {
            return Err(Error::Limit(format!("subcharts nest deeper than the limit of {MAX_NESTING} levels")));
        }
        for file in unsorted.iter_mut().filter(|file| file.data.starts_with(BOM)) {
            file.data = file.data.slice(BOM.len()..);
        }
        let mut chart = self.described_by(&unsorted)?;
        let mut nested = BTreeMap::<String, Vec<File>>::new();
        for file in unsorted {
            let name = file.name.as_str();
            if chart.metadata.api_version == "v1" && matches!(name, "requirements.yaml" | "requirements.lock") {
                chart.files.push(file.clone());
            }
            match name {
                "Chart.yaml" | "requirements.yaml" => {}
                "Chart.lock" | "requirements.lock" => {
                    chart.lock = Some(Lock::from_fields(&self.fields(&file)?).map_err(|error| error.within(name))?);
                }
                "values.yaml" => {
                    chart.defaults = self.reader.values(&file.data).map_err(|error| Error::from(error).within(name))?;
                }
                "values.schema.json" => chart.schema = Some(Schema::new(file.data)),
                _ if name.starts_with("templates/") => chart.templates.push(file),
                _ => match name.strip_prefix("charts/").filter(|_| !name.ends_with(".prov")) {
                    Some(path) if path.starts_with(['_', '.']) => {}
                    Some(path) => {
                        let (subchart, inner) = path.split_once('/').unwrap_or((path, ""));
                        nested.entry(subchart.into()).or_default().push(File { name: inner.into(), data: file.data });
                    }
                    None => chart.files.push(file),
                },
            }
        }
        chart.weight += chart.crd_files().map(|file| file.data.len()).sum::<usize>();
        chart.weight +=
            chart.files.iter().chain(&chart.templates).map(|file| size_of::<File>() + file.name.len()).sum::<usize>();
        chart.parsed = chart.templates.iter().map(|_| Cache::default()).collect();
        for (name, files) in nested {
            let subchart = self.subchart(&name, files, nesting + 1);
            chart.subcharts.push(subchart.map_err(|error| error.within(&format!("charts/{name}")))?);
        }
        Ok(chart)
    }

    fn subchart(&mut self, name: &str, files: Vec<File>, nesting: usize) -> Result<Chart, Error> {
        let files = match files.last().filter(|file| file.name.is_empty()) {
            Some(packed) if name.ends_with(".tgz") => archive::unpack(&packed.data, &mut self.allowance)?,
            Some(_) => return Err(Error::Invalid("neither a chart's folder nor a .tgz archive".into())),
            None => files,
        };
        self.chart(files, nesting)
    }

    /// A chart with its metadata and nothing else yet. Older charts keep their dependencies in `requirements.yaml`,
    /// which is read over `Chart.yaml`.
    fn described_by(&mut self, files: &[File]) -> Result<Chart, Error> {
        let find = |name: &str| files.iter().rfind(|file| file.name == name);
        let mut fields =
            self.fields(find("Chart.yaml").ok_or_else(|| Error::Invalid("Chart.yaml is missing".into()))?)?;
        let mut place = "Chart.yaml";
        if let Some(requirements) = find("requirements.yaml") {
            fields.extend(self.fields(requirements)?);
            place = "Chart.yaml with requirements.yaml";
        }
        let metadata = Metadata::from_fields(&fields).map_err(|error| error.within(place))?;
        let length = json!(metadata).to_string().len();
        if length > MAX_METADATA {
            return Err(Error::Limit(format!("{place}: larger than the limit of {} MiB", MAX_METADATA >> 20)));
        }
        Ok(Chart { metadata, weight: length * size_of::<Value>(), ..Chart::default() })
    }

    fn fields(&mut self, file: &File) -> Result<Map, Error> {
        let mut read = || match self.reader.object(yaml::decode(&file.data)?)? {
            Value::Object(fields) => Ok(fields),
            Value::Null => Ok(Map::new()),
            other => Err(Error::Invalid(format!("expected a mapping, found {}", yaml::type_name(&other)))),
        };
        read().map_err(|error| error.within(&file.name))
    }
}
