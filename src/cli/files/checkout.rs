//! One state of the files that a command reads: the work tree, another folder, or a commit.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::args::FileArgs;
use super::place::{self, Place};
use crate::cli::operator_args::OperatorArgs;
use crate::cli::output::Failure;
use crate::kinds::gitops::GivenSource;
use crate::repository::{Commit, Gap, Tree, write_files};
use crate::yaml;

/// These paths stand for what the shell has opened already, as for `<(command)`, so opening them never waits.
const STREAMS: [&str; 4] = ["/dev/fd", "/proc/self/fd", "/dev/stdin", "/dev/null"];

pub struct Checkout {
    /// The root of the work tree, also for a commit.
    pub(super) folder: PathBuf,
    pub(super) root: Tree,
    pub(super) inputs: Vec<Input>,
    pub(super) sources: Vec<GivenSource>,
    /// The operator's flags, with the charts and the watches file of this state.
    pub(super) operator: OperatorArgs,
    /// Whether this is a commit. Its files can't be mended any more, so their faults fail no command.
    pub(super) is_past: bool,
    /// The parts whose files are not at hand.
    pub(super) gaps: Vec<Gap>,
    /// It has the copies of a commit's files that `operator` names.
    pub(super) copies: Option<TempDir>,
}

pub(super) enum Input {
    Stream { name: String, content: Vec<u8> },
    UnderRoot(String),
    Elsewhere(Place),
}

impl Checkout {
    /// The files that the flags name.
    pub fn given(args: &FileArgs, operator: &OperatorArgs) -> Result<Self, Failure> {
        let sources = args.sources.iter().map(|(_, folder)| folder.clone());
        Self::on_disk(args, &args.paths, args.root.as_deref(), sources, operator.clone())
    }

    /// The files in another file or folder. What lies beside the given files is looked for beside those.
    pub fn against(&self, args: &FileArgs, other: &Path, charts_dir: Option<&Path>) -> Result<Self, Failure> {
        let own = args.paths.first().map_or(Path::new(""), PathBuf::as_path);
        let theirs =
            |path: &PathBuf| place::corresponding(path, own, other).filter(|_| !is_stream(own)).unwrap_or(path.clone());
        let mut operator = self.operator.clone();
        operator.charts_dir = charts_dir.map(Path::to_owned).or(operator.charts_dir.as_ref().map(theirs));
        operator.watches_file = operator.watches_file.as_ref().map(theirs);
        let whole = place::absolute(other);
        let root = match self.inputs.first() {
            Some(Input::UnderRoot(entry)) if whole.ends_with(entry) => {
                whole.ancestors().nth(Path::new(entry).iter().count())
            }
            _ => None,
        };
        let root = root.filter(|root| root.is_dir()).or(whole.starts_with(&self.folder).then_some(&self.folder));
        Self::on_disk(args, &[other.into()], root, args.sources.iter().map(|(_, folder)| theirs(folder)), operator)
    }

    fn on_disk(
        args: &FileArgs,
        paths: &[PathBuf],
        root: Option<&Path>,
        source_folders: impl Iterator<Item = PathBuf>,
        operator: OperatorArgs,
    ) -> Result<Self, Failure> {
        let folder = match root {
            Some(root) => existing_folder("--root", root)?,
            None => {
                Place::of(paths.iter().find(|path| !is_stream(path)).map_or(Path::new("."), PathBuf::as_path), None)?
                    .root
            }
        };
        let root = Tree::of_folder(folder.clone());
        let inputs = paths.iter().map(|path| Input::open(path, &folder)).collect::<Result<_, _>>()?;
        let mut sources = Vec::new();
        for ((name, _), source) in args.sources.iter().zip(source_folders) {
            let source = existing_folder("--source", &source)?;
            let under_root = place::below(&folder, &source).map(|path| root.subtree(&path)).transpose()?.flatten();
            sources.push(GivenSource::new(name.clone(), under_root.unwrap_or_else(|| Tree::of_folder(source))));
        }
        // Charts are read from the disk, and the walk fails for a link among them that leads outside.
        let charts = operator.charts_dir.as_ref().and_then(|charts| place::below(&folder, charts));
        if let Some(charts) = charts.map_or(Ok(None), |charts| root.find(&charts))?.filter(|entry| entry.is_folder) {
            root.walk(&charts.path, |_| true, |_, _| Ok(true))?;
        }
        Ok(Self { folder, root, inputs, sources, operator, is_past: false, gaps: Vec::new(), copies: None })
    }

