//! Writing status, only when it says something new and no faster than is of use.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::adapter::{Adapter, owner_of};
use super::inbox::{Depth, Inbox};
use super::memory::Memory;
use super::metrics::Share;
use super::report::{Report, Verdict};
use super::site::Site;
use crate::api::policy::Policy;
use crate::api::status::{CONTESTED, Condition, DRIFTED, READY, RECONCILED, RECONCILING, STALLED, Status};
use crate::cluster::events::{self, Severity};
use crate::cluster::tracker::hash_of;
use crate::cluster::{Api, Failure};

/// A workload that has lost its readiness this often in [`FLAP_WINDOW`] is flapping.
const FLAPS: usize = 2;
const FLAP_WINDOW: Duration = Duration::from_secs(60);
/// How long a flapping workload must stay ready before status says so.
const STEADY: Duration = Duration::from_secs(10);
/// The least time between two writes that only change which workloads are waited for.
const MESSAGE_GAP: Duration = Duration::from_secs(2);
/// Even an annotation gives a Deployment a new generation. Its controller has this long to find it still rolled out.
const OBSERVATION_GRACE: Duration = Duration::from_secs(5);
/// How long the news of a revision waits for its workloads' controllers, whose first word may be that they are ready.
const FIRST_LOOK: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Publisher {
    /// What was last sent and what the server made of it: someone else's CRD may prune fields of ours.
    echo: Option<(u64, u64)>,
    last_write: Option<Instant>,
    last_unready: Option<Instant>,
    /// Since when all that is wrong has been a generation that its controller hasn't seen.
    unobserved_since: Option<Instant>,
    flaps: Vec<Instant>,
    gauges: Vec<Share>,
    /// Whether the log has said that the kind takes no status.
    has_complained: bool,
}

impl Publisher {
    /// Until when a change from `old` to `new` should wait. A workload that is known to be unready never does.
    fn hold(&mut self, old: &Status, new: &Status, now: Instant) -> Option<Instant> {
        let of_health = |condition: &&Condition| [READY, RECONCILING].contains(&condition.kind.as_str());
        let rest = |status: &Status| {
            status
                .conditions
                .iter()
                .filter(|c| !of_health(c))
                .map(|c| (c.kind.clone(), c.message.clone()))
                .collect::<Vec<_>>()
        };
        if (old.observed_generation, old.revision, rest(old)) != (new.observed_generation, new.revision, rest(new)) {
            let is_new_revision = old.revision != new.revision && new.is_true(RECONCILED);
            return self.unobserved_since.map(|since| since + FIRST_LOOK).filter(|end| is_new_revision && *end > now);
        }
        self.flaps.retain(|flap| now.duration_since(*flap) < FLAP_WINDOW);
        let until = match (old.is_true(READY), new.is_true(READY)) {
            (true, false) => {
                let grace = self.unobserved_since.map(|since| since + OBSERVATION_GRACE).filter(|end| *end > now);
                self.flaps.extend(grace.is_none().then_some(now));
                grace
            }
            (false, true) if self.flaps.len() >= FLAPS => self.last_unready.map(|last| last + STEADY),
            (false, false) if old.is_true(RECONCILING) == new.is_true(RECONCILING) => {
                self.last_write.map(|last| last + MESSAGE_GAP)
            }
            _ => None,
        };
        until.filter(|until| *until > now)
    }
}

pub struct Target<'a> {
    pub site: &'a Site,
    pub adapter: &'a Adapter,
    pub inbox: &'a Inbox,
    pub policy: &'a Policy,
}

pub async fn publish(target: &Target<'_>, memory: &mut Memory) -> Result<(), Failure> {
    let (resource, now) = (target.inbox.resource(), Instant::now());
    let previous = Status::deserialize(&resource["status"]).unwrap_or_default();
    let Some(report) = report(target, memory) else { return Ok(()) };
    let (contested, failed) = (report.contested.len(), matches!(report.verdict, Verdict::Failed(_)));
    let is_only_unobserved = !report.unready.is_empty() && report.unready.len() == memory.unobserved();
    let status = report.status(&previous, Timestamp::now());
    if let Some(deployment) =
        memory.deployment.as_ref().filter(|_| status.is_true(RECONCILED) && !status.is_true(READY))
    {
        let left = deployment.time_left(target.policy.timeout, Timestamp::now());
        if !left.is_zero() {
            memory.timers.set(Depth::Glance, now + left);
        }
    }
    let (publisher, metrics) = (&mut memory.publisher, &target.site.metrics);
    publisher.gauges = vec![
        Share::new(&metrics.contested_fields, contested as i64),
        Share::new(&metrics.stalled_releases, status.is_true(STALLED).into()),
        Share::new(&metrics.unready_releases, (!status.is_true(READY)).into()),
    ];
    publisher.unobserved_since = is_only_unobserved.then(|| publisher.unobserved_since.unwrap_or(now));
    if !status.is_true(READY) {
        publisher.last_unready = Some(now);
    }
    let wanted = target.adapter.present(status.clone());
    if wanted == resource["status"] || publisher.echo == Some((timeless(&wanted), hash_of(&resource["status"]))) {
        return Ok(());
    }
    if let Some(until) = publisher.hold(&previous, &status, now) {
        memory.timers.set(Depth::Glance, until);
        return Ok(());
    }
    let written = if would_show(target, publisher, &resource, &wanted).await? {
        let written = write(target, &target.site.api, &resource, &wanted).await?;
        let Some(written) = written else { return Ok(()) };
        written
    } else {
        resource.clone()
    };
    (publisher.echo, publisher.last_write) = (Some((timeless(&wanted), hash_of(&written["status"]))), Some(now));
    target.inbox.offer(written, false);
    warn_of_news(target.site, &resource, &previous, &status, failed).await;
    Ok(())
}

