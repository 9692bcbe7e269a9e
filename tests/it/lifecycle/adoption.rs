//! Taking over what Helm or a person made, and one owner for each release and object.

use super::*;

fn is_adopted_as_it_is_and_stays_helms(helm: Program) {
    let t = Scenario::new();
    let chart = any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
    let app = workload("Deployment", "app", "one");
    let old = [config_map("settings", json!({"colour": "red", "shade": "dark"})), app.clone()];
    t.run(helm, &format!("install web {chart} {}", values_flag(&t, &[settings("blue"), app.clone()]))).success();
    t.run(helm, &format!("upgrade web {chart} {}", values_flag(&t, &old))).success();
    let (passwords, handle) = (t.object("Secret", "passwords"), live(&t, &app));
    let state = || [passwords.uid(), passwords.field("/data"), handle.uid(), handle.field("/spec/template")];
    let (before, operator) = (state(), t.start_operator());

    let web = deploy(&t, &old, json!({}));
    assert_contains(&web.wait_reason("Stalled", "Conflict"), "adoptionPolicy");
    assert_eq!(changes(&operator.writes_since(Mark::default())), [""; 0]);
    let adopt = json!({"adoptionPolicy": "Release"});
    deploy(&t, &old, adopt.clone()).wait_revision(2);
    operator.assert_still(|| web.poke());
    assert_eq!((state(), reasons(&web)), (before.clone(), vec!["Adopted".to_owned()]));

    deploy(&t, &[settings("green"), app], adopt).wait_revision(3);
    assert_eq!(t.object("ConfigMap", "settings").field("/data"), json!({"colour": "green"}));
    assert_eq!((&passwords.field("/data/kept"), &state()[2..]), (&before[1]["kept"], &before[2..]));

    web.patch(json!({"spec": {"suspend": true}}));
    web.wait_revision(3);
    t.run(helm, "rollback web 1").success();
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "blue");
    assert_eq!(t.run(helm, "history web -o json").json().as_array().unwrap().len(), 4);
}

#[test]
fn a_release_of_helm_3_is_refused_and_then_adopted_as_it_is() {
    is_adopted_as_it_is_and_stays_helms(Program::Helm3);
}

#[test]
fn a_release_of_helm_4_is_refused_and_then_adopted_as_it_is() {
    is_adopted_as_it_is_and_stays_helms(Program::Helm4);
}

#[test]
fn kinds_and_versions_that_the_cluster_no_longer_serves_stop_neither_upgrade_nor_uninstall() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let budget =
        |version, name| with(plain(version, "PodDisruptionBudget", name), json!({"spec": {"minAvailable": 1}}));
    let policy = plain("policy/v1beta1", "PodSecurityPolicy", "old");
    // Helm marks its objects only since 3.2.
    let unmarked = t.apply(&budget("policy/v1", "budget").to_string());
    let uid = unmarked.uid();
    plant_record(&t, "web", 1, json!({"manifest": manifest_of(&[policy, budget("policy/v1beta1", "budget")])}));
    let _operator = t.start_operator();

    let web = deploy(&t, &[budget("policy/v1", "budget")], json!({"adoptionPolicy": "Release"}));
    web.wait_revision(2);
    assert_eq!((unmarked.uid(), reasons(&web)), (uid, vec!["Adopted".to_owned()]));
    let warning = web.events().into_iter().find(|event| event["type"] == "Warning").unwrap();
    assert_contains(warning["message"].as_str().unwrap(), "PodSecurityPolicy/old");
    remove(&web);
    assert!(!unmarked.exists());
}

#[test]
fn a_loose_object_is_taken_only_on_request_and_another_releases_never() {
    let (t, _operator) = start();
    let loose = t.apply(&settings("blue").to_string());
    let uid = loose.uid();
    let web = deploy(&t, &[settings("red")], json!({"adoptionPolicy": "Release"}));
    assert_contains(&web.wait_reason("Stalled", "Conflict"), "ConfigMap/settings");
    deploy(&t, &[settings("red")], json!({"adoptionPolicy": "Objects"})).wait_revision(1);

    let spec =
        json!({"chart": {"name": "any"}, "adoptionPolicy": "Objects", "values": {"objects": [settings("green")]}});
    let other = t.release("other", spec);
    assert_contains(&other.wait_reason("Stalled", "Conflict"), &format!("{}/web", t.namespace));
    assert_eq!((loose.uid(), loose.field("/data/colour")), (uid, "red".into()));

    deploy(&t, &[], json!({})).wait_revision(2);
    other.wait_revision(1);
    assert_eq!(loose.field("/data/colour"), "green");
}

