//! What the files don't tell, and what is not followed.

use super::*;

fn encrypted_values(ciphertext: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: private}}\n\
        stringData:\n  values.yaml: ENC[AES256_GCM,data:{ciphertext},iv:aXY=,tag:dGFn,type:str]\n\
        sops: {{mac: 'ENC[AES256_GCM,data:bWFj,iv:aXY=,tag:dGFn,type:str]', version: 3.9.0}}\n"
    )
}

/// The sample, in which the release `web` also has the values of the Secret `private`.
fn with_secret(secret: &str) -> Fleet {
    let fleet = Fleet::sample();
    fleet.write("apps/base/secret.yaml", secret);
    fleet.edit("apps/base/kustomization.yaml", "- api.yaml", "- api.yaml\n- secret.yaml");
    fleet.edit("apps/base/web.yaml", "  values:", "  - {kind: Secret, name: private}\n  values:");
    fleet.commit();
    fleet
}

#[test]
fn an_encrypted_secret_gives_a_warning_and_its_new_ciphertext_is_a_change() {
    let fleet = with_secret(&encrypted_values("b25l"));
    assert_contains(&fleet.render("").stderr, "the Secret shop/private is encrypted");
    fleet.diff("").success();
    fleet.write("apps/base/secret.yaml", &encrypted_values("dHdv"));
    let report = json_with_code(1, fleet.diff("-o json"));
    let web = release_in(&report, "HelmRelease shop/web");
    assert_eq!([&web["differs"], &web["changes"]], [&json!(true), &json!([])]);
    assert_eq!(changes_in(&report["objects"]), ["Secret/private changed"]);
}

#[test]
fn base64_is_read_over_several_lines_and_its_content_never_shows() {
    let secret = |data| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: private}}\ndata:\n  values.yaml: |\n    {data}\n")
    };
    let fleet = with_secret(&secret("Y29sb3VyOiBj\n    YW5hcnktb25l"));
    assert_contains(&fleet.render("").success(), "canary-one");
    fleet.write("apps/base/secret.yaml", &secret("Y29sb3VyOiBjYW5hcnktdHdv"));
    for format in ["text", "json", "markdown"] {
        let report = with_code(1, fleet.diff(&format!("-o {format}")));
        assert!(report.contains("***") && !report.contains("canary") && !report.contains("Y29sb3Vy"), "{report}");
    }
}

#[test]
fn a_variable_from_a_missing_secret_is_a_placeholder_until_it_is_given_and_one_from_a_secret_never_shows() {
    let fleet = Fleet::sample();
    fleet.edit(
        "clusters/prod/apps.yaml",
        "substitute:\n      TAG: one",
        "substituteFrom: [{kind: Secret, name: vars}]",
    );
    fleet.edit("apps/components/limits/quota.yaml", "name: pods", "name: pods\n  annotations: {note: 'x-${TAG}'}");
    let rendered = fleet.render("");
    assert_contains(&rendered.stderr, "the variable TAG is a placeholder");
    assert_contains(&rendered.success(), "app:placeholder-tag");
    assert_contains(&fleet.render("--substitute TAG=nine").success(), "app:nine");

    let vars =
        "{apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {TAG: canary-one}}";
    fleet.write("infra/vars.yaml", vars);
    fleet.commit();
    fleet.edit("infra/vars.yaml", "canary-one", "canary-two");
    let report = with_code(1, fleet.diff(""));
    assert!(report.contains("image: ***") && report.contains("x-***") && !report.contains("canary"), "{report}");

    fleet.edit("apps/components/limits/quota.yaml", "x-${TAG}", "${TAG:0:3} ${TAG:3}");
    fleet.edit("apps/base/web.yaml", "app:${TAG}", "${TAG/-/_}");
    fleet.write("apps/base/values.yaml", "colour: x\n");
    fleet.edit("apps/base/api.yaml", "./charts/web", "./${TAG}");
    let refused = fleet.diff("");
    assert!(
        refused.code == Some(2) && !format!("{}{}", refused.stdout, refused.stderr).contains("ary"),
        "{refused:#?}"
    );
}

#[test]
fn another_unknown_variable_is_a_change() {
    let fleet = Fleet::sample();
    fleet.edit(
        "clusters/prod/apps.yaml",
        "substitute:\n      TAG: one",
        "substituteFrom: [{kind: Secret, name: vars}]",
    );
    fleet.commit();
    fleet.edit("apps/base/api.yaml", "API_TAG", "NEXT_TAG");
    assert_contains(&with_code(1, fleet.diff("")), "the HelmRelease shop/api uses other variables");
}

