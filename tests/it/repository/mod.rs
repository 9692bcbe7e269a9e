//! `render`, `diff` and `check` on a whole repository, with the real kustomize, git, `flux` and Helm.

mod check;
mod confinement;
mod following;
mod live;
mod oracle;
mod reports;
mod schemas;
mod unknowns;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::*;

const ENTRY: &str = "clusters/prod";

/// A Git repository, in a folder that also has room for what lies outside it.
pub struct Fleet {
    outside: TempDir,
    pub root: PathBuf,
}

impl Fleet {
    /// The files of `sample.txt`, committed.
    pub fn sample() -> Self {
        let fleet = Self::empty();
        sample_files().for_each(|(path, text)| fleet.write(path, &text));
        fleet.commit();
        fleet
    }

    pub fn empty() -> Self {
        let outside = TempDir::new().unwrap();
        let fleet = Self { root: outside.path().join("fleet"), outside };
        fs::create_dir(&fleet.root).unwrap();
        fleet.git("init -q");
        fleet
    }

    pub fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        run(git.args(arguments.split(' ')).current_dir(&self.root)).success();
    }

    pub fn commit(&self) {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
    }

    pub fn reset(&self) {
        self.git("reset -q --hard");
        self.git("clean -qfd");
    }

    pub fn write(&self, path: &str, text: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_contains(&text, old);
        self.write(path, &text.replacen(old, new, 1));
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// A command in the repository, with no cluster, that finds the real kustomize.
    pub fn command(&self, program: &str) -> Command {
        let programs = self.outside.path().join("bin");
        if fs::create_dir(&programs).is_ok() {
            std::os::unix::fs::symlink(Program::Kustomize.path().unwrap(), programs.join("kustomize")).unwrap();
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_evenkeel"), programs.join("evenkeel")).unwrap();
        }
        let mut command = Command::new(program);
        command.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
        command.env("EVENKEEL_CACHE_DIR", self.outside.path().join("cache")).env("KUBECONFIG", "/dev/null");
        command.current_dir(&self.root);
        command
    }

    pub fn evenkeel(&self, arguments: &str) -> Output {
        run(self.command(env!("CARGO_BIN_EXE_evenkeel")).args(arguments.split_whitespace()))
    }

    pub fn render(&self, flags: &str) -> Output {
        self.evenkeel(&format!("render -f {ENTRY} {flags}"))
    }

    /// Compares the work tree with the last commit.
    pub fn diff(&self, flags: &str) -> Output {
        self.evenkeel(&format!("diff -f {ENTRY} --base HEAD {flags}"))
    }
}

fn sample_files() -> impl Iterator<Item = (&'static str, String)> {
    let files = include_str!("sample.txt").strip_prefix("-- ").unwrap().trim_end().split("\n-- ");
    files.map(|file| file.split_once('\n').unwrap()).map(|(path, text)| (path, format!("{text}\n")))
}

/// The standard output of a command that must end with this code.
#[track_caller]
pub fn with_code(code: i32, output: Output) -> String {
    assert_eq!(output.code, Some(code), "{}:\n{}{}", output.command, output.stdout, output.stderr);
    output.stdout
}

#[track_caller]
pub fn json_with_code(code: i32, output: Output) -> Value {
    serde_json::from_str(&with_code(code, output)).unwrap()
}

/// The entry of a report's `releases` for this resource.
#[track_caller]
pub fn release_in<'a>(report: &'a Value, resource: &str) -> &'a Value {
    let mut releases = report["releases"].as_array().unwrap().iter();
    releases.find(|release| release["resource"] == resource).unwrap_or_else(|| panic!("no {resource} in {report:#}"))
}

/// Each of some changes as `KIND/NAME CHANGE`.
pub fn changes_in(list: &Value) -> Vec<String> {
    let text = |change: &Value, field: &str| change[field].as_str().unwrap().to_owned();
    let stays = |change: &Value| if change["stays"] == true { ", stays" } else { "" };
    let changes = list.as_array().unwrap().iter();
    changes.map(|it| format!("{}/{} {}{}", text(it, "kind"), text(it, "name"), text(it, "change"), stays(it))).collect()
}
