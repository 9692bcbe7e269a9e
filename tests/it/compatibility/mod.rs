//! The operator takes up what version 0.1.0 stored, with no revision and no write, and can then upgrade it.
//!
//! `stored/` holds that state, one file to a release, as `record` took it from a real control plane. It stands for users'
//! clusters: when this test fails, mend the operator, and change neither those files nor `charts/`. `states` does the
//! same for plans, holds and the other states that later commits could store.

mod fixtures;
mod record;
mod states;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::*;

/// The namespace of the operator, and so of the pins.
const HOME: &str = "evenkeel";
/// The namespace of a tenant, whose releases act as a ServiceAccount.
const TENANT: &str = "shop";
/// The namespace of the release `targeted`, whose resource is in [`HOME`].
const TARGET: &str = "depot";
/// The namespace of IstioCNI's release.
const SYSTEM: &str = "istio-cni";

/// A release, and the last revision that it was stored with.
struct Case {
    name: &'static str,
    namespace: &'static str,
    revision: u64,
}

const CASES: [Case; 8] = [
    Case { name: "plain", namespace: TENANT, revision: 2 },
    Case { name: "random", namespace: TENANT, revision: 1 },
    Case { name: "looked-up", namespace: TENANT, revision: 2 },
    Case { name: "failed", namespace: TENANT, revision: 2 },
    Case { name: "rolled-back", namespace: TENANT, revision: 3 },
    Case { name: "adopted", namespace: TENANT, revision: 1 },
    Case { name: "targeted", namespace: TARGET, revision: 1 },
    Case { name: "istio-cni", namespace: SYSTEM, revision: 1 },
];

impl Case {
    fn resource(&self, t: &Scenario) -> Object {
        match self.namespace {
            SYSTEM => t.object("IstioCNI", "default"),
            TARGET => t.in_namespace(HOME).object("ChartRelease", self.name),
            namespace => t.in_namespace(namespace).object("ChartRelease", self.name),
        }
    }
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/compatibility").join(name)
}

/// Creates what belongs to no release, and returns the operator's launch.
fn prepare(t: &Scenario) -> Launch {
    for namespace in [HOME, TENANT, TARGET, SYSTEM] {
        t.in_namespace(namespace).create_namespace();
    }
    let tenant = t.in_namespace(TENANT);
    tenant.apply(include_str!("../../../examples/tenant.yaml"));
    tenant.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: someone-elses}, data: {region: north}}");
    tenant.apply("{apiVersion: v1, kind: Secret, metadata: {name: given}, stringData: {values.yaml: 'port: 8080'}}");
    // The controller manager fills the role `admin` with its rules some time after it has started.
    for kind in ["secrets", "deployments"] {
        let question = format!("auth can-i patch {kind} --as system:serviceaccount:{TENANT}:deployer");
        eventually("the tenant to have its rights", || tenant.kubectl(&question).code == Some(0));
    }
    t.in_namespace(HOME).operator().flag("--charts-dir", folder("charts").to_str().unwrap())
}

fn resource_versions(objects: &[Object]) -> BTreeMap<String, Value> {
    let entry =
        |object: &Object| (format!("{object} in {}", object.namespace), object.field("/metadata/resourceVersion"));
    objects.iter().map(entry).collect()
}

/// The release `failed` goes on applying its revision: first its ConfigMap, which is as wanted already and so keeps its
/// resource version, and then the Service that the server refuses.
fn is_retry(write: &Request) -> bool {
    write.verb == "patch"
        && write.name == "failed"
        && matches!((&*write.resource, write.code), ("configmaps", 200) | ("services", 422))
}

#[test]
fn what_version_0_1_0_stored_is_taken_up_without_a_write_and_then_upgraded() {
    let t = Scenario::private();
    let launch = prepare(&t);
    let planted = Vec::from_iter(CASES.iter().flat_map(|case| fixtures::plant(&t, case)));
    let versions = resource_versions(&planted);
    let tenant = t.in_namespace(TENANT);
    let password = |name| tenant.object("Secret", name).field("/data/password");
    let (kept, drawn) = (password("looked-up"), password("random"));

    let operator = launch.start();
    eventually("a pass over each resource", || {
        operator.metric("evenkeel_reconciles_total") >= CASES.len() as f64
            && operator.metric("evenkeel_queue_depth") == 0.0
    });
    operator.settle();
    let mut writes = operator.writes_since(Mark::default());
    writes.retain(|write| !is_retry(write));
    assert_eq!(Vec::from_iter(writes.iter().map(Request::to_string)), [""; 0]);
    assert_eq!(resource_versions(&planted), versions);

    // A repair shows that the operator trusts the stored manifest, and knows the object for the release's own.
    tenant.object("Secret", "random").delete();
    tenant.object("Secret", "random").wait_field("/data/password", drawn);

    for case in &CASES {
        upgrade(&t, case);
    }
    assert_eq!(password("looked-up"), kept);
    assert_eq!(tenant.object("Service", "plain").field("/spec/ports/0/port"), 8080);

    tenant.object("ConfigMap", "someone-elses").patch(json!({"data": {"region": "south"}}));
    assert_eq!(tenant.object("ChartRelease", "looked-up").wait_revision(4)["history"][0]["reason"], "LookupChanged");
    assert_eq!(tenant.object("ConfigMap", "looked-up").field("/data/region"), "south");
    assert_eq!(password("looked-up"), kept);
}

/// Changes the values, and expects one more revision on top of the stored history.
fn upgrade(t: &Scenario, case: &Case) {
    let (resource, home) = (case.resource(t), t.in_namespace(case.namespace));
    let (values, settings, field) = match case.namespace {
        SYSTEM => (json!({"cni": {"cniConfFileName": "green"}}), "istio-cni-config", "/data/CNI_CONF_NAME"),
        _ => (json!({"colour": "green", "port": null}), case.name, "/data/colour"),
    };
    let causes = |history: &Value| {
        Vec::from_iter(history.as_array().unwrap().iter().map(|entry| json!([entry["revision"], entry["reason"]])))
    };
    let settings = home.object("ConfigMap", settings);
    let (stored, uid, next) = (causes(&resource.field("/status/history")), settings.uid(), case.revision + 1);

    resource.patch(json!({"spec": {"values": values}}));
    let history = causes(&resource.wait_revision(next)["history"]);
    assert_eq!(history, [vec![json!([next, "SpecChanged"])], stored].concat(), "{resource}");
    assert_eq!(home.revisions(case.name).last(), Some(&format!("{next} deployed")), "{resource}");
    assert_eq!((settings.field(field), settings.uid()), ("green".into(), uid), "{resource}");
}
