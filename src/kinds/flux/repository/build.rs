//! The `kustomization.yaml` that Flux builds for a Kustomization.

use serde_json::{Map, Value, json};

use super::spec::KustomizationSpec;
use crate::repository::kustomize::{Kustomization, file_in};
use crate::repository::{Error, Tree, path};

/// The folder of `spec.path`. None if the source lacks it.
pub fn folder_of(tree: &Tree, path: &str) -> Result<Option<String>, Error> {
    Ok(tree.find_from("", path.trim_start_matches('/'))?.filter(|entry| entry.is_folder).map(|entry| entry.path))
}

/// The folder's own kustomization, or one for all that is in the folder, with the spec's additions. This blocks.
pub fn kustomization_for(tree: &Tree, folder: &str, spec: &KustomizationSpec) -> Result<Kustomization, Error> {
    let mut kustomization = match Kustomization::read(tree, folder)? {
        Some(own) => own,
        None => Kustomization::of_resources(folder, manifests_in(tree, folder)?),
    };
    kustomization.drop_unknown_fields();
    let texts =
        [("namespace", &spec.target_namespace), ("namePrefix", &spec.name_prefix), ("nameSuffix", &spec.name_suffix)];
    for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        kustomization.fields.insert(field.into(), text.as_str().into());
    }
    if !spec.build_metadata.is_empty() {
        kustomization.fields.insert("buildMetadata".into(), json!(spec.build_metadata));
    }
    let mut components = Vec::new();
    for component in &spec.components {
        if !spec.ignore_missing_components || tree.find_from(folder, component)?.is_some() {
            components.push(Value::from(format!("./{component}")));
        }
    }
    let merge_patches = spec.patches_strategic_merge.iter().map(|patch| patch.to_string().into());
    let json_patches =
        spec.patches_json6902.iter().map(|it| json!({"patch": it["patch"].to_string(), "target": it["target"]}));
    for (field, added) in [
        ("components", components),
        ("patches", spec.patches.iter().map(|it| json!({"patch": it["patch"], "target": it["target"]})).collect()),
        ("patchesStrategicMerge", merge_patches.collect()),
        ("patchesJson6902", json_patches.collect()),
    ] {
        if !added.is_empty() {
            kustomization.edit_list(field, |own| own.extend(added));
        }
    }
    for image in &spec.images {
        kustomization.edit_list("images", |own| set_image(own, image));
    }
    Ok(kustomization)
}

/// Each YAML file at any depth. A folder that has a kustomization stands for all that is in it.
fn manifests_in(tree: &Tree, folder: &str) -> Result<Vec<String>, Error> {
    let mut found = Vec::new();
    let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
    tree.walk(folder, is_yaml, |_, entry| {
        let is_resource = !entry.is_folder || file_in(tree, &entry.path)?.is_some();
        found.extend(is_resource.then(|| path::relative(folder, &entry.path)));
        Ok(!is_resource)
    })?;
    Ok(found)
}

/// An entry for the same image keeps what the new one doesn't say. A tag and a digest are replaced together.
fn set_image(images: &mut Vec<Value>, new: &Map<String, Value>) {
    let is_given = |field: &&str| new.get(*field).is_some_and(|value| !value.is_null() && value != "");
    let Some(Value::Object(old)) = images.iter_mut().find(|old| Some(&old["name"]) == new.get("name")) else {
        return images.push(new.clone().into());
    };
    if ["newTag", "digest"].iter().any(is_given) {
        old.retain(|field, _| field != "newTag" && field != "digest");
    }
    old.extend(
        new.iter().filter(|(field, _)| is_given(&field.as_str())).map(|(field, it)| (field.clone(), it.clone())),
    );
}
