//! The post-renderers by themselves, for the test that compares them with kustomize.

use crate::manifest::Manifest;
use crate::manifest::post_render::PostRender;

/// A manifest's objects and hooks after `postRenderers`.
pub fn post_render(manifest: &str, renderers: &serde_json::Value) -> Result<String, Box<dyn std::error::Error>> {
    let asked = PostRender::new(serde_json::from_value(renderers.clone())?, None);
    let manifest = Manifest::from_files(vec![(String::new(), manifest.into())])?;
    let manifest = PostRender { words_are_text: true, ..asked }.apply(manifest)?;
    Ok(manifest.hooks.iter().fold(manifest.text(), |text, hook| format!("{text}---\n{}", hook.document.body)))
}
