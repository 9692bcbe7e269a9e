//! Dry runs that have just passed. Releases of one chart that are installed together needn't each repeat them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::tracker::hash_of;
use super::{ApiError, Scope};

/// About as long as any check may be out of date by the time of the write that it is for.
const VALID: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Rehearsals(Mutex<HashMap<u64, Instant>>);

/// Has `dry_run` try the creation of `object` in `collection`, unless the operator has just passed with an object that
/// differs only in the release's name. An account always tries: its rights may go by name.
pub(super) async fn rehearse(
    scope: &Scope,
    collection: &str,
    object: &Value,
    dry_run: impl Future<Output = Result<Value, ApiError>>,
) -> Result<(), ApiError> {
    if scope.api.account().is_some() {
        return dry_run.await.map(drop);
    }
    let (passed, sent) = (&scope.rehearsals.0, Instant::now());
    let key = hash_of((collection, object.to_string().replace(&scope.id.name, "\0")));
    if passed.lock().get(&key).is_some_and(|time| time.elapsed() < VALID) {
        return Ok(());
    }
    dry_run.await?;
    let mut passed = passed.lock();
    passed.retain(|_, time| *time + VALID > sent);
    passed.insert(key, sent);
    Ok(())
}
