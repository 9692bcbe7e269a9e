//! CRDs under `crds/`, under `templates/` and as hooks.

use super::*;

#[test]
fn an_upgrade_adds_and_changes_what_is_under_crds_and_an_uninstall_leaves_it() {
    let t = Scenario::new();
    let (widgets, gadgets) = (crd(&t, "Widget", &["size", "shape"]), crd(&t, "Gadget", &["size"]));
    any_chart(&t, &[("crds/widget.yaml", &crd(&t, "Widget", &["size"]).to_string())]);
    let both = manifest_of(&[widgets.clone(), gadgets.clone()]);
    t.chart("any", "2.0.0", &[("templates/objects.yaml", OBJECTS), ("crds/all.yaml", &both)]);
    let operator = t.start_operator();
    let version = |version| json!({"chart": {"version": version}});
    let web = deploy(&t, &[instance(&t, "Widget", json!({"size": "s"}))], version("1.0.0"));
    web.wait_revision(1);

    let objects = [instance(&t, "Widget", json!({"shape": "round"})), instance(&t, "Gadget", json!({"size": "m"}))];
    deploy(&t, &objects, version("2.0.0")).wait_revision(2);
    assert_eq!(live(&t, &objects[0]).field("/spec"), json!({"shape": "round"}));
    operator.assert_still(|| web.poke());

    remove(&web);
    assert!(objects.iter().all(|object| !live(&t, object).exists()));
    assert!([widgets, gadgets].iter().all(|crd| live(&t, crd).field("/metadata/deletionTimestamp").is_null()));
}

#[test]
fn skip_installs_no_crd_and_create_changes_none() {
    let t = Scenario::new();
    let (widgets, gadgets) = (crd(&t, "Widget", &["shape"]), crd(&t, "Gadget", &["size"]));
    any_chart(&t, &[("crds/all.yaml", &manifest_of(&[widgets.clone(), gadgets.clone()]))]);
    let existing = t.apply(&crd(&t, "Widget", &["size"]).to_string());
    let shape = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/shape/type";
    let _operator = t.start_operator();

    for (policy, has_gadgets, has_shape) in [("Skip", false, false), ("Create", true, false), ("Update", true, true)] {
        deploy(&t, &[settings("red")], json!({"crds": policy})).wait_revision(1);
        assert_eq!(
            (live(&t, &gadgets).exists(), existing.field(shape) == "string"),
            (has_gadgets, has_shape),
            "{policy}"
        );
    }
}

#[test]
fn a_crd_among_the_templates_comes_before_its_instances_and_goes_with_the_release() {
    let (t, operator) = start();
    let web = deploy(&t, &[instance(&t, "Widget", json!({"size": "s"})), crd(&t, "Widget", &["size"])], json!({}));
    web.wait_revision(1);
    let objects =
        [instance(&t, "Widget", json!({"shape": "round", "size": null})), crd(&t, "Widget", &["size", "shape"])];
    deploy(&t, &objects, json!({})).wait_revision(2);
    assert_eq!(live(&t, &objects[0]).field("/spec"), json!({"shape": "round"}));
    operator.assert_still(|| web.poke());

    remove(&web);
    live(&t, &objects[1]).wait_gone();
    assert!(!operator.log().contains("left behind"), "{}", operator.log());
}

#[test]
fn a_cluster_scoped_instance_of_a_crd_that_a_hook_makes_survives_an_upgrade() {
    let (t, _operator) = start();
    let widgets = hook("pre-install", with(crd(&t, "Widget", &["size"]), json!({"spec": {"scope": "Cluster"}})));
    let widget = instance(&t, "Widget", json!({"size": "s"}));
    let web = deploy(&t, &[widgets, widget.clone()], json!({}));
    web.wait_revision(1);
    let uid = live(&t, &widget).uid();
    web.patch(json!({"spec": {"redeploy": "again"}}));
    web.wait_revision(2);
    assert_eq!(live(&t, &widget).uid(), uid);
}

#[test]
fn an_unknown_kind_stalls_before_any_write_until_someone_defines_it() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("red"), instance(&t, "Widget", json!({}))], json!({}));
    assert_contains(&web.wait_reason("Stalled", "UnknownKind"), "Widget");
    assert_eq!(changes(&operator.writes_since(Mark::default())), [""; 0]);
    t.apply(&crd(&t, "Widget", &[]).to_string());
    web.wait_revision(1);
}

