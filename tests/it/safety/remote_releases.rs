//! A remote release has every promise that a local one has. Here the remote cluster is mostly the operator's own,
//! reached through a kubeconfig. `.ci/remote` runs the tests of local releases against a second control plane.

use super::addresses::{new_kubeconfig, server_in, tenant_of};
use crate::lifecycle::{any_chart, crd, deploy, hook, instance, job, live, settings, start, whose_pods, workload};
use crate::support::bad_clusters::store_kubeconfig_text;
use crate::support::*;

fn through_edge() -> Value {
    json!({"kubeConfig": {"secretRef": {"name": "edge"}}})
}

const RIGHTS: &str = "
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{kind: ServiceAccount, name: deployer, namespace: $NS}]}";

/// Makes the account `deployer`, and stores a kubeconfig with its token that leads through `proxy`.
fn connect_as_deployer(t: &Scenario, proxy: &Proxy) -> Object {
    let account = t.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}");
    let mut kubeconfig: Value = serde_json::from_slice(&std::fs::read(proxy.kubeconfig()).unwrap()).unwrap();
    kubeconfig["users"][0]["user"]["token"] = t.kubectl("create token deployer").success().trim().into();
    store_kubeconfig_text(t, "edge", &kubeconfig.to_string());
    account
}

/// The operator hears of a refusal when it renews a watch, which the proxy makes it do sooner than it would.
#[track_caller]
fn wait_refused(proxy: &Proxy, release: &Object, reason: &str) {
    eventually(&format!("the reason {reason}"), || {
        proxy.end_open_watches();
        release.condition("Ready")["reason"] == reason
    });
    eventually("a warning", || release.events().iter().any(|it| it["reason"] == reason && it["type"] == "Warning"));
}

#[test]
fn status_tells_of_lost_rights_and_revoked_tokens_and_the_release_recovers() {
    let (t, operator) = start();
    let proxy = Proxy::start(&t.control_plane().new_user().unwrap());
    let rights = t.apply(RIGHTS);
    let account = connect_as_deployer(&t, &proxy);
    let web = deploy(&t, &[settings("blue")], through_edge());
    web.wait_revision(1);
    let map = t.object("ConfigMap", "settings");
    let assert_recovers = |mend: &dyn Fn()| {
        map.patch(json!({"data": {"colour": "mud"}}));
        mend();
        map.wait_field("/data/colour", "blue");
        web.wait_revision(1);
    };

    operator.settle();
    account.delete();
    wait_refused(&proxy, &web, "KubeConfigUnauthorized");
    assert_recovers(&|| drop(connect_as_deployer(&t, &proxy)));

    // The same token may also come to be accepted again.
    proxy.intercept(|_| Verdict::Refuse(401));
    wait_refused(&proxy, &web, "KubeConfigUnauthorized");
    assert_recovers(&|| proxy.intercept(|_| Verdict::Pass));

    operator.settle();
    rights.delete();
    wait_refused(&proxy, &web, "Forbidden");
    assert_recovers(&|| drop(t.apply(RIGHTS)));
}

