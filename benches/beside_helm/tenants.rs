//! The fleet as users run one: releases in many namespaces, each acting as a ServiceAccount, from a Helm repository.

use std::path::Path;
use std::time::Duration;

use crate::controller::Controller;
use crate::figures::{Figures, report_requests};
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
    let requests = report_requests("install", &operator.requests_since(Mark::default()), size);
    let mark = operator.mark();
    let upgrade = fleet.upgrade();
    fleet.wait_ready(&operator);
    report_requests("upgrade", &operator.requests_since(mark), size);
    let mut figures = Figures::default();
    figures.add("seconds to install all", install.as_secs_f64());
    figures.add("seconds to upgrade all", upgrade.as_secs_f64());
    figures.add("requests for an install", requests);
    figures.add_costs(&operator);
    // helm-controller repairs only at its interval.
    if matches!(fleet.controller, Controller::Evenkeel(_)) {
        report_repairs(&fleet);
    }
    let operator = figures.add_restart(&fleet, operator);
    // An interval leaves helm-controller the time to go through all releases, and to be idle after that.
    let interval = Duration::from_millis(100) * size as u32;
    figures.add("requests at rest in one interval", fleet.requests_in_interval(&operator, interval) as f64);
    figures
}

fn report_repairs(fleet: &Fleet) {
    let repairs = fleet.repairs(REPAIRS);
    let percentile = |share: f64| repairs[((repairs.len() - 1) as f64 * share).ceil() as usize];
    println!("  edit to repair, {} edits: p50 {:.1?}, p99 {:.1?}", repairs.len(), percentile(0.5), percentile(0.99));
}
