//! Charts that Flux's source-controller has fetched, and serves as artifacts.

use std::sync::Arc;

use reqwest::header::HeaderMap;
use serde_json::Value;
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio::time::Instant;
use url::Url;

use super::address::shown;
use super::archive::verify;
use super::cache::{Cache, Freshness, Key, Otherwise};
use super::credentials::Credentials;
use super::declared::DIGITS_IN_VERSION;
use super::manifest::Manifest;
use super::packed::PackedChart;
use super::repository::Source;
use super::transport::{self, Network, Transport};
use crate::addresses::Trust;
use crate::chart::{Chart, MAX_PACKED};
use crate::manifest::{items, text};
use crate::source::Error;

/// This variable replaces the host and port of every artifact, for an operator that runs outside the cluster.
const OTHER_HOST: &str = "SOURCE_CONTROLLER_LOCALHOST";

/// How a release wants a source's chart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChartForm {
    /// Without the schemas of its values.
    pub skips_schema: bool,
    /// Under its own version, without the tracked digest.
    pub keeps_version: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Artifact {
    url: String,
    /// The archive's digest, as `ALGORITHM:HEX`.
    digest: String,
    /// The source's revision, if that holds a digest which is to enter the chart's version.
    tracked_revision: Option<String>,
    pub form: ChartForm,
    /// That of the resource which wants the chart. Whoever may write the status of a source chooses the URL.
    pub trust: Trust,
}

impl Artifact {
    /// What a command's user can do about an artifact that only the cluster's Pods can reach.
    pub const WAY_TO_REACH: &str = "forward a port to source-controller, and name it in SOURCE_CONTROLLER_LOCALHOST";

    /// The artifact that a source offers, or in words why it has none yet.
    pub fn of(source: &Value) -> Result<Self, String> {
        let (kind, status) = (text(&source["kind"]), &source["status"]);
        let condition = |kind: &str| items(&status["conditions"]).iter().find(|condition| condition["type"] == kind);
        if kind != "ExternalArtifact" {
            if status["observedGeneration"] != source["metadata"]["generation"] {
                return Err("its latest generation has not been reconciled".into());
            }
            if let Some(stalled) = condition("Stalled").filter(|stalled| stalled["status"] == "True") {
                return Err(text(&stalled["message"]).into());
            }
        }
        let [url, digest, revision] = ["url", "digest", "revision"].map(|field| text(&status["artifact"][field]));
        if url.is_empty() {
            let complaint = condition("Ready").filter(|ready| ready["status"] == "False");
            return Err(complaint.map_or("it has no artifact", |ready| text(&ready["message"])).into());
        }
        let is_tracked = kind == "OCIRepository" || kind == "ExternalArtifact" && revision.contains(':');
        Ok(Self {
            url: url.into(),
            digest: digest.into(),
            tracked_revision: is_tracked.then(|| revision.into()),
            form: ChartForm::default(),
            trust: Trust::Untrusted,
        })
    }

    /// The artifact that a source would make of a manifest in a registry. It has no URL.
    pub(super) fn of_manifest(manifest: &Manifest, form: ChartForm) -> Self {
        let Manifest { reference, digest, archive, .. } = manifest;
        let revision = if reference == digest { digest.clone() } else { format!("{reference}@{digest}") };
        Self {
            url: String::new(),
            digest: archive.clone(),
            tracked_revision: Some(revision),
            form,
            trust: Trust::Untrusted,
        }
    }

    /// The tracked revision's tag, if that is a version, and the rest.
    fn tag_and_digest(&self) -> Option<(Option<String>, &str)> {
        let revision = self.tracked_revision.as_deref()?;
        let versioned =
            revision.split_once('@').and_then(|(tag, rest)| Some((plain_version(&tag.replace('_', "+"))?, rest)));
        Some(versioned.map_or((None, revision), |(tag, digest)| (Some(tag), digest)))
    }

    /// What identifies the source's content, if that enters the chart's version.
    pub fn tracked_digest(&self) -> Option<&str> {
        self.tag_and_digest().map(|(_, digest)| digest)
    }

