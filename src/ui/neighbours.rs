//! What a release waits for, and what waits for it.

use serde_json::{Value, json};

use super::address::Target;
use super::app::App;
use super::badges::Badge;
use crate::api::promotion::Stage;
use crate::review::Summary;
use crate::review::fleet::Reach;

const DEPENDENCY: &str = "dependency";

/// The two sides of the picture, as `before` and `after`.
pub fn of(app: &App, own: &Summary) -> Value {
    let own_target = Target::of(own);
    let node = |target: Target, relation: String| {
        let row = app.row(&target).ok();
        let is_known_missing = app.cluster(&target.cluster).is_some_and(|cluster| {
            let is_followed = ["", &target.namespace].contains(&cluster.namespace());
            cluster.reach() == Reach::Up && is_followed && cluster.forbidden_kinds().is_empty()
        });
        json!({
            "link": row.as_ref().map(|row| app.links.to_release(&row.summary)), "target": target, "relation": relation,
            "version": row.as_ref().map(|row| &row.summary.chart_version), "missing": row.is_none() && is_known_missing,
            "badge": row.as_ref().map_or(Badge::Unknown, |row| Badge::all_of(&row.summary, true)[0]),
        })
    };
    let before = Vec::from_iter(awaited_by(own).map(|(target, relation)| node(target, relation)));
    let mut after = Vec::new();
    for row in app.fleet.clusters.iter().flat_map(|cluster| cluster.rows()) {
        let links = awaited_by(&row.summary).filter(|(target, _)| *target == own_target);
        after.extend(links.map(|(_, relation)| node(Target::of(&row.summary), relation)));
    }
    json!({"any": !before.is_empty() || !after.is_empty(), "before": before, "after": after})
}

/// Only its operator knows where a kubeconfig leads, so a stage's Secret is taken to have the name of its context.
fn awaited_by(summary: &Summary) -> impl Iterator<Item = (Target, String)> {
    let dependencies = summary.depends_on.iter().map(|other| {
        (
            Target { namespace: other.namespace.clone(), name: other.name.clone(), ..Target::of(summary) },
            DEPENDENCY.into(),
        )
    });
    let stage = |stage: &Stage| {
        let own = Target::of(summary);
        let target = Target {
            cluster: stage.kube_config.as_ref().map_or(own.cluster, |cluster| cluster.secret_ref.name.clone()),
            kind: stage.kind.clone().unwrap_or(own.kind),
            namespace: stage.namespace.clone().unwrap_or(own.namespace),
            name: stage.name.clone(),
        };
        (target, stage.soak.as_ref().map_or("promotion".into(), |soak| format!("promotion after {soak}")))
    };
    dependencies.chain(summary.after.iter().map(stage))
}
