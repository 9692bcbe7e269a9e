//! What one controller has taken for a fleet, to be put beside what another has.

use crate::controller::wait_idle;
use crate::fleet::Fleet;
use crate::support::{Mark, Operator};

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

    /// Ends the controller, and measures a new process until that is idle.
    pub fn add_restart(&mut self, fleet: &Fleet, controller: Operator) {
        controller.terminate();
        let controller = fleet.start();
        self.add("seconds to verify all after a restart", wait_idle(&controller).as_secs_f64());
        let requests = controller.requests_since(Mark::default());
        let requests = requests.iter().filter(|request| request.verb != "watch" && request.resource != "leases");
        self.add("requests for that", requests.count() as f64);
        self.add("MiB at rest after that", controller.resident_mebibytes());
    }

    pub fn print(&self, peer: Option<&Self>) {
        for (index, (what, figure)) in self.0.iter().enumerate() {
            let ratio = peer.map(|peer| format!(": helm-controller takes {:.1}x that", peer.0[index].1 / figure));
            println!("  {figure:.1} {what}{}", ratio.unwrap_or_default());
        }
    }
}
