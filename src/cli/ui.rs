//! `evenkeel ui`.

use std::net::SocketAddr;
use std::process::ExitCode;

use super::cluster_args::ClusterArgs;
use super::files::CacheArgs;
use super::operator_args::OperatorArgs;
use super::output::{Failure, block_on, print};
use crate::session::Session;
use crate::ui::Page;

#[derive(clap::Args)]
#[command(
    after_help = "It prints one address, whose token lets anyone on this machine act with your rights until the command ends.\n\
    To show a plan's diff it renders the chart, so give it the operator's --charts-dir and --watches-file."
)]
pub struct Args {
    /// The loopback address to listen on. Port 0 stands for any that is free
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0", value_parser = loopback)]
    addr: SocketAddr,
    /// The kubeconfig's contexts to show. A * stands for any text [default: the current one]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "context")]
    contexts: Vec<String>,
    /// Show only this namespace [default: all, or the kubeconfig's if you may not list releases in all]
    #[arg(short = 'n', value_name = "NAME")]
    resource_namespace: Option<String>,
    /// Offer no action, and change nothing
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    operator: OperatorArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

fn loopback(text: &str) -> Result<SocketAddr, String> {
    let address: SocketAddr =
        text.replacen("localhost:", "127.0.0.1:", 1).parse().map_err(|_| "give an address such as 127.0.0.1:8080")?;
    if address.ip().is_loopback() {
        Ok(address)
    } else {
        Err("the page listens on loopback only, such as 127.0.0.1:8080".into())
    }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    block_on(async {
        let flags = args.operator.clone().with_all_kinds();
        let remote = flags.remote_with(args.cache.open("charts"));
        let names =
            if args.contexts.is_empty() { vec![String::new()] } else { args.cluster.matching(&args.contexts)? };
        let open = async |name: String| {
            let (api, own_namespace, fault) = args.cluster.connect_or_fail_later(&name).await?;
            let mut operator = flags.open(api.clone(), |_| {})?;
            operator.context.remote = remote.clone();
            let context = Some(name)
                .filter(|name| !name.is_empty())
                .or_else(|| args.cluster.current())
                .unwrap_or("cluster".into());
            let namespace = args.resource_namespace.clone().unwrap_or_default();
            let mut session = Session { operator, api, context, namespace, labels: String::new(), fault };
            if session.namespace.is_empty() && session.is_confined().await {
                session.namespace = own_namespace;
            }
            Ok::<_, Failure>(session)
        };
        let sessions = futures::future::try_join_all(names.into_iter().map(open)).await?;
        let page = Page::bind(args.addr, sessions, args.read_only).await?;
        print(&format!("{}\n", page.url()))?;
        page.serve().await?;
        Ok(ExitCode::SUCCESS)
    })
}
