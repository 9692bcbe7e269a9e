//! Files under one root, which no path and no link can leave.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;

use super::git::Commit;
use super::store::{Node, Store};
use super::{Error, Ignore, path};
use crate::yaml;

const MOST_LINKS: usize = 40;
/// Links can make a few folders look endless.
const MOST_WALKED: usize = 100_000;
/// The bytes that the files of one walk may have together.
const MOST_BYTES: usize = 256 << 20;
/// Git's own folder holds credentials in many pipelines, and is in no tree.
const GIT_FOLDER: &str = ".git";

/// Clones share everything. All methods block.
#[derive(Clone)]
pub struct Tree {
    store: Arc<Store>,
    /// Where the tree begins in the store.
    root: String,
    ignore: Option<Arc<Ignore>>,
}

/// A file or a folder that exists.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// It has no link in it.
    pub path: String,
    pub is_folder: bool,
}

impl Tree {
    pub fn of_folder(folder: PathBuf) -> Self {
        Self::of(Store::Folder(folder))
    }

    pub fn of_commit(commit: Commit) -> Self {
        Self::of(Store::Commit(commit))
    }

    pub fn of_files(files: BTreeMap<String, Bytes>) -> Self {
        Self::of(Store::Memory(files))
    }

    fn of(store: Store) -> Self {
        Self { store: Arc::new(store), root: String::new(), ignore: None }
    }

    /// The same tree without the files that `ignore` leaves out.
    pub fn ignoring(&self, ignore: Ignore) -> Self {
        Self { ignore: Some(Arc::new(ignore)), ..self.clone() }
    }

    /// The tree that begins at a folder of this one, and ignores nothing. None if there is no such folder.
    pub fn subtree(&self, folder: &str) -> Result<Option<Self>, Error> {
        let found = self.find(folder)?.filter(|entry| entry.is_folder);
        Ok(found.map(|entry| Self { store: self.store.clone(), root: self.stored(&entry.path), ignore: None }))
    }

    fn stored(&self, path: &str) -> String {
        path::child(&self.root, path)
    }

    /// What `reference` names, as it is written in a file of `folder`.
    pub fn find_from(&self, folder: &str, reference: &str) -> Result<Option<Entry>, Error> {
        let outside = || Error::in_file(folder, format!("{reference} is outside the root; --root says where that is"));
        self.find(&path::join(folder, reference).ok_or_else(outside)?)
    }

    /// Follows the links in `wanted`, and fails for one that leads out of the tree.
    pub fn find(&self, wanted: &str) -> Result<Option<Entry>, Error> {
        let Some((path, node)) = self.follow(wanted)? else { return Ok(None) };
        let is_folder = matches!(node, Node::Folder);
        if let Some(ignore) = self.ignore.as_ref().filter(|_| !is_folder)
            && ignore.leaves_out(&path, |file| self.text_or_nothing(file))?
        {
            return Ok(None);
        }
        Ok(Some(Entry { path, is_folder }))
    }

