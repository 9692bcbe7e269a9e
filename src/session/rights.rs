//! What the API server would let the user do.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;

use super::Session;
use crate::cluster::Kind;
use crate::review::Error;

/// A cluster that takes longer is taken to allow a list of all namespaces, so that it holds up nothing.
const PATIENCE: Duration = Duration::from_secs(2);

impl Session {
    /// An empty namespace or name stands for all.
    pub async fn may(&self, verb: &str, kind: &Kind, namespace: &str, name: &str) -> Result<bool, Error> {
        let attributes =
            json!({"verb": verb, "group": kind.group, "resource": kind.plural, "namespace": namespace, "name": name});
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": attributes}});
        Ok(
            self.api.create("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review).await?["status"]["allowed"]
                == true,
        )
    }

    /// Whether the cluster says that the user may list none of the namespaced kinds in all namespaces.
    pub async fn is_confined(&self) -> bool {
        let ask = async {
            let catalog = self.operator.context.cluster.catalog().await.ok()?;
            let kinds =
                self.operator.kinds.iter().filter_map(|kind| kind.served_as(&catalog)).filter(|kind| kind.namespaced);
            let answers = join_all(kinds.map(|kind| self.may("list", kind, "", ""))).await;
            Some(!answers.is_empty() && answers.iter().all(|answer| matches!(answer, Ok(false))))
        };
        tokio::time::timeout(PATIENCE, ask).await == Ok(Some(true))
    }
}
