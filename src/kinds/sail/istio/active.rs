//! The IstioRevision that an Istio asks for: its exact version, and its values.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::requests::{APPROVE, APPROVED_BY, POLICY};
use crate::chart::values::merge;
use crate::failure::{Failure, Reason};
use crate::fields::quantity;
use crate::kinds::sail::mesh::{self, DEFAULT, REVISION};
use crate::kinds::sail::release::kept::{Asked, Kept};
use crate::kinds::sail::restore::Copies;
use crate::kinds::sail::settings::Settings;
use crate::kinds::sail::types::IstioSpec;
use crate::kinds::sail::values::images::{self, OF_ISTIOD};
use crate::kinds::sail::values::{self, Values, openshift};
use crate::kinds::sail::{lease, version};
use crate::kinds::{Surroundings, policy_annotation};
use crate::manifest::{digest, is_being_deleted, text};

/// Each revision that we have written has this annotation, with a [`Note`]. One without it is Sail's.
pub(super) const ANNOTATION: &str = "evenkeel.dev/computed";

/// What can't be worked out again from the Istio. A new field needs a default.
#[derive(Deserialize, Serialize)]
struct Note {
    version: String,
    /// A digest of the spec as we wrote it.
    spec: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kept: Option<Kept>,
    /// The fields of the revision's policy that came from the Istio's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    policy: Vec<String>,
    /// The Istio's approval, as it was last passed on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    approval: Option<String>,
}

impl Note {
    fn of(revision: &Value) -> Option<Self> {
        serde_json::from_str(text(&revision["metadata"]["annotations"][ANNOTATION])).ok()
    }
}

pub fn revision(istio: &Value, spec: &IstioSpec, settings: &Settings, around: &Surroundings) -> Result<Value, Failure> {
    let name = mesh::active_name(istio);
    // A revision that was deleted is made again as it was.
    let copies = Copies::stored(istio);
    let watched = mesh::find(around.watched, REVISION, &name);
    let live = watched.or(copies.get(&name)).or_else(|| mesh::find(&around.gathered.children, REVISION, &name));
    let is_made_again = watched.is_none_or(is_being_deleted);
    let note = live.and_then(Note::of);
    let unasked = Failure::internal("the chart was not looked up");
    let installed = if version::is_left_out(istio) { installed_version(istio, live, around) } else { None };
    let found = match &installed {
        Some(installed) => Ok(installed.as_str()),
        None => around.gathered.chart_version.as_ref().map_or(Err(&unasked), |found| found.as_deref()),
    };
    let asked =
        Asked { written: &spec.version, found, image_settings: images::settings_digest(OF_ISTIOD, &spec.values) };
    let compute = |version: &str| computed(&name, spec, version, settings, around);

    let is_sails = |live: &&Value| {
        note.as_ref().is_none_or(|note| lease::has_sails_finalizer(live) && note.spec != digest(&live["spec"]))
    };
    let kept = match live.filter(is_sails) {
        Some(live) => keep(istio, spec, live, &asked, compute(text(&live["spec"]["version"]))?)?,
        None => note.as_ref().and_then(|note| note.kept.clone()?.now(&asked)),
    };
    let version = match kept.as_ref().map(|kept| &kept.running).or(installed.as_ref()) {
        Some(staying) => version::with_v(staying),
        None => choose_version(&asked, note.as_ref().map(|note| note.version.as_str()))?,
    };
    let mut values = kept.as_ref().map(|kept| kept.values.clone()).unwrap_or_default();
    merge(&mut values, compute(&version)?);
    if let Some((kept, live)) = kept.as_ref().zip(live) {
        kept.lay_images_over(&mut values);
        keep_spelling(&mut values, &live["spec"]["values"], "");
    }
    let spec = json!({"version": version, "namespace": spec.namespace, "values": values});
    let (given, mut annotations) = (&istio["metadata"]["annotations"], json!({}));
    let approval = given[APPROVE].as_str().map(String::from);
    // People may also annotate the revision itself, so only what the Istio has, or has had, is set or removed there.
    let mut of_istio = policy_annotation::read(istio).unwrap_or_default();
    // A stage that names no kind is of the kind that its author has annotated.
    let stages = of_istio.get_mut("upgrades").and_then(|upgrades| upgrades.get_mut("after")?.as_array_mut());
    for stage in stages.into_iter().flatten().filter(|stage| stage.is_object() && stage["kind"].is_null()) {
        stage["kind"] = mesh::ISTIO.into();
    }
    let policy = Vec::from_iter(of_istio.keys().cloned());
    // An annotation that can't be read stays, so that the revision goes on refusing it.
    if let Ok(had) = policy_annotation::read(live.unwrap_or(&Value::Null)) {
        let mut wanted = had.clone();
        wanted.retain(|field, _| note.as_ref().is_none_or(|note| !note.policy.contains(field)));
        wanted.extend(of_istio);
        if wanted != had || !policy.is_empty() || is_made_again && !wanted.is_empty() {
            annotations[POLICY] = (!wanted.is_empty()).then(|| Value::from(wanted).to_string()).into();
        }
    }
    annotations[mesh::WRITTEN] = written_digest(istio).into();
    if approval != note.and_then(|note| note.approval) {
        annotations[APPROVE] = given[APPROVE].clone();
        annotations[APPROVED_BY] = given[APPROVED_BY].clone();
    }
    annotations[ANNOTATION] = json!(Note { version, spec: digest(&spec), kept, policy, approval }).to_string().into();
    let metadata = json!({"name": name, "annotations": annotations});
    Ok(json!({"apiVersion": mesh::API_VERSION, "kind": REVISION, "metadata": metadata, "spec": spec}))
}

