//! Evenkeel beside Helm and helm-controller, in one run on one machine. `docs/internals/benchmarks.md` explains the rows.
#![expect(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

#[path = "../../tests/it/isolation/abuse.rs"]
mod abuse;
#[path = "../../tests/it/ui/browser.rs"]
pub mod browser;
mod commands;
mod controller;
mod figures;
mod fleet;
mod mesh;
#[path = "../../tests/it/repository/oracle.rs"]
mod oracle;
mod public_charts;
mod registry;
mod repository;
mod rivals;
mod source_controller;
#[path = "../../tests/it/support/mod.rs"]
pub mod support;
mod template;
mod tenants;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Parser, ValueEnum};
use controller::Controller;
use fleet::{Fleet, Kind};
use rivals::Rivals;
use support::{Operator, Program, processor_ticks};

#[derive(Parser)]
struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// A folder of charts, each as NAME/Chart.yaml or NAME/chart.tgz [default: our own]
    #[arg(long)]
    charts: Option<PathBuf>,
    /// The chart that the fleet installs, as a folder or an archive, with replicaCount 0 [default: our own]
    #[arg(long)]
    chart: Option<PathBuf>,
    #[arg(long, default_value_t = 1000)]
    releases: usize,
    /// For the parts `tenants` and `remote-rest`: the number of namespaces, in each of which the releases act as a ServiceAccount
    #[arg(long, default_value_t = 50)]
    tenants: usize,
    /// For the parts `tenants` and `public-charts`: the build of the operator to measure [default: this one]
    #[arg(long)]
    operator: Option<PathBuf>,
    /// For the parts `tenants` and `public-charts`: Flux's helm-controller, to measure first
    #[arg(long)]
    helm_controller: Option<PathBuf>,
    /// How long the fleet is watched at rest
    #[arg(long, default_value_t = 300)]
    rest_seconds: u64,
    /// For the part `mesh`, which is skipped without it: a folder with Istio 1.30.3's base, istiod and ztunnel charts
    #[arg(long)]
    istio_charts: Option<PathBuf>,
    /// For the part `mesh`: how many Pods have a sidecar
    #[arg(long, default_value_t = 20_000)]
    pods: usize,
    #[command(flatten)]
    repository: repository::RepositoryArgs,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Template,
    Fleet,
    Tenants,
    /// It is skipped without --charts
    PublicCharts,
    /// It needs Chromium and ChromeDriver
    Commands,
    NoControllers,
    ManyObjects,
    ManyReleases,
    Abuse,
    RemoteRest,
    Mesh,
    Repository,
}

fn own_chart() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/beside_helm/service")
}

fn main() {
    let args = Args::parse();
    let wanted = |part| args.parts.is_empty() || args.parts.contains(&part);
    let chart = args.chart.clone().unwrap_or_else(own_chart);
    if wanted(Part::Template) {
        template::compare(args.charts.as_deref().or(own_chart().parent()).unwrap());
    }
    if wanted(Part::Repository) {
        repository::measure(&args.repository, &own_chart());
    }
    if wanted(Part::Fleet) {
        whole_fleet(&chart, args.releases, Duration::from_secs(args.rest_seconds));
    }
    let operator = args.operator.clone().map_or_else(Controller::this_build, Controller::Evenkeel);
    let peer = args.helm_controller.clone().map(Controller::HelmController);
    if wanted(Part::Tenants) {
        let measure = |kind, controller| tenants::measure(&chart, args.releases, args.tenants, kind, controller);
        let theirs = peer.clone().map(|peer| measure(Kind::HelmRelease, peer)).inspect(|theirs| theirs.print(None));
        measure(Kind::HelmRelease, operator.clone()).print(theirs.as_ref());
        measure(Kind::ChartRelease, operator.clone()).print(theirs.as_ref());
    }
    if let Some(folder) = args.charts.as_deref().filter(|_| wanted(Part::PublicCharts)) {
        let names = public_charts::that_install(folder);
        let measure = |controller| public_charts::measure(folder, &names, controller);
        let theirs = peer.clone().map(measure).inspect(|theirs| theirs.print(None));
        measure(operator).print(theirs.as_ref());
    }
    if wanted(Part::Commands) {
        let (fleet, _repository) = Fleet::of_repository(&chart, args.releases, args.tenants, "1h", Kind::ChartRelease);
        commands::measure(&fleet);
    }
    if wanted(Part::Abuse) {
        println!("beside abusive tenants:\n{}", abuse::run(1, Duration::from_secs(60)));
    }
    if wanted(Part::RemoteRest) {
        rest_with_repository(&chart, &args, Kind::ChartRelease);
        rest_with_repository(&chart, &args, Kind::HelmRelease);
    }
    if let Some(charts) = args.istio_charts.as_deref().filter(|_| wanted(Part::Mesh)) {
        mesh::measure(charts, args.pods);
    }
    if wanted(Part::NoControllers) {
        let fleet = Fleet::new(&chart, args.releases, 0);
        let rivals = Rivals::new(&fleet, &chart);
        fleet.t.control_plane().stop_controller_manager();
        println!("with no controller manager:");
        install_beside(&rivals, &fleet);
    }
    if wanted(Part::ManyObjects) {
        growth("objects in one release", [200, 2000], |objects| Fleet::new(&own_chart(), 1, objects - 2));
    }
    if wanted(Part::ManyReleases) {
        growth("releases in one namespace", [args.releases, args.releases * 10], |releases| {
            Fleet::new(&chart, releases, 0)
        });
    }
}

