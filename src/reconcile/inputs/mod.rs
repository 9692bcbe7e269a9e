//! Fetching what a render starts from: the chart and the values.

mod crd_files;
mod crds;
mod declared;
mod fetch;
mod fingerprint;
mod given_values;
pub mod value_digests;
pub mod versions;

use crate::api::values::ValuesKind;
use std::sync::Arc;

use serde_json::{Map, Value};

use self::crd_files::CrdFiles;
use self::crds::BorrowedFile;
pub use self::crds::Crds;
pub use self::fetch::chart_failure;
use self::fetch::fetch_chart;
pub use self::fingerprint::{Fingerprint, unknown_values};
pub use self::given_values::merged_values;
use self::given_values::{GivenValues, on_top_of, reused};
use self::versions::Running;
use super::desired::{FitToCluster, Respell};
use super::{ChartOffer, ChartSource, Context, Release, Spec};
use crate::api::conventions::{digest_as_written, values_digest};
use crate::api::policy::CrdPolicy;
use crate::blocking::off_thread;
use crate::chart::{Asked, Capabilities, Chart, numbers, values};
use crate::cluster::Catalog;
use crate::failure::{Failure, Reason};
use crate::manifest::digest;
use crate::manifest::post_render::PostRender;
use crate::memory::{self, Arena};
use crate::objects::{Scope, definitions};
use crate::plan::Stored;
use crate::storage::{Action, Inputs, RenderRules, Secrecy};

/// A revision holds this many copies of its values at once: as they are merged, rendered and recorded.
const COPIES_OF_VALUES: usize = 4;
/// Status keeps this much of the digest of each revision's chart.
const DIGEST_LENGTH: usize = 32;

#[derive(Clone)]
pub struct Resolved {
    pub chart: Arc<Chart>,
    pub values: Map<String, Value>,
    /// See [`GivenValues::integers`].
    pub integers: Vec<String>,
    /// The defaults of an earlier chart, if the policy puts them in the place of this one's.
    pub defaults: Option<Map<String, Value>>,
    /// What the policy installs of `crds/`.
    pub crds: Arc<Crds>,
    pub digests: Inputs,
    /// A digest of the chart as its source gave it.
    pub source_digest: Option<String>,
    /// See [`value_digests`].
    pub value_digests: Option<String>,
    /// The pointers to the values that came from Secrets.
    pub from_secrets: Vec<String>,
    /// The newest version that the source lists, if the spec doesn't allow it.
    pub newer_version: Option<String>,
    pub secrecy: Secrecy,
    pub post_render: Arc<PostRender>,
    fit_to_cluster: Option<FitToCluster>,
    respell: Option<Respell>,
}

/// What a step and its report need of the inputs. It doesn't keep the chart in memory.
pub struct InputsSummary {
    pub digests: Inputs,
    pub crds: Arc<Crds>,
    /// See [`Resolved::newer_version`].
    pub newer_version: Option<String>,
}

impl Resolved {
    pub fn summary(&self) -> InputsSummary {
        InputsSummary {
            digests: self.digests.clone(),
            crds: self.crds.clone(),
            newer_version: self.newer_version.clone(),
        }
    }

    /// The outlines of the objects under `crds/`. There are none without a chart.
    pub fn crd_outlines_of(inputs: Option<&Self>) -> &[Value] {
        inputs.map_or(&[], |inputs| &inputs.crds.outlines)
    }

    /// The values for a cluster with these capabilities.
    pub fn values_for(&self, capabilities: &Capabilities, asked: &Asked, rules: RenderRules) -> Map<String, Value> {
        let serves = |entry: &str| {
            asked.about_api_version(entry);
            capabilities.api_versions.contains(entry)
        };
        let mut values = self.values.clone();
        self.fit_to_cluster.inspect(|fit| fit(&mut values, &serves));
        self.respell.filter(|_| rules.respells_values()).inspect(|respell| respell(&mut values));
        values
    }

    /// The cluster's capabilities, with the kinds under `crds/`, which Helm installs before it renders.
    pub fn capabilities(&self, context: &Context, catalog: &Catalog) -> Capabilities {
        let served =
            || Capabilities { kube_version: catalog.kube_version.clone(), api_versions: catalog.api_versions() };
        let mut capabilities = context.assumed_capabilities.clone().unwrap_or_else(served);
        capabilities.api_versions.extend(definitions::api_versions(&self.crds.outlines));
        capabilities
    }
}

