//! A manifest's object, placed in a cluster.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::definitions;
use crate::cluster::{Catalog, Kind};
use crate::failure::{Failure, Reason};
use crate::fields::normalize;
use crate::manifest::{ObjectKey, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub key: ObjectKey,
    /// The object as it is sent, without our label and annotations. It and its `metadata` are always maps.
    pub body: Value,
}

impl Object {
    /// Gives each object its namespace. `crds` are the release's CRDs from outside `objects`. Of two objects with
    /// one name, the last counts.
    pub fn place(
        objects: Vec<Value>,
        namespace: &str,
        catalog: &Catalog,
        crds: &[Value],
    ) -> Result<Vec<Self>, Failure> {
        let own_kinds: Vec<Kind> = objects.iter().chain(crds).flat_map(definitions::kinds).collect();
        let (mut placed, mut seen) = (Vec::new(), HashSet::new());
        for body in objects.into_iter().rev() {
            let key = placed_key(&body, namespace, catalog, &own_kinds);
            let object = Self::new(body, key)?;
            if seen.insert(object.key.clone()) {
                placed.push(object);
            }
        }
        placed.reverse();
        Ok(placed)
    }

    /// The keys that [`Self::place`] would give.
    pub fn keys<'a>(
        objects: impl Iterator<Item = &'a Value> + Clone,
        namespace: &str,
        catalog: &Catalog,
    ) -> BTreeSet<ObjectKey> {
        let own_kinds: Vec<Kind> = objects.clone().flat_map(definitions::kinds).collect();
        objects.map(|body| placed_key(body, namespace, catalog, &own_kinds)).collect()
    }

    fn new(mut body: Value, key: ObjectKey) -> Result<Self, Failure> {
        let invalid = |problem: &str| {
            let subject = if key.kind.is_empty() { format!("the object {:?}", key.name) } else { key.to_string() };
            Failure::new(Reason::InvalidManifest, format!("{subject} {problem}"))
        };
        for (field, pointer) in [("kind", "/kind"), ("apiVersion", "/apiVersion"), ("metadata.name", "/metadata/name")]
        {
            if body.pointer(pointer).map(text).is_none_or(str::is_empty) {
                return Err(invalid(&format!("needs text in {field}")));
            }
        }
        if !is_path_segment(&key.name) || !is_path_segment(&key.namespace) {
            return Err(invalid("has a name or namespace that Kubernetes doesn't allow"));
        }
        if ["labels", "annotations"].iter().any(|f| !matches!(body["metadata"][f], Value::Null | Value::Object(_))) {
            return Err(invalid("has labels or annotations that aren't a map"));
        }
        if let Some(metadata) = body["metadata"].as_object_mut() {
            match key.namespace.as_str() {
                "" => metadata.remove("namespace"),
                namespace => metadata.insert("namespace".into(), namespace.into()),
            };
        }
        normalize(&mut body, &key);
        Ok(Self { key, body })
    }

    pub fn api_version(&self) -> &str {
        text(&self.body["apiVersion"])
    }

    pub fn kind<'a>(&self, catalog: &'a Catalog) -> Option<&'a Kind> {
        catalog.kind(self.api_version(), &self.key.kind)
    }
}

/// The key with its namespace filled in or cleared. A kind that nobody defines is taken to be namespaced.
fn placed_key(body: &Value, namespace: &str, catalog: &Catalog, own_kinds: &[Kind]) -> ObjectKey {
    let mut key = ObjectKey::of(body);
    let own = own_kinds.iter().find(|own| key.is(&own.group, &own.name));
    if own.or(catalog.kind_of(&key)).is_some_and(|kind| !kind.namespaced) {
        key.namespace.clear();
    } else if key.namespace.is_empty() {
        key.namespace = namespace.into();
    }
    key
}

/// Whether a name stays one segment of a request's path once the server has decoded it.
pub(super) fn is_path_segment(name: &str) -> bool {
    name != "." && name != ".." && !name.contains(['/', '%'])
}
