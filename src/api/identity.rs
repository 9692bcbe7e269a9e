//! How releases, and the resources that drive them, are told apart.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::manifest::{ObjectKey, digest};

/// Helm's limit.
pub const LONGEST_RELEASE_NAME: usize = 53;

/// A name that is too long for a release becomes its start and a digest of the whole. Other controllers shorten it alike.
pub fn shortened_release_name(name: String) -> String {
    match name.get(..40).filter(|_| name.len() > LONGEST_RELEASE_NAME) {
        // No part of a name may begin with a dash.
        Some(start) => format!("{}-{}", start.trim_end_matches('.'), hex::encode(&Sha256::digest(&name)[..6])),
        None => name,
    }
}

/// A Helm release's identity. The namespace that its objects go to is no part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReleaseId {
    /// None for the cluster that the operator runs in.
    pub cluster: Option<String>,
    /// The storage namespace, which holds Helm's records.
    pub namespace: String,
    pub name: String,
}

impl ReleaseId {
    /// A release in the cluster that the operator runs in.
    pub fn local(namespace: &str, name: &str) -> Self {
        Self { cluster: None, namespace: namespace.into(), name: name.into() }
    }

    /// A label value that stands for this release in its cluster. The namespace and name may be too long for one.
    pub fn label(&self) -> String {
        label_for(&[&self.namespace, &self.name])
    }

    pub fn record_name(&self, revision: u32) -> String {
        format!("sh.helm.release.v1.{}.v{revision}", self.name)
    }

    /// The revision that a Secret's name stands for, if it is one of this release's records.
    pub fn revision_of(&self, secret_name: &str) -> Option<u32> {
        let number = secret_name.strip_prefix("sh.helm.release.v1.")?.strip_prefix(&self.name)?.strip_prefix(".v")?;
        number.parse::<i32>().ok()?.try_into().ok()
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, " in the cluster {cluster}"))
    }
}

/// The resource that drives a release. It has no uid, so a resource restored from a backup is the same owner.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Owner {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Owner {
    pub fn of(resource: &Value) -> Self {
        let ObjectKey { group, kind, namespace, name } = ObjectKey::of(resource);
        Self { group, kind, namespace, name }
    }

    pub fn label(&self) -> String {
        label_for(&[&self.group, &self.kind, &self.namespace, &self.name])
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

fn label_for(parts: &[&String]) -> String {
    let mut label = digest(&parts);
    label.truncate(32);
    label
}
