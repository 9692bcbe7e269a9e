//! How a release behaves whose resource was designed for another controller. The default is Evenkeel's own behaviour.

use std::time::Duration;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::chart::numbers;
use crate::yaml;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conventions {
    /// Whether references are read as the operator. The account then acts in the release's cluster, whichever that is.
    pub reads_as_operator: bool,
    /// Whether `drift.ignore` holds for repairs alone, so that an upgrade writes those fields.
    pub ignores_only_in_repairs: bool,
    /// Whether objects of other kinds under `crds/` are passed over.
    pub takes_only_crds: bool,
    /// An object with this label or annotation, as a name and a value, isn't repaired.
    pub exempt_mark: Option<(&'static str, &'static str)>,
    /// A label that the other controller gives to each object. Objects that it has left behind are watched by that.
    pub origin_label: Option<&'static str>,
    /// The field manager of the release's applies, if that isn't the operator's own. With the other controller's name, that
    /// controller removes the fields which a chart drops after it has taken the release back.
    pub field_manager: Option<&'static str>,
    /// The field managers whose fields become the release's, and so go unless its manifest has them.
    pub overridden_managers: Vec<String>,
    /// Whether a chart's version stays as it is, where its artifact's digest would enter it.
    pub keeps_chart_version: bool,
    /// Whether other processes may serve other resources of the kind.
    pub is_sharded: bool,
    /// Whether a dependency with a `readyExpr` must also be ready in the ordinary way.
    pub adds_ready_expressions: bool,
    /// Whether the release is left running if its account is gone when its resource is deleted.
    pub needs_account_to_uninstall: bool,
    /// If this is set, it takes the place of the rule that compares renders.
    pub input_rule: Option<InputRule>,
    pub requests: EchoedRequests,
}

impl Conventions {
    /// Whether the resource's status, which an earlier controller may have written, names a release.
    pub fn names_a_release(&self) -> bool {
        self.input_rule.as_ref().is_some_and(|rule| rule.inherited.chart.is_some())
    }

    /// How the values and the chart's defaults of the last revision go into the next. None if they don't.
    pub fn reuse_of_values(&self) -> Option<&InputRule> {
        self.input_rule.as_ref().filter(|rule| rule.reuses_values)
    }
}

/// The rule that a revision is made when the chart's name or version, the values or the spec's digest changes. Failed
/// tries are counted and remedied, and health counts only while a revision waits for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputRule {
    pub install: Remediation,
    pub upgrade: Remediation,
    /// Whether a chart of another name is installed anew, and is no upgrade.
    pub reinstalls_other_chart: bool,
    /// Whether an upgrade starts from the deployed values and chart defaults, as `helm upgrade --reuse-values` does.
    pub reuses_values: bool,
    /// A request for one revision, which is carried out once for each text.
    pub force: Option<String>,
    /// A request to clear the counters, likewise.
    pub reset: Option<String>,
    pub inherited: Inherited,
}

/// How a release recovers from a failed install or upgrade. `onFailure` and `retries` are presets of this.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Remediation {
    pub retrying: Retrying,
    /// How many tries may follow the first. None is no limit.
    pub retries: Option<u32>,
    /// What is done before another try. Without a remedy, the try reuses the failed revision.
    pub between_tries: Option<Remedy>,
    pub after_last_try: Option<Remedy>,
    /// A fixed gap between tries, in place of a growing one.
    pub interval: Option<Duration>,
    pub ignores_tests: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Retrying {
    /// Every failure uses a try, and the pin has the time of the next. Tries go on after a remedy.
    #[default]
    Scheduled,
    /// The failed revision goes on where it stopped, after a gap that suits the failure. Only a refusal or a failed hook
    /// uses a try, and a remedy ends the tries.
    InPlace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Rollback,
    Uninstall,
}

/// What the resource's status says of its release, which the earlier controller may have written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inherited {
    /// The name of the release's chart. None if status names no release.
    pub chart: Option<String>,
    /// The revision whose tests have run.
    pub tested: Option<u32>,
    pub stall: Option<Stall>,
}

/// The inputs for which no tries are left.
#[derive(Clone, Debug, PartialEq)]
pub struct Stall {
    pub chart_version: String,
    /// Their [`values_digest`].
    pub values: String,
    pub message: String,
}

/// The texts by which people ask for something. Status echoes them once a pass has dealt with them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EchoedRequests {
    pub pass: Option<String>,
    pub force: Option<String>,
    pub reset: Option<String>,
}

/// The digest of values under an [`InputRule`], as Go programs take it. To them a large integer in JSON stands for a float.
pub fn values_digest(values: &Map<String, Value>) -> String {
    if !numbers::has_large(values) {
        return digest_as_written(values);
    }
    digest_as_written(&numbers::with_floats_in_full(values.clone()))
}

/// The digest of some values' YAML with keys in byte order, or of nothing if there are none.
pub fn digest_as_written(values: &Map<String, Value>) -> String {
    let text = match values.is_empty() {
        true => String::new(),
        // Values that YAML can't hold still need a digest that follows their changes.
        false => yaml::write_in_byte_order(values).unwrap_or_else(|_| Value::from(values.clone()).to_string()),
    };
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}
