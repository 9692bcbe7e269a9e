//! Installing the CRDs under a chart's `crds/`.

mod established;

use serde_json::{Value, json};

pub use self::established::await_definition;
use self::established::established;
use super::crd_schemas::{self, has_webhook, keep_what_is_held, losses};
use super::owner::{self, Belongs};
use super::roles::{self, EarlierRoles};
use super::{Object, Scope, apply};
use crate::api::policy::CrdPolicy;
use crate::cluster::Kind;
use crate::failure::Failure;
use crate::fields::Path;
use crate::fields::ceded::Ceded;
use crate::fields::ownership::{self, RELEASE_LABEL};
use crate::fields::sets::{self, Field};
use crate::fields::surplus::Change;
use crate::manifest::ObjectKey;
use crate::message::some_of;

/// Marks a CRD that more than its first release has written, so that none of them takes anything out of it.
const SHARED_ANNOTATION: &str = "evenkeel.dev/shared";

/// Applies the content of `crds/` by the release's policy, and returns once the server has established it. Gives a
/// warning for each CRD that wasn't replaced because it would have lost something.
pub async fn install(scope: &Scope, objects: Vec<Object>, earlier: &EarlierRoles) -> Result<Vec<String>, Failure> {
    let keys = Vec::from_iter(objects.iter().map(|object| object.key.clone()));
    let mut warnings = Vec::new();
    // Each object is dropped as soon as it is installed, because schemas take much memory.
    for object in objects {
        warnings.extend(install_one(scope, &object, earlier).await.map_err(|failure| failure.about(&object.key))?);
    }
    for key in keys.iter().filter(|key| key.is_crd()) {
        established(scope, key).await?;
    }
    if !keys.is_empty() {
        scope.discovery.refresh().await?;
    }
    Ok(warnings)
}

/// What the release creates gets its label, which says whose it is, but not Helm's annotations, which would let it be
/// deleted.
async fn install_one(scope: &Scope, object: &Object, earlier: &EarlierRoles) -> Result<Option<String>, Failure> {
    let kind = scope.kind_for(object).await?;
    let path = kind.path_of(&object.key);
    let _lock = scope.lock(&object.key).await;
    let mut body = object.body.clone();
    let Some(mut live) = scope.api.get(&path).await? else {
        ownership::label(&mut body, &scope.id);
        let api = if object.key.is_crd() { scope.api.tersely() } else { scope.api.clone() };
        apply::write(&api, &kind, &object.key, &body).await?;
        return Ok(None);
    };
    let Some(is_own) = is_own(scope, object, &live, earlier).await? else { return Ok(None) };
    let is_helms = ownership::has_helm_fields(&live) && owner::of(scope, &live).await? == Belongs::ToUs;
    if is_helms || is_own && scope.managers().have_other_name_in(&live) {
        live = scope.api.merge(&path, &ownership::takeover(&live, &scope.id, scope.managers())).await?;
    }
    if let Some(warning) = widen_if_others(scope, object, &live, is_own).await? {
        return Ok(Some(warning));
    }
    let warning = keep_what_is_held(scope, &mut body, &live, &[]).await?;
    let label = &live["metadata"]["labels"][RELEASE_LABEL];
    if is_own {
        ownership::label(&mut body, &scope.id);
    } else if !label.is_null() {
        body["metadata"]["labels"][RELEASE_LABEL] = label.clone();
    }
    if is_shared(&live) || !is_own && !label.is_null() {
        body["metadata"]["annotations"][SHARED_ANNOTATION] = "true".into();
    }
    if is_own && let Some(tracked) = apply::start_tracking(&scope.api, scope, &kind, &object.key, &live).await? {
        live = tracked;
    }
    let mut ceded = ceded(scope, object, &live, is_own);
    let dropped = leftovers(object, &live, &ceded, earlier).await?;
    if let Some(patch) = sets::transfer(&live, &dropped, &[], scope.api.apply_manager()) {
        live = scope.api.merge(&path, &patch).await?;
        // The transfer may have taken another author's last field.
        ceded = self::ceded(scope, object, &live, is_own);
    }
    ceded.respect(&mut body, &live, &[]);
    if !is_applied(scope, &path, &body, &live).await {
        apply::write(&scope.api, &kind, &object.key, &body).await?;
    }
    Ok(warning)
}

/// Whether an apply would change nothing. No plan lists such an object, so it isn't written.
async fn is_applied(scope: &Scope, path: &str, body: &Value, live: &Value) -> bool {
    let (old, new) = crd_schemas::comparable(live, body, &[]);
    old == new && scope.api.dry_run().apply(path, body).await.is_ok_and(|applied| applied == *live)
}

fn conversion() -> Path {
    Path::default().field("spec").field("conversion")
}

/// What a copy leaves as it is. That includes the conversion webhook of a CRD that others rely on too.
fn ceded(scope: &Scope, Object { key, body }: &Object, live: &Value, is_own: bool) -> Ceded {
    let mut ceded = Ceded::of(key, body, &scope.drift(false));
    let drops_webhook = has_webhook(live) && conversion().get(body).is_none();
    ceded.left.extend((drops_webhook && !is_ours_alone(scope, live, is_own)).then(conversion));
    ceded
}

