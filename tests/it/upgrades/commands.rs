//! The commands that look at releases and ask for something.

use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::sources::Repository;

const CANARY: &str = "Xq7canaryVt9wLm2Zr";

#[test]
fn a_tenant_can_do_all_of_it_with_its_own_rights_and_no_output_shows_a_secret() {
    let home = Scenario::new();
    let t = home.another_namespace("shop");
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings},
        data: {colour: {{ .Values.colour }}, url: 'db://{{ .Values.word }}', {{ .Values.word }}: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: {{ .Values.word }} }}";
    t.chart("web", "1.0.0", &[("templates/all.yaml", template)]);
    let flags = tenants_kubeconfig(&t);
    let operator = home.operator().env("EVENKEEL_RELEASE_METRICS", "true").start();
    let store = |word: &str| {
        t.apply(
            &with(plain("v1", "Secret", "words"), json!({"stringData": {"values.yaml": format!("word: {word}")}}))
                .to_string(),
        )
    };
    let spec = |colour: &str| {
        let references = json!([{"kind": "Secret", "name": "words"}]);
        with(
            manual(),
            json!({"chart": {"name": "web"}, "serviceAccountName": "deployer", "valuesFrom": references, "values": {"colour": colour}}),
        )
    };
    let said = std::cell::RefCell::new(String::new());
    let tenant = |arguments: &str| {
        let output = evenkeel(format!("{flags} {arguments}").split_whitespace());
        *said.borrow_mut() += &format!("{}{}", output.stdout, output.stderr);
        output
    };
    store(&format!("{CANARY}one"));
    let web = t.release("web", spec("blue"));
    web.wait_revision(1);
    assert_contains(&tenant("approve web").failure(), "has no pending plan");

    let file = t.scratch().join("web.yaml");
    let diff = |colour: &str, format: &str| {
        std::fs::write(
            &file,
            with(plain("evenkeel.dev/v1alpha1", "ChartRelease", "web"), json!({"spec": spec(colour)})).to_string(),
        )
        .unwrap();
        tenant(&format!("diff -f {} --charts-dir {} -o {format}", file.display(), t.charts_dir().display()))
    };
    assert_contains(&diff("blue", "text").success(), "no change");
    store(&format!("two{CANARY}"));
    for format in ["text", "json", "markdown"] {
        let output = diff("red", format);
        assert_eq!(output.code, Some(1), "{}", output.stderr);
        assert_contains(&output.stdout, "colour: red");
    }

    let plan = wait_plan(&t.release("web", spec("red")), "Approval");
    let id = plan["id"].as_str().unwrap();
    let table = tenant("get -o wide").success();
    assert_eq!(
        table.lines().nth(1).unwrap().split_whitespace().take(7).collect::<Vec<_>>(),
        ["ChartRelease", "web", "False", "1", "1.0.0", "Pending", id]
    );
    assert_eq!(read_documents(&tenant("get -o yaml").success())[0]["releases"][0]["plan"], plan);
    assert_contains(&tenant("why web").success(), "/data/colour");
    assert_eq!(tenant("why web -o json").json()["planId"], id);
    let sample = |name: &str, value: u8| {
        format!("evenkeel_release_{name}{{kind=\"ChartRelease\",namespace=\"{}\",name=\"web\"}} {value}", t.namespace)
    };
    assert_contains(&operator.http_get("/metrics").1, &sample("upgrade_pending", 1));
    assert_contains(&tenant("approve web --plan 0123456789ab").failure(), id);

    let answer = |answer: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.args(["approve", "web"]).args(flags.split_whitespace());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_contains(&String::from_utf8_lossy(&output.stderr), "ConfigMap/settings changed");
        (output.status.success(), colour(&t))
    };
    assert_eq!(answer("n\n"), (false, json!("blue")));
    assert_eq!(answer("y\n"), (true, json!("red")));
    assert_contains(&tenant("why web --revision 2").success(), "Secret/login changed");
    assert_contains(&tenant("why web --revision 7").failure(), "no readable record of revision 7");
    tenant("rollback web --reason=red --yes").success();
    assert_contains(&tenant("get").success(), "Pending,Held");
    assert_contains(&diff("red", "text").stdout, "Warning: the release is held after a rollback");
    let metrics = operator.http_get("/metrics").1;
    [sample("held", 1), sample("ready", 1), sample("revision", 3)].iter().for_each(|it| assert_contains(&metrics, it));
    assert_contains(&metrics, r#"name="web",chart_version="1.0.0"} 1"#);
    tenant("suspend web").success();
    assert_contains(&tenant("reconcile web").failure(), "is suspended");
    tenant("resume web").success();

    let all = format!("{}{}{:?}{}", said.borrow(), web.field("/status"), web.events(), operator.log());
    assert_eq!(Vec::from_iter(all.lines().filter(|line| line.contains("canary") || line.contains("NhbmFye"))), [""; 0]);

    assert_contains(&tenant("eject web --timeout 0s").success(), "is asked to eject");
    tenant("eject web").success();
    eventually("its metrics to go", || !operator.http_get("/metrics").1.contains("evenkeel_release_"));
    assert_eq!(web.field("/metadata/finalizers"), Value::Null);
    operator.assert_still(|| drop(t.release("web", spec("green"))));
    remove(&web);
    t.helm4("rollback web 2").success();
    assert_eq!(colour(&t), "red");
}

