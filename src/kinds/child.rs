//! The objects that a resource has besides its releases. They are written as the operator.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Hash, PartialEq)]
pub struct Child {
    /// The whole object. An unwanted child with [`Ownership::Labels`] needs only its type, namespace and name.
    pub object: Value,
    pub order: Order,
    pub ownership: Ownership,
    /// Whether the whole `spec` is the resource's, so that a field which someone else adds there is removed.
    pub owns_spec: bool,
    /// The field manager of its applies, if that isn't the operator's own.
    pub field_manager: Option<&'static str>,
}

impl Child {
    /// A child that is applied after the releases, and has an owner reference.
    pub fn new(object: Value) -> Self {
        Self {
            object,
            order: Order::AfterReleases,
            ownership: Ownership::Reference,
            owns_spec: false,
            field_manager: None,
        }
    }
}

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Order {
    /// The releases need the child. They wait until it is applied, and it is deleted only after their uninstall.
    BeforeReleases,
    /// The child is applied however the releases have fared, and counts towards the resource's readiness.
    AfterReleases,
}

/// How a live object is known to be the resource's.
#[derive(Clone, Hash, PartialEq)]
pub enum Ownership {
    /// By an owner reference, so the garbage collector deletes the child with the resource. The child of a namespaced
    /// resource must be in its namespace.
    Reference,
    /// By these labels: an object that has one of them with another value is someone else's. The child may be in any
    /// namespace, and the kind must name it as unwanted once the resource is deleted.
    Labels(BTreeMap<String, String>),
}