#[test]
fn with_rights_to_one_namespace_a_new_crd_is_noticed_and_pods_and_hooks_are_explained() {
    let (t, _operator) = start();
    let proxy = Proxy::start(&t.control_plane().new_user().unwrap());
    t.apply(RIGHTS);
    connect_as_deployer(&t, &proxy);
    let widget = instance(&t, "Widget", json!({}));
    let web = deploy(&t, std::slice::from_ref(&widget), through_edge());
    web.wait_reason("Stalled", "UnknownKind");
    t.apply(&crd(&t, "Widget", &[]).to_string());
    web.wait_revision(1);
    assert!(live(&t, &widget).exists());

    deploy(&t, &[whose_pods("hold", workload("Deployment", "app", "web:typo"))], through_edge());
    eventually("a Pod", || !t.list("Pod", "app=app").is_empty());
    let pod = t.object("Pod", t.list("Pod", "app=app")[0]["metadata"]["name"].as_str().unwrap());
    let container = json!({
        "name": "main", "image": "web:typo", "imageID": "", "ready": false, "restartCount": 0,
        "state": {"waiting": {"reason": "ErrImagePull"}},
    });
    pod.patch_subresource("status", json!({"status": {"containerStatuses": [container]}}));
    web.wait_until("the cause", |web| web["status"].to_string().contains("can't be pulled"));

    deploy(&t, &[hook("pre-upgrade", whose_pods("hold", job("migrate", "one")))], through_edge());
    eventually("the hook's Pod", || !t.list("Pod", "job-name=migrate").is_empty());
    web.wait_reason("Ready", "Progressing");
    let (tell, asked) = std::sync::mpsc::channel();
    proxy.intercept(move |call| {
        if !call.uri.contains("/log?") {
            return Verdict::Pass;
        }
        tell.send(call.uri.clone()).unwrap();
        Verdict::Refuse(404)
    });
    assert_contains(&t.evenkeel("why web").success(), "Log of Job/migrate");
    assert_contains(&asked.try_recv().unwrap(), "/pods/migrate-");
}

#[test]
fn a_release_whose_namespace_here_is_deleted_while_no_operator_runs_is_orphaned() {
    let t = Scenario::new();
    let tenant = tenant_of(&t);
    any_chart(&t, &[]);
    let kubeconfig = new_kubeconfig(&t);
    let secret = store_kubeconfig_text(&tenant, "edge", &kubeconfig.to_string());
    let mut operator = t.operator().flag("--allowed-repositories", server_in(&kubeconfig)).start();
    let mut spec = through_edge();
    spec["targetNamespace"] = t.namespace.as_str().into();
    deploy(&tenant, &[settings("blue")], spec).wait_revision(1);

    operator.kill();
    let namespace = t.object("Namespace", &tenant.namespace);
    namespace.delete();
    secret.wait_gone();
    tenant.object("RoleBinding", "default").wait_gone();
    operator.restart();
    tenant.object("ChartRelease", "web").wait_gone();
    assert_contains(&operator.log(), "Orphaned");
    assert!(t.object("ConfigMap", "settings").exists());
    assert_eq!(t.revisions("web"), ["1 deployed"]);
    assert_eq!(t.list("Secret", "app.kubernetes.io/managed-by=evenkeel").len(), 0);
}

#[test]
fn eject_reaches_remote_releases_and_fails_for_those_that_it_cannot_reach() {
    let (t, there) = (Scenario::private(), Scenario::new());
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    let kubeconfig = new_kubeconfig(&there).to_string();
    let [cut_off, reached] = ["cut-off", "reached"].map(|name| {
        store_kubeconfig_text(&t, name, &kubeconfig);
        let mut spec = json!({"chart": {"name": "web"}, "targetNamespace": there.namespace});
        spec["kubeConfig"] = json!({"secretRef": {"name": name}});
        t.release(name, spec)
    });
    cut_off.wait_revision(1);
    reached.wait_revision(1);
    operator.terminate();
    let eject = || run(t.command(env!("CARGO_BIN_EXE_evenkeel")).arg("eject"));
    let is_ejected = |release: &Object| {
        let is_labelled = !there.list("Secret", &format!("evenkeel.dev/owner,name={}", release.name)).is_empty();
        assert_eq!(release.field("/metadata/finalizers").is_array(), is_labelled);
        !is_labelled
    };

    t.object("Secret", "cut-off").delete();
    assert_contains(&eject().failure(), "the Secret cut-off doesn't exist");
    assert_eq!([is_ejected(&cut_off), is_ejected(&reached)], [false, true]);
    store_kubeconfig_text(&t, "cut-off", &kubeconfig);
    assert_contains(&eject().success(), "is a plain Helm release");
    assert!(is_ejected(&cut_off));
    assert_eq!(t.list("Secret", "app.kubernetes.io/managed-by=evenkeel").len(), 0);
}
