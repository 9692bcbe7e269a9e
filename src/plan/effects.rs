//! What a revision would do, as far as two manifests show it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Changes;
use crate::api::upgrades::{Change, Effects, ObjectChange};
use crate::fields::drift;
use crate::manifest::{ObjectKey, settle};
use crate::message::some_of;
use crate::objects::crd_schemas::losses;

/// A plan lies in status, so each of its lists and texts has a bound.
const MOST_CHANGES: usize = 50;
const MOST_PATHS: usize = 8;
const MOST_LINES: usize = 25;
const LONGEST_PATH: usize = 160;
const LONGEST_LINE: usize = 400;

pub type Bodies = BTreeMap<ObjectKey, Value>;

/// The objects and hooks of the deployed revision, and of the next.
#[derive(Default)]
pub struct Comparison {
    pub old: Bodies,
    /// As they would be applied.
    pub new: Bodies,
    /// The same, with the deployed value wherever the difference is one of chance alone.
    pub settled: Bodies,
    /// A warning for each CRD of which others' use keeps a part that the chart's copy lacks.
    pub shared_crds: Vec<String>,
}

impl Comparison {
    /// `other` is a render like `new`, with another seed and clock. There is none of a stored manifest.
    pub fn new(old: Bodies, new: Bodies, other: Option<&Bodies>) -> Self {
        let mut settled = new.clone();
        if let Some(other) = other {
            // An object whose very name is random stands for a deployed one of its kind that no render names.
            let mut unnamed: Vec<&ObjectKey> = old.keys().filter(|key| !new.contains_key(key)).collect();
            for random in new.keys().filter(|key| !other.contains_key(key) && !old.contains_key(key)) {
                if let Some(key) = unnamed.iter().position(|key| key.kind == random.kind).map(|at| unnamed.remove(at)) {
                    settled.remove(random);
                    settled.extend(old.get(key).map(|body| (key.clone(), body.clone())));
                }
            }
            for (key, body) in &mut settled {
                if let Some((stored, other)) = old.get(key).zip(other.get(key)) {
                    settle(body, other, stored);
                }
            }
        }
        Self { old, new, settled, shared_crds: Vec::new() }
    }

    /// Has exactly the objects in `deleted` show as removed. Others that the new manifest lacks stay in the cluster.
    pub fn remove_only<'a>(&mut self, deleted: impl IntoIterator<Item = &'a ObjectKey>, bodies: &Bodies) {
        self.old.retain(|key, body| self.settled.contains_key(key) || is_hook(body));
        for key in deleted {
            let body = bodies.get(key).cloned().unwrap_or_else(|| Value::Object(Default::default()));
            self.old.insert(key.clone(), body);
            // An object with a random name is deleted all the same, and its successor is added.
            if self.settled.remove(key).is_some() {
                let successors = self.new.iter().filter(|(new, _)| new.kind == key.kind && !self.old.contains_key(new));
                self.settled.extend(successors.map(|(new, body)| (new.clone(), body.clone())));
            }
        }
    }

    /// Adds an object from `crds/`.
    pub fn add(&mut self, key: ObjectKey, old: Option<Value>, new: Value) {
        self.old.extend(old.map(|old| (key.clone(), old)));
        self.new.insert(key.clone(), new.clone());
        self.settled.insert(key, new);
    }

    /// Each object or hook that differs by more than chance, with its old and its new body.
    pub fn differing(&self) -> impl Iterator<Item = (&ObjectKey, Option<&Value>, Option<&Value>)> {
        let gone = self.old.keys().filter(|key| !self.settled.contains_key(key));
        let pairs = self.settled.keys().chain(gone).map(|key| (key, self.old.get(key), self.settled.get(key)));
        pairs.filter(|(_, old, new)| old != new)
    }

    /// Whether anything differs by chance.
    pub fn regenerates(&self) -> bool {
        self.new != self.settled
    }

    fn add_effects(&self, effects: &mut Effects, target_namespace: &str, keeps_claims: bool) {
        for (key, old, new) in self.differing().filter(|(_, old, new)| !new.or(*old).is_some_and(is_hook)) {
            let (change, paths) = match (old, new) {
                (Some(old), Some(new)) => (Change::Changed, drift::changes(old, new)),
                (None, _) => (Change::Added, Vec::new()),
                (_, None) => (Change::Removed, Vec::new()),
            };
            effects.warnings.extend(danger(key, old, new, keeps_claims));
            effects.changes.push(ObjectChange {
                kind: key.kind.clone(),
                namespace: if key.namespace == target_namespace { String::new() } else { key.namespace.clone() },
                name: key.name.clone(),
                change,
                paths: paths.iter().map(|difference| difference.path.to_string()).collect(),
            });
        }
        effects.warnings.extend(self.shared_crds.iter().cloned());
        for (key, new) in self.new.iter().filter(|(_, new)| !is_hook(new)) {
            if self.old.get(key).is_some_and(|old| replaces_pods(key, old, new)) {
                effects.restarts.push(key.to_string());
            } else if self.settled.get(key) != Some(new) {
                effects.regenerates.push(key.to_string());
            }
        }
    }
}

