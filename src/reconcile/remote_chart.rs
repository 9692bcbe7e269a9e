//! One release's subscriptions to remote charts. A pass takes the source's latest answer, and never waits for one.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::download::Download;
use super::{ChartSource, Context};
use crate::addresses::Trust;
use crate::blocking::off_thread;
use crate::chart::Chart;
use crate::failure::{Failure, Reason};
use crate::memory::Arena;
use crate::source::{Artifact, Credentials, PackedChart, Remote, Repository, Subscription, Wanted, is_bundled};
use crate::template::version::Version;

pub struct RemoteChart {
    /// It is called when the source's answer changes.
    wake: Arc<dyn Fn() + Send + Sync>,
    /// One for each chart's name. An artifact's is under the empty name. They are boxed, as the map makes room for eleven.
    states: Mutex<BTreeMap<String, Box<State>>>,
}

#[derive(Default)]
struct State {
    subscription: Option<Subscription>,
    download: Option<Download>,
    is_renewed: bool,
    is_replaced: bool,
    pending_since: Option<Instant>,
}

impl RemoteChart {
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        Self { wake, states: Mutex::default() }
    }

    /// Fails with [`Reason::ChartPending`] until the source has answered.
    pub fn get(&self, remote: &Remote, repository: &Repository, wanted: &Wanted) -> Result<Arc<Chart>, Failure> {
        let mut states = self.states.lock();
        let state = states.entry(wanted.name.clone()).or_default();
        if !state.subscription.as_ref().is_some_and(|old| old.is_for(repository, wanted)) {
            // The old subscription ends after the new one has begun, so that a poller which serves both goes on.
            state.subscription = Some(remote.subscribe(repository, wanted, self.wake.clone())?);
            (state.pending_since, state.is_replaced) = (None, true);
        }
        let answer = state.subscription.as_ref().and_then(Subscription::answer);
        state.is_renewed = true;
        state.pending_since = answer.is_none().then(|| state.pending_since.unwrap_or_else(Instant::now));
        let pending = || {
            Failure::new(Reason::ChartPending, format!("waiting for the repository to give the chart {}", wanted.name))
        };
        Ok(answer.ok_or_else(pending)??)
    }

    /// As [`Self::get`], for an artifact that the cache lacks.
    pub fn get_artifact(&self, remote: &Remote, artifact: &Artifact) -> Result<Arc<PackedChart>, Failure> {
        let mut states = self.states.lock();
        let state = states.entry(String::new()).or_default();
        if state.download.as_ref().is_none_or(|old| old.artifact != *artifact) {
            **state =
                State { download: Some(Download::start(remote, artifact, self.wake.clone())), ..State::default() };
        }
        let answer = state.download.as_ref().and_then(Download::answer);
        // Once the pass is over, only the cache keeps a chart that has arrived.
        state.is_renewed = !matches!(answer, Some(Ok(_)));
        state.pending_since = answer.is_none().then(|| state.pending_since.unwrap_or_else(Instant::now));
        Ok(answer.ok_or_else(|| Failure::new(Reason::ChartPending, "waiting for the artifact's download"))??)
    }

    /// The newest version of a chart that its source has listed.
    pub fn newest_version(&self, name: &str) -> Option<String> {
        self.states.lock().get(name)?.subscription.as_ref()?.newest_version()
    }

    /// Asks the source ahead of its interval. None if the release has yet to ask it at all.
    pub fn ask_again(&self) -> Option<impl Future<Output = ()> + use<>> {
        let states = self.states.lock();
        let asked = Vec::from_iter(states.values().flat_map(|state| &state.subscription).map(Subscription::ask_again));
        (!asked.is_empty()).then(|| join_all(asked).map(drop))
    }

    pub fn is_pending(&self) -> bool {
        self.states.lock().values().any(|state| state.pending_since.is_some())
    }

    /// How long the release has been waiting for an answer.
    pub fn pending_for(&self) -> Duration {
        self.states
            .lock()
            .values()
            .filter_map(|state| state.pending_since)
            .min()
            .map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Ends the subscriptions to the charts that have not been asked for since the last call. Returns whether any
    /// subscription that there was at the last call has ended since.
    pub fn drop_unrenewed(&self) -> bool {
        let mut has_any_ended = false;
        self.states.lock().retain(|_, state| {
            let (is_renewed, is_replaced) =
                (std::mem::take(&mut state.is_renewed), std::mem::take(&mut state.is_replaced));
            has_any_ended |= if is_renewed { is_replaced } else { state.subscription.is_some() };
            is_renewed
        });
        has_any_ended
    }
}

/// Finds a chart that needs no credentials. Without `subscribed`, it waits for the repository.
pub async fn find_public_chart(
    context: &Context,
    subscribed: Option<&RemoteChart>,
    source: &ChartSource,
) -> Result<Arc<Chart>, Failure> {
    let (ChartSource::Local(wanted) | ChartSource::LocalThenRemote { wanted, .. }) = source else {
        return Err(Failure::internal("the chart's source is not a public one"));
    };
    let (local, asked) = (context.local.clone(), wanted.clone());
    let local = Arena::unlimited().run(off_thread(move || local.find(&asked))).await?.map_err(Failure::from);
    let is_absent = |failure: &Failure| failure.reason == Reason::ChartNotFound;
    let is_settled =
        local.as_ref().map_or_else(|failure| !is_absent(failure), |chart| wanted.is_exact() || !is_bundled(chart));
    let (ChartSource::LocalThenRemote { url, interval, .. }, false) = (source, is_settled) else { return local };
    // The address is from the operator's own flags.
    let repository = Repository {
        url: url.clone(),
        credentials: Credentials::default(),
        interval: *interval,
        trust: Trust::Trusted,
    };
    let remote = match subscribed {
        Some(subscribed) => subscribed.get(&context.remote, &repository, wanted),
        None => context.remote.fetch(&repository, wanted).await.map_err(Failure::from),
    };
    let version = |chart: &Chart| Version::parse(&chart.metadata.version).ok();
    match (local, remote) {
        (Ok(local), Ok(remote)) if version(&local) >= version(&remote) => Ok(local),
        (Ok(local), Err(failure)) if is_absent(&failure) => Ok(local),
        (Err(local), Err(failure)) if is_absent(&failure) => {
            Err(failure.map_message(|there| format!("{there}; {local}")))
        }
        // A repository that is down may have a newer version, so the bundled one would be a downgrade.
        (_, remote) => remote,
    }
}
