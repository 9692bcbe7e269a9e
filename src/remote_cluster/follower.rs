//! The task that finds out whether a remote cluster can be used and what it serves, and tells its releases of changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{Notify, watch as channel};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::route::Route;
use crate::cluster::watch::{self, Event, Interruption, Task};
use crate::cluster::{ApiError, Catalog, Cluster, Kind, Link, Quota, Selection};
use crate::failure::{Failure, Reason};

/// A cluster whose discovery takes longer than this counts as down.
const ANSWER_TIME: Duration = Duration::from_secs(10);
/// An outage is no news about a release until it has lasted this long, so that an API server's restart writes no status.
const LONGEST_SILENT_OUTAGE: Duration = Duration::from_secs(30);
/// Discovery lags behind a CRD, so it is read after the first of these pauses and again after the second.
const DISCOVERY_LAG: Duration = Duration::from_millis(600);
const LONGEST_DISCOVERY_LAG: Duration = Duration::from_secs(3);

const SHORT_GAP: Duration = Duration::from_secs(3);
const MEDIUM_GAP: Duration = Duration::from_secs(10);
const LONG_GAP: Duration = Duration::from_secs(60);

/// What the task and the cluster's releases tell each other.
#[derive(Default)]
pub(super) struct Signals {
    /// None until the cluster has been asked.
    pub verdict: channel::Sender<Option<Result<(), Failure>>>,
    /// It is sent whenever every release needs a pass.
    pub news: channel::Sender<()>,
    pub ask_again: Notify,
    /// Whether all that is known of the cluster is to be dropped, and the cluster opened anew.
    pub is_retired: AtomicBool,
    /// Each release that fails while an API which it asks for is missing holds a clone.
    pub stalled: Arc<()>,
    /// Each other release whose chart asks about a missing API holds a clone.
    pub curious: Arc<()>,
    apis_changed: Notify,
    is_crd_watch_refused: AtomicBool,
}

pub(super) struct Follower {
    pub cluster: Cluster,
    pub link: Arc<Link>,
    pub route: Route,
    pub signals: Arc<Signals>,
}

impl Follower {
    /// Runs until the cluster has filled its namespace's quota, and then retires it. Objects that have long gone count
    /// against the quota too, so a fresh start may well fit.
    pub async fn run(self) {
        let earliest_end = Instant::now() + LONG_GAP;
        let signals = self.signals.clone();
        let note_refusal = move || signals.is_crd_watch_refused.store(true, Ordering::Relaxed);
        let _watches = [self.watch_apis(Kind::crd(), note_refusal), self.watch_apis(Kind::api_service(), || {})];
        let tell_of_lost_rights = async {
            loop {
                self.link.until_right_is_lost().await;
                self.signals.news.send_replace(());
            }
        };
        tokio::select! { () = self.link.until_full() => {}, () = self.follow() => {}, () = tell_of_lost_rights => {} }
        if Instant::now() < earliest_end {
            let most = Quota::most_kept() >> 20;
            let message =
                format!("this namespace's remote clusters have more objects and kinds than fit in {most} MiB");
            self.publish(Err(Failure::new(Reason::LimitExceeded, message)));
            sleep_until(earliest_end).await;
        }
        self.signals.is_retired.store(true, Ordering::Relaxed);
        self.signals.news.send_replace(());
    }

    async fn follow(&self) {
        let mut known: Option<Arc<Catalog>> = None;
        let mut last_answer = Instant::now();
        let mut have_apis_changed = false;
        loop {
            let answer = self.ask().await;
            self.link.forget_doubts();
            match answer {
                Ok(catalog) => {
                    self.publish(Ok(()));
                    if known.replace(catalog.clone()).is_some_and(|before| !Arc::ptr_eq(&before, &catalog)) {
                        self.signals.news.send_replace(());
                    }
                    have_apis_changed = self.until_due(&catalog, have_apis_changed).await;
                    sleep(DISCOVERY_LAG).await;
                    last_answer = Instant::now();
                }
                Err(failure) => {
                    let is_lasting = last_answer.elapsed() > LONGEST_SILENT_OUTAGE;
                    let gap = match failure.reason {
                        Reason::LimitExceeded | Reason::RepositoryNotAllowed => LONG_GAP,
                        _ if is_lasting => MEDIUM_GAP,
                        _ => SHORT_GAP,
                    };
                    let is_unreachable = is_lasting && failure.is_outage();
                    self.publish(Err(if is_unreachable {
                        Failure::new(Reason::ClusterUnreachable, failure)
                    } else {
                        failure
                    }));
                    sleep(gap).await;
                }
            }
        }
    }

