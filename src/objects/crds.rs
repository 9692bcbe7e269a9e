//! Installing the CRDs under a chart's `crds/`, and waiting until a CRD is established.

use std::time::Duration;

use super::definitions::kinds;
use super::health::{self, Health};
use super::owner::{self, Belongs};
use super::{Object, Scope};
use crate::api::policy::CrdPolicy;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::fields::ceded::Ceded;

/// Applies the content of `crds/` by the release's policy, and returns once the server has established it.
pub async fn install(scope: &Scope, objects: &[Object]) -> Result<(), Failure> {
    for object in objects {
        install_one(scope, object).await.map_err(|failure| failure.about(&object.key))?;
    }
    for object in objects.iter().filter(|object| object.key.is_crd()) {
        established(scope, object).await?;
    }
    if !objects.is_empty() {
        scope.discovery.refresh().await?;
    }
    Ok(())
}

async fn install_one(scope: &Scope, object: &Object) -> Result<(), Failure> {
    let path = scope.kind_for(object).await?.path_of(&object.key);
    let mut body = object.body.clone();
    if let Some(live) = scope.api.get(&path).await? {
        if scope.policy.crds == CrdPolicy::Create || matches!(owner::of(scope, &live).await?, Belongs::To(_)) {
            return Ok(());
        }
        Ceded::of(&object.key, &body, &scope.policy.drift).respect(&mut body, &live, &[]);
    }
    scope.api.apply(&path, &body).await?;
    Ok(())
}

/// Returns once the CRD among `siblings` that defines a kind not yet served is established. Where there are several
/// API servers, that takes seconds.
pub async fn await_definition(scope: &Scope, object: &Object, siblings: &[Object]) -> Result<(), Failure> {
    if object.kind(&*scope.catalog().await?).is_none()
        && let Some(crd) = siblings.iter().find(|crd| kinds(&crd.body).any(|k| object.key.is(&k.group, &k.name)))
    {
        established(scope, crd).await?;
    }
    Ok(())
}

async fn established(scope: &Scope, crd: &Object) -> Result<(), Failure> {
    for pause in [20, 50, 100, 200, 400, 800, 1600, 3200, 0] {
        let live = scope.api.get(&Kind::crd().path_of(&crd.key)).await?.unwrap_or_default();
        match health::assess(&crd.key, &live) {
            Health::Ready => return Ok(()),
            Health::Failed(complaint) => {
                return Err(Failure::new(Reason::Denied, format!("{} {complaint}", crd.key)));
            }
            _ => tokio::time::sleep(Duration::from_millis(pause)).await,
        }
    }
    Err(Failure::transient(format!("{} is not established", crd.key)))
}
