//! Who follows which chart. Pollers and loaders run for exactly as long as they have a subscriber.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::loader::{Handover, Loader, Wake};
use super::poller::{Poller, Running};
use crate::chart::Chart;
use crate::source::remote::address;
use crate::source::remote::client::Client;
use crate::source::remote::repository::{Repository, Source};
use crate::source::{Error, Wanted};

/// A poller, and the task that runs it.
type RunningPoller = (Arc<Poller>, AbortHandle);

pub struct Subscriptions {
    /// Its lock is held while any subscription is added or removed.
    pollers: Mutex<HashMap<Arc<Source>, RunningPoller>>,
    handover: Arc<Handover>,
    next_id: AtomicU64,
}

impl Subscriptions {
    /// Charts that wait to be collected take about `bytes` at most.
    pub fn new(bytes: usize) -> Self {
        Self { pollers: Mutex::default(), handover: Arc::new(Handover::new(bytes)), next_id: AtomicU64::default() }
    }

    pub fn add(self: &Arc<Self>, client: Client, interval: Duration, wanted: &Wanted, wake: Wake) -> Subscription {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut pollers = self.pollers.lock();
        let running = pollers.get(&client.source).map(|(poller, _)| Arc::clone(poller));
        let is_first = running.is_none();
        let poller = running.unwrap_or_else(|| Arc::new(Poller::new(client)));
        poller.schedule.add_interval(interval);
        let loader = self.join(&poller, wanted, id, Arc::clone(&wake));
        if is_first {
            let task = tokio::spawn(Arc::clone(&poller).run()).abort_handle();
            pollers.insert(Arc::clone(&poller.client.source), (Arc::clone(&poller), task));
        }
        Subscription { id, interval, all: Arc::clone(self), poller, loader, _wake: wake }
    }

    fn join(&self, poller: &Poller, wanted: &Wanted, id: u64, wake: Wake) -> Arc<Loader> {
        let mut loaders = poller.loaders.lock();
        if let Some(Running { loader, .. }) = loaders.get(wanted) {
            loader.add_subscriber(id, wake);
            return Arc::clone(loader);
        }
        let (client, schedule) = (Arc::clone(&poller.client), Arc::clone(&poller.schedule));
        let loader = Arc::new(Loader::new(wanted.clone(), client, schedule, Arc::clone(&self.handover)));
        loader.add_subscriber(id, wake);
        let joined = Instant::now();
        let task = tokio::spawn(Arc::clone(&loader).run(joined)).abort_handle();
        loaders.insert(wanted.clone(), Running { loader: Arc::clone(&loader), task, joined });
        loader
    }
}

/// One release's interest in one chart. Dropping the last one of a source ends its polling.
pub struct Subscription {
    id: u64,
    interval: Duration,
    all: Arc<Subscriptions>,
    poller: Arc<Poller>,
    loader: Arc<Loader>,
    /// Keeps what the function has captured from being dropped while a lock is held.
    _wake: Wake,
}

impl Subscription {
    /// Whether this subscription is for that very repository (URL, credentials, interval) and chart.
    pub fn is_for(&self, repository: &Repository, wanted: &Wanted) -> bool {
        self.interval == repository.interval
            && self.loader.wanted == *wanted
            && self.poller.client.source.credentials == repository.credentials
            && address::parse(&repository.url).is_ok_and(|url| url == self.poller.client.source.url)
    }

    /// Never waits. `None` while the answer is on its way; `wake` is called when it has come.
    ///
    /// `None` can follow a chart: one that has left the cache is downloaded again when it is next asked for.
    pub fn answer(&self) -> Option<Result<Arc<Chart>, Error>> {
        self.loader.answer(self.id)
    }

    pub fn newest_version(&self) -> Option<String> {
        self.loader.newest_version()
    }

    /// Asks the source ahead of its interval. The future is ready once [`Self::answer`] is up to date with that.
    pub fn ask_again(&self) -> impl Future<Output = ()> + use<> {
        let loader = Arc::clone(&self.loader);
        async move { loader.ask_again().await }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut pollers = self.all.pollers.lock();
        let mut loaders = self.poller.loaders.lock();
        self.poller.schedule.remove_interval(self.interval);
        if self.loader.remove_subscriber(self.id)
            && let Some(running) = loaders.remove(&self.loader.wanted)
        {
            running.task.abort();
        }
        if loaders.is_empty()
            && let Some((_, task)) = pollers.remove(&self.poller.client.source)
        {
            task.abort();
        }
    }
}
