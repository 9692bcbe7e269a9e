//! A real registry, filled by `helm push`.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::Duration;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use evenkeel::sandbox::Process;
use http::Method;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use tempfile::TempDir;

use super::driver::{BASIC, Driver, LOGIN, archive, digest_of, helm, repository, write};
use crate::support::server::{Pki, Server, header, provider, reply};
use crate::support::*;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const IMAGE_INDEX: &str = "application/vnd.oci.image.index.v1+json";

/// The `docker-registry` program, on loopback.
pub struct Distribution {
    pub host: String,
    pub folder: TempDir,
    _process: Process,
}

impl Distribution {
    /// `auth` and `tls` are those parts of its configuration, and may name `files`.
    pub fn start(auth: Value, tls: Value, files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = json!({"filesystem": {"rootdirectory": "data"}});
        let config = json!({"version": 0.1, "storage": storage, "http": {"addr": host, "tls": tls}, "auth": auth});
        write(&folder.path().join("config.yml"), config.to_string());
        files.iter().for_each(|(name, content)| write(&folder.path().join(name), content));
        let (mut command, log) = (Command::new("docker-registry"), folder.path().join("log"));
        let mut process = Process::spawn(command.args(["serve", "config.yml"]).current_dir(&folder), &log).unwrap();
        while TcpStream::connect(&host).is_err() {
            assert!(process.exit_status().unwrap().is_none(), "{}", std::fs::read_to_string(log).unwrap());
            std::thread::sleep(Duration::from_millis(20));
        }
        Self { host, folder, _process: process }
    }

    pub fn url(&self) -> String {
        format!("oci://{}/team/charts", self.host)
    }

    /// Sends a request for a manifest of the chart `web`, which must succeed, and returns the answer's body.
    fn send(&self, method: Method, reference: &str, media_type: &str, body: &str) -> String {
        let _ = provider().install_default();
        let url = format!("http://{}/v2/team/charts/web/manifests/{reference}", self.host);
        let request = reqwest::Client::builder().no_proxy().build().unwrap().request(method, url).body(body.to_owned());
        let request = request.header("accept", media_type).header("content-type", media_type);
        block_on(async { request.send().await?.error_for_status()?.text().await }).unwrap()
    }

    fn manifest(&self, reference: &str) -> String {
        self.send(Method::GET, reference, MANIFEST, "")
    }

    /// Stores a manifest or an image index under `tag`, and returns its descriptor.
    fn put(&self, tag: &str, media_type: &str, document: &str) -> Value {
        self.send(Method::PUT, tag, media_type, document);
        json!({"mediaType": media_type, "digest": digest_of(document.as_bytes()), "size": document.len()})
    }

    /// The version of the chart that Helm picks, with its description.
    fn helm_shows(&self, flags: &str) -> String {
        let printed = helm(self.folder.path(), format!("show chart {}/web --plain-http {flags}", self.url()).trim());
        let field = |name| printed.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        format!("{} {}", field("version: "), field("description: "))
    }

