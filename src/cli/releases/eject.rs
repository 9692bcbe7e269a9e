//! `evenkeel eject`.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::place_args::PlaceArgs;
use super::relocate::relocate;
use crate::session::Session;

use super::wait::WaitArgs;
use crate::api::plan_annotation::{self, PLAN};
use crate::api::requests::{EJECTED, OPERATOR};
use crate::api::{Owner, ReleaseId};
use crate::cli::output::{Failure, Format, block_on, print_json, print_text};
use crate::cluster::{Cluster, Kind, Selection};
use crate::kinds::{FINALIZER, HandBackFlags};
use crate::manifest::{ObjectKey, has_finalizer, items, text};
use crate::reconcile::{self, Desired, Release};
use crate::review::Found;
use crate::runtime::Operator;
use crate::server::{WEBHOOK_NAME, webhook_configurations};
use crate::storage::{PIN_TYPE, Pin, Pins};

const POLL_GAP: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[command(after_help = "With no NAME and no -n, this ejects the whole cluster. Stop the operator first.\n\
    With either, the running operator ejects those resources, and the webhook stays.")]
pub struct Args {
    /// Only this resource, as NAME or KIND/NAME
    name: Option<String>,
    #[command(flatten)]
    hand_back: HandBackFlags,
    #[command(flatten)]
    place: PlaceArgs,
    #[command(flatten)]
    wait: WaitArgs,
}

