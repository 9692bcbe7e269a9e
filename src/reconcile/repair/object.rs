//! One deployed object: whether it has drifted, and putting it back.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde_json::Value;
use tokio::time::Instant;

use crate::api::policy::DriftMode;
use crate::cluster::Kind;
use crate::cluster::events::Severity;
use crate::failure::Failure;
use crate::fields::drift::{self, Difference};
use crate::fields::lasting::Lasting;
use crate::fields::{self, Managed, Path, ceded, fingerprint, repeats};
use crate::generated::ReadBackKeys;
use crate::manifest::{ObjectKey, is_being_deleted, items};
use crate::message::{ValueFree, value_free};
use crate::objects::apply::{self, Applied, ApplyRequest, Outdated};
use crate::objects::{Completion, Object, owner};
use crate::plan::backoff::Backoff;
use crate::plan::fights::Fights;
use crate::plan::repair::{self, WhenPresent};
use crate::reconcile::{Release, explain};

const UNKNOWN_MANAGER: &str = "an unknown manager";
/// A fight over our label and our entries in `managedFields` is filed under this path.
const MARKS: &str = "/metadata/managedFields";
/// A fight over an object's existence is filed under this path.
const WHOLE: &str = "";

/// One object to check.
pub(super) struct Check<'a> {
    pub object: &'a Object,
    pub kind: &'a Kind,
    pub siblings: &'a [Object],
    /// Whether an unfinished revision may or may not have changed this object, so that only its absence is put right.
    pub is_changing: bool,
    /// When the revision that `object` is from began.
    pub since: Timestamp,
    pub read_back: Option<ReadBackKeys<'a>>,
}

impl Check<'_> {
    fn request(&self) -> ApplyRequest<'_> {
        let plain = ApplyRequest::new(self.object, self.siblings);
        ApplyRequest { unchanged: true, is_repair: true, read_back: self.read_back, ..plain }
    }
}

/// The result of checking an object.
#[derive(Clone, Default)]
pub struct Checked {
    pub(super) seen: SeenAs,
    /// Whether the result may change although the object doesn't.
    pub(super) recheck: bool,
    pub(super) may_be_absent: bool,
    /// Drift that is only reported, or that couldn't be repaired.
    pub(super) drift: Option<Drift>,
    /// The entries that someone has added to a webhook's selector.
    pub(super) shared: Option<String>,
    /// The gap before a refused repair is tried again.
    pub(super) backoff: Option<Backoff>,
}

/// Drift in words.
#[derive(Clone)]
pub(super) struct Drift {
    /// The text for status, which may quote values.
    pub message: String,
    pub value_free: ValueFree,
}

impl Drift {
    /// The drift of an object that the server has refused to put right.
    pub fn unrepairable(release: &Release<'_>, failure: &Failure) -> Self {
        Self {
            message: release.scrub(&format!("can't be repaired: {}", failure.message)),
            value_free: release.scrub_names(&value_free!("can't be repaired: {}", failure.value_free())),
        }
    }

    fn and(self, other: Self) -> Self {
        let value_free = value_free!("{}; {}", self.value_free, other.value_free);
        Self { message: format!("{}; {}", self.message, other.message), value_free }
    }
}

impl From<ValueFree> for Drift {
    fn from(value_free: ValueFree) -> Self {
        Self { message: value_free.to_string(), value_free }
    }
}

/// What an object was at its last check.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum SeenAs {
    #[default]
    Unchecked,
    Absent,
    Fingerprint(u64),
}

impl SeenAs {
    pub fn of(fingerprint: Option<u64>) -> Self {
        fingerprint.map_or(Self::Absent, Self::Fingerprint)
    }
}

impl Checked {
    /// The result for an object that is as it should be.
    pub fn as_wanted(object: &Object, live: &Value) -> Self {
        let shared = ceded::webhook_selectors(&object.key, &object.body).into_iter().find_map(|path| {
            let count = |object| path.get(object).map_or(0, |list| items(list).len());
            // Once we have changed our own entries, the server no longer knows who added the rest.
            let others = fields::last_writer(live, &path).unwrap_or("another manager");
            (count(live) > count(&object.body)).then(|| format!("{} {path} has entries from {others}", object.key))
        });
        // Replicas that an autoscaler has set become drift if the autoscaler is deleted.
        let replicas = &object.body["spec"]["replicas"];
        let recheck = !replicas.is_null() && *replicas != live["spec"]["replicas"];
        Self { seen: SeenAs::Fingerprint(fingerprint(live)), recheck, shared, ..Self::default() }
    }

    pub(super) fn unrepaired(live: Option<&Value>, drift: Option<Drift>) -> Self {
        Self { seen: SeenAs::of(live.map(fingerprint)), recheck: true, drift, ..Self::default() }
    }

