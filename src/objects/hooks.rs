//! Running one hook, in steps that are safe to repeat.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::health::{self, Health};
use super::owner::{self, Belongs};
use super::prune::{self, StillWanted};
use super::roles::{self, EarlierRoles};
use super::{Completion, Object, Scope, apply, causes, crd_schemas, crds, hook_output, hook_pods, nulls};
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::fields::ownership::{self, RUN_ANNOTATION};
use crate::fields::{self, hash_of, repeats};
use crate::manifest::{self, ObjectKey, is_being_deleted, is_kept, text};
use crate::storage::{HookOutput, RecordHook};
use crate::yaml;

/// The server cuts a `generateName` to this length, so that the name fits a label's 63 characters.
const LONGEST_PREFIX: usize = 58;

/// A hook's Job has at least this `ttlSecondsAfterFinished`, a week, until the pin says how it has ended. A Job that vanished
/// before that would have to run again. A finalizer would do the same, but would never let go without an operator.
const TTL_UNTIL_NOTED: u64 = 7 * 24 * 60 * 60;

pub struct Hook<'a> {
    pub record: &'a RecordHook,
    pub objects: Vec<Object>,
    run: String,
}

pub enum State {
    Running(Completion),
    /// It has ended; with a complaint if it failed.
    Ended {
        started: Timestamp,
        complaint: Option<Complaint>,
    },
}

/// Why a hook has failed. Both parts may quote secrets.
pub struct Complaint {
    pub message: String,
    pub output: Option<HookOutput>,
}

/// A hook's objects. One with only a `generateName` is named after `run`, so that it can be found again.
pub fn documents(record: &RecordHook, run: &str) -> Result<Vec<Value>, Failure> {
    let unreadable = |error| Failure::new(Reason::InvalidManifest, error).about(&record.path);
    let mut documents = manifest::flatten(yaml::read_objects(&record.manifest).map_err(unreadable)?);
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")?.as_object_mut()) {
        let is_unnamed = metadata.get("name").is_none_or(|name| name.is_null() || name == "");
        if let Some(prefix) = metadata.get("generateName").map(text).filter(|_| is_unnamed) {
            let prefix: String = prefix.chars().take(LONGEST_PREFIX).collect();
            let suffix: String = manifest::digest(&(run, &record.manifest)).chars().take(5).collect();
            metadata.insert("name".into(), format!("{prefix}{suffix}").into());
        }
    }
    Ok(documents)
}

impl<'a> Hook<'a> {
    pub async fn new(scope: &Scope, record: &'a RecordHook, run: String) -> Result<Self, Failure> {
        let objects = scope.place(documents(record, &run)?, &[]).await?;
        Ok(Self { record, objects, run })
    }

    /// Whether the hook runs a Job or a Pod, which shouldn't be done twice.
    pub fn is_task(&self) -> bool {
        self.objects.iter().any(|object| object.key.is_task())
    }

    pub fn tasks(&self) -> BTreeSet<ObjectKey> {
        self.objects.iter().map(|object| object.key.clone()).filter(ObjectKey::is_task).collect()
    }

    pub async fn advance(&self, scope: &Scope) -> Result<State, Failure> {
        let mut first = Timestamp::now();
        for object in &self.objects {
            match self.advance_one(scope, object).await? {
                State::Ended { started, complaint: None } => first = first.min(started),
                unfinished => return Ok(unfinished),
            }
        }
        Ok(State::Ended { started: first, complaint: None })
    }

    fn made(&self, live: &Value) -> bool {
        live["metadata"]["annotations"][RUN_ANNOTATION] == self.run.as_str()
    }

    async fn advance_one(&self, scope: &Scope, object: &Object) -> Result<State, Failure> {
        let (key, kind) = (&object.key, scope.kind_for(object).await?);
        let mut live = read(scope, &kind, object).await?;
        // Someone may have deleted a finished Job before we read it. The watch has then seen how it ended.
        let last_seen =
            scope.tracked().and_then(|tracked| tracked.seen(key)).filter(|seen| seen.run == hash_of(&*self.run));
        if let Some(seen) = last_seen.filter(|seen| live.is_none() && seen.health.has_ended()) {
            let output = scope.hook_output().and_then(|watch| watch.end(key));
            let complaint =
                seen.health.complaint().map(|what| Complaint { message: format!("the hook {key} {what}"), output });
            return Ok(State::Ended { started: Timestamp::now(), complaint });
        }
        // The Pods of a Job that someone else has deleted may still be running.
        if live.is_none()
            && key.is_task()
            && let waiting @ Completion::Waiting { .. } = hook_pods::await_pods(scope, key, None).await?
        {
            return Ok(State::Running(waiting));
        }
        if let Some(old) = live.as_ref().filter(|live| !self.made(live)) {
            let is_templated =
                owner::unless_anothers(scope, &kind, key, old, owner::Stake::None).await? == Belongs::ToUs;
            let is_own = is_templated
                || ownership::is_labelled(old, &scope.id)
                || roles::is_made_by_hook(old) && roles::is_from_unknown_release(old);
            if let Some(warning) = crds::widen_if_others(scope, object, old, is_own).await? {
                tracing::warn!("{warning}");
                return Ok(State::Ended { started: Timestamp::now(), complaint: None });
            }
            if self.must_replace(scope, &kind, object, old, is_templated).await? {
                if let waiting @ Completion::Waiting { .. } = delete(scope, &kind, object, old).await? {
                    return Ok(State::Running(waiting));
                }
            } else if is_own && !key.is_task() && ownership::has_helm_fields(old) {
                let claimed =
                    scope.api.merge(&kind.path_of(key), &ownership::takeover(old, &scope.id, scope.managers())).await;
                claimed.map_err(|error| Failure::from(error).about(key))?;
            }
            live = None;
        }
        let live = match live {
            Some(live) => live,
            None => self.create(scope, &kind, object).await?,
        };
        Ok(state(scope, key, &live).await)
    }

