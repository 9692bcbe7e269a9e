//! Changes to a chart's output: kustomize's patches and images, and common labels and annotations.
//!
//! The objects come out as kustomize 5.8.1 gives them, quirks included, so that taking a release over from a tool that
//! embeds kustomize restarts no Pod.

mod allowance;
mod error;
mod images;
mod json_patch;
mod kustomize;
mod merge;
mod merge_keys;
mod references;
mod selector;
mod spec;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use self::allowance::Allowance;
pub use self::error::Error;
use self::kustomize::{Item, Step};
pub use self::selector::parse_selector;
pub use self::spec::{CommonMetadata, PostRenderer, Target};
pub use self::target::Matcher;
use super::documents::{Document, Manifest};
use super::{digest, flatten};
use crate::{memory, yaml};

/// The entries of `postRenderers`, their patches and their images, all counted together.
const MOST_ENTRIES: usize = 1024;

/// All that is done to a manifest after its templates have run, in the order of the fields. The default does nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PostRender {
    pub renderers: Vec<PostRenderer>,
    pub common_metadata: Option<CommonMetadata>,
    /// Labels that name the resource behind the release. The objects under `crds/` get them too.
    pub origin_labels: BTreeMap<String, String>,
    pub hooks: HookTreatment,
    /// Whether unquoted words such as `yes` and `off` are text in the chart's output, as they are to kustomize.
    pub words_are_text: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HookTreatment {
    /// Hooks and objects are patched as one set.
    #[default]
    Combined,
    /// Hooks are patched as a set of their own.
    Separate,
    Untouched,
}

impl PostRender {
    pub fn new(renderers: Vec<PostRenderer>, common_metadata: Option<CommonMetadata>) -> Self {
        Self { renderers, common_metadata, ..Self::default() }
    }

    /// A digest of what the user has asked for, or None if that is nothing. It is stored, so it must never change.
    pub fn digest(&self) -> Option<String> {
        let metadata = self.metadata();
        (!self.renderers.is_empty() || metadata.is_some()).then(|| digest(&(&self.renderers, metadata)))
    }

    /// Whether documents are rewritten, and not in the place of a tool whose way of reading them has to be kept.
    pub fn is_own_rewrite(&self) -> bool {
        !self.words_are_text && (!self.renderers.is_empty() || self.metadata().is_some())
    }

    fn metadata(&self) -> Option<&CommonMetadata> {
        self.common_metadata.as_ref().filter(|common| **common != CommonMetadata::default())
    }

    /// Fails for what is plainly past a limit. This compiles nothing, and needs no manifest.
    pub fn check_size(&self) -> Result<(), Error> {
        let mut entries = self.renderers.len();
        for (index, renderer) in self.renderers.iter().enumerate() {
            let Some(kustomize) = &renderer.kustomize else { continue };
            entries += kustomize.patches.len() + kustomize.images.len();
            kustomize::check_size(index, kustomize)?;
        }
        if entries > MOST_ENTRIES {
            let things = "entries, patches and images";
            return Err(Error::limit(format!("postRenderers has more than the limit of {MOST_ENTRIES} {things}")));
        }
        Ok(())
    }

    /// Blocks. The result stays charged to the thread's memory account.
    pub fn apply(&self, manifest: Manifest) -> Result<Manifest, Error> {
        if self.renderers.is_empty() && self.metadata().is_none() && self.origin_labels.is_empty() {
            return Ok(manifest);
        }
        self.check_size()?;
        let mut allowance = Allowance::default();
        let read = |(index, renderer)| Step::read(index, renderer, &mut allowance);
        let mut steps = self.renderers.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
        let Manifest { mut documents, hooks, .. } = manifest;
        let (mut result, mut separate) = (Manifest::default(), Vec::new());
        match self.hooks {
            HookTreatment::Combined => documents.extend(hooks.into_iter().map(|hook| hook.document)),
            HookTreatment::Separate => separate.extend(hooks.into_iter().map(|hook| hook.document)),
            HookTreatment::Untouched => result.hooks = hooks,
        }
        for set in [documents, separate].into_iter().filter(|set| !set.is_empty()) {
            let mut items = self.items(set)?;
            for step in &mut steps {
                step.run(&mut items, &mut allowance)?;
            }
            for Item { path, mut object, .. } in items {
                allowance.grow(self.metadata_weight())?;
                self.add_metadata(&mut object);
                let body = yaml::write_pretty(&object)?;
                allowance.grow(body.len())?;
                result.add_rewritten(Document { path, body, object });
            }
        }
        result.unmatched_patches = steps.iter().flat_map(Step::unmatched_patches).collect();
        result.sort();
        allowance.keep();
        Ok(result)
    }

    fn items(&self, documents: Vec<Document>) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        for Document { path, body, object } in documents {
            let objects = if self.words_are_text { yaml::read_objects_with_text_words(&body)? } else { vec![object] };
            items.extend(flatten(objects).into_iter().map(|object| Item::new(path.clone(), object)));
        }
        Ok(items)
    }

    /// The memory that the common metadata adds to each object.
    fn metadata_weight(&self) -> usize {
        let entries = self.metadata().into_iter().flat_map(|common| common.labels.iter().chain(&common.annotations));
        entries.map(|(key, value)| 2 * memory::NODE_WEIGHT + key.len() + value.len()).sum()
    }

    fn add_metadata(&self, object: &mut Value) {
        if let Some(common) = self.metadata() {
            add(object, "labels", &common.labels);
            add(object, "annotations", &common.annotations);
        }
        self.add_origin_labels(object);
    }

    pub fn add_origin_labels(&self, object: &mut Value) {
        add(object, "labels", &self.origin_labels);
    }
}

/// Leaves a malformed object as it is, for the later checks to refuse.
fn add(object: &mut Value, field: &str, entries: &BTreeMap<String, String>) {
    let metadata = object.get_mut("metadata").and_then(Value::as_object_mut).filter(|_| !entries.is_empty());
    let Some(present) = metadata.map(|metadata| metadata.entry(field).or_insert(Value::Null)) else { return };
    if present.is_null() {
        *present = Map::new().into();
    }
    if let Value::Object(present) = present {
        present.extend(entries.iter().map(|(key, value)| (key.clone(), value.as_str().into())));
    }
}
