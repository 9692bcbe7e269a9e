//! Reads the stages in `upgrades.after`, and finds out what they have proven of a change.

use crate::api::status::{Status, UPGRADE_PENDING};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Map, Value};

use super::inputs::value_digests::{self, at, is_same};
use super::inputs::{Resolved, merged_values};
use super::{Desired, Release};
use crate::api::conventions::{digest_as_written, values_digest};
use crate::api::promotion::Stage;
use crate::api::running::Running;
use crate::api::values::{PathRule, ValuesKind};
use crate::api::{Owner, plan_annotation};
use crate::cluster::{Cluster, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{digest, is_being_deleted, text};
use crate::plan::gate::promotion::{self, Proof, StageState, WantedChart};
use crate::plan::{Facts, Findings, Promotion};
use crate::remote_cluster::RemoteCluster;

/// A pass waits this long for a stage.
const PATIENCE: Duration = Duration::from_secs(5);
/// A stage that can't be read, and that no watch may tell of, is asked again after this long.
const RECHECK: Duration = Duration::from_secs(30);
/// The search for a cycle reads no more resources than this, and a plan names no more.
const MOST_AWAITED: usize = 32;

pub async fn find(release: &Release<'_>, facts: &Facts<'_>, inputs: &Resolved, findings: &Findings) -> Promotion {
    let metadata = &inputs.chart.metadata;
    let chart =
        WantedChart { name: &metadata.name, version: &metadata.version, digest: inputs.source_digest.as_deref() };
    let is_new_chart = !chart.is_deployed(facts.stored, &inputs.digests);
    let deployed = facts.stored.last_success().and_then(|entry| facts.stored.record(entry.revision));
    let deployed = deployed.map(|record| record.config.as_ref());
    let is_new_value = |pointer: &String| {
        deployed
            .is_none_or(|values| !is_same(values.and_then(|values| at(values, pointer)), at(&inputs.values, pointer)))
    };
    let stages =
        facts.policy.upgrades.after.iter().filter(|stage| is_new_chart || stage.values.iter().any(is_new_value));
    let stages = Vec::from_iter(stages);
    // A kind may add values that follow from the chart or from the cluster, and a stage's spec doesn't show those.
    let inline = release.desired.spec.as_ref().ok().filter(|spec| spec.values_from.is_empty());
    let values = inline.map_or(&inputs.values, |spec| &spec.values);
    let readings = join_all(stages.iter().map(|stage| read_in_time(release, stage, values))).await;

    let mut found = Promotion { proven_by: promotion::proven_before(facts, findings), ..Promotion::default() };
    let mut soaks = Vec::new();
    for (stage, reading) in stages.into_iter().zip(readings) {
        let entry = digest(stage);
        let words = match reading {
            Ok(Reading::Missing) => "doesn't exist".into(),
            Ok(Reading::InCycle(awaited)) => {
                found.awaited.extend(awaited);
                "waits for this resource in turn, so upgrades.after has a cycle".into()
            }
            Ok(Reading::Found { state, awaited }) => {
                if state.takes_back(&chart) {
                    found.proven_by.remove(&entry);
                }
                let has_proven = found.proven_by.contains(&entry);
                let words = match state.proof(&chart, stage.soak().unwrap_or_default(), has_proven, facts.now) {
                    Proof::Given => {
                        found.proven_by.insert(entry);
                        continue;
                    }
                    Proof::Soaking(end) => format!("has to stay ready until {:.0}", soaks.push_mut(end)),
                    Proof::Missing(words) => words,
                };
                found.awaited.extend(awaited);
                words
            }
            Err(failure) => {
                found.recheck = facts.now.checked_add(RECHECK).ok();
                format!("can't be read: {}", cause_of(&failure))
            }
        };
        found.missing.push(format!("{} {words}", title(release, stage)));
    }
    found.until = soaks.iter().max().copied().filter(|_| soaks.len() == found.missing.len());
    found.awaited = found.awaited.into_iter().take(MOST_AWAITED).collect();
    found
}

/// The words stay the same while the cause does, so that status rests.
fn cause_of(failure: &Failure) -> String {
    match failure.reason {
        Reason::ApiUnavailable | Reason::ClusterUnreachable => "its cluster is unreachable".into(),
        Reason::Forbidden => "reading it is forbidden".into(),
        Reason::UnknownKind | Reason::ReferenceNotFound | Reason::KubeConfigNotFound => failure.message.clone(),
        _ => failure.value_free().to_string(),
    }
}

fn title(release: &Release<'_>, stage: &Stage) -> String {
    let cluster = stage.kube_config.as_ref().map(|cluster| format!(" in the cluster {}", cluster.secret_ref.name));
    format!("{}{}", named_by(&release.desired.owner, stage), cluster.unwrap_or_default())
}

/// The stage's resource. Its group is still that of `owner`.
fn named_by(owner: &Owner, stage: &Stage) -> Owner {
    Owner {
        group: owner.group.clone(),
        kind: stage.kind.clone().unwrap_or_else(|| owner.kind.clone()),
        namespace: stage.namespace.clone().unwrap_or_else(|| owner.namespace.clone()),
        name: stage.name.clone(),
    }
}

enum Reading {
    Missing,
    InCycle(BTreeSet<String>),
    /// `awaited` has the uids of the stage and of all that it waits for.
    Found {
        state: Box<StageState>,
        awaited: BTreeSet<String>,
    },
}

async fn read_in_time(release: &Release<'_>, stage: &Stage, values: &Map<String, Value>) -> Result<Reading, Failure> {
    if release.home.api.is_offline() {
        return Err(Failure::new(Reason::ReferenceNotFound, "there is no cluster to ask"));
    }
    let place = StageCluster::open(release, stage).await?;
    let read = tokio::time::timeout(PATIENCE, Box::pin(place.read_stage(stage, values))).await;
    let read = read.unwrap_or_else(|_| Err(Failure::transient("it doesn't answer")));
    place.remote.iter().filter(|_| read.as_ref().is_err_and(Failure::is_outage)).for_each(|remote| remote.recheck());
    read
}

/// The cluster of a stage, as the release would act in it.
struct StageCluster<'a> {
    release: &'a Release<'a>,
    cluster: Cluster,
    remote: Option<Arc<RemoteCluster>>,
}

