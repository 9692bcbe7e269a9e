//! The cache, polling and faulty servers. What needs real Helm or a real registry is in `tests/it/sources`.

mod compatibility;
mod fake;
mod polling;
mod reach;
mod registry;
mod repository;
#[path = "../../../../tests/it/support/server.rs"]
mod server;

use super::*;
use crate::addresses::Trust;
use crate::source::samples::{outcome, secret, wanted};

const HOUR: Duration = Duration::from_secs(3600);
/// `me:canary`
const BASIC: &str = "Basic bWU6Y2FuYXJ5";
const LOGIN: [(&str, &str); 2] = [("username", "me"), ("password", "canary")];

fn repository(url: &str, interval: Duration, keys: &[(&str, &str)]) -> Repository {
    let credentials =
        if keys.is_empty() { Credentials::default() } else { Credentials::from_secret(&secret(keys), url).unwrap() };
    Repository { url: url.into(), credentials, interval, trust: Trust::Trusted }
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