fn written_digest(istio: &Value) -> String {
    let written = &istio["spec"];
    digest(&(&written["version"], &written["profile"], &written["values"]))
}

/// The version that an Istio without one stays on. None if it has no control plane yet.
///
/// `live` is the revision that the spec asks for. It keeps its own version, also when it becomes active again after a canary. A
/// revision that is new takes the version of the release that it will adopt, or else that of the revision before it.
fn installed_version(istio: &Value, live: Option<&Value>, around: &Surroundings) -> Option<String> {
    let version_of = |revision: &Value| match Note::of(revision) {
        Some(note) => note.version,
        None => text(&revision["spec"]["version"]).into(),
    };
    let running = around.gathered.running_version.clone();
    let found = if let Some(live) = live {
        // The edit may have removed a version that still waits at the gate, or has failed. Between edits the release isn't
        // asked, because the revision and its release could otherwise follow each other back and forth.
        let last_written = live["metadata"]["annotations"][mesh::WRITTEN].as_str();
        let is_edited = last_written.is_some_and(|last| last != written_digest(istio));
        running.filter(|_| is_edited).or_else(|| Some(version_of(live)))
    } else {
        let known = mesh::of_kind(around.watched, REVISION).chain(&around.gathered.children);
        let owned = known.filter(|revision| mesh::is_owned_by(revision, istio));
        let was_active = |revision: &Value| istio["status"]["activeRevisionName"] == mesh::name(revision);
        let before = owned.max_by_key(|revision| (was_active(revision), version::parse(&version_of(revision))));
        running.or_else(|| before.map(version_of))
    };
    found.filter(|found| version::is_exact(found))
}

/// The version that the sources have. The one that runs stays while they have none, and an alias never moves back.
fn choose_version(asked: &Asked, running: Option<&str>) -> Result<String, Failure> {
    let running = running.filter(|running| version::admits(asked.written, running));
    match (asked.found, running) {
        (Ok(found), Some(running)) if version::parse(found) < version::parse(running) => Ok(running.into()),
        (Ok(found), _) => Ok(version::with_v(found)),
        (Err(_), Some(running)) => Ok(running.into()),
        (Err(failure), None) => Err(failure.clone()),
    }
}

/// The values of a revision, by Sail's rules.
fn computed(
    name: &str,
    spec: &IstioSpec,
    version: &str,
    settings: &Settings,
    around: &Surroundings,
) -> Result<Values, Failure> {
    let mut values = values::of_profile(spec.profile);
    merge(&mut values, spec.values.clone());
    merge(&mut values, images::configured(OF_ISTIOD, &spec.values, settings, version));
    if let Some(catalog) = &around.gathered.catalog {
        if openshift::MARK.split('/').next().is_some_and(|group| catalog.is_unsure(group)) {
            return Err(Failure::new(Reason::ApiUnavailable, "discovery can't tell whether the cluster is OpenShift"));
        }
        openshift::detect_platform(&mut values, &|entry| catalog.has(entry));
        let api_server = mesh::of_kind(around.watched, "APIServer").next().filter(|_| catalog.has(openshift::MARK));
        if let Some((api_server, version)) = api_server.zip(version::parse(version)) {
            openshift::follow_tls_profile(&mut values, api_server, &version);
        }
    }
    if settings.is_fips {
        values::set_if_unset(&mut values, "pilot.env.COMPLIANCE_POLICY", "fips-140-2");
    }
    values.retain(|key, _| values::MESH_KEYS.contains(&key.as_str()) && key != "defaultRevision");
    values::set(&mut values, "revision", if name == DEFAULT { "" } else { name });
    values::set(&mut values, "global.istioNamespace", spec.namespace.as_str());
    Ok(values)
}

