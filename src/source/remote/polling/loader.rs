//! One wanted chart of one source: its download, its answer and its subscribers.

use std::collections::{HashMap, HashSet};
use std::future::pending;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout};

use super::schedule::Schedule;
use crate::chart::Chart;
use crate::source::remote::cache::{Freshness, Key, Otherwise};
use crate::source::remote::client::{Client, Loaded, Target};
use crate::source::{Error, Wanted};

/// How long a chart is first kept for subscribers who have been woken. It doubles each time that it was too short.
const FIRST_HOLD: Duration = Duration::from_secs(30);

pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Bounds the charts that are kept, whatever the cache does, until those who asked for them have collected them.
pub struct Handover {
    kibibytes: Semaphore,
    capacity: u32,
}

impl Handover {
    pub fn new(bytes: usize) -> Self {
        let capacity = (bytes >> 10).clamp(1, 1 << 28) as u32;
        Self { kibibytes: Semaphore::new(capacity as usize), capacity }
    }

    /// A chart that is larger than the capacity takes all of it.
    fn share(&self, bytes: usize) -> u32 {
        (bytes >> 10).clamp(1, self.capacity as usize) as u32
    }
}

/// A chart that is the answer. Only the cache, the handover and the chart's users keep it in memory.
struct Found {
    chart: Weak<Chart>,
    digest: String,
    key: Key,
}

#[derive(Default)]
struct State {
    subscribers: HashMap<u64, Wake>,
    /// The subscribers who asked, and have not had their answer yet.
    waiting: HashSet<u64>,
    answer: Option<Result<Found, Error>>,
    /// How many times in a row the chart was loaded and nobody collected it.
    uncollected: u32,
    /// The newest version that the subscribers have been able to see.
    newest: Option<String>,
}

impl State {
    /// Whether someone waits for a chart that is no longer in memory.
    fn is_missed(&self) -> bool {
        !self.waiting.is_empty() && matches!(&self.answer, Some(Ok(found)) if found.chart.strong_count() == 0)
    }

    /// What tells one answer from another.
    fn identity(&self) -> Option<Result<String, Error>> {
        self.answer.as_ref().map(|answer| answer.as_ref().map(|found| found.digest.clone()).map_err(Error::clone))
    }
}

pub struct Loader {
    pub wanted: Wanted,
    client: Arc<Client>,
    schedule: Arc<Schedule>,
    handover: Arc<Handover>,
    /// What the source last said about the wanted chart.
    target: watch::Sender<Option<Result<Target, Error>>>,
    /// The target that the answer is up to date with, also if its download has failed.
    served: watch::Sender<Option<Result<Target, Error>>>,
    state: Mutex<State>,
    waiting_changed: Notify,
}

impl Loader {
    pub fn new(wanted: Wanted, client: Arc<Client>, schedule: Arc<Schedule>, handover: Arc<Handover>) -> Self {
        let (target, served, state, waiting_changed) = Default::default();
        Self { wanted, client, schedule, handover, target, served, state, waiting_changed }
    }

    pub fn add_subscriber(&self, id: u64, wake: Wake) {
        self.state.lock().subscribers.insert(id, wake);
    }

    /// Says whether it was the last.
    pub fn remove_subscriber(&self, id: u64) -> bool {
        let mut state = self.state.lock();
        state.subscribers.remove(&id);
        state.waiting.remove(&id);
        self.waiting_changed.notify_one();
        state.subscribers.is_empty()
    }

    pub fn answer(&self, id: u64) -> Option<Result<Arc<Chart>, Error>> {
        let mut state = self.state.lock();
        let answer = match &state.answer {
            Some(Ok(found)) => {
                self.client.cache.touch(&found.key);
                found.chart.upgrade().map(Ok)
            }
            Some(Err(error)) => Some(Err(error.clone())),
            None => None,
        };
        if answer.is_some() {
            state.uncollected = 0;
            state.waiting.remove(&id);
        } else {
            state.waiting.insert(id);
        }
        self.waiting_changed.notify_one();
        answer
    }

    /// The archive that the source last named, unless it gave an error.
    pub fn target(&self) -> Option<Target> {
        self.target.borrow().clone()?.ok()
    }

    pub fn set_target(&self, new: Result<Target, Error>) {
        let is_new_target = self.target.send_if_modified(|target| target.replace(new) != *target);
        let (newest, mut state) = (self.client.newest_version(&self.wanted.name), self.state.lock());
        // A version that the subscribers don't want is news to their status alone.
        if state.newest != newest && state.newest.is_some() && !is_new_target {
            let woken = Vec::from_iter(state.subscribers.values().cloned());
            state.newest = newest;
            drop(state);
            woken.iter().for_each(|wake| wake());
        }
    }

    pub fn newest_version(&self) -> Option<String> {
        let newest = self.client.newest_version(&self.wanted.name);
        self.state.lock().newest.clone_from(&newest);
        newest
    }

