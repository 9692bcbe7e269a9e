//! `evenkeel run`.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use url::Url;

use super::cluster_args::ClusterArgs;
use super::log::{self, LogFormat};
use super::operator_args::{OperatorArgs, names};
use super::output::{Failure, block_on};
use crate::api::duration::parse_duration;
use crate::cluster::watch::Task;
use crate::server::{Webhook, listen, serve_health};
use crate::{memory, runtime};

#[derive(clap::Args)]
#[command(args_override_self = true)]
#[command(after_help = "The cluster is the one in KUBECONFIG, else the one that the process runs in.\n\
    RUST_LOG=debug also logs what woke each reconcile.")]
pub struct Args {
    #[command(flatten)]
    pub(super) operator: OperatorArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    /// Serve only the resources in these namespaces [default: all]
    #[arg(long, env = "EVENKEEL_WATCH_NAMESPACES", value_name = "NAMES", value_delimiter = ',')]
    pub(super) watch_namespaces: Vec<String>,
    /// Serve the resources labelled evenkeel.dev/shard: NAME, under their own Lease [default: the unlabelled ones]
    #[arg(long, env = "EVENKEEL_SHARD", value_name = "NAME", value_parser = shard)]
    shard: Option<String>,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, env = "EVENKEEL_HTTP_ADDR", value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    pub(super) http_addr: Option<SocketAddr>,
    /// Also serve metrics for each release, with its name as a label
    #[arg(long, env = "EVENKEEL_RELEASE_METRICS")]
    release_metrics: bool,
    /// Serve the admission webhook here, and register it [default: no webhook]
    #[arg(long, env = "EVENKEEL_WEBHOOK_ADDR", value_name = "ADDR", value_parser = address)]
    webhook_addr: Option<SocketAddr>,
    /// The webhook's https:// address for the API server, outside a cluster [default: the Service evenkeel-webhook]
    #[arg(long, env = "EVENKEEL_WEBHOOK_URL", value_name = "URL", value_parser = webhook_url, requires = "webhook_addr")]
    webhook_url: Option<Url>,
    /// How long a standby waits for a silent leader
    #[arg(long, env = "EVENKEEL_LEASE_DURATION", value_name = "TIME", default_value = "15s", value_parser = lease_duration)]
    lease_duration: Duration,
    /// How many releases are worked on at once
    #[arg(long, env = "EVENKEEL_CONCURRENCY", value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    #[arg(alias = "concurrent")]
    concurrency: u16,
    /// The memory that all work together may hold, such as 512Mi [default: two thirds of the container's limit]
    #[arg(long, env = "EVENKEEL_MEMORY_BUDGET", value_name = "SIZE", value_parser = memory_budget)]
    memory_budget: Option<usize>,
    /// The form of the log on standard error
    #[arg(long, env = "EVENKEEL_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub(super) log_format: LogFormat,
}

/// `:8080` is every interface, over IPv4 and IPv6, as Go's servers have it.
pub(super) fn address(text: &str) -> Result<SocketAddr, String> {
    let whole = if text.starts_with(':') { format!("[::]{text}") } else { text.into() };
    let mut addresses = std::net::ToSocketAddrs::to_socket_addrs(&whole).map_err(|error| error.to_string())?;
    addresses.next().ok_or_else(|| "it names no address".into())
}

fn lease_duration(text: &str) -> Result<Duration, String> {
    let is_sensible = |duration: &Duration| (Duration::from_secs(1)..=Duration::from_hours(24)).contains(duration);
    Some(parse_duration(text)?).filter(is_sensible).ok_or_else(|| "it must be from 1s to 24h".into())
}

/// Reads a size as Kubernetes writes it, with or without a `B` at the end.
fn memory_budget(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.strip_suffix('B').unwrap_or(unit) {
        "" => 1.0,
        "k" | "K" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        "Ki" => 1024.0,
        "Mi" => 1024.0_f64.powi(2),
        "Gi" => 1024.0_f64.powi(3),
        _ => f64::NAN,
    };
    let bytes = number.trim().parse().map_or(0, |number: f64| (number * unit) as usize);
    if bytes >= 32 << 20 { Ok(bytes) } else { Err("give a size of 32Mi or more, such as 512Mi or 1.5Gi") }
}

/// The name goes into a label's value and a Lease's name.
fn shard(name: &str) -> Result<String, &'static str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    let is_valid = is_plain && name.len() <= 63 && name.trim_matches('-') == name;
    if is_valid { Ok(name.into()) } else { Err("use up to 63 lower-case letters and digits, with dashes between them") }
}

/// The API server accepts no other form of a webhook's address.
fn webhook_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).map_err(|error| error.to_string())?;
    let is_plain =
        url.scheme() == "https" && url.username().is_empty() && url.query().is_none() && url.fragment().is_none();
    if is_plain { Ok(url) } else { Err("it must be https://, with no user, query or fragment".into()) }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    log::start(args.log_format, LevelFilter::INFO);
    let addresses = Vec::from_iter(args.http_addr);
    serve(args, &addresses)
}

/// Runs the operator until it is told to stop. Its health and its metrics are served at each of `addresses`.
pub(super) fn serve(args: Args, addresses: &[SocketAddr]) -> Result<ExitCode, Failure> {
    args.operator.kind_flags.flux.needless_gates().iter().for_each(|note| tracing::info!("{note}"));
    hold_little_memory();
    memory::set_budget(args.memory_budget.unwrap_or_else(memory::default_budget));
    block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let (api, _) = args.cluster.connect().await.map_err(|failure| args.operator.own_fault_or(failure))?;
        let operator = args.operator.open(api, |settings| {
            settings.watch_namespaces = names(&args.watch_namespaces);
            settings.guards_addresses = true;
            settings.shard = args.shard.unwrap_or_default();
            settings.lease_duration = args.lease_duration;
            settings.concurrency = args.concurrency.into();
        });
        let operator = Arc::new(operator?);
        if args.release_metrics {
            operator.context.metrics.releases.enable();
        }
        let awaits_certificate = Arc::new(AtomicBool::new(false));
        let webhook = match args.webhook_addr {
            Some(address) => Some(
                Webhook { listener: listen(address)?, url: args.webhook_url }
                    .start(operator.clone(), awaits_certificate.clone()),
            ),
            None => None,
        };
        let mut servers = Vec::new();
        for address in addresses {
            let http = listen(*address)?;
            tracing::info!(addr = %http.local_addr()?, version = env!("CARGO_PKG_VERSION"), "listening");
            servers.push(Task::spawn(serve_health(http, operator.clone(), awaits_certificate.clone())));
        }
        let stop = async {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        };
        runtime::run(operator, stop).await;
        // The Lease has been handed back by now, so the drain delays no standby. A second signal cuts it short.
        if let Some(webhook) = webhook {
            tokio::select! { () = webhook.drain() => {}, _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// The allocator's defaults suit one short render. In a process that stays, each huge page would be resident for the few
/// bytes that are left in it, and what a burst of work has freed would be kept until the next burst.
fn hold_little_memory() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // One thread often builds a tree that another frees. The allocator gives such memory back at once only if no thread owns
    // its page. So threads let go of full pages and don't take them back, and they collect freed memory more often.
    mimalloc::option_set(mimalloc::sys::mi_option_page_full_retain, 0);
    mimalloc::option_set(mimalloc::sys::mi_option_page_reclaim_on_free, -1);
    mimalloc::option_set(mimalloc::sys::mi_option_generic_collect, 500);
}