/// What to keep of a revision that Sail has written: its images, and whatever else Sail or a vendor's build of it added.
fn keep(istio: &Value, spec: &IstioSpec, live: &Value, asked: &Asked, ours: Values) -> Result<Option<Kept>, Failure> {
    let sails = live["spec"]["values"].as_object().cloned().unwrap_or_default();
    let images = images::found_in(OF_ISTIOD, &spec.values, &sails);
    // If Sail has not seen the Istio's present spec, a surplus value may be one that the user has since removed.
    let mut added = if mesh::is_observed(istio) { surplus(&sails, &ours) } else { Values::new() };
    OF_ISTIOD.iter().for_each(|slot| values::remove(&mut added, slot.path));
    Kept::new(asked, text(&live["spec"]["version"]), images, surplus(&added, &Values::new()))
}

/// The values in `all` for which `known` has none, without the maps that this leaves empty.
fn surplus(all: &Values, known: &Values) -> Values {
    let unknown = |(key, value): (&String, &Value)| match (value, known.get(key)) {
        (Value::Object(inner), Some(Value::Object(known))) => Some((key.clone(), surplus(inner, known).into())),
        (Value::Object(inner), None) => Some((key.clone(), surplus(inner, &Values::new()).into())),
        (_, None) => Some((key.clone(), value.clone())),
        _ => None,
    };
    all.iter().filter_map(unknown).filter(|(_, value)| *value != json!({})).collect()
}

