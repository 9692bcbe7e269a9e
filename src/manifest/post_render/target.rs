//! Which objects a target selects.

use std::collections::BTreeMap;

use kube::core::{Selector, SelectorExt};
use serde_json::Value;

use super::allowance::Allowance;
use super::error::Error;
use super::selector::parse_selector;
use super::spec::Target;
use crate::manifest::object::{ObjectKey, split_api_version, text};
use crate::manifest::pattern::{Compiled, LONGEST_PATTERN, Uncompiled};
use crate::{handoff, memory, yaml};

/// No regular expression matches a longer text, which is no usable name or image.
const LONGEST_SEARCHED: usize = 4096;
/// Matching that takes less work than this stays on an async thread.
const BRIEF_WORK: usize = 16 << 10;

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
    Regex(Compiled),
}

impl Pattern {
    pub(super) fn new(source: &str, allowance: &mut Allowance) -> Result<Self, Error> {
        if source.is_empty() {
            return Ok(Self::Any);
        }
        if source.chars().all(|c| c.is_ascii_alphanumeric() || "-_/:".contains(c)) {
            return Ok(Self::Exactly(source.into()));
        }
        let pattern = Uncompiled::whole(source)?;
        allowance.compile(pattern.work())?;
        allowance.grow(2 * pattern.weight())?;
        Ok(Self::Regex(handoff::run(|| pattern.compile())?))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(wanted) => wanted == text,
            Self::Regex(regex) => text.len() <= LONGEST_SEARCHED && regex.is_match(text),
        }
    }

    /// The most work that [`Self::matches`] takes.
    pub fn work(&self, text: &str) -> usize {
        match self {
            Self::Regex(regex) if text.len() <= LONGEST_SEARCHED => regex.steps(text),
            _ => 0,
        }
    }
}

/// Fails if a pattern or a selector is too long. This takes no time.
pub(super) fn check_length(field: &str, text: &str) -> Result<(), Error> {
    if text.len() > LONGEST_PATTERN {
        return Err(Error::limit(format!("{field} is longer than the limit of {LONGEST_PATTERN} bytes")));
    }
    Ok(())
}

pub(super) fn check_lengths(target: &Target) -> Result<(), Error> {
    check_length("target.group", &target.group)?;
    check_length("target.version", &target.version)?;
    check_length("target.kind", &target.kind)?;
    check_length("target.namespace", &target.namespace)?;
    check_length("target.name", &target.name)?;
    check_length("target.labelSelector", &target.label_selector)?;
    check_length("target.annotationSelector", &target.annotation_selector)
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
    /// A matcher for each target. They share the limit on compiling.
    pub fn of_each(targets: &[&Target]) -> Result<Vec<Self>, Error> {
        let mut allowance = Allowance::default();
        targets.iter().map(|target| Self::new(target, &mut allowance)).collect()
    }

    pub(super) fn new(target: &Target, allowance: &mut Allowance) -> Result<Self, Error> {
        check_lengths(target)?;
        let mut pattern = |field: &str, source: &str| {
            Pattern::new(source, allowance).map_err(|error| error.about(format_args!("target.{field}")))
        };
        Ok(Self {
            target: target.clone(),
            patterns: [
                pattern("group", &target.group)?,
                pattern("version", &target.version)?,
                pattern("kind", &target.kind)?,
                pattern("namespace", &target.namespace)?,
                pattern("name", &target.name)?,
            ],
            labels: parse_selector(&target.label_selector).map_err(Error::new)?,
            annotations: parse_selector(&target.annotation_selector).map_err(Error::new)?,
        })
    }

    /// The most work that [`Self::selects`] takes.
    pub fn work(&self, key: &ObjectKey, object: &Value) -> usize {
        let of_selector = |selector: &str, field: &str| match selector.len() {
            0 => 0,
            length => length + memory::weigh(&object["metadata"][field]),
        };
        let of_patterns = self.patterns.iter().zip(texts(key, object)).map(|(pattern, text)| pattern.work(text));
        of_patterns.sum::<usize>()
            + of_selector(&self.target.label_selector, "labels")
            + of_selector(&self.target.annotation_selector, "annotations")
    }

    /// Whether it selects `object`, if that is known as `key`.
    pub fn selects(&self, key: &ObjectKey, object: &Value) -> bool {
        let has = |selector: &Selector, field: &str| {
            let entries = object["metadata"][field].as_object().into_iter().flatten();
            let entries = entries.map(|(key, value)| (key.clone(), yaml::scalar_text(value).unwrap_or_default()));
            selector.selects_all() || selector.matches(&BTreeMap::from_iter(entries))
        };
        handoff::run_if(self.work(key, object) > BRIEF_WORK, || {
            self.patterns.iter().zip(texts(key, object)).all(|(pattern, text)| pattern.matches(text))
                && has(&self.labels, "labels")
                && has(&self.annotations, "annotations")
        })
    }
}

/// What a matcher's patterns are for, in their order.
fn texts<'a>(key: &'a ObjectKey, object: &'a Value) -> [&'a str; 5] {
    let version = split_api_version(text(&object["apiVersion"])).1;
    [&key.group, version, &key.kind, &key.namespace, &key.name]
}
