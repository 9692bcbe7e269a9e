//! The needs that are read afresh for each pass.

use crate::api::ReleaseId;
use crate::api::status::Cause;
use crate::failure::Failure;
use crate::kinds::{Gathered, Needs, PinnedRelease};
use crate::reconcile::{Context, RemoteChart, find_public_chart};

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
    found.pins.clear();
    let pins = context.pins();
    for name in &needs.pins {
        for id in pins.namesakes(&ReleaseId::local("", name)).await? {
            let (_, pin) = pins.read(&id).await?;
            let Some(pin) = pin else { continue };
            let installed_at = pin.entries.iter().find(|entry| entry.cause == Cause::Installed).map(|entry| entry.at);
            let chart_version = pin.entries.iter().rfind(|entry| entry.succeeded).map(|it| it.chart_version.clone());
            found.pins.push(PinnedRelease { id, owner: pin.owner, installed_at, chart_version });
        }
    }
    found.catalog = Some(context.cluster.catalog().await?);
    Ok(())
}
