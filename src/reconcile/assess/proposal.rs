//! A step's changes, with the record and the objects that it takes to make them.

use crate::reconcile::inputs::value_digests::is_rotation;
use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::previous::Previous;
use crate::api::status::Cause;
use crate::blocking::off_thread;
use crate::chart::Contents;
use crate::failure::{Failure, Reason, Retry};
use crate::manifest::{ObjectKey, is_kept};
use crate::objects::apply::ApplyRequest;
use crate::objects::{Object, Scope, roles};
use crate::plan::changeset::{self, Ending, Next, Uninstall};
use crate::plan::writes::{self, Described, Rendered, Revision};
use crate::plan::{Changes, Content, Stored};
use crate::reconcile::Release;
use crate::reconcile::inputs::{Crds, Resolved, versions};
use crate::reconcile::render::Render;
use crate::storage::{Action, Provenance, Record, RenderSnapshot, SECRET_LIMIT, Secrecy};

/// This much room is left for what a record gains later: its description and its hooks' runs.
const RECORD_MARGIN: usize = 4096;

pub struct Proposal {
    pub changes: Changes,
    /// What is stored of the release that is installed or upgraded.
    pub stored: Stored,
    /// None if the changes are made from stored records alone, or once [`Self::drop_inputs`] has been called.
    pub inputs: Option<Arc<Resolved>>,
    /// The inputs' `crds/`, which outlast [`Self::drop_inputs`].
    crds: Option<Arc<Crds>>,
    pub revision: Option<Candidate>,
    pub outgoing: Option<Outgoing>,
    /// Who has approved the plan that this is, if that took an approval.
    pub approved_by: Option<String>,
}

/// A revision that is to be made or finished.
pub struct Candidate {
    pub cause: Cause,
    pub content: Content,
    pub action: Action,
    /// Whether the record is stored already. If not, it lacks a rendered chart until it is [encoded](Self::encode).
    pub has_begun: bool,
    pub record: Arc<Record>,
    pub manifest_hash: String,
    pub secrecy: Secrecy,
    /// None for a copy of a record. Its notes and values have moved into `record`.
    pub render: Option<Render>,
    pub objects: Vec<Object>,
    pub previous: Previous,
}

/// A release that is to be uninstalled.
pub struct Outgoing {
    pub changes: Uninstall,
    /// The objects of its newest record.
    pub objects: Vec<Object>,
    /// Why that record's manifest can't be read, if it never will be. The pin's inventory is then all that there is to go by.
    pub unreadable: Option<Failure>,
    pub secrecy: Secrecy,
}

impl Outgoing {
    /// The uninstall of a release whose resource stays.
    pub async fn of(release: &Release<'_>, stored: &Stored) -> Result<Self, Failure> {
        Self::new(release, stored, Ending::ResourceStays).await
    }

    pub async fn of_deleted_resource(release: &Release<'_>, stored: &Stored) -> Result<Self, Failure> {
        Self::new(release, stored, Ending::ResourceGoes).await
    }

    async fn new(release: &Release<'_>, stored: &Stored, ending: Ending) -> Result<Self, Failure> {
        let read = match stored.newest_record() {
            Some(record) => release.objects_of(record, &[]).await,
            None => Ok(Vec::new()),
        };
        let (objects, unreadable) = match read {
            Err(failure) if failure.retry() == Retry::OnChange => (Vec::new(), Some(failure)),
            other => (other?, None),
        };
        let changes = Uninstall::of(stored, &release.desired.id, &objects, &release.desired.policy, ending);
        let secrecy = stored.last().map_or(Secrecy::Anything, |last| last.secrecy);
        Ok(Self { changes, objects, unreadable, secrecy })
    }
}

impl Proposal {
    /// The proposal to apply the `crds/` of `inputs`, and nothing else.
    pub fn new(release: &Release<'_>, stored: &Stored, inputs: Option<Arc<Resolved>>) -> Self {
        let crds = inputs.as_ref().map(|inputs| inputs.crds.clone());
        let changes = Changes::new(stored, &release.place, crds.as_ref().map_or("", |crds| &crds.digest));
        Self { changes, stored: stored.clone(), inputs, crds, revision: None, outgoing: None, approved_by: None }
    }

