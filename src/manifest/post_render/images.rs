//! Other names, tags and digests for container images.

use serde_json::Value;

use super::allowance::Allowance;
use super::error::Error;
use super::merge_keys::pod_spec_path;
use super::references::visit;
use super::spec::Image;
use super::target::Pattern;
use crate::manifest::object::text;

pub fn replace(object: &mut Value, pattern: &Pattern, new: &Image, allowance: &mut Allowance) -> Result<(), Error> {
    if object["kind"] == "CustomResourceDefinition" {
        return Ok(());
    }
    let mut outcome = Ok(());
    let mut change = |image: &mut Value| {
        if outcome.is_ok() {
            outcome = replace_one(image, pattern, new, allowance);
        }
    };
    each_container_image(object, &mut change);
    for pod in ["Pod", "Deployment"].into_iter().filter_map(pod_spec_path) {
        visit(object, &[pod, &["volumes", "image", "reference"]].concat(), &mut change);
    }
    outcome
}

fn replace_one(image: &mut Value, pattern: &Pattern, new: &Image, allowance: &mut Allowance) -> Result<(), Error> {
    let (name, tag, digest) = split(text(image));
    allowance.work(pattern.work(name))?;
    if !image.is_string() || !pattern.matches(name) {
        return Ok(());
    }
    allowance.grow(new.new_name.len() + new.new_tag.len() + new.digest.len())?;
    let name = if new.new_name.is_empty() { name } else { &new.new_name };
    let keeps_version = new.new_tag.is_empty() && new.digest.is_empty();
    let (tag, digest) = if keeps_version { (tag, digest) } else { (&*new.new_tag, &*new.digest) };
    let marked = |mark: char, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
    *image = format!("{name}{}{}", marked(':', tag), marked('@', digest)).into();
    Ok(())
}

fn each_container_image(value: &mut Value, change: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_container_image(item, change)),
        Value::Object(fields) => {
            for (name, field) in fields {
                each_container_image(field, change);
                if field.is_array() && matches!(name.as_str(), "containers" | "initContainers") {
                    visit(field, &["image"], change);
                }
            }
        }
        _ => {}
    }
}

/// The name, the tag and the digest. A colon before the first slash is a port's.
fn split(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let start = rest.find('/').unwrap_or(0);
    match rest[start..].find(':') {
        Some(colon) => (&rest[..start + colon], &rest[start + colon + 1..], digest),
        None => (rest, "", digest),
    }
}
