//! Seeded patches, made from the objects that they are for, give the same objects as in kustomize.

use std::path::Path;
use std::process::Command;

use evenkeel::sandbox::post_render;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::support::*;

/// The fields that tell a list's items apart, which a patch must repeat.
const KEYS: [&str; 8] =
    ["name", "mountPath", "containerPort", "port", "protocol", "topologyKey", "whenUnsatisfiable", "ip"];

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// A strategic merge patch for some parts of `value`.
    fn merge_patch(&mut self, value: &Value) -> Value {
        match value {
            Value::Object(fields) => {
                let mut patch = json!({});
                for (name, field) in fields {
                    match self.below(10) {
                        _ if KEYS.contains(&name.as_str()) => patch[name] = field.clone(),
                        // kustomize crashes on a malformed subject.
                        _ if field.is_null() || name == "subjects" => {}
                        0 => patch[name] = Value::Null,
                        1..=3 => patch[name] = self.merge_patch(field),
                        _ if ["spec", "template", "containers"].contains(&name.as_str()) => {
                            patch[name] = self.merge_patch(field)
                        }
                        _ => {}
                    }
                }
                if self.below(4) == 0 {
                    patch["added"] = "text".into();
                }
                patch
            }
            Value::Array(items) if items.iter().all(Value::is_object) && !items.is_empty() => {
                let chosen = self.pick(items);
                let mut patch = vec![self.merge_patch(chosen)];
                match self.below(6) {
                    0 => patch[0]["$patch"] = "delete".into(),
                    1 => patch.push(json!({"$patch": "replace"})),
                    2 | 3 => patch.insert(self.below(2), another(chosen)),
                    _ => {}
                }
                patch.into()
            }
            Value::Array(_) => json!(["example.com/b", "new"]),
            Value::String(_) => "changed".into(),
            _ => 7.into(),
        }
    }

    fn operation(&mut self, object: &Value) -> Value {
        let (mut path, mut place) = (String::new(), object);
        while path.is_empty() || self.below(5) > 0 {
            let mut inner: Vec<(String, &Value)> = match place {
                Value::Object(map) => map.iter().map(|(k, v)| (k.replace('~', "~0").replace('/', "~1"), v)).collect(),
                Value::Array(list) => list.iter().enumerate().map(|(index, v)| (index.to_string(), v)).collect(),
                _ => Vec::new(),
            };
            inner.retain(|(name, value)| {
                !value.is_null()
                    && !["apiVersion", "kind", "metadata", "subjects"].contains(&&**name)
                    && !KEYS.contains(&&**name)
            });
            if inner.is_empty() {
                break;
            }
            let (name, value) = self.pick(&inner);
            (path, place) = (format!("{path}/{name}"), *value);
        }
        match self.below(8) {
            0 => json!({"op": "replace", "path": "/metadata/name", "value": "renamed"}),
            _ if path.is_empty() => json!({"op": "add", "path": "/metadata/annotations/a~1b", "value": 1}),
            1 => json!({"op": "remove", "path": path}),
            2 => json!({"op": "copy", "from": path, "path": "/copied"}),
            3 => json!({"op": "move", "from": path, "path": "/moved"}),
            4 => json!({"op": "test", "path": path, "value": place}),
            _ if place.is_object() => json!({"op": "replace", "path": format!("{path}/added"), "value": "text"}),
            _ if place.get(0).is_some() => {
                json!({"op": "add", "path": format!("{path}/{}", self.pick(&["-", "0", "-1"])), "value": another(&place[0])})
            }
            _ => json!({"op": "replace", "path": path, "value": place}),
        }
    }

    fn patch(&mut self, object: &Value) -> Value {
        let (kind, metadata) = (&object["kind"], &object["metadata"]);
        let mut target = json!({"kind": kind, "name": regex::escape(metadata["name"].as_str().unwrap())});
        if self.below(3) == 0 {
            return json!({"patch": json!([self.operation(object)]).to_string(), "target": target});
        }
        let mut patch = self.merge_patch(object);
        (patch["apiVersion"], patch["kind"]) = (object["apiVersion"].clone(), kind.clone());
        patch["metadata"] = json!({"name": metadata["name"], "labels": {"patched": "yes"}});
        match self.below(8) {
            0 => patch["$patch"] = "delete".into(),
            1 => patch["metadata"]["finalizers"] = json!(["new", "example.com/b"]),
            2 => target["namespace"] = (*self.pick(&["default", "sh.*"])).into(),
            3 => target["labelSelector"] = (*self.pick(&["tier in (web, x)", "!tier", "tier!=db"])).into(),
            4 => {
                patch["metadata"]["namespace"] = metadata["namespace"].as_str().unwrap_or("default").into();
                target = Value::Null;
            }
            _ => {}
        }
        json!({"patch": serde_yaml::to_string(&patch).unwrap(), "target": target})
    }

    fn image(&mut self) -> Value {
        let names = ["nginx", ".*nginx", "registry.example.com:5000/tools/setup", "[a-z.]+.io/[a-z0-9/-]+"];
        let mut image = json!({"name": self.pick(&names)});
        for (field, value) in [("newName", "mirror/app"), ("newTag", "2.0"), ("digest", "sha256:ef")] {
            if self.below(2) == 0 {
                image[field] = value.into();
            }
        }
        image
    }
}

