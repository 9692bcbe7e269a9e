//! What the API server serves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::{Api, ApiError, Kind};
use crate::fields::hash_of;
use crate::manifest::{ObjectKey, items, split_api_version, text};
use crate::memory::{Arena, NODE_WEIGHT};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// Kubernetes allows no longer name for a group or a version. Each kind has a copy of both.
const LONGEST_NAME: usize = 253;
/// A remote cluster may serve this many versions and kinds in one group, which is searched from end to end, and in all.
const MOST_PER_GROUP: usize = 2000;
const MOST_IN_ALL: usize = 20_000;

/// What is asked of a resource that holds a release's objects.
const VERBS: [&str; 6] = ["get", "list", "watch", "create", "patch", "delete"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Catalog {
    pub kube_version: String,
    /// Each group's versions, the preferred one first.
    groups: BTreeMap<String, Vec<Served>>,
    /// The groups whose discovery failed. `groups` has their last good answer, if there was one.
    unsure: BTreeSet<String>,
    /// Whether the server was starting, and so may not have listed every group.
    pub partial: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Served {
    api_version: String,
    /// Where several resources have one kind, the one with the most of [`VERBS`] comes first.
    kinds: Vec<Kind>,
    /// The plurals of the resources whose objects can be listed and deleted.
    stored: BTreeSet<String>,
    /// The kinds of subresources, which Helm counts among a version's kinds.
    subresource_kinds: Vec<String>,
    /// Each short name, with the plural that it stands for.
    short_names: Vec<(String, String)>,
}

/// Kubernetes' own kinds that have no namespace and that charts hold, by their API version.
const CLUSTER_SCOPED: [(&str, &[&str]); 12] = [
    ("v1", &["Namespace", "Node", "PersistentVolume"]),
    (
        "admissionregistration.k8s.io/v1",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "MutatingAdmissionPolicy",
            "MutatingAdmissionPolicyBinding",
        ],
    ),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    ("certificates.k8s.io/v1", &["CertificateSigningRequest", "ClusterTrustBundle"]),
    ("flowcontrol.apiserver.k8s.io/v1", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("networking.k8s.io/v1", &["IngressClass", "IPAddress", "ServiceCIDR"]),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("rbac.authorization.k8s.io/v1", &["ClusterRole", "ClusterRoleBinding"]),
    ("resource.k8s.io/v1", &["DeviceClass"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["CSIDriver", "StorageClass", "VolumeAttributesClass"]),
];

impl Catalog {
    /// What is known with no cluster to ask. It only tells which objects get no namespace.
    fn of_cluster_scoped() -> Self {
        let served = |(api_version, names): (&str, &[&str])| {
            let kinds = names.iter().map(|name| Kind::new(api_version, name, "", false)).collect();
            let served = Served {
                api_version: api_version.into(),
                kinds,
                stored: BTreeSet::new(),
                subresource_kinds: Vec::new(),
                short_names: Vec::new(),
            };
            (split_api_version(api_version).0.to_owned(), vec![served])
        };
        Self { groups: CLUSTER_SCOPED.map(served).into(), ..Self::default() }
    }

    fn served(&self, api_version: &str) -> Option<&Served> {
        self.groups.get(split_api_version(api_version).0)?.iter().find(|served| served.api_version == api_version)
    }

    pub fn serves(&self, api_version: &str) -> bool {
        self.served(api_version).is_some()
    }

    pub fn kind(&self, api_version: &str, name: &str) -> Option<&Kind> {
        self.served(api_version)?.kinds.iter().find(|kind| kind.name == name)
    }

    /// A kind in the most preferred version that stores its objects, if any does.
    pub fn preferred(&self, group: &str, name: &str) -> Option<&Kind> {
        let versions = self.groups.get(group)?;
        let is_it = |kind: &&Kind| kind.name == name;
        let stored = versions.iter().flat_map(Served::stored_kinds).find(is_it);
        stored.or_else(|| versions.iter().flat_map(|served| &served.kinds).find(is_it))
    }

    /// Every kind whose objects can be listed and deleted, in its preferred version.
    pub fn stored_kinds(&self) -> impl Iterator<Item = &Kind> {
        let all = self.groups.values().flatten().flat_map(Served::stored_kinds);
        all.filter(|kind| self.preferred(&kind.group, &kind.name) == Some(kind))
    }

    pub fn has_short_name(&self, kind: &Kind, name: &str) -> bool {
        let mut all = self.served(&kind.api_version()).into_iter().flat_map(|served| &served.short_names);
        all.any(|(short, plural)| short == name && *plural == kind.plural)
    }

    pub fn kind_of(&self, key: &ObjectKey) -> Option<&Kind> {
        self.preferred(&key.group, &key.kind)
    }

    /// Whether what is missing from a group may exist all the same.
    pub fn is_unsure(&self, group: &str) -> bool {
        self.partial || self.unsure.contains(group)
    }

    pub fn has_failing_group(&self) -> bool {
        !self.unsure.is_empty()
    }

    /// Whether [`Self::api_versions`] has this entry.
    pub fn has(&self, entry: &str) -> bool {
        let has_kind = |(api_version, name)| {
            self.kind(api_version, name).is_some()
                || self
                    .served(api_version)
                    .is_some_and(|served| served.subresource_kinds.iter().any(|kind| kind == name))
        };
        self.serves(entry) || entry.rsplit_once('/').is_some_and(has_kind)
    }

    /// As Helm's `.Capabilities.APIVersions`: each `group/version` and `group/version/Kind`.
    pub fn api_versions(&self) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        for served in self.groups.values().flatten() {
            let kinds = served.kinds.iter().map(|kind| &kind.name).chain(&served.subresource_kinds);
            all.extend(kinds.map(|kind| format!("{}/{kind}", served.api_version)));
            all.insert(served.api_version.clone());
        }
        all
    }

    fn check_size(&self) -> Result<(), ApiError> {
        let size = |versions: &Vec<Served>| versions.iter().map(|served| 1 + served.kinds.len()).sum::<usize>();
        let sizes = Vec::from_iter(self.groups.values().map(size));
        if sizes.iter().any(|size| *size > MOST_PER_GROUP) || sizes.iter().sum::<usize>() > MOST_IN_ALL {
            return Err(ApiError::Limit(format!(
                "it has more than the limit of {MOST_IN_ALL} versions and kinds, or of {MOST_PER_GROUP} in one group"
            )));
        }
        Ok(())
    }

    /// About the memory that it takes.
    fn weight(&self) -> usize {
        let versions: usize = self.groups.values().flatten().map(Served::weight).sum();
        self.kube_version.len() + weigh_texts(self.groups.keys().chain(&self.unsure)) + versions
    }

    fn add(&mut self, list: &Value) -> Result<(), ApiError> {
        for group in items(&list["items"]) {
            let name = text(&group["metadata"]["name"]);
            let versions = items(&group["versions"]);
            if name.len() > LONGEST_NAME || versions.iter().any(|it| text(&it["version"]).len() > LONGEST_NAME) {
                return Err(ApiError::Limit(format!("an API's name is longer than {LONGEST_NAME} characters")));
            }
            if versions.iter().any(|version| version["freshness"] == "Stale") {
                self.unsure.insert(name.into());
            }
            let current = versions.iter().filter(|version| version["freshness"] != "Stale");
            self.groups.insert(name.into(), current.map(|version| Served::read(name, version)).collect());
        }
        Ok(())
    }

    fn keep_last_answers(&mut self, last: &Self) {
        for (group, versions) in &last.groups {
            if self.is_unsure(group) {
                let now = self.groups.entry(group.clone()).or_default();
                let missing = versions.iter().filter(|old| now.iter().all(|new| new.api_version != old.api_version));
                now.extend(missing.cloned().collect::<Vec<_>>());
            }
        }
    }
}

impl Served {
    fn read(group: &str, version: &Value) -> Self {
        let api_version = format!("{group}/{}", text(&version["version"])).trim_start_matches('/').to_owned();
        let kind_name = |resource: &Value| resource["responseKind"]["kind"].as_str().map(str::to_owned);
        let has = |resource: &Value, verb: &str| items(&resource["verbs"]).iter().any(|own| own == verb);
        let mut resources = Vec::from_iter(items(&version["resources"]));
        resources.sort_by_cached_key(|resource| VERBS.iter().filter(|verb| !has(resource, verb)).count());
        let stored = resources.iter().filter(|resource| has(resource, "list") && has(resource, "delete"));
        let stored = stored.map(|resource| text(&resource["resource"]).to_owned()).collect();
        let kinds = resources.iter().filter_map(|resource| {
            let name = kind_name(resource).filter(|name| !name.is_empty())?;
            Some(Kind::new(&api_version, &name, text(&resource["resource"]), resource["scope"] == "Namespaced"))
        });
        let subresources = resources.iter().flat_map(|resource| items(&resource["subresources"]));
        let short_names = resources.iter().flat_map(|resource| {
            items(&resource["shortNames"])
                .iter()
                .map(|name| (text(name).to_owned(), text(&resource["resource"]).to_owned()))
        });
        Self {
            short_names: short_names.collect(),
            kinds: kinds.collect(),
            stored,
            subresource_kinds: subresources.filter_map(kind_name).collect(),
            api_version,
        }
    }

    fn stored_kinds(&self) -> impl Iterator<Item = &Kind> {
        self.kinds.iter().filter(|kind| self.stored.contains(&kind.plural))
    }

    fn weight(&self) -> usize {
        let of_kinds = self.kinds.iter().flat_map(|kind| [&kind.group, &kind.version, &kind.name, &kind.plural]);
        let own = self.stored.iter().chain(&self.subresource_kinds).chain([&self.api_version]);
        let own = own.chain(self.short_names.iter().flat_map(|(short, plural)| [short, plural]));
        size_of::<Self>() + weigh_texts(of_kinds.chain(own))
    }
}

fn weigh_texts<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| NODE_WEIGHT + text.len()).sum()
}

