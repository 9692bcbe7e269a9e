//! A handle on one object, which need not exist.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use evenkeel::sandbox::Rival;
use serde_json::{Value, json};

use super::cluster::{Cluster, JSON, Kind, items};
use super::{block_on, retry};

/// An answer of the API server that was not a success. The code is 0 if there was no answer.
#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

/// All changes are made as the field manager `test`.
#[derive(Clone)]
pub struct Object {
    cluster: Arc<Cluster>,
    kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl Object {
    #[track_caller]
    pub(super) fn new(cluster: &Arc<Cluster>, kind: &str, namespace: &str, name: &str) -> Self {
        Self { cluster: cluster.clone(), kind: cluster.kind(kind), namespace: namespace.into(), name: name.into() }
    }

    #[track_caller]
    pub(super) fn apply(cluster: &Arc<Cluster>, default_namespace: &str, document: &Value) -> Result<Self, Refusal> {
        let text = |pointer| document.pointer(pointer).and_then(Value::as_str);
        let kind = format!("{}/{}", text("/apiVersion").unwrap(), text("/kind").unwrap());
        let namespace = text("/metadata/namespace").unwrap_or(default_namespace);
        let this = Self::new(cluster, &kind, namespace, text("/metadata/name").unwrap());
        this.send("PATCH", "?force=true&fieldManager=test", "application/apply-patch+yaml", Some(document))?;
        Ok(this)
    }

    /// Any request, to the object's path followed by `suffix`.
    pub fn send(&self, method: &str, suffix: &str, media_type: &str, body: Option<&Value>) -> Result<Value, Refusal> {
        let path = format!("{}/{}{suffix}", self.kind.collection_path(&self.namespace), self.name);
        self.cluster.request(method, &path, media_type, body)
    }

    /// What the server would store if `object` were created under this handle's kind and namespace. It is a dry run.
    pub fn try_create(&self, object: &Value) -> Result<Value, Refusal> {
        let path = format!("{}?dryRun=All", self.kind.collection_path(&self.namespace));
        self.cluster.request("POST", &path, JSON, Some(object))
    }

    /// Creates `object` as it is, where an apply would refuse its managed fields.
    #[track_caller]
    pub fn create(&self, object: &Value) {
        self.cluster.request("POST", &self.kind.collection_path(&self.namespace), JSON, Some(object)).unwrap();
    }

    /// `None` only if the API server says that it doesn't exist.
    #[track_caller]
    pub fn find(&self) -> Option<Value> {
        match self.send("GET", "", JSON, None) {
            Ok(object) => Some(object),
            Err(Refusal { code: 404, .. }) => None,
            Err(refusal) => panic!("cannot get {self}: {refusal:?}"),
        }
    }

    #[track_caller]
    pub fn exists(&self) -> bool {
        self.find().is_some()
    }

    #[track_caller]
    pub fn get(&self) -> Value {
        let Some(object) = self.find() else { panic!("{self} does not exist") };
        object
    }

    /// The value at a JSON pointer such as `/status/revision`, or null.
    #[track_caller]
    pub fn field(&self, pointer: &str) -> Value {
        self.get().pointer(pointer).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn uid(&self) -> Value {
        self.field("/metadata/uid")
    }

    /// The condition of that type, or null.
    #[track_caller]
    pub fn condition(&self, type_: &str) -> Value {
        condition(&self.get(), type_).clone()
    }

    /// The Events about it, oldest first.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        let path = format!("/api/v1/events?fieldSelector=involvedObject.uid%3D{}", self.uid().as_str().unwrap());
        let mut events = items(&self.cluster.request("GET", &path, JSON, None).unwrap()["items"]).to_vec();
        events.sort_by_key(|event| event["metadata"]["resourceVersion"].as_str().unwrap().parse::<u64>().unwrap());
        events
    }

    /// A JSON merge patch: maps merge, lists are replaced, null removes.
    pub fn try_patch(&self, patch: Value) -> Result<Value, Refusal> {
        self.send("PATCH", "?fieldManager=test", "application/merge-patch+json", Some(&patch))
    }

    #[track_caller]
    pub fn patch(&self, patch: Value) {
        self.try_patch(patch).unwrap();
    }

    /// A JSON merge patch of `status` or `scale`.
    #[track_caller]
    pub fn patch_subresource(&self, subresource: &str, patch: Value) {
        let suffix = format!("/{subresource}?fieldManager=test");
        self.send("PATCH", &suffix, "application/merge-patch+json", Some(&patch)).unwrap();
    }

    /// Reads, changes and updates it, as `kubectl edit` does.
    #[track_caller]
    pub fn edit(&self, mut change: impl FnMut(&mut Value)) {
        let outcome = retry(&format!("an update of {self} without a conflict"), || {
            let mut object = self.get();
            change(&mut object);
            match self.send("PUT", "?fieldManager=test", JSON, Some(&object)) {
                Err(Refusal { code: 409, message }) => Err(message),
                outcome => Ok(outcome),
            }
        });
        outcome.unwrap();
    }

    /// Changes an annotation, which wakes whoever watches the object and leaves its generation alone.
    #[track_caller]
    pub fn poke(&self) {
        static POKES: AtomicU64 = AtomicU64::new(0);
        let count = POKES.fetch_add(1, Ordering::Relaxed).to_string();
        self.patch(json!({"metadata": {"annotations": {"sandbox.evenkeel.dev/poke": count}}}));
    }

    /// Asks for its deletion; [`Object::wait_gone`] waits for that.
    #[track_caller]
    pub fn delete(&self) {
        self.send("DELETE", "?propagationPolicy=Background", JSON, None).unwrap();
    }

    /// Starts a controller named `manager` that updates the object whenever `edit` would change it.
    pub fn rival(&self, manager: &str, edit: impl FnMut(&mut Value) + Send + 'static) -> Rival {
        let (client, resource) = (self.cluster.plane.client(), &self.kind.resource);
        let api = if self.kind.is_namespaced {
            kube::Api::namespaced_with(client, &self.namespace, resource)
        } else {
            kube::Api::all_with(client, resource)
        };
        block_on(async { Rival::start(api, &self.name, manager, edit) })
    }

    /// Waits until it exists and `holds`, and returns it as it was then.
    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        retry(&format!("{self}: {what}"), || {
            let mut object = self.send("GET", "", JSON, None).map_err(|refusal| refusal.message)?;
            if holds(&object) {
                return Ok(object);
            }
            object["metadata"].as_object_mut().unwrap().remove("managedFields");
            Err(serde_yaml::to_string(&object).unwrap())
        })
    }

