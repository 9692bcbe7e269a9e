//! Why one release's workloads and hooks aren't ready, as status is to say it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::manifest::ObjectKey;
use crate::objects::causes::{self, CauseWatches, Followed, Wake};
use crate::reconcile::Release;

struct Workload {
    followed: Followed,
    fingerprint: u64,
    shown: Option<Shown>,
    is_known: bool,
}

/// The cause that status names.
struct Shown {
    as_found: String,
    scrubbed: String,
}

impl Workload {
    /// A cause that should replace the one that is shown. That one stays while a Pod still gives it, and also between two
    /// tries, when none gives any.
    fn news(&self) -> Option<String> {
        let found = self.followed.causes()?;
        let stands = self.shown.as_ref().is_some_and(|shown| found.contains(&shown.as_found));
        found.into_iter().next().filter(|_| !stands)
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
            workload.is_known |= workload.followed.causes().is_some_and(|found| found.is_empty());
            self.workloads.insert(key, workload);
        }
        self.workloads.values().any(|workload| workload.news().is_some())
    }

    /// Takes on the new causes. `release` must have read its record, so that it knows the secrets which they may quote.
    pub fn show(&mut self, release: &Release<'_>) {
        for (key, workload) in &mut self.workloads {
            if let Some(cause) = workload.news() {
                let scrubbed = release.scrub(&format!("{key}: {cause}"));
                workload.shown = Some(Shown { as_found: cause, scrubbed });
                workload.is_known = true;
            }
        }
    }

    pub fn shown(&self) -> Vec<String> {
        self.workloads.values().filter_map(|workload| Some(workload.shown.as_ref()?.scrubbed.clone())).collect()
    }

    pub fn are_unknown(&self) -> bool {
        self.workloads.values().any(|workload| !workload.is_known)
    }
}
