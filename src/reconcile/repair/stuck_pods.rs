//! Deleting the Pods that hold up one StatefulSet's rollout, and naming those that can't be deleted.

use std::collections::HashMap;

use serde_json::Value;
use tokio::time::Instant;

use crate::cluster::Kind;
use crate::cluster::events::Severity;
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::message::{ValueFree, value_free};
use crate::objects::Scope;
use crate::objects::causes::workload_of;
use crate::objects::pods::{PodState, RollingUpdate};
use crate::plan::backoff::Backoff;
use crate::reconcile::Release;

/// A StatefulSet without `rollingUpdate` may create a Pod at its old revision again, and that fight must end.
const MOST_DELETIONS: u32 = 3;

/// What has been tried for each Pod, by the update revision and the Pod's name.
#[derive(Default)]
pub struct StuckPods(HashMap<(u64, String), Tries>);

#[derive(Default)]
struct Tries {
    deletions: u32,
    backoff: Option<Backoff>,
    /// Says that the Pod stays, and why.
    notice: Option<ValueFree>,
}

impl StuckPods {
    fn tries(&self, update: &RollingUpdate, pod: &PodState) -> Option<&Tries> {
        self.0.get(&(update.update_revision, pod.name.clone()))
    }

    pub fn is_due(&self, update: &RollingUpdate, pod: &PodState) -> bool {
        self.tries(update, pod).is_none_or(|tries| match tries.backoff {
            Some(backoff) => backoff.due <= Instant::now(),
            None => tries.notice.is_none(),
        })
    }

    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        self.0.values().filter_map(|tries| Some(tries.backoff?.due))
    }

    /// Deletes the Pods of `set` that the plan has found to be `stuck`. A failure holds up nothing else of the release.
    pub async fn delete(
        &mut self,
        release: &Release<'_>,
        set: &ObjectKey,
        update: &RollingUpdate,
        stuck: &[&PodState],
    ) {
        let key_of = |pod: &PodState| ObjectKey::new("", "Pod", &set.namespace, &pod.name);
        let scope = release.scope.deleting(stuck.iter().map(|pod| key_of(pod)));
        for pod in stuck {
            if !self.is_due(update, pod) {
                continue;
            }
            let key = key_of(pod);
            let tries = self.0.entry((update.update_revision, pod.name.clone())).or_default();
            let earlier = tries.backoff.take();
            let deleted = match read_if_still_stuck(&scope, set, update, &key, pod).await {
                Ok(None) => {
                    tries.notice = None;
                    continue;
                }
                Ok(Some(_)) if tries.deletions >= MOST_DELETIONS => {
                    tries.give_notice(release, set, &key, value_free!("it keeps coming back at that revision")).await;
                    continue;
                }
                Ok(Some(live)) => delete(&scope, &key, &live).await,
                Err(failure) => Err(failure),
            };
            match deleted {
                Ok(()) => {
                    *tries = Tries { deletions: tries.deletions + 1, ..Tries::default() };
                    let message = value_free!("{} of {} was unready and of a superseded revision", key, set);
                    release.emit(Severity::Normal, "PodDeleted", message).await;
                }
                Err(failure) => {
                    tries.backoff = Backoff::after_repair(earlier, &failure, Instant::now());
                    if !failure.is_outage() {
                        let why = value_free!("the operator can't delete it ({})", failure.reason.name());
                        tries.give_notice(release, set, &key, why).await;
                    }
                }
            }
        }
    }

    /// The notices for those of `pods` that are still in the way.
    pub fn notices(&self, update: &RollingUpdate, pods: &[PodState]) -> Vec<String> {
        let in_the_way = pods.iter().filter(|pod| update.supersedes(pod) && !pod.is_ending);
        let notices = in_the_way.filter_map(|pod| self.tries(update, pod)?.notice.as_ref());
        let mut notices: Vec<String> = notices.map(|notice| notice.as_str().into()).collect();
        notices.sort();
        notices
    }

    /// What can be said of a set whose Pods the release's account may not list.
    pub fn notice_of_unlisted(set: &ObjectKey, update: &RollingUpdate) -> Option<String> {
        let (first, last) = (update.ordinals.start, update.ordinals.clone().next_back()?);
        let range = if first == last { String::new() } else { format!(" to {}-{last}", set.name) };
        Some(format!(
            "{set} has a Pod of a superseded revision, and the operator may not list Pods: \
             check Pod/{}-{first}{range}, and delete such a Pod if it is unready",
            set.name
        ))
    }
}

impl Tries {
    async fn give_notice(&mut self, release: &Release<'_>, set: &ObjectKey, pod: &ObjectKey, why: ValueFree) {
        let notice = value_free!("{} holds up {}: it is unready and of a superseded revision, and {}", pod, set, why);
        if self.notice.replace(notice.clone()).is_none() {
            release.emit(Severity::Warning, "PodNotDeleted", notice).await;
        }
    }
}

/// Reads the set and the Pod, because a watch may lag. Gives the Pod if the grounds for its deletion still hold.
async fn read_if_still_stuck(
    scope: &Scope,
    set: &ObjectKey,
    update: &RollingUpdate,
    key: &ObjectKey,
    seen: &PodState,
) -> Result<Option<Value>, Failure> {
    let sets = Kind::new("apps/v1", "StatefulSet", "statefulsets", true);
    let live_set = scope.api.get(&sets.path_of(set)).await?;
    if live_set.and_then(|live| RollingUpdate::of(set, &live)).as_ref() != Some(update) {
        return Ok(None);
    }
    let live = scope.api.get(&Kind::pod().path_of(key)).await?;
    Ok(live.filter(|live| {
        let pod = PodState::of(live);
        workload_of(live) == *set && pod.revision == seen.revision && !pod.is_ready && !pod.is_ending
    }))
}

async fn delete(scope: &Scope, key: &ObjectKey, live: &Value) -> Result<(), Failure> {
    Ok(scope.deletion(key)?.send(&Kind::pod(), live, "Background").await?)
}
