//! What applying a resource would change, by the operator's own rule. Nothing here writes.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::findings::{Finder, chance_at_another_time};
use super::observe::observe;
use super::render::Renderer;
use super::{Context, Desired, Release, explain};
use crate::api::status::Cause;
use crate::cluster::{Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::{ObjectKey, settle, text};
use crate::plan::{Content, Facts, Step, Wait};
use crate::storage::{PIN_TYPE, Pins, Record, Secrecy};
use crate::template::Chance;
use crate::yaml;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub resource: String,
    pub release: String,
    /// The revision that would be made or retried, and why.
    pub revision: Option<u32>,
    pub reason: Option<Cause>,
    pub suspended: bool,
    /// Whether the revision draws random values or times again. They are not among the changes.
    pub regenerates: bool,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// `added`, `changed` or `removed`.
    pub change: &'static str,
    /// A unified diff of the object's YAML.
    pub diff: String,
}

type Bodies = BTreeMap<ObjectKey, Value>;

/// Previews one release. Everything is read with the caller's own rights.
pub async fn preview(context: &mut Context, mut desired: Desired) -> Result<Preview, Failure> {
    (desired.account, context.settings.trusted_namespaces) = (None, vec!["*".into()]);
    find_pin(context, &Pins::name_for(&desired.id)).await;
    let release = Release::new(context, &desired);
    look(&release).await.map_err(|failure| failure.about(&desired.owner).map_message(|message| release.scrub(message)))
}

/// Takes the operator's namespace from the pin, if there is just one of this name that the user may see.
async fn find_pin(context: &mut Context, name: &str) {
    let everywhere =
        Selection { fields: format!("metadata.name={name},type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    if let Ok([only]) = context.cluster.api.list(&everywhere.metadata()).await.as_deref() {
        context.settings.namespace = text(&only["metadata"]["namespace"]).into();
    }
}

async fn look(release: &Release<'_>) -> Result<Preview, Failure> {
    let desired = release.desired;
    desired.spec.as_ref().map_err(Failure::clone)?;
    let mut preview = Preview {
        resource: desired.owner.to_string(),
        release: desired.id.to_string(),
        revision: None,
        reason: None,
        suspended: desired.policy.suspend,
        regenerates: false,
        changes: Vec::new(),
    };
    let observed = observe(release, None).await?.stored;
    // A preview shows what will happen once the dependencies are ready, and takes a source's outage for an error.
    let mut finder = Finder::new(release, &observed);
    let is_remote = desired.is_remote();
    let facts = Facts { is_remote, ..Facts::new(Timestamp::now(), &observed, &desired.policy) };

    let next = observed.next_revision();
    let (revision, reason, content) = match (finder.decide_alone(&facts).await?, observed.last()) {
        (Step::Revise(cause, content), _) => (next, cause, content),
        (Step::Wait(Wait::Churn(_, cause)), _) => (next, cause, Content::Fresh),
        (Step::Resume, Some(last)) => (last.revision, last.cause, Content::CopyOf(last.revision)),
        (Step::Wait(_) | Step::BreakLock, _) => {
            return Err(Failure::transient("someone else's Helm operation is under way"));
        }
        (Step::Fail(failure), _) => return Err(failure),
        _ => return Ok(preview),
    };
    (preview.revision, preview.reason) = (Some(revision), Some(reason));
    let stored = |revision: Option<u32>| observed.record(revision?).map(|record| documents(record));
    let old =
        bodies(release, stored(observed.deployed().map(|head| head.revision)).transpose()?.unwrap_or_default()).await?;
    let new = match content {
        Content::CopyOf(original) | Content::Revalued(original) => {
            bodies(release, stored(Some(original)).transpose()?.unwrap_or_default()).await?
        }
        Content::Reseeded => {
            bodies(release, finder.render_for(content).await?.map(|render| render.documents).unwrap_or_default())
                .await?
        }
        _ => rendered(release, finder.renderer()?, &old, &mut preview).await?,
    };
    let hides_old = observed.last_success().is_some_and(|entry| entry.secrecy == Secrecy::Anything);
    let keys =
        new.keys().chain(old.keys().filter(|key| !new.contains_key(key))).filter(|key| old.get(key) != new.get(key));
    preview.changes = keys.map(|key| change(release, key, old.get(key), new.get(key), hides_old)).collect();
    Ok(preview)
}

fn documents(record: &Record) -> Result<Vec<Value>, Failure> {
    record.objects_and_hooks().map_err(|error| Failure::new(Reason::InvalidManifest, error))
}

async fn bodies(release: &Release<'_>, mut documents: Vec<Value>) -> Result<Bodies, Failure> {
    documents.iter().for_each(|document| release.scrubber.lock().learn_object(document));
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")?.as_object_mut()) {
        if let Some(prefix) = metadata.get("generateName").cloned() {
            metadata.entry("name").or_insert(prefix);
        }
    }
    let objects = release.scope.place(documents, &[]).await?;
    Ok(objects.into_iter().map(|object| (object.key, object.body)).collect())
}

