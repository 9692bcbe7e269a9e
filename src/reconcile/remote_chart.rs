//! One release's subscription to a remote chart. A pass takes the source's latest answer, and never waits for one.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::chart::Chart;
use crate::failure::{Failure, Reason};
use crate::source::{Remote, Repository, Subscription, Wanted};

pub struct RemoteChart {
    /// It is called when the source's answer changes.
    wake: Arc<dyn Fn() + Send + Sync>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    subscription: Option<Subscription>,
    is_renewed: bool,
    is_replaced: bool,
    pending_since: Option<Instant>,
}

impl RemoteChart {
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        Self { wake, state: Mutex::default() }
    }

    /// Fails with [`Reason::ChartPending`] until the source has answered.
    pub fn get(&self, remote: &Remote, repository: &Repository, wanted: &Wanted) -> Result<Arc<Chart>, Failure> {
        let mut state = self.state.lock();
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

    /// Asks the source ahead of its interval. None if the release has yet to ask it at all.
    pub fn ask_again(&self) -> Option<impl Future<Output = ()> + use<>> {
        self.state.lock().subscription.as_ref().map(Subscription::ask_again)
    }

    pub fn is_pending(&self) -> bool {
        self.state.lock().pending_since.is_some()
    }

    /// How long the release has been waiting for an answer.
    pub fn pending_for(&self) -> Duration {
        self.state.lock().pending_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Ends the subscription, unless the chart has been asked for since the last call. Returns whether the subscription
    /// that there was at the last call has ended since.
    pub fn drop_unrenewed(&self) -> bool {
        let mut state = self.state.lock();
        if !std::mem::take(&mut state.is_renewed) {
            return std::mem::take(&mut *state).subscription.is_some();
        }
        std::mem::take(&mut state.is_replaced)
    }
}
