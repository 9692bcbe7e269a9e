//! Hearing of changes to objects that releases read but don't hold. Only the heads of Helm's records are kept.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;

use super::record_index::{RecordIndex, release_of};
use super::watch::{self, Event, Start, Task};
use super::{Api, Kind, MANAGER, Selection, fields};
use crate::manifest::text;
use crate::release::ReleaseId;

const RECORDS: &str = "owner=helm";

/// Why a listener is woken.
pub enum News<'a> {
    Changed {
        kind: &'a str,
        name: &'a str,
    },
    /// Anything of this kind may have changed unheard, so all its listeners are woken.
    WatchBegan {
        kind: &'a str,
    },
}

type Wake = Arc<dyn Fn(&News) + Send + Sync>;

/// A namespace and a name, either of which is empty for "any".
type Target = (String, String, Heed);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Heed {
    #[default]
    Everything,
    AllButStatus,
}

type Listeners = Arc<Mutex<HashMap<Target, Vec<Wake>>>>;

struct Channel {
    listeners: Listeners,
    /// Stays empty unless the channel is for Helm's records.
    index: Arc<RecordIndex>,
    _watch: Task,
}

/// One watch per kind, shared by all who listen.
pub struct Interests {
    api: Api,
    per_namespace: bool,
    channels: Mutex<HashMap<Selection, Weak<Channel>>>,
}

impl Interests {
    pub fn new(api: Api, per_namespace: bool) -> Arc<Self> {
        Arc::new(Self { api, per_namespace, channels: Mutex::default() })
    }

    pub fn listener(self: &Arc<Self>, wake: Wake) -> Listener {
        Listener { interests: self.clone(), wake, subscriptions: Mutex::default(), renewed: Mutex::default() }
    }

    fn channel(&self, selection: &Selection) -> Arc<Channel> {
        let mut channels = self.channels.lock();
        if let Some(open) = channels.get(selection).and_then(Weak::upgrade) {
            return open;
        }
        let (listeners, index) = (Listeners::default(), Arc::<RecordIndex>::default());
        let (audience, kind) = (listeners.clone(), selection.kind.name.clone());
        let watch = if selection.labels == RECORDS {
            let index = index.clone();
            watch::spawn(&self.api, selection.clone(), Start::WithList, move |event| {
                index.take(&event);
                announce_record(&audience, &event);
            })
        } else {
            watch::spawn(&self.api, selection.clone(), Start::FromNow, move |event| announce(&audience, &kind, &event))
        };
        let channel = Arc::new(Channel { listeners, index, _watch: watch });
        channels.retain(|_, channel| channel.strong_count() > 0);
        channels.insert(selection.clone(), Arc::downgrade(&channel));
        channel
    }
}

fn announce(audience: &Listeners, kind: &str, event: &Event) {
    let (object, heeds): (_, &[Heed]) = match event {
        Event::Changed(object) if is_status_written_last(object) => (object, &[Heed::Everything]),
        Event::Changed(object) | Event::Deleted(object) => (object, &[Heed::Everything, Heed::AllButStatus]),
        Event::Synced => {
            return audience.lock().values().flatten().for_each(|wake| wake(&News::WatchBegan { kind }));
        }
        _ => return,
    };
    let (namespace, name) = (text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]));
    for (in_namespace, named) in HashSet::from([(namespace, name), (namespace, ""), ("", name), ("", "")]) {
        for heed in heeds {
            call(audience, &(in_namespace.into(), named.into(), *heed), &News::Changed { kind, name });
        }
    }
}

fn announce_record(audience: &Listeners, event: &Event) {
    let kind = "HelmRecord";
    match event {
        Event::Changed(record) if is_written_by_us_alone(record) => {}
        Event::Changed(record) | Event::Deleted(record) => {
            let ReleaseId { namespace, name } = release_of(record);
            call(audience, &(namespace, name.clone(), Heed::Everything), &News::Changed { kind, name: &name });
        }
        _ => announce(audience, kind, event),
    }
}