    /// The result for an object whose kind discovery doesn't list. `is_gone` says that discovery is sure of that.
    pub(super) fn unserved(key: &ObjectKey, fingerprint: Option<u64>, is_gone: bool) -> Self {
        let drift = is_gone.then(|| value_free!("{}: the cluster no longer serves its kind", key).into());
        Self { seen: SeenAs::of(fingerprint), recheck: true, may_be_absent: !is_gone, drift, ..Self::default() }
    }
}

pub(super) struct Checker<'a> {
    pub release: &'a Release<'a>,
    pub fights: &'a mut Fights,
    pub put_back: &'a mut HashSet<ObjectKey>,
}

impl Checker<'_> {
    pub async fn check(&mut self, check: &Check<'_>, live: Option<&Value>) -> Result<Checked, Failure> {
        match live {
            None => self.check_absent(check).await,
            Some(live) if is_being_deleted(live) => Ok(Checked::as_wanted(check.object, live)),
            Some(live) => {
                let mut checked = self.check_present(check, live).await?;
                let (Object { key, body }, scope) = (check.object, &self.release.scope);
                let mode = repair::when_present(check.object, live, check.is_changing, &scope.id, &scope.policy).mode;
                let lasting = Lasting::unless_ceded(key, body, live, &scope.policy.drift);
                if let Some(lasting) = lasting.filter(|_| mode != DriftMode::Disabled) {
                    let named = value_free!("{} {} differs, and can't be put back", key, lasting.path());
                    let message = self.release.scrub(&lasting.describe(key, live));
                    let drift = Drift { message, value_free: self.release.scrub_names(&named) };
                    checked.drift = checked.drift.take().into_iter().chain([drift]).reduce(Drift::and);
                }
                Ok(checked)
            }
        }
    }

    async fn check_absent(&mut self, check: &Check<'_>) -> Result<Checked, Failure> {
        let (scope, key) = (&self.release.scope, &check.object.key);
        let mode =
            repair::when_absent(check.object, scope.tracked().and_then(|tracked| tracked.seen(key)), &scope.policy);
        self.fights.observe(key, if mode == Some(DriftMode::Repair) { &[WHOLE] } else { &[] });
        match mode {
            None | Some(DriftMode::Disabled) => {
                Ok(Checked { seen: SeenAs::Absent, may_be_absent: mode.is_none(), ..Checked::default() })
            }
            Some(DriftMode::Report) => Ok(Checked::unrepaired(
                None,
                Some(self.release.scrub_names(&value_free!("{} was deleted", key)).into()),
            )),
            Some(DriftMode::Repair) if !self.fights.may_repair(key, WHOLE, UNKNOWN_MANAGER, Instant::now()) => {
                Ok(Checked::unrepaired(None, None))
            }
            Some(DriftMode::Repair) => {
                self.repair(
                    check.request(),
                    &[Path::default()],
                    value_free!("{} was deleted, and is created again", key),
                )
                .await
            }
        }
    }

    async fn check_present(&mut self, check: &Check<'_>, live: &Value) -> Result<Checked, Failure> {
        let (release, object, now) = (self.release, check.object, Instant::now());
        let (scope, key) = (&release.scope, &object.key);
        if owner::is_shared(scope, check.kind, key, live).await? {
            return Ok(Checked::as_wanted(object, live));
        }
        let WhenPresent { mode, needs_takeover } =
            repair::when_present(object, live, check.is_changing, &scope.id, &scope.policy);
        if mode == DriftMode::Repair
            && scope.managers().override_any_of(live)
            && self.fights.may_repair(key, MARKS, UNKNOWN_MANAGER, now)
        {
            self.fights.repaired(key, MARKS, now);
            return self.repair(check.request(), &[], value_free!("{} had fields of an overridden manager", key)).await;
        }
        let taken = if needs_takeover { self.take_over(check, live).await? } else { None };
        let live = taken.as_ref().unwrap_or(live);
        let differences = if mode == DriftMode::Disabled { Vec::new() } else { self.differences(check, live).await? };
        let paths: Vec<String> = differences.iter().map(|difference| difference.path.to_string()).collect();
        paths.iter().for_each(|path| release.scrubber.lock().learn_name(path.clone()));
        let disputed = paths.iter().map(String::as_str).filter(|_| mode == DriftMode::Repair);
        self.fights.observe(key, &Vec::from_iter(disputed.chain(needs_takeover.then_some(MARKS))));
        if differences.is_empty() {
            let checked = Checked::as_wanted(object, live);
            return Ok(Checked { recheck: checked.recheck || needs_takeover && taken.is_none(), ..checked });
        }
        if mode == DriftMode::Report {
            let fields = explain::paths(release, &differences);
            let drift = value_free!("{} differs in {}{}", key, fields, changed_by(live, &differences));
            return Ok(Checked::unrepaired(Some(live), Some(release.scrub_names(&drift).into())));
        }
        let (due, contested): (Vec<_>, Vec<_>) = differences.into_iter().partition(|Difference { path, .. }| {
            let rival = release.scrub(fields::last_writer(live, path).unwrap_or(UNKNOWN_MANAGER));
            self.fights.may_repair(key, &explain::path(release, path), &rival, now)
        });
        if due.is_empty() {
            return Ok(Checked::unrepaired(Some(live), None));
        }
        let request =
            ApplyRequest { contested: contested.into_iter().map(|field| field.path).collect(), ..check.request() };
        let message = value_free!("{} {}{}", key, explain::paths(release, &due), changed_by(live, &due));
        self.repair(request, &Vec::from_iter(due.into_iter().map(|field| field.path)), message).await
    }

    /// Labels an object and takes over Helm's fields in it. Returns None while that is contested.
    async fn take_over(&mut self, check: &Check<'_>, live: &Value) -> Result<Option<Value>, Failure> {
        let (scope, key, now) = (&self.release.scope, &check.object.key, Instant::now());
        if !self.fights.may_repair(key, MARKS, UNKNOWN_MANAGER, now) {
            return Ok(None);
        }
        let taken =
            apply::take_over(scope, check.kind, key, live).await.map_err(|error| Failure::from(error).about(key))?;
        self.fights.repaired(key, MARKS, now);
        Ok(Some(taken))
    }

    /// The fields that an apply would put back. The server is asked only about an object that looks changed.
    async fn differences(&self, check: &Check<'_>, live: &Value) -> Result<Vec<Difference>, Failure> {
        let (scope, key) = (&self.release.scope, &check.object.key);
        let body = check.request().wanted(scope, Some(live)).await?.body;
        if !drift::is_suspect(&body, live) {
            return Ok(Vec::new());
        }
        let mut differences = match scope
            .api
            .dry_run()
            .apply(&check.kind.path_of(key), &repeats::without(&body))
            .await
            .map_err(Failure::from)
        {
            Ok(applied) => drift::differences(&body, live, &applied),
            Err(failure) if failure.is_outage() => return Err(failure.about(key)),
            Err(_) => drift::taken(&body, live),
        };
        // Admission may change an object only as it is created, and the dry run of an update doesn't repeat that.
        if fields::as_we_created_it(live).is_some_and(|created| created.as_second() >= check.since.as_second()) {
            differences.retain(|difference| difference.path.managed_by(fields::ours(live)) != Managed::Whole);
        }
        Ok(differences)
    }

    async fn repair(
        &mut self,
        request: ApplyRequest<'_>,
        fields: &[Path],
        message: ValueFree,
    ) -> Result<Checked, Failure> {
        let key = &request.object.key;
        let live = match apply::apply(&self.release.scope, &request).await? {
            Applied::Live(live) | Applied::Drifted(live) => live,
            Applied::Outdated(outdated) => self.replace(&request, &outdated).await?,
        };
        fields.iter().for_each(|field| self.fights.repaired(key, &explain::path(self.release, field), Instant::now()));
        self.release.context.metrics.repairs.inc();
        self.release.emit(Severity::Normal, "DriftRepaired", message).await;
        let checked = Checked::as_wanted(request.object, &live);
        Ok(Checked { recheck: checked.recheck || !request.contested.is_empty(), ..checked })
    }

    /// Replaces an object that someone has made again with another immutable field.
    async fn replace(&mut self, request: &ApplyRequest<'_>, old: &Outdated) -> Result<Value, Failure> {
        let key = &request.object.key;
        let scope = &self.release.scope.deleting([key.clone()]);
        if self.put_back.contains(key) {
            return Err(old.stays(request));
        }
        old.check(scope, request).await?;
        if old.delete(scope, request).await? != Completion::Done {
            return Err(Failure::transient(format!("{key} is being replaced")));
        }
        let created = apply::create_successor(scope, request).await;
        if created.as_ref().is_err_and(|failure| !failure.is_outage()) {
            self.put_back.insert(key.clone());
            old.put_back(scope).await?;
        }
        created
    }
}

fn changed_by(live: &Value, differences: &[Difference]) -> ValueFree {
    let writers = BTreeSet::from_iter(differences.iter().filter_map(|field| fields::last_writer(live, &field.path)));
    let writers = if writers.is_empty() { vec![UNKNOWN_MANAGER] } else { Vec::from_iter(writers) };
    value_free!(" (changed by {})", ValueFree::vouched(writers.join(", ")))
}
