//! What earlier revisions put in the cluster, which a new one is compared with.

use std::collections::HashMap;

use serde_json::Value;

use crate::failure::{Failure, Retry};
use crate::manifest::ObjectKey;
use crate::objects::Object;
use crate::objects::apply::ApplyRequest;
use crate::plan::Stored;
use crate::reconcile::Release;

pub struct Previous {
    /// The objects of the record that Helm takes for deployed.
    pub deployed: Vec<Object>,
    /// The objects of our attempts since the last success, and of that success if it isn't the deployed record.
    attempted: Vec<Object>,
    /// The objects of records that the pin doesn't vouch for. They are never applied.
    pub unvouched: Vec<Object>,
}

impl Previous {
    /// Reads what came before `revision`. A manifest that can't be parsed is passed over.
    pub async fn read(release: &Release<'_>, stored: &Stored, crds: &[Value], revision: u32) -> Result<Self, Failure> {
        let mut previous = Self { deployed: Vec::new(), attempted: Vec::new(), unvouched: Vec::new() };
        let success = stored.pin.entries.iter().rfind(|entry| entry.succeeded && entry.revision < revision);
        let success = success.map(|entry| entry.revision);
        let deployed = stored.deployed().map(|head| head.revision).filter(|deployed| *deployed < revision).or(success);
        let is_relevant = |old: u32| old < revision && (Some(old) == deployed || Some(old) >= success);
        for (old, read) in stored.records.iter().filter(|(old, _)| is_relevant(**old)) {
            let objects = match release.objects_of(&read.record, crds).await {
                Err(failure) if failure.retry() == Retry::OnChange => continue,
                other => other?,
            };
            if stored.intact(*old).is_none() {
                previous.unvouched.extend(objects.iter().cloned());
            }
            if Some(*old) == deployed { previous.deployed = objects } else { previous.attempted.extend(objects) }
        }
        Ok(previous)
    }

    /// The requests that apply `objects` in place of these.
    pub fn requests<'a>(&'a self, objects: &'a [Object]) -> Vec<ApplyRequest<'a>> {
        let mut earlier: HashMap<&ObjectKey, Vec<&Value>> = HashMap::new();
        for object in self.deployed.iter().chain(&self.attempted) {
            earlier.entry(&object.key).or_default().push(&object.body);
        }
        let request = |object: &'a Object| {
            let earlier = earlier.remove(&object.key).unwrap_or_default();
            let unchanged =
                self.unvouched.is_empty() && !earlier.is_empty() && earlier.iter().all(|body| **body == object.body);
            ApplyRequest { earlier, unchanged, ..ApplyRequest::new(object, objects) }
        };
        objects.iter().map(request).collect()
    }
}
