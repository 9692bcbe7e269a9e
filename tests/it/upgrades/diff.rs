//! `diff` as a pipeline uses it, and `render`.

use std::path::{Path, PathBuf};

use super::*;

fn resource(objects: &[Value], spec: Value) -> Value {
    let spec = with(json!({"chart": {"name": "any"}, "values": {"objects": objects}}), spec);
    with(plain("evenkeel.dev/v1alpha1", "ChartRelease", "web"), json!({"spec": spec}))
}

fn write(path: &Path, text: &str) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
    path.into()
}

fn diff(t: &Scenario, documents: &[Value], flags: &str) -> Output {
    let file = write(&t.scratch().join("given.yaml"), &manifest_of(documents));
    let mut command = t.command(env!("CARGO_BIN_EXE_evenkeel"));
    command
        .args(["diff", "-f", "-", "-n", &t.namespace, "--charts-dir"])
        .arg(t.charts_dir())
        .args(flags.split_whitespace());
    let output = command.stdin(std::fs::File::open(file).unwrap()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output { command: "diff".into(), code: output.status.code(), stdout, stderr }
}

#[test]
fn diff_refuses_what_the_server_or_the_operator_would_and_shows_crds_hooks_and_restarts() {
    let t = Scenario::new();
    let chart = any_chart(&t, &[("crds/thing.yaml", &crd(&t, "Thing", &["colour", "size"]).to_string())]);
    let operator = t.start_operator();
    let app = |image| workload("Deployment", "app", image);
    deploy(&t, &[app("one")], json!({})).wait_revision(1);
    operator.terminate();
    t.apply(&settings("theirs").to_string());
    let _ban = ban(&t);

    let moved =
        json!({"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}}}});
    let port = with(plain("v1", "Service", "door"), json!({"spec": {"ports": [{"port": 70000}]}}));
    for (given, complaint) in [
        (resource(&[app("one")], json!({"onFailur": "Rollback"})), "spec.onFailur"),
        (resource(&[app("one")], json!({"releaseName": "other"})), "releaseName is immutable"),
        (resource(&[app("one")], json!({"timeout": "soon"})), "timeout"),
        (resource(&[with(app("one"), moved.clone())], json!({})), "spec.selector"),
        (resource(&[with(app("one"), json!({"spec": {"replica": 1}}))], json!({})), "replica"),
        (resource(&[port], json!({})), "spec.ports[0].port"),
        (resource(&[settings("ours")], json!({})), "belongs to no release"),
        (resource(&[banned(workload("DaemonSet", "agent", "one"))], json!({})), "not today"),
        (resource(&[app("two")], json!({"serviceAccountName": "default"})), "cannot"),
    ] {
        let output = diff(&t, &[given], "");
        assert_eq!(output.code, Some(2), "{complaint}: {}", output.stdout);
        assert_contains(&output.stderr, complaint);
    }

    let objects = [with(app("two"), moved), hook("pre-upgrade", job("migrate", "one"))];
    let values = config_map("values", json!({"values.yaml": json!({"objects": objects}).to_string()}));
    let spec =
        json!({"values": null, "valuesFrom": [{"kind": "ConfigMap", "name": "values"}], "onImmutable": "Recreate"});
    let output = diff(&t, &[resource(&[], with(spec, manual())), values], "-o json");
    assert_eq!(output.code, Some(1), "{}", output.stderr);
    let release = &serde_json::from_str::<Value>(&output.stdout).unwrap()["releases"][0];
    assert_eq!(
        [&release["restarts"][0], &release["hooks"][0], &release["waitsFor"]],
        ["Deployment/app", "Job/migrate", "Approval"]
    );
    assert_contains(release["warnings"][0].as_str().unwrap(), "deleted and created again");

    assert_contains(&diff(&t, &[resource(&[app("one")], json!({}))], "").success(), "no change");
    chart.write("crds/thing.yaml", &crd(&t, "Thing", &["size"]).to_string());
    let output = diff(&t, &[resource(&[app("one")], json!({}))], "");
    assert_eq!(output.code, Some(1), "{}", output.stderr);
    assert_contains(&output.stdout, "drops spec.colour");
    assert_eq!(t.revisions("web"), ["1 deployed"]);
}

/// A checkout with a chart, a resource and its values, as users save them.
fn checkout(root: &Path, colour: &str, note: &str) -> String {
    write(&root.join("charts/web/Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: {{ randAlpha 9 }}, b: {{ .Values.word }} }}";
    write(&root.join("charts/web/templates/all.yaml"), &format!("{SETTINGS}  note: {}\n---\n{secret}", json!(note)));
    let spec = "{chart: {name: web}, valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: words}]}";
    let release = format!(
        "\u{feff}# ours\r\napiVersion: evenkeel.dev/v1alpha1\r\nkind: ChartRelease\r\nmetadata: {{name: web}}\r\nspec: {spec}\r\n"
    );
    write(&root.join("apps/shop/web.yaml"), &release);
    let words =
        with(plain("v1", "Secret", "words"), json!({"stringData": {"values.yaml": format!("word: canary-{colour}")}}));
    write(
        &root.join("apps/values.yml"),
        &manifest_of(&[config_map("values", json!({"values.yaml": format!("colour: {colour}")})), words]),
    );
    write(&root.join("apps/patch.json"), r#"[{"op": "remove", "path": "/a"}]"#);
    format!("-f {0}/apps --charts-dir {0}/charts", root.display())
}

fn offline(arguments: &str) -> Output {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_evenkeel"));
    run(command.env("KUBECONFIG", "/nonexistent").args(arguments.split_whitespace()))
}

#[test]
fn render_and_diff_against_another_checkout_need_no_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old"), folder.path().join("new"));
    let (before, after) = (checkout(&old, "blue", "plain"), checkout(&new, "red", "``` <img src=x> @everyone"));
    let rendered = read_documents(&offline(&format!("render {before}")).success());
    assert_eq!([&rendered[0]["stringData"]["b"], &rendered[1]["data"]["colour"]], ["canary-blue", "blue"]);
    assert_eq!(
        offline(&format!("render {after} -o json")).json()["releases"][0]["objects"][1]["data"]["colour"],
        "red"
    );

    let against = |given: &str, flags: &str| offline(&format!("diff {given} --against {}/apps {flags}", old.display()));
    assert_contains(&against(&before, "").success(), "no change");
    let comment = against(&after, "-o markdown");
    assert_eq!(comment.code, Some(1), "{}", comment.stderr);
    for part in [
        "makes a revision (ChartChanged)",
        "   a: (hidden)\n-  b: (hidden, before)\n",
        "````diff\n",
        "-  note: plain\n",
        "+  colour: red\n",
    ] {
        assert_contains(&comment.stdout, part);
    }
    assert!(!comment.stdout.contains("canary") && !comment.stdout.contains("Regenerates"), "{}", comment.stdout);

    let file = new.join("apps/shop/web.yaml");
    let text = std::fs::read_to_string(&file).unwrap();
    write(&file, &text.replace("spec: {", "spec: {generatedValues: Regenerate, "));
    assert_contains(&against(&after, "-o markdown").stdout, "- Regenerates: `Secret/login`");
    for (spec, complaint) in
        [("sispend: true, ", "unknown field \"spec.sispend\""), ("releaseName: other, ", "immutable")]
    {
        write(&file, &text.replace("spec: {", &format!("spec: {{{spec}")));
        let refused = against(&after, "-o markdown");
        assert_eq!(refused.code, Some(2));
        assert_contains(&refused.stdout, complaint);
    }
    std::fs::remove_file(file).unwrap();
    assert_contains(&against(&after, "").stdout, "its release is uninstalled");
    std::fs::remove_file(old.join("apps/values.yml")).unwrap();
    assert_contains(&offline(&format!("render {before}")).failure(), "the ConfigMap values doesn't exist");
}

#[test]
fn diff_says_what_an_upgrade_does_to_the_webhook_of_a_crd_that_has_lost_its_managers() {
    let t = Scenario::new();
    let service = json!({"service": {"namespace": t.namespace, "name": "converter"}});
    let conversion =
        json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": service}});
    let plain_crds = [crd(&t, "Own", &["size"]), crd(&t, "Unlabelled", &["size"])];
    let with_webhooks = plain_crds.clone().map(|crd| with(crd, json!({"spec": {"conversion": conversion}})));
    any_chart(&t, &[("crds/all.yaml", &manifest_of(&with_webhooks))]);
    t.chart("any", "2.0.0", &[("templates/objects.yaml", OBJECTS), ("crds/all.yaml", &manifest_of(&plain_crds))]);
    let _operator = t.start_operator();
    let spec = |version: &str| json!({"chart": {"name": "any", "version": version}});
    t.release("web", spec("1.0.0")).wait_revision(1);

    // Once the server tracks their fields again, the one without our label turns out to have another author.
    let [own, unlabelled] = plain_crds.map(|crd| live(&t, &crd));
    let helms = json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": t.namespace});
    unlabelled.patch(json!({"metadata": {"labels": null, "annotations": helms}}));
    for crd in [&own, &unlabelled] {
        crd.patch(json!({"metadata": {"managedFields": [{}]}}));
    }
    let upgraded = with(plain("evenkeel.dev/v1alpha1", "ChartRelease", "web"), json!({"spec": spec("2.0.0")}));
    let shown = diff(&t, &[upgraded], "").stdout;
    assert_contains(&shown, &own.name);
    assert_eq!(shown.lines().filter(|line| line.starts_with('-') && line.contains("strategy: Webhook")).count(), 1);
    assert!(!shown.contains(&unlabelled.name), "{shown}");

    t.release("web", spec("2.0.0")).wait_revision(2);
    assert_eq!([own, unlabelled].map(|crd| crd.field("/spec/conversion/strategy")), ["None", "Webhook"]);
}
