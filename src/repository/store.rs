//! The three places that files can be in. Nothing here follows a link.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fs, io};

use bytes::Bytes;

use super::git::Commit;

pub(super) enum Store {
    Folder(PathBuf),
    Commit(Commit),
    Memory(BTreeMap<String, Bytes>),
}

pub(super) enum Node {
    /// With its size.
    File(u64),
    Folder,
    /// With its target.
    Link(String),
    /// A named pipe or a device, whose reading may never end.
    Special,
}

impl Store {
    pub fn node(&self, path: &str) -> io::Result<Option<Node>> {
        match self {
            Self::Folder(root) => node_on_disk(root.join(path)),
            Self::Commit(commit) => Ok(match commit.files.get(path) {
                Some(blob) if blob.is_link => Some(Node::Link(String::from_utf8_lossy(&blob.read()?).into())),
                Some(blob) => Some(Node::File(blob.size)),
                None => folder_among(&commit.files, path),
            }),
            Self::Memory(files) => Ok(files
                .get(path)
                .map(|content| Node::File(content.len() as u64))
                .or_else(|| folder_among(files, path))),
        }
    }

    pub fn names_in(&self, folder: &str) -> io::Result<BTreeSet<String>> {
        match self {
            Self::Folder(root) => {
                fs::read_dir(root.join(folder))?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
            }
            Self::Commit(commit) => Ok(names_below(&commit.files, folder).map(String::from).collect()),
            Self::Memory(files) => Ok(names_below(files, folder).map(String::from).collect()),
        }
    }

    pub fn read(&self, file: &str) -> io::Result<Bytes> {
        match self {
            Self::Folder(root) => Ok(fs::read(root.join(file))?.into()),
            Self::Commit(commit) => Ok(commit.files.get(file).ok_or(io::ErrorKind::NotFound)?.read()?.into()),
            Self::Memory(files) => Ok(files.get(file).ok_or(io::ErrorKind::NotFound)?.clone()),
        }
    }
}

fn node_on_disk(path: PathBuf) -> io::Result<Option<Node>> {
    let about = match fs::symlink_metadata(&path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other?,
    };
    Ok(Some(if about.is_symlink() {
        Node::Link(fs::read_link(path)?.to_string_lossy().into())
    } else if about.is_dir() {
        Node::Folder
    } else if about.is_file() {
        Node::File(about.len())
    } else {
        Node::Special
    }))
}

fn folder_among<T>(files: &BTreeMap<String, T>, path: &str) -> Option<Node> {
    (path.is_empty() || names_below(files, path).next().is_some()).then_some(Node::Folder)
}

/// The first step from `folder` to each file below it.
fn names_below<'a, T>(files: &'a BTreeMap<String, T>, folder: &str) -> impl Iterator<Item = &'a str> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let below = files.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix));
    below.filter_map(|rest| rest.split('/').next())
}
