//! Finds the chart of a source object that the given files have changed, and whose artifact is therefore out of date.

use std::time::Duration;

use serde_json::Value;

use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::reconcile::{ChartSource, Release};
use crate::source::DeclaredChart;

/// Where to fetch the chart of the source `key`. None if the source's artifact in the cluster is that chart.
pub async fn chart_of(release: &Release<'_>, key: &ObjectKey) -> Result<Option<ChartSource>, Failure> {
    if release.context.given.is_empty() && !release.home.api.is_offline() {
        return Ok(None);
    }
    let (source, is_live) = read(release, key).await?;
    let (repository, is_repository_live) = match DeclaredChart::repository_of(key, &source) {
        None => (source.clone(), is_live),
        Some(named) => read(release, &named).await?,
    };
    if is_live && is_repository_live {
        return Ok(None);
    }
    let DeclaredChart { wanted, url, secret } =
        DeclaredChart::of(&source, &repository).map_err(|why| Failure::new(Reason::UnsupportedField, why))?;
    // Credentials are read from the resource's own namespace, and a checkout often has none that can be read.
    let is_at_hand = |name: &String| {
        let is_given = release.context.given(&Kind::secret().key(&key.namespace, name)).is_some();
        key.namespace == release.desired.owner.namespace && (is_given || !release.home.api.is_offline())
    };
    Ok(Some(ChartSource::Remote { wanted, url, secret: secret.filter(is_at_hand), interval: Duration::from_hours(1) }))
}

/// A source as the files have it, or else as the cluster does, and whether the cluster's offers the same chart.
async fn read(release: &Release<'_>, key: &ObjectKey) -> Result<(Value, bool), Failure> {
    let (home, catalog) = (&release.home, release.home.catalog().await?);
    let live = match catalog.kind_of(key).filter(|_| !home.api.is_offline()) {
        Some(kind) => home.api.get(&kind.path_of(key)).await?,
        None => None,
    };
    match (release.context.given(key), live) {
        (Some(given), live) => Ok((given.clone(), live.is_some_and(|live| DeclaredChart::is_same_in(&live, given)))),
        (None, Some(live)) => Ok((live, true)),
        (None, None) => {
            let ObjectKey { kind, namespace, name, .. } = key;
            Err(Failure::new(Reason::SourceNotFound, format!("the {kind} {namespace}/{name} is not in the files")))
        }
    }
}
