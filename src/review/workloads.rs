//! The workloads of a release that aren't ready now, and why.

use super::caller::act_as_caller;
use super::past::{read, read_heads};
use crate::failure::Failure;
use crate::objects::{causes, health};
use crate::plan::effects::Bodies;
use crate::reconcile::{Context, Desired, Release};

/// One line for each unready workload of the release's newest record, or else one that says why they can't be told.
pub async fn unready(context: &mut Context, mut desired: Desired) -> Vec<String> {
    act_as_caller(context, &mut desired).await;
    let release = match Release::connected(context, &desired).await {
        Ok(release) => release,
        Err(failure) => return vec![format!("unknown: {failure}")],
    };
    let lines = describe(&release).await.unwrap_or_else(|failure| vec![format!("unknown: {failure}")]);
    lines.iter().map(|line| release.scrub(line)).collect()
}

async fn describe(release: &Release<'_>) -> Result<Vec<String>, Failure> {
    let scope = &release.scope;
    let mut stored = read_heads(release).await?;
    // The Pods may be those of the revision before the newest, so its secrets are learnt too.
    let mut objects = Bodies::new();
    for revision in Vec::from_iter(stored.heads.keys().rev().take(2).rev().copied()) {
        objects = read(release, &mut stored, revision).await?;
    }
    let catalog = scope.catalog().await?;
    let mut keys = Vec::new();
    let mut complaints = Vec::new();
    for key in objects.into_keys().filter(causes::makes_pods) {
        let Some(kind) = catalog.kind_of(&key) else { continue };
        let Some(live) = scope.api.get(&kind.path_of(&key)).await? else { continue };
        if let Some(complaint) = health::assess(&key, &live).complaint() {
            keys.push(key);
            complaints.push(complaint);
        }
    }
    let causes = causes::read_all(&scope.api, &keys).await;
    let lines = keys.iter().zip(complaints).map(|(key, complaint)| match causes.get(key) {
        Some(cause) => format!("{key} {complaint}: {cause}"),
        None => format!("{key} {complaint}"),
    });
    Ok(lines.collect())
}