    /// Polls the source ahead of time, and returns once the answer is up to date with that poll.
    pub async fn ask_again(&self) {
        self.schedule.poll_again().await;
        let _ = self.served.subscribe().wait_for(|served| *served == *self.target.borrow()).await;
    }

    fn note_served(&self, target: &Target) {
        self.served.send_replace(Some(Ok(target.clone())));
    }

    /// Runs until it is aborted. `joined` is a moment at which the source's poller already knew of this loader.
    pub async fn run(self: Arc<Self>, joined: Instant) {
        let mut targets = self.target.subscribe();
        match self.client.resolve(&self.wanted, self.schedule.last_answer(), None).await {
            // Whatever the poller has said meanwhile is newer.
            Ok(recalled) => self.target.send_modify(|target| _ = target.get_or_insert(Ok(recalled))),
            Err(_) => self.schedule.poll_early(joined),
        }
        loop {
            let target = targets.borrow_and_update().clone();
            let serve = async {
                match &target {
                    Some(Ok(target)) => self.serve(target).await,
                    Some(Err(error)) => self.publish(Err(error.clone())),
                    None => {}
                }
                self.served.send_replace(target);
                pending::<()>().await;
            };
            tokio::select! {
                biased;
                _ = targets.changed() => {}
                () = serve => {}
            }
        }
    }

    /// Loads the target, and again whenever it is missed. Returns if no retry could help.
    async fn serve(&self, target: &Target) {
        let mut failures = 0_u32;
        loop {
            let freshness = Freshness { otherwise: Otherwise::AskOrUseStale, ..Freshness::since(Instant::now()) };
            let error = match self.client.load(&self.wanted, target, freshness).await {
                Ok(loaded) => {
                    failures = 0;
                    self.offer(target, loaded).await;
                    continue;
                }
                Err(error) => error,
            };
            failures = failures.saturating_add(1);
            match &error {
                Error::InvalidChart(_) | Error::Limit(_) => return self.publish(Err(error)),
                Error::Unavailable(_) if self.has_chart_to_stand() => tracing::warn!("{error}; its last answer stands"),
                Error::DigestMismatch(_) if failures == 1 => {
                    // The archive may have been replaced since the last poll, which then gives a new target.
                    self.schedule.poll_again().await;
                    if self.target().as_ref() == Some(target) {
                        self.publish(Err(error));
                    }
                }
                _ => self.publish(Err(error)),
            }
            self.note_served(target);
            tokio::select! {
                () = sleep(self.schedule.retry_gap(failures)) => {}
                () = self.until(State::is_missed) => {}
            }
        }
    }

    fn has_chart_to_stand(&self) -> bool {
        let state = self.state.lock();
        matches!(state.answer, Some(Ok(_))) && !state.is_missed()
    }

    /// Makes the chart the answer, and returns when it has to be loaded again.
    ///
    /// The chart is held until those who wait for it have collected it, so that a full cache cannot take it from them
    /// time after time. If there is no room to hold it and they come too late, the next download waits for room.
    async fn offer(&self, target: &Target, loaded: Loaded) {
        let Loaded { chart, digest, weight, key } = loaded;
        let share = self.handover.share(weight);
        let room = self.handover.kibibytes.try_acquire_many(share).ok();
        let uncollected = {
            let mut state = self.state.lock();
            state.uncollected = state.uncollected.saturating_add(1);
            state.uncollected
        };
        self.publish(Ok(Found { chart: Arc::downgrade(&chart), digest, key }));
        self.note_served(target);
        if room.is_some() {
            let hold = FIRST_HOLD.saturating_mul(2_u32.saturating_pow(uncollected - 1));
            let _ = timeout(hold, self.until(|state| state.waiting.is_empty())).await;
        }
        // Those who are left have been woken, and will ask again if they still want the chart.
        self.state.lock().waiting.clear();
        drop((chart, room));
        self.until(State::is_missed).await;
        if self.state.lock().uncollected > 0 {
            drop(self.handover.kibibytes.acquire_many(share).await);
        }
    }

    /// Wakes all subscribers if the answer is another one, and else those who wait for it.
    fn publish(&self, answer: Result<Found, Error>) {
        let woken: Vec<_> = {
            let mut state = self.state.lock();
            let old = state.identity();
            state.answer = Some(answer);
            let has_changed = old != state.identity();
            let concerned = state.subscribers.iter().filter(|(id, _)| has_changed || state.waiting.contains(id));
            let woken = concerned.map(|(_, wake)| Arc::clone(wake)).collect();
            if matches!(state.answer, Some(Err(_))) {
                state.waiting.clear();
            }
            woken
        };
        woken.iter().for_each(|wake| wake());
    }

    async fn until(&self, holds: impl Fn(&State) -> bool) {
        while !holds(&self.state.lock()) {
            self.waiting_changed.notified().await;
        }
    }
}
