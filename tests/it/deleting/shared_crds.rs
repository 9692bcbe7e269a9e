//! A copy under `crds/` of a CRD that others use too.

use super::*;

const FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";

fn fields(crd: &Object) -> Vec<String> {
    let mut names = Vec::from_iter(crd.field(FIELDS).as_object().unwrap().keys().cloned());
    names.sort();
    names
}

#[test]
fn a_crd_that_kubectl_installed_loses_no_version_and_no_field() {
    let t = Scenario::new();
    let copy = |fields| crd(&t, "Widget", fields).to_string();
    version(&t, "1.0.0", &[("crds/a.yaml", &copy(&["size"]))]);
    version(&t, "2.0.0", &[("crds/a.yaml", &copy(&["size", "weight"]))]);
    let mut newer = crd(&t, "Widget", &["shape", "size"]);
    let second = with(newer["spec"]["versions"][0].clone(), json!({"name": "v2", "storage": false}));
    newer["spec"]["versions"].as_array_mut().unwrap().push(second);
    create_as(&t, "kubectl-create", &newer);
    let (widgets, theirs) = (live(&t, &newer), t.apply(&instance(&t, "Widget", json!({"shape": "round"})).to_string()));
    let operator = t.start_operator();

    let web = deploy(&t, &[], at("1.0.0"));
    web.wait_revision(1);
    assert_eq!(changes(&operator.writes_since(Mark::default())), [""; 0]);
    assert_contains(&events(&t, "CRDNotReplaced"), "v1 .spec.shape, the version v2");

    deploy(&t, &[named("ours", instance(&t, "Widget", json!({"weight": "low"})))], at("2.0.0")).wait_revision(2);
    deploy(&t, &[hook("pre-upgrade", crd(&t, "Widget", &[]))], at("1.0.0")).wait_revision(3);
    assert_eq!(fields(&widgets), ["shape", "size", "weight"]);
    assert_eq!([widgets.field("/spec/versions/1/name"), theirs.field("/spec/shape")], ["v2", "round"]);
    operator.assert_still(|| web.poke());
}

#[test]
fn a_release_narrows_its_own_crd_until_another_release_uses_it() {
    let t = Scenario::new();
    let copy = |fields| crd(&t, "Widget", fields).to_string();
    version(&t, "1.0.0", &[("crds/a.yaml", &copy(&["size"]))]);
    let chart = version(&t, "2.0.0", &[("crds/a.yaml", &copy(&["shape", "size"]))]);
    t.helm4(&format!("install web {chart}")).success();
    let _operator = t.start_operator();
    let widgets = live(&t, &crd(&t, "Widget", &[]));
    let release = |name, version| {
        t.release(name, with(at(version), json!({"chart": {"name": "any"}, "adoptionPolicy": "Release"})))
    };

    release("web", "1.0.0").wait_revision(1);
    assert_eq!(fields(&widgets), ["size"]);
    release("other", "2.0.0").wait_revision(1);
    release("web", "1.0.0").patch(json!({"spec": {"redeploy": "again"}}));
    t.object("ChartRelease", "web").wait_revision(2);
    release("other", "1.0.0").wait_revision(2);
    assert_eq!(fields(&widgets), ["shape", "size"]);
}
