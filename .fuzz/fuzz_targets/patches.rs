//! No patch, target or image causes a panic on any objects.
//!
//! The input has three parts, with a line `===` between them: one entry's `target` and `images` as YAML, its patch, and the
//! chart's output.
#![no_main]

use evenkeel::fuzzing::{Manifest, PostRender, PostRenderer, read};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [entry, patch, output] = text.splitn(3, "\n===\n").collect::<Vec<_>>()[..] else { return };
    let Ok(entry) = read(entry) else { return };
    let images = entry.get("images").cloned().unwrap_or(json!([]));
    let kustomize = json!({"patches": [{"patch": patch, "target": entry["target"]}], "images": images});
    let Ok(renderer) = serde_json::from_value::<PostRenderer>(json!({"kustomize": kustomize})) else { return };
    let Ok(manifest) = Manifest::from_files(vec![("all.yaml".into(), output.into())]) else { return };
    let _ = PostRender::new(vec![renderer], None).apply(manifest);
});
