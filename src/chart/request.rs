//! One render from end to end: what it is asked, the steps in Helm's order, and what it gives.

use serde_json::{Value, json};

use super::coalesce::{Coalescer, Nulls};
use super::node::Node;
use super::render::{self, Scope};
use super::{Asked, Capabilities, Chart, Error, File, Release, schema, tree};
use crate::memory;
use crate::template::{Chance, Generated, Lookup};
use crate::yaml::Map;

/// Everything that a render depends on, apart from the chart.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub release: &'a Release,
    /// The user's values, without the chart's defaults.
    pub values: &'a Map,
    /// If there are any, they take the place of the chart's own `values.yaml`.
    pub defaults: Option<&'a Map>,
    pub capabilities: &'a Capabilities,
    /// It is told what the render asks about `capabilities`.
    pub asked: &'a Asked,
    pub chance: &'a Chance,
    pub lookup: &'a dyn Lookup,
}

#[derive(Debug)]
pub struct Rendered {
    /// Each template's path and text, without partials and notes.
    pub files: Vec<(String, String)>,
    pub notes: String,
    /// The files under `crds/` of the enabled charts, in Helm's order, named like `web/charts/db/crds/a.yaml`.
    pub crds: Vec<File>,
    /// What Helm stores as `chart.values`.
    pub defaults: Map,
    pub generated: Generated,
}

impl Chart {
    /// Renders the chart and its enabled subcharts. Blocks, within the limits of one render. The result stays charged
    /// to the thread's memory account.
    pub fn render(&self, request: &Request<'_>) -> Result<Rendered, Error> {
        let Request { release, values, defaults, capabilities, asked, chance, lookup } = *request;
        if self.metadata.kind == "library" {
            return Err(Error::Invalid("library charts are not installable".into()));
        }
        let mut coalescer = Coalescer::default();
        let root = tree::resolve(self, values, defaults, &mut coalescer)?;
        let values = coalescer.copy_where(values, |_, _| true)?;
        let values = Value::Object(coalescer.coalesce(&root, values, Nulls::Delete)?);
        schema::check(&schema_targets(&root, &values))?;
        if !self.metadata.kube_version.is_empty() {
            asked.about_kube_version();
        }
        self.check_kube_version(&capabilities.kube_version)?;
        let values = if let Value::Object(values) = values { values } else { Map::new() };
        let render::Output { files, notes, generated } =
            render::run(&scope(&root), &values, release, (capabilities, asked), chance, lookup)?;
        let crds = root.crds();
        drop(values);
        let (mut charge, weight) = (coalescer.charge, memory::weigh_map(&root.defaults));
        charge.raise_to(weight)?;
        let defaults = root.defaults.into_owned();
        charge.lower_to(weight);
        charge.keep();
        Ok(Rendered { files, notes, crds, defaults, generated })
    }

    /// The same `crds` that a render with these values and defaults gives.
    pub fn crds(&self, values: &Map, defaults: Option<&Map>) -> Result<Vec<File>, Error> {
        Ok(tree::resolve(self, values, defaults, &mut Coalescer::default())?.crds())
    }

    /// A vendor's suffix, as in `v1.33.4-gke.100`, is no pre-release here. Subcharts' ranges don't count.
    fn check_kube_version(&self, actual: &str) -> Result<(), Error> {
        let required = &self.metadata.kube_version;
        let numbers = actual.split(|c: char| c != 'v' && c != '.' && !c.is_ascii_digit()).next().unwrap_or(actual);
        if required.is_empty() || tree::in_range(numbers, required) {
            return Ok(());
        }
        Err(Error::KubeVersion { required: required.clone(), actual: actual.to_owned() })
    }
}

/// Each chart that has a schema, with its share of the coalesced `values`.
fn schema_targets<'a>(node: &'a Node<'_>, values: &'a Value) -> Vec<schema::Target<'a>> {
    let own = node.chart.schema.as_ref().map(|schema| schema::Target { chart: node.name(), schema, values });
    let nested = node.children.iter().filter_map(|child| Some(schema_targets(child, values.get(child.name())?)));
    own.into_iter().chain(nested.flatten()).collect()
}

fn scope<'a>(node: &Node<'a>) -> Scope<'a> {
    Scope {
        name: node.name().to_owned(),
        metadata: json!(node.metadata),
        templates: &node.chart.templates,
        files: &node.chart.files,
        parsed: &node.chart.parsed,
        children: node.children.iter().map(scope).collect(),
    }
}
