//! Whether the owners of some objects go too, so that the garbage collector would delete those objects anyway.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cluster::Catalog;
use crate::manifest::{ObjectKey, items, split_api_version, text};

/// No more owners than this are read for the objects of one kind. Any further one is taken to live on.
const MOST_OWNERS: usize = 1000;

/// An owner that has to be read, and the object that stands or falls with it.
pub(super) struct Doubt {
    pub owner: ObjectKey,
    pub dependent: ObjectKey,
}

/// Follows owner references upwards from the contents of one Namespace or CRD.
pub(super) struct Owners<'a> {
    catalog: &'a Catalog,
    /// The Namespace or the CRD.
    container: &'a ObjectKey,
    /// The objects that are deleted anyway.
    going: &'a BTreeSet<ObjectKey>,
    met: BTreeSet<ObjectKey>,
    doubts: Vec<Doubt>,
}

impl<'a> Owners<'a> {
    pub fn new(catalog: &'a Catalog, container: &'a ObjectKey, going: &'a BTreeSet<ObjectKey>) -> Self {
        Self { catalog, container, going, met: BTreeSet::new(), doubts: Vec::new() }
    }

    /// Notes the owners of `object`, which is `dependent` or one of its owners. Returns false if it is already clear that
    /// `dependent` would live on.
    pub fn follow(&mut self, object: &Value, dependent: &ObjectKey) -> bool {
        let references = items(&object["metadata"]["ownerReferences"]);
        for reference in references {
            let (group, _) = split_api_version(text(&reference["apiVersion"]));
            let kind = match self.catalog.preferred(group, text(&reference["kind"])) {
                Some(kind) => kind,
                None if self.catalog.is_unsure(group) => return false,
                // The owner has gone with its CRD.
                None => continue,
            };
            let owner = kind.key(text(&object["metadata"]["namespace"]), text(&reference["name"]));
            // The garbage collector never deletes a cluster-scoped object that names a namespaced owner.
            if kind.namespaced && owner.namespace.is_empty() {
                return false;
            }
            // An owner in the same Namespace is judged by itself. That isn't enough for a claim, as that owner may be expendable.
            let is_judged = kind.namespaced && !self.container.is_crd() && !dependent.is_volume();
            if is_judged || owner == *self.container || self.going.contains(&owner) || self.met.contains(&owner) {
                continue;
            }
            if self.met.len() == MOST_OWNERS {
                return false;
            }
            self.met.insert(owner.clone());
            self.doubts.push(Doubt { owner, dependent: dependent.clone() });
        }
        !references.is_empty()
    }

    pub fn next_doubt(&mut self) -> Option<Doubt> {
        self.doubts.pop()
    }
}
