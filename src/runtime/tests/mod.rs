//! The runtime with a kind that has several releases, children and watched objects, on a real control plane.

mod harness;
mod stack;

use std::sync::Arc;

use serde_json::{Value, json};

use self::harness::{Harness, NAMESPACE, config_map};
use self::stack::{PALETTE_LABEL, STACK, StackKind};
use super::watched::Watched;
use crate::failure::Reason;
use crate::kinds::{Kinds, ResourceKind};
use crate::reconcile::ClusterWatches;
use crate::sandbox::{Mark, OUTCOME_ANNOTATION, Request};

const RELEASES: [&str; 3] = ["first", "second", "third"];

/// The parts share one control plane, and each begins where the one before it ended.
#[test]
fn a_kind_with_several_releases_children_and_watched_objects_is_served_from_install_to_deletion() {
    Harness::run(async |t| {
        the_releases_are_installed_in_order_and_then_the_children(t).await;
        nothing_is_written_at_rest(t).await;
        a_watched_object_reaches_the_releases_and_the_children(t).await;
        a_child_that_is_edited_or_deleted_is_put_back(t).await;
        a_release_that_fails_is_named_and_holds_up_no_other(t).await;
        a_later_release_has_its_own_time_to_roll_out(t).await;
        a_child_that_cannot_be_applied_holds_up_no_other(t).await;
        a_release_that_is_asked_for_twice_is_refused(t).await;
        a_panic_becomes_a_status_and_the_worker_goes_on(t).await;
        a_list_that_is_forbidden_is_not_taken_for_an_empty_one(t).await;
        the_releases_are_uninstalled_in_reverse_and_one_at_a_time(t).await;
    });
}

/// A spec with the three releases, which have these values, and the child `note`.
fn spec(values: [Value; 3]) -> Value {
    let releases = RELEASES.iter().zip(values).map(|(name, values)| json!({"name": name, "values": values}));
    json!({"releases": Value::from_iter(releases), "children": [{"name": "note"}]})
}

fn plain_spec() -> Value {
    spec([json!({}), json!({}), json!({})])
}

/// The names of the ConfigMaps that these requests are about, in order.
fn config_maps(requests: &[Request]) -> Vec<&str> {
    requests.iter().filter(|request| request.resource == "configmaps").map(|request| &*request.name).collect()
}

async fn the_releases_are_installed_in_order_and_then_the_children(t: &Harness) {
    t.set_spec(plain_spec()).await;
    let status = t.wait_reason("Ready", "Ready").await;
    assert_eq!(config_maps(&t.writes_since(Mark::default()).await), ["first", "second", "third", "note"]);
    assert_eq!(status["revision"], 1);
    assert_eq!((&status["releases"], &status["children"]), (&json!(vec!["Applied"; 3]), &json!(["note"])));
    let owner = &t.get(&config_map("note")).await["metadata"]["ownerReferences"][0];
    assert_eq!((&owner["uid"], &owner["controller"]), (&t.get(STACK).await["metadata"]["uid"], &json!(true)));
}

async fn nothing_is_written_at_rest(t: &Harness) {
    let mark = t.mark().await;
    // The second pass shows that the first has ended, and has had its chance to write status.
    for poke in ["one", "two"] {
        let poked = t.mark().await;
        let stack = json!({"apiVersion": "example.com/v1", "kind": "Stack", "metadata": {"labels": {"poke": poke}}});
        t.apply("poker", STACK, stack).await;
        let is_childs_check = |request: &Request| request.name == "note" && request.uri.contains("dryRun");
        t.wait("a pass", async || t.requests_since(poked).await.iter().any(is_childs_check)).await;
    }
    assert_eq!(t.writes_since(mark).await, []);
}

async fn a_watched_object_reaches_the_releases_and_the_children(t: &Harness) {
    for (colour, revision) in [("red", 2), ("orange", 3), ("green", 4)] {
        if colour == "green" {
            t.define("Paint").await;
            let paint = json!({"apiVersion": "example.com/v1", "kind": "Paint", "data": {"colour": colour}});
            t.apply("test", &format!("/apis/example.com/v1/namespaces/{NAMESPACE}/paints/wet"), paint).await;
        } else {
            t.apply_config_map("palette", json!({"labels": {PALETTE_LABEL: "yes"}}), colour).await;
        }
        let status = t.wait_for(STACK, "a revision", |stack| stack["status"]["revision"] == revision).await;
        assert_eq!(status["status"]["history"][0]["reason"], "ValuesChanged");
        for name in RELEASES.into_iter().chain(["note"]) {
            t.wait_colour(name, colour).await;
        }
    }
}

async fn a_child_that_is_edited_or_deleted_is_put_back(t: &Harness) {
    let mark = t.mark().await;
    t.apply_config_map("note", json!({"labels": {"theirs": "stays"}}), "black").await;
    assert_eq!(t.wait_colour("note", "green").await["metadata"]["labels"]["theirs"], "stays");
    t.delete(&config_map("note")).await;
    t.wait_colour("note", "green").await;
    let writes = t.writes_since(mark).await;
    assert_eq!(config_maps(&writes), ["note", "note"]);
    assert!(writes.iter().all(|write| write.resource != "secrets"), "{writes:?}");
}