    pub async fn of_revision(
        release: &Release<'_>,
        stored: &Stored,
        inputs: Option<Arc<Resolved>>,
        revision: Candidate,
    ) -> Result<Self, Failure> {
        let mut proposal = Self::new(release, stored, inputs);
        if !revision.has_begun {
            proposal.stored.pin = writes::with_unvouched(stored, &revision.previous.unvouched);
        }
        let scope = &release.scope_for(revision.action);
        let objects = revision.keys();
        let chart =
            proposal.inputs.as_ref().filter(|_| revision.action != Action::Rollback).map(|inputs| &inputs.chart);
        let mut elsewhere = BTreeSet::new();
        if !changeset::dropped(&proposal.stored.pin, &objects).is_empty() {
            elsewhere = roles::hooks_of(scope, &revision.record).await?;
            elsewhere.extend(match chart {
                Some(chart) => roles::crds_of(scope, chart).await?,
                None => roles::recorded_crds_of(scope, &revision.record).await?,
            });
        }
        let kept = revision.previous.all().filter(|old| is_kept(&old.body)).map(|old| old.key.clone());
        let is_edit = match (chart, &release.desired.spec) {
            (Some(chart), Ok(spec)) if revision.cause == Cause::ChartChanged => {
                versions::is_edit(spec, chart, stored, revision.record.version)
            }
            _ => false,
        };
        let next = Next {
            cause: revision.cause,
            action: revision.action,
            record: &revision.record,
            manifest_hash: &revision.manifest_hash,
            objects: &objects,
            elsewhere,
            knows_subcharts: chart.is_some(),
            kept: kept.collect(),
            is_edit,
        };
        proposal.changes = proposal.changes.with_revision(&proposal.stored, &next, scope.action, &scope.policy);
        proposal.revision = Some(revision);
        Ok(proposal)
    }

    /// The `crds/` that are applied. None leaves those objects as they are.
    pub fn applied_crds(&self) -> Option<&Crds> {
        self.crds.as_deref().filter(|crds| crds.digest == self.changes.crds)
    }

    /// The outlines of the objects under `crds/`, whether or not they are applied.
    pub fn crd_outlines(&self) -> &[Value] {
        self.crds.as_ref().map_or(&[], |crds| &crds.outlines)
    }

    /// Frees the chart and the values, which may take many megabytes. The revision can't be encoded or described after that.
    pub fn drop_inputs(&mut self) {
        self.inputs = None;
    }

    /// Adds the uninstall of an earlier release.
    pub fn after(mut self, outgoing: Outgoing) -> Self {
        self.changes.keeps_claims |= outgoing.changes.keeps_claims;
        self.changes.uninstall = Some(outgoing.changes.clone());
        Self { outgoing: Some(outgoing), ..self }
    }
}

impl Candidate {
    /// The release's next revision. `render` is None for a copy of a record.
    pub async fn next(
        release: &Release<'_>,
        stored: &Stored,
        inputs: Option<&Resolved>,
        cause: Cause,
        content: Content,
        mut render: Option<Render>,
    ) -> Result<Self, Failure> {
        let scope = &release.scope;
        let original = content.original().and_then(|original| stored.intact(original).zip(stored.pin.entry(original)));
        let (mut record, manifest_hash) = match (&mut render, original) {
            (Some(Render { manifest, notes, config, snapshot, .. }), None) => {
                let record = Record::new(&scope.id.name, &scope.target_namespace, manifest, take(notes), take(config));
                (record, snapshot.hash.clone())
            }
            (render, Some((record, entry))) => {
                let mut record = Record::clone(record);
                if entry.has_unvouched_hooks {
                    record.hooks.clear();
                }
                if let Some(render) = render {
                    record.config = Some(take(&mut render.config)).filter(|config| !config.is_empty());
                }
                (record, entry.manifest_hash.clone())
            }
            (None, None) => return Err(Failure::transient("the revision to repeat is gone")),
        };
        let secrecy = render.as_ref().map(|render| render.secrecy).max(original.map(|(_, entry)| entry.secrecy));
        let action = writes::action_for(stored, cause);
        record.version = stored.next_revision();
        record.set_apply_method(writes::is_server_side(stored, action, &scope.policy, original.map(|(old, _)| &**old)));
        let record = Arc::new(record);
        let crds = Resolved::crd_outlines_of(inputs);
        let objects = release.objects_of(&record, crds).await?;
        let previous = Previous::read(release, stored, crds, record.version, &objects).await?;
        let secrecy = secrecy.unwrap_or_default();
        Ok(Self { cause, content, action, has_begun: false, record, manifest_hash, secrecy, render, objects, previous })
    }

    /// The revision that an earlier pass began.
    pub async fn newest(release: &Release<'_>, stored: &Stored, inputs: Option<&Resolved>) -> Result<Self, Failure> {
        let newest = stored.last().and_then(|last| Some((last, stored.intact(last.revision)?.clone())));
        let (last, record) = newest.ok_or_else(|| Failure::transient("the revision to resume is gone"))?;
        let crds = Resolved::crd_outlines_of(inputs);
        let objects = release.objects_of(&record, crds).await?;
        let previous = Previous::read(release, stored, crds, last.revision, &objects).await?;
        Ok(Self {
            cause: last.cause,
            content: Content::CopyOf(last.revision),
            action: last.action,
            has_begun: true,
            record,
            manifest_hash: last.manifest_hash.clone(),
            secrecy: last.secrecy,
            render: None,
            objects,
            previous,
        })
    }

