//! The charts of Flux's sources as files declare them, for a look at a change that source-controller hasn't seen.

use std::time::Duration;

use serde_json::Value;

use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, items, text};
use crate::reconcile::{ChartSource, Release};
use crate::source::Wanted;

/// The fields of a source's spec that say which chart it offers.
const CHOOSING: [&str; 7] =
    ["/url", "/ref", "/chart", "/version", "/valuesFiles", "/sourceRef/kind", "/sourceRef/name"];

/// Where to fetch the chart of the source `key`. None if the source's artifact in the cluster is that chart.
pub async fn chart_of(release: &Release<'_>, key: &ObjectKey) -> Result<Option<ChartSource>, Failure> {
    if release.context.given.is_empty() && !release.home.api.is_offline() {
        return Ok(None);
    }
    let (source, is_live) = read(release, key).await?;
    let spec = &source["spec"];
    let (repository, is_repository_live) = match &spec["sourceRef"] {
        Value::Null => (source.clone(), is_live),
        named => {
            read(release, &ObjectKey::new(&key.group, text(&named["kind"]), &key.namespace, text(&named["name"])))
                .await?
        }
    };
    if is_live && is_repository_live {
        return Ok(None);
    }
    let needs_controller = |what: &str| {
        Failure::new(Reason::UnsupportedField, format!("only source-controller can make the chart of {what}"))
    };
    let (url, reference) = (text(&repository["spec"]["url"]), &spec["ref"]);
    let (url, name, version) = match text(&repository["kind"]) {
        _ if !items(&spec["valuesFiles"]).is_empty() => return Err(needs_controller("a source with valuesFiles")),
        _ if reference["digest"].is_string() => return Err(needs_controller("a source with ref.digest")),
        "HelmRepository" => (url, text(&spec["chart"]), spec["version"].as_str()),
        "OCIRepository" => {
            let (parent, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
            (parent, name, reference["semver"].as_str().or(reference["tag"].as_str().filter(|tag| *tag != "latest")))
        }
        other => return Err(needs_controller(&format!("a {other}"))),
    };
    // Credentials are read from the resource's own namespace, and a checkout often has none that can be read.
    let is_at_hand = |name: &&str| {
        let is_given = release.context.given(&Kind::secret().key(&key.namespace, name)).is_some();
        key.namespace == release.desired.owner.namespace && (is_given || !release.home.api.is_offline())
    };
    Ok(Some(ChartSource::Remote {
        wanted: Wanted { name: name.into(), version: version.map(|version| version.replace('_', "+")), digest: None },
        url: url.into(),
        secret: repository["spec"]["secretRef"]["name"].as_str().filter(is_at_hand).map(String::from),
        interval: Duration::from_hours(1),
    }))
}

/// A source as the files have it, or else as the cluster does, and whether the cluster's offers the same chart.
async fn read(release: &Release<'_>, key: &ObjectKey) -> Result<(Value, bool), Failure> {
    let (home, catalog) = (&release.home, release.home.catalog().await?);
    let live = match catalog.kind_of(key).filter(|_| !home.api.is_offline()) {
        Some(kind) => home.api.get(&kind.path_of(key)).await?,
        None => None,
    };
    let choice = |source: &Value| {
        // The server fills in `*` for a missing version.
        CHOOSING.map(|field| source["spec"].pointer(field).filter(|value| *value != "*").cloned())
    };
    match (release.context.given(key), live) {
        (Some(given), live) => Ok((given.clone(), live.is_some_and(|live| choice(&live) == choice(given)))),
        (None, Some(live)) => Ok((live, true)),
        (None, None) => {
            let ObjectKey { kind, namespace, name, .. } = key;
            Err(Failure::new(Reason::SourceNotFound, format!("the {kind} {namespace}/{name} is not in the files")))
        }
    }
}
