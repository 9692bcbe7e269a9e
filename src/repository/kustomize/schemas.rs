//! Whether a build needs kustomize's schemas of Kubernetes' own kinds. Reading those takes most of a small build's time.
//!
//! They say how a merge patch joins lists. kustomize also reads them to find that a custom kind isn't among them.

use serde_json::{Map, Value};

use crate::manifest::{items, text};

/// Given as `openapi`, this takes their place.
pub(super) const NONE: &str = r#"{"definitions": {}}"#;

/// With one of these fields, the schemas are always kept.
const FIELDS: [&str; 6] = ["openapi", "crds", "patchesStrategicMerge", "transformers", "generators", "validators"];

pub(super) fn are_needed_by(kustomization: &Map<String, Value>) -> bool {
    let is_operations =
        |patch: &Value| ["[", "- "].iter().any(|start| text(&patch["patch"]).trim_start().starts_with(start));
    let is_for_custom_kind = |patch: &Value| is_custom_group(text(&patch["target"]["group"]));
    // Go takes a field's name in any case, so another spelling could overrule the one that is read here.
    let is_spelt_plainly = |mapping: &Value| {
        let mut names = mapping.as_object().into_iter().flatten().map(|(name, _)| name);
        names.all(|name| name.ends_with("Selector") || *name == name.to_lowercase())
    };
    let can_do_without = |patch: &Value| {
        is_spelt_plainly(patch)
            && is_spelt_plainly(&patch["target"])
            && (is_operations(patch) || is_for_custom_kind(patch))
    };
    FIELDS.iter().any(|field| kustomization.contains_key(*field))
        || kustomization.get("patches").is_some_and(|patches| !items(patches).iter().all(can_do_without))
}

/// A target's group is a pattern. Kubernetes' own groups end in `k8s.io`, or are no longer than `autoscaling`.
fn is_custom_group(pattern: &str) -> bool {
    pattern.chars().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || ".-".contains(it))
        && pattern.len() > "autoscaling".len()
        && pattern.rsplit('.').nth(1).is_some_and(|domain| domain.len() > "k8s".len())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_merge_patch_that_may_reach_a_built_in_kind_needs_the_schemas() {
        let merge = |target| json!({"patch": "---\nspec: {}", "target": target});
        for (patch, is_needed) in [
            (merge(json!({"group": "sources.example.com", "labelSelector": "a"})), false),
            (json!({"patch": "- {op: remove, path: /spec}", "target": {"kind": "Deployment"}}), false),
            (merge(json!({"kind": "Deployment"})), true),
            (merge(json!({"group": "networking.k8s.io"})), true),
            (merge(json!({"group": "apps|sources.example.com"})), true),
            (merge(json!({"group": "sources.example.com", "Group": "apps"})), true),
            (json!({"path": "patch.yaml"}), true),
        ] {
            assert_eq!(super::are_needed_by(json!({"patches": [patch]}).as_object().unwrap()), is_needed, "{patch}");
        }
    }
}