#[test]
fn a_second_resource_for_one_release_writes_nothing_and_takes_nothing_with_it() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    t.chart("another", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    let web = deploy(&t, &[settings("red")], json!({}));
    web.wait_revision(1);

    let mark = operator.settle();
    let spec = json!({"chart": {"name": "another"}, "releaseName": "web", "adoptionPolicy": "Objects"});
    let second = t.release("second", spec);
    assert_contains(&second.wait_reason("Stalled", "Conflict"), &format!("ChartRelease {}/web", t.namespace));
    remove(&second);
    operator.settle();
    let writes = operator.writes_since(mark);
    assert!(writes.iter().all(|write| write.name == "second" || write.resource == "events"), "{writes:#?}");
    web.wait_revision(1);
}

#[test]
fn objects_whose_records_are_in_another_namespace_are_not_installed_over() {
    // The search for the records reads only a few releases of one name, and other tests have many.
    let t = Scenario::private();
    let flux = t.another_namespace("flux");
    any_chart(&t, &[]);
    let objects = [settings("red"), hook("pre-install", job("seed", "one"))];
    create_as(&t, "helm-controller", &owned_by(&t, "web", settings("blue")));
    plant_record(&flux, "web", 1, json!({"namespace": t.namespace, "manifest": manifest_of(&[settings("blue")])}));
    let operator = t.start_operator();

    let web = deploy(&t, &objects, json!({}));
    assert_contains(&web.wait_reason("Stalled", "Conflict"), &format!("they are in the namespace {}", flux.namespace));
    operator.assert_still(|| web.poke());
    assert_eq!(changes(&operator.writes_since(Mark::default())), [""; 0]);
    remove(&web);
    deploy(&t, &objects, json!({"storageNamespace": flux.namespace, "adoptionPolicy": "Release"})).wait_revision(2);
    assert!(!t.object("Job", "seed").exists());
}

#[test]
fn an_object_that_is_annotated_for_a_release_to_come_is_taken_unless_a_namesake_has_it() {
    let home = Scenario::new();
    any_chart(&home, &[]);
    let store = home.another_namespace("store");
    let shop = home.another_namespace("shop");
    shop.apply(&include_str!("../../../examples/tenant.yaml").replace("shop", "$NS"));
    let operator = home.operator().proxied().start();
    // Other tests have many releases called `web`, and the search for records reads only a few of one name.
    let name = |word: &str| format!("{word}-{}", home.namespace);
    let object = |word: &str, colour: &str| config_map(word, json!({"colour": colour}));
    let install = |t: &Scenario, word: &str| {
        let account = (t.namespace == shop.namespace).then_some("deployer");
        let values = json!({"objects": [object(word, "red")]});
        t.release(&name(word), json!({"chart": {"name": "any"}, "values": values, "serviceAccountName": account}))
    };
    let hand_over = |t: &Scenario, word: &str| {
        let marks = format!("meta.helm.sh/release-name={} meta.helm.sh/release-namespace={}", name(word), t.namespace);
        t.kubectl(&format!("annotate --overwrite configmap {word} {marks}")).success();
    };

    // The tenant may not search other namespaces, so who wrote the annotation is all that it can go by.
    for t in [&home, &shop] {
        create_as(t, "helm", &owned_by(t, "earlier", object("handed", "blue")));
        let handed = t.object("ConfigMap", "handed");
        let uid = handed.uid();
        hand_over(t, "handed");
        install(t, "handed").wait_revision(1);
        assert_eq!([handed.uid(), handed.field("/data/colour")], [uid, "red".into()]);
    }
    create_as(&shop, "an-operator", &owned_by(&shop, &name("guarded"), object("guarded", "blue")));
    plant_record(&store, &name("guarded"), 1, json!({"namespace": shop.namespace}));
    assert_contains(&install(&shop, "guarded").wait_reason("Stalled", "Conflict"), "look in other namespaces");

    // Where the records can be searched, they decide, whoever wrote the annotation.
    create_as(&home, "helm", &owned_by(&home, &name("orphan"), object("orphan", "blue")));
    install(&home, "orphan").wait_revision(1);
    let alive = home.apply(&object("alive", "blue").to_string());
    hand_over(&home, "alive");
    plant_record(&store, &name("alive"), 1, json!({"namespace": home.namespace}));
    operator.proxy().intercept(|call| match call.is_list() && call.uri.starts_with("/api/v1/secrets?") {
        true => Verdict::Refuse(503),
        false => Verdict::Pass,
    });
    let release = install(&home, "alive");
    release.wait_reason("Reconciled", "ApiUnavailable");
    operator.proxy().intercept(|_| Verdict::Pass);
    assert_contains(&release.wait_reason("Stalled", "Conflict"), &format!("in the namespace {}", store.namespace));
    assert_eq!([alive.field("/data/colour"), shop.object("ConfigMap", "guarded").field("/data/colour")], ["blue"; 2]);
}

