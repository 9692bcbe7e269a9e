//! What a CustomResourceDefinition adds to the API.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cluster::Kind;
use crate::manifest::{condition, items, text};

fn served_versions(crd: &Value) -> impl Iterator<Item = (String, &Value)> {
    let versions = items(&crd["spec"]["versions"]).iter();
    let served = versions.filter(|version| crd["kind"] == "CustomResourceDefinition" && version["served"] == true);
    served.map(|version| (format!("{}/{}", text(&crd["spec"]["group"]), text(&version["name"])), version))
}

/// The kinds that an object defines: none unless it is a CRD.
pub fn kinds(crd: &Value) -> impl Iterator<Item = Kind> {
    let (names, namespaced) = (&crd["spec"]["names"], crd["spec"]["scope"] == "Namespaced");
    served_versions(crd)
        .map(move |(version, _)| Kind::new(&version, text(&names["kind"]), text(&names["plural"]), namespaced))
}

/// Whether the server has begun to serve a live CRD. Until then it has no instances.
pub fn is_established(crd: &Value) -> bool {
    condition(crd, "Established")["status"] == "True"
}

/// What some objects add to `.Capabilities.APIVersions`.
pub fn api_versions<'a>(objects: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    let mut added = BTreeSet::new();
    for crd in objects {
        for (api_version, version) in served_versions(crd) {
            added.insert(format!("{api_version}/{}", text(&crd["spec"]["names"]["kind"])));
            added.extend(version["subresources"]["scale"].is_object().then(|| format!("{api_version}/Scale")));
            added.insert(api_version);
        }
    }
    added
}
