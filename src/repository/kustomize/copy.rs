//! Gathers the files that one build needs, and rewrites each reference so that it can only name one of them.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Map, Value, json};

use super::fields::{Kustomization, Role, role_at_top, role_when_nested};
use super::schemas;
use crate::manifest::{digest, text};
use crate::repository::{DocumentReader, Entry, Error, Tree, digest_of, path};

const MOST_FILES: usize = 20_000;
const MOST_BYTES: usize = 256 << 20;
const DEEPEST: usize = 64;

/// Builds a folder whose objects configure plugins.
pub(super) type BuildPlugins<'a> = &'a dyn Fn(Kustomization) -> Result<Vec<Value>, Error>;

/// What kustomize gets to see.
#[derive(Default)]
pub(super) struct Copy {
    unchanged: BTreeMap<String, Bytes>,
    /// The kustomizations, and the files that are made for them.
    rewritten: BTreeMap<String, Bytes>,
    length: usize,
    /// The addresses that are referred to.
    pub remote: Vec<String>,
    /// A fault doesn't end the gathering, so that the digest covers as much as it can.
    pub faults: Vec<Error>,
}

impl Copy {
    /// Unless `has_remote`, the bases at an address are left out.
    pub fn gather(tree: &Tree, top: Kustomization, has_remote: bool, build_plugins: BuildPlugins) -> Self {
        let mut gatherer =
            Gatherer { tree, has_remote, build_plugins, copy: Self::default(), depth: 0, needs_schemas: false };
        gatherer.add(top);
        gatherer.copy
    }

    /// In the order in which they must be written. No file from the repository may take the place of a rewritten one.
    pub fn files(&self) -> impl Iterator<Item = (&String, &Bytes)> {
        self.unchanged.iter().chain(&self.rewritten)
    }

    pub fn digest(&self) -> String {
        digest(&(digest_of(self.files()), &self.remote, Vec::from_iter(self.faults.iter().map(Error::to_string))))
    }
}

struct Gatherer<'a> {
    tree: &'a Tree,
    has_remote: bool,
    build_plugins: BuildPlugins<'a>,
    copy: Copy,
    depth: usize,
    needs_schemas: bool,
}

