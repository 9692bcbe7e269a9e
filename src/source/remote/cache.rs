//! The one cache of indexes, tags and charts.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::repository::Source;
use crate::source::Error;

/// What any entry is taken to weigh beyond its value, which also bounds their number.
const OVERHEAD: usize = 16 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub source: Arc<Source>,
    pub item: String,
}

impl Key {
    fn weight(&self) -> usize {
        OVERHEAD + self.source.url.as_str().len() + self.source.credentials.weight() + self.item.len()
    }
}

/// Something that the cache holds.
pub trait Weighed: Any + Send + Sync {
    /// Roughly its bytes in memory.
    fn weight(&self) -> usize;
}

/// What an asker will accept.
#[derive(Clone, Copy)]
pub struct Freshness {
    /// Whatever arrives after this moment is fresh, a failure too: those who wait for a download share its outcome.
    pub asked: Instant,
    pub max_age: Duration,
    pub otherwise: Otherwise,
}

/// What happens when the cache has no fresh value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Otherwise {
    Ask,
    /// An older value will do while the source is down.
    AskOrUseStale,
    /// No request is made or waited for.
    Fail,
}

impl Freshness {
    pub fn since(asked: Instant) -> Self {
        Self { asked, max_age: Duration::ZERO, otherwise: Otherwise::Ask }
    }

    /// For what is named by its digest, and so cannot change.
    pub fn for_ever(self) -> Self {
        Self { max_age: Duration::MAX, ..self }
    }

    fn accepts(&self, arrival: Instant) -> bool {
        arrival >= self.asked || arrival.elapsed() < self.max_age
    }
}

#[derive(Clone, Default)]
struct State {
    value: Option<Arc<dyn Any + Send + Sync>>,
    /// `None` once the credentials have been refused. The value may then be revalidated, but not handed out.
    fetched: Option<Instant>,
    /// How the last attempt ended, if it failed.
    failure: Option<(Instant, Error)>,
}

impl State {
    fn value<T: Weighed>(&self) -> Option<Arc<T>> {
        self.value.clone()?.downcast().ok()
    }

    fn accepted<T: Weighed>(&self, freshness: Freshness) -> Option<Arc<T>> {
        self.value().filter(|_| self.fetched.is_some_and(|at| freshness.accepts(at)))
    }
}

struct Slot {
    /// Held by whoever is fetching the value.
    fetching: Arc<tokio::sync::Mutex<()>>,
    state: State,
    weight: usize,
    used: Instant,
}

/// Past its capacity, it drops what was used longest ago.
pub struct Cache {
    capacity: usize,
    slots: Mutex<HashMap<Key, Slot>>,
}

impl Cache {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, slots: Mutex::default() }
    }

    /// The value under `key`. Unless it is fresh, `fetch` is asked, and gets the old one to revalidate.
    pub async fn get<T: Weighed, F: Future<Output = Result<Arc<T>, Error>>>(
        &self,
        key: &Key,
        freshness: Freshness,
        fetch: impl FnOnce(Option<Arc<T>>) -> F,
    ) -> Result<Arc<T>, Error> {
        if let Some(value) = self.state(key).accepted(freshness) {
            return Ok(value);
        }
        if freshness.otherwise == Otherwise::Fail {
            return Err(Error::Unavailable("the source has not been asked yet".into()));
        }
        let fetching = self.change(key, |slot| Arc::clone(&slot.fetching));
        let _lock = fetching.lock().await;
        let state = self.state(key);
        if let Some(value) = state.accepted(freshness) {
            return Ok(value);
        }
        let stale = |error: &Error| {
            let will_do = freshness.otherwise == Otherwise::AskOrUseStale && matches!(error, Error::Unavailable(_));
            self.state(key).accepted(freshness.for_ever()).filter(|_| will_do)
        };
        // An outage with an older value to fall back on is remembered like an answer, so that it slows nobody down.
        if let Some((at, error)) = &state.failure
            && (*at >= freshness.asked || (stale(error).is_some() && freshness.accepts(*at)))
        {
            return stale(error).ok_or_else(|| error.clone());
        }
        let outcome = key.source.arena().run(fetch(state.value())).await;
        self.record(key, &outcome);
        outcome
            .or_else(|error| stale(&error).inspect(|_| tracing::warn!("{error}; its last answer stands")).ok_or(error))
    }

    /// Whether it has a value under `key`, which then counts as used.
    pub fn touch(&self, key: &Key) -> bool {
        self.state(key).value.is_some()
    }

    /// Notes how a request for `key` ended. A refusal ends the use of all that those credentials fetched there.
    pub fn record<T: Weighed>(&self, key: &Key, outcome: &Result<Arc<T>, Error>) {
        let now = Instant::now();
        self.change(key, |slot| match outcome {
            Ok(value) => {
                slot.state = State { value: Some(value.clone()), fetched: Some(now), failure: None };
                slot.weight = key.weight() + value.weight();
            }
            Err(error @ Error::Unavailable(_)) => slot.state.failure = Some((now, error.clone())),
            Err(error) => {
                slot.state = State { failure: Some((now, error.clone())), ..State::default() };
                slot.weight = key.weight();
            }
        });
        if matches!(outcome, Err(Error::Unauthorized(_))) {
            for (other, slot) in self.slots.lock().iter_mut() {
                if other.source == key.source {
                    slot.state.fetched = None;
                }
            }
        }
    }

    fn state(&self, key: &Key) -> State {
        let mut slots = self.slots.lock();
        let Some(slot) = slots.get_mut(key) else { return State::default() };
        slot.used = Instant::now();
        slot.state.clone()
    }

    fn change<R>(&self, key: &Key, change: impl FnOnce(&mut Slot) -> R) -> R {
        let (mut slots, used) = (self.slots.lock(), Instant::now());
        let new = || Slot { fetching: Arc::default(), state: State::default(), weight: key.weight(), used };
        let slot = slots.entry(key.clone()).or_insert_with(new);
        slot.used = used;
        let result = change(slot);
        self.trim(&mut slots);
        result
    }

    /// Spares the slots that someone is at, so that a download under way keeps its waiters together.
    fn trim(&self, slots: &mut HashMap<Key, Slot>) {
        while slots.values().map(|slot| slot.weight).sum::<usize>() > self.capacity {
            let idle = slots.iter().filter(|(_, slot)| Arc::strong_count(&slot.fetching) == 1);
            let Some(oldest) = idle.min_by_key(|(_, slot)| slot.used).map(|(key, _)| key.clone()) else { return };
            slots.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weighed for usize {
        fn weight(&self) -> usize {
            *self
        }
    }

    #[tokio::test]
    async fn what_was_used_longest_ago_makes_room() {
        let cache = Cache::new(3 << 20);
        let mut fetched = String::new();
        for item in ["a", "b", "a", "c", "a", "b"] {
            let url = "https://charts.example.com".parse().unwrap();
            let key = Key {
                source: Arc::new(Source {
                    url,
                    chart: None,
                    credentials: Default::default(),
                    reach: crate::addresses::Reach::Anywhere,
                }),
                item: item.into(),
            };
            let freshness = Freshness { asked: Instant::now(), max_age: Duration::MAX, otherwise: Otherwise::Ask };
            let fetch = |_| {
                fetched += item;
                async { Ok(Arc::new(1_usize << 20)) }
            };
            cache.get(&key, freshness, fetch).await.unwrap();
        }
        assert_eq!(fetched, "abcb");
    }
}
