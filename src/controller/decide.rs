//! Asks the plan what to do, and makes the renders that it asks for. Nothing here writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::inputs::Resolved;
use super::observe::Observed;
use super::render::{Circumstances, Draft, Renderer};
use super::site::Subject;
use crate::api::status::Reason;
use crate::chart::Capabilities;
use crate::cluster::{Failure, Retry, off_thread};
use crate::manifest::{ObjectKey, manifest_hash, resembles};
use crate::plan::{self, Content, Facts, Pinned, Renders, Standing, Step};
use crate::release::{Inputs, RecordStatus};
use crate::template::Chance;

/// Moves every field of a date, so that whatever a chart takes from the clock shows as varying.
const ANOTHER_TIME: SignedDuration = SignedDuration::from_millis(((400 * 24 + 13) * 3600 + 31 * 60 + 17) * 1000 + 501);

pub fn chance_elsewhen() -> Chance {
    Chance { now: Timestamp::now() - ANOTHER_TIME, ..Chance::fresh() }
}

pub struct Decider<'a> {
    renderer: Renderer<'a>,
    observed: &'a Observed,
    /// The objects and hooks of the newest record, if it is deployed and the ledger doesn't vouch for it.
    unvouched: Option<Vec<Value>>,
    pinned: Option<Draft>,
    fresh: Option<Draft>,
    /// Whether the pinned render matched.
    pub is_unchanged: bool,
}

/// What only a running operator knows.
#[derive(Default)]
pub struct Hints<'a> {
    pub ready: bool,
    /// The inputs when the pinned render last matched. They may be newer than the ledger's, and have changed nothing.
    pub harmless_inputs: Option<&'a Inputs>,
}

impl<'a> Decider<'a> {
    pub async fn new(subject: &'a Subject<'a>, observed: &'a Observed, inputs: &'a Resolved) -> Result<Self, Failure> {
        let (ledger, catalog) = (&observed.ledger, subject.scope.catalog().await?);
        let deployed = observed.newest().filter(|head| head.status == RecordStatus::Deployed);
        let unvouched = deployed.filter(|head| !observed.intact.contains(&head.revision));
        let unvouched = match unvouched.and_then(|head| observed.records.get(&head.revision).cloned()) {
            Some(record) => off_thread(move || record.objects_and_hooks().ok()).await?,
            None => None,
        };
        let renderer = Renderer { subject, inputs, ledger, catalog, answers: Arc::default() };
        Ok(Self { renderer, observed, unvouched, pinned: None, fresh: None, is_unchanged: false })
    }

    /// The hash of the newest record, if that is deployed and readable.
    pub fn deployed_hash(&self) -> Option<String> {
        let (observed, ledger) = (self.observed, self.renderer.ledger);
        let head = observed.newest().filter(|head| head.status == RecordStatus::Deployed)?;
        match &self.unvouched {
            Some(documents) => Some(manifest_hash(documents, &ledger.key)),
            None => observed
                .trusted(head.revision)
                .and(ledger.entry(head.revision))
                .map(|entry| entry.manifest_hash.clone()),
        }
    }

    /// A step that asks for no render.
    pub async fn decide(&mut self, hints: &Hints<'_>) -> Result<Step, Failure> {
        let (observed, deployed_hash) = (self.observed, self.deployed_hash());
        let facts = Facts {
            now: Timestamp::now(),
            standing: observed.standing,
            ledger: &observed.ledger,
            inputs: &self.renderer.inputs.digests,
            on_failure: self.renderer.subject.desired.policy.on_failure,
            deployed_hash: deployed_hash.as_deref(),
            intact: &observed.intact,
            ready: hints.ready,
        };
        let mut renders = Renders::default();
        loop {
            match plan::next(&facts, &renders) {
                Step::RenderPinned => renders.pinned = Some(self.compare_pinned(hints).await?),
                Step::RenderFresh => {
                    let fresh = self.render_true(Chance::fresh()).await?;
                    renders.fresh_hash = Some(self.fresh.insert(fresh).pin.hash.clone());
                }
                Step::CompareUnpinned => renders.resembles = Some(self.compare_unpinned().await?),
                step => return Ok(step),
            }
        }
    }