impl Gatherer<'_> {
    fn add(&mut self, Kustomization { file, mut fields }: Kustomization) {
        self.copy.rewritten.insert(file.clone(), Bytes::new());
        self.needs_schemas |= schemas::are_needed_by(&fields);
        self.depth += 1;
        self.rewrite_fields(&file, &mut fields, role_at_top);
        self.depth -= 1;
        if self.depth == 0 && !self.needs_schemas && self.copy.remote.is_empty() {
            fields.insert("openapi".into(), json!({"path": self.make_file(&file, schemas::NONE.into())}));
        }
        self.copy.rewritten.insert(file, Value::from(fields).to_string().into());
    }

    /// `file` is the kustomization from whose folder the references count.
    fn rewrite_fields(
        &mut self,
        file: &str,
        fields: &mut Map<String, Value>,
        role_of: fn(&str) -> Result<Role, String>,
    ) {
        for (name, value) in fields {
            match role_of(name) {
                Ok(role) => self.rewrite(file, value, role),
                Err(why) => self.copy.faults.push(Error::in_file(file, why)),
            }
        }
    }

    /// A base that is left out becomes null.
    fn rewrite(&mut self, file: &str, value: &mut Value, role: Role) {
        let rewritten = match (role, &mut *value) {
            (Role::Nothing, _) | (_, Value::Null) => return,
            (_, Value::Array(items)) if items.is_empty() => return,
            (Role::Charts, _) => Err(Error::in_file(file, "it has kustomize run Helm, which isn't allowed here")),
            (_, Value::Array(items)) => {
                items.iter_mut().for_each(|item| self.rewrite(file, item, role));
                return items.retain(|item| !item.is_null());
            }
            (Role::Mappings, Value::Object(fields)) => return self.rewrite_fields(file, fields, role_when_nested),
            (Role::Files, Value::String(reference)) if reference.is_empty() => return,
            (Role::Files, Value::String(reference)) => self.file(file, reference).map(Value::from),
            (Role::KeyedFiles, Value::String(entry)) => {
                let (key, reference) = entry.split_once('=').unwrap_or((path::name(entry), entry));
                self.file(file, reference).map(|reference| format!("{key}={reference}").into())
            }
            (Role::FilesOrText, Value::String(entry)) => match inline_objects(entry) {
                Some(_) => Ok(self.make_file(file, entry.clone()).into()),
                None => self.file(file, entry).map(Value::from),
            },
            (Role::Bases, Value::String(reference)) => self.base(file, reference),
            (Role::Plugins, Value::String(entry)) => self.plugins(file, entry).map(Value::from),
            _ => Err(Error::in_file(file, "a field that names files has a value of another type")),
        };
        match rewritten {
            Ok(rewritten) => *value = rewritten,
            Err(fault) => self.copy.faults.push(fault),
        }
    }

    /// None for an address.
    fn find(&mut self, file: &str, reference: &str) -> Result<Option<Entry>, Error> {
        if is_address(reference) {
            self.copy.remote.push(without_credentials(reference));
            return Ok(None);
        }
        let missing = || Error::in_file(file, format!("it names {reference}, which doesn't exist or is ignored"));
        self.tree.find_from(path::parent(file), reference)?.ok_or_else(missing).map(Some)
    }

    fn file(&mut self, file: &str, reference: &str) -> Result<String, Error> {
        match self.find(file, reference)? {
            Some(entry) => self.copy_file(file, &entry),
            None if self.has_remote => Ok(reference.into()),
            None => Err(Error::in_file(file, "it needs a file that is fetched only with --remote-bases")),
        }
    }

    fn copy_file(&mut self, file: &str, entry: &Entry) -> Result<String, Error> {
        if !self.copy.unchanged.contains_key(&entry.path) {
            if self.copy.unchanged.len() >= MOST_FILES || self.copy.length > MOST_BYTES {
                let limit = format!("{MOST_FILES} files or {} MiB", MOST_BYTES >> 20);
                return Err(Error::in_file(file, format!("its build needs more than the limit of {limit}")));
            }
            let content = self.tree.read(&entry.path)?;
            self.copy.length += content.len();
            self.copy.unchanged.insert(entry.path.clone(), content);
        }
        Ok(path::relative(path::parent(file), &entry.path))
    }

    /// kustomize takes a text that it can't read for a path or an address, so it is given no text.
    fn make_file(&mut self, file: &str, content: String) -> String {
        let name = format!(".inline-{}.yaml", self.copy.rewritten.len());
        self.copy.rewritten.insert(path::child(path::parent(file), &name), content.into());
        format!("./{name}")
    }

    fn kustomization_in(&self, file: &str, folder: &str) -> Result<Kustomization, Error> {
        if self.depth > DEEPEST {
            return Err(Error::in_file(file, format!("its bases nest deeper than the limit of {DEEPEST} levels")));
        }
        let none = || Error::in_file(file, format!("it names the folder {folder}, which has no kustomization.yaml"));
        Kustomization::read(self.tree, folder)?.ok_or_else(none)
    }

    fn base(&mut self, file: &str, reference: &str) -> Result<Value, Error> {
        match self.find(file, reference)? {
            None => Ok(self.has_remote.then_some(reference).into()),
            Some(entry) if entry.is_folder => {
                let base = self.kustomization_in(file, &entry.path)?;
                if !self.copy.rewritten.contains_key(&base.file) {
                    self.add(base);
                }
                Ok(path::relative(path::parent(file), &entry.path).into())
            }
            Some(entry) => self.copy_file(file, &entry).map(Value::from),
        }
    }

    /// The configurations may name files too, and a kustomization can patch them. So they are checked as they come out.
    fn plugins(&mut self, file: &str, entry: &str) -> Result<String, Error> {
        let mut configurations = match inline_objects(entry) {
            Some(objects) => objects,
            None => match self.find(file, entry)? {
                None => return Err(Error::in_file(file, "a transformer or generator at an address is never fetched")),
                Some(found) if found.is_folder => (self.build_plugins)(self.kustomization_in(file, &found.path)?)?,
                Some(found) => {
                    let objects = DocumentReader::default().objects(&self.tree.read(&found.path)?);
                    objects.map_err(|why| Error::in_file(&found.path, why))?
                }
            },
        };
        for configuration in &mut configurations {
            let kind = text(&configuration["kind"]);
            // kustomize would open a list, and take its items for further configurations.
            let is_plain = (kind.ends_with("Transformer") || kind.ends_with("Generator")) && !kind.starts_with("Helm");
            if configuration["apiVersion"] != "builtin" || !is_plain {
                return Err(Error::in_file(
                    file,
                    format!("it needs the plugin {kind}, and kustomize is run with no plugins"),
                ));
            }
            self.rewrite(file, configuration, Role::Mappings);
        }
        Ok(self.make_file(file, Vec::from_iter(configurations.iter().map(Value::to_string)).join("\n---\n")))
    }
}

fn inline_objects(entry: &str) -> Option<Vec<Value>> {
    let objects = DocumentReader::default().objects(entry.as_bytes()).ok()?;
    (!objects.is_empty() && objects.iter().all(Value::is_object)).then_some(objects)
}

/// `file://` is no address, because it would reach outside the root.
fn is_address(reference: &str) -> bool {
    let reference = reference.strip_prefix("git::").unwrap_or(reference).to_ascii_lowercase();
    let is_like_scp = reference.split('/').next().is_some_and(|start| start.contains('@') && start.contains(':'));
    ["http://", "https://", "ssh://", "github.com/", "github.com:"].iter().any(|start| reference.starts_with(start))
        || is_like_scp && reference.starts_with(|first: char| first.is_ascii_alphabetic())
}

fn without_credentials(address: &str) -> String {
    let Ok(mut url) = url::Url::parse(address) else { return address.into() };
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.into()
}
