//! Which resources say in their status that their release holds an object. Two releases may hold the same one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::api::Owner;
use crate::failure::Failure;
use crate::fields::hash_of;
use crate::manifest::ObjectKey;

/// How long a question waits for a list of the resources to end, in steps of [`LOOK_GAP`].
const MOST_LOOKS: usize = 100;
const LOOK_GAP: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Holders {
    /// The hashes of each resource's objects, sorted.
    objects: Mutex<HashMap<Owner, Box<[u64]>>>,
    listings: Arc<()>,
}

/// While this exists, some resources have yet to be noted.
pub struct Listing {
    _count: Arc<()>,
}

impl Holders {
    pub fn begin_listing(&self) -> Listing {
        Listing { _count: self.listings.clone() }
    }

    /// Replaces what is known of a resource.
    pub fn note(&self, owner: Owner, objects: &[ObjectKey]) {
        let mut hashes = Box::from_iter(objects.iter().map(hash_of));
        hashes.sort_unstable();
        if hashes.is_empty() {
            self.objects.lock().remove(&owner);
        } else {
            self.objects.lock().insert(owner, hashes);
        }
    }

    /// The resources other than `owner` that hold some of `objects`, each with those objects.
    pub async fn besides(&self, owner: &Owner, objects: &[ObjectKey]) -> Result<Vec<(Owner, Vec<ObjectKey>)>, Failure> {
        self.until_listed().await?;
        let hashes = Vec::from_iter(objects.iter().map(hash_of));
        let mut found = Vec::new();
        for (other, theirs) in self.objects.lock().iter().filter(|(other, _)| *other != owner) {
            let shared = objects.iter().zip(&hashes).filter(|(_, hash)| theirs.binary_search(hash).is_ok());
            let shared = Vec::from_iter(shared.map(|(key, _)| key.clone()));
            if !shared.is_empty() {
                found.push((other.clone(), shared));
            }
        }
        Ok(found)
    }

    async fn until_listed(&self) -> Result<(), Failure> {
        for _ in 0..MOST_LOOKS {
            if Arc::strong_count(&self.listings) == 1 {
                return Ok(());
            }
            tokio::time::sleep(LOOK_GAP).await;
        }
        Err(Failure::transient("the resources are still being listed"))
    }
}
