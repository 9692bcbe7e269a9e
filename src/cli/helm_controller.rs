//! `evenkeel helm-controller`: the operator with that program's flags, environment, ports and defaults.

use std::net::SocketAddr;
use std::process::ExitCode;

use clap::builder::{BoolishValueParser, Resettable};
use clap::{Arg, ArgMatches, Command, FromArgMatches};
use tracing::level_filters::LevelFilter;

use super::log::{self, LogFormat};
use super::output::Failure;
use super::run;

/// The variable that has the Pod's namespace.
const NAMESPACE_VARIABLE: &str = "RUNTIME_NAMESPACE";
const KIND: &str = "helmrelease";

#[derive(clap::Args)]
#[command(after_help = "helm-controller's other flags are taken too. Each does nothing, and the log says why.\n\
    RUNTIME_NAMESPACE is the namespace for the Lease and the pins.")]
#[command(mut_arg("kinds", |flag| flag.default_value(KIND)))]
#[command(mut_arg("concurrency", |flag| flag.default_value("4")))]
#[command(mut_arg("lease_duration", |flag| flag.default_value("35s").alias("leader-election-lease-duration")))]
#[command(mut_arg("log_format", |flag| flag.default_value("flux")))]
#[command(mut_arg("http_addr", |flag| flag.default_value(Resettable::Reset)))]
#[command(mut_arg("trusted_namespaces", |flag| flag.help(TRUST_HELP)))]
#[group(id = "helm-controller")]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
    /// Where /metrics is served; 0 for nowhere [default: :8080, unless --http-addr is given]
    #[arg(long, value_name = "ADDR", value_parser = endpoint)]
    metrics_addr: Option<Endpoint>,
    /// Where /healthz and /readyz are served; 0 for nowhere [default: :9440, unless --http-addr is given]
    #[arg(long, value_name = "ADDR", value_parser = endpoint)]
    health_addr: Option<Endpoint>,
    /// Serve the HelmReleases of all namespaces, and not only those of RUNTIME_NAMESPACE [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    watch_all_namespaces: Option<bool>,
    /// The least level that is logged
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
    /// The form of the log: json is --log-format=flux, and console is --log-format=text
    #[arg(long, value_name = "FORMAT")]
    log_encoding: Option<LogEncoding>,
    #[command(flatten)]
    others: OtherFlags,
}

const TRUST_HELP: &str = "Namespaces where a resource without an account acts as the operator; * for all [default: *]";

/// An address to listen on. None switches the server off.
#[derive(Clone)]
struct Endpoint(Option<SocketAddr>);