#[test]
fn a_null_in_a_custom_resource_stays_only_where_its_schema_allows_one() {
    let (t, operator) = start();
    let mut widgets = crd(&t, "Widget", &["size"]);
    let fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
    let part = json!({"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}});
    let fields = widgets.pointer_mut(fields).unwrap();
    fields["parts"] = json!({"type": "array", "items": part});
    fields["values"] = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    t.apply(&widgets.to_string()).wait_condition("Established", "True");

    let widget = instance(&t, "Widget", json!({"size": null, "parts": [{"tags": null}], "values": {"unset": null}}));
    let web = deploy(&t, std::slice::from_ref(&widget), json!({}));
    web.wait_revision(1);
    assert_eq!(live(&t, &widget).field("/spec"), json!({"parts": [{}], "values": {"unset": null}}));
    operator.assert_still(|| live(&t, &widget).poke());
    assert!(web.condition("Drifted").is_null());
}

#[test]
fn a_field_that_a_crd_lacks_stalls_the_release_until_the_crd_has_it() {
    let (t, operator) = start();
    t.apply(&crd(&t, "Widget", &["size"]).to_string()).wait_condition("Established", "True");
    let web = deploy(&t, &[instance(&t, "Widget", json!({"shape": "round"}))], json!({}));
    assert_contains(&web.wait_reason("Stalled", "InvalidManifest"), "shape");
    operator.settle();
    t.apply(&crd(&t, "Widget", &["size", "shape"]).to_string());
    web.wait_revision(1);
}

#[test]
fn a_setting_that_a_chart_drops_leaves_its_crd_whoever_wrote_it_and_wherever_the_crd_moves() {
    let t = Scenario::new();
    let _operator = t.start_operator();
    let cases = [
        ("Helm", "helm", "crds", "crds"),
        ("Kubectl", "kubectl-create", "crds", "crds"),
        ("Outward", "kubectl-create", "templates", "crds"),
        ("Inward", "kubectl-create", "crds", "templates"),
        ("Unmanaged", "", "crds", "crds"),
    ];
    for (kind, manager, from, to) in cases {
        let (name, new) = (kind.to_lowercase(), crd(&t, kind, &["size"]));
        let old = with(new.clone(), json!({"spec": {"names": {"categories": ["toys"]}}}));
        t.chart(&name, "1.0.0", &[(&format!("{from}/a.yaml"), &old.to_string())]);
        t.chart(&format!("{name}2"), "2.0.0", &[(&format!("{to}/a.yaml"), &new.to_string())]);
        if !manager.is_empty() {
            create_as(&t, manager, &old);
        }
        let release = t.release(&name, json!({"chart": {"name": name}, "adoptionPolicy": "Objects"}));
        release.wait_revision(1);
        let definition = live(&t, &new);
        if manager.is_empty() {
            definition.patch(json!({"metadata": {"managedFields": [{}]}}));
        }
        definition.patch(json!({"metadata": {"labels": {"theirs": "stays"}}}));
        release.patch(json!({"spec": {"chart": {"name": format!("{name}2")}}}));
        release.wait_revision(2);
        let found = ["/spec/names/categories", "/metadata/labels/theirs"].map(|field| definition.field(field));
        assert_eq!(found, [Value::Null, json!("stays")], "{kind}");
    }
}

#[test]
fn a_conversion_webhook_that_a_chart_drops_goes_whole_unless_others_wrote_the_crd_too() {
    let t = Scenario::new();
    let _operator = t.start_operator();
    for (kind, manager, strategy) in [("Own", "helm", "None"), ("Shared", "kubectl-create", "Webhook")] {
        let (name, new) = (kind.to_lowercase(), crd(&t, kind, &["size"]));
        let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}});
        let old = with(new.clone(), json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}));
        let chart = t.chart(&name, "1.0.0", &[("crds/a.yaml", &old.to_string())]);
        create_as(&t, manager, &old);
        t.helm3(&format!("install {name} {chart}")).success();
        let release = t.release(&name, json!({"chart": {"name": name}, "adoptionPolicy": "Release"}));
        release.wait_revision(1);
        let authority = t.kubectl("config view --flatten --output json").json()["clusters"][0]["cluster"].take();
        let injected = json!({"webhook": {"clientConfig": {"caBundle": authority["certificate-authority-data"]}}});
        live(&t, &new).patch(json!({"spec": {"conversion": injected}}));
        t.chart(&format!("{name}2"), "2.0.0", &[("crds/a.yaml", &new.to_string())]);
        release.patch(json!({"spec": {"chart": {"name": format!("{name}2")}}}));
        release.wait_revision(2);
        assert_eq!(live(&t, &new).field("/spec/conversion/strategy"), strategy);
    }
}
