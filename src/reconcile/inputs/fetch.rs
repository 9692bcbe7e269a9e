//! Getting a chart from whichever source the spec names.

use crate::source::newest_of;
use crate::template::version::Version;
use std::sync::Arc;

use serde_json::{Value, json};

use super::declared::{self, Declaration};
use super::versions;
use crate::api::actions::ActionPolicy;
use crate::api::values::ValuesKind;
use crate::blocking::off_thread;
use crate::chart::{self, Chart, ErrorKind};
use crate::cluster::Kind;
use crate::failure::{Culprit, Failure, Reason};
use crate::manifest::ObjectKey;
use crate::memory::{self, Arena};
use crate::reconcile::remote_chart::find_public_chart;
use crate::reconcile::{ChartSource, Release};
use crate::source::{Artifact, ChartForm, Credentials, DeclaredChart, Origin, Repository, Wanted};

pub(super) struct Fetched {
    pub chart: Arc<Chart>,
    /// The versions that the chart was picked from. None if it wasn't picked by its version.
    pub wanted: Option<Wanted>,
}

/// Local charts are the administrator's, and stay in memory. They are loaded under a lock, and so outside the budget.
pub(super) async fn fetch_chart(
    release: &Release<'_>,
    source: &ChartSource,
    action: ActionPolicy,
) -> Result<Fetched, Failure> {
    match source {
        ChartSource::LocalThenRemote { wanted, .. } => {
            let chart = find_public_chart(release.context, release.remote_chart.as_deref(), source).await?;
            Ok(Fetched { chart, wanted: Some(wanted.clone()) })
        }
        ChartSource::Given(local) => {
            let local = local.clone();
            let chart = Arena::unlimited().run(off_thread(move || local.only())).await??;
            Ok(Fetched { chart, wanted: None })
        }
        ChartSource::Local(wanted) => {
            let (local, asked) = (release.context.local.clone(), wanted.clone());
            let chart = Arena::unlimited().run(off_thread(move || local.find(&asked))).await??;
            Ok(Fetched { chart, wanted: Some(wanted.clone()) })
        }
        ChartSource::Artifact(source) => {
            let keeps_version = release.desired.policy.conventions.keeps_chart_version;
            let form = ChartForm { skips_schema: action.skips_schema, keeps_version };
            match Box::pin(declared::find(release, source)).await? {
                Some(declaration) => Box::pin(fetch_for_command(release, source, &declaration, form)).await,
                None => fetch_artifact(release, source, form).await,
            }
        }
        ChartSource::Remote { wanted, url, secret, interval } => {
            let key_of = |name: &str| Kind::secret().key(&release.desired.owner.namespace, name);
            let credentials = match secret.as_ref().filter(|name| !declared::is_unknown(release, &key_of(name))) {
                None => Credentials::default(),
                Some(name) => {
                    let missing =
                        || Failure::new(Reason::ReferenceNotFound, format!("the Secret {name} doesn't exist"));
                    let data = release.referenced(ValuesKind::Secret, name).await?.ok_or_else(missing)?;
                    Credentials::from_secret(&data, url).map_err(Failure::from)?
                }
            };
            let repository = Repository { url: url.clone(), credentials, interval: *interval, trust: release.trust() };
            let chart = match &release.remote_chart {
                Some(subscribed) => subscribed.get(&release.context.remote, &repository, wanted)?,
                None => release.context.remote.fetch(&repository, wanted).await?,
            };
            // The cache may drop the chart while this pass still uses it.
            Arena::current().hold(chart.weight().min(memory::budget().limit() / 4)).await?;
            Ok(Fetched { chart, wanted: Some(wanted.clone()) })
        }
    }
}

