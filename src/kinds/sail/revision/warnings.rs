//! Conditions for a mesh that is installed as it was asked for, and still can't work. Each is there only while it is false.

use serde_json::Value;

use crate::api::status::{Condition, Truth};
use crate::kinds::Surroundings;
use crate::kinds::sail::mesh::{self, DEFAULT, ZTUNNEL};
use crate::kinds::sail::types::ZTUNNEL_NAMESPACE;
use crate::kinds::sail::values::openshift;
use crate::manifest::text;

/// The group whose absence shows that Istio's CRDs have never been installed.
const MAIN_GROUP: &str = "networking.istio.io";
const OTHER_GROUPS: [&str; 3] = ["security.istio.io", "telemetry.istio.io", "extensions.istio.io"];

/// Sail's copy of the chart `base` has no CRDs, because Sail's own chart brings them.
pub fn missing_crds(surroundings: &Surroundings) -> Option<Condition> {
    let catalog = surroundings.gathered.catalog.as_ref()?;
    let is_missing =
        |group: &&str| !catalog.is_unsure(group) && catalog.stored_kinds().all(|kind| kind.group != *group);
    if !is_missing(&MAIN_GROUP) {
        return None;
    }
    let missing = Vec::from_iter([MAIN_GROUP].into_iter().chain(OTHER_GROUPS).filter(is_missing)).join(", ");
    let message = format!(
        "the cluster lacks Istio's CRDs in {missing}, such as virtualservices.{MAIN_GROUP}. Install them, or give the \
         operator Istio's own chart base, which has them"
    );
    Some(Condition::new("CRDsInstalled", Truth::False, "CRDsNotFound", message))
}

/// istiod gives certificates only to the ztunnel of one namespace.
pub fn untrusted_ztunnel(revision: &Value, surroundings: &Surroundings) -> Option<Condition> {
    let ztunnel = mesh::find(surroundings.watched, ZTUNNEL, DEFAULT)?;
    let values = &revision["spec"]["values"];
    if !is_ambient(values) || !values["pilot"]["env"]["CA_TRUSTED_NODE_ACCOUNTS"].is_null() {
        return None;
    }
    let trusted = match text(&values["pilot"]["trustedZtunnelNamespace"]) {
        "" if is_openshift(values, surroundings)? => "kube-system",
        "" => mesh::namespace(revision),
        given => given,
    };
    let actual = ztunnel["spec"]["namespace"].as_str().unwrap_or(ZTUNNEL_NAMESPACE);
    let message = format!(
        "istiod trusts only a ztunnel in {trusted}, and the {ZTUNNEL} is in {actual}. Set \
         values.pilot.trustedZtunnelNamespace to {actual}"
    );
    (trusted != actual).then(|| Condition::new("ZTunnelTrusted", Truth::False, "ZTunnelNotTrusted", message))
}

pub fn is_ambient(values: &Value) -> bool {
    let enabled = &values["pilot"]["env"]["PILOT_ENABLE_AMBIENT"];
    values["profile"] == "ambient" || enabled == "true" || enabled == true
}

/// None if that can't be told.
pub fn is_openshift(values: &Value, surroundings: &Surroundings) -> Option<bool> {
    let catalog = surroundings.gathered.catalog.as_ref()?;
    Some(match text(&values["global"]["platform"]) {
        "" => catalog.has(openshift::MARK),
        platform => platform == "openshift",
    })
}
