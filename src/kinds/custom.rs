//! Any custom kind, as operator-sdk's `watches.yaml` describes it: its `spec` is a chart's values.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::kind::spec_of;
use super::{Descriptor, DesiredState, ResourceKind, Surroundings};
use crate::api::policy::{AdoptionPolicy, Policy};
use crate::api::{Owner, shortened_release_name};
use crate::chart::values;
use crate::failure::Failure;
use crate::manifest::digest;
use crate::reconcile::{ChartSource, Desired, Spec};
use crate::source::Local;
use crate::template::{self, Cache, Chance, Engine, NoCluster, Source};
use crate::yaml;

struct CustomKind {
    descriptor: Descriptor,
    chart: Arc<Local>,
    chart_name: String,
    /// Paths in `--set`'s syntax, with their values.
    overrides: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    group: String,
    version: String,
    kind: String,
    chart: String,
    override_values: Option<BTreeMap<String, Value>>,
    selector: Option<LabelSelector>,
    #[serde(flatten)]
    unneeded: Map<String, Value>,
}

/// The kinds of a watches file. None of them may be among the `built_in` ones.
pub fn read_watches_file(
    path: &Path,
    built_in: &[Arc<dyn ResourceKind>],
) -> Result<Vec<Arc<dyn ResourceKind>>, String> {
    let read = || -> Result<_, Box<dyn std::error::Error>> {
        let mut kinds: Vec<Arc<dyn ResourceKind>> = Vec::new();
        for document in yaml::read_objects(yaml::decode(&std::fs::read(path)?)?)? {
            for entry in Vec::<Entry>::deserialize(document)? {
                let name = entry.kind.clone();
                let owner = Owner {
                    group: entry.group.clone(),
                    kind: name.clone(),
                    namespace: String::new(),
                    name: String::new(),
                };
                if built_in.iter().chain(&kinds).any(|other| other.is_kind_of(&owner)) {
                    return Err(format!("the kind {name} is served twice").into());
                }
                kinds.push(Arc::new(CustomKind::new(entry, path).map_err(|error| format!("{name}: {error}"))?));
            }
        }
        Ok(kinds)
    };
    read().map_err(|error| format!("{}: {error}", path.display()))
}

impl CustomKind {
    fn new(entry: Entry, file: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        for key in entry.unneeded.keys() {
            tracing::warn!(kind = entry.kind, key, "the watches file has a key that isn't needed");
        }
        // operator-sdk resolves a path from the working folder, which in its images holds the watches file.
        let beside = file.with_file_name(&entry.chart);
        let path = if beside.exists() { &beside } else { Path::new(&entry.chart) };
        let chart = Arc::new(Local::of_chart(path.into()));
        let chart_name = chart.only()?.metadata.name.clone();
        let mut overrides = entry.override_values.unwrap_or_default();
        for (path, value) in &mut overrides {
            if let Value::String(text) = value {
                *value = rendered(path, &with_variables(text))?.into();
            }
            values::set_path(&mut Map::new(), path, value.clone()).map_err(|error| format!("{path}: {error}"))?;
        }
        let selector = Selector::try_from(entry.selector.unwrap_or_default())?;
        let descriptor = Descriptor {
            selector: Some(selector).filter(|selector| !selector.selects_all()),
            chart: Some(chart.clone()),
            previous_finalizers: &["helm.sdk.operatorframework.io/uninstall-release", "uninstall-helm-release"],
            ..Descriptor::new(&format!("{}/{}", entry.group, entry.version), &entry.kind)
        };
        Ok(Self { descriptor, chart, chart_name, overrides })
    }

    fn to_render(&self, spec: Map<String, Value>) -> Spec {
        let (spec_digest, mut values) = (digest(&spec), spec);
        for (path, value) in &self.overrides {
            // An override wins, also over a spec that has something else on the way to it.
            let mut layer = Map::new();
            if values::set_path(&mut values, path, value.clone()).is_err()
                && values::set_path(&mut layer, path, value.clone()).is_ok()
            {
                values::merge(&mut values, layer);
            }
        }
        Spec::new(ChartSource::Given(self.chart.clone()), values, spec_digest)
    }
}

impl ResourceKind for CustomKind {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn desired(&self, resource: &Value, surroundings: &Surroundings) -> Result<DesiredState, Failure> {
        let Owner { namespace, name, .. } = Owner::of(resource);
        let namespace = if namespace.is_empty() { surroundings.home } else { &namespace };
        // Nobody chooses these adoptions, so a mere likeness of names must not replace another application.
        let adopts_only_chart = Some(self.chart_name.clone());
        let policy = Arc::new(Policy { adoption: AdoptionPolicy::Release, adopts_only_chart, ..Policy::default() });
        let spec = spec_of(resource).map(|spec| self.to_render(spec));
        Ok(Desired { policy, ..Desired::new(resource, namespace, &shortened_release_name(name), spec) }.into())
    }
}

/// Expands `$NAME` and `${NAME}`.
fn with_variables(text: &str) -> String {
    static VARIABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\$(?:\{(\w+)\}|(\w+))").ok());
    let value = |found: &Captures| {
        found.get(1).or(found.get(2)).and_then(|name| std::env::var(name.as_str()).ok()).unwrap_or_default()
    };
    VARIABLE.as_ref().map_or(text.into(), |variable| variable.replace_all(text, value).into())
}

/// The output of a Go template that is given no data.
fn rendered(path: &str, text: &str) -> Result<String, template::Error> {
    template::confine(|| {
        let (cache, chance) = (Cache::default(), Chance::fresh());
        let source = Source::new(format!("overrideValues[{path}]"), text.as_bytes(), &cache);
        let mut engine = Engine::new([&source].into_iter(), &chance, &NoCluster)?;
        Ok(String::from_utf8_lossy(&engine.render(&source.name, template::Map::new())?).into())
    })
}
