//! The Secrets that hold Helm's records.

use std::collections::BTreeMap;

use base64::prelude::*;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::record::{Record, RecordStatus};
use crate::api::{Owner, ReleaseId};
use crate::blocking::off_thread;
use crate::cluster::{Api, ApiError, Kind, Selection};
use crate::failure::Failure;
use crate::fields;
use crate::manifest::text;

/// Names the owning resource on Helm's records, in case the pin is lost. Its value is [`Owner::label`].
pub const OWNER_LABEL: &str = "evenkeel.dev/owner";

/// The labels that Helm and the operator put on a record. Any other is the user's.
const SYSTEM_LABELS: [&str; 7] = ["owner", "name", "status", "version", "createdAt", "modifiedAt", OWNER_LABEL];

/// How many releases of one name are read in a search of other namespaces.
const NAMESAKES_READ: usize = 20;

/// The metadata of a record's Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub revision: u32,
    pub status: RecordStatus,
    pub owner: Option<String>,
    /// The user's labels, as from `helm --labels`.
    pub labels: Vec<(String, String)>,
    pub written: Timestamp,
    pub uid: Value,
    pub version: Value,
}

impl Head {
    /// The head of a record that exists only in memory.
    pub fn of_unstored(record: &Record, owner: &Owner, written: Timestamp) -> Self {
        Self {
            revision: record.version,
            status: record.info.status,
            owner: Some(owner.label()),
            labels: Vec::new(),
            written,
            uid: Value::Null,
            version: Value::Null,
        }
    }

    fn of(id: &ReleaseId, secret: &Value) -> Option<Self> {
        let metadata = &secret["metadata"];
        let times = fields::entries(secret).iter().map(|entry| &entry["time"]).chain([&metadata["creationTimestamp"]]);
        let labels = metadata["labels"].as_object().into_iter().flatten();
        let labels = labels.filter(|(name, _)| !SYSTEM_LABELS.contains(&name.as_str()));
        Some(Self {
            revision: id.revision_of(text(&metadata["name"]))?,
            status: RecordStatus::parse(text(&metadata["labels"]["status"])),
            owner: metadata["labels"][OWNER_LABEL].as_str().map(str::to_owned),
            labels: labels.map(|(name, value)| (name.clone(), text(value).into())).collect(),
            written: times.filter_map(|time| text(time).parse().ok()).max().unwrap_or_default(),
            uid: metadata["uid"].clone(),
            version: metadata["resourceVersion"].clone(),
        })
    }
}

/// How a search for another release's records has ended.
#[derive(PartialEq)]
pub enum Search {
    /// They are in this namespace.
    Found(String),
    Nowhere,
    /// None was found, but the identity may not list them, or some could not be read.
    Incomplete,
}

/// A release's Helm records, as its own identity may see them.
pub struct Records<'a> {
    pub api: &'a Api,
    pub id: &'a ReleaseId,
}

