//! The files of an ExternalArtifact that an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;

use bytes::Bytes;
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use serde_json::Value;

use super::spec::Reference;
use crate::repository::{Error, Tree, path};
use crate::yaml;

pub const GROUP: &str = "source.extensions.fluxcd.io";
pub const KIND: &str = "ArtifactGenerator";
/// Copies can repeat one folder many times.
const MOST_BYTES: usize = 256 << 20;
const MOST_FOLDERS: usize = 10_000;

pub type Files = BTreeMap<String, Bytes>;
/// The trees of a generator's sources, by their aliases.
pub type Trees = BTreeMap<String, Tree>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GeneratorSpec {
    pub sources: Vec<Source>,
    path_pattern: String,
    artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
pub struct Source {
    pub alias: String,
    #[serde(flatten)]
    pub reference: Reference,
}

#[derive(Deserialize)]
struct Artifact {
    name: String,
    copy: Vec<Operation>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Operation {
    from: String,
    to: String,
    exclude: Vec<String>,
    strategy: String,
}

/// What the names in braces of `pathPattern` stand for in one folder, each with its braces.
type Captures = Vec<(String, String)>;

impl GeneratorSpec {
    /// Whether it may make this artifact, as far as that can be told without its sources.
    pub fn may_make(&self, name: &str) -> bool {
        !self.path_pattern.is_empty() || self.artifacts.iter().any(|artifact| artifact.name == name)
    }

    /// A path that the source with this alias is expected to have.
    pub fn first_path_in(&self, alias: &str) -> String {
        let prefix = format!("@{alias}/");
        let copied = self.artifacts.iter().flat_map(|artifact| &artifact.copy).map(|operation| &operation.from);
        let pattern = copied.filter_map(|from| from.strip_prefix(&prefix)).next().unwrap_or_default();
        path::ancestors(pattern)
            .take_while(|start| !is_glob(start) && !start.contains('{'))
            .last()
            .unwrap_or_default()
            .into()
    }

    /// None if it makes no artifact of that name.
    pub fn operations_for(&self, name: &str, trees: &Trees) -> Result<Option<Vec<Operation>>, Error> {
        for captures in self.matching_folders(trees)? {
            let fill = |text: &str| captures.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
            if let Some(artifact) = self.artifacts.iter().find(|artifact| fill(&artifact.name).to_lowercase() == name) {
                let filled = |it: &Operation| Operation { from: fill(&it.from), to: fill(&it.to), ..it.clone() };
                return Ok(Some(artifact.copy.iter().map(filled).collect()));
            }
        }
        Ok(None)
    }

    fn matching_folders(&self, trees: &Trees) -> Result<Vec<Captures>, Error> {
        let mut found = vec![(String::new(), Captures::new())];
        if !self.path_pattern.is_empty() {
            let (tree, pattern) = in_source(&self.path_pattern, trees)?;
            for step in pattern.split('/').filter(|step| !step.is_empty()) {
                found = one_step_down(tree, found, step)?;
            }
        }
        Ok(found.into_iter().map(|(_, captures)| captures).collect())
    }
}

fn one_step_down(tree: &Tree, found: Vec<(String, Captures)>, step: &str) -> Result<Vec<(String, Captures)>, Error> {
    let is_capture = step.starts_with('{') && step.ends_with('}');
    let mut below = Vec::new();
    for (folder, captures) in found {
        for name in tree.names_in(&folder)?.into_iter().filter(|name| is_capture || name == step) {
            if let Some(entry) = tree.find(&path::child(&folder, &name))?.filter(|entry| entry.is_folder) {
                below.push((
                    entry.path,
                    captures.iter().cloned().chain(is_capture.then(|| (step.into(), name))).collect(),
                ));
            }
        }
        if below.len() > MOST_FOLDERS {
            return Err(Error::Files(format!("pathPattern matches more than the limit of {MOST_FOLDERS} folders")));
        }
    }
    Ok(below)
}

/// The tree and the pattern of `@ALIAS/PATTERN`.
fn in_source<'a>(text: &'a str, trees: &'a Trees) -> Result<(&'a Tree, &'a str), Error> {
    let parts = text.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    let found = parts.and_then(|(alias, pattern)| Some((trees.get(alias)?, pattern)));
    found.ok_or_else(|| Error::Files(format!("the files of {text} are not at hand; --source gives those of a source")))
}

fn glob(pattern: &str) -> Result<GlobMatcher, Error> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob.map_err(|error| Error::Files(error.to_string()))?.compile_matcher())
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', ']'])
}

