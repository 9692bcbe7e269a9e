//! The parts of our objects that are others' to set or to add to.

use serde_json::Value;

use super::managers::{self, Managed};
use super::path::Path;
use super::sets::Field;
use super::values::covers;
use crate::api::policy::{DriftPolicy, FieldRule, Policy};
use crate::manifest::{ObjectKey, items, text};

const CA_BUNDLES: [&str; 3] =
    ["/webhooks/*/clientConfig/caBundle", "/spec/caBundle", "/spec/conversion/webhook/clientConfig/caBundle"];
const WEBHOOK_SELECTORS: [&str; 2] =
    ["/webhooks/*/namespaceSelector/matchExpressions", "/webhooks/*/objectSelector/matchExpressions"];
const ADMISSION: &str = "admissionregistration.k8s.io";
/// The bytes of paths that the rules of a policy may make for one object. Each `*` multiplies them.
const MOST_RULE_WORK: usize = 16 << 20;

/// The fields of one object that are ceded to others.
#[derive(Default)]
pub struct Ceded {
    /// Fields that keep their live value.
    pub left: Vec<Path>,
    /// Lists where only our own entries are ours.
    shared: Vec<Path>,
    /// Whether the policy's rules name too many fields, and are left out. The object must then not be written.
    pub is_past_limit: bool,
}

fn applies(rule: &FieldRule, key: &ObjectKey, body: &Value) -> bool {
    rule.target.as_ref().is_none_or(|target| target.selects(key, body))
        && rule.kind.as_ref().is_none_or(|kind| *kind == key.kind)
        && rule.name.as_ref().is_none_or(|name| *name == key.name)
}

/// The fields of an object that some rules name. None if they are too many.
fn named_by(rules: &[FieldRule], key: &ObjectKey, body: &Value) -> Option<Vec<Path>> {
    let (mut paths, mut work_left) = (Vec::new(), MOST_RULE_WORK);
    for pointer in rules.iter().filter(|rule| applies(rule, key, body)).flat_map(|rule| &rule.paths) {
        Path::pay_for_expanding(pointer, body, &mut work_left)?;
        paths.extend(Path::expand(pointer, body));
    }
    Some(paths)
}

/// Whether the policy leaves the whole object to others once it exists.
pub fn is_ignored(policy: &DriftPolicy, key: &ObjectKey, body: &Value) -> bool {
    let whole = |rule: &FieldRule| rule.paths.is_empty() || rule.paths.iter().any(String::is_empty);
    policy.ignore.iter().any(|rule| applies(rule, key, body) && whole(rule))
}

/// Whether a person has asked, on the live object itself, that it be left alone.
pub fn is_exempt(policy: &Policy, live: &Value) -> bool {
    let has = |(name, value): (&str, &str)| {
        ["labels", "annotations"].iter().any(|field| live["metadata"][field][name] == value)
    };
    policy.conventions.exempt_mark.is_some_and(has)
        || policy.ignore_annotation.is_some_and(|name| live["metadata"]["annotations"][name] == "true")
}

pub fn webhook_selectors(key: &ObjectKey, body: &Value) -> Vec<Path> {
    let pointers = WEBHOOK_SELECTORS.iter().filter(|_| key.group == ADMISSION);
    pointers.flat_map(|pointer| Path::expand(pointer, body)).collect()
}

impl Ceded {
    pub fn of(key: &ObjectKey, body: &Value, policy: &DriftPolicy) -> Self {
        let by_rules = named_by(&policy.ignore, key, body).zip(named_by(&policy.shared, key, body));
        let is_past_limit = by_rules.is_none();
        let (mut left, mut shared) = by_rules.unwrap_or_default();
        if [ADMISSION, "apiregistration.k8s.io", "apiextensions.k8s.io"].contains(&key.group.as_str()) {
            left.extend(injected_bundles(body));
        }
        if key.is(ADMISSION, "ValidatingWebhookConfiguration") {
            for webhook in Path::expand("/webhooks/*", body) {
                let name = webhook.get(body).map_or("", |webhook| text(&webhook["name"]));
                if policy.self_closing_webhooks.iter().any(|end| name.ends_with(end)) {
                    left.push(webhook.field("failurePolicy"));
                }
            }
        }
        if key.is("rbac.authorization.k8s.io", "ClusterRole") && !body["aggregationRule"].is_null() {
            left.push(Path::default().field("rules"));
        }
        if key.is("", "ServiceAccount") {
            shared.push(Path::default().field("imagePullSecrets"));
        }
        shared.extend(webhook_selectors(key, body));
        if key.group == "rbac.authorization.k8s.io" {
            shared.clear();
        }
        Self { left, shared, is_past_limit }
    }

    /// Rewrites `body` so that applying it to `live` changes nothing that is ceded. `earlier` are the bodies that
    /// we applied before, whose entries in shared lists are ours to remove.
    ///
    /// Returns whether `body` now depends on `live`, and so must be applied only to that very version.
    pub fn respect(&self, body: &mut Value, live: &Value, earlier: &[&Value]) -> bool {
        for path in self.shared.iter().filter(|path| !is_in_new_item(path, live)) {
            let list = |object| path.get(object).map_or(&[][..], items);
            let old: Vec<&Value> = earlier.iter().flat_map(|object| list(object)).collect();
            let merged = merge(list(live), path.get(body).map_or(&[][..], items), &old);
            if merged == list(live) {
                keep_live(body, live, path);
            } else {
                path.set(body, Some(merged.into()));
            }
        }
        self.left.iter().filter(|path| !is_in_new_item(path, live)).for_each(|path| keep_live(body, live, path));
        self.paths().next().is_some()
    }

