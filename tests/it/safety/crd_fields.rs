//! A field or a version that an instance holds is never dropped from its CRD.

use crate::lifecycle::*;
use crate::support::*;

const FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";

fn fields(crd: &Object) -> String {
    let mut names = Vec::from_iter(crd.field(FIELDS).as_object().unwrap().keys().cloned());
    names.sort();
    names.join(" ")
}

fn warnings(release: &Object) -> String {
    let events = release.events().into_iter().filter(|event| event["reason"] == "CRDNotReplaced");
    events.map(|event| event["message"].to_string()).collect()
}

#[test]
fn what_an_instance_holds_outlasts_upgrades_rollbacks_and_repairs_until_it_is_cleared() {
    let t = Scenario::new();
    let kinds = ["Shipped", "Templated", "Hooked"];
    let version = |version, names: &[&str]| {
        let [shipped, templated, hooked] = kinds.map(|kind| crd(&t, kind, names));
        let templates = manifest_of(&[templated, hook("pre-install,pre-upgrade,pre-rollback", hooked)]);
        t.chart("defs", version, &[("crds/a.yaml", &shipped.to_string()), ("templates/a.yaml", &templates)]);
    };
    version("1.0.0", &["held", "unused"]);
    version("2.0.0", &["added"]);
    let mut operator = t.start_operator();
    let defs = t.release("defs", json!({"chart": {"name": "defs", "version": "1.0.0"}}));
    defs.wait_revision(1);
    let crds = kinds.map(|kind| live(&t, &crd(&t, kind, &[])));
    let instances = kinds.map(|kind| t.apply(&instance(&t, kind, json!({"held": "data"})).to_string()));

    defs.patch(json!({"spec": {"chart": {"version": "2.0.0"}, "upgrades": {"approval": "Manual"}}}));
    let plan = defs.wait_until("a plan", |live| live["status"]["plan"].is_object())["status"]["plan"].take();
    let shown = plan["warnings"].to_string();
    assert_eq!(
        [shown.matches("hold it: v1 .spec.held").count(), shown.matches("drops spec.unused\"").count()],
        [2, 2],
        "{shown}"
    );
    defs.patch(json!({"spec": {"upgrades": null}}));
    defs.wait_revision(2);
    assert_eq!(crds.each_ref().map(fields), ["added held"; 3]);
    assert_eq!(instances.each_ref().map(|one| one.field("/spec/held")), ["data"; 3]);
    assert_eq!(warnings(&defs).matches("v1 .spec.held").count(), 2);
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    crds[1].edit(|live| live.pointer_mut(FIELDS).unwrap()["by-hand"] = json!({"type": "string"}));
    eventually("the repair", || fields(&crds[1]) == "added held");

    instances.iter().for_each(|one| one.patch(json!({"spec": {"added": "more"}})));
    t.evenkeel("rollback defs --reason=bad").success();
    defs.wait_field("/status/revision", 3);
    assert_eq!(crds.each_ref().map(fields), ["added held", "added held unused", "added held unused"]);

    instances.iter().for_each(|one| one.patch(json!({"spec": {"held": null}})));
    t.evenkeel("resume defs").success();
    defs.wait_revision(4);
    assert_eq!(crds.each_ref().map(fields), ["added"; 3]);
}

#[test]
fn a_version_in_use_and_a_crd_with_an_owned_instance_stay_and_the_charts_own_instance_holds_nothing_back() {
    let (t, _operator) = start();
    let mut moved = crd(&t, "Moved", &["size"]);
    let (owned, own) = (crd(&t, "Owned", &[]), crd(&t, "Own", &["old"]));
    let web =
        deploy(&t, &[moved.clone(), owned.clone(), own.clone(), instance(&t, "Own", json!({"old": "x"}))], json!({}));
    web.wait_revision(1);
    let theirs = t.apply(&instance(&t, "Moved", json!({"size": "s"})).to_string());
    let owner = json!({"apiVersion": theirs.field("/apiVersion"), "kind": "Moved", "name": "one", "uid": theirs.uid()});
    t.apply(&with(instance(&t, "Owned", json!({})), json!({"metadata": {"ownerReferences": [owner]}})).to_string());

    moved = crd(&t, "Moved", &[]);
    moved["spec"]["versions"][0]["name"] = "v2".into();
    deploy(&t, &[moved.clone(), crd(&t, "Own", &["new"]), instance(&t, "Own", json!({"new": "x"}))], json!({}))
        .wait_revision(2);
    assert_eq!([fields(&live(&t, &moved)), fields(&live(&t, &own))], ["size", "new"]);
    theirs.poke();
    assert_eq!(theirs.field("/spec/size"), "s");
    assert_eq!(live(&t, &owned).field("/metadata/deletionTimestamp"), Value::Null);
}

#[test]
fn an_account_that_may_not_list_instances_drops_no_field() {
    let (t, _operator) = start();
    let account = format!("--serviceaccount={}:default", t.namespace);
    t.kubectl(&format!("create clusterrole {} --verb=* --resource=secrets,customresourcedefinitions", t.namespace))
        .success();
    t.kubectl(&format!("create clusterrolebinding {0} --clusterrole={0} {account}", t.namespace)).success();
    let spec = json!({"serviceAccountName": "default"});
    let web = deploy(&t, &[crd(&t, "Widget", &["old"])], spec.clone());
    web.wait_revision(1);
    let next = crd(&t, "Widget", &["new"]);
    deploy(&t, std::slice::from_ref(&next), spec).wait_revision(2);
    assert_eq!(fields(&live(&t, &next)), "new old");
    assert_contains(&warnings(&web), "its instances can't be listed");
}
