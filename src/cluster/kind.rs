//! Kinds, selections of their objects, and the paths of both.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::manifest::ObjectKey;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// A kind as one API version serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub group: String,
    pub version: String,
    pub name: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Kind {
    pub fn new(api_version: &str, name: &str, plural: &str, namespaced: bool) -> Self {
        let (group, version) = crate::manifest::split_api_version(api_version);
        Self { group: group.into(), version: version.into(), name: name.into(), plural: plural.into(), namespaced }
    }

    pub fn secret() -> Self {
        Self::new("v1", "Secret", "secrets", true)
    }

    pub fn config_map() -> Self {
        Self::new("v1", "ConfigMap", "configmaps", true)
    }

    pub fn pod() -> Self {
        Self::new("v1", "Pod", "pods", true)
    }

    pub fn job() -> Self {
        Self::new("batch/v1", "Job", "jobs", true)
    }

    pub fn event() -> Self {
        Self::new("v1", "Event", "events", true)
    }

    pub fn namespace() -> Self {
        Self::new("v1", "Namespace", "namespaces", false)
    }

    pub fn crd() -> Self {
        Self::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false)
    }

    pub fn api_service() -> Self {
        Self::new("apiregistration.k8s.io/v1", "APIService", "apiservices", false)
    }

    pub fn lease() -> Self {
        Self::new("coordination.k8s.io/v1", "Lease", "leases", true)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// The name that a CRD of this kind has.
    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }

    /// The path of the objects in a namespace; in all of them if it is empty.
    pub fn collection(&self, namespace: &str) -> String {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        let within = match namespace {
            namespace if self.namespaced && !namespace.is_empty() => format!("/namespaces/{}", escape(namespace)),
            _ => String::new(),
        };
        format!("/{root}/{}{within}/{}", self.api_version(), self.plural)
    }

    pub fn path(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), escape(name))
    }

    pub fn path_of(&self, key: &ObjectKey) -> String {
        self.path(&key.namespace, &key.name)
    }

    pub fn key(&self, namespace: &str, name: &str) -> ObjectKey {
        ObjectKey::new(&self.group, &self.name, if self.namespaced { namespace } else { "" }, name)
    }
}

fn escape(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, ESCAPED)
}

/// Some objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub kind: Kind,
    /// Empty for all.
    pub namespace: String,
    pub labels: String,
    pub fields: String,
    pub metadata_only: bool,
}

impl Selection {
    pub fn new(kind: Kind, namespace: &str) -> Self {
        let namespace = if kind.namespaced { namespace.into() } else { String::new() };
        Self { kind, namespace, labels: String::new(), fields: String::new(), metadata_only: false }
    }

    pub fn labelled(self, labels: impl Into<String>) -> Self {
        Self { labels: labels.into(), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { fields: format!("metadata.name={name}"), ..self }
    }

    /// The name, if this selects whole objects by their [name](Self::named) and nothing else.
    pub fn only_name(&self) -> Option<&str> {
        let name = self.fields.strip_prefix("metadata.name=").filter(|name| !name.is_empty() && !name.contains(','));
        name.filter(|_| self.labels.is_empty() && !self.metadata_only)
    }

    pub fn metadata(self) -> Self {
        Self { metadata_only: true, ..self }
    }

    pub(super) fn url(&self, parameters: &[(&str, &str)]) -> String {
        let selectors = [("labelSelector", self.labels.as_str()), ("fieldSelector", self.fields.as_str())];
        let given = selectors.iter().chain(parameters).filter(|(_, value)| !value.is_empty());
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        format!("{}?{query}", self.kind.collection(&self.namespace))
    }
}