fn call(audience: &Listeners, target: &Target, news: &News) {
    audience.lock().get(target).into_iter().flatten().for_each(|wake| wake(news));
}

fn is_written_by_us_alone(object: &Value) -> bool {
    let entries = fields::entries(object);
    !entries.is_empty() && entries.iter().all(|entry| entry["manager"] == MANAGER)
}

/// The managers' times are in whole seconds, so a tie counts as a change of more than status.
fn is_status_written_last(object: &Value) -> bool {
    let entries = fields::entries(object).iter();
    let last = entries.max_by_key(|entry| (text(&entry["time"]), entry["subresource"] != "status"));
    last.is_some_and(|entry| entry["subresource"] == "status")
}

/// What one release listens for.
pub struct Listener {
    interests: Arc<Interests>,
    wake: Wake,
    subscriptions: Mutex<HashMap<(Selection, Target), Subscription>>,
    renewed: Mutex<HashSet<(Selection, Target)>>,
}

impl Listener {
    /// Listens for an object, or with no name for all in the namespace. Call it before reading them.
    pub fn listen(&self, kind: &Kind, namespace: &str, name: &str) {
        let namespace = if kind.namespaced { namespace } else { "" };
        self.subscribe(self.selection(kind.clone(), namespace), (namespace.into(), name.into(), Heed::Everything));
    }

    /// Listens for all objects of a kind in a namespace, but not for changes of their status.
    pub fn listen_for_specs(&self, kind: &Kind, namespace: &str) {
        self.subscribe(self.selection(kind.clone(), namespace), (namespace.into(), String::new(), Heed::AllButStatus));
    }

    /// Listens for what others do to a release's Helm records.
    pub(super) fn listen_for_records(&self, id: &ReleaseId) -> Arc<RecordIndex> {
        let records = self.selection(Kind::secret(), &id.namespace).labelled(RECORDS);
        self.subscribe(records, (id.namespace.clone(), id.name.clone(), Heed::Everything)).index.clone()
    }

    fn selection(&self, kind: Kind, namespace: &str) -> Selection {
        Selection::new(kind, if self.interests.per_namespace { namespace } else { "" }).metadata()
    }

    /// Listens for a selection that is narrow enough to deserve its own watch.
    pub fn listen_to(&self, selection: Selection) {
        self.subscribe(selection.metadata(), Target::default());
    }

    fn subscribe(&self, selection: Selection, target: Target) -> Arc<Channel> {
        self.renewed.lock().insert((selection.clone(), target.clone()));
        let mut subscriptions = self.subscriptions.lock();
        let subscription = subscriptions.entry((selection, target)).or_insert_with_key(|(selection, target)| {
            let channel = self.interests.channel(selection);
            channel.listeners.lock().entry(target.clone()).or_default().push(self.wake.clone());
            Subscription { channel, target: target.clone(), wake: self.wake.clone(), is_new: true }
        });
        subscription.channel.clone()
    }

    /// Stops listening for whatever wasn't asked for again since the last call.
    /// Returns whether anything was asked for that is new.
    pub fn drop_unrenewed(&self) -> bool {
        let renewed = std::mem::take(&mut *self.renewed.lock());
        let mut any_new = false;
        self.subscriptions.lock().retain(|key, subscription| {
            any_new |= std::mem::take(&mut subscription.is_new);
            renewed.contains(key)
        });
        any_new
    }
}

struct Subscription {
    channel: Arc<Channel>,
    target: Target,
    wake: Wake,
    is_new: bool,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut listeners = self.channel.listeners.lock();
        if let Some(wakes) = listeners.get_mut(&self.target) {
            wakes.retain(|wake| !Arc::ptr_eq(wake, &self.wake));
            if wakes.is_empty() {
                listeners.remove(&self.target);
            }
        }
    }
}
