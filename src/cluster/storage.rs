//! The Secrets that hold Helm's records and our ledgers.

use std::sync::Arc;
use std::time::Instant;

use base64::prelude::*;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::record_index::RecordIndex;
use super::rehearsals::rehearse;
use super::{Api, ApiError, Failure, Kind, Retry, Scope, Selection, fields, off_thread};
use crate::manifest::{items, text};
use crate::release::{Ledger, Owner, Record, RecordStatus, ReleaseId, SECRET_LIMIT};

/// Names the owning resource on Helm's records, in case the ledger is lost. Its value is [`Owner::label`].
pub const OWNER_LABEL: &str = "evenkeel.dev/owner";
pub const PIN_TYPE: &str = "evenkeel.dev/pin";

/// A record's Secret, without its data.
#[derive(Clone, PartialEq)]
pub struct Head {
    pub revision: u32,
    pub status: RecordStatus,
    pub owner: Option<String>,
    pub written: Timestamp,
    pub(super) uid: Value,
    version: Value,
}

impl Head {
    pub(super) fn of(id: &ReleaseId, secret: &Value) -> Option<Self> {
        let metadata = &secret["metadata"];
        let times = fields::entries(secret).iter().map(|entry| &entry["time"]).chain([&metadata["creationTimestamp"]]);
        Some(Self {
            revision: id.revision_of(text(&metadata["name"]))?,
            status: RecordStatus::parse(text(&metadata["labels"]["status"])),
            owner: metadata["labels"][OWNER_LABEL].as_str().map(str::to_owned),
            written: times.filter_map(|time| text(time).parse().ok()).max().unwrap_or_default(),
            uid: metadata["uid"].clone(),
            version: metadata["resourceVersion"].clone(),
        })
    }
}

/// A release's Helm records, as its own identity may see them.
pub struct Records<'a>(pub &'a Scope);

impl Records<'_> {
    fn path(&self, revision: u32) -> String {
        Kind::secret().path(&self.0.id.namespace, &self.0.id.record_name(revision))
    }

    fn head(&self, secret: &Value) -> Result<Head, Failure> {
        Head::of(&self.0.id, secret).ok_or_else(|| Failure::passing("the server answered with another object"))
    }

    fn selection(&self) -> Selection {
        let id = &self.0.id;
        Selection::new(Kind::secret(), &id.namespace).labelled(format!("owner=helm,name={}", id.name)).metadata()
    }

    fn heads_of(&self, secrets: &[Value]) -> Vec<Head> {
        secrets.iter().filter_map(|secret| Head::of(&self.0.id, secret)).collect()
    }

    /// Wakes the release when someone else changes its records. Call it before reading them.
    ///
    /// The index is what the operator sees, so a release that acts as an account gets none.
    pub fn listen(&self) -> Option<Arc<RecordIndex>> {
        let (_, listener) = self.0.watching.as_ref()?;
        Some(listener.listen_for_records(&self.0.id)).filter(|_| self.0.api.account().is_none())
    }

    /// To answer this, the server may decode every Secret in the namespace.
    pub async fn heads(&self) -> Result<Vec<Head>, Failure> {
        Ok(self.heads_of(&self.0.api.list(&self.selection()).await?))
    }

    /// From the server's cache, and no older than the last write of `ledger`, which is a Secret too.
    pub async fn cached_heads(&self, ledger: Option<&LedgerSecret>) -> Result<Vec<Head>, Failure> {
        let since = ledger.and_then(|ledger| ledger.metadata["resourceVersion"].as_str()).unwrap_or("0");
        Ok(self.heads_of(items(&self.0.api.cached_metadata(&self.selection(), since).await?["items"])))
    }

    /// The record is None if it can't be decoded, or claims to be another.
    pub async fn read(&self, revision: u32) -> Result<Option<(Head, Option<Record>)>, Failure> {
        let Some(secret) = self.0.api.get(&self.path(revision)).await? else { return Ok(None) };
        let mut head = self.head(&secret)?;
        let decode = move || Record::decode(&BASE64_STANDARD.decode(text(&secret["data"]["release"])).ok()?);
        let record =
            off_thread(decode).await?.filter(|record| record.version == revision && record.name == self.0.id.name);
        // Helm finds records by the label and shows the field. Only both together say "deployed".
        if let Some(record) = record.as_ref().filter(|_| head.status == RecordStatus::Deployed) {
            head.status = record.info.status;
        }
        Ok(Some((head, record)))
    }

    /// Shows that the identity may write records, and that their namespace exists. Nothing is stored.
    pub async fn try_create(&self, revision: u32) -> Result<(), ApiError> {
        let secret = json!({"metadata": {"name": self.0.id.record_name(revision)}});
        let (api, collection) = (self.0.api.dry_run(), Kind::secret().collection(&self.0.id.namespace));
        rehearse(self.0, &collection, &secret, api.create(&collection, &secret)).await
    }

    /// None if the revision exists, which is Helm's lock.
    pub async fn create(&self, record: &Record, encoded: &str, owner: &Owner) -> Result<Option<Head>, Failure> {
        let id = &self.0.id;
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
            "metadata": {"name": id.record_name(record.version), "labels": {
                "owner": "helm", "name": id.name, "status": record.info.status, "version": record.version.to_string(),
                "createdAt": Timestamp::now().as_second().to_string(), OWNER_LABEL: owner.label(),
            }},
            "data": {"release": BASE64_STANDARD.encode(encoded)},
        });
        let sent = Instant::now();
        let head = match self.0.api.tersely().create(&Kind::secret().collection(&id.namespace), &secret).await {
            Err(error) if error.is_conflict() => return Ok(None),
            created => self.head(&created?)?,
        };
        self.listen().inspect(|index| index.note_created(sent, id, &head));
        Ok(Some(head))
    }

    /// Gives a record another status. One that can't be read gets only the label.
    pub async fn set_status(&self, head: &Head, record: Option<Record>, status: RecordStatus) -> Result<Head, Failure> {
        let labels = json!({"status": status, "modifiedAt": Timestamp::now().as_second().to_string()});
        let mut patch = json!({"metadata": {"resourceVersion": head.version, "labels": labels}});
        if let Some(mut record) = record {
            record.info.status = status;
            patch["data"] = json!({"release": BASE64_STANDARD.encode(encode(record).await?)});
        }
        self.merge(head, &patch).await
    }

    pub async fn set_owner(&self, head: &Head, owner: Option<&Owner>) -> Result<Head, Failure> {
        let patch = json!({"metadata": {"uid": head.uid, "labels": {OWNER_LABEL: owner.map(Owner::label)}}});
        self.merge(head, &patch).await
    }

    async fn merge(&self, head: &Head, patch: &Value) -> Result<Head, Failure> {
        self.head(&self.0.api.tersely().merge_built_in(&self.path(head.revision), patch).await?)
    }

    pub async fn delete(&self, head: &Head) -> Result<(), Failure> {
        Ok(self.0.api.delete(&self.path(head.revision), &json!({"metadata": {"uid": head.uid}})).await?)
    }
}

