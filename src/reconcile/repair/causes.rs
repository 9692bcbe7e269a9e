//! Why one release's workloads and hooks aren't ready, as status is to say it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::manifest::ObjectKey;
use crate::objects::causes::{self, CauseWatches, Followed, Problem, Wake};
use crate::reconcile::Release;

/// A cause stays for this long after the last Pod has given it, which bridges the gap between two tries.
const LINGER: Duration = Duration::from_secs(15);

struct Workload {
    followed: Followed,
    fingerprint: u64,
    shown: Option<Shown>,
    is_known: bool,
}

/// The cause that status names.
struct Shown {
    as_found: Problem,
    scrubbed: String,
    /// When it goes. None while a Pod gives it.
    expires: Option<Instant>,
}

impl Workload {
    /// A cause that should replace the one that is shown. That one stays while a Pod still gives it.
    fn news(&self) -> Option<Problem> {
        let found = self.followed.problems()?;
        let stands = self.shown.as_ref().is_some_and(|shown| found.contains(&shown.as_found));
        found.into_iter().next().filter(|_| !stands)
    }

    /// Drops the cause that is shown once no Pod has given any for a while.
    fn expire(&mut self, now: Instant) {
        let has_none = self.followed.problems().is_some_and(|found| found.is_empty());
        self.is_known |= has_none;
        if let Some(shown) = &mut self.shown {
            shown.expires = has_none.then(|| shown.expires.unwrap_or(now + LINGER));
        }
        self.shown.take_if(|shown| shown.expires.is_some_and(|time| time <= now));
    }
}

pub struct Causes {
    watches: Arc<CauseWatches>,
    wake: Wake,
    workloads: BTreeMap<ObjectKey, Workload>,
}

impl Causes {
    pub fn new(watches: Arc<CauseWatches>, wake: Wake) -> Self {
        Self { watches, wake, workloads: BTreeMap::new() }
    }

    /// Follows exactly the workloads among `unready`. Returns whether there is a new cause to [show](Self::show).
    pub fn follow(&mut self, api: impl Fn() -> crate::cluster::Api, unready: Vec<(ObjectKey, u64)>) -> bool {
        let mut earlier = std::mem::take(&mut self.workloads);
        for (key, fingerprint) in unready.into_iter().filter(|(key, _)| causes::makes_pods(key)) {
            let mut workload = earlier.remove(&key).unwrap_or_else(|| {
                let followed = self.watches.follow(&api(), &key, &self.wake);
                Workload { followed, fingerprint, shown: None, is_known: false }
            });
            workload.shown.take_if(|_| workload.fingerprint != fingerprint);
            workload.fingerprint = fingerprint;
            workload.expire(Instant::now());
            self.workloads.insert(key, workload);
        }
        self.workloads.values().any(|workload| workload.news().is_some())
    }

    /// Takes on the new causes. `release` must have read its record, so that it knows the secrets which they may quote.
    pub fn show(&mut self, release: &Release<'_>) {
        for (key, workload) in &mut self.workloads {
            if let Some(cause) = workload.news() {
                let scrubbed = release.scrub(&format!("{key}: {cause}"));
                workload.shown = Some(Shown { as_found: cause, scrubbed, expires: None });
                workload.is_known = true;
            }
        }
    }

    pub fn shown(&self) -> Vec<String> {
        self.workloads.values().filter_map(|workload| Some(workload.shown.as_ref()?.scrubbed.clone())).collect()
    }

    /// The times at which a cause that no Pod gives any more is to go.
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        self.workloads.values().filter_map(|workload| workload.shown.as_ref()?.expires)
    }

    pub fn are_unknown(&self) -> bool {
        self.workloads.values().any(|workload| !workload.is_known)
    }
}
