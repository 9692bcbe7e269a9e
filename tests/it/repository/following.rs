//! A repository is followed as Flux follows it, and "no change" is said only when the real tools agree.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::lifecycle::with;

/// What the real tools make of the repository.
#[derive(Debug, PartialEq)]
struct Truth {
    applied: BTreeMap<String, Value>,
    /// The objects of each HelmRelease.
    rendered: BTreeMap<String, Vec<Value>>,
}

fn truth(fleet: &Fleet) -> Result<Truth, String> {
    let ignored = fs::read_to_string(fleet.root.join(".sourceignore")).unwrap_or_default();
    let flags =
        Vec::from_iter(ignored.lines().filter(|line| !line.is_empty()).flat_map(|line| ["--ignore-paths", line]));
    let applied = oracle::applied(&fleet.root, ENTRY, &flags)?;
    let mut rendered = BTreeMap::new();
    for (title, release) in applied.iter().filter(|(_, object)| object["kind"] == "HelmRelease") {
        rendered.insert(title.clone(), helm_template(fleet, release, &applied)?);
    }
    Ok(Truth { applied, rendered })
}

fn helm_template(fleet: &Fleet, release: &Value, applied: &BTreeMap<String, Value>) -> Result<Vec<Value>, String> {
    let copy = TempDir::new().unwrap();
    run(Command::new("cp").arg("-r").arg(fleet.root.join("charts")).arg(copy.path())).success();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (namespace, spec) = (text(&release["metadata"]["namespace"]), &release["spec"]);
    let mut values = json!({});
    for reference in spec["valuesFrom"].as_array().into_iter().flatten() {
        let map = applied.get(&format!("ConfigMap {namespace}/{}", text(&reference["name"]))).ok_or("no ConfigMap")?;
        values = with(values, serde_yaml::from_str(&text(&map["data"]["values.yaml"])).map_err(|it| it.to_string())?);
    }
    fs::write(
        copy.path().join("values.json"),
        with(values, spec.get("values").cloned().unwrap_or(json!({}))).to_string(),
    )
    .unwrap();
    // source-controller marks a chart whose values it has replaced with the HelmChart's generation.
    if let Ok(metadata) = fs::read_to_string(fleet.root.join("charts/web/Chart.yaml"))
        && spec["chart"]["spec"]["valuesFiles"].is_array()
    {
        fs::write(
            copy.path().join("charts/web/Chart.yaml"),
            metadata.replace("version: 1.0.0\n", "version: 1.0.0+1\n"),
        )
        .unwrap();
    }
    let mut helm = Command::new(Program::Helm4.path().unwrap());
    helm.args([
        "template",
        &text(&release["metadata"]["name"]),
        &text(&spec["chart"]["spec"]["chart"]),
        "-n",
        &namespace,
    ]);
    helm.args(
        spec["chart"]["spec"]["valuesFiles"].as_array().into_iter().flatten().map(|file| format!("-f={}", text(file))),
    );
    helm.args(["-f=values.json", "--dependency-update"]).env("HOME", copy.path()).current_dir(copy.path());
    let output = run(&mut helm);
    let manifest = output.stdout.split_once("---\n").filter(|_| output.code == Some(0)).ok_or(output.stderr)?.1;
    Ok(read_documents(manifest))
}

#[test]
fn every_release_is_found_and_rendered_as_flux_and_helm_do_it() {
    let fleet = Fleet::sample();
    let mut ours = BTreeMap::new();
    for release in fleet.render("-o json").json()["releases"].as_array().unwrap() {
        let mut objects = release["objects"].as_array().unwrap().clone();
        for object in &mut objects {
            object["metadata"]["labels"].as_object_mut().unwrap().retain(|name, _| !name.contains("fluxcd.io"));
        }
        ours.insert(release["resource"].as_str().unwrap().to_owned(), objects);
    }
    assert_eq!(
        Vec::from_iter(ours.keys()),
        ["HelmRelease shop/api", "HelmRelease shop/web", "HelmRelease tools/ops-board"]
    );
    let truth = truth(&fleet).unwrap();
    assert_eq!(ours, truth.rendered);

    // With a kind that the files lack, every object is outside the releases, and shows whole as an addition.
    let report =
        json_with_code(1, fleet.evenkeel(&format!("diff -f {ENTRY} --against /dev/null --kinds chartrelease -o json")));
    let added = report["objects"].as_array().unwrap().iter().map(|change| {
        let lines = change["diff"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix('+'));
        read_documents(&(Vec::from_iter(lines).join("\n") + "\n")).remove(0)
    });
    assert_eq!(BTreeMap::from_iter(added.map(|object| (oracle::title(&object), object))), truth.applied);
}