    /// The render that a step calls for. None for a copy of a record.
    pub async fn draft(&mut self, content: Content) -> Result<Option<Draft>, Failure> {
        let ledger = self.renderer.ledger;
        Ok(match (content, self.fresh.take()) {
            (Content::CopyOf(_), _) => None,
            (Content::Pinned, _) => self.pinned.take().map(|draft| Draft { pin: ledger.pin.clone(), ..draft }),
            (Content::Fresh, Some(fresh)) => Some(fresh),
            (Content::Fresh, None) => Some(self.render_true(Chance::fresh()).await?),
            (Content::Reseeded, _) => {
                // The passwords that the chart kept by `lookup` were drawn from an earlier seed.
                let mut secrets = ledger.pin.own_objects.clone();
                secrets.retain(|key, seen| key.is_secret() && !seen.is_null() && ledger.inventory.contains_key(key));
                let circumstances = Circumstances {
                    own_objects: Some(secrets),
                    ..self.renderer.as_next(self.observed, ledger.pin.chance())
                };
                Some(self.renderer.render(circumstances).await?)
            }
        })
    }

    /// The render under the deployed revision's pin, if one was made and didn't fail.
    pub fn pinned(&self) -> Option<&Draft> {
        self.pinned.as_ref()
    }

    /// As Helm would render the next revision.
    pub async fn render_true(&self, chance: Chance) -> Result<Draft, Failure> {
        self.renderer.render(self.renderer.as_next(self.observed, chance)).await
    }

    /// None if the chart fails under these circumstances, which it may not under others.
    async fn try_render(&self, circumstances: Circumstances) -> Result<Option<Draft>, Failure> {
        match self.renderer.render(circumstances).await {
            Ok(draft) => Ok(Some(draft)),
            Err(failure) if failure.retry == Retry::OnChange && failure.reason != "LimitExceeded" => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    async fn compare_pinned(&mut self, hints: &Hints<'_>) -> Result<Pinned, Failure> {
        let (ledger, is) = (self.renderer.ledger, &self.renderer.inputs.digests);
        let matches = |draft: &Option<Draft>| draft.as_ref().is_some_and(|draft| draft.pin.hash == ledger.pin.hash);
        self.pinned = self.try_render(self.renderer.as_pinned()).await?;
        self.is_unchanged = matches(&self.pinned);
        let was = hints.harmless_inputs.unwrap_or(&ledger.inputs);
        if self.is_unchanged {
            return Ok(Pinned::Same);
        }
        // Asked first, because it is certain: the chart or the values may have changed long ago, to no effect.
        let (kube_version, api_versions) = (ledger.pin.kube_version.clone(), ledger.pin.api_versions.clone());
        let (then, now) = (Capabilities { kube_version, api_versions }, self.renderer.as_pinned());
        let have_changed =
            then.kube_version != now.capabilities.kube_version || then.api_versions != now.capabilities.api_versions;
        Ok(Pinned::Differs(
            if have_changed && matches(&self.try_render(Circumstances { capabilities: then, ..now }).await?) {
                Reason::CapabilitiesChanged
            } else if was.chart != is.chart {
                Reason::ChartChanged
            } else if was.values != is.values {
                Reason::ValuesChanged
            } else {
                Reason::LookupChanged
            },
        ))
    }

    /// The lookups whose answers differ from those at the pin.
    pub fn changed_lookups(&self) -> Vec<&str> {
        let (then, now) = (&self.renderer.ledger.pin.lookups, self.pinned.iter().flat_map(|draft| &draft.pin.lookups));
        now.filter(|(query, answer)| then.get(*query) != Some(answer)).map(|(query, _)| query.as_str()).collect()
    }

    /// Whether the newest record could have come from the present inputs. If so, keeps the render that says so.
    async fn compare_unpinned(&mut self) -> Result<bool, Failure> {
        let (Some(stored), Some(head)) = (&self.unvouched, self.observed.newest()) else { return Ok(false) };
        debug_assert_eq!(self.observed.standing, Standing::Unpinned);
        let hidden: BTreeMap<ObjectKey, Value> =
            self.renderer.keys(stored).into_iter().map(|key| (key, Value::Null)).collect();
        let own_apis = crate::cluster::crds::api_versions(stored);
        // A rollback repeats an earlier revision's manifest, which may be the install's.
        let mut flags = vec![(head.revision, head.revision > 1), (1, false)];
        flags.dedup();
        for ((revision, is_upgrade), hide) in flags.into_iter().flat_map(|flags| [(flags, false), (flags, true)]) {
            let circumstances = |chance| {
                let mut circumstances = self.renderer.afresh(chance, revision, is_upgrade);
                if hide {
                    circumstances.own_objects = Some(hidden.clone());
                    circumstances.capabilities.api_versions.retain(|entry| !own_apis.contains(entry));
                }
                circumstances
            };
            let Some(one) = self.try_render(circumstances(Chance::fresh())).await? else { continue };
            let Some(other) = self.try_render(circumstances(chance_elsewhen())).await? else { continue };
            if resembles(stored, &one.documents, &other.documents) {
                self.fresh = Some(one);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
