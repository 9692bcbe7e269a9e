//! One resource during one pass: whether it is still current, its finalizer, and the operator that it names.

use crate::api::running::RUNNING;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::queue::{self, Queue};
use crate::api::Owner;
use crate::api::plan_annotation::PLAN;
use crate::api::requests::{APPROVE, APPROVED_BY, EJECTED, HOLD, OPERATOR, POLICY};
use crate::failure::Failure;
use crate::kinds::ResourceKind;
use crate::manifest::{has_finalizer, is_being_deleted, items, text};
use crate::reconcile::{Context, Resource, SHARD_LABEL};

pub struct ServedResource<'a> {
    pub context: &'a Context,
    pub kind: &'a (dyn ResourceKind + 'static),
    /// It has the resource's latest state, and takes in what requests return.
    pub queue: &'a Queue,
    pub object: Value,
}

/// The namespace of the operator that a resource names as its own, if it names one.
pub fn named_operator(resource: &Value) -> Option<&str> {
    resource["metadata"]["annotations"][OPERATOR].as_str().filter(|namespace| !namespace.is_empty())
}

impl ServedResource<'_> {
    /// Whether a state of the resource names an operator in another namespace. Nothing is written on such a state.
    pub fn is_anothers(&self, state: &Value) -> bool {
        named_operator(state).is_some_and(|namespace| namespace != self.context.settings.namespace)
    }

    /// Names this operator in the place of one that has stopped. It fails if the resource has changed since the pass began.
    pub async fn take_over(&self) -> Result<(), Failure> {
        let Some(path) = self.path().await? else { return Ok(()) };
        let version = &self.object["metadata"]["resourceVersion"];
        let annotations = json!({OPERATOR: self.context.settings.namespace});
        let patch = json!({"metadata": {"resourceVersion": version, "annotations": annotations}});
        let patched = self.context.cluster.api.merge(&path, &patch).await;
        self.queue.offer(patched.map_err(|error| Failure::from(error).about("taking the resource over"))?, false);
        Ok(())
    }

    pub fn generation(&self) -> i64 {
        self.object["metadata"]["generation"].as_i64().unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        is_being_deleted(&self.object)
    }

    pub fn has_finalizer(&self) -> bool {
        has_finalizer(&self.object, self.kind.descriptor().finalizer)
    }

    /// The resource's path in the API. None if the cluster no longer serves its kind.
    pub async fn path(&self) -> Result<Option<String>, Failure> {
        let (owner, catalog) = (Owner::of(&self.object), self.context.cluster.catalog().await?);
        Ok(self.kind.served_as(&catalog).map(|kind| kind.path(&owner.namespace, &owner.name)))
    }

    /// Sets or removes an annotation. A merge patch leaves the fields of every other manager as they are.
    pub async fn annotate(&self, name: &str, text: Option<&str>) -> Result<(), Failure> {
        let Some(path) = self.path().await? else { return Ok(()) };
        let patch = json!({"metadata": {"uid": self.object["metadata"]["uid"], "annotations": {name: text}}});
        match self.context.cluster.api.merge(&path, &patch).await {
            Ok(written) => self.queue.offer(written, false),
            Err(error) if error.is_absent() => {}
            Err(error) => return Err(Failure::from(error).about(format_args!("writing the annotation {name}"))),
        }
        Ok(())
    }

    pub async fn remove_finalizer(&self) -> Result<(), Failure> {
        self.set_finalizer(&self.queue.resource(), false).await.map(drop)
    }

    /// Adds or removes our finalizer, and removes those of the kind's earlier operator. The write succeeds only on the
    /// very version that `state` has. Returns whether there was a write.
    ///
    /// The same write names this operator, so of two that take a resource up at once, only one goes on.
    async fn set_finalizer(&self, state: &Value, is_wanted: bool) -> Result<bool, Failure> {
        if self.is_anothers(state) {
            return Err(Failure::transient("another operator has taken the resource up"));
        }
        let present = items(&state["metadata"]["finalizers"]);
        let stays = |name: &&str| {
            !self.kind.descriptor().previous_finalizers.contains(name)
                && (is_wanted || *name != self.kind.descriptor().finalizer)
        };
        let mut finalizers: Vec<&str> = present.iter().map(text).filter(stays).collect();
        finalizers.extend(
            (is_wanted && !has_finalizer(state, self.kind.descriptor().finalizer))
                .then_some(self.kind.descriptor().finalizer),
        );
        // A resource that comes from another controller is taken up without a write, under that controller's Lease.
        let lacks_name = is_wanted && named_operator(state).is_none() && self.kind.descriptor().lease.is_none();
        let Some(path) = self.path().await?.filter(|_| finalizers != present || lacks_name) else { return Ok(false) };
        let mut patch =
            json!({"metadata": {"resourceVersion": state["metadata"]["resourceVersion"], "finalizers": finalizers}});
        patch["metadata"]["annotations"][OPERATOR] =
            is_wanted.then_some(self.context.settings.namespace.as_str()).into();
        // Nothing keeps these up to date once the operator has let go of the resource.
        for name in
            [PLAN, RUNNING].into_iter().filter(|name| !is_wanted && !state["metadata"]["annotations"][name].is_null())
        {
            patch["metadata"]["annotations"][name] = Value::Null;
        }
        match self.context.cluster.api.merge(&path, &patch).await {
            Ok(patched) => self.queue.offer(patched, false),
            Err(error) if error.is_absent() && !is_wanted => {}
            Err(error) => return Err(Failure::from(error).about("changing the finalizer")),
        }
        Ok(true)
    }

    /// The resource as the server has it now, if it [is current](Resource::is_current).
    async fn read_if_current(&self) -> Result<Option<Value>, Failure> {
        let Some(latest) = self.context.read_resource(&Owner::of(&self.object)).await? else { return Ok(None) };
        let (was, is) = (&self.object["metadata"], &latest["metadata"]);
        let is_same = was["uid"] == is["uid"] && text(&is["labels"][SHARD_LABEL]) == self.context.settings.shard;
        if is_same && latest["apiVersion"] == self.object["apiVersion"] {
            self.queue.offer(latest.clone(), false);
        }
        let asks_the_same = [APPROVE, APPROVED_BY, HOLD, POLICY, EJECTED]
            .iter()
            .all(|name| was["annotations"][name] == is["annotations"][name]);
        let is_current =
            is_same && was["generation"] == is["generation"] && asks_the_same && !self.is_anothers(&latest);
        Ok(is_current.then_some(latest))
    }
}

