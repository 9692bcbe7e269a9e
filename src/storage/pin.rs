//! The pin: what the operator must remember about a release. Helm's records can't hold it, because tenants can edit them.
//!
//! This is a stored format. A new field needs a default; any other change needs a new [`FORMAT`] and a migration.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::gzip::{pack, read_json};
use super::{HookOutput, migration};
use crate::api::Owner;
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::generated::{Kept, ReadBack, ReadBackKeys};
use crate::manifest::{ObjectKey, digest};
use crate::template::Chance;

const FORMAT: u32 = 2;

#[derive(Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    format: u32,
    pub owner: Owner,
    /// The shard that serves the release; empty for the process without one.
    pub shard: String,
    /// The release's target namespace, unless that is its storage namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_namespace: Option<String>,
    /// A digest of the address and the authority of the release's cluster. None for the operator's own, and until it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The Secret that held this pin under an earlier name, until that Secret is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The secret key with which the manifest hash digests the contents of Secrets.
    #[serde(with = "hex")]
    pub key: [u8; 32],
    /// The revisions that we made or accepted, oldest first.
    pub entries: Vec<Entry>,
    /// What the newest entry was rendered from.
    pub inputs: Inputs,
    /// The circumstances of that render.
    #[serde(rename = "pin")]
    pub render: RenderSnapshot,
    /// How far the newest entry, or the uninstall, has come.
    pub progress: Progress,
    /// Every object that may exist because of this release.
    pub inventory: BTreeMap<ObjectKey, Claim>,
    /// A digest of the `crds/` that were last applied, and of their policy.
    pub crds: String,
    /// When the latest revisions were made that no change of spec, chart or values caused.
    pub churn: Vec<Timestamp>,
    #[serde(default, skip_serializing_if = "Tries::is_empty")]
    pub tries: Tries,
    /// A digest of the `crds/` that the newest revision was begun with. They need no approval of their own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub admitted_crds: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<Planned>,
    /// How many plans the release has had. Each plan's id stands for its number, so no id is given twice.
    pub plans: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    pub hold_requests: HandledRequests,
    /// The uninstall that is under way although the resource stays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uninstalling: Option<Uninstalling>,
    /// The release whose place the next install takes. Such an install waits as an upgrade does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predecessor: Option<Predecessor>,
    /// This outlasts `progress`, because a hook may outlast its revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_hooks: Option<StartedHooks>,
}

/// The Jobs and Pods of hooks that may be running. Each is noted before it is created.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct StartedHooks {
    /// The [`Progress::run`] that they belong to.
    pub run: String,
    pub tasks: BTreeSet<ObjectKey>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub enum Predecessor {
    /// That release has made way for one install, which therefore waits for nothing more. This is a digest of that
    /// install's place and inputs.
    Replaced(String),
    /// This is the pin of a release whose records aren't where the resource now looks. It counts again if they turn up.
    Elsewhere(Box<Pin>),
}

impl Predecessor {
    pub fn replaced_by(place: &str, inputs: &Inputs) -> Self {
        Self::Replaced(digest(&(place, inputs)))
    }
}

/// The requests for a hold that have been acted on, so that one which Git or a backup puts back does nothing.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HandledRequests {
    /// The latest ids, oldest first.
    pub ids: Vec<String>,
    /// The commands take the time for an id. This is the latest such time that `ids` no longer has.
    pub forgotten_until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Uninstalling {
    pub cause: UninstallCause,
    /// The only objects that it may delete. None if it began under format 1, which kept no list.
    pub deletes: Option<BTreeSet<ObjectKey>>,
}

/// What a revision may delete. This is settled when it begins.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Deletions {
    pub pruned: BTreeSet<ObjectKey>,
    /// The objects that may be deleted and created again. None leaves that to the policy, as no plan had to list them.
    pub recreated: Option<BTreeSet<ObjectKey>>,
}

/// The plan that waits, with the randomness and the time of its render, so that it is applied as it was planned.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Planned {
    pub id: String,
    /// The digest of the changes that the id stands for.
    pub changes: String,
    #[serde(with = "hex")]
    pub seed: [u8; 32],
    pub clock: Timestamp,
    pub memo: BTreeMap<String, String>,
    /// A digest of each entry of `upgrades.after` that has proven the plan. Its stage may then move on to a newer version.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub proven_by: BTreeSet<String>,
}

/// A rollback that a person has asked for, and that lasts although the spec says otherwise.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    pub reason: String,
    /// The revision whose manifest is held, and that manifest's hash.
    pub to: u32,
    pub manifest_hash: String,
    /// The number that the next revision had when the hold began.
    pub since: u32,
    /// The digest of the spec when the hold began. None if the spec was invalid.
    pub spec: Option<String>,
    /// The cause of the revision that was undone. That cause stands again when the hold ends.
    pub undone: Cause,
    /// Whether the hold has ended, and its manifest has yet to be replaced.
    pub has_ended: bool,
}

