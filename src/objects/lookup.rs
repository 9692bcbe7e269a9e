//! The template function `lookup`: live for other objects, and as it was at the pin for the release's own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::object::is_path_segment;
use super::{Object, Scope};
use crate::chart::Asked;
use crate::cluster::{Catalog, Kind, Selection, json};
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, digest, split_api_version};
use crate::memory::{self, Arena};
use crate::storage::{PIN_TYPE, Record};
use crate::template::Lookup;

/// Each distinct lookup costs a request and a subscription, and waiting for it is no processor time of the render.
const MOST_LOOKUPS: usize = 2000;
/// A looked-up object is kept for the pass, in the render's log, and perhaps in the pin.
const COPIES: usize = 3;

/// An API version, and a key whose name is empty for a list.
type Query = (String, ObjectKey);
type Found = BTreeMap<ObjectKey, Value>;

/// The server's answers, kept for one pass so that its renders all see the same cluster.
#[derive(Default)]
pub struct Answers(Mutex<BTreeMap<Query, Found>>);

/// Serves one render, on that render's thread.
pub struct Lookups {
    pub scope: Scope,
    pub catalog: Arc<Catalog>,
    pub answers: Arc<Answers>,
    /// The kinds under `crds/`, which Helm installs before it renders.
    pub coming: Vec<Kind>,
    /// What to show in place of the release's own objects; null hides one. None shows them live.
    pub pinned: Option<Found>,
    /// The record whose Secrets stand in for any that have been deleted, so that no password is drawn again.
    pub deployed: Option<Arc<Record>>,
    /// It is told of each kind that is looked up, since the answer depends on whether the cluster serves that.
    pub asked: Asked,
    pub log: Mutex<Log>,
}

/// A copy has a log of its own.
impl Clone for Lookups {
    fn clone(&self) -> Self {
        Self {
            scope: self.scope.clone(),
            catalog: self.catalog.clone(),
            answers: self.answers.clone(),
            coming: self.coming.clone(),
            pinned: self.pinned.clone(),
            deployed: self.deployed.clone(),
            asked: self.asked.clone(),
            log: Mutex::default(),
        }
    }
}

/// What a render was shown.
#[derive(Default)]
pub struct Log {
    shown: BTreeMap<Query, Found>,
    pub failure: Option<Failure>,
}

fn covers(query: &ObjectKey, key: &ObjectKey) -> bool {
    key.is(&query.group, &query.kind)
        && (query.namespace.is_empty() || query.namespace == key.namespace)
        && (query.name.is_empty() || query.name == key.name)
}