impl Operation {
    /// Adds to `artifact`. It does so also before it fails for `Extract`, so that the artifact's digest covers the archives.
    pub fn apply(&self, trees: &Trees, artifact: &mut Files) -> Result<(), Error> {
        let (tree, pattern) = in_source(&self.from, trees)?;
        let to = self.to.strip_prefix("@artifact/").and_then(|to| path::join("", to));
        let to = to.ok_or_else(|| Error::Files(format!("{} is no path under @artifact/", self.to)))?;
        let copies = if is_glob(pattern) {
            self.by_glob(tree, pattern, &to)?
        } else {
            self.by_path(tree, pattern, &to, artifact)?
        };
        for (place, content) in copies {
            let content = match artifact.get(&place).filter(|_| self.strategy == "Merge") {
                Some(earlier) => merged(earlier, &content).map_err(|error| Error::in_file(&place, error))?,
                None => content,
            };
            artifact.insert(place, content);
        }
        if artifact.values().map(Bytes::len).sum::<usize>() > MOST_BYTES {
            return Err(Error::Files(format!("the artifact is larger than the limit of {} MiB", MOST_BYTES >> 20)));
        }
        if self.strategy == "Extract" {
            return Err(Error::Files(
                "the strategy Extract is not followed; --source gives the artifact's files".into(),
            ));
        }
        Ok(())
    }

    /// As `cp -r`: a folder is copied into `to` under its own name.
    fn by_path(&self, tree: &Tree, from: &str, to: &str, artifact: &Files) -> Result<Files, Error> {
        let entry = tree.find_from("", from)?.ok_or_else(|| Error::in_file(from, "it doesn't exist"))?;
        let inside = path::child(to, path::name(from.trim_end_matches('/')));
        if entry.is_folder {
            let files = self.files_in(tree, &entry.path)?;
            return Ok(files.into_iter().map(|(name, content)| (path::child(&inside, &name), content)).collect());
        }
        let is_folder = self.to.ends_with('/') || artifact.keys().any(|file| file.starts_with(&format!("{to}/")));
        Ok(Files::from([(if is_folder { inside } else { to.into() }, tree.read(&entry.path)?)]))
    }

    /// `FOLDER/**` copies what is in the folder. Any other pattern keeps each file's whole path.
    fn by_glob(&self, tree: &Tree, pattern: &str, to: &str) -> Result<Files, Error> {
        let folder = path::ancestors(pattern).take_while(|start| !is_glob(start)).last().unwrap_or_default();
        let entry = tree.find_from("", folder)?.filter(|entry| entry.is_folder);
        let entry = entry.ok_or_else(|| Error::in_file(folder, "there is no such folder"))?;
        let (matcher, keeps_path) = (glob(pattern)?, path::below(folder, pattern) != Some("**"));
        let mut copies = Files::new();
        for (name, content) in self.files_in(tree, &entry.path)? {
            let whole = path::child(folder, &name);
            if path::ancestors(&whole).any(|start| matcher.is_match(start)) {
                copies.insert(path::child(to, if keeps_path { &whole } else { &name }), content);
            }
        }
        Ok(copies)
    }

    /// A pattern of `exclude` may be for a file's whole path, its path from `folder`, or its name.
    fn files_in(&self, tree: &Tree, folder: &str) -> Result<Files, Error> {
        let excluded = self.exclude.iter().map(|pattern| glob(pattern)).collect::<Result<Vec<_>, _>>()?;
        tree.files_in(folder, |name, _| {
            let forms = [&path::child(folder, name), name, path::name(name)];
            excluded.iter().any(|pattern| forms.iter().any(|form| pattern.is_match(form)))
        })
    }
}

fn merged(earlier: &[u8], later: &[u8]) -> Result<Bytes, yaml::Error> {
    let mut values = yaml::read_values(earlier)?;
    yaml::merge(&mut values, yaml::read_values(later)?);
    Ok((yaml::write(&Value::Object(values))? + "\n").into())
}
