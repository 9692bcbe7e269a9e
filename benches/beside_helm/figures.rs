//! What one controller has taken for a fleet, to be put beside what another has.

use std::collections::BTreeMap;

use crate::controller::wait_idle;
use crate::fleet::Fleet;
use crate::support::{Mark, Operator, Request};

/// Less is better in each.
#[derive(Default)]
pub struct Figures(Vec<(&'static str, f64)>);

impl Figures {
    pub fn add(&mut self, what: &'static str, figure: f64) {
        self.0.push((what, figure));
    }

    pub fn add_costs(&mut self, controller: &Operator) {
        self.add("seconds of processor time", controller.processor_ticks() as f64 / 100.0);
        self.add("MiB at the peak", controller.peak_mebibytes());
    }

    /// Ends the controller, and measures a new process until that is idle. Returns the new one.
    pub fn add_restart(&mut self, fleet: &Fleet, controller: Operator) -> Operator {
        controller.terminate();
        let controller = fleet.start();
        self.add("seconds to verify all after a restart", wait_idle(&controller).as_secs_f64());
        let requests = controller.requests_since(Mark::default());
        let requests = requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases");
        self.add("requests for that", requests.count() as f64);
        self.add("MiB at rest after that", controller.resident_mebibytes());
        controller
    }

    pub fn print(&self, peer: Option<&Self>) {
        for (index, (what, figure)) in self.0.iter().enumerate() {
            let ratio = peer
                .filter(|_| *figure > 0.0)
                .map(|peer| format!(": helm-controller takes {:.1}x that", peer.0[index].1 / figure));
            println!("  {figure:.1} {what}{}", ratio.unwrap_or_default());
        }
    }
}

/// Prints the requests for one release by their kind, and returns their number.
pub fn report_requests(what: &str, requests: &[Request], size: usize) -> f64 {
    let mut counts = BTreeMap::<_, usize>::new();
    for request in requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases") {
        let dry_run = if request.uri.contains("dryRun=") { " (dry run)" } else { "" };
        *counts.entry(format!("{} {}{dry_run}", request.verb, request.resource)).or_default() += 1;
    }
    let each = |count: usize| count as f64 / size as f64;
    println!("  {what}: {:.1} requests a release", each(counts.values().sum()));
    for (request, count) in counts.iter().filter(|(_, count)| each(**count) >= 0.05) {
        println!("    {:.1} {request}", each(*count));
    }
    each(counts.values().sum())
}
