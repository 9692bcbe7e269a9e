//! `Chart.yaml` and `Chart.lock`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::Error;
use crate::template::version::Version;
use crate::yaml::{self, Map};

/// A chart's name is part of the path of each of its files.
const MAX_NAME: usize = 255;

/// What `Chart.yaml` says. It serialises as in a Helm record.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub home: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    pub version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub maintainers: Vec<Maintainer>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub icon: String,
    pub api_version: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub condition: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tags: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub app_version: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kube_version: String,
    /// Helm tells an empty list from none: only with a list does it look at the subcharts' own conditions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependencies: Option<Vec<Dependency>>,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub kind: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Maintainer {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub email: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Dependency {
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub repository: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub condition: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub enabled: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub import_values: Vec<Import>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub alias: String,
}

/// One entry of `import-values`, in its long form: dotted paths in the subchart's values and in the parent's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Import {
    pub child: String,
    pub parent: String,
}

#[derive(Debug, Serialize)]
pub(super) struct Lock {
    /// Parsed, because a malformed time in a record hides the whole revision from Helm.
    generated: jiff::Timestamp,
    digest: String,
    pub dependencies: Vec<Dependency>,
}

impl Metadata {
    /// Reads and checks the fields of `Chart.yaml`.
    pub(super) fn from_fields(fields: &Map) -> Result<Self, Error> {
        let fields = Fields(fields);
        let maintainer = |fields: Fields<'_>| {
            Ok(Maintainer { name: fields.text("name")?, email: fields.text("email")?, url: fields.text("url")? })
        };
        let metadata = Metadata {
            name: fields.text("name")?,
            home: fields.text("home")?,
            sources: fields.texts("sources")?,
            version: fields.text("version")?,
            description: fields.text("description")?,
            keywords: fields.texts("keywords")?,
            maintainers: fields.mappings("maintainers", maintainer)?.unwrap_or_default(),
            icon: fields.text("icon")?,
            api_version: Some(fields.text("apiVersion")?).filter(|text| !text.is_empty()).unwrap_or("v1".into()),
            condition: fields.text("condition")?,
            tags: fields.text("tags")?,
            app_version: fields.text("appVersion")?,
            deprecated: fields.truth("deprecated")?,
            annotations: fields.annotations()?,
            kube_version: fields.text("kubeVersion")?,
            dependencies: fields.mappings("dependencies", Dependency::from_fields)?,
            kind: fields.text("type")?,
        };
        metadata.check().map_err(Error::Invalid)?;
        Ok(metadata)
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.dependencies.as_deref().unwrap_or_default()
    }

    fn check(&self) -> Result<(), String> {
        let Metadata { name, version, .. } = self;
        if name.is_empty() || version.is_empty() {
            return Err(format!("`{}` is required", if name.is_empty() { "name" } else { "version" }));
        }
        if name.len() > MAX_NAME || self.dependencies().iter().any(|dependency| dependency.alias.len() > MAX_NAME) {
            return Err(format!("a name or alias is longer than the limit of {MAX_NAME} bytes"));
        }
        if name.contains('/') || name == "." || name == ".." {
            return Err(format!("the name {name:?} cannot be that of a folder"));
        }
        if Version::parse(version).is_err() {
            return Err(format!("the version {version:?} is not a semantic version"));
        }
        if !matches!(self.kind.as_str(), "" | "application" | "library") {
            return Err("`type` must be application or library".into());
        }
        let mut seen = BTreeSet::new();
        for dependency in self.dependencies() {
            if !dependency.alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
                return Err(format!("the alias of {:?} may hold only letters, digits, `-` and `_`", dependency.name));
            }
            if !seen.insert(dependency.known_as()) {
                return Err(format!("more than one dependency has the name or alias {:?}", dependency.known_as()));
            }
        }
        Ok(())
    }
}

impl Dependency {
    fn from_fields(fields: Fields<'_>) -> Result<Self, Error> {
        Ok(Dependency {
            name: fields.text("name")?,
            version: fields.text("version")?,
            repository: fields.text("repository")?,
            condition: fields.text("condition")?,
            tags: fields.texts("tags")?,
            enabled: fields.truth("enabled")?,
            import_values: fields.list("import-values")?.unwrap_or_default().iter().filter_map(Import::read).collect(),
            alias: fields.text("alias")?,
        })
    }

