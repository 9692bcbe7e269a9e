//! Watches every kind that releases hold, and remembers of each object only a fingerprint and its health.

mod unjudged;
mod volume_claims;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

use self::unjudged::Unjudged;
use self::volume_claims::StorageClasses;
use super::health::{self, Health};
use super::pods::RollingUpdate;
use crate::api::health::{HealthChecks, Rules};
use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Api, ApiError, Kind, Selection};
use crate::fields::ownership::{RELEASE_LABEL, RUN_ANNOTATION};
use crate::fields::{fingerprint, hash_of};
use crate::manifest::{ObjectKey, text};

#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// Changes with anything but status; None once the object is gone.
    pub fingerprint: Option<u64>,
    /// An object that is gone keeps its last health.
    pub health: Health,
    /// Its [`RUN_ANNOTATION`], hashed.
    pub run: u64,
    /// Whether a list or a read noticed its absence, and not an event, so that how it ended is unknown.
    pub vanished: bool,
    /// Whether it has been ready before, with this fingerprint.
    pub was_ready: bool,
    version: u64,
    /// Whether it has our label, which decides the watch that it is in.
    is_labelled: bool,
    /// False while the release's own check has yet to be evaluated for this version. `health` is provisional until then.
    is_judged: bool,
    /// The [class of a pending claim](volume_claims::pending_class), hashed.
    pending_class: Option<u64>,
}

impl Seen {
    fn of(key: &ObjectKey, live: &Value, has_check: bool, rules: Rules) -> Self {
        Self {
            fingerprint: Some(fingerprint(live)),
            health: if has_check { Health::Unobserved } else { health::assess_by(rules, key, live) },
            run: hash_of(text(&live["metadata"]["annotations"][RUN_ANNOTATION])),
            vanished: false,
            was_ready: false,
            version: watch::version_of(live),
            is_labelled: !live["metadata"]["labels"][RELEASE_LABEL].is_null(),
            is_judged: !has_check,
            pending_class: volume_claims::pending_class(key, live).filter(|_| rules == Rules::Own).map(hash_of),
        }
    }

    /// Takes over what a check has found of an earlier state, unless more than the status has changed since.
    fn inherit_health(&mut self, old: &Self) {
        if self.fingerprint.is_none() || self.fingerprint == old.fingerprint {
            self.health = old.health;
            self.is_judged = old.is_judged && old.version == self.version && old.fingerprint == self.fingerprint;
        }
    }

    fn note_vanished(&mut self) {
        self.fingerprint = None;
        self.vanished = true;
    }
}

/// Where a state of an object comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    List,
    /// An event of the watch, or the answer to a request.
    Change,
    /// The object was deleted in this state, or has lost the label that the watch selects.
    Deletion,
}

/// What is new about a state of an object.
#[derive(Clone, Copy, PartialEq)]
enum News {
    Nothing,
    FirstSight,
    /// Its health has changed, or may turn out to have once it is judged.
    Health,
    Fingerprint,
}

type Wake = Box<dyn Fn(&ObjectKey) + Send + Sync>;

/// One release's view of its objects. Dropping it stops the watches that no other release needs.
pub struct Tracked {
    tracker: Arc<Tracker>,
    this: Weak<Tracked>,
    label: String,
    objects: Mutex<HashMap<ObjectKey, Seen>>,
    watches: Mutex<Vec<Arc<SharedWatch>>>,
    /// The claims that each workload's Pods need. A workload that needs none has no entry.
    mounts: Mutex<HashMap<ObjectKey, Vec<String>>>,
    rolling_updates: Mutex<HashMap<ObjectKey, RollingUpdate>>,
    classes: OnceLock<Arc<StorageClasses>>,
    checks: Mutex<Arc<HealthChecks>>,
    /// It is locked after `objects`.
    unjudged: Mutex<Unjudged>,
    /// Held while a check is evaluated, so that a release takes one thread at most.
    judging: tokio::sync::Mutex<()>,
    wake: Wake,
    /// Told whenever a newer state of an object has been taken in.
    changed: Notify,
}

struct SharedWatch {
    selection: Selection,
    _task: Task,
}

/// That one release has seen one object. There is one for every object, so it is kept small.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    /// A hash of the object's key.
    object: u64,
    /// The address of the release's [`Tracked`].
    release: usize,
}

