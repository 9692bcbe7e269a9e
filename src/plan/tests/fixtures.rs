//! Stored states for the tests. A manifest is any short text, which also stands for its own hash.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;

use crate::api::Owner;
use crate::plan::Stored;
use crate::plan::writes::Described;
use crate::storage::{Head, Pin, Record, RecordStatus, Secrecy};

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
    Described { generation: 1, manifest_hash: manifest.into(), chart_version, secrecy: Secrecy::Nothing, summary }
}
