//! Files are checked as the API server would check them.

use super::*;

/// Each is an edit of a file, and the field that the error must name.
const FAULTS: [(&str, &str, &str, &str); 6] = [
    ("apps/base/api.yaml", "      chart: ./", "      version: 9.1\n      chart: ./", "spec.chart.spec.version"),
    ("apps/base/api.yaml", "      chart: ./", "      verison: '9.1'\n      chart: ./", "verison"),
    ("apps/base/api.yaml", "  interval: 1h\n", "", "spec.interval"),
    ("apps/base/api.yaml", "interval: 1h", "interval: daily", "spec.interval"),
    ("tools/release.yaml", "spec:\n  interval", "values: {replicas: 2}\nspec:\n  interval", "values"),
    ("clusters/prod/flux-system/sync.yaml", "  url:", "  rfe: {branch: main}\n  url:", "rfe"),
];

fn flux_crds() -> Vec<Value> {
    let all = run(Command::new(Program::Flux.path().unwrap()).args(["install", "--export"])).success();
    read_documents(&all).into_iter().filter(|object| object["kind"] == "CustomResourceDefinition").collect()
}

fn assert_each_fault_is_named(fleet: &Fleet) {
    for (file, old, new, field) in FAULTS {
        fleet.edit(file, old, new);
        let refusal = fleet.diff("");
        assert!(
            refusal.code == Some(2) && refusal.stderr.contains(file) && refusal.stderr.contains(field),
            "{refusal:#?}"
        );
        fleet.reset();
    }
}

#[test]
fn an_error_names_the_file_and_the_field() {
    let fleet = Fleet::sample();
    assert_each_fault_is_named(&fleet);
    fleet.edit("apps/base/api.yaml", "  interval: 1h\n", "");
    assert_contains(&fleet.render("").failure(), "HelmRelease shop/api: apps/base/api.yaml: spec.interval");

    let release = "{apiVersion: evenkeel.dev/v1alpha1, kind: ChartRelease, metadata: {name: a}, spec: {chart: {name: a}, historyLimit: '5'}}";
    fleet.write("own.yaml", release);
    assert_contains(
        &fleet.evenkeel("render -f own.yaml --namespace shop").failure(),
        "ChartRelease shop/a: own.yaml: spec.historyLimit",
    );
    fleet.edit("own.yaml", "ChartRelease", "Chartrelease");
    assert_contains(
        &fleet.evenkeel("render -f own.yaml").failure(),
        "own.yaml: kind: evenkeel.dev has no kind Chartrelease",
    );
}

#[test]
fn the_repository_s_own_crds_count_if_it_has_them() {
    let fleet = Fleet::sample();
    let mut crds = flux_crds();
    crds.retain(|crd| ["HelmRelease", "GitRepository"].iter().any(|kind| crd["spec"]["names"]["kind"] == *kind));
    for crd in &mut crds {
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["novelty"] =
            json!({"type": "string"});
    }
    fleet.edit("clusters/prod/flux-system/sync.yaml", "  interval:", "  novelty: x\n  interval:");
    assert_contains(&fleet.render("").failure(), "novelty");
    fleet.write("infra/crds.yaml", &crate::lifecycle::manifest_of(&crds));
    fleet.commit();
    fleet.render("").success();
    assert_each_fault_is_named(&fleet);
}

/// A value with every field that a schema has.
fn with_every_field(schema: &Value) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            fields.map(|(name, inner)| (name.clone(), with_every_field(inner))).collect()
        }
        Some("array") => json!([with_every_field(&schema["items"])]),
        Some("string") => json!("1m"),
        Some("integer") => json!(1),
        Some("boolean") => json!(false),
        _ => json!({}),
    }
}

#[test]
fn our_own_schemas_take_every_field_of_flux_s_crds() {
    let fleet = Fleet::empty();
    let mut objects = Vec::new();
    for crd in flux_crds()
        .iter()
        .map(|crd| &crd["spec"])
        .filter(|crd| crd["group"] == "source.toolkit.fluxcd.io" || crd["group"] == "helm.toolkit.fluxcd.io")
    {
        let mut spec = with_every_field(&crd["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]);
        spec.as_object_mut().unwrap().remove("chartRef");
        let api_version =
            format!("{}/{}", crd["group"].as_str().unwrap(), crd["versions"][0]["name"].as_str().unwrap());
        objects.push(
            json!({"apiVersion": api_version, "kind": crd["names"]["kind"], "metadata": {"name": "a"}, "spec": spec}),
        );
    }
    fleet.write("all.yaml", &crate::lifecycle::manifest_of(&objects));
    let report = json_with_code(1, fleet.evenkeel("diff -f all.yaml --against /dev/null --kinds chartrelease -o json"));
    assert!(report["objects"].as_array().unwrap().len() >= 6, "{report:#}");
}
