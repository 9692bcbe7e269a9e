//! What the operator is told about Istio: where its charts are, and which images each version has.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::version;
use crate::reconcile::ChartSource;
use crate::source::Wanted;
use crate::yaml;

/// How often the repository is asked whether an alias has moved.
const INTERVAL: Duration = Duration::from_mins(10);
const COMPONENTS: [&str; 4] = ["istiod", "proxy", "ztunnel", "cni"];

#[derive(clap::Args, Clone, Default)]
pub struct SailFlags {
    /// A Helm repository or OCI path with Istio's charts, for the versions that are not at hand
    #[arg(long, env = "EVENKEEL_ISTIO_REPOSITORY", value_name = "URL")]
    istio_repository: Option<String>,
    /// An image of one Istio version, such as v1.30.3.istiod=mirror.example.com/pilot:1.30.3. The components are istiod, proxy, ztunnel and cni
    #[arg(long, env = "EVENKEEL_ISTIO_IMAGE", value_name = "VERSION.COMPONENT=IMAGE", value_delimiter = ',')]
    istio_image: Vec<String>,
    /// The Sail operator's config.properties, whose images.* keys give images as --istio-image does
    #[arg(long, env = "EVENKEEL_ISTIO_CONFIG_FILE", value_name = "FILE")]
    istio_config_file: Option<PathBuf>,
}

#[derive(Default)]
pub struct Settings {
    repository: Option<String>,
    /// By version, with its `v`, and component.
    images: BTreeMap<(String, String), String>,
    pub(super) is_fips: bool,
}

impl SailFlags {
    pub fn read(self) -> Result<Settings, String> {
        let mut settings = Settings {
            repository: self.istio_repository.filter(|url| !url.is_empty()),
            images: BTreeMap::new(),
            is_fips: std::fs::read("/proc/sys/crypto/fips_enabled").is_ok_and(|flag| flag.trim_ascii() == b"1"),
        };
        if let Some(path) = self.istio_config_file {
            let read = std::fs::read(&path).map_err(|error| error.to_string());
            read.and_then(|bytes| settings.add_properties(&bytes))
                .map_err(|problem| format!("--istio-config-file {}: {problem}", path.display()))?;
        }
        for entry in self.istio_image.iter().filter(|entry| !entry.trim().is_empty()) {
            let (key, image) = entry.split_once('=').unwrap_or((entry, ""));
            settings.add_image(key.trim(), image.trim()).map_err(|problem| format!("--istio-image: {problem}"))?;
        }
        Ok(settings)
    }
}

impl Settings {
    pub(super) fn source(&self, chart: &str, written_version: &str) -> ChartSource {
        let wanted = Wanted { name: chart.into(), version: version::range(written_version), digest: None };
        match self.repository.clone() {
            Some(url) => ChartSource::LocalThenRemote { wanted, url, interval: INTERVAL },
            None => ChartSource::Local(wanted),
        }
    }

    pub(super) fn image(&self, exact_version: &str, component: &str) -> Option<&str> {
        self.images.get(&(version::with_v(exact_version), component.into())).map(String::as_str)
    }

    /// The file holds all of a Pod's annotations, as the downward API writes them, so other keys are passed over.
    fn add_properties(&mut self, bytes: &[u8]) -> Result<(), String> {
        let text = yaml::decode(bytes).map_err(|error| error.to_string())?;
        for (line, number) in text.trim_start_matches('\u{FEFF}').lines().zip(1..) {
            let Some(entry) = line.trim().strip_prefix("images.") else { continue };
            let (key, image) = entry.split_once(['=', ':']).unwrap_or((entry, ""));
            let key = key.trim();
            // A later Sail may have images for further components.
            if key.rsplit('.').next().is_some_and(|component| COMPONENTS.contains(&component)) {
                self.add_image(key, image.trim().trim_matches('"'))
                    .map_err(|problem| format!("line {number}: {problem}"))?;
            }
        }
        Ok(())
    }

    fn add_image(&mut self, key: &str, image: &str) -> Result<(), String> {
        let (version, component) = key.rsplit_once('.').unwrap_or(("", key));
        let version = version.replace('_', ".");
        if !version::is_exact(&version) || !COMPONENTS.contains(&component) {
            return Err(format!("{key:?} is not an exact version, a dot and one of {}", COMPONENTS.join(", ")));
        }
        if image.is_empty() || image.contains(char::is_whitespace) {
            return Err(format!("{key} needs an image"));
        }
        self.images.insert((version::with_v(&version), component.into()), image.into());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn images_are_read_from_a_pods_annotations_or_a_file_that_a_person_wrote() {
        let mut settings = Settings::default();
        let file = "\u{FEFF}images.v1_30_3.istiod=\"mirror/pilot:1.30.3\"\r\n# images.v1_30_3.cni=off\r\n\
            kubernetes.io/config.seen=\"2030\"\n  images.v1_31_0-beta_1.proxy = mirror/proxy@sha256:ab\n\
            images.v1_30_3.must-gather=mirror/other\n";
        settings.add_properties(file.as_bytes()).unwrap();
        assert_eq!(settings.image("1.30.3", "istiod"), Some("mirror/pilot:1.30.3"));
        assert_eq!(settings.image("v1.31.0-beta.1", "proxy"), Some("mirror/proxy@sha256:ab"));
        assert_eq!(settings.images.len(), 2);
        assert!(settings.add_properties(b"\nimages.v1_30.cni=a").unwrap_err().starts_with("line 2: "));
        assert!(settings.add_properties(b"images.v1_30_3.cni=").unwrap_err().contains("needs an image"));
    }
}