    /// Stops ceding each CA bundle that one of our `earlier` bodies gave, and that nobody has replaced or is asked to. The
    /// chart is then dropping its own value.
    pub fn take_back_bundles(&mut self, body: &Value, live: &Value, earlier: &[&Value]) {
        let was_given = |path: &Path, old: &Value| {
            path.get(old).is_some() && path.get(old) == path.get(live) && injected_bundles(old).all(|its| its != *path)
        };
        let is_own = |path: &Path| !asks_for_injection(body) && earlier.iter().any(|old| was_given(path, old));
        let own = Vec::from_iter(injected_bundles(body).filter(is_own));
        self.left.retain(|path| !own.contains(path));
    }

    /// Stops ceding the CA bundle of an APIService that is to skip verification, because the server refuses the two
    /// together. Returns that field, which must go whoever set it.
    pub fn take_back_refused_bundle(&mut self, key: &ObjectKey, body: &Value, live: &Value) -> Option<Field> {
        let is_refused = key.is("apiregistration.k8s.io", "APIService")
            && body["spec"]["insecureSkipTLSVerify"] == true
            && body["spec"]["caBundle"].is_null()
            && !live["spec"]["caBundle"].is_null();
        is_refused.then(|| {
            self.left.retain(|path| *path != Path::default().field("spec").field("caBundle"));
            vec!["f:spec".into(), "f:caBundle".into()]
        })
    }

    /// Whether the field at `path`, or a part around it, keeps its live value.
    pub fn leaves(&self, path: &Path) -> bool {
        self.left.iter().any(|left| path.0.starts_with(&left.0))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.left.iter().chain(&self.shared)
    }
}

/// The keys that a Secret's manifest leaves empty for someone else to fill. A key that still has the value which one of
/// our `earlier` bodies gave it isn't among them, because the chart is then emptying its own value.
pub fn blanks(key: &ObjectKey, body: &Value, live: &Value, earlier: &[&Value]) -> Vec<Path> {
    let keys = body["data"].as_object().into_iter().flatten().filter(|(_, value)| key.is_secret() && *value == "");
    let is_ours = |name: &str, found: &Value| found != "" && earlier.iter().any(|body| body["data"][name] == *found);
    let open = keys.filter(|(name, _)| live["data"].get(name).is_some_and(|found| !is_ours(name, found)));
    open.map(|(name, _)| Path::default().field("data").field(name)).collect()
}

/// An item that the live list lacks, such as a new container, is created whole, as a missing object is.
fn is_in_new_item(path: &Path, live: &Value) -> bool {
    path.up_to_missing_item(live).0.len() < path.0.len()
}

fn asks_for_injection(body: &Value) -> bool {
    body["metadata"]["annotations"].as_object().into_iter().flatten().any(|(key, _)| key.contains("/inject-"))
}

/// The CA bundles that someone else fills in. A bundle is one of them if
/// the chart gives none, gives a placeholder, or asks for an injection.
fn injected_bundles(body: &Value) -> impl Iterator<Item = Path> {
    let asked = asks_for_injection(body);
    let bundles = CA_BUNDLES.iter().flat_map(|pointer| Path::expand(pointer, body));
    bundles.filter(move |path| {
        let has_parent = path.0.split_last().is_some_and(|(_, parent)| Path(parent.to_vec()).get(body).is_some());
        has_parent && (asked || matches!(path.get(body).map_or("", text), "" | "Cg=="))
    })
}

/// Rewrites `body` so that the field at `path` keeps its live value.
///
/// The field is left out of the apply where that won't delete it. Otherwise the live value is repeated, which makes us
/// one of its managers, so that another manager's next unforced apply conflicts.
fn keep_live(body: &mut Value, live: &Value, path: &Path) {
    let managed_by_another = managers::other_holders(live, path).any(|(_, hold)| hold == Managed::Whole);
    let never_ours = path.get(body).is_none()
        && path.managed_by(managers::ours(live)) == Managed::Not
        && !sets_atomic_parent(body, live, path);
    path.set(body, path.get(live).filter(|_| !managed_by_another && !never_ours).cloned());
}

/// Whether applying `body` would replace an atomic value, now someone else's, that has `path` inside it.
fn sets_atomic_parent(body: &Value, live: &Value, path: &Path) -> bool {
    path.parents().any(|parent| {
        parent.get(body).is_some() && managers::other_holders(live, &parent).any(|(_, hold)| hold == Managed::Whole)
    })
}

/// The live list, in its order, less our old entries that are no longer wanted, plus the wanted ones that it lacks.
fn merge(live: &[Value], wanted: &[Value], old: &[&Value]) -> Vec<Value> {
    // The server may have filled in an entry's defaults.
    let find = |list: &[Value], entry: &Value| {
        list.iter().position(|item| item == entry).or_else(|| list.iter().position(|item| covers(entry, item)))
    };
    let mut merged = live.to_vec();
    let mut removed: Vec<&Value> = Vec::new();
    for entry in old.iter().filter(|entry| !wanted.contains(entry)) {
        if !removed.contains(entry)
            && let Some(index) = find(&merged, entry)
        {
            merged.remove(index);
            removed.push(entry);
        }
    }
    for entry in wanted {
        if find(&merged, entry).is_none() {
            merged.push(entry.clone());
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_our_own_entries_change_and_the_live_order_stays() {
        let list = |names: &str| names.chars().map(|name| json!({"name": name})).collect::<Vec<_>>();
        for (live, wanted, old, merged) in
            [("xay", "a", "a", "xay"), ("xy", "a", "", "xya"), ("xay", "b", "aa", "xyb"), ("axb", "", "ab", "x")]
        {
            let old = list(old);
            assert_eq!(merge(&list(live), &list(wanted), &old.iter().collect::<Vec<_>>()), list(merged));
        }
    }
}