impl Lookup for Lookups {
    fn lookup(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Option<Value>, String> {
        let found = self.find(api_version, kind, namespace, name).map_err(|failure| {
            let message = failure.message.clone();
            self.log.lock().failure = Some(failure);
            message
        })?;
        Ok(found.and_then(|found| match name {
            "" => {
                let items = Vec::from_iter(found.into_values());
                Some(json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": {}, "items": items}))
            }
            _ => found.into_values().next(),
        }))
    }
}

impl Lookups {
    fn find(&self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Result<Option<Found>, Failure> {
        if self.scope.api.is_offline() {
            return Ok(None);
        }
        self.asked.about_api_version(api_version);
        self.asked.about_api_version(&format!("{api_version}/{kind}"));
        let served = self.catalog.kind(api_version, kind);
        let coming = || self.coming.iter().find(|coming| coming.api_version() == api_version && coming.name == kind);
        let Some(kind) = served.or_else(coming) else { return self.unknown(api_version).map(|()| None) };
        let nameless_namespace = kind.namespaced && namespace.is_empty() && !name.is_empty();
        if nameless_namespace || !is_path_segment(name) || !is_path_segment(namespace) {
            return Ok(None);
        }
        let query = (api_version.to_owned(), kind.key(namespace, name));
        let is_pinned = self.pinned.as_ref().is_some_and(|pinned| pinned.contains_key(&query.1));
        let mut found = if served.is_some() && !is_pinned { self.live(kind, &query)? } else { Found::new() };
        if let Some(pinned) = &self.pinned {
            found.retain(|key, _| !is_record(&self.scope, key));
            found.extend(
                pinned.iter().filter(|(key, _)| covers(&query.1, key)).map(|(key, then)| (key.clone(), then.clone())),
            );
            found.retain(|_, object| !object.is_null());
        }
        if found.is_empty() && query.1.is_secret() && !name.is_empty() {
            found.extend(self.as_deployed(&query.1).map(|secret| (secret.key, secret.body)));
        }
        self.log.lock().shown.insert(query, found.clone());
        Ok(Some(found))
    }

    fn as_deployed(&self, key: &ObjectKey) -> Option<Object> {
        let objects =
            Object::place(self.deployed.as_ref()?.objects().ok()?, &self.scope.target_namespace, &self.catalog, &[]);
        objects.ok()?.into_iter().find(|object| object.key == *key)
    }

    /// As in Helm, an unknown kind finds nothing and an unknown API version is an error.
    fn unknown(&self, api_version: &str) -> Result<(), Failure> {
        if self.catalog.is_unsure(split_api_version(api_version).0) {
            Err(Failure::transient(format!("discovery of {api_version} is failing")))
        } else if self.catalog.serves(api_version) {
            Ok(())
        } else {
            Err(Failure::new(Reason::RenderFailed, format!("the cluster doesn't serve {api_version}")))
        }
    }

    fn live(&self, kind: &Kind, query: &Query) -> Result<Found, Failure> {
        let (api, key) = (&self.scope.api, &query.1);
        if let Some(known) = self.answers.0.lock().get(query) {
            return Ok(known.clone());
        }
        if self.answers.0.lock().len() >= MOST_LOOKUPS {
            let message = format!("the chart passes the limit of {MOST_LOOKUPS} different lookups");
            return Err(Failure::new(Reason::LimitExceeded, message));
        }
        self.scope.listen(kind, &key.namespace, &key.name);
        let objects = tokio::runtime::Handle::current().block_on(async {
            let objects = match key.name.as_str() {
                "" => api.list(&Selection::new(kind.clone(), &key.namespace)).await?,
                _ => Vec::from_iter(api.get(&kind.path_of(key)).await?),
            };
            Arena::current().hold(COPIES * objects.iter().map(memory::weigh).sum::<usize>()).await?;
            Ok::<_, Failure>(objects)
        })?;
        if let Some((omission, object)) = objects.iter().find_map(|object| Some((json::omission(object)?, object))) {
            return Err(Failure::new(Reason::LimitExceeded, omission).about(ObjectKey::of(object)));
        }

        let mut found: Found = objects.into_iter().map(|object| (ObjectKey::of(&object), object)).collect();
        // A pin holds its release's seed, so no chart may see one. The release's own records lose their data, which would
        // otherwise be stored in the next pin.
        found.retain(|key, object| !(key.is_secret() && object["type"] == PIN_TYPE));
        for (_, record) in found.iter_mut().filter(|(key, _)| is_record(&self.scope, key)) {
            record.as_object_mut().map(|record| record.remove("data"));
        }
        self.answers.0.lock().insert(query.clone(), found.clone());
        Ok(found)
    }
}

fn is_record(scope: &Scope, key: &ObjectKey) -> bool {
    key.is_secret() && key.namespace == scope.id.namespace && scope.id.revision_of(&key.name).is_some()
}

impl Log {
    /// Splits what was shown into the release's `own` objects, and a digest of the rest for each lookup.
    pub fn split(&self, scope: &Scope, own: &BTreeSet<ObjectKey>) -> (Found, BTreeMap<String, String>) {
        let (mut own_objects, mut others) = (Found::new(), BTreeMap::new());
        for ((_, query), found) in &self.shown {
            for key in own.iter().filter(|key| covers(query, key)) {
                own_objects.entry(key.clone()).or_insert(Value::Null);
            }
            let (mine, theirs): (Vec<_>, Vec<_>) =
                found.iter().partition(|(key, _)| own.contains(key) || is_record(scope, key));
            own_objects.extend(mine.into_iter().map(|(key, object)| (key.clone(), object.clone())));
            if !own.contains(query) {
                let parts = [query.namespace.as_str(), if query.name.is_empty() { "*" } else { &query.name }];
                others.insert(format!("{} {}", query.kind, parts.join("/").trim_start_matches('/')), digest(&theirs));
            }
        }
        (own_objects, others)
    }

    pub fn has_asked_for(&self, key: &ObjectKey) -> bool {
        self.shown.keys().any(|(_, query)| covers(query, key))
    }

    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    pub fn secrets(&self) -> impl Iterator<Item = (&ObjectKey, &Value)> {
        self.shown.values().flatten().filter(|(key, _)| key.is_secret())
    }
}