fn report<'a>(target: &Target<'_>, memory: &'a Memory) -> Option<Report<'a>> {
    let (generation, verdict) = memory.verdict.as_ref()?;
    let contested = memory.fights.contested().map(|(key, field, rival)| match field {
        "" => format!("{key} keeps being deleted"),
        _ => format!("{key} {field} keeps being changed by {rival}"),
    });
    Some(Report {
        generation: *generation,
        verdict,
        deployment: memory.deployment.as_ref(),
        timeout: target.policy.timeout,
        unready: memory.unready(target.adapter.accepts_idle()),
        drifted: memory.watched.values().filter_map(|watched| watched.drift.clone()).collect(),
        contested: contested.collect(),
        shared: memory.watched.values().filter_map(|watched| watched.shared.clone()).collect(),
    })
}

fn timeless(status: &Value) -> u64 {
    let mut status = status.clone();
    let conditions = status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten();
    conditions.filter_map(Value::as_object_mut).for_each(|condition| drop(condition.remove("lastTransitionTime")));
    hash_of(&status)
}

/// Whether writing `status` would change anything. Someone else's CRD may prune it, refuse it or have no place for
/// it, and only the server can tell.
async fn would_show(
    target: &Target<'_>,
    publisher: &mut Publisher,
    resource: &Value,
    status: &Value,
) -> Result<bool, Failure> {
    if !matches!(target.adapter, Adapter::Custom(_)) {
        return Ok(true);
    }
    let why = match write(target, &target.site.api.dry_run(), resource, status).await {
        Ok(Some(tried)) => return Ok(timeless(&tried["status"]) != timeless(&resource["status"])),
        Ok(None) => "its CRD has no status subresource".into(),
        Err(failure) if failure.reason == "Rejected" => failure.message,
        Err(failure) => return Err(failure),
    };
    if !std::mem::replace(&mut publisher.has_complained, true) {
        tracing::warn!("the resource takes no status: {why}");
    }
    Ok(false)
}

/// None if the resource is gone, or has no status subresource.
async fn write(target: &Target<'_>, api: &Api, resource: &Value, status: &Value) -> Result<Option<Value>, Failure> {
    let (site, owner) = (target.site, owner_of(resource));
    let Some(kind) = target.adapter.kind(&*site.discovery.catalog().await?) else { return Ok(None) };
    let operations = json!([
        {"op": "test", "path": "/metadata/uid", "value": resource["metadata"]["uid"]},
        {"op": "add", "path": "/status", "value": status},
    ]);
    match api.patch(&format!("{}/status", kind.path(&owner.namespace, &owner.name)), &operations).await {
        Ok(written) => Ok(Some(written)),
        Err(error) if error.is_absent() => Ok(None),
        Err(error) => Err(Failure::from(error).about("writing status")),
    }
}

/// One log line and one Event for each trouble, when it first reaches status.
async fn warn_of_news(site: &Site, resource: &Value, previous: &Status, status: &Status, failed: bool) {
    let troubles = [DRIFTED, CONTESTED].into_iter().chain(failed.then_some(RECONCILED));
    for condition in troubles.filter_map(|kind| status.condition(kind)) {
        if previous.condition(&condition.kind).is_none_or(|old| old.message != condition.message) {
            tracing::warn!(reason = condition.reason, "{}", condition.message);
            events::emit(&site.api, resource, Severity::Warning, &condition.reason, &condition.message).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::status::Truth;

    #[test]
    fn a_new_revision_waits_briefly_for_its_controllers_and_a_failure_never_does() {
        let status = |revision, reconciled| Status {
            revision,
            conditions: vec![Condition::new(RECONCILED, reconciled, "", "")],
            ..Status::default()
        };
        let (old, applied, now) = (Status::default(), status(Some(1), Truth::True), Instant::now());
        assert_eq!(Publisher::default().hold(&old, &applied, now), None);
        let mut publisher = Publisher { unobserved_since: Some(now), ..Publisher::default() };
        assert_eq!(publisher.hold(&old, &applied, now), Some(now + FIRST_LOOK));
        assert_eq!(publisher.hold(&old, &applied, now + FIRST_LOOK), None);
        assert_eq!(publisher.hold(&old, &status(Some(1), Truth::False), now), None);
    }
}
