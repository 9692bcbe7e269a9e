//! `evenkeel ui`. The tests in `screens` drive a real Chromium.

mod browser;
mod guards;
mod screens;

use std::path::Path;
use std::process::Command;

use evenkeel::sandbox::Process;

use self::browser::loopback_client;
use crate::flux::APP;
use crate::support::*;

/// The address that the command has printed.
pub struct Address {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    pub token: String,
}

pub struct Ui {
    pub address: Address,
    _process: Process,
}

impl Ui {
    pub fn start(t: &Scenario, kubeconfig: &Path, flags: &str) -> Self {
        let log = tempfile::NamedTempFile::new_in(t.scratch()).unwrap().keep().unwrap().1;
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.args(["ui", "--charts-dir"]).arg(t.charts_dir()).arg("--cache-dir").arg(t.scratch().join("cache"));
        let process =
            Process::spawn(command.args(flags.split_whitespace()).env("KUBECONFIG", kubeconfig), &log).unwrap();
        let printed = retry("the address", || {
            Some(std::fs::read_to_string(&log).unwrap()).filter(|it| it.ends_with('\n')).ok_or(String::new())
        });
        Self { address: Address::of(&printed), _process: process }
    }

    /// The page for one namespace of the cluster, whose context is `home`.
    pub fn of(t: &Scenario, user: Option<&str>, flags: &str) -> Self {
        Self::start(t, &t.kubeconfig_of(&[("home", t)], user), &format!("-n {} {flags}", t.namespace))
    }
}

impl Address {
    pub fn of(printed: &str) -> Self {
        let parts = printed.split_whitespace().find_map(|word| word.split_once("/?token="));
        let (origin, token) = parts.unwrap_or_else(|| panic!("no address in {printed}"));
        Self { origin: origin.into(), token: token.into() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}{}token={}", self.origin, if path.contains('?') { "&" } else { "?" }, self.token)
    }

    pub fn get(&self, path: &str) -> String {
        block_on(async { loopback_client().get(self.url(path)).send().await?.error_for_status()?.text().await })
            .unwrap()
    }
}

/// The query for a ChartRelease in the context `home`.
pub fn target(t: &Scenario, name: &str) -> String {
    format!("cluster=home&kind=ChartRelease&namespace={}&name={name}", t.namespace)
}

fn start() -> (Scenario, Operator) {
    let t = Scenario::new();
    t.chart("app", "1.0.0", &APP);
    let operator = t.start_operator();
    (t, operator)
}

fn install(t: &Scenario, name: &str, more: Value) -> Object {
    let resource = t.release(name, crate::lifecycle::with(json!({"chart": {"name": "app", "version": "1.0.0"}}), more));
    resource.wait_revision(1);
    resource
}

/// Changes the values of a release that needs approval, and returns the plan's id.
fn plan(resource: &Object, values: Value) -> String {
    resource.patch(json!({"spec": {"upgrades": {"approval": "Manual"}, "values": values}}));
    let is_current = |it: &Value| {
        it["status"]["plan"].is_object() && it["status"]["observedGeneration"] == it["metadata"]["generation"]
    };
    resource.wait_until("a plan", is_current)["status"]["plan"]["id"].as_str().unwrap().into()
}
