//! Hooks: when they run, in which order, and that they run once.

use super::*;

fn marker(name: &str, events: &str, weight: i32, policy: &str) -> Value {
    let annotations = json!({"helm.sh/hook-weight": weight.to_string(), "helm.sh/hook-delete-policy": policy});
    annotated(hook(events, config_map(name, json!({}))), annotations)
}

fn last_runs(t: &Scenario) -> Vec<String> {
    let record = t.records("web").pop().unwrap();
    let run = |hook: &Value| {
        format!("{} {}", hook["name"].as_str().unwrap(), hook["last_run"]["phase"].as_str().unwrap_or("never"))
    };
    record["hooks"].as_array().unwrap().iter().map(run).collect()
}

#[test]
fn each_event_runs_its_hooks_by_weight_and_name_and_cleans_up_by_policy() {
    let (t, operator) = start();
    let hooks = [
        marker("a", "pre-install,pre-upgrade", 10, "hook-succeeded"),
        marker("c", "pre-install", 9, "hook-succeeded"),
        marker("b", "pre-install", 9, "before-hook-creation"),
        marker("d", "post-install,post-upgrade", -1, "before-hook-creation"),
        marker("first", "pre-delete", 0, "hook-succeeded"),
        marker("last", "post-delete", 0, "before-hook-creation"),
    ];
    let objects = |colour| [&hooks[..], &[settings(colour)]].concat();
    let web = deploy(&t, &objects("red"), json!({}));
    web.wait_revision(1);
    assert_eq!(changes(&operator.writes_since(Mark::default())), ["+b", "+c", "+a", "-a", "-c", "+settings", "+d"]);
    assert_eq!(
        last_runs(&t),
        ["a Succeeded", "c Succeeded", "b Succeeded", "d Succeeded", "first never", "last never"]
    );

    let mark = operator.mark();
    deploy(&t, &objects("green"), json!({})).wait_revision(2);
    assert_eq!(changes(&operator.writes_since(mark)), ["+a", "-a", "+settings", "-d", "+d"]);

    let mark = operator.mark();
    remove(&web);
    assert_eq!(changes(&operator.writes_since(mark)), ["+first", "-first", "-settings", "+last"]);
}

#[test]
fn a_hook_runs_for_an_unused_value_or_a_change_of_its_own_but_not_for_the_same_spec() {
    let t = Scenario::new();
    let migration = |image| hook("pre-upgrade", job("migrate", image)).to_string();
    let chart = any_chart(&t, &[("templates/hook.yaml", &migration("one"))]);
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);
    operator.assert_still(|| deploy(&t, &[settings("red")], json!({})).poke());
    let migrate = t.object("Job", "migrate");
    assert!(!migrate.exists());

    web.patch(json!({"spec": {"values": {"unused": true}}}));
    web.wait_revision(2);
    assert_eq!(migrate.field(IMAGE), "one");

    chart.write("templates/hook.yaml", &migration("two"));
    assert_eq!(web.wait_revision(3)["history"][0]["summary"], "only hooks changed");
    assert_eq!(migrate.field(IMAGE), "two");
}

#[test]
fn a_running_hook_holds_no_worker_and_no_restart_runs_a_hook_again() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let mut operator = t.operator().flag("--concurrency", "1").start();
    let done =
        annotated(hook("pre-install", job("a-done", "one")), json!({"helm.sh/hook-delete-policy": "hook-succeeded"}));
    let fleeting = with(hook("pre-install", job("b-fleeting", "one")), json!({"spec": {"ttlSecondsAfterFinished": 0}}));
    let slow = hook("pre-install", whose_pods("hold", job("c-slow", "one")));
    let web = deploy(&t, &[done, fleeting, slow, settings("red")], json!({}));
    t.object("Job", "c-slow").wait_exists();
    web.wait_until("to name the hook", |web| web["status"].to_string().contains("waiting for the hook Job/c-slow"));
    assert_eq!(t.revisions("web"), ["1 pending-install"]);
    t.release("other", json!({"chart": {"name": "any"}})).wait_revision(1);

    // A Job is created with a long time to live, so that it can't vanish before the pin says how it has ended.
    let fleeting = t.object("Job", "b-fleeting");
    assert_eq!(fleeting.field("/spec/ttlSecondsAfterFinished"), 604_800);

    operator.restart();
    operator.wait_leading();
    set_outcome(&t, "job-name=c-slow", None);
    web.wait_revision(1);
    fleeting.wait_gone();
    let all = changes(&operator.writes_since(Mark::default()));
    assert_eq!(all, ["+a-done", "+b-fleeting", "+c-slow", "+b-fleeting", "-a-done", "+settings"]);
}

