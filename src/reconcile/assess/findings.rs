//! Fetching and rendering what the plan needs to know.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::api::policy::CrdPolicy;
use crate::blocking::off_thread;
use crate::chart::Capabilities;
use crate::failure::{Failure, Reason, Retry};
use crate::manifest::{ObjectKey, manifest_hash, resembles};
use crate::objects::crds::{self, CrdChange};
use crate::objects::definitions;
use crate::plan::change::{self, Found};
use crate::plan::gate::plans;
use crate::plan::{Content, Facts, Findings, Need, PinnedRender, State, Stored, Vouched, rollout, writes};
use crate::reconcile::Release;
use crate::reconcile::inputs::{self, Crds, Resolved};
use crate::reconcile::render::{Circumstances, Render, Renderer};
use crate::storage::RecordStatus;
use crate::template::Chance;

/// This span moves every field of a date, so that whatever a chart takes from the clock shows as varying.
const ANOTHER_TIME: SignedDuration = SignedDuration::from_millis(((400 * 24 + 13) * 3600 + 31 * 60 + 17) * 1000 + 501);

/// A new seed, with a clock that differs from the present in every field.
pub fn chance_at_another_time() -> Chance {
    Chance { now: Timestamp::now() - ANOTHER_TIME, ..Chance::fresh() }
}

/// What applying a chart's `crds/` would change.
pub async fn crd_changes(release: &Release<'_>, stored: &Stored, crds: &Crds) -> Result<Vec<CrdChange>, Failure> {
    let action = stored.next_action();
    let is_server_side = writes::is_server_side(stored, action, &release.desired.policy, None);
    let scope = &release.scope_for(action).applying(is_server_side);
    let objects = scope.place(crds.to_install().await?, &[]).await?;
    if !scope.api.is_offline() {
        return crds::changes(scope, objects, &rollout::earlier_roles(stored, u32::MAX)).await;
    }
    let assumed = scope.place(release.assumed_crds.clone(), &[]).await?;
    let mut changes = Vec::new();
    for new in objects {
        let old = assumed.iter().find(|old| old.key == new.key).map(|old| old.body.clone());
        if old.is_none() || scope.crd_policy() == CrdPolicy::Update {
            changes.push(CrdChange { key: new.key, old, new: new.body, warning: None });
        }
    }
    Ok(changes)
}

/// Collects the findings for one decision, and keeps the renders behind them for the step that follows.
pub struct Finder<'a> {
    pub release: &'a Release<'a>,
    pub stored: &'a Stored,
    pub findings: Findings,
    /// The objects that `lookup` doesn't find, because they will have been deleted.
    pub hidden: Option<BTreeMap<ObjectKey, Value>>,
    /// It exists once the chart and the values have been fetched.
    renderer: Option<Renderer<'a>>,
    /// The objects and hooks of the newest record, if it is deployed and the pin doesn't vouch for it.
    unvouched: Option<Vec<Value>>,
    pinned: Option<Render>,
    /// A render that resembles the newest record.
    alike: Option<Render>,
    fresh: Option<Render>,
    /// The seed and the clock that `fresh` is made with, before the policy keeps any of the old values.
    chance: Chance,
}

impl<'a> Finder<'a> {
    pub fn new(release: &'a Release<'a>, stored: &'a Stored) -> Self {
        let planned = plans::planned_chance(&stored.pin).filter(|_| release.desired.policy.upgrades.are_restricted());
        Self {
            release,
            stored,
            findings: Findings::default(),
            hidden: None,
            renderer: None,
            unvouched: None,
            pinned: None,
            alike: None,
            fresh: None,
            chance: planned.unwrap_or_else(Chance::fresh),
        }
    }

    /// What is due, whatever the gate says.
    pub async fn find_change(&mut self, facts: &Facts<'_>) -> Result<Found, Failure> {
        if self.findings.inputs.is_none() {
            self.find(Need::Inputs).await?;
        }
        let inputs = self.inputs()?;
        loop {
            match change::find(facts, &self.findings, &inputs.digests) {
                Ok(found) => return Ok(found),
                Err(need) => self.find(need).await?,
            }
        }
    }

