//! `Ready` follows the workloads, by watches alone.

use std::time::{Duration, Instant};

use super::*;

/// The operator takes a flapping workload for ready again once it has stayed so for this long.
const STEADY: Duration = Duration::from_secs(10);

/// Waits until `Ready` is false and names exactly these objects.
#[track_caller]
fn wait_unready(web: &Object, objects: &[&str]) {
    retry(&format!("Ready to wait for {objects:?}"), || {
        let message = web.wait_condition("Ready", "False")["message"].as_str().unwrap().to_owned();
        let named: Vec<_> = message.split("; ").filter_map(|part| part.split(' ').next()).collect();
        if named == objects { Ok(()) } else { Err(message) }
    });
}

#[test]
fn ready_names_each_workload_until_it_has_rolled_out() {
    let (t, _operator) = start();
    let held = |kind, name| whose_pods("hold", workload(kind, name, "one"));
    let objects = [held("DaemonSet", "agent"), held("Deployment", "app"), held("StatefulSet", "db")];
    let web = deploy(&t, &objects, json!({}));
    wait_unready(&web, &["DaemonSet/agent", "Deployment/app", "StatefulSet/db"]);
    assert_eq!([&web.condition("Reconciled")["status"], &web.condition("Reconciling")["status"]], ["True", "True"]);
    set_outcome(&t, "app=app", None);
    wait_unready(&web, &["DaemonSet/agent", "StatefulSet/db"]);
    set_outcome(&t, "app=agent", None);
    set_outcome(&t, "app=db", None);
    web.wait_revision(1);
    assert!(web.condition("Reconciling").is_null());
}

#[test]
fn ready_waits_for_jobs_claims_and_the_conditions_of_custom_resources() {
    let (t, _operator) = start();
    let (data, widget) = (claim("data"), instance(&t, "Widget", json!({})));
    let objects = [
        annotated(data.clone(), json!({OUTCOME_ANNOTATION: "hold"})),
        whose_pods("hold", job("seed", "one")),
        crd(&t, "Widget", &[]),
        widget.clone(),
    ];
    let web = deploy(&t, &objects, json!({}));
    wait_unready(&web, &["PersistentVolumeClaim/data", "Job/seed"]);
    let report = |ready| {
        live(&t, &widget)
            .patch_subresource("status", json!({"status": {"conditions": [{"type": "Ready", "status": ready}]}}));
    };
    report("False");
    live(&t, &data).patch_subresource("status", json!({"status": {"phase": "Bound"}}));
    set_outcome(&t, "job-name=seed", None);
    wait_unready(&web, &["Widget/one"]);
    report("True");
    web.wait_revision(1);
}

#[test]
fn a_new_generation_is_not_ready_while_the_old_pods_are_and_says_when_time_is_up() {
    let (t, _operator) = start();
    let web = deploy(&t, &[workload("Deployment", "app", "one")], json!({}));
    web.wait_revision(1);

    deploy(&t, &[whose_pods("hold", workload("Deployment", "app", "two"))], json!({"timeout": "2s"}));
    let first = web.wait_until("the new generation", |web| web["status"]["observedGeneration"] == 2);
    let ready = first["status"]["conditions"].as_array().unwrap().iter().find(|condition| condition["type"] == "Ready");
    assert_eq!(ready.unwrap()["status"], "False");
    assert_contains(&web.wait_reason("Ready", "Timeout"), "Deployment/app");
    // The new Pod may not exist yet, and the old one has the same label.
    eventually("the new Pod to be let go", || {
        set_outcome(&t, "app=app", None);
        web.condition("Ready")["status"] == "True"
    });
    web.wait_revision(2);
}

#[test]
fn later_health_is_followed_without_a_revision_and_flapping_does_not_flood_status() {
    repeat_if_too_slow(|| {
        let (t, operator) = start();
        let web = deploy(&t, &[workload("Deployment", "app", "one")], json!({}));
        web.wait_revision(1);
        set_outcome(&t, "app=app", Some("hold"));
        assert_contains(&web.wait_reason("Ready", "Unhealthy"), "Deployment/app");

        let (mark, app, began) = (operator.mark(), t.object("Deployment", "app"), Instant::now());
        for _ in 0..8 {
            set_outcome(&t, "app=app", None);
            app.wait_field("/status/readyReplicas", 1);
            set_outcome(&t, "app=app", Some("hold"));
            app.wait_field("/status/readyReplicas", Value::Null);
        }
        set_outcome(&t, "app=app", None);
        app.wait_field("/status/readyReplicas", 1);
        let may_have_been_steady = began.elapsed() >= STEADY;
        web.wait_revision(1);
        let writes = operator.writes_since(mark);
        assert!(writes.iter().all(|write| write.resource == "chartreleases/status"), "{writes:#?}");
        if writes.len() > 7 && may_have_been_steady {
            return Err(TooSlow);
        }
        assert!(writes.len() <= 7, "{writes:#?}");
        Ok(())
    });
}

#[test]
fn a_paused_deployment_is_ready_and_so_is_a_late_binding_claim_while_no_pod_wants_it() {
    let (t, mut operator) = start();
    let data = with(
        annotated(claim("data"), json!({OUTCOME_ANNOTATION: "hold"})),
        json!({"spec": {"storageClassName": t.namespace}}),
    );
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let mounting = |object| with(object, json!({"spec": {"template": {"spec": {"volumes": volumes}}}}));
    let nightly = json!({"schedule": "0 0 * * *", "jobTemplate": {"spec": mounting(job("", "one"))["spec"]}});
    let objects = [
        data.clone(),
        with(plain("batch/v1", "CronJob", "backup"), json!({"spec": nightly})),
        with(workload("Deployment", "paused", "one"), json!({"spec": {"paused": true}})),
    ];
    let web = deploy(&t, &objects, json!({}));
    wait_unready(&web, &["PersistentVolumeClaim/data"]);
    t.apply(
        "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: example.com/none,
          volumeBindingMode: WaitForFirstConsumer}",
    );
    web.wait_revision(1);
    let mark = operator.settle();
    operator.restart();
    operator.wait_leading();
    operator.assert_no_writes_since(mark);

    let select = |node| {
        live(&t, &data).patch(json!({"metadata": {"annotations": {"volume.kubernetes.io/selected-node": node}}}))
    };
    select(Some("made-up"));
    wait_unready(&web, &["PersistentVolumeClaim/data"]);
    select(None);
    web.wait_revision(1);
    deploy(&t, &[data.clone(), mounting(workload("Deployment", "app", "one"))], json!({}));
    wait_unready(&web, &["PersistentVolumeClaim/data"]);
}

#[test]
fn an_edit_that_a_wait_reads_before_the_watch_tells_of_it_is_repaired_at_once() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.operator().proxied().start();
    let held = json!({"spec": {"template": {"metadata": {"annotations": {OUTCOME_ANNOTATION: "hold"}}}}});
    let app = with(workload("Deployment", "app", "one"), held);
    deploy(&t, &[app.clone(), settings("red")], json!({"wait": true})).wait_reason("Ready", "Progressing");
    operator.settle();

    operator.proxy().drop_events(|event| event.contains(r#""kind":"Deployment""#));
    live(&t, &app).patch(json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "other"}}}));
    live(&t, &settings("red")).poke();
    operator.settle();
    assert_eq!(live(&t, &app).field("/metadata/labels/app.kubernetes.io~1managed-by"), "Helm");
}
