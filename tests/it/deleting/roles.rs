//! Objects that move between `templates/`, `crds/` and hooks.

use super::*;

const SUBCHART: (&str, &str) = ("charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}");

#[test]
fn a_crd_moves_to_crds_and_back_under_every_policy_and_is_the_same_crd() {
    let t = Scenario::new();
    let crds = ["Widget", "Gadget"].map(|kind| crd(&t, kind, &["size"]));
    let [root, nested] = crds.each_ref().map(Value::to_string);
    version(&t, "1.0.0", &[]);
    version(&t, "2.0.0", &[("crds/a.yaml", &root), SUBCHART, ("charts/sub/crds/b.yaml", &nested)]);
    let operator = t.start_operator();
    let web = deploy(&t, &crds, at("1.0.0"));
    web.wait_revision(1);
    let uids = || crds.each_ref().map(|crd| (live(&t, crd).uid(), stays(&live(&t, crd))));
    let before = uids();

    for (policy, revision) in [("Skip", 2), ("Create", 4), ("Update", 6)] {
        deploy(&t, &[], with(at("2.0.0"), json!({"crds": policy}))).wait_revision(revision);
        assert_eq!(uids(), before, "{policy}");
        deploy(&t, &crds, with(at("1.0.0"), json!({"crds": policy}))).wait_revision(revision + 1);
    }
    operator.assert_still(|| web.poke());

    deploy(&t, &[], with(at("2.0.0"), json!({"crds": "Skip"}))).wait_revision(8);
    remove(&web);
    assert_eq!(uids(), before);
}

#[test]
fn a_crd_from_crds_becomes_a_template_unless_it_is_someone_elses_and_a_rollback_leaves_it() {
    let t = Scenario::new();
    let [widgets, gadgets, theirs] = ["Widget", "Gadget", "Gizmo"].map(|kind| crd(&t, kind, &["size"]));
    let root = manifest_of(&[widgets.clone(), theirs.clone()]);
    version(&t, "1.0.0", &[("crds/a.yaml", &root), SUBCHART, ("charts/sub/crds/b.yaml", &gadgets.to_string())]);
    version(&t, "2.0.0", &[]);
    let stranger = t.apply(&theirs.to_string());
    let _operator = t.start_operator();
    let web = deploy(&t, &[], at("1.0.0"));
    web.wait_revision(1);

    deploy(&t, &[theirs], at("2.0.0"));
    assert_contains(&web.wait_reason("Stalled", "Conflict"), &stranger.name);

    let failing = hook("post-upgrade", whose_pods("fail", job("check", "one")));
    deploy(&t, &[widgets.clone(), gadgets.clone(), failing], with(at("2.0.0"), json!({"onFailure": "Rollback"})));
    web.wait_reason("Stalled", "RolledBack");
    assert!(stays(&live(&t, &widgets)) && stays(&live(&t, &gadgets)));

    deploy(&t, &[widgets.clone(), gadgets.clone()], at("2.0.0")).wait_revision(4);
    remove(&web);
    live(&t, &widgets).wait_gone();
    live(&t, &gadgets).wait_gone();
}

#[test]
fn what_helm_made_from_crds_or_as_a_hook_becomes_a_template_in_the_upgrade_that_adopts_it() {
    let t = Scenario::new();
    let widgets = crd(&t, "Widget", &["size"]);
    let chart = version(&t, "1.0.0", &[("crds/a.yaml", &widgets.to_string())]);
    version(&t, "2.0.0", &[]);
    let old =
        [config_map("settings", json!({"shade": "dark"})), job("seed", "one")].map(|one| hook("pre-install", one));
    t.helm3(&format!("install web {chart} {}", values_flag(&t, &old))).success();
    let operator = t.start_operator();

    let adopt = with(at("2.0.0"), json!({"adoptionPolicy": "Release"}));
    let web = deploy(&t, &[widgets, settings("red"), job("seed", "two")], adopt);
    web.wait_revision(2);
    let map = t.object("ConfigMap", "settings");
    assert_eq!(map.field("/data"), json!({"colour": "red"}));
    assert_eq!(map.field("/metadata/annotations/helm.sh~1hook"), Value::Null);
    assert_eq!(t.object("Job", "seed").field(IMAGE), "two");
    operator.assert_still(|| web.poke());
}

#[test]
fn templates_become_hooks_and_templates_again_and_no_data_is_lost() {
    let (t, operator) = start();
    let objects = |image| {
        let namespace = plain("v1", "Namespace", &t.namespace);
        let account = plain("v1", "ServiceAccount", "account");
        [claim("data"), crd(&t, "Widget", &[]), namespace, settings(image), account, job("seed", image)]
    };
    let web = deploy(&t, &objects("one"), json!({"adoptionPolicy": "Objects"}));
    web.wait_revision(1);
    let uids = || Vec::from_iter(objects("")[..5].iter().map(|one| (live(&t, one).uid(), stays(&live(&t, one)))));
    let before = uids();

    let [data, widgets, namespace, map, account, seed] = objects("two");
    let replaced = [data, widgets, namespace, seed].map(|object| hook("pre-upgrade", object));
    let updated = annotated(hook("post-upgrade", map), json!({"helm.sh/hook-delete-policy": "hook-failed"}));
    deploy(&t, &[&replaced[..], &[updated, hook("pre-install", account)]].concat(), json!({})).wait_revision(2);
    assert_eq!(uids(), before);
    assert_eq!(
        [t.object("ConfigMap", "settings").field("/data/colour"), t.object("Job", "seed").field(IMAGE)],
        ["two"; 2]
    );
    assert_eq!(
        events(&t, "NotPruned"),
        "PersistentVolumeClaim/data is left alone: it holds data, and volumeClaims is Keep\n"
    );

    deploy(&t, &objects("three"), json!({})).wait_revision(3);
    assert_eq!((uids(), t.object("Job", "seed").field(IMAGE)), (before, "three".into()));
    operator.assert_still(|| web.poke());
}

#[test]
fn objects_move_between_crds_and_hooks() {
    let t = Scenario::new();
    let shipped = [crd(&t, "Widget", &["size"]), settings("red")];
    version(&t, "1.0.0", &[("crds/a.yaml", &manifest_of(&shipped))]);
    version(&t, "2.0.0", &[]);
    let _operator = t.start_operator();
    deploy(&t, &[], at("1.0.0")).wait_revision(1);
    let [widgets, map] = shipped.each_ref().map(|object| live(&t, object));
    let (uid, schema) = (widgets.uid(), widgets.field("/spec/versions"));

    let hooks = [crd(&t, "Widget", &["shape"]), settings("green")]
        .map(|object| annotated(hook("pre-upgrade", object), json!({"helm.sh/hook-delete-policy": "hook-failed"})));
    deploy(&t, &hooks, at("2.0.0")).wait_revision(2);
    assert_eq!(widgets.field("/spec/versions"), hooks[0]["spec"]["versions"]);
    assert_eq!(map.field("/data/colour"), "green");

    deploy(&t, &[], at("1.0.0")).wait_revision(3);
    assert_eq!(
        (widgets.uid(), widgets.field("/spec/versions"), map.field("/data/colour")),
        (uid, schema, "red".into())
    );
}
