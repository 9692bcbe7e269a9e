//! Which Kubernetes APIs are deprecated or gone in a version.

use crate::objects::Scope;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::cluster::Kind;
use crate::manifest::{items, split_api_version, text};

/// For an API that no version is going to remove.
const NEVER: u32 = u32::MAX;

/// The API version, its kinds, and the minor versions that deprecate and remove them. No kinds stand for all the others.
/// The facts are those of the lifecycle markers in `k8s.io/api` 0.36, and of Kubernetes' guide to deprecated APIs.
const LIFECYCLES: &[(&str, &[&str], u32, u32)] = &[
    ("v1", &["ComponentStatus"], 19, NEVER),
    ("v1", &["Endpoints"], 33, NEVER),
    ("admissionregistration.k8s.io/v1alpha1", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"], 35, 38),
    ("admissionregistration.k8s.io/v1alpha1", &[], 29, 32),
    ("admissionregistration.k8s.io/v1beta1", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"], 37, 40),
    (
        "admissionregistration.k8s.io/v1beta1",
        &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
        16,
        22,
    ),
    ("admissionregistration.k8s.io/v1beta1", &[], 31, 34),
    ("apiextensions.k8s.io/v1beta1", &[], 16, 22),
    ("apiregistration.k8s.io/v1beta1", &[], 19, 22),
    ("apps/v1beta1", &[], 8, 16),
    ("apps/v1beta2", &[], 9, 16),
    ("autoscaling/v2beta1", &[], 22, 25),
    ("autoscaling/v2beta2", &[], 23, 26),
    ("batch/v1beta1", &[], 21, 25),
    ("certificates.k8s.io/v1alpha1", &["ClusterTrustBundle"], 34, 37),
    ("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], 19, 22),
    ("certificates.k8s.io/v1beta1", &["ClusterTrustBundle"], 37, 40),
    ("certificates.k8s.io/v1beta1", &["PodCertificateRequest"], 38, 41),
    ("coordination.k8s.io/v1alpha2", &[], 35, 38),
    ("coordination.k8s.io/v1beta1", &["Lease"], 19, 22),
    ("coordination.k8s.io/v1beta1", &["LeaseCandidate"], 36, 39),
    ("discovery.k8s.io/v1beta1", &[], 21, 25),
    ("events.k8s.io/v1beta1", &[], 22, 25),
    ("extensions/v1beta1", &["Ingress"], 14, 22),
    ("extensions/v1beta1", &["NetworkPolicy"], 9, 16),
    ("extensions/v1beta1", &["PodSecurityPolicy"], 11, 16),
    ("extensions/v1beta1", &[], 8, 16),
    ("flowcontrol.apiserver.k8s.io/v1beta1", &[], 23, 26),
    ("flowcontrol.apiserver.k8s.io/v1beta2", &[], 26, 29),
    ("flowcontrol.apiserver.k8s.io/v1beta3", &[], 29, 32),
    ("networking.k8s.io/v1beta1", &["IPAddress", "ServiceCIDR"], 34, 37),
    ("networking.k8s.io/v1beta1", &[], 19, 22),
    ("node.k8s.io/v1beta1", &[], 22, 25),
    ("policy/v1beta1", &[], 21, 25),
    ("rbac.authorization.k8s.io/v1beta1", &[], 17, 22),
    ("resource.k8s.io/v1alpha3", &["DeviceTaintRule"], 36, 39),
    ("resource.k8s.io/v1beta1", &[], 35, 38),
    ("resource.k8s.io/v1beta2", &["DeviceTaintRule"], 39, 42),
    ("resource.k8s.io/v1beta2", &[], 36, 39),
    ("scheduling.k8s.io/v1beta1", &[], 14, 22),
    ("storage.k8s.io/v1alpha1", &["VolumeAttributesClass"], 32, 35),
    ("storage.k8s.io/v1alpha1", &[], 21, 24),
    ("storage.k8s.io/v1beta1", &["CSINode"], 17, 22),
    ("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], 24, 27),
    ("storage.k8s.io/v1beta1", &["VolumeAttributesClass"], 34, 37),
    ("storage.k8s.io/v1beta1", &[], 19, 22),
    ("storagemigration.k8s.io/v1beta1", &[], 38, 41),
];

/// An object that uses an API which is deprecated or gone.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OldApi {
    /// `KIND/NAME`.
    pub object: String,
    pub api_version: String,
    pub is_gone: bool,
    pub message: String,
}

/// The APIs as one version of Kubernetes has them.
pub struct Deprecations {
    minor: u32,
    /// The versions that each CRD marks as deprecated, by the CRD's name.
    of_crds: BTreeMap<String, Vec<String>>,
}

impl Deprecations {
    /// `kube_version` is such as `v1.34.3`.
    pub fn in_version(kube_version: &str) -> Self {
        let minor =
            kube_version.split(|character: char| !character.is_ascii_digit()).filter(|it| !it.is_empty()).nth(1);
        Self { minor: minor.and_then(|minor| minor.parse().ok()).unwrap_or_default(), of_crds: BTreeMap::new() }
    }

    /// Looks only at the APIs that Kubernetes itself has.
    pub fn of_built_in(&self, api_version: &str, kind: &str, name: &str) -> Option<OldApi> {
        let is_listed = |kinds: &[&str]| kinds.is_empty() || kinds.contains(&kind);
        let &(.., deprecated, removed) =
            LIFECYCLES.iter().find(|entry| entry.0 == api_version && is_listed(entry.1))?;
        let is_gone = self.minor >= removed;
        let state = match removed {
            _ if self.minor < deprecated => return None,
            _ if is_gone => format!("gone since Kubernetes 1.{removed}"),
            NEVER => format!("deprecated since Kubernetes 1.{deprecated}"),
            _ => format!("deprecated since Kubernetes 1.{deprecated}, and gone in 1.{removed}"),
        };
        Some(old_api(api_version, kind, name, is_gone, &state))
    }

    /// Also looks at the CRD of the object's kind, if the caller may read it.
    pub async fn of(&mut self, scope: &Scope, object: &Value) -> Option<OldApi> {
        let [api_version, kind, name] = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].map(text);
        if let Some(found) = self.of_built_in(api_version, kind, name) {
            return Some(found);
        }
        let (catalog, (group, version)) = (scope.catalog().await.ok()?, split_api_version(api_version));
        let crd_name = catalog.preferred(group, kind).filter(|_| group.contains('.'))?.crd_name();
        if catalog.kind(api_version, kind).is_none() {
            return Some(old_api(api_version, kind, name, true, "no longer served by this cluster"));
        }
        if !self.of_crds.contains_key(&crd_name) {
            let crd = scope.api.get(&Kind::crd().path("", &crd_name)).await.ok().flatten().unwrap_or_default();
            let deprecated = items(&crd["spec"]["versions"]).iter().filter(|version| version["deprecated"] == true);
            self.of_crds.insert(crd_name.clone(), deprecated.map(|version| text(&version["name"]).into()).collect());
        }
        let is_deprecated = self.of_crds[&crd_name].iter().any(|deprecated| deprecated == version);
        is_deprecated.then(|| old_api(api_version, kind, name, false, "deprecated by its CRD"))
    }
}

fn old_api(api_version: &str, kind: &str, name: &str, is_gone: bool, state: &str) -> OldApi {
    let message = format!("{kind}/{name} uses {api_version}, which is {state}");
    OldApi { object: format!("{kind}/{name}"), api_version: api_version.into(), is_gone, message }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_api_is_current_then_deprecated_then_gone() {
        let is_gone = |version, kind| {
            Deprecations::in_version(version).of_built_in("networking.k8s.io/v1beta1", kind, "a").map(|it| it.is_gone)
        };
        let versions = ["v1.33.9", "1.34", "v1.36.2-gke.1", "v1.37.0+k3s1"];
        assert_eq!(
            versions.map(|version| is_gone(version, "ServiceCIDR")),
            [None, Some(false), Some(false), Some(true)]
        );
        assert_eq!(is_gone("1.33", "Ingress"), Some(true));
    }
}