impl Resource for ServedResource<'_> {
    fn object(&self) -> &Value {
        &self.object
    }

    fn spec_writer(&self) -> Option<&str> {
        queue::spec_writer(&self.object)
    }

    fn has_previous_finalizer(&self) -> bool {
        self.kind.descriptor().previous_finalizers.iter().any(|name| has_finalizer(&self.object, name))
    }

    fn has_changed(&self) -> bool {
        self.queue.has_changed_since(&self.object)
    }

    fn is_current(&self) -> BoxFuture<'_, Result<bool, Failure>> {
        async { Ok(self.read_if_current().await?.is_some()) }.boxed()
    }

    fn add_finalizer(&self) -> BoxFuture<'_, Result<(), Failure>> {
        async {
            if !self.has_finalizer() || self.has_previous_finalizer() {
                self.set_finalizer(&self.queue.resource(), true).await?;
            }
            Ok(())
        }
        .boxed()
    }

    fn add_finalizer_if_current(&self) -> BoxFuture<'_, Result<bool, Failure>> {
        async {
            // A write to the version that the pass began with proves that version current, which spares a read.
            let may_succeed = !self.has_finalizer() && self.queue.is_latest(&self.object);
            if may_succeed && self.set_finalizer(&self.object, true).await == Ok(true) {
                return Ok(true);
            }
            let Some(latest) = self.read_if_current().await? else { return Ok(false) };
            self.set_finalizer(&latest, true).await.map(|_| true)
        }
        .boxed()
    }
}
