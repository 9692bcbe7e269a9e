//! What kustomize can't be the oracle for. `tests/it/post_render` compares the rest with it.

use serde_json::{Value, json};

use super::*;

const FILES: &str = "\
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {team: x}}, data: {flag: on, text: \"one\\n\\n\"}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: b, annotations: {helm.sh/hook: pre-install}}}
";

fn patched(patch: Value) -> PostRender {
    let renderers = json!([{"kustomize": {"patches": [{"patch": patch.to_string(), "target": {}}]}}]);
    PostRender::new(serde_json::from_value(renderers).unwrap(), None)
}

fn run(post_render: &PostRender) -> Result<Manifest, Error> {
    post_render.apply(Manifest::from_files(vec![("a.yaml".into(), FILES.into())]).unwrap())
}

#[test]
fn nothing_asked_for_has_no_digest_and_leaves_the_text_alone() {
    let empty = PostRender::new(Vec::new(), Some(CommonMetadata::default()));
    assert_eq!(empty.digest(), None);
    assert!(run(&empty).unwrap().text().contains("flag: on"));
}

#[test]
fn the_text_reads_back_as_the_object_and_origin_labels_win() {
    let labels = |value: &str| BTreeMap::from([("team".to_owned(), value.to_owned())]);
    let common = CommonMetadata { labels: labels("common"), annotations: labels("yes") };
    for (words_are_text, flag) in [(false, json!(true)), (true, json!("on"))] {
        let base = PostRender::new(Vec::new(), Some(common.clone()));
        let manifest = run(&PostRender { origin_labels: labels("origin"), words_are_text, ..base }).unwrap();
        let object = &manifest.documents[0].object;
        assert_eq!(yaml::read_objects(&manifest.text()).unwrap(), std::slice::from_ref(object));
        assert_eq!(object["data"], json!({"flag": flag, "text": "one\n\n"}));
        assert_eq!(object["metadata"], json!({"name": "a", "labels": labels("origin"), "annotations": labels("yes")}));
    }
}

#[test]
fn a_patch_may_turn_a_hook_into_an_object_unless_hooks_are_untouched() {
    let unhook = patched(json!([{"op": "replace", "path": "/metadata/annotations", "value": {}}]));
    for (hooks, left) in [(HookTreatment::Combined, 0), (HookTreatment::Separate, 0), (HookTreatment::Untouched, 1)] {
        let manifest = run(&PostRender { hooks, ..unhook.clone() }).unwrap();
        assert_eq!((manifest.hooks.len(), manifest.documents.len()), (left, 2 - left));
    }
}

#[test]
fn a_patch_is_noted_if_its_target_matches_neither_an_object_nor_a_hook() {
    let patches = ["ConfigMap", "Service", "Job"].map(|kind| json!({"patch": "[]", "target": {"kind": kind}}));
    let base = PostRender::new(serde_json::from_value(json!([{"kustomize": {"patches": patches}}])).unwrap(), None);
    for hooks in [HookTreatment::Combined, HookTreatment::Separate] {
        let manifest = run(&PostRender { hooks, ..base.clone() }).unwrap();
        assert_eq!(manifest.unmatched_patches, ["postRenderers[0].kustomize.patches[1]"]);
    }
}

#[test]
fn a_patch_that_doubles_the_object_or_its_depth_meets_a_limit() {
    let widen = (0..60).map(|index| json!({"op": "copy", "from": "/metadata", "path": format!("/metadata/{index}")}));
    let deepen = (0..12).map(|step| json!({"op": "copy", "from": "/d", "path": "/d".repeat(1 + (1 << step))}));
    let start = json!({"op": "add", "path": "/d", "value": {}});
    for operations in [Vec::from_iter(widen), [start].into_iter().chain(deepen).collect()] {
        let error = crate::memory::with_stack(16 << 20, || run(&patched(operations.into()))).ok().unwrap().unwrap_err();
        assert!(error.is_limit(), "{error}");
    }
}

#[test]
fn what_multiplies_patterns_aliases_or_names_meets_a_limit() {
    let long = "x".repeat(1 << 20);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "c"}, "spec": {
        "containers": vec![json!({"image": "app", "envFrom": [{"configMapRef": {"name": "a"}}]}); 300],
    }});
    let rename = json!([{"op": "replace", "path": "/metadata/name", "value": long}]).to_string();
    let aliases = format!("[{{op: test, path: /kind, value: [&a {}, {}]}}]", &long[..1 << 16], "*a,".repeat(200));
    for kustomize in [
        json!({"patches": vec![json!({"patch": "[]", "target": {"name": r"(?i)[\W]".repeat(20)}}); 2]}),
        json!({"patches": vec![json!({"patch": aliases, "target": {"name": "none"}}); 5]}),
        json!({"patches": [{"patch": rename, "target": {"name": "a"}}]}),
        json!({"images": [{"name": "app", "newTag": long}]}),
    ] {
        let post_render = PostRender::new(serde_json::from_value(json!([{"kustomize": kustomize}])).unwrap(), None);
        let manifest = Manifest::from_files(vec![("a.yaml".into(), format!("{FILES}---\n{pod}"))]).unwrap();
        assert!(post_render.apply(manifest).is_err_and(|error| error.is_limit()));
    }
}
