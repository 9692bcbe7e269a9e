//! The files under a chart's `crds/`. Their schemas take many megabytes as trees, so they are read only when they are needed.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::chart::File;
use crate::failure::{Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{self, ObjectKey};
use crate::reconcile::outline::outline_of;
use crate::yaml;

#[derive(Clone)]
pub struct CrdFiles {
    pub files: Vec<File>,
    /// Whether objects of other kinds are passed over.
    pub takes_only_crds: bool,
    pub post_render: Arc<PostRender>,
}

/// The objects of [`CrdFiles::read`], in two forms that both take far less memory than their trees.
#[derive(Default)]
pub struct Survey {
    pub outlines: Vec<Value>,
    /// The whole objects, as JSON.
    pub texts: Vec<Box<RawValue>>,
}

impl CrdFiles {
    /// The objects as they are installed. This blocks.
    pub fn read(&self) -> Result<Vec<Value>, Failure> {
        let mut objects = Vec::new();
        for file in &self.files {
            objects.extend(self.objects_in(file)?);
        }
        Ok(objects)
    }

    /// Holds the trees of only one file at a time, but leaves all of them charged, which covers the texts. This blocks.
    pub fn survey(&self) -> Result<Survey, Failure> {
        let mut survey = Survey::default();
        for file in &self.files {
            for object in self.objects_in(file)? {
                survey.texts.push(to_raw_value(&object).map_err(Failure::internal)?);
                survey.outlines.push(outline_of(&object));
            }
        }
        Ok(survey)
    }

    fn objects_in(&self, file: &File) -> Result<Vec<Value>, Failure> {
        let mut objects = read_file(file)?;
        objects.retain(|object| !self.takes_only_crds || ObjectKey::of(object).is_crd());
        objects.iter_mut().for_each(|object| self.post_render.add_origin_labels(object));
        Ok(objects)
    }
}

pub fn read_file(file: &File) -> Result<Vec<Value>, Failure> {
    let documents = yaml::decode(&file.data).and_then(yaml::read_objects);
    documents
        .map(manifest::flatten)
        .map_err(|e| Failure::of_input(e.is_limit(), Reason::ChartInvalid, e).about(&file.name))
}
