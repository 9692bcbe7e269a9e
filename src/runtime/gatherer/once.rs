//! Reads resources' surroundings once, for the commands. Nothing here watches or writes.

use serde_json::{Value, json};

use super::reading::read_into;
use crate::api::Owner;
use crate::cluster::Selection;
use crate::failure::Failure;
use crate::kinds::{Child, DesiredState, Gathered, ResourceKind, Section, StaleWorkload, Surroundings};
use crate::manifest::items;
use crate::reconcile::{Context, Desired};
use crate::runtime::operator::Operator;

/// A resource with the releases that it would ask for.
pub struct Planned {
    pub resource: Value,
    pub releases: Result<Vec<Desired>, Failure>,
}

/// What resources would ask for once they are all applied. Their children are among the answers.
///
/// `earlier` stands in for the cluster where there is none. A resource takes the children that it has there for its live ones.
pub async fn if_applied(
    operator: &Operator,
    resources: Vec<Value>,
    earlier: &[Planned],
) -> Result<Vec<Planned>, Failure> {
    let mut planned = Vec::new();
    for resource in resources {
        planned.push(as_if_applied(operator, resource).await?);
    }
    // Children come first, because another resource may refer to one that doesn't exist yet.
    for parent in planned.clone() {
        if operator.kinds.of(&parent).is_none_or(|kind| kind.delegate(&parent).is_none()) {
            continue;
        }
        for Child { object: mut child, .. } in
            desired(operator, &parent, &planned, earlier).await.map(|it| it.children).unwrap_or_default()
        {
            let metadata = &parent["metadata"];
            child["metadata"]["ownerReferences"] = json!([{
                "apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": metadata["name"], "uid": metadata["uid"],
            }]);
            planned.retain(|other| Owner::of(other) != Owner::of(&child));
            planned.push(as_if_applied(operator, child).await?);
        }
    }
    let mut answers = Vec::new();
    for resource in &planned {
        let desired = desired(operator, resource, &planned, earlier).await;
        let releases = desired.and_then(|desired| desired.fault.map_or(Ok(desired.releases), Err));
        answers.push(Planned { resource: resource.clone(), releases });
    }
    Ok(answers)
}

/// What a live resource asks for.
pub async fn desired_now(operator: &Operator, resource: &Value) -> Result<DesiredState, Failure> {
    desired(operator, resource, &[], &[]).await
}

/// A resource with the status and the metadata that the server has for it, if its kind goes by its surroundings.
async fn as_if_applied(operator: &Operator, mut resource: Value) -> Result<Value, Failure> {
    let context = &operator.context;
    // Whatever a file has counts as written by someone, although a dry run gives no manager to a value that it doesn't change.
    if let Some(Value::Object(metadata)) = resource.get_mut("metadata") {
        metadata.remove("managedFields");
    }
    if context.cluster.api.is_offline() || operator.kinds.of(&resource).is_none_or(|it| it.needs(&resource).is_none()) {
        return Ok(resource);
    }
    let mut live = context.read_resource(&Owner::of(&resource)).await?.unwrap_or_else(|| json!({"metadata": {}}));
    for field in ["uid", "creationTimestamp", "finalizers", "generation"] {
        resource["metadata"][field] = live["metadata"][field].take();
    }
    resource["status"] = live["status"].take();
    Ok(resource)
}

/// What a resource asks for, if the `planned` resources take the place of the live ones.
async fn desired(
    operator: &Operator,
    resource: &Value,
    planned: &[Value],
    earlier: &[Planned],
) -> Result<DesiredState, Failure> {
    let Some(kind) = operator.kinds.of(resource) else { return Ok(DesiredState::default()) };
    let (context, mut gathered, mut watched) = (&operator.context, Gathered::default(), Vec::new());
    if let Some(mut needs) = kind.needs(resource) {
        needs.pins.retain(|_| !context.cluster.api.is_offline());
        read_into(&mut gathered, context, None, &needs).await?;
        let is_parent =
            |owner: &Value| owner["kind"] == resource["kind"] && owner["name"] == resource["metadata"]["name"];
        let is_child = |other: &&Value| items(&other["metadata"]["ownerReferences"]).iter().any(is_parent);
        gathered.children = earlier.iter().map(|other| &other.resource).filter(is_child).cloned().collect();
        let selections = kind.watches(resource);
        watched = list(context, &selections).await?;
        watched.retain(|live| planned.iter().all(|other| Owner::of(other) != Owner::of(live)));
        let is_watched = |other: &&Value| selections.iter().any(|selection| other["kind"] == selection.kind.name);
        watched.extend(planned.iter().filter(is_watched).cloned());
    }
    let surroundings = Surroundings { gathered: &gathered, ..Surroundings::new(&context.settings.namespace, &watched) };
    kind.checked(resource, &surroundings)
}

/// What a resource's kind has to add to `why`.
pub async fn explain(operator: &Operator, resource: &Value) -> Result<Vec<Section>, Failure> {
    let Some(kind) = operator.kinds.of(resource) else { return Ok(Vec::new()) };
    Ok(related(&operator.context, &**kind, resource)
        .await?
        .map(|objects| kind.explain(resource, &objects))
        .unwrap_or_default())
}

/// The workloads that `restart` is for. None if the resource's kind has none of the sort.
pub async fn stale_workloads(operator: &Operator, resource: &Value) -> Result<Option<Vec<StaleWorkload>>, Failure> {
    let Some(kind) = operator.kinds.of(resource) else { return Ok(None) };
    Ok(related(&operator.context, &**kind, resource)
        .await?
        .and_then(|objects| kind.stale_workloads(resource, &objects)))
}

/// The objects that a kind watches and counts. None for a kind that needs nothing of the sort.
async fn related(context: &Context, kind: &dyn ResourceKind, resource: &Value) -> Result<Option<Vec<Value>>, Failure> {
    let Some(needs) = kind.needs(resource) else { return Ok(None) };
    let mut objects = list(context, &kind.watches(resource)).await?;
    for tally in needs.tallies {
        let keep_if_counted = |object| objects.extend((!(tally.keys)(&object).is_empty()).then_some(object));
        context.cluster.api.visit(&tally.selection, keep_if_counted).await?;
    }
    Ok(Some(objects))
}

async fn list(context: &Context, selections: &[Selection]) -> Result<Vec<Value>, Failure> {
    let (api, catalog, mut objects) = (&context.cluster.api, context.cluster.catalog().await?, Vec::new());
    let is_served = |it: &&Selection| !api.is_offline() && catalog.preferred(&it.kind.group, &it.kind.name).is_some();
    for selection in selections.iter().filter(is_served) {
        objects.extend(api.list(selection).await?);
    }
    Ok(objects)
}
