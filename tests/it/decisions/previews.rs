//! What `diff`, `render`, a plan and status show is what will happen.

use super::effects::{Shown, done_since, has_warning, names};
use super::files::{Diff, Repository, helm_release_file, offline};
use super::plans::{require_approval, wait_plan};
use crate::flux::helm_release::{launch, publish, wait_released};
use crate::flux::{Sources, scenario};
use crate::lifecycle::{OBJECTS, config_map, crd, hook, settings, workload};
use crate::support::*;
use crate::upgrades::approve;

const MIGRATION: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook-migrate, annotations: {helm.sh/hook: pre-upgrade}}}";

fn files(repository: &Repository, chart: &str, spec: Value) -> Vec<Value> {
    [repository.sources(chart, "1.0.0"), vec![helm_release_file(spec)]].concat()
}

#[test]
fn a_chart_of_another_name_is_shown_as_an_uninstall_with_all_that_goes() {
    let (t, mut repository) = (scenario(), Repository::start());
    let extra = config_map("only-old", json!({})).to_string();
    repository.add("app", "1.0.0", &[("templates/objects.yaml", OBJECTS), ("templates/extra.yaml", &extra)]);
    repository.add("other", "1.0.0", &[("templates/objects.yaml", OBJECTS)]);
    let mut objects = vec![settings("blue"), workload("Deployment", "app", "one")];
    for event in ["pre-install", "pre-upgrade", "pre-delete", "post-delete"] {
        objects.push(hook(event, config_map(&format!("hook-{event}"), json!({}))));
    }
    let [old, new] = ["app", "other"].map(|chart| files(&repository, chart, json!({"values": {"objects": objects}})));
    let operator = launch(&t).start();
    repository.apply(&t, &[], &old).unwrap();
    let web = t.object("HelmRelease", "web");
    wait_released(&web, 1);
    require_approval(&web);
    let mark = operator.settle();

    let (offline, live) = (Diff::against(&t, &new, &old), Diff::with_cluster(&t, &new));
    assert_eq!([offline.code, live.code], [Some(1); 2], "{offline:#?}\n{live:#?}");
    repository.apply(&t, &old, &new).unwrap();
    let plan = wait_plan(&t, &web, "Approval");
    let release = format!("{}/web", t.namespace);
    for shown in [&offline.release, &live.release, &plan] {
        let effects = Shown::of(shown);
        assert_eq!(shown["reason"], "Installed", "{shown:#}");
        assert_eq!(shown["uninstalls"], json!([release]), "{shown:#}");
        assert_eq!(effects.removed, names(["ConfigMap/only-old", "ConfigMap/settings", "Deployment/app"]));
        assert_eq!(effects.added, names(["ConfigMap/settings", "Deployment/app"]));
        let hooks = ["pre-delete", "post-delete", "pre-install"].map(|event| format!("ConfigMap/hook-{event}"));
        assert_eq!(effects.hooks, hooks);
        assert!(has_warning(shown, &format!("the release {release} is uninstalled")), "{shown:#}");
    }
    assert!(done_since(&operator, mark).is_nothing());

    approve(&web, &plan);
    web.wait_field("/status/history/0/chartName", "other");
    wait_released(&web, 1);
    done_since(&operator, mark).assert_is(&Shown::of(&plan));
}

/// Installs a chart that has `hooks`, and changes the spec. Both diffs must show a revision with the `expected` hooks,
/// and the operator must make just that.
#[track_caller]
fn assert_upgrade_runs(hooks: &str, spec: Value, expected: &[&str]) {
    let (t, mut repository) = (scenario(), Repository::start());
    repository.add("app", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/hooks.yaml", hooks)]);
    let (old, new) = (files(&repository, "app", json!({})), files(&repository, "app", spec));
    let operator = launch(&t).start();
    repository.apply(&t, &[], &old).unwrap();
    let web = t.object("HelmRelease", "web");
    wait_released(&web, 1);

    let (offline, live) = (Diff::against(&t, &new, &old), Diff::with_cluster(&t, &new));
    let mark = operator.settle();
    repository.apply(&t, &old, &new).unwrap();
    wait_released(&web, 2);
    let done = done_since(&operator, mark);
    assert_eq!(done.hooks, expected);
    for diff in [&live, &offline] {
        assert!(diff.code == Some(1) && diff.release["reason"].is_string(), "no revision is shown: {diff:#?}");
        done.assert_is(&Shown::of(&diff.release));
    }
    assert_eq!(offline.release["reason"], live.release["reason"]);
}

#[test]
fn an_unused_value_is_shown_as_a_revision_with_its_hooks() {
    assert_upgrade_runs(MIGRATION, json!({"values": {"unused": true}}), &["ConfigMap/hook-migrate"]);
}

#[test]
fn a_hook_that_only_an_upgrade_renders_is_shown() {
    let guarded = ["{{ if .Release.IsUpgrade }}", MIGRATION, "{{ end }}"].join("\n");
    assert_upgrade_runs(&guarded, json!({"values": {"colour": "red"}}), &["ConfigMap/hook-migrate"]);
}

#[test]
fn a_hook_that_is_disabled_is_not_shown() {
    assert_upgrade_runs(MIGRATION, json!({"values": {"colour": "red"}, "upgrade": {"disableHooks": true}}), &[]);
}

#[test]
fn render_leaves_out_the_crds_that_the_install_skips() {
    let (t, mut repository) = (Scenario::new(), Repository::start());
    let things = crd(&t, "Thing", &["size"]).to_string();
    repository.add("app", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("crds/things.yaml", &things)]);
    let rendered_kinds = |spec| {
        let rendered = offline(&t, "render", &files(&repository, "app", spec)).success();
        Vec::from_iter(read_documents(&rendered).iter().map(|object| object["kind"].clone()))
    };
    assert_eq!(rendered_kinds(json!({"upgrade": {"crds": "Skip"}})), ["CustomResourceDefinition", "ConfigMap"]);
    assert_eq!(rendered_kinds(json!({"install": {"crds": "Skip"}})), ["ConfigMap"]);
}

#[test]
fn render_checks_the_values_only_if_the_install_would() {
    let (t, mut repository) = (Scenario::new(), Repository::start());
    let schema = r#"{"required": ["licence"]}"#;
    repository.add("app", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("values.schema.json", schema)]);
    let render_with_lax = |action: &str| {
        offline(&t, "render", &files(&repository, "app", json!({action: {"disableSchemaValidation": true}})))
    };
    assert_contains(&render_with_lax("upgrade").failure(), "licence");
    assert_contains(&render_with_lax("install").success(), "colour");
}

#[test]
fn a_source_of_a_kind_that_the_cluster_lacks_is_not_ready_until_it_comes() {
    let t = Scenario::private();
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chartRef": {"kind": "HelmChart", "name": "app"}}));
    let unready = web.wait_until("to name its source", |live| live["status"].to_string().contains("HelmChart"));
    assert_eq!(web.condition("Ready")["reason"], "SourceNotReady", "{:#}", unready["status"]);

    t.install_flux_crds();
    let sources = Sources::start();
    publish(&t, &sources, "app", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    web.wait_revision(1);
}
