//! What istiod does to the objects of a release, whichever kind drives that release.

use crate::api::policy::Policy;

/// Keeps istiod's doings from being taken for drift, or for someone's data.
pub fn allow_for(policy: &mut Policy) {
    // Its webhook is installed failing open, and istiod closes it once it answers.
    policy.drift.self_closing_webhooks = &["validation.istio.io"];
    policy.injected_config_maps = &["istio-ca-root-cert"];
}
