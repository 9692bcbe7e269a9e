//! Rendering a release: afresh, or under the circumstances of its pin.

mod disguise;
mod earlier;
mod job;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map, Value};

use self::earlier::Sources;
pub use self::earlier::retiring_secrets;
use self::job::{Job, Logged};
pub use self::job::{Render, post_rendered, render_manifest};
use super::Release;
use super::capabilities::group_of;
use super::inputs::Resolved;
use crate::blocking::render_off_thread;
use crate::chart::{self, Asked, Capabilities};
use crate::cluster::Catalog;
use crate::failure::Failure;
use crate::generated::Kept;
use crate::manifest::ObjectKey;
use crate::memory::Arena;
use crate::objects::lookup::{Answers, Log, Lookups};
use crate::objects::{Object, definitions};
use crate::plan::Stored;
use crate::plan::gate::plans;
use crate::storage::{Action, Record, RenderRules, RenderSnapshot, Secrecy};
use crate::template::Chance;

pub struct Circumstances {
    /// Its kept results don't count, and those in `kept` do.
    pub chance: Chance,
    pub kept: Kept,
    pub rules: RenderRules,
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
            kept: Kept::default(),
            rules: RenderRules::LATEST,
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
        let deployed = earlier::deployed_record(stored).cloned();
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
            kept: pin.kept.clone(),
            rules: pin.rules,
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

    /// One render, which only serves to compare.
    pub async fn render(&self, circumstances: Circumstances) -> Result<Render, Failure> {
        self.run(circumstances, |job| job.render()).await
    }

    /// A render that goes into the pin. Its Secrets keep their generated values as the policy says, and its snapshot says
    /// which of their keys the chart reads back. Either may take further renders.
    pub async fn render_to_pin(&self, circumstances: Circumstances) -> Result<Render, Failure> {
        let keeps_secrets = plans::keeps_secrets(&self.stored.pin, &self.release.desired.policy, &self.inputs.digests);
        let sources = keeps_secrets.then(|| Sources::of(self.stored, &self.inputs.digests));
        self.run(circumstances, move |mut job| {
            let mut logged = match sources {
                Some(sources) => job.render_keeping_secrets(&sources),
                None => job.render(),
            };
            logged.render = logged.render.and_then(|render| job.with_read_back(render, &logged.log));
            logged
        })
        .await
    }

    /// Repeats a render with other values in the place of those that it has had from Secrets.
    pub async fn render_with_other_secrets(&self, original: &Render) -> Result<Render, Failure> {
        let snapshot = &original.snapshot;
        let circumstances = Circumstances {
            chance: snapshot.chance(),
            kept: snapshot.kept.clone(),
            rules: snapshot.rules,
            revision: snapshot.revision,
            is_upgrade: snapshot.is_upgrade,
            capabilities: Capabilities {
                kube_version: snapshot.kube_version.clone(),
                api_versions: snapshot.api_versions.clone(),
            },
            own_objects: Some(snapshot.own_objects.clone()),
            deployed: None,
        };
        let inputs = self.disguised_inputs();
        let looks_secrets_up = original.secrecy == Secrecy::Anything;
        self.run(circumstances, move |mut job| {
            if looks_secrets_up {
                let log = job.render().log;
                for (key, live) in log.secrets() {
                    let disguised = disguise::secret(live, &inputs.chart);
                    job.lookups.pinned.get_or_insert_default().insert(key.clone(), disguised);
                }
            }
            job.inputs = Arc::new(inputs);
            job.render()
        })
        .await
    }

    /// The scrubber learns the disguises, so that it hides them just where it hides the secrets.
    fn disguised_inputs(&self) -> Resolved {
        let mut inputs = Resolved::clone(&self.inputs);
        let mut scrubber = self.release.scrubber.lock();
        let mut made = Vec::new();
        for value in inputs.values.values_mut() {
            disguise::values(value, &self.inputs.chart, &|text: &str| scrubber.is_secret(text), &mut made);
        }
        scrubber.learn_values(&Value::Array(made), &Map::new());
        inputs
    }

    async fn run(
        &self,
        circumstances: Circumstances,
        work: impl FnOnce(Job) -> Logged + Send + 'static,
    ) -> Result<Render, Failure> {
        let Circumstances { chance, kept, rules, revision, is_upgrade, capabilities, own_objects, deployed } =
            circumstances;
        let release = self.release;
        let name = release.scope.id.name.clone();
        let namespace = release.scope.target_namespace.clone();
        let asked = Asked::default();
        let job = Job {
            inputs: self.inputs.clone(),
            release: chart::Release { name, namespace, revision, is_upgrade },
            capabilities,
            chance,
            kept,
            rules,
            lookups: self.lookups(own_objects, deployed, asked.clone()),
            key: self.stored.pin.key,
        };
        let began = Instant::now();
        let Logged { render, log } = Arena::nested().run(render_off_thread(move || work(job))).await?;
        release.context.metrics.render_seconds.observe(began.elapsed().as_secs_f64());
        release.used_capabilities.lock().note_questions(&self.catalog, &asked.take());
        log.secrets().for_each(|(_, secret)| release.scrubber.lock().learn_object(secret));
        render.map(|render| self.complete(render, &log))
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
            coming: self.inputs.crds.outlines.iter().flat_map(definitions::kinds).collect(),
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
        let all = documents.iter().chain(&self.inputs.crds.outlines);
        Object::keys(all, &self.release.scope.target_namespace, &self.catalog)
    }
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
