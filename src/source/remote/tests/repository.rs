use std::fs;
use std::sync::atomic::{AtomicU16, Ordering};

use tempfile::TempDir;

use super::server::{Pki, Request, Response, Server, file, header, reply};
use super::*;
use crate::source::samples::{archive, write};
use crate::source::wanted::digest_of;

/// A repository under `/charts`.
#[derive(Clone)]
struct Shelf(Arc<TempDir>);

impl Shelf {
    fn with(versions: &[&str]) -> Self {
        let shelf = Self(Arc::new(TempDir::new().unwrap()));
        versions.iter().for_each(|version| shelf.put(version, "first"));
        shelf.index("");
        shelf
    }

    fn put(&self, version: &str, description: &str) {
        write(&self.0.path().join(format!("charts/web-{version}.tgz")), archive("web", version, description));
    }

    /// Lists its archives, with `base` in front of their names.
    fn index(&self, base: &str) {
        let folder = self.0.path().join("charts");
        let entries = fs::read_dir(&folder).unwrap().filter_map(|file| {
            let name = file.unwrap().file_name().into_string().unwrap();
            let version = name.strip_prefix("web-")?.strip_suffix(".tgz")?;
            let digest = digest_of(&fs::read(folder.join(&name)).unwrap());
            Some(format!("  - {{version: {version}, urls: ['{base}{name}'], digest: '{}'}}\n", &digest[7..]))
        });
        write(&folder.join("index.yaml"), format!("apiVersion: v1\nentries:\n  web:\n{}", String::from_iter(entries)));
    }

