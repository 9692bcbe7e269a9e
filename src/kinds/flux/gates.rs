//! helm-controller's feature gates.

use std::collections::BTreeMap;

use clap::builder::{BoolishValueParser, TypedValueParser};

/// What Evenkeel does about a gate that is switched on.
#[derive(Clone, Copy)]
enum Treatment {
    Honoured,
    /// It does nothing here, for this reason.
    Needless(&'static str),
    /// Releases would come out differently, for this reason.
    Refused(&'static str),
}

use Treatment::{Honoured, Needless, Refused};

const IGNORED_BY_FLUX: Treatment = Needless("helm-controller ignores it too");
const ADDITIVE_CEL: &str = "AdditiveCELDependencyCheck";
const DEFAULT_TO_RETRY: &str = "DefaultToRetryOnFailure";
const NO_DIGEST_TRACKING: &str = "DisableChartDigestTracking";
const EXTERNAL_ARTIFACT: &str = "ExternalArtifact";
const HELM3_DEFAULTS: &str = "UseHelm3Defaults";

const ALL: [(&str, Treatment); 15] = [
    (ADDITIVE_CEL, Honoured),
    ("AdoptLegacyReleases", IGNORED_BY_FLUX),
    ("AllowDNSLookups", Refused("a render never asks DNS, so charts would come out differently")),
    ("CacheSecretsAndConfigMaps", Needless("they are read only when they change")),
    ("CancelHealthCheckOnNewRevision", Needless("a new spec always ends a wait")),
    ("CorrectDrift", IGNORED_BY_FLUX),
    (DEFAULT_TO_RETRY, Honoured),
    ("DetectDrift", IGNORED_BY_FLUX),
    ("DirectSourceFetch", Needless("sources are always read from the API server")),
    (NO_DIGEST_TRACKING, Honoured),
    ("DisableConfigWatchers", Needless("references are always watched, by their metadata alone")),
    (EXTERNAL_ARTIFACT, Honoured),
    ("OOMWatch", Needless("work waits for room in the memory budget")),
    ("ObjectLevelWorkloadIdentity", Needless("a HelmRelease with kubeConfig.configMapRef stalls")),
    (HELM3_DEFAULTS, Honoured),
];

/// One `NAME=BOOL` of `--feature-gates`. An empty one sets nothing.
#[derive(Clone)]
pub(super) struct Setting(Option<(&'static str, bool)>);

pub(super) fn parse(text: &str) -> Result<Setting, String> {
    if text.trim().is_empty() {
        return Ok(Setting(None));
    }
    let (name, value) = text.split_once('=').ok_or("a gate is set as NAME=true or NAME=false")?;
    let (name, treatment) =
        ALL.iter().find(|(known, _)| *known == name.trim()).ok_or("there is no such feature gate")?;
    let is_on = BoolishValueParser::new().parse_ref(&clap::Command::default(), None, value.trim().as_ref());
    match (treatment, is_on.map_err(|_| "a gate is either true or false")?) {
        (Refused(why), true) => Err(format!("the feature gate {name} is not supported: {why}")),
        (_, is_on) => Ok(Setting(Some((name, is_on)))),
    }
}

/// The gates that have been set. Of several settings of one gate, the last counts.
pub(super) struct Gates(BTreeMap<&'static str, bool>);

impl Gates {
    pub fn of(settings: &[Setting]) -> Self {
        Self(settings.iter().filter_map(|setting| setting.0).collect())
    }

    fn is_on(&self, name: &str) -> bool {
        self.0.get(name) == Some(&true)
    }

    pub fn needless(&self) -> Vec<String> {
        let note = |(name, treatment): &(&str, Treatment)| match treatment {
            Needless(why) if self.is_on(name) => Some(format!("the feature gate {name} has no effect: {why}")),
            _ => None,
        };
        ALL.iter().filter_map(note).collect()
    }

    pub fn adds_ready_expressions(&self) -> bool {
        self.is_on(ADDITIVE_CEL)
    }

    pub fn retries_by_default(&self) -> bool {
        self.is_on(DEFAULT_TO_RETRY)
    }

    pub fn keeps_chart_version(&self) -> bool {
        self.is_on(NO_DIGEST_TRACKING)
    }

    pub fn has_helm3_defaults(&self) -> bool {
        self.is_on(HELM3_DEFAULTS)
    }

    /// None if the gate isn't set.
    pub fn allows_external_artifacts(&self) -> Option<bool> {
        self.0.get(EXTERNAL_ARTIFACT).copied()
    }
}
