//! A fleet in the shape of a real cluster: one release each of many different charts.

use std::path::Path;

use crate::controller::{Controller, wait_idle};
use crate::figures::{Figures, report_requests};
use crate::fleet::Fleet;
use crate::support::Mark;

/// Those of the folder's charts that this build installs with their default values, beside each other.
pub fn that_install(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    let charts = entries.filter(|entry| entry.path().join("chart.tgz").exists());
    let mut names = Vec::from_iter(charts.map(|entry| entry.file_name().display().to_string()));
    names.sort();
    let (fleet, _repository) = Fleet::of_charts(folder, &names);
    let operator = fleet.start();
    wait_idle(&operator);
    let installed = fleet.installed();
    names.retain(|name| !installed.contains(name));
    println!("these charts are left out, as they don't install: {}", names.join(", "));
    installed
}

pub fn measure(folder: &Path, names: &[String], controller: Controller) -> Figures {
    println!("{} different charts, by {controller}:", names.len());
    let (mut fleet, _repository) = Fleet::of_charts(folder, names);
    fleet.controller = controller;
    let (operator, install) = fleet.install();
    wait_idle(&operator);
    report_requests("install", &operator.requests_since(Mark::default()), names.len());
    let mut figures = Figures::default();
    figures.add("seconds to install all", install.as_secs_f64());
    figures.add_costs(&operator);
    figures.add_restart(&fleet, operator);
    figures
}