#[test]
fn what_an_uninstall_kept_or_the_resource_itself_made_is_installed_over() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    let objects = [kept(claim("data")), settings("red")];
    t.helm3(&format!("install web {chart} {}", values_flag(&t, &objects))).success();
    t.helm3("uninstall web").success();
    let mut operator = t.start_operator();
    let web = deploy(&t, &objects, json!({}));
    web.wait_revision(1);

    operator.terminate();
    t.list("Secret", "").iter().for_each(|secret| t.object("Secret", name_of(secret)).delete());
    operator.restart();
    eventually("another install", || t.revisions("web") == ["1 deployed"]);
}

#[test]
fn the_labels_that_helm_was_given_carry_over_to_later_records() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[]);
    t.helm4(&format!("install web {chart} --labels team=shop")).success();
    let _operator = t.start_operator();
    for (colour, revision) in [("red", 2), ("green", 3)] {
        deploy(&t, &[settings(colour)], json!({"adoptionPolicy": "Release"})).wait_revision(revision);
    }
    assert_eq!(t.helm4("list --selector team=shop -o json").json()[0]["revision"], "3");
}

#[test]
fn taking_a_lost_owners_label_off_the_records_ends_the_conflict() {
    let (t, mut operator) = start();
    let first = deploy(&t, &[settings("red")], json!({}));
    first.wait_revision(1);
    operator.terminate();
    first.patch(json!({"metadata": {"finalizers": null}}));
    remove(&first);
    t.pin("web").delete();
    operator.restart();

    let values = json!({"objects": [settings("red")]});
    let spec = json!({"chart": {"name": "any"}, "releaseName": "web", "adoptionPolicy": "Release", "values": values});
    let second = t.release("second", spec);
    assert_contains(&second.wait_reason("Stalled", "Conflict"), "remove the label");
    operator.settle();
    t.object("Secret", "sh.helm.release.v1.web.v1")
        .patch(json!({"metadata": {"labels": {"evenkeel.dev/owner": null}}}));
    second.wait_revision(1);
}

#[test]
fn an_object_that_another_release_creates_after_the_checks_is_not_overwritten() {
    let t = Scenario::new();
    any_chart(&t, &[]);
    let operator = t.operator().proxied().start();
    let (theirs, side) = (owned_by(&t, "other", settings("green")), t.clone());
    let mut rival = Some(move || create_as(&side, "helm", &theirs));
    operator.proxy().intercept(move |call| {
        if call.is_write() && call.uri.contains("/configmaps/") && !call.uri.contains("dryRun") {
            rival.take().into_iter().for_each(|create| create());
        }
        Verdict::Pass
    });
    let web = deploy(&t, &[settings("red")], json!({}));
    assert_contains(&web.wait_reason("Reconciled", "Conflict"), "belongs to the release");
    assert_eq!(t.object("ConfigMap", "settings").field("/data/colour"), "green");
}
