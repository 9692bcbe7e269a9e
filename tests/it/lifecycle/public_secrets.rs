//! Each public chart that generates a secret: installed by Helm, adopted and upgraded. The variables of `corpus` choose them.

use std::collections::{BTreeMap, BTreeSet};

use super::corpus::{Chart, clear, cluster_with_charts};
use super::*;

/// The values of some Secrets by `name/key`, apart from certificates and their keys, which are made anew.
fn values(secrets: &[Value]) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for secret in secrets.iter().filter(|secret| secret["type"] != "helm.sh/release.v1") {
        let texts = |field: &str| secret[field].as_object().into_iter().flatten();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let decoded = texts("data").map(|(key, value)| (key, BASE64_STANDARD.decode(text(value)).unwrap_or_default()));
        for (key, value) in decoded.chain(texts("stringData").map(|(key, value)| (key, text(value).into_bytes()))) {
            if !value.starts_with(b"-----BEGIN CERTIFICATE") && !value.starts_with(b"-----BEGIN RSA") {
                all.insert(format!("{}/{key}", name_of(secret)), value);
            }
        }
    }
    all
}

/// The keys that differ between two renders.
fn generated_keys(chart: &Chart) -> BTreeSet<String> {
    let render = || {
        let mut objects = read_documents(&evenkeel(format!("template {}", chart.arguments()).split(' ')).stdout);
        objects.retain(|object| object["kind"] == "Secret");
        values(&objects)
    };
    let other = render();
    render().into_iter().filter(|(key, value)| other.get(key) != Some(value)).map(|(key, _)| key).collect()
}

/// Those of a chart's values files that make it generate a key which no earlier file does.
fn generating_cases(chart: &Chart) -> Vec<(Chart, BTreeSet<String>)> {
    let folder = std::fs::read_dir(chart.values.parent().unwrap()).unwrap();
    let files = BTreeSet::from_iter(folder.map(|file| file.unwrap().path()));
    let mut cases: Vec<(Chart, BTreeSet<String>)> = Vec::new();
    for values in files {
        let case = Chart { name: chart.name.clone(), archive: chart.archive.clone(), values };
        let keys = generated_keys(&case);
        if keys.iter().any(|key| cases.iter().all(|(_, earlier)| !earlier.contains(key))) {
            cases.push((case, keys));
        }
    }
    cases
}

#[test]
#[ignore = "needs the folder of public charts that EVENKEEL_CORPUS names, and takes long"]
fn each_secret_that_helm_has_generated_outlasts_the_adoption_and_an_upgrade() {
    let (t, all) = cluster_with_charts();
    let (_operator, own_crds) = (t.start_operator(), t.list("CustomResourceDefinition", ""));
    let mut compared = 0;
    for (chart, keys) in all.iter().flat_map(generating_cases) {
        let name = format!("{} with {}", chart.name, chart.values.file_name().unwrap().display());
        let home = t.in_namespace(chart.namespace());
        let installed = home.helm4(&format!("install --create-namespace --timeout=30s {}", chart.arguments()));
        if installed.code == Some(0) {
            let before = values(&home.list("Secret", ""));
            let release = t.release(&chart.name, chart.spec());
            release.wait_condition("Reconciled", "True");
            release.patch(json!({"spec": {"redeploy": "once"}}));
            release.wait_field("/status/history/0/reason", "Redeployed");
            release.wait_field("/status/history/0/status", "deployed");
            let after = values(&home.list("Secret", ""));
            let changed = Vec::from_iter(before.keys().filter(|key| before.get(*key) != after.get(*key)));
            assert!(changed.is_empty(), "{name}: {changed:?} changed");
            let count = keys.iter().filter(|key| before.contains_key(*key)).count();
            eprintln!("{name}: {count} generated keys are kept");
            compared += count;
        } else {
            eprintln!("{name}: Helm can't install it: {:.200}", installed.stderr);
            let _ = home.helm4(&format!("uninstall --no-hooks {}", chart.name));
        }
        clear(&t, &own_crds);
        home.kubectl("delete secrets --all").success();
    }
    assert!(compared > 0);
}