    /// The same paths in a commit. A source or a charts folder that the commit lacks stays as it is.
    pub fn at_commit(&self, args: &FileArgs, revision: &str) -> Result<Self, Failure> {
        let top = place::work_tree_of(&self.folder);
        let top =
            top.ok_or_else(|| format!("--base needs a Git work tree, and {} is in none", self.folder.display()))?;
        let commit = Commit::open(&top, revision)?;
        let mut gaps = Vec::new();
        for path in &commit.moved_submodules {
            let why = "it was at another commit, whose files are not at hand".into();
            gaps.push(Gap::not_followed(format!("the submodule {path}"), why, String::new()));
        }
        if !commit.is_ancestor {
            eprintln!(
                "Warning: this branch is behind --base, so what only that has shows as removed; merge it, or give the merge base"
            );
        }
        let commit = Tree::of_commit(commit);
        let in_commit = |path: &Path| place::below(&top, path).map_or(Ok(None), |path| commit.subtree(&path));
        let root = in_commit(&self.folder)?.unwrap_or_else(|| Tree::of_files(BTreeMap::new()));
        let same = |input: &Input| match input {
            Input::UnderRoot(path) => Ok(Input::UnderRoot(path.clone())),
            _ => Err("with --base, each -f must be a file or a folder under the root"),
        };
        let inputs = self.inputs.iter().map(same).collect::<Result<_, _>>()?;
        let mut sources = Vec::new();
        for (GivenSource { name, tree, .. }, (_, folder)) in self.sources.iter().zip(&args.sources) {
            sources.push(GivenSource::new(name.clone(), in_commit(folder)?.unwrap_or_else(|| tree.clone())));
        }
        let mut operator = self.operator.clone();
        let copies = copy_operator_files(&commit, &top, &mut operator)?;
        Ok(Self { folder: self.folder.clone(), root, inputs, sources, operator, is_past: true, gaps, copies })
    }
}

/// Copies a commit's charts folder and watches file to the disk, and has `operator` name the copies.
fn copy_operator_files(commit: &Tree, top: &Path, operator: &mut OperatorArgs) -> Result<Option<TempDir>, Failure> {
    let mut copies = None;
    for given in [&mut operator.charts_dir, &mut operator.watches_file].into_iter().flatten() {
        let Some(entry) = place::below(top, given).map_or(Ok(None), |path| commit.find(&path))? else { continue };
        let copy = match &copies {
            Some(made) => made,
            None => copies.insert(TempDir::new()?),
        };
        // A watches file may name charts anywhere.
        let folder = if entry.is_folder { entry.path.as_str() } else { "" };
        write_files(&copy.path().join(folder), &commit.files_in(folder, |_, _| false)?)?;
        *given = copy.path().join(&entry.path);
    }
    Ok(copies)
}

impl Input {
    fn open(path: &Path, root: &Path) -> Result<Self, Failure> {
        let name = path.display().to_string();
        if is_stream(path) {
            let content = read_stream(path).map_err(|error| format!("{name}: {error}"))?;
            return Ok(Self::Stream { name, content });
        }
        let metadata = std::fs::metadata(path).map_err(|error| format!("{name}: {error}"))?;
        // Opening or reading a named pipe or a device may never end.
        if !metadata.is_file() && !metadata.is_dir() {
            return Err(format!("{name}: it is not a regular file; send a stream to -f - instead").into());
        }
        let place = Place::of(path, Some(root))?;
        Ok(if place.root == root { Self::UnderRoot(place.path) } else { Self::Elsewhere(place) })
    }
}

fn is_stream(path: &Path) -> bool {
    path == "-" || STREAMS.iter().any(|stream| path.starts_with(stream))
}

/// Reads one byte past the limit, so that the reader of the content refuses it.
fn read_stream(path: &Path) -> std::io::Result<Vec<u8>> {
    let stream: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut content = Vec::new();
    stream.take(yaml::MAX_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}

fn existing_folder(flag: &str, folder: &Path) -> Result<PathBuf, Failure> {
    if !folder.is_dir() {
        return Err(format!("{flag}: {} is not a folder", folder.display()).into());
    }
    Ok(place::absolute(folder))
}