/// The latest [`Catalog`], shared by all releases.
pub struct Discovery {
    api: Api,
    latest: Mutex<Option<Arc<Catalog>>>,
    /// Refreshes take turns, so that an older answer never replaces a newer one.
    refreshing: tokio::sync::Mutex<()>,
}

impl Discovery {
    pub fn new(api: Api) -> Self {
        let latest = Mutex::new(api.is_offline().then(|| Arc::new(Catalog::of_cluster_scoped())));
        Self { api, latest, refreshing: tokio::sync::Mutex::default() }
    }

    pub async fn catalog(&self) -> Result<Arc<Catalog>, ApiError> {
        let latest = self.latest.lock().clone();
        match latest {
            Some(catalog) => Ok(catalog),
            None => self.refresh().await,
        }
    }

    /// Asks the server again. An unchanged answer is the same `Arc`.
    pub async fn refresh(&self) -> Result<Arc<Catalog>, ApiError> {
        let _lock = self.refreshing.lock().await;
        let starting =
            async || self.api.probe("/readyz").await.is_err_and(|error| !matches!(error.code(), Some(400..=404)));
        let mut catalog = Catalog { partial: starting().await, ..Catalog::default() };
        let documents = Arena::nested();
        let read = |path, accept| documents.run(self.api.read(path, accept));
        let (version, core, named) = tokio::try_join!(
            read("/version", "application/json"),
            read("/api", AGGREGATED),
            read("/apis", AGGREGATED)
        )?;
        if named["kind"] != "APIGroupDiscoveryList" {
            return Err(ApiError::Unanswered("it has no aggregated discovery, which needs Kubernetes 1.30".into()));
        }
        catalog.kube_version = text(&version["gitVersion"]).into();
        catalog.add(&core)?;
        catalog.add(&named)?;
        // The check is also made here, because keeping the last answers compares each version with every other.
        self.check_room_for(&catalog)?;
        let mut latest = self.latest.lock();
        if let Some(last) = &*latest {
            catalog.keep_last_answers(last);
            if catalog == **last {
                return Ok(last.clone());
            }
        }
        self.check_room_for(&catalog)?;
        Ok(latest.insert(Arc::new(catalog)).clone())
    }

