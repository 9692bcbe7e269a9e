//! The cluster and the resource that a command's arguments name.

use serde_json::Value;

use crate::cli::cluster_args::ClusterArgs;
use crate::cli::operator_args::OperatorArgs;
use crate::cli::output::Failure;
use crate::cluster::Api;
use crate::kinds::FINALIZER;
use crate::reconcile::Desired;
use crate::review::{Found, Resources, Summary};
use crate::runtime::{self, Operator};

#[derive(clap::Args)]
pub struct PlaceArgs {
    /// The namespace [default: the kubeconfig's]
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
    /// Look in all namespaces
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(clap::Args)]
pub struct NameArgs {
    /// The resource's name, or KIND/NAME. Without -n it may also be in another namespace, if only one has it
    name: String,
    #[command(flatten)]
    place: PlaceArgs,
}

/// A cluster, as one command sees it.
pub struct Session {
    pub operator: Operator,
    /// The caller's identity, which may write.
    pub api: Api,
    /// Empty for all.
    pub namespace: String,
}

impl PlaceArgs {
    pub async fn open(&self) -> Result<Session, Failure> {
        let (api, context_namespace) = self.cluster.connect().await?;
        let namespace =
            if self.all_namespaces { String::new() } else { self.namespace.clone().unwrap_or(context_namespace) };
        Ok(Session { operator: OperatorArgs::default().with_all_kinds().open(api.clone(), |_| {})?, api, namespace })
    }
}

impl NameArgs {
    pub async fn find(&self) -> Result<(Session, Found), Failure> {
        let session = self.place.open().await?;
        let found = session.resources().find(&self.name, self.place.namespace.is_none()).await?;
        Ok((session, found))
    }

    /// As [`Self::find`], but a resource that leaves its releases to a child gives way to that child.
    pub async fn find_driver(&self) -> Result<(Session, Found), Failure> {
        let (session, found) = self.find().await?;
        let driver = session.resources().delegate_of(&found.resource).await?.unwrap_or(found);
        Ok((session, driver))
    }
}

impl Session {
    pub fn resources(&self) -> Resources<'_> {
        Resources { cluster: &self.operator.context.cluster, kinds: &self.operator.kinds, namespace: &self.namespace }
    }

    pub fn summary_of(&self, found: &Found) -> Summary {
        Summary::of(&self.operator.kinds, &found.resource)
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
    pub async fn first_release(&self, resource: &Value) -> Result<Desired, Failure> {
        match self.releases_of(resource).await.into_iter().next() {
            Some(first) => Ok(first),
            None => self.resources().recorded_release(resource).await,
        }
    }
}
