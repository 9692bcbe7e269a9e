//! A registry on loopback that has every chart in every version.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::support::server::{Server, reply};
use crate::support::{Value, json};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

type Files = BTreeMap<String, Vec<u8>>;

/// `real` is served under its own name, and `stand_in` under all others. The stand-in sees none of a release's values.
pub fn start(real: Option<&Path>, stand_in: &Path) -> Server {
    let (real, mut stand_in) = (real.map(files_in), files_in(stand_in));
    for (path, content) in &mut stand_in {
        let text = String::from_utf8_lossy(content);
        *content = match path.as_str() {
            "values.yaml" => json!({"standIn": serde_yaml::from_str::<Value>(&text).unwrap()}).to_string().into(),
            _ => text.replace(".Values", ".Values.standIn").into(),
        };
    }
    let stored = Mutex::new(HashMap::<String, Vec<u8>>::new());
    Server::start(None, move |request| {
        let (path, mut stored) = (request.uri().path(), stored.lock());
        let [reference, part, name, ..] = Vec::from_iter(path.rsplit('/'))[..] else { return reply(404, &[], "") };
        let key = if reference.starts_with("sha256:") { reference } else { path };
        if part == "manifests" && !stored.contains_key(key) {
            let chart = real.as_ref().filter(|files| metadata_of(files)["name"] == name).unwrap_or(&stand_in);
            let manifest = publish(chart.clone(), name, reference, &mut stored);
            stored.insert(key.into(), manifest);
        }
        let Some(content) = stored.get(key) else { return reply(if path == "/v2/" { 200 } else { 404 }, &[], "") };
        let media_type = if part == "manifests" { MANIFEST } else { "application/octet-stream" };
        reply(200, &[("content-type", media_type), ("docker-content-digest", &digest_of(content))], content.clone())
    })
}

pub fn files_in(folder: &Path) -> Files {
    let entries =
        ignore::WalkBuilder::new(folder).standard_filters(false).filter_entry(|it| it.file_name() != ".git").build();
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    paths.map(|path| (path.strip_prefix(folder).unwrap().display().to_string(), std::fs::read(path).unwrap())).collect()
}

fn metadata_of(files: &Files) -> Value {
    serde_yaml::from_slice(&files["Chart.yaml"]).unwrap()
}

fn digest_of(content: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(content)))
}

/// Stores a chart under a name and a version, and returns its manifest.
fn publish(mut files: Files, name: &str, version: &str, stored: &mut HashMap<String, Vec<u8>>) -> Vec<u8> {
    let mut metadata = metadata_of(&files);
    metadata["name"] = name.into();
    metadata["version"] = version.into();
    files.insert("Chart.yaml".into(), metadata.to_string().into());
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, format!("{name}/{path}"), &*content).unwrap();
    }
    let mut store = |media_type: &str, content: Vec<u8>| {
        let descriptor = json!({"mediaType": media_type, "digest": digest_of(&content), "size": content.len()});
        stored.insert(digest_of(&content), content);
        descriptor
    };
    let config = store("application/vnd.cncf.helm.config.v1+json", metadata.to_string().into());
    let layer =
        store("application/vnd.cncf.helm.chart.content.v1.tar+gzip", tar.into_inner().unwrap().finish().unwrap());
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string().into_bytes();
    store(MANIFEST, manifest.clone());
    manifest
}
