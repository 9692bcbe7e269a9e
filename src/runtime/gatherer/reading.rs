//! The needs that are read afresh for each pass.

use crate::api::ReleaseId;
use crate::api::status::Cause;
use crate::failure::Failure;
use crate::kinds::{Gathered, Needs, PinnedRelease};
use crate::reconcile::{Context, RemoteChart, find_public_chart};
use crate::storage::{Pin, RecordStatus, Records};

/// Reads all but the tallies. Without `subscribed`, it waits for a repository's answer.
pub(super) async fn read_into(
    found: &mut Gathered,
    context: &Context,
    subscribed: Option<&RemoteChart>,
    needs: &Needs,
) -> Result<(), Failure> {
    found.chart_version = match &needs.chart {
        Some(source) => Some(find_public_chart(context, subscribed, source).await.map(|c| c.metadata.version.clone())),
        None => None,
    };
    found.running_version = match &needs.release {
        Some(id) => running_version(context, id).await?,
        None => None,
    };
    found.pins.clear();
    let pins = context.pins();
    for name in &needs.pins {
        for id in pins.namesakes(&ReleaseId::local("", name)).await? {
            let (_, pin) = pins.read(&id).await?;
            let Some(pin) = pin else { continue };
            let installed_at = pin.entries.iter().find(|entry| entry.cause == Cause::Installed).map(|entry| entry.at);
            let revised_at = pin.entries.last().map(|entry| entry.at);
            let chart_version = pinned_version(&pin);
            found.pins.push(PinnedRelease { id, owner: pin.owner, installed_at, revised_at, chart_version });
        }
    }
    found.catalog = Some(context.cluster.catalog().await?);
    Ok(())
}

fn pinned_version(pin: &Pin) -> Option<String> {
    pin.entries.iter().rfind(|entry| entry.succeeded).map(|entry| entry.chart_version.clone())
}

/// A release that was left running, or that Helm has installed, has no pin. Its deployed record counts then.
async fn running_version(context: &Context, id: &ReleaseId) -> Result<Option<String>, Failure> {
    if context.cluster.api.is_offline() || !context.settings.watches(&id.namespace) {
        return Ok(None);
    }
    let (_, pin) = context.pins().read(id).await?;
    if let Some(version) = pin.as_ref().and_then(pinned_version) {
        return Ok(Some(version));
    }
    let records = Records { api: &context.cluster.api, id };
    let heads = records.heads().await?;
    let deployed = heads.iter().filter(|head| head.status == RecordStatus::Deployed).map(|head| head.revision).max();
    let Some(revision) = deployed else { return Ok(None) };
    let record = records.read(revision).await?.and_then(|(_, record)| record);
    Ok(record.map(|record| record.chart_field("version")))
}
