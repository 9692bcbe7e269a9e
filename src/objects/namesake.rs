//! Whether an object that names a release which is yet to be installed belongs to another release of that name.
//!
//! Helm's annotations don't say where a release's records are. So such an object may have been handed over to the new
//! release, or it may belong to one that is alive and well, with its records in another namespace.

use serde_json::Value;
use tokio::sync::OnceCell;

use super::Scope;
use crate::api::ReleaseId;
use crate::failure::Failure;
use crate::fields::ownership;
use crate::manifest::ObjectKey;
use crate::storage::Search;

/// A release with the same name and target namespace, and another storage namespace. It is searched for at most once.
pub struct Namesake<'a> {
    scope: &'a Scope,
    search: OnceCell<Search>,
}

impl<'a> Namesake<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, search: OnceCell::new() }
    }

    /// Says why an object is the namesake's. None if it isn't.
    ///
    /// The records decide. Where they can't all be searched, the object is the namesake's unless a person has annotated it.
    pub async fn claim_to(&self, key: &ObjectKey, live: &Value) -> Result<Option<String>, Failure> {
        let ReleaseId { name, namespace, .. } = &self.scope.id;
        let advice = match self.search.get_or_try_init(|| self.search()).await? {
            Search::Found(found) => format!("they are in the namespace {found}"),
            Search::Nowhere => return Ok(None),
            Search::Incomplete if ownership::is_annotated_by_hand(live) => return Ok(None),
            Search::Incomplete => match labelled_namespace(live).filter(|likely| likely != namespace) {
                Some(likely) => format!("look in the namespace {likely}, or with `helm list --all-namespaces`"),
                None => "look in other namespaces with `helm list --all-namespaces`".into(),
            },
        };
        Ok(Some(format!(
            "{key} belongs to a Helm release {name} that has no records in {namespace}; {advice}. With that namespace as \
             storageNamespace, adoptionPolicy: Release would take the release over. By itself it would install anew over \
             the objects"
        )))
    }

    async fn search(&self) -> Result<Search, Failure> {
        let records = self.scope.records();
        let target = &self.scope.target_namespace;
        let everywhere = records.search_for_namesake("", target).await?;
        if everywhere != Search::Incomplete || *target == self.scope.id.namespace {
            return Ok(everywhere);
        }
        // Helm itself keeps the records in the target namespace, where an account that is confined may still look.
        Ok(match records.search_for_namesake(target, target).await? {
            found @ Search::Found(_) => found,
            Search::Nowhere | Search::Incomplete => Search::Incomplete,
        })
    }
}

/// A controller that installs charts may label their objects with the namespace of its own resource, and keep the records
/// there.
fn labelled_namespace(live: &Value) -> Option<&str> {
    let labels = live["metadata"]["labels"].as_object()?;
    labels.iter().find(|(name, _)| name.starts_with("helm.") && name.ends_with("/namespace"))?.1.as_str()
}