pub async fn encode(record: Record) -> Result<String, Failure> {
    off_thread(move || record.encode()).await?.map_err(|error| Failure::new("InternalError", Retry::Hopeless, error))
}

/// One release's ledger Secret. Every write is a compare-and-swap against what was last read or written.
pub struct LedgerSecret {
    api: Api,
    namespace: String,
    pub name: String,
    /// Null while the Secret doesn't exist.
    metadata: Value,
}

impl LedgerSecret {
    pub fn name_for(id: &ReleaseId) -> String {
        format!("evenkeel.pin.{}.{}", id.namespace, id.name)
    }

    /// `api` is the operator's own identity, and `namespace` its own namespace.
    pub async fn read(api: &Api, namespace: &str, id: &ReleaseId) -> Result<(Self, Option<Ledger>), Failure> {
        let name = Self::name_for(id);
        let secret = api.get(&Kind::secret().path(namespace, &name)).await?.unwrap_or_default();
        let metadata = secret["metadata"].clone();
        let stored = BASE64_STANDARD.decode(text(&secret["data"]["pin"])).unwrap_or_default();
        let ledger = off_thread(move || Ledger::decode(&stored)).await?;
        let ledger =
            ledger.map_err(|problem| Failure::stalled("UnknownFormat", format!("the Secret {name}: {problem}")))?;
        Ok((Self { api: api.tersely(), namespace: namespace.into(), name, metadata }, ledger))
    }

    pub async fn write(&mut self, ledger: &Ledger) -> Result<(), Failure> {
        let (kind, ledger) = (Kind::secret(), ledger.clone());
        let stored = off_thread(move || ledger.encode()).await?;
        let stored = stored.map_err(|error| Failure::new("InternalError", Retry::Hopeless, error))?;
        if stored.len() > SECRET_LIMIT {
            let message = format!("the pin takes {} bytes, and a Secret holds {SECRET_LIMIT} (1 MiB)", stored.len());
            return Err(Failure::stalled("LimitExceeded", message));
        }
        let mut secret = json!({"data": {"pin": BASE64_STANDARD.encode(stored)}});
        let mut written = if self.metadata.is_null() {
            secret["type"] = PIN_TYPE.into();
            secret["metadata"] = json!({"name": self.name, "labels": {"app.kubernetes.io/managed-by": "evenkeel"}});
            self.api.create(&kind.collection(&self.namespace), &secret).await
        } else {
            secret["metadata"] = json!({"resourceVersion": self.metadata["resourceVersion"]});
            self.api.merge_built_in(&kind.path(&self.namespace, &self.name), &secret).await
        }
        .map_err(|error| Failure::from(error).about("storing the pin"))?;
        self.metadata = written.get_mut("metadata").map(Value::take).unwrap_or_default();
        Ok(())
    }

    pub async fn delete(&mut self) -> Result<(), Failure> {
        if !self.metadata.is_null() {
            let path = Kind::secret().path(&self.namespace, &self.name);
            self.api.delete(&path, &json!({"metadata": self.metadata.take()})).await?;
        }
        Ok(())
    }
}
