//! Against indexes made by `helm repo index`, and a real registry filled by `helm push`.

mod compatibility;
mod fake;
mod polling;
mod registry;
mod repository;
#[path = "../../../../tests/it/sources/server.rs"]
mod server;
mod tls;

use std::path::Path;
use std::process::Command;

use super::*;
use crate::sandbox::Program;
use crate::source::samples::{outcome, secret, wanted};

const HOUR: Duration = Duration::from_secs(3600);
/// `me:canary`
const BASIC: &str = "Basic bWU6Y2FuYXJ5";
const LOGIN: [(&str, &str); 2] = [("username", "me"), ("password", "canary")];

fn repository(url: &str, interval: Duration, keys: &[(&str, &str)]) -> Repository {
    let credentials =
        if keys.is_empty() { Credentials::default() } else { Credentials::from_secret(&secret(keys), url).unwrap() };
    Repository { url: url.into(), credentials, interval }
}

async fn web(remote: &Remote, repository: &Repository, version: &str) -> String {
    let found = remote.fetch(repository, &wanted("web", version)).await;
    let shown = format!("{repository:?} {found:?}");
    assert!(!shown.contains("canary") && !shown.contains(&BASIC[6..]), "{shown}");
    outcome(found)
}

async fn pinned(remote: &Remote, repository: &Repository, version: &str, digest: &str) -> String {
    outcome(remote.fetch(repository, &Wanted { digest: Some(digest.into()), ..wanted("web", version) }).await)
}

/// Runs Helm in `folder`, which is also its home, and returns all that it prints.
fn helm(folder: &Path, arguments: &str) -> String {
    let (has_succeeded, printed) = try_helm(folder, arguments);
    assert!(has_succeeded, "helm {arguments}: {printed}");
    printed
}

fn try_helm(folder: &Path, arguments: &str) -> (bool, String) {
    let mut command = Command::new(Program::Helm4.path().unwrap());
    let output =
        command.args(arguments.split(' ')).current_dir(folder).env_clear().env("HOME", folder).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
