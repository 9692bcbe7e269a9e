//! Reads a chart's folder into memory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::archive::Allowance;
use super::ignore::Rules;
use super::{Error, File};

/// Links can make a small tree of folders look endless without holding one file.
const MAX_FOLDERS: usize = 20_000;

/// The files that `.helmignore` leaves, in Helm's order. As in Helm, links are followed, out of the folder too.
pub(super) fn read(root: &Path, allowance: &mut Allowance) -> Result<Vec<File>, Error> {
    if !root.join("Chart.yaml").try_exists().map_err(unreadable("Chart.yaml"))? {
        return Err(Error::Invalid("Chart.yaml is missing".into()));
    }
    let mut walk = Walk { rules: Rules::parse("")?, allowance, files: Vec::new(), ancestors: Vec::new(), folders: 0 };
    let ignore_file = root.join(".helmignore");
    if let Ok(about) = fs::metadata(&ignore_file) {
        let rules = contents(&ignore_file, ".helmignore", &about, &mut Allowance::default())?;
        walk.rules = Rules::parse(&String::from_utf8_lossy(&rules))?;
    }
    walk.folder(root, "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    rules: Rules,
    allowance: &'a mut Allowance,
    files: Vec<File>,
    /// The real paths of the folders that are being read.
    ancestors: Vec<PathBuf>,
    folders: usize,
}

impl Walk<'_> {
    fn folder(&mut self, path: &Path, prefix: &str) -> Result<(), Error> {
        let real = path.canonicalize().map_err(unreadable(prefix))?;
        if self.ancestors.contains(&real) {
            return Err(Error::Invalid(format!("{prefix} is a link to a folder that holds it")));
        }
        self.folders += 1;
        if self.folders > MAX_FOLDERS || self.ancestors.len() > crate::yaml::MAX_DEPTH {
            return Err(Error::Limit(format!(
                "the chart has more than the limit of {MAX_FOLDERS} folders, or nests them too deep"
            )));
        }
        self.ancestors.push(real);
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut entries: Vec<_> = entries.map_err(unreadable(prefix))?;
        entries.sort();
        for entry in entries {
            let (path, name) = (path.join(&entry), format!("{prefix}{}", entry.to_string_lossy()));
            let about = fs::metadata(&path);
            if self.rules.ignore(&name, about.as_ref().is_ok_and(fs::Metadata::is_dir)) {
                continue;
            }
            let about = about.map_err(unreadable(&name))?;
            if about.is_dir() {
                self.folder(&path, &format!("{name}/"))?;
            } else {
                let data = contents(&path, &name, &about, self.allowance)?.into();
                self.files.push(File { name, data });
            }
        }
        self.ancestors.pop();
        Ok(())
    }
}

fn contents(path: &Path, name: &str, about: &fs::Metadata, allowance: &mut Allowance) -> Result<Vec<u8>, Error> {
    if !about.is_file() {
        return Err(Error::Invalid(format!("{name} is not a regular file")));
    }
    allowance.admit(name, about.len())?;
    fs::read(path).map_err(unreadable(name))
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::Invalid(format!("cannot read {}: {error}", if name.is_empty() { "the folder" } else { name }))
}
