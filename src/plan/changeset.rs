//! All that a step will do. A plan's id stands for this, `diff` shows it, and nothing else is deleted.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Stored, history, hooks};
use crate::api::ReleaseId;
use crate::api::actions::ActionPolicy;
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::manifest::{ObjectKey, digest, is_kept, text};
use crate::message::{ValueFree, value_free};
use crate::objects::{self, Object};
use crate::storage::{Action, Claim, Pin, Predecessor, Record, RecordHook};

#[derive(Clone, Default, Serialize)]
pub struct Changes {
    /// The storage namespace, name and target namespace of the release that is installed or upgraded.
    pub place: String,
    /// The cluster that it is in, unless the resource's release has been there so far.
    pub new_cluster: Option<String>,
    /// The revision that the changes start from.
    pub base: Option<u32>,
    /// The earlier release that makes way.
    pub uninstall: Option<Uninstall>,
    /// Whether that release goes only once the revision is applied.
    pub uninstalls_last: bool,
    /// The hash of the manifest and the hooks that are applied. None if there is no revision.
    pub manifest_hash: Option<String>,
    /// The digest of the `crds/` that are applied.
    pub crds: String,
    /// The hooks that run, in order.
    pub hooks: Vec<String>,
    pub deletes: BTreeSet<ObjectKey>,
    /// The objects that the manifest no longer has, and that stay.
    pub leaves: BTreeSet<ObjectKey>,
    /// The objects that stay, and stay the release's, although the revision's cause would delete them. `leaves` lacks those
    /// that an earlier revision has left.
    pub spares: BTreeMap<ObjectKey, Spared>,
    /// Whether a StatefulSet that is deleted leaves its claims, whatever its own policy says.
    pub keeps_claims: bool,
    /// The objects that are no longer the release's to delete, most often because they have become hooks or moved to `crds/`.
    pub gives_up: BTreeSet<ObjectKey>,
    /// The objects that are deleted and created again. None leaves that to the policy, as no plan has to list them.
    pub recreates: Option<BTreeSet<ObjectKey>>,
}

/// Why an object is not deleted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Spared {
    /// It is a volume, a claim to one, or the namespace of such a claim.
    Data,
    /// The chart has changed under the same version, and may be in the middle of being copied.
    SameVersion,
}

impl Spared {
    /// Says that `key` stays, and why.
    pub fn notice(self, key: &ObjectKey) -> ValueFree {
        let why = match self {
            Self::Data => "it holds data, and volumeClaims is Keep",
            Self::SameVersion => "the chart has changed under the same version",
        };
        value_free!("{} is left alone: {}", key, why)
    }
}

/// What an uninstall is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The resource is deleted.
    ResourceGoes,
    /// The release is remedied, or makes way for another.
    ResourceStays,
}

#[derive(Clone, Serialize)]
pub struct Uninstall {
    /// The release's cluster goes by the name of a Secret, which may change, so the digest leaves this out.
    #[serde(skip)]
    pub release: ReleaseId,
    #[serde(skip)]
    pub ending: Ending,
    /// As [`Changes::keeps_claims`].
    pub keeps_claims: bool,
    pub hooks: Vec<String>,
    pub deletes: BTreeMap<ObjectKey, Claim>,
    /// The objects that the chart asks to keep, and those of `spares` that no revision has left before.
    pub leaves: Vec<ObjectKey>,
    /// The objects that stay for their [data](Spared::Data), and that pass to the resource's next release.
    pub spares: BTreeSet<ObjectKey>,
}

/// The revision that is to be made, or finished.
pub struct Next<'a> {
    pub cause: Cause,
    pub action: Action,
    pub record: &'a Record,
    pub manifest_hash: &'a str,
    pub objects: &'a BTreeSet<ObjectKey>,
    /// What its chart holds as hooks or under `crds/`.
    pub elsewhere: BTreeSet<ObjectKey>,
    /// Whether that is known of the chart's subcharts too, which a record doesn't have.
    pub knows_subcharts: bool,
    /// The objects that earlier revisions ask to keep.
    pub kept: BTreeSet<ObjectKey>,
    /// Whether its cause is a local chart that has changed under the same version.
    pub is_edit: bool,
}

