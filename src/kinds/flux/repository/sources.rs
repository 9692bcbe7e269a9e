//! Which files a source stands for: those under the root, those of `--source`, or none that are at hand.

use crate::source::DeclaredChart;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::build::folder_of;
use super::generator::{self, Files, GeneratorSpec, Trees};
use super::known::Known;
use super::request::Request;
use super::spec::SOURCE_GROUP;
use crate::manifest::{ObjectKey, items, text};
use crate::repository::{Error, Ignore, Tree, digest_of, path};

/// The name that a cluster's own source has when Flux is bootstrapped.
pub const BOOTSTRAPPED: &str = "flux-system";
/// What a source leaves out if neither it nor the repository has any pattern.
const IGNORED_BY_DEFAULT: [&str; 20] = [
    "*.flv",
    "*.gif",
    "*.jpeg",
    "*.jpg",
    "*.png",
    "*.tar.gz",
    "*.wmv",
    "*.zip",
    ".circleci/",
    ".drone.yml",
    ".flux.yaml",
    ".github/",
    ".gitlab-ci.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".travis.yml",
    "appveyor.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
];
/// An artifact may be made of another.
const DEEPEST_GENERATORS: usize = 4;

/// Why a source's files are not at hand.
#[derive(Clone)]
pub struct Unavailable {
    pub why: String,
    /// It covers those of the files that are.
    pub digest: String,
}

impl From<Error> for Unavailable {
    fn from(error: Error) -> Self {
        Self { why: error.to_string(), digest: String::new() }
    }
}

pub struct Sources<'a> {
    request: &'a Request<'a>,
    /// The source that the cluster gets the entry folder from, if the files tell.
    home: Option<ObjectKey>,
    found: BTreeMap<ObjectKey, Result<Tree, Unavailable>>,
}

impl<'a> Sources<'a> {
    pub fn new(request: &'a Request<'a>, home: Option<ObjectKey>) -> Self {
        Self { request, home, found: BTreeMap::new() }
    }

    /// `path` is something that the source is expected to have.
    pub fn tree(&mut self, source: &ObjectKey, path: &str, known: &Known) -> Result<Tree, Unavailable> {
        self.tree_at(0, source, path, known)
    }

    fn tree_at(&mut self, depth: usize, source: &ObjectKey, path: &str, known: &Known) -> Result<Tree, Unavailable> {
        if let Some(found) = self.found.get(source) {
            return found.clone();
        }
        let given = self
            .request
            .sources
            .iter()
            .rfind(|given| given.name.names(source))
            .inspect(|given| given.is_used.set(true));
        let found = match given {
            Some(given) => Ok(given.tree.ignoring(ignore_of(source, known)?)),
            None if source.kind == "ExternalArtifact" => self.generated(depth, source, known),
            // Another path may yet show that the source is this repository.
            None => Ok(self.under_root(source, path, known)?.ok_or_else(|| not_at_hand(source))?),
        };
        self.found.insert(source.clone(), found.clone());
        found
    }

    /// A source is this repository if its name or its address says so. Where nothing tells, it is if `path` is here.
    fn under_root(&self, source: &ObjectKey, path: &str, known: &Known) -> Result<Option<Tree>, Error> {
        let address = address_of(source, known);
        let is_own = is_known_as_own(self.request, source, known)
            || self
                .home
                .as_ref()
                .is_some_and(|home| home == source || address.is_some() && address_of(home, known) == address);
        if !is_own
            && (self.home.is_some() && address.is_some() || path::join("", path).is_some_and(|path| path.is_empty()))
        {
            return Ok(None);
        }
        // An artifact or a bucket is often filled from one folder of a repository.
        let entry = self.request.entry.as_deref().filter(|_| source.kind != "GitRepository").unwrap_or_default();
        for top in path::ancestors(entry) {
            let Some(tree) = self.request.root.subtree(top)? else { continue };
            if matches!(tree.find_from("", path.trim_start_matches('/')), Ok(Some(_))) {
                return Ok(Some(tree.ignoring(ignore_of(source, known)?)));
            }
        }
        is_own.then(|| Ok(self.request.root.ignoring(ignore_of(source, known)?))).transpose()
    }

