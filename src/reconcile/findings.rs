//! Asks the plan for its step, and fetches and renders what it needs to decide. Nothing here writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::Release;
use super::inputs::{self, Resolved};
use super::render::{Circumstances, Render, Renderer};
use crate::blocking::off_thread;
use crate::chart::Capabilities;
use crate::failure::{Failure, Reason, Retry};
use crate::manifest::{ObjectKey, manifest_hash, resembles};
use crate::objects::crds::{self, CrdChange};
use crate::objects::definitions;
use crate::plan::upgrades::chance;
use crate::plan::{self, Content, Facts, Findings, Need, Pending, PinnedRender, State, Step, Stored, rollout};
use crate::storage::{Planned, RecordStatus};
use crate::template::Chance;

/// This span moves every field of a date, so that whatever a chart takes from the clock shows as varying.
const ANOTHER_TIME: SignedDuration = SignedDuration::from_millis(((400 * 24 + 13) * 3600 + 31 * 60 + 17) * 1000 + 501);

/// A new seed, with a clock that differs from the present in every field.
pub fn chance_at_another_time() -> Chance {
    Chance { now: Timestamp::now() - ANOTHER_TIME, ..Chance::fresh() }
}

/// The dependencies that a revision waits for. See the like fields of [`Findings`].
#[derive(Default)]
pub struct Unready {
    pub each: Vec<String>,
    pub is_any_changing: bool,
}

/// Collects the findings for one decision, and keeps the renders behind them for the step that follows.
pub struct Finder<'a> {
    release: &'a Release<'a>,
    stored: &'a Stored,
    findings: Findings,
    /// It exists once the chart and the values have been fetched.
    renderer: Option<Renderer<'a>>,
    /// The objects and hooks of the newest record, if it is deployed and the pin doesn't vouch for it.
    unvouched: Option<Vec<Value>>,
    pinned: Option<Render>,
    fresh: Option<Render>,
    /// The chance that `fresh` is made with, before the policy keeps any of the old one.
    chance: Chance,
    /// The render that the plan's id stands for. It is the one that is applied.
    planned: Option<Render>,
    to_keep: Option<Planned>,
}

impl<'a> Finder<'a> {
    pub fn new(release: &'a Release<'a>, stored: &'a Stored) -> Self {
        Self {
            release,
            stored,
            findings: Findings::default(),
            renderer: None,
            unvouched: None,
            pinned: None,
            fresh: None,
            chance: chance::planned(&stored.pin, &release.desired.policy).unwrap_or_else(Chance::fresh),
            planned: None,
            to_keep: None,
        }
    }

    /// `dependencies` is awaited only if a revision waits for them.
    pub async fn decide(
        &mut self,
        facts: &Facts<'_>,
        dependencies: impl Future<Output = Result<Unready, Failure>>,
    ) -> Result<Step, Failure> {
        let mut dependencies = Some(dependencies);
        loop {
            match plan::decide(facts, &self.findings) {
                Ok(step) => return Ok(step),
                Err(need) => self.find(need, &mut dependencies).await?,
            }
        }
    }

    /// The step that a pass would take if the release's dependencies were ready.
    pub async fn decide_alone(&mut self, facts: &Facts<'_>) -> Result<Step, Failure> {
        self.decide(facts, std::future::ready(Ok(Unready::default()))).await
    }

    /// Finds out whether `step` holds an upgrade back.
    pub async fn pending(&mut self, facts: &Facts<'_>, step: &Step) -> Result<Pending, Failure> {
        loop {
            match plan::pending(facts, &self.findings, step) {
                Ok(pending) => return Ok(pending),
                Err(need) => self.find(need, &mut None::<std::future::Pending<_>>).await?,
            }
        }
    }

    /// What the pin must keep, so that the plan's id stands for the same render in later passes.
    pub fn to_keep(&self) -> Option<Planned> {
        self.to_keep.clone()
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// The plan gives no step that needs the renderer before it has asked for the inputs.
    pub fn renderer(&self) -> Result<&Renderer<'a>, Failure> {
        self.renderer.as_ref().ok_or_else(|| Failure::internal("a step needs a chart that was not fetched"))
    }

    pub fn inputs(&self) -> Result<Arc<Resolved>, Failure> {
        Ok(self.renderer()?.inputs.clone())
    }

