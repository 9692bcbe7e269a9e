//! A loopback proxy between one user and the real API server, for faults that the server won't produce on demand.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use evenkeel::sandbox::User;
use futures::TryStreamExt;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::block_on;

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Body = UnsyncBoxBody<Bytes, Failure>;
type Rule = Box<dyn FnMut(&Call) -> Verdict + Send>;

/// A request on its way to the API server.
pub struct Call {
    pub method: http::Method,
    pub uri: String,
    pub body: String,
}

impl Call {
    /// Leases and dry runs don't count.
    pub fn is_write(&self) -> bool {
        self.method != http::Method::GET && !self.uri.contains("/leases") && !self.uri.contains("dryRun=")
    }

    pub fn is_list(&self) -> bool {
        self.uri.contains("limit=") || self.uri.contains("resourceVersionMatch=")
    }

    pub fn is_watch(&self) -> bool {
        self.uri.contains("watch=true")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// Answer with this status code. The API server never sees the request.
    Refuse(u16),
    /// Let the API server carry it out, and close the connection in place of the answer.
    LoseReply,
    /// Let the API server carry it out, and never answer.
    WithholdReply,
    /// Never answer. The API server never sees the request.
    Hang,
    /// Have the API server answer a list as things were at this resource version.
    ListAt(u64),
    /// Answer `/apis` as the API server does when this group's own server is down.
    FailDiscovery(&'static str),
}

type EventFilter = Box<dyn Fn(&str) -> bool + Send>;

struct Shared {
    upstream: kube::Client,
    rule: Mutex<Rule>,
    drops_event: Mutex<EventFilter>,
    /// Each open watch holds a receiver.
    expiry: watch::Sender<()>,
    /// Each open connection holds a receiver.
    silence: watch::Sender<()>,
}

pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: PathBuf,
    _server: JoinSet<()>,
}

impl Proxy {
    pub fn start(user: &User) -> Self {
        block_on(async {
            let mut config = user.config().await.unwrap();
            // The caller's own credentials are passed on.
            config.auth_info = kube::config::AuthInfo::default();
            let shared = Arc::new(Shared {
                upstream: config.try_into().unwrap(),
                rule: Mutex::new(Box::new(|_| Verdict::Pass)),
                drops_event: Mutex::new(Box::new(|_| false)),
                expiry: watch::Sender::new(()),
                silence: watch::Sender::new(()),
            });
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let mut settings: Value = serde_json::from_slice(&std::fs::read(user.kubeconfig()).unwrap()).unwrap();
            settings["clusters"][0]["cluster"]["server"] = format!("http://{}", listener.local_addr().unwrap()).into();
            let kubeconfig = user.kubeconfig().with_extension("proxied");
            std::fs::write(&kubeconfig, settings.to_string()).unwrap();
            let mut server = JoinSet::new();
            server.spawn(serve(listener, shared.clone()));
            Self { shared, kubeconfig, _server: server }
        })
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// Lets `rule` decide on each request from now on, one at a time. It may block.
    pub fn intercept(&self, rule: impl FnMut(&Call) -> Verdict + Send + 'static) {
        *self.shared.rule.lock() = Box::new(rule);
    }

    /// From now on, drops each watch event whose JSON `drops` picks.
    pub fn drop_events(&self, drops: impl Fn(&str) -> bool + Send + 'static) {
        *self.shared.drops_event.lock() = Box::new(drops);
    }

    /// Makes every open connection go silent for ever, without closing it. New connections work.
    pub fn forget_connections(&self) {
        self.shared.silence.send_replace(());
    }

    pub fn open_watches(&self) -> usize {
        self.shared.expiry.receiver_count()
    }

    /// Ends every open watch with "too old resource version", which makes its client list again.
    #[track_caller]
    pub fn expire_watches(&self) {
        super::eventually("an open watch", || self.open_watches() > 0);
        self.end_open_watches();
    }

    /// As [`Self::expire_watches`], without waiting for a watch to be open.
    pub fn end_open_watches(&self) {
        self.shared.expiry.send_replace(());
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        stream.set_nodelay(true).unwrap();
        let (shared, mut silence) = (shared.clone(), shared.silence.subscribe());
        let service = hyper::service::service_fn(move |request| forward(request, shared.clone()));
        let stream = hyper_util::rt::TokioIo::new(stream);
        connections.spawn(async move {
            let mut connection =
                std::pin::pin!(hyper::server::conn::http1::Builder::new().serve_connection(stream, service));
            tokio::select! { biased; _ = silence.changed() => std::future::pending().await, _ = &mut connection => {} }
        });
    }
}

async fn forward(request: Request<Incoming>, shared: Arc<Shared>) -> Result<Response<Body>, Failure> {
    let (mut head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let call =
        Call { method: head.method.clone(), uri: head.uri.to_string(), body: String::from_utf8_lossy(&body).into() };
    // A rule may make requests of its own. Those need the runtime's workers, so no worker runs a rule or waits for one.
    let judge = shared.clone();
    let (verdict, call) = tokio::task::spawn_blocking(move || (judge.rule.lock()(&call), call)).await?;
    if let Verdict::Refuse(code) = verdict {
        let body = Full::from(status(code, "", "refused by the test's proxy").to_string());
        let response = Response::builder().status(code).header("content-type", "application/json");
        return Ok(response.body(body.map_err(Failure::from).boxed_unsync())?);
    }
    match verdict {
        Verdict::Hang => std::future::pending().await,
        Verdict::ListAt(version) => {
            let kept: Vec<_> = call.uri.split('&').filter(|part| !part.starts_with("resourceVersion")).collect();
            head.uri = format!("{}&resourceVersion={version}&resourceVersionMatch=Exact", kept.join("&")).parse()?;
        }
        _ => {}
    }
    let response = shared.upstream.send(Request::from_parts(head, body.into())).await?;
    let response = response.map(|body| body.map_err(Failure::from).boxed_unsync());
    match verdict {
        Verdict::LoseReply => Err("the reply is lost".into()),
        Verdict::WithholdReply => std::future::pending().await,
        Verdict::FailDiscovery(group) => with_stale_group(response, group).await,
        _ if call.is_watch() && response.status().is_success() => {
            Ok(response.map(|events| until_expired(events, shared)))
        }
        _ => Ok(response),
    }
}

async fn with_stale_group(response: Response<Body>, name: &str) -> Result<Response<Body>, Failure> {
    let (mut head, body) = response.into_parts();
    let mut groups: Value = serde_json::from_slice(&body.collect().await?.to_bytes())?;
    let group = groups["items"].as_array_mut().into_iter().flatten().find(|group| group["metadata"]["name"] == name);
    for version in group.and_then(|group| group["versions"].as_array_mut()).into_iter().flatten() {
        *version = json!({"version": version["version"], "freshness": "Stale"});
    }
    head.headers.remove(http::header::CONTENT_LENGTH);
    Ok(Response::from_parts(head, Full::from(groups.to_string()).map_err(Failure::from).boxed_unsync()))
}

/// Passes on whole events, one to a line, so that the error that ends the watch never lands inside one.
fn until_expired(events: Body, shared: Arc<Shared>) -> Body {
    let expiry = shared.expiry.subscribe();
    let lines = futures::stream::unfold(Some((events, expiry, BytesMut::new())), |state| async move {
        let (mut events, mut expiry, mut pending) = state?;
        loop {
            if let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
                let lines = pending.split_to(end + 1).freeze();
                return Some((Ok(Frame::data(lines)), Some((events, expiry, pending))));
            }
            tokio::select! {
                frame = events.frame() => match frame? {
                    Ok(frame) => pending.extend_from_slice(&frame.into_data().unwrap_or_default()),
                    Err(error) => return Some((Err(error), None)),
                },
                _ = expiry.changed() => {
                    let event = json!({"type": "ERROR", "object": status(410, "Expired", "too old resource version")});
                    return Some((Ok(Frame::data(format!("{event}\n").into())), None));
                }
            }
        }
    });
    let is_dropped = move |line: &Bytes| shared.drops_event.lock()(&String::from_utf8_lossy(line));
    let kept =
        lines.try_filter(move |frame: &Frame<Bytes>| std::future::ready(!frame.data_ref().is_some_and(&is_dropped)));
    StreamBody::new(kept).boxed_unsync()
}

fn status(code: u16, reason: &str, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure", "code": code, "reason": reason, "message": message})
}