/// The effects of some changes, given the comparison for each release that they touch.
pub fn of_changes(changes: &Changes, comparisons: &[Comparison], target_namespace: &str) -> Effects {
    let mut all = Effects::default();
    let mut leaves = Vec::from_iter(&changes.leaves);
    if changes.new_cluster.is_some() {
        all.warnings.push("the release is installed in another cluster, and the earlier one is left running".into());
    }
    if let Some(uninstall) = &changes.uninstall {
        all.uninstalls.push(uninstall.release.to_string());
        all.warnings.push(format!("the release {} is uninstalled", uninstall.release));
        all.hooks.clone_from(&uninstall.hooks);
        let is_taken_over = |key: &ObjectKey| comparisons.iter().any(|comparison| comparison.new.contains_key(key));
        leaves.extend(uninstall.leaves.iter().filter(|key| !is_taken_over(key)));
    }
    all.hooks = match changes.uninstalls_last {
        true => [&changes.hooks[..], &all.hooks].concat(),
        false => [&all.hooks[..], &changes.hooks].concat(),
    };
    all.leaves = leaves.iter().map(ToString::to_string).collect();
    all.recreates = changes.recreates.iter().flatten().map(ToString::to_string).collect();
    for comparison in comparisons {
        comparison.add_effects(&mut all, target_namespace, changes.keeps_claims);
    }
    all
}

pub fn is_hook(body: &Value) -> bool {
    !body["metadata"]["annotations"]["helm.sh/hook"].is_null()
}

pub fn keeps_pods_running(key: &ObjectKey) -> bool {
    ["Deployment", "DaemonSet", "StatefulSet"].iter().any(|kind| key.is("apps", kind))
}

fn replaces_pods(key: &ObjectKey, old: &Value, new: &Value) -> bool {
    let (was, is) = (&old["spec"], &new["spec"]);
    // The image is the one part of a Pod that can change in place.
    let images =
        |spec: &Value| Vec::from_iter(crate::manifest::items(&spec["containers"]).iter().map(|it| it["image"].clone()));
    match keeps_pods_running(key) {
        true => was["template"] != is["template"] && is["updateStrategy"]["type"] != "OnDelete" && is["paused"] != true,
        false => key.is("", "Pod") && images(was) != images(is),
    }
}