    /// The render that a step calls for. None for a copy of a record.
    pub async fn render_for(&mut self, content: Content) -> Result<Option<Render>, Failure> {
        let pin = &self.stored.pin;
        Ok(match (content, self.fresh.take()) {
            (Content::CopyOf(_), _) => None,
            _ if self.planned.is_some() => self.planned.take(),
            (Content::Revalued(_), Some(alike)) if self.findings.resembles == Some(true) => Some(alike),
            (Content::Pinned | Content::Revalued(_), _) => {
                self.pinned.take().map(|render| Render { snapshot: pin.render.clone(), ..render })
            }
            (Content::Fresh, Some(fresh)) => Some(fresh),
            (Content::Fresh, None) => Some(self.render_fresh().await?),
            (Content::Reseeded, _) if self.stored.state() != State::Removed => {
                Some(self.renderer()?.render_next(pin.render.chance()).await?)
            }
            (Content::Reseeded, _) => {
                // The passwords that the chart kept by `lookup` were drawn from an earlier seed than the pin's.
                let (renderer, mut secrets) = (self.renderer()?, pin.render.own_objects.clone());
                secrets.retain(|key, seen| key.is_secret() && !seen.is_null() && pin.inventory.contains_key(key));
                let circumstances =
                    Circumstances { own_objects: Some(secrets), ..renderer.as_next(pin.render.chance()) };
                Some(renderer.render(circumstances).await?)
            }
        })
    }

    async fn find(
        &mut self,
        need: Need,
        dependencies: &mut Option<impl Future<Output = Result<Unready, Failure>>>,
    ) -> Result<(), Failure> {
        let pinned = &self.stored.pin.render;
        match need {
            Need::Inputs => match inputs::resolve_for(self.release, Some(self.stored)).await {
                Ok(inputs) => {
                    self.findings.inputs = Some(Ok(inputs.digests.clone()));
                    self.findings.crds_digest = inputs.crds_digest.clone();
                    self.renderer = Some(Renderer::new(self.release, self.stored, inputs).await?);
                    self.findings.deployed_hash = self.deployed_hash().await?;
                    self.findings.is_vouched_for = self.is_vouched_for().unwrap_or_default();
                }
                Err(failure) => self.findings.inputs = Some(Err(failure)),
            },
            Need::PinnedRender => self.findings.pinned = Some(self.render_pinned().await?),
            Need::RenderWithOldCapabilities => {
                let (kube_version, api_versions) = (pinned.kube_version.clone(), pinned.api_versions.clone());
                let capabilities = Capabilities { kube_version, api_versions };
                let render = self.try_render(Circumstances { capabilities, ..self.renderer()?.as_pinned() }).await?;
                self.findings.is_same_with_old_capabilities =
                    Some(render.is_some_and(|old| old.snapshot.hash == pinned.hash));
            }
            Need::FreshRender => {
                let fresh = self.render_fresh().await?;
                self.findings.fresh_hash = Some(self.fresh.insert(fresh).snapshot.hash.clone());
            }
            Need::Resemblance => {
                self.fresh = self.render_like_newest().await?;
                self.findings.resembles = Some(self.fresh.is_some());
            }
            Need::CrdChanges => {
                let changes = self.crd_changes().await?;
                self.findings.do_crds_differ = Some(changes.iter().any(|crd| crd.old.as_ref() != Some(&crd.new)));
            }
            Need::PlanId(upgrade) => self.findings.plan_id = Some(self.plan_id(upgrade.content).await?),
            Need::Dependencies => {
                let asked_twice = || Failure::internal("the dependencies were asked for twice");
                let Unready { each, is_any_changing } = Box::pin(dependencies.take().ok_or_else(asked_twice)?).await?;
                (self.findings.unready_dependencies, self.findings.is_a_dependency_changing) =
                    (Some(each), is_any_changing);
            }
        }
        Ok(())
    }

    fn is_vouched_for(&self) -> Option<bool> {
        let record = self.stored.newest_record().filter(|_| self.unvouched.is_some())?;
        Some(self.release.desired.status_format.as_ref()?.vouches_for(self.release.resource?, record))
    }

    fn with_kept_values(&self, new: Chance) -> Result<Chance, Failure> {
        Ok(chance::kept(&self.stored.pin, &self.release.desired.policy, &self.inputs()?.digests, new))
    }

    async fn render_fresh(&self) -> Result<Render, Failure> {
        self.renderer()?.render_next(self.with_kept_values(self.chance.clone())?).await
    }

    /// What applying the chart's `crds/` would change.
    pub async fn crd_changes(&self) -> Result<Vec<CrdChange>, Failure> {
        let scope = &self.release.scope;
        let objects = scope.place(self.inputs()?.crds_to_install().await?, &[]).await?;
        crds::changes(scope, objects, &rollout::earlier_roles(self.stored, u32::MAX)).await
    }

