//! The charts of Flux's sources as their specs declare them, for a change that source-controller hasn't seen.

use serde_json::Value;

use crate::manifest::{ObjectKey, items, text};
use crate::source::Wanted;

/// The fields of a source's spec that say which chart it offers.
const CHOOSING: [&str; 7] =
    ["/url", "/ref", "/chart", "/version", "/valuesFiles", "/sourceRef/kind", "/sourceRef/name"];

/// Where a source gets its chart.
pub struct DeclaredChart {
    pub wanted: Wanted,
    pub url: String,
    /// The Secret with the repository's credentials, in the source's namespace.
    pub secret: Option<String>,
}

impl DeclaredChart {
    /// `repository` is the object that [`Self::repository_of`] names, or else the source itself. The error says why
    /// only the source's controller can make the chart.
    pub fn of(source: &Value, repository: &Value) -> Result<Self, String> {
        let needs_controller = |what: &str| Err(format!("only source-controller can make the chart of {what}"));
        let spec = &source["spec"];
        let reference = &spec["ref"];
        if !items(&spec["valuesFiles"]).is_empty() {
            return needs_controller("a source with valuesFiles");
        }
        if reference["digest"].is_string() {
            return needs_controller("a source with ref.digest");
        }
        let url = text(&repository["spec"]["url"]);
        let chart = |url: &str, name: &str, version: Option<&str>| Self {
            wanted: Wanted {
                name: name.into(),
                version: version.map(|version| version.replace('_', "+")),
                digest: None,
            },
            url: url.into(),
            secret: repository["spec"]["secretRef"]["name"].as_str().map(String::from),
        };
        match text(&repository["kind"]) {
            "HelmRepository" => Ok(chart(url, text(&spec["chart"]), spec["version"].as_str())),
            "OCIRepository" => {
                let (parent, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
                let tag = reference["tag"].as_str().filter(|tag| *tag != "latest");
                Ok(chart(parent, name, reference["semver"].as_str().or(tag)))
            }
            other => needs_controller(&format!("a {other}")),
        }
    }

    /// The repository that the source `key` takes its chart from. None if the source is a repository itself.
    pub fn repository_of(key: &ObjectKey, source: &Value) -> Option<ObjectKey> {
        let named = source["spec"].get("sourceRef").filter(|named| !named.is_null())?;
        Some(ObjectKey::new(&key.group, text(&named["kind"]), &key.namespace, text(&named["name"])))
    }

    /// Whether two states of a source offer the same chart.
    pub fn is_same_in(one: &Value, other: &Value) -> bool {
        let choice = |source: &Value| {
            // The server fills in `*` for a missing version.
            CHOOSING.map(|field| source["spec"].pointer(field).filter(|value| *value != "*").cloned())
        };
        choice(one) == choice(other)
    }
}
