//! Status says why a Pod isn't ready. The test writes what a kubelet and a scheduler would.

use super::*;

fn set_container(t: &Scenario, selector: &str, container: Value) {
    eventually("a Pod", || !t.list("Pod", selector).is_empty());
    let container =
        with(json!({"name": "main", "image": "one", "imageID": "", "ready": false, "restartCount": 1}), container);
    for pod in t.list("Pod", selector) {
        t.object("Pod", name_of(&pod))
            .patch_subresource("status", json!({"status": {"containerStatuses": [container]}}));
    }
}

#[track_caller]
fn wait_cause(web: &Object, cause: &str) {
    retry(cause, || {
        let message = web.condition("Ready")["message"].to_string();
        if message.contains(cause) { Ok(()) } else { Err(message) }
    });
}

#[test]
fn an_unready_workload_is_given_its_cause_which_neither_flaps_nor_costs_requests() {
    let (t, mut operator) = start();
    let web = deploy(&t, &[whose_pods("hold", workload("Deployment", "app", "web:typo"))], json!({}));
    let waiting = |reason: &str| json!({"state": {"waiting": {"reason": reason, "message": reason}}});
    set_container(&t, "app=app", waiting("ErrImagePull"));
    wait_cause(&web, "Deployment/app: the image web:typo of the container main can't be pulled");
    assert_contains(&t.evenkeel("why web").success(), "can't be pulled");

    let mark = operator.settle();
    for reason in ["ImagePullBackOff", "ContainerCreating", "ErrImagePull"] {
        set_container(&t, "app=app", waiting(reason));
    }
    operator.settle();
    // Other tests' CRDs cause discovery, which names no resource.
    let requests = operator.requests_since(mark);
    assert!(
        requests.iter().all(|request| request.verb == "watch" || ["", "leases"].contains(&&*request.resource)),
        "{requests:#?}"
    );
    operator.restart();
    eventually("the Pods to be watched", || {
        operator.requests_since(mark).iter().any(|request| request.verb == "list" && request.resource == "events")
    });
    operator.assert_no_writes_since(mark);

    let ended = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
    set_container(&t, "app=app", with(waiting("CrashLoopBackOff"), json!({"lastState": ended})));
    wait_cause(&web, "the container main keeps crashing with exit code 137 (OOMKilled)");

    deploy(&t, &[whose_pods("hold", workload("Deployment", "large", "one"))], json!({}));
    eventually("a Pod", || !t.list("Pod", "app=large").is_empty());
    let unscheduled = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/3 nodes are available: 3 Insufficient cpu."});
    let pod = t.object("Pod", name_of(&t.list("Pod", "app=large")[0]));
    pod.patch_subresource(
        "status",
        json!({"status": {"conditions": [unscheduled, {"type": "Ready", "status": "False"}]}}),
    );
    wait_cause(&web, "no node takes its Pod: Insufficient cpu");

    t.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: '0'}}}")
        .patch_subresource("status", json!({"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}));
    deploy(&t, &[workload("Deployment", "more", "one")], json!({}));
    wait_cause(&web, "Deployment/more: its Pod is refused: exceeded quota: small");
}

#[test]
fn a_revision_that_waits_has_its_cause_and_keeps_it_and_an_account_that_may_not_look_says_so() {
    let (t, _operator) = start();
    let app = |outcome: &str| [whose_pods(outcome, workload("Deployment", "app", "web:1"))];
    deploy(&t, &app("succeed"), json!({"wait": true})).wait_revision(1);
    let spec = json!({"wait": true, "onFailure": "Rollback", "retries": 0});
    let web = deploy(&t, &app("missing-image"), spec);
    let cause = "Cause: Deployment/app: the image web:1 of the container main can't be pulled";
    wait_cause(&web, &format!("waiting for readiness: Deployment/app has not rolled out. {cause}"));

    web.patch(json!({"spec": {"timeout": "5s"}}));
    assert_contains(&web.wait_reason("Stalled", "RolledBack"), cause);
    assert_contains(&web.field("/status/history/1/failure").to_string(), cause);
    eventually("an Event with the cause", || json!(web.events()).to_string().contains(cause));

    t.kubectl("create serviceaccount blind").success();
    t.kubectl("create role blind --verb=* --resource=secrets,deployments").success();
    t.kubectl(&format!("create rolebinding blind --role=blind --serviceaccount={}:blind", t.namespace)).success();
    deploy(&t, &app("fail"), json!({"serviceAccountName": "blind"}));
    wait_cause(&web, "Cause: Deployment/app: unknown, because the account may not list Pods");
    let story = t.evenkeel("why web").success();
    assert_contains(&story, "Deployment/app has not rolled out: the container main keeps crashing with exit code 1");
    assert_contains(&story, cause);

    let other = |outcome: &str| [whose_pods(outcome, workload("Deployment", "other", "web:2"))];
    let spec = json!({"wait": true, "timeout": "5m"});
    deploy(&t, &other("missing-image"), spec.clone());
    wait_cause(&web, "Deployment/other: the image web:2");
    deploy(&t, &other("succeed"), spec);
    eventually("the superseded revision to keep its cause", || {
        let failure = web.field("/status/history/1/failure").to_string();
        failure.contains("given up while it waited. Cause: ") && failure.contains("Deployment/other: the image web:2")
    });
}

#[test]
fn a_hook_is_given_its_cause_while_it_runs_and_when_it_has_failed() {
    let (t, operator) = start();
    let web = deploy(&t, &[hook("pre-install", whose_pods("hold", job("migrate", "one")))], json!({"retries": 0}));
    set_container(&t, "job-name=migrate", json!({"state": {"waiting": {"reason": "ImagePullBackOff"}}}));
    wait_cause(&web, "waiting for the hook Job/migrate. Cause: Job/migrate: the image one");

    set_container(&t, "job-name=migrate", json!({"state": {"terminated": {"exitCode": 3}}}));
    set_outcome(&t, "job-name=migrate", Some("fail"));
    assert_contains(
        &web.wait_reason("Stalled", "RetriesExceeded"),
        "has failed: the container main failed with exit code 3",
    );

    // A Pod that is on no Node has an empty log, so this can show only that the right log is asked for.
    assert_contains(
        &t.evenkeel("why web").success(),
        "Log of Job/migrate (the container main failed with exit code 3)",
    );
    let requests = operator.requests_since(Mark::default());
    assert!(requests.iter().any(|request| request.resource == "pods/log" && request.name.starts_with("migrate-")));
}

#[test]
fn why_shows_no_log_of_an_old_hook_while_workloads_roll_out() {
    let (t, _operator) = start();
    let failing = hook("pre-install", whose_pods("fail", job("migrate", "one")));
    deploy(&t, &[failing], json!({"retries": 0})).wait_reason("Stalled", "RetriesExceeded");
    assert_eq!(t.evenkeel("why web -o json").json()["hookLog"]["hook"], "Job/migrate");

    let web = deploy(&t, &[whose_pods("hold", workload("Deployment", "app", "one"))], json!({}));
    web.wait_condition("Reconciled", "True");
    let story = t.evenkeel("why web -o json").json();
    assert_eq!([&story["reason"], &story["hookLog"]], [&json!("Progressing"), &Value::Null]);
    assert!(t.object("Job", "migrate").exists());
}
