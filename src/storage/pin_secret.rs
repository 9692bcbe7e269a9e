//! The Secrets that hold the pins, in the operator's own namespace.

use base64::prelude::*;
use serde_json::{Value, json};

use super::SECRET_LIMIT;
use super::pin::Pin;
use crate::api::{Owner, ReleaseId};
use crate::blocking::off_thread;
use crate::cluster::{Api, Kind, Selection};
use crate::failure::{Failure, Reason};
use crate::manifest::text;

pub const PIN_TYPE: &str = "evenkeel.dev/pin";

/// The pins of releases in the operator's own cluster have this label, so that a search for the others is short.
const LOCAL_LABEL: &str = "evenkeel.dev/local";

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

    /// The release that a pin's name stands for.
    pub fn release_of(name: &str) -> Option<ReleaseId> {
        let (cluster, rest) = match name.strip_prefix("evenkeel.remote-pin.") {
            Some(remote) => remote.split_once('.').map(|(cluster, rest)| (Some(cluster.to_owned()), rest))?,
            None => (None, name.strip_prefix("evenkeel.pin.")?),
        };
        let (namespace, name) = rest.split_once('.')?;
        Some(ReleaseId { cluster, ..ReleaseId::local(namespace, name) })
    }

    /// The Secret of a pin that doesn't exist, or that is taken not to.
    pub fn absent(&self, id: &ReleaseId) -> PinSecret {
        self.secret(Self::name_for(id), Value::Null)
    }

    fn secret(&self, name: String, metadata: Value) -> PinSecret {
        PinSecret { api: self.api.tersely(), namespace: self.namespace.clone(), name, metadata }
    }

    pub async fn read(&self, id: &ReleaseId) -> Result<(PinSecret, Option<Pin>), Failure> {
        self.read_named(&Self::name_for(id)).await
    }

    async fn read_named(&self, name: &str) -> Result<(PinSecret, Option<Pin>), Failure> {
        let secret = self.api.get(&Kind::secret().path(&self.namespace, name)).await?.unwrap_or_default();
        let stored = BASE64_STANDARD.decode(text(&secret["data"]["pin"])).unwrap_or_default();
        let pin = off_thread(move || Pin::decode(&stored)).await?;
        let pin = pin.map_err(|failure| failure.about(format_args!("the Secret {name}")))?;
        Ok((self.secret(name.into(), secret["metadata"].clone()), pin))
    }

    /// The pin that `owner` has for the release `id` under the name of another kubeconfig, or of none. That name is in
    /// its [`Pin::moved_from`].
    pub async fn find_moved(&self, id: &ReleaseId, owner: &Owner) -> Result<Option<Pin>, Failure> {
        let all = Selection { fields: format!("type={PIN_TYPE}"), ..Selection::new(Kind::secret(), &self.namespace) };
        let mut names = vec![Self::name_for(&ReleaseId::local(&id.namespace, &id.name))];
        let note = |secret: Value| {
            let name = text(&secret["metadata"]["name"]);
            let cluster = name.split('.').nth(2).map(String::from);
            if name == Self::name_for(&ReleaseId { cluster, ..id.clone() }) {
                names.push(name.into());
            }
        };
        self.api.visit(&all.labelled(format!("!{LOCAL_LABEL}")).metadata(), note).await?;
        for name in names.into_iter().filter(|name| *name != Self::name_for(id)) {
            if let Some(mut pin) = self.read_named(&name).await?.1.filter(|pin| pin.owner == *owner) {
                pin.moved_from = Some(name);
                return Ok(Some(pin));
            }
        }
        Ok(None)
    }

    /// Deletes the Secret that a pin has moved from, if there is one.
    pub async fn delete_moved(&self, pin: &Pin) -> Result<(), Failure> {
        let Some(name) = &pin.moved_from else { return Ok(()) };
        match self.read_named(name).await? {
            (mut secret, Some(old)) if old.owner == pin.owner => secret.delete().await,
            _ => Ok(()),
        }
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
            if Pins::release_of(&self.name).is_some_and(|id| id.cluster.is_none()) {
                secret["metadata"]["labels"][LOCAL_LABEL] = "true".into();
            }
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