    /// Serves its files, unless `intercept` answers.
    fn serve(
        &self,
        tls: Option<&Pki>,
        intercept: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Server {
        let root = Arc::clone(&self.0);
        let mut server = Server::start(tls, move |request| intercept(request).or_else(|| file(root.path(), request)));
        server.url += "/charts";
        server
    }
}

fn demand_login(request: &Request) -> Option<Response> {
    reply(401, &[], "").filter(|_| header(request, "authorization") != BASIC)
}

fn refuse_login(request: &Request) -> Option<Response> {
    reply(400, &[], "").filter(|_| !header(request, "authorization").is_empty())
}

#[tokio::test]
async fn concurrent_askers_share_one_download_and_make_no_request_inside_the_interval() {
    let server = Shelf::with(&["1.0.0", "1.2.0", "2.0.0-rc.1"]).serve(None, |_| None);
    let (remote, source) = (Remote::new(vec![]), repository(&server.url, HOUR, &[]));
    let remote = Arc::new(remote);
    let askers = ["", "1.x", "1.2.0", "v1.2.0"].map(|version| {
        let (remote, source) = (Arc::clone(&remote), source.clone());
        tokio::spawn(async move { web(&remote, &source, version).await })
    });
    assert_eq!(futures::future::try_join_all(askers).await.unwrap(), ["1.2.0 first"; 4]);
    assert_eq!(web(&remote, &source, "").await, "1.2.0 first");
    assert_eq!(server.answered(), ["/charts/index.yaml 200", "/charts/web-1.2.0.tgz 200"]);
}

#[tokio::test]
async fn after_the_interval_the_index_is_revalidated() {
    let shelf = Shelf::with(&["1.0.0"]);
    let server = shelf.serve(None, |_| None);
    let (remote, source) = (Remote::new(vec![]), repository(&server.url, Duration::ZERO, &[]));
    web(&remote, &source, "1.x").await;
    server.answered();
    assert_eq!(web(&remote, &source, "1.x").await, "1.0.0 first");
    assert_eq!(server.answered(), ["/charts/index.yaml 304"]);

    shelf.put("1.1.0", "new");
    shelf.put("1.0.0", "replaced");
    shelf.index("");
    assert_eq!(web(&remote, &source, "1.x").await, "1.1.0 new");
    assert_eq!(web(&remote, &source, "1.0.0").await, "1.0.0 replaced");
}

#[tokio::test]
async fn a_version_that_was_just_published_needs_no_wait() {
    let shelf = Shelf::with(&["1.0.0"]);
    let server = shelf.serve(None, |_| None);
    let (remote, source) = (Remote::new(vec![]), repository(&server.url, HOUR, &[]));
    let missing = remote.fetch(&source, &wanted("web", "1.1.0")).await.unwrap_err();
    assert!(missing.to_string().ends_with("versions at hand: 1.0.0"), "{missing}");
    assert_eq!(server.answered(), ["/charts/index.yaml 200"]);

    shelf.put("1.1.0", "new");
    shelf.index("");
    assert_eq!(web(&remote, &source, "1.1.0").await, "1.1.0 new");
}

#[tokio::test]
async fn an_outage_keeps_the_last_answer_but_a_refusal_does_not() {
    let status = Arc::new(AtomicU16::new(200));
    let answer = Arc::clone(&status);
    let server = Shelf::with(&["1.0.0"])
        .serve(None, move |_| reply(answer.load(Ordering::SeqCst), &[], "canary").filter(|it| it.status() != 200));
    let (remote, source) = (Remote::new(vec![]), repository(&server.url, Duration::ZERO, &[]));
    assert_eq!(web(&remote, &source, "").await, "1.0.0 first");

    status.store(503, Ordering::SeqCst);
    assert_eq!(web(&remote, &source, "").await, "1.0.0 first");
    assert_eq!(web(&remote, &source, "2.0.0").await, "SourceUnavailable");
    assert_eq!(web(&Remote::new(vec![]), &source, "").await, "SourceUnavailable");

    status.store(403, Ordering::SeqCst);
    assert_eq!(web(&remote, &source, "").await, "SourceUnauthorized");
    status.store(503, Ordering::SeqCst);
    assert_eq!(web(&remote, &source, "").await, "SourceUnavailable");
}

#[tokio::test]
async fn a_cached_chart_is_served_only_to_the_credentials_that_fetched_it() {
    let server = Shelf::with(&["1.0.0"]).serve(None, demand_login);
    let remote = Remote::new(vec![]);
    assert_eq!(web(&remote, &repository(&server.url, HOUR, &LOGIN), "").await, "1.0.0 first");
    for keys in [&[][..], &[("username", "me"), ("password", "guess")]] {
        assert_eq!(web(&remote, &repository(&server.url, HOUR, keys), "").await, "SourceUnauthorized");
    }
}

#[tokio::test]
async fn a_private_authority_and_a_client_certificate_are_used() {
    let pki = Pki::generate();
    let shelf = Shelf::with(&["1.0.0"]);
    let (server, other) = (shelf.serve(Some(&pki), |_| None), shelf.serve(Some(&pki), |_| None));
    let keys = [("ca.crt", pki.authority.as_str()), ("tls.crt", &pki.certificate), ("tls.key", &pki.key)];
    let fetch = async |keys| web(&Remote::new(vec![]), &repository(&server.url, HOUR, keys), "").await;
    assert_eq!(fetch(&keys).await, "1.0.0 first");
    assert_eq!([fetch(&keys[..1]).await, fetch(&keys[1..]).await], ["SourceUnavailable"; 2]);

    shelf.index(&format!("{}/", other.url));
    assert_eq!(fetch(&keys).await, "SourceUnavailable", "another origin is not shown the certificate");
}

#[tokio::test]
async fn another_host_gets_no_login_and_must_be_allowed() {
    let shelf = Shelf::with(&["1.0.0"]);
    let storage = shelf.serve(None, refuse_login);
    let target = format!("{}/web-1.0.0.tgz", storage.url);
    let redirecting = shelf.serve(None, move |request| {
        let redirect = reply(302, &[("location", &target)], "").filter(|_| request.uri().path().ends_with(".tgz"));
        demand_login(request).or(redirect)
    });
    let linking = shelf.serve(None, demand_login);
    for (server, base) in [(redirecting, String::new()), (linking, format!("{}/", storage.url))] {
        shelf.index(&base);
        let source = repository(&server.url, HOUR, &LOGIN);
        assert_eq!(web(&Remote::new(vec![storage.url.clone()]), &source, "").await, "RepositoryNotAllowed");
        assert!(server.answered().is_empty());
        assert_eq!(web(&Remote::new(vec![server.url.clone()]), &source, "").await, "RepositoryNotAllowed");
        assert!(storage.answered().is_empty());
        assert_eq!(web(&Remote::new(vec![server.url, storage.url.clone()]), &source, "").await, "1.0.0 first");
        assert_eq!(storage.answered(), ["/charts/web-1.0.0.tgz 200"]);
    }
}

#[tokio::test]
async fn from_https_no_login_goes_on_to_http_and_an_archive_there_needs_a_digest() {
    let pki = Pki::generate();
    let keys =
        [("ca.crt", pki.authority.as_str()), ("tls.crt", &pki.certificate), ("tls.key", &pki.key), LOGIN[0], LOGIN[1]];
    let fetch = async |url: &str| web(&Remote::new(vec![]), &repository(url, HOUR, &keys), "").await;
    let shelf = Shelf::with(&["1.0.0"]);
    let (secure, plain) = (shelf.serve(Some(&pki), demand_login), shelf.serve(None, refuse_login));
    let archive_url = format!("{}/web-1.0.0.tgz", plain.url);

    let location = format!("{}/index.yaml", plain.url);
    let redirecting = shelf.serve(Some(&pki), move |_| reply(302, &[("location", &location)], ""));
    assert_eq!(fetch(&redirecting.url).await, "SourceUnavailable");
    let challenge = format!("Bearer realm=\"{}/token\"", plain.url);
    let registry = shelf.serve(Some(&pki), move |_| reply(401, &[("www-authenticate", &challenge)], ""));
    assert_eq!(fetch(&registry.url.replace("https", "oci")).await, "SourceUnavailable");
    assert!(!redirecting.answered().is_empty() && !registry.answered().is_empty());

    let index = format!("apiVersion: v1\nentries: {{web: [{{version: 1.0.0, urls: ['{archive_url}']}}]}}");
    fs::write(shelf.0.path().join("charts/index.yaml"), index).unwrap();
    assert_eq!(fetch(&secure.url).await, "SourceInvalid");
    assert!(plain.answered().is_empty());

    let digest = digest_of(&archive("web", "1.0.0", "first"));
    let source = repository(&secure.url, HOUR, &keys);
    assert_eq!(pinned(&Remote::new(vec![]), &source, "", &digest).await, "1.0.0 first");
    shelf.index(&format!("{}/", plain.url));
    assert_eq!(fetch(&secure.url).await, "1.0.0 first");
}

#[tokio::test]
async fn an_archive_must_have_the_index_s_digest_and_the_pinned_one() {
    let shelf = Shelf::with(&["1.0.0", "2.0.0", "3.0.0"]);
    shelf.put("3.0.0", "tampered");
    let server = shelf.serve(None, |_| None);
    let (remote, source) = (Remote::new(vec![]), repository(&server.url, HOUR, &[]));
    let first = digest_of(&archive("web", "1.0.0", "first"));
    assert_eq!(pinned(&remote, &source, "", &first).await, "1.0.0 first");
    assert_eq!(pinned(&remote, &source, "2.0.0", &first).await, "DigestMismatch");
    assert_eq!(web(&remote, &source, "3.0.0").await, "DigestMismatch");
}

#[tokio::test]
async fn a_query_goes_along_to_the_archive_and_into_no_message() {
    let server = Shelf::with(&["1.0.0"])
        .serve(None, |request| reply(403, &[], "").filter(|_| request.uri().query() != Some("token=canary")));
    let (remote, source) = (Remote::new(vec![]), repository(&format!("{}/?token=canary", server.url), HOUR, &[]));
    assert_eq!([web(&remote, &source, "").await, web(&remote, &source, "2").await], ["1.0.0 first", "ChartNotFound"]);
    let with_login = repository(&server.url.replace("://", "://me:canary@"), HOUR, &[]);
    assert_eq!(web(&remote, &with_login, "").await, "SourceInvalid");
}

#[tokio::test]
async fn a_faulty_server_gets_a_reason_of_its_own() {
    let shelf = Shelf::with(&["1.0.0"]);
    let faults: [(fn(&Request) -> _, _); 4] = [
        (|request| reply(307, &[("location", request.uri().path())], ""), "SourceUnavailable"),
        (|_| reply(200, &[("content-length", "999999999")], ""), "LimitExceeded"),
        (|_| reply(200, &[("content-length", "999")], "apiVersion: v1\n"), "SourceUnavailable"),
        (|_| reply(200, &[], "<html>canary</html>"), "SourceUnavailable"),
    ];
    for (fault, reason) in faults {
        let source = repository(&shelf.serve(None, fault).url, HOUR, &[]);
        assert_eq!(web(&Remote::new(vec![]), &source, "").await, reason);
    }
    write(&shelf.0.path().join("other.tgz"), archive("other", "1.0.0", "first"));
    write(&shelf.0.path().join("cut.tgz"), &archive("web", "2.0.0", "first")[..100]);
    let index = "apiVersion: v1\nentries: {web: [{version: 1.0.0, urls: [../other.tgz]}, {version: 2.0.0, urls: [../cut.tgz]}]}";
    fs::write(shelf.0.path().join("charts/index.yaml"), index).unwrap();
    let (remote, source) = (Remote::new(vec![]), repository(&shelf.serve(None, |_| None).url, HOUR, &[]));
    assert_eq!([web(&remote, &source, "1.0.0").await, web(&remote, &source, "2.0.0").await], ["ChartInvalid"; 2]);
}
