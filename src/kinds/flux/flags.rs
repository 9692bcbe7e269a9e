//! The flags for HelmReleases. Those that helm-controller has too have its names.

use clap::builder::BoolishValueParser;
use kube::core::Selector;
use sha2::{Digest, Sha256};
use url::Url;

use super::gates::{self, Gates};
use crate::kinds::ForeignLease;
use crate::manifest::post_render::parse_selector;

const DEFAULT_NAMESPACE: &str = "flux-system";

#[derive(clap::Args, Clone, Default)]
pub struct FluxFlags {
    /// The namespace of helm-controller's Lease, which is held while HelmReleases are served [default: flux-system]
    #[arg(long, env = "EVENKEEL_FLUX_NAMESPACE", value_name = "NAME")]
    flux_namespace: Option<String>,
    /// The address of notification-controller, for the Events of HelmReleases
    #[arg(long, env = "EVENKEEL_EVENTS_ADDR", value_name = "URL", value_parser = receiver)]
    events_addr: Option<Receiver>,
    /// The account of a HelmRelease that names none
    #[arg(long, env = "EVENKEEL_DEFAULT_SERVICE_ACCOUNT", value_name = "NAME")]
    pub(super) default_service_account: Option<String>,
    /// Refuse a HelmRelease whose source is in another namespace
    #[arg(long, env = "EVENKEEL_NO_CROSS_NAMESPACE_REFS", value_name = "BOOL", num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    pub(super) no_cross_namespace_refs: Option<bool>,
    /// Serve only these HelmReleases, as one of Flux's shards, and no other kind
    #[arg(long, env = "EVENKEEL_WATCH_LABEL_SELECTOR", value_name = "SELECTOR", value_parser = shard)]
    pub(super) watch_label_selector: Option<Shard>,
    /// helm-controller's feature gates, such as DisableChartDigestTracking=true
    #[arg(long, env = "EVENKEEL_FEATURE_GATES", value_name = "GATES", value_delimiter = ',', value_parser = gates::parse)]
    feature_gates: Vec<gates::Setting>,
    /// Field managers whose fields a HelmRelease with drift detection takes over, so that they go unless the chart has them
    #[arg(long, env = "EVENKEEL_OVERRIDE_MANAGER", value_name = "NAMES", value_delimiter = ',')]
    pub(super) override_manager: Vec<String>,
    /// Whether a gate that isn't set is off. Otherwise an ExternalArtifact needs none.
    #[arg(skip)]
    has_flux_defaults: bool,
}

/// An empty address means that nothing is posted.
#[derive(Clone)]
struct Receiver(Option<Url>);

fn receiver(text: &str) -> Result<Receiver, url::ParseError> {
    Ok(Receiver(if text.is_empty() { None } else { Some(text.parse()?) }))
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
    /// Gives the flags helm-controller's defaults. `namespace` is the one that it runs in, and `is_confined` says that it
    /// watches no other, and so finds no source elsewhere.
    pub fn default_as_in_flux(&mut self, namespace: Option<&str>, is_confined: bool) {
        self.has_flux_defaults = true;
        self.flux_namespace = self.flux_namespace.take().or(namespace.map(String::from));
        if is_confined {
            self.no_cross_namespace_refs = Some(true);
        }
    }

    /// A sentence for each feature gate that is on, and does nothing.
    pub fn needless_gates(&self) -> Vec<String> {
        self.gates().needless()
    }

    pub(super) fn gates(&self) -> Gates {
        Gates::of(&self.feature_gates)
    }

    pub(super) fn allows_external_artifacts(&self) -> bool {
        self.gates().allows_external_artifacts().unwrap_or(!self.has_flux_defaults)
    }

    pub(super) fn receiver(&self) -> Option<Url> {
        self.events_addr.clone()?.0
    }

    pub(super) fn lease(&self) -> ForeignLease {
        let shard = self.watch_label_selector.as_ref().map(|shard| shard.suffix.clone()).unwrap_or_default();
        let namespace = self.flux_namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE).into();
        ForeignLease { namespace, name: format!("helm-controller-leader-election{shard}"), shard }
    }
}
