//! Fetching what a render starts from: the chart and the values.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::*;
use serde_json::{Map, Value};

use super::desired::FitToCluster;
use super::{ChartSource, Release, Spec};
use crate::api::policy::CrdPolicy;
use crate::api::values::{ValuesKind, ValuesRef};
use crate::blocking::off_thread;
use crate::chart::{self, Asked, Capabilities, Chart, ErrorKind, values};
use crate::cluster::{Catalog, Kind};
use crate::failure::{Culprit, Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{self, digest, text};
use crate::memory::{self, Arena};
use crate::objects::definitions;
use crate::source::{Credentials, Repository};
use crate::storage::{Inputs, Secrecy};
use crate::yaml;

/// A revision holds this many copies of its values at once: as they are merged, rendered and recorded.
const COPIES_OF_VALUES: usize = 4;

pub struct Resolved {
    pub chart: Arc<Chart>,
    pub values: Map<String, Value>,
    /// The objects under `crds/` that the policy installs.
    pub crds: Vec<Value>,
    pub crds_digest: String,
    pub digests: Inputs,
    pub secrecy: Secrecy,
    pub post_render: Arc<PostRender>,
    fit_to_cluster: Option<FitToCluster>,
}

impl Resolved {
    /// The objects under `crds/`, of which there are none without a chart.
    pub fn crds_of(inputs: Option<&Self>) -> &[Value] {
        inputs.map_or(&[], |inputs| &inputs.crds)
    }

    /// The values for a cluster with these capabilities.
    pub fn values_for(&self, capabilities: &Capabilities, asked: &Asked) -> Map<String, Value> {
        let serves = |entry: &str| {
            asked.about_api_version(entry);
            capabilities.api_versions.contains(entry)
        };
        let mut values = self.values.clone();
        self.fit_to_cluster.inspect(|fit| fit(&mut values, &serves));
        values
    }

    /// The cluster's capabilities, with the kinds under `crds/`, which Helm installs before it renders.
    pub fn capabilities(&self, catalog: &Catalog) -> Capabilities {
        let mut api_versions = catalog.api_versions();
        api_versions.extend(definitions::api_versions(&self.crds));
        Capabilities { kube_version: catalog.kube_version.clone(), api_versions }
    }
}

pub async fn resolve(release: &Release<'_>) -> Result<Resolved, Failure> {
    let spec = release.desired.spec.as_ref().map_err(Failure::clone)?;
    let (values, secrecy) = merged_values(release, spec).await?;
    Arena::current().hold(COPIES_OF_VALUES * memory::weigh_map(&values)).await?;
    let (chart, policy, fit_to_cluster) =
        (fetch_chart(release, spec).await?, release.desired.policy.crds, spec.fit_to_cluster);
    release.scrubber.lock().learn_chart(&chart);

    let post_render = spec.post_render.clone();
    let (spec, redeploy) = (spec.digest.clone(), digest(&spec.redeploy));
    off_thread(move || {
        let as_rendered = values::as_read_from_file(values.clone());
        let files =
            if policy == CrdPolicy::Skip { Vec::new() } else { chart.crds(&as_rendered).map_err(chart_failure)? };
        let mut crds = Vec::new();
        for file in &files {
            let documents = yaml::decode(&file.data).and_then(yaml::read_objects);
            crds.extend(manifest::flatten(
                documents.map_err(|e| Failure::of_input(e.is_limit(), Reason::ChartInvalid, e).about(&file.name))?,
            ));
        }
        crds.iter_mut().for_each(|crd| post_render.add_origin_labels(crd));
        let crds_digest = if crds.is_empty() { String::new() } else { digest(&(&crds, policy)) };
        // Patches count among the values, so that a change of them is never taken for a mere move of the chart.
        let given = post_render.digest().map_or_else(|| digest(&as_rendered), |added| digest(&(&as_rendered, added)));
        let digests = Inputs { spec, redeploy, values: given, chart: chart.digest().into() };
        Ok(Resolved { chart, values, crds, crds_digest, digests, secrecy, post_render, fit_to_cluster })
    })
    .await?
}

pub fn chart_failure(error: chart::Error) -> Failure {
    let reason = match error.kind() {
        ErrorKind::Invalid => Reason::ChartInvalid,
        ErrorKind::Values => Reason::ValuesInvalid,
        ErrorKind::KubeVersion => Reason::KubeVersionUnsupported,
        ErrorKind::Template | ErrorKind::Lookup => Reason::RenderFailed,
        ErrorKind::Limit => Reason::LimitExceeded,
    };
    match &error {
        chart::Error::Schema { pointers, .. } => {
            Failure::new(reason, &error).caused_by(Culprit::Values(pointers.clone()))
        }
        _ => Failure::new(reason, error),
    }
}

/// Local charts are the administrator's, and stay in memory. They are loaded under a lock, and so outside the budget.
async fn fetch_chart(release: &Release<'_>, spec: &Spec) -> Result<Arc<Chart>, Failure> {
    match &spec.chart {
        ChartSource::Given(local) => {
            let local = local.clone();
            Arena::unlimited().run(off_thread(move || local.only())).await?.map_err(Failure::from)
        }
        ChartSource::Local(wanted) => {
            let (local, wanted) = (release.context.local.clone(), wanted.clone());
            Arena::unlimited().run(off_thread(move || local.find(&wanted))).await?.map_err(Failure::from)
        }
        ChartSource::Remote { wanted, url, secret, interval } => {
            let credentials = match secret {
                None => Credentials::default(),
                Some(name) => {
                    let missing =
                        || Failure::new(Reason::ReferenceNotFound, format!("the Secret {name} doesn't exist"));
                    let data = referenced(release, ValuesKind::Secret, name).await?.ok_or_else(missing)?;
                    Credentials::from_secret(&data, url).map_err(Failure::from)?
                }
            };
            let repository = Repository { url: url.clone(), credentials, interval: *interval };
            let chart = match &release.remote_chart {
                Some(subscribed) => subscribed.get(&release.context.remote, &repository, wanted)?,
                None => release.context.remote.fetch(&repository, wanted).await?,
            };
            // The cache may drop the chart while this pass still uses it.
            Arena::current().hold(chart.weight().min(memory::budget().limit() / 4)).await?;
            Ok(chart)
        }
    }
}

async fn merged_values(release: &Release<'_>, spec: &Spec) -> Result<(Map<String, Value>, Secrecy), Failure> {
    let (mut merged, mut secrecy) = (Map::new(), Secrecy::Nothing);
    // All references share the limits, which many small ones could otherwise get round.
    let (mut reader, mut length) = (yaml::Reader::default(), 0);
    for reference in &spec.values_from {
        let ValuesRef { kind, name, key, .. } = reference;
        let content = match referenced(release, *kind, name).await?.map(|mut data| data.remove(key)) {
            Some(Some(content)) => content,
            _ if reference.optional => continue,
            Some(None) => {
                return Err(Failure::new(Reason::ReferenceNotFound, format!("the {kind:?} {name} has no key {key}")));
            }
            None => return Err(Failure::new(Reason::ReferenceNotFound, format!("the {kind:?} {name} doesn't exist"))),
        };
        let failure = |is_limit, problem: String| {
            Failure::of_input(is_limit, Reason::ValuesInvalid, format!("{key} in the {kind:?} {name}: {problem}"))
        };
        let invalid = |problem| failure(false, problem);
        length += content.len();
        if length > yaml::MAX_BYTES {
            return Err(failure(true, format!("valuesFrom passes the limit of {} MiB", yaml::MAX_BYTES >> 20)));
        }
        let value: Value = if reference.target_path.is_some() {
            Arena::current().hold(content.len()).await?;
            String::from_utf8(content).map_err(|_| invalid("it isn't UTF-8 text".into()))?.into()
        } else {
            let read;
            (read, reader) = off_thread(move || (reader.values(&content), reader)).await?;
            read.map_err(|error| failure(error.is_limit(), error.to_string()))?.into()
        };

        if *kind == ValuesKind::Secret {
            release.scrubber.lock().learn_values(&value, &spec.values);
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
    values::merge(&mut merged, spec.values.clone());
    release.scrubber.lock().learn_credentials(&merged);
    check_storable(&merged, yaml::MAX_DEPTH)?;
    Ok((merged, secrecy))
}

/// Refuses values that could be written into Helm's record, but not read back from it.
fn check_storable(values: &Map<String, Value>, levels: usize) -> Result<(), Failure> {
    /// The JSON library takes this key for a message to itself.
    const RESERVED_KEY: &str = "$serde_json::private::RawValue";
    fn check(value: &Value, levels: usize) -> Result<(), Failure> {
        match value {
            Value::Object(_) | Value::Array(_) if levels == 0 => {
                let limit = yaml::MAX_DEPTH;
                Err(Failure::new(
                    Reason::LimitExceeded,
                    format!("the values nest deeper than the limit of {limit} levels"),
                ))
            }
            Value::Object(inner) => check_storable(inner, levels),
            Value::Array(list) => list.iter().try_for_each(|item| check(item, levels - 1)),
            _ => Ok(()),
        }
    }
    if values.contains_key(RESERVED_KEY) {
        return Err(Failure::new(Reason::ValuesInvalid, format!("the key {RESERVED_KEY} is reserved")));
    }
    values.values().try_for_each(|value| check(value, levels - 1))
}

/// The data of an object in the resource's own namespace.
async fn referenced(
    release: &Release<'_>,
    kind: ValuesKind,
    name: &str,
) -> Result<Option<BTreeMap<String, Vec<u8>>>, Failure> {
    let (kind, plain, encoded) = match kind {
        ValuesKind::ConfigMap => (Kind::config_map(), "data", "binaryData"),
        ValuesKind::Secret => (Kind::secret(), "stringData", "data"),
    };
    let namespace = &release.desired.owner.namespace;
    release.scope.listen(&kind, namespace, name);
    let object = match release.context.given(&kind.key(namespace, name)) {
        Some(given) => Some(given.clone()),
        None if release.scope.api.is_offline() => None,
        None => release.scope.api.get(&kind.path(namespace, name)).await?,
    };
    Ok(object.map(|object| {
        let entries = |field: &str| {
            object[field].as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)))
        };
        let decoded = entries(encoded).map(|(key, value)| (key, BASE64_STANDARD.decode(value).unwrap_or_default()));
        // In a file, a Secret's `stringData` wins over its `data`.
        decoded.chain(entries(plain).map(|(key, value)| (key, value.into()))).collect()
    }))
}
