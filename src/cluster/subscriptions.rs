//! Notices of changes to the objects that releases read but don't own. The watches ask for metadata, and cache nothing.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;

use super::watch::{self, Event, Start, Task};
use super::{Api, Kind, Selection};
use crate::api::ReleaseId;
use crate::fields::{self, MANAGER};
use crate::manifest::text;

const RECORDS: &str = "owner=helm";
/// The kind that a [`Notice`] gives for one of Helm's records.
pub const RECORD_KIND: &str = "HelmRecord";

/// Why a listener is woken.
pub enum Notice<'a> {
    Changed {
        kind: &'a str,
        name: &'a str,
    },
    /// A watch has begun, or begun again. Any object of its kind may have changed unnoticed before that.
    WatchBegan {
        kind: &'a str,
    },
}

type Wake = Arc<dyn Fn(&Notice) + Send + Sync>;

/// A namespace and a name, either of which is empty for "any", and which changes count.
type Target = (String, String, Changes);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Changes {
    #[default]
    Everything,
    AllButStatus,
}

type Subject = (Arc<Selection>, Arc<Target>);

type Listeners = Arc<Mutex<HashMap<Arc<Target>, Vec<Wake>>>>;

struct SharedWatch {
    selection: Arc<Selection>,
    listeners: Listeners,
    _task: Task,
}

/// One watch per kind, shared by all who listen.
pub struct Subscriptions {
    api: Api,
    per_namespace: bool,
    watches: Mutex<HashMap<Selection, Weak<SharedWatch>>>,
}

impl Subscriptions {
    pub fn new(api: Api, per_namespace: bool) -> Arc<Self> {
        Arc::new(Self { api, per_namespace, watches: Mutex::default() })
    }

    pub fn listener(self: &Arc<Self>, wake: Wake) -> Listener {
        Listener { shared: self.clone(), wake, subscriptions: Mutex::default() }
    }

    fn watch(&self, selection: &Selection) -> Arc<SharedWatch> {
        let mut watches = self.watches.lock();
        if let Some(open) = watches.get(selection).and_then(Weak::upgrade) {
            return open;
        }
        let listeners = Listeners::default();
        let (notified, kind, is_for_records) =
            (listeners.clone(), selection.kind.name.clone(), selection.labels == RECORDS);
        let task = watch::spawn(&self.api, selection.clone(), Start::FromNow, move |event| match is_for_records {
            true => announce_record(&notified, &event),
            false => announce(&notified, &kind, &event),
        });
        let watch = Arc::new(SharedWatch { selection: Arc::new(selection.clone()), listeners, _task: task });
        watches.retain(|_, watch| watch.strong_count() > 0);
        watches.insert(selection.clone(), Arc::downgrade(&watch));
        watch
    }
}