    /// The chart's version with the tracked digest as its build metadata, so that a tag which is pushed again is a new
    /// version.
    fn version_for(&self, version: &str) -> Result<String, Error> {
        let Some((tag, digest)) = self.tag_and_digest() else { return Ok(version.into()) };
        let plain = plain_version(version).unwrap_or_else(|| version.into());
        if let Some(tag) = tag.filter(|tag| *tag != plain) {
            return Err(Error::VersionMismatch(format!(
                "the artifact's tag is {tag}, and its chart's version {version}"
            )));
        }
        let digits = digest.split_once(':').and_then(|(_, hex)| hex.get(..DIGITS_IN_VERSION));
        let digits = digits.filter(|digits| digits.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let digits = digits.ok_or_else(|| Error::VersionMismatch("the artifact's revision holds no digest".into()))?;
        Ok(if self.form.keeps_version { version.into() } else { format!("{plain}+{digits}") })
    }

    fn address(&self) -> Result<Url, Error> {
        let url = Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = match (url, other_host()) {
            (Some(url), Some(host)) => {
                Url::parse(&format!("{}://{host}{}", url.scheme(), &url[url::Position::BeforePath..])).ok()
            }
            (url, _) => url,
        };
        url.ok_or_else(|| Error::InvalidSource("the artifact's URL is no http:// or https:// address".into()))
    }

    /// It covers all that determines the loaded chart.
    pub(super) fn cache_item(&self) -> String {
        format!("artifact {} {:?} {:?}", self.digest, self.tracked_revision, self.form)
    }

    pub(super) async fn unpack(&self, bytes: Vec<u8>, place: String) -> Result<Arc<PackedChart>, Error> {
        let artifact = self.clone();
        PackedChart::new(bytes, Arc::new(move |bytes| artifact.check_and_load(bytes, &place))).await.map(Arc::new)
    }

    fn check_and_load(&self, bytes: &[u8], place: &str) -> Result<Chart, Error> {
        let algorithm = self.digest.split(':').next().unwrap_or_default();
        let found = match algorithm {
            "sha256" => hex::encode(Sha256::digest(bytes)),
            "sha384" => hex::encode(Sha384::digest(bytes)),
            "sha512" => hex::encode(Sha512::digest(bytes)),
            "blake3" => hex::encode(blake3::hash(bytes).as_bytes()),
            _ => return Err(Error::InvalidSource("the artifact's digest has no known algorithm".into())),
        };
        verify(place, &format!("{algorithm}:{found}"), Some(&self.digest))?;
        let mut chart = Chart::from_archive(bytes).map_err(|error| Error::in_chart(place, &error))?;
        chart.metadata.version = self.version_for(&chart.metadata.version)?;
        if self.form.skips_schema {
            chart.drop_schemas();
        }
        Ok(chart)
    }

    /// Releases that want the same artifact share its download and its chart.
    pub(super) async fn load(
        &self,
        network: &Arc<Network>,
        cache: &Cache,
        otherwise: Otherwise,
    ) -> Result<Arc<PackedChart>, Error> {
        let url = self.address()?;
        network.allowed.check(&url)?;
        let reach = network.allowed.reach(if other_host().is_some() { Trust::Trusted } else { self.trust });
        let source = Arc::new(Source { url: url.clone(), chart: None, credentials: Credentials::default(), reach });
        let key = Key { source, item: self.cache_item() };
        let fetch = |_| async {
            let mut transport = Transport::new(network.clone(), &key.source, &url);
            let bytes = transport::file(transport.get(&url, HeaderMap::new(), None).await?, MAX_PACKED).await?;
            self.unpack(bytes, shown(&url)).await
        };
        let freshness = Freshness { otherwise, ..Freshness::since(Instant::now()).for_ever() };
        cache.get(&key, freshness, fetch).await
    }
}

fn other_host() -> Option<String> {
    std::env::var(OTHER_HOST).ok().filter(|host| !host.is_empty())
}

/// A version with three numbers, and without a leading `v` or build metadata. None for any other text.
fn plain_version(text: &str) -> Option<String> {
    let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
    let (numbers, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
    let numbers: Vec<u64> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
    (numbers.len() <= 3).then(|| format!("{}.{}.{}{rest}", number(0), number(1), number(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tracked_digest_enters_the_version() {
        for (revision, version, expected) in [
            ("1.2.3@sha256:0123456789abcdef", "v1.2.3+old", Some("1.2.3+0123456789ab")),
            ("1.2.3_old@sha256:0123456789abcdef", "1.2.3", Some("1.2.3+0123456789ab")),
            ("latest@sha256:0123456789abcdef", "2.0.0-rc.1", Some("2.0.0-rc.1+0123456789ab")),
            ("sha256:0123456789abcdef", "2.0.0", Some("2.0.0+0123456789ab")),
            ("1.2.4@sha256:0123456789abcdef", "1.2.3", None),
            ("sha256:01", "1.2.3", None),
        ] {
            let artifact = Artifact {
                url: String::new(),
                digest: String::new(),
                tracked_revision: Some(revision.into()),
                form: ChartForm::default(),
                trust: Trust::Untrusted,
            };
            assert_eq!(artifact.version_for(version).ok().as_deref(), expected, "{revision}");
        }
    }
}