/// Helm takes its turn before and after, since a shared machine's speed drifts.
fn install_beside(rivals: &Rivals, fleet: &Fleet) -> (Operator, Duration) {
    let before = rivals.helm_rate("before");
    let (operator, time) = fleet.install();
    operator.settle();
    let (after, bare) = (rivals.helm_rate("after"), rivals.bare_rate());
    let (rate, helm) = (fleet.size as f64 / time.as_secs_f64(), before.midpoint(after));
    println!("install: {} releases in {time:.1?}, {rate:.1} a second", fleet.size);
    println!("two helm processes install {before:.1} and then {after:.1} a second: we are {:.1}x that", rate / helm);
    println!("bare requests install {bare:.1} a second: we reach {:.0}% of that", 100.0 * rate / bare);
    (operator, time)
}

fn rest_with_repository(chart: &Path, args: &Args, kind: Kind) {
    let (fleet, server) = Fleet::of_repository(chart, args.releases, args.tenants, "10s", kind);
    let (operator, _) = fleet.install();
    fleet.wait_ready(&operator);
    server.answered();
    let (renders, span) = (operator.renders(), Duration::from_secs(args.rest_seconds));
    let (requests, share) = fleet.rest(&operator, span);
    let (renders, mut answered) = (operator.renders() - renders, server.answered());
    println!("{} of {kind:?} from one repository, with an interval of 10s, at rest for {span:?}:", fleet.size);
    println!("{requests} requests besides watches and the Lease, {renders} renders, {:.2}% of a core", share * 100.0);
    let count = answered.len();
    answered.dedup();
    println!("{count} requests to the repository: {answered:?}; peak memory {:.1} MiB", operator.peak_mebibytes());
}

fn whole_fleet(chart: &Path, releases: usize, rest: Duration) {
    let fleet = Fleet::new(chart, releases, 0);
    let (mut operator, install) = install_beside(&Rivals::new(&fleet, chart), &fleet);
    fleet.wait_ready(&operator);
    println!("peak memory: {:.1} MiB", operator.peak_mebibytes());

    let (requests, share) = fleet.rest(&operator, rest);
    println!(
        "at rest for {rest:?}: {requests} requests besides watches and the Lease, {:.2}% of a core",
        share * 100.0
    );

    let (time, writes) = fleet.restart(&mut operator);
    let alone = operator.peak_mebibytes();
    println!(
        "restart: {writes} writes, verified in {time:.1?}, {:.2} of the install's time",
        time.div_duration_f64(install)
    );

    fleet.add_clutter(5000, 100 << 10);
    fleet.restart(&mut operator);
    let cluttered = operator.peak_mebibytes();
    println!(
        "peak memory after a restart: {alone:.1} MiB; beside 5000 unrelated objects of 100 KiB, {:.2}x that",
        cluttered / alone
    );
}

/// Installs two sizes, each on a new control plane.
fn growth(what: &str, sizes: [usize; 2], fleet: impl Fn(usize) -> Fleet) {
    let [small, large] = sizes.map(|size| {
        let fleet = fleet(size);
        let servers = fleet.t.control_plane().servers();
        let before = Vec::from_iter(servers.iter().map(|(_, id)| processor_ticks(*id)));
        let (operator, time) = fleet.install();
        let busy = |name: String, ticks: u64| (format!("seconds of processor time in {name}"), ticks as f64 / 100.0);
        let mut measures = vec![
            ("seconds".into(), time.as_secs_f64()),
            ("MiB".into(), operator.peak_mebibytes()),
            busy("the operator".into(), operator.processor_ticks()),
        ];
        let since =
            |((program, id), before): (&(Program, u32), u64)| busy(program.to_string(), processor_ticks(*id) - before);
        measures.extend(servers.iter().zip(before).map(since));
        measures
    });
    println!("{} {what} against {}:", sizes[1], sizes[0]);
    for ((measure, small), (_, large)) in small.into_iter().zip(large) {
        println!("  {:.1}x: {large:.1} against {small:.1} {measure}", large / small);
    }
}
