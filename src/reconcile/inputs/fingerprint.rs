//! What files say of a release's inputs, without a fetch or a render.

use serde_json::{Value, json};

use super::declared;
use super::fetch::fetch_chart;
use crate::api::values::{ValuesKind, ValuesRef};
use crate::cluster::Kind;
use crate::failure::Failure;
use crate::manifest::{ObjectKey, digest};
use crate::reconcile::{ChartSource, Release};

/// Two states of a release's files that have the same fingerprint and the same resource give the same manifest.
#[derive(PartialEq)]
pub struct Fingerprint {
    of_the_rest: String,
    /// A digest of the values that are encrypted, of which no render shows the effect.
    pub encrypted: String,
    /// The digests of the charts that are made of a source's files. Such a chart can change and keep its version.
    pub chart_files: Vec<String>,
    /// Why the release can't be rendered, if that shows already.
    pub fault: Option<String>,
}

impl Fingerprint {
    /// `release` must have no cluster.
    pub async fn of(release: &Release<'_>) -> Self {
        let (context, desired) = (release.context, release.desired);
        let mut parts = vec![json!([desired.id.to_string(), desired.target_namespace])];
        let (mut encrypted, mut fault) = (Vec::new(), desired.spec.as_ref().err().cloned());
        let mut chart_files = Vec::new();
        let data_of = |key: &ObjectKey| {
            json!(context.given(key).map(|object| ["data", "stringData", "binaryData"].map(|field| &object[field])))
        };
        let secret = |name: &str| data_of(&Kind::secret().key(&desired.owner.namespace, name));
        parts.extend(desired.kube_config.iter().map(|reference| secret(&reference.name)));
        if let Ok(spec) = &desired.spec {
            parts.push(json!([spec.digest, spec.values]));
            for reference in &spec.values_from {
                let key = key_of(release, reference);
                let part =
                    json!(data_of(&key).as_array().map(|all| Vec::from_iter(all.iter().map(|it| &it[&reference.key]))));
                if context.is_encrypted(&key) { encrypted.push(part) } else { parts.push(part) }
            }
            for source in [&spec.chart].into_iter().chain(spec.borrowed_crds.iter().map(|borrowed| &borrowed.chart)) {
                match add_chart(release, source, &mut parts).await {
                    Ok(of_files) => chart_files.extend(of_files),
                    Err(failure) => fault = Some(failure),
                }
            }
        }
        Self {
            of_the_rest: digest(&parts),
            encrypted: digest(&encrypted),
            chart_files,
            fault: fault.map(|it| release.scrub(&it.message)),
        }
    }
}

/// What a repository has is the same for both states, so its address stands for the chart. Returns the digest of a source's
/// files, if the chart is made of those.
async fn add_chart(
    release: &Release<'_>,
    source: &ChartSource,
    parts: &mut Vec<Value>,
) -> Result<Option<String>, Failure> {
    let action = release.desired.policy.actions.upgrade;
    match source {
        ChartSource::Local(_) | ChartSource::Given(_) => {
            parts.push(fetch_chart(release, source, action).await?.chart.digest().into());
        }
        ChartSource::LocalThenRemote { wanted, .. } => {
            let local = fetch_chart(release, &ChartSource::Local(wanted.clone()), action).await;
            parts.push(json!([
                wanted.name,
                wanted.version,
                local.ok().map(|fetched| fetched.chart.digest().to_owned())
            ]));
        }
        ChartSource::Remote { wanted, url, .. } => parts.push(json!([url, wanted.name, wanted.version, wanted.digest])),
        ChartSource::Artifact(key) => {
            let Some(declaration) = declared::find(release, key).await? else { return Ok(None) };
            parts.extend(declaration.specs.clone());
            return Ok(declaration.files(release).await?.map(|files| files.digest()));
        }
    }
    Ok(None)
}

fn key_of(release: &Release<'_>, reference: &ValuesRef) -> ObjectKey {
    let kind = if reference.kind == ValuesKind::Secret { Kind::secret() } else { Kind::config_map() };
    kind.key(&release.desired.owner.namespace, &reference.name)
}

/// A warning for each of the release's references whose values the files don't tell.
pub fn unknown_values(release: &Release<'_>) -> Vec<String> {
    let is_offline = release.home.api.is_offline();
    let mut warnings = Vec::new();
    for reference in release.desired.spec.iter().flat_map(|spec| &spec.values_from) {
        let key = key_of(release, reference);
        let is_missing = is_offline && key.is_secret() && release.context.given(&key).is_none();
        let consequence = match (release.context.is_encrypted(&key), is_missing) {
            (true, _) if is_offline => "is encrypted, so placeholders stand for its values",
            (true, _) => "is encrypted, so the cluster's copy is used, and a change of it isn't seen",
            (false, true) if reference.optional => "is not in the files, so it is taken not to exist",
            (false, true) if reference.target_path.is_some() => {
                "is not in the files, so placeholders stand for its values"
            }
            (false, true) => "is not in the files, so its values are left out, with no placeholder",
            (false, false) => continue,
        };
        let warning = format!("the {} {consequence}", key.title());
        warnings.extend((!warnings.contains(&warning)).then_some(warning));
    }
    warnings
}
