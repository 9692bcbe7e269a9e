//! What the cluster offers, and how templates see it as `.Capabilities`.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::template::{List, Map, Method, Object, Str, Value};

/// The Kubernetes version and the API versions that Helm 4.2.0 assumes when it has no cluster, in its order.
const DEFAULT_KUBE_VERSION: &str = "v1.36.0";
const DEFAULT_API_VERSIONS: &[&str] = &[
    "v1",
    "admissionregistration.k8s.io/v1",
    "admissionregistration.k8s.io/v1alpha1",
    "admissionregistration.k8s.io/v1beta1",
    "internal.apiserver.k8s.io/v1alpha1",
    "apps/v1",
    "apps/v1beta1",
    "apps/v1beta2",
    "authentication.k8s.io/v1",
    "authentication.k8s.io/v1alpha1",
    "authentication.k8s.io/v1beta1",
    "authorization.k8s.io/v1",
    "authorization.k8s.io/v1beta1",
    "autoscaling/v1",
    "autoscaling/v2",
    "batch/v1",
    "batch/v1beta1",
    "certificates.k8s.io/v1",
    "certificates.k8s.io/v1beta1",
    "certificates.k8s.io/v1alpha1",
    "coordination.k8s.io/v1alpha2",
    "coordination.k8s.io/v1beta1",
    "coordination.k8s.io/v1",
    "discovery.k8s.io/v1",
    "discovery.k8s.io/v1beta1",
    "events.k8s.io/v1",
    "events.k8s.io/v1beta1",
    "extensions/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1",
    "flowcontrol.apiserver.k8s.io/v1beta1",
    "flowcontrol.apiserver.k8s.io/v1beta2",
    "flowcontrol.apiserver.k8s.io/v1beta3",
    "networking.k8s.io/v1",
    "networking.k8s.io/v1beta1",
    "node.k8s.io/v1",
    "node.k8s.io/v1alpha1",
    "node.k8s.io/v1beta1",
    "policy/v1",
    "policy/v1beta1",
    "rbac.authorization.k8s.io/v1",
    "rbac.authorization.k8s.io/v1beta1",
    "rbac.authorization.k8s.io/v1alpha1",
    "resource.k8s.io/v1",
    "resource.k8s.io/v1beta2",
    "resource.k8s.io/v1beta1",
    "resource.k8s.io/v1alpha3",
    "scheduling.k8s.io/v1alpha2",
    "scheduling.k8s.io/v1beta1",
    "scheduling.k8s.io/v1",
    "storage.k8s.io/v1beta1",
    "storage.k8s.io/v1",
    "storage.k8s.io/v1alpha1",
    "storagemigration.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1beta1",
    "apiextensions.k8s.io/v1",
];

/// A render that asks about more entries than this, or about a longer one, counts as having used the whole list.
const MOST_QUESTIONS: usize = 100;
const LONGEST_ENTRY: usize = 256;

/// The Helm that Evenkeel renders as: each field's name in a template, its name in JSON, and its value.
const HELM_VERSION: [(&str, &str, &str); 5] = [
    ("Version", "version", "v4.2.0"),
    ("GitCommit", "git_commit", ""),
    ("GitTreeState", "git_tree_state", "clean"),
    ("GoVersion", "go_version", ""),
    ("KubeClientVersion", "kube_client_version", "v1.36"),
];

/// The default is what `helm template` assumes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The server's whole `gitVersion`, such as `v1.33.4-gke.100`.
    pub kube_version: String,
    /// Both `apps/v1` and `apps/v1/Deployment`.
    pub api_versions: BTreeSet<String>,
}

/// What a render has asked about the capabilities. Its output can depend on nothing else in them.
#[derive(Debug, Default, PartialEq)]
pub struct Questions {
    pub kube_version: bool,
    /// Whether it has used the list of API versions as a whole.
    pub all_api_versions: bool,
    /// The entries that it has asked `Has` about.
    pub api_versions: BTreeSet<String>,
}

/// Collects a render's questions, also if the render fails. Clones share them.
#[derive(Clone, Default)]
pub struct Asked(Arc<Mutex<Questions>>);

impl Asked {
    pub(super) fn about_kube_version(&self) {
        self.0.lock().kube_version = true;
    }

    pub fn about_api_version(&self, entry: &str) {
        let mut questions = self.0.lock();
        if questions.api_versions.len() >= MOST_QUESTIONS || entry.len() > LONGEST_ENTRY {
            questions.all_api_versions = true;
        } else if !questions.api_versions.contains(entry) {
            questions.api_versions.insert(entry.into());
        }
    }

