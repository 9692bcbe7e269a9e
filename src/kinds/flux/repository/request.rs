//! What a command knows of a repository before it is followed.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::cluster::Cluster;
use crate::manifest::ObjectKey;
use crate::repository::Tree;
use crate::repository::kustomize::Kustomize;

const KINDS: [&str; 4] = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];

pub struct Request<'a> {
    pub root: Tree,
    /// The entry folder's path under the root. None unless the command was given just one folder.
    pub entry: Option<String>,
    /// The addresses that the root was cloned from.
    pub remotes: &'a [String],
    pub sources: Vec<GivenSource>,
    /// Values for the variables that the files don't tell.
    pub variables: &'a BTreeMap<String, String>,
    /// The namespace of objects that name none.
    pub namespace: &'a str,
    pub kustomize: Arc<Kustomize>,
    /// Where to look for what the files lack, or have encrypted.
    pub cluster: Option<&'a Cluster>,
    /// It is told of each Kustomization that has been built.
    pub on_built: &'a dyn Fn(),
}

pub struct GivenSource {
    pub name: SourceName,
    pub tree: Tree,
    pub(super) is_used: Cell<bool>,
}

impl GivenSource {
    pub fn new(name: SourceName, tree: Tree) -> Self {
        Self { name, tree, is_used: Cell::new(false) }
    }
}

/// `KIND/NAME`, or `KIND/NAMESPACE/NAME`.
#[derive(Clone)]
pub struct SourceName {
    kind: &'static str,
    namespace: Option<String>,
    name: String,
}

impl SourceName {
    pub(super) fn names(&self, key: &ObjectKey) -> bool {
        key.kind == self.kind
            && key.name == self.name
            && self.namespace.as_ref().is_none_or(|own| *own == key.namespace)
    }
}

impl FromStr for SourceName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match Vec::from_iter(text.split('/'))[..] {
            [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace.into()), name),
            _ => return Err("a source is named as KIND/NAME or KIND/NAMESPACE/NAME".into()),
        };
        let known = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        let kind = known.ok_or_else(|| format!("{kind} is none of {}", KINDS.join(", ")))?;
        Ok(Self { kind, namespace, name: name.into() })
    }
}

impl fmt::Display for SourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        write!(f, "{}/{namespace}{}", self.kind, self.name)
    }
}
