//! What earlier revisions put in the cluster, which a new one is compared with.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::api::policy::CrdPolicy;
use crate::failure::{Failure, Retry};
use crate::generated::ReadBackKeys;
use crate::manifest::ObjectKey;
use crate::objects::Object;
use crate::objects::apply::ApplyRequest;
use crate::plan::{Stored, rollout};
use crate::reconcile::Release;
use crate::storage::RenderSnapshot;

#[derive(Default)]
pub struct Previous {
    /// The objects of the record that Helm takes for deployed.
    pub deployed: Vec<Object>,
    /// The objects of our attempts since the last success, and of that success if it isn't the deployed record.
    pub attempted: Vec<Object>,
    /// The copies under `crds/` of the CRDs that are about to move into the manifest.
    moving_in: Vec<Object>,
    /// The objects of records that the pin doesn't vouch for. They are never applied.
    pub unvouched: BTreeSet<ObjectKey>,
}

impl Previous {
    /// Reads what came before `revision`, whose objects are `next`. A manifest that can't be parsed is passed over.
    pub async fn read(
        release: &Release<'_>,
        stored: &Stored,
        crds: &[Value],
        revision: u32,
        next: &[Object],
    ) -> Result<Self, Failure> {
        let mut previous = Self::default();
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
                previous.unvouched.extend(objects.iter().map(|object| object.key.clone()));
            }
            if Some(*old) == deployed { previous.deployed = objects } else { previous.attempted.extend(objects) }
        }
        let earlier = rollout::earlier_roles(stored, revision);
        let applies_crds = release.scope_for(stored.next_action()).crd_policy() != CrdPolicy::Skip;
        for key in next.iter().map(|object| &object.key).filter(|key| key.is_crd() && applies_crds) {
            if previous.deployed.iter().all(|old| old.key != *key)
                && let Some(copy) = earlier.under_crds(key).await?
            {
                // Others may rely on a conversion webhook, or have set it up themselves.
                let mut body = copy.clone();
                body.get_mut("spec").and_then(Value::as_object_mut).map(|spec| spec.remove("conversion"));
                previous.moving_in.push(Object { key: key.clone(), body });
            }
        }
        Ok(previous)
    }

    /// Every earlier body, with the deployed ones last.
    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.attempted.iter().chain(&self.deployed)
    }

    /// The requests that apply `objects` in place of these. `render` is the newest one, which says what the chart reads
    /// back, and `is_of_render` says whether `objects` come from it.
    pub fn requests<'a>(
        &'a self,
        objects: &'a [Object],
        render: &'a RenderSnapshot,
        is_of_render: bool,
    ) -> Vec<ApplyRequest<'a>> {
        let mut earlier: HashMap<&ObjectKey, Vec<&Value>> = HashMap::new();
        for object in self.deployed.iter().chain(&self.moving_in).chain(&self.attempted) {
            earlier.entry(&object.key).or_default().push(&object.body);
        }
        let request = |object: &'a Object| {
            let earlier = earlier.remove(&object.key).unwrap_or_default();
            let is_known = self.unvouched.is_empty() && self.moving_in.iter().all(|copy| copy.key != object.key);
            let unchanged = is_known && !earlier.is_empty() && earlier.iter().all(|body| **body == object.body);
            let read_back = render.read_back_keys(&object.key).filter(|known| known.keys.is_some() || unchanged);
            let seen = render.own_objects.get(&object.key).filter(|_| is_of_render);
            let read_back = read_back.map(|known| ReadBackKeys { seen, ..known });
            ApplyRequest { earlier, unchanged, read_back, ..ApplyRequest::new(object, objects) }
        };
        objects.iter().map(request).collect()
    }
}
