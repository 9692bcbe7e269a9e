//! Whether something has changed that calls for a revision.
//!
//! By default a revision is due when the spec has changed, or when a render under the pinned circumstances no longer has the
//! pinned hash. Where [revisions follow inputs](Policy::follows_inputs), it is due when the chart's name or version, the
//! values or the patches have changed.

use super::gate::hold;
use super::writes::Rendered;
use super::{Change, Content, Facts, Findings, Need, State, Stored, Vouched, churn, rollout, testing, tries};
use crate::api::conventions::values_digest;
use crate::api::policy::{OnImmutable, Policy};
use crate::api::status::Cause;
use crate::storage::{Action, Entry, Hold, Inputs, Record, RenderSnapshot, Replacement, UninstallCause};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    Nothing,
    /// Nothing is looked for while the release is locked, or is being uninstalled.
    Busy,
    /// The newest record is what the inputs call for, and only the pin has to say so.
    Accept(Content),
    Due(Change),
    /// The change is made only if someone approves it. Either revisions follow inputs and only the output has changed, or the
    /// change may be one that a lost hold had undone, or it is a takeover that replaces Pods.
    Offered(Change),
}

impl Found {
    pub fn change(self) -> Option<Change> {
        match self {
            Self::Due(change) | Self::Offered(change) => Some(change),
            Self::Nothing | Self::Busy | Self::Accept(_) => None,
        }
    }
}

pub fn find(facts: &Facts, findings: &Findings, inputs: &Inputs) -> Result<Found, Need> {
    Search { facts, findings, inputs, stored: facts.stored, policy: facts.policy }.run()
}

/// Whether the deployed revision is of the present spec.
pub fn is_applied(facts: &Facts) -> bool {
    let pin = &facts.stored.pin;
    facts.stored.state() == State::Deployed
        && facts.spec.is_some_and(|is| is.spec == pin.inputs.spec && is.redeploy == pin.inputs.redeploy)
        && pin.progress.given_up.is_none()
}

/// What the pin is to say of the render of a record that is adopted. Where revisions follow inputs it names the record's
/// own, so that an upgrade follows if they differ from the present ones.
pub fn of_adopted(
    record: &Record,
    present: &Inputs,
    snapshot: RenderSnapshot,
    policy: &Policy,
    vouched: Vouched,
) -> Rendered {
    let mut inputs = present.clone();
    if policy.follows_inputs() {
        inputs = recorded_inputs(record, present);
        if vouched == Vouched::Record {
            inputs.spec = "of other patches".into();
        }
    }
    Rendered { inputs, snapshot }
}

fn recorded_inputs(record: &Record, present: &Inputs) -> Inputs {
    let chart = Inputs::named(&record.chart_field("name"), &record.chart_field("version"));
    Inputs { chart, values: values_digest(&record.config.clone().unwrap_or_default()), ..present.clone() }
}

fn revision(cause: Cause, content: Content) -> Found {
    Found::Due(Change::Revision(cause, content))
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    findings: &'a Findings,
    inputs: &'a Inputs,
    stored: &'a Stored,
    policy: &'a Policy,
}

