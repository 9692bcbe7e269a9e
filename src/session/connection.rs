//! A cluster, and what is read of the resources in it.

use crate::manifest::has_finalizer;
use serde_json::Value;

use crate::cluster::Api;
use crate::kinds::FINALIZER;
use crate::reconcile::Desired;
use crate::review::{self, Error, Found, NoRollback, ObjectHealth, Resources, RollbackPreview, Story, Summary, fleet};
use crate::runtime::{self, Operator};

pub struct Session {
    pub operator: Operator,
    /// The caller's identity, which may write.
    pub api: Api,
    /// The name of the kubeconfig's context. It may be empty where just one cluster is read.
    pub context: String,
    /// Empty for all.
    pub namespace: String,
    /// A selector of labels. Empty for all.
    pub labels: String,
    /// Why the context couldn't be opened, if so. No request is then sent.
    pub fault: Option<String>,
}

impl Session {
    /// Another session that shares this one's connection, discovery and charts. Reading a release changes a session.
    #[cfg(feature = "ui")]
    pub fn fork(&self) -> Result<Self, Error> {
        let own = &self.operator.context;
        let (kinds, no_charts) = (self.operator.kinds.clone(), crate::source::Local::open(None)?);
        let mut operator = Operator::new(own.settings.clone(), kinds, self.api.clone(), no_charts, own.remote.clone());
        operator.context.cluster = own.cluster.clone();
        operator.context.local = own.local.clone();
        Ok(Self {
            operator,
            api: self.api.clone(),
            context: self.context.clone(),
            namespace: self.namespace.clone(),
            labels: self.labels.clone(),
            fault: self.fault.clone(),
        })
    }

    pub fn resources(&self) -> Resources<'_> {
        Resources {
            cluster: &self.operator.context.cluster,
            kinds: &self.operator.kinds,
            namespace: &self.namespace,
            labels: &self.labels,
        }
    }

    pub fn summary_of(&self, found: &Found) -> Summary {
        let context = Some(self.context.clone()).filter(|context| !context.is_empty());
        Summary { context, ..Summary::of(&self.operator.kinds, &found.resource) }
    }

    /// The finalizer that the operator gives a resource.
    pub fn finalizer_for(&self, resource: &Value) -> &'static str {
        self.operator.kinds.of(resource).map_or(FINALIZER, |kind| kind.descriptor().finalizer)
    }

    /// The releases that a resource of a built-in kind asks for.
    pub async fn releases_of(&self, resource: &Value) -> Vec<Desired> {
        match runtime::desired_now(&self.operator, resource).await {
            Ok(desired) => desired.releases,
            // The caller may lack the right to read the resource's surroundings.
            Err(_) => self.operator.kinds.releases_of(resource, "").unwrap_or_default(),
        }
    }

    /// The release whose revisions the resource's status shows.
    pub async fn first_release(&self, resource: &Value) -> Result<Desired, Error> {
        match self.releases_of(resource).await.into_iter().next() {
            Some(first) => Ok(first),
            None => self.resources().recorded_release(resource).await,
        }
    }

    /// What a [`fleet::Fleet`] is to follow for this session.
    pub fn scope(&self) -> fleet::Scope {
        let (cluster, kinds) = (self.operator.context.cluster.clone(), self.operator.kinds.clone());
        fleet::Scope {
            context: self.context.clone(),
            cluster,
            kinds,
            namespace: self.namespace.clone(),
            labels: self.labels.clone(),
            fault: self.fault.clone(),
        }
    }

    /// The resource that has the releases of `found`: its child, or else itself.
    pub async fn driver_of(&self, found: &Found) -> Result<Found, Error> {
        Ok(self.resources().delegate_of(&found.resource).await?.unwrap_or_else(|| found.clone()))
    }

    /// The objects of a resource's first release.
    pub async fn objects_of(&mut self, found: &Found) -> Result<Vec<ObjectHealth>, Error> {
        let release = self.first_release(&self.driver_of(found).await?.resource).await?;
        Ok(review::objects(&mut self.operator.context, release).await?)
    }

    pub async fn story_of(&mut self, found: &Found) -> Result<Story, Error> {
        let related = runtime::explain(&self.operator, &found.resource).await;
        let child = self.resources().delegate_of(&found.resource).await?;
        let release = self.first_release(&child.as_ref().unwrap_or(found).resource).await;
        let operator = &mut self.operator;
        Ok(Story::read(&mut operator.context, &operator.kinds, found, child.as_ref(), release, related).await)
    }

    /// What `diff` says of the resource as it is in the cluster, for the release whose plan waits.
    #[cfg(feature = "ui")]
    pub async fn preview_plan(&mut self, driver: &Found) -> Result<review::Preview, Error> {
        let named = self.summary_of(driver).plan.and_then(|plan| plan.release);
        let desired = runtime::desired_now(&self.operator, &driver.resource).await?;
        self.operator.context.given = Some(desired.as_given());
        let is_named = |release: &Desired| named.as_ref().is_none_or(|named| *named == release.id.to_string());
        let release = desired
            .releases
            .into_iter()
            .find(is_named)
            .ok_or("the resource's kind isn't known without --watches-file")?;
        Ok(Box::pin(review::preview_live(&mut self.operator.context, &driver.resource, release)).await)
    }

    /// What a rollback to a revision would do, or one to the last that was ready.
    pub async fn preview_rollback(&mut self, found: &Found, to: Option<u32>) -> Result<RollbackPreview, Error> {
        let driver = self.driver_of(found).await?;
        let (title, history) = (self.summary_of(found).title(), self.summary_of(&driver).status.history);
        if !has_finalizer(&driver.resource, self.finalizer_for(&driver.resource)) {
            return Err(format!("{title} has no revision to go back to").into());
        }
        let release = self.first_release(&driver.resource).await?;
        // While a move waits, the revisions are those of the release that it would replace.
        let release = release.replaces.first().cloned().unwrap_or(release);
        match Box::pin(RollbackPreview::read(&mut self.operator.context, release, &history, to)).await {
            Ok(preview) => Ok(preview),
            Err(NoRollback::Failed(why)) => Err(format!("{title}: {why}").into()),
            Err(NoRollback::NoTarget(why)) => {
                let advice = self.operator.kinds.of(&found.resource).and_then(|kind| kind.way_back(&found.resource));
                Err(format!("{title}: {why}{}", advice.map(|advice| format!(", as {advice}")).unwrap_or_default())
                    .into())
            }
        }
    }
}