#[test]
fn a_move_a_new_tag_and_an_overlay_all_show() {
    let fleet = Fleet::sample();
    assert_contains(&fleet.diff("").success(), "0 of 3 releases change\n");
    fleet.edit("clusters/prod/apps.yaml", "TAG: one", "TAG: two");
    fleet.edit("apps/prod/replicas.yaml", "replicas: 3", "replicas: 0");
    let report = json_with_code(1, fleet.diff("-o json"));
    let change = &release_in(&report, "HelmRelease shop/web")["changes"][0];
    assert_eq!(change["images"], json!([{"from": "app:one", "to": "app:two"}]));
    assert_contains(change["diff"].as_str().unwrap(), "-  replicas: 3\n+  replicas: 0");
    assert_eq!(release_in(&report, "HelmRelease shop/api")["differs"], false);
    assert_eq!(release_in(&report, "HelmRelease shop/web")["chartVersion"], Value::Null);
    fleet.edit("apps/base/web.yaml", "  values:", "  serviceAccountName: admin\n  values:");
    assert_contains(&fleet.diff("").stdout, "Also changes: spec.serviceAccountName\n");
    assert_eq!(changes_in(&report["objects"]), ["Kustomization/apps changed"]);

    fleet.edit("clusters/prod/apps.yaml", "targetNamespace: shop", "targetNamespace: mall");
    let report = json_with_code(1, fleet.diff("-o json"));
    assert_eq!(release_in(&report, "HelmRelease mall/web")["reason"], "Installed");
    let gone = release_in(&report, "HelmRelease shop/web");
    assert_eq!(changes_in(&gone["changes"]), ["ConfigMap/web removed", "Deployment/web removed"]);

    // Another checkout says the same as the commit does.
    fleet.git("worktree add -q ../main HEAD");
    let against = fleet.evenkeel(&format!("diff -f {ENTRY} --against ../main/{ENTRY} -o json"));
    assert_eq!(json_with_code(1, against), report);
}

#[test]
fn what_is_not_pruned_stays() {
    let fleet = Fleet::sample();
    fleet.remove("tools/release.yaml");
    let report = json_with_code(1, fleet.diff("-o json"));
    assert_eq!(changes_in(&report["objects"]), ["HelmRelease/ops-board removed, stays"]);
    assert_eq!(report["releases"].as_array().unwrap().len(), 2);

    fleet.reset();
    fleet.remove("clusters/prod/infra.yaml");
    let expected = [
        "Namespace/shop removed",
        "Deployment/ops-proxy removed, stays",
        "HelmRelease/ops-board removed, stays",
        "Kustomization/infra removed",
        "Kustomization/tools removed",
    ];
    assert_eq!(changes_in(&json_with_code(1, fleet.diff("-o json"))["objects"]), expected);
}

#[test]
fn a_chart_that_changes_and_keeps_its_version_is_a_change_only_if_it_renders_differently() {
    let fleet = Fleet::sample();
    fleet.write("charts/web/README.md", "How to use it\n");
    fleet.diff("").success();
    fleet.edit("charts/names/templates/_labels.tpl", "front", "back");
    assert_contains(&with_code(1, fleet.diff("")), "the chart renders differently and keeps its version");
    assert_contains(&fleet.diff("").stdout, "+    tier: back");
    fleet.edit("charts/names/templates/_labels.tpl", "back", "{{ fail \"broken\" }}");
    with_code(2, fleet.diff(""));
}