    pub fn take(&self) -> Questions {
        std::mem::take(&mut self.0.lock())
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        let api_versions = DEFAULT_API_VERSIONS.iter().map(|&version| version.into()).collect();
        Capabilities { kube_version: DEFAULT_KUBE_VERSION.into(), api_versions }
    }
}

impl Capabilities {
    /// The default API versions with another Kubernetes version, such as `1.30` or `v1.30.2-gke.1`.
    pub fn with_kube_version(version: &str) -> Result<Self, String> {
        let numbers = numbers(version);
        if numbers.len() < 2 || numbers.first().is_some_and(|major| major.len() > 1 && major.starts_with('0')) {
            return Err(format!("{version:?} is not a version such as 1.34 or v1.34.3"));
        }
        Ok(Capabilities { kube_version: format!("v{}", version.trim_start_matches('v')), ..Self::default() })
    }

    pub(super) fn to_object(&self, asked: &Asked) -> Value {
        let known = DEFAULT_API_VERSIONS.iter().copied().filter(|&version| self.api_versions.contains(version));
        let others =
            self.api_versions.iter().map(String::as_str).filter(|version| !DEFAULT_API_VERSIONS.contains(version));
        Value::object(Top {
            kube_version: Value::object(KubeVersion { version: self.kube_version.clone(), asked: asked.clone() }),
            api_versions: Value::object(ApiVersions(List::of_strings(known.chain(others)), asked.clone())),
        })
    }
}

/// The numbers that a version starts with.
fn numbers(version: &str) -> Vec<&str> {
    let version = version.strip_prefix('v').unwrap_or(version);
    let dotted = version.split(|c: char| c != '.' && !c.is_ascii_digit()).next().unwrap_or_default();
    dotted.split('.').take_while(|number| !number.is_empty()).collect()
}

#[derive(Clone)]
struct Top {
    kube_version: Value,
    api_versions: Value,
}

impl Object for Top {
    fn type_name(&self) -> &'static str {
        "*common.Capabilities"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("KubeVersion", self.kube_version.clone()),
            ("APIVersions", self.api_versions.clone()),
            ("HelmVersion", Value::object(HelmVersion)),
        ]
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        (name == "Copy").then(|| Method::new(move || Value::object(Top::clone(&self))))
    }
}

struct KubeVersion {
    version: String,
    asked: Asked,
}

impl KubeVersion {
    fn read(&self) -> &str {
        self.asked.about_kube_version();
        &self.version
    }

    fn without_suffix(&self) -> String {
        format!("v{}", numbers(self.read()).join("."))
    }
}

impl Object for KubeVersion {
    fn type_name(&self) -> &'static str {
        "common.KubeVersion"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        let numbers = numbers(self.read());
        let number = |index: usize| numbers.get(index).copied().unwrap_or_default().into();
        vec![
            ("Version", self.read().into()),
            ("normalizedVersion", self.without_suffix().into()),
            ("Major", number(0)),
            ("Minor", number(1)),
        ]
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        match name {
            "GitVersion" => Some(Method::new(move || self.read().to_owned())),
            "String" => Some(Method::new(move || self.without_suffix())),
            _ => None,
        }
    }

    fn printed(&self) -> Option<String> {
        Some(self.without_suffix())
    }
}

struct ApiVersions(List, Asked);

impl Object for ApiVersions {
    fn type_name(&self) -> &'static str {
        "common.VersionSet"
    }

    fn underlying(&self) -> Option<Value> {
        self.1.0.lock().all_api_versions = true;
        Some(self.0.clone().into())
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        let has = move |wanted: Str| {
            self.1.about_api_version(&String::from_utf8_lossy(&wanted));
            self.0.iter().any(|known| known.as_str() == Some(&wanted))
        };
        (name == "Has").then(|| Method::new(has))
    }
}

struct HelmVersion;

impl Object for HelmVersion {
    fn type_name(&self) -> &'static str {
        "version.BuildInfo"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        HELM_VERSION.iter().map(|&(name, _, value)| (name, value.into())).collect()
    }

    fn marshal(&self) -> Option<Value> {
        let given = HELM_VERSION.iter().filter(|(_, _, value)| !value.is_empty());
        Some(given.map(|&(_, key, value)| (key, value.into())).collect::<Map>().into())
    }
}