    /// Returns the digest that Helm prints.
    pub fn push(&self, version: &str, description: &str, flags: &str) -> String {
        write(&self.folder.path().join("web.tgz"), archive(version, description));
        let printed = helm(self.folder.path(), &format!("push web.tgz {} {flags}", self.url()));
        printed.split_whitespace().find(|word| word.starts_with("sha256:")).unwrap().into()
    }
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_real_registry_gives_versions_ranges_and_digests() {
    let registry = Distribution::start(Value::Null, Value::Null, &[]);
    let manifest = registry.push("1.0.0", "first", "--plain-http");
    for version in ["v1.1.0", "1.2.0+build.7", "2.0.0-rc.1"] {
        registry.push(version, "first", "--plain-http");
    }
    let (driver, source) = (Driver::new(&[&registry.url()]), repository(&registry.url(), &[]));
    for (version, expected) in [
        ("", "1.2.0+build.7 first"),
        ("1.2.0+build.7", "1.2.0+build.7 first"),
        ("1.1.0", "v1.1.0 first"),
        ("v1.0.0", "1.0.0 first"),
        (">=1.0.0-0", "2.0.0-rc.1 first"),
        ("3.0.0", "ChartNotFound"),
    ] {
        assert_eq!(driver.web(&source, version), expected, "{version}");
    }
    for digest in [manifest, digest_of(&archive("1.0.0", "first"))] {
        for (version, expected) in
            [("", "1.0.0 first"), ("1.0.0", "1.0.0 first"), ("1.1.0", "DigestMismatch"), ("2.x", "DigestMismatch")]
        {
            assert_eq!(driver.pinned(&source, version, &digest), expected, "{version} {digest}");
        }
    }
    assert_eq!(driver.pinned(&source, "", &digest_of(b"other")), "ChartNotFound");
    assert_eq!(driver.install(&source, json!({"name": "absent"})), "ChartNotFound");
    assert_eq!(Driver::new(&[&format!("{}-b", registry.url())]).web(&source, ""), "RepositoryNotAllowed");

    registry.push("1.0.0", "replaced", "--plain-http");
    assert_eq!(Driver::new(&[]).web(&source, "v1.0.0"), "1.0.0 replaced");

    let index = json!({"apiVersion": "v1", "entries": {"web": [{"version": "1.0.0", "urls": [registry.url() + "/web:1.0.0"]}]}});
    let front = Server::start(None, move |_| reply(200, &[], index.to_string()));
    assert_eq!(Driver::new(&[]).web(&repository(&front.url, &[]), ""), "1.0.0 replaced");
}

#[test]
#[ignore = "needs the docker-registry program"]
fn render_takes_any_reference_of_an_oci_repository_and_keeps_the_chart_on_disk() {
    let registry = Distribution::start(Value::Null, Value::Null, &[]);
    let digest = registry.push("1.0.0", "first", "--plain-http");
    registry.push("1.1.0", "second", "--plain-http");
    let copy = format!(
        "copy --src-tls-verify=false --dest-tls-verify=false --insecure-policy docker://{0}/team/charts/web:1.0.0 docker://{0}/other:main",
        registry.host
    );
    crate::support::run(Command::new("skopeo").args(copy.split(' '))).success();
    let fleet = crate::repository::Fleet::empty();
    let write = |path: &str, reference: Value| {
        let spec = json!({"interval": "1h", "url": format!("oci://{}/{path}", registry.host), "insecure": true, "ref": reference});
        let source = json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "OCIRepository", "metadata": {"name": "web"}, "spec": spec});
        let spec = json!({"interval": "1h", "chartRef": {"kind": "OCIRepository", "name": "web"}});
        let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "web"}, "spec": spec});
        fleet.write("all.yaml", &format!("{source}\n{release}"));
    };
    write("team/charts/web", json!({"semver": "1.x"}));
    fleet.commit();
    for (path, reference) in
        [("team/charts/web", json!({"tag": "1.1.0", "digest": digest})), ("other", json!({"tag": "main"}))]
    {
        write(path, reference);
        let report = crate::repository::json_with_code(1, fleet.evenkeel("diff -f all.yaml --base HEAD -o json"));
        let versions = ["from", "to"].map(|side| &report["releases"][0]["chartVersion"][side].as_str().unwrap()[..6]);
        assert_eq!(versions, ["1.1.0+", "1.0.0+"]);
    }
    let downloads =
        || std::fs::read_to_string(registry.folder.path().join("log")).unwrap().matches("GET /v2/other/blobs").count();
    let before = downloads();
    fleet.evenkeel("render -f all.yaml").success();
    assert_eq!(downloads(), before);
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_real_registry_takes_a_docker_config_over_tls() {
    let pki = Pki::generate();
    let users = format!("me:{}", bcrypt::hash("canary", 4).unwrap());
    let registry = Distribution::start(
        json!({"htpasswd": {"realm": "test", "path": "users"}}),
        json!({"certificate": "tls.crt", "key": "tls.key"}),
        &[("users", &users), ("tls.crt", &pki.certificate), ("tls.key", &pki.key), ("ca.crt", &pki.authority)],
    );
    registry.push("1.0.0", "first", "--ca-file ca.crt --username me --password canary");
    let config = json!({"auths": {&registry.host: {"auth": &BASIC[6..]}}}).to_string();
    let keys = [("ca.crt", pki.authority.as_str()), (".dockerconfigjson", &config)];
    let driver = Driver::new(&[]);
    assert_eq!(driver.web(&repository(&registry.url(), &keys), ""), "1.0.0 first");
    assert_eq!(driver.web(&repository(&registry.url(), &keys[..1]), ""), "SourceUnauthorized");
}

