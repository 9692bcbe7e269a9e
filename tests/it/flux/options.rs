//! The options of a HelmRelease that change what is rendered, which hooks run, or nothing at all.

use super::helm_release::*;
use super::*;
use crate::lifecycle::{crd, live, remove, settings};

const VALUES: &str = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {values: {{ toJson .Values | quote }}}
";

#[test]
fn preserved_values_are_those_that_helm_reuses_and_the_release_then_rests() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let chart = |defaults| [("templates/a.yaml", VALUES), ("values.yaml", defaults)];
    let (old, new) = (chart("{kept: old, inner: {c: 3}}"), chart("{kept: new, added: new}"));
    let (first, second) = (json!({"a": 1, "inner": {"b": 2}}), json!({"inner": {"d": 4}}));
    let by_helm = |command: &str, version, files: &[(&str, &str)], values: &Value| {
        let (folder, file) = (t.chart("app", version, files), t.scratch().join("values.json"));
        std::fs::write(&file, values.to_string()).unwrap();
        t.helm4(&format!("{command} {folder} --values {}", file.display())).success();
    };
    by_helm("install oracle", "1.0.0", &old, &first);
    by_helm("upgrade --reuse-values oracle", "2.0.0", &new, &second);

    flux.publish("1.0.0", &old);
    let spec = |values: &Value| json!({"upgrade": {"preserveValues": true}, "values": values});
    wait_released(&flux.release("web", spec(&first)), 1);
    flux.publish("2.0.0", &new);
    wait_released(&t.object("HelmRelease", "web"), 2);
    let web = flux.release("web", spec(&second));
    wait_released(&web, 3);
    let outcome = |name| [t.object("ConfigMap", name).field("/data"), t.records(name).pop().unwrap()["config"].clone()];
    assert_eq!(outcome("web"), outcome("oracle"));

    // A value that the spec drops stays, and a null removes it.
    wait_released(&flux.release("web", spec(&json!({}))), 3);
    t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: nulls}, data: {values.yaml: 'kept: null'}}");
    web.patch(json!({"spec": {"valuesFrom": [{"kind": "ConfigMap", "name": "nulls"}]}}));
    wait_released(&web, 4);
    assert_eq!(t.object("ConfigMap", "web").field("/data/values"), r#"{"a":1,"inner":{"b":2,"c":3,"d":4}}"#);
    let mark = flux.operator.settle();
    flux.operator.restart();
    flux.operator.wait_leading();
    flux.operator.assert_no_writes_since(mark);

    web.patch(json!({"spec": {"upgrade": null, "valuesFrom": null}}));
    wait_released(&web, 5);
    assert_eq!(t.object("ConfigMap", "web").field("/data/values"), r#"{"added":"new","kept":"new"}"#);

    // A chart of another name is installed anew, so its plan has nothing of the old one.
    let policy = json!({"annotations": {"evenkeel.dev/policy": "upgrades: {approval: Manual}"}});
    web.patch(json!({"metadata": policy, "spec": {"upgrade": {"preserveValues": true}}}));
    wait_released(&web, 5);
    publish(
        &t,
        &flux.sources,
        "other",
        "1.0.0",
        &[("templates/a.yaml", "{{ if .Values.kept }}{{ fail \"old\" }}{{ end }}")],
    );
    wait_for(&web, "UpgradePending", "Approval");
}

#[test]
fn patches_and_common_metadata_reach_objects_and_hooks_and_their_change_is_an_upgrade() {
    let flux = Flux::start();
    let t = &flux.t;
    let patch = json!({"target": {"kind": "ConfigMap"}, "patch": "[{op: add, path: /data/size, value: large}]"});
    let renderers = |tag| json!([{"kustomize": {"patches": [patch], "images": [{"name": "app|hook", "newTag": tag}]}}]);
    let values = json!({"hooks": {"pre-install": "succeed"}});
    let web = flux.release("web", json!({"postRenderers": renderers("1"), "values": values}));
    let first = wait_released(&web, 1);
    let workload = t.object("Deployment", "web");
    let image = || workload.field("/spec/template/spec/containers/0/image");
    assert_eq!([t.object("ConfigMap", "web").field("/data/size"), image()], ["large", "app:1"]);
    assert_eq!(t.object("Pod", "web-pre-install").field("/spec/containers/0/image"), "hook:1");

    web.patch(json!({"spec": {"postRenderers": renderers("2")}}));
    assert_ne!(wait_released(&web, 2)["observedPostRenderersDigest"], first["observedPostRenderersDigest"]);
    assert_eq!(image(), "app:2");
    web.patch(json!({"spec": {"postRenderers": null, "commonMetadata": {"labels": {"team": "shop"}}}}));
    let last = wait_released(&web, 3);
    assert!(last["observedPostRenderersDigest"].is_null() && last["observedCommonMetadataDigest"].is_string());
    assert_eq!([image(), workload.field("/metadata/labels/team")], ["app", "shop"]);
    assert!(workload.field("/spec/template/metadata/labels/team").is_null());
    flux.operator.assert_still(|| web.poke());
}

#[test]
fn a_remediation_says_for_itself_whether_failed_tests_count_and_filters_choose_the_tests() {
    let flux = Flux::start();
    let with = |name, test: Value, ignores: bool| {
        let install = json!({"remediation": {"ignoreTestFailures": ignores}});
        flux.release(name, json!({"test": test, "install": install, "values": {"hooks": {"test": "fail"}}}))
    };
    let lax = with("lax", json!({"enable": true}), true);
    let strict = with("strict", json!({"enable": true, "ignoreFailures": true}), false);
    let excluding = with("out", json!({"enable": true, "filters": [{"name": "out-test", "exclude": true}]}), false);
    let including = with("in", json!({"enable": true, "filters": [{"name": "another"}]}), false);

    // As in Flux, only `test.ignoreFailures` keeps a failed test out of `Ready`.
    wait_for(&lax, "Ready", "TestFailed");
    assert_eq!([lax.field("/status/installFailures"), lax.condition("Stalled")], [Value::Null, Value::Null]);
    wait_for(&strict, "Stalled", "RetriesExceeded");
    assert_eq!(
        [strict.condition("Ready")["reason"].clone(), strict.field("/status/installFailures")],
        [json!("InstallSucceeded"), json!(1)]
    );
    for (release, pod) in [(&excluding, "out-test"), (&including, "in-test")] {
        wait_for(release, "Ready", "TestSucceeded");
        assert!(!flux.t.object("Pod", pod).exists());
    }
}

#[test]
fn a_rollback_has_options_of_its_own_and_retries_may_be_endless() {
    let flux = Flux::start();
    let t = &flux.t;
    let values = json!({"hooks": {"pre-rollback": "fail"}});
    let upgrade = json!({"remediation": {"remediateLastFailure": true}});
    let spec = |rollback| json!({"values": values, "upgrade": upgrade, "rollback": rollback});
    let (hooked, bare) =
        (flux.release("hooked", spec(json!({}))), flux.release("bare", spec(json!({"disableHooks": true}))));
    let install = json!({"remediation": {"retries": -1}});
    let endless = flux.release("endless", json!({"install": install, "values": {"hooks": {"pre-install": "fail"}}}));
    for release in [&hooked, &bare] {
        wait_released(release, 1);
        release.patch(json!({"spec": {"values": {"hooks": {"post-upgrade": "fail"}}}}));
    }
    wait_for(&hooked, "Remediated", "RollbackFailed");
    wait_for(&bare, "Remediated", "RollbackSucceeded");
    assert_eq!(t.revisions("bare"), ["1 superseded", "2 failed", "3 deployed"]);
    endless.wait_until("a third try", |resource| resource["status"]["installFailures"].as_u64() >= Some(3));
    assert!(endless.condition("Stalled").is_null());
}

#[test]
fn a_field_that_is_passed_over_is_warned_of_unless_it_has_no_effect_in_flux_either() {
    let flux = Flux::start();
    let t = &flux.t;
    let warnings = |release: &Object| {
        let events = release.events().into_iter().filter(|event| event["reason"] == "FieldNotHonoured");
        Vec::from_iter(events.map(|event| [event["type"].clone(), event["message"].clone()]))
    };
    let loud = flux.release(
        "loud",
        json!({
            "install": {"serverSideApply": false, "disableOpenAPIValidation": true},
            "upgrade": {"serverSideApply": "disabled", "force": true},
            "waitStrategy": {"name": "legacy"}, "persistentClient": false,
        }),
    );
    wait_released(&loud, 1);
    flux.operator.assert_still(|| loud.poke());
    let message =
        "these fields have no effect in Evenkeel: install.disableOpenAPIValidation, upgrade.force, persistentClient";
    assert_eq!(warnings(&loud), [["Warning", message]]);
    remove(&loud);

    let [kept, skipped] = ["Kept", "Skipped"].map(|kind| crd(t, kind, &[]));
    let cases = [
        ("quiet", kept, json!({"skipCRDs": true, "replace": true, "serverSideApply": true}), true),
        ("skipping", skipped, json!({"crds": "Skip"}), false),
    ];
    for (index, (name, crd, install, is_installed)) in cases.into_iter().enumerate() {
        flux.publish(&format!("2.0.{index}"), &[("crds/a.yaml", &format!("{crd}\n---\n{}", settings("red")))]);
        let release = flux.release(name, json!({"install": install, "rollback": {"recreate": true}}));
        wait_released(&release, 1);
        assert_eq!((live(t, &crd).exists(), warnings(&release).len()), (is_installed, 0));
        assert!(!t.object("ConfigMap", "settings").exists(), "only CRDs count under crds/");
        remove(&release);
    }
}

/// The test plays kustomize-controller, by writing a Kustomization's inventory.
#[test]
fn flux_tree_lists_a_releases_objects_and_crds() {
    let flux = Flux::start();
    let (t, crd) = (&flux.t, crd(&flux.t, "Leaf", &[]));
    flux.publish("2.0.0", &[APP[0], APP[1], ("crds/a.yaml", &crd.to_string())]);
    // `flux tree` looks for CRDs only if the spec has a policy for them.
    wait_released(&flux.release("web", json!({"install": {"crds": "Create"}})), 1);
    let apps = t.apply(
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
          spec: {interval: 1h, prune: false, sourceRef: {kind: GitRepository, name: any}}}",
    );
    let entry = json!({"id": format!("{}_web_helm.toolkit.fluxcd.io_HelmRelease", t.namespace), "v": "v2"});
    apps.patch_subresource("status", json!({"status": {"inventory": {"entries": [entry]}}}));
    let tree = flux.cli("tree kustomization apps").success();
    for line in ["ConfigMap/$NS/web", "Deployment/$NS/web", "CustomResourceDefinition/leafs.$NS.example.com"] {
        assert_contains(&tree, &line.replace("$NS", &t.namespace));
    }
}
