//! Plans, holds and our own commands, on HelmReleases.

use super::helm_release::*;
use super::*;

fn policy(release: &Object, yaml: &str) {
    release.patch(json!({"metadata": {"annotations": {"evenkeel.dev/policy": yaml}}}));
}

fn plan_id(t: &Scenario, release: &Object) -> String {
    wait_for(release, "UpgradePending", "Approval");
    t.evenkeel("why helmrelease/web -o json").json()["planId"].as_str().unwrap().into()
}

#[test]
fn an_upgrade_waits_for_its_approval_and_a_hold_lasts_until_it_is_resumed() {
    let mut flux = Flux::start();
    let t = flux.t.clone();
    let (web, settings) = (flux.release("web", json!({"values": {"colour": "red"}})), t.object("ConfigMap", "web"));
    wait_released(&web, 1);
    policy(&web, "upgrades: {approval: Manual}");
    web.patch(json!({"spec": {"values": {"colour": "green"}}}));
    let id = plan_id(&t, &web);
    assert_contains(&wait_for(&web, "Ready", "UpgradePending"), &id);
    let mark = flux.operator.settle();
    flux.operator.restart();
    flux.operator.wait_leading();
    flux.operator.settle();
    assert!(flux.operator.writes_since(mark).is_empty());
    assert_eq!((plan_id(&t, &web), settings.field("/data/colour")), (id.clone(), json!("red")));

    assert_contains(&t.evenkeel(&format!("approve helmrelease/web --plan {id}")).success(), "revision 2, ready");
    assert_eq!(settings.field("/data/colour"), "green");
    assert_eq!(t.evenkeel("why helmrelease/web -o json").json()["history"][0]["reason"], "ValuesChanged");
    assert_contains(&t.evenkeel("why helmrelease/web --revision 2").success(), "/data/colour");

    policy(&web, "{}");
    assert_contains(&t.evenkeel("rollback helmrelease/web --reason ugly").success(), "revision 3, ready; Held");
    assert_eq!(settings.field("/data/colour"), "red");
    assert_snapshots_fit(&t, &web);
    flux.cli("reconcile helmrelease web").success();
    t.evenkeel("reconcile helmrelease/web").success();
    assert_eq!(t.records("web").len(), 3);
    let listed = t.evenkeel("get").success();
    assert!(listed.contains("HelmRelease") && listed.contains("ugly") && listed.contains("1.0.0"), "{listed}");

    assert_contains(&t.evenkeel("resume helmrelease/web").success(), "revision 4, ready");
    assert!(settings.field("/data/colour") == "green" && condition(&web.get(), "Held").is_null());
    t.evenkeel("suspend helmrelease/web").success();
    assert_eq!(web.field("/spec/suspend"), true);
    t.evenkeel("resume helmrelease/web").success();

    t.evenkeel("eject helmrelease/web").success();
    web.delete();
    web.wait_gone();
    assert!(settings.exists() && t.records("web").len() == 4);
}

#[test]
fn the_whole_plan_is_in_an_annotation_for_just_as_long_as_it_is_pending() {
    const PLAN: &str = "/metadata/annotations/evenkeel.dev~1plan";
    let flux = Flux::start();
    let t = &flux.t;
    let web = flux.release("web", json!({"values": {"colour": "red"}}));
    wait_released(&web, 1);
    policy(&web, "upgrades: {approval: Manual}");
    let paint = |colour: &str| web.patch(json!({"spec": {"values": {"colour": colour}}}));
    let annotate = |text: &Value| web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/plan": text}}}));

    let mark = flux.operator.settle();
    paint("green");
    let id = plan_id(t, &web);
    let text = web.field(PLAN);
    let plan: Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
    assert_eq!([&plan["id"], &plan["changes"][0]["paths"]], [&json!(id), &json!(["/data/colour"])]);
    assert_eq!(t.evenkeel("get -o json").json()["releases"][0]["plan"], plan);
    assert_eq!(t.evenkeel("why web -o json").json()["plan"], plan);
    assert_contains(&t.evenkeel("why web").success(), "  ConfigMap/web changed\n    /data/colour\n");
    flux.operator.settle();
    let mut writes = Vec::from_iter(flux.operator.writes_since(mark).into_iter().map(|write| write.resource));
    writes.retain(|resource| resource.starts_with("helmreleases"));
    assert_eq!(writes, ["helmreleases", "helmreleases/status"]);

    // The annotation is put back, and neither its loss nor its return is a reason to render.
    let renders = flux.operator.renders();
    annotate(&Value::Null);
    web.wait_field(PLAN, text.clone());
    flux.operator.settle();
    assert_eq!(flux.operator.renders(), renders);

    t.evenkeel(&format!("approve web --plan {id}")).success();
    web.wait_field(PLAN, Value::Null);
    // A copy that someone has committed to Git is no plan, and isn't fought over.
    flux.operator.assert_still(|| annotate(&text));
    assert_contains(&t.evenkeel("approve web").failure(), "has no pending plan");

    paint("black");
    assert_ne!(plan_id(t, &web), id);
    t.evenkeel("eject web").success();
    assert_eq!(web.field(PLAN), Value::Null);
}