/// Sail respells quantities and durations, `1024Mi` as `1Gi`. Its spelling stays where it means the same, so that a
/// takeover changes no ConfigMap of the mesh. `place` is the path of `values`.
fn keep_spelling(values: &mut Values, sails: &Value, place: &str) {
    let has_quantities = place.ends_with(".limits") || place.ends_with(".requests");
    let has_durations = place.starts_with(".meshConfig") && !place.ends_with(".proxyMetadata");
    let duration = |value: &Value| value.as_str()?.parse::<SignedDuration>().ok();
    for (key, value) in values {
        let theirs = &sails[key];
        if let Value::Object(inner) = value {
            keep_spelling(inner, theirs, &format!("{place}.{key}"));
        } else if has_quantities && quantity(value).is_some_and(|ours| quantity(theirs) == Some(ours))
            || has_durations && duration(value).is_some_and(|ours| duration(theirs) == Some(ours))
        {
            *value = theirs.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Gathered;
    use crate::kinds::kind::spec_of;

    /// The revision of the Istio `default`, given the live one and the version that the sources have.
    fn of(spec: Value, live: Option<&Value>, found: &str, settings: &Settings) -> Value {
        let istio = json!({"metadata": {"name": "default", "generation": 1}, "spec": spec, "status": {"observedGeneration": 1}});
        let gathered = Gathered { chart_version: Some(Ok(found.into())), ..Gathered::default() };
        let watched = Vec::from_iter(live.cloned());
        let around = Surroundings { gathered: &gathered, ..Surroundings::new("", &watched) };
        revision(&istio, &spec_of(&istio).unwrap(), settings, &around).unwrap()
    }

    #[test]
    fn a_bare_istio_gives_three_values_and_fips_one_more() {
        let mut settings = Settings::default();
        let mut values =
            json!({"revision": "", "global": {"istioNamespace": "istio-system", "configValidation": true}});
        let spec = json!({"version": "v1.30.3", "namespace": "istio-system", "values": values});
        assert_eq!(of(json!({}), None, "1.30.3", &settings)["spec"], spec);
        settings.is_fips = true;
        values["pilot"] = json!({"env": {"COMPLIANCE_POLICY": "fips-140-2"}});
        assert_eq!(of(json!({}), None, "1.30.3", &settings)["spec"]["values"], values);
    }

    #[test]
    fn without_a_version_the_installed_one_stays_and_latest_follows_the_newest() {
        let settings = Settings::default();
        let live = of(json!({}), None, "1.29.2", &settings);
        for (spec, expected) in [(json!({}), "v1.29.2"), (json!({"version": "latest"}), "v1.30.3")] {
            assert_eq!(of(spec, Some(&live), "1.30.3", &settings)["spec"]["version"], expected);
        }
    }

    #[test]
    fn removing_the_version_upgrades_no_control_plane_in_place() {
        let istio = |strategy: &str, version: Option<&str>, active: &str| {
            let mut spec = json!({"updateStrategy": {"type": strategy}});
            if let Some(version) = version {
                spec["version"] = version.into();
            }
            json!({"metadata": {"name": "mesh", "uid": "1"}, "spec": spec, "status": {"activeRevisionName": active}})
        };
        let make = |istio: Value, watched: &[Value], found: &str, running: Option<&str>| {
            let gathered = Gathered {
                chart_version: Some(Ok(found.into())),
                running_version: running.map(String::from),
                ..Gathered::default()
            };
            let around = Surroundings { gathered: &gathered, ..Surroundings::new("", watched) };
            let mut made = revision(&istio, &spec_of(&istio).unwrap(), &Settings::default(), &around).unwrap();
            made["metadata"]["ownerReferences"] =
                json!([{"apiVersion": mesh::API_VERSION, "kind": mesh::ISTIO, "name": "mesh", "uid": "1"}]);
            made
        };
        let first = make(istio("RevisionBased", None, ""), &[], "1.29.2", None);
        let canary = make(istio("RevisionBased", Some("v1.30.3"), ""), &[], "1.30.3", None);
        let unapproved = make(istio("InPlace", Some("v1.30.3"), ""), &[], "1.30.3", None);
        for (strategy, active, watched, running, expected) in [
            ("RevisionBased", "mesh-v1-30-3", vec![first.clone(), canary.clone()], None, "v1.29.2"),
            ("RevisionBased", "mesh-v1-30-3", vec![canary.clone()], None, "v1.30.3"),
            ("InPlace", "mesh-latest", vec![first, canary], None, "v1.29.2"),
            ("InPlace", "mesh", vec![unapproved], Some("1.29.2"), "v1.29.2"),
            ("InPlace", "", vec![], Some("1.29.2"), "v1.29.2"),
            ("InPlace", "", vec![], None, "v1.31.0"),
        ] {
            let made = make(istio(strategy, None, active), &watched, "1.31.0", running);
            assert_eq!(made["spec"]["version"], expected, "{strategy} after {active:?}");
        }
    }

    #[test]
    fn an_alias_moves_forward_and_never_back() {
        let (spec, settings) = (json!({"version": "v1.30-latest"}), Settings::default());
        let live = of(spec.clone(), None, "1.30.2", &settings);
        for (found, expected) in [("1.30.3", "v1.30.3"), ("1.30.1", "v1.30.2")] {
            assert_eq!(of(spec.clone(), Some(&live), found, &settings)["spec"]["version"], expected);
        }
    }

    #[test]
    fn a_revision_of_sails_stays_as_it_is_until_the_version_or_the_image_settings_change() {
        let settings = Settings::default();
        let istio = |version: &str, global: Value| {
            let pilot = json!({"resources": {"requests": {"memory": "1024Mi"}}});
            json!({"version": version, "values": {"global": global, "pilot": pilot, "meshConfig": {"connectTimeout": "60s"}}})
        };
        let values = json!({
            "revision": "", "defaultRevision": "", "meshConfig": {"connectTimeout": "1m0s"},
            "global": {"istioNamespace": "istio-system", "configValidation": true, "proxy": {"image": "sail/proxy"}},
            "pilot": {"image": "sail/pilot", "cni": {"enabled": true}, "resources": {"requests": {"memory": "1Gi"}}},
        });
        let spec = json!({"version": "v1.29.2", "namespace": "istio-system", "values": values});
        let sails = json!({"kind": REVISION, "metadata": {"name": "default"}, "spec": spec});
        let ours = of(istio("v1.29-latest", json!({})), Some(&sails), "1.29.6", &settings);
        assert_eq!(ours["spec"], spec);
        assert_eq!(of(istio("v1.29-latest", json!({})), Some(&ours), "1.29.6", &settings), ours);

        let next = |istio, found| of(istio, Some(&ours), found, &settings)["spec"].take();
        let mirrored = next(istio("v1.29-latest", json!({"hub": "mirror"})), "1.29.6");
        let pilot = &mirrored["values"]["pilot"];
        assert_eq!(
            json!([mirrored["version"], pilot["image"], pilot["cni"]]),
            json!(["v1.29.2", null, {"enabled": true}])
        );
        for (written, found) in [("v1.29-latest", "1.29.7"), ("v1.30.3", "1.30.3")] {
            let upgraded = next(istio(written, json!({})), found);
            assert_eq!(upgraded["version"], format!("v{found}"));
            assert_eq!(upgraded["values"]["pilot"], json!({"resources": {"requests": {"memory": "1024Mi"}}}));
        }
    }
}
