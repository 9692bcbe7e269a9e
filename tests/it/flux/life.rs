//! A HelmRelease's chart, values, names, dependencies and identity, and the `flux` command.

use super::helm_release::*;
use super::*;

#[test]
fn a_chart_template_is_installed_upgraded_left_at_rest_and_removed() {
    let Receiver { server: receiver, posted } = Receiver::start();
    let mut flux = Flux::on(scenario(), |launch| launch.flag("--events-addr", &receiver.url));
    let t = flux.t.clone();
    let source = json!({"kind": "GitRepository", "name": "repo"});
    let template = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"chart": "./app", "sourceRef": source, "valuesFiles": ["v"]}});
    let web = flux.release("web", json!({"chart": template, "values": {"hooks": {"post-upgrade": "succeed"}}}));
    wait_for(&web, "Ready", "SourceNotReady");
    let chart = t.object("HelmChart", &format!("{}-web", t.namespace));
    assert_eq!([chart.field("/spec/sourceRef"), chart.field("/metadata/labels/a")], [source, json!("b")]);
    assert_eq!(web.field("/status/helmChart"), format!("{0}/{0}-web", t.namespace));

    flux.sources.publish(&chart, "1.0.0", archive("app", "1.0.0", &APP));
    let status = wait_released(&web, 1);
    let requests = flux.operator.requests_since(Mark::default());
    let is_search_for_pins = |request: &&Request| request.verb == "list" && request.uri.contains("evenkeel.dev%2Fpin");
    assert_eq!(requests.iter().filter(is_search_for_pins).count(), 0, "a new resource has no pin under another name");
    let message = format!("Helm install succeeded for release {}/web.v1 with chart app@1.0.0", t.namespace);
    assert_eq!(web.condition("Ready")["message"], message);
    assert_eq!(
        status["inventory"]["entries"][1],
        json!({"id": format!("{}_web_apps_Deployment", t.namespace), "v": "v1"})
    );
    assert_eq!(t.object("ConfigMap", "web").field("/metadata/labels/helm.toolkit.fluxcd.io~1name"), "web");
    assert_snapshots_fit(&t, &web);

    // A new version is an upgrade although no object changes, and new content under the same version is none.
    web.patch(json!({"spec": {"chart": {"spec": {"valuesFiles": null}}}}));
    chart.wait_field("/spec/valuesFiles", Value::Null);
    flux.sources.publish(&chart, "1.1.0", archive("app", "1.1.0", &APP));
    assert_eq!(wait_released(&web, 2)["history"][1]["status"], "superseded");
    assert_snapshots_fit(&t, &web);
    let mark = flux.operator.settle();
    flux.sources.publish(&chart, "1.1.0", archive("app", "1.1.0", &APP[..1]));
    t.object("ConfigMap", "web").patch(json!({"data": {"colour": "drifted"}}));
    flux.operator.settle();
    flux.operator.restart();
    flux.operator.wait_leading();
    flux.operator.settle();
    let writes = flux.operator.writes_since(mark);
    assert!(writes.is_empty(), "{writes:?}");
    assert_contains(
        &flux.operator.http_get("/metrics").1,
        "gotk_reconcile_duration_seconds_count{kind=\"HelmRelease\"",
    );

    web.delete();
    web.wait_gone();
    assert!(!chart.exists() && !t.object("Deployment", "web").exists() && t.list("Secret", "").is_empty());
    eventually("three notifications", || posted.lock().len() >= 3);
    let posted = posted.lock();
    let reasons = Vec::from_iter(posted.iter().map(|event| event["reason"].as_str().unwrap()));
    assert_eq!(reasons, ["InstallSucceeded", "UpgradeSucceeded", "UninstallSucceeded"]);
    assert_eq!(posted[1]["metadata"]["helm.toolkit.fluxcd.io/revision"], "1.1.0");
    assert_eq!([&posted[1]["severity"], &posted[1]["involvedObject"]["name"]], ["info", "web"]);
}

#[test]
fn a_request_to_force_stays_open_during_a_suspension() {
    let flux = Flux::start();
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    let annotations = json!({"reconcile.fluxcd.io/requestedAt": "now", "reconcile.fluxcd.io/forceAt": "now"});
    web.patch(json!({"metadata": {"annotations": annotations}, "spec": {"suspend": true}}));
    web.wait_field("/status/lastHandledReconcileAt", "now");
    assert_eq!(web.field("/status/lastHandledForceAt"), Value::Null);
    web.patch(json!({"spec": {"suspend": false}}));
    assert_eq!(wait_released(&web, 2)["lastHandledForceAt"], "now");
}

