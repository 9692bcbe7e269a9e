//! Public charts, each upgraded through all its values files. The variables of `corpus` choose them.
//!
//! This is apart from `corpus`, because CI runs every ignored test that has that word in its path.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::corpus::{Chart, clear, cluster_with_charts};
use super::*;

/// Upgrades from each values file to the next. Returns what went wrong in a step that Helm 3 or Helm 4 can make.
fn upgrade_through(t: &Scenario, operator: &Operator, chart: &Chart) -> Vec<String> {
    let mut files =
        Vec::from_iter(std::fs::read_dir(chart.values.parent().unwrap()).unwrap().map(|file| file.unwrap().path()));
    files.sort();
    let (mut faults, home) = (Vec::new(), t.in_namespace(chart.namespace()));
    for values in files {
        let step = Chart { name: chart.name.clone(), archive: chart.archive.clone(), values };
        let name = format!("{} with {}", step.name, step.values.file_name().unwrap().display());
        let mut spec = step.spec();
        (spec["onImmutable"], spec["timeout"]) = ("Recreate".into(), "30s".into());
        let release = t.release(&step.name, spec);
        release.wait_until("to be applied or refused", |release| {
            let mut conditions = release["status"]["conditions"].as_array().into_iter().flatten();
            let is_current = |it: &Value| it["observedGeneration"] == release["metadata"]["generation"];
            conditions.any(|it| it["type"] == "Reconciled" && is_current(it) && it["reason"] != "Progressing")
        });
        let outcome = release.condition("Reconciled");
        if outcome["status"] != "True" {
            // Helm gets the release as we have left it.
            release.patch(json!({"spec": {"suspend": true}}));
            release.wait_reason("Reconciled", "Suspended");
            let upgrade = format!("upgrade --install --create-namespace --timeout=30s {}", step.arguments());
            let helm =
                [Program::Helm3, Program::Helm4].into_iter().find(|helm| home.run(*helm, &upgrade).code == Some(0));
            eprintln!("{name}: {}: {}; Helm: {helm:?}", outcome["reason"], outcome["message"]);
            faults.extend(helm.map(|helm| format!("{name}: {helm} succeeds, and we say {}", outcome["message"])));
            release.patch(json!({"spec": {"timeout": "5s", "suspend": false}}));
            remove(&release);
            continue;
        }
        let mark = operator.mark();
        release.poke();
        operator.settle();
        let mut unrest = changes(&operator.writes_since(mark));
        unrest.extend(
            ["Drifted", "Contested"]
                .map(|type_| release.condition(type_))
                .iter()
                .filter(|it| !it.is_null())
                .map(Value::to_string),
        );
        faults.extend((!unrest.is_empty()).then(|| format!("{name}: no rest: {unrest:?}")));
    }
    faults
}

#[test]
#[ignore = "needs the folder of public charts that EVENKEEL_CORPUS names, and takes long"]
fn each_public_chart_is_upgraded_from_each_of_its_values_files_to_the_next() {
    let (t, all) = cluster_with_charts();
    let (operator, own_crds) = (t.start_operator(), t.list("CustomResourceDefinition", ""));
    let mut faults = Vec::new();
    for chart in &all {
        let began = std::time::Instant::now();
        let found = catch_unwind(AssertUnwindSafe(|| upgrade_through(&t, &operator, chart)));
        let found = found.unwrap_or_else(|_| vec![format!("{} panicked", chart.name)]);
        clear(&t, &own_crds);
        eprintln!("{}: {found:?} after {:.0?}", chart.name, began.elapsed());
        faults.extend(found);
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
