//! Which objects a target selects.

use std::collections::BTreeMap;

use kube::core::{Selector, SelectorExt};
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::selector::parse_selector;
use super::spec::Target;
use crate::manifest::object::{ObjectKey, split_api_version, text};
use crate::yaml;

/// The most memory that one pattern may take, when it is compiled and again when it searches.
const LARGEST_PATTERN: usize = 128 << 10;

/// The built-in kinds without a namespace, as far as kustomize knows them. It takes any other kind for namespaced.
const CLUSTER_SCOPED: [&str; 22] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ComponentStatus",
    "CustomResourceDefinition",
    "FlowSchema",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "NodeProxyOptions",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
];

/// A regular expression that must match the whole text.
#[derive(Clone, Debug)]
pub enum Pattern {
    Any,
    Exactly(String),
    Regex(Regex),
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        if pattern.is_empty() {
            return Ok(Self::Any);
        }
        if pattern.chars().all(|c| c.is_ascii_alphanumeric() || "-_/:".contains(c)) {
            return Ok(Self::Exactly(pattern.into()));
        }
        let mut builder = RegexBuilder::new(&format!("^(?:{pattern})$"));
        let built = builder.size_limit(LARGEST_PATTERN).dfa_size_limit(LARGEST_PATTERN).build();
        built.map(Self::Regex).map_err(|_| format!("{pattern:?} is not a regular expression, or is too large a one"))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(wanted) => wanted == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }

    pub fn weight(&self) -> usize {
        if matches!(self, Self::Regex(_)) { 2 * LARGEST_PATTERN } else { 0 }
    }
}

/// An object's key as kustomize sees it, which knows neither the release's namespace nor the cluster's kinds.
pub fn identity(object: &Value) -> ObjectKey {
    let mut key = ObjectKey::of(object);
    let is_built_in = !key.group.contains('.') || key.group.ends_with(".k8s.io");
    if is_built_in && CLUSTER_SCOPED.contains(&key.kind.as_str()) {
        key.namespace.clear();
    } else if key.namespace.is_empty() {
        key.namespace = "default".into();
    }
    key
}

/// A [`Target`] that is ready for use.
#[derive(Clone, Debug)]
pub struct Matcher {
    pub target: Target,
    /// For the group, the version, the kind, the namespace and the name.
    patterns: [Pattern; 5],
    labels: Selector,
    annotations: Selector,
}

impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target
    }
}

impl Matcher {
    pub fn new(target: &Target) -> Result<Self, String> {
        let Target { group, version, kind, namespace, name, annotation_selector, label_selector } = target;
        let [group, version, kind, namespace, name] = [group, version, kind, namespace, name].map(|p| Pattern::new(p));
        Ok(Self {
            target: target.clone(),
            patterns: [group?, version?, kind?, namespace?, name?],
            labels: parse_selector(label_selector)?,
            annotations: parse_selector(annotation_selector)?,
        })
    }

    pub fn weight(&self) -> usize {
        self.patterns.iter().map(Pattern::weight).sum()
    }

    /// Whether it selects `object`, if that is known as `key`.
    pub fn selects(&self, key: &ObjectKey, object: &Value) -> bool {
        let version = split_api_version(text(&object["apiVersion"])).1;
        let texts = [&key.group, version, &key.kind, &key.namespace, &key.name];
        let has = |selector: &Selector, field: &str| {
            let entries = object["metadata"][field].as_object().into_iter().flatten();
            let entries = entries.map(|(key, value)| (key.clone(), yaml::scalar_text(value).unwrap_or_default()));
            selector.selects_all() || selector.matches(&BTreeMap::from_iter(entries))
        };
        self.patterns.iter().zip(texts).all(|(pattern, text)| pattern.matches(text))
            && has(&self.labels, "labels")
            && has(&self.annotations, "annotations")
    }
}
