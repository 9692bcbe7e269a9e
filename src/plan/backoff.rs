//! The gaps between the tries of failed work, where the pin has no schedule for them.
//!
//! Each failure has a [`Retry`] class, from [`Reason::handling`]. The gaps between tries double within a class.

use std::time::Duration;

use tokio::time::Instant;

use super::{Conclusion, Flow, Outcome, Update};
use crate::failure::{Failure, Reason, Retry};

#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub due: Instant,
    /// When the failures of this class began.
    since: Instant,
    class: Retry,
    gap: Duration,
}

impl Backoff {
    /// The backoff after one more failure. None if only a change can help.
    pub fn after(previous: Option<Self>, class: Retry, now: Instant) -> Option<Self> {
        let (first, longest) = match class {
            Retry::Soon => (Duration::from_millis(250), Duration::from_secs(15)),
            Retry::Later => (Duration::from_secs(1), Duration::from_secs(60)),
            Retry::Rarely => (Duration::from_secs(5), Duration::from_secs(600)),
            Retry::OnChange => return None,
        };
        let previous = previous.filter(|previous| previous.class == class);
        let gap = previous.map_or(first, |previous| (previous.gap * 2).min(longest));
        Some(Self { due: now + gap, since: previous.map_or(now, |previous| previous.since), class, gap })
    }

    /// The backoff after a failure whose cause nothing watches, so that there must be a timed retry.
    pub fn after_unwatched(previous: Option<Self>, failure: &Failure, now: Instant) -> Option<Self> {
        let class = failure.retry();
        Self::after(previous, if class == Retry::OnChange { Retry::Rarely } else { class }, now)
    }

    /// The backoff after the server has refused to repair an object.
    pub fn after_repair(previous: Option<Self>, failure: &Failure, now: Instant) -> Option<Self> {
        Self::after(previous, if failure.retry() == Retry::OnChange { Retry::Rarely } else { Retry::Later }, now)
    }
}

/// The backoffs of one release.
#[derive(Default)]
pub struct Backoffs {
    /// Paces passes that fail before they write. Anything that wakes the release cuts this gap short.
    pass: Option<Backoff>,
    /// Paces the tries of one [attempt](super::Decision::attempt). Only another attempt cuts this gap short, so that a stream of
    /// unrelated events can't run a failing hook over and over.
    attempt: Option<Backoff>,
    /// The attempt that has failed last.
    failed: u64,
    /// Whether the last pass ended in an outage that status doesn't show.
    is_in_outage: bool,
}

impl Backoffs {
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        self.pass.into_iter().chain(self.attempt).map(|backoff| backoff.due)
    }

    pub fn blocked_attempt(&self, now: Instant) -> Option<u64> {
        self.attempt.filter(|backoff| backoff.due > now).map(|_| self.failed)
    }

    /// How long the present attempt has met nothing but transient faults.
    pub fn transient_for(&self, now: Instant) -> Option<Duration> {
        self.attempt.filter(|backoff| backoff.class == Retry::Soon).map(|backoff| now - backoff.since)
    }

    /// Whether what is remembered of the release may be out of date, so that no status should be made from it.
    pub fn is_in_outage(&self) -> bool {
        self.is_in_outage
    }

    /// Lets the last attempt be repeated at once, because what stood in its way has gone.
    pub fn unblock(&mut self) {
        self.attempt = None;
    }

    /// Takes in how a try of `attempt` went. `shows_failure` says whether status already shows a failure of this
    /// generation, which stays there until the trouble is over.
    pub fn after_attempt(
        &mut self,
        attempt: u64,
        acted: Result<Flow, Failure>,
        shows_failure: bool,
        now: Instant,
    ) -> Result<Flow, Failure> {
        let failure = match acted {
            Ok(flow) => return Ok(self.after_progress(flow, shows_failure)),
            // The arrival of a namespace is watched for, and must be acted on at once.
            Err(failure) if matches!(failure.reason, Reason::NamespaceNotFound | Reason::NamespaceGone) => {
                return Err(failure);
            }
            Err(failure) => failure,
        };
        let previous = self.attempt.filter(|_| self.failed == attempt);
        self.attempt = Backoff::after(previous, failure.retry(), now);
        self.failed = attempt;
        let is_hidden = shows_failure && failure.retry() == Retry::Soon;
        Ok(Flow::End(if is_hidden { Update::Log(failure).into() } else { Conclusion::of(Outcome::Failed(failure)) }))
    }

    fn after_progress(&mut self, mut flow: Flow, shows_failure: bool) -> Flow {
        let mut is_applied = false;
        if let Flow::End(Conclusion { update, .. }) = &mut flow {
            is_applied = *update == Update::Set(Outcome::Applied);
            // During a retry, status goes on showing why there is one.
            if shows_failure && self.attempt.is_some() && matches!(update, Update::Set(Outcome::Waiting(_))) {
                *update = Update::Keep;
            }
        }
        self.attempt.take_if(|backoff| is_applied || backoff.class == Retry::Soon);
        flow
    }

    /// Takes in how a whole pass ended. `is_described` says whether status already describes this generation, in which
    /// case an outage is no news about it.
    pub fn after_pass(&mut self, ended: Result<Conclusion, Failure>, is_described: bool, now: Instant) -> Conclusion {
        let failure = match &ended {
            Err(failure) | Ok(Conclusion { update: Update::Set(Outcome::Unconfirmed(failure)), .. }) => Some(failure),
            Ok(_) => None,
        };
        self.pass = failure.and_then(|failure| Backoff::after(self.pass, failure.retry(), now));
        self.is_in_outage = is_described && ended.as_ref().is_err_and(Failure::is_outage);
        ended.unwrap_or_else(|failure| match self.is_in_outage {
            true => Update::Log(failure).into(),
            false => Conclusion::of(Outcome::Failed(failure)),
        })
    }
}
