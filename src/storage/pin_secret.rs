//! The Secrets that hold the pins, in the operator's own namespace.

use base64::prelude::*;
use serde_json::{Value, json};

use super::SECRET_LIMIT;
use super::pin::Pin;
use crate::api::ReleaseId;
use crate::blocking::off_thread;
use crate::cluster::{Api, Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::text;

pub const PIN_TYPE: &str = "evenkeel.dev/pin";

/// Where the pins are kept.
#[derive(Clone)]
pub struct Pins {
    /// The operator's own identity.
    pub api: Api,
    pub namespace: String,
}

impl Pins {
    pub fn name_for(id: &ReleaseId) -> String {
        // No namespace has a dot in its name, so no local release's pin begins like a remote one's.
        let prefix = id.cluster.as_ref().map_or("pin".into(), |cluster| format!("remote-pin.{cluster}"));
        format!("evenkeel.{prefix}.{}.{}", id.namespace, id.name)
    }

    /// The release in the operator's own cluster that a pin's name stands for.
    pub fn release_of(name: &str) -> Option<ReleaseId> {
        name.strip_prefix("evenkeel.pin.")?.split_once('.').map(|(namespace, name)| ReleaseId::local(namespace, name))
    }

    /// The Secret of a pin that doesn't exist, or that is taken not to.
    pub fn absent(&self, id: &ReleaseId) -> PinSecret {
        let (api, namespace) = (self.api.tersely(), self.namespace.clone());
        PinSecret { api, namespace, name: Self::name_for(id), metadata: Value::Null }
    }

    pub async fn read(&self, id: &ReleaseId) -> Result<(PinSecret, Option<Pin>), Failure> {
        let name = Self::name_for(id);
        let secret = self.api.get(&Kind::secret().path(&self.namespace, &name)).await?.unwrap_or_default();
        let metadata = secret["metadata"].clone();
        let stored = BASE64_STANDARD.decode(text(&secret["data"]["pin"])).unwrap_or_default();
        let pin = off_thread(move || Pin::decode(&stored)).await?;
        let pin = pin.map_err(|failure| failure.about(format_args!("the Secret {name}")))?;
        Ok((PinSecret { metadata, ..self.absent(id) }, pin))
    }

    /// The releases that have a pin, and the cluster and name of `id`, in whichever storage namespace.
    pub async fn namesakes(&self, id: &ReleaseId) -> Result<Vec<ReleaseId>, Failure> {
        let all = Selection { fields: format!("type={PIN_TYPE}"), ..Selection::new(Kind::secret(), &self.namespace) };
        let mut found = Vec::new();
        let note = |secret: Value| {
            let name = text(&secret["metadata"]["name"]);
            let namespace = name.strip_suffix(&format!(".{}", id.name)).and_then(|rest| rest.rsplit('.').next());
            let namesake = namespace.map(|namespace| ReleaseId { namespace: namespace.into(), ..id.clone() });
            found.extend(namesake.filter(|namesake| Self::name_for(namesake) == name));
        };
        self.api.visit(&all.metadata(), note).await?;
        Ok(found)
    }
}

/// One pin's Secret. Every write succeeds only on the version that was last read or written.
#[derive(Clone)]
pub struct PinSecret {
    api: Api,
    namespace: String,
    name: String,
    /// Null while the Secret doesn't exist.
    metadata: Value,
}

impl PinSecret {
    pub fn resource_version(&self) -> Option<&str> {
        self.metadata["resourceVersion"].as_str()
    }

    pub async fn write(&mut self, pin: &Pin) -> Result<(), Failure> {
        let (kind, pin) = (Kind::secret(), pin.clone());
        let stored = off_thread(move || pin.encode()).await?.map_err(Failure::internal)?;
        if stored.len() > SECRET_LIMIT {
            let message = format!("the pin takes {} bytes, and a Secret holds {SECRET_LIMIT} (1 MiB)", stored.len());
            return Err(Failure::new(Reason::LimitExceeded, message));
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