impl Changes {
    /// The changes of a step that applies the `crds/` with this digest, and nothing else so far.
    pub fn new(stored: &Stored, place: &str, crds: &str) -> Self {
        let pin = &stored.pin;
        // Undoing someone else's revision leaves a plan as it was.
        let base = pin.entries.iter().rfind(|entry| entry.cause != Cause::Reverted).or(stored.last());
        let is_elsewhere =
            matches!(&pin.predecessor, Some(Predecessor::Elsewhere(former)) if former.cluster != pin.cluster);
        Self {
            place: place.into(),
            new_cluster: is_elsewhere.then(|| pin.cluster.clone().unwrap_or_default()),
            base: base.map(|entry| entry.revision).or(stored.newest().map(|head| head.revision)),
            crds: crds.into(),
            ..Self::default()
        }
    }

    pub fn with_revision(mut self, stored: &Stored, next: &Next, action: ActionPolicy, policy: &Policy) -> Self {
        self.manifest_hash = Some(next.manifest_hash.into());
        self.hooks = hooks_of(next.record, next.action, action, policy);
        if policy.tests.enable && next.action != Action::Rollback {
            let tests = hooks::of_event(next.record, hooks::TEST, policy.actions.test, policy);
            self.hooks.extend(tests.into_iter().map(|(_, hook)| title(hook)));
        }
        self.keeps_claims = policy.keeps_claims();
        let is_elsewhere = is_among(&next.elsewhere);
        let data = KeptData::among(stored.pin.inventory.keys().chain(next.objects), policy);
        for key in dropped(&stored.pin, next.objects) {
            let claim = stored.pin.inventory.get(&key).copied().unwrap_or(Claim::Held);
            if is_elsewhere(&key) {
                self.gives_up.insert(key);
            } else if key.is_crd() && !next.knows_subcharts {
                self.gives_up.insert(key.clone());
                self.leaves.insert(key);
            } else if next.kept.contains(&key) {
                self.leaves.insert(key);
            } else if data.contains(&key) {
                self.spare(key, claim, Spared::Data);
            } else if next.is_edit {
                self.spare(key, claim, Spared::SameVersion);
            } else if history::claim_after(claim, next.cause) == Claim::Spared {
                self.leaves.insert(key);
            } else {
                self.deletes.insert(key);
            }
        }
        self
    }

    /// An object that only someone else's record lists is left, but doesn't become the release's by that.
    fn spare(&mut self, key: ObjectKey, claim: Claim, why: Spared) {
        if claim != Claim::Spared {
            self.leaves.insert(key.clone());
        }
        if claim != Claim::Alleged {
            self.spares.insert(key, why);
        }
    }

    /// The objects that this revision is the first to spare.
    pub fn newly_spared(&self) -> Vec<(ObjectKey, Spared)> {
        self.leaves.iter().filter_map(|key| Some((key.clone(), *self.spares.get(key)?))).collect()
    }

    /// Narrows the changes of a revision that is finished or repeated to those that have passed the gate.
    pub fn narrow(&mut self, stored: &Stored, is_same_revision: bool, policy: &Policy) {
        if let Some(begun) = stored.pin.progress.deletions.as_ref().filter(|_| is_same_revision) {
            self.deletes.retain(|key| begun.pruned.contains(key));
            self.recreates.clone_from(&begun.recreated);
        }
        // Where revisions follow inputs, other `crds/` are no change of their own, and wait for the next plan.
        let is_guarded = policy.follows_inputs() && policy.upgrades.are_restricted() && stored.was_installed();
        if is_guarded && self.crds != stored.pin.admitted_crds {
            self.crds.clear();
        }
    }

    pub fn digest(&self) -> String {
        digest(self)
    }
}

