//! Where on the disk a path that a command is given lies, and which folder is its root.

use std::path::{Component, Path, PathBuf};

use crate::cli::output::Failure;

/// A path under a root. The links in `path` are the repository's own, and haven't been followed.
#[derive(Clone)]
pub struct Place {
    pub root: PathBuf,
    pub path: String,
}

impl Place {
    /// The root is `preferred` if the path lies there. Otherwise it is the top of the Git work tree, or the folder itself.
    pub fn of(given: &Path, preferred: Option<&Path>) -> Result<Self, Failure> {
        let in_root = |root: &Path| Some(Self { root: root.into(), path: below(root, given)? });
        if let Some(place) = preferred.and_then(in_root).or_else(|| in_root(&work_tree_of(&absolute(given))?)) {
            return Ok(place);
        }
        let real = given.canonicalize().map_err(|error| format!("{}: {error}", given.display()))?;
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let root = work_tree_of(&real).unwrap_or_else(|| folder.into());
        in_root(&root).ok_or_else(|| format!("{}: its name is not UTF-8", given.display()).into())
    }
}

/// The path with no `.` or `..`. No link is followed.
pub fn absolute(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

/// A link is no top of a work tree, because a repository could then choose its own root.
pub fn work_tree_of(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| !folder.is_symlink() && folder.join(".git").exists()).map(Path::to_owned)
}

/// The way from `root` down to `path`. Links are followed only if it doesn't lead there as it is written.
pub fn below(root: &Path, path: &Path) -> Option<String> {
    let rest = |root: &Path, path: &Path| Some(path.strip_prefix(root).ok()?.to_str()?.to_owned());
    rest(root, &absolute(path)).or_else(|| rest(&root.canonicalize().ok()?, &path.canonicalize().ok()?))
}

/// What lies to `other` as `wanted` lies to `own`, if it exists.
pub fn corresponding(wanted: &Path, own: &Path, other: &Path) -> Option<PathBuf> {
    let (own, wanted) = (absolute(own), absolute(wanted));
    let (up, rest) =
        own.ancestors().enumerate().find_map(|(up, folder)| Some((up, wanted.strip_prefix(folder).ok()?)))?;
    Some(absolute(other).ancestors().nth(up)?.join(rest)).filter(|path| path.exists())
}