    async fn ask(&self) -> Result<Arc<Catalog>, Failure> {
        self.route.check().await?;
        let Ok(answer) = timeout(ANSWER_TIME, self.link.arena().run(self.cluster.discovery.refresh())).await else {
            self.link.abandon_requests();
            self.cluster.api.reconnect();
            return Err(Failure::transient("the cluster doesn't answer"));
        };
        answer.map_err(|error| match error.code() {
            // Every user that a cluster knows may read its discovery.
            Some(code @ (401 | 403)) => {
                let message =
                    format!("the cluster refuses its credentials with {code}; they may be revoked or expired");
                Failure::new(Reason::KubeConfigUnauthorized, message)
            }
            _ if matches!(error, ApiError::Limit(_)) => Failure::from(error).about("the cluster's discovery"),
            // The address may be that of any service that the operator can reach, so its words are not repeated.
            _ => Failure::transient(format!("the cluster can't be used: {}", error.value_free())),
        })
    }

    /// The first words for a reason stay for as long as it lasts, so that the server can't make status change.
    fn publish(&self, verdict: Result<(), Failure>) {
        let reason_of = |verdict: &Result<(), Failure>| verdict.as_ref().err().map(|failure| failure.reason);
        if self.signals.verdict.borrow().as_ref().is_some_and(|before| reason_of(before) == reason_of(&verdict)) {
            return;
        }
        let is_news = !verdict.as_ref().is_err_and(Failure::is_outage);
        self.signals.verdict.send_replace(Some(verdict));
        if is_news {
            self.signals.news.send_replace(());
        }
    }

    /// Returns once a cluster that has answered is to be asked again, and says whether that is for a change of its APIs.
    async fn until_due(&self, catalog: &Catalog, may_lag: bool) -> bool {
        tokio::select! {
            biased;
            () = self.signals.apis_changed.notified() => return true,
            () = self.signals.ask_again.notified() => {}
            () = self.link.until_doubted() => {}
            () = sleep(LONGEST_DISCOVERY_LAG), if may_lag || catalog.partial => {}
            () = sleep(LONG_GAP), if catalog.has_failing_group() => {}
            () = self.until_poll() => {}
        }
        false
    }

    /// Where CRDs may not be watched, discovery is polled, but only while a new API would matter to some release.
    async fn until_poll(&self) {
        let began = Instant::now();
        loop {
            sleep(MEDIUM_GAP).await;
            let is_any_stalled = Arc::strong_count(&self.signals.stalled) > 1;
            let is_any_curious = Arc::strong_count(&self.signals.curious) > 1;
            let is_due = is_any_stalled || is_any_curious && began.elapsed() >= LONG_GAP;
            if is_due && self.signals.is_crd_watch_refused.load(Ordering::Relaxed) {
                return;
            }
        }
    }

    /// Watches a kind whose objects add APIs. Many kubeconfigs may not do that, and further tries would be requests at
    /// rest, so the first refusal ends the watch.
    fn watch_apis(&self, kind: Kind, after_refusal: impl FnOnce() + Send + 'static) -> Task {
        let (signals, refused) = (self.signals.clone(), Arc::new(Notify::new()));
        let for_refusals = refused.clone();
        let interrupted = move |interruption: Interruption<'_>| {
            if matches!(interruption, Interruption::Failed(error) if error.code() == Some(403)) {
                for_refusals.notify_one();
            }
        };
        let all = Selection::new(kind, "").metadata();
        let watch = watch::spawn_from_now(&self.cluster.api, all, move |event| signals.take_in(&event), interrupted);
        Task::spawn(async move {
            refused.notified().await;
            drop(watch);
            after_refusal();
        })
    }
}

impl Signals {
    fn take_in(&self, event: &Event) {
        match event {
            Event::Changed(_) | Event::Deleted(_) => self.apis_changed.notify_one(),
            _ => self.ask_again.notify_one(),
        }
    }
}
