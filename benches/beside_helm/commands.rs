//! `get` beside kubectl, and the page's first view, over a whole fleet.

use std::process::Command;
use std::time::Instant;

use evenkeel::sandbox::Process;

use crate::browser::Browser;
use crate::fleet::Fleet;
use crate::support::*;

const ROUNDS: usize = 7;

pub fn measure(fleet: &Fleet) {
    let (operator, _) = fleet.install();
    fleet.wait_ready(&operator);
    let seconds = |command: &mut Command| {
        let start = Instant::now();
        assert_eq!(run(command).success().lines().count(), fleet.size + 1);
        start.elapsed().as_secs_f64()
    };
    let ours = || seconds(fleet.t.command(env!("CARGO_BIN_EXE_evenkeel")).args(["get", "-A"]));
    let kubectl = || seconds(fleet.t.command(Program::Kubectl.path().unwrap()).args(["get", "chartreleases", "-A"]));
    let (time, ratio) = (median(ours), median(|| ours() / kubectl()));
    println!("get -A over {} releases: {time:.2} s, {ratio:.2}x the time of kubectl get", fleet.size);
    println!("the page's first view of them: {:.2} s", first_view(fleet));
}

/// The time from asking Chromium for the page until it has laid out and painted the list, which the server has by then.
fn first_view(fleet: &Fleet) -> f64 {
    let log = fleet.t.scratch().join("ui.log");
    let _page = Process::spawn(fleet.t.command(env!("CARGO_BIN_EXE_evenkeel")).arg("ui"), &log).unwrap();
    let address = retry("the address", || {
        Some(std::fs::read_to_string(&log).unwrap()).filter(|it| it.ends_with('\n')).ok_or(String::new())
    });
    let browser = Browser::start();
    let rows = "return document.querySelectorAll('.releases tbody tr').length";
    browser.open(address.trim());
    eventually("the list", || browser.run(rows, "") == fleet.size);
    median(|| {
        browser.open("about:blank");
        let start = Instant::now();
        browser.open(address.trim());
        browser.run("return new Promise(done => requestAnimationFrame(() => setTimeout(done)))", "");
        assert_eq!(browser.run(rows, ""), fleet.size);
        start.elapsed().as_secs_f64()
    })
}

fn median(measure: impl Fn() -> f64) -> f64 {
    let mut all = Vec::from_iter((0..ROUNDS).map(|_| measure()));
    all.sort_by(f64::total_cmp);
    all[ROUNDS / 2]
}
