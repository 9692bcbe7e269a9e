//! `.Release`, `.Template` and `.Chart`, which are plain maps.

use serde_json::Value as Json;

use crate::template::{Error, Map, MapType, Value};

/// What templates see as `.Release`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub revision: u32,
    pub is_upgrade: bool,
}

pub(super) fn release(release: &Release) -> Value {
    Value::Map(Map::from_iter([
        ("Name", release.name.as_str().into()),
        ("Namespace", release.namespace.as_str().into()),
        ("Revision", Value::Int(release.revision.into())),
        ("IsInstall", (!release.is_upgrade).into()),
        ("IsUpgrade", release.is_upgrade.into()),
        // Charts put this in the label that Helm checks before it touches an object.
        ("Service", "Helm".into()),
    ]))
}

pub(super) fn template(name: &str, chart_path: &str) -> Map {
    Map::from_iter([("Name", name.into()), ("BasePath", format!("{chart_path}/templates").into())])
        .with_type(MapType::Values)
}

/// The type of a field of `Chart.yaml`, which decides what stands in for it when it is left out.
#[derive(Clone, Copy)]
enum Shape {
    Text,
    Flag,
    Labels,
    List,
    Records(&'static [Field]),
}

/// Its name in a template, its name in `Chart.yaml`, and its type.
type Field = (&'static str, &'static str, Shape);

const MAINTAINER: &[Field] =
    &[("Name", "name", Shape::Text), ("Email", "email", Shape::Text), ("URL", "url", Shape::Text)];

const DEPENDENCY: &[Field] = &[
    ("Name", "name", Shape::Text),
    ("Version", "version", Shape::Text),
    ("Repository", "repository", Shape::Text),
    ("Condition", "condition", Shape::Text),
    ("Tags", "tags", Shape::List),
    ("Enabled", "enabled", Shape::Flag),
    ("ImportValues", "import-values", Shape::List),
    ("Alias", "alias", Shape::Text),
];

const CHART: &[Field] = &[
    ("Name", "name", Shape::Text),
    ("Home", "home", Shape::Text),
    ("Sources", "sources", Shape::List),
    ("Version", "version", Shape::Text),
    ("Description", "description", Shape::Text),
    ("Keywords", "keywords", Shape::List),
    ("Maintainers", "maintainers", Shape::Records(MAINTAINER)),
    ("Icon", "icon", Shape::Text),
    ("APIVersion", "apiVersion", Shape::Text),
    ("Condition", "condition", Shape::Text),
    ("Tags", "tags", Shape::Text),
    ("AppVersion", "appVersion", Shape::Text),
    ("Deprecated", "deprecated", Shape::Flag),
    ("Annotations", "annotations", Shape::Labels),
    ("KubeVersion", "kubeVersion", Shape::Text),
    ("Dependencies", "dependencies", Shape::Records(DEPENDENCY)),
    ("Type", "type", Shape::Text),
];

pub(super) fn chart(metadata: &Json, is_root: bool) -> Result<Value, Error> {
    let chart = record(metadata, CHART)?;
    chart.insert("IsRoot", is_root);
    Ok(chart.into())
}

fn record(json: &Json, fields: &[Field]) -> Result<Map, Error> {
    fields.iter().map(|&(name, key, shape)| Ok((name, field(&json[key], shape)?))).collect()
}

fn field(json: &Json, shape: Shape) -> Result<Value, Error> {
    Ok(match (shape, json) {
        (Shape::Records(fields), Json::Array(items)) => {
            items.iter().map(|item| record(item, fields).map(Value::Map)).collect::<Result<Vec<_>, _>>()?.into()
        }
        (Shape::Labels, Json::Object(labels)) => Map::from_json(labels)?.with_type(MapType::Strings).into(),
        (Shape::Labels, _) => Map::nil(MapType::Strings).into(),
        (Shape::Text, Json::Null) => "".into(),
        (Shape::Flag, Json::Null) => false.into(),
        (Shape::List | Shape::Records(_), Json::Null) => Vec::<Value>::new().into(),
        _ => Value::from_json(json)?,
    })
}
