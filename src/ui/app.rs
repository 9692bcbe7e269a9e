//! What all requests share, and the frame around each screen.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use handlebars::Handlebars;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::address::{Links, Target};
use super::plan_diffs::PlanDiffs;
use super::rights::Rights;
use super::templates;
use crate::review::fleet::{ClusterView, Fleet, Reach, Row};
use crate::review::{Error, Found};
use crate::session::Session;

/// A screen or an action that needs a cluster's answer waits this long for it.
const PATIENCE: Duration = Duration::from_secs(20);
const MOST_NOTICES: usize = 100;

pub struct App {
    pub address: SocketAddr,
    pub links: Links,
    pub fleet: Fleet,
    pub rights: Rights,
    pub diffs: PlanDiffs,
    /// In the order of the fleet's clusters.
    sessions: Vec<Session>,
    templates: Handlebars<'static>,
    notices: Mutex<BTreeMap<u64, Notice>>,
}

/// What came of an action. The next address has only its number, so that no link can put words on the page.
#[derive(Clone, Serialize)]
pub struct Notice {
    pub is_failure: bool,
    pub lines: Vec<String>,
}

/// The part of any screen's query that is for the frame.
#[derive(Deserialize)]
pub struct FrameQuery {
    notice: Option<u64>,
}

/// One screen, before it is rendered.
pub struct Screen {
    pub template: &'static str,
    pub title: String,
    /// The address of the stream that says when to fetch it again. None for a screen that must stay as it was read.
    pub events: Option<String>,
    pub content: Value,
}

impl App {
    pub fn new(address: SocketAddr, sessions: Vec<Session>, is_read_only: bool) -> Result<Self, Error> {
        Ok(Self {
            address,
            links: Links::with_new_token()?,
            fleet: Fleet::follow(sessions.iter().map(Session::scope).collect()),
            rights: Rights::new(is_read_only),
            diffs: PlanDiffs::default(),
            sessions,
            templates: templates::all()?,
            notices: Mutex::default(),
        })
    }

    pub fn session(&self, cluster: &str) -> Result<&Session, Error> {
        Ok(self
            .sessions
            .iter()
            .find(|session| session.context == cluster)
            .ok_or("there is no such cluster on this page")?)
    }

    pub fn cluster(&self, name: &str) -> Option<&Arc<ClusterView>> {
        self.fleet.clusters.iter().find(|cluster| cluster.context() == name)
    }

    /// Fails unless the cluster is up, so that nothing that was last seen passes for what is so.
    pub fn row(&self, target: &Target) -> Result<Arc<Row>, Error> {
        let cluster = self.cluster(&target.cluster).ok_or("there is no such cluster on this page")?;
        match cluster.reach() {
            Reach::Up => Ok(cluster
                .rows()
                .into_iter()
                .find(|row| target.names(&row.summary))
                .ok_or("there is no such release")?),
            Reach::Connecting => Err("its cluster is being read".into()),
            Reach::Down(_) => Err("its cluster is down".into()),
        }
    }

    /// Reads a resource afresh, in a session of the caller's own.
    pub async fn open(&self, target: &Target) -> Result<(Session, Found), Error> {
        let (row, session) = (self.row(target)?, self.session(&target.cluster)?.fork()?);
        let resource = session.api.get(&row.kind.path(&target.namespace, &target.name)).await?;
        let found = Found { kind: (*row.kind).clone(), resource: resource.ok_or("there is no such release")? };
        Ok((session, found))
    }

    /// Returns the notice's number.
    pub fn keep(&self, notice: Notice) -> u64 {
        let mut notices = self.notices.lock();
        let number = notices.last_key_value().map_or(1, |(last, _)| last + 1);
        notices.insert(number, notice);
        if notices.len() > MOST_NOTICES {
            notices.pop_first();
        }
        number
    }

    pub fn render(&self, frame: &FrameQuery, Screen { template, title, events, mut content }: Screen) -> Response {
        let (mut down, mut connecting, mut plans) = (Vec::new(), Vec::new(), 0);
        let mut partial = Vec::new();
        for cluster in &self.fleet.clusters {
            match cluster.reach() {
                Reach::Up => {
                    let (forbidden, lacks_kinds) = (cluster.forbidden_kinds().join(", "), !cluster.has_kinds());
                    if lacks_kinds || !forbidden.is_empty() {
                        partial.push(json!({"name": cluster.context(), "forbidden": forbidden}));
                    }
                    plans +=
                        cluster.rows().iter().filter(|row| row.summary.needs_approval && row.delegate.is_none()).count()
                }
                Reach::Connecting => connecting.push(cluster.context()),
                Reach::Down(why) => down.push(json!({"name": cluster.context(), "why": why})),
            }
        }
        let namespaces = self.fleet.clusters.iter().map(|cluster| cluster.namespace()).filter(|it| !it.is_empty());
        content["frame"] = json!({
            "partial": partial, "namespaces": Vec::from_iter(BTreeSet::from_iter(namespaces)).join(", "),
            "title": title, "screen": template, "events": events, "token": self.links.token(), "plans": plans,
            "down": down, "connecting": connecting, "readOnly": self.rights.is_read_only,
            "notice": frame.notice.and_then(|number| self.notices.lock().get(&number).cloned()),
        });
        match self.templates.render(template, &content) {
            Ok(html) => Html(html).into_response(),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
        }
    }

    /// Renders a screen about one resource, or else one that says why there is none, and that waits for it.
    pub async fn render_about(
        &self,
        frame: &FrameQuery,
        target: &Target,
        screen: impl Future<Output = Result<Screen, Error>>,
    ) -> Response {
        let screen = in_time(screen).await.unwrap_or_else(|problem| Screen {
            template: "problem",
            title: target.name.clone(),
            events: Some(self.links.to("/events", target)),
            content: json!({"target": target, "problem": problem.to_string()}),
        });
        self.render(frame, screen)
    }
}

pub async fn in_time<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    tokio::time::timeout(PATIENCE, Box::pin(work)).await.unwrap_or_else(|_| Err("its cluster doesn't answer".into()))
}
