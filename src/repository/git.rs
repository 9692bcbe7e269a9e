//! The files of a commit, as the real git gives them. Nothing is checked out, so no filter or hook runs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use parking_lot::Mutex;

use super::{Error, program};

const LINK_MODE: &str = "120000";

pub struct Commit {
    pub(super) files: BTreeMap<String, Blob>,
    reader: Mutex<BlobReader>,
}

pub(super) struct Blob {
    id: String,
    pub size: u64,
    pub is_link: bool,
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
        let files = String::from_utf8_lossy(&listing).split('\0').filter_map(listed_file).collect();
        let mut command = git(work_tree);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().map_err(|error| program::cannot_run(&command, &error))?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| Error::Program("git has no pipes".into()))?;
        Ok(Self { files, reader: Mutex::new(BlobReader { process, requests, answers: BufReader::new(answers) }) })
    }

    pub(super) fn read(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        let BlobReader { requests, answers, .. } = &mut *self.reader.lock();
        requests.write_all(format!("{}\n", blob.id).as_bytes())?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        if header.trim_end() != format!("{} blob {}", blob.id, blob.size) {
            return Err(io::Error::other("git doesn't have its content"));
        }
        // A line end follows the content.
        let mut content = vec![0; blob.size as usize + 1];
        answers.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

/// None for a submodule, whose files are in no commit of this repository.
fn listed_file(line: &str) -> Option<(String, Blob)> {
    let (about, path) = line.split_once('\t')?;
    let [mode, "blob", id, size] = Vec::from_iter(about.split_whitespace())[..] else { return None };
    Some((path.into(), Blob { id: id.into(), size: size.parse().ok()?, is_link: mode == LINK_MODE }))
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
