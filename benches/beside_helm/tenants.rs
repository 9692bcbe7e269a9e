//! The fleet as users run one: releases in many namespaces, each acting as a ServiceAccount, from a Helm repository.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::fleet::{Fleet, Kind};
use crate::support::*;

const REPAIRS: usize = 200;

/// Installs, upgrades and repairs a fleet, with `program` in place of this build if there is one.
pub fn measure(chart: &Path, size: usize, tenants: usize, kind: Kind, program: Option<&Path>) {
    let (mut fleet, _repository) = Fleet::of_repository(chart, size, tenants, "1h", kind);
    fleet.program = program.map_or(fleet.program, Path::to_owned);
    println!("{size} of {kind:?} in {tenants} namespaces, by {}:", fleet.program.display());

    let (operator, install) = fleet.install();
    fleet.wait_ready(&operator);
    report("install", install, &operator.requests_since(Mark::default()), size);
    let mark = operator.mark();
    let upgrade = fleet.upgrade();
    fleet.wait_ready(&operator);
    report("upgrade", upgrade, &operator.requests_since(mark), size);
    let seconds = operator.processor_ticks() as f64 / 100.0;
    println!("  processor time for both: {seconds:.1} s; peak memory: {:.1} MiB", operator.peak_mebibytes());

    let repairs = fleet.repairs(REPAIRS);
    let percentile = |share: f64| repairs[((repairs.len() - 1) as f64 * share).ceil() as usize];
    println!("  edit to repair, {} edits: p50 {:.1?}, p99 {:.1?}", repairs.len(), percentile(0.5), percentile(0.99));
}

fn report(what: &str, time: Duration, requests: &[Request], size: usize) {
    let mut counts = BTreeMap::<_, usize>::new();
    for request in requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases") {
        let dry_run = if request.uri.contains("dryRun=") { " (dry run)" } else { "" };
        *counts.entry(format!("{} {}{dry_run}", request.verb, request.resource)).or_default() += 1;
    }
    let each = |count: usize| count as f64 / size as f64;
    println!("  {what}: {time:.1?}, {:.1} requests a release", each(counts.values().sum()));
    for (request, count) in counts.into_iter().filter(|(_, count)| each(*count) >= 0.05) {
        println!("    {:.1} {request}", each(count));
    }
}
