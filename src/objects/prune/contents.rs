//! What would go with a Namespace or a CRD, and whether that may be lost.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use serde_json::Value;

use super::owners::{Doubt, Owners};
use crate::cluster::{ApiError, Catalog, Kind, Selection};
use crate::failure::Failure;
use crate::fields::ownership;
use crate::manifest::{ObjectKey, is_being_deleted, is_kept, items, text};
use crate::objects::{IN_FLIGHT, Scope, definitions, roles};

/// The server refuses to delete the first three, and the Nodes need the last.
const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// The group, kind and name of what the cluster puts into a namespace by itself. An empty name stands for any.
const MADE_BY_THE_CLUSTER: [(&str, &str, &str); 7] = [
    ("", "Event", ""),
    ("events.k8s.io", "Event", ""),
    ("", "Endpoints", ""),
    ("coordination.k8s.io", "Lease", ""),
    ("", "ServiceAccount", "default"),
    ("", "ConfigMap", "kube-root-ca.crt"),
    ("", "ConfigMap", "openshift-service-ca.crt"),
];

/// What must outlast a deletion, whether or not it exists at the moment.
pub struct StillWanted {
    /// The namespaces of the release and of its resource. The operator's own needn't be named.
    pub namespaces: Vec<String>,
    pub objects: BTreeSet<ObjectKey>,
    /// Whether the deletion is for anything but that of the resource. Claims and a CRD's instances then count even if they
    /// follow from another object.
    pub resource_stays: bool,
}

impl StillWanted {
    /// What a release that goes on needs: `objects`, and the namespaces of its objects and its records.
    pub fn by_release(scope: &Scope, objects: BTreeSet<ObjectKey>) -> Self {
        Self {
            namespaces: vec![scope.target_namespace.clone(), scope.id.namespace.clone()],
            objects,
            resource_stays: true,
        }
    }

    pub(super) fn keeps_claims(&self, scope: &Scope) -> bool {
        self.resource_stays && scope.policy.keeps_claims()
    }
}

/// Whether an object may be lost along with its Namespace or its CRD.
enum Verdict {
    MayGo,
    MustStay,
    /// It may go if it has owners, and none of them lives on.
    GoesWithOwners,
}

