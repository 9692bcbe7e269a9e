//! Objects that have further objects applied, in a way that isn't followed.

use std::sync::LazyLock;

use regex::Regex;

use super::request::Request;
use super::sources;
use crate::manifest::digest;
use crate::repository::kustomize::Kustomization;
use crate::repository::{Document, Error, Gap, digest_of, path};

const KINDS: [(&str, &str); 3] =
    [("fluxcd.controlplane.io", "ResourceSet"), ("argoproj.io", "Application"), ("argoproj.io", "ApplicationSet")];
const MOST_PATHS: usize = 64;

/// A field `path` in JSON, or in a template within it, as far as its value is a plain path.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\bpath"?:[ \\"']*([\w./-]*)"#).unwrap());

/// None for any other object.
pub fn gap_of(document: &Document, request: &Request) -> Option<Gap> {
    let key = document.key();
    if let Some(why) = sources::omission(&key, &document.object) {
        return Some(Gap::not_followed(key.title(), why, digest(&document.object)));
    }
    KINDS.iter().find(|(group, kind)| key.is(group, kind))?;
    let text = document.object.to_string();
    let mut paths = Vec::from_iter(PATH.captures_iter(&text).filter_map(|found| Some(found.get(1)?.as_str())));
    // A path that begins with a slash is that of a JSON patch or of a URL.
    paths.retain(|path| !path.starts_with('/'));
    if paths.len() > MOST_PATHS {
        paths = vec![""];
    }
    let reached = paths.iter().map(|start| digest_below(start, request).unwrap_or_else(|error| error.to_string()));
    let digest = digest(&(&text, Vec::from_iter(reached)));
    Some(Gap::not_followed(key.title(), "only its own controller can tell which objects it makes".into(), digest))
}

/// A digest of all that a path which begins with `start` may lead to, with the bases of its kustomizations.
fn digest_below(start: &str, request: &Request) -> Result<String, Error> {
    let mut digests = Vec::new();
    for top in path::ancestors(request.entry.as_deref().unwrap_or_default()) {
        let (tree, Some(start)) = (&request.root, path::join(top, start)) else { continue };
        let whole = tree.find(&start)?.filter(|entry| entry.is_folder);
        // The last name may go on in a template. At the top, such a path is more likely to be of another repository.
        let cut_short =
            || tree.find(path::parent(&start)).map(|parent| parent.filter(|it| it.is_folder && it.path != top));
        let Some(folder) = whole.map_or_else(cut_short, |whole| Ok(Some(whole)))? else { continue };
        let files = tree.files_in(&folder.path, |_, _| false)?;
        digests.push(digest_of(&files));
        for file in files.keys().filter(|file| path::name(file).to_lowercase().starts_with("kustomization")) {
            let kustomization = Kustomization::read(tree, &path::child(&folder.path, path::parent(file)));
            digests.extend(kustomization.ok().flatten().map(|top| request.kustomize.digest(tree, top)));
        }
    }
    Ok(digest(&digests))
}