/// The next revision's objects, with the deployed value wherever two renders differ by chance.
async fn rendered(
    release: &Release<'_>,
    renderer: &Renderer<'_>,
    old: &Bodies,
    preview: &mut Preview,
) -> Result<Bodies, Failure> {
    let render = async |chance| bodies(release, renderer.render_next(chance).await?.documents).await;
    let (mut one, other) = (render(Chance::fresh()).await?, render(chance_at_another_time()).await?);
    preview.regenerates = one != other && !old.is_empty();
    // An object whose very name is random stands for a deployed one of its kind that no render names.
    let mut unnamed: Vec<&ObjectKey> = old.keys().filter(|key| !one.contains_key(key)).collect();
    for random in one.keys().filter(|key| !other.contains_key(key)).cloned().collect::<Vec<_>>() {
        if let Some(key) = unnamed.iter().position(|key| key.kind == random.kind).map(|index| unnamed.remove(index)) {
            one.remove(&random);
            one.extend(old.get(key).map(|body| (key.clone(), body.clone())));
        }
    }
    for (key, body) in &mut one {
        if let Some((stored, other)) = old.get(key).zip(other.get(key)) {
            settle(body, other, stored);
        }
    }
    Ok(one)
}

fn change(release: &Release<'_>, key: &ObjectKey, old: Option<&Value>, new: Option<&Value>, hides_old: bool) -> Change {
    // This writer folds no line, so each can be scrubbed by itself.
    let yaml = |body: Option<&Value>, other, side| match body {
        Some(body) if key.is_secret() => yaml::write_pretty(&masked(body, other, side)).unwrap_or_default(),
        Some(body) => yaml::write_pretty(body).unwrap_or_default(),
        None => String::new(),
    };
    let [before, after] = [yaml(old, new, "before"), yaml(new, old, "after")]
        .map(|text| text.lines().map(|line| format!("{line}\n")).collect::<String>());
    let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().to_string();
    let show = |line: &str| match line.split_at_checked(1) {
        // What a lookup once copied from a Secret can't be recognised any more.
        Some(("-", _)) if hides_old => "-(hidden)\n".to_owned(),
        Some((mark, rest)) => format!("{mark}{}\n", release.scrub(rest)),
        None => "\n".into(),
    };
    let (kind, namespace, name) = (release.scrub(&key.kind), release.scrub(&key.namespace), release.scrub(&key.name));
    Change { kind, namespace, name, change: explain::verb(old, new), diff: diff.lines().map(show).collect() }
}

/// A Secret that shows only which of its keys differ from `other`'s.
fn masked(secret: &Value, other: Option<&Value>, side: &str) -> Value {
    let mut masked = secret.clone();
    for field in ["data", "stringData"] {
        match masked.get_mut(field) {
            Some(Value::Object(data)) => data.iter_mut().for_each(|(key, value)| {
                let differs = other.is_some_and(|other| other[field][key] != *value);
                *value = if differs { format!("(hidden, {side})") } else { "(hidden)".into() }.into();
            }),
            Some(other) => *other = "(hidden)".into(),
            None => {}
        }
    }
    masked
}