impl Search<'_> {
    fn run(&self) -> Result<Found, Need> {
        let state = self.stored.state();
        if state == State::Locked || tries::uninstalling(self.facts, Some(self.inputs)).is_some() {
            return Ok(Found::Busy);
        }
        if self.facts.successor.is_some() {
            return Ok(Found::Due(Change::Replacement(UninstallCause::Moved)));
        }
        let exists = !matches!(state, State::Absent | State::Removed);
        if exists && tries::has_other_chart(self.facts, self.inputs) {
            return Ok(Found::Due(Change::Replacement(UninstallCause::OtherChart)));
        }
        if tries::force(self.facts).is_some() {
            return Ok(revision(if exists { Cause::Redeployed } else { Cause::Installed }, Content::Fresh));
        }
        let last = self.stored.last();
        if let Some((hold, last)) = self.stored.pin.hold.as_ref().zip(last) {
            return self.after_hold(hold, last);
        }
        if let Some(found) = self.when_anothers(state)? {
            return Ok(found);
        }
        let Some(last) = last else { return self.when_absent() };
        // An install that never got its record is still the install, whatever has changed since.
        let is_install = state == State::Unwritten && last.cause == Cause::Installed;
        let or_install = |cause| if is_install { Cause::Installed } else { cause };
        if let Some(cause) = self.input_change() {
            if self.is_back_at_rollback(state, last) {
                return Ok(Found::Accept(Content::Fresh));
            }
            return Ok(revision(or_install(cause), self.content_for(cause, last)?));
        }
        let found = match self.policy.follows_inputs() {
            true => self.output_beside_inputs(state, last)?,
            false => self.output_change()?.map(|cause| self.unless_deployed(or_install(cause))).transpose()?,
        };
        found.map_or_else(|| self.when_unchanged(state, last), Ok)
    }

    /// Whether revisions follow inputs, and those have gone back to what a remedy has rolled the release back to.
    fn is_back_at_rollback(&self, state: State, last: &Entry) -> bool {
        let is_rolled_back =
            self.policy.follows_inputs() && state == State::Deployed && last.action == Action::Rollback;
        let record = self.stored.newest_record().filter(|_| is_rolled_back);
        record.is_some_and(|record| recorded_inputs(record, self.inputs) == *self.inputs)
            && last.spec.as_ref() == Some(&self.inputs.spec)
    }

    /// The pin's render is of what the hold has undone, so only the held manifest can be compared with.
    fn after_hold(&self, hold: &Hold, last: &Entry) -> Result<Found, Need> {
        // Where revisions follow inputs, the record must name the chart's present version.
        let is_same = !self.policy.follows_inputs()
            && self.stored.state() == State::Deployed
            && self.stored.pin.inputs.redeploy == self.inputs.redeploy
            && self.resembles()?;
        let content = if is_same { Content::Revalued(last.revision) } else { Content::Fresh };
        Ok(revision(self.spec_change().unwrap_or(hold.undone), content))
    }

    /// What follows if someone else has made the newest record, or the last try. None if that changes nothing of what is due.
    fn when_anothers(&self, state: State) -> Result<Option<Found>, Need> {
        let follows_inputs = self.policy.follows_inputs();
        if tries::inherited_stall(self.facts, self.inputs).is_some() {
            return Ok(Some(Found::Nothing));
        }
        if state != State::Unpinned && (state != State::Foreign || !follows_inputs) {
            return Ok(None);
        }
        let deployed_hash = self.findings.deployed_hash.as_ref();
        let is_new = self.stored.newest().is_some_and(|head| self.stored.pin.entry(head.revision).is_none());
        let fits = |record: &Record| !follows_inputs || recorded_inputs(record, self.inputs) == *self.inputs;
        // The earlier controller's revision enters the pin before any upgrade, so that it is what a rollback goes to.
        let is_vouched = deployed_hash.is_some() && is_new && self.findings.vouched != Vouched::No;
        let is_fitting = self.stored.newest_record().is_some_and(|record| fits(record));
        if hold::may_be_lost(self.facts) && !(is_fitting && self.resembles()?) {
            return Ok(Some(Found::Offered(Change::Revision(Cause::Adopted, Content::Fresh))));
        }
        if is_vouched || is_fitting && self.stored.last().is_none() && self.resembles()? {
            return Ok(Some(Found::Accept(Content::Fresh)));
        }
        let is_repeated = self.stored.last().is_some_and(|last| deployed_hash == Some(&last.manifest_hash));
        if is_fitting && is_repeated && self.input_change().is_none() && self.output_change()?.is_none() {
            return Ok(Some(Found::Accept(Content::Pinned)));
        }
        Ok((state == State::Unpinned).then_some(revision(Cause::Adopted, Content::Fresh)))
    }

    /// After a remedy has uninstalled the release, the next install of the same inputs is a retry.
    /// What someone had to approve must also have the same output.
    fn when_absent(&self) -> Result<Found, Need> {
        let is_retry = self.stored.pin.tries.last.as_ref().is_some_and(|failed| failed.is_uninstalled)
            && self.stored.pin.inputs == *self.inputs
            && (!self.policy.upgrades.are_restricted() || self.output_change()?.is_none());
        if is_retry || tries::inherited_stall(self.facts, self.inputs).is_some() {
            return Ok(Found::Nothing);
        }
        Ok(revision(Cause::Installed, Content::Fresh))
    }

    fn when_unchanged(&self, state: State, last: &Entry) -> Result<Found, Need> {
        let pin = &self.stored.pin;
        let is_repeated = last.succeeded && self.findings.deployed_hash.as_ref() == Some(&last.manifest_hash);
        if state == State::Foreign && is_repeated && !self.policy.follows_inputs() {
            return Ok(Found::Accept(Content::Pinned));
        }
        let lacks_plan = pin.progress.replacements.values().any(|step| *step == Replacement::Unplanned);
        if lacks_plan && self.policy.on_immutable == OnImmutable::Recreate {
            return Ok(revision(last.cause, Content::Reseeded));
        }
        // The `crds/` that came with the newest revision have passed the gate with it.
        let digest = &self.findings.crds_digest;
        let may_change_crds = self.policy.upgrades.are_restricted()
            && !self.policy.follows_inputs()
            && self.stored.was_installed()
            && rollout::are_crds_due(pin, digest)
            && pin.admitted_crds != *digest;
        if may_change_crds && self.findings.do_crds_differ.ok_or(Need::CrdChanges)? {
            return Ok(Found::Due(Change::Crds));
        }
        Ok(Found::Nothing)
    }

    /// Whether the deployed record could have come from the present inputs.
    fn resembles(&self) -> Result<bool, Need> {
        Ok(self.findings.deployed_hash.is_some() && self.findings.resembles.ok_or(Need::Resemblance)?)
    }

    /// The change of an input that makes a revision whatever it does to the output.
    fn input_change(&self) -> Option<Cause> {
        let was = &self.stored.pin.inputs;
        if !self.policy.follows_inputs() {
            self.spec_change()
        } else if was.chart != self.inputs.chart {
            Some(Cause::ChartChanged)
        } else if was.values != self.inputs.values {
            Some(Cause::ValuesChanged)
        } else {
            (was.spec != self.inputs.spec).then_some(Cause::SpecChanged)
        }
    }

    fn spec_change(&self) -> Option<Cause> {
        let pinned = &self.stored.pin.inputs;
        // The same archive from another address, with the same values, is the same release.
        let was = self.verified_inputs();
        let has_only_moved = self.facts.is_remote && was.chart == self.inputs.chart && was.values == self.inputs.values;
        if pinned.spec != self.inputs.spec && !has_only_moved {
            return Some(Cause::SpecChanged);
        }
        (pinned.redeploy != self.inputs.redeploy).then_some(Cause::Redeployed)
    }

    /// The latest inputs that are known to render the pinned manifest.
    fn verified_inputs(&self) -> &Inputs {
        let pin = &self.stored.pin;
        self.facts.verified.and_then(|verified| verified.inputs_for(pin)).unwrap_or(&pin.inputs)
    }

    /// A change of the spec that changes no output keeps what the chart has generated. `redeploy` never does.
    fn content_for(&self, cause: Cause, last: &Entry) -> Result<Content, Need> {
        let pin = &self.stored.pin;
        let may_keep = cause == Cause::SpecChanged
            && !self.policy.follows_inputs()
            && pin.inputs.redeploy == self.inputs.redeploy
            && matches!(self.stored.state(), State::Deployed | State::Unfinished | State::Unwritten);
        if !may_keep || self.findings.pinned.as_ref().ok_or(Need::PinnedRender)?.hash.as_ref() != Some(&pin.render.hash)
        {
            return Ok(Content::Fresh);
        }
        // What an adopted manifest has generated came from no seed of ours.
        let is_adopted = pin.render.hash != last.manifest_hash && pin.progress.given_up.is_none();
        let is_copied = is_adopted
            && self.stored.intact(last.revision).is_some()
            && self.verified_inputs().chart == self.inputs.chart;
        Ok(if is_copied { Content::Revalued(last.revision) } else { Content::Reseeded })
    }

    /// The cause that is blamed if the pinned render differs from the pin, or fails.
    fn output_change(&self) -> Result<Option<Cause>, Need> {
        let pinned = self.findings.pinned.as_ref().ok_or(Need::PinnedRender)?;
        if pinned.hash.as_ref() == Some(&self.stored.pin.render.hash) {
            return Ok(None);
        }
        // Capabilities are tried first, because that test is certain. The chart or the values may have changed long
        // ago and to no effect.
        if pinned.have_capabilities_changed
            && self.findings.is_same_with_old_capabilities.ok_or(Need::RenderWithOldCapabilities)?
        {
            return Ok(Some(Cause::CapabilitiesChanged));
        }
        let was = self.verified_inputs();
        Ok(Some(if was.chart != self.inputs.chart {
            Cause::ChartChanged
        } else if was.values != self.inputs.values {
            Cause::ValuesChanged
        } else {
            Cause::LookupChanged
        }))
    }

    /// A revision, unless a true upgrade would give exactly what is deployed. That isn't tried while revisions loop.
    fn unless_deployed(&self, cause: Cause) -> Result<Found, Need> {
        let is_comparable = matches!(self.stored.state(), State::Deployed | State::Foreign)
            && churn::delay_of(&self.stored.pin, cause, self.facts.now).is_none();
        if let Some(deployed) = self.findings.deployed_hash.as_ref().filter(|_| is_comparable)
            && self.findings.fresh_hash.as_ref().ok_or(Need::FreshRender)? == deployed
        {
            return Ok(Found::Accept(Content::Fresh));
        }
        Ok(revision(cause, Content::Fresh))
    }

    /// Another output of the same inputs.
    fn offer(&self) -> Result<Option<Found>, Need> {
        // New content under a chart's old version is no change of these inputs, and can't be told from here.
        let has_lookups = self.findings.pinned.iter().any(|pinned| !pinned.changed_lookups.is_empty());
        let Some(cause) = self.output_change()?.filter(|cause| *cause != Cause::LookupChanged || has_lookups) else {
            return Ok(None);
        };
        let found = self.unless_deployed(cause)?;
        Ok(Some(found.change().map_or(found, Found::Offered)))
    }

    /// Where revisions follow inputs, another output is offered to a release at rest. It is due only in the place of a render
    /// that recovery would have to repeat, and no longer can.
    fn output_beside_inputs(&self, state: State, last: &Entry) -> Result<Option<Found>, Need> {
        let is_rolled_back = self.stored.pin.progress.given_up.is_some();
        if state == State::Deployed && !is_rolled_back {
            if last.unproven || testing::are_due(self.stored, self.policy) {
                return Ok(None);
            }
            // An offer that can't be rendered says nothing against the release that runs.
            let has_failed = self.findings.failure.as_ref().is_some_and(|failure| !failure.is_outage());
            return if has_failed { Ok(None) } else { self.offer() };
        }
        let is_repeated = match state {
            State::Unwritten => last.copy_of.is_none_or(|original| self.stored.intact(original).is_none()),
            State::Unfinished if last.copy_of.is_none() => false,
            _ => self.policy.upgrades.are_restricted(),
        };
        let Some(cause) = (if is_repeated { self.output_change()? } else { None }) else { return Ok(None) };
        Ok(Some(revision(if state == State::Unwritten { last.cause } else { cause }, Content::Fresh)))
    }
}
