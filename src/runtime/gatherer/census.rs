//! Keeps each [`Tally`] current through one watch. Of an object it remembers only the keys that it counts towards.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;

use crate::cluster::watch::{self, Event, Interruption, Task};
use crate::cluster::{Api, Selection};
use crate::failure::Failure;
use crate::fields::hash_of;
use crate::kinds::{Counts, Keys, Tallied, Tally};

pub(super) type Wake = Arc<dyn Fn() + Send + Sync>;

/// The tallies that some resource needs.
pub struct Census {
    api: Api,
    watches: Mutex<HashMap<Selection, Weak<TallyWatch>>>,
}

struct TallyWatch {
    tally: Tally,
    state: Arc<Mutex<State>>,
    _task: Task,
}

#[derive(Default)]
struct State {
    counts: Arc<Counts>,
    /// The keys of each object that has any, by a hash of its uid.
    objects: HashMap<u64, Box<[Arc<str>]>>,
    /// Whether the last list was read to its end.
    is_listed: bool,
    is_disconnected: bool,
    failure: Option<String>,
    wakes: Vec<Wake>,
}

impl State {
    /// Gives an object other keys. Returns whether a key has appeared or disappeared.
    fn set(&mut self, object: &Value, keys: Vec<String>) -> bool {
        let id = hash_of(&object["metadata"]["uid"]);
        if self.objects.get(&id).into_iter().flatten().map(|key| &**key).eq(keys.iter().map(String::as_str)) {
            return false;
        }
        let (counts, mut has_changed) = (Arc::make_mut(&mut self.counts), false);
        let add = |key: String| {
            let shared = counts.get_key_value(&*key).map_or_else(|| Arc::from(key), |(known, _)| known.clone());
            let count = counts.entry(shared.clone()).or_default();
            *count += 1;
            has_changed |= *count == 1;
            shared
        };
        let keys: Box<[_]> = keys.into_iter().map(add).collect();
        let old = if keys.is_empty() { self.objects.remove(&id) } else { self.objects.insert(id, keys) };
        for key in old.into_iter().flatten() {
            match counts.get_mut(&key) {
                Some(count) if *count > 1 => *count -= 1,
                _ => has_changed |= counts.remove(&key).is_some(),
            }
        }
        has_changed
    }

    fn take_in(&mut self, event: Event, keys: fn(&Value) -> Vec<String>) {
        let has_changed = match event {
            Event::Listing => {
                (self.counts, self.objects, self.is_listed) = Default::default();
                false
            }
            Event::Listed(object) | Event::Changed(object) => self.set(&object, keys(&object)) && self.is_listed,
            Event::Deleted(object) => self.set(&object, Vec::new()),
            Event::Synced | Event::Reconnected => {
                (self.is_listed, self.is_disconnected, self.failure) = (true, false, None);
                true
            }
        };
        if has_changed {
            self.wakes.iter().for_each(|wake| wake());
        }
    }

    fn interrupt(&mut self, interruption: Interruption, kind: &str) {
        self.is_disconnected = true;
        // The first message stays, so that an error whose words vary doesn't rewrite status at each try.
        if let (Interruption::Failed(error), None) = (interruption, &self.failure) {
            self.failure = Some(format!("objects of the kind {kind} can't be listed: {error}"));
            self.wakes.iter().for_each(|wake| wake());
        }
    }
}

impl Census {
    pub fn new(api: Api) -> Self {
        Self { api, watches: Mutex::default() }
    }

    /// `wake` is called when a key appears or disappears, and when the tally fails or becomes known.
    pub(super) fn subscribe(&self, tally: &Tally, wake: Wake) -> Subscription {
        let mut watches = self.watches.lock();
        let watch = watches.get(&tally.selection).and_then(Weak::upgrade).unwrap_or_else(|| self.start(tally));
        watches.insert(tally.selection.clone(), Arc::downgrade(&watch));
        watch.state.lock().wakes.push(wake.clone());
        Subscription { watch, wake }
    }

    fn start(&self, tally: &Tally) -> Arc<TallyWatch> {
        let state = Arc::<Mutex<State>>::default();
        let (for_events, for_failures) = (state.clone(), state.clone());
        let (keys, kind) = (tally.keys, tally.selection.kind.name.clone());
        let task = watch::spawn_with_interruptions(
            &self.api,
            tally.selection.clone(),
            move |event| for_events.lock().take_in(event, keys),
            move |interruption| for_failures.lock().interrupt(interruption, &kind),
        );
        Arc::new(TallyWatch { tally: tally.clone(), state, _task: task })
    }
}

pub(super) struct Subscription {
    watch: Arc<TallyWatch>,
    wake: Wake,
}

impl Subscription {
    pub fn tally(&self) -> Tally {
        self.watch.tally.clone()
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let wakes = &mut self.watch.state.lock().wakes;
        if let Some(index) = wakes.iter().position(|wake| Arc::ptr_eq(wake, &self.wake)) {
            wakes.swap_remove(index);
        }
    }
}

/// The keys of several tallies, which are known only if each of them is.
pub(super) fn together(subscriptions: &[Subscription]) -> Tallied {
    let mut known = Vec::new();
    for subscription in subscriptions {
        let state = subscription.watch.state.lock();
        if let Some(failure) = &state.failure {
            return Tallied::Failed(failure.clone());
        }
        known.extend((state.is_listed && !state.is_disconnected).then(|| state.counts.clone()));
    }
    if known.len() == subscriptions.len() { Tallied::Known(Keys(known)) } else { Tallied::Pending }
}

/// Takes tallies from new lists.
pub(super) async fn count_now(api: &Api, tallies: &[Tally]) -> Result<Keys, Failure> {
    let mut counts = Counts::new();
    for Tally { selection, keys } in tallies {
        let count = |object| keys(&object).into_iter().for_each(|key| *counts.entry(key.into()).or_default() += 1);
        api.visit(selection, count).await?;
    }
    Ok(Keys(vec![Arc::new(counts)]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_first_and_the_last_object_of_a_key_are_news() {
        let mut state = State::default();
        for (uid, keys, is_news) in [
            ("1", "a", true),
            ("2", "a", false),
            ("2", "a", false),
            ("3", "", false),
            ("1", "ab", true),
            ("2", "b", false),
            ("1", "b", true),
            ("1", "", false),
            ("2", "", true),
        ] {
            let object = json!({"metadata": {"uid": uid}});
            assert_eq!(state.set(&object, keys.chars().map(String::from).collect()), is_news, "{uid} {keys}");
        }
        assert!(state.counts.is_empty() && state.objects.is_empty());
    }
}
