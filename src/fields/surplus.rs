//! Fields that an upgrade must remove, and that an apply alone would leave, because we aren't their only manager.
//!
//! An adoption, a restore or a replacement gives the chart's fields to another manager, and nobody holds a default.

use serde_json::Value;

use super::managers::{self, is_leaf};
use super::path::Path;
use super::sets::{self, Field, holds, named};
use super::values::covers;
use crate::manifest::{ObjectKey, items, text};

/// Maps whose keys are anyone's to add.
const OPEN_MAPS: [&str; 7] =
    ["f:metadata", "f:labels", "f:annotations", "f:data", "f:binaryData", "f:limits", "f:requests"];

/// One earlier manifest of an object, beside the present one.
pub struct Change<'a> {
    pub earlier: &'a Value,
    pub wanted: &'a Value,
    /// Whether `earlier` is known to have been applied. If not, a field with another value never was the chart's.
    pub was_applied: bool,
    /// The fields that are others' to set now, and those that were so in `earlier`.
    pub ceded: &'a [Path],
    pub once_ceded: &'a [Path],
}

impl Change<'_> {
    /// The fields of `live` that `earlier` set and `wanted` doesn't, and the defaults that followed from `earlier`.
    pub fn leftovers(&self, live: &Value) -> Vec<Field> {
        let mut search = Search { change: self, live, key: ObjectKey::of(live), found: Vec::new() };
        search.walk(&Field::new(), self.earlier, self.wanted, live, &sets::of_everyone(live));
        search.found
    }
}

struct Search<'a> {
    change: &'a Change<'a>,
    live: &'a Value,
    key: ObjectKey,
    found: Vec<Field>,
}