#[test]
fn a_failed_hook_stops_the_upgrade_and_is_retried_under_the_same_revision() {
    let (t, operator) = start();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);
    let earlier = hook("pre-upgrade", job("backup", "one"));
    let stuck = hook("pre-upgrade", whose_pods("hold", job("migrate", "one")));
    let stuck = annotated(stuck, json!({"helm.sh/hook-delete-policy": "hook-failed"}));
    let mark = operator.mark();
    deploy(&t, &[earlier, stuck, settings("green")], json!({}));
    set_outcome(&t, "job-name=migrate", Some("fail"));
    assert_contains(&web.wait_reason("Reconciled", "HookFailed"), "Job/migrate has failed");
    assert_eq!(t.revisions("web"), ["1 deployed", "2 failed"]);
    assert_eq!(last_runs(&t), ["backup Succeeded", "migrate Failed"]);
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "red");

    eventually("a retry to succeed", || {
        set_outcome(&t, "job-name=migrate", None);
        web.field("/status/revision") == 2
    });
    assert_eq!(changes(&operator.writes_since(mark)), ["+backup", "+migrate", "-migrate", "+migrate", "+settings"]);
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
}

#[test]
fn a_hook_that_never_ends_times_out_and_a_corrected_install_is_still_an_install() {
    let (t, _operator) = start();
    let pod = |annotations| {
        let spec = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "one"}]}});
        annotated(hook("pre-install", with(plain("v1", "Pod", "prepare"), spec)), annotations)
    };
    let web = deploy(&t, &[pod(json!({OUTCOME_ANNOTATION: "hold"})), settings("red")], json!({"timeout": "1s"}));
    assert_contains(&web.wait_reason("Reconciled", "HookFailed"), "Pod/prepare timed out");
    assert!(!t.object("ConfigMap", "settings").exists());

    deploy(&t, &[pod(json!({})), settings("red")], json!({})).wait_revision(2);
    assert_eq!(last_runs(&t), ["prepare Succeeded"]);
}

#[test]
fn helm_shows_the_hooks_and_runs_the_tests_and_that_changes_nothing() {
    let (t, operator) = start();
    let tests = ["check-a", "check-b"].map(|name| hook("test", config_map(name, json!({}))));
    let web = deploy(&t, &[&tests[..], &[settings("red")]].concat(), json!({}));
    let status = web.wait_revision(1);
    assert!(!live(&t, &tests[0]).exists());
    assert_contains(&t.helm4("get hooks web").success(), "name: check-a");

    operator.assert_still(|| {
        assert_contains(&t.helm3("test web --filter name=check-a").success(), "Succeeded");
        assert_contains(&t.helm4("test web").success(), "check-b");
        web.poke();
    });
    assert_eq!(web.field("/status"), status);
}

#[test]
fn what_helm_left_of_a_hook_is_applied_over_as_by_helm_4_and_a_strangers_object_is_not() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let lasting = |object| {
        annotated(hook("pre-install,pre-upgrade", object), json!({"helm.sh/hook-delete-policy": "hook-failed"}))
    };
    let hooks = |data, image| [config_map("marker", data), job("same", "one"), job("changing", image)].map(lasting);
    let flag = |data| values_flag(&t, &hooks(data, "one"));
    t.helm4(&format!("install web {chart} {}", flag(json!({"first": "yes"})))).success();
    let marker = t.object("ConfigMap", "marker");
    let uids = || [marker.uid(), t.object("Job", "same").uid()];
    let before = uids();
    t.helm4(&format!("upgrade web {chart} {}", flag(json!({"second": "yes"})))).success();
    assert_eq!((uids(), marker.field("/data")), (before.clone(), json!({"second": "yes"})));

    let _operator = t.start_operator();
    let web = deploy(&t, &hooks(json!({"third": "yes"}), "two"), json!({"adoptionPolicy": "Release"}));
    web.wait_revision(3);
    assert_eq!((uids(), marker.field("/data")), (before, json!({"third": "yes"})));
    assert_eq!(t.object("Job", "changing").field(IMAGE), "two");

    let stranger = t.apply(&settings("blue").to_string());
    deploy(&t, &[lasting(settings("red"))], json!({})).wait_reason("Reconciled", "HookFailed");
    assert_eq!(stranger.field("/data/colour"), "blue");
}

