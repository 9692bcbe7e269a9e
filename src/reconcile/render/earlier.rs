//! Where the generated values of earlier revisions are found.

use std::sync::Arc;

use serde_json::Value;

use crate::blocking::off_thread;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::generated::{Earlier, Pinned, Secrets};
use crate::plan::Stored;
use crate::reconcile::Release;
use crate::storage::{Inputs, Record, RenderSnapshot};
use crate::{manifest, yaml};

/// The record of our last success. Without one, Helm's deployed record is all that remembers a Secret.
pub fn deployed_record(stored: &Stored) -> Option<&Arc<Record>> {
    let ours = stored.last_success().and_then(|entry| stored.intact(entry.revision));
    ours.or_else(|| stored.record(stored.deployed()?.revision))
}

/// What is stored of earlier Secrets, before it is parsed.
pub struct Sources {
    /// A key counts as the first of these has it. A failed revision may have made a Secret that the deployed one lacks.
    records: Vec<Arc<Record>>,
    pinned: RenderSnapshot,
    /// See [`Pinned::is_deployed`].
    is_pinned_deployed: bool,
}

impl Sources {
    pub fn of(stored: &Stored, inputs: &Inputs) -> Self {
        let mut records = Vec::from_iter(deployed_record(stored).into_iter().chain(stored.newest_record()).cloned());
        records.dedup_by_key(|record| record.version);
        let pin = &stored.pin;
        let is_deployed = stored.last_success().is_some_and(|entry| entry.manifest_hash == pin.render.hash);
        Self {
            records,
            pinned: pin.render.clone(),
            is_pinned_deployed: is_deployed && pin.inputs.chart == inputs.chart,
        }
    }

    pub fn may_have_generated(&self) -> bool {
        self.pinned.may_generate() || !self.pinned.kept.retired.is_empty()
    }

    /// This blocks.
    pub fn read(&self, target_namespace: &str) -> Result<Earlier, Failure> {
        let mut deployed = Secrets::default();
        for record in &self.records {
            deployed = deployed.or(Secrets::of(&secrets_of(record)?, target_namespace));
        }
        // What the chart has read back may be all that is left of a release that someone has uninstalled.
        let looked_up = self.pinned.looked_up_secrets().map(|(_, secret)| secret);
        let pinned = self.pinned.exists().then(|| Pinned {
            chance: self.pinned.chance(),
            kept: self.pinned.kept.clone(),
            is_deployed: self.is_pinned_deployed,
        });
        let retired = self.pinned.kept.retired.clone().or(Secrets::of(looked_up, target_namespace));
        Ok(Earlier { deployed, retired, pinned })
    }
}

/// The documents of a record that may be Secrets. One that isn't YAML was never applied.
fn secrets_of(record: &Record) -> Result<Vec<Value>, Failure> {
    let texts = [&*record.manifest].into_iter().chain(record.hooks.iter().map(|hook| &*hook.manifest));
    let mut all = Vec::new();
    for (_, document) in texts.flat_map(manifest::split).filter(|(_, text)| text.contains("Secret")) {
        match yaml::read_objects(document) {
            Ok(objects) => all.extend(manifest::flatten(objects)),
            Err(error) if error.is_limit() => return Err(Failure::new(Reason::LimitExceeded, error.to_string())),
            Err(_) => {}
        }
    }
    Ok(all)
}

/// What the pin keeps of a release's Secrets when they are deleted and its resource stays.
pub async fn retiring_secrets(release: &Release<'_>, stored: &Stored) -> Result<Secrets, Failure> {
    let sources = Sources::of(stored, &stored.pin.inputs);
    let mut kept = stored.pin.render.kept.clone();
    if stored.pin.render.exists() && !sources.may_have_generated() {
        return Ok(kept.retired);
    }
    let scope = &release.scope;
    let target_namespace = scope.target_namespace.clone();
    let Earlier { mut deployed, .. } = off_thread(move || sources.read(&target_namespace)).await??;
    for key in stored.pin.inventory.keys() {
        if !scope.api.is_offline()
            && let Some(read_back) = stored.pin.render.read_back_keys(key)
            && let Some(live) = scope.api.get(&Kind::secret().path_of(key)).await?
        {
            deployed = read_back.values_in(&live, &scope.target_namespace).or(deployed);
        }
    }
    kept.retire(deployed, &Secrets::default());
    Ok(kept.retired)
}