    async fn plan_id(&mut self, content: Option<Content>) -> Result<String, Failure> {
        let (stored, pin, crds) = (self.stored, &self.stored.pin, self.findings.crds_digest.clone());
        let id_of = |hash: &str| chance::plan_id(stored, hash, &crds);
        let Some(content) = content else { return Ok(id_of(&pin.render.hash)) };
        if let Some(original) = content.original().and_then(|original| pin.entry(original)) {
            return Ok(id_of(&original.manifest_hash));
        }
        let is_binding = self.release.desired.policy.upgrades.are_restricted();
        if !is_binding {
            (self.chance, self.fresh) = (chance::for_show(pin), None);
        }
        let mut render = self.render_for(content).await?.ok_or_else(|| Failure::internal("a plan has no render"))?;
        if is_binding && content == Content::Fresh {
            if chance::is_stale(pin, &id_of(&render.snapshot.hash), Timestamp::now()) {
                self.chance = Chance::fresh();
                render = self.render_fresh().await?;
            }
            self.to_keep = Some(chance::to_keep(&id_of(&render.snapshot.hash), &self.chance, &render.snapshot));
        }
        Ok(id_of(&self.planned.insert(render).snapshot.hash))
    }

    async fn deployed_hash(&mut self) -> Result<Option<String>, Failure> {
        let (stored, pin) = (self.stored, &self.stored.pin);
        let deployed = stored.newest().filter(|head| head.status == RecordStatus::Deployed);
        let Some(record) = deployed.and(stored.newest_record()).cloned() else { return Ok(None) };
        if stored.intact(record.version).is_some() {
            return Ok(pin.entry(record.version).map(|entry| entry.manifest_hash.clone()));
        }
        self.unvouched = off_thread(move || record.objects_and_hooks(|_| true).ok()).await?;
        Ok(self.unvouched.as_ref().map(|documents| manifest_hash(documents, &pin.key)))
    }

    /// Returns None if the chart fails under these circumstances, which it may not do under others.
    async fn try_render(&self, circumstances: Circumstances) -> Result<Option<Render>, Failure> {
        match self.renderer()?.render(circumstances).await {
            Ok(render) => Ok(Some(render)),
            Err(failure) if failure.retry() == Retry::OnChange && failure.reason != Reason::LimitExceeded => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    async fn render_pinned(&mut self) -> Result<PinnedRender, Failure> {
        let (then, circumstances) = (&self.stored.pin.render, self.renderer()?.as_pinned());
        let Capabilities { kube_version, api_versions } = &circumstances.capabilities;
        let have_capabilities_changed = *kube_version != then.kube_version || *api_versions != then.api_versions;
        self.pinned = self.try_render(circumstances).await?;
        let lookups = self.pinned.iter().flat_map(|render| &render.snapshot.lookups);
        let changed = lookups.filter(|(query, answer)| then.lookups.get(*query) != Some(answer));
        Ok(PinnedRender {
            hash: self.pinned.as_ref().map(|render| render.snapshot.hash.clone()),
            have_capabilities_changed,
            changed_lookups: changed.map(|(query, _)| query.clone()).collect(),
        })
    }

    /// A render of the present inputs that equals the newest record, apart from what varies by chance.
    async fn render_like_newest(&self) -> Result<Option<Render>, Failure> {
        let (renderer, stored) = (self.renderer()?, self.stored);
        let (Some(record), hold) = (stored.newest_record(), stored.pin.hold.as_ref()) else { return Ok(None) };
        // A held record is repeated as it is, so it must be of the very version of the chart.
        let held = match hold.filter(|_| record.chart_field("version") == renderer.inputs.chart.metadata.version) {
            Some(_) => {
                off_thread({
                    let record = record.clone();
                    move || record.objects_and_hooks(|_| true).ok()
                })
                .await?
            }
            None => None,
        };
        let Some(documents) = held.as_ref().or(self.unvouched.as_ref()) else { return Ok(None) };
        let revision = hold.map_or(record.version, |hold| hold.to);
        let hidden: BTreeMap<ObjectKey, Value> =
            renderer.keys(documents).into_iter().map(|key| (key, Value::Null)).collect();
        let own_apis = definitions::api_versions(documents);
        // A rollback repeats an earlier revision's manifest, which may be the install's.
        let mut flags = vec![(revision, revision > 1), (1, false)];
        flags.dedup();
        for ((revision, is_upgrade), hide) in flags.into_iter().flat_map(|flags| [(flags, false), (flags, true)]) {
            let circumstances = |chance| {
                let mut circumstances = renderer.afresh(chance, revision, is_upgrade);
                if hide {
                    circumstances.own_objects = Some(hidden.clone());
                    circumstances.capabilities.api_versions.retain(|entry| !own_apis.contains(entry));
                }
                circumstances
            };
            let Some(one) = self.try_render(circumstances(self.with_kept_values(Chance::fresh())?)).await? else {
                continue;
            };
            let Some(other) = self.try_render(circumstances(chance_at_another_time())).await? else { continue };
            if resembles(documents, &one.documents, &other.documents) {
                return Ok(Some(one));
            }
        }
        Ok(None)
    }
}