/// The counter of failed tries.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tries {
    /// A digest of what the tries were of. With another, the count starts again.
    pub of: String,
    pub installs: u32,
    pub upgrades: u32,
    /// This also counts failed rollbacks, and failed tests that are ignored.
    pub all: u32,
    pub last: Option<FailedTry>,
    /// The requests that were last carried out.
    pub reset: String,
    pub forced: String,
    /// A request for a revision that waits at the gate.
    pub waiting_force: String,
    /// Whether the count started again on a failed install that was left running. No remedy uninstalls that release.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub spares_install: bool,
    /// Where revisions follow inputs, the tries of a hold's revision are counted apart, as they are no install or upgrade.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of_hold: Option<Box<Tries>>,
}

impl Tries {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedTry {
    pub action: Action,
    pub revision: u32,
    /// [`Inputs::chart`] of that try.
    pub chart: String,
    pub message: String,
    pub is_test: bool,
    /// When the try failed, or its remedy ended. The gap before the next try counts from here, so status shows the remedy.
    pub at: Timestamp,
    /// Whether the release has been uninstalled for it.
    pub is_uninstalled: bool,
    /// Whether the policy called for a remedy at the time. Without one, the revision was meant to be left running.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_remedy: bool,
}

impl FailedTry {
    pub fn new(action: Action, revision: u32, chart: String, message: String, at: Timestamp) -> Self {
        Self { action, revision, chart, message, is_test: false, at, is_uninstalled: false, has_remedy: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum UninstallCause {
    /// A revision has failed.
    Remedy,
    /// The resource asks for a chart of another name.
    OtherChart,
    /// The resource asks for a release of another name, or in another namespace.
    Moved,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub revision: u32,
    #[serde(rename = "reason")]
    pub cause: Cause,
    pub action: Action,
    pub generation: i64,
    pub manifest_hash: String,
    /// [`super::Record::digest`] of the record as we wrote or accepted it.
    pub record_digest: String,
    pub chart_version: String,
    pub at: Timestamp,
    pub summary: String,
    pub secrecy: Secrecy,
    /// The revision whose content this one repeats.
    pub copy_of: Option<u32>,
    /// Whether the revision was applied whole, and has not failed its probation since.
    pub succeeded: bool,
    /// Whether the next revision came while this one was unready on probation, or before it had ever been ready.
    pub unproven: bool,
    /// The start of the message with which the revision last failed, unless it has succeeded since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Whether only the live objects have vouched for this revision of someone else's. Its hooks are then never run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unvouched_hooks: bool,
    /// [`Inputs::spec`] of the revision, or of the one that it repeats. It is kept only where revisions follow inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
    #[serde(default, skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
}

/// What a revision was made of, and who let it through. The fields are those of a [`HistoryEntry`](crate::api::status::HistoryEntry).
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Provenance {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_digests: Option<String>,
    /// Whether only values from Secrets set it apart from the revision before. Status doesn't show this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_rotation: bool,
}

impl Provenance {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The words to add to a description of the revision.
    pub fn approval(&self) -> String {
        self.approved_by.as_ref().map(|name| format!(", approved by {name}")).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Action {
    Install,
    Upgrade,
    Rollback,
    Delete,
}

impl Action {
    /// The word in this action's hook events.
    pub fn word(self) -> &'static str {
        match self {
            Self::Install => "install",
            Self::Upgrade => "upgrade",
            Self::Rollback => "rollback",
            Self::Delete => "delete",
        }
    }
}

/// Which parts of a revision may have come from Secrets, besides the Secrets that it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Secrecy {
    #[default]
    Nothing,
    /// The revision's values.
    Values,
    /// Any field: the chart looked up someone else's Secret.
    Anything,
}

/// Digests of what a render starts from.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Inputs {
    /// The spec's `chart`, `values` and `valuesFrom`.
    pub spec: String,
    pub redeploy: String,
    /// The values, with references resolved.
    pub values: String,
    /// The chart's files. Under an input rule this is no digest, but `NAME@VERSION`.
    pub chart: String,
}

impl Inputs {
    /// What stands for the chart where revisions follow inputs, and not renders.
    pub fn named(name: &str, version: &str) -> String {
        format!("{name}@{version}")
    }

    /// The parts of a chart that is [`Self::named`].
    pub fn name_and_version(&self) -> (&str, &str) {
        self.chart.rsplit_once('@').unwrap_or_default()
    }
}

/// The circumstances of a render. With the same inputs and the same cluster they give the same manifest.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RenderSnapshot {
    #[serde(with = "hex")]
    pub seed: [u8; 32],
    pub clock: Timestamp,
    /// Generated keys, certificates and password hashes, which are slow to make again.
    pub memo: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Kept::is_empty")]
    pub kept: Kept,
    /// None if the render was made under format 1, which didn't find that out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_back: Option<ReadBack>,
    #[serde(default, skip_serializing_if = "RenderRules::are_first")]
    pub rules: RenderRules,
    pub revision: u32,
    pub is_upgrade: bool,
    /// What `lookup` saw of the release's own objects; null where there was none.
    pub own_objects: BTreeMap<ObjectKey, Value>,
    /// A digest of what each lookup saw of other objects, to name the one that changed.
    pub lookups: BTreeMap<String, String>,
    pub kube_version: String,
    pub api_versions: BTreeSet<String>,
    /// The entries of `.Capabilities.APIVersions` that the release's own CRDs provide.
    pub own_apis: BTreeSet<String>,
    /// The hash of that render. It isn't the deployed hash after an adoption or a rollback.
    pub hash: String,
}

/// The number of the rules that a render was made by. It is repeated by the same rules, so that a correction to them changes
/// no release before its next upgrade.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
pub struct RenderRules(u32);

impl RenderRules {
    pub const LATEST: Self = Self(1);

