//! A server that is a Helm repository and a registry at once, for the faults that no real one can be told to have.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::server::{Request, Response, Server, header, reply};
use crate::source::samples::archive;
use crate::source::wanted::digest_of;

pub const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

type Fault = Arc<dyn Fn(&Request) -> Option<Response> + Send + Sync>;

#[derive(Default)]
struct Content {
    files: HashMap<String, Vec<u8>>,
    entries: HashMap<String, Vec<Value>>,
    fault: Option<Fault>,
}

pub struct Fake {
    pub server: Server,
    content: Arc<Mutex<Content>>,
}

impl Fake {
    /// It has those versions of the chart `web`.
    pub fn with(versions: &[&str]) -> Self {
        let content = Arc::<Mutex<Content>>::default();
        let served = Arc::clone(&content);
        let server = Server::start(None, move |request| {
            // Both are read at one moment, so nothing that is published after a fault was set gets past that fault.
            let content = served.lock();
            let (fault, usual) = (content.fault.clone(), answer(&content, request));
            drop(content);
            fault.and_then(|fault| fault(request)).or(usual)
        });
        let fake = Self { server, content };
        versions.iter().for_each(|version| fake.publish("web", version, "first"));
        fake
    }

    /// Its URL as a Helm repository, and as a registry.
    pub fn urls(&self) -> [String; 2] {
        [self.server.url.clone(), self.server.url.replace("http", "oci")]
    }

    pub fn publish(&self, name: &str, version: &str, description: &str) {
        self.publish_as(name, version, archive(name, version, description));
    }

    pub fn publish_as(&self, name: &str, version: &str, packed: Vec<u8>) {
        let (digest, file) = (digest_of(&packed), format!("/{name}-{version}.tgz"));
        let manifest = json!({"layers": [{"mediaType": CHART_LAYER, "digest": digest}]}).to_string().into_bytes();
        let Content { files, entries, .. } = &mut *self.content.lock();
        let offers = entries.entry(name.into()).or_default();
        offers.retain(|offer| offer["version"] != version);
        offers.push(json!({"version": version, "urls": [file], "digest": digest}));
        let tags = json!({"tags": offers.iter().map(|offer| &offer["version"]).collect::<Vec<_>>()});
        files.extend([
            ("/index.yaml".into(), json!({"apiVersion": "v1", "entries": entries}).to_string().into()),
            (file, packed.clone()),
            (format!("/v2/{name}/tags/list"), tags.to_string().into()),
            (format!("/v2/{name}/manifests/{}", digest_of(&manifest)), manifest.clone()),
            (format!("/v2/{name}/manifests/{version}"), manifest),
            (format!("/v2/{name}/blobs/{digest}"), packed),
        ]);
    }

    pub fn put(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.content.lock().files.insert(path.into(), content.into());
    }

    /// From now on, `fault` answers where it wants to.
    pub fn intercept(&self, fault: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) {
        self.content.lock().fault = Some(Arc::new(fault));
    }

    /// From now on, paths that hold `part` get that answer.
    pub fn fail(&self, part: &'static str, status: u16, body: &'static str) {
        self.intercept(move |request| reply(status, &[], body).filter(|_| request.uri().path().contains(part)));
    }

    pub fn mend(&self) {
        self.content.lock().fault = None;
    }
}

fn answer(content: &Content, request: &Request) -> Option<Response> {
    let Some(file) = content.files.get(request.uri().path()) else {
        return reply(404, &[], r#"{"errors": [{"code": "MANIFEST_UNKNOWN"}]}"#);
    };
    let digest = digest_of(file);
    match format!("\"{digest}\"") {
        tag if header(request, "if-none-match") == tag => reply(304, &[], ""),
        tag => reply(200, &[("etag", &tag), ("docker-content-digest", &digest)], file.clone()),
    }
}