#[test]
fn the_flux_command_works() {
    let flux = Flux::start();
    let (t, web) = (&flux.t, flux.release("web", json!({})));
    wait_released(&web, 1);
    assert_contains(&flux.cli("get helmreleases").success(), "Helm install succeeded");
    flux.cli("reconcile helmrelease web").success();
    assert_eq!(t.revisions("web"), ["1 deployed"]);
    flux.cli("reconcile helmrelease web --force").success();
    wait_released(&web, 2);

    flux.cli("suspend helmrelease web").success();
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_field("/status/observedGeneration", web.field("/metadata/generation"));
    assert_eq!(t.revisions("web").len(), 2);
    flux.cli("resume helmrelease web").success();
    assert_eq!(t.object("ConfigMap", "web").field("/data/colour"), "red");
    assert_contains(&flux.cli("trace deployment web").success(), "HelmRelease:");
    assert_contains(&flux.cli("events").success(), "UpgradeSucceeded");

    web.patch(json!({"spec": {"values": {"hooks": {"pre-upgrade": "fail"}}}}));
    wait_for(&web, "Stalled", "RetriesExceeded");
    let first_run = t.object("Pod", "web-pre-upgrade").uid();
    flux.cli("reconcile helmrelease web").failure();
    assert_eq!(t.object("Pod", "web-pre-upgrade").uid(), first_run);
    flux.cli("reconcile helmrelease web --reset").failure();
    assert_ne!(t.object("Pod", "web-pre-upgrade").uid(), first_run);
    flux.operator.assert_still(|| web.poke());
}

#[test]
fn values_follow_fluxs_rules_and_their_change_is_an_upgrade_at_once() {
    let flux = Flux::start();
    let t = &flux.t;
    let from = json!([
        {"kind": "ConfigMap", "name": "given"},
        {"kind": "Secret", "name": "absent", "optional": true},
        {"kind": "ConfigMap", "name": "given", "valuesKey": "size", "targetPath": "inner.size"},
    ]);
    let web = flux.release("web", json!({"valuesFrom": from, "values": {"inner": {"size": 1}}}));
    assert_contains(&wait_for(&web, "Ready", "ValuesError"), "given");
    let given = t.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: given}, data: {values.yaml: 'colour: red', size: '2'}}",
    );
    let digest = format!("sha256:{}", hex::encode(Sha256::digest("colour: red\ninner:\n  size: 2\n")));
    assert_eq!(wait_released(&web, 1)["history"][0]["configDigest"], digest);
    given.patch(json!({"data": {"size": "'3'"}}));
    wait_released(&web, 2);
    assert_eq!(t.records("web")[1]["config"], json!({"colour": "red", "inner": {"size": "3"}}));
}

#[test]
fn a_new_name_namespace_or_chart_reinstalls_once_the_replacement_renders() {
    let t = scenario();
    let target = t.another_namespace("target");
    let flux = Flux::on(t.clone(), |launch| launch);
    let web = flux.release("web", json!({"values": {"hooks": {"pre-delete": "succeed"}}}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"targetNamespace": target.namespace, "values": {"hooks": 7}}}));
    wait_for(&web, "Ready", "UpgradeFailed");
    assert_eq!(t.revisions("web"), ["1 deployed"]);

    web.patch(json!({"spec": {"values": null}}));
    let name = format!("{}-web", target.namespace);
    assert_eq!(wait_released(&web, 1)["history"][0]["name"], name);
    assert!(t.object("Pod", "web-pre-delete").exists() && !t.object("ConfigMap", "web").exists());
    assert_eq!((t.revisions("web").len(), t.revisions(&name).len()), (0, 1));

    web.patch(json!({"spec": {"targetNamespace": null, "releaseName": name}}));
    assert_eq!(wait_released(&web, 1)["history"][0]["namespace"], t.namespace);
    assert!(!target.object("ConfigMap", &name).exists());

    let settings = t.object("ConfigMap", &name);
    let before = settings.uid();
    publish(&t, &flux.sources, "other", "1.0.0", &APP);
    web.wait_field("/status/history/0/chartName", "other");
    wait_released(&web, 1);
    assert_ne!(settings.uid(), before);
    flux.operator.assert_still(|| web.poke());
}

#[test]
fn a_new_name_takes_over_what_an_earlier_revision_has_left_behind() {
    let flux = Flux::start();
    let kept = "{{ if not .Values.drops }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
{{ end }}";
    flux.publish("1.1.0", &[APP[0], ("templates/kept.yaml", kept)]);
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"drops": true}}}));
    wait_released(&web, 2);
    web.patch(json!({"spec": {"releaseName": "shop", "values": null}}));
    flux.t.object("ConfigMap", "kept").wait_field("/metadata/annotations/meta.helm.sh~1release-name", "shop");
}

