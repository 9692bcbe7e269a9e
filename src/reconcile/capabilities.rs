//! The parts of a cluster's capabilities that one release depends on. A change to any other part needs no pass.

use std::collections::BTreeMap;

use crate::chart::Questions;
use crate::cluster::Catalog;
use crate::fields::hash_of;

/// Each part is kept as the pass first saw it.
#[derive(Default)]
pub struct UsedCapabilities {
    kube_version: Option<String>,
    /// A hash of all API versions and kinds.
    all_api_versions: Option<u64>,
    api_versions: BTreeMap<Box<str>, Presence>,
}

#[derive(PartialEq)]
enum Presence {
    Served,
    Absent,
    /// The discovery of its group is failing.
    Unknown,
}

/// The API group of an entry such as `v1/Secret` or `apps/v1`.
pub fn group_of(entry: &str) -> &str {
    entry.split('/').next().filter(|group| *group != "v1").unwrap_or_default()
}

fn presence(catalog: &Catalog, entry: &str) -> Presence {
    match catalog.has(entry) {
        true => Presence::Served,
        false if catalog.is_unsure(group_of(entry)) => Presence::Unknown,
        false => Presence::Absent,
    }
}

fn hash_of_all(catalog: &Catalog) -> u64 {
    hash_of((catalog.api_versions(), catalog.has_failing_group(), catalog.partial))
}

impl UsedCapabilities {
    /// Notes an entry in the form of `.Capabilities.APIVersions`.
    pub fn note(&mut self, catalog: &Catalog, entry: &str) {
        if !self.api_versions.contains_key(entry) {
            self.api_versions.insert(entry.into(), presence(catalog, entry));
        }
    }

    pub fn note_all(&mut self, catalog: &Catalog) {
        self.all_api_versions.get_or_insert_with(|| hash_of_all(catalog));
    }

    pub fn note_questions(&mut self, catalog: &Catalog, questions: &Questions) {
        if questions.kube_version {
            self.kube_version.get_or_insert_with(|| catalog.kube_version.clone());
        }
        if questions.all_api_versions {
            self.note_all(catalog);
        }
        questions.api_versions.iter().for_each(|entry| self.note(catalog, entry));
    }

    /// Whether the arrival of some API would change what the pass has seen.
    pub fn miss_an_api(&self) -> bool {
        self.all_api_versions.is_some() || self.api_versions.values().any(|seen| *seen != Presence::Served)
    }

    pub fn have_changed(&self, catalog: &Catalog) -> bool {
        self.kube_version.as_ref().is_some_and(|seen| *seen != catalog.kube_version)
            || self.all_api_versions.is_some_and(|seen| seen != hash_of_all(catalog))
            || self.api_versions.iter().any(|(entry, seen)| *seen != presence(catalog, entry))
    }
}