#[test]
fn a_kustomization_for_another_cluster_is_touched_by_all_that_it_leads_to() {
    let fleet = Fleet::sample();
    fleet.remove("clusters/prod/apps.yaml");
    fleet.edit("clusters/prod/infra.yaml", "  prune:", "  kubeConfig: {secretRef: {name: other}}\n  prune:");
    fleet.commit();
    fleet.edit("apps/base/values.yaml", "red", "pink");
    assert_contains(&fleet.diff("").success(), "(not touched): it applies its objects in another cluster");
    fleet.edit("charts/names/templates/_labels.tpl", "front", "back");
    with_code(1, fleet.diff(""));
}

#[test]
fn an_uninstall_shows_without_its_chart_and_none_shows_for_a_base_that_is_left_out() {
    let fleet = Fleet::sample();
    fleet.edit("apps/base/api.yaml", "./charts/web", "./charts/lost");
    fleet.commit();
    fleet.edit("apps/base/kustomization.yaml", "- api.yaml\n", "");
    assert_contains(&with_code(1, fleet.diff("")), "Uninstalls\n  HelmRelease shop/api");
    fleet.edit("apps/base/kustomization.yaml", "- web.yaml", "- web.yaml\n- http://127.0.0.1:1/api.yaml");
    assert!(!with_code(1, fleet.diff("")).contains("Uninstalls"));
}

#[test]
fn what_is_not_followed_is_named_and_a_change_that_touches_it_is_not_called_none() {
    let fleet = Fleet::sample();
    let set = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: teams, namespace: flux-system}\n\
        spec: {resources: [{kind: Kustomization, spec: {path: ./teams/<< inputs.team >>}}]}\n";
    fleet.write("infra/teams.yaml", set);
    fleet.write("teams/red/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}");
    fleet.commit();
    assert_contains(&fleet.render("").stderr, "ResourceSet flux-system/teams is not followed");
    assert_contains(&fleet.diff("").success(), "ResourceSet flux-system/teams (not touched)");
    fleet.edit("teams/red/settings.yaml", "one", "two");
    assert_contains(&with_code(1, fleet.diff("")), "ResourceSet flux-system/teams (may change)");
}

#[test]
fn a_release_that_fails_stops_no_other_and_fails_diff_only_if_it_is_touched() {
    let fleet = Fleet::sample();
    fleet.edit("apps/base/api.yaml", "./charts/web", "./charts/lost");
    assert_contains(&fleet.diff("").stderr, "HelmRelease shop/api");
    with_code(2, fleet.diff(""));
    let rendered = fleet.render("");
    assert_contains(&rendered.stderr, "Error: HelmRelease shop/api: ");
    assert_contains(&with_code(1, rendered), "app:one");

    fleet.commit();
    assert_contains(&fleet.diff("").success(), "which this change doesn't touch");
    fleet.edit("apps/base/values.yaml", "red", "pink");
    assert_contains(&with_code(1, fleet.diff("")), "+  colour: pink");
}

#[test]
fn a_build_that_fails_is_an_error_and_uninstalls_nothing_and_its_repair_is_no_error() {
    let fleet = Fleet::sample();
    fleet.remove("apps/base/api.yaml");
    let report = json_with_code(2, fleet.diff("-o json"));
    assert_contains(report["errors"][0].as_str().unwrap(), "Kustomization flux-system/apps: ");
    assert_eq!((report["releases"].as_array().unwrap().len(), &report["objects"]), (1, &json!([])));
    fleet.commit();
    fleet.diff("").success();
    fleet.edit("apps/base/kustomization.yaml", "- api.yaml\n", "");
    with_code(1, fleet.diff(""));
    fleet.write("clusters/prod/values.yaml", "no: manifest\n");
    assert_eq!(json_with_code(2, fleet.diff("-o json"))["objects"], json!([]));
}

#[test]
fn only_what_a_change_reaches_is_built_again() {
    let fleet = Fleet::sample();
    let script = "#!/bin/sh\n[ \"$1\" != build ] || echo >>\"$(dirname \"$0\")/builds\"\nexec %s \"$@\"\n";
    fleet.write("../counting", &script.replace("%s", &Program::Kustomize.path().unwrap().display().to_string()));
    run(fleet.command("chmod").args(["+x", "../counting"])).success();
    let flag = format!("--kustomize {}", fleet.outside.path().join("counting").display());
    fleet.diff(&flag).success();
    fleet.remove("../builds");
    fleet.edit("apps/base/values.yaml", "red", "pink");
    with_code(1, fleet.diff(&flag));
    assert_eq!(fleet.read("../builds").lines().count(), 1);
}
