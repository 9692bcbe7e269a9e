//! The programs that can drive a fleet, and what can be measured of any of them from outside.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::support::{Launch, Operator, Scenario};

/// A controller counts as idle once it has used next to no processor time for this long.
const SILENCE: Duration = Duration::from_secs(4);

#[derive(Clone)]
pub enum Controller {
    Evenkeel(PathBuf),
    HelmController(PathBuf),
}

impl Controller {
    pub fn this_build() -> Self {
        Self::Evenkeel(env!("CARGO_BIN_EXE_evenkeel").into())
    }

    /// `repository` is the address on loopback that has the charts.
    pub fn launch(&self, t: &Scenario, repository: Option<&str>, has_helm_releases: bool) -> Launch {
        match self {
            // Its own rate limit is raised out of the way, so that only its work is compared.
            Self::HelmController(program) => t.operator().peer(
                program,
                &[
                    "--concurrent=10",
                    "--kube-api-qps=5000",
                    "--kube-api-burst=5000",
                    "--metrics-addr=0",
                    "--health-addr=0",
                ],
            ),
            Self::Evenkeel(program) => {
                let mut launch = t.operator().program(program).flag("--lease-duration", "15s");
                if let Some(url) = repository {
                    launch = launch.flag("--allowed-repositories", url);
                }
                if has_helm_releases {
                    launch = launch.flag("--kinds", "helmrelease").flag("--flux-namespace", &t.namespace);
                }
                launch
            }
        }
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Evenkeel(program) | Self::HelmController(program)) = self;
        program.display().fmt(f)
    }
}

/// Waits until a controller is idle, and returns for how long it had gone on working.
pub fn wait_idle(controller: &Operator) -> Duration {
    let (start, mut worked_until) = (Instant::now(), Instant::now());
    while worked_until.elapsed() < SILENCE {
        let ticks = controller.processor_ticks();
        std::thread::sleep(Duration::from_millis(250));
        if controller.processor_ticks() > ticks + 1 {
            worked_until = Instant::now();
        }
    }
    worked_until - start
}
