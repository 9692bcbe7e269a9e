//! `evenkeel restart`.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::place_args::NameArgs;
use crate::api::duration::parse_duration;
use crate::cli::output::{Failure, block_on, print_text};
use crate::cluster::{Api, Kind};
use crate::kinds::StaleWorkload;
use crate::manifest::ObjectKey;
use crate::message::printable;
use crate::objects::{causes, health};
use crate::runtime::stale_workloads;

/// `kubectl rollout restart` sets this annotation, as this field manager.
const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
const MANAGER: &str = "kubectl-rollout";
const POLL_GAP: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(
    after_help = "It restarts as `kubectl rollout restart` does, with your own rights, and stops at the first workload that \
    doesn't become ready. It names what it can't move to the new revision, such as a Pod without a controller, and leaves that. \
    With -n, it keeps to the workloads in that namespace."
)]
pub struct Args {
    #[command(flatten)]
    name: NameArgs,
    /// How many workloads are restarted at a time
    #[arg(long, value_name = "N", default_value = "1")]
    batch: NonZeroUsize,
    /// List the workloads, and restart none
    #[arg(long)]
    dry_run: bool,
    /// How long each batch has to become ready
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    timeout: Duration,
}

struct Workload {
    key: ObjectKey,
    path: String,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let (session, found) = args.name.find().await?;
        let (summary, api) = (session.summary_of(&found), &session.api);
        let stale = stale_workloads(&session.operator, &found.resource).await?;
        let mut stale =
            stale.ok_or_else(|| format!("{} has no sidecars; `restart` is for istio/NAME", summary.title()))?;
        if let Some(namespace) = &args.name.place.namespace {
            stale.retain(|workload| workload.key.namespace == *namespace);
        }
        if !args.dry_run && !summary.ready {
            return Err(printable(&format!(
                "{} is not ready, so nothing is restarted: {}",
                summary.title(),
                summary.headline.message
            ))
            .into());
        }
        if stale.is_empty() {
            print_text("No workload has a sidecar of an old revision.\n")?;
        }
        let mut workloads = Vec::new();
        for workload in stale {
            let (title, revision) = (workload.key.title(), workload.revision.clone());
            match restartable(api, workload).await? {
                Ok(workload) if args.dry_run => {
                    print_text(&format!("{}: would be restarted, from {revision}\n", workload.key.title()))?
                }
                Ok(workload) => workloads.push(workload),
                Err(obstacle) => print_text(&format!("{title}: left on {revision}, as {obstacle}\n"))?,
            }
        }
        for (index, batch) in workloads.chunks(args.batch.get()).enumerate() {
            let restarted = try_join_all(batch.iter().map(|workload| workload.restart(api, args.timeout))).await;
            let left = workloads.len() - batch.len() - index * args.batch.get();
            let rest = if left > 0 {
                format!("; the workloads after it, {left} in all, are not restarted")
            } else {
                String::new()
            };
            restarted.map_err(|failure| printable(&format!("{failure}{rest}")))?;
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// The inner error says why the workload is left alone.
async fn restartable(
    api: &Api,
    StaleWorkload { key, obstacle, .. }: StaleWorkload,
) -> Result<Result<Workload, String>, Failure> {
    if key.is("", "Pod") {
        return Ok(Err("it has no controller".into()));
    }
    if !["Deployment", "StatefulSet", "DaemonSet"].iter().any(|kind| key.is("apps", kind)) {
        return Ok(Err("its kind can't be restarted".into()));
    }
    let path = Kind::new("apps/v1", &key.kind, &format!("{}s", key.kind.to_lowercase()), true).path_of(&key);
    let obstacle = match api.get(&path).await? {
        None => Some("it no longer exists".into()),
        Some(live) if live["spec"]["paused"] == true => Some("it is paused".into()),
        Some(live) if live["spec"]["updateStrategy"]["type"] == "OnDelete" => {
            Some("its Pods are replaced only when they are deleted".into())
        }
        Some(_) => obstacle,
    };
    Ok(obstacle.map_or(Ok(Workload { key, path }), Err))
}

impl Workload {
    async fn restart(&self, api: &Api, timeout: Duration) -> Result<(), Failure> {
        let (title, deadline) = (self.key.title(), Instant::now() + timeout);
        let patch = json!({"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: format!("{:.3}", Timestamp::now())}}}}});
        let mut live: Value =
            api.merge_as(MANAGER, &self.path, &patch).await.map_err(|error| format!("{title}: {error}"))?;
        loop {
            let health = health::assess(&self.key, &live);
            let Some(complaint) = health.complaint() else {
                return Ok(print_text(&format!("{title}: restarted, and ready\n"))?);
            };
            if health.has_ended() || Instant::now() >= deadline {
                let cause = causes::read_all(api, std::slice::from_ref(&self.key)).await.into_values().next();
                return Err(format!(
                    "{title} {complaint}{}",
                    cause.map(|cause| format!(": {cause}")).unwrap_or_default()
                )
                .into());
            }
            tokio::time::sleep(POLL_GAP).await;
            match api.get(&self.path).await {
                Ok(now) => live = now.ok_or_else(|| format!("{title} has been deleted"))?,
                Err(error) if error.code().is_none_or(|code| code >= 429) => {}
                Err(error) => return Err(format!("{title}: {error}").into()),
            }
        }
    }
}
