//! The clusters and charts of a walk, and the files that stand for a wish there.

use super::wish::{Family, Kind, Knob, Wish};
use crate::decisions::effects::Done;
use crate::decisions::files::{Repository, helm_release_file};
use crate::decisions::plans::closed_windows;
use crate::decisions::remote::{Kubeconfig, second_cluster, through};
use crate::flux::helm_release::launch;
use crate::flux::scenario;
use crate::istio;
use crate::lifecycle::{annotated, config_map, crd, live, plain, with};
use crate::support::*;

const COMMON: &str = include_str!("chart/common.yaml");
/// The last differs from the second only in its CRD.
const VERSIONS: [&str; 3] = ["1.0.0", "2.0.0", "2.0.1"];
const CHART_NAMES: [&str; 2] = ["app", "other"];
const TAG_TARGETS: [&str; 3] = ["north", "south", "far"];

/// Where a release is.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub is_in_second_cluster: bool,
    pub is_remote: bool,
    pub storage_namespace: String,
    pub target_namespace: String,
    pub release: String,
}

/// What has been done to releases in each cluster.
#[derive(Debug)]
pub struct Writes {
    pub at_home: Done,
    pub in_second_cluster: Done,
}

struct Remotes {
    home: Kubeconfig,
    second: Kubeconfig,
}

pub struct World {
    pub t: Scenario,
    pub operator: Operator,
    pub repository: Repository,
    other_namespace: String,
    /// None for a mesh, which is always in the operator's cluster.
    remotes: Option<Remotes>,
    windows: Value,
}

/// A moment in the audit logs of both clusters.
#[derive(Clone, Copy)]
pub struct Marks {
    home: Mark,
    second: Mark,
}

impl World {
    pub fn start(family: Family) -> Self {
        let t = if family == Family::Istio { Scenario::private() } else { scenario() };
        let other = t.another_namespace("other");
        let mut repository = Repository::start();
        let mut remotes = None;
        let launch = if family == Family::Istio {
            write_mesh_charts(&t);
            istio::launch(&t)
        } else {
            write_app_charts(&t, &mut repository);
            second_cluster(&other);
            remotes = Some(Remotes { home: Kubeconfig::to(&t), second: Kubeconfig::to(&second_cluster(&t)) });
            launch(&t).flag("--kinds", "chartrelease,helmrelease")
        };
        let (operator, other_namespace) = (launch.start(), other.namespace);
        Self { t, operator, repository, other_namespace, remotes, windows: closed_windows() }
    }

    pub fn marks(&self) -> Marks {
        let second = self.remotes.as_ref().map(|remotes| remotes.second.mark());
        Marks { home: self.operator.mark(), second: second.unwrap_or_default() }
    }

    pub fn writes_since(&self, marks: Marks) -> Writes {
        let (mut at_home, mut in_second_cluster) = (self.operator.writes_since(marks.home), Vec::new());
        if let Some(remotes) = &self.remotes {
            at_home.extend(remotes.home.writes_since(marks.home));
            in_second_cluster = remotes.second.writes_since(marks.second);
        }
        Writes { at_home: Done::of(&at_home), in_second_cluster: Done::of(&in_second_cluster) }
    }

    /// The cluster of a place, in the namespace that has the release's records.
    pub fn storage(&self, place: &Place) -> Scenario {
        match &self.remotes {
            Some(remotes) if place.is_in_second_cluster => {
                remotes.second.cluster.in_namespace(&place.storage_namespace)
            }
            _ => self.t.in_namespace(&place.storage_namespace),
        }
    }

    /// Removes a release that has been left in its cluster, so that a later move back finds that cluster empty.
    pub fn remove_abandoned(&self, place: &Place) {
        let storage = self.storage(place);
        let objects = storage.in_namespace(&place.target_namespace);
        objects.kubectl("delete deployments,configmaps --selector app.kubernetes.io/managed-by=Helm").success();
        storage.kubectl("delete secrets --selector owner=helm").success();
        crate::lifecycle::remove(&live(&storage, &crd(&self.t, "Thing", &[])));
    }

