//! What is known of a release's live objects, and which of them need to be checked again.

use crate::plan::effects::keeps_pods_running;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::Instant;

use super::object::{Check, Checked, Checker, Drift, SeenAs};
use super::pods::Pods;
use crate::cluster::Catalog;
use crate::failure::Failure;
use crate::fields::hash_of;
use crate::manifest::ObjectKey;
use crate::objects::health::Health;
use crate::objects::tracker::Tracked;
use crate::objects::{IN_FLIGHT, Object};
use crate::plan::backoff::Backoff;
use crate::plan::fights::Fights;
use crate::plan::pods::Replacing;
use crate::plan::probation::Uptime;
use crate::plan::status::ObjectReport;
use crate::plan::{self, State, Stored};
use crate::reconcile::Release;
use crate::storage::{Entry, RenderSnapshot};

/// The keys and the values are boxed, because a node of the map has room for eleven of each, however few a release has.
type CheckedObjects = BTreeMap<Box<ObjectKey>, Box<Checked>>;

pub struct Monitor {
    tracked: Arc<Tracked>,
    /// The result of the last check of each deployed object.
    checked: CheckedObjects,
    /// A hash of the manifest and the policy that the objects were checked against.
    basis: u64,
    applying: Option<Applying>,
    fights: Fights,
    /// The objects that a repair has deleted and had to put back. It doesn't try again before the next revision.
    put_back: HashSet<ObjectKey>,
    pub pods: Pods,
    /// See [`Uptime::ready_since`].
    ready_since: Option<Timestamp>,
}

/// The revision that is being applied, and its objects so far.
struct Applying {
    revision: u32,
    began: Timestamp,
    applied: CheckedObjects,
}

impl Applying {
    fn is_of(&self, entry: &Entry) -> bool {
        self.revision == entry.revision && self.began == entry.at
    }
}

/// A revision, with the objects of its stored manifest.
struct Manifest<'a> {
    entry: &'a Entry,
    objects: Vec<Object>,
}

impl Monitor {
    pub fn new(tracked: Arc<Tracked>, pods: Pods) -> Self {
        let (fights, put_back) = Default::default();
        Self { tracked, checked: BTreeMap::new(), basis: 0, applying: None, fights, put_back, pods, ready_since: None }
    }

    pub fn tracked(&self) -> &Tracked {
        &self.tracked
    }

    pub fn has_objects(&self) -> bool {
        !self.checked.is_empty()
    }

    /// Whether any object has changed since it was last checked, apart from its status.
    pub fn any_has_changed(&self) -> bool {
        self.checked.keys().any(|key| self.has_changed(key))
    }

    /// Whether an object has been seen, and is now known to be deleted.
    pub fn is_gone(&self, key: &ObjectKey) -> bool {
        self.tracked.seen(key).is_some_and(|seen| seen.fingerprint.is_none())
    }

