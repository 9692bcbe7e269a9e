//! Rendering a release: afresh, or under the circumstances of its pin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map, Value};

use super::inputs::{Resolved, chart_failure};
use super::observe::Observed;
use super::site::Subject;
use crate::chart::{Capabilities, Chart, Release, Rendered, Request, values};
use crate::cluster::lookup::{Answers, Log, Lookups};
use crate::cluster::{Catalog, Failure, Object, crds, off_thread};
use crate::manifest::{self, Manifest, ObjectKey, manifest_hash};
use crate::release::{Action, Ledger, Pin, Record, Secrecy};
use crate::template::Chance;

/// A render, with the pin that repeats it.
pub struct Draft {
    pub manifest: Manifest,
    /// Its objects and hooks.
    pub documents: Vec<Value>,
    pub notes: String,
    pub defaults: Map<String, Value>,
    pub config: Map<String, Value>,
    pub pin: Pin,
    pub secrecy: Secrecy,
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

pub struct Renderer<'a> {
    pub subject: &'a Subject<'a>,
    pub inputs: &'a Resolved,
    pub ledger: &'a Ledger,
    pub catalog: Arc<Catalog>,
    pub answers: Arc<Answers>,
}

impl Renderer<'_> {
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

    pub fn as_next(&self, observed: &Observed, chance: Chance) -> Circumstances {
        let afresh = self.afresh(chance, observed.next_revision(), observed.next_action() != Action::Install);
        Circumstances { deployed: observed.last_applied().cloned(), ..afresh }
    }

    pub fn as_pinned(&self) -> Circumstances {
        let pin = &self.ledger.pin;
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

    /// A group whose discovery fails is as it was at the pin.
    fn live_capabilities(&self) -> Capabilities {
        let Capabilities { kube_version, mut api_versions } = self.inputs.capabilities(&self.catalog);
        let group =
            |entry: &'_ str| entry.split('/').next().filter(|group| *group != "v1").unwrap_or_default().to_owned();
        api_versions
            .extend(self.ledger.pin.api_versions.iter().filter(|entry| self.catalog.is_unsure(&group(entry))).cloned());
        Capabilities { kube_version, api_versions }
    }

    pub async fn render(&self, circumstances: Circumstances) -> Result<Draft, Failure> {
        let Circumstances { chance, revision, is_upgrade, capabilities, own_objects, deployed } = circumstances;
        let (subject, chart, key) = (self.subject, self.inputs.chart.clone(), self.ledger.key);
        let id = &subject.scope.id;
        let release = Release { name: id.name.clone(), namespace: id.namespace.clone(), revision, is_upgrade };
        let mut config = self.inputs.values.clone();
        subject.desired.adapter.fit_to_cluster(&mut config, &capabilities);
        let lookups = self.lookups(own_objects, deployed);
        let turn = subject.site.render_turns.clone().acquire_owned().await;
        let began = Instant::now();
        let (outcome, log) = off_thread(move || {
            let _turn = turn;
            let values = values::as_read_from_file(config.clone());
            let request = Request {
                release: &release,
                values: &values,
                capabilities: &capabilities,
                chance: &chance,
                lookup: &lookups,
            };
            let outcome = render_manifest(&chart, &request).map(|(manifest, rendered)| {
                let all = manifest.documents.iter().chain(manifest.hooks.iter().map(|hook| &hook.document));
                let documents = manifest::flatten(all.map(|document| document.object.clone()));
                let Capabilities { kube_version, api_versions } = capabilities;
                let (seed, clock, memo, hash) =
                    (chance.seed, chance.now, rendered.memo, manifest_hash(&documents, &key));
                let pin =
                    Pin { seed, clock, memo, revision, is_upgrade, kube_version, api_versions, hash, ..Pin::default() };
                let (notes, defaults) = (rendered.notes, rendered.defaults);
                Draft { manifest, documents, notes, defaults, config, pin, secrecy: Secrecy::Nothing }
            });
            (outcome, lookups.log.into_inner())
        })
        .await?;
        subject.site.metrics.render_seconds.observe(began.elapsed().as_secs_f64());
        log.secrets().for_each(|(_, secret)| subject.scrubber.lock().learn_object(secret));
        match (outcome, &log.failure) {
            (Ok(draft), _) => Ok(self.complete(draft, &log)),
            (Err(failure), Some(cause)) => Err(Failure { message: failure.message, ..cause.clone() }),
            (Err(failure), None) => Err(failure),
        }
    }

    fn lookups(&self, pinned: Option<BTreeMap<ObjectKey, Value>>, deployed: Option<Arc<Record>>) -> Lookups {
        Lookups {
            scope: self.subject.scope.clone(),
            catalog: self.catalog.clone(),
            answers: self.answers.clone(),
            coming: self.inputs.crds.iter().flat_map(crds::kinds).collect(),
            pinned,
            deployed,
            log: Default::default(),
        }
    }

    /// Which objects are the release's own is known only now, from the render's output.
    fn complete(&self, mut draft: Draft, log: &Log) -> Draft {
        draft.documents.iter().for_each(|document| self.subject.scrubber.lock().learn_object(document));
        draft.pin.own_apis = crds::api_versions(&draft.documents);
        draft.secrecy = self.inputs.secrecy;
        if !log.is_empty() {
            let mut own = self.keys(&draft.documents);
            own.extend(self.ledger.inventory.keys().cloned());
            (draft.pin.own_objects, draft.pin.lookups) = log.split(&self.subject.scope, &own);
            if log.secrets().any(|(key, _)| !own.contains(key)) {
                draft.secrecy = Secrecy::Anything;
            }
        }
        draft
    }

    /// The keys of some documents and of `crds/`.
    pub fn keys(&self, documents: &[Value]) -> BTreeSet<ObjectKey> {
        let all = documents.iter().chain(&self.inputs.crds);
        Object::keys(all, &self.subject.scope.id.namespace, &self.catalog)
    }
}

/// Blocks. The rendered files go into the manifest.
pub fn render_manifest(chart: &Chart, request: &Request<'_>) -> Result<(Manifest, Rendered), Failure> {
    let mut rendered = chart.render(request).map_err(chart_failure)?;
    let manifest = Manifest::from_files(std::mem::take(&mut rendered.files));
    Ok((manifest.map_err(|error| Failure::stalled("InvalidManifest", error))?, rendered))
}

/// The release's own CRDs say what they said at the pin. An API version stays if someone else has a kind in it.
fn with_own_apis_as_pinned(mut live: BTreeSet<String>, pin: &Pin) -> BTreeSet<String> {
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
