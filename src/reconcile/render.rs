//! Rendering a release: afresh, or under the circumstances of its pin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map, Value};

use super::Release;
use super::capabilities::group_of;
use super::inputs::{Resolved, chart_failure};
use crate::blocking::render_off_thread;
use crate::chart::{self, Asked, Capabilities, Chart, Rendered, Request, values};
use crate::cluster::Catalog;
use crate::failure::{Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{self, Manifest, ObjectKey, manifest_hash};
use crate::memory::{self, Arena, Charge};
use crate::objects::lookup::{Answers, Log, Lookups};
use crate::objects::{Object, definitions};
use crate::plan::Stored;
use crate::storage::{Action, Record, RenderSnapshot, Secrecy};
use crate::template::Chance;

/// A render, with the snapshot that repeats it.
pub struct Render {
    pub manifest: Manifest,
    /// The objects and the hooks.
    pub documents: Vec<Value>,
    pub notes: String,
    pub defaults: Map<String, Value>,
    pub config: Map<String, Value>,
    pub snapshot: RenderSnapshot,
    pub secrecy: Secrecy,
    /// Holds the memory that all of this takes.
    pub _arena: Arena,
}

pub struct Circumstances {
    pub chance: Chance,
    pub revision: u32,
    pub is_upgrade: bool,
    pub capabilities: Capabilities,
    /// What `lookup` sees in place of the release's own objects. None shows them live.
    pub own_objects: Option<BTreeMap<ObjectKey, Value>>,
    /// Where `lookup` finds an own Secret that is missing from the cluster.
    pub deployed: Option<Arc<Record>>,
}

/// Makes the renders of one decision, which all see the same cluster.
pub struct Renderer<'a> {
    release: &'a Release<'a>,
    stored: &'a Stored,
    pub inputs: Arc<Resolved>,
    catalog: Arc<Catalog>,
    answers: Arc<Answers>,
}

impl<'a> Renderer<'a> {
    pub async fn new(release: &'a Release<'a>, stored: &'a Stored, inputs: Arc<Resolved>) -> Result<Self, Failure> {
        let catalog = release.scope.catalog().await?;
        Ok(Self { release, stored, inputs, catalog, answers: Arc::default() })
    }

    pub fn afresh(&self, chance: Chance, revision: u32, is_upgrade: bool) -> Circumstances {
        Circumstances {
            chance,
            revision,
            is_upgrade,
            capabilities: self.live_capabilities(),
            own_objects: None,
            deployed: None,
        }
    }

    /// The circumstances in which Helm would render the next revision.
    pub fn as_next(&self, chance: Chance) -> Circumstances {
        let stored = self.stored;
        // Without a pin, Helm's record is all that remembers a deleted Secret.
        let ours = stored.last_success().and_then(|entry| stored.intact(entry.revision));
        let deployed = ours.or_else(|| stored.record(stored.deployed()?.revision)).cloned();
        Circumstances {
            deployed,
            ..self.afresh(chance, stored.next_revision(), stored.next_action() != Action::Install)
        }
    }

    pub fn as_pinned(&self) -> Circumstances {
        let pin = &self.stored.pin.render;
        let mut capabilities = self.live_capabilities();
        capabilities.api_versions = with_own_apis_as_pinned(capabilities.api_versions, pin);
        let own_objects = Some(pin.own_objects.clone());
        Circumstances {
            chance: pin.chance(),
            revision: pin.revision,
            is_upgrade: pin.is_upgrade,
            capabilities,
            own_objects,
            deployed: None,
        }
    }

    /// The present capabilities. A group whose discovery fails is taken to be as the pin has it.
    fn live_capabilities(&self) -> Capabilities {
        let Capabilities { kube_version, mut api_versions } =
            self.inputs.capabilities(self.release.context, &self.catalog);
        let pinned = self.stored.pin.render.api_versions.iter();
        api_versions.extend(pinned.filter(|entry| self.catalog.is_unsure(group_of(entry))).cloned());

        Capabilities { kube_version, api_versions }
    }

