//! `evenkeel demo`: the operator's main job, shown and measured on a throwaway control plane.

mod shop;
mod stage;

use std::path::PathBuf;
use std::process::ExitCode;

use k8s_openapi::api::core::v1::ServiceAccount;
use kube::api::{Api, ApiResource};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use super::output::{Failure, block_on};
use crate::sandbox::{PROGRAMS_VARIABLE, Program, Request, Rival};
use stage::{Stage, say};

const NAMESPACE: &str = "kube-system";
const RELEASE: &str = "istio-cni";
const POKES: usize = 100;
const OUR_SECRET: &str = "team-pull-secret";
const THEIR_SECRET: &str = "istio-cni-dockercfg-x";

#[derive(clap::Args)]
pub struct Args {
    /// Afterwards print the page's address and the KUBECONFIG, and leave everything running until Ctrl-C
    #[arg(long)]
    keep: bool,
    /// A folder with etcd, kube-apiserver, kube-controller-manager, kubectl and helm. Any that it lacks are fetched
    /// once into the user's cache, from conda-forge or else from their makers
    #[arg(long, value_name = "DIR", env = PROGRAMS_VARIABLE)]
    programs: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(until_stopped(args))
}

/// The stage cleans up when it is dropped, which leaving this function does in every case.
async fn until_stopped(args: Args) -> Result<ExitCode, Failure> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut stopped = async || -> u8 {
        tokio::select! {
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    };
    let stage = tokio::select! {
        stage = show(&args) => stage?,
        code = stopped() => return Ok(code.into()),
    };
    if args.keep {
        stopped().await;
    }
    drop(stage);
    say("\nThe control plane is stopped and its files are removed.")?;
    Ok(ExitCode::SUCCESS)
}

async fn show(args: &Args) -> Result<Stage, Failure> {
    say("1. A control plane on loopback")?;
    let stage = Stage::set_up(args.programs.as_deref()).await?;
    install(&stage).await?;
    poke(&stage).await?;
    change_a_value(&stage).await?;
    meet_a_rival(&stage).await?;
    approve_a_plan(&stage).await?;
    hold(&stage).await?;
    if args.keep {
        shop::set_up(&stage).await?;
        stage.explain_access().await?;
    }
    Ok(stage)
}

async fn install(stage: &Stage) -> Result<(), Failure> {
    say("\n2. An IstioCNI becomes a Helm release")?;
    let manifest = format!(
        "\
apiVersion: sailoperator.io/v1
kind: IstioCNI
metadata:
  name: default
spec:
  version: latest
  namespace: {NAMESPACE}
  values:
    global:
      imagePullSecrets: [{OUR_SECRET}]
"
    );
    let mark = stage.mark().await?;
    stage.show_file("istiocni.yaml", &manifest)?;
    stage.show(Program::Kubectl, &["apply", "-f", "istiocni.yaml"]).await?;
    stage.wait_until_ready().await?;
    stage.show(Program::Kubectl, &["get", "istiocni"]).await?;
    stage.show(Program::Kubectl, &["get", "daemonsets", "-n", NAMESPACE]).await?;
    show_history(stage).await?;
    let requests = stage.requests_until_idle(mark).await?;
    say("")?;
    report("Helm revisions", revisions(stage).await?, 1)?;
    say(format!("   Writes by the operator, in the API server's audit log: {}", writes(&requests)))
}

async fn poke(stage: &Stage) -> Result<(), Failure> {
    say(format!("\n3. Its annotations change {POKES} times, and the operator keeps still\n"))?;
    let (mark, before) = (stage.mark().await?, stage.passes().await?);
    for count in 1..=POKES {
        // Each change gets a pass of its own, where the operator would otherwise take several at once.
        let passes = stage.passes().await?;
        stage.patch(json!({"metadata": {"annotations": {"example.com/poke": count.to_string()}}})).await?;
        stage.wait_for("a pass of the operator", async || Ok((stage.passes().await? > passes).then_some(()))).await?;
    }
    let requests = stage.requests_until_idle(mark).await?;
    say(format!("   Passes of the operator over the resource: {}", stage.passes().await?.saturating_sub(before)))?;
    report("Helm revisions", revisions(stage).await?, 1)?;
    report("Writes by the operator, apart from renewing its Lease", writes(&requests), 0)
}

