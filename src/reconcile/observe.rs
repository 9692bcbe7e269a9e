//! Reading what is stored about a release.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Release;
use crate::api::Owner;
use crate::cluster::Kind;
use crate::failure::{Failure, Reason};
use crate::plan::gate::hold;
use crate::plan::identity::{self, Adoption};
use crate::plan::{State, Stored};
use crate::storage::{Head, Pin, PinSecret, Pins, Secrecy};

/// The secrets of this many revisions are kept out of messages.
const MOST_RECALLED: usize = 10;

/// What one observation found. It never changes: a step writes through a `Writer`, which has a copy.
pub struct Observed {
    pub stored: Stored,
    pub secret: PinSecret,
    /// Whether the resource has a pin for the release.
    pub is_pinned: bool,
    /// Whether the pin is only taken to be absent. See [`observe_as_new`].
    pub is_pin_unread: bool,
    /// Whether the pin has to be written, because its name or its cluster's address has changed.
    pub has_moved: bool,
    /// The resource that drove the release before, if its pin has outlived it.
    former_owner: Option<Owner>,
}

/// What earlier passes know, which spares requests.
#[derive(Default)]
pub struct Remembered {
    /// The records that the last pass left, if the watch has shown no change to them since. They spare a list, for which
    /// the server goes through every Secret in the namespace.
    pub records: Option<Vec<Head>>,
    pub novelty: Novelty,
}

/// Whether a release is known to be new.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Novelty {
    /// No pass has looked at the release yet.
    #[default]
    Unobserved,
    /// The resource came with neither a finalizer nor records, and has had no pin since. It is not searched for one under
    /// another name.
    New,
    /// The resource may have a pin, also under another name.
    MayExist,
}

/// Reads the pin and Helm's records. Fails with a conflict unless the release is, or may become, this resource's.
pub async fn observe(release: &Release<'_>, remembered: Remembered) -> Result<Observed, Failure> {
    listen_for_records(release)?;
    let records = release.scope.records();
    let mut observed = match read_pin(release, remembered.novelty).await {
        Ok(pin_only) => pin_only,
        // An error in listing comes before one about the pin, so that an account which may not read the records learns
        // nothing of the release.
        Err(failure) => return records.heads().await.and(Err(failure)),
    };
    if !observed.read_as_expected(release, remembered.records).await? {
        read_records(release, &mut observed.stored, records.heads().await?).await?;
    }
    observed.locate(release);
    // The watch of records passes over one that only we have written, and taking a label off leaves no other writer.
    observed.check_adoption(release).inspect_err(|_| {
        let (id, newest) = (&release.scope.id, observed.stored.newest());
        newest.inspect(|head| release.scope.listen(&Kind::secret(), &id.namespace, &id.record_name(head.revision)));
    })?;
    Ok(observed)
}

/// Observes a release that is likely to be new, and takes its pin to be absent. None if the release has records.
///
/// Creating the pin fails if there is one after all. The outcome of a step that hasn't created it counts only once the
/// pin has been read.
pub(super) async fn observe_as_new(release: &Release<'_>) -> Result<Option<Observed>, Failure> {
    listen_for_records(release)?;
    if !release.scope.records().heads().await?.is_empty() {
        return Ok(None);
    }
    let mut observed = Observed::of_pin(release, release.scope.pins.absent(&release.desired.id), None)?;
    observed.is_pin_unread = true;
    observed.locate(release);
    Ok(Some(observed))
}

fn listen_for_records(release: &Release<'_>) -> Result<(), Failure> {
    release.check_connected()?;
    release.scope.listener().inspect(|listener| listener.listen_for_records(&release.scope.id));
    Ok(())
}

