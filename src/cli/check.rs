//! `evenkeel check`.

use crate::kinds::{DesiredState, Kinds};
use std::collections::BTreeSet;
use std::process::ExitCode;

use serde::Serialize;
use serde_json::Value;

use super::capability_args::kube_version;
use super::cluster_args::ClusterArgs;
use super::diff::verdict;
use super::files::CacheArgs;
use super::operator_args::OperatorArgs;
use super::output::{Failure, Format, Painter, REFUSED, Style, block_on_comparison, print, print_json};
use super::progress::Progress;
use crate::api::Owner;
use crate::cluster::{Kind, Selection};
use crate::manifest::text;
use crate::message::{printable, some_of};
use crate::review::{CheckedRelease, Deprecations, Found, Preview, Resources, Verdict};
use crate::runtime::{Operator, desired_now};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 if every release would be left as it is, 1 if one would be upgraded, and 2 if one would be \
    refused or can't be checked.\nIt uses your own rights and writes nothing. Give it the flags that the operator would run with."
)]
pub struct Args {
    /// The namespace to look in [default: --namespace, else the kubeconfig's]
    #[arg(short = 'n', value_name = "NAME")]
    resource_namespace: Option<String>,
    /// Look in all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Name the APIs that are deprecated or gone in this version of Kubernetes [default: the cluster's]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cache: CacheArgs,
    #[command(flatten)]
    operator: OperatorArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    kube_version: String,
    releases: Vec<CheckedRelease>,
    warnings: Vec<String>,
    totals: Totals,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    leave: usize,
    upgrade: usize,
    refuse: usize,
    unknown: usize,
    /// The releases that use an API which is deprecated or gone.
    deprecated_apis: usize,
}

pub fn run(args: Args) -> ExitCode {
    block_on_comparison(async {
        let version = kube_version(args.kube_version.as_deref())?;
        let flags = args.operator.with_all_kinds();
        let (api, context_namespace) = args.cluster.connect().await.map_err(|failure| flags.own_fault_or(failure))?;
        let mut operator = flags.open(api, |_| {})?;
        operator.context.remote = flags.remote_with(args.cache.open("charts"));
        let namespace = args.resource_namespace.or(flags.namespace).unwrap_or(context_namespace);
        let kube_version = version.unwrap_or(operator.context.cluster.catalog().await?.kube_version.clone());
        let report = Box::pin(check(operator, if args.all_namespaces { "" } else { &namespace }, kube_version)).await?;
        match args.output {
            Format::Json => print_json(&report)?,
            Format::Text => print(&report.text(Painter::for_stdout()))?,
        }
        let Totals { upgrade, refuse, unknown, .. } = report.totals;
        Ok(if refuse + unknown > 0 { REFUSED } else { u8::from(upgrade > 0) }.into())
    })
}

/// `namespace` is empty for all.
async fn check(mut operator: Operator, namespace: &str, kube_version: String) -> Result<Report, Failure> {
    let (progress, mut deprecations) = (Progress::start(), Deprecations::in_version(&kube_version));
    let mut report = Report { kube_version, ..Report::default() };
    let resources =
        Resources { cluster: &operator.context.cluster, kinds: &operator.kinds, labels: "", namespace }.all().await?;
    for (index, Found { resource, .. }) in resources.iter().enumerate() {
        progress.say(format_args!("Resources checked: {index} of {}", resources.len()));
        report.releases.extend(Box::pin(check_resource(&mut operator, resource, &mut deprecations)).await);
    }
    let mut named = BTreeSet::from_iter(report.releases.iter().map(|checked| checked.preview.release.clone()));
    // A resource may keep its release in another namespace than its own.
    let everywhere =
        Resources { cluster: &operator.context.cluster, kinds: &operator.kinds, labels: "", namespace: "" };
    let others = if namespace.is_empty() { Vec::new() } else { everywhere.all().await.unwrap_or_default() };
    let releases = resources.iter().chain(&others).filter_map(|found| operator.kinds.releases_of(&found.resource, ""));
    named.extend(releases.flatten().map(|desired| desired.id.to_string()));
    let records =
        Selection::new(Kind::secret(), namespace).labelled("owner=helm,status!=superseded,status!=uninstalled");
    let records = operator.context.cluster.api.list(&records.metadata()).await.unwrap_or_else(|error| {
        report.warnings.push(format!("the releases that no resource names can't be listed: {error}"));
        Vec::new()
    });
    let recorded = records.iter().map(|it| [&it["metadata"]["namespace"], &it["metadata"]["labels"]["name"]].map(text));
    for [namespace, name] in BTreeSet::from_iter(recorded) {
        if !named.contains(&format!("{namespace}/{name}")) {
            report
                .releases
                .push(CheckedRelease::of_plain(&mut operator.context, namespace, name, &mut deprecations).await);
        }
    }
    report.totals = Totals::of(&report.releases);
    Ok(report)
}

