//! Objects that have further objects applied, in a way that isn't followed.

use super::request::Request;
use super::{reach, sources};
use crate::manifest::digest;
use crate::repository::{Document, Gap};

const KINDS: [(&str, &str); 3] =
    [("fluxcd.controlplane.io", "ResourceSet"), ("argoproj.io", "Application"), ("argoproj.io", "ApplicationSet")];

/// None for any other object.
pub fn gap_of(document: &Document, request: &Request) -> Option<Gap> {
    let key = document.key();
    if let Some(why) = sources::omission(&key, &document.object) {
        return Some(Gap::not_followed(key.title(), why, digest(&document.object)));
    }
    KINDS.iter().find(|(group, kind)| key.is(group, kind))?;
    let digest = digest(&(&document.object, reach::digest(&document.object, request)));
    Some(Gap::not_followed(key.title(), "only its own controller can tell which objects it makes".into(), digest))
}