#[test]
fn a_long_generate_name_is_shortened_as_the_server_does() {
    let (t, _operator) = start();
    let mut migration = hook("pre-install", job("", "one"));
    migration["metadata"].as_object_mut().unwrap().remove("name");
    migration["metadata"]["generateName"] = format!("{}-", "m".repeat(60)).into();
    deploy(&t, &[migration], json!({})).wait_revision(1);
    let jobs = t.list("Job", "");
    assert_eq!((name_of(&jobs[0]).len(), &name_of(&jobs[0])[..58]), (63, &*"m".repeat(58)));
}

#[test]
fn a_hook_whose_object_is_another_releases_goes_on_once_that_release_is_removed() {
    let (t, operator) = start();
    let other = t.release("other", json!({"chart": {"name": "any"}, "values": {"objects": [settings("blue")]}}));
    other.wait_revision(1);
    let web = deploy(&t, &[hook("pre-install", settings("red"))], json!({}));
    assert_contains(&web.wait_reason("Stalled", "Conflict"), &format!("{}/other", t.namespace));
    operator.assert_still(|| web.poke());
    remove(&other);
    web.wait_revision(1);
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "red");
}

#[test]
fn a_hook_waits_for_the_pods_of_the_one_before_it_and_ends_with_its_release() {
    let (t, mut operator) = start();
    // A finalizer keeps a deleted Pod, as a container that ignores SIGTERM does.
    let stubborn = |name| {
        let lingers = json!({"spec": {"template": {"metadata": {"finalizers": ["example.com/linger"]}}}});
        hook("pre-install", with(whose_pods("hold", job(name, "one")), lingers))
    };
    let pod_of = |job: &str| {
        let selector = format!("job-name={job}");
        eventually("the hook's Pod", || !t.list("Pod", &selector).is_empty());
        t.object("Pod", name_of(&t.list("Pod", &selector)[0]))
    };
    let end = |pod: Object| pod.patch(json!({"metadata": {"finalizers": null}}));
    let web = deploy(&t, &[stubborn("first")], json!({}));
    let wait_for_pods_of = |job: &str| {
        let words = format!("waiting for the Pods of the earlier hook Job/{job} to end");
        web.wait_until(&words, |web| web["status"].to_string().contains(&words));
    };
    let pod = pod_of("first");

    deploy(&t, &[stubborn("second")], json!({}));
    wait_for_pods_of("first");
    operator.restart();
    operator.wait_leading();
    let second = t.object("Job", "second");
    consistently("the next hook waits", std::time::Duration::from_secs(1), || !second.exists());
    end(pod);

    let pod = pod_of("second");
    second.delete();
    wait_for_pods_of("second");
    assert!(!second.exists());
    end(pod.clone());
    pod.wait_gone();

    let pod = pod_of("second");
    web.delete();
    second.wait_until("its deletion", |job| !job["metadata"]["deletionTimestamp"].is_null());
    wait_for_pods_of("second");
    end(pod);
    web.wait_gone();
    assert!(t.list("Job", "").is_empty());
}

#[test]
fn a_pod_that_never_ends_is_named_and_holds_up_only_other_hooks() {
    let (t, _operator) = start();
    deploy(&t, &[settings("red")], json!({})).wait_revision(1);
    let template =
        json!({"metadata": {"finalizers": ["example.com/linger"]}, "spec": {"terminationGracePeriodSeconds": 0}});
    let stuck = with(whose_pods("hold", job("migrate", "one")), json!({"spec": {"template": template}}));
    let web = deploy(&t, &[hook("pre-upgrade", stuck), settings("green")], json!({"timeout": "2s"}));
    let message = web.wait_reason("Reconciled", "Timeout");
    let [pod] = &t.list("Pod", "")[..] else { panic!("the hook has run twice") };
    assert_contains(&message, &format!("Pod/{} of an earlier hook has not ended", name_of(pod)));

    deploy(&t, &[settings("blue")], json!({"timeout": "2s"})).wait_revision(3);
    remove(&web);
    t.object("Pod", name_of(pod)).patch(json!({"metadata": {"finalizers": null}}));
}
