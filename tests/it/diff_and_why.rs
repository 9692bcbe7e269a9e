//! `evenkeel diff`, `why` and `completions`.

use crate::support::*;

const RANDOM: &str = r#"apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  generated: {{ randAlphaNum 20 }}
  given: {{ .Values.password }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stamp}
data: {at: {{ now | date "2006-01-02T15:04:05.000" | quote }}, id: {{ uuidv4 }}}
"#;

/// Runs a command as a user of its own, and asserts that it wrote nothing.
pub fn read_only(t: &Scenario, arguments: &str) -> Output {
    let (plane, user) = (t.control_plane(), t.control_plane().new_user().unwrap());
    let mark = block_on(plane.audit().mark()).unwrap();
    let output = run(user.command(env!("CARGO_BIN_EXE_evenkeel")).args(arguments.split_whitespace()));
    let requests = block_on(plane.audit().requests_since(mark, user.name())).unwrap();
    assert!(requests.iter().all(|request| !request.is_write()));
    output
}

fn diff(t: &Scenario, values: &str, flags: &str) -> Output {
    let file = t.scratch().join("web.yaml");
    let resource = format!(
        "\u{feff}# a comment\r\nkind: Other\r\n---\r\napiVersion: evenkeel.dev/v1alpha1\r\nkind: ChartRelease\r\n\
         metadata: {{name: web}}\r\nspec: {{chart: {{name: web}}, historyLimit: 3, values: {values}}}\r\n"
    );
    std::fs::write(&file, resource).unwrap();
    let (namespace, charts) = (&t.namespace, t.charts_dir());
    read_only(t, &format!("diff -f {} -n {namespace} --charts-dir {} {flags}", file.display(), charts.display()))
}

#[test]
fn diff_says_what_a_resource_would_change_and_shows_no_secret_and_no_chance() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/random.yaml", RANDOM)]);
    let install = diff(&t, "{password: old-canary}", "");
    assert_eq!(install.code, Some(1), "{}", install.stderr);
    assert_contains(&install.stdout, "makes revision 1 (Installed)");
    assert_contains(&install.stdout, "ConfigMap/web added");

    let _operator = t.start_operator();
    t.release("web", json!({"chart": {"name": "web"}, "values": {"password": "old-canary"}})).wait_revision(1);
    let of_policy = diff(&t, "{password: old-canary}", "");
    assert_eq!(of_policy.code, Some(1));
    assert_contains(&of_policy.stdout, "-  historyLimit: 10\n+  historyLimit: 3");
    t.object("ChartRelease", "web").patch(json!({"spec": {"historyLimit": 3}}));
    assert_contains(&diff(&t, "{password: old-canary}", "").success(), "no change, no revision");

    let upgrade = diff(&t, "{password: new-canary, colour: red}", "");
    assert_eq!(upgrade.code, Some(1));
    assert_contains(&upgrade.stdout, "draws its random values and times again");
    let changed: Vec<_> = upgrade.stdout.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(
        changed,
        ["-  colour: blue", "+  colour: red", "-  given: (hidden, before)", "+  given: (hidden, after)"]
    );
    for output in [&install.stdout, &upgrade.stdout] {
        assert!(!output.contains("canary") && !output.contains("Y2FuYXJ5") && !output.contains('\u{1b}'), "{output}");
    }

    let unused = diff(&t, "{password: old-canary, unused: 1}", "--output json");
    let report: Value = serde_json::from_str(&unused.stdout).unwrap();
    let release = &report["releases"][0];
    assert_eq!((unused.code, &report["differs"], &release["revision"]), (Some(1), &json!(true), &json!(2)));
    assert_eq!(
        (&release["reason"], &release["changes"], &release["regenerates"]),
        (&json!("SpecChanged"), &json!([]), &json!(false))
    );

    let broken = diff(&t, "[not, a, map]", "");
    assert_eq!(broken.code, Some(2));
    assert_contains(&broken.stderr, "web.yaml: spec.values: the value is not of type \"object\"");
}

#[test]
fn diff_hides_what_a_chart_computes_from_a_secret() {
    const COMPUTED: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  colour: {{ .Values.colour }}
  link: db://app:{{ .Values.word }}@db
  sum: sum-{{ sha256sum .Values.word }}
"#;
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/a.yaml", COMPUTED)]);
    let secret = |word: &str| {
        format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: words}}, stringData: {{values.yaml: 'word: {word}'}}}}"
        )
    };
    let from_secret = json!([{"kind": "Secret", "name": "words"}]);
    let spec =
        |colour: &str| json!({"chart": {"name": "web"}, "values": {"colour": colour}, "valuesFrom": from_secret});
    t.apply(&secret("hunter2"));
    let _operator = t.start_operator();
    t.release("web", spec("blue")).wait_revision(1);

    let file = t.scratch().join("web.yaml");
    let resource = json!({
        "apiVersion": "evenkeel.dev/v1alpha1", "kind": "ChartRelease", "metadata": {"name": "web"}, "spec": spec("pink"),
    });
    std::fs::write(&file, format!("---\n{}\n---\n{resource}\n", secret("swordfish"))).unwrap();
    let arguments = format!("diff -f {} -n {} --charts-dir {}", file.display(), t.namespace, t.charts_dir().display());
    let shown = read_only(&t, &format!("{arguments} -o markdown")).stdout;
    for line in ["+  colour: pink", "+  link: db://app:***@db", "-  sum: ***", "+  sum: ***"] {
        assert_contains(&shown, line);
    }
}

#[test]
fn why_tells_causes_repairs_contested_fields_and_what_is_awaited() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let _operator = t.start_operator();
    let web = t.release("web", json!({"chart": {"name": "web"}}));
    web.wait_revision(1);
    web.patch(json!({"spec": {"values": {"colour": "red"}}}));
    web.wait_revision(2);
    let _rival = t.object("ConfigMap", "web").rival("painter", |object| object["data"]["colour"] = "green".into());
    web.wait_condition("Contested", "True");
    web.patch(json!({"spec": {"valuesFrom": [{"kind": "Secret", "name": "later"}]}}));
    web.wait_condition("Stalled", "True");

    let story = read_only(&t, &format!("why web -n {}", t.namespace)).success();
    for part in [
        "revision 2, not ready",
        "Installed",
        "SpecChanged",
        "ConfigMap/web changed",
        "/data/colour (changed by painter)",
        "/data/colour keeps being changed by painter",
        "the Secret later doesn't exist",
    ] {
        assert_contains(&story, part);
    }
    assert_contains(&read_only(&t, &format!("why chartrelease/nothing -n {}", t.namespace)).failure(), "found no");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(&evenkeel(["completions", shell]).success(), "charts-dir");
    }
}
