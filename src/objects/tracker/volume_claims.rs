//! Claims that aren't bound because their StorageClass waits for a Pod, and no Pod wants them yet.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Api, ApiError, Kind, Selection};
use crate::fields::hash_of;
use crate::manifest::{ObjectKey, items, text};

/// The scheduler sets this annotation on a claim once it has a Pod that needs it.
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

/// The StorageClass of a pending claim for which no Pod has been scheduled. None for any other object.
pub fn pending_class<'a>(key: &ObjectKey, live: &'a Value) -> Option<&'a str> {
    let metadata = &live["metadata"];
    let is_unasked = key.is("", "PersistentVolumeClaim")
        && live["status"]["phase"] == "Pending"
        && metadata["annotations"][SELECTED_NODE].is_null()
        && metadata["deletionTimestamp"].is_null()
        && text(&live["spec"]["volumeName"]).is_empty();
    live["spec"]["storageClassName"].as_str().filter(|class| is_unasked && !class.is_empty())
}

/// The names of the claims that an object's Pods need now. A CronJob has no Pod of its own.
pub fn mounted_by(key: &ObjectKey, live: &Value) -> Vec<String> {
    let spec = &live["spec"];
    let pod = if key.is("", "Pod") { spec } else { &spec["template"]["spec"] };
    let has_pods = spec["replicas"] != 0 && spec["suspend"] != true && spec["paused"] != true;
    let names =
        items(&pod["volumes"]).iter().filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    names.filter(|_| has_pods).map(str::to_owned).collect()
}

#[derive(Default)]
struct Known {
    /// Whether each class waits for a Pod, by the hash of its name.
    waits: HashMap<u64, bool>,
    is_complete: bool,
}

impl Known {
    /// Returns whether this changes what [`StorageClasses::waits_for_pod`] says.
    fn note(&mut self, class: &Value) -> bool {
        let waits = class["volumeBindingMode"] == "WaitForFirstConsumer";
        self.waits.insert(hash_of(text(&class["metadata"]["name"])), waits).unwrap_or(false) != waits
    }
}

/// The cluster's StorageClasses. They are watched only while some release has had a pending claim.
pub struct StorageClasses {
    api: Api,
    known: Arc<Mutex<Known>>,
    _task: Task,
}

fn all_classes() -> Selection {
    Selection::new(Kind::new("storage.k8s.io/v1", "StorageClass", "storageclasses", false), "")
}

impl StorageClasses {
    /// `changed` is called with the hash of a class's name when its claims are to be judged again. A class that is
    /// deleted stays known, so that replacing one doesn't disturb readiness.
    pub fn watch(api: &Api, changed: impl Fn(u64) + Send + 'static) -> Self {
        let known = Arc::<Mutex<Known>>::default();
        let (learnt, source) = (known.clone(), api.clone());
        let task = watch::spawn(api, all_classes(), Start::WithList, move |event| match event {
            Event::Listed(class) | Event::Changed(class) if source.may_keep(0, &ObjectKey::of(&class), Vec::new) => {
                let is_news = learnt.lock().note(&class);
                // A read may have learnt of the class first, and has then told only its own release.
                if is_news || class["volumeBindingMode"] == "WaitForFirstConsumer" {
                    changed(hash_of(text(&class["metadata"]["name"])));
                }
            }
            Event::Synced => learnt.lock().is_complete = true,
            _ => {}
        });
        Self { api: api.clone(), known, _task: task }
    }

    /// `class` is the hash of its name.
    pub fn waits_for_pod(&self, class: u64) -> bool {
        self.known.lock().waits.get(&class) == Some(&true)
    }

    /// Reads a class that the watch has yet to list. An operator that may not read classes waits for every claim.
    pub async fn learn(&self, name: &str) -> Result<(), ApiError> {
        let is_known = |known: &Known| known.is_complete || known.waits.contains_key(&hash_of(name));
        if is_known(&self.known.lock()) {
            return Ok(());
        }
        match self.api.visit(&all_classes(), |class| _ = self.known.lock().note(&class)).await {
            Err(error) if !error.lacks_right() => Err(error),
            _ => Ok(()),
        }
    }
}
