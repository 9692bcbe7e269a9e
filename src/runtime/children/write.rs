//! Makes a child what its kind asks for, with no write if it is that already.

use serde_json::Value;

use super::ownership;
use crate::cluster::{Api, ApiError};
use crate::failure::Failure;
use crate::fields::fingerprint;
use crate::kinds::{Child, Ownership};
use crate::manifest::{ObjectKey, is_being_deleted};
use crate::reconcile::Resource;
use crate::runtime::resource::ServedResource;

pub struct ChildWriter<'a> {
    pub parent: &'a ServedResource<'a>,
    pub child: &'a Child,
    pub key: &'a ObjectKey,
    pub path: &'a str,
}

impl ChildWriter<'_> {
    /// Returns the child as written. None if there was nothing to write.
    pub async fn write(&self, live: Option<&Value>) -> Result<Option<Value>, Failure> {
        let wanted = ownership::marked(self.child, &self.parent.object, &self.parent.context.settings.shard);
        let has_reference = self.child.ownership == Ownership::Reference;
        let Some(live) = live else {
            if has_reference && self.child.owns_spec {
                self.ensure_current().await?;
            }
            return self.apply(&wanted).await.map(Some);
        };
        if has_reference && is_being_deleted(live) {
            // The owner reference is all that tells the child why it was deleted, so it stays as it is.
            return Ok(None);
        }
        if !self.child.owns_spec {
            self.update_fields(live, &wanted).await
        } else if has_reference {
            self.update_whole(live, wanted).await
        } else {
            self.update_spec_and_marks(live, &wanted).await
        }
    }

    async fn update_fields(&self, live: &Value, wanted: &Value) -> Result<Option<Value>, Failure> {
        if fingerprint(&self.try_apply(wanted).await?) == fingerprint(live) {
            return Ok(None);
        }
        self.apply(wanted).await.map(Some)
    }

    async fn update_whole(&self, live: &Value, wanted: Value) -> Result<Option<Value>, Failure> {
        let body = with_whole_spec(live, wanted, |reference| ownership::refers_to(reference, &self.parent.object));
        // The server may fill in or prune fields of the spec, so that it never equals what is wanted.
        if body == *live || fingerprint(&self.try_replace(&body).await?) == fingerprint(live) {
            return Ok(None);
        }
        self.ensure_current().await?;
        self.replace(&body).await.map(Some)
    }

    /// The apply removes the fields, labels and annotations that the resource has stopped asking for. It leaves a field that
    /// another manager has set too, so the spec is then replaced whole.
    async fn update_spec_and_marks(&self, live: &Value, wanted: &Value) -> Result<Option<Value>, Failure> {
        let differs = |other: &Value| {
            let has_other = |field: &&str| other["metadata"][field] != live["metadata"][field];
            other["spec"] != live["spec"] || ["labels", "annotations"].iter().any(has_other)
        };
        let mut written = None;
        // Where the two differ, the server's defaults may still make them equal.
        if differs(wanted) && differs(&self.try_apply(wanted).await?) {
            written = Some(self.apply(wanted).await?);
        }
        let live = written.as_ref().unwrap_or(live);
        let mut whole = live.clone();
        whole["spec"] = wanted["spec"].clone();
        if whole != *live && self.try_replace(&whole).await?["spec"] != live["spec"] {
            written = Some(self.replace(&whole).await?);
        }
        Ok(written)
    }

    /// A watch may lag, and a child that follows an outdated parent would undo the newer spec.
    async fn ensure_current(&self) -> Result<(), Failure> {
        if !self.parent.is_current().await? {
            return Err(Failure::transient("the resource has changed meanwhile"));
        }
        Ok(())
    }

    async fn apply(&self, body: &Value) -> Result<Value, Failure> {
        self.about_child(self.api().apply(self.path, body).await)
    }

    async fn try_apply(&self, body: &Value) -> Result<Value, Failure> {
        self.about_child(self.api().dry_run().apply(self.path, body).await)
    }

    async fn replace(&self, body: &Value) -> Result<Value, Failure> {
        self.about_child(self.api().replace(self.path, body).await)
    }

    async fn try_replace(&self, body: &Value) -> Result<Value, Failure> {
        self.about_child(self.api().dry_run().replace(self.path, body).await)
    }

    fn api(&self) -> Api {
        self.parent.context.cluster.api.clone().applying_as(self.child.field_manager)
    }

    fn about_child(&self, answer: Result<Value, ApiError>) -> Result<Value, Failure> {
        answer.map_err(|error| Failure::from(error).about(self.key))
    }
}

/// The live child with the wanted spec, labels, annotations and owner reference. Other people's metadata stays.
fn with_whole_spec(live: &Value, mut wanted: Value, is_parent: impl Fn(&Value) -> bool) -> Value {
    let mut body = live.clone();
    body["spec"] = wanted["spec"].take();
    for field in ["labels", "annotations"] {
        for (name, value) in wanted["metadata"][field].as_object().into_iter().flatten() {
            match value {
                Value::Null => {
                    drop(body["metadata"].get_mut(field).and_then(Value::as_object_mut).map(|map| map.remove(name)))
                }
                _ => body["metadata"][field][name] = value.clone(),
            }
        }
    }
    for reference in body["metadata"]["ownerReferences"].as_array_mut().into_iter().flatten() {
        if is_parent(reference) {
            *reference = wanted["metadata"]["ownerReferences"][0].clone();
        }
    }
    body
}
