//! The files of a commit, as the real git gives them. Nothing is checked out, so no filter or hook runs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Error, program};

const LINK_MODE: &str = "120000";

pub struct Commit {
    pub(super) files: BTreeMap<String, Blob>,
    /// The submodules whose files are not at hand, and that the work tree has at another commit.
    pub moved_submodules: Vec<String>,
    /// Whether the work tree's own commit descends from this one, as far as git can tell.
    pub is_ancestor: bool,
}

pub(super) struct Blob {
    id: String,
    pub size: u64,
    pub is_link: bool,
    reader: Arc<Mutex<BlobReader>>,
}

/// One `git cat-file` serves all reads.
struct BlobReader {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

fn git(work_tree: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(work_tree);
    command
}

impl Commit {
    /// `work_tree` is the top of a work tree, and `revision` is any of git's names for a commit. This blocks.
    pub fn open(work_tree: &Path, revision: &str) -> Result<Self, Error> {
        let list = ["ls-tree", "-r", "-z", "--long", "--full-tree", "--end-of-options", revision];
        let listing = program::output(git(work_tree).args(list)).map_err(|error| match error {
            Error::Files(why) => {
                Error::Files(format!("git can't read {revision:?} ({why}); a shallow clone may lack it"))
            }
            missing => missing,
        })?;
        let reader = Arc::new(Mutex::new(BlobReader::start(work_tree)?));
        let succeeds = |arguments: &[&str]| program::output(git(work_tree).args(arguments)).is_ok();
        // A shallow clone doesn't know its commits' parents.
        let is_ancestor = succeeds(&["merge-base", "--is-ancestor", "--end-of-options", revision, "HEAD"])
            || !succeeds(&["merge-base", "--end-of-options", revision, "HEAD"]);
        let mut commit = Self { files: BTreeMap::new(), moved_submodules: Vec::new(), is_ancestor };
        for (about, path) in String::from_utf8_lossy(&listing).split('\0').filter_map(|line| line.split_once('\t')) {
            let [mode, kind, id, size] = Vec::from_iter(about.split_whitespace())[..] else { continue };
            if kind == "blob" {
                let size = size.parse().unwrap_or(u64::MAX);
                commit.files.insert(
                    path.into(),
                    Blob { id: id.into(), size, is_link: mode == LINK_MODE, reader: reader.clone() },
                );
                continue;
            }
            let folder = work_tree.join(path);
            match folder.join(".git").exists().then(|| Self::open(&folder, id)) {
                Some(Ok(inner)) => {
                    commit.files.extend(inner.files.into_iter().map(|(name, blob)| (format!("{path}/{name}"), blob)))
                }
                _ if succeeds(&["diff-index", "--cached", "--quiet", "--end-of-options", revision, "--", path]) => {}
                _ => commit.moved_submodules.push(path.into()),
            }
        }
        Ok(commit)
    }
}

impl BlobReader {
    fn start(work_tree: &Path) -> Result<Self, Error> {
        let mut command = git(work_tree);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().map_err(|error| program::cannot_run(&command, &error))?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| Error::Program("git has no pipes".into()))?;
        Ok(Self { process, requests, answers: BufReader::new(answers) })
    }
}

impl Blob {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let BlobReader { requests, answers, .. } = &mut *self.reader.lock();
        requests.write_all(format!("{}\n", self.id).as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        if header.trim_end() != format!("{} blob {}", self.id, self.size) {
            return Err(io::Error::other("git doesn't have its content"));
        }
        // A line end follows the content.
        let mut content = vec![0; self.size as usize + 1];
        answers.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The addresses that a work tree was cloned from. There are none if git can't tell.
pub fn remote_urls(work_tree: &Path) -> Vec<String> {
    let listing = program::output(git(work_tree).args(["config", "--get-regexp", r"^remote\..*\.url$"]));
    let listing = String::from_utf8_lossy(&listing.unwrap_or_default()).into_owned();
    listing.lines().filter_map(|line| Some(line.split_once(' ')?.1.into())).collect()
}