    /// Whether an existing object must be deleted before the hook is applied. `is_templated` says that it was in the
    /// release's manifest until now.
    ///
    /// Without `before-hook-creation` the hook is applied over what a hook has left, as by Helm 4, and fails on a
    /// stranger's object. What an earlier run of ours left never blocks a retry.
    async fn must_replace(
        &self,
        scope: &Scope,
        kind: &Kind,
        object: &Object,
        old: &Value,
        is_templated: bool,
    ) -> Result<bool, Failure> {
        let key = &object.key;
        let holds_data = key.is_volume() || is_kept(old);
        if key.is_crd() || is_templated && holds_data && !key.is_task() {
            Ok(false)
        } else if is_being_deleted(old) {
            Ok(true)
        } else if self.record.has_policy("before-hook-creation") {
            Ok(scope.deletable.contains(key) && !holds_others(scope, key, old).await?)
        } else if is_templated || ownership::is_labelled(old, &scope.id) {
            Ok(key.is_task())
        } else if !roles::is_made_by_hook(old) && fields::ours(old).is_null() {
            let message = format!("the hook {key} exists, and its delete policy lacks before-hook-creation");
            Err(Failure::new(Reason::HookFailed, message))
        } else if key.is_task() {
            // Helm 4 takes a finished Job for this run's. It fails on one that has failed or must change.
            let has_failed = matches!(health::assess(key, old), Health::Failed(_));
            let tried =
                scope.api.dry_run().tersely().apply(&kind.path_of(key), &repeats::collapsed(&object.body)).await;
            Ok(has_failed || tried.is_err_and(|error| error.code() == Some(422)))
        } else {
            Ok(false)
        }
    }

    async fn create(&self, scope: &Scope, kind: &Kind, object: &Object) -> Result<Value, Failure> {
        let mut body = nulls::accepted_body(scope, object).await?.into_owned();
        if object.key.is_crd()
            && let Some(live) = read(scope, kind, object).await?
            && let Some(warning) = crd_schemas::keep_what_is_held(scope, &mut body, &live, &[]).await?
        {
            tracing::warn!("{warning}");
        }
        if short_ttl(object).is_some() {
            body["spec"]["ttlSecondsAfterFinished"] = TTL_UNTIL_NOTED.into();
        }
        ownership::label(&mut body, &scope.id);
        body["metadata"]["annotations"][RUN_ANNOTATION] = self.run.as_str().into();
        let created = apply::write(&scope.api, kind, &object.key, &body).await;
        let created = created.map_err(|error| Failure::from(error).about(format_args!("the hook {}", object.key)))?;
        if object.key.is_task() {
            scope.note(&object.key, &created);
        }
        Ok(created)
    }

    /// Deletes what this run made, if the hook has `policy` and the scope may delete it. A Job that stays gets the chart's time
    /// to live, so the pin must say by now how the hook has ended.
    pub async fn clean_up(&self, scope: &Scope, policy: &str) -> Result<(), Failure> {
        let catalog = scope.catalog().await?;
        let is_ours = |live: &Value| {
            ownership::is_labelled(live, &scope.id) && !live["metadata"]["annotations"][RUN_ANNOTATION].is_null()
        };
        for object in &self.objects {
            let key = &object.key;
            let may_go = self.record.has_policy(policy) && !key.is_crd() && scope.deletable.contains(key);
            let ttl = short_ttl(object);
            let Some(kind) = object.kind(&catalog).filter(|_| may_go || ttl.is_some()) else { continue };
            let path = kind.path_of(key);
            let Some(live) = scope.api.get(&path).await?.filter(is_ours) else { continue };
            if may_go && !holds_others(scope, key, &live).await? {
                hook_pods::delete(scope, kind, key, &live).await?;
            } else if ttl.is_some() && live["spec"]["ttlSecondsAfterFinished"] == TTL_UNTIL_NOTED {
                let patch = json!({"spec": {"ttlSecondsAfterFinished": ttl}});
                match scope.api.tersely().merge(&path, &patch).await {
                    Err(error) if prune::may_pass(&error, &key.group, &catalog) => {
                        return Err(Failure::from(error).about(key));
                    }
                    Err(_) => tracing::warn!(object = %key, "the hook can't be given its time to live"),
                    Ok(_) => {}
                }
            }
        }
        Ok(())
    }
}