impl Records<'_> {
    fn path(&self, revision: u32) -> String {
        Kind::secret().path(&self.id.namespace, &self.id.record_name(revision))
    }

    fn head(&self, secret: &Value) -> Result<Head, Failure> {
        Head::of(self.id, secret).ok_or_else(|| Failure::transient("the server answered with another object"))
    }

    fn selection(&self) -> Selection {
        let id = &self.id;
        Selection::new(Kind::secret(), &id.namespace).labelled(format!("owner=helm,name={}", id.name)).metadata()
    }

    fn heads_of(&self, secrets: &[Value]) -> Vec<Head> {
        secrets.iter().filter_map(|secret| Head::of(self.id, secret)).collect()
    }

    /// Lists the records' metadata. To answer this, the server may decode every Secret in the namespace.
    pub async fn heads(&self) -> Result<Vec<Head>, Failure> {
        Ok(self.heads_of(&self.api.list(&self.selection()).await?))
    }

    /// As [`Self::heads`], but from the server's cache. The answer is no older than the Secret with this resource version.
    pub async fn cached_heads(&self, not_older_than: &str) -> Result<Vec<Head>, Failure> {
        // That Secret is the pin, and its version means nothing in another cluster.
        if self.id.cluster.is_some() {
            return self.heads().await;
        }
        Ok(self.heads_of(&self.api.cached_metadata(&self.selection(), not_older_than).await?))
    }

    /// Reads one revision. Its record is None if it can't be decoded, or names another release or revision.
    pub async fn read(&self, revision: u32) -> Result<Option<(Head, Option<Record>)>, Failure> {
        let Some(secret) = self.api.get(&self.path(revision)).await? else { return Ok(None) };
        let mut head = self.head(&secret)?;
        let decode =
            move || Record::decode(&BASE64_STANDARD.decode(text(&secret["data"]["release"])).unwrap_or_default());
        let record =
            off_thread(decode).await??.filter(|record| record.version == revision && record.name == self.id.name);
        // Helm finds records by their status label and shows their status field, so both must say "deployed".
        if let Some(record) = record.as_ref().filter(|_| head.status == RecordStatus::Deployed) {
            head.status = record.info.status;
        }
        Ok(Some((head, record)))
    }

    /// Looks for the records of an installed release that has this name and target namespace, and another storage
    /// namespace. `within` is the namespace to search, or empty for all.
    pub async fn search_for_namesake(&self, within: &str, target_namespace: &str) -> Result<Search, Failure> {
        let secrets = match self.api.list(&Selection { namespace: within.into(), ..self.selection() }).await {
            Err(error) if error.lacks_right() => return Ok(Search::Incomplete),
            listed => listed?,
        };
        let mut heads = Vec::from_iter(
            secrets
                .iter()
                .filter_map(|secret| Some((text(&secret["metadata"]["namespace"]), Head::of(self.id, secret)?))),
        );
        heads.sort_by_key(|(_, head)| head.revision);
        let mut newest = BTreeMap::from_iter(heads);
        newest.retain(|namespace, head| *namespace != self.id.namespace && head.status != RecordStatus::Uninstalled);
        // The records are most likely in the target namespace, so that one is read whatever the limit.
        let likeliest = newest.remove_entry(target_namespace);
        let mut is_complete = newest.len() <= NAMESAKES_READ;
        for (namespace, head) in likeliest.into_iter().chain(newest.into_iter().take(NAMESAKES_READ)) {
            let id = ReleaseId { namespace: namespace.into(), ..self.id.clone() };
            match (Records { api: self.api, id: &id }).read(head.revision).await {
                Ok(Some((_, Some(record)))) if record.namespace == target_namespace => {
                    return Ok(Search::Found(id.namespace));
                }
                Ok(Some((_, Some(_)))) => {}
                Ok(_) => is_complete = false,
                Err(failure) if failure.is_outage() => return Err(failure),
                Err(_) => is_complete = false,
            }
        }
        Ok(if is_complete { Search::Nowhere } else { Search::Incomplete })
    }

    /// Returns None if the revision exists already. Helm relies on the same refusal as its lock. As in Helm, the user's
    /// labels are copied from the `previous` record.
    pub async fn create(
        &self,
        record: &Record,
        encoded: &str,
        owner: Option<&Owner>,
        previous: Option<&Head>,
    ) -> Result<Option<Head>, Failure> {
        let id = &self.id;
        let mut secret = json!({
            "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
            "metadata": {"name": id.record_name(record.version), "labels": {
                "owner": "helm", "name": id.name, "status": record.info.status, "version": record.version.to_string(),
                "createdAt": Timestamp::now().as_second().to_string(),
            }},
            "data": {"release": BASE64_STANDARD.encode(encoded)},
        });
        if let Some(owner) = owner {
            secret["metadata"]["labels"][OWNER_LABEL] = owner.label().into();
        }
        for (name, value) in previous.iter().flat_map(|head| &head.labels) {
            secret["metadata"]["labels"][name] = value.as_str().into();
        }
        match self.api.tersely().create(&Kind::secret().collection(&id.namespace), &secret).await {
            Err(error) if error.is_conflict() => Ok(None),
            created => self.head(&created?).map(Some),
        }
    }

    /// Stores a copy of a record as one of the plain Helm release `other`, in whose namespace it then is. Returns false, and
    /// changes nothing, if `other` has a different record of that revision.
    pub async fn copy(&self, record: &Record, head: &Head, other: &ReleaseId) -> Result<bool, Failure> {
        let mut copy = record.clone();
        copy.namespace.clone_from(&other.namespace);
        let encoded = off_thread(move || copy.encode()).await?.map_err(Failure::internal)?;
        let theirs = Records { api: self.api, id: other };
        if theirs.create(record, &encoded, None, Some(head)).await?.is_some() {
            return Ok(true);
        }
        let found = theirs.read(record.version).await?.and_then(|(_, found)| found);
        Ok(found.is_some_and(|found| found.manifest == record.manifest && json!(found.info) == json!(record.info)))
    }

    /// Has the server try to create a record, and store nothing. This shows whether the identity may write records,
    /// and whether their namespace exists.
    pub async fn try_create(&self, revision: u32) -> Result<(), ApiError> {
        let secret = json!({"metadata": {"name": self.id.record_name(revision)}});
        self.api.dry_run().create(&Kind::secret().collection(&self.id.namespace), &secret).await.map(drop)
    }

    /// Gives a record another status. Without `record`, only the Secret's label changes.
    pub async fn set_status(&self, head: &Head, record: Option<Record>, status: RecordStatus) -> Result<Head, Failure> {
        let labels = json!({"status": status, "modifiedAt": Timestamp::now().as_second().to_string()});
        let mut patch = json!({"metadata": {"resourceVersion": head.version, "labels": labels}});
        if let Some(mut record) = record {
            record.info.status = status;
            let encode = move || match record.encode() {
                Ok(encoded) if encoded.len() > super::SECRET_LIMIT => {
                    record.forget_outputs();
                    record.encode()
                }
                other => other,
            };
            let encoded = off_thread(encode).await?.map_err(Failure::internal)?;
            patch["data"] = json!({"release": BASE64_STANDARD.encode(encoded)});
        }
        self.merge(head, &patch).await
    }

    pub async fn set_owner(&self, head: &Head, owner: Option<&Owner>) -> Result<Head, Failure> {
        let patch = json!({"metadata": {"uid": head.uid, "labels": {OWNER_LABEL: owner.map(Owner::label)}}});
        self.merge(head, &patch).await
    }

    async fn merge(&self, head: &Head, patch: &Value) -> Result<Head, Failure> {
        self.head(&self.api.tersely().merge_built_in(&self.path(head.revision), patch).await?)
    }

    pub async fn delete(&self, head: &Head) -> Result<(), Failure> {
        Ok(self.api.delete(&self.path(head.revision), &json!({"metadata": {"uid": head.uid}})).await?)
    }
}