#[test]
fn dependencies_are_awaited_by_readiness_or_by_an_expression() {
    let flux = Flux::start();
    let plain = flux.release("plain", json!({"dependsOn": [{"name": "base"}]}));
    let expression = "dep.spec.values.colour == self.spec.values.colour";
    let picky = flux.release(
        "picky",
        json!({"dependsOn": [{"name": "base", "readyExpr": expression}], "values": {"colour": "red"}}),
    );
    wait_for(&plain, "Ready", "DependencyNotReady");
    let base = flux.release("base", json!({"values": {"colour": "blue"}}));
    wait_released(&plain, 1);
    assert_contains(&wait_for(&picky, "Ready", "DependencyNotReady"), "readyExpr");
    base.patch(json!({"spec": {"values": {"colour": "red"}}}));
    wait_released(&picky, 1);
    picky.patch(json!({"spec": {"dependsOn": [{"name": "base", "readyExpr": "dep.("}]}}));
    wait_for(&picky, "Stalled", "InvalidCELExpression");
}

#[test]
fn drift_is_reported_or_repaired_as_asked() {
    let flux = Flux::start();
    let web = flux.release("web", json!({"driftDetection": {"mode": "warn"}}));
    wait_released(&web, 1);
    let (settings, workload) = (flux.t.object("ConfigMap", "web"), flux.t.object("Deployment", "web"));
    settings.patch(json!({"data": {"colour": "green"}}));
    assert_contains(&wait_for(&web, "Drifted", "DriftDetected"), "ConfigMap/web");

    let ignore = json!([{"paths": ["/data/colour"], "target": {"kind": "Config.*"}}]);
    web.patch(json!({"spec": {"driftDetection": {"mode": "enabled", "ignore": ignore}}}));
    wait_for(&web, "Drifted", "NoDriftDetected");
    workload.delete();
    eventually("a repair", || event_reasons(&web).contains(&"DriftCorrected".into()));
    assert!(workload.exists());
    assert_eq!(settings.field("/data/colour"), "green");

    web.patch(json!({"spec": {"values": {"colour": "red"}, "driftDetection": {"ignore": null}}}));
    wait_released(&web, 2);
    let exempt = json!({"annotations": {"helm.toolkit.fluxcd.io/driftDetection": "disabled"}});
    flux.operator.assert_still(|| settings.patch(json!({"metadata": exempt, "data": {"colour": "green"}})));
}

#[test]
fn what_is_not_allowed_or_not_supported_stalls_and_touches_nothing() {
    let t = scenario();
    let tenant = t.another_namespace("tenant");
    let flux = Flux::on(t.clone(), |launch| launch.flag("--no-cross-namespace-refs", "true"));
    let source = json!({"kind": "HelmRepository", "name": "any", "namespace": t.namespace});
    let across = helm_release(&tenant, "across", json!({"chart": {"spec": {"chart": "app", "sourceRef": source}}}));
    wait_for(&across, "Stalled", "AccessDenied");
    let cloud = flux.release("cloud", json!({"kubeConfig": {"configMapRef": {"name": "cloud"}}}));
    assert_contains(&wait_for(&cloud, "Stalled", "UnsupportedField"), "kubeConfig.configMapRef");
    publish(&tenant, &flux.sources, "app", "1.0.0", &APP);
    let untrusted = helm_release(&tenant, "untrusted", json!({}));
    assert_contains(&wait_for(&untrusted, "Ready", "InstallFailed"), "default");
    assert_eq!((t.list("HelmChart", "").len(), t.list("Secret", "").len(), tenant.list("Secret", "").len()), (1, 0, 0));
}

#[test]
fn with_a_kubeconfig_the_account_acts_in_that_cluster() {
    let flux = Flux::start();
    let t = &flux.t;
    store_kubeconfig(t, t, |_| {});
    let web =
        flux.release("web", json!({"kubeConfig": {"secretRef": {"name": "remote"}}, "serviceAccountName": "deployer"}));
    assert_contains(&wait_for(&web, "Ready", "InstallFailed"), "deployer");
    t.kubectl(&format!(
        "create rolebinding edit --clusterrole cluster-admin --serviceaccount {}:deployer",
        t.namespace
    ))
    .success();
    wait_released(&web, 1);
    web.delete();
    web.wait_gone();
    assert!(t.revisions("web").is_empty());
}
