//! Finding the resources that the operator serves, whatever their kind.

use futures::{StreamExt, stream};
use serde_json::Value;

use super::{Error, Summary};
use crate::api::Owner;
use crate::cluster::{Catalog, Cluster, Kind, Selection};
use crate::failure::Failure;
use crate::fields::{self, MANAGER};
use crate::kinds::{FINALIZER, Kinds};
use crate::manifest::{has_finalizer, items, text};
use crate::objects::IN_FLIGHT;
use crate::reconcile::Desired;
use crate::storage::OWNER_LABEL;

/// The resources of a cluster, as the caller may see them.
pub struct Resources<'a> {
    pub cluster: &'a Cluster,
    /// The built-in kinds.
    pub kinds: &'a Kinds,
    /// Empty for all.
    pub namespace: &'a str,
    /// A selector of labels. Empty for all.
    pub labels: &'a str,
}

/// A resource as it was last read.
#[derive(Clone)]
pub struct Found {
    pub kind: Kind,
    pub resource: Value,
}

impl Found {
    pub fn path(&self) -> String {
        let owner = Owner::of(&self.resource);
        self.kind.path(&owner.namespace, &owner.name)
    }

    /// The Events about it with this reason.
    pub fn events(&self, reason: &str) -> Selection {
        let metadata = &self.resource["metadata"];
        let fields = format!("involvedObject.uid={},reason={reason}", text(&metadata["uid"]));
        Selection { fields, ..Selection::new(Kind::event(), metadata["namespace"].as_str().unwrap_or("default")) }
    }
}

/// Whether the operator has left its marks on a resource, of which the metadata is enough.
pub(super) fn is_served(resource: &Value) -> bool {
    let is_our_status = |entry: &Value| entry["manager"] == MANAGER && entry["subresource"] == "status";
    has_finalizer(resource, FINALIZER) || fields::entries(resource).iter().any(is_our_status)
}