/// The inputs of the release's next revision. With nothing `stored`, that is a first install.
pub async fn resolve(release: &Release<'_>, stored: Option<&Stored>) -> Result<Resolved, Failure> {
    let scope = release.scope_for(stored.map_or(Action::Install, Stored::next_action));
    let spec = release.desired.spec.as_ref().map_err(Failure::clone)?;
    let GivenValues { values, integers, mut secrecy, from_secrets } = merged_values(release, spec).await?;
    let has_config_maps = spec.values_from.iter().any(|reference| reference.kind == ValuesKind::ConfigMap);
    let value_digests = (has_config_maps && !scope.policy.follows_inputs())
        .then(|| value_digests::of(&values, &spec.values, &from_secrets));
    Arena::current().hold(COPIES_OF_VALUES * memory::weigh_map(&values)).await?;
    let policy = scope.crd_policy();
    let Spec { fit_to_cluster, respell, .. } = *spec;
    let running = stored.and_then(|stored| Running::of(stored, &scope.policy));
    // Both charts are asked for before either can fail, so that a repository fetches them at the same time.
    let fetched = fetch_chart(release, &versions::source_for(spec, running.as_ref()), scope.action).await;
    let borrowed = borrowed_crds(release, &scope, spec).await;
    let wanted = fetched.as_ref().ok().and_then(|fetched| fetched.wanted.clone());
    let source_digest =
        fetched.as_ref().ok().map(|fetched| digest(&fetched.chart.digest())[..DIGEST_LENGTH].to_owned());
    let newer_version = fetched.as_ref().ok().and_then(|fetched| fetch::newer_version(release, &spec.chart, fetched));
    let (chart, mut values) = adapted(spec, fetched.map(|fetched| fetched.chart), values, stored).await?;
    if let Some((wanted, running)) = wanted.zip(running) {
        versions::check_is_no_step_back(&wanted, &chart, &running)?;
    }
    let mut defaults = None;
    if let Some((record, earlier)) = stored.and_then(|stored| reused(stored, &release.desired.policy, &chart)) {
        Arena::current().hold(COPIES_OF_VALUES * record.config.as_ref().map_or(0, memory::weigh_map)).await?;
        (values, defaults) = off_thread(move || on_top_of(&record, values)).await?;
        secrecy = secrecy.max(earlier);
    }
    let borrowed_crds = borrowed?;
    release.scrubber.lock().learn_chart(&chart);

    let post_render = spec.post_render.clone();
    let is_artifact = matches!(spec.chart, ChartSource::Artifact(_));
    let follows_inputs = scope.policy.follows_inputs();
    let takes_only_crds = scope.policy.conventions.takes_only_crds;
    let redeploy = digest(&spec.redeploy);
    let spec = spec.digest.clone();
    let pinned_values = stored.map(|stored| stored.pin.inputs.values.clone());
    off_thread(move || {
        let as_rendered = values::as_read_from_file(values.clone());
        let files = if policy == CrdPolicy::Skip {
            Vec::new()
        } else {
            chart.crds(&as_rendered, defaults.as_ref()).map_err(chart_failure)?
        };
        let crd_files = CrdFiles { files, takes_only_crds, post_render: post_render.clone() };
        let crds = Arc::new(Crds::read(crd_files, borrowed_crds, policy)?);
        // Patches count among the values, so that a change of them is never taken for a mere move of the chart.
        let given = post_render.digest().map_or_else(|| digest(&as_rendered), |added| digest(&(&as_rendered, added)));
        // An artifact's chart may have been given a version that its files don't show.
        let files =
            if is_artifact { digest(&(chart.digest(), &chart.metadata.version)) } else { chart.digest().into() };
        let mut digests = Inputs { spec, redeploy, values: given, chart: files };
        if follows_inputs {
            digests.chart = Inputs::named(&chart.metadata.name, &chart.metadata.version);
            digests.values = digest_as_written(&values);
            // A pin of format 1 has the digest of large integers as they were written, and keeps it while they stay.
            if numbers::has_large(&values) && pinned_values.as_ref() != Some(&digests.values) {
                values = numbers::rounded_except(values, &integers);
                digests.values = values_digest(&values);
            }
        }
        Ok(Resolved {
            chart,
            values,
            integers,
            defaults,
            crds,
            digests,
            source_digest,
            value_digests,
            from_secrets,
            newer_version,
            secrecy,
            post_render,
            fit_to_cluster,
            respell,
        })
    })
    .await?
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

async fn borrowed_crds(release: &Release<'_>, scope: &Scope, spec: &Spec) -> Result<Option<BorrowedFile>, Failure> {
    let is_wanted = scope.crd_policy() != CrdPolicy::Skip;
    let Some(borrowed) = spec.borrowed_crds.as_ref().filter(|_| is_wanted) else { return Ok(None) };
    let chart = match fetch_chart(release, &borrowed.chart, scope.action).await {
        Err(failure) if failure.reason == Reason::ChartNotFound => return Ok(None),
        other => other?.chart,
    };
    let file = chart.all_files().iter().find(|file| file.name == borrowed.file);
    let digest = digest(&(chart.digest(), &borrowed.except));
    Ok(file.map(|file| BorrowedFile { file: file.clone(), except: borrowed.except.clone(), digest }))
}
