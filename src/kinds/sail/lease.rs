//! Whether the Sail operator drives a resource. Sail can't turn one controller off, so we give way while it runs.
//!
//! Sail's Lease may be in any namespace, and any tenant can create one of that name. So a Lease counts only for a
//! resource that has Sail's finalizer, or that is too new to have been given it.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::cluster::{Kind, Selection};
use crate::kinds::{OtherOperator, Surroundings};
use crate::manifest::{has_finalizer, items, text};

pub const FINALIZER: &str = "sailoperator.io/sail-operator";
const LEASE: &str = "sail-operator-lock";

/// How long a running Sail may take to put its finalizer on a new resource.
const TIME_TO_CLAIM: SignedDuration = SignedDuration::from_secs(5);
/// No Lease is believed to hold for longer than this after its renewal, whatever it says.
const LONGEST_LEASE: SignedDuration = SignedDuration::from_mins(10);
/// A renewal that lies further in the future than this is no renewal.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

pub fn has_sails_finalizer(resource: &Value) -> bool {
    has_finalizer(resource, FINALIZER)
}

/// Every Lease that has the name of Sail's.
pub fn all() -> Selection {
    Selection::new(Kind::lease(), "").named(LEASE)
}

/// The Leases that may be Sail's. None are watched for a resource that has other finalizers and not Sail's.
pub fn watches(resource: &Value) -> Vec<Selection> {
    let may_be_sails = has_sails_finalizer(resource) || items(&resource["metadata"]["finalizers"]).is_empty();
    Vec::from_iter(may_be_sails.then(all))
}

pub fn running_sail(resource: &Value, surroundings: &Surroundings) -> Option<OtherOperator> {
    running_sail_if(has_sails_finalizer(resource), resource, surroundings)
}

/// As [`running_sail`], for a kind that Sail gives no finalizer. `is_claimed` says that Sail has left another sign.
pub fn running_sail_if(is_claimed: bool, resource: &Value, surroundings: &Surroundings) -> Option<OtherOperator> {
    let Surroundings { watched, now, .. } = surroundings;
    let live = watched.iter().filter_map(|lease| Some((time_left(&lease["spec"], *now)?, lease)));
    let (mut time_left, lease) = live.max_by_key(|(left, _)| *left)?;
    if !is_claimed {
        let age = now.duration_since(text(&resource["metadata"]["creationTimestamp"]).parse().ok()?);
        time_left = time_left.min(TIME_TO_CLAIM.checked_sub(age)?.try_into().ok()?);
    }
    let namespace = text(&lease["metadata"]["namespace"]);
    Some(OtherOperator { evidence: format!("the Sail operator is renewing its Lease {namespace}/{LEASE}"), time_left })
}

fn time_left(lease: &Value, now: Timestamp) -> Option<Duration> {
    let age = now.duration_since(text(&lease["renewTime"]).parse().ok()?);
    let duration = SignedDuration::from_secs(lease["leaseDurationSeconds"].as_i64().unwrap_or(15)).min(LONGEST_LEASE);
    let is_held = !text(&lease["holderIdentity"]).is_empty() && age > -CLOCK_SKEW;
    Duration::try_from(duration.saturating_sub(age)).ok().filter(|_| is_held)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lease_counts_only_while_it_is_renewed_and_the_resource_may_be_sails() {
        let now: Timestamp = "2030-01-01T00:00:00Z".parse().unwrap();
        let ago = |seconds| (now - SignedDuration::from_secs(seconds)).to_string();
        for (finalizers, resource_age, renewed_ago, duration, expected) in [
            (&[FINALIZER][..], 900, 5, 15, Some(10)),
            (&[FINALIZER], 900, 20, 15, None),
            (&[FINALIZER], 900, 700, 1_000_000, None),
            (&[FINALIZER], 900, -3600, 15, None),
            (&[], 2, 5, 15, Some(3)),
            (&[], 900, 5, 15, None),
        ] {
            let resource = json!({"metadata": {"finalizers": finalizers, "creationTimestamp": ago(resource_age)}});
            let spec =
                json!({"holderIdentity": "sail", "renewTime": ago(renewed_ago), "leaseDurationSeconds": duration});
            let sail =
                running_sail(&resource, &Surroundings { now, ..Surroundings::new("", &[json!({"spec": spec})]) });
            assert_eq!(sail.map(|sail| sail.time_left.as_secs()), expected, "{resource} {spec}");
        }
    }
}
