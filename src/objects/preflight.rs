//! The checks that a manifest must pass before the first write.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::apply::{ApplyRequest, only_if_absent};
use super::namesake::Namesake;
use super::owner::{self, Belongs};
use super::roles::EarlierRoles;
use super::scope::unknown_kind;
use super::{IN_FLIGHT, Object, Scope, definitions, namespace, writes_in_flight};
use crate::api::ReleaseId;
use crate::api::policy::AdoptionPolicy;
use crate::cluster::{ApiError, Catalog, Kind};
use crate::failure::{Failure, Reason};
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::fields::repeats;
use crate::manifest::{ObjectKey, is_being_deleted, is_kept, text};
use crate::storage::Claim;

/// What a manifest is applied for, as far as that decides which existing objects it may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The release has neither a pin nor a record.
    FirstInstall,
    Rollback,
    Other,
}

pub struct Preflight<'a> {
    pub scope: &'a Scope,
    pub inventory: &'a BTreeMap<ObjectKey, Claim>,
    pub earlier: EarlierRoles,
    pub occasion: Occasion,
    /// The release that is uninstalled before the manifest is applied, if there is one.
    pub outgoing: Option<&'a ReleaseId>,
    /// The CRDs that will be applied on the way, from anywhere in the chart.
    pub crds: Vec<&'a Value>,
    /// The hooks that will run. They may create what the manifest needs: namespaces, rights, even CRDs.
    pub hooks: &'a [Object],
    /// Failures for these reasons are passed over, by someone who only asks what would happen.
    pub tolerated: &'a [Reason],
}

