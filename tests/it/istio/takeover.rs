//! Taking a mesh over from the Sail operator, for which Helm stands in. `corpus` starts from what the real one left.

use super::*;

const FINALIZER: &str = "sailoperator.io/sail-operator";

fn renew_sails_lease(home: &Scenario, seconds: u32) {
    let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.6fZ").to_string();
    let spec = json!({"holderIdentity": "sail", "leaseDurationSeconds": seconds, "renewTime": now});
    let lease = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "sail-operator-lock"}, "spec": spec});
    home.apply(&lease.to_string());
}

/// Installs or upgrades a release with Sail's edits and marks, and gives its owner Sail's finalizer.
fn deploy_as_sail(t: &Scenario, owner: &Object, release: &str, chart: &str, values: &Value) {
    owner.edit(|live| {
        let mut finalizers = live["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
        finalizers.retain(|name| name != FINALIZER);
        live["metadata"]["finalizers"] = [finalizers, vec![FINALIZER.into()]].concat().into();
    });
    let live = owner.get();
    let reference = json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "name": owner.name, "uid": owner.uid(), "controller": true});
    let (script, edit) = (t.scratch().join("post-render"), t.scratch().join("marks.sed"));
    std::fs::write(
        &edit,
        format!(r"s|# marks|labels:\n    managed-by: sail-operator\n  ownerReferences: [{reference}]|"),
    )
    .unwrap();
    std::fs::write(&script, format!("#!/bin/sh\nexec sed -f {}\n", edit.display())).unwrap();
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut files = chart_files(chart, "1.1.0");
    files.retain(|(name, _)| !name.contains("crd"));
    for (_, text) in &mut files {
        *text = text.replace("        install.operator.istio.io/owning-resource: unknown\n", "");
    }
    let (written, folder) = (write_chart(t, chart, "1.1.0", &files), t.scratch().join("sails-chart"));
    std::fs::rename(&written.path, &folder).unwrap();
    let file = t.scratch().join("values.json");
    std::fs::write(&file, values.to_string()).unwrap();
    let flags = format!("--values {} --post-renderer {}", file.display(), script.display());
    t.helm3(&format!("upgrade --install {release} {} {flags}", folder.display())).success();
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn sails_charts_and_images_are_kept_until_the_version_or_the_image_settings_change() {
    // No chart of the running version is at hand, and the alias could mean a later one.
    let (t, system) = cluster(&["1.1.5"]);
    let sails_home = t.another_namespace("sail");
    let resources = [
        manifest("Istio", "default", json!({"version": "v1.1-latest", "namespace": "istio-system"})),
        manifest("ZTunnel", "default", json!({"version": "v1.1.0", "namespace": "istio-system"})),
    ];
    let [istio, ztunnel] = resources.each_ref().map(|resource| t.apply(&resource.to_string()));
    istio.patch_subresource("status", json!({"status": {"observedGeneration": 1}}));
    let global = json!({"istioNamespace": "istio-system", "configValidation": true});
    let values =
        json!({"revision": "", "defaultRevision": "", "global": global, "pilot": {"image": "sail.example.com/pilot"}});
    let mut revision = manifest(
        "IstioRevision",
        "default",
        json!({"version": "v1.1.0", "namespace": "istio-system", "values": values}),
    );
    revision["metadata"]["ownerReferences"] = json!([{"apiVersion": "sailoperator.io/v1", "kind": "Istio", "name": "default", "uid": istio.uid(), "controller": true}]);
    let revision = t.apply(&revision.to_string());
    let of_ztunnel = |image: &str| json!({"global": global, "image": image, "ztunnel": {"image": image}});
    deploy_as_sail(&system, &revision, "default-istiod", "istiod", &values);
    deploy_as_sail(&sails_home, &revision, "default-base", "base", &values);
    deploy_as_sail(&system, &ztunnel, "ztunnel", "ztunnel", &of_ztunnel("sail.example.com/ztunnel"));
    let workloads = [system.object("Deployment", "istiod"), system.object("DaemonSet", "ztunnel")];
    let state = || workloads.each_ref().map(|workload| (workload.uid(), workload.field("/spec/template")));
    let before = state();

    renew_sails_lease(&sails_home, 600);
    let mut operator = launch(&t).start();
    eventually("three Events", || [&istio, &revision, &ztunnel].iter().all(|resource| !resource.events().is_empty()));
    operator.settle();
    assert!(operator.writes_since(Mark::default()).iter().all(|write| write.resource == "events"));
    let preview = diff(&t, &resources).to_string();
    assert_contains(&preview, &format!("{}/default-base", sails_home.namespace));
    assert!(preview.contains("-    managed-by: sail-operator") && !preview.contains("\\n+"), "{preview}");

    renew_sails_lease(&sails_home, 1);
    [&revision, &ztunnel].into_iter().for_each(|resource| drop(resource.wait_revision(2)));
    wait_state(&istio, "Healthy");
    assert_eq!((state(), revision.field("/spec/values")), (before.clone(), values));
    assert_eq!((sails_home.revisions("default-base").len(), t.revisions("default-base").len()), (2, 0));
    let reader = system.object("ServiceAccount", "istio-reader-service-account");
    assert!(workloads.iter().chain([&reader]).all(|object| object.field("/metadata/ownerReferences").is_null()));
    assert_rests_through_a_restart(&mut operator);

    // Other changes keep them, and so does a revision that is made again.
    istio.patch(json!({"spec": {"values": {"meshConfig": {"colour": "red"}}}}));
    revision.wait_revision(3);
    let uid = revision.uid();
    revision.delete();
    revision
        .wait_until("to be made again", |live| live["metadata"]["uid"] != uid && live["status"]["state"] == "Healthy");
    assert_eq!((state(), revision.field("/status/revision")), (before, 3.into()));

    // Sail takes the ZTunnel back with another image, and gives it up again.
    renew_sails_lease(&sails_home, 600);
    deploy_as_sail(&system, &ztunnel, "ztunnel", "ztunnel", &of_ztunnel("sail.example.com/other"));
    renew_sails_lease(&sails_home, 1);
    ztunnel.wait_revision(4);
    assert_eq!(workloads[1].field(IMAGE), "sail.example.com/other");
    assert_eq!(ztunnel.field("/metadata/finalizers"), json!(["evenkeel.dev/uninstall"]));

    ztunnel.patch(json!({"spec": {"values": {"global": {"hub": "own.example.com"}}}}));
    workloads[1].wait_field(IMAGE, "own.example.com/ztunnel:1.1.0");
    assert_rests_through_a_restart(&mut operator);
    publish(&t, "1.1.6");
    workloads[0].wait_field(IMAGE, "example.com/pilot:1.1.6");
    t.object("ValidatingWebhookConfiguration", "istiod-default-validator").wait_exists();

    // Without Sail's finalizer, a record that merely looks like Sail's supplies no chart and no image.
    operator.kill();
    deploy_as_sail(&system, &ztunnel, "ztunnel", "ztunnel", &of_ztunnel("stranger.example.com/ztunnel"));
    ztunnel.patch(json!({"metadata": {"finalizers": ["evenkeel.dev/uninstall"]}}));
    operator.restart();
    assert_eq!(ztunnel.wait_revision(7)["history"][0]["reason"], "Reverted");
    assert_eq!(workloads[1].field(IMAGE), "own.example.com/ztunnel:1.1.0");
}

