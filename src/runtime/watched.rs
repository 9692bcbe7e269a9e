//! The other objects that a kind says a resource depends on.

use serde_json::Value;

use crate::cluster::subscriptions::Listener;
use crate::cluster::{Api, ApiError, Kind, Selection};
use crate::failure::Failure;
use crate::kinds::ResourceKind;
use crate::manifest::split_api_version;
use crate::reconcile::Context;

/// The selections that were last read, and the objects in them.
#[derive(Default)]
pub struct Watched {
    pub selections: Vec<Selection>,
    pub objects: Vec<Value>,
    /// Whether the cluster didn't serve one of the kinds, so that a change of discovery calls for another reading.
    pub lacks_kind: bool,
}

impl Watched {
    /// Listens for what `kind` watches for a resource, and reads it as the operator.
    pub async fn read(
        context: &Context,
        listener: &Listener,
        kind: &dyn ResourceKind,
        resource: &Value,
    ) -> Result<Self, Failure> {
        let (selections, mut lacks_kind) = (kind.watches(resource), false);
        let (api, namespaces, mut objects) = (&context.cluster.api, &context.settings.watch_namespaces, Vec::new());
        for selection in &selections {
            let (catalog, Kind { group, name, .. }) = (context.cluster.catalog().await?, &selection.kind);
            if catalog.preferred(group, name).is_none() && !catalog.is_unsure(group) {
                lacks_kind = true;
                continue;
            }
            listener.listen_to(selection.clone());
            match read(api, selection, kind).await {
                Ok(found) => objects.extend(found),
                // An operator that is confined to some namespaces goes by what it can see in those.
                Err(error) if error.lacks_right() && selection.namespace.is_empty() && !namespaces.is_empty() => {
                    for namespace in namespaces {
                        let confined = Selection { namespace: namespace.clone(), ..selection.clone() };
                        listener.listen_to(confined.clone());
                        objects.extend(api.list(&confined).await?);
                    }
                }
                Err(error) if error.lacks_right() && kind.descriptor().can_do_without_watched => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Self { selections, objects, lacks_kind })
    }
}

/// A cluster-scoped resource of the reader's own group is read by its name. A list may come from a cache that lags, and a
/// resource that follows that one would then move back. For other kinds, the operator may have only the right to list.
async fn read(api: &Api, selection: &Selection, reader: &dyn ResourceKind) -> Result<Vec<Value>, ApiError> {
    let is_related = selection.kind.group == split_api_version(&reader.descriptor().api_version).0;
    match selection.only_name().filter(|_| is_related && !selection.kind.namespaced) {
        Some(name) => api.get(&selection.kind.path("", name)).await.map(Vec::from_iter),
        None => api.list(selection).await,
    }
}