fn danger(key: &ObjectKey, old: Option<&Value>, new: Option<&Value>, keeps_claims: bool) -> Option<String> {
    match (old?, new) {
        (old, Some(new)) if key.is_crd() => {
            let mut lost = Vec::new();
            for loss in losses(old, new) {
                // A field is given as `v1 .spec.colour`, and several versions may lose the same one.
                let field = loss.split_once(" .").map_or(&*loss, |(_, field)| field).to_owned();
                lost.extend((!lost.contains(&field)).then_some(field));
            }
            (!lost.is_empty()).then(|| format!("{key} drops {}", some_of(lost, ", ")))
        }
        (_, Some(_)) => None,
        _ if key.is("", "PersistentVolumeClaim") || key.is("", "PersistentVolume") => {
            Some(format!("{key} is deleted, and its data may go with it"))
        }
        _ if key.is_crd() || key.is("", "Namespace") => Some(format!("{key} is deleted, unless it is still in use")),
        (old, None)
            if !keeps_claims && old["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" =>
        {
            Some(format!("{key} is deleted, and its claims go with it"))
        }
        _ => None,
    }
}

/// Cuts each list and text to its bound, and says how much is left out. `scrub` and `scrub_path` come before the cut,
/// because half a secret would go unrecognised.
pub fn bounded(all: Effects, scrub: impl Fn(&str) -> String, scrub_path: impl Fn(&str) -> String) -> Effects {
    let cut = |text: String, longest| match text.floor_char_boundary(longest) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text,
    };
    let first = |list: Vec<String>, most: usize, show: &dyn Fn(&str) -> String| {
        let more = list.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!("and {more} more"));
        list.iter().take(most).map(|line| show(line)).chain(more).collect::<Vec<_>>()
    };
    let lines = |list| first(list, MOST_LINES, &|line| cut(scrub(line), LONGEST_LINE));
    let (mut warnings, unlisted) = (lines(all.warnings), all.changes.len().saturating_sub(MOST_CHANGES));
    warnings.extend((unlisted > 0).then(|| format!("{unlisted} more objects change, which `evenkeel diff` shows")));
    let change = |change: ObjectChange| {
        // The scrubber knows a name along with its kind.
        let title = cut(scrub(&format!("{}/{}", change.kind, change.name)), LONGEST_LINE);
        let (kind, name) = title.split_once('/').unwrap_or((&title, ""));
        ObjectChange {
            kind: kind.into(),
            namespace: cut(scrub(&change.namespace), LONGEST_PATH),
            name: name.into(),
            change: change.change,
            paths: first(change.paths, MOST_PATHS, &|path| cut(scrub_path(path), LONGEST_PATH)),
        }
    };
    let mut changes = all.changes;
    if changes.len() > MOST_CHANGES {
        // What is deleted must not be among what is left out.
        changes.sort_by_key(|change| change.change != Change::Removed);
    }
    Effects {
        uninstalls: lines(all.uninstalls),
        recreates: lines(all.recreates),
        leaves: lines(all.leaves),
        changes: changes.into_iter().take(MOST_CHANGES).map(change).collect(),
        restarts: lines(all.restarts),
        regenerates: lines(all.regenerates),
        hooks: lines(all.hooks),
        warnings,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plan_stays_small_however_much_changes() {
        let manifest = |value: &str| {
            let data = Value::from_iter((0..40).map(|key| (format!("{key}{}", "k".repeat(250)), value)));
            let object = |index| (ObjectKey::new("", "ConfigMap", "shop", &format!("c{index}")), json!({"data": data}));
            Bodies::from_iter((0..500).map(object))
        };
        let mut new = manifest("new");
        new.remove(&ObjectKey::new("", "ConfigMap", "shop", "c99"));
        let all = of_changes(&Changes::default(), &[Comparison::new(manifest("old"), new, None)], "shop");
        let effects = bounded(all, str::to_owned, str::to_owned);
        assert_eq!(effects.warnings, ["450 more objects change, which `evenkeel diff` shows"]);
        assert_eq!(effects.changes[0].change, Change::Removed);
        assert_eq!(effects.changes[1].paths[MOST_PATHS], "and 32 more");
        assert!(json!(effects).to_string().len() < 80_000);
    }
}