    pub fn place(&self, wish: &Wish) -> Place {
        let namespace = |is_other: bool| if is_other { &self.other_namespace } else { &self.t.namespace }.clone();
        let target_namespace = match wish.kind {
            Kind::IstioRevisionTag => namespace(wish.choose(Knob::Target, &TAG_TARGETS) == "far"),
            _ => namespace(wish.is(Knob::TargetNamespace)),
        };
        let storage_namespace = match wish.kind {
            Kind::HelmRelease => namespace(wish.is(Knob::StorageNamespace)),
            _ => target_namespace.clone(),
        };
        let release = match wish.kind {
            Kind::ChartRelease | Kind::HelmRelease => wish.choose(Knob::ReleaseName, &["web", "shop"]),
            Kind::Istio => "mesh-istiod",
            Kind::IstioRevision => "solo-istiod",
            Kind::IstioRevisionTag => "stable-revisiontags",
            Kind::ZTunnel => "ztunnel",
            Kind::IstioCNI => "istio-cni",
        };
        Place {
            is_in_second_cluster: wish.is(Knob::Cluster),
            is_remote: wish.has_kubeconfig(),
            storage_namespace,
            target_namespace,
            release: release.into(),
        }
    }

    /// All that a checkout has for a wish. The resource itself comes last.
    pub fn files(&self, wish: &Wish) -> Vec<Value> {
        let mut upgrades = json!({"approval": wish.choose(Knob::Manual, &["Automatic", "Manual"])});
        if wish.is(Knob::ClosedWindow) {
            upgrades["windows"] = self.windows.clone();
        }
        let policy = json!({"upgrades": upgrades});
        let (mut files, resource) = match wish.kind {
            Kind::ChartRelease | Kind::HelmRelease => (self.references(wish), self.app(wish)),
            Kind::IstioRevisionTag => (self.tag_targets(), self.part_of_mesh(wish)),
            _ => (Vec::new(), self.part_of_mesh(wish)),
        };
        files.push(match wish.kind {
            Kind::ChartRelease => with(resource, json!({"spec": policy})),
            _ => annotated(resource, json!({"evenkeel.dev/policy": policy.to_string()})),
        });
        files
    }

    /// The objects that a ChartRelease or a HelmRelease refers to.
    fn references(&self, wish: &Wish) -> Vec<Value> {
        let (name, version) = chart(wish);
        let mut files = self.repository.sources(name, version);
        let referenced = json!({"global": {"shade": wish.choose(Knob::Referenced, &["light", "dark"])}});
        files.push(config_map("referenced", json!({"values.yaml": referenced.to_string()})));
        if let Some(remotes) = self.remotes.as_ref().filter(|_| wish.has_kubeconfig()) {
            let kubeconfig = if wish.is(Knob::Cluster) { &remotes.second } else { &remotes.home };
            files.push(kubeconfig.secret(&secret_name(wish)));
        }
        files
    }

    fn app(&self, wish: &Wish) -> Value {
        let place = self.place(wish);
        let mut spec = json!({
            "releaseName": place.release,
            "targetNamespace": place.target_namespace,
            "storageNamespace": place.storage_namespace,
            "values": values(wish),
            "valuesFrom": [{"kind": "ConfigMap", "name": "referenced"}],
        });
        if wish.has_kubeconfig() {
            spec = with(spec, through(&secret_name(wish)));
        }
        if wish.kind == Kind::HelmRelease {
            for action in ["install", "upgrade", "uninstall"] {
                spec[action]["disableHooks"] = wish.is(Knob::DisableHooks).into();
            }
            if wish.is(Knob::InPlaceUpdate) {
                spec["upgrade"]["chartNameChangeStrategy"] = "InPlaceUpdate".into();
            }
            return helm_release_file(spec);
        }
        if wish.is(Knob::FromFolder) {
            let (name, version) = chart(wish);
            spec["chart"] = json!({"name": name, "version": version});
        } else {
            spec["chartRef"] = json!({"kind": "HelmChart", "name": "app"});
        }
        spec["onImmutable"] = "Recreate".into();
        with(plain("evenkeel.dev/v1alpha1", "ChartRelease", "web"), json!({"spec": spec}))
    }

