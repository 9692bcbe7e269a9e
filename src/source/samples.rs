//! Small charts and inputs for the tests of every source.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use flate2::write::GzEncoder;

use super::Wanted;

/// An empty `version` stands for none.
pub fn wanted(name: &str, version: &str) -> Wanted {
    Wanted { name: name.into(), version: Some(version.into()).filter(|_| !version.is_empty()), digest: None }
}

pub fn secret(keys: &[(&str, &str)]) -> BTreeMap<String, Vec<u8>> {
    keys.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The description tells copies of one version apart.
pub fn write_folder(path: &Path, name: &str, version: &str, description: &str) {
    let chart_yaml = format!("apiVersion: v2\nname: {name}\nversion: {version}\ndescription: {description}\n");
    write(&path.join("Chart.yaml"), chart_yaml);
    write(&path.join("templates/numbers.txt"), (0..2000).map(|number| format!("{number}\n")).collect::<String>());
}

pub fn archive(name: &str, version: &str, description: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    write_folder(folder.path(), name, version, description);
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    tar.mode(tar::HeaderMode::Deterministic);
    for file in ["Chart.yaml", "templates/numbers.txt"] {
        tar.append_path_with_name(folder.path().join(file), Path::new(name).join(file)).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// What was found, as `version description`, or the reason why nothing was.
pub fn outcome(found: Result<std::sync::Arc<crate::chart::Chart>, super::Error>) -> String {
    match found {
        Ok(chart) => format!("{} {}", chart.metadata.version, chart.metadata.description),
        Err(error) => error.reason().name().into(),
    }
}