async fn check_resource(
    operator: &mut Operator,
    resource: &Value,
    deprecations: &mut Deprecations,
) -> Vec<CheckedRelease> {
    let failed = |error: String, is_unsure| {
        let resource = Owner::of(resource).to_string();
        vec![CheckedRelease::new(Preview { resource, errors: vec![error], is_unsure, ..Preview::default() })]
    };
    let Some(controller) = operator.kinds.of(resource).map(|kind| kind.descriptor().controller) else {
        let is_left_out = Kinds::all_built_in().of(resource).is_some();
        return if is_left_out {
            Vec::new()
        } else {
            failed("its kind isn't known without --watches-file".into(), true)
        };
    };
    let desired = match desired_now(operator, resource).await {
        Ok(DesiredState { fault: Some(failure), .. }) | Err(failure) => {
            return failed(failure.message.clone(), failure.is_inconclusive());
        }
        Ok(desired) => desired,
    };
    operator.context.given = Some(desired.as_given());
    let mut checked = Vec::new();
    for desired in desired.releases {
        checked.push(
            CheckedRelease::of_resource(&mut operator.context, resource, desired, controller, deprecations).await,
        );
    }
    checked
}

impl Totals {
    fn of(releases: &[CheckedRelease]) -> Self {
        let count = |verdict| releases.iter().filter(|checked| checked.verdict == verdict).count();
        Self {
            leave: count(Verdict::Leave),
            upgrade: count(Verdict::Upgrade),
            refuse: count(Verdict::Refuse),
            unknown: count(Verdict::Unknown),
            deprecated_apis: releases.iter().filter(|checked| !checked.deprecated_apis.is_empty()).count(),
        }
    }
}

impl Report {
    fn text(&self, painter: Painter) -> String {
        let mut lines = Vec::from_iter(self.releases.iter().flat_map(|checked| lines_about(checked, painter)));
        lines.extend(self.warnings.iter().map(|warning| painter.paint(Style::Yellow, &format!("Warning: {warning}"))));
        lines.extend((!lines.is_empty()).then(String::new));
        let Totals { leave, upgrade, refuse, unknown, deprecated_apis } = self.totals;
        let not_known = if unknown > 0 { format!(", {unknown} not known") } else { String::new() };
        let totals = format!("Releases: {leave} left alone, {upgrade} upgraded, {refuse} refused{not_known}");
        lines.push(painter.paint(Style::Bold, &totals));
        lines.push(printable(&format!(
            "Releases with an API that is deprecated or gone in {}: {deprecated_apis}",
            self.kube_version
        )));
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

fn lines_about(checked: &CheckedRelease, painter: Painter) -> Vec<String> {
    let preview = &checked.preview;
    let (style, outcome) = match checked.verdict {
        Verdict::Leave if preview.resource.is_empty() => {
            (Style::Green, "left as it is, because no resource names it".into())
        }
        Verdict::Leave if preview.differs || preview.waits_for.is_some() => {
            (Style::Green, format!("left as it is for now: {}", verdict(preview)))
        }
        Verdict::Leave => (Style::Green, "left as it is".into()),
        Verdict::Upgrade => (Style::Yellow, format!("upgraded: {}", verdict(preview))),
        Verdict::Refuse => (Style::Red, "refused".into()),
        Verdict::Unknown => (Style::Red, "not known".into()),
    };
    let title = if preview.resource.is_empty() {
        format!("Helm release {}", preview.release)
    } else {
        preview.resource.clone()
    };
    let mut details = Vec::from_iter(preview.errors.iter().map(|error| format!("Error: {error}")));
    let changes = preview.changes.iter().map(|change| format!("{}/{} {}", change.kind, change.name, change.change));
    details.extend((!preview.changes.is_empty()).then(|| format!("Changes: {}", some_of(changes, ", "))));
    details.extend((!preview.restarts.is_empty()).then(|| format!("Restarts: {}", preview.restarts.join(", "))));
    details.extend(preview.warnings.iter().map(|warning| format!("Warning: {warning}")));
    details.extend(
        checked.differences.iter().map(|it| format!("Unlike {}: {it}", checked.controller.unwrap_or_default())),
    );
    details.extend(checked.deprecated_apis.iter().map(|api| format!("API: {}", api.message)));
    let heading = painter.paint(style, &format!("{title}: {outcome}"));
    [heading].into_iter().chain(details.iter().map(|detail| printable(&format!("  {detail}")))).collect()
}