/// As [`observe`], for someone who may not read the pin. The release then looks like one that has lost it.
pub async fn observe_without_pin(release: &Release<'_>) -> Result<Observed, Failure> {
    let desired = release.desired;
    let stored = Stored::without_records(Pin::new(desired.owner.clone(), String::new()));
    let secret = release.scope.pins.absent(&desired.id);
    let pin_only =
        Observed { stored, secret, is_pinned: false, is_pin_unread: false, has_moved: false, former_owner: None };
    let observed = pin_only.with_records(release).await?;
    observed.check_adoption(release).map(|()| observed)
}

/// Reads the pin alone. Fails with a conflict if another resource drives the release.
pub(super) async fn read_pin(release: &Release<'_>, novelty: Novelty) -> Result<Observed, Failure> {
    let pins = &release.scope.pins;
    let desired = release.desired;
    let listen = || release.home.listen(&Kind::secret(), &pins.namespace, &Pins::name_for(&desired.id));
    let (secret, mut pin) = pins.read(&desired.id).await.inspect_err(|failure| {
        if !failure.is_outage() {
            listen()
        }
    })?;
    let former_owner = pin.take_if(|pin| pin.owner != desired.owner).map(|pin| pin.owner);
    if let Some(owner) = &former_owner {
        listen();
        if still_drives(release, owner).await? {
            return Err(Failure::new(Reason::Conflict, format!("the release {} belongs to {owner}", desired.id)));
        }
    }
    if pin.is_none() && desired.can_change_cluster && desired.has_finalizers && novelty != Novelty::New {
        pin = pins.find_moved(&desired.id, &desired.owner).await?;
    }
    Ok(Observed { former_owner, ..Observed::of_pin(release, secret, pin)? })
}

/// A resource that exists but can't be understood, such as one of a kind that isn't served, keeps its release.
async fn still_drives(release: &Release<'_>, owner: &Owner) -> Result<bool, Failure> {
    Ok(release.read_resource(owner).await?.is_some_and(|resource| {
        (release.context.releases_of)(&resource).is_none_or(|all| {
            all.iter().flat_map(|one| one.replaces.iter().chain([one])).any(|one| one.id == release.desired.id)
        })
    }))
}

impl Observed {
    /// An observation of the resource's own pin, or of its absence, and of no record yet.
    fn of_pin(release: &Release<'_>, secret: PinSecret, pin: Option<Pin>) -> Result<Self, Failure> {
        let desired = release.desired;
        let is_pinned = pin.is_some();
        let pin = pin.unwrap_or_else(|| Pin::new(desired.owner.clone(), release.context.settings.shard.clone()));
        let has_moved = pin.moved_from.is_some();
        let pin = identity::with_target(identity::as_last_run(pin), &desired.id, &desired.target_namespace)?;
        let with_secrets = pin.entries.iter().rev().filter(|entry| entry.secrecy > Secrecy::Nothing);
        *release.unread_secrets.lock() = with_secrets.take(MOST_RECALLED).map(|entry| entry.revision).collect();
        let stored = Stored::without_records(pin);
        Ok(Self { stored, secret, is_pinned, is_pin_unread: false, has_moved, former_owner: None })
    }

    /// Reads the records by a list from memory or from the server's cache. Returns false if a fresh list is needed, because
    /// those two are believed only where they agree with the pin's newest entry.
    async fn read_as_expected(
        &mut self,
        release: &Release<'_>,
        remembered: Option<Vec<Head>>,
    ) -> Result<bool, Failure> {
        let records = release.scope.records();
        let (Some(last), Some(pin_version)) = (self.stored.last(), self.secret.resource_version()) else {
            return Ok(false);
        };
        let (last, is_remembered) = (last.revision, remembered.is_some());
        let expected = match remembered {
            Some(heads) => heads,
            None => records.cached_heads(pin_version).await?,
        };
        if expected.iter().map(|head| head.revision).max() != Some(last) || records.read(last + 1).await?.is_some() {
            return Ok(false);
        }
        read_records(release, &mut self.stored, expected).await?;
        Ok(!is_remembered || self.stored.state() == State::Deployed)
    }

