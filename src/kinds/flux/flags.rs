//! The flags for HelmReleases. Those that helm-controller has too have its names.

use kube::core::Selector;
use sha2::{Digest, Sha256};
use url::Url;

use crate::kinds::ForeignLease;
use crate::manifest::post_render::parse_selector;

const DEFAULT_NAMESPACE: &str = "flux-system";

#[derive(clap::Args, Clone, Default)]
pub struct FluxFlags {
    /// The namespace of helm-controller's Lease, which is held while HelmReleases are served [default: flux-system]
    #[arg(long, env = "EVENKEEL_FLUX_NAMESPACE", value_name = "NAME")]
    flux_namespace: Option<String>,
    /// The address of notification-controller, for the Events of HelmReleases
    #[arg(long, env = "EVENKEEL_EVENTS_ADDR", value_name = "URL")]
    pub(super) events_addr: Option<Url>,
    /// The account of a HelmRelease that names none
    #[arg(long, env = "EVENKEEL_DEFAULT_SERVICE_ACCOUNT", value_name = "NAME")]
    pub(super) default_service_account: Option<String>,
    /// Refuse a HelmRelease whose source is in another namespace
    #[arg(long, env = "EVENKEEL_NO_CROSS_NAMESPACE_REFS", value_name = "BOOL", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "true")]
    pub(super) no_cross_namespace_refs: Option<bool>,
    /// Serve only these HelmReleases, as one of Flux's shards, and no other kind
    #[arg(long, env = "EVENKEEL_WATCH_LABEL_SELECTOR", value_name = "SELECTOR", value_parser = shard)]
    pub(super) watch_label_selector: Option<Shard>,
}

#[derive(Clone)]
pub(super) struct Shard {
    pub selector: Selector,
    /// What helm-controller adds to its Lease's name for this selector, as it is spelt.
    suffix: String,
}

fn shard(text: &str) -> Result<Shard, String> {
    let suffix = if text.is_empty() { String::new() } else { format!("-{}", hex::encode(&Sha256::digest(text)[..4])) };
    Ok(Shard { selector: parse_selector(text)?, suffix })
}

impl FluxFlags {
    pub(super) fn lease(&self) -> ForeignLease {
        let shard = self.watch_label_selector.as_ref().map(|shard| shard.suffix.clone()).unwrap_or_default();
        let namespace = self.flux_namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE).into();
        ForeignLease { namespace, name: format!("helm-controller-leader-election{shard}"), shard }
    }
}
