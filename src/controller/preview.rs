//! What applying a resource would change, by the operator's own rule. Nothing here writes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::adapter::owner_of;
use super::decide::{Decider, Hints, chance_elsewhen};
use super::inputs;
use super::observe::observe;
use super::site::{Site, Subject};
use crate::api::status::Reason;
use crate::cluster::storage::{LedgerSecret, PIN_TYPE};
use crate::cluster::{Failure, Kind, Object, Selection};
use crate::manifest::{ObjectKey, settle, text};
use crate::plan::{Content, Step};
use crate::release::{Record, Secrecy};
use crate::template::Chance;
use crate::yaml;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub resource: String,
    pub release: String,
    /// The revision that would be made or retried, and why.
    pub revision: Option<u32>,
    pub reason: Option<Reason>,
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

/// None for a resource that drives no release. Everything is read with the caller's own rights.
pub async fn preview(
    site: &mut Site,
    mut resource: Value,
    default_namespace: &str,
) -> Result<Option<Preview>, Failure> {
    let Some(adapter) = site.adapter_for(&owner_of(&resource)) else { return Ok(None) };
    let namespaced = match adapter.kind(&*site.discovery.catalog().await?) {
        Some(kind) => kind.namespaced,
        None => adapter.type_of().1 != "IstioCNI",
    };
    let owner = owner_of(&resource);
    if owner.name.is_empty() {
        return Err(Failure::stalled("InvalidSpec", format!("a {} has no metadata.name", owner.kind)));
    }
    if !namespaced || owner.namespace.is_empty() {
        resource["metadata"]["namespace"] = if namespaced { default_namespace } else { "" }.into();
    }
    let mut desired = adapter.desired(&resource, &site.settings.namespace).map_err(|failure| failure.about(&owner))?;
    (desired.account, site.settings.trusted_namespaces) = (None, vec!["*".into()]);
    find_pin(site, &LedgerSecret::name_for(&desired.id)).await;
    let subject = site.subject(&desired, None);
    let previewed = look(&subject).await.map_err(|failure| failure.about(&desired.owner));
    previewed.map(Some).map_err(|failure| Failure { message: subject.scrub(&failure.message), ..failure })
}

/// Spares the user naming the operator's namespace, if there is one pin of this name that they may see.
async fn find_pin(site: &mut Site, name: &str) {
    let everywhere =
        Selection { fields: format!("metadata.name={name},type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    if let Ok([only]) = site.api.list(&everywhere.metadata()).await.as_deref() {
        site.settings.namespace = text(&only["metadata"]["namespace"]).into();
    }
}

async fn look(subject: &Subject<'_>) -> Result<Preview, Failure> {
    let desired = subject.desired;
    let (resource, release, suspended) = (desired.owner.to_string(), desired.id.to_string(), desired.policy.suspend);
    let mut preview =
        Preview { resource, release, revision: None, reason: None, suspended, regenerates: false, changes: Vec::new() };
    let observed = observe(subject).await?;
    if suspended {
        return Ok(preview);
    }
    let inputs = inputs::resolve(subject).await?;
    let mut decider = Decider::new(subject, &observed, &inputs).await?;
    let next = observed.next_revision();
    let (revision, reason, content) =
        match (decider.decide(&Hints { ready: true, ..Hints::default() }).await?, observed.last()) {
            (Step::Revise(reason, content), _) => (next, reason, content),
            (Step::Hold(_, reason), _) => (next, reason, Content::Fresh),
            (Step::Resume, Some(last)) => (last.revision, last.reason, Content::CopyOf(last.revision)),
            (Step::Wait | Step::BreakLock, _) => {
                return Err(Failure::passing("someone else's Helm operation is under way"));
            }
            _ => return Ok(preview),
        };
    (preview.revision, preview.reason) = (Some(revision), Some(reason));
    let stored = |revision: Option<u32>| observed.records.get(&revision?).map(|record| documents(record));
    let old =
        bodies(subject, stored(observed.deployed().map(|head| head.revision)).transpose()?.unwrap_or_default()).await?;
    let new = match content {
        Content::CopyOf(original) => bodies(subject, stored(Some(original)).transpose()?.unwrap_or_default()).await?,
        _ => rendered(subject, &decider, &old, &mut preview).await?,
    };
    let hides_old = observed.last_success().is_some_and(|entry| entry.secrecy == Secrecy::Anything);
    let keys =
        new.keys().chain(old.keys().filter(|key| !new.contains_key(key))).filter(|key| old.get(key) != new.get(key));
    preview.changes = keys.map(|key| change(subject, key, old.get(key), new.get(key), hides_old)).collect();
    Ok(preview)
}

fn documents(record: &Record) -> Result<Vec<Value>, Failure> {
    record.objects_and_hooks().map_err(|error| Failure::stalled("InvalidManifest", error))
}

async fn bodies(subject: &Subject<'_>, mut documents: Vec<Value>) -> Result<Bodies, Failure> {
    documents.iter().for_each(|document| subject.scrubber.lock().learn_object(document));
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")?.as_object_mut()) {
        if let Some(prefix) = metadata.get("generateName").cloned() {
            metadata.entry("name").or_insert(prefix);
        }
    }
    let objects = Object::place(documents, &subject.scope.id.namespace, &*subject.scope.catalog().await?, &[])?;
    Ok(objects.into_iter().map(|object| (object.key, object.body)).collect())
}

/// The next revision's objects, with the deployed value wherever two renders differ by chance.
async fn rendered(
    subject: &Subject<'_>,
    decider: &Decider<'_>,
    old: &Bodies,
    preview: &mut Preview,
) -> Result<Bodies, Failure> {
    let render = async |chance| bodies(subject, decider.render_true(chance).await?.documents).await;
    let (mut one, other) = (render(Chance::fresh()).await?, render(chance_elsewhen()).await?);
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

fn change(subject: &Subject<'_>, key: &ObjectKey, old: Option<&Value>, new: Option<&Value>, hides_old: bool) -> Change {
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
        Some((mark, rest)) => format!("{mark}{}\n", subject.scrub(rest)),
        None => "\n".into(),
    };
    let (kind, namespace, name) = (subject.scrub(&key.kind), subject.scrub(&key.namespace), subject.scrub(&key.name));
    Change { kind, namespace, name, change: super::explain::verb(old, new), diff: diff.lines().map(show).collect() }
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
