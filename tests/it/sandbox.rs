//! The control plane and the harness themselves: the other tests mean nothing unless these measure truly.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use evenkeel::sandbox::User;
use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::watcher;

use crate::support::*;

fn workload(kind: &str, name: &str, outcome: Option<&str>) -> String {
    let mut spec = json!({"template": {
        "metadata": {"labels": {"app": name}, "annotations": outcome.map(|outcome| json!({OUTCOME_ANNOTATION: outcome}))},
        "spec": {"containers": [{"name": "main", "image": "none"}]},
    }});
    if kind == "Job" {
        spec["backoffLimit"] = 0.into();
        spec["template"]["spec"]["restartPolicy"] = "Never".into();
    } else {
        spec["selector"] = json!({"matchLabels": {"app": name}});
    }
    let api_version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}).to_string()
}

fn kubectl_as(t: &Scenario, user: &User, arguments: &str) -> Output {
    let mut command = user.command(Program::Kubectl.path().unwrap());
    run(command.args(["--namespace", &t.namespace]).args(arguments.split(' ')))
}

#[test]
fn workloads_roll_out_unless_their_pods_are_held_or_failed() {
    let t = Scenario::new();
    let held = t.apply(&workload("Deployment", "held", Some("hold")));
    t.apply(&workload("Deployment", "web", None)).wait_field("/status/readyReplicas", 1);
    t.apply(&workload("StatefulSet", "db", None)).wait_field("/status/readyReplicas", 1);
    t.apply(&workload("DaemonSet", "agent", None)).wait_field("/status/numberReady", 1);
    t.apply(&workload("Job", "good", None)).wait_condition("Complete", "True");
    t.apply(&workload("Job", "bad", Some("fail"))).wait_condition("Failed", "True");
    let claim = t.apply(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    );
    claim.wait_field("/status/phase", "Bound");
    claim.delete();
    claim.wait_gone();

    held.wait_field("/status/unavailableReplicas", 1);
    eventually("the held Pod to exist", || !t.list("Pod", "app=held").is_empty());
    let pod = t.object("Pod", t.list("Pod", "app=held")[0]["metadata"]["name"].as_str().unwrap());
    pod.patch(json!({"metadata": {"annotations": {OUTCOME_ANNOTATION: null}}}));
    held.wait_field("/status/readyReplicas", 1);
}

#[test]
fn the_audit_log_counts_one_users_writes_but_no_lease_or_dry_run() {
    let t = Scenario::new();
    let plane = t.control_plane();
    let (user, other) = (plane.new_user().unwrap(), plane.new_user().unwrap());
    let lease = t.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}}");
    kubectl_as(&t, &user, "create configmap before").success();

    let mark = block_on(plane.audit().mark()).unwrap();
    kubectl_as(&t, &user, "create configmap counted").success();
    kubectl_as(&t, &user, "create configmap tried --dry-run=server").success();
    kubectl_as(&t, &user, &format!("annotate lease {} renewed=yes", lease.name)).success();
    kubectl_as(&t, &other, "create configmap foreign").success();
    kubectl_as(&t, &user, "delete configmap before --as nobody").failure();

    let requests = block_on(plane.audit().requests_since(mark, user.name())).unwrap();
    let writes = requests.iter().filter(|request| request.is_write());
    let writes: Vec<_> =
        writes.map(|write| (&*write.verb, &*write.name, write.code, write.impersonated.as_deref())).collect();
    assert_eq!(writes, [("create", "counted", 201, None), ("delete", "before", 403, Some("nobody"))]);
}

#[test]
fn the_proxy_forces_relists_refuses_requests_and_loses_replies() {
    let t = Scenario::new();
    let proxy = Proxy::start(&t.control_plane().new_user().unwrap());
    let lists = Arc::new(AtomicUsize::new(0));
    let api: kube::Api<ConfigMap> = block_on(async {
        let file = Kubeconfig::read_from(proxy.kubeconfig()).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        let api = kube::Api::namespaced(config.try_into().unwrap(), &t.namespace);
        let lists = lists.clone();
        tokio::spawn(watcher(api.clone(), watcher::Config::default()).take(5).for_each(move |event| {
            lists.fetch_add(matches!(event, Ok(watcher::Event::InitDone)).into(), Ordering::Relaxed);
            async {}
        }));
        api
    });
    proxy.expire_watches();
    eventually("a second list", || lists.load(Ordering::Relaxed) == 2);

    let settings = t.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}");
    for (verdict, survives) in [(Verdict::Refuse(500), true), (Verdict::LoseReply, false)] {
        proxy.intercept(move |call| if call.is_write() { verdict } else { Verdict::Pass });
        assert!(block_on(api.delete(&settings.name, &Default::default())).is_err());
        assert_eq!(settings.exists(), survives);
    }
}

