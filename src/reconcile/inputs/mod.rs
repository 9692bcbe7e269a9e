//! Fetching what a render starts from: the chart and the values.

mod given_values;

use std::sync::Arc;

use serde_json::{Map, Value};

use self::given_values::{merged_values, on_top_of, referenced, reused};
use super::desired::FitToCluster;
use super::external::declared;
use super::remote_chart::find_public_chart;
use super::{ChartOffer, ChartSource, Release, Spec};
use crate::api::conventions::values_digest;
use crate::api::policy::CrdPolicy;
use crate::api::values::ValuesKind;
use crate::blocking::off_thread;
use crate::chart::{self, Asked, Capabilities, Chart, ErrorKind, File, values};
use crate::cluster::Catalog;
use crate::failure::{Culprit, Failure, Reason};
use crate::manifest::post_render::PostRender;
use crate::manifest::{self, ObjectKey, digest};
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
    /// The defaults of an earlier chart, if the policy puts them in the place of this one's.
    pub defaults: Option<Map<String, Value>>,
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
    let (values, mut secrecy) = merged_values(release, spec).await?;
    Arena::current().hold(COPIES_OF_VALUES * memory::weigh_map(&values)).await?;
    let (policy, fit_to_cluster) = (release.scope.crd_policy(), spec.fit_to_cluster);
    // Both charts are asked for before either can fail, so that a repository fetches them at the same time.
    let (chart, borrowed) = (fetch_chart(release, &spec.chart).await, borrowed_crds(release, spec).await);
    let (chart, mut values) = adapted(spec, chart, values, stored).await?;
    let mut defaults = None;
    if let Some((record, earlier)) = stored.and_then(|stored| reused(stored, &release.desired.policy, &chart)) {
        Arena::current().hold(COPIES_OF_VALUES * record.config.as_ref().map_or(0, memory::weigh_map)).await?;
        (values, defaults) = off_thread(move || on_top_of(&record, values)).await?;
        secrecy = secrecy.max(earlier);
    }
    let (borrowed_crds, borrowed_digest) = borrowed?.unzip();
    release.scrubber.lock().learn_chart(&chart);

    let (post_render, is_artifact) = (spec.post_render.clone(), matches!(spec.chart, ChartSource::Artifact(_)));
    let conventions = &release.desired.policy.conventions;
    let (follows_inputs, takes_only_crds) = (conventions.input_rule.is_some(), conventions.takes_only_crds);
    let (spec, redeploy) = (spec.digest.clone(), digest(&spec.redeploy));
    off_thread(move || {
        let as_rendered = values::as_read_from_file(values.clone());
        let files = if policy == CrdPolicy::Skip {
            Vec::new()
        } else {
            chart.crds(&as_rendered, defaults.as_ref()).map_err(chart_failure)?
        };
        let mut crds = Vec::new();
        for file in &files {
            crds.extend(read_crds(file)?);
        }
        crds.retain(|object| !takes_only_crds || ObjectKey::of(object).is_crd());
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
        let named = || (values_digest(&values), Inputs::named(&chart.metadata.name, &chart.metadata.version));
        let (given, files) = if follows_inputs { named() } else { (given, files) };
        let digests = Inputs { spec, redeploy, values: given, chart: files };
        Ok(Resolved {
            chart,
            values,
            defaults,
            crds,
            crds_digest,
            digests,
            secrecy,
            post_render,
            fit_to_cluster,
            borrowed_crds,
        })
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