pub struct Tracker {
    api: Api,
    /// Whether each namespace is watched by itself, which needs fewer rights and more connections.
    per_namespace: bool,
    releases: Mutex<HashMap<String, Vec<Weak<Tracked>>>>,
    /// The releases that have seen each object. An event doesn't say which label the object had before, so without this
    /// a release would hear no more of an object that gets another's label.
    witnesses: Mutex<BTreeMap<Sighting, Weak<Tracked>>>,
    watches: Mutex<HashMap<Selection, Weak<SharedWatch>>>,
    locks: Mutex<HashMap<ObjectKey, Weak<tokio::sync::Mutex<()>>>>,
    classes: Mutex<Weak<StorageClasses>>,
}

impl Tracker {
    pub fn new(api: Api, per_namespace: bool) -> Arc<Self> {
        Arc::new(Self {
            api,
            per_namespace,
            releases: Mutex::default(),
            witnesses: Mutex::default(),
            watches: Mutex::default(),
            locks: Mutex::default(),
            classes: Mutex::default(),
        })
    }

    /// `wake` is called when an object's fingerprint or health changes.
    pub fn track(self: &Arc<Self>, label: String, wake: Wake) -> Arc<Tracked> {
        let tracked = Arc::new_cyclic(|this| Tracked {
            tracker: self.clone(),
            this: this.clone(),
            label: label.clone(),
            objects: Mutex::default(),
            watches: Mutex::default(),
            mounts: Mutex::default(),
            rolling_updates: Mutex::default(),
            classes: OnceLock::new(),
            checks: Mutex::default(),
            unjudged: Mutex::default(),
            judging: tokio::sync::Mutex::default(),
            wake,
            changed: Notify::new(),
        });
        self.releases.lock().entry(label).or_default().push(Arc::downgrade(&tracked));
        tracked
    }

    fn watch(self: &Arc<Self>, selection: &Selection) -> Arc<SharedWatch> {
        let mut watches = self.watches.lock();
        if let Some(running) = watches.get(selection).and_then(Weak::upgrade) {
            return running;
        }
        let tracker = self.clone();
        let selected = selection.clone();
        let mut listed = HashSet::new();
        let handle = move |event| tracker.handle(&selected, event, &mut listed);
        let task = watch::spawn(&self.api, selection.clone(), Start::WithList, handle);
        let watch = Arc::new(SharedWatch { selection: selection.clone(), _task: task });
        watches.retain(|_, watch| watch.strong_count() > 0);
        watches.insert(selection.clone(), Arc::downgrade(&watch));
        watch
    }

    fn classes(self: &Arc<Self>) -> Arc<StorageClasses> {
        let mut shared = self.classes.lock();
        shared.upgrade().unwrap_or_else(|| {
            let tracker = self.clone();
            let classes = Arc::new(StorageClasses::watch(&self.api, move |class| tracker.wake_claims_of(class)));
            *shared = Arc::downgrade(&classes);
            classes
        })
    }

    fn wake_claims_of(&self, class: u64) {
        for release in self.all_releases() {
            let objects = release.objects.lock();
            objects
                .iter()
                .filter(|(_, seen)| seen.pending_class == Some(class))
                .for_each(|(key, _)| (release.wake)(key));
        }
    }

    fn all_releases(&self) -> Vec<Arc<Tracked>> {
        self.releases.lock().values().flatten().filter_map(Weak::upgrade).collect()
    }

    fn handle(&self, selection: &Selection, event: Event, listed: &mut HashSet<u64>) {
        let (live, origin) = match &event {
            Event::Listed(live) => (live, Origin::List),
            Event::Changed(live) => (live, Origin::Change),
            Event::Deleted(live) => (live, Origin::Deletion),
            Event::Listing => return listed.clear(),
            Event::Synced => return self.sweep(selection, &std::mem::take(listed)),
            Event::Reconnected => return,
        };
        let key = ObjectKey::of(live);
        if origin == Origin::List {
            listed.insert(hash_of(&key));
        }
        let label = text(&live["metadata"]["labels"][RELEASE_LABEL]);
        for release in self.concerned(&key, label).iter().filter_map(Weak::upgrade) {
            if release.update(&key, live, origin) != News::Nothing {
                (release.wake)(&key);
            }
        }
    }

