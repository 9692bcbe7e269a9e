//! What can be known about a manifest before the first write.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::apply::{Job, owned_elsewhere};
use super::ownership::{self, Belongs};
use super::rehearsals::rehearse;
use super::scope::unknown_kind;
use super::{Catalog, Failure, IN_FLIGHT, Kind, Object, Retry, Scope, crds};
use crate::api::chart_release::AdoptionPolicy;
use crate::manifest::ObjectKey;
use crate::release::Claim;

pub struct Preflight<'a> {
    pub scope: &'a Scope,
    pub inventory: &'a BTreeMap<ObjectKey, Claim>,
    /// The CRDs that will be applied on the way, from anywhere in the chart.
    pub crds: Vec<&'a Value>,
    /// The hooks that will run. They may create what the manifest needs: namespaces, rights, even CRDs.
    pub hooks: &'a [Object],
}

impl Preflight<'_> {
    /// Checks each object's kind, owner, rights and fit to its schema.
    ///
    /// Other refusals of a dry run prove nothing, since the objects before it may be what lifts them.
    pub async fn check(&self, jobs: &[Job<'_>]) -> Result<(), Failure> {
        let own_kinds: Vec<Kind> = self.crds.iter().flat_map(|crd| crds::kinds(crd)).collect();
        let is_own = |object: &Object| {
            own_kinds.iter().any(|k| k.api_version() == object.api_version() && k.name == object.key.kind)
        };
        let mut catalog = self.scope.catalog().await?;
        if jobs.iter().any(|job| job.object.kind(&catalog).is_none() && !is_own(job.object)) {
            catalog = self.scope.discovery.refresh().await?;
        }
        let checks: Vec<_> = jobs.iter().map(|job| self.check_one(job, &catalog, is_own(job.object))).collect();
        stream::iter(checks).buffered(IN_FLIGHT).try_collect::<()>().await?;
        let hooks = self.hooks.iter().filter(|hook| !is_own(hook));
        let checks: Vec<_> = hooks.map(|hook| self.check_hook(hook, &catalog)).collect();
        stream::iter(checks).buffered(IN_FLIGHT).try_collect().await
    }

    /// Only its fit to its schema: all else may depend on what runs before it.
    async fn check_hook(&self, hook: &Object, catalog: &Catalog) -> Result<(), Failure> {
        let Some(kind) = hook.kind(catalog) else { return Ok(()) };
        match self.scope.api.dry_run().apply(&kind.path_of(&hook.key), &hook.body).await {
            Err(error) if error.is_untypeable() => {
                Err(Failure::stalled("InvalidManifest", error).about(format_args!("the hook {}", hook.key)))
            }
            _ => Ok(()),
        }
    }

    async fn check_one(&self, job: &Job<'_>, catalog: &Catalog, has_own_crd: bool) -> Result<(), Failure> {
        let (scope, key) = (self.scope, &job.object.key);
        let Some(kind) = job.object.kind(catalog) else {
            return if has_own_crd { Ok(()) } else { Err(unknown_kind(job.object, catalog)) };
        };
        let live = scope.api.get(&kind.path_of(key)).await.map_err(|error| Failure::from(error).about(key))?;
        if let Some(live) = &live {
            self.check_owner(key, live).inspect_err(|_| scope.listen(kind, &key.namespace, &key.name))?;
        }
        if has_own_crd || job.unchanged && live.is_some() {
            return Ok(());
        }
        let body = job.body(scope, live.as_ref()).await?;
        let namespace = Kind::namespace().key("", &key.namespace);
        let may_appear = !self.hooks.is_empty()
            || key.namespace == scope.id.namespace
            || job.siblings.iter().any(|sibling| sibling.key == namespace);
        let (api, path) = (scope.api.dry_run().tersely(), kind.path_of(key));
        let tried = match live {
            Some(_) => api.apply(&path, &body).await.map(drop),
            None => rehearse(scope, &kind.collection(&key.namespace), &job.object.body, api.apply(&path, &body)).await,
        };
        match tried {
            Err(error) if error.is_untypeable() => Err(Failure::stalled("InvalidManifest", error).about(key)),
            Err(error) if error.lacks_right() => Err(Failure::from(error).about(key)),
            Err(error) if error.is_missing_namespace() && !may_appear => Err(missing_namespace(scope, &key.namespace)),
            _ => Ok(()),
        }
    }

    fn check_owner(&self, key: &ObjectKey, live: &Value) -> Result<(), Failure> {
        let scope = self.scope;
        owned_elsewhere(key, live, scope)?;
        let may_take = ownership::belongs(live, &scope.id) == Belongs::ToUs
            || ownership::is_labelled(live, &scope.id)
            || self.inventory.get(key) == Some(&Claim::Held)
            || scope.policy.adoption == AdoptionPolicy::Objects
            || scope.policy.create_namespace && *key == Kind::namespace().key("", &scope.id.namespace);
        let conflict = || format!("{key} exists and belongs to no release; adoptionPolicy: Objects would take it over");
        if may_take { Ok(()) } else { Err(Failure::stalled("Conflict", conflict())) }
    }
}

pub fn missing_namespace(scope: &Scope, name: &str) -> Failure {
    scope.listen(&Kind::namespace(), "", name);
    // An operator that may not watch namespaces would never hear of it, hence the retries.
    Failure::new("NamespaceNotFound", Retry::Hopeless, format!("the namespace {name} doesn't exist"))
}

pub async fn create_namespace(scope: &Scope) -> Result<(), Failure> {
    let name = &scope.id.namespace;
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}});
    match scope.api.create(&Kind::namespace().collection(""), &namespace).await {
        Err(error) if !error.is_conflict() => Err(error.into()),
        _ => Ok(()),
    }
}