impl Preflight<'_> {
    /// Checks each object's kind, owner, rights and fit to its schema. Returns the objects that don't exist.
    ///
    /// Other refusals of a dry run are passed over, because the objects that are applied earlier may remove their cause.
    pub async fn check(&self, requests: &[ApplyRequest<'_>]) -> Result<BTreeSet<ObjectKey>, Failure> {
        let own_kinds: Vec<Kind> = self.crds.iter().flat_map(|crd| definitions::kinds(crd)).collect();
        let is_own = |object: &Object| {
            own_kinds.iter().any(|k| k.api_version() == object.api_version() && k.name == object.key.kind)
        };
        let mut catalog = self.scope.catalog().await?;
        if requests.iter().any(|request| request.object.kind(&catalog).is_none() && !is_own(request.object)) {
            catalog = self.scope.discovery.refresh().await?;
        }
        let namesake = Namesake::new(self.scope);
        let tolerate = |checked: Result<bool, Failure>| match checked {
            Err(failure) if self.tolerated.contains(&failure.reason) => Ok(false),
            other => other,
        };
        let mut are_absent = Vec::new();
        for alike in requests.chunk_by(|one, next| one.object.key.is_crd() == next.object.key.is_crd()) {
            let checks: Vec<_> = alike
                .iter()
                .map(|request| self.check_one(request, &catalog, &namesake, is_own(request.object)))
                .collect();
            let checked = stream::iter(checks).buffered(writes_in_flight(&alike[0].object.key)).map(tolerate);
            are_absent.extend(checked.try_collect::<Vec<_>>().await?);
        }
        let hooks = self.hooks.iter().filter(|hook| !is_own(hook));
        let checks: Vec<_> = hooks.map(|hook| self.check_hook(hook, &catalog)).collect();
        stream::iter(checks).buffered(IN_FLIGHT).try_collect::<()>().await?;
        let absent = requests.iter().zip(are_absent).filter(|(_, is_absent)| *is_absent);
        Ok(absent.map(|(request, _)| request.object.key.clone()).collect())
    }

    /// Checks only that a hook fits its schema, because all else may depend on what runs before it.
    async fn check_hook(&self, hook: &Object, catalog: &Catalog) -> Result<(), Failure> {
        let Some(kind) = hook.kind(catalog) else { return Ok(()) };
        match self.scope.api.dry_run().apply(&kind.path_of(&hook.key), &repeats::collapsed(&hook.body)).await {
            Err(error) if error.is_untypeable() => {
                Err(misfit(self.scope, kind, error).about(format_args!("the hook {}", hook.key)))
            }
            _ => Ok(()),
        }
    }

    /// Returns whether the object was found not to exist.
    async fn check_one(
        &self,
        request: &ApplyRequest<'_>,
        catalog: &Catalog,
        namesake: &Namesake<'_>,
        has_own_crd: bool,
    ) -> Result<bool, Failure> {
        let scope = self.scope;
        let key = &request.object.key;
        let Some(kind) = request.object.kind(catalog) else {
            return if has_own_crd { Ok(true) } else { Err(unknown_kind(request.object, catalog)) };
        };
        if !has_own_crd && self.passes_as_new(request, kind).await? {
            return Ok(true);
        }
        let live = scope.api.get(&kind.path_of(key)).await.map_err(|error| Failure::from(error).about(key))?;
        if live.is_none() {
            scope.api.note_readable(&kind.collection(&key.namespace));
        }
        if let Some(live) = &live {
            self.check_owner(kind, key, live, namesake).await?;
        }
        if has_own_crd || request.unchanged && live.is_some() {
            return Ok(live.is_none());
        }
        let body = request.body(scope, live.as_ref()).await?;
        let namespace = Kind::namespace().key("", &key.namespace);
        let is_made_by_chart = |others: &[Object]| others.iter().any(|other| other.key == namespace);
        let may_appear = is_made_by_chart(request.siblings)
            || match key.namespace == scope.target_namespace {
                true => scope.policy.create_namespace || is_made_by_chart(self.hooks),
                false => !self.hooks.is_empty(),
            };
        match scope.api.dry_run().tersely().apply(&kind.path_of(key), &body).await {
            Err(error) if error.is_untypeable() => Err(misfit(scope, kind, error).about(key)),
            Err(error) if error.lacks_right() => Err(Failure::from(error).about(key)),
            Err(error) if error.is_missing_namespace() && !may_appear => Err(namespace::missing(scope, &key.namespace)),
            _ => Ok(live.is_none()),
        }
    }

    /// Whether one dry run shows both that an object is absent and that the server would take it. A read would then only
    /// check the right to read, so it is left out if another read has just done that. Any refusal is left to the full check.
    async fn passes_as_new(&self, request: &ApplyRequest<'_>, kind: &Kind) -> Result<bool, Failure> {
        let (api, key) = (&self.scope.api, &request.object.key);
        if self.inventory.contains_key(key) || !api.is_readable(&kind.collection(&key.namespace)) {
            return Ok(false);
        }
        let body = only_if_absent(request.body(self.scope, None).await?);
        let answer = api.dry_run().tersely().apply(&kind.path_of(key), &body).await;
        // An extension's server may pass over the condition, and then answers with the version that it has stored.
        Ok(answer.is_ok_and(|tried| matches!(text(&tried["metadata"]["resourceVersion"]), "" | "1")))
    }

    async fn check_owner(
        &self,
        kind: &Kind,
        key: &ObjectKey,
        live: &Value,
        namesake: &Namesake<'_>,
    ) -> Result<(), Failure> {
        let scope = self.scope;
        // What the outgoing release leaves behind, now or from an earlier revision, will be nobody's.
        if let Some(outgoing) = self.outgoing.filter(|_| scope.action.takes_objects)
            && owner::of(scope, live).await? == Belongs::To(outgoing.clone())
        {
            return Ok(());
        }
        let is_held = self.inventory.get(key) == Some(&Claim::Held);
        // A rollback never takes a further object from another release, whatever the policy lets an upgrade do.
        let is_rollback = self.occasion == Occasion::Rollback;
        let belongs = if is_rollback && !is_held {
            owner::of(scope, live).await?
        } else {
            owner::unless_anothers(scope, kind, key, live, owner::Stake::of_manifest(is_held)).await?
        };
        if let Belongs::To(other) = &belongs {
            return Err(owner::conflict(scope, kind, key, other));
        }
        if ownership::is_labelled(live, &scope.id)
            || is_held
            || scope.policy.adoption == AdoptionPolicy::Objects
            || scope.action.takes_objects && !is_rollback
            || scope.policy.create_namespace && *key == Kind::namespace().key("", &scope.target_namespace)
        {
            return Ok(());
        }
        let objection = if belongs == Belongs::ToUs {
            self.objection_to_annotated(key, live, namesake).await?
        } else {
            self.objection_to_unannotated(key, live).await?
        };
        let Some(message) = objection else { return Ok(()) };
        scope.listen(kind, &key.namespace, &key.name);
        Err(Failure::new(Reason::Conflict, message))
    }

    /// Why the release may not take an object that Helm's annotations give to it.
    async fn objection_to_annotated(
        &self,
        key: &ObjectKey,
        live: &Value,
        namesake: &Namesake<'_>,
    ) -> Result<Option<String>, Failure> {
        let is_guarded = self.occasion == Occasion::FirstInstall && self.scope.policy.adoption == AdoptionPolicy::Never;
        let is_left_by_uninstall = is_kept(live) || is_being_deleted(live);
        if !is_guarded || is_left_by_uninstall {
            return Ok(None);
        }
        namesake.claim_to(key, live).await
    }

    /// Why the release may not take an object that lacks Helm's annotations.
    async fn objection_to_unannotated(&self, key: &ObjectKey, live: &Value) -> Result<Option<String>, Failure> {
        if self.occasion == Occasion::Rollback {
            // The release has had the object before, and a rollback is how it gets out of trouble. Another release's
            // hooks and CRDs have no annotations either, but they have its label.
            let is_anothers = !live["metadata"]["labels"][RELEASE_LABEL].is_null();
            return Ok(is_anothers.then(|| format!("{key} has the label {RELEASE_LABEL} of another release")));
        }
        if self.earlier.made(self.scope, key, live).await? {
            return Ok(None);
        }
        Ok(Some(format!("{key} exists and belongs to no release; adoptionPolicy: Objects would take it over")))
    }
}

/// The failure for an object that doesn't fit its schema. A change of its CRD may cure that, and wakes the release.
fn misfit(scope: &Scope, kind: &Kind, refusal: ApiError) -> Failure {
    if kind.group.contains('.') {
        scope.listen(&Kind::crd(), "", &kind.crd_name());
    }
    Failure::new(Reason::InvalidManifest, refusal)
}