    /// The releases that an object's label names, and those that have seen the object under any label.
    fn concerned(&self, key: &ObjectKey, label: &str) -> Vec<Weak<Tracked>> {
        let mut releases = self.releases.lock().get(label).cloned().unwrap_or_default();
        let object = hash_of(key);
        let sightings = Sighting { object, release: 0 }..=Sighting { object, release: usize::MAX };
        for (_, witness) in self.witnesses.lock().range(sightings) {
            if !releases.iter().any(|known| known.ptr_eq(witness)) {
                releases.push(witness.clone());
            }
        }
        releases
    }

    /// Marks the objects that a list lacked as gone, and wakes their releases, which read them before they act.
    fn sweep(&self, selection: &Selection, listed: &HashSet<u64>) {
        for release in self.all_releases() {
            let mut objects = release.objects.lock();
            let missing = objects.iter_mut().filter(|(key, seen)| {
                key.is(&selection.kind.group, &selection.kind.name)
                    && (selection.namespace.is_empty() || selection.namespace == key.namespace)
                    && seen.is_labelled == (selection.labels == RELEASE_LABEL)
                    && seen.fingerprint.is_some()
                    && !listed.contains(&hash_of(key))
            });
            for (key, seen) in missing {
                seen.note_vanished();
                (release.wake)(key);
            }
        }
    }
}

impl Tracked {
    /// Judges health by these checks from now on. What other checks have found is forgotten.
    pub fn judge_by(&self, checks: &Arc<HealthChecks>) {
        if std::mem::replace(&mut *self.checks.lock(), checks.clone()) != *checks {
            self.forget_unless(|_| false);
        }
    }

    /// Makes sure that changes to this object are heard of. Call it before reading the object.
    pub fn follow(&self, kind: &Kind, key: &ObjectKey) {
        self.watch(self.selection(kind, key));
    }

    fn watch(&self, selection: Selection) {
        let mut watches = self.watches.lock();
        if watches.iter().all(|watch| watch.selection != selection) {
            watches.push(self.tracker.watch(&selection));
        }
    }

    fn selection(&self, kind: &Kind, key: &ObjectKey) -> Selection {
        let namespace = if self.tracker.per_namespace { &key.namespace } else { "" };
        Selection::new(kind.clone(), namespace).labelled(RELEASE_LABEL)
    }