fn announce(listeners: &Listeners, kind: &str, event: &Event) {
    let (object, kinds_of_change): (_, &[Changes]) = match event {
        Event::Changed(object) if is_status_written_last(object) => (object, &[Changes::Everything]),
        Event::Changed(object) | Event::Deleted(object) => (object, &[Changes::Everything, Changes::AllButStatus]),
        Event::Synced => {
            return listeners.lock().values().flatten().for_each(|wake| wake(&Notice::WatchBegan { kind }));
        }
        _ => return,
    };
    let (namespace, name) = (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
    for (in_namespace, named) in HashSet::from([(namespace, name), (namespace, ""), ("", name), ("", "")]) {
        for changes in kinds_of_change {
            call(listeners, &(in_namespace.into(), named.into(), *changes), &Notice::Changed { kind, name });
        }
    }
}

fn announce_record(listeners: &Listeners, event: &Event) {
    let kind = RECORD_KIND;
    match event {
        Event::Changed(record) if is_written_by_us_alone(record) => {}
        Event::Changed(record) | Event::Deleted(record) => {
            let (namespace, name) =
                (text(&record["metadata"]["namespace"]), text(&record["metadata"]["labels"]["name"]));
            call(listeners, &(namespace.into(), name.into(), Changes::Everything), &Notice::Changed { kind, name });
        }
        _ => announce(listeners, kind, event),
    }
}

fn call(listeners: &Listeners, target: &Target, notice: &Notice) {
    listeners.lock().get(target).into_iter().flatten().for_each(|wake| wake(notice));
}

fn is_written_by_us_alone(object: &Value) -> bool {
    let entries = fields::entries(object);
    !entries.is_empty() && entries.iter().all(|entry| entry["manager"] == MANAGER)
}

/// Whether only status changed. The managers' times are in whole seconds, so a tie counts as a change of more.
fn is_status_written_last(object: &Value) -> bool {
    let entries = fields::entries(object).iter();
    let last = entries.max_by_key(|entry| (text(&entry["time"]), entry["subresource"] != "status"));
    last.is_some_and(|entry| entry["subresource"] == "status")
}

/// What one release listens for.
pub struct Listener {
    shared: Arc<Subscriptions>,
    wake: Wake,
    subscriptions: Mutex<HashMap<Subject, Subscription>>,
}

impl Listener {
    /// Listens for an object, or with no name for all in the namespace. Call it before reading them.
    pub fn listen(&self, kind: &Kind, namespace: &str, name: &str) {
        let namespace = if kind.namespaced { namespace } else { "" };
        self.subscribe(self.selection(kind.clone(), namespace), (namespace.into(), name.into(), Changes::Everything));
    }

    /// Listens for all objects of a kind in a namespace, but not for changes of their status.
    pub fn listen_for_specs(&self, kind: &Kind, namespace: &str) {
        self.subscribe(
            self.selection(kind.clone(), namespace),
            (namespace.into(), String::new(), Changes::AllButStatus),
        );
    }

    /// Listens for what others do to a release's Helm records.
    pub fn listen_for_records(&self, id: &ReleaseId) {
        let records = self.selection(Kind::secret(), &id.namespace).labelled(RECORDS);
        self.subscribe(records, (id.namespace.clone(), id.name.clone(), Changes::Everything));
    }

    fn selection(&self, kind: Kind, namespace: &str) -> Selection {
        Selection::new(kind, if self.shared.per_namespace { namespace } else { "" }).metadata()
    }

    /// Listens for every object of a selection, through a watch of exactly that selection.
    pub fn listen_to(&self, selection: Selection) {
        self.subscribe(selection.metadata(), Target::default());
    }

    fn subscribe(&self, selection: Selection, target: Target) {
        let (watch, target) = (self.shared.watch(&selection), Arc::new(target));
        let mut subscriptions = self.subscriptions.lock();
        let subscription = subscriptions.entry((watch.selection.clone(), target.clone())).or_insert_with(|| {
            watch.listeners.lock().entry(target.clone()).or_default().push(self.wake.clone());
            Subscription { watch, target, wake: self.wake.clone(), is_new: true, is_renewed: true }
        });
        subscription.is_renewed = true;
    }

    /// Stops listening for whatever wasn't asked for again since the last call.
    /// Returns whether anything was asked for that is new.
    pub fn drop_unrenewed(&self) -> bool {
        let mut any_new = false;
        self.subscriptions.lock().retain(|_, subscription| {
            any_new |= std::mem::take(&mut subscription.is_new);
            std::mem::take(&mut subscription.is_renewed)
        });
        any_new
    }
}

struct Subscription {
    watch: Arc<SharedWatch>,
    target: Arc<Target>,
    wake: Wake,
    is_new: bool,
    is_renewed: bool,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut listeners = self.watch.listeners.lock();
        if let Some(wakes) = listeners.get_mut(&self.target) {
            wakes.retain(|wake| !Arc::ptr_eq(wake, &self.wake));
            if wakes.is_empty() {
                listeners.remove(&self.target);
            }
        }
    }
}
