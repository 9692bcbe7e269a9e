//! The charts of Flux's sources as their specs declare them, for a change that source-controller hasn't seen.

use serde_json::Value;

use super::client::Reference;
use crate::manifest::{ObjectKey, items, text};
use crate::source::{ValuesFiles, Wanted};
use crate::template::version::Version;

/// The fields of a source's spec that say which chart it offers.
const CHOOSING: [&str; 7] =
    ["/url", "/ref", "/chart", "/version", "/valuesFiles", "/sourceRef/kind", "/sourceRef/name"];
/// This many digits of a commit or a digest enter a chart's version.
pub(super) const DIGITS_IN_VERSION: usize = 12;

/// Where a source gets its chart, and what it makes of it.
#[derive(Clone)]
pub struct DeclaredChart {
    pub origin: Origin,
    /// The Secret with the repository's credentials, in the source's namespace.
    pub secret: Option<String>,
    pub values_files: ValuesFiles,
    /// The generation of the source's spec.
    generation: i64,
}

#[derive(Clone)]
pub enum Origin {
    /// A Helm repository, or a registry that is used as one.
    Repository { url: String, wanted: Wanted },
    /// A place in a registry, whose chart may have any name.
    Registry { url: String, reference: Reference },
    /// The files of a source. With no `place`, they are nothing but the chart.
    Files { source: ObjectKey, place: Option<String>, is_revision_in_version: bool },
}

impl DeclaredChart {
    /// `repository` is the object that [`Self::repository_of`] names, or else the source itself. An object for which
    /// [`Self::has_files`] holds is not looked at.
    pub fn of(key: &ObjectKey, source: &Value, generation: i64, repository: &Value) -> Self {
        let spec = &source["spec"];
        let url = text(&repository["spec"]["url"]).to_owned();
        let origin = match Self::repository_of(key, source) {
            Some(named) if Self::has_files(&named) => Origin::Files {
                source: named,
                place: Some(text(&spec["chart"]).into()),
                is_revision_in_version: spec["reconcileStrategy"] == "Revision",
            },
            Some(_) => {
                let version = spec["version"].as_str().map(|version| version.replace('_', "+"));
                Origin::Repository { url, wanted: Wanted { name: text(&spec["chart"]).into(), version, digest: None } }
            }
            None if Self::has_files(key) => return Self::of_files(key),
            None => Origin::Registry { url, reference: reference_in(&spec["ref"]) },
        };
        let values_files = ValuesFiles {
            paths: items(&spec["valuesFiles"]).iter().map(|path| text(path).into()).collect(),
            may_be_missing: spec["ignoreMissingValuesFiles"] == true,
        };
        let secret = repository["spec"]["secretRef"]["name"].as_str().map(String::from);
        Self { origin, secret, values_files, generation }
    }

    /// For a source whose files are nothing but the chart.
    pub fn of_files(source: &ObjectKey) -> Self {
        let origin = Origin::Files { source: source.clone(), place: None, is_revision_in_version: true };
        Self { origin, secret: None, values_files: ValuesFiles::default(), generation: 1 }
    }

    /// Whether a source offers files that only its controller can fetch.
    pub fn has_files(source: &ObjectKey) -> bool {
        ["GitRepository", "Bucket", "ExternalArtifact"].contains(&&*source.kind)
    }

    /// What to tell someone whose command lacks the files of such a source.
    pub fn missing_files(source: &ObjectKey) -> String {
        let ObjectKey { kind, name, .. } = source;
        format!("the files of the {} are not at hand; give them with --source {kind}/{name}=DIR", source.title())
    }

    /// Asks for just the chart that a live source has as its artifact.
    pub fn pin_to_artifact_of(&mut self, source: &Value) {
        let revision = text(&source["status"]["artifact"]["revision"]);
        match &mut self.origin {
            Origin::Repository { wanted, .. } if self.values_files.paths.is_empty() => {
                wanted.version = Some(revision.into())
            }
            Origin::Repository { wanted, .. } => wanted.version = revision.split('+').next().map(String::from),
            Origin::Registry { reference, .. } => {
                *reference = Reference::Digest(revision.rsplit('@').next().unwrap_or_default().into());
            }
            Origin::Files { .. } => {}
        }
    }

    /// The build metadata that the source gives its chart's version, which is empty if it gives none. `digest` is that
    /// of the chart's files, and stands for the commit.
    pub fn build(&self, digest: &str) -> String {
        let has_revision = matches!(self.origin, Origin::Files { is_revision_in_version: true, .. });
        let revision = has_revision.then(|| digest.chars().take(DIGITS_IN_VERSION).collect());
        let generation = (!self.values_files.paths.is_empty()).then(|| self.generation.to_string());
        Vec::<String>::from_iter(revision.into_iter().chain(generation)).join(".")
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

/// A digest wins over a range, and a range over a tag.
fn reference_in(reference: &Value) -> Reference {
    let field = |name: &str| reference[name].as_str().filter(|text| !text.is_empty()).map(String::from);
    match (field("digest"), field("semver")) {
        (Some(digest), _) => Reference::Digest(digest),
        (None, Some(range)) => Reference::Range { range, filter: field("semverFilter") },
        (None, None) => Reference::Tag(field("tag").unwrap_or_else(|| "latest".into())),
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