    /// Forgets all objects but these, and stops following other kinds. With `other_label`, those that have that label in the place
    /// of ours are followed too.
    pub fn keep_only<'a>(&self, objects: impl Iterator<Item = (&'a Kind, &'a ObjectKey)>, other_label: Option<&str>) {
        let (mut selections, keys): (HashSet<_>, HashSet<_>) =
            objects.map(|(kind, key)| (self.selection(kind, key), key)).unzip();
        if let Some(label) = other_label {
            let others =
                Vec::from_iter(selections.iter().map(|own| own.clone().labelled(format!("{label},!{RELEASE_LABEL}"))));
            others.iter().for_each(|other| self.watch(other.clone()));
            selections.extend(others);
        }
        self.forget_unless(|key| keys.contains(key));
        self.mounts.lock().retain(|key, _| keys.contains(key));
        self.watches.lock().retain(|watch| selections.contains(&watch.selection));
    }

    fn forget_unless(&self, is_kept: impl Fn(&ObjectKey) -> bool) {
        for (key, _) in self.objects.lock().extract_if(|key, _| !is_kept(key)) {
            self.tracker.witnesses.lock().remove(&self.sighting(&key));
            self.unjudged.lock().remove(&key);
            self.rolling_updates.lock().remove(&key);
        }
    }

    fn sighting(&self, key: &ObjectKey) -> Sighting {
        Sighting { object: hash_of(key), release: self.this.as_ptr().addr() }
    }

    /// Locks an object against the other releases, so that two can't both find it missing and both create it.
    pub async fn lock(&self, key: &ObjectKey) -> tokio::sync::OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.tracker.locks.lock();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let lock = locks.get(key).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(key.clone(), Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }

    pub fn seen(&self, key: &ObjectKey) -> Option<Seen> {
        let seen = self.objects.lock().get(key).copied()?;
        let waits_for_pod = |class| self.classes.get().is_some_and(|classes| classes.waits_for_pod(class));
        let is_unwanted_claim = seen.pending_class.is_some_and(waits_for_pod) && !self.is_mounted(key);
        Some(if is_unwanted_claim { Seen { health: Health::Ready, ..seen } } else { seen })
    }

    /// Returns once this object's controller has said something of its present spec, or at once if none is expected to.
    pub async fn until_observed(&self, key: &ObjectKey) {
        loop {
            let changed = self.changed.notified();
            self.judge(key, None).await;
            if self.seen(key).is_none_or(|seen| seen.health != Health::Unobserved) {
                return;
            }
            changed.await;
        }
    }

    /// Evaluates the release's own check for an object, if its latest state waits for that. `read` is what the caller has
    /// just read of it. Only the release's own task may call this.
    pub async fn judge(&self, key: &ObjectKey, read: Option<&Value>) {
        let awaiting = || self.objects.lock().get(key).copied().filter(|seen| !seen.is_judged);
        if awaiting().is_none() {
            return;
        }
        let _one_at_a_time = self.judging.lock().await;
        let Some(judged) = awaiting() else { return };
        let (checks, kept) = (self.checks.lock().clone(), self.unjudged.lock().get(key));
        let is_current = |read: &&Value| Some(fingerprint(read)) == judged.fingerprint;
        let Some(live) = kept.as_deref().or_else(|| read.filter(is_current)) else { return };
        let health = health::assess_with(&checks, key, live).await;

        let mut objects = self.objects.lock();
        let Some(seen) = objects.get_mut(key).filter(|seen| seen.fingerprint == judged.fingerprint) else { return };
        if seen.version == watch::version_of(live) {
            seen.is_judged = true;
            self.unjudged.lock().remove(key);
        }
        if std::mem::replace(&mut seen.health, health) != health {
            (self.wake)(key);
        }
    }

    /// Judges each object whose state waits for that, for as long as `is_wanted` holds. It stops at a check that passes a
    /// limit, because the release is then stalled whatever the others say.
    pub async fn judge_waiting(&self, is_wanted: impl Fn() -> bool) {
        let keys = self.unjudged.lock().keys();
        for key in keys.iter().take_while(|_| is_wanted()) {
            self.judge(key, None).await;
            if self.seen(key).is_some_and(|seen| seen.health == Health::PastLimit && seen.fingerprint.is_some()) {
                return;
            }
        }
    }

    /// Whether an object has to be read in order to be judged, because there was no room to keep its state.
    pub fn needs_read(&self, key: &ObjectKey) -> bool {
        let is_unjudged =
            self.objects.lock().get(key).is_some_and(|seen| !seen.is_judged && seen.fingerprint.is_some());
        is_unjudged && self.unjudged.lock().get(key).is_none()
    }

    /// The first object whose check has passed a limit, if one has.
    pub fn past_limit(&self) -> Option<ObjectKey> {
        let objects = self.objects.lock();
        let past = objects.iter().filter(|(_, seen)| seen.health == Health::PastLimit && seen.fingerprint.is_some());
        past.map(|(key, _)| key).min().cloned()
    }

    /// The objects that exist and aren't ready, with their fingerprints. Running hooks are among them.
    pub fn unready(&self) -> Vec<(ObjectKey, u64)> {
        let objects = self.objects.lock();
        let unready = objects.iter().filter(|(_, seen)| seen.health.complaint().is_some());
        unready.filter_map(|(key, seen)| Some((key.clone(), seen.fingerprint?))).collect()
    }

    /// The objects that exist, of those that `is_meant` selects.
    pub fn existing(&self, is_meant: impl Fn(&ObjectKey) -> bool) -> Vec<(ObjectKey, Seen)> {
        let objects = self.objects.lock();
        let existing = objects.iter().filter(|(key, seen)| seen.fingerprint.is_some() && is_meant(key));
        existing.map(|(key, seen)| (key.clone(), *seen)).collect()
    }

    pub fn rolling_update(&self, key: &ObjectKey) -> Option<RollingUpdate> {
        self.rolling_updates.lock().get(key).cloned()
    }

    fn is_mounted(&self, claim: &ObjectKey) -> bool {
        self.mounts.lock().iter().any(|(user, names)| user.namespace == claim.namespace && names.contains(&claim.name))
    }

    fn classes(&self) -> &StorageClasses {
        self.classes.get_or_init(|| self.tracker.classes())
    }

    /// Finds out what the health of an object depends on besides the object, so that it is known after a restart
    /// before status is written.
    pub async fn learn_surroundings(&self, key: &ObjectKey, live: &Value) -> Result<(), ApiError> {
        match volume_claims::pending_class(key, live) {
            Some(class) => self.classes().learn(class).await,
            None => Ok(()),
        }
    }

    /// Takes in what a read returned. A change that it shows ahead of the watch wakes the release, because the watch's
    /// event will no longer look like one.
    pub fn note_read(&self, key: &ObjectKey, live: &Value) {
        if self.update(key, live, Origin::Change) == News::Fingerprint {
            (self.wake)(key);
        }
    }

    /// Takes in what a write returned, which may be ahead of the watch.
    pub fn note(&self, key: &ObjectKey, live: &Value) {
        self.update(key, live, Origin::Change);
        if self.needs_read(key) {
            (self.wake)(key);
        }
    }

    /// Takes in that a read found nothing, unless the watch has seen a change since it gave `before`.
    pub fn note_absent(&self, key: &ObjectKey, before: Option<Seen>) {
        if let Some(seen) = self.objects.lock().get_mut(key)
            && seen.fingerprint.is_some()
            && before.is_some_and(|before| before.version == seen.version)
        {
            seen.note_vanished();
            (self.wake)(key);
        }
    }

    /// Takes in a state of an object. An older state is believed only from a list, because the server may have been
    /// restored from a backup.
    fn update(&self, key: &ObjectKey, live: &Value, origin: Origin) -> News {
        if !self.tracker.api.may_keep(self.this.as_ptr().addr(), key, || volume_claims::mounted_by(key, live)) {
            return News::Nothing;
        }
        let checks = self.checks.lock().clone();
        let has_check = checks.cover(key);
        let exists = origin != Origin::Deletion;
        let seen = Seen::of(key, live, has_check, checks.rules);
        let mut new = Seen { fingerprint: seen.fingerprint.filter(|_| exists), ..seen };
        let mut objects = self.objects.lock();
        // An object that gets or loses our label leaves one watch in the very version in which it enters another.
        let is_outdated = |old: &Seen| {
            new.version < old.version || !exists && new.version == old.version && new.is_labelled != old.is_labelled
        };
        if origin != Origin::List && objects.get(key).is_some_and(is_outdated) {
            return News::Nothing;
        }
        if has_check {
            objects.get(key).inspect(|old| new.inherit_health(old));
        }
        if let Some(old) = objects.get(key).filter(|old| old.fingerprint == new.fingerprint) {
            new.was_ready = old.was_ready || old.health == Health::Ready;
        }
        if !new.is_judged {
            self.unjudged.lock().keep(key, live);
        }
        let old = objects.insert(key.clone(), new);
        if old.is_none() {
            self.tracker.witnesses.lock().insert(self.sighting(key), self.this.clone());
        }
        match volume_claims::mounted_by(key, live) {
            names if exists && !names.is_empty() => self.mounts.lock().insert(key.clone(), names),
            _ => self.mounts.lock().remove(key),
        };
        let rolling_update = RollingUpdate::of(key, live);
        let earlier_update = match rolling_update.clone() {
            Some(update) => self.rolling_updates.lock().insert(key.clone(), update),
            None => self.rolling_updates.lock().remove(key),
        };
        drop(objects);
        if new.pending_class.is_some() {
            self.classes();
        }
        self.changed.notify_waiters();
        match old {
            None => News::FirstSight,
            Some(old) if old.fingerprint != new.fingerprint => News::Fingerprint,
            Some(old) if old.health != new.health || old.pending_class != new.pending_class => News::Health,
            Some(old) if !new.is_judged && old.version != new.version => News::Health,
            Some(_) if rolling_update != earlier_update => News::Health,
            Some(_) => News::Nothing,
        }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        self.forget_unless(|_| false);
        let mut releases = self.tracker.releases.lock();
        if let Some(same) = releases.get_mut(&self.label) {
            same.retain(|release| release.strong_count() > 0);
            if same.is_empty() {
                releases.remove(&self.label);
            }
        }
    }
}