    fn check_room_for(&self, catalog: &Catalog) -> Result<(), ApiError> {
        let Some(link) = self.api.link() else { return Ok(()) };
        catalog.check_size()?;
        if !link.may_keep(hash_of("the catalog"), catalog.weight()) {
            return Err(ApiError::Limit("there is no room left for this namespace's remote clusters".into()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn of_several_resources_of_one_kind_the_one_that_stores_objects_is_chosen() {
        let resource = |plural: &str, kind: &str, verbs: &[&str]| json!({"resource": plural, "responseKind": {"kind": kind}, "scope": "Namespaced", "verbs": verbs});
        let (processed, review) =
            (resource("processedtemplates", "Template", &["create"]), resource("reviews", "Review", &["create"]));
        let all =
            [&processed, &resource("views", "Template", &["get", "list"]), &resource("templates", "Template", &VERBS)];
        let versions =
            json!([{"version": "v2", "resources": [processed, review]}, {"version": "v1", "resources": all}]);
        let mut catalog = Catalog::default();
        catalog.add(&json!({"items": [{"metadata": {"name": "example.com"}, "versions": versions}]})).unwrap();

        let templates = Kind::new("example.com/v1", "Template", "templates", true);
        assert_eq!(catalog.kind("example.com/v1", "Template"), Some(&templates));
        assert_eq!(catalog.preferred("example.com", "Template"), Some(&templates));
        assert_eq!(Vec::from_iter(catalog.stored_kinds()), [&templates]);
        assert_eq!(catalog.preferred("example.com", "Review").unwrap().plural, "reviews");
    }

    #[test]
    fn a_catalog_that_would_grow_out_of_proportion_is_refused() {
        let read = |name: &str, groups: usize, kinds: usize| {
            let resource = json!({"resource": "things", "responseKind": {"kind": "Thing"}});
            let versions = json!([{"version": "v1", "resources": vec![resource; kinds]}]);
            let group = |index| json!({"metadata": {"name": format!("{index}.{name}")}, "versions": versions});
            let mut catalog = Catalog::default();
            catalog.add(&json!({"items": Vec::from_iter((0..groups).map(group))})).and_then(|()| catalog.check_size())
        };
        assert!(read("example.com", 10, 1000).is_ok());
        for refused in [read(&"a".repeat(300), 1, 1), read("example.com", 1, 2000), read("example.com", 20, 1000)] {
            assert!(matches!(refused, Err(ApiError::Limit(_))));
        }
    }
}
