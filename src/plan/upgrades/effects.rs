//! What a revision would do, as far as two manifests show it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::api::upgrades::{Change, Effects, ObjectChange};
use crate::fields::drift;
use crate::manifest::{ObjectKey, settle};
use crate::message::some_of;
use crate::objects::crds::losses;
use crate::objects::prune::is_kept;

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
    /// The objects that the new manifest lacks, and that aren't deleted for all that.
    pub staying: BTreeSet<ObjectKey>,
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
        let staying = old.iter().filter(|(_, body)| is_kept(body)).map(|(key, _)| key.clone()).collect();
        Self { old, new, settled, staying, shared_crds: Vec::new() }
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

    /// All effects that need no request to know. They have no bounds yet, and may show secrets as keys or names.
    pub fn effects(&self, target_namespace: &str) -> Effects {
        let mut effects = Effects::default();
        for (key, old, new) in self.differing().filter(|(_, old, new)| !new.or(*old).is_some_and(is_hook)) {
            let (change, paths) = match (old, new) {
                (Some(old), Some(new)) => (Change::Changed, drift::changes(old, new)),
                (None, _) => (Change::Added, Vec::new()),
                (_, None) if self.staying.contains(key) => continue,
                (_, None) => (Change::Removed, Vec::new()),
            };
            effects.warnings.extend(danger(key, old, new));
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
        effects
    }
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

fn danger(key: &ObjectKey, old: Option<&Value>, new: Option<&Value>) -> Option<String> {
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
        (old, None) if old["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" => {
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
    Effects {
        changes: all.changes.into_iter().take(MOST_CHANGES).map(change).collect(),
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
        let all = Comparison::new(manifest("old"), manifest("new"), None).effects("shop");
        let effects = bounded(all, str::to_owned, str::to_owned);
        assert_eq!(effects.warnings, ["450 more objects change, which `evenkeel diff` shows"]);
        assert_eq!(effects.changes[0].paths[MOST_PATHS], "and 32 more");
        assert!(json!(effects).to_string().len() < 80_000);
    }
}