#[derive(Default, serde::Serialize)]
struct Ejected {
    resources: Vec<String>,
    releases: Vec<String>,
    webhooks: Vec<String>,
    /// The resources whose ejection wasn't waited for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requested: Vec<String>,
    /// Each release in a remote cluster that could not be ejected, with the cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let mut session = args.place.open().await?;
        let deadline = Instant::now() + args.wait.timeout;
        let ejected = match &args.name {
            Some(name) => {
                let found = session.resources().find(name, args.place.namespace.is_none()).await?;
                let children = session.resources().children_of(&found.resource).await?;
                through_operator(&session, [found].into_iter().chain(children).collect(), args.wait.timeout).await?
            }
            None if args.place.namespace.is_some() && !args.place.all_namespaces => {
                let mut all = session.resources().all().await?;
                all.retain(|found| found.kind.namespaced);
                through_operator(&session, all, args.wait.timeout).await?
            }
            None => whole_cluster(&mut session, &args.hand_back, deadline).await?,
        };
        if args.wait.output == Format::Json {
            print_json(&ejected)?;
        } else {
            let releases = ejected.releases.iter().map(|release| format!("{release} is a plain Helm release.\n"));
            let resources =
                ejected.resources.iter().map(|resource| format!("{resource} can be deleted without effect.\n"));
            let webhooks =
                ejected.webhooks.iter().map(|name| format!("The webhook configuration {name} is deleted.\n"));
            let requested =
                ejected.requested.iter().map(|resource| format!("The operator is asked to eject {resource}.\n"));
            let text: String = releases.chain(resources).chain(webhooks).chain(requested).collect();
            let is_nothing = text.is_empty() && ejected.failures.is_empty();
            print_text(if is_nothing { "There is nothing to eject.\n" } else { &text })?;
        }
        if !ejected.failures.is_empty() {
            return Err(ejected.failures.join("\n").into());
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// Only the operator may touch the pins, so a tenant asks it.
async fn through_operator(session: &Session, all: Vec<Found>, timeout: Duration) -> Result<Ejected, Failure> {
    let mut ejected = Ejected::default();
    let deadline = Instant::now() + timeout;
    for found in &all {
        session.api.merge(&found.path(), &json!({"metadata": {"annotations": {EJECTED: "true"}}})).await?;
    }
    if timeout.is_zero() {
        ejected.requested.extend(all.iter().map(|found| Owner::of(&found.resource).to_string()));
        return Ok(ejected);
    }
    for found in &all {
        let owner = Owner::of(&found.resource);
        let finalizer = session.finalizer_for(&found.resource);
        while session.api.get(&found.path()).await?.is_some_and(|resource| has_finalizer(&resource, finalizer)) {
            if Instant::now() >= deadline {
                return Err(format!("the operator has not ejected {owner} in time, and the request stands").into());
            }
            tokio::time::sleep(POLL_GAP).await;
        }
        ejected.resources.push(owner.to_string());
    }
    Ok(ejected)
}

async fn whole_cluster(
    session: &mut Session,
    hand_back: &HandBackFlags,
    deadline: Instant,
) -> Result<Ejected, Failure> {
    session.namespace.clear();
    let all_pins = Selection { fields: format!("type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    let pins: Vec<_> = session.api.list(&all_pins.metadata()).await?.iter().map(ObjectKey::of).collect();
    let mut webhooks = session.api.list(&Selection::new(webhook_configurations(), "")).await?;
    webhooks.retain(|configuration| items(&configuration["webhooks"]).iter().any(|it| it["name"] == WEBHOOK_NAME));
    refuse_while_running(session, deadline).await?;

    let mut ejected = Ejected::default();
    let api = session.api.clone();
    // The webhook goes first, because its Service may no longer answer.
    for configuration in &webhooks {
        let key = ObjectKey::of(configuration);
        api.delete(&webhook_configurations().path_of(&key), configuration).await?;
        ejected.webhooks.push(key.name);
    }
    let context = &mut session.operator.context;
    context.cluster = Cluster::new(api.clone());
    context.settings.trusted_namespaces = vec!["*".into()];
    // No operator runs, so there is no Lease to hold for the writes to remote clusters.
    context.fence.open_until(std::time::Instant::now() + Duration::from_hours(24));
    let mut owners = Vec::new();
    let mut still_pinned = Vec::new();
    for key in &pins {
        let Some(id) = Pins::release_of(&key.name) else { continue };
        session.operator.context.settings.namespace.clone_from(&key.namespace);
        let Some(pin) = session.operator.context.pins().read(&id).await?.1 else { continue };
        let destination = hand_back.destination(&id, &pin.owner, &key.namespace);
        match eject_release(&session.operator, &id, &pin, destination).await {
            Ok(plain) => {
                ejected.releases.push(plain.to_string());
                owners.push(pin.owner);
            }
            // One cluster that is out of reach must not keep all other releases from being ejected.
            Err(why) if id.cluster.is_some() => {
                ejected.failures.push(format!(
                    "{id}, of {}, is not ejected: {why}. Run the command again once that is mended, or delete the \
                     Secret {}/{} first to leave the release as it is",
                    pin.owner, key.namespace, key.name
                ));
                still_pinned.push(pin.owner);
            }
            Err(why) => return Err(format!("{id}: {why}").into()),
        }
    }
    for found in &session.resources().all().await? {
        let metadata = &found.resource["metadata"];
        let finalizer = session.finalizer_for(&found.resource);
        // A finalizer that we share with another controller is ours only on a resource that we have driven.
        let is_ours = finalizer == FINALIZER || owners.contains(&Owner::of(&found.resource));
        if !is_ours || still_pinned.contains(&Owner::of(&found.resource)) || !has_finalizer(&found.resource, finalizer)
        {
            continue;
        }
        let others: Vec<&Value> = items(&metadata["finalizers"]).iter().filter(|name| *name != finalizer).collect();
        let mut patch = json!({"metadata": {"resourceVersion": metadata["resourceVersion"], "finalizers": others}});
        if plan_annotation::text_in(&found.resource).is_some() {
            patch["metadata"]["annotations"] = json!({PLAN: null});
        }
        patch["metadata"]["annotations"][OPERATOR] = Value::Null;
        api.merge(&found.path(), &patch).await?;
        ejected.resources.push(Owner::of(&found.resource).to_string());
    }
    Ok(ejected)
}

/// Returns the plain Helm release, which is in `destination` if that is given.
async fn eject_release(
    operator: &Operator,
    id: &ReleaseId,
    pin: &Pin,
    destination: Option<&str>,
) -> Result<ReleaseId, Failure> {
    let context = &operator.context;
    let resource = context.read_resource(&pin.owner).await?.unwrap_or_default();
    let target = pin.target_namespace.as_ref().unwrap_or(&id.namespace);
    let unknown = Err(crate::failure::Failure::internal("the spec isn't needed"));
    let plain = Desired::new(&resource, target, &id.name, unknown);
    let mut desired = Desired { owner: pin.owner.clone(), id: id.clone(), ..plain };
    if id.cluster.is_some() {
        let mut named = operator.kinds.releases_of(&resource, "").into_iter().flatten();
        let named =
            named.find(|one| one.id.cluster == id.cluster).ok_or("the resource no longer names its kubeconfig")?;
        desired.kube_config = named.kube_config;
        // Under this convention the account is one in the remote cluster, and may be all that has rights there.
        if named.policy.conventions.reads_as_operator {
            desired.account = named.account;
            desired.policy = named.policy;
        }
    }
    let release = Release::connected(context, &desired).await?;
    // The pin goes last, so that the command finds an unfinished move again.
    let plain = match destination {
        Some(namespace) => relocate(&release, namespace).await?,
        None => id.clone(),
    };
    reconcile::eject(&release, &resource).await?;
    Ok(plain)
}

/// A running operator would take the releases back. A Lease that hasn't lapsed may be a dead one's, so it is watched for half
/// its duration, in which a leader renews it twice.
async fn refuse_while_running(session: &Session, deadline: Instant) -> Result<(), Failure> {
    let held = async || {
        let mut leases = session.api.list(&Selection::new(Kind::lease(), "")).await?;
        leases.retain(|lease| {
            let name = text(&lease["metadata"]["name"]);
            (name == "evenkeel" || name.starts_with("evenkeel-")) && !text(&lease["spec"]["holderIdentity"]).is_empty()
        });
        Ok::<_, Failure>(leases)
    };
    let version = |lease: &Value| (ObjectKey::of(lease), text(&lease["metadata"]["resourceVersion"]).to_owned());
    let first = held().await?;
    let began = Instant::now();
    let watch_time = |lease: &Value| {
        let duration = Duration::from_secs(lease["spec"]["leaseDurationSeconds"].as_u64().unwrap_or_default());
        let renewed: Timestamp = text(&lease["spec"]["renewTime"]).parse().unwrap_or_default();
        // The margin is for clocks that differ.
        let is_long_lapsed = Timestamp::now().duration_since(renewed).as_secs() > duration.as_secs() as i64 + 300;
        if is_long_lapsed { Duration::ZERO } else { duration / 2 }
    };
    let end = began + first.iter().map(watch_time).max().unwrap_or_default();
    let known = BTreeSet::from_iter(first.iter().map(version));
    while Instant::now() < end {
        tokio::time::sleep(POLL_GAP).await;
        let now = held().await?;
        let renewed = now.iter().find(|lease| !known.contains(&version(lease)));
        if let Some(lease) = renewed.or(now.first().filter(|_| Instant::now() >= deadline)) {
            let ObjectKey { namespace, name, .. } = ObjectKey::of(lease);
            return Err(format!(
                "an operator holds the Lease {namespace}/{name}. Stop it first, as with `kubectl -n {namespace} scale \
                 deployment evenkeel --replicas=0`"
            )
            .into());
        } else if now.is_empty() {
            break;
        }
    }
    Ok(())
}