    /// This observation of the pin alone, with Helm's records added.
    pub(super) async fn with_records(&self, release: &Release<'_>) -> Result<Self, Failure> {
        let mut stored = self.stored.clone();
        read_records(release, &mut stored, release.scope.records().heads().await?).await?;
        let mut observed =
            Self { stored, secret: self.secret.clone(), former_owner: self.former_owner.clone(), ..*self };
        observed.locate(release);
        Ok(observed)
    }

    /// Settles whether the records that have been read are those of the pin.
    pub(super) fn locate(&mut self, release: &Release<'_>) {
        let cluster = release.remote_cluster.as_ref().map(|remote| &*remote.fingerprint);
        let pin = identity::located(&self.stored, cluster);
        let before = &self.stored.pin.cluster;
        self.has_moved |= !pin.entries.is_empty() && before.is_some() && *before != pin.cluster;
        self.stored.pin = pin;
    }

    pub(super) fn check_adoption(&self, release: &Release<'_>) -> Result<(), Failure> {
        let (desired, former_owner) = (release.desired, self.former_owner.as_ref());
        Adoption { id: &desired.id, target_namespace: &desired.target_namespace, policy: &desired.policy, former_owner }
            .check(&self.stored)
    }
}

/// Takes in a list of records, and reads those that the next step may need. None is read again at the same version.
///
/// The list's newest record and the pin's are always read by name, so that a stale list is never taken for someone
/// else's work. If they show the list to be stale, every record that may exist is read.
async fn read_records(release: &Release<'_>, stored: &mut Stored, listed: Vec<Head>) -> Result<(), Failure> {
    let mut listed: BTreeMap<u32, Head> = listed.into_iter().map(|head| (head.revision, head)).collect();
    let earlier = std::mem::take(&mut stored.heads);
    stored
        .records
        .retain(|old, _| earlier.get(old).map(|head| &head.version) == listed.get(old).map(|head| &head.version));
    let mut read: BTreeSet<u32> = stored.records.keys().copied().collect();
    listed.extend(earlier.into_iter().filter(|(old, _)| read.contains(old)));
    stored.heads = listed.clone();

    let mut read_once = async |stored: &mut Stored, revisions: Vec<u32>| {
        for revision in revisions {
            if read.insert(revision) {
                read_record(release, stored, revision).await?;
            }
        }
        Ok::<_, Failure>(())
    };
    let pinned: Vec<u32> = stored.pin.entries.iter().map(|entry| entry.revision).collect();
    read_once(stored, listed.keys().last().into_iter().chain(pinned.last()).copied().collect()).await?;
    if stored.heads != listed {
        read_once(stored, listed.into_keys().chain(pinned).collect()).await?;
    }
    let relevant = [stored.relevant_revisions(), hold::relevant_revisions(stored, &release.desired.requests)].concat();
    read_once(stored, relevant).await
}

/// Reads one record by name, and learns the secrets among its values.
pub async fn read_record(release: &Release<'_>, stored: &mut Stored, revision: u32) -> Result<(), Failure> {
    let Some((head, record)) = release.scope.records().read(revision).await? else {
        stored.heads.remove(&revision);
        return Ok(());
    };
    stored.heads.insert(revision, head);
    let Some(record) = record.map(Arc::new) else { return Ok(()) };
    stored.records.insert(revision, record.clone().into());

    let spec = release.desired.spec.as_ref().ok();

    let entry = stored.intact(revision).and(stored.pin.entry(revision));
    let secrecy = entry.or(stored.last()).map_or(Secrecy::Nothing, |entry| entry.secrecy);
    if secrecy > Secrecy::Nothing || entry.is_none() && spec.is_some_and(|spec| !spec.values_from.is_empty()) {
        release.learn_secret_values(&record);
        release.unread_secrets.lock().remove(&revision);
    }
    Ok(())
}
