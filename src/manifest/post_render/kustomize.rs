//! One entry of `postRenderers`: its patches, then its images.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::allowance::Allowance;
use super::error::Error;
use super::spec::{Image, Kustomize, Patch, PostRenderer};
use super::target::{Matcher, Pattern, check_length, check_lengths, identity};
use super::{images, json_patch, merge, references};
use crate::manifest::object::{ObjectKey, flatten, text};
use crate::{memory, yaml};

/// kustomize drops an object with this annotation, unless it is "false".
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
/// The least work that is counted for asking whether a patch is meant for an object.
const MATCHING_WORK: usize = 256;

/// An object on its way through the steps.
pub struct Item {
    /// The template that it came from.
    pub path: String,
    /// Null once a patch has deleted it.
    pub object: Value,
    /// Its key when the present step began. Targets match that key as well as the present one.
    original: ObjectKey,
}

impl Item {
    pub fn new(path: String, object: Value) -> Self {
        Self { path, original: identity(&object), object }
    }

    fn keys(&self) -> [ObjectKey; 2] {
        [self.original.clone(), identity(&self.object)]
    }

    /// The work of asking whether a patch is meant for it, apart from that of a target's patterns.
    fn matching_work(&self) -> usize {
        let (key, metadata) = (&self.original, &self.object["metadata"]);
        let present = [&self.object["apiVersion"], &self.object["kind"], &metadata["namespace"], &metadata["name"]];
        let original = [&key.group, &key.kind, &key.namespace, &key.name].map(String::len);
        MATCHING_WORK + original.iter().sum::<usize>() + present.map(|part| text(part).len()).iter().sum::<usize>()
    }
}

enum Change {
    Operations(Matcher, Vec<Value>),
    Merge(Matcher, Value),
    /// Strategic merge patches that each name their object.
    Named(Vec<Value>),
}

pub struct Step<'a> {
    index: usize,
    changes: Vec<Change>,
    /// The indexes of the changes that have met an object in some run.
    matched: HashSet<usize>,
    images: Vec<(Pattern, &'a Image)>,
}

/// Fails if a pattern or a selector of the entry at `index` is too long.
pub fn check_size(index: usize, kustomize: &Kustomize) -> Result<(), Error> {
    for (number, patch) in kustomize.patches.iter().enumerate() {
        patch
            .target
            .iter()
            .try_for_each(check_lengths)
            .map_err(|error| error.about(place(index, "patches", number)))?;
    }
    for (number, image) in kustomize.images.iter().enumerate() {
        check_length("name", &image.name).map_err(|error| error.about(place(index, "images", number)))?;
    }
    Ok(())
}

fn place(index: usize, list: &str, number: usize) -> String {
    format!("postRenderers[{index}].kustomize.{list}[{number}]")
}

impl<'a> Step<'a> {
    pub fn read(index: usize, renderer: &'a PostRenderer, allowance: &mut Allowance) -> Result<Self, Error> {
        let mut step = Self { index, changes: Vec::new(), matched: HashSet::new(), images: Vec::new() };
        let Some(kustomize) = &renderer.kustomize else { return Ok(step) };
        for (number, patch) in kustomize.patches.iter().enumerate() {
            let change =
                Change::read(patch, allowance).map_err(|error| error.about(place(index, "patches", number)))?;
            step.changes.push(change);
        }
        for (number, image) in kustomize.images.iter().enumerate() {
            let pattern = match image.name.as_str() {
                "" => Pattern::Exactly(String::new()),
                name => Pattern::new(name, allowance).map_err(|error| error.about(place(index, "images", number)))?,
            };
            step.images.push((pattern, image));
        }
        Ok(step)
    }

    /// The places of the patches that no run has found an object for.
    pub fn unmatched_patches(&self) -> Vec<String> {
        let unmatched = (0..self.changes.len()).filter(|number| !self.matched.contains(number));
        unmatched.map(|number| place(self.index, "patches", number)).collect()
    }

    pub fn run(&mut self, items: &mut Vec<Item>, allowance: &mut Allowance) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for item in items.iter_mut() {
            allowance.work(item.matching_work() + memory::weigh(&item.object["metadata"]))?;
            item.original = identity(&item.object);
            let is_named = !item.original.name.is_empty();
            // A hook may stand in for an object until that exists, and for another hook at other events.
            let events = item.object["metadata"]["annotations"]["helm.sh/hook"].to_string();
            if is_named && !seen.insert((item.original.clone(), item.object["apiVersion"].to_string(), events)) {
                return Err(Error::new(format!("postRenderers: the chart renders {} twice", item.original)));
            }
        }
        for (number, change) in self.changes.iter().enumerate() {
            if change.apply(items, allowance).map_err(|error| error.about(place(self.index, "patches", number)))? {
                self.matched.insert(number);
            }
            items.retain(|item| !item.object.is_null());
        }
        for (pattern, image) in &self.images {
            for item in items.iter_mut() {
                allowance.work(memory::weigh(&item.object))?;
                images::replace(&mut item.object, pattern, image, allowance)?;
            }
        }
        let renamed: Vec<_> = items.iter().map(Item::keys).filter(|[old, new]| old != new).collect();
        for [old, new] in &renamed {
            for item in items.iter_mut() {
                allowance.work(memory::weigh(&item.object))?;
                references::follow(&mut item.object, old, new, allowance)?;
            }
        }
        items.iter_mut().for_each(|item| spell_annotations(&mut item.object));
        items.retain(|item| item.object["metadata"]["annotations"].get(LOCAL_CONFIG).is_none_or(|is| is == "false"));
        Ok(())
    }
}

