//! Stored states for the tests. A manifest is any short text, which also stands for its own hash.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use crate::api::Owner;
use crate::api::policy::Policy;
use crate::api::status::Cause;
use crate::failure::{Failure, Reason};
use crate::plan::writes::{Described, Rendered, Revision};
use crate::plan::{Content, Facts, Findings, Need, PinnedRender, SpecDigests, Step, Stored, Unready, decide};
use crate::storage::RecordStatus::{self, Deployed, Failed, Superseded};
use crate::storage::{Action, Entry, Head, Inputs, Pin, Planned, Record, Secrecy};

pub const NOW: Timestamp = Timestamp::UNIX_EPOCH;

pub fn empty_pin() -> Pin {
    let [group, kind, namespace, name] = ["example.com", "Example", "shop", "web"].map(String::from);
    Pin::new(Owner { group, kind, namespace, name }, String::new())
}

pub fn record(revision: u32, manifest: &str) -> Record {
    let record =
        json!({"name": "web", "version": revision, "info": {"status": "unknown"}, "chart": {}, "manifest": manifest});
    serde_json::from_str(&record.to_string()).unwrap()
}

pub fn add_record(stored: &mut Stored, record: Arc<Record>, status: RecordStatus, written: Timestamp) {
    let revision = record.version;
    stored.heads.insert(
        revision,
        Head { revision, status, owner: None, labels: Vec::new(), written, uid: json!(""), version: json!("") },
    );
    stored.records.insert(revision, record.into());
}

pub fn described(manifest: &str) -> Described {
    let (chart_version, summary) = Default::default();
    Described {
        generation: 1,
        manifest_hash: manifest.into(),
        chart_version,
        secrecy: Secrecy::Nothing,
        summary,
        provenance: Default::default(),
    }
}

pub static POLICY: LazyLock<Policy> = LazyLock::new(Policy::default);
pub const IDLE: Duration = Duration::from_secs(100);

pub fn entry(revision: u32, cause: Cause, action: Action, manifest: &str) -> Entry {
    Entry {
        provenance: Default::default(),
        revision,
        cause,
        action,
        generation: 1,
        manifest_hash: manifest.into(),
        record_digest: record(revision, manifest).digest(),
        chart_version: String::new(),
        at: NOW,
        summary: String::new(),
        secrecy: Secrecy::Nothing,
        copy_of: None,
        succeeded: false,
        unproven: false,
        failure: None,
        has_unvouched_hooks: false,
        spec: None,
    }
}

/// Revision 1 of the manifest "one" has succeeded, and revision 2 is of "two".
pub fn upgraded(succeeded: bool) -> Pin {
    let mut pin = empty_pin();
    pin.render.hash = "two".into();
    pin.entries = vec![
        Entry { succeeded: true, ..entry(1, Cause::Installed, Action::Install, "one") },
        Entry { succeeded, ..entry(2, Cause::SpecChanged, Action::Upgrade, "two") },
    ];
    pin
}

pub fn with<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

pub fn failed() -> Pin {
    with(upgraded(false), |pin| pin.progress.failure = Some(Default::default()))
}

pub fn stored(pin: &Pin, records: &[(u32, RecordStatus, &str)]) -> Stored {
    let mut stored = Stored::without_records(pin.clone());
    for (revision, status, manifest) in records {
        add_record(&mut stored, Arc::new(record(*revision, manifest)), *status, NOW - IDLE);
    }
    stored
}

pub fn deployed(pin: &Pin) -> Stored {
    stored(pin, &[(1, Superseded, "one"), (2, Deployed, "two")])
}

pub fn unfinished(pin: &Pin) -> Stored {
    stored(pin, &[(1, Deployed, "one"), (2, Failed, "two")])
}

pub fn facts(stored: &Stored) -> Facts<'_> {
    Facts { generation: 1, spec: spec(""), is_ready: false, ..Facts::new(NOW, stored, &POLICY) }
}

/// The inputs are as the pin has them, nothing is rendered yet, and there are no dependencies.
pub fn fetched(stored: &Stored) -> Findings {
    let newest = stored.newest().filter(|head| head.status == Deployed).and(stored.newest_record());
    Findings {
        inputs: Some(Ok(Inputs::default())),
        deployed_hash: newest.map(|record| record.manifest.to_string()),
        dependencies: Some(Unready::default()),
        changes: Some(planned("changes")),
        ..Findings::default()
    }
}

/// As [`fetched`], and the pinned render has this hash.
pub fn rendered(stored: &Stored, hash: &str) -> Findings {
    Findings { pinned: Some(PinnedRender { hash: Some(hash.into()), ..PinnedRender::default() }), ..fetched(stored) }
}

pub fn unchanged(stored: &Stored) -> Findings {
    rendered(stored, &stored.pin.render.hash)
}

pub fn changing(findings: Findings, change: impl FnOnce(&mut Inputs)) -> Findings {
    Findings { inputs: Some(Ok(with(Inputs::default(), change))), ..findings }
}

pub fn revise(cause: Cause) -> Result<Step, Need> {
    Ok(Step::Revise(cause, Content::Fresh))
}

pub fn revision(cause: Cause, content: Content, record: Record, render: Option<Rendered>) -> Revision {
    let described = described(&record.manifest);
    Revision {
        cause,
        content,
        record: Arc::new(record),
        encoded: String::new(),
        described,
        objects: [].into(),
        absent: [].into(),
        adopted: None,
        render,
    }
}

pub fn planned(changes: &str) -> Planned {
    Planned {
        id: String::new(),
        changes: changes.into(),
        seed: [0; 32],
        clock: NOW,
        memo: [].into(),
        proven_by: [].into(),
    }
}

pub fn spec(digest: &str) -> Option<SpecDigests<'_>> {
    Some(SpecDigests { spec: digest, redeploy: "" })
}

pub fn without_chart() -> Findings {
    Findings { inputs: Some(Err(Failure::new(Reason::ChartNotFound, "gone"))), ..Findings::default() }
}

pub fn step(facts: &Facts, findings: &Findings) -> Result<Step, Need> {
    decide(facts, findings).map(|decision| decision.step)
}