    fn follow(&self, wanted: &str) -> Result<Option<(String, Node)>, Error> {
        let mut path = wanted.to_owned();
        'links: for _ in 0..MOST_LINKS {
            let (mut last, whole) = (Node::Folder, path.clone());
            for step in path::ancestors(&whole).skip(1) {
                let node = self.store.node(&self.stored(step)).map_err(|error| Error::in_file(step, error))?;
                match node.filter(|_| !path::name(step).eq_ignore_ascii_case(GIT_FOLDER)) {
                    None => return Ok(None),
                    Some(Node::Link(target)) => {
                        let outside = || Error::in_file(step, "it is a link that leads outside the root");
                        let target = path::join(path::parent(step), &target).ok_or_else(outside)?;
                        path = path::child(&target, path::below(step, &whole).unwrap_or_default());
                        continue 'links;
                    }
                    Some(node) => last = node,
                }
            }
            return Ok(Some((path, last)));
        }
        Err(Error::in_file(wanted, "its links go round in a circle"))
    }

    /// The content of a file that has been found.
    pub fn read(&self, file: &str) -> Result<Bytes, Error> {
        match self.follow(file)? {
            Some((_, Node::File(size))) if size > yaml::MAX_BYTES as u64 => {
                Err(Error::in_file(file, format!("it is larger than the limit of {} MiB", yaml::MAX_BYTES >> 20)))
            }
            Some((path, Node::File(_))) => {
                self.store.read(&self.stored(&path)).map_err(|error| Error::in_file(file, error))
            }
            Some(_) => Err(Error::in_file(file, "it is not a regular file")),
            None => Err(Error::in_file(file, "it doesn't exist")),
        }
    }

    fn text_or_nothing(&self, file: &str) -> Result<String, Error> {
        let bytes = self.follow(file)?.map(|_| self.read(file)).transpose()?.unwrap_or_default();
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// The names in a folder that has been found, in order. [`Self::find`] says which of them count.
    pub fn names_in(&self, folder: &str) -> Result<Vec<String>, Error> {
        let names = self.store.names_in(&self.stored(folder)).map_err(|error| Error::in_file(folder, error))?;
        Ok(Vec::from_iter(names))
    }

    /// Visits what is below `folder` in order, each by its path from there. `visit` says whether to enter a folder.
    ///
    /// Only the names that `is_wanted` accepts are looked at, so a stray link among the others does no harm.
    pub fn walk(
        &self,
        folder: &str,
        is_wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&str, &Entry) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut open = Vec::from_iter(self.names_in(folder)?.into_iter().rev());
        for _ in 0..MOST_WALKED {
            let Some(name) = open.pop() else { return Ok(()) };
            let place = path::child(folder, &name);
            let is_folder = || matches!(self.store.node(&self.stored(&place)), Ok(Some(Node::Folder)));
            if (is_wanted(&name) || is_folder())
                && let Some(entry) = self.find(&place)?
                && visit(&name, &entry)?
                && entry.is_folder
            {
                open.extend(self.names_in(&entry.path)?.iter().rev().map(|inner| path::child(&name, inner)));
            }
        }
        Err(Error::in_file(folder, format!("it has more than the limit of {MOST_WALKED} files and folders")))
    }

    /// The files below `folder` by their paths from there, except for the files and folders that `is_left_out` names.
    pub fn files_in(
        &self,
        folder: &str,
        is_left_out: impl Fn(&str, bool) -> bool,
    ) -> Result<BTreeMap<String, Bytes>, Error> {
        let (mut files, mut length) = (BTreeMap::new(), 0);
        let is_wanted = |name: &str| !is_left_out(name, false);
        self.walk(folder, is_wanted, |name, entry| {
            if entry.is_folder {
                return Ok(!is_left_out(name, true));
            }
            let content = self.read(&entry.path)?;
            length += content.len();
            if length > MOST_BYTES {
                return Err(Error::in_file(folder, format!("it is larger than the limit of {} MiB", MOST_BYTES >> 20)));
            }
            files.insert(name.to_owned(), content);
            Ok(false)
        })?;
        Ok(files)
    }
}

/// A digest of some files' names and contents.
pub fn digest_of<'a>(files: impl IntoIterator<Item = (&'a String, &'a Bytes)>) -> String {
    let mut hash = blake3::Hasher::new();
    for part in files.into_iter().flat_map(|(name, content)| [name.as_bytes(), content]) {
        hash.update(&part.len().to_le_bytes()).update(part);
    }
    hash.finalize().to_string()
}

/// Writes files under `folder`, for a reader that knows only disks.
pub fn write_files<'a>(
    folder: &std::path::Path,
    files: impl IntoIterator<Item = (&'a String, &'a Bytes)>,
) -> Result<(), Error> {
    for (name, content) in files {
        let written = std::fs::create_dir_all(folder.join(path::parent(name)));
        written
            .and_then(|()| std::fs::write(folder.join(name), content))
            .map_err(|error| Error::in_file(name, format!("it can't be copied: {error}")))?;
    }
    Ok(())
}
