//! Revisions side by side: what keeps an old one, and what lets it go.

use super::*;

const OLD: &str = "mesh-v1-1-0";
const NEW: &str = "mesh-v1-2-0";

fn grace(seconds: u32) -> Value {
    json!({"updateStrategy": {"type": "RevisionBased", "inactiveRevisionDeletionGracePeriodSeconds": seconds}})
}

#[test]
fn the_tag_moves_and_the_old_revision_goes_only_when_it_is_known_to_be_unused() {
    let (t, system) = cluster(&["1.1.0", "1.2.0"]);
    let mut operator = launch(&t).proxied().start();
    let istio = apply(&t, "Istio", "mesh", json!({"version": "v1.1.0", "updateStrategy": grace(0)["updateStrategy"]}));
    let tag = apply(&t, "IstioRevisionTag", "default", target("Istio", "mesh"));
    let old = t.object("IstioRevision", OLD);
    let shop = t.another_namespace("shop");
    assert_eq!(wait_state(&tag, "NotReferencedByAnything")["istioRevision"], OLD);
    label_namespace(&shop, json!({"istio-injection": "enabled"}));
    wait_state(&tag, "Healthy");
    let template = json!({
        "metadata": {"labels": {"app": "web"}, "annotations": {"istio.io/rev": OLD}},
        "spec": {"containers": [{"name": "app", "image": "example.com/app"}]},
    });
    let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template});
    let web = shop.apply(
        &json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}).to_string(),
    );
    web.wait_field("/status/readyReplicas", 2);

    let (webhook, reader) = (
        t.object("MutatingWebhookConfiguration", "istio-revision-tag-default"),
        system.object("ServiceAccount", "istio-reader-service-account"),
    );
    let uids = [webhook.uid(), reader.uid()];
    istio.patch(json!({"spec": {"version": "v1.2.0", "values": {"profile": "mistyped"}}}));
    assert_contains(&istio.wait_reason("Reconciled", "ReconcileError"), "unknown profile mistyped");
    assert_contains(&tag.wait_reason("Reconciled", "Progressing"), NEW);
    assert_eq!([tag.field("/status/istioRevision"), webhook.field("/metadata/labels/istio.io~1rev")], [OLD; 2]);
    istio.patch(json!({"spec": {"values": null}}));
    tag.wait_field("/status/istioRevision", NEW);
    istio.wait_field("/status/revisions", json!({"total": 2, "ready": 2, "inUse": 2}));
    assert_eq!(webhook.field("/webhooks/0/clientConfig/service/name"), format!("istiod-{NEW}"));
    t.object("ValidatingWebhookConfiguration", "istiod-default-validator")
        .wait_field("/metadata/labels/istio.io~1rev", NEW);
    assert_eq!([webhook.uid(), reader.uid()], uids);
    assert_eq!(old.field("/spec/version"), "v1.1.0");

    label_namespace(&t, json!({"istio.io/rev": OLD}));
    let why = command(&t, "why istio/mesh").success();
    assert_contains(
        &why,
        &format!("What keeps {OLD} alive:\n  namespace {}\n  Deployment {}/web: 2 Pods\n", t.namespace, shop.namespace),
    );
    label_namespace(&t, json!({"istio.io/rev": null}));

    let (mark, renders) = (operator.settle(), operator.renders());
    for revision in [OLD, NEW, "other"] {
        injected_pod(&t, "passing", revision).delete();
        t.object("Pod", "passing").wait_gone();
    }
    operator.settle();
    let asked = operator.requests_since(mark).into_iter().filter(|request| request.is_write() || request.is_read());
    // Discovery is read again at set times after the upgrade has changed a CRD, whatever the Pods do.
    assert_eq!(Vec::from_iter(asked.filter(|request| !request.resource.is_empty())), []);
    assert_eq!(operator.renders(), renders);

    // Pods that can't be listed are not absent.
    operator
        .proxy()
        .intercept(|call| if call.uri.starts_with("/api/v1/pods") { Verdict::Refuse(500) } else { Verdict::Pass });
    operator.restart();
    old.wait_reason("InUse", "UsageCheckFailed");
    istio.patch(json!({"spec": grace(3600)}));
    wait_state(&istio, "Healthy");
    assert!(old.field("/metadata/deletionTimestamp").is_null());
    operator.proxy().intercept(|_| Verdict::Pass);
    old.wait_condition("InUse", "True");

    // A Pod that has finished doesn't count, and the grace period holds.
    let task = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.com/app"}]});
    let metadata = json!({"name": "task", "annotations": {"istio.io/rev": OLD}});
    t.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": task}).to_string())
        .wait_field("/status/phase", "Succeeded");
    web.delete();
    old.wait_reason("InUse", "NotReferencedByAnything");
    istio.wait_field("/status/revisions", json!({"total": 2, "ready": 2, "inUse": 1}));
    assert_rests_through_a_restart(&mut operator);

    // Nor does the operator go by a watch that has missed a Pod.
    operator.proxy().drop_events(|event| event.contains("unseen"));
    let unseen = injected_pod(&t, "unseen", OLD);
    let mark = operator.mark();
    istio.patch(json!({"spec": grace(0)}));
    eventually("two counts of the Pods", || {
        operator
            .requests_since(mark)
            .iter()
            .filter(|request| request.verb == "list" && request.resource == "pods")
            .count()
            >= 2
    });
    assert!(old.field("/metadata/deletionTimestamp").is_null());
    operator.proxy().drop_events(|_| false);
    operator.proxy().expire_watches();
    old.wait_condition("InUse", "True");

    istio.patch(json!({"spec": grace(3)}));
    wait_state(&istio, "Healthy");
    let freed = std::time::Instant::now();
    unseen.delete();
    old.wait_gone();
    // The condition's time is rounded down to the second.
    assert!(freed.elapsed().as_secs() >= 2);
    istio.wait_field("/status/revisions", json!({"total": 1, "ready": 1, "inUse": 1}));
    assert!(!system.object("Deployment", &format!("istiod-{OLD}")).exists());
    assert_eq!(system.revisions(&format!("{NEW}-istiod")), ["1 deployed"]);
    assert_eq!(system.revisions("default-revisiontags"), ["1 superseded", "2 deployed"]);

    // An external istiod serves Pods that this cluster doesn't have.
    let external = json!({"pilot": {"env": {"EXTERNAL_ISTIOD": "true"}}});
    istio.patch(
        json!({"spec": {"version": "v1.1.0", "values": external, "updateStrategy": grace(0)["updateStrategy"]}}),
    );
    t.object("IstioRevision", NEW).wait_condition("InUse", "False");
    operator.settle();
    assert_eq!(istio.field("/status/revisions/total"), 2);
}
