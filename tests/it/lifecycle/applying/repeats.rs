//! Lists that give one key to several items.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

fn ports() -> Value {
    json!([{"name": "web", "containerPort": 8080, "protocol": "TCP"}, {"name": "stats", "containerPort": 8080, "protocol": "TCP"}])
}

fn env() -> Value {
    json!([{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}, {"name": "A", "value": "$(A)2"}])
}

fn app(image: &str) -> Value {
    with_container(
        json!({"image": image, "ports": ports(), "env": env(), "readinessProbe": {"httpGet": {"port": "web"}}}),
    )
}

fn lists(object: &Object) -> [Value; 2] {
    ["ports", "env"].map(|list| object.field(&format!("{MAIN}/{list}")))
}

#[test]
fn repeats_that_matter_are_installed_upgraded_in_one_step_and_repaired() {
    let (t, operator) = start();
    let task = |name| {
        with_pod(
            job(name, ""),
            json!({"containers": [{"name": "main", "image": "one", "ports": ports(), "env": env()}]}),
        )
    };
    let objects = |app, label: &str| {
        let seed = with(task("seed"), json!({"metadata": {"labels": {"version": label}}}));
        [app, seed, hook("pre-install,pre-upgrade", task("migrate"))]
    };
    let web = deploy(&t, &objects(app("one"), "a"), json!({}));
    web.wait_revision(1);
    let deployment = t.object("Deployment", "app");
    for object in [&deployment, &t.object("Job", "seed"), &t.object("Job", "migrate")] {
        assert_eq!(lists(object), [ports(), env()], "{object}");
    }

    let mut longer = env();
    longer.as_array_mut().unwrap().insert(1, json!({"name": "C", "value": "$(A)"}));
    let changed = with_container(json!({"image": "two", "ports": ports(), "env": longer}));
    deploy(&t, &objects(changed, "b"), json!({})).wait_revision(2);
    assert_eq!(lists(&deployment), [ports(), longer.clone()]);
    assert_eq!(deployment.field(&format!("{MAIN}/readinessProbe")), Value::Null);
    assert_eq!(t.list("ReplicaSet", "").len(), 2);

    for edit in [
        json!({"op": "remove", "path": format!("{MAIN}/ports/0")}),
        json!({"op": "replace", "path": format!("{MAIN}/env/3/value"), "value": "other"}),
        json!({"op": "move", "from": format!("{MAIN}/env/0"), "path": format!("{MAIN}/env/2")}),
    ] {
        deployment.send("PATCH", "?fieldManager=test", "application/json-patch+json", Some(&json!([edit]))).unwrap();
        eventually(&format!("{edit} to be undone"), || lists(&deployment) == [ports(), longer.clone()]);
    }
    web.wait_revision(2);
    operator.assert_still(|| web.poke());

    deploy(&t, &[with_container(json!({"ports": [ports()[1]]}))], json!({})).wait_revision(3);
    assert_eq!(lists(&deployment), [json!([ports()[1]]), Value::Null]);
}

/// Changes a repeated variable just before each of the operator's next applies of the Deployment reaches the server.
/// Gives the number of edits so far.
fn edit_before_applies(operator: &Operator, deployment: &Object, most: usize) -> impl Fn() -> usize + use<> {
    let (deployment, edits) = (deployment.clone(), Arc::new(AtomicUsize::new(0)));
    let made = edits.clone();
    operator.proxy().intercept(move |call| {
        let is_apply = call.is_write() && call.uri.contains("/deployments/app?") && call.uri.contains("force=true");
        if is_apply && made.load(Ordering::Relaxed) < most {
            let edit = json!([{"op": "replace", "path": format!("{MAIN}/env/2/value"), "value": "other"}]);
            deployment.send("PATCH", "?fieldManager=test", "application/json-patch+json", Some(&edit)).unwrap();
            made.fetch_add(1, Ordering::Relaxed);
        }
        Verdict::Pass
    });
    move || edits.load(Ordering::Relaxed)
}

#[test]
fn an_edit_of_a_repeat_just_before_an_apply_is_undone() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.operator().proxied().start();
    let deployment = t.object("Deployment", "app");
    let install = || deploy(&t, &[app("one")], json!({})).wait_revision(1);
    let upgrade = || deploy(&t, &[app("two")], json!({})).wait_revision(2);
    let repair_of_repeats = || {
        let edit = json!([{"op": "remove", "path": format!("{MAIN}/ports/0")}]);
        deployment.send("PATCH", "?fieldManager=test", "application/json-patch+json", Some(&edit)).unwrap();
    };
    let writes: [(&str, &dyn Fn()); 4] = [
        ("an install", &|| _ = install()),
        ("an upgrade", &|| _ = upgrade()),
        ("a repair of the repeats", &repair_of_repeats),
        ("a repair of the rest", &|| provoke_repair(&deployment)),
    ];
    for (what, write) in writes {
        let edits = edit_before_applies(&operator, &deployment, 1);
        write();
        operator.settle();
        assert_eq!(edits(), 1, "{what}");
        assert_eq!(lists(&deployment), [ports(), env()], "after {what}");
    }
}

#[test]
fn a_rival_that_edits_a_repeat_before_every_apply_is_yielded_to_after_three_repairs() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.operator().proxied().start();
    let edits = edit_before_applies(&operator, &t.object("Deployment", "app"), usize::MAX);
    let web = deploy(&t, &[app("one")], json!({}));
    web.wait_condition("Contested", "True");
    operator.settle();
    assert_eq!(edits(), 1 + 3);
    assert_eq!(t.revisions("web").len(), 1);
}