    fn tag_targets(&self) -> Vec<Value> {
        let target = |name| {
            let namespace = if name == "far" { &self.other_namespace } else { &self.t.namespace };
            revision(name, namespace, &Wish::new(Kind::IstioRevision))
        };
        TAG_TARGETS.map(target).into()
    }

    fn part_of_mesh(&self, wish: &Wish) -> Value {
        let namespace = self.place(wish).target_namespace;
        match wish.kind {
            Kind::IstioRevision => revision("solo", &namespace, wish),
            Kind::IstioRevisionTag => {
                let target = json!({"kind": "IstioRevision", "name": wish.choose(Knob::Target, &TAG_TARGETS)});
                istio::manifest("IstioRevisionTag", "stable", json!({"targetRef": target}))
            }
            Kind::Istio => istio::manifest("Istio", "mesh", mesh_spec(&namespace, wish)),
            kind => istio::manifest(&format!("{kind:?}"), "default", mesh_spec(&namespace, wish)),
        }
    }
}

fn chart(wish: &Wish) -> (&'static str, &'static str) {
    (wish.choose(Knob::ChartName, &CHART_NAMES), wish.choose(Knob::Version, &VERSIONS))
}

fn secret_name(wish: &Wish) -> String {
    format!("kubeconfig-{}", wish.turns(Knob::SecretName))
}

/// They are all under `global`, which each kind passes on as it is.
fn values(wish: &Wish) -> Value {
    json!({"global": {
        "colour": wish.choose(Knob::Colour, &["blue", "red", "green"]),
        "picture": wish.choose(Knob::Image, &["one", "two"]),
        "extra": wish.choose(Knob::Extra, &["wanted", "unwanted"]),
        "kept": wish.choose(Knob::Kept, &["wanted", "unwanted"]),
        "seal": wish.choose(Knob::Seal, &["wax", "lead"]),
        "unused": wish.choose(Knob::Unused, &["odd", "even"]),
    }})
}

fn mesh_spec(namespace: &str, wish: &Wish) -> Value {
    let version = format!("v{}", wish.choose(Knob::Version, &VERSIONS));
    json!({"version": version, "namespace": namespace, "values": values(wish)})
}

fn revision(name: &str, namespace: &str, wish: &Wish) -> Value {
    let required = json!({"values": {"revision": name, "global": {"istioNamespace": namespace}}});
    istio::manifest("IstioRevision", name, with(mesh_spec(namespace, wish), required))
}

/// Puts each chart both into the repository and into the charts folder.
fn write_app_charts(t: &Scenario, repository: &mut Repository) {
    let common = COMMON.replace("$WORKLOAD", "Deployment");
    for name in CHART_NAMES {
        for (index, version) in VERSIONS.into_iter().enumerate() {
            let things = crd(t, "Thing", &["size", "colour", "shape"][..=index]).to_string();
            let files = [
                ("templates/common.yaml", common.as_str()),
                ("templates/sealed.yaml", include_str!("chart/sealed.yaml")),
                ("crds/things.yaml", &things),
            ];
            repository.add(name, version, &files);
            t.chart(name, version, &files);
        }
    }
}

/// The CRD is the same in each version, because no checkout can tell what other revisions have added to it.
fn write_mesh_charts(t: &Scenario) {
    let with_workload = |kind| ("templates/common.yaml", COMMON.replace("$WORKLOAD", kind));
    let tags = ("templates/revision-tags.yaml", include_str!("../../istio/charts/revision-tags.yaml").to_owned());
    for version in VERSIONS {
        istio::write_chart(t, "base", version, &istio::chart_files("base", VERSIONS[0]));
        istio::write_chart(t, "istiod", version, &[with_workload("Deployment"), tags.clone()]);
        istio::write_chart(t, "ztunnel", version, &[with_workload("DaemonSet")]);
        istio::write_chart(t, "cni", version, &[with_workload("DaemonSet")]);
    }
}
