//! What a command has from files, and uses in the place of what the cluster has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use crate::manifest::ObjectKey;
use crate::repository::Tree;

#[derive(Default)]
pub struct Given {
    objects: BTreeMap<ObjectKey, Arc<Value>>,
    /// The objects that have placeholders for what is encrypted in them.
    encrypted: BTreeSet<ObjectKey>,
    /// The objects whose spec differs from that in an earlier state of the files.
    revised: BTreeSet<ObjectKey>,
    /// The values from Secrets that have been substituted into objects and resources.
    pub secrets: BTreeSet<String>,
    /// The files of each source that has charts, if they are at hand.
    pub sources: BTreeMap<ObjectKey, Tree>,
}

impl Given {
    /// It takes the place of an earlier object with the same key.
    pub fn add(&mut self, key: ObjectKey, object: Arc<Value>, is_encrypted: bool) {
        if is_encrypted {
            self.encrypted.insert(key.clone());
        } else {
            self.encrypted.remove(&key);
        }
        self.objects.insert(key, object);
    }

    pub fn get(&self, key: &ObjectKey) -> Option<&Value> {
        self.objects.get(key).map(Arc::as_ref)
    }

    pub fn is_encrypted(&self, key: &ObjectKey) -> bool {
        self.encrypted.contains(key)
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.objects.keys().any(|key| key.kind == kind)
    }

    /// Takes `earlier` for what has been applied before.
    pub fn follow(&mut self, earlier: &Self) {
        let is_revised = |key: &ObjectKey, new: &Value| earlier.get(key).is_some_and(|old| old["spec"] != new["spec"]);
        self.revised =
            self.objects.iter().filter(|(key, new)| is_revised(key, new)).map(|(key, _)| key.clone()).collect();
    }

    /// The generation that an object would have, where there is no cluster to tell.
    pub fn generation_of(&self, key: &ObjectKey) -> i64 {
        1 + i64::from(self.revised.contains(key))
    }
}
