//! A control plane, and plain JSON requests to it as its administrator.

use std::sync::{Arc, LazyLock};

use evenkeel::sandbox::{ControlPlane, Programs};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Object, Refusal, block_on, evenkeel, read_documents, retry};

pub(super) const JSON: &str = "application/json";

#[derive(Clone)]
pub(super) struct Kind {
    pub resource: kube::api::ApiResource,
    pub is_namespaced: bool,
}

pub(super) struct Cluster {
    pub plane: ControlPlane,
    kinds: Mutex<Vec<Kind>>,
}

impl Cluster {
    pub fn shared() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Cluster>> = LazyLock::new(|| Cluster::start().with_crds());
        SHARED.clone()
    }

    /// The remote cluster that the tests share when their releases go into one.
    pub fn shared_remote() -> Arc<Self> {
        static SHARED: LazyLock<Arc<Cluster>> = LazyLock::new(Cluster::start);
        SHARED.clone()
    }

    pub fn start() -> Arc<Self> {
        Self::new(block_on(ControlPlane::start(&Programs::from_env().unwrap())).unwrap())
    }

    pub fn new(plane: ControlPlane) -> Arc<Self> {
        Arc::new(Self { plane, kinds: Mutex::default() })
    }

    pub fn with_crds(self: Arc<Self>) -> Arc<Self> {
        let documents = read_documents(&evenkeel(["crds"]).success());
        let crds: Vec<_> = documents.iter().map(|crd| Object::apply(&self, "", crd).unwrap()).collect();
        for crd in crds {
            crd.wait_condition("Established", "True");
        }
        self
    }

    pub fn request(&self, method: &str, path: &str, media_type: &str, body: Option<&Value>) -> Result<Value, Refusal> {
        let header = if body.is_some() { "content-type" } else { "accept" };
        let request = http::Request::builder().method(method).uri(path).header(header, media_type);
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into_bytes()).unwrap();
        let read = |text: String| {
            // The JSON library can't read this key, which one test sends.
            let text = text.replace("$serde_json::private::", "");
            let mut reader = serde_json::Deserializer::from_str(&text);
            reader.disable_recursion_limit();
            serde::Deserialize::deserialize(&mut reader).unwrap()
        };
        block_on(self.plane.client().request_text(request)).map(read).map_err(|error| match error {
            kube::Error::Api(status) => Refusal { code: status.code, message: status.message },
            other => Refusal { code: 0, message: other.to_string() },
        })
    }

    /// Finds `Deployment` or `apps/v1/Deployment`, waiting for a CRD that has only just been created.
    #[track_caller]
    pub fn kind(&self, name: &str) -> Kind {
        let find = || {
            let is_it = |kind: &&Kind| match name.rsplit_once('/') {
                Some((api_version, name)) => kind.resource.kind == name && kind.resource.api_version == api_version,
                None => kind.resource.kind == name,
            };
            self.kinds.lock().iter().find(is_it).cloned()
        };
        find().unwrap_or_else(|| {
            retry(&format!("the kind {name} to be served"), || {
                *self.kinds.lock() = self.discover().map_err(|refusal| refusal.message)?;
                find().ok_or_else(String::new)
            })
        })
    }

    fn discover(&self) -> Result<Vec<Kind>, Refusal> {
        let aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
        let roots = [self.request("GET", "/api", aggregated, None)?, self.request("GET", "/apis", aggregated, None)?];
        let mut kinds = Vec::new();
        for group in roots.iter().flat_map(|root| items(&root["items"])) {
            for version in items(&group["versions"]) {
                for resource in items(&version["resources"]) {
                    let names = [
                        &group["metadata"]["name"],
                        &version["version"],
                        &resource["responseKind"]["kind"],
                        &resource["resource"],
                    ];
                    let [group, version, kind, plural] = names.map(|name| name.as_str().unwrap_or_default());
                    let kind = kube::api::GroupVersionKind::gvk(group, version, kind);
                    kinds.push(Kind {
                        resource: kube::api::ApiResource::from_gvk_with_plural(&kind, plural),
                        is_namespaced: resource["scope"] == "Namespaced",
                    });
                }
            }
        }
        Ok(kinds)
    }
}

impl Kind {
    pub fn collection_path(&self, namespace: &str) -> String {
        <kube::api::DynamicObject as kube::Resource>::url_path(&self.resource, self.is_namespaced.then_some(namespace))
    }
}

/// The entries of a list that may be absent.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