#[test]
fn nothing_is_uninstalled_without_the_approval_that_the_policy_asks_for() {
    let flux = Flux::start();
    let (t, web) = (&flux.t, flux.release("web", json!({})));
    wait_released(&web, 1);
    let uid = t.object("ConfigMap", "web").field("/metadata/uid");
    policy(&web, "upgrades: {approval: Manual}");

    web.patch(json!({"spec": {"releaseName": "renamed"}}));
    assert_contains(&wait_for(&web, "UpgradePending", "Approval"), "is uninstalled");
    web.patch(json!({"spec": {"releaseName": null}}));
    wait_released(&web, 1);

    publish(t, &flux.sources, "other", "2.0.0", &APP);
    let id = plan_id(t, &web);
    assert_eq!(t.object("ConfigMap", "web").field("/metadata/uid"), uid);
    web.patch(json!({"metadata": {"annotations": {"evenkeel.dev/approve": id}}}));
    web.wait_field("/status/history/0/chartName", "other");
    wait_released(&web, 1);
    assert_ne!(t.object("ConfigMap", "web").field("/metadata/uid"), uid);
}

#[test]
fn a_changed_lookup_is_a_plan_and_never_an_upgrade_by_itself() {
    let flux = Flux::start();
    let t = &flux.t;
    let input = t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: input}, data: {word: one}}");
    let copy = "{apiVersion: v1, kind: ConfigMap, metadata: {name: copy},
        data: {word: {{ (lookup \"v1\" \"ConfigMap\" .Release.Namespace \"input\").data.word }} }}";
    flux.publish("1.1.0", &[("templates/copy.yaml", copy)]);
    let web = flux.release("web", json!({}));
    wait_released(&web, 1);

    input.patch(json!({"data": {"word": "two"}}));
    let id = plan_id(t, &web);
    wait_released(&web, 1);
    t.evenkeel(&format!("approve helmrelease/web --plan {id}")).success();
    assert_eq!(t.object("ConfigMap", "copy").field("/data/word"), "two");
    assert!(condition(&web.get(), "UpgradePending").is_null());
}

#[test]
fn render_and_diff_resolve_the_sources_that_the_files_declare() {
    let flux = Flux::start();
    let (t, repository) = (&flux.t, Sources::start());
    let chart = |version: &str| {
        let labelled =
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {version: v{{ .Chart.Version }} }}";
        archive("app", version, &[("templates/settings.yaml", labelled)])
    };
    let entries = ["1.0.0", "2.0.0"].map(|version| {
        repository.files.lock().insert(format!("/app-{version}.tgz"), chart(version));
        json!({"name": "app", "version": version, "urls": [format!("app-{version}.tgz")]})
    });
    let index = json!({"apiVersion": "v1", "entries": {"app": entries}});
    repository.files.lock().insert("/index.yaml".into(), index.to_string().into());
    let checkout = |name: &str, kind: &str, version: &str| {
        let (file, url) = (t.scratch().join(format!("{name}.yaml")), &repository.server.url);
        let text = format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {{name: charts}}, spec: {{url: '{url}', interval: 1h}}}}\n---\n\
            {{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: web}}, spec: {{interval: 1h,
              chart: {{spec: {{chart: app, version: '{version}', sourceRef: {{kind: {kind}, name: charts}}}}}}}}}}"
        );
        std::fs::write(&file, text).unwrap();
        file.display().to_string()
    };
    let (old, new) = (checkout("old", "HelmRepository", "1.x"), checkout("new", "HelmRepository", "*"));
    let run = |arguments: String| t.evenkeel(&format!("{arguments} --kinds helmrelease"));
    assert_contains(&run(format!("render -f {old}")).success(), "v1.0.0");
    let offline = run(format!("diff -f {new} --against {old}"));
    assert!(offline.code == Some(1) && offline.stdout.contains("v2.0.0"), "{}{}", offline.stdout, offline.stderr);
    let from_git = run(format!("render -f {}", checkout("git", "GitRepository", "*")));
    assert_contains(&from_git.stderr, "give them with --source GitRepository/charts=DIR");

    t.kubectl(&format!("apply -f {old}")).success();
    flux.sources.publish(&t.object("HelmChart", &format!("{}-web", t.namespace)), "1.0.0", chart("1.0.0"));
    wait_released(&t.object("HelmRelease", "web"), 1);
    assert!(!repository.server.answered().is_empty());
    run(format!("diff -f {old}")).success();
    assert!(repository.server.answered().is_empty(), "an unchanged source is read from its artifact");
    let live = run(format!("diff -f {new}"));
    assert!(live.code == Some(1) && live.stdout.contains("v2.0.0"), "{}{}", live.stdout, live.stderr);
}

