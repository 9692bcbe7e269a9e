//! The screen of all releases, as a list or as a grid of release by cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::{Query, State as With};
use axum::response::Response;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::Target;
use super::app::{App, FrameQuery, Screen};
use super::badges::Badge;
use crate::review::fleet::{Reach, Row};
use crate::review::{State, Summary};

/// A longer list is cut, and says so.
const MOST_ROWS: usize = 2000;

/// The state of a release whose cluster is down.
const UNKNOWN: &str = "unknown";

/// An empty field lets everything through.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Filter {
    #[serde(skip_serializing_if = "String::is_empty")]
    q: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    namespace: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    cluster: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    state: String,
    /// `grid`, or else the list.
    #[serde(skip_serializing_if = "String::is_empty")]
    view: String,
}

struct Entry {
    row: Arc<Row>,
    is_up: bool,
    badges: Vec<Badge>,
}

impl Filter {
    fn admits_apart_from_state(&self, summary: &Summary) -> bool {
        let Summary { kind, namespace, name, chart_version, headline, .. } = summary;
        let text = || {
            format!(
                "{kind} {namespace}/{name} {} {} {}",
                chart_version.as_deref().unwrap_or_default(),
                headline.reason,
                headline.message
            )
            .to_lowercase()
        };
        (self.namespace.is_empty() || self.namespace == *namespace)
            && (self.cluster.is_empty() || summary.context.as_ref() == Some(&self.cluster))
            && self.q.to_lowercase().split_whitespace().all(|word| text().contains(word))
    }
}

impl Entry {
    fn has(&self, state: &str) -> bool {
        state.is_empty()
            || !self.is_up && state == UNKNOWN
            || self.is_up && State::from_str(state, true).is_ok_and(|state| self.row.summary.states.contains(&state))
    }
}

pub async fn show(
    With(app): With<Arc<App>>,
    Query(frame): Query<FrameQuery>,
    Query(filter): Query<Filter>,
) -> Response {
    let (mut all, mut clusters) = (Vec::new(), Vec::new());
    for cluster in &app.fleet.clusters {
        let is_up = cluster.reach() == Reach::Up;
        clusters.push((cluster.context(), is_up));
        all.extend(cluster.rows().into_iter().map(|row| Entry {
            badges: Badge::all_of(&row.summary, is_up),
            row,
            is_up,
        }));
    }
    all.sort_by_cached_key(|Entry { row, badges, .. }| {
        (badges[0], row.summary.namespace.clone(), row.summary.name.clone())
    });
    let namespaces = all.iter().map(|entry| entry.row.summary.namespace.as_str()).chain([filter.namespace.as_str()]);
    let namespaces = BTreeSet::from_iter(namespaces.filter(|namespace| !namespace.is_empty()));
    let candidates = Vec::from_iter(all.iter().filter(|entry| filter.admits_apart_from_state(&entry.row.summary)));
    let shown = Vec::from_iter(candidates.iter().copied().filter(|entry| entry.has(&filter.state)));
    let is_grid = filter.view == "grid" && clusters.len() > 1;
    let with_view = |view: &str| app.links.to("/", &Filter { view: view.into(), ..filter.clone() });
    let mut content = json!({
        "filter": filter, "namespaces": namespaces, "states": tiles(&app, &filter, &candidates),
        "clusters": Vec::from_iter(clusters.iter().map(|(name, is_up)| json!({"name": name, "up": is_up}))),
        "several": clusters.len() > 1, "allUp": clusters.iter().all(|(_, is_up)| *is_up), "any": !all.is_empty(),
        "count": shown.len(), "cut": (shown.len() > MOST_ROWS).then_some(MOST_ROWS),
        "listLink": with_view(""), "gridLink": with_view("grid"), "isGrid": is_grid,
    });
    let shown = &shown[..shown.len().min(MOST_ROWS)];
    content["rows"] = if is_grid {
        grid(&app, shown, &all, &clusters)
    } else {
        shown.iter().map(|entry| line(&app, entry)).collect()
    };
    app.render(
        &frame,
        Screen { template: "fleet", title: "Releases".into(), events: Some(app.links.to("/events", &())), content },
    )
}

/// How many releases have each state.
fn tiles(app: &App, filter: &Filter, entries: &[&Entry]) -> Vec<Value> {
    let tile = |(state, badge): (&str, Option<Badge>)| {
        let link = app.links.to("/", &Filter { state: state.into(), ..filter.clone() });
        let count = entries.iter().filter(|entry| entry.has(state)).count();
        json!({"state": state, "badge": badge, "count": count, "link": link, "chosen": filter.state == state})
    };
    let all = [
        ("", None),
        ("unhealthy", Some(Badge::Unhealthy)),
        ("pending", Some(Badge::Pending)),
        ("drifted", Some(Badge::Drifted)),
        ("held", Some(Badge::Held)),
        ("suspended", Some(Badge::Suspended)),
        ("outdated", Some(Badge::Outdated)),
    ];
    let has_unknown = filter.state == UNKNOWN || entries.iter().any(|entry| !entry.is_up);
    all.into_iter().chain(has_unknown.then_some((UNKNOWN, Some(Badge::Unknown)))).map(tile).collect()
}

fn line(app: &App, Entry { row, is_up, badges }: &Entry) -> Value {
    let summary = &row.summary;
    let why = match &summary.headline.message {
        _ if !is_up => "Its cluster is down. This is what was last seen.",
        _ if *badges == [Badge::Ready] => "",
        message => message,
    };
    json!({
        "id": Target::of(summary).element_id(), "link": app.links.to_release(summary), "cluster": summary.context,
        "kind": summary.kind, "namespace": summary.namespace, "name": summary.name, "badges": badges, "why": why,
        "version": summary.chart_version, "next": next_version(summary), "revision": summary.revision,
    })
}

/// The version that the waiting plan brings, if that is another.
fn next_version(summary: &Summary) -> Option<&String> {
    summary.plan.as_ref().map(|plan| &plan.chart_version).filter(|next| summary.chart_version.as_ref() != Some(*next))
}

/// A release that the filter admits in one cluster is shown in all of them.
fn grid(app: &App, shown: &[&Entry], all: &[Entry], clusters: &[(&str, bool)]) -> Value {
    let key = |entry: &Entry| Target { cluster: String::new(), ..Target::of(&entry.row.summary) };
    let mut cells = BTreeMap::new();
    for entry in all {
        cells.insert((key(entry).element_id(), entry.row.summary.context.as_deref().unwrap_or_default()), entry);
    }
    let mut seen = BTreeSet::new();
    let row = |target: Target| {
        let id = target.element_id();
        let cell = |&(cluster, is_up): &(&str, bool)| {
            cells.get(&(id.clone(), cluster)).map_or(json!({"up": is_up}), |entry| line(app, entry))
        };
        json!({"id": id, "kind": target.kind, "namespace": target.namespace, "name": target.name, "cells": Vec::from_iter(clusters.iter().map(cell))})
    };
    shown.iter().map(|entry| key(entry)).filter(|target| seen.insert(target.element_id())).map(row).collect()
}
