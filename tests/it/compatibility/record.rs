//! Has a released operator make the state that `stored/` holds. The files there come from commit cfc188f:
//!
//! ```sh
//! EVENKEEL_RELEASED=/path/to/evenkeel cargo test --test it compatibility::record -- --ignored
//! ```

use std::path::PathBuf;
use std::process::Command;

use super::{CASES, HOME, SYSTEM, TARGET, TENANT, fixtures, folder, prepare};
use crate::support::*;

#[test]
#[ignore = "rewrites the fixtures, with the released binary that EVENKEEL_RELEASED names"]
fn record_what_a_released_operator_stores() {
    let released = PathBuf::from(std::env::var_os("EVENKEEL_RELEASED").expect("EVENKEEL_RELEASED names a binary"));
    let t = Scenario::without_crds();
    t.apply(&run(Command::new(&released).arg("crds")).success());
    let operator = prepare(&t).program(&released).start();
    make_tenants_releases(&t.in_namespace(TENANT));
    t.in_namespace(HOME)
        .release("targeted", json!({"chart": {"name": "plain"}, "targetNamespace": TARGET}))
        .wait_revision(1);
    let spec = json!({"namespace": SYSTEM, "version": "v1.30.3"});
    let cni =
        json!({"apiVersion": "sailoperator.io/v1", "kind": "IstioCNI", "metadata": {"name": "default"}, "spec": spec});
    t.apply(&cni.to_string()).wait_revision(1);
    operator.settle();
    operator.terminate();

    for case in &CASES {
        fixtures::save(&t, case);
    }
}

fn make_tenants_releases(t: &Scenario) {
    let install = |name: &str, chart: &str, mut spec: Value| {
        (spec["chart"], spec["serviceAccountName"]) = (json!({"name": chart}), "deployer".into());
        let release = t.release(name, spec);
        release.wait_revision(1);
        release
    };
    let (recolour, spoil) =
        (json!({"spec": {"values": {"colour": "red"}}}), json!({"spec": {"values": {"colour": "red", "port": 99999}}}));

    let plain = json!({"values": {"workload": true}, "valuesFrom": [{"kind": "Secret", "name": "given"}]});
    for release in [install("plain", "plain", plain), install("looked-up", "lookups", json!({}))] {
        release.patch(recolour.clone());
        release.wait_revision(2);
    }
    install("random", "random", json!({}));

    for (name, on_failure, reason) in [("failed", "Retry", "Rejected"), ("rolled-back", "Rollback", "RolledBack")] {
        let release = install(name, "plain", json!({"onFailure": on_failure}));
        release.patch(spoil.clone());
        release.wait_reason("Stalled", reason);
    }

    t.helm4(&format!("install adopted {}/plain", folder("charts").display())).success();
    install("adopted", "plain", json!({"adoptionPolicy": "Release"}));
}
