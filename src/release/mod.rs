//! What is stored about a release: Helm's records, and our ledger of causes and pins.

mod gzip;
mod ledger;
mod record;

use std::fmt;

pub use ledger::{Action, Claim, Entry, HookRun, Inputs, Ledger, Pin, Progress, Secrecy};
pub use record::{Record, RecordHook, RecordStatus};
use serde::{Deserialize, Serialize};

use crate::manifest::digest;

/// Kubernetes' limit on a Secret's data.
pub const SECRET_LIMIT: usize = 1 << 20;

/// A Helm release's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReleaseId {
    pub namespace: String,
    pub name: String,
}

impl ReleaseId {
    /// A label value that stands for this release. Namespace and name together may be too long for one.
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
        write!(f, "{}/{}", self.namespace, self.name)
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
