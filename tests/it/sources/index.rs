//! Helm repositories that Helm reads.

use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempDir;

use super::driver::{Driver, archive, helm, repository, write};
use crate::support::server::{Server, file, header, reply};

const ENTRY: &str = r#"{"name": "web", "version": "1.0.0", "urls": ["web-1.0.0.tgz"]}"#;

/// A folder with the archive of version 1.0.0, and its server.
fn shelf() -> (TempDir, Server) {
    let folder = TempDir::new().unwrap();
    write(&folder.path().join("web-1.0.0.tgz"), archive("1.0.0", "first"));
    let root = folder.path().to_owned();
    (folder, Server::start(None, move |request| file(&root, request)))
}

fn assert_read_as_by_helm(server: &Server) {
    let folder = TempDir::new().unwrap();
    helm(folder.path(), &format!("pull web --repo {}", server.url));
    assert_eq!(std::fs::read(folder.path().join("web-1.0.0.tgz")).unwrap(), archive("1.0.0", "first"));
    assert_eq!(Driver::new(&[]).web(&repository(&server.url, &[]), ""), "1.0.0 first");
}

#[test]
fn each_form_of_index_that_helm_writes_is_read() {
    let (folder, server) = shelf();
    for flag in ["--json".into(), format!("--url={}", server.url)] {
        helm(folder.path(), &format!("repo index . {flag}"));
        assert_read_as_by_helm(&server);
    }
}

#[test]
fn no_character_in_another_entry_spoils_a_json_index() {
    let (folder, server) = shelf();
    let start = format!(
        r#"{{"apiVersion": "v1", "entries": {{"web": [{ENTRY}], "none": null,
            "other": [null, {{"name": "other", "version": "1.0.0", "urls": null, "description": ""#
    );
    for text in [&br"\ud83d\ude80"[..], "\u{9c}\u{85}\u{7f}\u{fffe}".as_bytes(), br"\ud83d \/ \u0000", b"\xff"] {
        write(&folder.path().join("index.yaml"), [start.as_bytes(), text, br#""}]}}"#].concat());
        assert_read_as_by_helm(&server);
    }
}

#[test]
fn a_download_accepts_what_helm_s_does_also_after_a_redirect() {
    let seen = Arc::<Mutex<Vec<String>>>::default();
    let accepted = Arc::clone(&seen);
    let storage = Server::start(None, move |request| {
        accepted.lock().push(header(request, "accept").into());
        match header(request, "accept").contains("application/octet-stream") {
            true => reply(200, &[], archive("1.0.0", "first")),
            false => reply(200, &[], r#"{"name": "web-1.0.0.tgz"}"#),
        }
    });
    assert_read_as_by_helm(&Server::start(None, move |request| match request.uri().path() {
        "/index.yaml" => reply(200, &[], format!(r#"{{"apiVersion": "v1", "entries": {{"web": [{ENTRY}]}}}}"#)),
        _ => reply(302, &[("location", &storage.url)], ""),
    }));
    let seen = seen.lock();
    assert_eq!(seen.first(), seen.last());
}