/// kustomize makes every annotation a text, and drops an empty set of them.
fn spell_annotations(object: &mut Value) {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return };
    match metadata.get_mut("annotations") {
        Some(Value::Object(annotations)) if !annotations.is_empty() => spell(annotations),
        Some(Value::Object(_) | Value::Null) => drop(metadata.remove("annotations")),
        _ => {}
    }
}

fn spell(entries: &mut Map<String, Value>) {
    for value in entries.values_mut().filter(|value| !value.is_string()) {
        if let Some(text) = yaml::scalar_text(value) {
            *value = text.into();
        }
    }
}

impl Change {
    fn read(patch: &Patch, allowance: &mut Allowance) -> Result<Self, Error> {
        if patch.patch.trim().is_empty() {
            return Err(Error::new("the patch is empty"));
        }
        let target = patch.target.as_ref().map(|target| Matcher::new(target, allowance)).transpose()?;
        let documents = allowance.reader.objects_with_text_words(&patch.patch)?;
        if matches!(documents[..], [Value::Array(_)]) {
            let target = target.ok_or_else(|| Error::new("a JSON patch needs a target"))?;
            // kustomize reads this kind of patch as Helm would, so `yes` is a boolean in it.
            let operations =
                allowance.reader.objects(&patch.patch)?.pop().and_then(|list| serde_json::from_value(list).ok());
            return Ok(Self::Operations(target, operations.unwrap_or_default()));
        }
        let mut documents = flatten(documents);
        for document in &mut documents {
            if !document["kind"].is_string() || !document["metadata"]["name"].is_string() {
                return Err(Error::new(
                    "it is no JSON patch, and a strategic merge patch needs kind and metadata.name",
                ));
            }
            if let Some(Value::Object(labels)) = document["metadata"].get_mut("labels") {
                labels.values_mut().filter(|label| label.is_number() || label.is_boolean()).for_each(|label| {
                    *label = yaml::scalar_text(label).into();
                });
            }
        }
        match (target, documents.pop()) {
            (Some(target), Some(only)) if documents.is_empty() => Ok(Self::Merge(target, only)),
            (Some(_), Some(_)) => Err(Error::new("a patch with a target must be one document")),
            (_, last) => Ok(Self::Named(documents.into_iter().chain(last).collect())),
        }
    }

    /// Returns whether the change has met an object.
    fn apply(&self, items: &mut [Item], allowance: &mut Allowance) -> Result<bool, Error> {
        let (target, patches) = match self {
            Self::Named(patches) => {
                patches.iter().try_for_each(|patch| merge_named(items, patch, allowance))?;
                return Ok(!patches.is_empty());
            }
            Self::Operations(target, _) => (target, None),
            Self::Merge(target, patch) => (target, Some(patch)),
        };
        let mut has_matched = false;
        for item in items {
            let keys = item.keys();
            allowance
                .work(item.matching_work() + keys.iter().map(|key| target.work(key, &item.object)).sum::<usize>())?;
            if !keys.iter().any(|key| target.selects(key, &item.object)) {
                continue;
            }
            let patched = match (self, patches) {
                (Self::Operations(_, operations), _) => operate(&mut item.object, operations, allowance),
                (_, patch) => patch.map_or(Ok(()), |patch| merge_into(&mut item.object, patch, allowance)),
            };
            patched.map_err(|error| error.about(&item.original))?;
            has_matched = true;
        }
        Ok(has_matched)
    }
}

fn operate(object: &mut Value, operations: &[Value], allowance: &mut Allowance) -> Result<(), Error> {
    // kustomize has annotations of its own on every object, so a patch may add one without making the mapping first.
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && metadata.get("annotations").is_none_or(Value::is_null)
    {
        metadata.insert("annotations".into(), json!({}));
    }
    json_patch::apply(object, operations, allowance)?;
    if object["metadata"].is_object() { Ok(()) } else { Err(Error::new("the patch leaves no object")) }
}

fn merge_named(items: &mut [Item], patch: &Value, allowance: &mut Allowance) -> Result<(), Error> {
    let key = identity(patch);
    allowance.work(items.iter().map(Item::matching_work).sum())?;
    let is_named = |item: &&mut Item| item.object["apiVersion"] == patch["apiVersion"] && item.keys().contains(&key);
    let Some(item) = items.iter_mut().find(is_named) else {
        let place =
            if key.namespace.is_empty() { String::new() } else { format!(" in the namespace {}", key.namespace) };
        return Err(Error::new(format!("the chart renders no {key} of that apiVersion{place}")));
    };
    merge_into(&mut item.object, patch, allowance).map_err(|error| error.about(key))
}

/// The object keeps its kind, name and namespace, whatever the patch has there.
fn merge_into(object: &mut Value, patch: &Value, allowance: &mut Allowance) -> Result<(), Error> {
    allowance.work(memory::weigh(object))?;
    allowance.grow(memory::weigh(patch))?;
    let mut patch = patch.clone();
    for field in ["apiVersion", "kind"] {
        patch[field] = object[field].clone();
    }
    for field in ["name", "namespace"] {
        patch["metadata"][field] = object["metadata"][field].clone();
    }
    *object = merge::merge(object.take(), &patch)?.unwrap_or_default();
    Ok(())
}