    pub async fn render(&self, circumstances: Circumstances) -> Result<Render, Failure> {
        let Circumstances { chance, revision, is_upgrade, capabilities, own_objects, deployed } = circumstances;
        let (release, key) = (self.release, self.stored.pin.key);
        let (name, namespace) = (release.scope.id.name.clone(), release.scope.target_namespace.clone());
        let built_in = chart::Release { name, namespace, revision, is_upgrade };
        let (inputs, asked, arena) = (self.inputs.clone(), Asked::default(), Arena::nested());
        let lookups = self.lookups(own_objects, deployed, asked.clone());
        let began = Instant::now();
        let rendering = render_off_thread(move || {
            let render = || {
                Charge::of(2 * memory::weigh_map(&inputs.values))?.keep();
                let config = inputs.values_for(&capabilities, &lookups.asked);
                let request = Request {
                    defaults: inputs.defaults.as_ref(),
                    release: &built_in,
                    values: &values::as_read_from_file(config.clone()),
                    capabilities: &capabilities,
                    asked: &lookups.asked,
                    chance: &chance,
                    lookup: &lookups,
                };
                let (manifest, Rendered { notes, defaults, memo, .. }) = render_manifest(&inputs.chart, &request)?;
                let manifest = post_rendered(manifest, &inputs.post_render)?;
                let all = || manifest.documents.iter().chain(manifest.hooks.iter().map(|hook| &hook.document));
                // The record takes the text once as it is and once as JSON.
                Charge::of(all().map(|document| memory::weigh(&document.object) + 2 * document.body.len()).sum())?
                    .keep();
                let documents = manifest::flatten(all().map(|document| document.object.clone()));
                let Capabilities { kube_version, api_versions } = capabilities;
                let snapshot = RenderSnapshot {
                    seed: chance.seed,
                    clock: chance.now,
                    memo,
                    revision,
                    is_upgrade,
                    kube_version,
                    api_versions,
                    hash: manifest_hash(&documents, &key),
                    ..RenderSnapshot::default()
                };
                let (secrecy, _arena) = (inputs.secrecy, Arena::current());
                Ok::<_, Failure>(Render { manifest, documents, notes, defaults, config, snapshot, secrecy, _arena })
            };
            (render(), lookups.log.into_inner())
        });
        let (outcome, log) = arena.run(rendering).await?;
        release.context.metrics.render_seconds.observe(began.elapsed().as_secs_f64());
        release.used_capabilities.lock().note_questions(&self.catalog, &asked.take());
        log.secrets().for_each(|(_, secret)| release.scrubber.lock().learn_object(secret));
        match (outcome, &log.failure) {
            (Ok(render), _) => Ok(self.complete(render, &log)),
            (Err(failure), Some(cause)) => Err(cause.clone().map_message(|_| failure.message)),
            (Err(failure), None) => Err(failure),
        }
    }

    fn lookups(
        &self,
        pinned: Option<BTreeMap<ObjectKey, Value>>,
        deployed: Option<Arc<Record>>,
        asked: Asked,
    ) -> Lookups {
        Lookups {
            asked,
            scope: self.release.scope.clone(),
            catalog: self.catalog.clone(),
            answers: self.answers.clone(),
            coming: self.inputs.crds.iter().flat_map(definitions::kinds).collect(),
            pinned,
            deployed,
            log: Default::default(),
        }
    }

    /// Adds what the lookups saw to the snapshot. Only the render's output shows which objects are the release's own.
    fn complete(&self, mut render: Render, log: &Log) -> Render {
        self.release.take_note_of(&render.documents, &self.catalog);
        render.snapshot.own_apis = definitions::api_versions(&render.documents);
        if !log.is_empty() {
            let mut own = self.keys(&render.documents);
            own.extend(self.stored.pin.inventory.keys().cloned());
            (render.snapshot.own_objects, render.snapshot.lookups) = log.split(&self.release.scope, &own);
            if log.secrets().any(|(key, _)| !own.contains(key)) {
                render.secrecy = Secrecy::Anything;
            }
        }
        render
    }

    /// The keys of some documents and of `crds/`.
    pub fn keys(&self, documents: &[Value]) -> BTreeSet<ObjectKey> {
        let all = documents.iter().chain(&self.inputs.crds);
        Object::keys(all, &self.release.scope.target_namespace, &self.catalog)
    }
}

/// Renders a chart and parses its files into a manifest. This blocks.
pub fn render_manifest(chart: &Chart, request: &Request<'_>) -> Result<(Manifest, Rendered), Failure> {
    let mut rendered = chart.render(request).map_err(chart_failure)?;
    let manifest = Manifest::from_files(std::mem::take(&mut rendered.files));
    Ok((manifest.map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))?, rendered))
}

/// Applies the patches and the common metadata to a manifest. This blocks.
pub fn post_rendered(manifest: Manifest, post_render: &PostRender) -> Result<Manifest, Failure> {
    post_render.apply(manifest).map_err(|error| Failure::of_input(error.is_limit(), Reason::RenderFailed, error))
}

/// The live API versions, with those of the release's own CRDs as the pin has them. An API version stays if someone
/// else has a kind in it.
fn with_own_apis_as_pinned(mut live: BTreeSet<String>, pin: &RenderSnapshot) -> BTreeSet<String> {
    live.retain(|entry| !pin.own_apis.contains(entry));
    for entry in &pin.own_apis {
        let prefix = format!("{entry}/");
        let has_other_kinds = live.range(prefix.clone()..).next().is_some_and(|next| next.starts_with(&prefix));
        if has_other_kinds || pin.api_versions.contains(entry) {
            live.insert(entry.clone());
        }
    }
    live
}
