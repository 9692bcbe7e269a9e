//! The clusters and the resources that a command's arguments name.

use crate::cli::cluster_args::ClusterArgs;
use crate::cli::operator_args::OperatorArgs;
use crate::cli::output::Failure;
use crate::cluster::{Api, ApiError};
use crate::review::Found;
use crate::review::fleet::PATIENCE;
use crate::session::Session;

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
    pub place: PlaceArgs,
}

// The flags of a command for many releases. A doc comment here would replace that command's own description.
#[derive(clap::Args)]
pub struct FleetArgs {
    /// Only this resource, as NAME or KIND/NAME
    pub name: Option<String>,
    #[command(flatten)]
    pub place: PlaceArgs,
    /// Only the resources with these labels, such as team=shop,tier!=db
    #[arg(short = 'l', long, value_name = "SELECTOR", conflicts_with = "name")]
    pub selector: Option<String>,
    /// The kubeconfig's contexts to go through, in order. A * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "context")]
    pub contexts: Vec<String>,
}

impl PlaceArgs {
    pub async fn open(&self) -> Result<Session, Failure> {
        self.session(String::new(), self.cluster.connect().await?)
    }

    fn session(&self, context: String, (api, context_namespace): (Api, String)) -> Result<Session, Failure> {
        let namespace =
            if self.all_namespaces { String::new() } else { self.namespace.clone().unwrap_or(context_namespace) };
        let operator = OperatorArgs::default().with_all_kinds().open(api.clone(), |_| {})?;
        Ok(Session { operator, api, context, namespace, labels: String::new(), fault: None })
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
        let driver = session.driver_of(&found).await?;
        Ok((session, driver))
    }
}

impl FleetArgs {
    /// The names of the contexts. The one name is empty without `--contexts`.
    pub fn context_names(&self) -> Result<Vec<String>, Failure> {
        if self.contexts.is_empty() { Ok(vec![String::new()]) } else { self.place.cluster.matching(&self.contexts) }
    }

    /// No request is made yet, though a kubeconfig may run a program for its credentials.
    pub async fn open(&self, context: &str) -> Result<Session, Failure> {
        let session = self.place.session(context.into(), self.place.cluster.connect_to(context).await?)?;
        Ok(Session { labels: self.selector.clone().unwrap_or_default(), ..session })
    }

    /// As [`Self::open`], but a context that can't be opened gives a session with a fault.
    pub async fn open_to_follow(&self, context: &str) -> Result<Session, Failure> {
        let (api, namespace, fault) = self.place.cluster.connect_or_fail_later(context).await?;
        let session = self.place.session(context.into(), (api, namespace))?;
        Ok(Session { labels: self.selector.clone().unwrap_or_default(), fault, ..session })
    }

    pub async fn find_in(&self, session: &Session) -> Result<Vec<Found>, Failure> {
        let find = async {
            // A cluster that has frozen would keep the others waiting for as long as any request may take.
            if !session.context.is_empty() {
                tokio::time::timeout(PATIENCE, session.api.probe("/version"))
                    .await
                    .map_err(|_| "it doesn't answer")??;
            }
            match &self.name {
                Some(name) => Ok(vec![session.resources().find(name, self.place.namespace.is_none()).await?]),
                None => session.resources().all().await,
            }
        };
        find.await.map_err(|failure: Failure| match &self.selector {
            Some(selector) if is_bad_request(&failure) => format!("the selector {selector:?}: {failure}").into(),
            _ if session.context.is_empty() => failure,
            _ => format!("the context {}: {failure}", session.context).into(),
        })
    }
}

fn is_bad_request(failure: &Failure) -> bool {
    failure.downcast_ref::<ApiError>().is_some_and(|error| error.code() == Some(400))
}
