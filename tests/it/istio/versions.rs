//! Resources that name no version.

use super::*;

const VERSION: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/version";

#[test]
fn without_a_version_a_mesh_stays_on_the_installed_one_even_if_its_crd_once_filled_in_latest() {
    let (t, system) = cluster(&["1.1.0"]);
    let cni_chart = |version| {
        t.chart("cni", version, &[("templates/cni.yaml", &SETTINGS.replace(".Values.colour", ".Chart.Version"))])
    };
    cni_chart("2.0.0");
    let (older_crd, canary) =
        (t.object("CustomResourceDefinition", "istios.sailoperator.io"), json!({"type": "RevisionBased"}));
    let set_default = |default: Value| {
        older_crd.edit(|live| live.pointer_mut(VERSION).unwrap()["default"] = default.clone());
        let probe = manifest("Istio", "probe", json!({}));
        eventually("the default", || {
            t.object("Istio", "probe").try_create(&probe).unwrap()["spec"]["version"] == default
        });
    };
    set_default("latest".into());
    let older = apply(&t, "Istio", "older", json!({"updateStrategy": canary}));
    set_default(Value::Null);
    let resources = [
        manifest("Istio", "mesh", json!({"updateStrategy": canary})),
        manifest("ZTunnel", "default", json!({"namespace": "istio-system"})),
        manifest("IstioCNI", "default", json!({"namespace": "istio-system"})),
    ];
    let [mesh, ztunnel, cni] = resources.each_ref().map(|resource| t.apply(&resource.to_string()));
    let mut operator = launch(&t).start();
    let releases = [t.object("IstioRevision", "older-latest"), t.object("IstioRevision", "mesh-latest"), ztunnel, cni];
    releases.iter().for_each(|release| drop(release.wait_revision(1)));
    let versions = || releases.each_ref().map(|release| release.field("/status/chartVersion"));
    let installed = ["1.1.0", "1.1.0", "1.1.0", "2.0.0"];
    assert_eq!((older.field("/spec/version"), mesh.field("/spec/version")), ("latest".into(), Value::Null));

    let before = t.scratch().join("before");
    run(std::process::Command::new("cp").arg("-r").arg(t.charts_dir()).arg(&before)).success();
    publish(&t, "1.2.0");
    cni_chart("2.1.0");
    operator.restart();
    operator.wait_leading();
    operator.settle();
    assert_eq!(versions(), installed);
    assert_eq!(diff(&t, &resources)["differs"], false);
    let (file, charts) = (t.scratch().join("resources.yaml"), t.charts_dir());
    let sides = format!("-f {0} --against {0} --charts-dir {1}", file.display(), charts.display());
    command(&t, &format!("diff --kinds {KINDS} {sides} --against-charts-dir {}", before.display())).success();

    // Neither a revision of another name nor a move to another namespace is a wish for another version.
    mesh.patch(json!({"spec": {"updateStrategy": {"type": "InPlace"}}}));
    assert_eq!(t.object("IstioRevision", "mesh").wait_revision(1)["chartVersion"], "1.1.0");
    releases[2].patch(json!({"spec": {"namespace": t.namespace}}));
    system.object("DaemonSet", "ztunnel").wait_gone();
    assert_eq!(releases[2].wait_revision(1)["chartVersion"], "1.1.0");

    // An Istio with a fault still passes its suspension on, and its successor adopts the release at the version that runs.
    let (revision, suspension) = (t.object("IstioRevision", "mesh"), json!({"evenkeel.dev/policy": "suspend: true"}));
    mesh.patch(json!({"metadata": {"annotations": suspension}, "spec": {"version": "v9.9.9"}}));
    revision.wait_field("/metadata/annotations/evenkeel.dev~1policy", r#"{"suspend":true}"#);
    mesh.delete();
    revision.wait_gone();
    assert_eq!(system.revisions("mesh-istiod"), ["1 deployed"]);
    apply(&t, "Istio", "mesh", json!({}));
    revision.wait_field("/spec/version", "v1.1.0");

    apply(&t, "Istio", "older", json!({"updateStrategy": canary, "version": "latest"}));
    releases[0].wait_field("/status/chartVersion", "1.2.0");
    releases[3].patch(json!({"spec": {"version": "latest"}}));
    releases[3].wait_field("/status/chartVersion", "2.1.0");
}
