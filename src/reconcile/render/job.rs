//! The blocking part of rendering a release: one render, or the several that it takes to keep its Secrets.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::earlier::Sources;
use crate::chart::{self, Capabilities, Chart, Rendered, Request, numbers};
use crate::failure::{Failure, Reason};
use crate::generated::{self, Kept, ReadBack, Rotation, Sample, Secrets};
use crate::manifest::post_render::PostRender;
use crate::manifest::{Manifest, manifest_hash};
use crate::memory::{self, Arena, Charge};
use crate::objects::lookup::{Log, Lookups};
use crate::reconcile::inputs::{Resolved, chart_failure};
use crate::storage::{RenderRules, RenderSnapshot, Secrecy};
use crate::template::{Call, Chance};

/// A render, with the snapshot that repeats it.
pub struct Render {
    /// The texts. Their objects have moved into `documents`.
    pub manifest: Manifest,
    /// The objects and the hooks.
    pub documents: Vec<Value>,
    pub notes: String,
    pub defaults: Map<String, Value>,
    pub config: Map<String, Value>,
    pub snapshot: RenderSnapshot,
    pub secrecy: Secrecy,
    calls: Vec<Call>,
    /// Holds the memory that all of this takes.
    _arena: Arena,
}

/// The outcome of a render, with what its lookups were shown.
pub struct Logged {
    pub render: Result<Render, Failure>,
    pub log: Log,
}

#[derive(Clone)]
pub struct Job {
    pub inputs: Arc<Resolved>,
    pub release: chart::Release,
    pub capabilities: Capabilities,
    pub chance: Chance,
    pub kept: Kept,
    pub rules: RenderRules,
    pub lookups: Lookups,
    /// See [`manifest_hash`].
    pub key: [u8; 32],
}

impl Job {
    pub fn render(&self) -> Logged {
        let lookups = self.lookups.clone();
        let render = self.render_with(&lookups);
        let log = lookups.log.into_inner();
        let render = render.map_err(|failure| match &log.failure {
            Some(cause) => cause.clone().map_message(|_| failure.message),
            None => failure,
        });
        Logged { render, log }
    }

