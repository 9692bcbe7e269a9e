//! A pull request is someone else's input.

use std::os::unix::fs::symlink;

use super::*;
use crate::support::server::{Server, reply};

const OUTSIDE: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: canary}, data: {canary: canary}}\n";

#[test]
fn no_path_or_link_leads_outside_the_root() {
    let fleet = Fleet::sample();
    fleet.write("../outside/map.yaml", OUTSIDE);
    fleet.write("../outside/kustomization.yaml", "resources: [map.yaml]\n");
    fleet.write("../outside/Chart.yaml", "{apiVersion: v2, name: canary, version: 1.0.0}\n");
    fleet.write("../outside/templates/map.yaml", OUTSIDE);
    let absolute = fleet.outside.path().join("outside").display().to_string();
    let link = |path: &str, target: &str| symlink(target, fleet.root.join(path)).unwrap();
    let base = "apps/base/kustomization.yaml";
    let attempts: [&dyn Fn(); 11] = [
        &|| fleet.edit(base, "- api.yaml", "- ../../../outside"),
        &|| fleet.edit(base, "- api.yaml", &format!("- {absolute}/map.yaml")),
        &|| fleet.edit(base, "[values.yaml]", "[values.yaml, ../../../outside/map.yaml]"),
        &|| fleet.edit(base, "[values.yaml]", "[values.yaml, ../../.git/config]"),
        &|| fleet.edit("clusters/prod/apps.yaml", "../components/limits", "../../../outside"),
        &|| fleet.edit("clusters/prod/infra.yaml", "./infra", "../outside"),
        &|| fleet.edit("apps/base/api.yaml", "./charts/web", "../outside"),
        &|| fleet.edit("tools/release.yaml", "./charts/web/values-large.yaml", "../outside/map.yaml"),
        &|| fleet.edit("charts/web/Chart.yaml", "file://../names", "file://../../../outside"),
        &|| link("infra/map.yaml", "../../outside/map.yaml"),
        &|| link("charts/web/templates/map.yaml", &format!("{absolute}/map.yaml")),
    ];
    for (index, attempt) in attempts.iter().enumerate() {
        attempt();
        for output in [fleet.render(""), fleet.diff("")] {
            let has_leaked = output.stdout.contains("canary") || output.stdout.contains("repositoryformatversion");
            assert!(output.code != Some(0) && !has_leaked, "attempt {index}: {output:#?}");
        }
        fleet.reset();
    }
    link("clusters/other", &absolute);
    assert_contains(&fleet.evenkeel("render -f clusters/other").failure(), "leads outside the root");
    link("more-charts", &absolute);
    assert_contains(&fleet.render("--charts-dir more-charts").failure(), "leads outside the root");
}

#[test]
fn no_plugin_runs() {
    let fleet = Fleet::sample();
    fleet.write("apps/base/run", &format!("#!/bin/sh\ntouch {}/ran\n", fleet.outside.path().display()));
    run(fleet.command("chmod").args(["+x", "apps/base/run"])).success();
    let plugin = "apiVersion: example.com/v1\nkind: Run\nmetadata:\n  name: run\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: ./run}'\n";
    fleet.write("apps/base/plugin.yaml", plugin);
    fleet.edit("apps/base/kustomization.yaml", "resources:", "generators: [plugin.yaml]\nresources:");
    assert_contains(&fleet.render("").failure(), "Kustomization flux-system/apps");
    assert!(!fleet.outside.path().join("ran").exists());
}

#[test]
fn a_remote_base_is_fetched_only_on_request() {
    let (fleet, server) = (Fleet::sample(), Server::start(None, |_| reply(200, &[], OUTSIDE)));
    fleet.edit("apps/base/kustomization.yaml", "- api.yaml", &format!("- api.yaml\n- {}/map.yaml", server.url));
    assert_contains(&with_code(1, fleet.diff("")), "only with --remote-bases");
    assert_eq!(server.answered(), [""; 0]);
    let report = json_with_code(1, fleet.diff("--remote-bases -o json"));
    assert_eq!(changes_in(&report["objects"]), ["ConfigMap/canary added"]);
}

#[test]
fn a_cycle_of_kustomizations_is_an_error() {
    let fleet = Fleet::sample();
    fleet.write("tools/back.yaml", &fleet.read("clusters/prod/infra.yaml"));
    assert_contains(&fleet.render("").failure(), "a cycle of Kustomizations");
    with_code(2, fleet.diff(""));
    fleet.reset();
    fleet.edit("clusters/prod/infra.yaml", "  prune:", "  dependsOn: [{name: tools}]\n  prune:");
    fleet.edit("infra/nested/tools.yaml", "  prune:", "  dependsOn: [{name: infra}]\n  prune:");
    assert_contains(&fleet.render("").failure(), "a cycle of Kustomizations that depend on each other");
}

#[test]
fn a_missing_program_or_commit_is_named() {
    let fleet = Fleet::sample();
    let without_path = |arguments: &str| {
        run(fleet.command(env!("CARGO_BIN_EXE_evenkeel")).env("PATH", "/nowhere").args(arguments.split(' '))).failure()
    };
    assert_contains(&without_path("render -f clusters/prod"), "kustomize");
    assert_contains(&without_path("diff -f clusters/prod --base HEAD"), "git");
    assert_contains(&fleet.evenkeel("diff -f clusters/prod --base nowhere").failure(), "git can't read \"nowhere\"");
}