/// A list item like `item`, with another key.
fn another(item: &Value) -> Value {
    let mut other = item.clone();
    for (name, value) in other.as_object_mut().into_iter().flatten() {
        match name.as_str() {
            "name" | "mountPath" | "topologyKey" | "ip" => *value = "another".into(),
            "port" | "containerPort" => *value = 4321.into(),
            _ => {}
        }
    }
    other
}

/// Without nulls and empty lists, which mean nothing to the server, and in an order of their own. Blank lines go too,
/// because kustomize adds some to folded text.
fn levelled(mut objects: Vec<Value>) -> Vec<Value> {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(map) => {
                map.retain(|_, field| !field.is_null() && *field != json!([]));
                map.values_mut().for_each(drop_nulls);
            }
            Value::Array(list) => list.iter_mut().for_each(drop_nulls),
            Value::String(text) => {
                *text = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty())).join("\n")
            }
            _ => {}
        }
    }
    objects.iter_mut().for_each(drop_nulls);
    // kustomize sometimes spells out that a subject is in its binding's namespace.
    for subject in objects.iter_mut().filter_map(|object| object.get_mut("subjects")?.as_array_mut()).flatten() {
        subject.as_object_mut().unwrap().entry("namespace").or_insert("default".into());
    }
    objects.sort_by_key(|o| json!([o["kind"], o["metadata"]["namespace"], o["metadata"]["name"]]).to_string());
    objects
}

/// The cases that differ, each in words. Also returns how many kustomize accepted.
fn compare(name: &str, manifest: &str, cases: u64) -> (Vec<String>, usize) {
    let (folder, objects) = (tempfile::tempdir().unwrap(), read_documents(manifest));
    std::fs::write(folder.path().join("objects.yaml"), manifest).unwrap();
    let (mut differences, mut accepted) = (Vec::new(), 0);
    for seed in 0..cases {
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
        let workloads = objects.iter().filter(|object| object["spec"].get("template").is_some());
        let patchable = objects.iter().filter(|object| object["kind"] != "CustomResourceDefinition");
        let mut candidates: Vec<&Value> = patchable.chain(workloads.clone()).chain(workloads).collect();
        let mut patches = Vec::new();
        while patches.len() < 3 && !candidates.is_empty() {
            let object = *dice.pick(&candidates);
            candidates.retain(|other| other["kind"] != object["kind"]);
            patches.push(dice.patch(object));
        }
        let mut step = json!({"patches": patches, "images": [dice.image()]});
        let ours = post_render(manifest, &json!([{"kustomize": step}])).map(|text| levelled(read_documents(&text)));
        step["resources"] = json!(["objects.yaml"]);
        std::fs::write(folder.path().join("kustomization.yaml"), step.to_string()).unwrap();
        let theirs = run(Command::new(Program::Kustomize.path().unwrap()).arg("build").arg(folder.path()));
        accepted += usize::from(theirs.code == Some(0));
        let difference = match (ours, theirs.code) {
            (Ok(ours), Some(0)) => {
                let [ours, theirs] =
                    [ours, levelled(read_documents(&theirs.stdout))].map(|all| serde_yaml::to_string(&all).unwrap());
                similar::TextDiff::from_lines(&theirs, &ours).unified_diff().to_string()
            }
            (Ok(_), _) => format!("only kustomize fails: {}", theirs.stderr),
            (Err(error), Some(0)) => format!("only we fail: {error}"),
            (Err(_), _) => String::new(),
        };
        differences.extend((!difference.is_empty()).then(|| format!("{name}, seed {seed}: {step}\n{difference}")));
    }
    (differences, accepted)
}

#[track_caller]
fn assert_same(differences: &[String]) {
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(8)].join("\n")
    );
}

#[test]
fn seeded_patches_give_what_kustomize_gives() {
    let (differences, accepted) = compare("objects.yaml", include_str!("objects.yaml"), 100);
    assert_same(&differences);
    assert!(accepted > 80, "kustomize accepted only {accepted}");
}

#[test]
#[ignore = "needs the corpus of public charts in EVENKEEL_CORPUS"]
fn seeded_patches_of_the_corpus_give_what_kustomize_gives() {
    let corpus = std::env::var_os("EVENKEEL_CORPUS").expect("EVENKEEL_CORPUS names the folder of public charts");
    let (mut differences, mut accepted) = (Vec::new(), 0);
    for chart in std::fs::read_dir(Path::new(&corpus)).unwrap().map(|entry| entry.unwrap().path()) {
        let [archive, values] = ["chart.tgz", "values/default.yaml"].map(|file| chart.join(file).display().to_string());
        if Path::new(&archive).exists() {
            let manifest = evenkeel(["template", "web", &archive, "--values", &values]).success();
            let (found, count) = compare(&archive, &manifest, 4);
            differences.extend(found);
            accepted += count;
        }
    }
    println!("kustomize accepted {accepted} cases");
    assert_same(&differences);
    assert!(accepted > 100);
}