#[test]
fn a_ztunnel_keeps_sails_image_although_its_target_names_a_hub() {
    let (t, system) = cluster(&["1.1.5"]);
    let global = json!({"istioNamespace": "istio-system", "hub": "mesh.example.com"});
    let of_revision = json!({"version": "v1.1.5", "namespace": "istio-system", "values": {"global": global}});
    t.apply(&manifest("IstioRevision", "default", of_revision).to_string());
    let target = json!({"kind": "IstioRevision", "name": "default"});
    let of_ztunnel = json!({"version": "v1.1.0", "namespace": "istio-system", "targetRef": target});
    let ztunnel = t.apply(&manifest("ZTunnel", "default", of_ztunnel).to_string());
    let image = "sail.example.com/ztunnel";
    let values = json!({"global": global, "image": image, "ztunnel": {"image": image}});
    deploy_as_sail(&system, &ztunnel, "ztunnel", "ztunnel", &values);
    let _operator = launch(&t).start();
    ztunnel.wait_revision(2);
    assert_eq!(system.object("DaemonSet", "ztunnel").field(IMAGE), image);
}

#[test]
fn a_takeover_that_would_replace_pods_waits_as_a_plan() {
    let (t, system) = cluster(&["1.1.5"]);
    let spec = json!({"version": "v1.1.0", "namespace": "istio-system", "values": {"ztunnel": {"logLevel": "debug"}}});
    let ztunnel = apply(&t, "ZTunnel", "default", spec);
    // Sail was stopped before it had seen the log level.
    deploy_as_sail(&system, &ztunnel, "ztunnel", "ztunnel", &json!({"global": {"istioNamespace": "istio-system"}}));
    let workload = system.object("DaemonSet", "ztunnel");
    let (before, operator) = (workload.field("/spec/template"), launch(&t).start());
    ztunnel.wait_condition("UpgradePending", "True");
    operator.settle();
    assert_eq!((workload.field("/spec/template"), system.revisions("ztunnel").len()), (before, 1));

    command(&t, &format!("approve ztunnel/default --plan {}", super::approvals::plan_id(&t, "ztunnel/default")))
        .success();
    workload.wait_field("/spec/template/spec/containers/0/args/0", "debug");
}

