//! The other objects that a kind says a resource depends on.
//!
//! A list may come from a cache that lags, and a resource that follows these objects would then move back. So wherever a
//! list goes back on the reading before it, the object is read by its name.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

use crate::cluster::subscriptions::Listener;
use crate::cluster::watch::version_of;
use crate::cluster::{Api, ApiError, Kind, Selection};
use crate::failure::Failure;
use crate::kinds::ResourceKind;
use crate::manifest::ObjectKey;
use crate::reconcile::Context;

/// The selections that were last read, and the objects in them.
#[derive(Default)]
pub struct Watched {
    pub selections: Vec<Selection>,
    pub objects: Vec<Value>,
    /// Whether the cluster didn't serve one of the kinds, so that a change of discovery calls for another reading.
    pub lacks_kind: bool,
    lists: Vec<List>,
}

/// What one list has contributed.
struct List {
    selection: Selection,
    /// Where its objects are in [`Watched::objects`].
    objects: Range<usize>,
    /// The highest resource version that this list and those before it have shown.
    newest: u64,
}

impl Watched {
    /// Listens for what `kind` watches for a resource, and reads it as the operator. `self` is the reading before.
    pub async fn read_again(
        &self,
        context: &Context,
        listener: &Listener,
        kind: &dyn ResourceKind,
        resource: &Value,
    ) -> Result<Self, Failure> {
        let api = &context.cluster.api;
        let namespaces = &context.settings.watch_namespaces;
        let selections = kind.watches(resource);
        let mut next = Self::default();
        for selection in &selections {
            let catalog = context.cluster.catalog().await?;
            let Kind { group, name, .. } = &selection.kind;
            if catalog.preferred(group, name).is_none() && !catalog.is_unsure(group) {
                next.lacks_kind = true;
                continue;
            }
            listener.listen_to(selection.clone());
            match next.add(api, selection, self).await {
                Ok(()) => {}
                // An operator that is confined to some namespaces goes by what it can see in those.
                Err(error) if error.lacks_right() && selection.namespace.is_empty() && !namespaces.is_empty() => {
                    for namespace in namespaces {
                        let confined = Selection { namespace: namespace.clone(), ..selection.clone() };
                        listener.listen_to(confined.clone());
                        next.add(api, &confined, self).await?;
                    }
                }
                Err(error) if error.lacks_right() && kind.descriptor().can_do_without_watched => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Self { selections, ..next })
    }

    /// Lists a selection, and adds its objects.
    async fn add(&mut self, api: &Api, selection: &Selection, before: &Self) -> Result<(), ApiError> {
        let earlier = before.lists.iter().find(|list| list.selection == *selection);
        let mut objects = match earlier {
            Some(earlier) => {
                earlier.confirm(api, &before.objects[earlier.objects.clone()], api.list(selection).await?).await?
            }
            None => read_first(api, selection).await?,
        };
        let newest = earlier.map_or(0, |earlier| earlier.newest);
        // A kind's answer must not depend on which objects had to be confirmed.
        objects.sort_by_cached_key(ObjectKey::of);
        let newest = objects.iter().map(version_of).fold(newest, u64::max);
        let start = self.objects.len();
        self.objects.extend(objects);
        self.lists.push(List { selection: selection.clone(), objects: start..self.objects.len(), newest });
        Ok(())
    }
}

/// A first list has nothing to be compared with, so a selection of one whole object is read by its name if that is allowed.
async fn read_first(api: &Api, selection: &Selection) -> Result<Vec<Value>, ApiError> {
    let is_placed = !selection.kind.namespaced || !selection.namespace.is_empty();
    if let Some(name) = selection.only_name().filter(|_| is_placed) {
        match api.get(&selection.kind.path(&selection.namespace, name)).await {
            Err(error) if error.lacks_right() => {}
            read => return read.map(Vec::from_iter),
        }
    }
    api.list(selection).await
}

impl List {
    /// Corrects the objects that are `listed` now by those that this list had, which are `known`. An object is read by
    /// its name if it is older than it was, is missing, or has turned up although it is older than this list.
    ///
    /// For some kinds the operator may only list. The newer of two states then counts, and the list says what exists.
    async fn confirm(&self, api: &Api, known: &[Value], listed: Vec<Value>) -> Result<Vec<Value>, ApiError> {
        let mut unlisted: HashMap<_, _> = known.iter().map(|object| (ObjectKey::of(object), object)).collect();
        let mut confirmed = Vec::new();
        for object in listed {
            let before = unlisted.remove(&ObjectKey::of(&object));
            let may_be_stale = match before {
                Some(before) => version_of(&object) < version_of(before),
                None => version_of(&object) <= self.newest,
            };
            if !may_be_stale {
                confirmed.push(object);
                continue;
            }
            match self.read_by_name(api, &object).await {
                Err(error) if error.lacks_right() => confirmed.push(before.cloned().unwrap_or(object)),
                read => confirmed.extend(read?),
            }
        }
        for missing in unlisted.into_values() {
            match self.read_by_name(api, missing).await {
                Err(error) if error.lacks_right() => {}
                read => confirmed.extend(read?),
            }
        }
        Ok(confirmed)
    }

    /// The present state of an object that was `selected`. None if it is gone, or may have left the selection. A list
    /// shows it again if it hasn't.
    async fn read_by_name(&self, api: &Api, selected: &Value) -> Result<Option<Value>, ApiError> {
        let live = api.get(&self.selection.kind.path_of(&ObjectKey::of(selected))).await?;
        let has_same_labels = |live: &Value| live["metadata"]["labels"] == selected["metadata"]["labels"];
        Ok(live.filter(|live| self.selection.labels.is_empty() || has_same_labels(live)))
    }
}