    fn generated(&mut self, depth: usize, artifact: &ObjectKey, known: &Known) -> Result<Tree, Unavailable> {
        let generators = known.all(&ObjectKey::new(generator::GROUP, generator::KIND, &artifact.namespace, ""));
        for document in generators.into_iter().filter(|_| depth < DEEPEST_GENERATORS) {
            let spec = GeneratorSpec::deserialize(&document.object["spec"]);
            let spec = spec.map_err(|error| Error::in_file(&document.file, error))?;
            if !spec.may_make(&artifact.name) {
                continue;
            }
            let mut trees = Trees::new();
            for source in &spec.sources {
                let key = source.reference.to_source(&artifact.namespace);
                let tree = self.tree_at(depth + 1, &key, &spec.first_path_in(&source.alias), known);
                trees.extend(tree.ok().map(|tree| (source.alias.clone(), tree)));
            }
            let Some(operations) = spec.operations_for(&artifact.name, &trees)? else { continue };
            let mut files = Files::new();
            let faults =
                Vec::from_iter(operations.iter().filter_map(|operation| operation.apply(&trees, &mut files).err()));
            return match faults.first() {
                Some(fault) => {
                    Err(Unavailable { why: format!("{}: {fault}", document.key().title()), digest: digest_of(&files) })
                }
                None => Ok(Tree::of_files(files)),
            };
        }
        Err(not_at_hand(artifact))
    }
}

fn not_at_hand(source: &ObjectKey) -> Unavailable {
    Unavailable { why: DeclaredChart::missing_files(source), digest: String::new() }
}

/// Whether the source has the name that bootstrapping gives, or an address that the root was cloned from.
pub fn is_known_as_own(request: &Request, source: &ObjectKey, known: &Known) -> bool {
    let is_remote = |address: String| request.remotes.iter().any(|remote| plain_address(remote) == address);
    source.name == BOOTSTRAPPED || address_of(source, known).is_some_and(is_remote)
}

fn address_of(source: &ObjectKey, known: &Known) -> Option<String> {
    let spec = &known.get(source)?.object["spec"];
    Some(plain_address(spec["url"].as_str().or(spec["bucketName"].as_str())?))
}

/// The host and the path, which are the same over HTTPS and SSH.
fn plain_address(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.rsplit_once('@').map_or(rest, |(_, rest)| rest);
    let (host, path) = rest.split_once([':', '/']).unwrap_or((rest, ""));
    let after_port = path.split_once('/').filter(|(port, _)| url.contains("://") && port.parse::<u16>().is_ok());
    let path = after_port.map_or(path, |(_, path)| path);
    format!("{host}/{}", path.trim_end_matches('/').trim_end_matches(".git")).to_lowercase()
}

fn ignore_of(source: &ObjectKey, known: &Known) -> Result<Ignore, Error> {
    let own = known.get(source).map_or("", |document| text(&document.object["spec"]["ignore"]));
    Ignore::new(&IGNORED_BY_DEFAULT.join("\n"), own)
}

/// Why a source has more files than its tree, if it has.
pub fn omission(source: &ObjectKey, object: &serde_json::Value) -> Option<String> {
    let includes = source.is(SOURCE_GROUP, "GitRepository") && !items(&object["spec"]["include"]).is_empty();
    includes.then(|| "the files that it includes from other repositories are left out".into())
}

/// Whether a Kustomization with this source and path builds the entry folder itself.
pub fn leads_to_entry(request: &Request, source: &ObjectKey, path: &str, known: &Known) -> bool {
    let Some(entry) = &request.entry else { return false };
    let is_entry = |tree: Tree, top: &str| matches!(folder_of(&tree, path), Ok(Some(folder)) if path::child(top, &folder) == *entry && (!folder.is_empty() || is_known_as_own(request, source, known)));
    let mut tops = path::ancestors(if source.kind == "GitRepository" { "" } else { entry });
    source.kind != "ExternalArtifact"
        && tops.any(|top| request.root.subtree(top).ok().flatten().is_some_and(|tree| is_entry(tree, top)))
}