impl Resources<'_> {
    /// The one resource that `NAME` or `KIND/NAME` stands for.
    pub async fn find(&self, given: &str, may_be_elsewhere: bool) -> Result<Found, Error> {
        let catalog = self.cluster.catalog().await?;
        let (kinds, name) = match given.split_once('/') {
            Some((word, name)) => {
                (vec![self.called(&catalog, word).ok_or(format!("the cluster has no kind {word}"))?], name)
            }
            None => (self.built_in(&catalog), given),
        };
        let mut found = self.read_each(&kinds, self.namespace, name).await?;
        if found.is_empty() && !given.contains('/') {
            found = self.of_other_kinds(&catalog, self.namespace, Some(name)).await?;
        }
        if found.is_empty() && may_be_elsewhere {
            found = self.read_each(&kinds, "", name).await.unwrap_or_default();
        }
        if found.is_empty() && may_be_elsewhere && !given.contains('/') {
            found = self.of_other_kinds(&catalog, "", Some(name)).await.unwrap_or_default();
        }
        let delegates = Vec::from_iter(found.iter().filter_map(|one| self.delegate(&one.resource)));
        found.retain(|one| !delegates.contains(&Owner::of(&one.resource)));
        if found.len() > 1 {
            let all = Vec::from_iter(found.iter().map(|one| Owner::of(&one.resource).to_string())).join(", ");
            return Err(format!("several resources are called {name} ({all}): choose one with KIND/NAME or -n").into());
        }
        let place = if self.namespace.is_empty() {
            "any namespace".into()
        } else {
            format!("the namespace {}", self.namespace)
        };
        found.pop().ok_or_else(|| format!("found no {given} in {place}").into())
    }

    /// How some resources are doing, each with the revisions and the plan of the child that has its releases.
    pub async fn summaries(&self, all: &[Found]) -> Vec<Summary> {
        let mut summaries = Vec::new();
        for Found { resource, .. } in all {
            let summary = Summary::of(self.kinds, resource);
            // A child that can't be read leaves the plan unknown, and the summary still says that one is pending.
            summaries.push(match self.delegate_of(resource).await {
                Ok(Some(child)) => summary.with_releases_of(&Summary::of(self.kinds, &child.resource)),
                _ => summary,
            });
        }
        summaries
    }

    fn delegate(&self, resource: &Value) -> Option<Owner> {
        self.kinds.of(resource)?.delegate(resource)
    }

    /// The child that has a resource's releases, if there is one.
    pub async fn delegate_of(&self, resource: &Value) -> Result<Option<Found>, Error> {
        let Some(child) = self.delegate(resource) else { return Ok(None) };
        let catalog = self.cluster.catalog().await?;
        let kinds = Vec::from_iter(catalog.preferred(&child.group, &child.kind));
        Ok(self.read_each(&kinds, &child.namespace, &child.name).await?.pop())
    }

    /// That child, and the others of its kind that the resource owns.
    pub async fn children_of(&self, resource: &Value) -> Result<Vec<Found>, Error> {
        let Some(Found { kind, resource: child }) = self.delegate_of(resource).await? else { return Ok(Vec::new()) };
        let mut all = self.read_each(&[&kind], text(&child["metadata"]["namespace"]), "").await?;
        let is_parent = |reference: &Value| reference["uid"] == resource["metadata"]["uid"];
        all.retain(|found| items(&found.resource["metadata"]["ownerReferences"]).iter().any(is_parent));
        Ok(all)
    }

    /// The resources in the namespace, and those that have none.
    pub async fn all(&self) -> Result<Vec<Found>, Error> {
        let catalog = self.cluster.catalog().await?;
        let built_in = self.built_in(&catalog);
        let (mut all, others) = tokio::try_join!(
            self.read_each(&built_in, self.namespace, ""),
            self.of_other_kinds(&catalog, self.namespace, None)
        )?;
        all.extend(others);
        all.sort_by_cached_key(|found| {
            let Owner { namespace, kind, name, .. } = Owner::of(&found.resource);
            (namespace, kind, name)
        });
        Ok(all)
    }

    pub(super) fn built_in<'a>(&self, catalog: &'a Catalog) -> Vec<&'a Kind> {
        self.kinds.iter().filter_map(|kind| kind.served_as(catalog)).collect()
    }

    /// The kind that a word names, as `Kind`, `plural` or a short name, with or without `.group`.
    fn called<'a>(&self, catalog: &'a Catalog, word: &str) -> Option<&'a Kind> {
        let (name, group) = word.split_once('.').map_or((word, None), |(name, group)| (name, Some(group)));
        self.built_in(catalog).into_iter().chain(catalog.stored_kinds()).find(|kind| {
            (kind.name.eq_ignore_ascii_case(name) || kind.plural == name || catalog.has_short_name(kind, name))
                && group.is_none_or(|group| group == kind.group)
        })
    }

    /// The resources with this name, or with any if it is empty. A kind that the caller may not read is passed over, unless
    /// that is so for all of them.
    async fn read_each(&self, kinds: &[&Kind], namespace: &str, name: &str) -> Result<Vec<Found>, Error> {
        let mut found = Vec::new();
        let mut refusals = Vec::new();
        for &kind in kinds {
            let selection = Selection::new(kind.clone(), namespace).labelled(self.labels);
            let read = match name {
                "" => self.cluster.api.list(&selection).await,
                _ if kind.namespaced && namespace.is_empty() => self.cluster.api.list(&selection.named(name)).await,
                _ => self.cluster.api.get(&kind.path(namespace, name)).await.map(Vec::from_iter),
            };
            match read {
                Ok(all) => found.extend(all.into_iter().map(|resource| Found { kind: kind.clone(), resource })),
                Err(error) if error.lacks_right() => refusals.push(error),
                Err(error) => return Err(error.into()),
            }
        }
        if refusals.len() == kinds.len() && !kinds.is_empty() { Err(refusals.remove(0).into()) } else { Ok(found) }
    }

    /// Only the operator knows its watches file, so those kinds are found by the marks that it leaves.
    pub(super) async fn of_other_kinds(
        &self,
        catalog: &Catalog,
        namespace: &str,
        name: Option<&str>,
    ) -> Result<Vec<Found>, Error> {
        let built_in = self.built_in(catalog);
        let is_custom = |kind: &&Kind| {
            kind.group.contains('.')
                && !kind.group.ends_with(".k8s.io")
                && !built_in.iter().any(|known| known.group == kind.group && known.name == kind.name)
        };
        let search = async |kind: &Kind| {
            let all = Selection::new(kind.clone(), namespace).labelled(self.labels);
            let selection = name.map_or(all.clone(), |name| all.named(name));
            let mut any = false;
            // A kind that can't be listed, as for a broken conversion webhook, must not hide the others.
            let _ = self.cluster.api.visit(&selection.clone().metadata(), |resource| any |= is_served(&resource)).await;
            let listed = if any { self.cluster.api.list(&selection).await? } else { Vec::new() };
            let served = listed.into_iter().filter(is_served).map(|resource| Found { kind: kind.clone(), resource });
            Ok::<_, Error>(Vec::from_iter(served))
        };
        let searches: Vec<_> = catalog.stored_kinds().filter(is_custom).map(search).collect();
        let outcomes: Vec<_> = stream::iter(searches).buffered(IN_FLIGHT).collect().await;
        Ok(outcomes.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// The release that Helm's records give a resource. Only they tell it for a kind from a watches file.
    pub async fn recorded_release(&self, resource: &Value) -> Result<Desired, Error> {
        let owner = Owner::of(resource);
        let records =
            Selection::new(Kind::secret(), &owner.namespace).labelled(format!("{OWNER_LABEL}={}", owner.label()));
        let record =
            self.cluster.api.list(&records.metadata()).await?.pop().ok_or(format!("{owner} has no Helm records"))?;
        let namespace = text(&record["metadata"]["namespace"]);
        let name = text(&record["metadata"]["labels"]["name"]);
        Ok(Desired::new(resource, namespace, name, Err(Failure::internal("the spec isn't known"))))
    }
}
