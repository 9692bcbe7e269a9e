//! What `diff` reports of one release, with no secret in it.

use serde::Serialize;

use super::change::{Change, Hidden, Redactor, Transition};
use super::fold::Folding;
use crate::api::status::Cause;
use crate::api::upgrades::{Effects, WaitsFor};
use crate::failure::Failure;
use crate::plan::effects::Comparison;
use crate::reconcile::{Desired, Release};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub resource: String,
    pub release: String,
    /// Whether anything would be applied or deleted.
    pub differs: bool,
    /// The revision that would be made or retried, and why. Without a cluster its number isn't known.
    pub revision: Option<u32>,
    pub reason: Option<Cause>,
    /// The chart's versions, if the revision has another than the deployed one.
    pub chart_version: Option<Transition>,
    /// Whether the release's inputs change in a way whose effect can't be shown. A warning says which.
    pub may_change: bool,
    pub suspended: bool,
    /// The id of the plan that would wait. It is known only to someone who may read the pin.
    #[serde(skip)]
    pub plan_id: Option<String>,
    /// What the upgrade would wait for.
    pub waits_for: Option<WaitsFor>,
    /// Whether the resource is gone from the files, so that its release is uninstalled or orphaned.
    pub deleted: bool,
    /// The other fields of the resource that change. They are known only without a cluster.
    pub fields: Vec<String>,
    /// Whether the revision draws random values or times again. They are not among the changes.
    pub regenerates: bool,
    /// The objects that get such values.
    pub regenerated: Vec<String>,
    /// The releases that are uninstalled.
    pub uninstalls: Vec<String>,
    /// The objects that are deleted and created again.
    pub recreates: Vec<String>,
    /// The objects that the release no longer has, and that stay in the cluster.
    pub leaves: Vec<String>,
    pub restarts: Vec<String>,
    pub hooks: Vec<String>,
    pub warnings: Vec<String>,
    /// What the API server, the webhook or the operator would refuse.
    pub errors: Vec<String>,
    pub changes: Vec<Change>,
    /// Whether any value may have been computed from a secret, so that the diffs show none.
    #[serde(skip)]
    pub hides_all: bool,
    /// Whether the error is [inconclusive](Failure::is_inconclusive).
    #[serde(skip)]
    pub is_unsure: bool,
}

impl Preview {
    pub fn of(desired: &Desired) -> Self {
        let (resource, release) = (desired.owner.to_string(), desired.id.to_string());
        Self { resource, release, suspended: desired.policy.suspend, ..Self::default() }
    }

    /// Notes that the release's inputs change, although no revision shows it.
    pub(super) fn note_unseen_change(&mut self, warning: &str) {
        self.may_change |= !self.differs;
        self.differs = true;
        self.warnings.push(warning.into());
    }

    /// Nothing is refused while a valid resource is suspended, so its failure is only a warning.
    pub(super) fn fail(&mut self, release: &Release<'_>, failure: &Failure) {
        let message = release.scrub(&failure.message);
        self.is_unsure = failure.is_inconclusive();
        if self.suspended && release.desired.spec.is_ok() {
            self.warnings.push(format!("once it is resumed: {message}"));
        } else {
            self.errors.push(message);
        }
    }

    /// `effects` must be scrubbed already. `hides_old` says that any old value may have come from a Secret.
    pub(super) fn show(
        &mut self,
        release: &Release<'_>,
        comparisons: &[Comparison],
        effects: Effects,
        hides_old: bool,
    ) {
        let hidden = if self.hides_all {
            Hidden::AllLines
        } else if hides_old {
            // What a lookup once copied from a Secret can't be recognised any more.
            Hidden::RemovedLines
        } else {
            Hidden::Nothing
        };
        let redactor = Redactor { scrub: &|text| release.scrub(text), hidden };
        let differing = || comparisons.iter().flat_map(Comparison::differing);
        let folding = self.chart_version.is_some().then(|| Folding::of(differing()));
        self.changes.clear();
        for (key, old, new) in differing() {
            let mut change = redactor.change(key, old, new);
            if let Some((folding, (old, new))) = folding.as_ref().zip(old.zip(new)) {
                let folded = folding.apply(old, new);
                change.folded = (folded != *old).then(|| redactor.diff(key, Some(&folded), Some(new)));
            }
            self.changes.push(change);
        }
        self.differs |= !self.changes.is_empty();
        self.regenerates = comparisons.iter().any(Comparison::regenerates);
        self.regenerated = effects.regenerates;
        self.uninstalls = effects.uninstalls;
        self.recreates = effects.recreates;
        self.leaves = effects.leaves;
        self.restarts = effects.restarts;
        self.hooks = effects.hooks;
        self.warnings.extend(effects.warnings);
    }
}