#[test]
fn a_fix_in_the_spec_ends_a_hold_and_a_rename_waits_for_whatever_would_hold_the_install_back() {
    let flux = Flux::start();
    let (t, web) = (&flux.t, flux.release("web", json!({})));
    wait_released(&web, 1);
    let (settings, paint) =
        (t.object("ConfigMap", "web"), |colour: &str| json!({"spec": {"values": {"colour": colour}}}));
    web.patch(paint("mud"));
    wait_released(&web, 2);
    t.evenkeel("rollback helmrelease/web --reason ugly").success();
    let rename = |name: Value| web.patch(json!({"spec": {"releaseName": name}}));
    rename("other".into());
    assert_contains(&wait_for(&web, "Stalled", "InvalidSpec"), "is held");
    rename(Value::Null);
    wait_released(&web, 3);
    web.patch(paint("red"));
    wait_released(&web, 4);
    assert_eq!(settings.field("/data/colour"), "red");

    policy(&web, "onFailure: Rollback");
    assert_contains(&wait_for(&web, "Stalled", "InvalidSpec"), "remediation");
    policy(&web, "suspend: true");
    rename("other".into());
    flux.operator.settle();
    web.patch(json!({"spec": {"dependsOn": [{"name": "database"}]}}));
    policy(&web, "{}");
    assert_contains(&wait_for(&web, "Ready", "DependencyNotReady"), "database");
    assert_eq!(t.revisions("web").len(), 4);
    flux.release("database", json!({}));
    t.object("ConfigMap", "other").wait_exists();
    assert!(!settings.exists());
}

#[test]
fn the_failing_rollback_hook_of_a_hold_gets_three_more_tries() {
    let flux = Flux::start();
    let (t, web) = (&flux.t, flux.release("web", json!({"values": {"hooks": {"pre-rollback": "fail"}}})));
    wait_released(&web, 1);
    web.patch(json!({"spec": {"values": {"colour": "mud"}}}));
    wait_released(&web, 2);
    let mark = flux.operator.mark();
    assert_ne!(t.evenkeel("rollback helmrelease/web --reason ugly").code, Some(0));
    assert_contains(&wait_for(&web, "Stalled", "RetriesExceeded"), "gave up after 4 tries");
    flux.operator.settle();
    let is_run = |request: &&Request| request.resource == "pods" && request.code == 201;
    assert_eq!(flux.operator.writes_since(mark).iter().filter(is_run).count(), 4);
    assert_eq!(web.field("/status/upgradeFailures"), Value::Null);
    assert_eq!(t.evenkeel("why helmrelease/web -o json").json()["hookLog"]["container"], "hook");
}
