//! Which resources an operator serves, as its Lease tells other operators.

use std::collections::BTreeMap;

use kube::core::SelectorExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Operator;
use crate::api::Owner;
use crate::cluster::operators::{LEASE, LiveOperator};
use crate::kinds::{Descriptor, ResourceKind};
use crate::manifest::post_render::parse_selector;
use crate::manifest::{split_api_version, text};
use crate::reconcile::{SHARD_LABEL, Settings};

/// Other versions of the operator read this, so a new field needs a default.
#[derive(Deserialize, Serialize)]
pub struct Served {
    /// The label selector for each kind, by `KIND.GROUP`.
    kinds: BTreeMap<String, String>,
    /// An empty list stands for all.
    namespaces: Vec<String>,
}

impl Served {
    pub fn by(operator: &Operator) -> Self {
        let settings = &operator.context.settings;
        let entry = |kind: &dyn ResourceKind| {
            let Descriptor { api_version, name, .. } = kind.descriptor();
            (format!("{name}.{}", split_api_version(api_version).0), label_selector(settings, kind))
        };
        let kinds = operator.kinds.iter().map(|kind| entry(&**kind)).collect();
        Self { kinds, namespaces: settings.watch_namespaces.clone() }
    }
}

/// The selector for those resources of a kind that this process serves.
pub fn label_selector(settings: &Settings, kind: &dyn ResourceKind) -> String {
    let of_shard = shard_selector(settings);
    match &kind.descriptor().selector {
        Some(selector) => format!("{of_shard},{selector}"),
        None => of_shard,
    }
}

/// The selector for the resources of this process's shard.
pub fn shard_selector(settings: &Settings) -> String {
    match settings.shard.as_str() {
        "" => format!("!{SHARD_LABEL}"),
        shard => format!("{SHARD_LABEL}={shard}"),
    }
}

/// The name of a shard's Lease, to which a kind may add the shard of its own controller.
pub fn lease_name(shard: &str) -> String {
    if shard.is_empty() { LEASE.into() } else { format!("{LEASE}-{shard}") }
}

/// What decides which operators serve a resource.
#[derive(Clone)]
pub struct Subject {
    owner: Owner,
    labels: BTreeMap<String, String>,
    /// The resource's namespace, or else that of its release. It is empty if neither is known.
    namespace: String,
}

impl Subject {
    pub fn of(resource: &Value, target_namespace: Option<&str>) -> Self {
        let own = Some(text(&resource["metadata"]["namespace"])).filter(|namespace| !namespace.is_empty());
        Self {
            owner: Owner::of(resource),
            labels: serde_json::from_value(resource["metadata"]["labels"].clone()).unwrap_or_default(),
            namespace: own.or(target_namespace).unwrap_or_default().into(),
        }
    }

    /// A Lease that doesn't say what its operator serves counts for every resource of its shard.
    pub fn is_served_by(&self, operator: &LiveOperator) -> bool {
        let Some(served) = operator.serves.as_ref().and_then(|text| serde_json::from_str::<Served>(text).ok()) else {
            let shard = self.labels.get(SHARD_LABEL).map_or("", String::as_str);
            let rest = operator.lease.name.strip_prefix(&lease_name(shard));
            let is_digest = |rest: &str| rest.len() == 8 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
            return rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_digest));
        };
        let Some(selector) = served.kinds.get(&format!("{}.{}", self.owner.kind, self.owner.group)) else {
            return false;
        };
        let is_watched =
            self.namespace.is_empty() || served.namespaces.is_empty() || served.namespaces.contains(&self.namespace);
        is_watched && parse_selector(selector).ok().is_none_or(|selector| selector.matches(&self.labels))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::Kind;

    #[test]
    fn an_operator_counts_only_for_its_own_kinds_namespaces_and_shard() {
        let resource = json!({"apiVersion": "example.com/v1", "kind": "Shop", "metadata": {"namespace": "north"}});
        let serving = |kind: &str, selector: &str, namespaces: &[&str]| {
            Some(json!({"kinds": {kind: selector}, "namespaces": namespaces}).to_string())
        };
        for (lease, serves, expected) in [
            ("evenkeel", serving("Shop.example.com", "!evenkeel.dev/shard", &[]), true),
            ("evenkeel", serving("Shop.example.com", "", &["south", "north"]), true),
            ("evenkeel", serving("Shop.example.com", "", &["south"]), false),
            ("evenkeel", serving("Stall.example.com", "", &[]), false),
            ("evenkeel-east", serving("Shop.example.com", "evenkeel.dev/shard=east", &[]), false),
            ("evenkeel", None, true),
            ("evenkeel-0123abcd", None, true),
            ("evenkeel-east", None, false),
        ] {
            let operator = LiveOperator { lease: Kind::lease().key("other", lease), serves: serves.clone() };
            assert_eq!(Subject::of(&resource, None).is_served_by(&operator), expected, "{lease} {serves:?}");
        }
    }
}