/// The fields of `live` that the chart's earlier copy set, and that this one drops.
async fn leftovers(
    object: &Object,
    live: &Value,
    ceded: &Ceded,
    earlier: &EarlierRoles,
) -> Result<Vec<Field>, Failure> {
    let Some(earlier) = earlier.copy_of(&object.key).await? else { return Ok(Vec::new()) };
    let (wanted, paths) = (&object.body, Vec::from_iter(ceded.paths().cloned()));
    let mut fields = Change { earlier, wanted, was_applied: false, ceded: &paths, once_ceded: &[] }.leftovers(live);
    // A webhook goes whole, because the server refuses an injected CA bundle that is left by itself.
    if has_webhook(earlier) && has_webhook(live) && conversion().get(wanted).is_none() && !ceded.leaves(&conversion()) {
        let whole = vec!["f:spec".to_owned(), "f:conversion".to_owned()];
        fields.retain(|field| !field.starts_with(&whole));
        fields.push(whole);
    }
    Ok(fields)
}

/// Whether the release installed this existing object. None if the release leaves it as it is.
async fn is_own(scope: &Scope, object: &Object, live: &Value, earlier: &EarlierRoles) -> Result<Option<bool>, Failure> {
    if scope.crd_policy() == CrdPolicy::Create {
        return Ok(None);
    }
    Ok(match owner::of(scope, live).await? {
        Belongs::To(_) => None,
        Belongs::ToUs => Some(true),
        Belongs::ToNobody if roles::is_from_unknown_release(live) => {
            Some(earlier.under_crds(&object.key).await?.is_some_and(|copy| losses(live, copy).is_empty()))
        }
        Belongs::ToNobody => Some(ownership::is_labelled(live, &scope.id)),
    })
}

/// What [`install`] would do to one object.
pub struct CrdChange {
    pub key: ObjectKey,
    /// The live object without what the server and others have added. None if there is none.
    pub old: Option<Value>,
    pub new: Value,
    pub warning: Option<String>,
}

/// What [`install`] would change or warn of. This only reads.
pub async fn changes(scope: &Scope, objects: Vec<Object>, earlier: &EarlierRoles) -> Result<Vec<CrdChange>, Failure> {
    let (catalog, mut changes) = (scope.catalog().await?, Vec::new());
    for object in objects {
        let live = match object.kind(&catalog) {
            Some(kind) => scope.api.get(&kind.path_of(&object.key)).await?,
            None => None,
        };
        let Some(live) = live else {
            changes.push(CrdChange { key: object.key, old: None, new: object.body, warning: None });
            continue;
        };
        let Some(is_own) = is_own(scope, &object, &live, earlier).await? else { continue };
        let tracked = match object.kind(&catalog).filter(|_| is_own) {
            Some(kind) => {
                apply::start_tracking(&scope.api.dry_run(), scope, kind, &object.key, &live).await.ok().flatten()
            }
            None => None,
        };
        let present = tracked.as_ref().unwrap_or(&live);
        let ceded = ceded(scope, &object, present, is_own);
        let dropped = leftovers(&object, present, &ceded, earlier).await?;
        let shared = narrowing(scope, &object, &live, is_own);
        let Object { key, body: mut new } = object;
        let held = if shared.is_none() { keep_what_is_held(scope, &mut new, &live, &[]).await? } else { None };
        ceded.respect(&mut new, &live, &[]);
        let (old, mut new) = crd_schemas::comparable(&live, &new, &dropped);
        if shared.is_some() {
            let widened = crd_schemas::widened_versions(&old, &new);
            new = old.clone();
            widened.into_iter().for_each(|versions| new["spec"]["versions"] = versions.into());
        }
        let warning = shared.or(held);
        if old != new || warning.is_some() {
            changes.push(CrdChange { key, old: Some(old), new, warning });
        }
    }
    Ok(changes)
}

/// The warning for a copy that would take something out of a CRD that isn't this release's alone.
fn narrowing(scope: &Scope, Object { key, body }: &Object, live: &Value, is_own: bool) -> Option<String> {
    let may_lose = !key.is_crd() || is_ours_alone(scope, live, is_own);
    let lost = some_of(if may_lose { Vec::new() } else { losses(live, body) }, ", ");
    (!lost.is_empty())
        .then(|| format!("{key} isn't this release's alone, so it keeps what the chart's copy lacks: {lost}"))
}

fn is_ours_alone(scope: &Scope, live: &Value, is_own: bool) -> bool {
    is_own && !scope.policy.never_narrows_crds && !is_shared(live) && !roles::has_other_author(live)
}

fn is_shared(live: &Value) -> bool {
    !live["metadata"]["annotations"][SHARED_ANNOTATION].is_null()
}

/// Keeps the chart's copy from taking a version or a field out of a CRD that isn't this release's alone. Such a CRD
/// only gains what the copy adds, and a warning is returned. None means that the copy may be applied.
///
/// `is_own` says that the release installed the CRD.
pub(super) async fn widen_if_others(
    scope: &Scope,
    object: &Object,
    live: &Value,
    is_own: bool,
) -> Result<Option<String>, Failure> {
    let (Object { key, body }, Some(warning)) = (object, narrowing(scope, object, live, is_own)) else {
        return Ok(None);
    };
    if let Some(versions) = crd_schemas::widened_versions(live, body) {
        let metadata =
            json!({"resourceVersion": live["metadata"]["resourceVersion"], "annotations": {SHARED_ANNOTATION: "true"}});
        let patch = json!({"metadata": metadata, "spec": {"versions": versions}});
        scope.api.tersely().merge(&Kind::crd().path_of(key), &patch).await?;
    }
    Ok(Some(warning))
}