fn endpoint(text: &str) -> Result<Endpoint, String> {
    Ok(Endpoint(if matches!(text, "" | "0") { None } else { Some(run::address(text)?) }))
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogLevel {
    Trace,
    Debug,
    Info,
    Error,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogEncoding {
    Json,
    Console,
}

/// What is done about one of helm-controller's flags that has no counterpart here.
enum Treatment {
    /// It does nothing, for this reason.
    Needless(&'static str),
    /// It is a switch that does nothing, for this reason.
    NeedlessSwitch(&'static str),
    /// It is a switch that must be off, for this reason.
    RefusedSwitch(&'static str),
    /// It must have this value, for this reason.
    Only(&'static str, &'static str),
}

use Treatment::{Needless, NeedlessSwitch, Only, RefusedSwitch};

const BY_DURATION: Treatment = Needless("the Lease is renewed four times in its duration");
const BY_CLASS: Treatment = Needless("each class of failure has its own gaps between tries");
const BY_BUDGET: Treatment = Needless("work waits for room in the memory budget");
const BY_TURNS: Treatment = Needless("--concurrent limits the requests, and a release at rest makes none");
const BY_DOWNLOAD: Treatment = Needless("a download is tried until it succeeds, and holds up no other release");
const NO_IDENTITY: Treatment = Needless("a HelmRelease with kubeConfig.configMapRef stalls");

const OTHER_FLAGS: [(&str, Treatment); 24] = [
    ("default-kubeconfig-service-account", NO_IDENTITY),
    ("enable-leader-election", NeedlessSwitch("the Lease is always held, so that two controllers never both write")),
    ("graceful-shutdown-timeout", Needless("the operator stops at once, and the next one goes on with its work")),
    ("http-retry", BY_DOWNLOAD),
    ("http-timeout", BY_DOWNLOAD),
    ("insecure-kubeconfig-exec", RefusedSwitch("the operator runs no program")),
    ("insecure-kubeconfig-tls", RefusedSwitch("a cluster's certificate is always checked")),
    ("interval-jitter-percentage", Needless("changes are watched, and nothing is done at an interval")),
    ("kube-api-burst", BY_TURNS),
    ("kube-api-qps", BY_TURNS),
    ("leader-election-release-on-cancel", NeedlessSwitch("the Lease is always handed back")),
    ("leader-election-renew-deadline", BY_DURATION),
    ("leader-election-retry-period", BY_DURATION),
    ("max-retry-delay", BY_CLASS),
    ("min-retry-delay", BY_CLASS),
    ("oom-watch-current-memory-path", BY_BUDGET),
    ("oom-watch-interval", BY_BUDGET),
    ("oom-watch-max-memory-path", BY_BUDGET),
    ("oom-watch-memory-threshold", BY_BUDGET),
    ("requeue-dependency", Needless("dependencies and sources are watched")),
    ("snapshot-digest-algo", Only("sha256", "with other digests in status, the takeover would upgrade every release")),
    ("token-cache-max-duration", NO_IDENTITY),
    ("token-cache-max-size", NO_IDENTITY),
    ("watch-configs-label-selector", Needless("every ConfigMap and Secret that a HelmRelease names is watched")),
];

/// What has come of those of [`OTHER_FLAGS`] that were given, as one sentence for each.
#[derive(Default)]
struct OtherFlags {
    notes: Vec<String>,
    refusals: Vec<String>,
}

impl clap::Args for OtherFlags {
    fn augment_args(command: Command) -> Command {
        command.args(OTHER_FLAGS.iter().map(|(name, treatment)| {
            let flag = Arg::new(name).long(name).hide(true);
            match treatment {
                Needless(_) | Only(..) => flag.allow_hyphen_values(true),
                NeedlessSwitch(_) | RefusedSwitch(_) => {
                    let switch = flag.num_args(0..=1).require_equals(true).default_missing_value("true");
                    switch.value_parser(BoolishValueParser::new())
                }
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OtherFlags {
    fn from_arg_matches(given: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        for (name, treatment) in OTHER_FLAGS.iter().filter(|(name, _)| given.contains_id(name)) {
            match treatment {
                Needless(why) | NeedlessSwitch(why) => flags.notes.push(format!("--{name} has no effect: {why}")),
                RefusedSwitch(why) if given.get_one(name) == Some(&true) => {
                    flags.refusals.push(format!("--{name} is not supported: {why}"));
                }
                Only(value, why) if given.get_one::<String>(name).is_some_and(|other| other != value) => {
                    flags.refusals.push(format!("--{name} must be {value}: {why}"));
                }
                RefusedSwitch(_) | Only(..) => {}
            }
        }
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, given: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(given)?;
        Ok(())
    }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let Args { mut run, others, .. } = args;
    if !others.refusals.is_empty() {
        return Err(others.refusals.join("\n").into());
    }
    let namespace = std::env::var(NAMESPACE_VARIABLE).ok().filter(|name| !name.is_empty());
    let is_confined = args.watch_all_namespaces == Some(false);
    if is_confined {
        let missing = || format!("--watch-all-namespaces=false needs the variable {NAMESPACE_VARIABLE}");
        run.watch_namespaces = vec![namespace.clone().ok_or_else(missing)?];
    }
    let operator = &mut run.operator;
    operator.namespace = operator.namespace.take().or(namespace.clone());
    operator.kind_flags.flux.default_as_in_flux(namespace.as_deref(), is_confined);
    if operator.trusted_namespaces.is_none() {
        // Flux's lockdown covers only HelmReleases, so under it any other kind would give a tenant the operator's rights.
        if !operator.serves_only(KIND) {
            return Err(
                "with further kinds, say in --trusted-namespaces where a resource may act as the operator".into()
            );
        }
        operator.trusted_namespaces = Some(vec!["*".into()]);
    }
    let format = match args.log_encoding {
        Some(LogEncoding::Json) => LogFormat::Flux,
        Some(LogEncoding::Console) => LogFormat::Text,
        None => run.log_format,
    };
    let level = match args.log_level {
        LogLevel::Trace | LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Error => LevelFilter::WARN,
    };
    log::start(format, level);
    others.notes.iter().for_each(|note| tracing::info!("{note}"));
    let mut addresses = Vec::from_iter(run.http_addr);
    for (given, default) in [(args.metrics_addr, ":8080"), (args.health_addr, ":9440")] {
        match given {
            Some(Endpoint(address)) => addresses.extend(address),
            None if run.http_addr.is_none() => addresses.push(run::address(default)?),
            None => {}
        }
    }
    run::serve(run, &addresses)
}
