//! Polls one source, and tells each of its loaders which archive its chart is.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::loader::Loader;
use super::schedule::Schedule;
use crate::source::remote::cache::{Freshness, Otherwise};
use crate::source::remote::client::{Client, Target};
use crate::source::remote::index::Revision;
use crate::source::{Error, Wanted};

pub struct Poller {
    pub client: Arc<Client>,
    pub schedule: Arc<Schedule>,
    /// Each loader, with the task that runs it.
    pub loaders: Mutex<HashMap<Wanted, Running>>,
}

pub struct Running {
    pub loader: Arc<Loader>,
    pub task: AbortHandle,
    /// When it was added, which is before or after the beginning of any poll.
    pub joined: Instant,
}

/// What the last poll left behind.
#[derive(Default)]
struct Memory {
    /// The index's revision, and when the poll began that gave all loaders of the time their targets from it.
    index: Option<(Revision, Instant)>,
    failure: Option<Error>,
}

impl Poller {
    pub fn new(client: Client) -> Self {
        Self { client: Arc::new(client), schedule: Arc::default(), loaders: Mutex::default() }
    }

    /// Runs until it is aborted.
    pub async fn run(self: Arc<Self>) {
        let mut memory = Memory::default();
        loop {
            self.schedule.until_due().await;
            let began = Instant::now();
            memory = match self.client.is_registry() {
                true => self.poll_registry(began, memory).await,
                false => self.poll_index(began, memory).await,
            };
            let has_answer = |loader: &Arc<Loader>| loader.target().is_some();
            if let Some(outage @ Error::Unavailable(_)) = &memory.failure
                && self.loaders(|_| true).iter().any(has_answer)
            {
                tracing::warn!("{outage}; its last answer stands");
            }
            self.schedule.finish(began, memory.failure.is_some());
            self.serve_latecomers(began, memory.failure.as_ref()).await;
        }
    }

    fn loaders(&self, joined_at: impl Fn(Instant) -> bool) -> Vec<Arc<Loader>> {
        let loaders = self.loaders.lock();
        loaders.values().filter(|running| joined_at(running.joined)).map(|it| Arc::clone(&it.loader)).collect()
    }

    async fn poll_index(&self, began: Instant, memory: Memory) -> Memory {
        let loaders = self.loaders(|joined| joined <= began);
        let known = memory.index.filter(|(_, at)| self.loaders(|joined| *at < joined && joined <= began).is_empty());
        let known = known.map(|(revision, _)| revision);
        let index = match self.client.changed_index(known.as_ref(), Freshness::since(began)).await {
            Ok(Some(index)) => index,
            Ok(None) => return Memory { index: known.map(|revision| (revision, began)), failure: None },
            Err(error) => {
                for loader in &loaders {
                    self.settle(loader, Err(error.clone())).await;
                }
                return Memory { index: None, failure: Some(error) };
            }
        };
        if known.is_none_or(|known| known.digest != index.revision.digest) {
            for loader in &loaders {
                loader.set_target(self.client.choose(Arc::clone(&index), &loader.wanted).await);
            }
        }
        Memory { index: Some((index.revision.clone(), began)), failure: None }
    }

    /// Loaders that need the same list of tags or the same manifest share the request through the cache.
    /// What a digest names cannot change, so it is asked for again only when the credentials are in doubt.
    async fn poll_registry(&self, began: Instant, memory: Memory) -> Memory {
        let was_refused = matches!(memory.failure, Some(Error::Unauthorized(_)));
        let is_pinned = |loader: &Loader| loader.wanted.query().is_ok_and(|query| query.digest.is_some());
        let mut loaders = self.loaders(|joined| joined <= began);
        loaders.retain(|loader| was_refused || !is_pinned(loader) || loader.target().is_none());
        let polls = loaders.into_iter().map(|loader| async move {
            let previous = loader.target();
            let outcome = self.client.resolve(&loader.wanted, Freshness::since(began), previous.as_ref()).await;
            let failure = outcome.as_ref().err().filter(|error| error.is_passing()).cloned();
            self.settle(&loader, outcome).await;
            failure
        });
        let failures = join_all(polls).await.into_iter().flatten();
        Memory { index: None, failure: failures.max_by_key(|error| matches!(error, Error::Unauthorized(_))) }
    }

    /// In an outage the loader's last target stands or, if it has none, whatever the cache remembers.
    async fn settle(&self, loader: &Loader, outcome: Result<Target, Error>) {
        match outcome {
            Err(Error::Unavailable(_)) if loader.target().is_some() => {}
            Err(outage @ Error::Unavailable(_)) => {
                let any = Freshness { otherwise: Otherwise::Fail, ..Freshness::since(Instant::now()).for_ever() };
                loader.set_target(self.client.resolve(&loader.wanted, any, None).await.or(Err(outage)));
            }
            outcome => loader.set_target(outcome),
        }
    }

    /// A loader that joined during a poll may have taken its target from the answer before.
    async fn serve_latecomers(&self, began: Instant, failure: Option<&Error>) {
        for loader in self.loaders(|joined| joined > began) {
            if let Ok(target) = self.client.resolve(&loader.wanted, self.schedule.last_answer(), None).await {
                loader.set_target(Ok(target));
                continue;
            }
            self.schedule.poll_early(Instant::now());
            // In a registry, the failure may concern another version only. A refusal must still withdraw an answer.
            if let Some(failure) = failure.filter(|_| !self.client.is_registry() || loader.target().is_some()) {
                self.settle(&loader, Err(failure.clone())).await;
            }
        }
    }
}