    fn are_first(&self) -> bool {
        self.0 == 0
    }

    /// Whether a kind may respell its values.
    pub fn respells_values(self) -> bool {
        self.0 >= 1
    }

    /// Whether an integer that the parser of `--set` has made reaches the chart as one.
    pub fn keeps_parsed_integers(self) -> bool {
        self.0 >= 1
    }

    /// Whether a document that is rewritten keeps the line end of a block of text that it ends in.
    pub fn keeps_last_line_end(self) -> bool {
        self.0 >= 1
    }
}

impl RenderSnapshot {
    pub fn chance(&self) -> Chance {
        Chance { seed: self.seed, now: self.clock, memo: self.memo.clone(), kept: self.kept.results.clone() }
    }

    /// Whether a render has been made. If not, the seed is no secret.
    pub fn exists(&self) -> bool {
        !self.hash.is_empty()
    }

    /// The Secrets of the release that `lookup` was asked for.
    pub fn looked_up_secrets(&self) -> impl Iterator<Item = (&ObjectKey, &Value)> {
        self.own_objects.iter().filter(|(key, _)| key.is_secret())
    }

    /// Whether the release's Secrets may hold a generated value.
    pub fn may_generate(&self) -> bool {
        self.exists() && self.kept.calls.as_deref() != Some("") || self.looked_up_secrets().next().is_some()
    }

    /// Which keys of an object keep their live values. None if no key does.
    pub fn read_back_keys(&self, key: &ObjectKey) -> Option<ReadBackKeys<'_>> {
        let keys = match &self.read_back {
            Some(known) => Some(known.get(key)?),
            None if key.is_secret() && self.own_objects.contains_key(key) => None,
            None => return None,
        };
        Some(ReadBackKeys { keys, seen: None })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// The id that marks the hook objects of this run. A failed hook changes it, so that a retry makes new objects.
    pub run: String,
    pub hooks: Vec<HookRun>,
    /// The hook events that are over, clean-up included.
    pub events: BTreeSet<String>,
    pub uninstalling: bool,
    /// The message of the last failure.
    pub failure: Option<String>,
    /// Set while workloads that don't roll out by this time would cause a rollback.
    pub probation: Option<Timestamp>,
    /// Whether a probation has ended without a rollback, so that no other may begin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub proven: bool,
    /// Why the wanted state was rolled back. It isn't tried again until an input changes.
    pub given_up: Option<String>,
    /// The objects that this revision has set out to replace, because an immutable field changes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub replacements: BTreeMap<ObjectKey, Replacement>,
    /// The objects that didn't exist before this revision. They are kept only if its failure is to delete them again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub created: BTreeSet<ObjectKey>,
    /// Since when this try of the revision has been waiting for its objects to be ready.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestResult>,
    /// None if the revision began under format 1, which kept no list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletions: Option<Deletions>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum TestResult {
    Passed,
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Replacement {
    /// The old object may be gone, and only its successor may take its place.
    Begun,
    /// The successor was refused. The old object comes back, and this revision doesn't delete it again.
    Undone,
    /// The revision's plan didn't say that the object is deleted, so that takes another plan.
    Unplanned,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct HookRun {
    pub event: String,
    /// The index in the record's hooks.
    pub hook: usize,
    pub started: Timestamp,
    pub completed: Timestamp,
    pub succeeded: bool,
    /// Only a run that has failed keeps its output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<HookOutput>,
}

/// Why an object is in the inventory.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Claim {
    /// A revision of ours holds it.
    Held,
    /// A revision dropped it, and left it in place. The next change of spec, chart or values prunes it, unless it is spared again.
    Spared,
    /// Only someone else's record lists it, and a record can be forged.
    Alleged,
}

impl Pin {
    pub fn new(owner: Owner, shard: String) -> Self {
        Self {
            format: FORMAT,
            owner,
            shard,
            target_namespace: None,
            cluster: None,
            moved_from: None,
            key: Chance::fresh().seed,
            entries: Vec::new(),
            inputs: Inputs::default(),
            render: RenderSnapshot::default(),
            progress: Progress::default(),
            inventory: BTreeMap::new(),
            crds: String::new(),
            churn: Vec::new(),
            tries: Tries::default(),
            admitted_crds: String::new(),
            planned: None,
            plans: 0,
            hold: None,
            hold_requests: HandledRequests::default(),
            uninstalling: None,
            predecessor: None,
            started_hooks: None,
        }
    }

