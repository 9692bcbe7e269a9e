//! Other clusters. Releases with the same kubeconfig share one client, one discovery and one set of watches.
//!
//! A task finds out whether each cluster answers. While one doesn't, its releases fail at once and hold no turn.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use sha2::{Digest, Sha256};
use tokio::sync::{Notify, watch as channel};

use crate::cluster::subscriptions::Subscriptions;
use crate::cluster::watch::{self, Start, Task};
use crate::cluster::{Api, Cluster, Fence, Kind, Selection, read_kubeconfig};
use crate::failure::{Failure, Reason};
use crate::manifest::digest;
use crate::objects::tracker::Tracker;

/// A cluster whose discovery takes longer than this counts as down.
const ANSWER_TIME: Duration = Duration::from_secs(10);
/// A pass waits this long for a cluster that is being asked.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY_GAP: Duration = Duration::from_secs(3);
/// Discovery lags behind a CRD by about this long.
const DISCOVERY_LAG: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct RemoteClusters(Mutex<HashMap<[u8; 32], Weak<RemoteCluster>>>);

/// It lasts for as long as a release holds it.
pub struct RemoteCluster {
    pub cluster: Cluster,
    /// See [`fingerprint`].
    pub fingerprint: String,
    pub tracker: Arc<Tracker>,
    pub subscriptions: Arc<Subscriptions>,
    /// None until the cluster has been asked.
    reachability: channel::Receiver<Option<Result<(), Failure>>>,
    ask_again: Arc<Notify>,
    _tasks: [Task; 2],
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
        kubeconfig: &[u8],
        fence: &Fence,
        writes: &Counter,
    ) -> Result<Arc<RemoteCluster>, Failure> {
        let key: [u8; 32] = Sha256::digest(kubeconfig).into();
        let known = || self.0.lock().get(&key).and_then(Weak::upgrade);
        if let Some(known) = known() {
            return Ok(known);
        }
        let config = read_kubeconfig(kubeconfig).await.map_err(invalid)?;
        let fingerprint = fingerprint(&config);
        let api = Api::new(config).map_err(|_| invalid("its credentials or certificates can't be used"))?;
        let mut all = self.0.lock();
        all.retain(|_, cluster| cluster.strong_count() > 0);
        let opened = all.get(&key).and_then(Weak::upgrade);
        let opened = opened
            .unwrap_or_else(|| Arc::new(RemoteCluster::new(api.fenced(fence.clone(), writes.clone()), fingerprint)));
        all.insert(key, Arc::downgrade(&opened));
        Ok(opened)
    }
}

impl RemoteCluster {
    fn new(api: Api, fingerprint: String) -> Self {
        let (cluster, ask_again) = (Cluster::new(api.clone()), Arc::new(Notify::new()));
        let (tell, reachability) = channel::channel(None);
        let on_crd = ask_again.clone();
        let crds = watch::spawn(&api, Selection::new(Kind::crd(), "").metadata(), Start::FromNow, move |_| {
            on_crd.notify_one();
        });
        let tasks = [crds, Task::spawn(follow(cluster.clone(), tell, ask_again.clone()))];
        // Each namespace is watched by itself, because a kubeconfig often has rights to no more.
        let (tracker, subscriptions) = (Tracker::new(api.clone(), true), Subscriptions::new(api, true));
        Self { cluster, fingerprint, tracker, subscriptions, reachability, ask_again, _tasks: tasks }
    }

    /// Fails unless the cluster answered when it was last asked.
    pub async fn check(&self) -> Result<(), Failure> {
        let mut reachability = self.reachability.clone();
        let known = async { reachability.wait_for(Option::is_some).await.ok()?.clone() };
        let known = tokio::time::timeout(PATIENCE, known).await.ok().flatten();
        known.unwrap_or_else(|| Err(Failure::transient("the cluster has not answered yet")))
    }

    /// Has the cluster asked again, because a request to it has gone unanswered.
    pub fn recheck(&self) {
        self.ask_again.notify_one();
    }
}

async fn follow(cluster: Cluster, tell: channel::Sender<Option<Result<(), Failure>>>, ask_again: Arc<Notify>) {
    loop {
        let answer = match tokio::time::timeout(ANSWER_TIME, cluster.discovery.refresh()).await {
            Ok(Ok(catalog)) => Ok(catalog.partial),
            Ok(Err(error)) => Err(Failure::transient(format!("the cluster can't be used: {error}"))),
            Err(_) => {
                cluster.api.reconnect();
                Err(Failure::transient("the cluster doesn't answer"))
            }
        };
        let is_settled = answer == Ok(false);
        tell.send_replace(Some(answer.map(drop)));
        if is_settled {
            ask_again.notified().await;
        }
        tokio::time::sleep(if is_settled { DISCOVERY_LAG } else { RETRY_GAP }).await;
    }
}
