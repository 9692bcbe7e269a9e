//! One resource's worker: it sleeps until called, takes its turn, and does as little as the call needs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use serde_json::Value;
use tracing::Instrument;

use super::adapter::{Adapter, Desired, owner_of};
use super::backoff::Backoff;
use super::inbox::{Depth, Inbox, Priority};
use super::memory::Memory;
use super::metrics::Share;
use super::pass::{Flow, Pass};
use super::publish::{self, Target};
use super::report::Verdict;
use super::site::Site;
use super::turns::Turns;
use super::{finalizer, sail, uninstall};
use crate::api::policy::Policy;
use crate::cluster::interests::{Interests, News};
use crate::cluster::tracker::{Tracker, hash_of};
use crate::cluster::{Failure, Retry};

/// What the workers of one term of leadership share.
pub struct Crew {
    pub site: Arc<Site>,
    tracker: Arc<Tracker>,
    interests: Arc<Interests>,
    turns: Turns,
}

impl Crew {
    pub fn new(site: Arc<Site>) -> Self {
        let per_namespace = !site.settings.watch_namespaces.is_empty();
        Self {
            tracker: Tracker::new(site.api.clone(), per_namespace),
            interests: Interests::new(site.api.clone(), per_namespace),
            turns: Turns::new(site.settings.concurrency),
            site,
        }
    }
}

pub struct Worker {
    crew: Arc<Crew>,
    adapter: Adapter,
    inbox: Arc<Inbox>,
    memory: Memory,
    /// The label of the release that `memory` is about.
    release: String,
    yielding_to_sail: bool,
}

impl Worker {
    pub fn new(crew: Arc<Crew>, adapter: Adapter, inbox: Arc<Inbox>) -> Self {
        let memory = new_memory(&crew, &inbox, String::new());
        Self { crew, adapter, inbox, memory, release: String::new(), yielding_to_sail: false }
    }

    pub async fn run(mut self) {
        let (crew, inbox) = (self.crew.clone(), self.inbox.clone());
        let owner = owner_of(&inbox.resource());
        let span = tracing::info_span!("release", kind = owner.kind, namespace = owner.namespace, name = owner.name);
        loop {
            self.sleep().await;
            let queued = Share::new(&crew.site.metrics.queue_depth, 1);
            let turn = crew.turns.take(&inbox).await;
            drop(queued);
            let (call, began) = (inbox.take(), Instant::now());
            span.in_scope(|| tracing::debug!(depth = ?call.depth, cause = call.cause, "woken"));
            // Boxed, so that a worker at rest doesn't hold the memory of a pass.
            let work = Box::pin(self.work(call.depth).instrument(span.clone()));
            if crew.turns.during(turn, AssertUnwindSafe(work).catch_unwind()).await.is_err() {
                span.in_scope(|| tracing::error!("the pass failed by a defect of the operator; trying again"));
                self.memory.verdict = None;
                self.retry(Retry::Hopeless);
            }
            crew.site.metrics.reconcile_seconds.observe(began.elapsed().as_secs_f64());
            crew.site.metrics.reconciles.inc();
        }
    }

    async fn sleep(&mut self) {
        let timers = &mut self.memory.timers;
        let ring = async |timer: Option<Instant>| match timer {
            Some(time) => tokio::time::sleep_until(time.into()).await,
            None => std::future::pending().await,
        };
        tokio::select! {
            biased;
            () = ring(timers.full) => {
                timers.full = None;
                self.inbox.wake(Depth::Full, Priority::Urgent, "a timer ran out");
            }
            () = self.inbox.called() => {}
            () = ring(timers.glance) => self.inbox.wake(Depth::Glance, Priority::Background, "a timer ran out"),
        }
        timers.glance = None;
    }

    async fn work(&mut self, depth: Depth) {
        let earlier = self.memory.backoff;
        let (site, resource) = (self.crew.site.clone(), self.inbox.resource());
        let desired = self.adapter.desired(&resource, &site.settings.namespace);
        let outcome = match &desired {
            Ok(desired) if desired.owner.namespace.is_empty() && !site.settings.watches(&desired.id.namespace) => {
                return;
            }
            Ok(desired) => self.reconcile(&resource, desired, depth).await,
            Err(failure) => {
                let generation = resource["metadata"]["generation"].as_i64().unwrap_or_default();
                self.memory.verdict = Some((generation, Verdict::Failed(failure.clone())));
                Ok(true)
            }
        };
        let policy = desired.map_or_else(|_| Arc::new(Policy::default()), |desired| desired.policy);
        let target = Target { site: &site, adapter: &self.adapter, inbox: &self.inbox, policy: &policy };
        let published = match outcome {
            Ok(true) => publish::publish(&target, &mut self.memory).await,
            other => other.map(drop),
        };
        if let Err(failure) = published {
            tracing::warn!("{}", failure.message);
            // The gaps grow also when each pass succeeds and only its status can't be written.
            self.memory.backoff = earlier;
            self.retry(if failure.retry == Retry::OnChange { Retry::Hopeless } else { failure.retry });
        }
    }

    fn retry(&mut self, class: Retry) {
        self.memory.backoff = Backoff::after(self.memory.backoff, class, Instant::now());
        self.memory.backoff.inspect(|backoff| self.memory.timers.set(Depth::Full, backoff.due));
    }

