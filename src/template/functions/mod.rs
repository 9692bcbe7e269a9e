//! The functions that Helm offers to templates: Go's own, Sprig's and Helm's. [`super::call`] says how to write one.

mod crypto;
mod decimal;
mod dicts;
mod encodings;
mod helm;
mod json;
mod language;
mod library;
mod lists;
mod numbers;
mod paths;
mod random;
mod reflection;
mod regex;
mod semver;
mod strings;
mod time;
mod toml;
mod url;
mod words;

use std::sync::LazyLock;

pub use self::regex::{compiling_weight, searching_weight, translate_pattern};
pub use helm::{must_to_yaml, to_yaml};

use super::call::Function;
use library::Library;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::default();
    dicts::register(&mut library);
    encodings::register(&mut library);
    helm::register(&mut library);
    json::register(&mut library);
    language::register(&mut library);
    lists::register(&mut library);
    numbers::register(&mut library);
    paths::register(&mut library);
    reflection::register(&mut library);
    strings::register(&mut library);
    words::register(&mut library);
    crypto::register(&mut library);
    random::register(&mut library);
    regex::register(&mut library);
    semver::register(&mut library);
    time::register(&mut library);
    toml::register(&mut library);
    url::register(&mut library);
    library
});

pub fn find(name: &str) -> Option<&'static Function> {
    LIBRARY.get(name)
}