/// Why an object must stay for the sake of what would go with it. `going` are the objects that are deleted anyway.
/// Only a Namespace or a CRD costs any request.
pub async fn reason_to_stay(
    scope: &Scope,
    (key, live): (&ObjectKey, &Value),
    wanted: &StillWanted,
    going: &BTreeSet<ObjectKey>,
) -> Result<Option<String>, Failure> {
    let catalog = scope.catalog().await?;
    let (needed, selections): (_, Vec<Selection>) = if key.is("", "Namespace") {
        if wanted.namespaces.contains(&key.name) {
            return Ok(Some("the release or its resource lives in it".into()));
        } else if key.name == scope.pins.namespace || SYSTEM_NAMESPACES.contains(&key.name.as_str()) {
            return Ok(Some("the operator or the cluster needs it".into()));
        }
        let kinds = catalog.stored_kinds().filter(|kind| kind.namespaced && !is_made_by_the_cluster(&kind.key("", "")));
        let needed = wanted.objects.iter().find(|object| object.namespace == key.name);
        (needed, kinds.map(|kind| Selection::new(kind.clone(), &key.name)).collect())
    } else if key.is_crd() {
        let (group, name) = (text(&live["spec"]["group"]), text(&live["spec"]["names"]["kind"]));
        if definitions::is_established(live) && listed_as(live).is_none() {
            return Ok(Some("it serves no version, so what would go with it can't be listed".into()));
        }
        let needed = wanted.objects.iter().find(|object| object.is(group, name));
        (needed, Vec::from_iter(listed_as(live).map(|kind| Selection::new(kind, ""))))
    } else {
        return Ok(None);
    };
    if let Some(needed) = needed {
        return Ok(Some(format!("the chart still has {needed}")));
    }
    let judge = |inner: &ObjectKey, object: &Value| {
        if going.contains(inner) || is_being_deleted(object) {
            Verdict::MayGo
        } else if inner.is_volume() && wanted.keeps_claims(scope) {
            Verdict::MustStay
        } else if is_expendable(scope, inner, object) {
            Verdict::MayGo
        } else if key.is_crd() && wanted.resource_stays || is_anothers(scope, object) {
            Verdict::MustStay
        } else {
            Verdict::GoesWithOwners
        }
    };
    let searches: Vec<_> = selections
        .into_iter()
        .map(|selection| search(scope, &catalog, selection, &judge, Owners::new(&catalog, key, going)))
        .collect();
    let mut searches = stream::iter(searches).buffered(IN_FLIGHT);
    while let Some(found) = searches.next().await {
        if let Some(reason) = found? {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}

/// The kind in which a CRD's instances are listed: that of the stored version if it is served, as it needs no conversion.
fn listed_as(crd: &Value) -> Option<Kind> {
    let stored = items(&crd["spec"]["versions"]).iter().find(|version| version["storage"] == true);
    let kinds = definitions::kinds(crd).filter(|_| definitions::is_established(crd));
    kinds.max_by_key(|kind| stored.is_some_and(|stored| stored["name"] == kind.version.as_str()))
}

async fn search(
    scope: &Scope,
    catalog: &Catalog,
    selection: Selection,
    judge: &(dyn Fn(&ObjectKey, &Value) -> Verdict + Sync),
    mut owners: Owners<'_>,
) -> Result<Option<String>, Failure> {
    let (selection, mut found) = (selection.metadata(), None);
    let note = |object: Value| {
        let key = ObjectKey::of(&object);
        let may_go = match judge(&key, &object) {
            Verdict::MayGo => true,
            Verdict::MustStay => false,
            Verdict::GoesWithOwners => owners.follow(&object, &key),
        };
        if found.is_none() && !may_go {
            found = Some(key);
        }
    };
    let listed = scope.api.visit(&selection, note).await;
    if listed.is_ok() && found.is_none() {
        found = with_lasting_owner(scope, catalog, owners).await?;
    }
    match listed {
        Ok(_) => Ok(found.map(|key| format!("{key} would go with it"))),
        // The kind's CRD may have been deleted a moment ago, which discovery then confirms.
        Err(error) if error.code() == Some(404) => {
            let Kind { group, name, .. } = &selection.kind;
            if scope.discovery.refresh().await?.preferred(group, name).is_none() { Ok(None) } else { Err(error.into()) }
        }
        Err(error) if may_pass(&error, &selection.kind.group, catalog) => Err(error.into()),
        Err(_) => Ok(Some(format!("the {} that would go with it can't be listed", selection.kind.plural))),
    }
}

/// An object that has an owner which lives on, or which can't be read.
async fn with_lasting_owner(
    scope: &Scope,
    catalog: &Catalog,
    mut owners: Owners<'_>,
) -> Result<Option<ObjectKey>, Failure> {
    while let Some(Doubt { owner, dependent }) = owners.next_doubt() {
        let Some(kind) = catalog.kind_of(&owner) else { continue };
        let goes = match scope.api.get(&kind.path_of(&owner)).await {
            Ok(None) => true,
            Ok(Some(live)) => is_being_deleted(&live) || owners.follow(&live, &dependent),
            Err(error) if may_pass(&error, &owner.group, catalog) => return Err(error.into()),
            Err(_) => false,
        };
        if !goes {
            return Ok(Some(dependent));
        }
    }
    Ok(None)
}

/// Whether a request failed for a cause that is expected to pass by itself. A broken webhook or extension server may
/// be among the very objects that are to be deleted.
pub(in crate::objects) fn may_pass(error: &ApiError, group: &str, catalog: &Catalog) -> bool {
    matches!(error.code(), None | Some(401 | 408 | 409 | 410 | 429 | 500..))
        && !error.says(500, &["webhook"])
        && !catalog.is_unsure(group)
}

fn is_made_by_the_cluster(key: &ObjectKey) -> bool {
    MADE_BY_THE_CLUSTER.iter().any(|(group, kind, name)| key.is(group, kind) && (name.is_empty() || key.name == *name))
}

fn is_anothers(scope: &Scope, object: &Value) -> bool {
    ownership::annotated_release(object).is_some_and(|release| release != (&scope.target_namespace, &scope.id.name))
}

/// Whether nobody would miss an object: the cluster has made it, or it is one of this release's records or what its hooks
/// have left.
fn is_expendable(scope: &Scope, key: &ObjectKey, object: &Value) -> bool {
    let is_own_record =
        key.is_secret() && key.namespace == scope.id.namespace && scope.id.revision_of(&key.name).is_some();
    is_made_by_the_cluster(key)
        || key.is("", "ConfigMap") && scope.policy.injected_config_maps.contains(&key.name.as_str())
        || is_own_record
        || is_left_by_hook(scope, object)
}

fn is_left_by_hook(scope: &Scope, object: &Value) -> bool {
    ownership::is_labelled(object, &scope.id) && roles::is_made_by_hook(object) && !is_kept(object)
}