/// Goes by what the source has listed already, and asks nobody.
pub(super) fn newer_version(release: &Release<'_>, source: &ChartSource, fetched: &Fetched) -> Option<String> {
    let wanted = fetched.wanted.as_ref()?;
    let is_local = matches!(source, ChartSource::Local(_) | ChartSource::LocalThenRemote { .. });
    let local = is_local.then(|| release.context.local.newest_version(&wanted.name)).flatten();
    let remote = release.remote_chart.as_ref().and_then(|remote| remote.newest_version(&wanted.name));
    let own = &fetched.chart.metadata.version;
    let newest = newest_of([own].into_iter().chain(&local).chain(&remote).map(String::as_str))?;
    (newest != *own && !wanted.admits(&newest) && Version::parse(&newest).ok()? > Version::parse(own).ok()?)
        .then_some(newest)
}

/// Artifacts are served inside the cluster, where a command seldom runs. It then asks where the source has asked.
async fn fetch_for_command(
    release: &Release<'_>,
    source: &ObjectKey,
    declaration: &Declaration,
    form: ChartForm,
) -> Result<Fetched, Failure> {
    if declaration.is_offered {
        match fetch_artifact(release, source, form).await {
            Err(failure) if failure.reason != Reason::SourceUnavailable => return Err(failure),
            Err(failure) if matches!(declaration.chart.origin, Origin::Files { .. }) => {
                return Err(failure.map_message(|message| format!("{message}; {}", Artifact::WAY_TO_REACH)));
            }
            Err(_) => {}
            Ok(fetched) => return Ok(fetched),
        }
    }
    let chart = declaration.fetch(release, form).await?;
    let wanted = DeclaredChart::versions_of(&json!({"kind": source.kind, "spec": declaration.specs[0]}));
    Ok(Fetched { chart, wanted })
}

async fn fetch_artifact(release: &Release<'_>, source: &ObjectKey, form: ChartForm) -> Result<Fetched, Failure> {
    let Offered { mut artifact, wanted } = offered_artifact(release, source).await?;
    let remote = &release.context.remote;
    artifact.form = form;
    artifact.trust = release.trust();
    *release.tracked_digest.lock() = artifact.tracked_digest().map(str::to_owned);
    let packed = match (remote.cached_artifact(&artifact).await, &release.remote_chart) {
        (Some(cached), _) => cached,
        (None, Some(followed)) => followed.get_artifact(remote, &artifact)?,
        (None, None) => remote.fetch_artifact(&artifact).await?,
    };
    let chart = packed.chart().await?;
    Arena::current().hold(chart.weight().min(memory::budget().limit() / 4)).await?;
    if let Some(wanted) = &wanted {
        versions::check_build(wanted, &chart)?;
    }
    Ok(Fetched { chart, wanted })
}

struct Offered {
    artifact: Artifact,
    /// As [`Fetched::wanted`].
    wanted: Option<Wanted>,
}

impl Offered {
    /// Fails with the reason why the source has no artifact.
    fn by(source: &Value) -> Result<Self, String> {
        Ok(Self { artifact: Artifact::of(source)?, wanted: DeclaredChart::versions_of(source) })
    }
}

async fn offered_artifact(release: &Release<'_>, source: &ObjectKey) -> Result<Offered, Failure> {
    let (home, catalog) = (&release.home, release.home.catalog().await?);
    let name = format!("the {} {}/{}", source.kind, source.namespace, source.name);
    let Some(kind) = catalog.kind_of(source) else {
        // The kind's arrival changes the cluster's capabilities, and that wakes the release.
        release.used_capabilities.lock().note_all(&catalog);
        let reason = if catalog.is_unsure(&source.group) { Reason::ApiUnavailable } else { Reason::SourceNotReady };
        return Err(Failure::new(reason, format!("{name} is of a kind that the cluster doesn't serve")));
    };
    home.listen(kind, &source.namespace, &source.name);
    let unready = |why| Failure::new(Reason::SourceNotReady, format!("{name} is not ready: {why}"));
    // Whoever has read a child listens for it too.
    if let Some(child) = release.desired.live_children.iter().find(|child| ObjectKey::of(child) == *source) {
        return Offered::by(child).map_err(unready);
    }
    let missing = || Failure::new(Reason::SourceNotFound, format!("{name} doesn't exist"));
    let object = home.api.get(&kind.path_of(source)).await?.ok_or_else(missing)?;
    Offered::by(&object).map_err(unready)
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