#[test]
fn a_rival_writes_only_when_its_edit_changes_something() {
    let t = Scenario::new();
    let account = t.object("ServiceAccount", "web");
    let rival = account.rival("registry", Rival::appends_pull_secret("theirs"));
    t.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: ours}]}");
    account.wait_field("/imagePullSecrets", json!([{"name": "ours"}, {"name": "theirs"}]));
    account.poke();
    account.patch(json!({"imagePullSecrets": null}));
    account.wait_field("/imagePullSecrets", json!([{"name": "theirs"}]));
    eventually("two writes", || rival.writes() == 2);
}

#[test]
fn the_api_server_comes_back_with_its_data_and_the_controllers_carry_on() {
    let t = Scenario::without_crds();
    let chart = t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    t.helm3(&format!("install web {chart}")).success();

    t.control_plane().stop_api_server();
    assert_eq!(t.object("ConfigMap", "web").try_patch(json!({})).unwrap_err().code, 0);
    block_on(t.control_plane().start_api_server()).unwrap();

    t.helm4(&format!("upgrade web {chart} --set colour=red")).success();
    assert_eq!(t.revisions("web"), ["1 superseded", "2 deployed"]);
    t.apply(&workload("Deployment", "web", None)).wait_field("/status/readyReplicas", 1);

    let folder = t.control_plane().admin().kubeconfig().parent().unwrap().to_owned();
    drop((t, chart));
    assert!(!folder.exists());
}

#[test]
fn both_helms_see_their_hooks_and_tests_finish() {
    let t = Scenario::new();
    let hook = |object: String, event| {
        let mut object: Value = serde_json::from_str(&object).unwrap();
        object["metadata"]["annotations"] = json!({"helm.sh/hook": event});
        serde_yaml::to_string(&object).unwrap()
    };
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": {"containers": [{"name": "main", "image": "none"}]}});
    let (job, pod) = (hook(workload("Job", "migrate", None), "pre-install"), hook(pod.to_string(), "test"));
    let chart = t.chart("web", "1.0.0", &[("templates/job.yaml", &job), ("templates/pod.yaml", &pod)]);
    for (helm, release) in [(Program::Helm3, "three"), (Program::Helm4, "four")] {
        t.run(helm, &format!("install {release} {chart} --timeout 90s")).success();
        assert_contains(&t.run(helm, &format!("test {release} --timeout 90s")).success(), "Succeeded");
    }
}

#[test]
#[should_panic(expected = "the operator wrote")]
fn an_operator_that_writes_is_not_taken_for_still() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_revision(1);
    operator.assert_still(|| web.patch(json!({"spec": {"values": {"colour": "red"}}})));
}

#[test]
fn an_operator_is_not_idle_while_a_retry_is_due() {
    let t = Scenario::new();
    let refused = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {'not a key': x}}";
    t.chart("web", "1.0.0", &[("templates/refused.yaml", refused)]);
    let operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}, "retries": 1}));
    web.wait_condition("Stalled", "True");

    // The one retry comes after 5 s of silence.
    operator.settle();
    assert_eq!(web.condition("Stalled")["reason"], "RetriesExceeded");
    assert_eq!(operator.metric("evenkeel_short_timers"), 0.0);
}

#[test]
fn an_operator_that_sets_short_timers_for_ever_is_idle_between_them_in_the_end() {
    let flux = crate::flux::helm_release::Flux::start();
    let install = json!({"strategy": {"name": "RetryOnFailure", "retryInterval": "4s"}});
    let web = flux.release("web", json!({"install": install, "values": {"hooks": {"pre-install": "fail"}}}));
    web.wait_until("a failure", |resource| resource["status"]["installFailures"].as_u64() >= Some(1));
    let failures = || web.field("/status/installFailures").as_u64().unwrap();
    let before = failures();

    flux.operator.settle();
    assert!(failures() > before, "no retry was waited for");
    assert_eq!(flux.operator.metric("evenkeel_short_timers"), 1.0);
}
