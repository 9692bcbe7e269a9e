//! What has been found in a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::{Tree, sops};
use crate::manifest::ObjectKey;

#[derive(Default)]
pub struct Contents {
    pub documents: Vec<Document>,
    pub gaps: Vec<Gap>,
    /// A cycle among the appliers, in words.
    pub cycle: Option<String>,
    pub warnings: BTreeSet<String>,
    /// The values from Secrets that have been substituted into documents.
    pub secrets: BTreeSet<String>,
    /// The files of each source that has charts, if they are at hand.
    pub sources: BTreeMap<ObjectKey, Tree>,
}

/// One object that would be applied.
#[derive(Clone)]
pub struct Document {
    pub object: Arc<Value>,
    /// The file that defines it, or else the folder that it was built from.
    pub file: String,
    /// The object that has it applied, after those that have that one applied. It is empty for a file that was given.
    pub appliers: Arc<[ObjectKey]>,
    /// A digest of what is encrypted in it. The object has placeholders there.
    pub ciphertext: Option<String>,
    /// The variables in it whose values aren't known.
    pub unknown_variables: BTreeSet<String>,
}

impl Document {
    pub fn new(mut object: Value, file: String) -> Self {
        let ciphertext = sops::put_placeholders(&mut object);
        Self {
            object: Arc::new(object),
            file,
            appliers: Arc::default(),
            ciphertext,
            unknown_variables: BTreeSet::new(),
        }
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::of(&self.object)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.object == other.object
            && self.ciphertext == other.ciphertext
            && self.unknown_variables == other.unknown_variables
    }
}

/// A part of a repository whose objects aren't known, or not all of them.
#[derive(Clone)]
pub struct Gap {
    /// It names the same part in another state of the repository.
    pub subject: String,
    pub why: String,
    /// Whether the files are at fault. Otherwise the part is only not followed.
    pub is_error: bool,
    pub hides: Hides,
    /// It changes whenever the part's objects may have.
    pub digest: String,
}

/// The applier whose objects a gap keeps from being found.
#[derive(Clone)]
pub enum Hides {
    Nothing,
    SomeOf(ObjectKey),
    AllOf(ObjectKey),
}

impl Gap {
    pub fn not_followed(subject: String, why: String, digest: String) -> Self {
        Self { subject, why, is_error: false, hides: Hides::Nothing, digest }
    }
}
