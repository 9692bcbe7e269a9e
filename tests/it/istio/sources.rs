//! Where charts and images come from.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::support::server::{Server, file};

#[test]
fn a_new_istio_needs_only_its_charts_in_the_repository_or_the_folder() {
    let (t, system) = cluster(&[]);
    let (root, is_down) = (t.scratch().join("repository"), Arc::<AtomicBool>::default());
    let upload = |charts: &[ChartFolder]| {
        for chart in charts {
            t.helm4(&format!("package {chart} --destination {}", root.display())).success();
            std::fs::remove_dir_all(&chart.path).unwrap();
        }
        t.helm4(&format!("repo index {}", root.display())).success();
    };
    upload(&publish(&t, "1.1.0"));
    upload(&[t.chart("cni", "1.30.9", &[("templates/settings.yaml", SETTINGS)])]);
    let (served, down) = (root.clone(), is_down.clone());
    let server = Server::start(None, move |request| file(&served, request).filter(|_| !down.load(Ordering::SeqCst)));
    let properties = t.scratch().join("config.properties");
    std::fs::write(&properties, "images.v1_1_1.istiod=\"mirror.example.com/pilot:one\"\r\n").unwrap();
    let launch =
        launch(&t).flag("--istio-repository", &server.url).flag("--istio-config-file", properties.to_str().unwrap());
    let mut operator = launch.start();

    let istio = apply(&t, "Istio", "default", json!({"version": "v1.1-latest"}));
    let cni = apply(&t, "IstioCNI", "default", json!({"version": "v1.30.3", "namespace": "istio-system"}));
    let (revision, istiod) = (t.object("IstioRevision", "default"), system.object("Deployment", "istiod"));
    wait_state(&istio, "Healthy");
    assert_eq!([revision.field("/spec/version"), istiod.field(IMAGE)], ["v1.1.0", "example.com/pilot:1.1.0"]);
    assert!(t.object("CustomResourceDefinition", CRD).exists());
    cni.wait_revision(1);
    cni.patch(json!({"spec": {"version": "v1.30-latest"}}));
    assert_eq!(cni.wait_revision(2)["chartVersion"], "1.30.9");

    // A repository that is down moves no alias back to a bundled chart.
    is_down.store(true, Ordering::SeqCst);
    operator.restart();
    cni.wait_reason("Reconciling", "SourceUnavailable");
    revision.wait_reason("Reconciling", "SourceUnavailable");
    assert_eq!([cni.field("/status/revision"), revision.field("/status/revision")], [2, 1]);
    assert_eq!(istio.field("/status/state"), "Healthy");

    is_down.store(false, Ordering::SeqCst);
    upload(&publish(&t, "1.1.1"));
    operator.restart();
    revision.wait_revision(2);
    assert_eq!([revision.field("/spec/version"), istiod.field(IMAGE)], ["v1.1.1", "mirror.example.com/pilot:one"]);
    publish(&t, "1.1.2");
    istiod.wait_field(IMAGE, "example.com/pilot:1.1.2");

    istio.patch(json!({"spec": {"version": "v1.7.0"}}));
    let message = istio.wait_reason("Reconciled", "ReconcileError");
    ["1.1.1, 1.1.0", "1.1.2"].into_iter().for_each(|at_hand| assert_contains(&message, at_hand));
}

#[test]
fn a_malformed_image_or_a_missing_file_is_refused_at_the_start() {
    for (flag, complaint) in [
        ("--istio-image=v1.30.istiod=a", "not an exact version"),
        ("--istio-image=v1.30.3.pilot=a", "one of istiod, proxy, ztunnel, cni"),
        ("--istio-config-file=missing.properties", "missing.properties"),
    ] {
        assert_contains(&evenkeel(["run", flag]).failure(), complaint);
    }
}
