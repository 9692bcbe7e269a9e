//! Ways in which a live object differs from its manifest, and that no write can undo.

use serde_json::Value;

use super::ceded::{self, Ceded};
use super::managers;
use super::path::Path;
use super::values::quantity;
use crate::api::policy::DriftPolicy;
use crate::manifest::{ObjectKey, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lasting {
    /// A claim asks for more than the manifest does, and a volume can't shrink.
    Enlarged,
    /// A Service has no address although the manifest no longer says so. The server keeps a `clusterIP` that is left out.
    Headless,
}

impl Lasting {
    pub fn of(key: &ObjectKey, body: &Value, live: &Value) -> Option<Self> {
        if key.is("", "PersistentVolumeClaim") {
            let size = |claim| Self::Enlarged.path().get(claim).and_then(quantity);
            return (size(live)? > size(body)? * (1.0 + 1e-12)).then_some(Self::Enlarged);
        }
        let is_unasked = key.is("", "Service")
            && live["spec"]["clusterIP"] == "None"
            && text(&body["spec"]["clusterIP"]).is_empty()
            && body["spec"]["clusterIPs"][0].is_null()
            && body["spec"]["type"] != "ExternalName";
        (is_unasked && managers::last_writer(live, &Self::Headless.path()).is_none()).then_some(Self::Headless)
    }

    /// As [`Self::of`], but not of a field that the policy leaves to others.
    pub fn unless_ceded(key: &ObjectKey, body: &Value, live: &Value, policy: &DriftPolicy) -> Option<Self> {
        let is_ceded = |path: Path| ceded::is_ignored(policy, key, body) || Ceded::of(key, body, policy).leaves(&path);
        Self::of(key, body, live).filter(|lasting| !is_ceded(lasting.path()))
    }

    pub fn path(self) -> Path {
        let names: &[&str] = match self {
            Self::Enlarged => &["spec", "resources", "requests", "storage"],
            Self::Headless => &["spec", "clusterIP"],
        };
        names.iter().fold(Path::default(), |path, name| path.field(name))
    }

    pub fn describe(self, key: &ObjectKey, live: &Value) -> String {
        let path = self.path();
        match self {
            Self::Enlarged => {
                let by = managers::last_writer(live, &path).map(|name| format!(" by {name}")).unwrap_or_default();
                format!(
                    "{key} {path} was enlarged to {}{by}, and a claim can't shrink",
                    path.get(live).map_or("", text)
                )
            }
            Self::Headless => format!("{key} {path} is still None, and only a new Service can get an address"),
        }
    }
}
