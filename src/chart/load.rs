//! Sorts a list of files into a chart and its subcharts.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::archive::{self, Allowance};
use super::metadata::{Lock, Metadata};
use super::schema::Schema;
use super::{Chart, Error, File, folder};
use crate::template::{Cache, HANDLEBARS_SUFFIX};
use crate::yaml::{self, Map};

const BOM: &[u8] = "\u{FEFF}".as_bytes();
/// How deep subcharts may nest.
const MAX_NESTING: usize = 32;
/// The metadata goes into the release's record, which holds no more than this.
const MAX_METADATA: usize = 1 << 20;
/// The most that a chart keeps between renders in parsed templates and compiled schemas.
const MAX_CACHED: usize = 32 << 20;
/// The room that a byte of a template gets. Parsed Go templates seldom take more.
const CACHED_PER_TEMPLATE_BYTE: usize = 6;
const CACHED_PER_HANDLEBARS_BYTE: usize = 100;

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
        files.iter().try_for_each(|file| allowance.admit(&file.name, file.data.len() as u64))?;
        root(files, allowance)
    }
}

fn root(files: Vec<File>, allowance: Allowance) -> Result<Chart, Error> {
    let mut loader = Loader { allowance, reader: yaml::Reader::default(), cache_room: MAX_CACHED };
    let chart = loader.chart(files.clone(), 0)?;
    let memory = loader.allowance.charge.bytes() + loader.reader.weight() + (MAX_CACHED - loader.cache_room);
    loader.allowance.charge.keep();
    match chart.metadata.api_version.as_str() {
        "v1" | "v2" => Ok(Chart { all: files, memory, ..chart }),
        other => Err(Error::Invalid(format!("Chart.yaml: apiVersion {other:?} is not supported: expected v1 or v2"))),
    }
}

/// Holds the limits that a chart shares with its subcharts.
struct Loader {
    allowance: Allowance,
    reader: yaml::Reader,
    /// What is left of [`MAX_CACHED`].
    cache_room: usize,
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
                "values.schema.json" => {
                    let room = self.cache_room(Schema::usual_weight(&file.data));
                    chart.schema = Some(Schema::new(file.data, room));
                }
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
        chart.weight_per_use += chart.crd_files().map(|file| file.data.len()).sum::<usize>();
        chart.weight_per_use +=
            chart.files.iter().chain(&chart.templates).map(|file| size_of::<File>() + file.name.len()).sum::<usize>();
        let parsed = chart.templates.iter().map(|file| match file.name.ends_with(HANDLEBARS_SUFFIX) {
            true => file.data.len() * CACHED_PER_HANDLEBARS_BYTE,
            false => file.data.len() * CACHED_PER_TEMPLATE_BYTE,
        });
        chart.parsed = Cache::sharing(chart.templates.len(), self.cache_room(parsed.sum()));
        self.allowance.charge.add(size_of::<Chart>() + size_of_val(chart.parsed.as_slice()))?;
        for (name, files) in nested {
            let subchart = self.subchart(&name, files, nesting + 1);
            chart.subcharts.push(subchart.map_err(|error| error.within(&format!("charts/{name}")))?);
        }
        Ok(chart)
    }

    /// Hands out as much of `wanted` as is left.
    fn cache_room(&mut self, wanted: usize) -> usize {
        let room = wanted.min(self.cache_room);
        self.cache_room -= room;
        room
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
        Ok(Chart { metadata, weight_per_use: length * size_of::<Value>(), ..Chart::default() })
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