impl<'a> StageCluster<'a> {
    async fn open(release: &'a Release<'a>, stage: &Stage) -> Result<Self, Failure> {
        let Some(named) = &stage.kube_config else {
            return Ok(Self { release, cluster: release.home_as_account(), remote: None });
        };
        let remote = release.open_cluster(&named.secret_ref).await?;
        release.stages.iter().for_each(|watches| watches.follow_cluster(&remote));
        release.check_cluster(&remote, &named.secret_ref).await?;
        Ok(Self { release, cluster: release.remote_as_account(&remote), remote: Some(remote) })
    }

    /// Reads a resource, and has the release woken when it changes. A child that has its releases takes its place.
    async fn read(&self, named: &Owner) -> Result<Option<Value>, Failure> {
        let Some(resource) = self.read_one(named).await? else { return Ok(None) };
        match self.release.context.kinds.delegate_of(&resource) {
            Some(child) => self.read_one(&child).await,
            None => Ok(Some(resource)),
        }
    }

    async fn read_one(&self, named: &Owner) -> Result<Option<Value>, Failure> {
        let unknown = |why: &str| Failure::new(Reason::UnknownKind, format!("{why} the kind {}", named.kind));
        let group =
            self.release.context.kinds.group_of(&named.kind).ok_or_else(|| unknown("the operator doesn't know"))?;
        let catalog = self.cluster.catalog().await?;
        let kind = catalog.preferred(&group, &named.kind).ok_or_else(|| unknown("its cluster doesn't serve"))?;
        if let Some(watches) = &self.release.stages {
            let selection = Selection::new(kind.clone(), &named.namespace).named(&named.name).metadata();
            watches.follow(&self.cluster.api, self.remote.as_ref(), selection);
        }
        let resource = self.cluster.api.get(&kind.path(&named.namespace, &named.name)).await?;
        Ok(resource.filter(|resource| !is_being_deleted(resource)))
    }

    async fn read_stage(&self, stage: &Stage, values: &Map<String, Value>) -> Result<Reading, Failure> {
        let kinds = &self.release.context.kinds;
        let Some(resource) = self.read(&named_by(&self.release.desired.owner, stage)).await? else {
            return Ok(Reading::Missing);
        };
        let (format, desired) = (kinds.format_of(&resource), kinds.first_release_of(&resource));
        let (status, running) = (format.read(&resource), format.running(&resource));
        let plan = plan_annotation::pending_plan(&resource, &status);
        let mut awaited = BTreeSet::from_iter(plan.into_iter().flat_map(|plan| plan.awaited).take(MOST_AWAITED));
        awaited.retain(|uid| uid.len() <= 64);
        awaited.insert(uid_of(&resource).into());
        let own = self.release.resource.map(uid_of).unwrap_or_default();
        if awaited.contains(own) || self.leads_to(own, desired.clone()).await {
            return Ok(Reading::InCycle(awaited));
        }
        let spec = desired.as_ref().and_then(|desired| desired.spec.as_ref().ok());
        let generation = resource["metadata"]["generation"].as_i64().unwrap_or_default();
        let other_values = match desired.as_ref().zip(running.as_ref()) {
            _ if stage.values.is_empty() => None,
            Some((desired, running)) if !may_lag(desired, running, &status, generation) => {
                self.other_values(desired, running, &stage.values, values).await?
            }
            _ => Some("has a change that waits, so it may not run its spec's values".into()),
        };
        let state = StageState {
            generation,
            is_rolled_back: format.is_rolled_back(&resource),
            other_values,
            are_values_inline: spec.is_some_and(|spec| spec.values_from.is_empty()),
            has_listed_values: !stage.values.is_empty(),
            status,
            running,
        };
        Ok(Reading::Found { state: Box::new(state), awaited })
    }

