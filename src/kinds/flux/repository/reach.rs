//! Which files an object that isn't followed may lead to, by the paths that are written in it and in those files.
//!
//! This goes by the text alone, so it also reads templates. It finds too much sooner than too little.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bytes::Bytes;
use regex::Regex;
use serde_json::Value;

use super::request::Request;
use crate::repository::{Entry, Error, digest_of, path};

/// A field `path` or `chart` in YAML, in JSON or in a template within those, as far as its value is a plain path.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static FROM_TOP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\b(path|chart)"?:[ \\"']*([\w./-]*)"#).unwrap());
/// A path that leaves its folder, as that of a base or of a chart's dependency does.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static UPWARDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.\./[\w./-]*").unwrap());

/// It changes whenever one of the files does that `object` may lead to.
pub fn digest(object: &Value, request: &Request) -> String {
    files_reached(object, request).map_or_else(|error| error.to_string(), |files| digest_of(&files))
}

fn files_reached(object: &Value, request: &Request) -> Result<BTreeMap<String, Bytes>, Error> {
    let (mut files, mut seen) = (BTreeMap::new(), BTreeSet::new());
    let mut open = named_in(&object.to_string(), None, request)?;
    while let Some(entry) = open.pop() {
        if path::ancestors(&entry.path).any(|folder| seen.contains(folder)) {
            continue;
        }
        let found = if entry.is_folder {
            request.root.files_in(&entry.path, |name, _| name.ends_with(".md"))?
        } else {
            BTreeMap::from([(String::new(), request.root.read(&entry.path)?)])
        };
        for (name, content) in found {
            let file = path::child(&entry.path, &name);
            open.extend(named_in(&String::from_utf8_lossy(&content), Some(path::parent(&file)), request)?);
            files.insert(file, content);
        }
        seen.insert(entry.path);
    }
    Ok(files)
}

/// What a text names. `folder` is that of its file, and None for the object that the search begins with.
fn named_in(text: &str, folder: Option<&str>, request: &Request) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    if folder.is_none() || text.contains("sourceRef") {
        let values = FROM_TOP.captures_iter(text).map(|found| found.extract::<2>().1);
        // A path that begins with a slash is that of a JSON patch or of a URL. An empty `chart` holds further fields.
        let starts = values.filter(|[field, value]| !value.starts_with('/') && (*field == "path" || !value.is_empty()));
        for start in BTreeSet::from_iter(starts.map(|[_, value]| value)) {
            entries.extend(folders_beginning_with(start, request)?);
        }
    }
    // A Kustomization's components begin at its path.
    let bases = Vec::from_iter(entries.iter().map(|entry| entry.path.clone()).chain(folder.map(String::from)));
    for reference in BTreeSet::from_iter(UPWARDS.find_iter(text).map(|found| found.as_str())) {
        for place in bases.iter().filter_map(|base| path::join(base, reference)).filter(|place| !place.is_empty()) {
            entries.extend(request.root.find(&place)?);
        }
    }
    Ok(entries)
}

/// A source may begin at any folder above the entry.
fn folders_beginning_with(start: &str, request: &Request) -> Result<Vec<Entry>, Error> {
    let mut folders = Vec::new();
    for top in path::ancestors(request.entry.as_deref().unwrap_or_default()) {
        let Some(start) = path::join(top, start) else { continue };
        match request.root.find(&start)? {
            Some(whole) => folders.push(whole),
            // The last name may go on in a template. At the top, such a path is more likely to be of another repository.
            None => folders.extend(request.root.find(path::parent(&start))?.filter(|parent| parent.path != top)),
        }
    }
    Ok(folders)
}
