//! The list of kinds, and the choice from it that one process serves.

use crate::manifest::split_api_version;
use crate::reconcile::KindDirectory;
use crate::status_format::{PlainStatus, StatusFormat};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{ResourceKind, Surroundings, chart_release, custom, flux, sail};
use crate::api::Owner;
use crate::reconcile::Desired;
use crate::yaml;

struct BuiltIn {
    /// The word for it in `--kinds`. Several kinds may share one.
    flag: &'static str,
    /// Whether it is served without `--kinds`. A new kind never is, so that an upgrade of the operator starts nothing.
    is_default: bool,
    kind: Arc<dyn ResourceKind>,
}

// The flags of the built-in kinds. A doc comment here would replace the commands' own descriptions.
#[derive(clap::Args, Clone, Default)]
pub struct KindFlags {
    #[command(flatten)]
    sail: sail::SailFlags,
    #[command(flatten)]
    pub flux: flux::FluxFlags,
}

fn built_in_with(mesh: &Arc<sail::Settings>, flux: flux::FluxFlags) -> Vec<BuiltIn> {
    vec![
        BuiltIn { flag: "chartrelease", is_default: true, kind: Arc::new(chart_release::ChartReleaseKind::new()) },
        BuiltIn { flag: "istiocni", is_default: true, kind: Arc::new(sail::IstioCniKind::new(mesh.clone())) },
        BuiltIn { flag: "istio", is_default: false, kind: Arc::new(sail::IstioKind::new(mesh.clone())) },
        BuiltIn { flag: "istio", is_default: false, kind: Arc::new(sail::RevisionKind::new(mesh.clone())) },
        BuiltIn { flag: "istio", is_default: false, kind: Arc::new(sail::TagKind::new(mesh.clone())) },
        BuiltIn { flag: "istio", is_default: false, kind: Arc::new(sail::ZTunnelKind::new(mesh.clone())) },
        BuiltIn { flag: "helmrelease", is_default: false, kind: Arc::new(flux::HelmReleaseKind::new(flux)) },
    ]
}

/// The kinds as they are without any flag.
fn built_in() -> Vec<BuiltIn> {
    built_in_with(&Arc::default(), flux::FluxFlags::default())
}

/// The words that `--kinds` takes.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = built_in().iter().map(|entry| entry.flag).collect();
    names.dedup();
    names
}

pub fn default_names() -> Vec<&'static str> {
    built_in().iter().filter(|entry| entry.is_default).map(|entry| entry.flag).collect()
}

/// The CRDs of all built-in kinds, as the files under `crds/` hold them.
pub fn crds() -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let mut text = String::new();
    for make in built_in().iter().filter_map(|entry| entry.kind.descriptor().crd) {
        let mut crd = make()?;
        for version in crd["spec"]["versions"].as_array_mut().into_iter().flatten() {
            // kstatus takes a resource with no status for a finished one.
            version["schema"]["openAPIV3Schema"]["properties"]["status"]["default"] = json!({"observedGeneration": -1});
        }
        text += &format!("---\n{}", yaml::typed::to_string(&crd)?);
    }
    Ok(text)
}

/// The kinds that a process serves.
#[derive(Clone)]
pub struct Kinds(Vec<Arc<dyn ResourceKind>>);

impl FromIterator<Arc<dyn ResourceKind>> for Kinds {
    fn from_iter<T: IntoIterator<Item = Arc<dyn ResourceKind>>>(kinds: T) -> Self {
        Self(Vec::from_iter(kinds))
    }
}

impl Kinds {
    pub fn all_built_in() -> Self {
        built_in().into_iter().map(|entry| entry.kind).collect()
    }

    /// The built-in kinds that `wanted` names, in any case, and those of a watches file.
    pub fn choose(wanted: &[String], watches_file: Option<&Path>, flags: KindFlags) -> Result<Self, String> {
        let is_named = |name: &String, flag: &str| name.eq_ignore_ascii_case(flag);
        if let Some(unknown) = wanted.iter().find(|name| !names().iter().any(|flag| is_named(name, flag))) {
            return Err(format!("--kinds has {unknown:?}, and takes only {}", names().join(", ")));
        }
        let all = built_in_with(&Arc::new(flags.sail.read()?), flags.flux);
        let chosen = all.into_iter().filter(|entry| wanted.iter().any(|name| is_named(name, entry.flag)));
        let mut kinds: Vec<_> = chosen.map(|entry| entry.kind).collect();
        if let Some(path) = watches_file {
            kinds.extend(custom::read_watches_file(path, &Self::all_built_in().0)?);
        }
        if kinds.is_empty() {
            return Err("there is no kind to serve: name one in --kinds, or give a --watches-file".into());
        }
        let is_shard = |kind: &Arc<dyn ResourceKind>| {
            kind.descriptor().lease.as_ref().is_some_and(|lease| !lease.shard.is_empty())
        };
        if kinds.len() > 1 && kinds.iter().any(is_shard) {
            let why = "each shard would serve the others";
            return Err(format!("--watch-label-selector needs --kinds helmrelease, because {why}"));
        }
        Ok(Self(kinds))
    }

    /// These kinds, and after them every built-in one.
    pub fn with_all_built_in(&self) -> Self {
        let others = Self::all_built_in().0.into_iter();
        let is_new =
            |other: &Arc<dyn ResourceKind>| self.iter().all(|own| own.descriptor().name != other.descriptor().name);
        self.0.iter().cloned().chain(others.filter(is_new)).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn ResourceKind>> {
        self.0.iter()
    }

    pub fn of(&self, resource: &Value) -> Option<&Arc<dyn ResourceKind>> {
        let owner = Owner::of(resource);
        self.iter().find(|kind| kind.is_kind_of(&owner))
    }

    /// The releases that a resource asks for. None if its kind isn't served, or can't tell.
    pub fn releases_of(&self, resource: &Value, home: &str) -> Option<Vec<Desired>> {
        Some(self.of(resource)?.checked(resource, &Surroundings::new(home, &[])).ok()?.releases)
    }

    /// As [`Self::releases_of`], but None also if the resource may have further releases.
    pub fn all_releases_of(&self, resource: &Value, home: &str) -> Option<Vec<Desired>> {
        let desired = self.of(resource)?.checked(resource, &Surroundings::new(home, &[])).ok()?;
        (!desired.is_partial).then_some(desired.releases)
    }
}

impl KindDirectory for Kinds {
    fn group_of(&self, kind: &str) -> Option<String> {
        let found = self.iter().map(|known| known.descriptor()).find(|known| known.name == kind)?;
        Some(split_api_version(&found.api_version).0.into())
    }

    fn format_of(&self, resource: &Value) -> Arc<dyn StatusFormat> {
        self.of(resource).map_or_else(|| Arc::new(PlainStatus) as _, |kind| kind.descriptor().status_format.clone())
    }

    fn delegate_of(&self, resource: &Value) -> Option<Owner> {
        self.of(resource)?.delegate(resource)
    }

    fn first_release_of(&self, resource: &Value) -> Option<Desired> {
        self.releases_of(resource, "")?.into_iter().next()
    }
}
