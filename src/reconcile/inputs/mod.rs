//! Fetching what a render starts from: the chart and the values.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::*;
use serde_json::{Map, Value};

use super::desired::FitToCluster;
use super::external::{assignment, declared};
use super::remote_chart::find_public_chart;
use super::{ChartOffer, ChartSource, Release, Spec};
use crate::api::conventions::values_digest;
use crate::api::policy::CrdPolicy;
use crate::api::values::{PathRule, ValuesKind, ValuesRef};
use crate::blocking::off_thread;
use crate::chart::{self, Asked, Capabilities, Chart, ErrorKind, File, values};
use crate::cluster::{Catalog, Kind};
use crate::failure::{Culprit, Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{self, ObjectKey, digest, text};
use crate::memory::{self, Arena};
use crate::objects::definitions;
use crate::plan::Stored;
use crate::source::{Artifact, Credentials, Repository};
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
    /// The file of the borrowed CRDs, with the names to leave out. It is large, and is parsed only to be installed.
    borrowed_crds: Option<(File, Vec<String>)>,
}

impl Resolved {
    /// The release's own CRDs, and the borrowed ones.
    pub async fn crds_to_install(&self) -> Result<Vec<Value>, Failure> {
        let mut all = self.crds.clone();
        if let Some((file, except)) = self.borrowed_crds.clone() {
            let is_wanted = |crd: &Value| !except.iter().any(|name| crd["metadata"]["name"] == **name);
            all.extend(off_thread(move || read_crds(&file)).await??.into_iter().filter(is_wanted));
        }
        Ok(all)
    }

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

/// The inputs as if the release had no records.
pub async fn resolve(release: &Release<'_>) -> Result<Resolved, Failure> {
    resolve_for(release, None).await
}

pub async fn resolve_for(release: &Release<'_>, stored: Option<&Stored>) -> Result<Resolved, Failure> {
    let spec = release.desired.spec.as_ref().map_err(Failure::clone)?;
    let (values, secrecy) = merged_values(release, spec).await?;
    Arena::current().hold(COPIES_OF_VALUES * memory::weigh_map(&values)).await?;
    let (policy, fit_to_cluster) = (release.scope.crd_policy(), spec.fit_to_cluster);
    // Both charts are asked for before either can fail, so that a repository fetches them at the same time.
    let (chart, borrowed) = (fetch_chart(release, &spec.chart).await, borrowed_crds(release, spec).await);
    let (chart, values) = adapted(spec, chart, values, stored).await?;
    let (borrowed_crds, borrowed_digest) = borrowed?.unzip();
    release.scrubber.lock().learn_chart(&chart);

    let (post_render, is_artifact) = (spec.post_render.clone(), matches!(spec.chart, ChartSource::Artifact(_)));
    let follows_inputs = release.desired.policy.conventions.input_rule.is_some();
    let (spec, redeploy) = (spec.digest.clone(), digest(&spec.redeploy));
    off_thread(move || {
        let as_rendered = values::as_read_from_file(values.clone());
        let files =
            if policy == CrdPolicy::Skip { Vec::new() } else { chart.crds(&as_rendered).map_err(chart_failure)? };
        let mut crds = Vec::new();
        for file in &files {
            crds.extend(read_crds(file)?);
        }
        crds.iter_mut().for_each(|crd| post_render.add_origin_labels(crd));
        let crds_digest = match borrowed_digest {
            Some(borrowed) => digest(&(&crds, policy, borrowed)),
            None if crds.is_empty() => String::new(),
            None => digest(&(&crds, policy)),
        };
        // Patches count among the values, so that a change of them is never taken for a mere move of the chart.
        let given = post_render.digest().map_or_else(|| digest(&as_rendered), |added| digest(&(&as_rendered, added)));
        // An artifact's chart may have been given a version that its files don't show.
        let files =
            if is_artifact { digest(&(chart.digest(), &chart.metadata.version)) } else { chart.digest().into() };
        let named = || (values_digest(&values), format!("{}@{}", chart.metadata.name, chart.metadata.version));
        let (given, files) = if follows_inputs { named() } else { (given, files) };
        let digests = Inputs { spec, redeploy, values: given, chart: files };
        Ok(Resolved { chart, values, crds, crds_digest, digests, secrecy, post_render, fit_to_cluster, borrowed_crds })
    })
    .await?
}

fn read_crds(file: &File) -> Result<Vec<Value>, Failure> {
    let documents = yaml::decode(&file.data).and_then(yaml::read_objects);
    documents
        .map(manifest::flatten)
        .map_err(|e| Failure::of_input(e.is_limit(), Reason::ChartInvalid, e).about(&file.name))
}

/// The chart and the values as the spec's adapter leaves them.
async fn adapted(
    spec: &Spec,
    chart: Result<Arc<Chart>, Failure>,
    mut values: Map<String, Value>,
    stored: Option<&Stored>,
) -> Result<(Arc<Chart>, Map<String, Value>), Failure> {
    let Some(adapter) = spec.adapter.clone() else { return Ok((chart?, values)) };
    let records = stored.iter().flat_map(|stored| stored.records.values().rev()).map(|read| read.record.clone());
    let pinned_chart = stored.filter(|stored| stored.last().is_some()).map(|stored| stored.pin.inputs.chart.clone());
    let offer = ChartOffer { chart, records: records.collect(), pinned_chart };
    off_thread(move || Ok((adapter.adapt(offer, &mut values)?, values))).await?
}

/// The file of the spec's borrowed CRDs with the names to leave out, and a digest of both.
async fn borrowed_crds(release: &Release<'_>, spec: &Spec) -> Result<Option<((File, Vec<String>), String)>, Failure> {
    let is_wanted = release.scope.crd_policy() != CrdPolicy::Skip;
    let Some(borrowed) = spec.borrowed_crds.as_ref().filter(|_| is_wanted) else { return Ok(None) };
    let chart = match fetch_chart(release, &borrowed.chart).await {
        Err(failure) if failure.reason == Reason::ChartNotFound => return Ok(None),
        other => other?,
    };
    let file = chart.all_files().iter().find(|file| file.name == borrowed.file);
    Ok(file.map(|file| ((file.clone(), borrowed.except.clone()), digest(&(chart.digest(), &borrowed.except)))))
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
async fn fetch_chart(release: &Release<'_>, source: &ChartSource) -> Result<Arc<Chart>, Failure> {
    match source {
        ChartSource::LocalThenRemote { .. } => {
            find_public_chart(release.context, release.remote_chart.as_deref(), source).await
        }
        ChartSource::Given(local) => {
            let local = local.clone();
            Arena::unlimited().run(off_thread(move || local.only())).await?.map_err(Failure::from)
        }
        ChartSource::Local(wanted) => {
            let (local, wanted) = (release.context.local.clone(), wanted.clone());
            Arena::unlimited().run(off_thread(move || local.find(&wanted))).await?.map_err(Failure::from)
        }
        ChartSource::Artifact(source) => {
            if let Some(declared) = declared::chart_of(release, source).await? {
                return Box::pin(fetch_chart(release, &declared)).await;
            }
            let (mut artifact, remote) = (offered_artifact(release, source).await?, &release.context.remote);
            artifact.skips_schema = release.scope.action().skips_schema;
            *release.tracked_digest.lock() = artifact.tracked_digest().map(str::to_owned);
            let chart = match (remote.cached_artifact(&artifact).await, &release.remote_chart) {
                (Some(cached), _) => cached,
                (None, Some(followed)) => followed.get_artifact(remote, &artifact)?,
                (None, None) => remote.fetch_artifact(&artifact).await?,
            };
            Arena::current().hold(chart.weight().min(memory::budget().limit() / 4)).await?;
            Ok(chart)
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

async fn offered_artifact(release: &Release<'_>, source: &ObjectKey) -> Result<Artifact, Failure> {
    let (home, catalog) = (&release.home, release.home.catalog().await?);
    let name = format!("the {} {}/{}", source.kind, source.namespace, source.name);
    let Some(kind) = catalog.kind_of(source) else {
        return Err(Failure::transient(format!("{name} is of a kind that the cluster doesn't serve")));
    };
    home.listen(kind, &source.namespace, &source.name);
    let missing = || Failure::new(Reason::SourceNotFound, format!("{name} doesn't exist"));
    let object = home.api.get(&kind.path_of(source)).await?.ok_or_else(missing)?;
    Artifact::of(&object).map_err(|why| Failure::new(Reason::SourceNotReady, format!("{name} is not ready: {why}")))
}

async fn merged_values(release: &Release<'_>, spec: &Spec) -> Result<(Map<String, Value>, Secrecy), Failure> {
    let (mut merged, mut secrecy) = (Map::new(), Secrecy::Nothing);
    // All references share the limits, which many small ones could otherwise get round.
    let (mut reader, mut length) = (yaml::Reader::default(), 0);
    let mut inline = spec.values.clone();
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
            (Value::String(text), Some(path)) if reference.path_rule != PathRule::Plain => {
                let is_literal = reference.path_rule == PathRule::Literal;
                assignment::assign(&mut merged, &mut inline, (path, &text), is_literal).map_err(invalid)?;
                // The parser may have cut the text into pieces, which no longer look like the secret.
                if *kind == ValuesKind::Secret && !is_literal {
                    let pieces = text.split([',', '{', '}', '\'', '"']).map(Value::from).collect();
                    release.scrubber.lock().learn_values(&pieces, &spec.values);
                }
            }
            (text, path) => {
                values::set_path(&mut merged, path.as_deref().unwrap_or_default(), text)
                    .map_err(|e| invalid(e.to_string()))?;
            }
        }
    }
    values::merge(&mut merged, inline);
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
    release.home.listen(&kind, namespace, name);
    let object = match release.context.given(&kind.key(namespace, name)) {
        Some(given) => Some(given.clone()),
        None if release.home.api.is_offline() => None,
        None => release.home.api.get(&kind.path(namespace, name)).await?,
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
