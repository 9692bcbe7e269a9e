//! Other clusters. A namespace's releases with the same kubeconfig share one client, one discovery and one set of watches.
//!
//! A task finds out whether each cluster can be used. While one can't, its releases fail at once and hold no turn.

mod follower;
mod route;

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use sha2::{Digest, Sha256};

use self::follower::{Follower, Signals};
use self::route::Route;
use crate::addresses::{Allowed, Trust};
use crate::blocking::off_thread;
use crate::cluster::subscriptions::Subscriptions;
use crate::cluster::watch::Task;
use crate::cluster::{Api, Cluster, Fence, Link, Quota, read_kubeconfig};
use crate::failure::{Failure, Reason};
use crate::manifest::digest;
use crate::memory::Arena;
use crate::objects::tracker::Tracker;

/// A pass waits this long for a cluster that is being asked.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct RemoteClusters {
    clusters: Mutex<HashMap<Key, Weak<RemoteCluster>>>,
    /// By the namespace.
    quotas: Mutex<HashMap<String, Weak<Quota>>>,
}

/// Namespaces share no cluster, so that a tenant never gets a connection that a trusted namespace has opened.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    namespace: String,
    kubeconfig: [u8; 32],
}

/// The resource that wants a cluster, and the rules for the addresses that it names.
pub struct Applicant<'a> {
    pub namespace: &'a str,
    pub trust: Trust,
    pub allowed: &'a Allowed,
}

/// It lasts for as long as a release holds it.
pub struct RemoteCluster {
    pub cluster: Cluster,
    /// See [`fingerprint`].
    pub fingerprint: String,
    pub tracker: Arc<Tracker>,
    pub subscriptions: Arc<Subscriptions>,
    signals: Arc<Signals>,
    _follower: Task,
}

/// While a release holds this, a new API in its cluster is noticed even if the kubeconfig may not watch CRDs.
pub struct InterestInApis {
    _counted: Arc<()>,
}

/// A digest of the server's address and authority, which outlasts a change of credentials.
pub fn fingerprint(config: &kube::Config) -> String {
    digest(&(config.cluster_url.to_string(), &config.root_cert))
}

fn invalid(problem: impl ToString) -> Failure {
    Failure::new(Reason::KubeConfigInvalid, problem)
}

impl RemoteClusters {
    /// Writes to the cluster pass `fence`, and count among `writes`.
    pub async fn open(
        &self,
        kubeconfig: Vec<u8>,
        applicant: Applicant<'_>,
        fence: &Fence,
        writes: &Counter,
    ) -> Result<Arc<RemoteCluster>, Failure> {
        let key = Key { namespace: applicant.namespace.into(), kubeconfig: Sha256::digest(&kubeconfig).into() };
        let known = usable(&self.clusters.lock(), &key);
        if let Some(known) = known {
            return Ok(known);
        }
        let kubeconfig =
            Arena::nested().run(off_thread(move || read_kubeconfig(&kubeconfig))).await?.map_err(invalid)?;
        let route = Route::of(&kubeconfig, applicant.allowed, applicant.trust)?;
        let fingerprint = fingerprint(&kubeconfig.config);
        let link = Arc::new(Link::new(route.reach_of_connection(), self.quota_of(applicant.namespace)));
        let for_api = link.clone();
        let api = off_thread(move || Api::remote(kubeconfig.config, for_api).ok()).await?;
        let api = api.ok_or_else(|| invalid("its credentials or certificates can't be used"))?;

        let mut all = self.clusters.lock();
        all.retain(|_, cluster| cluster.strong_count() > 0);
        let opened = usable(&all, &key).unwrap_or_else(|| {
            Arc::new(RemoteCluster::new(api.fenced(fence.clone(), writes.clone()), link, route, fingerprint))
        });
        all.insert(key, Arc::downgrade(&opened));
        Ok(opened)
    }

    fn quota_of(&self, namespace: &str) -> Arc<Quota> {
        let mut quotas = self.quotas.lock();
        quotas.retain(|_, quota| quota.strong_count() > 0);
        let quota = quotas.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(Quota::new(namespace)));
        quotas.insert(namespace.into(), Arc::downgrade(&quota));
        quota
    }
}

fn usable(all: &HashMap<Key, Weak<RemoteCluster>>, key: &Key) -> Option<Arc<RemoteCluster>> {
    all.get(key)?.upgrade().filter(|known| !known.signals.is_retired.load(Ordering::Relaxed))
}

impl RemoteCluster {
    fn new(api: Api, link: Arc<Link>, route: Route, fingerprint: String) -> Self {
        let cluster = Cluster::new(api.clone());
        let signals = Arc::new(Signals::default());
        let follower = Follower { cluster: cluster.clone(), link, route, signals: signals.clone() };
        // Each namespace is watched by itself, because a kubeconfig often has rights to no more.
        let (tracker, subscriptions) = (Tracker::new(api.clone(), true), Subscriptions::new(api, true));
        Self { cluster, fingerprint, tracker, subscriptions, signals, _follower: Task::spawn(follower.run()) }
    }

    /// Fails unless the cluster could be used when it was last asked. Waits for its first answer.
    pub async fn check(&self) -> Result<(), Failure> {
        let mut verdict = self.signals.verdict.subscribe();
        let known = verdict.wait_for(Option::is_some).await.ok().and_then(|known| known.clone());
        known.unwrap_or_else(|| Err(not_answered_yet()))
    }

    /// As [`Self::check`], for a pass, which holds a turn and is woken by the answer.
    pub async fn check_briefly(&self) -> Result<(), Failure> {
        tokio::time::timeout(PATIENCE, self.check()).await.unwrap_or_else(|_| Err(not_answered_yet()))
    }

    /// Has the cluster asked again, because a request to it has gone unanswered.
    pub fn recheck(&self) {
        self.signals.ask_again.notify_one();
    }

    /// Calls `wake` whenever [`Self::check`] has a new answer, the cluster serves other APIs, or a right has been lost.
    pub fn on_news(&self, wake: impl Fn() + Send + 'static) -> Task {
        let mut news = self.signals.news.subscribe();
        Task::spawn(async move {
            while news.changed().await.is_ok() {
                wake();
            }
        })
    }

    /// A release that fails meanwhile is told sooner.
    pub fn interest_in_apis(&self, is_failing: bool) -> InterestInApis {
        InterestInApis {
            _counted: if is_failing { self.signals.stalled.clone() } else { self.signals.curious.clone() },
        }
    }
}

fn not_answered_yet() -> Failure {
    Failure::transient("the cluster has not answered yet")
}