#[test]
fn a_hook_that_helm_3_left_keeps_its_repeats_when_it_is_applied_again() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let policy = json!({"metadata": {"annotations": {"helm.sh/hook-delete-policy": "hook-failed"}}});
    let objects = |colour| [with(hook("pre-install,pre-upgrade", app("one")), policy.clone()), settings(colour)];
    t.helm3(&format!("install web {chart} {}", values_flag(&t, &objects("red")))).success();
    let (deployment, _operator) = (t.object("Deployment", "app"), t.start_operator());
    let uid = deployment.field("/metadata/uid");

    deploy(&t, &objects("red"), json!({"adoptionPolicy": "Release"})).wait_revision(1);
    deploy(&t, &objects("green"), json!({})).wait_revision(2);
    assert_eq!(deployment.field("/metadata/uid"), uid);
    assert_eq!(lists(&deployment), [ports(), env()]);
}

#[test]
fn a_name_moves_from_a_repeated_port_to_another_in_one_step() {
    let (t, operator) = start();
    deploy(&t, &[app("one")], json!({})).wait_revision(1);
    let port = |name, number| json!({"name": name, "containerPort": number, "protocol": "TCP"});
    let moved = json!([port("web", 80), port("admin", 8080), port("stats", 8080)]);
    let web = deploy(&t, &[with_container(json!({"ports": moved}))], json!({}));
    web.wait_revision(2);
    assert_eq!(t.object("Deployment", "app").field(&format!("{MAIN}/ports")), moved);
    assert_eq!(t.list("ReplicaSet", "").len(), 2);
    operator.assert_still(|| web.poke());
}

#[test]
fn repeats_from_helm_3_outlast_an_adoption_a_repair_and_an_upgrade() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let aliases = json!([{"ip": "10.0.0.1", "hostnames": ["a"]}, {"ip": "10.0.0.1", "hostnames": ["b"]}]);
    let app = with_pod(app("one"), json!({"hostAliases": aliases, "imagePullSecrets": [{"name": "a"}, {"name": "a"}]}));
    t.helm3(&format!("install web {chart} {}", values_flag(&t, std::slice::from_ref(&app)))).success();
    let (deployment, operator) = (live(&t, &app), t.start_operator());
    let template = deployment.field("/spec/template");

    let web = deploy(&t, std::slice::from_ref(&app), json!({"adoptionPolicy": "Release"}));
    web.wait_revision(1);
    operator.assert_still(|| web.poke());
    provoke_repair(&deployment);
    deploy(&t, &[with(app, json!({"spec": {"replicas": 2}}))], json!({})).wait_revision(2);
    assert_eq!(deployment.field("/spec/template"), template);
    assert_eq!(t.list("ReplicaSet", "").len(), 1);
}

#[test]
fn a_repeat_that_version_0_1_0_dropped_comes_back_with_the_next_revision_and_no_sooner() {
    let (t, mut operator) = start();
    let web = deploy(&t, &[app("one"), settings("red")], json!({}));
    web.wait_revision(1);
    operator.terminate();
    // That version applied the last item of each key.
    let deployment = t.object("Deployment", "app");
    let collapsed = [json!([ports()[1]]), json!([env()[1], env()[2]])];
    let mut old =
        owned_by(&t, "web", with(app("one"), json!({"metadata": {"labels": deployment.field("/metadata/labels")}})));
    let main = old.pointer_mut(MAIN).unwrap();
    [main["ports"], main["env"]] = collapsed.clone();
    remove(&deployment);
    deployment.send("PATCH", "?fieldManager=evenkeel", "application/apply-patch+yaml", Some(&old)).unwrap();

    let mark = operator.mark();
    operator.restart();
    operator.wait_leading();
    operator.settle();
    assert_eq!(changes(&operator.writes_since(mark)), [""; 0]);
    provoke_repair(&deployment);
    assert_eq!(lists(&deployment), collapsed);

    deploy(&t, &[app("one"), settings("green")], json!({})).wait_revision(2);
    assert_eq!(lists(&deployment), [ports(), env()]);
}

#[test]
fn a_repeat_in_any_other_list_that_the_server_would_store_is_taken() {
    let (t, operator) = start();
    let rules = json!([{"rule": "true", "message": "a"}, {"rule": "true", "message": "b"}]);
    let mut definition = crd(&t, "Widget", &[]);
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] = rules;
    let slice = json!({"addressType": "IPv4", "endpoints": [{"addresses": ["10.0.0.1", "10.0.0.1"]}]});
    let objects = [
        definition,
        with(plain("v1", "ServiceAccount", "a"), json!({"secrets": [{"name": "a"}, {"name": "a"}]})),
        with(settings("red"), json!({"metadata": {"finalizers": ["example.com/a", "example.com/a"]}})),
        with(plain("discovery.k8s.io/v1", "EndpointSlice", "a"), slice),
        with_pod(workload("Deployment", "app", "one"), json!({"imagePullSecrets": [{"name": null}, {"name": ""}]})),
    ];
    let web = deploy(&t, &objects, json!({}));
    web.wait_revision(1);
    operator.assert_still(|| web.poke());
}