    /// Frees the render's own copy of the manifest, which only a preview reads.
    pub fn drop_rendered_manifest(&mut self) {
        if let Some(render) = &mut self.render {
            render.manifest = Default::default();
            render.documents = Vec::new();
        }
    }

    /// `scope` with the options of the revision's action.
    pub fn scope_in(&self, scope: &Scope) -> Scope {
        let action = writes::policy_for(self.action, &scope.policy);
        scope.for_action(action).applying(self.record.asks_for_server_side_apply())
    }

    pub fn keys(&self) -> BTreeSet<ObjectKey> {
        self.objects.iter().map(|object| object.key.clone()).collect()
    }

    /// `pinned` is the pin's render, which stands for a revision that has none of its own.
    pub fn requests<'a>(&'a self, pinned: &'a RenderSnapshot) -> Vec<ApplyRequest<'a>> {
        let render = self.render.as_ref().map_or(pinned, |render| &render.snapshot);
        self.previous.requests(&self.objects, render, render.hash == self.manifest_hash)
    }

    pub fn chart_version(&self, proposal: &Proposal) -> String {
        match proposal.inputs.as_ref().filter(|_| self.render.is_some() && self.content.original().is_none()) {
            Some(inputs) => inputs.chart.metadata.version.clone(),
            None => self.record.chart_field("version"),
        }
    }

    fn provenance(&self, proposal: &Proposal) -> Provenance {
        let original = self.content.original().and_then(|original| proposal.stored.pin.entry(original));
        let inputs = proposal.inputs.as_ref().filter(|_| self.render.is_some());
        let earlier = proposal.stored.newest_record().and_then(|record| record.config.as_ref());
        let is_rotation = |inputs: &Arc<Resolved>| {
            self.cause == Cause::ValuesChanged
                && earlier.is_some_and(|earlier| is_rotation(earlier, &inputs.values, &inputs.from_secrets))
        };
        Provenance {
            is_rotation: inputs.is_some_and(is_rotation),
            approved_by: proposal.approved_by.clone(),
            chart_digest: original
                .map_or_else(|| inputs?.source_digest.clone(), |entry| entry.provenance.chart_digest.clone()),
            value_digests: inputs
                .map_or_else(|| original?.provenance.value_digests.clone(), |inputs| inputs.value_digests.clone()),
        }
    }

    /// The revision as it is written at `now`. Its summary and its absent objects are left for the caller to fill in.
    pub async fn encode(
        &self,
        release: &Release<'_>,
        proposal: &Proposal,
        now: Timestamp,
    ) -> Result<Revision, Failure> {
        if self.render.is_some() && proposal.inputs.is_none() {
            return Err(Failure::internal("a rendered revision lacks its inputs"));
        }
        let mut record = Record::clone(&self.record);
        writes::number(&proposal.stored, &mut record, self.cause, now);
        let rendered = proposal.inputs.as_ref().zip(self.render.as_ref());
        let new_chart = rendered.filter(|_| self.content.original().is_none());
        let chart_version = self.chart_version(proposal);
        let chart = new_chart.map(|(inputs, render)| (inputs.chart.clone(), render.defaults.clone()));
        let limit = SECRET_LIMIT - RECORD_MARGIN;
        let encode = move || -> std::io::Result<_> {
            let Some((chart, defaults)) = chart else { return record.encode().map(|encoded| (record, encoded)) };
            record.set_chart(&chart.to_record(&defaults, Contents::Whole))?;
            let mut encoded = record.encode()?;
            // Helm doesn't need the chart's files, so they are left out if they don't fit.
            if encoded.len() > limit {
                record.set_chart(&chart.to_record(&defaults, Contents::WithoutFiles))?;
                encoded = record.encode()?;
            }
            Ok((record, encoded))
        };
        let (record, encoded) = off_thread(encode).await?.map_err(Failure::internal)?;
        if encoded.len() > limit && new_chart.is_some() {
            let size = encoded.len();
            let mebibytes = size as f64 / SECRET_LIMIT as f64;
            let message =
                format!("Helm's record would take {size} bytes ({mebibytes:.2} MiB) packed, and the limit is 1 MiB");
            return Err(Failure::new(Reason::LimitExceeded, message));
        }
        let described = Described {
            generation: release.desired.generation,
            manifest_hash: self.manifest_hash.clone(),
            chart_version,
            secrecy: self.secrecy,
            summary: String::new(),
            provenance: self.provenance(proposal),
        };
        Ok(Revision {
            cause: self.cause,
            content: self.content,
            record: Arc::new(record),
            encoded,
            described,
            objects: self.keys(),
            absent: BTreeSet::new(),
            adopted: None,
            render: rendered
                .map(|(inputs, render)| Rendered { inputs: inputs.digests.clone(), snapshot: render.snapshot.clone() }),
        })
    }
}