    pub(super) fn known_as(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

impl Import {
    fn read(entry: &Value) -> Option<Self> {
        // Helm prints an absent path into text, and then uses that text as the path.
        let path =
            |name| entry.get(name).filter(|path| !path.is_null()).and_then(yaml::scalar_text).unwrap_or("<nil>".into());
        match entry {
            Value::String(name) => Some(Import { child: format!("exports.{name}"), parent: ".".into() }),
            Value::Object(_) => Some(Import { child: path("child"), parent: path("parent") }),
            _ => None,
        }
    }
}

impl Lock {
    pub fn from_fields(fields: &Map) -> Result<Self, Error> {
        let fields = Fields(fields);
        let generated = match fields.text("generated")?.as_str() {
            "" => jiff::Timestamp::UNIX_EPOCH,
            time => time.parse().map_err(|_| Error::Invalid("`generated` is not an RFC 3339 time".into()))?,
        };
        let dependencies = fields.mappings("dependencies", Dependency::from_fields)?.unwrap_or_default();
        Ok(Lock { generated, digest: fields.text("digest")?, dependencies })
    }
}

/// A mapping read as Helm reads its structures: unknown fields pass, and a number or boolean will do for text.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a Map);

impl<'a> Fields<'a> {
    fn text(self, name: &str) -> Result<String, Error> {
        yaml::field(self.0, name).map_or(Ok(String::new()), |value| one_line(name, value))
    }

    fn texts(self, name: &str) -> Result<Vec<String>, Error> {
        self.list(name)?.unwrap_or_default().iter().map(|item| one_line(name, item)).collect()
    }

    fn truth(self, name: &str) -> Result<bool, Error> {
        yaml::field(self.0, name)
            .map_or(Ok(false), |value| value.as_bool().ok_or_else(|| mistyped(name, "a boolean", value)))
    }

    fn list(self, name: &str) -> Result<Option<&'a [Value]>, Error> {
        let items =
            |value: &'a Value| value.as_array().map(Vec::as_slice).ok_or_else(|| mistyped(name, "a list", value));
        yaml::field(self.0, name).map(items).transpose()
    }

    fn mappings<T>(self, name: &str, read: impl Fn(Fields<'_>) -> Result<T, Error>) -> Result<Option<Vec<T>>, Error> {
        let item = |item: &Value| {
            let fields = item.as_object().ok_or_else(|| mistyped(name, "a mapping in each entry", item))?;
            read(Fields(fields)).map_err(|error| error.within(name))
        };
        self.list(name)?.map(|items| items.iter().map(item).collect()).transpose()
    }

    fn annotations(self) -> Result<BTreeMap<String, String>, Error> {
        let Some(value) = yaml::field(self.0, "annotations") else { return Ok(BTreeMap::new()) };
        let entries = value.as_object().ok_or_else(|| mistyped("annotations", "a mapping", value))?;
        let text = |key: &str, value| yaml::scalar_text(value).ok_or_else(|| mistyped(key, "text", value));
        entries.iter().map(|(key, value)| Ok((key.clone(), text(key, value)?))).collect()
    }
}

fn mistyped(name: &str, expected: &str, found: &Value) -> Error {
    Error::Invalid(format!("`{name}`: expected {expected}, found {}", yaml::type_name(found)))
}

/// Helm turns all white space in a field into spaces, and drops what cannot be printed.
fn one_line(name: &str, value: &Value) -> Result<String, Error> {
    // The standard library exposes its table of printable characters only by leaving them unescaped.
    let printable = |c: char| c.is_ascii_graphic() || format!(" {c}").escape_debug().count() == 2 && !c.is_ascii();
    let text = yaml::scalar_text(value).ok_or_else(|| mistyped(name, "text", value))?;
    Ok(text.chars().filter_map(|c| if c.is_whitespace() { Some(' ') } else { printable(c).then_some(c) }).collect())
}