async fn a_release_that_fails_is_named_and_holds_up_no_other(t: &Harness) {
    t.set_spec(spec([json!({}), json!({"broken": true}), json!({"colour": "pink"})])).await;
    let status = t.wait_reason("Stalled", "RenderFailed").await;
    assert_eq!((&status["revision"], &status["releases"]), (&json!(4), &json!(["Applied", "Failed", "Applied"])));
    let message = status["conditions"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("the release default/second: "), "{message}");
    t.wait_colour("third", "pink").await;

    for (name, colour) in RELEASES.into_iter().zip(["green", "green", "pink"]) {
        t.delete(&config_map(name)).await;
        t.wait_colour(name, colour).await;
    }
    t.set_spec(plain_spec()).await;
    t.wait_reason("Ready", "Ready").await;
}

async fn a_later_release_has_its_own_time_to_roll_out(t: &Harness) {
    t.set_spec(spec([json!({}), json!({"pendingClaim": true}), json!({})])).await;
    let status = t.wait_reason("Reconciled", "Reconciled").await;
    let ready = &status["conditions"][1];
    assert_eq!(
        (&ready["reason"], &ready["message"]),
        (&json!("Progressing"), &json!("PersistentVolumeClaim/second is not bound"))
    );
    t.set_spec(plain_spec()).await;
    t.wait_reason("Ready", "Ready").await;
}

async fn a_child_that_cannot_be_applied_holds_up_no_other(t: &Harness) {
    let with_children = |children: Value| json!({"releases": plain_spec()["releases"], "children": children});
    t.set_spec(with_children(json!([{"name": "far", "namespace": "kube-public"}, {"name": "note"}]))).await;
    assert_eq!(t.wait_reason("Stalled", "InvalidSpec").await["children"], json!([null, "note"]));

    t.apply_config_map("taken", json!({}), "theirs").await;
    t.set_spec(with_children(json!([{"name": "taken"}, {"name": "note"}]))).await;
    assert_eq!(t.wait_reason("Stalled", "Conflict").await["children"], json!([null, "note"]));
    t.delete(&config_map("note")).await;
    t.wait_colour("note", "green").await;
    assert_eq!(t.get(&config_map("taken")).await["data"]["colour"], "theirs");

    t.delete(&config_map("taken")).await;
    assert_eq!(t.wait_reason("Ready", "Ready").await["children"], json!(["taken", "note"]));
}

async fn a_release_that_is_asked_for_twice_is_refused(t: &Harness) {
    let mark = t.mark().await;
    let twice = ["red", "blue"].map(|colour| json!({"name": "first", "values": {"colour": colour}}));
    t.set_spec(json!({"releases": twice})).await;
    t.wait_reason("Stalled", "InvalidSpec").await;
    assert_eq!(config_maps(&t.writes_since(mark).await), [""; 0]);
}

async fn a_panic_becomes_a_status_and_the_worker_goes_on(t: &Harness) {
    t.set_spec(json!({"releases": plain_spec()["releases"], "panic": "s3cret"})).await;
    let status = t.wait_reason("Stalled", "InternalError").await.to_string();
    assert!(status.contains("a defect of Evenkeel") && !status.contains("s3cret"), "{status}");
    t.set_spec(plain_spec()).await;
    t.wait_reason("Ready", "Ready").await;
}

/// Only a kind that says so goes on without its watched objects. One of the built-in kinds does.
async fn a_list_that_is_forbidden_is_not_taken_for_an_empty_one(t: &Harness) {
    let operator = t.operator_without_rights();
    let (context, new) = (&operator.context, json!({"metadata": {"namespace": NAMESPACE}}));
    let listener = ClusterWatches::new(&context.cluster.api, false).subscriptions.listener(Arc::new(|_| {}));
    let read = async |kind: &dyn ResourceKind| {
        let watched =
            Watched::default().read_again(context, &listener, kind, &new).await.map_err(|failure| failure.reason)?;
        Ok((watched.selections.len(), watched.objects.len()))
    };
    assert_eq!(read(&StackKind::new()).await, Err(Reason::Forbidden));
    let built_in = Kinds::all_built_in();
    assert_eq!(
        read(&**built_in.iter().find(|kind| kind.descriptor().can_do_without_watched).unwrap()).await,
        Ok((1, 0))
    );
}

async fn the_releases_are_uninstalled_in_reverse_and_one_at_a_time(t: &Harness) {
    t.set_spec(spec([json!({}), json!({"slowExit": true}), json!({})])).await;
    let revision = t.wait_reason("Ready", "Ready").await["revision"].clone();
    let mark = t.mark().await;
    t.delete(STACK).await;
    let status = t.wait_reason("Reconciling", "Progressing").await;
    assert_eq!((&status["revision"], status["releases"].as_array().unwrap().len()), (&revision, 3));
    assert_eq!(config_maps(&t.writes_since(mark).await), ["third"]);

    let ended = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"annotations": {OUTCOME_ANNOTATION: "end"}}});
    t.apply("test", &format!("/api/v1/namespaces/{NAMESPACE}/pods/second-exit"), ended).await;
    t.wait_for(STACK, "its deletion", Value::is_null).await;
    assert_eq!(config_maps(&t.writes_since(mark).await), ["third", "second", "first"]);
    assert_eq!(t.get(&format!("/api/v1/namespaces/{NAMESPACE}/secrets")).await["items"], json!([]));
}
