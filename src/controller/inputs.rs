//! Fetching what a render starts from: the chart and the values.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::*;
use serde_json::{Map, Value};

use super::adapter::ChartSource;
use super::site::Subject;
use crate::api::chart_release::{CrdPolicy, ValuesKind, ValuesRef};
use crate::chart::{self, Capabilities, Chart, ErrorKind, values};
use crate::cluster::{Catalog, Failure, Kind, Retry, crds, off_thread};
use crate::manifest::{self, digest, text};
use crate::release::{Inputs, Secrecy};
use crate::source::{self, Credentials, Repository};
use crate::yaml;

pub const SOURCE_UNAVAILABLE: &str = "SourceUnavailable";

pub struct Resolved {
    pub chart: Arc<Chart>,
    pub values: Map<String, Value>,
    /// The objects under `crds/` that the policy installs.
    pub crds: Vec<Value>,
    pub crds_digest: String,
    pub digests: Inputs,
    pub secrecy: Secrecy,
}

impl Resolved {
    /// Helm installs `crds/` before it renders.
    pub fn capabilities(&self, catalog: &Catalog) -> Capabilities {
        let mut api_versions = catalog.api_versions();
        api_versions.extend(crds::api_versions(&self.crds));
        Capabilities { kube_version: catalog.kube_version.clone(), api_versions }
    }
}

pub async fn resolve(subject: &Subject<'_>) -> Result<Resolved, Failure> {
    let (values, secrecy) = merged_values(subject).await?;
    let (chart, desired) = (fetch_chart(subject).await?, subject.desired);
    let (spec, redeploy, policy) = (desired.spec_digest.clone(), digest(&desired.redeploy), desired.policy.crds);
    off_thread(move || {
        let as_rendered = values::as_read_from_file(values.clone());
        let files =
            if policy == CrdPolicy::Skip { Vec::new() } else { chart.crds(&as_rendered).map_err(chart_failure)? };
        let mut crds = Vec::new();
        for file in &files {
            let documents = yaml::decode(&file.data).and_then(yaml::read_objects);
            crds.extend(manifest::flatten(
                documents.map_err(|e| Failure::stalled("ChartInvalid", e).about(&file.name))?,
            ));
        }
        let crds_digest = if crds.is_empty() { String::new() } else { digest(&(&crds, policy)) };
        let digests = Inputs { spec, redeploy, values: digest(&as_rendered), chart: chart.digest().into() };
        Ok(Resolved { chart, values, crds, crds_digest, digests, secrecy })
    })
    .await?
}

pub fn chart_failure(error: chart::Error) -> Failure {
    let reason = match error.kind() {
        ErrorKind::Invalid => "ChartInvalid",
        ErrorKind::Values => "ValuesInvalid",
        ErrorKind::KubeVersion => "KubeVersionUnsupported",
        ErrorKind::Template | ErrorKind::Lookup => "RenderFailed",
        ErrorKind::Limit => "LimitExceeded",
    };
    Failure::stalled(reason, error)
}

async fn fetch_chart(subject: &Subject<'_>) -> Result<Arc<Chart>, Failure> {
    let failure = |error: source::Error| match error.is_passing() {
        true => Failure::new(error.reason(), Retry::Refused, error),
        false => Failure::stalled(error.reason(), error),
    };
    match &subject.desired.chart {
        ChartSource::Given(local) => {
            let local = local.clone();
            off_thread(move || local.only()).await?.map_err(failure)
        }
        ChartSource::Local(wanted) => {
            let (local, wanted) = (subject.site.local.clone(), wanted.clone());
            off_thread(move || local.find(&wanted)).await?.map_err(failure)
        }
        ChartSource::Remote { wanted, url, secret, interval } => {
            let credentials = match secret {
                None => Credentials::default(),
                Some(name) => {
                    let missing = || Failure::stalled("ReferenceNotFound", format!("the Secret {name} doesn't exist"));
                    let data = referenced(subject, ValuesKind::Secret, name).await?.ok_or_else(missing)?;
                    Credentials::from_secret(&data, url).map_err(failure)?
                }
            };
            let repository = Repository { url: url.clone(), credentials, interval: *interval };
            subject.site.remote.fetch(&repository, wanted).await.map_err(failure)
        }
    }
}

async fn merged_values(subject: &Subject<'_>) -> Result<(Map<String, Value>, Secrecy), Failure> {
    let (mut merged, mut secrecy) = (Map::new(), Secrecy::Nothing);
    for reference in &subject.desired.values_from {
        let ValuesRef { kind, name, key, .. } = reference;
        let content = match referenced(subject, *kind, name).await?.map(|mut data| data.remove(key)) {
            Some(Some(content)) => content,
            _ if reference.optional => continue,
            Some(None) => {
                return Err(Failure::stalled("ReferenceNotFound", format!("the {kind:?} {name} has no key {key}")));
            }
            None => return Err(Failure::stalled("ReferenceNotFound", format!("the {kind:?} {name} doesn't exist"))),
        };
        let invalid =
            |problem: String| Failure::stalled("ValuesInvalid", format!("{key} in the {kind:?} {name}: {problem}"));
        let value: Value = match reference.target_path {
            Some(_) => String::from_utf8(content).map_err(|_| invalid("it isn't UTF-8 text".into()))?.into(),
            None => off_thread(move || yaml::read_values(&content)).await?.map_err(|e| invalid(e.to_string()))?.into(),
        };
        if *kind == ValuesKind::Secret {
            subject.scrubber.lock().learn_values(&value);
            secrecy = Secrecy::Values;
        }
        match (value, &reference.target_path) {
            (Value::Object(layer), None) => values::merge(&mut merged, layer),
            (text, path) => {
                values::set_path(&mut merged, path.as_deref().unwrap_or_default(), text)
                    .map_err(|e| invalid(e.to_string()))?;
            }
        }
    }
    values::merge(&mut merged, subject.desired.values.clone());
    subject.scrubber.lock().learn_credentials(&merged);
    Ok((merged, secrecy))
}

/// The data of an object in the resource's own namespace.
async fn referenced(
    subject: &Subject<'_>,
    kind: ValuesKind,
    name: &str,
) -> Result<Option<BTreeMap<String, Vec<u8>>>, Failure> {
    let (kind, plain, encoded) = match kind {
        ValuesKind::ConfigMap => (Kind::config_map(), "data", "binaryData"),
        ValuesKind::Secret => (Kind::secret(), "stringData", "data"),
    };
    let namespace = &subject.desired.owner.namespace;
    subject.scope.listen(&kind, namespace, name);
    Ok(subject.scope.api.get(&kind.path(namespace, name)).await?.map(|object| {
        let entries = |field: &str| {
            object[field].as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)))
        };
        let decoded = entries(encoded).map(|(key, value)| (key, BASE64_STANDARD.decode(value).unwrap_or_default()));
        entries(plain).map(|(key, value)| (key, value.into())).chain(decoded).collect()
    }))
}
