//! Makes a source object's chart as its controller would, for a command that can't use the source's artifact.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::blocking::off_thread;
use crate::chart::Chart;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::manifest::ObjectKey;
use crate::reconcile::Release;
use crate::source::{ChartFiles, ChartForm, Credentials, DeclaredChart, Origin, RemoteDependency, Repository};

/// A command asks each repository once.
const FOR_THE_WHOLE_RUN: Duration = Duration::from_hours(24);

/// What a source's spec says of its chart.
pub(super) struct Declaration {
    pub chart: DeclaredChart,
    /// Whether the source's artifact in the cluster is this chart.
    pub is_offered: bool,
    /// The specs of the source and of its repository.
    pub specs: [Value; 2],
    /// The namespace of the Secret with the credentials. None if they may not be sent where the files say.
    namespace_of_secret: Option<String>,
}

/// A source as the files have it, or else as the cluster does.
#[derive(Clone, Default)]
struct SourceObject {
    object: Value,
    /// The cluster's, if that offers the same chart.
    live: Option<Value>,
    generation: i64,
}

/// None where only the artifact can be used, as it is for the operator itself.
pub(super) async fn find(release: &Release<'_>, key: &ObjectKey) -> Result<Option<Declaration>, Failure> {
    let Some(given) = &release.context.given else { return Ok(None) };
    if given.sources.contains_key(key) {
        let chart = DeclaredChart::of_files(key);
        return Ok(Some(Declaration {
            chart,
            is_offered: false,
            specs: Default::default(),
            namespace_of_secret: None,
        }));
    }
    let source = read(release, key).await?;
    let repository = match DeclaredChart::repository_of(key, &source.object) {
        Some(named) if given.sources.contains_key(&named) => SourceObject::default(),
        Some(named) if DeclaredChart::has_files(&named) && release.home.api.is_offline() => SourceObject::default(),
        Some(named) => match read(release, &named).await {
            // The operator needs nothing but the artifact.
            Err(_) if source.live.is_some() => return Ok(None),
            read => read?,
        },
        None => source.clone(),
    };
    let mut chart = DeclaredChart::of(key, &source.object, source.generation, &repository.object);
    let offered = source.live.as_ref().filter(|_| repository.live.is_some());
    offered.inspect(|live| chart.pin_to_artifact_of(live));
    // Files may not have another namespace's credentials from the cluster sent to an address of their choice.
    let is_own = key.namespace == release.desired.owner.namespace;
    let may_log_in = is_own || repository.live.is_some() || release.home.api.is_offline();
    Ok(Some(Declaration {
        chart,
        is_offered: offered.is_some(),
        specs: [&source, &repository].map(|source| source.object["spec"].clone()),
        namespace_of_secret: may_log_in.then(|| key.namespace.clone()),
    }))
}

async fn read(release: &Release<'_>, key: &ObjectKey) -> Result<SourceObject, Failure> {
    let (home, catalog) = (&release.home, release.home.catalog().await?);
    let live = match catalog.kind_of(key).filter(|_| !home.api.is_offline()) {
        Some(kind) => home.api.get(&kind.path_of(key)).await?,
        None => None,
    };
    let Some(object) = release.context.given(key).or(live.as_ref()).cloned() else {
        let place = if home.api.is_offline() { "is not in the files" } else { "doesn't exist" };
        return Err(Failure::new(Reason::SourceNotFound, format!("the {} {place}", key.title())));
    };
    let is_same = live.as_ref().is_some_and(|live| DeclaredChart::is_same_in(live, &object));
    let of_live = live.as_ref().and_then(|live| live["metadata"]["generation"].as_i64());
    let of_files = release.context.given.as_ref().map_or(1, |given| given.generation_of(key));
    let generation = of_live.map_or(of_files, |generation| generation + i64::from(!is_same));
    Ok(SourceObject { object, live: live.filter(|_| is_same), generation })
}

impl Declaration {
    /// None unless the chart is made of a source's files.
    pub async fn files(&self, release: &Release<'_>) -> Result<Option<ChartFiles>, Failure> {
        let Origin::Files { source, place, .. } = &self.chart.origin else { return Ok(None) };
        let Some(tree) = release.context.given.as_ref().and_then(|given| given.sources.get(source)).cloned() else {
            return Err(Failure::new(Reason::SourceNotFound, DeclaredChart::missing_files(source)));
        };
        let (place, values) = (place.clone(), self.chart.values_files.clone());
        Ok(Some(off_thread(move || ChartFiles::read(&tree, place.as_deref(), &values)).await??))
    }

    pub async fn fetch(&self, release: &Release<'_>, form: ChartForm) -> Result<Arc<Chart>, Failure> {
        let remote = &release.context.remote;
        let repository = |url: &String, credentials| Repository {
            url: url.clone(),
            credentials,
            interval: FOR_THE_WHOLE_RUN,
            trust: release.trust(),
        };
        let mut files = match &self.chart.origin {
            Origin::Registry { url, reference } => {
                let repository = repository(url, self.credentials(release, url).await?);
                return Ok(remote.fetch_referenced(&repository, reference, form).await?);
            }
            Origin::Repository { url, wanted } => {
                let chart = remote.fetch(&repository(url, self.credentials(release, url).await?), wanted).await?;
                if self.chart.values_files.paths.is_empty() && !form.skips_schema {
                    return Ok(chart);
                }
                ChartFiles::of_chart(&chart, &self.chart.values_files)?
            }
            Origin::Files { .. } => {
                self.files(release).await?.ok_or_else(|| Failure::internal("there are no files"))?
            }
        };
        let build = self.chart.build(&files.digest());
        for RemoteDependency { url, wanted } in std::mem::take(&mut files.remote) {
            let fetched = remote.fetch(&repository(&url, Credentials::default()), &wanted).await;
            let about = |error| Failure::from(error).about(format_args!("the dependency {}", wanted.name));
            files.add_dependency(&*fetched.map_err(about)?);
        }
        let mut chart = off_thread(move || files.into_chart(&build)).await??;
        if form.skips_schema {
            chart.drop_schemas();
        }
        Ok(Arc::new(chart))
    }

    /// A repository that needs no login may still name a Secret, so one that can't be had is passed over.
    async fn credentials(&self, release: &Release<'_>, url: &str) -> Result<Credentials, Failure> {
        let named = self.namespace_of_secret.as_ref().zip(self.chart.secret.as_ref());
        let Some((namespace, name)) = named else { return Ok(Credentials::default()) };
        let data = match release.read_data(&Kind::secret(), namespace, name).await {
            Err(failure) if failure.reason == Reason::Forbidden => None,
            read => read?.filter(|_| !is_unknown(release, &Kind::secret().key(namespace, name))),
        };
        Ok(data.map(|data| Credentials::from_secret(&data, url)).transpose()?.unwrap_or_default())
    }
}

/// Whether a command has no cluster, and its files lack this Secret or have it encrypted.
pub(super) fn is_unknown(release: &Release<'_>, secret: &ObjectKey) -> bool {
    release.home.api.is_offline() && (release.context.given(secret).is_none() || release.context.is_encrypted(secret))
}