    /// The plan gives no step that needs the renderer before it has asked for the inputs.
    fn renderer(&self) -> Result<&Renderer<'a>, Failure> {
        match (&self.renderer, &self.findings.inputs) {
            (Some(renderer), _) => Ok(renderer),
            (None, Some(Err(failure))) => Err(failure.clone()),
            (None, _) => Err(Failure::internal("a step needs a chart that was not fetched")),
        }
    }

    pub fn inputs(&self) -> Result<Arc<Resolved>, Failure> {
        Ok(self.renderer()?.inputs.clone())
    }

    pub fn chance(&self) -> &Chance {
        &self.chance
    }

    /// Has fresh renders made with this seed and clock from now on.
    pub fn draw_with(&mut self, chance: Chance) {
        if chance.seed != self.chance.seed {
            self.fresh = None;
        }
        self.chance = chance;
    }

    /// The render that a step calls for. None for a copy of a record.
    pub async fn render_for(&mut self, content: Content) -> Result<Option<Render>, Failure> {
        let pin = &self.stored.pin;
        Ok(Some(match content {
            Content::CopyOf(_) => return Ok(None),
            Content::Fresh | Content::Revalued(_) if self.alike.is_some() => return Ok(self.alike.take()),
            Content::Fresh if self.fresh.is_some() => return Ok(self.fresh.take()),
            Content::Fresh => self.render_fresh().await?,
            Content::Pinned | Content::Revalued(_) => {
                let mut render = match self.pinned.take() {
                    Some(render) => render,
                    None => self.renderer()?.render(self.renderer()?.as_pinned()).await?,
                };
                if render.snapshot.hash != pin.render.hash {
                    return Err(Failure::transient("the render to repeat has changed"));
                }
                render.snapshot = pin.render.clone();
                render
            }
            Content::Reseeded => {
                let mut circumstances = self.renderer()?.as_next(pin.render.chance());
                circumstances.kept = pin.render.kept.clone();
                if self.stored.state() == State::Removed {
                    // The passwords that the chart kept by `lookup` were drawn from an earlier seed than the pin's.
                    let mut secrets = pin.render.own_objects.clone();
                    secrets.retain(|key, seen| key.is_secret() && !seen.is_null() && pin.inventory.contains_key(key));
                    circumstances.own_objects = Some(secrets);
                }
                self.renderer()?.render_to_pin(circumstances).await?
            }
        }))
    }

    /// Meets a need that takes only the chart and the cluster.
    pub async fn find(&mut self, need: Need) -> Result<(), Failure> {
        let pinned = &self.stored.pin.render;
        match need {
            Need::Inputs => self.find_inputs().await?,
            Need::PinnedRender => self.findings.pinned = Some(self.render_pinned().await?),
            Need::RenderWithOldCapabilities => {
                let mut circumstances = self.renderer()?.as_pinned();
                circumstances.capabilities = Capabilities {
                    kube_version: pinned.kube_version.clone(),
                    api_versions: pinned.api_versions.clone(),
                };
                let render = self.try_render(circumstances).await?;
                self.findings.is_same_with_old_capabilities =
                    Some(render.is_some_and(|old| old.snapshot.hash == pinned.hash));
            }
            Need::FreshRender => {
                let fresh = self.render_fresh().await?;
                self.findings.fresh_hash = Some(self.fresh.insert(fresh).snapshot.hash.clone());
            }
            Need::Resemblance => {
                self.alike = self.render_like_newest().await?;
                self.findings.resembles = Some(self.alike.is_some());
            }
            Need::CrdChanges => {
                let changes = crd_changes(self.release, self.stored, &self.inputs()?.crds).await?;
                self.findings.do_crds_differ = Some(changes.iter().any(|crd| crd.old.as_ref() != Some(&crd.new)));
            }
            Need::Dependencies | Need::Promotion | Need::Changes(..) | Need::Restarts(_) => {
                return Err(Failure::internal("a need is met in the wrong place"));
            }
        }
        Ok(())
    }

    /// The inputs of a release that has a successor are the successor's.
    async fn find_inputs(&mut self) -> Result<(), Failure> {
        let stored = Some(self.stored).filter(|_| self.release.successor.is_none());
        let inputs = match inputs::resolve(self.release.wanted(), stored).await {
            Ok(inputs) => Arc::new(inputs),
            Err(failure) => {
                self.findings.inputs = Some(Err(failure));
                return Ok(());
            }
        };
        self.renderer = Some(Renderer::new(self.release, self.stored, inputs.clone()).await?);
        self.findings.deployed_hash = self.deployed_hash().await?;
        self.findings.vouched = self.vouched().unwrap_or_default();
        self.findings.crds_digest.clone_from(&inputs.crds.digest);
        self.findings.inputs = Some(Ok(inputs.digests.clone()));
        Ok(())
    }

    fn vouched(&self) -> Option<Vouched> {
        let record = self.stored.newest_record().filter(|_| self.unvouched.is_some())?;
        Some(self.release.desired.status_format.as_ref()?.vouches_for(self.release.resource?, record))
    }

    fn with_kept_values(&self, new: Chance) -> Result<Chance, Failure> {
        Ok(plans::with_kept_values(&self.stored.pin, &self.release.desired.policy, &self.inputs()?.digests, new))
    }

    async fn render_fresh(&self) -> Result<Render, Failure> {
        let renderer = self.renderer()?;
        let next = renderer.as_next(self.with_kept_values(self.chance.clone())?);
        renderer.render_to_pin(Circumstances { own_objects: self.hidden.clone(), ..next }).await
    }

    async fn deployed_hash(&mut self) -> Result<Option<String>, Failure> {
        let (stored, pin) = (self.stored, &self.stored.pin);
        let deployed = stored.newest().filter(|head| head.status == RecordStatus::Deployed);
        let Some(record) = deployed.and(stored.newest_record()).cloned() else { return Ok(None) };
        if stored.intact(record.version).is_some() {
            return Ok(pin.entry(record.version).map(|entry| entry.manifest_hash.clone()));
        }
        self.unvouched = off_thread(move || record.objects_and_hooks().ok()).await?;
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
                    move || record.objects_and_hooks().ok()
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
            let mut chance = self.with_kept_values(Chance::fresh())?;
            let Some(one) = self.try_render(circumstances(chance.clone())).await? else { continue };
            let Some(other) = self.try_render(circumstances(chance_at_another_time())).await? else { continue };
            if resembles(documents, &one.documents, &other.documents) {
                chance.memo = one.snapshot.memo;
                return renderer.render_to_pin(circumstances(chance)).await.map(Some);
            }
        }
        Ok(None)
    }
}