    fn render_with(&self, lookups: &Lookups) -> Result<Render, Failure> {
        let Self { inputs, release, capabilities, .. } = self;
        Charge::of(2 * memory::weigh_map(&inputs.values))?.keep();
        let config = inputs.values_for(capabilities, &lookups.asked, self.rules);
        let integers = if self.rules.keeps_parsed_integers() { &inputs.integers[..] } else { &[] };
        let request = Request {
            defaults: inputs.defaults.as_ref(),
            release,
            values: &numbers::as_floats_except(config.clone(), integers),
            capabilities,
            asked: &lookups.asked,
            chance: &Chance { kept: self.kept.results.clone(), ..self.chance.clone() },
            lookup: lookups,
        };
        let (mut manifest, Rendered { notes, defaults, generated, .. }) = render_manifest(&inputs.chart, &request)?;
        if self.rules.keeps_last_line_end() && inputs.post_render.is_own_rewrite() {
            let reread = manifest.read_as_applied();
            reread.map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))?;
        }
        let mut manifest = post_rendered(manifest, &inputs.post_render)?;
        let edited = manifest.edit(|document| self.kept.substitute(document, &release.namespace));
        edited.map_err(|error| Failure::of_input(error.is_limit(), Reason::InvalidManifest, error))?;

        let all = manifest.documents.iter().chain(manifest.hooks.iter().map(|hook| &hook.document));
        // The record takes the text once as it is and once as JSON, and the objects to apply are read from it.
        Charge::of(all.map(|document| memory::weigh(&document.object) + 2 * document.body.len()).sum())?.keep();
        let documents = manifest.take_objects();
        let mut kept = self.kept.clone();
        kept.note_calls(&generated.calls);
        let snapshot = RenderSnapshot {
            seed: self.chance.seed,
            clock: self.chance.now,
            memo: generated.memo,
            kept,
            rules: self.rules,
            revision: release.revision,
            is_upgrade: release.is_upgrade,
            kube_version: capabilities.kube_version.clone(),
            api_versions: capabilities.api_versions.clone(),
            hash: manifest_hash(&documents, &self.key),
            ..RenderSnapshot::default()
        };
        let secrecy = inputs.secrecy;
        let calls = generated.calls;
        Ok(Render { manifest, documents, notes, defaults, config, snapshot, secrecy, calls, _arena: Arena::current() })
    }

    /// A render in which the Secrets have the generated values of earlier revisions. What the job had kept doesn't count.
    pub fn render_keeping_secrets(&mut self, sources: &Sources) -> Logged {
        self.kept = Kept::default();
        let mut logged = self.render();
        let Ok(first) = &mut logged.render else { return logged };
        match self.find_kept(first, sources) {
            Err(failure) => logged.render = Err(failure),
            Ok(kept) if kept.changes_nothing() => first.snapshot.kept.retired = kept.retired,
            Ok(kept) => {
                self.kept = kept;
                logged = self.render();
            }
        }
        logged
    }

    fn find_kept(&mut self, first: &Render, sources: &Sources) -> Result<Kept, Failure> {
        let mut kept = Kept::default();
        if first.calls.is_empty() && !sources.may_have_generated() {
            return Ok(kept);
        }
        let sample = self.sample(first);
        let earlier = sources.read(&self.release.namespace)?;
        if sample.calls.is_empty() || sample.secrets.is_empty() || earlier.is_empty() {
            kept.retired = earlier.retired;
            kept.retire(earlier.deployed, &sample.secrets);
            return Ok(kept);
        }
        if !generated::is_within_limits(&sample, &earlier) {
            let message = "the chart draws too many random values, or its Secrets are too large, for their values to be \
                kept; generatedValues: Regenerate gives that up";
            return Err(Failure::new(Reason::LimitExceeded, message));
        }
        // Each further render finds its certificates in the memo.
        self.chance.memo.extend(first.snapshot.memo.clone());
        let _samples = Charge::of(4 * sample.secrets.size())?;
        generated::recover(sample, &self.chance, &earlier, &mut |chance| self.probe(chance))
    }

    fn sample(&self, render: &Render) -> Sample {
        Sample { secrets: Secrets::of(&render.documents, &self.release.namespace), calls: render.calls.clone() }
    }

    fn probe(&self, chance: &Chance) -> Result<Option<Sample>, Failure> {
        let mut job = Self { chance: chance.clone(), ..self.clone() };
        job.kept.results.clone_from(&chance.kept);
        memory::scope(|| Ok(unless_the_charts(job.render().render)?.map(|render| self.sample(&render))))
    }

    /// Notes which keys of its Secrets the chart reads back, by showing it other values as in an upgrade.
    pub fn with_read_back(&self, mut render: Render, log: &Log) -> Result<Render, Failure> {
        render.snapshot.read_back = Some(ReadBack::new());
        let rotation = Rotation::of(&render.documents, &self.release.namespace);
        // A chart may look its Secret up only in upgrades.
        let generates = !render.calls.is_empty() || !render.snapshot.memo.is_empty();
        let may_look_up = generates && !self.release.is_upgrade;
        if !rotation.secrets.keys().any(|key| may_look_up || log.has_asked_for(key)) {
            return Ok(render);
        }
        let mut job = self.clone();
        job.release.is_upgrade = true;
        job.chance.memo.extend(render.snapshot.memo.clone());
        job.lookups.pinned.get_or_insert_default().extend(rotation.secrets.clone());
        let read_back = memory::scope(|| {
            let Logged { render, log } = job.render();
            Ok::<_, Failure>(match unless_the_charts(render)? {
                Some(rotated) => rotation.read_back_by(&rotated.documents),
                None => rotation.keys_of(|key| log.has_asked_for(key)),
            })
        })?;
        render.snapshot.read_back = Some(read_back);
        Ok(render)
    }
}

/// None if the chart has failed for what it was given to try.
fn unless_the_charts(render: Result<Render, Failure>) -> Result<Option<Render>, Failure> {
    match render {
        Err(failure) if failure.is_outage() || failure.reason == Reason::LimitExceeded => Err(failure),
        other => Ok(other.ok()),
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