async fn change_a_value(stage: &Stage) -> Result<(), Failure> {
    say("\n4. A change of values makes one revision, and the status says why")?;
    let patch = json!({"spec": {"values": {"cni": {"logging": {"level": "debug"}}}}}).to_string();
    stage.show(Program::Kubectl, &["patch", "istiocni", "default", "--type=merge", "-p", &patch]).await?;
    let status = stage.wait_until_ready().await?;
    show_history(stage).await?;
    stage.requests_until_idle(stage.mark().await?).await?;
    say("")?;
    report("Helm revisions", revisions(stage).await?, 2)?;
    let newest = &status["history"][0];
    let (reason, summary) =
        newest["reason"].as_str().zip(newest["summary"].as_str()).ok_or("the status names no cause")?;
    say(format!("   Cause of revision {}: {reason} ({summary})", newest["revision"]))
}

async fn meet_a_rival(stage: &Stage) -> Result<(), Failure> {
    say(
        "\n5. Another controller adds its pull secret to the ServiceAccount whenever that is missing, as OpenShift does",
    )?;
    let mark = stage.mark().await?;
    let accounts = Api::namespaced_with(stage.client(), NAMESPACE, &ApiResource::erase::<ServiceAccount>(&()));
    let rival = Rival::start(accounts, RELEASE, "pull-secrets", Rival::appends_pull_secret(THEIR_SECRET));
    stage.wait_for("the other controller's write", async || Ok((rival.writes() > 0).then_some(()))).await?;
    let requests = stage.requests_until_idle(mark).await?;
    let query = ["get", "serviceaccount", RELEASE, "-n", NAMESPACE, "-o", "jsonpath={.imagePullSecrets[*].name}"];
    let secrets = stage.show(Program::Kubectl, &query).await?;
    say("")?;
    report("Pull secrets kept", [OUR_SECRET, THEIR_SECRET].iter().filter(|name| secrets.contains(*name)).count(), 2)?;
    report("Helm revisions", revisions(stage).await?, 2)?;
    report("Writes by the other controller", rival.writes(), 1)?;
    report("Writes by the operator", writes(&requests), 0)
}

const BAD_CHANGE: &str = r#"{"spec":{"values":{"cni":{"image":"install-cni-broken"}}}}"#;

async fn approve_a_plan(stage: &Stage) -> Result<(), Failure> {
    say("\n6. With manual approval a change becomes a plan, and waits")?;
    let policy = "evenkeel.dev/policy=upgrades: {approval: Manual}";
    stage.show(Program::Kubectl, &["annotate", "istiocni", "default", policy]).await?;
    stage.show(Program::Kubectl, &["patch", "istiocni", "default", "--type=merge", "-p", BAD_CHANGE]).await?;
    let id = stage
        .wait_for("the plan", async || Ok(stage.status().await?["plan"]["id"].as_str().map(str::to_owned)))
        .await?;
    stage.show_own(&["why", "default"]).await?;
    say("")?;
    report("Helm revisions while it waits", revisions(stage).await?, 2)?;
    stage.show_own(&["approve", "default", "--plan", &id]).await?;
    say("")?;
    report("Helm revisions once it is approved", revisions(stage).await?, 3)
}

async fn hold(stage: &Stage) -> Result<(), Failure> {
    say("\n7. A rollback holds, although the bad spec is applied again, as GitOps would")?;
    stage.show_own(&["rollback", "default", "--reason", "the new image is broken"]).await?;
    stage.show(Program::Kubectl, &["patch", "istiocni", "default", "--type=merge", "-p", BAD_CHANGE]).await?;
    stage.requests_until_idle(stage.mark().await?).await?;
    stage.show_own(&["get"]).await?;
    say("")?;
    report("Helm revisions", revisions(stage).await?, 4)
}

async fn show_history(stage: &Stage) -> Result<(), Failure> {
    stage.show(Program::Helm4, &["history", RELEASE, "-n", NAMESPACE]).await.map(drop)
}

/// How many revisions Helm itself finds.
async fn revisions(stage: &Stage) -> Result<usize, Failure> {
    let history = stage.run(Program::Helm4, &["history", RELEASE, "-n", NAMESPACE, "-o", "json"]).await?;
    Ok(serde_json::from_str::<Vec<Value>>(&history)?.len())
}

fn writes(requests: &[Request]) -> usize {
    requests.iter().filter(|request| request.is_write()).count()
}

/// Prints what was measured, and fails unless that is what Evenkeel promises.
fn report(what: &str, measured: usize, promised: usize) -> Result<(), Failure> {
    say(format!("   {what}: {measured}"))?;
    if measured != promised {
        return Err(format!("{what}: measured {measured}, where Evenkeel promises {promised}").into());
    }
    Ok(())
}