/// What a token service gives to someone who may do anything with the chart.
fn signed_token(pki: &Pki) -> String {
    let der = |text: &str| pem::parse(text).unwrap().into_contents();
    let header = json!({"typ": "JWT", "alg": "ES256", "x5c": [BASE64_STANDARD.encode(der(&pki.certificate))]});
    let access = json!([{"type": "repository", "name": "team/charts/web", "actions": ["pull", "push"]}]);
    let claims = json!({"iss": "test", "sub": "me", "aud": "registry", "exp": u32::MAX, "access": access});
    let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &der(&pki.key), &SystemRandom::new()).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(key.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_real_registry_takes_a_token_from_an_allowed_service() {
    let pki = Pki::generate();
    let grant = json!({"token": signed_token(&pki)}).to_string();
    let service = Server::start(None, move |request| match header(request, "authorization") {
        BASIC => reply(200, &[], grant.as_str()),
        _ => reply(401, &[], ""),
    });
    let token = json!({"realm": service.url, "service": "registry", "issuer": "test", "rootcertbundle": "ca.crt"});
    let registry = Distribution::start(json!({"token": token}), Value::Null, &[("ca.crt", &pki.authority)]);
    registry.push("1.0.0", "first", "--plain-http --username me --password canary");
    service.answered();

    let source = repository(&registry.url(), &LOGIN);
    assert_eq!(Driver::new(&[&registry.url()]).web(&source, ""), "RepositoryNotAllowed");
    let driver = Driver::new(&[&registry.url(), &service.url]);
    assert_eq!(driver.web(&source, ""), "1.0.0 first");
    assert_eq!(service.answered(), ["/?service=registry&scope=repository%3Ateam%2Fcharts%2Fweb%3Apull 200"]);
    assert_eq!(driver.web(&repository(&registry.url(), &[]), ""), "SourceUnauthorized");
}

#[test]
#[ignore = "needs the docker-registry program"]
fn an_identity_token_is_exchanged_as_helm_does_it() {
    let pki = Pki::generate();
    let token = signed_token(&pki);
    let grant = json!({"access_token": token}).to_string();
    let service = Server::start(None, move |request| {
        let form = BTreeMap::from_iter(url::form_urlencoded::parse(request.body()).into_owned());
        let has = |name: &str, value| form.get(name).is_some_and(|it| it.starts_with(value));
        let is_right = header(request, "content-type") == "application/x-www-form-urlencoded"
            && has("grant_type", "refresh_token")
            && has("service", "registry")
            && has("scope", "repository:team/charts/web:pull")
            && has("client_id", "");
        match is_right {
            true if has("refresh_token", "canary&+") => reply(200, &[], grant.as_str()),
            true => reply(400, &[], r#"{"error": "invalid_grant"}"#),
            false => reply(401, &[], ""),
        }
    });
    let auth = json!({"realm": service.url, "service": "registry", "issuer": "test", "rootcertbundle": "ca.crt"});
    let registry = Distribution::start(json!({"token": auth}), Value::Null, &[("ca.crt", &pki.authority)]);
    let config = |login: Value| json!({"auths": {&registry.host: login}}).to_string();
    let identity = json!({"auth": BASE64_STANDARD.encode("0000:"), "identitytoken": "canary&+"});
    write(&registry.folder.path().join("logins.json"), config(identity.clone()));
    registry.push("1.0.0", "first", "--plain-http --registry-config logins.json");
    for (login, expected) in [
        (identity, "1.0.0 first"),
        (json!({"identitytoken": "canary&+"}), "1.0.0 first"),
        (json!({"registrytoken": token}), "1.0.0 first"),
        (json!({"identitytoken": "revoked"}), "SourceUnauthorized"),
    ] {
        let source = repository(&registry.url(), &[(".dockerconfigjson", &config(login))]);
        assert_eq!(Driver::new(&[]).web(&source, ""), expected);
    }
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_tag_without_three_numbers_is_in_no_range_as_for_helm() {
    let registry = Distribution::start(Value::Null, Value::Null, &[]);
    registry.push("1.4.0", "first", "--plain-http");
    let stray = registry.manifest(&registry.push("0.0.1-dev", "stray", "--plain-http"));
    for tag in ["4821", "1.5", "v2", "20240101-abc"] {
        registry.put(tag, MANIFEST, &stray);
    }
    let source = repository(&registry.url(), &[]);
    let driver = Driver::new(&[]);
    for range in ["", "1.x", ">=1.0.0-0"] {
        assert_eq!(driver.web(&source, range), "1.4.0 first", "{range}");
        assert_eq!(registry.helm_shows(&format!("--version={range}")), "1.4.0 first");
    }
    registry.push("3.1", "short", "--plain-http");
    assert_eq!(Driver::new(&[]).web(&source, "3.1"), registry.helm_shows("--version=3.1").replace('"', ""));
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_chart_behind_an_image_index_is_followed_as_by_helm() {
    let registry = Distribution::start(Value::Null, Value::Null, &[]);
    let inner = registry.push("1.0.0", "first", "--plain-http");
    let manifest = registry.manifest(&inner);
    let chart = registry.put("chart", MANIFEST, &manifest);
    let image = manifest
        .replace("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/vnd.oci.image.layer.v1.tar+gzip");
    let image = image.replace("cncf.helm.config", "oci.image.config");
    let image = registry.put("image", MANIFEST, &image);
    let index =
        |entries: Value| json!({"schemaVersion": 2, "mediaType": IMAGE_INDEX, "manifests": entries}).to_string();
    let outer = registry.put("1.0.0", IMAGE_INDEX, &index(json!([image, chart])));
    assert_eq!(registry.helm_shows(""), "1.0.0 first");

    let source = repository(&registry.url(), &[]);
    assert_eq!(Driver::new(&[]).web(&source, ""), "1.0.0 first");
    for digest in [outer["digest"].as_str().unwrap(), &inner, &digest_of(&archive("1.0.0", "first"))] {
        let driver = Driver::new(&[]);
        for version in ["", "1.0.0"] {
            assert_eq!(driver.pinned(&source, version, digest), "1.0.0 first");
        }
    }
    for (entries, expected) in [(json!([outer]), "1.0.0 first"), (json!([image]), "ChartInvalid")] {
        registry.put("1.0.0", IMAGE_INDEX, &index(entries));
        assert_eq!(Driver::new(&[]).web(&source, ""), expected);
    }
}