    /// Whether the stages of `first`, as far as they are in this cluster and may be read, lead to the resource with this uid.
    async fn leads_to(&self, uid: &str, first: Option<Desired>) -> bool {
        let (mut open, mut seen) = (Vec::from_iter(first), Vec::new());
        while let Some(desired) = open.pop() {
            for stage in desired.policy.upgrades.after.iter().filter(|stage| stage.kube_config.is_none()) {
                let named = named_by(&desired.owner, stage);
                if seen.len() >= MOST_AWAITED || seen.contains(&named) {
                    continue;
                }
                let Ok(Some(resource)) = self.read(seen.push_mut(named)).await else { continue };
                if uid_of(&resource) == uid {
                    return true;
                }
                open.extend(self.release.context.kinds.first_release_of(&resource));
            }
        }
        false
    }

    /// Why the stage's running revision doesn't prove the values at `pointers`. The words have no value in them.
    async fn other_values(
        &self,
        desired: &Desired,
        running: &Running,
        pointers: &[String],
        wanted: &Map<String, Value>,
    ) -> Result<Option<String>, Failure> {
        for pointer in pointers {
            match self.has_value(desired, running, pointer, at(wanted, pointer)).await? {
                Some(true) => {}
                Some(false) => return Ok(Some(format!("runs another value at {pointer}"))),
                None => return Ok(Some(format!("doesn't show which value it runs at {pointer}"))),
            }
        }
        Ok(None)
    }

    /// None if the stage doesn't tell.
    async fn has_value(
        &self,
        desired: &Desired,
        running: &Running,
        pointer: &str,
        wanted: Option<&Value>,
    ) -> Result<Option<bool>, Failure> {
        let Ok(spec) = &desired.spec else { return Ok(None) };
        let inline = at(&spec.values, pointer);
        let may_be_overridden =
            spec.values_from.iter().any(|it| it.target_path.is_some() && it.path_rule != PathRule::Plain);
        if spec.values_from.is_empty() || inline.is_some_and(|value| !value.is_object()) && !may_be_overridden {
            return Ok(Some(is_same(inline, wanted)));
        }
        if running.config_digest.is_none() {
            let has_config_maps = spec.values_from.iter().any(|reference| reference.kind == ValuesKind::ConfigMap);
            let digests = running.value_digests.as_ref().filter(|_| has_config_maps);
            return Ok(digests.and_then(|digests| value_digests::has(digests, pointer, inline, wanted)));
        }
        // Such a status has only a digest of all values, which shows whether the references still give them.
        let mut theirs = Release::new(self.release.context, desired);
        theirs.home.api = self.cluster.api.clone();
        let values = merged_values(&theirs, spec).await?.values;
        Ok(has_values(running, &values).then(|| is_same(at(&values, pointer), wanted)))
    }
}

/// Whether a stage's spec may be ahead of its running revision. It stays ready behind a suspension or a held dependency.
fn may_lag(desired: &Desired, running: &Running, status: &Status, generation: i64) -> bool {
    let is_applied = status.deployed_entry().is_some_and(|entry| entry.generation == generation)
        || desired.spec.as_ref().is_ok_and(|spec| has_values(running, &spec.values));
    (status.is_true(UPGRADE_PENDING) || desired.policy.suspend) && !is_applied
}

/// Whether a revision's digest of all its values says that they are these.
fn has_values(running: &Running, values: &Map<String, Value>) -> bool {
    running
        .config_digest
        .as_ref()
        .is_some_and(|recorded| *recorded == digest_as_written(values) || *recorded == values_digest(values))
}

fn uid_of(resource: &Value) -> &str {
    text(&resource["metadata"]["uid"])
}
