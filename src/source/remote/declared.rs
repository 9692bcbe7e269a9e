//! The charts of Flux's sources as their specs declare them, for a change that source-controller hasn't seen.

use serde_json::Value;

use crate::manifest::{ObjectKey, items, text};
use crate::source::Wanted;
use crate::template::version::Version;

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

    /// The versions that a source's controller picks the newest from. None if the source names its chart in another way, as by a
    /// tag or a commit. The name in it is empty.
    pub fn versions_of(source: &Value) -> Option<Wanted> {
        let spec = &source["spec"];
        let (written, keeps_build) = match text(&source["kind"]) {
            "HelmChart" if spec["sourceRef"]["kind"] == "HelmRepository" => {
                (text(&spec["version"]), items(&spec["valuesFiles"]).is_empty())
            }
            "OCIRepository" if text(&spec["ref"]["digest"]).is_empty() => {
                (spec["ref"]["semver"].as_str().filter(|range| !range.is_empty())?, false)
            }
            _ => return None,
        };
        // Some artifacts have a generation or a digest in the place of their chart's build.
        let version = match written.split_once('+') {
            Some((plain, _)) if !keeps_build && Version::parse(written).is_ok() => plain,
            _ => written,
        };
        Some(Wanted { version: Some(version.into()), ..Wanted::default() })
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_source_that_picks_by_version_has_a_range() {
        let of_repository = json!({"kind": "HelmRepository"});
        for (kind, spec, expected) in [
            ("HelmChart", json!({"sourceRef": of_repository, "version": "1.x"}), Some("1.x")),
            ("HelmChart", json!({"sourceRef": of_repository, "version": "1.0.0+fips"}), Some("1.0.0+fips")),
            (
                "HelmChart",
                json!({"sourceRef": of_repository, "version": "1.0.0+fips", "valuesFiles": ["a"]}),
                Some("1.0.0"),
            ),
            ("HelmChart", json!({"sourceRef": {"kind": "GitRepository"}, "version": "*"}), None),
            ("OCIRepository", json!({"ref": {"semver": "1.x", "tag": "1.0.0"}}), Some("1.x")),
            ("OCIRepository", json!({"ref": {"semver": "1.x", "digest": "sha256:ab"}}), None),
            ("OCIRepository", json!({"ref": {"tag": "stable"}}), None),
            ("ExternalArtifact", json!({}), None),
        ] {
            let wanted = DeclaredChart::versions_of(&json!({"kind": kind, "spec": spec}));
            assert_eq!(wanted.and_then(|wanted| wanted.version).as_deref(), expected, "{kind} {spec}");
        }
    }
}
