//! `generatedValues`, `retries`, and the annotation that gives these to other kinds.

use super::*;

#[test]
fn kept_values_outlast_upgrades_until_a_redeploy() {
    let t = Scenario::new();
    let certificate = "{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {ca: {{ (genCAWithKey \"a\" 9 (genPrivateKey \"ecdsa\")).Cert | b64enc }} }}";
    any_chart(&t, &[("templates/passwords.yaml", PASSWORDS), ("templates/tls.yaml", certificate)]);
    let _operator = t.start_operator();
    let generated =
        || [t.object("Secret", "passwords").field("/data/drawn"), t.object("Secret", "tls").field("/data/ca")];
    let keep = json!({"generatedValues": "Keep"});
    let web = deploy(&t, &[settings("blue")], keep.clone());
    web.wait_revision(1);
    let first = generated();
    deploy(&t, &[settings("red")], keep.clone()).wait_revision(2);
    assert_eq!(generated(), first);

    let plan = wait_plan(&deploy(&t, &[settings("green")], with(keep, manual())), "Approval");
    assert_eq!(plan["regenerates"], Value::Null);
    web.patch(json!({"spec": {"redeploy": "now"}}));
    let plan = wait_plan_other_than(&web, "Approval", &plan);
    assert_eq!(plan["regenerates"], json!(["Secret/passwords", "Secret/tls"]));
    approve(&web, &plan);
    web.wait_revision(3);
    assert!(generated().iter().zip(first).all(|(new, old)| *new != old));
}

#[test]
fn retries_run_out_for_good_until_someone_asks_again_and_a_rollback_waits_for_them() {
    let (t, mut operator) = start();
    let web = deploy(&t, &[settings("blue")], json!({"retries": 1}));
    web.wait_revision(1);
    let failing = |colour| [settings(colour), hook("pre-upgrade", whose_pods("fail", job("migrate", "one")))];
    let runs = |operator: &Operator| {
        changes(&operator.writes_since(Mark::default())).iter().filter(|it| *it == "+migrate").count()
    };
    deploy(&t, &failing("red"), json!({"retries": 1}));
    assert_contains(
        &web.wait_reason("Stalled", "RetriesExceeded"),
        "gave up after 2 tries: pre-upgrade: the hook Job/migrate",
    );
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| web.poke());
    assert_eq!(runs(&operator), 2);

    assert_contains(&t.evenkeel("reconcile web").failure(), "Job/migrate");
    web.wait_reason("Stalled", "RetriesExceeded");
    operator.settle();
    assert_eq!(runs(&operator), 4);

    deploy(&t, &failing("green"), json!({"retries": 1, "onFailure": "Rollback"})).wait_reason("Stalled", "RolledBack");
    operator.settle();
    assert_eq!((runs(&operator), t.revisions("web").len()), (6, 4));

    // An account that may read and not write is refused before any revision begins.
    t.kubectl("create role reader --verb=get,list --resource=secrets").success();
    t.kubectl(&format!("create rolebinding reader --role=reader --serviceaccount={}:default", t.namespace)).success();
    let denied = t.release("denied", json!({"chart": {"name": "any"}, "serviceAccountName": "default", "retries": 1}));
    assert_contains(&denied.wait_reason("Stalled", "RetriesExceeded"), "cannot create");
}

#[test]
fn another_kind_takes_its_policy_from_an_annotation_and_works_although_its_crd_drops_most_of_status() {
    let t = Scenario::new();
    let chart = t.chart("site", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let conditions =
        json!({"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let mut definition = crd(&t, "Site", &["colour"]);
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"] =
        json!({"type": "object", "properties": {"observedGeneration": {"type": "integer"}, "conditions": conditions}});
    t.apply(&definition.to_string()).wait_condition("Established", "True");
    let watches = t.scratch().join("watches.yaml");
    std::fs::write(
        &watches,
        format!("[{{group: {}.example.com, version: v1, kind: Site, chart: {chart}}}]", t.namespace),
    )
    .unwrap();
    let operator = t.operator().flag("--watches-file", watches.to_str().unwrap()).start();
    let policy = |text: &str| json!({"metadata": {"annotations": {"evenkeel.dev/policy": text}}});
    let patched =
        "{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '[{op: add, path: /data/size, value: big}]'}]}}";
    let manual = format!("# reviewed\r\nupgrades: {{approval: Manual}}\r\npostRenderers: [{patched}]\r\n");
    let site = t.apply(&with(instance(&t, "Site", json!({"colour": "blue"})), policy(&manual)).to_string());
    site.wait_ready();
    let settings = t.object("ConfigMap", "one");
    assert_eq!(settings.field("/data"), json!({"colour": "blue", "size": "big"}));

    site.patch(json!({"spec": {"colour": "red"}}));
    site.wait_condition("UpgradePending", "True");
    operator.assert_still(|| site.poke());
    assert_contains(&t.evenkeel("why one").success(), "ConfigMap/one changed (/data/colour)");
    let listed = t.evenkeel("get -o json").json();
    assert_eq!(listed["releases"][0]["kind"], "Site");
    t.evenkeel(&format!("approve one --plan {}", listed["releases"][0]["planId"].as_str().unwrap())).success();
    assert_eq!(settings.field("/data/colour"), "red");
    assert_contains(&t.evenkeel("why one --revision 2").success(), r#"/data/colour: "blue" -> "red""#);
    t.evenkeel("rollback one --reason=red").success();
    assert_eq!(settings.field("/data/colour"), "blue");

    t.evenkeel("suspend one").success();
    settings.patch(json!({"data": {"colour": "mud"}}));
    site.wait_condition("Drifted", "True");
    assert_contains(&t.evenkeel("resume one").success(), "Held");
    settings.wait_field("/data/colour", "blue");
    assert_contains(&t.evenkeel("resume one").success(), "waits for approval");

    site.patch(policy("upgrades: {aproval: Manual}"));
    assert_contains(&site.wait_reason("Stalled", "InvalidSpec"), "unknown field `aproval`");

    // The later of two equal keys would let the waiting upgrade through. Each message names another line.
    for (text, line) in [
        ("upgrades: {approval: Manual}\nupgrades: {windows: []}", "line 2"),
        ("upgrades:\n  approval: Manual\n  approval: Automatic", "line 3"),
        (r#"{"upgrades": {"approval": "Manual"}, "upgrades": {}}"#, "line 1"),
        ("upgrades: {approval: Manual}\n\n\n<<: {upgrades: {}}", "line 4"),
        ("upgrades:\n  windows:\n  - start: '1:00'\n    end: '2:00'\n    end: '1:00'", "line 5"),
    ] {
        site.patch(policy(text));
        operator.settle();
        let message = site.wait_reason("Stalled", "InvalidSpec");
        assert_contains(&message, "the same key twice");
        assert_contains(&message, line);
    }
    assert_eq!(t.revisions("one").len(), 3);
}