    /// The times at which a refused repair is tried again, a contested field is checked, or Pods are looked at.
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        let retries = self.checked.values().filter_map(|checked| Some(checked.backoff?.due));
        retries.chain(self.fights.due_times()).chain(self.pods.due_times())
    }

    /// The objects that aren't ready, each with what is wrong.
    pub fn unready(&self, requires_pods: bool) -> Vec<String> {
        let complaint = |key: &ObjectKey| self.own_complaint(key, requires_pods).or_else(|| self.pods.complaint(key));
        self.checked.keys().filter_map(|key| Some(format!("{key} {}", complaint(key)?))).collect()
    }

    /// What is wrong with an object by its own status.
    fn own_complaint(&self, key: &ObjectKey, requires_pods: bool) -> Option<&'static str> {
        match self.health(key) {
            Some(Health::Idle) if requires_pods => Some("has no Pod scheduled"),
            Some(health) => health.complaint(),
            None => (!self.checked.get(key)?.may_be_absent).then_some("is missing"),
        }
    }

    /// Takes in the present state of the workloads' Pods, and deletes those that hold up a StatefulSet.
    pub async fn attend_to_pods(&mut self, release: &Release<'_>, stored: &Stored, was_ever_ready: bool) {
        self.pods.is_on_probation = stored.pin.progress.probation.is_some();
        self.pods.replacing = Replacing::of(stored, &release.desired.policy, was_ever_ready);
        self.pods.follow(|| release.scope.api.clone());
        Box::pin(self.pods.replace_stuck(release)).await;
    }

    /// Notes whether the objects are ready now, and says how they have fared.
    pub fn uptime(&mut self, requires_pods: bool, now: Timestamp) -> Uptime {
        let is_ready = self.checked.keys().all(|key| self.own_complaint(key, requires_pods).is_none());
        let uptime = self.pods.uptime(is_ready.then(|| self.ready_since.unwrap_or(now)));
        self.ready_since = uptime.ready_since;
        uptime
    }

    /// The objects that the release waits for, each with its fingerprint. In the middle of a revision those are its hooks.
    pub fn awaited(&self, is_in_revision: bool) -> Vec<(ObjectKey, u64)> {
        let mut unready = self.tracked.unready();
        let crashing = self.tracked.existing(|key| self.pods.complaint(key).is_some());
        let between_crashes = crashing.into_iter().filter(|(_, seen)| seen.health.complaint().is_none());
        unready.extend(between_crashes.filter_map(|(key, seen)| Some((key, seen.fingerprint?))));
        unready.retain(|(key, _)| if is_in_revision { key.is_task() } else { self.checked.contains_key(key) });
        unready
    }

    pub fn report(&self, requires_pods: bool) -> ObjectReport {
        let contested = self.fights.contested().map(|(key, field, rival)| match field {
            "" => format!("{key} keeps being deleted"),
            _ => format!("{key} {field} keeps being changed by {rival}"),
        });
        let drifted = || self.checked.values().filter_map(|checked| checked.drift.as_ref());
        ObjectReport {
            unready: self.unready(requires_pods),
            unobserved: self.checked.keys().filter(|key| self.health(key) == Some(Health::Unobserved)).count(),
            stuck_pods: self.pods.left_stuck(),
            drifted: drifted().map(|drift| drift.message.clone()).collect(),
            drifted_value_free: drifted().map(|drift| drift.value_free.clone()).collect(),
            contested: contested.collect(),
            shared: self.checked.values().filter_map(|checked| checked.shared.clone()).collect(),
            ..ObjectReport::default()
        }
    }

    /// Stops looking after the objects.
    pub fn stop(&mut self) {
        self.checked.clear();
    }

    /// Whether the revision of `entry` has applied this object already.
    pub fn is_applied(&self, entry: &Entry, key: &ObjectKey) -> bool {
        self.applying.as_ref().is_some_and(|applying| applying.is_of(entry) && applying.applied.contains_key(key))
    }

    /// Has the next try of a revision apply every object again.
    pub fn forget_applied(&mut self) {
        self.applying = None;
    }

    pub fn note_applied(&mut self, entry: &Entry, key: &ObjectKey, checked: Checked) {
        self.applying.take_if(|applying| !applying.is_of(entry));
        let first = || Applying { revision: entry.revision, began: entry.at, applied: BTreeMap::new() };
        self.applying.get_or_insert_with(first).applied.insert(key.clone().into(), checked.into());
    }

    /// Starts from what a revision has just applied, so that none of it has to be read again.
    pub async fn follow_applied(
        &mut self,
        release: &Release<'_>,
        entry: &Entry,
        objects: &[Object],
    ) -> Result<(), Failure> {
        let catalog = release.scope.catalog().await?;
        let of_this = self.applying.take().filter(|applying| applying.is_of(entry));
        let mut applied = of_this.map(|applying| applying.applied).unwrap_or_default();
        self.checked = objects
            .iter()
            .map(|object| (object.key.clone().into(), applied.remove(&object.key).unwrap_or_default()))
            .collect();
        self.basis = basis(release, entry, false);
        self.follow_only(&catalog, objects, None);
        self.fights.revised();
        self.put_back.clear();
        self.pods.replacing = Replacing::Carefully;
        self.ready_since = None;
        Ok(())
    }

    /// Checks the objects that need it, and repairs them as the policy says. `obstacle` is never created again. Fails only if
    /// the server couldn't say what is there.
    pub async fn repair(
        &mut self,
        release: &Release<'_>,
        stored: &Stored,
        obstacle: Option<&ObjectKey>,
    ) -> Result<(), Failure> {
        self.fights.expire(Instant::now());
        let policy = &release.desired.policy;
        let follows_only_health = plan::repair::follows_only_health(policy);
        if follows_only_health && (stored.state() != State::Deployed || plan::testing::are_due(stored, policy)) {
            self.checked.clear();
            return Ok(());
        }
        let (kept, attempt) = plan::repair::revisions(stored).unzip();
        let Some(mut kept) = manifest(release, stored, kept).await? else {
            self.checked.clear();
            return Ok(());
        };
        if follows_only_health {
            kept.objects.retain(|object| keeps_pods_running(&object.key));
        }
        let attempt = manifest(release, stored, attempt.flatten()).await?;
        let is_partly_applied = attempt.is_some() && !plan::repair::is_untouched_since(&stored.pin, kept.entry);
        let (catalog, basis) = (release.scope.catalog().await?, basis(release, kept.entry, is_partly_applied));
        if std::mem::replace(&mut self.basis, basis) != basis {
            self.checked.clear();
        }
        // An object's key changes when discovery learns that its kind has no namespace.
        let keys: HashSet<_> = kept.objects.iter().map(|object| &object.key).collect();
        self.checked.retain(|key, _| keys.contains(&**key));
        let mut checks = self.due_checks(&catalog, &kept, attempt.as_ref(), is_partly_applied, &stored.pin.render);
        let is_replaced =
            |check: &Check| check.is_changing && plan::repair::awaits_successor(stored, &check.object.key);
        let cleared = obstacle.filter(|key| self.is_gone(key));
        checks.retain(|check| Some(&check.object.key) != cleared && !is_replaced(check));
        if stored.state() == State::Deployed {
            self.follow_only(&catalog, &kept.objects, policy.conventions.origin_label.filter(|_| follows_only_health));
        }
        self.run_checks(release, &checks, obstacle).await
    }

    fn health(&self, key: &ObjectKey) -> Option<Health> {
        self.tracked.seen(key).filter(|seen| seen.fingerprint.is_some()).map(|seen| seen.health)
    }

    fn fingerprint(&self, key: &ObjectKey) -> Option<u64> {
        self.tracked.seen(key).and_then(|seen| seen.fingerprint)
    }

    fn has_changed(&self, key: &ObjectKey) -> bool {
        self.checked.get(key).is_none_or(|checked| checked.seen != SeenAs::of(self.fingerprint(key)))
            || self.tracked.needs_read(key)
    }

    fn follow_only(&self, catalog: &Catalog, objects: &[Object], other_label: Option<&str>) {
        let objects = objects.iter().filter_map(|object| Some((object.kind(catalog)?, &object.key)));
        self.tracked.keep_only(objects, other_label);
    }

    /// The checks that are due. An object that a partly applied `attempt` has reached is kept as that revision has it.
    fn due_checks<'a>(
        &mut self,
        catalog: &'a Catalog,
        kept: &'a Manifest,
        attempt: Option<&'a Manifest>,
        is_partly_applied: bool,
        render: &'a RenderSnapshot,
    ) -> Vec<Check<'a>> {
        let newest = attempt.unwrap_or(kept);
        let wanted: HashMap<_, _> = newest.objects.iter().map(|object| (&object.key, object)).collect();
        let mut checks = Vec::new();
        for old in &kept.objects {
            let key = &old.key;
            let Some(&new) = wanted.get(key) else { continue };
            let (object, from) = if self.is_applied(newest.entry, key) { (new, newest) } else { (old, kept) };
            let Some(kind) = object.kind(catalog) else {
                let is_gone = catalog.kind_of(key).is_none() && !catalog.is_unsure(&key.group);
                let unserved = Checked::unserved(key, self.fingerprint(key), is_gone);
                self.checked.insert(key.clone().into(), unserved.into());
                continue;
            };
            let last = self.checked.entry(key.clone().into()).or_default();
            let is_recheck_due = last.recheck && last.backoff.is_none_or(|backoff| backoff.due <= Instant::now());
            if is_recheck_due || self.has_changed(key) {
                let is_changing = is_partly_applied && object.body != new.body;
                let read_back = render.read_back_keys(key);
                checks.push(Check {
                    object,
                    kind,
                    siblings: &from.objects,
                    is_changing,
                    since: from.entry.at,
                    read_back,
                });
            }
        }
        checks
    }

    /// Reads several objects at once, and repairs them in the manifest's order.
    async fn run_checks(
        &mut self,
        release: &Release<'_>,
        checks: &[Check<'_>],
        obstacle: Option<&ObjectKey>,
    ) -> Result<(), Failure> {
        let mut checker = Checker { release, fights: &mut self.fights, put_back: &mut self.put_back };
        let mut result = Ok(());
        for batch in checks.chunks(IN_FLIGHT) {
            let reads: Vec<_> = batch.iter().map(|check| release.scope.read(check.kind, &check.object.key)).collect();
            let read: Vec<_> = stream::iter(reads).buffered(IN_FLIGHT).collect().await;
            for (check, live) in batch.iter().zip(read) {
                let key = &check.object.key;
                let checked = match live {
                    // The read may be ahead of the watch. It has woken the release, which then finds the object gone.
                    Ok(None) if Some(key) == obstacle => continue,
                    Ok(live) => match checker.check(check, live.as_ref()).await {
                        Err(failure) if !failure.is_outage() => {
                            let earlier = self.checked.get(key).and_then(|old| old.backoff);
                            let drift = Drift::unrepairable(release, &failure);
                            let backoff = Backoff::after_repair(earlier, &failure, Instant::now());
                            Ok(Checked { backoff, ..Checked::unrepaired(live.as_ref(), Some(drift)) })
                        }
                        other => other,
                    },
                    Err(failure) => Err(failure),
                };
                result =
                    result.and(checked.map(|checked| drop(self.checked.insert(key.clone().into(), checked.into()))));
            }
        }
        result
    }
}

async fn manifest<'a>(
    release: &Release<'_>,
    stored: &Stored,
    entry: Option<&'a Entry>,
) -> Result<Option<Manifest<'a>>, Failure> {
    let Some((entry, record)) = entry.and_then(|entry| Some((entry, stored.intact(entry.revision)?))) else {
        return Ok(None);
    };
    Ok(Some(Manifest { entry, objects: release.objects_of(record, &[]).await? }))
}

fn basis(release: &Release<'_>, entry: &Entry, is_partly_applied: bool) -> u64 {
    let (desired, policy) = (release.desired, &release.desired.policy);
    let targets = Vec::from_iter(policy.drift.ignore.iter().map(|rule| rule.target.as_ref().map(|own| &own.target)));
    let drift = serde_json::json!([policy.drift, targets, policy.health_checks.digest]);
    hash_of((entry.revision, &entry.record_digest, is_partly_applied, drift, policy.suspend, &desired.account))
}
