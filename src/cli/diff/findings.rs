//! All that `diff` has found. This is what `-o json` prints.

use serde::Serialize;

use crate::manifest::ObjectKey;
use crate::repository::Gap;
use crate::review::{Change, Deprecations, Preview};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub differs: bool,
    pub releases: Vec<Preview>,
    /// The changes of objects outside any release.
    pub objects: Vec<Change>,
    pub not_known: Vec<NotKnown>,
    pub warnings: Vec<String>,
    /// The errors that belong to no release.
    pub errors: Vec<String>,
}

/// A part of the files whose effect isn't known.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NotKnown {
    pub subject: String,
    pub why: String,
    /// Whether the change touches it, or may.
    pub touched: bool,
}

impl Findings {
    pub fn has_changes(&self) -> bool {
        self.releases.iter().any(|preview| preview.differs)
            || !self.objects.is_empty()
            || self.not_known.iter().any(|part| part.touched)
    }

    pub fn all_errors(&self) -> Vec<String> {
        let of_release =
            |preview: &Preview| Vec::from_iter(preview.errors.iter().map(|it| format!("{}: {it}", preview.resource)));
        self.errors.iter().cloned().chain(self.releases.iter().flat_map(of_release)).collect()
    }

    pub fn messages(&mut self) -> impl Iterator<Item = &mut String> {
        let of_releases =
            self.releases.iter_mut().flat_map(|preview| preview.warnings.iter_mut().chain(&mut preview.errors));
        let of_parts = self.not_known.iter_mut().map(|part| &mut part.why);
        self.warnings.iter_mut().chain(&mut self.errors).chain(of_releases).chain(of_parts)
    }

    /// A fault in the files is an error only if the change touches it.
    pub fn add_gap(&mut self, gap: &Gap, touched: bool) {
        if gap.is_error && touched {
            self.errors.push(format!("{}: {}", gap.subject, gap.why));
        } else {
            self.not_known.push(NotKnown { subject: gap.subject.clone(), why: gap.why.clone(), touched });
        }
    }

    pub fn refuse(&mut self, resource: &ObjectKey, error: String) {
        self.releases.push(Preview { resource: resource.title(), errors: vec![error], ..Preview::default() });
    }

    /// Whether a resource's change shows in its releases, so that it needn't be listed among the objects.
    pub fn tells_of(&self, resource: &ObjectKey) -> bool {
        let title = resource.title();
        self.releases.iter().any(|preview| (preview.differs || !preview.errors.is_empty()) && preview.resource == title)
    }

    /// Adds a warning for each object that would be written with an API that is deprecated or gone.
    pub fn warn_of_old_apis(&mut self, deprecations: &Deprecations) {
        let warnings = |changes: &[Change]| {
            let written = changes.iter().filter(|change| !change.is_removal());
            let old =
                written.filter_map(|change| deprecations.of_built_in(&change.api_version, &change.kind, &change.name));
            Vec::from_iter(old.map(|api| api.message))
        };
        self.warnings.extend(warnings(&self.objects));
        for preview in &mut self.releases {
            preview.warnings.extend(warnings(&preview.changes));
        }
    }
}