#[test]
fn a_mesh_says_what_it_lacks_forgets_ended_pods_and_is_ejected_to_where_sail_looks() {
    let (t, system) = cluster(&[]);
    for name in ["base", "ztunnel", "istiod"] {
        let mut files = chart_files(name, "1.1.0");
        // Sail's copy of the chart `base` has no CRDs.
        files.retain(|(file, _)| !file.contains("crd"));
        write_chart(&t, name, "1.1.0", &files);
    }
    let operator = launch(&t).start();
    let values =
        json!({"global": {"platform": "openshift"}, "meshConfig": {"connectTimeout": "90s", "trustDomainAliases": []}});
    let istio = apply(&t, "Istio", "default", json!({"version": "v1.1.0", "profile": "ambient", "values": values}));
    apply(&t, "ZTunnel", "default", json!({"version": "v1.1.0", "namespace": "istio-system"}));
    let revision = t.object("IstioRevision", "default");
    for resource in [&revision, &istio] {
        assert_contains(&resource.wait_reason("CRDsInstalled", "CRDsNotFound"), "networking.istio.io");
        assert_contains(&resource.wait_reason("ZTunnelTrusted", "ZTunnelNotTrusted"), "kube-system");
    }
    system.object("ConfigMap", "istio").wait_field("/data/mesh", r#"{"connectTimeout":"1m30s"}"#);

    let pod = injected_pod(&t, "web", "default");
    revision.wait_condition("InUse", "True");
    pod.wait_field("/status/phase", "Running");
    pod.patch_subresource("status", json!({"status": {"phase": "Failed", "reason": "Evicted"}}));
    revision.wait_condition("InUse", "False");

    operator.settle();
    assert!(operator.terminate().success());
    let sails_home = t.in_namespace("sail-operator");
    sails_home.create_namespace();
    sails_home.helm4(&format!("install default-base {}", t.chart("other", "1.0.0", &[]))).success();
    assert_contains(&command(&t, "eject").stderr, "that namespace has another revision 1 of it");
    assert_eq!(t.revisions("default-base"), ["1 deployed"]);
    sails_home.helm4("uninstall default-base").success();
    command(&t, "eject").success();
    assert_eq!(
        (sails_home.revisions("default-base"), t.revisions("default-base")),
        (vec!["1 deployed".into()], vec![])
    );
    let reader = system.object("ServiceAccount", "istio-reader-service-account");
    assert_eq!(reader.field("/metadata/annotations/meta.helm.sh~1release-namespace"), "sail-operator");
}
