//! Running one hook, in steps that are safe to repeat.

use jiff::Timestamp;
use serde_json::Value;

use super::health::{self, Health};
use super::{Completion, Object, Scope, nulls, owner};
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::fields::hash_of;
use crate::fields::ownership::{self, RUN_ANNOTATION};
use crate::manifest::{self, text};
use crate::storage::RecordHook;
use crate::yaml;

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
        complaint: Option<String>,
    },
}

/// A hook's objects. One with only a `generateName` is named after `run`, so that it can be found again.
pub fn documents(record: &RecordHook, run: &str) -> Result<Vec<Value>, Failure> {
    let unreadable = |error| Failure::new(Reason::InvalidManifest, error).about(&record.path);
    let mut documents = manifest::flatten(yaml::read_objects(&record.manifest).map_err(unreadable)?);
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")?.as_object_mut()) {
        if let Some(prefix) = metadata.get("generateName").map(text).filter(|_| !metadata.contains_key("name")) {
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
        // A finished Job may be deleted by its time to live before we read it. The watch has then seen how it ended.
        let last_seen =
            scope.tracked().and_then(|tracked| tracked.seen(key)).filter(|seen| seen.run == hash_of(&*self.run));
        if let Some(seen) = last_seen.filter(|seen| live.is_none() && seen.health.has_ended()) {
            return Ok(State::Ended { started: Timestamp::now(), complaint: complaint(object, seen.health) });
        }
        if let Some(old) = live.as_ref().filter(|live| !self.made(live)) {
            owner::unless_anothers(scope, &kind, key, old).await?;
            if self.must_replace(scope, object, old)? {
                if old["metadata"]["deletionTimestamp"].is_null() {
                    scope.api.delete(&kind.path_of(key), old).await.map_err(|error| Failure::from(error).about(key))?;
                }
                if let Some(lingering) = read(scope, &kind, object).await? {
                    return scope.await_deletion(key, &lingering).map(State::Running);
                }
            }
            live = None;
        }
        let live = match live {
            Some(live) => live,
            None => self.create(scope, &kind, object).await?,
        };
        Ok(state(scope, object, &live))
    }

    /// Whether an existing object must be deleted before the hook is created. As in Helm, someone else's object fails
    /// the hook unless its policy is `before-hook-creation`. What an earlier run of ours left never blocks a retry.
    fn must_replace(&self, scope: &Scope, object: &Object, old: &Value) -> Result<bool, Failure> {
        let key = &object.key;
        let ours = ownership::is_labelled(old, &scope.id);
        if key.is_crd() {
            Ok(false)
        } else if self.record.has_policy("before-hook-creation") {
            Ok(true)
        } else if ours {
            Ok(key.is_task())
        } else {
            let message = format!("the hook {key} exists, and its delete policy lacks before-hook-creation");
            Err(Failure::new(Reason::HookFailed, message))
        }
    }

    async fn create(&self, scope: &Scope, kind: &Kind, object: &Object) -> Result<Value, Failure> {
        let mut body = nulls::accepted_body(scope, object).await?;
        ownership::label(&mut body, &scope.id);
        body["metadata"]["annotations"][RUN_ANNOTATION] = self.run.as_str().into();
        let created = scope.api.apply(&kind.path_of(&object.key), &body).await;
        let created = created.map_err(|error| Failure::from(error).about(format_args!("the hook {}", object.key)))?;
        if object.key.is_task() {
            scope.note(&object.key, &created);
        }
        Ok(created)
    }

    /// Deletes what this run made, if the hook has `policy`.
    pub async fn clean_up(&self, scope: &Scope, policy: &str) -> Result<(), Failure> {
        let (catalog, wanted) = (scope.catalog().await?, self.record.has_policy(policy));
        for object in self.objects.iter().filter(|object| wanted && !object.key.is_crd()) {
            let Some(path) = object.kind(&catalog).map(|kind| kind.path_of(&object.key)) else { continue };
            let ours = |live: &Value| {
                ownership::is_labelled(live, &scope.id) && !live["metadata"]["annotations"][RUN_ANNOTATION].is_null()
            };
            if let Some(live) = scope.api.get(&path).await?.filter(ours) {
                scope.api.delete(&path, &live).await.map_err(|error| Failure::from(error).about(&object.key))?;
            }
        }
        Ok(())
    }
}

/// Reads a hook's object. Only Jobs and Pods are awaited, so only they are watched.
async fn read(scope: &Scope, kind: &Kind, object: &Object) -> Result<Option<Value>, Failure> {
    if object.key.is_task() {
        return scope.read(kind, &object.key).await;
    }
    scope.api.get(&kind.path_of(&object.key)).await.map_err(|error| Failure::from(error).about(&object.key))
}

fn complaint(object: &Object, health: Health) -> Option<String> {
    health.complaint().map(|complaint| format!("the hook {} {complaint}", object.key))
}

fn state(scope: &Scope, object: &Object, live: &Value) -> State {
    let (key, created) = (&object.key, &live["metadata"]["creationTimestamp"]);
    let started = text(created).parse().unwrap_or_else(|_| Timestamp::now());
    let health = if key.is_task() { health::assess(key, live) } else { Health::Succeeded };
    match scope.time_left(created) {
        _ if health.has_ended() => State::Ended { started, complaint: complaint(object, health) },
        left if left.is_zero() => State::Ended { started, complaint: complaint(object, Health::Failed("timed out")) },
        at_most => State::Running(Completion::Waiting { what: format!("the hook {key}"), at_most }),
    }
}
