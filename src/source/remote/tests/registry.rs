use serde_json::json;

use super::server::{Server, header, reply};
use super::*;
use crate::source::samples::archive;
use crate::source::wanted::digest_of;

/// Hosted registries page their tags and keep blobs elsewhere, which a local `docker-registry` doesn't.
#[tokio::test]
async fn tags_are_paged_and_a_blob_s_host_gets_no_login() {
    let packed = archive("web", "1.10.0", "first");
    let layer =
        json!({"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest_of(&packed)});
    let storage = Server::start(None, move |request| {
        reply(if header(request, "authorization").is_empty() { 200 } else { 400 }, &[], packed.clone())
    });
    let elsewhere = storage.url.clone();
    let registry = Server::start(None, move |request| match request.uri().to_string().trim_start_matches("/v2/web/") {
        _ if header(request, "authorization") != BASIC => reply(401, &[("www-authenticate", "Basic realm=\"x\"")], ""),
        "tags/list?last=a" => reply(200, &[], r#"{"tags": ["1.10.0", "latest"]}"#),
        "tags/list" => reply(200, &[("link", "</v2/web/tags/list?last=a>; rel=\"next\"")], r#"{"tags": ["1.9.0"]}"#),
        "manifests/1.10.0" => reply(200, &[], json!({"layers": [layer]}).to_string()),
        _ => reply(307, &[("location", &elsewhere)], ""),
    });
    let source = repository(&registry.url.replace("http", "oci"), HOUR, &LOGIN);
    assert_eq!(web(&Remote::new(vec![source.url.clone()]), &source, "").await, "RepositoryNotAllowed");
    let remote = Remote::new(vec![source.url.clone(), storage.url]);
    assert_eq!(web(&remote, &source, "").await, "1.10.0 first");
    registry.answered();
    assert_eq!(web(&remote, &source, "").await, "1.10.0 first");
    assert!(registry.answered().is_empty());
}

#[test]
fn only_a_registry_on_loopback_is_asked_without_tls() {
    for (url, expected) in [
        ("oci://localhost:5000", "http://localhost:5000/v2/web/"),
        ("oci://[::1]/a", "http://[::1]/v2/a/web/"),
        ("oci://localhost.example.com:5000/a/", "https://localhost.example.com:5000/v2/a/web/"),
        ("oci://docker.io/library", "https://registry-1.docker.io/v2/library/web/"),
    ] {
        let endpoint =
            crate::source::remote::registry::endpoint(&address::parse(url).unwrap(), "web", &Credentials::default());
        assert_eq!(endpoint.unwrap().as_str(), expected);
    }
}

#[tokio::test]
async fn a_chart_s_name_cannot_change_the_address() {
    let server = Server::start(None, |_| reply(500, &[], ""));
    let source = repository(&server.url.replace("http", "oci"), HOUR, &[]);
    for name in ["../../other/web", "web?x"] {
        assert_eq!(outcome(Remote::new(vec![]).fetch(&source, &wanted(name, "")).await), "ChartNotFound");
    }
    assert!(server.answered().is_empty());
}