impl Uninstall {
    /// `newest` are the objects of the newest record. While the resource stays, an uninstall that has begun deletes no more
    /// than it set out to.
    pub fn of(stored: &Stored, id: &ReleaseId, newest: &[Object], policy: &Policy, ending: Ending) -> Self {
        let mut deletes = stored.pin.inventory.clone();
        let mut leaves = Vec::new();
        // With no pin, the record is all that there is to go by, as in an adoption.
        let claim = if stored.last().is_none() { Claim::Held } else { Claim::Alleged };
        for Object { key, body } in newest {
            if is_kept(body) {
                deletes.remove(key);
                leaves.push(key.clone());
            } else {
                deletes.entry(key.clone()).or_insert(claim);
            }
        }
        let mut spares = BTreeSet::new();
        if ending == Ending::ResourceStays {
            let data = KeptData::among(deletes.keys().chain(&leaves), policy);
            for (key, claim) in deletes.extract_if(.., |key, _| data.contains(key)) {
                if claim != Claim::Spared {
                    leaves.push(key.clone());
                }
                if claim != Claim::Alleged {
                    spares.insert(key);
                }
            }
            if let Some(begun) = stored.pin.uninstalling.as_ref().and_then(|begun| begun.deletes.as_ref()) {
                deletes.retain(|key, _| begun.contains(key));
            }
        }
        let record = stored.record_with_delete_hooks();
        let hooks = record.map(|record| hooks_of(record, Action::Delete, policy.actions.uninstall, policy));
        let keeps_claims = ending == Ending::ResourceStays && policy.keeps_claims();
        Self { release: id.clone(), ending, keeps_claims, hooks: hooks.unwrap_or_default(), deletes, leaves, spares }
    }
}

/// The objects that only the deletion of the resource may delete: volumes, their claims, and the namespaces of those claims.
pub struct KeptData {
    keeps_claims: bool,
    namespaces: BTreeSet<String>,
}

impl KeptData {
    /// `all` are the release's objects.
    pub fn among<'a>(all: impl Iterator<Item = &'a ObjectKey>, policy: &Policy) -> Self {
        let namespaces = all.filter(|key| key.is_volume()).map(|key| key.namespace.clone()).collect();
        Self { keeps_claims: policy.keeps_claims(), namespaces }
    }

    pub fn contains(&self, key: &ObjectKey) -> bool {
        self.keeps_claims && (key.is_volume() || key.is("", "Namespace") && self.namespaces.contains(&key.name))
    }
}

/// A test for being one of `keys`. While discovery doesn't know a kind, its objects are taken to be namespaced, so one
/// object may have two keys.
pub(super) fn is_among(keys: &BTreeSet<ObjectKey>) -> impl Fn(&ObjectKey) -> bool {
    let unplaced = |key: &ObjectKey| ObjectKey { namespace: String::new(), ..key.clone() };
    let anywhere: BTreeSet<ObjectKey> = keys.iter().map(unplaced).collect();
    move |key| keys.contains(key) || anywhere.contains(key) || keys.contains(&unplaced(key))
}

/// The objects of earlier revisions that a manifest of `wanted` lacks.
pub fn dropped(pin: &Pin, wanted: &BTreeSet<ObjectKey>) -> Vec<ObjectKey> {
    let is_wanted = is_among(wanted);
    pin.inventory.keys().filter(|key| !is_wanted(key)).cloned().collect()
}

fn hooks_of(record: &Record, action: Action, options: ActionPolicy, policy: &Policy) -> Vec<String> {
    let events = ["pre", "post"].map(|when| format!("{when}-{}", action.word()));
    let hooks = events.iter().flat_map(|event| hooks::of_event(record, event, options, policy));
    hooks.map(|(_, hook)| title(hook)).collect()
}

/// A hook with only a `generateName` goes by that.
fn title(hook: &RecordHook) -> String {
    if !hook.name.is_empty() {
        return format!("{}/{}", hook.kind, hook.name);
    }
    let documents = objects::hooks::documents(hook, "").unwrap_or_default();
    format!("{}/{}", hook.kind, documents.first().map_or("", |first| text(&first["metadata"]["generateName"])))
}