    #[track_caller]
    pub fn wait_exists(&self) -> Value {
        self.wait_until("to exist", |_| true)
    }

    #[track_caller]
    pub fn wait_gone(&self) {
        retry(&format!("{self} to be gone"), || {
            self.find()
                .map_or(Ok(()), |object| Err(format!("{}\n{}", object["metadata"]["finalizers"], object["status"])))
        });
    }

    /// Waits until the value at a JSON pointer is `expected`. What is absent is null.
    #[track_caller]
    pub fn wait_field(&self, pointer: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        self.wait_until(&format!("{pointer} = {expected}"), |object| {
            *object.pointer(pointer).unwrap_or(&Value::Null) == expected
        });
    }

    /// Waits until the condition has that status for the current generation, and returns the condition.
    #[track_caller]
    pub fn wait_condition(&self, type_: &str, status: &str) -> Value {
        let holds = |object: &Value| is_current(object) && condition(object, type_)["status"] == status;
        condition(&self.wait_until(&format!("{type_} = {status}"), holds), type_).clone()
    }

    /// Waits until the condition has that reason for the current generation, and returns its message.
    #[track_caller]
    pub fn wait_reason(&self, type_: &str, reason: &str) -> String {
        let holds = |object: &Value| is_current(object) && condition(object, type_)["reason"] == reason;
        let object = self.wait_until(&format!("{type_} with the reason {reason}"), holds);
        condition(&object, type_)["message"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn wait_ready(&self) {
        self.wait_condition("Ready", "True");
    }

    /// Waits until the current generation is reconciled and ready at exactly that revision, and returns the status.
    #[track_caller]
    pub fn wait_revision(&self, revision: u64) -> Value {
        let object = self.wait_until(&format!("revision {revision}"), |object| {
            is_current(object)
                && ["Reconciled", "Ready"].iter().all(|type_| condition(object, type_)["status"] == "True")
                && object["status"]["revision"].as_u64() >= Some(revision)
        });
        assert_eq!(object["status"]["revision"], revision, "{self} went too far: {:#}", object["status"]["history"]);
        object["status"].clone()
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.resource.kind, self.name)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

fn is_current(object: &Value) -> bool {
    let observed = &object["status"]["observedGeneration"];
    observed.is_null() || *observed == object["metadata"]["generation"]
}
