//! How the objects of a release are doing now, and why.

use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::caller::act_as_caller;
use super::past::{read, read_heads};
use crate::failure::Failure;
use crate::manifest::ObjectKey;
use crate::objects::{IN_FLIGHT, causes, health};
use crate::plan::effects::{Bodies, is_hook};
use crate::reconcile::{Context, Desired, Release};

#[derive(Serialize)]
pub struct ObjectHealth {
    /// `KIND/NAME`.
    pub object: String,
    pub namespace: String,
    pub health: Health,
    /// What is wrong, and why. It is empty for an object that is ready.
    pub problem: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Health {
    Unready,
    Missing,
    Unknown,
    Ready,
}

/// One line for each unready workload of the release's newest record, or else one that says why they can't be told.
pub async fn unready(context: &mut Context, desired: Desired) -> Vec<String> {
    match of_some(context, desired, |key, _| causes::makes_pods(key)).await {
        Ok(all) => {
            let unready = all.iter().filter(|one| matches!(one.health, Health::Unready | Health::Unknown));
            unready.map(|one| format!("{} {}", one.object, one.problem)).collect()
        }
        Err(why) => vec![format!("unknown: {why}")],
    }
}

/// The objects of the release's newest record, apart from its hooks. Those in trouble come first.
pub async fn objects(context: &mut Context, desired: Desired) -> Result<Vec<ObjectHealth>, String> {
    let mut all = of_some(context, desired, |_, is_hook| !is_hook).await?;
    all.sort_by_key(|one| one.health);
    Ok(all)
}

async fn of_some(
    context: &mut Context,
    mut desired: Desired,
    is_wanted: fn(&ObjectKey, bool) -> bool,
) -> Result<Vec<ObjectHealth>, String> {
    act_as_caller(context, &mut desired).await;
    let release = Release::connected(context, &desired).await.map_err(|failure| failure.message)?;
    describe(&release, is_wanted).await.map_err(|failure| release.scrub(&failure.message))
}

async fn describe(
    release: &Release<'_>,
    is_wanted: fn(&ObjectKey, bool) -> bool,
) -> Result<Vec<ObjectHealth>, Failure> {
    let mut stored = read_heads(release).await?;
    // The Pods may be those of the revision before the newest, so its secrets are learnt too.
    let mut objects = Bodies::new();
    for revision in Vec::from_iter(stored.heads.keys().rev().take(2).rev().copied()) {
        objects = read(release, &mut stored, revision).await?;
    }
    let keys = objects.into_iter().filter(|(key, body)| is_wanted(key, is_hook(body))).map(|(key, _)| key);
    let looks = Vec::from_iter(keys.map(|key| look_at(release, key)));
    stream::iter(looks).buffered(IN_FLIGHT).try_collect().await
}

async fn look_at(release: &Release<'_>, key: ObjectKey) -> Result<ObjectHealth, Failure> {
    let (api, catalog) = (&release.scope.api, release.scope.catalog().await?);
    let live = match catalog.kind_of(&key) {
        Some(kind) => api.get(&kind.path_of(&key)).await,
        None => Ok(None),
    };
    let (health, problem) = match live {
        Err(error) if error.lacks_right() => (Health::Unknown, "can't be read with your rights".into()),
        Err(error) => return Err(error.into()),
        Ok(None) => (Health::Missing, "doesn't exist".into()),
        Ok(Some(live)) => match health::assess(&key, &live).complaint() {
            None => (Health::Ready, String::new()),
            Some(complaint) => {
                let cause = causes::read_all(api, std::slice::from_ref(&key)).await.into_values().next();
                (Health::Unready, format!("{complaint}{}", cause.map(|cause| format!(": {cause}")).unwrap_or_default()))
            }
        },
    };
    Ok(ObjectHealth {
        object: release.scrub(&key.to_string()),
        namespace: release.scrub(&key.namespace),
        health,
        problem: release.scrub(&problem),
    })
}