impl Search<'_> {
    /// `was`, `is`, `found` and `set` are the parts at `field` of the two manifests, the live object and its managers.
    fn walk(&mut self, field: &Field, was: &Value, is: &Value, found: &Value, set: &Value) {
        let ceded = || self.change.ceded.iter().chain(self.change.once_ceded);
        if ceded().any(|path| self.leads_to(path, found)) {
            return;
        }
        if is.is_null() {
            let is_item = field.last().is_some_and(|step| !step.starts_with("f:"));
            let has_ceded = || ceded().any(|path| path.parents().any(|parent| self.leads_to(&parent, found)));
            if is_item || !has_ceded() && !self.has_additions(field, was, found, set) {
                let is_scaled = self.others(field).any(|entry| entry["subresource"] == "scale");
                if !is_scaled && (self.change.was_applied || covers(was, found)) {
                    self.found.push(field.clone());
                }
                return;
            }
        }
        for (name, inner) in found.as_object().into_iter().flatten().filter(|_| !is_leaf(set)) {
            let is_stale = || is[name].is_null() && self.is_stale_default(field, name, was, is, found);
            if field.is_empty() && name == "status" {
            } else if !was[name].is_null() {
                self.walk(&named(field, name), &was[name], &is[name], inner, &set[format!("f:{name}")]);
            } else if is_stale() && !self.change.ceded.iter().any(|path| self.leads_to(path, inner)) {
                self.found.push(named(field, name));
            }
        }
        if self.key.group == "apps" && *field == ["f:spec"] {
            for name in ["strategy", "updateStrategy"].into_iter().filter(|name| stops_rolling(&was[name], &is[name])) {
                let tuning = named(&named(field, name), "rollingUpdate");
                self.found.extend((!found[name]["rollingUpdate"].is_null()).then_some(tuning));
            }
        }
        for (step, set) in set.as_object().into_iter().flatten().filter(|_| found.is_array()) {
            if let Some((was, found)) = item(step, was).zip(item(step, found)) {
                self.walk(&sets::child(field, step), was, item(step, is).unwrap_or(&Value::Null), found, set);
            }
        }
    }

    /// Paths name an item in more than one way, so they are compared by where they lead.
    fn leads_to(&self, path: &Path, part: &Value) -> bool {
        path.get(self.live).is_some_and(|end| std::ptr::eq(end, part))
    }

    fn others<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a Value> {
        managers::entries(self.live).iter().filter(|entry| !managers::is_ours(entry) && holds(entry, field))
    }

    /// Whether someone has chosen the field `name` of a map. Whoever wrote the chart's fields there is also the manager
    /// of the defaults beside them, without having chosen those.
    fn is_chosen(&self, map: &Field, name: &str, was: &Value) -> bool {
        let charts: Vec<Field> = was.as_object().into_iter().flatten().map(|(name, _)| named(map, name)).collect();
        self.others(&named(map, name)).any(|entry| !charts.iter().any(|field| holds(entry, field)))
    }

    fn has_additions(&self, field: &Field, was: &Value, found: &Value, set: &Value) -> bool {
        let is_open = field.last().is_some_and(|step| OPEN_MAPS.contains(&step.as_str()));
        match found {
            _ if is_leaf(set) => false,
            Value::Object(map) => map.iter().any(|(name, inner)| match was.get(name) {
                Some(was) => self.has_additions(&named(field, name), was, inner, &set[format!("f:{name}")]),
                None => is_open || self.is_chosen(field, name, was),
            }),
            _ => set.as_object().into_iter().flatten().any(|(s, _)| item(s, found).is_some() && item(s, was).is_none()),
        }
    }

    /// Whether the server worked the field `name` of a map out from another field, which now changes. It does that only
    /// where the field is empty, so a fresh install would have another value.
    fn is_stale_default(&self, map: &Field, name: &str, was: &Value, is: &Value, found: &Value) -> bool {
        let is_template =
            ["", "apps", "batch"].contains(&self.key.group.as_str()) && map.iter().any(|step| step == "f:template");
        match name {
            // The server fills in each of these from the other, so one that stays brings the other back.
            "serviceAccount" | "serviceAccountName" if is_template => {
                let is_unclaimed = ["serviceAccount", "serviceAccountName"]
                    .iter()
                    .all(|name| !managers::entries(self.live).iter().any(|entry| holds(entry, &named(map, name))));
                account(is) != account(found) && (!account(was).is_empty() || is_unclaimed && !self.key.is_task())
                    || account(is) != account(was) && !account(is).is_empty()
            }
            "imagePullPolicy" if is_template => {
                let (old, new) = (pull_policy(was), pull_policy(is));
                old != new && found[name] == old && !self.is_chosen(map, name, was)
            }
            "policyTypes" if self.key.is("networking.k8s.io", "NetworkPolicy") => {
                let had_egress = !items(&was["egress"]).is_empty();
                had_egress == items(&is["egress"]).is_empty()
                    && items(&found[name])
                        .iter()
                        .map(text)
                        .eq(["Ingress"].into_iter().chain(had_egress.then_some("Egress")))
            }
            "rules" if self.key.is("rbac.authorization.k8s.io", "ClusterRole") => {
                !was["aggregationRule"].is_null() && is["aggregationRule"].is_null()
            }
            _ => false,
        }
    }
}

fn item<'a>(step: &str, list: &'a Value) -> Option<&'a Value> {
    list.get(sets::position(step, list)?)
}

/// Whether a workload changes to a strategy that has no `rollingUpdate`, which the server has filled in for the old one.
fn stops_rolling(was: &Value, is: &Value) -> bool {
    ["Recreate", "OnDelete"].contains(&text(&is["type"])) && was["type"] != is["type"] && is["rollingUpdate"].is_null()
}

fn account(pod: &Value) -> &str {
    Some(text(&pod["serviceAccountName"])).filter(|name| !name.is_empty()).unwrap_or(text(&pod["serviceAccount"]))
}

/// The server's default for a container's `imagePullPolicy`.
fn pull_policy(container: &Value) -> &'static str {
    let image = text(&container["image"]);
    let (name, has_digest) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    if tag.map_or(!has_digest, |tag| tag == "latest") { "Always" } else { "IfNotPresent" }
}
