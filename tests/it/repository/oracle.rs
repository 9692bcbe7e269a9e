//! What Flux would apply from a repository, by the real `flux`. The benchmark uses it too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use crate::support::{Program, Value, json, read_documents, run};

pub fn title(object: &Value) -> String {
    let [namespace, name] = ["namespace", "name"].map(|field| object["metadata"][field].as_str().unwrap_or_default());
    format!("{} {namespace}/{name}", object["kind"].as_str().unwrap_or_default())
}

pub fn is_kustomization(object: &Value) -> bool {
    object["kind"] == "Kustomization"
}

/// All objects by their titles, from a Kustomization `flux-system` for `entry` downwards. `flags` are for `flux build`.
pub fn applied(root: &Path, entry: &str, flags: &[&str]) -> Result<BTreeMap<String, Value>, String> {
    let top = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "flux-system", "namespace": "flux-system"}, "spec": {"path": entry},
    });
    let (mut all, mut seen, mut open) = (BTreeMap::new(), BTreeSet::from([title(&top)]), vec![top]);
    while let Some(kustomization) = open.pop() {
        for object in build(root, &kustomization, flags)? {
            if is_kustomization(&object) && seen.insert(title(&object)) {
                open.push(object.clone());
            }
            all.insert(title(&object), object);
        }
    }
    Ok(all)
}

fn build(root: &Path, kustomization: &Value, flags: &[&str]) -> Result<Vec<Value>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, serde_yaml::to_string(kustomization).unwrap()).unwrap();
    let text = |pointer| kustomization.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let mut flux = Command::new(Program::Flux.path().unwrap());
    flux.args(["build", "kustomization", text("/metadata/name"), "-n", text("/metadata/namespace"), "--dry-run"]);
    flux.arg("--path").arg(root.join(text("/spec/path"))).arg("--kustomization-file").arg(file.path());
    let built = run(flux.args(flags).env("KUBECONFIG", "/dev/null"));
    if built.code == Some(0) { Ok(read_documents(&built.stdout)) } else { Err(built.stderr) }
}