#[test]
fn another_source_is_given_as_a_folder() {
    let fleet = Fleet::sample();
    fs::create_dir(fleet.root.join("../library")).unwrap();
    fs::rename(fleet.root.join("charts"), fleet.root.join("../library/charts")).unwrap();
    for file in ["apps/base/web.yaml", "apps/base/api.yaml", "tools/release.yaml"] {
        fleet.edit(file, "name: flux-system,", "name: library,");
    }
    assert_contains(&fleet.render("").failure(), "--source GitRepository/library=DIR");
    assert_contains(&fleet.render("--source GitRepository/library=../library").success(), "app:one");
    assert_contains(
        &fleet.render("--source GitRepository/typo=../library").failure(),
        "nothing refers to the source GitRepository/typo",
    );
}

#[test]
fn a_submodule_counts_at_the_commit_that_each_side_names() {
    let (fleet, library) = (Fleet::sample(), Fleet::empty());
    library.write("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one, namespace: shop}}");
    library.commit();
    fleet.git(&format!("-c protocol.file.allow=always submodule -q add {} infra/library", library.root.display()));
    fleet.commit();
    fleet.diff("").success();
    fleet.edit("infra/library/map.yaml", "one", "two");
    fleet.git("-C infra/library commit -qam two");
    assert_eq!(
        changes_in(&json_with_code(1, fleet.diff("-o json"))["objects"]),
        ["ConfigMap/one removed", "ConfigMap/two added"]
    );
    fleet.git("add -A");
    fleet.git("submodule -q deinit -f infra/library");
    assert_contains(&with_code(1, fleet.diff("")), "the submodule infra/library (may change)");
}

#[test]
fn variables_are_expanded_as_by_flux_envsubst() {
    let expressions = "${A} ${A:=x} ${NONE:=x} ${NONE:-y} $${A} $A ${A^^} ${A^} ${#A} ${A:1} ${A:1:3} ${A/l/L} ${A//l/L} ${A#he} ${A%%l*} ${EMPTY:-z} ${NONE:=${A}}";
    let fleet = Fleet::sample();
    fleet.edit("clusters/prod/apps.yaml", "TAG: one", "{TAG: one, A: hello, EMPTY: ''}");
    fleet.write("apps/base/values.yaml", &format!("colour: x {expressions}\n"));
    fleet.write("../input", expressions);
    let mut envsubst = fleet.command("sh");
    envsubst
        .args(["-c", "\"$0\" envsubst <../input"])
        .arg(Program::Flux.path().unwrap())
        .env("A", "hello")
        .env("EMPTY", "");
    let expected = format!("x {}", run(&mut envsubst).success().trim_end());
    let report = fleet.render("-o json").json();
    assert_eq!(release_in(&report, "HelmRelease shop/web")["objects"][0]["data"]["colour"], expected);
}

#[test]
fn no_seeded_edit_that_changes_the_real_output_is_called_no_change() {
    let (fleet, files) = (Fleet::sample(), Vec::from_iter(sample_files()));
    let before = truth(&fleet);
    let mut codes = BTreeMap::<_, usize>::new();
    for seed in crate::peers::seeds() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        for (path, text) in files.iter().chain(&files) {
            let mut lines = Vec::from_iter(text.lines().map(String::from));
            let line = random.random_range(..lines.len());
            match random.random_range(0..6) {
                0 => drop(lines.remove(line)),
                1 => lines.insert(line, "# a comment".into()),
                2 => lines.clear(),
                _ => {
                    let places =
                        Vec::from_iter(lines[line].match_indices(char::is_alphanumeric).map(|(place, _)| place));
                    let place = places.get(random.random_range(..places.len().max(1))).map_or(0, |place| place + 1);
                    lines[line].insert(place, '7');
                }
            }
            if lines.is_empty() {
                fleet.remove(path)
            } else {
                fleet.write(path, &(lines.join("\n") + "\n"))
            }
            let code = fleet.diff("").code.unwrap();
            assert!(code <= 2 && (code != 0 || truth(&fleet) == before), "seed {seed}, {path}:\n{}", lines.join("\n"));
            *codes.entry(code).or_default() += 1;
            fleet.write(path, text);
        }
    }
    assert_eq!(codes.len(), 3, "the edits must give each exit code: {codes:?}");
}
