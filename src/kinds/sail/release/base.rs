//! The release `default-base`, which belongs to the revision or the tag that is called `default`.

use serde_json::Value;

use crate::api::{Owner, ReleaseId};
use crate::cluster::{Kind, Selection};
use crate::fields::ownership::annotated_release;
use crate::kinds::Surroundings;
use crate::kinds::sail::mesh;
use crate::manifest::text;

pub const NAME: &str = "default-base";
const READER: &str = "istio-reader-service-account";
const VALIDATOR: &str = "istiod-default-validator";

#[derive(clap::Args)]
pub struct HandBackFlags {
    /// The namespace that Sail runs in, to which a whole cluster's ejection moves a mesh's release default-base
    #[arg(long, value_name = "NAME", default_value = "sail-operator")]
    sail_namespace: String,
}

impl HandBackFlags {
    /// The namespace that an ejected release must move to. Sail keeps this release in its own namespace, and so do we unless
    /// we have found it elsewhere.
    pub fn destination(&self, id: &ReleaseId, owner: &Owner, our_namespace: &str) -> Option<&str> {
        let is_base = id.name == NAME && owner.group == mesh::GROUP;
        let must_move = is_base && id.namespace == our_namespace && id.namespace != self.sail_namespace;
        must_move.then_some(&self.sail_namespace)
    }
}

/// The release's objects, which [`namespace`] goes by.
pub fn watches() -> [Selection; 2] {
    let validators = "validatingwebhookconfigurations";
    let validators = Kind::new("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", validators, false);
    [
        Selection::new(Kind::new("v1", "ServiceAccount", "serviceaccounts", true), "").named(READER).metadata(),
        Selection::new(validators, "").named(VALIDATOR).metadata(),
    ]
}

/// Where the release's records are, or are to be. Sail has kept them in its own namespace, and there they stay.
///
/// Only the account in Istio's namespace is believed, because anyone may have one of that name in another.
pub fn namespace<'a>(istio_namespace: &str, surroundings: &Surroundings<'a>) -> &'a str {
    let mut pins = surroundings.gathered.pins.iter();
    let pinned = pins.find(|pin| pin.id.name == NAME && pin.owner.group == mesh::GROUP).map(|pin| &*pin.id.namespace);
    let is_its_object = |object: &&Value| match text(&object["kind"]) {
        "ServiceAccount" => object["metadata"]["namespace"] == istio_namespace,
        other => other == "ValidatingWebhookConfiguration",
    };
    let mut annotated = surroundings.watched.iter().filter(is_its_object).filter_map(annotated_release);
    pinned
        .or_else(|| annotated.find(|(_, name)| *name == NAME).map(|(namespace, _)| namespace))
        .unwrap_or(surroundings.home)
}
