//! Waiting until the server serves a new CRD's kind.

use std::time::Duration;

use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::objects::definitions::kinds;
use crate::objects::health::{self, Health};
use crate::objects::{Object, Scope};

/// Returns once the CRD among `siblings` that defines a kind not yet served is established. Where there are several
/// API servers, that takes seconds.
pub async fn await_definition(scope: &Scope, object: &Object, siblings: &[Object]) -> Result<(), Failure> {
    if object.kind(&*scope.catalog().await?).is_none()
        && let Some(crd) = siblings.iter().find(|crd| kinds(&crd.body).any(|k| object.key.is(&k.group, &k.name)))
    {
        established(scope, &crd.key).await?;
    }
    Ok(())
}

pub(super) async fn established(scope: &Scope, crd: &ObjectKey) -> Result<(), Failure> {
    for pause in [20, 50, 100, 200, 400, 800, 1600, 3200, 0] {
        let live = scope.api.get(&Kind::crd().path_of(crd)).await?.unwrap_or_default();
        match health::assess(crd, &live) {
            Health::Ready => return Ok(()),
            Health::Failed(complaint) => {
                return Err(Failure::new(Reason::Denied, format!("{crd} {complaint}")));
            }
            _ => tokio::time::sleep(Duration::from_millis(pause)).await,
        }
    }
    Err(Failure::transient(format!("{crd} is not established")))
}