    /// Returns whether status is to be published. An error is one that status shouldn't show.
    async fn reconcile(&mut self, resource: &Value, desired: &Desired, depth: Depth) -> Result<bool, Failure> {
        if self.release != desired.id.label() {
            self.release = desired.id.label();
            self.memory = new_memory(&self.crew, &self.inbox, self.release.clone());
        }
        let is_deleted = !resource["metadata"]["deletionTimestamp"].is_null();
        let is_settled = self.memory.verdict.as_ref().is_some_and(|(generation, _)| *generation == desired.generation)
            && !self.memory.awaiting
            && (is_deleted || self.memory.watched.is_empty() || finalizer::is_on(resource, finalizer::OURS));
        if depth == Depth::Glance && !is_settled {
            return Ok(self.call_for_a_pass());
        }
        if depth == Depth::Glance && (is_deleted || !self.memory.any_has_changed()) {
            return Ok(
                !self.yielding_to_sail && self.memory.backoff.is_none_or(|backoff| backoff.class != Retry::Passing)
            );
        }
        if self.yields_to_sail().await? {
            return Ok(false);
        }
        let site = self.crew.site.clone();
        let subject = site.subject(desired, Some((self.memory.tracked.clone(), self.memory.listener.clone())));
        let mut pass = Pass { subject: &subject, inbox: &self.inbox, resource, memory: &mut self.memory };
        let scrubbed = |failure: Failure| Failure { message: subject.scrub(&failure.message), ..failure };
        if depth == Depth::Glance {
            match pass.repair_only().await {
                Ok(true) => return Ok(true),
                Err(failure) if failure.is_outage() => return Err(scrubbed(failure)),
                _ => return Ok(self.call_for_a_pass()),
            }
        }
        pass.memory.timers.full = None;
        let outcome = if is_deleted { finish(&mut pass).await } else { pass.run().await };
        let verdict = match outcome {
            // An outage is no news about a generation that status already describes.
            Err(failure) if failure.is_outage() && resource["status"]["observedGeneration"] == desired.generation => {
                return Err(scrubbed(failure));
            }
            Err(failure) => {
                self.retry(failure.retry);
                Some(Verdict::Failed(failure))
            }
            Ok(Some(Verdict::Unconfirmed(failure))) => {
                self.retry(failure.retry);
                Some(Verdict::Unconfirmed(failure))
            }
            Ok(verdict) => {
                self.memory.backoff = None;
                verdict
            }
        };
        // What it now waits for was read before it was listened for.
        if self.memory.listener.drop_unrenewed() && matches!(verdict, Some(Verdict::Failed(_))) {
            self.inbox.wake_debounced(Priority::Urgent, "it began to listen");
        }
        let is_described =
            |memory: &Memory| memory.verdict.as_ref().is_some_and(|(generation, _)| *generation == desired.generation);
        if let Some(verdict) = verdict {
            self.memory.verdict = Some((desired.generation, verdict.map_messages(|message| subject.scrub(message))));
        }
        Ok(is_described(&self.memory) && self.memory.handover.is_none())
    }

    /// A whole pass needs another kind of turn than a glance has. Returns that there is nothing to publish yet.
    fn call_for_a_pass(&self) -> bool {
        self.inbox.wake(Depth::Full, Priority::Urgent, "a glance wasn't enough");
        false
    }

    async fn yields_to_sail(&mut self) -> Result<bool, Failure> {
        let left = match self.adapter {
            Adapter::IstioCni => sail::lease_left(&self.crew.site, &self.memory.listener).await?,
            _ => None,
        };
        match (std::mem::replace(&mut self.yielding_to_sail, left.is_some()), left) {
            (false, Some(_)) => {
                tracing::info!("the Sail operator is renewing its Lease sail-operator-lock; leaving IstioCNI to it")
            }
            (true, None) => tracing::info!("the Sail operator's Lease has lapsed; taking IstioCNI over"),
            _ => {}
        }
        if let Some(left) = left {
            self.memory.timers.full = Some(Instant::now() + left);
        }
        Ok(left.is_some())
    }
}

/// Deals with the release of a deleted resource, and then lets the resource go.
async fn finish(pass: &mut Pass<'_>) -> Result<Option<Verdict>, Failure> {
    let (site, adapter) = (pass.subject.site, &pass.subject.desired.adapter);
    let finalizers = [Some(finalizer::OURS), adapter.predecessor_finalizer()];
    let attempt = hash_of(("delete", pass.subject.desired.generation));
    pass.memory.awaiting = false;
    pass.memory.watched.clear();
    if !finalizers.into_iter().flatten().any(|name| finalizer::is_on(pass.resource, name)) {
        pass.memory.verdict = None;
        return Ok(None);
    }
    if pass.is_too_soon(attempt) {
        return Ok(None);
    }
    let uninstalled = uninstall::uninstall(pass).await;
    match pass.pace(attempt, uninstalled)? {
        Flow::Done(verdict) => Ok(Some(verdict)),
        Flow::Unchanged => Ok(None),
        Flow::Again => {
            pass.memory.verdict = None;
            finalizer::set(site, adapter, pass.inbox, &pass.inbox.resource(), false).await.map(|()| None)
        }
    }
}

fn new_memory(crew: &Crew, inbox: &Arc<Inbox>, release: String) -> Memory {
    let (of_objects, of_inputs) = (inbox.clone(), inbox.clone());
    let wake = move |key: &_| of_objects.wake(Depth::Glance, Priority::Urgent, &format!("{key} changed"));
    let listener = crew.interests.listener(Arc::new(move |news| match news {
        News::Changed { kind, name } => of_inputs.wake_debounced(Priority::Urgent, &format!("{kind}/{name} changed")),
        News::WatchBegan { kind } => {
            of_inputs.wake_debounced(Priority::Background, &format!("the watch of {kind} began"))
        }
    }));
    Memory::new(crew.tracker.track(release, Box::new(wake)), Arc::new(listener))
}
