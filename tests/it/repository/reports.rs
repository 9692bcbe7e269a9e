//! What a reviewer reads.

use super::*;

/// The sample, with a new version of the chart, a new image, and a release that is deleted.
fn with_changes() -> Fleet {
    let fleet = Fleet::sample();
    fleet.edit("charts/web/Chart.yaml", "version: 1.0.0", "version: 1.1.0");
    fleet.edit("apps/base/web.yaml", "app:${TAG}", "app:new");
    fleet.edit("apps/base/kustomization.yaml", "- api.yaml\n", "");
    fleet
}

#[test]
fn the_summary_comes_first_and_what_follows_the_chart_s_version_is_folded_away() {
    let fleet = with_changes();
    let report = with_code(1, fleet.diff(""));
    let summary = "3 of 3 releases change\n\n\
        Uninstalls\n  HelmRelease shop/api: shop/api\n\n\
        Deletions\n  HelmRelease shop/api: ConfigMap/api, Deployment/api\n\n\
        Images\n  HelmRelease shop/web: app:one -> app:new\n";
    assert!(report.starts_with(summary), "{report}");
    assert_contains(&report, "Chart: 1.0.0 -> 1.1.0\nRestarts: Deployment/web\n");
    let added = |report: &str| Vec::from_iter(report.lines().filter(|line| line.starts_with('+')).map(String::from));
    assert_eq!(added(&report), ["+        - image: app:new"]);
    assert_contains(&with_code(1, fleet.diff("-o json")), "+    helm.sh/chart: web-1.1.0");

    // A checksum that follows a real change is shown.
    fleet.edit("apps/base/values.yaml", "red", "pink");
    assert_contains(&added(&with_code(1, fleet.diff(""))).join("\n"), "checksum/settings");
}

#[test]
fn markdown_folds_each_release_and_keeps_text_as_text() {
    let fleet = with_changes();
    fleet.write(
        "infra/odd.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: '</code><b>', namespace: shop}, data: {a: '```'}}",
    );
    let report = with_code(1, fleet.diff("-o markdown"));
    assert!(report.starts_with("## Evenkeel: 3 of 3 releases change, and 1 other object changes\n"), "{report}");
    assert_contains(&report, "<details><summary><code>HelmRelease shop/web</code> makes a revision");
    assert_contains(
        &report,
        "<summary><code>ConfigMap shop/&lt;/code&gt;&lt;b&gt;</code> added</summary>\n\n````diff\n",
    );
    assert_eq!(["<details>", "</details>"].map(|tag| report.matches(tag).count()), [4, 4]);
}

#[test]
fn text_is_coloured_only_on_a_terminal() {
    let fleet = with_changes();
    let on_terminal = |no_color| {
        let line = format!("evenkeel diff -f {ENTRY} --base HEAD");
        with_code(1, run(fleet.command("script").args(["-qec", &line, "/dev/null"]).env("NO_COLOR", no_color)))
    };
    assert_contains(&on_terminal(""), "\x1b[32m+");
    assert!(!on_terminal("1").contains("\x1b[32m") && !fleet.diff("").stdout.contains('\x1b'));
}

#[test]
fn the_action_posts_the_report_once_and_fails_only_on_an_error() {
    let fleet = with_changes();
    let outside = fleet.outside.path().display();
    let gh = format!(
        "#!/bin/sh\necho \"$*\" >>{outside}/calls\nfor word; do case $word in body=@*) cp \"${{word#body=@}}\" {outside}/comment;; esac; done\n\
        case $* in *--paginate*) [ ! -f {outside}/comment ] || echo 7;; esac\n"
    );
    let review = || {
        let mut action = fleet.command(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/action/review"));
        action.envs([
            ("INPUT_PATH", ENTRY),
            ("INPUT_BASE", "HEAD"),
            ("PULL_REQUEST", "3"),
            ("GITHUB_REPOSITORY", "team/fleet"),
        ]);
        action.env("GITHUB_OUTPUT", "../output").env("GITHUB_STEP_SUMMARY", "../summary");
        fleet.write("../bin/gh", &gh);
        run(fleet.command("chmod").args(["+x", "../bin/gh"])).success();
        run(&mut action)
    };
    review().success();
    assert_contains(&fleet.read("../comment"), "3 of 3 releases change");
    assert_contains(&fleet.read("../output"), "exit-code=1");
    fleet.remove("apps/base/web.yaml");
    review().failure();
    assert_contains(&fleet.read("../comment"), "Errors");
    assert_eq!(
        ["issues/3/comments --method POST", "issues/comments/7 --method PATCH"]
            .map(|call| fleet.read("../calls").matches(call).count()),
        [1, 1]
    );
}