#[test]
fn reconcile_asks_the_source_now_and_the_commands_work_through_kubectl() {
    let t = Scenario::new();
    let repository = Repository::serving(&t, "1.0.0", None);
    let _operator = t.start_operator();
    t.release("web", repository.spec("1h")).wait_revision(1);
    repository.publish("1.1.0");

    let plugins = t.scratch().join("plugins");
    std::fs::create_dir(&plugins).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_evenkeel"), plugins.join("kubectl-evenkeel")).unwrap();
    let mut kubectl = t.command(Program::Kubectl.path().unwrap());
    let report =
        run(kubectl.env("PATH", plugins).args(["evenkeel", "-n", &t.namespace, "reconcile", "web", "-o", "json"]))
            .json();
    assert_eq!([&report["chartVersion"], &report["succeeded"]], [&json!("1.1.0"), &json!(true)]);
    assert_contains(&t.evenkeel("reconcile web").success(), "revision 2, ready");
}

#[test]
fn eject_leaves_plain_helm_releases_once_the_operator_is_stopped() {
    let t = Scenario::private();
    any_chart(&t, &[]);
    let launch = t.operator().flag("--lease-duration", "15s").flag("--webhook-addr", "127.0.0.1:0");
    let operator = launch.flag("--webhook-url", "https://127.0.0.1:1/validate").start();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    deploy(&t, &[settings("red"), hook("pre-upgrade", whose_pods("hold", job("migrate", "one")))], json!({}));
    t.object("Job", "migrate").wait_exists();
    let eject = || run(t.home().command(env!("CARGO_BIN_EXE_evenkeel")).args(["eject", "-o", "json"]));
    assert_contains(&eject().failure(), "Stop it first");

    operator.terminate();
    let ejected = eject().json();
    assert_eq!(ejected["releases"], json!([t.release_id("web")]));
    assert_eq!(
        (ejected["webhooks"].as_array().unwrap().len(), t.home().list("ValidatingWebhookConfiguration", "").len()),
        (1, 0)
    );
    remove(&web);
    assert_eq!(t.revisions("web"), ["1 deployed", "2 failed"]);
    assert_eq!(
        t.list("Secret", "evenkeel.dev/owner").len() + t.list("Secret", "app.kubernetes.io/managed-by=evenkeel").len(),
        0
    );
    t.helm3(&format!(
        "upgrade web {} {}",
        t.charts_dir().join("any-1.0.0").display(),
        values_flag(&t, &[settings("green")])
    ))
    .success();
    assert_eq!(colour(&t), "green");
}

#[test]
fn why_leaves_test_hooks_out_of_a_revisions_changes() {
    let (t, _operator) = start();
    let objects =
        |name| [hook("test", config_map(name, json!({}))), hook("test, post-delete", plain("v1", "Secret", name))];
    deploy(&t, &objects("one"), json!({})).wait_revision(1);
    deploy(&t, &objects("two"), json!({})).wait_revision(2);
    let told = t.evenkeel("why web --revision 2").success();
    assert!(told.contains("Secret/two") && !told.contains("ConfigMap"), "{told}");
}