/// The time to live that the chart gives a Job, if it is less than [`TTL_UNTIL_NOTED`].
fn short_ttl(object: &Object) -> Option<u64> {
    let ttl = object.body["spec"]["ttlSecondsAfterFinished"].as_u64()?;
    (object.key.is("batch", "Job") && ttl < TTL_UNTIL_NOTED).then_some(ttl)
}

/// Whether deleting a hook's object would take along something that must stay.
async fn holds_others(scope: &Scope, key: &ObjectKey, live: &Value) -> Result<bool, Failure> {
    let wanted = StillWanted::by_release(scope, BTreeSet::new());
    Ok(prune::reason_to_stay(scope, (key, live), &wanted, &BTreeSet::new()).await?.is_some())
}

async fn delete(scope: &Scope, kind: &Kind, object: &Object, old: &Value) -> Result<Completion, Failure> {
    let key = &object.key;
    hook_pods::delete(scope, kind, key, old).await?;
    match read(scope, kind, object).await? {
        lingering if hook_pods::may_run(key, old) => hook_pods::await_pods(scope, key, lingering.as_ref()).await,
        Some(lingering) => scope.await_deletion(key, &lingering),
        None => Ok(Completion::Done),
    }
}

/// Deletes the Jobs and Pods that hooks have left under names that `objects` now have. They have run as something
/// else, and most of their fields can't be changed.
pub async fn make_way(scope: &Scope, objects: &[Object], earlier: &EarlierRoles) -> Result<Completion, Failure> {
    for object in objects.iter().filter(|object| object.key.is_task()) {
        if !earlier.had_hook(scope, &object.key).await? {
            continue;
        }
        let kind = scope.kind_for(object).await?;
        let scope = &scope.deleting([object.key.clone()]);
        if let Some(old) = read(scope, &kind, object).await?.filter(roles::is_made_by_hook)
            && owner::of(scope, &old).await? == Belongs::ToNobody
            && let waiting @ Completion::Waiting { .. } = delete(scope, &kind, object, &old).await?
        {
            return Ok(waiting);
        }
    }
    Ok(Completion::Done)
}

/// Reads a hook's object. Only Jobs and Pods are awaited, so only they are watched.
async fn read(scope: &Scope, kind: &Kind, object: &Object) -> Result<Option<Value>, Failure> {
    if object.key.is_task() {
        return scope.read(kind, &object.key).await;
    }
    scope.api.get(&kind.path_of(&object.key)).await.map_err(|error| Failure::from(error).about(&object.key))
}

async fn state(scope: &Scope, key: &ObjectKey, live: &Value) -> State {
    let created = &live["metadata"]["creationTimestamp"];
    let started = text(created).parse().unwrap_or_else(|_| Timestamp::now());
    if !key.is_task() {
        return State::Ended { started, complaint: None };
    }
    let health = health::assess_with(&scope.policy.health_checks, key, live).await;
    let at_most = scope.time_left(created);
    if !health.has_ended() && !at_most.is_zero() {
        scope.hook_output().inspect(|watch| watch.follow(&scope.api, live, at_most));
        return State::Running(Completion::Waiting { what: format!("the hook {key}"), at_most });
    }
    let saved = scope.hook_output().and_then(|watch| watch.end(key));
    let complaint = match health {
        Health::Succeeded => None,
        Health::Failed(what) => Some(complain(scope, live, what, saved).await),
        _ => {
            let mut complaint = complain(scope, live, "timed out", saved).await;
            complaint.message += "; no other hook starts until its containers have ended";
            Some(complaint)
        }
    };
    State::Ended { started, complaint }
}

/// Reads the cause and the output of a failure now, because the clean-up may delete the Pods that give them. `saved` is what
/// was read of them while the hook ran.
async fn complain(scope: &Scope, live: &Value, what: &str, saved: Option<HookOutput>) -> Complaint {
    let key = ObjectKey::of(live);
    let output = match saved {
        Some(saved) if saved.problem.is_none() => saved,
        _ => {
            let read = hook_output::read(&scope.api, live).await;
            saved.filter(|_| read.problem.is_some()).unwrap_or(read)
        }
    };
    let problem = causes::read(&scope.api, &key).await;
    let cause = problem.map(|problem| problem.to_string()).or_else(|| output.ending());
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    Complaint { message: format!("the hook {key} {what}{cause}"), output: Some(output) }
}
