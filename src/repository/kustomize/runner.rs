//! Runs kustomize on a copy, unless the outcome is known already.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::Value;

use super::copy::Copy;
use super::fields::Kustomization;
use crate::disk_cache::DiskCache;
use crate::manifest::{digest, items, text};
use crate::repository::{Document, Error, Tree, path, program, write_files};
use crate::yaml;

/// With this option, kustomize says in [`ORIGIN`] which file each object is from.
const WITH_ORIGINS: &str = "originAnnotations";
const ORIGIN: &str = "config.kubernetes.io/origin";
/// A folder of plugins' configurations may have plugins of its own, or name itself.
const DEEPEST_PLUGINS: usize = 3;

type Outcome = Result<Arc<Vec<Document>>, Error>;

pub struct Kustomize {
    program: PathBuf,
    fetches_remote_bases: bool,
    cache: DiskCache,
    version: OnceLock<Result<Vec<u8>, Error>>,
    /// Both sides of a comparison share most of their builds.
    built: Mutex<HashMap<String, Outcome>>,
}

pub struct Build {
    pub documents: Result<Vec<Document>, Error>,
    /// The remote bases that were not fetched.
    pub left_out: Vec<String>,
    /// A digest of all that the build has read.
    pub digest: String,
}

impl Build {
    /// Why some objects are missing, if any are.
    pub fn omission(&self) -> Option<String> {
        let bases = crate::message::some_of(self.left_out.iter().cloned(), ", ");
        (!bases.is_empty()).then(|| format!("its remote bases are fetched only with --remote-bases: {bases}"))
    }
}

impl Kustomize {
    pub fn new(program: PathBuf, fetches_remote_bases: bool, cache: DiskCache) -> Self {
        Self { program, fetches_remote_bases, cache, version: OnceLock::new(), built: Mutex::default() }
    }

    /// This blocks.
    pub fn build(&self, tree: &Tree, top: Kustomization) -> Build {
        self.build_at(0, tree, top)
    }

    /// The digest that a build would have. This blocks.
    pub fn digest(&self, tree: &Tree, top: Kustomization) -> String {
        self.copy(0, tree, top).digest()
    }

    fn copy(&self, depth: usize, tree: &Tree, top: Kustomization) -> Copy {
        let build_plugins = |plugins: Kustomization| {
            if depth >= DEEPEST_PLUGINS {
                return Err(Error::in_file(&plugins.file, "folders of transformers nest too deep, or in a circle"));
            }
            let documents = self.build_at(depth + 1, tree, plugins).documents?;
            Ok(documents.into_iter().map(|document| Arc::unwrap_or_clone(document.object)).collect())
        };
        Copy::gather(tree, top, self.fetches_remote_bases, &build_plugins)
    }

    fn build_at(&self, depth: usize, tree: &Tree, mut top: Kustomization) -> Build {
        let folder = top.folder().to_owned();
        let keeps_origins =
            top.fields.get("buildMetadata").is_some_and(|asked| items(asked).contains(&WITH_ORIGINS.into()));
        top.edit_list("buildMetadata", |options| options.extend((!keeps_origins).then(|| WITH_ORIGINS.into())));
        let mut copy = self.copy(depth, tree, top);
        let digest = digest(&(copy.digest(), &folder, keeps_origins));
        let known = self.built.lock().get(&digest).cloned();
        let outcome = known.unwrap_or_else(|| {
            let output = self.output(&copy, &folder, &digest)?;
            read(&output, &folder, keeps_origins).map(Arc::new)
        });
        self.built.lock().insert(digest.clone(), outcome.clone());
        copy.remote.retain(|_| !self.fetches_remote_bases);
        Build { documents: outcome.map(Arc::unwrap_or_clone), left_out: copy.remote, digest }
    }

    fn output(&self, copy: &Copy, folder: &str, digest_of_copy: &str) -> Result<Vec<u8>, Error> {
        if let Some(fault) = copy.faults.first() {
            return Err(fault.clone());
        }
        let key = digest(&(digest_of_copy, String::from_utf8_lossy(self.version()?)));
        // What an address gives may change at any time.
        let is_lasting = copy.remote.is_empty() || !self.fetches_remote_bases;
        if let Some(output) = self.cache.get(&key).filter(|_| is_lasting) {
            return Ok(output);
        }
        let scratch = tempfile::tempdir().map_err(|error| Error::Program(format!("no temporary folder: {error}")))?;
        write_files(scratch.path(), copy.files())?;
        let mut command = Command::new(&self.program);
        command.args(["build", "--load-restrictor", "LoadRestrictionsNone"]).arg(scratch.path().join(folder));
        // A build is over before collecting its garbage would pay.
        command.env("GOGC", "off").env("GOMEMLIMIT", "128MiB").env("GIT_TERMINAL_PROMPT", "0");
        let output = program::output(&mut command).map_err(|error| match error {
            Error::Files(complaint) => {
                let complaint =
                    complaint.trim_start_matches("Error: ").replace(&*scratch.path().to_string_lossy(), ".");
                Error::in_file(folder, format!("kustomize fails: {complaint}"))
            }
            missing => missing,
        })?;
        if is_lasting {
            self.cache.put(&key, &output);
        }
        Ok(output)
    }

    fn version(&self) -> Result<&[u8], Error> {
        let ask = || program::output(Command::new(&self.program).arg("version"));
        let known = self.version.get_or_init(ask).as_deref();
        known.map_err(|error| Error::Program(format!("{error}; --kustomize says which program builds kustomizations")))
    }
}

fn read(output: &[u8], folder: &str, keeps_origins: bool) -> Result<Vec<Document>, Error> {
    let objects = yaml::decode(output).and_then(yaml::read_objects).map_err(|error| Error::in_file(folder, error))?;
    let document = |mut object: Value| {
        let origin = yaml::read(text(&object["metadata"]["annotations"][ORIGIN])).unwrap_or_default();
        let local = origin["path"].as_str().or(origin["configuredIn"].as_str()).filter(|_| origin["repo"].is_null());
        let file = local.and_then(|file| path::join(folder, file)).unwrap_or_else(|| path::shown(folder).into());
        if !keeps_origins {
            remove_origin(&mut object);
        }
        Document::new(object, file)
    };
    Ok(objects.into_iter().map(document).collect())
}

fn remove_origin(object: &mut Value) {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
    {
        annotations.remove(ORIGIN);
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
}
