//! The objects that a chart holds outside its manifest: under `crds/`, and as hooks.
//!
//! Helm marks neither as a release's. Without this knowledge, an object that moves out of the manifest would be pruned,
//! and one that moves into it would be taken for someone else's.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::OnceCell;

use super::{Object, Scope};
use crate::blocking::off_thread;
use crate::chart::Chart;
use crate::failure::Failure;
use crate::fields::ownership::{RELEASE_LABEL, RUN_ANNOTATION};
use crate::fields::{self, installs_charts};
use crate::manifest::{self, ObjectKey};
use crate::storage::Record;
use crate::yaml;

/// The objects in some files. A file that can't be parsed has never been applied, and is passed over.
pub fn parse(files: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<Value> {
    let documents = files.into_iter().filter_map(|file| yaml::decode(file.as_ref()).and_then(yaml::read_objects).ok());
    manifest::flatten(documents.flatten())
}

async fn keys(scope: &Scope, documents: &[Value]) -> Result<BTreeSet<ObjectKey>, Failure> {
    Ok(Object::keys(documents.iter(), &scope.target_namespace, &*scope.catalog().await?))
}

/// The objects of a record's hooks, for whichever event.
pub async fn hooks_of(scope: &Scope, record: &Arc<Record>) -> Result<BTreeSet<ObjectKey>, Failure> {
    let record = record.clone();
    keys(scope, &off_thread(move || parse(record.hooks.iter().map(|hook| &hook.manifest))).await?).await
}

/// The objects under `crds/` of a chart and of all its subcharts, whether or not they are enabled or installed.
pub async fn crds_of(scope: &Scope, chart: &Arc<Chart>) -> Result<BTreeSet<ObjectKey>, Failure> {
    let chart = chart.clone();
    keys(scope, &off_thread(move || parse(chart.every_crd_file().iter().map(|file| &file.data[..]))).await?).await
}

/// The objects under `crds/` of a record's chart. A record has no subcharts.
pub async fn recorded_crds_of(scope: &Scope, record: &Arc<Record>) -> Result<BTreeSet<ObjectKey>, Failure> {
    let record = record.clone();
    keys(scope, &off_thread(move || parse(record.crd_files())).await?).await
}

/// Whether a hook made this object, under Helm or under the operator.
pub fn is_made_by_hook(live: &Value) -> bool {
    ["helm.sh/hook", RUN_ANNOTATION].iter().any(|name| !live["metadata"]["annotations"][name].is_null())
}

/// Whether something that installs no charts, such as kubectl, has written what a CRD defines. A restore from backup,
/// which writes our label too, doesn't count.
pub fn has_other_author(live: &Value) -> bool {
    fields::entries(live).iter().filter(|entry| !installs_charts(entry)).any(|entry| {
        let set = &entry["fieldsV1"];
        ["f:names", "f:versions"].iter().any(|field| !set["f:spec"][field].is_null())
            && set["f:metadata"]["f:labels"][format!("f:{RELEASE_LABEL}")].is_null()
    })
}

/// Whether an object came from some chart, and doesn't say from which release's.
pub fn is_from_unknown_release(live: &Value) -> bool {
    live["metadata"]["labels"][RELEASE_LABEL].is_null()
        && fields::entries(live).iter().any(installs_charts)
        && !has_other_author(live)
}

/// What a release's earlier revisions held outside their manifests. It tells whose an object without our label is,
/// which Helm or an older operator made. The records are parsed only when that is asked.
pub struct EarlierRoles {
    records: Vec<Arc<Record>>,
    /// Whether the release has applied anything from `crds/`, perhaps a subchart's.
    has_applied_crds: bool,
    crds: OnceCell<Vec<Value>>,
    templated_crds: OnceCell<Vec<Value>>,
    hooks: OnceCell<BTreeSet<ObjectKey>>,
}

impl EarlierRoles {
    /// `records` are in the order of their revisions.
    pub fn new(records: Vec<Arc<Record>>, has_applied_crds: bool) -> Self {
        Self {
            records,
            has_applied_crds,
            crds: OnceCell::new(),
            templated_crds: OnceCell::new(),
            hooks: OnceCell::new(),
        }
    }

    /// The latest copy of an object that the records have under `crds/`.
    pub async fn under_crds(&self, key: &ObjectKey) -> Result<Option<&Value>, Failure> {
        let records = self.records.clone();
        let read =
            async || Ok::<_, Failure>(off_thread(move || parse(records.iter().flat_map(|r| r.crd_files()))).await?);
        Ok(latest(self.crds.get_or_try_init(read).await?, key))
    }

    /// As [`Self::under_crds`], or else the latest copy of a CRD in the records' manifests.
    pub async fn copy_of(&self, key: &ObjectKey) -> Result<Option<&Value>, Failure> {
        if let Some(copy) = self.under_crds(key).await? {
            return Ok(Some(copy));
        }
        let records = self.records.clone();
        let parse = move || {
            let objects = records.iter().flat_map(|record| record.objects().unwrap_or_default());
            objects.filter(|object| ObjectKey::of(object).is_crd()).collect()
        };
        Ok(latest(self.templated_crds.get_or_try_init(|| off_thread(parse)).await?, key))
    }

    pub async fn had_hook(&self, scope: &Scope, key: &ObjectKey) -> Result<bool, Failure> {
        let read = async || {
            let mut all = BTreeSet::new();
            for record in &self.records {
                all.extend(hooks_of(scope, record).await?);
            }
            Ok::<_, Failure>(all)
        };
        Ok(self.hooks.get_or_try_init(read).await?.contains(key))
    }

    /// Whether the release made this object, as a hook or from `crds/`.
    pub async fn made(&self, scope: &Scope, key: &ObjectKey, live: &Value) -> Result<bool, Failure> {
        let is_unlabelled = live["metadata"]["labels"][RELEASE_LABEL].is_null();
        if is_unlabelled && is_made_by_hook(live) && self.had_hook(scope, key).await? {
            return Ok(true);
        }
        let may_be_a_subcharts = self.has_applied_crds && key.is_crd() && !fields::ours(live).is_null();
        Ok(is_from_unknown_release(live) && (may_be_a_subcharts || self.under_crds(key).await?.is_some()))
    }
}

fn latest<'a>(copies: &'a [Value], key: &ObjectKey) -> Option<&'a Value> {
    copies.iter().rfind(|copy| {
        let own = ObjectKey::of(copy);
        own.is(&key.group, &key.kind) && own.name == key.name
    })
}
