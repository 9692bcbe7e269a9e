//! The fleet as users run one: releases in many namespaces, each acting as a ServiceAccount, from a Helm repository.

use crate::controller::Controller;
use crate::figures::Figures;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::fleet::{Fleet, Kind};
use crate::support::*;

const REPAIRS: usize = 200;

/// Installs, upgrades, repairs and restarts a fleet.
pub fn measure(chart: &Path, size: usize, tenants: usize, kind: Kind, controller: Controller) -> Figures {
    println!("{size} of {kind:?} in {tenants} namespaces, by {controller}:");
    let (mut fleet, _repository) = Fleet::of_repository(chart, size, tenants, "1h", kind);
    fleet.controller = controller;

    let (operator, install) = fleet.install();
    fleet.wait_ready(&operator);
    let requests = report("install", install, &operator.requests_since(Mark::default()), size);
    let mark = operator.mark();
    let upgrade = fleet.upgrade();
    fleet.wait_ready(&operator);
    report("upgrade", upgrade, &operator.requests_since(mark), size);
    let mut figures = Figures::default();
    figures.add("seconds to install all", install.as_secs_f64());
    figures.add("seconds to upgrade all", upgrade.as_secs_f64());
    figures.add("requests for an install", requests);
    figures.add_costs(&operator);
    // helm-controller repairs only at its interval.
    if matches!(fleet.controller, Controller::Evenkeel(_)) {
        report_repairs(&fleet);
    }
    figures.add_restart(&fleet, operator);
    figures
}

fn report_repairs(fleet: &Fleet) {
    let repairs = fleet.repairs(REPAIRS);
    let percentile = |share: f64| repairs[((repairs.len() - 1) as f64 * share).ceil() as usize];
    println!("  edit to repair, {} edits: p50 {:.1?}, p99 {:.1?}", repairs.len(), percentile(0.5), percentile(0.99));
}

/// Returns the requests for one release.
fn report(what: &str, time: Duration, requests: &[Request], size: usize) -> f64 {
    let mut counts = BTreeMap::<_, usize>::new();
    for request in requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases") {
        let dry_run = if request.uri.contains("dryRun=") { " (dry run)" } else { "" };
        *counts.entry(format!("{} {}{dry_run}", request.verb, request.resource)).or_default() += 1;
    }
    let each = |count: usize| count as f64 / size as f64;
    println!("  {what}: {time:.1?}, {:.1} requests a release", each(counts.values().sum()));
    for (request, count) in counts.iter().filter(|(_, count)| each(**count) >= 0.05) {
        println!("    {:.1} {request}", each(*count));
    }
    each(counts.values().sum())
}
