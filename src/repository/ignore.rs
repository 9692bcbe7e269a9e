//! Which files a source leaves out, by `.sourceignore` files and by patterns of its own.

use std::collections::HashMap;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

use super::{Error, path};

const FILE: &str = ".sourceignore";
/// Each pattern is tried on each file.
const MOST_PATTERNS: usize = 1000;

/// The patterns are written as in `.gitignore`. Unlike git, the last one that matches a file or a folder above it decides, so a
/// file in a folder that is left out can be let in again.
#[derive(Default)]
pub struct Ignore {
    /// They hold only where there is no other pattern.
    defaults: Vec<Gitignore>,
    /// They come after those of the files.
    own: Vec<Gitignore>,
    of_folders: Mutex<HashMap<String, Arc<Vec<Gitignore>>>>,
}

impl Ignore {
    pub fn new(defaults: &str, own: &str) -> Result<Self, Error> {
        Ok(Self {
            defaults: parse(defaults).map_err(Error::Files)?,
            own: parse(own).map_err(Error::Files)?,
            ..Self::default()
        })
    }

    /// `read` gives the text of a file, which is empty if there is none.
    pub(super) fn leaves_out(&self, file: &str, read: impl Fn(&str) -> Result<String, Error>) -> Result<bool, Error> {
        let mut has_patterns = !self.own.is_empty();
        let mut is_left_out = false;
        for folder in path::ancestors(path::parent(file)) {
            let patterns = self.of_folder(folder, &read)?;
            has_patterns |= !patterns.is_empty();
            is_left_out = verdict(&patterns, path::below(folder, file).unwrap_or(file)).unwrap_or(is_left_out);
        }
        Ok(verdict(if has_patterns { &self.own } else { &self.defaults }, file).unwrap_or(is_left_out))
    }

    fn of_folder(
        &self,
        folder: &str,
        read: impl Fn(&str) -> Result<String, Error>,
    ) -> Result<Arc<Vec<Gitignore>>, Error> {
        if let Some(known) = self.of_folders.lock().get(folder) {
            return Ok(known.clone());
        }
        let file = path::child(folder, FILE);
        let patterns = Arc::new(parse(&read(&file)?).map_err(|why| Error::in_file(&file, why))?);
        self.of_folders.lock().insert(folder.into(), patterns.clone());
        Ok(patterns)
    }
}

/// A line that is no valid pattern matches nothing.
fn parse(text: &str) -> Result<Vec<Gitignore>, String> {
    if text.lines().count() > MOST_PATTERNS {
        return Err(format!("there are more than the limit of {MOST_PATTERNS} lines of patterns"));
    }
    let pattern = |line| GitignoreBuilder::new("").add_line(None, line).ok()?.build().ok();
    Ok(text.lines().filter_map(pattern).filter(|pattern| !pattern.is_empty()).collect())
}

fn verdict(patterns: &[Gitignore], file: &str) -> Option<bool> {
    let mut outcomes = patterns.iter().rev().map(|pattern| pattern.matched_path_or_any_parents(file, false));
    Some(outcomes.find(|outcome| !outcome.is_none())?.is_ignore())
}