    /// The hold that is in force, if there is one.
    pub fn active_hold(&self) -> Option<&Hold> {
        self.hold.as_ref().filter(|hold| !hold.has_ended)
    }

    pub fn entry(&self, revision: u32) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.revision == revision)
    }

    /// The revision to roll the newest back to. One that finished its probation is preferred.
    pub fn last_good(&self) -> Option<&Entry> {
        let mut succeeded = self.entries.iter().rev().skip(1).filter(|entry| entry.succeeded);
        succeeded.clone().find(|entry| !entry.unproven).or_else(|| succeeded.next())
    }

    pub fn encode(&self) -> std::io::Result<Vec<u8>> {
        pack(&serde_json::to_vec(self)?, &[])
    }

    /// Returns None for a damaged pin, which counts as lost. A pin from a later version of the operator is an error,
    /// so that it isn't overwritten.
    pub fn decode(stored: &[u8]) -> Result<Option<Self>, Failure> {
        if let Some(pin) = read_json::<Self>(stored)?.filter(|pin| pin.format == FORMAT) {
            return Ok(Some(pin));
        }
        let Some(other) = read_json::<Value>(stored)? else { return Ok(None) };
        match other["format"].as_u64() {
            Some(1) => Ok(migration::from_format_1(other).and_then(|pin| serde_json::from_value(pin).ok())),
            Some(format) if format > FORMAT.into() => {
                let problem = format!("it has format {format}, and this version of the operator reads up to {FORMAT}");
                Err(Failure::new(Reason::UnknownFormat, problem))
            }
            _ => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn decoded(stored: &Value) -> Value {
        json!(Pin::decode(&pack(stored.to_string().as_bytes(), &[]).unwrap()).unwrap().unwrap())
    }

    fn format_1() -> Value {
        serde_json::from_str(include_str!("pin-format-1.json")).unwrap()
    }

    #[test]
    fn format_1_opens_whole() {
        let mut expected = format_1();
        let changed = json!({"format": 2, "plans": 0, "progress": {"failure": "Job/migrate failed"}});
        json_patch::merge(&mut expected, &changed);
        expected["holdRequests"] = json!({"ids": [], "forgottenUntil": null});
        assert_eq!(decoded(&format_1()), expected);
    }

    #[test]
    fn the_counters_the_plan_and_the_requests_of_format_1_are_migrated() {
        let mut stored = format_1();
        let time = "2026-01-02T03:04:05Z";
        let planned = json!({"id": "abc", "seed": "03".repeat(32), "clock": time, "memo": {"draw": "key"}});
        let added = json!({
            "progress": {"refusals": {"round": "r", "count": 3}}, "planned": planned, "holdRequest": time,
            "tries": {"forced": "now", "uninstalling": "OtherChart"},
        });
        json_patch::merge(&mut stored, &added);
        let pin: Pin = serde_json::from_value(decoded(&stored)).unwrap();
        let Tries { of, upgrades, all, last, forced, .. } = pin.tries;
        assert_eq!((&*of, upgrades, all, &*forced), ("r", 3, 3, "now"));
        assert_eq!(last.unwrap().message, "Job/migrate failed");
        assert_eq!(pin.uninstalling, Some(Uninstalling { cause: UninstallCause::OtherChart, deletes: None }));
        assert_eq!(pin.planned.unwrap().seed, [3; 32]);
        assert_eq!(json!(pin.hold_requests), json!({"ids": [time], "forgottenUntil": time}));
    }

    #[test]
    fn format_2_opens_whole() {
        let stored: Value = serde_json::from_str(include_str!("pin-format-2.json")).unwrap();
        assert_eq!(decoded(&stored), stored);
    }

    #[test]
    fn a_later_format_is_refused_and_a_damaged_one_counts_as_lost() {
        let later = pack(json!({"format": FORMAT + 1}).to_string().as_bytes(), &[]).unwrap();
        assert!(Pin::decode(&later).err().unwrap().message.contains("format 3"));
        assert!(Pin::decode(b"junk").unwrap().is_none());
    }
}
