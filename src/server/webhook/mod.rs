//! The admission webhook. Every replica serves it, and none needs the Lease for it.

mod authority;
mod registration;
mod review;

pub use registration::{WEBHOOK_NAME, configurations};

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use url::Url;

use self::registration::TIMEOUT;
use self::review::Ruling;
use super::listener::accept;
use crate::cluster::json;
use crate::cluster::watch::Task;
use crate::memory::Arena;
use crate::runtime::{FairSemaphore, Operator};

/// A review holds the old and the new resource, and the API server accepts up to 3 MiB for each.
const LARGEST_REVIEW: usize = 8 << 20;
const REVIEWS_AT_ONCE: usize = 16;
const REVIEWS_OF_ONE_NAMESPACE: usize = 4;
/// A review holds the resource, its typed spec and its values side by side.
const COPIES_OF_RESOURCE: usize = 3;
/// A Pod gets SIGTERM while its Service still leads to it. The webhook fails open, so a review that found nobody there
/// would admit its resource unchecked. Every node has this long to learn that the Pod is ending.
const DRAIN_PERIOD: Duration = Duration::from_secs(5);

pub struct Webhook {
    pub listener: TcpListener,
    /// How the API server reaches it, if not through our Service.
    pub url: Option<Url>,
}

/// How near the webhook is to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Serving,
    /// Each answer ends its connection. The API server would otherwise keep using it after the Pod has left the Service.
    Draining,
    /// Idle connections are closed, and the others once their review is answered.
    Closing,
}

/// A webhook that serves until it is drained or dropped.
pub struct RunningWebhook {
    registration: Task,
    accepting: Task,
    /// Every open connection holds a receiver.
    phase: watch::Sender<Phase>,
}

impl Webhook {
    /// `awaits_certificate` is set until there is a certificate.
    pub fn start(self, operator: Arc<Operator>, awaits_certificate: Arc<AtomicBool>) -> RunningWebhook {
        let Self { listener, url } = self;
        awaits_certificate.store(true, Ordering::Relaxed);
        let (publish, tls) = watch::channel(None);
        let phase = watch::Sender::new(Phase::Serving);
        let turns = Arc::new(FairSemaphore::new(REVIEWS_AT_ONCE, REVIEWS_OF_ONE_NAMESPACE));
        let server = Server { operator: operator.clone(), turns, phase: phase.subscribe() };
        let registration = Task::spawn(async move {
            let serve_with = |config| {
                publish.send_replace(Some(Arc::new(config)));
                awaits_certificate.store(false, Ordering::Relaxed);
            };
            registration::maintain(&operator, url.as_ref(), &serve_with).await;
        });
        RunningWebhook { registration, accepting: Task::spawn(server.accept_all(listener, tls)), phase }
    }
}

impl RunningWebhook {
    /// Serves for [`DRAIN_PERIOD`] more, and then finishes the reviews that are under way.
    pub async fn drain(self) {
        tracing::info!("draining the webhook");
        drop(self.registration);
        self.phase.send_replace(Phase::Draining);
        tokio::time::sleep(DRAIN_PERIOD).await;
        drop(self.accepting);
        self.phase.send_replace(Phase::Closing);
        // The API server has given up on any review that takes longer.
        let _ = tokio::time::timeout(TIMEOUT, self.phase.closed()).await;
    }
}

#[derive(Clone)]
struct Server {
    operator: Arc<Operator>,
    turns: Arc<FairSemaphore>,
    phase: watch::Receiver<Phase>,
}

impl Server {
    async fn accept_all(self, listener: TcpListener, mut tls: watch::Receiver<Option<Arc<ServerConfig>>>) {
        loop {
            let stream = accept(&listener).await;
            let Some(config) = tls.wait_for(Option::is_some).await.ok().and_then(|config| config.clone()) else {
                return;
            };
            tokio::spawn(self.clone().serve(stream, config));
        }
    }

    async fn serve(self, stream: TcpStream, config: Arc<ServerConfig>) {
        let Ok(Ok(stream)) = tokio::time::timeout(TIMEOUT, TlsAcceptor::from(config).accept(stream)).await else {
            return;
        };
        let mut phase = self.phase.clone();
        let service = service_fn(move |request| self.clone().respond(request));
        let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service);
        let mut connection = std::pin::pin!(connection);
        // A connection's error means that the caller has hung up, and there is nobody to report it to.
        tokio::select! {
            _ = connection.as_mut() => return,
            _ = phase.wait_for(|phase| *phase == Phase::Closing) => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }

    async fn respond(self, request: Request<Incoming>) -> Result<Response<String>, Infallible> {
        let mut response = answer(self.operator, self.turns, request).await;
        if *self.phase.borrow() != Phase::Serving {
            response.headers_mut().insert(header::CONNECTION, header::HeaderValue::from_static("close"));
        }
        Ok(response)
    }
}

/// The parts of an AdmissionReview that are used. The resources stay text until the review has its turn.
#[derive(Deserialize)]
struct AdmissionReview<'a> {
    #[serde(borrow)]
    request: AdmissionRequest<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionRequest<'a> {
    uid: String,
    #[serde(default)]
    namespace: String,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    old_object: Option<&'a RawValue>,
}

async fn read_body(mut body: Limited<Incoming>, arena: &Arena) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        let data = frame.ok()?.into_data().unwrap_or_default();
        arena.hold(2 * data.len()).await.ok()?;
        bytes.extend_from_slice(&data);
    }
    Some(bytes)
}

async fn rule_on(operator: &Operator, turns: &FairSemaphore, request: &AdmissionRequest<'_>) -> Option<Ruling> {
    let _turn = turns.acquire(&request.namespace).await;
    let texts = [request.object, request.old_object].map(|raw| raw.map_or("null", RawValue::get).as_bytes());
    Arena::current().hold(COPIES_OF_RESOURCE * texts.map(json::weight).iter().sum::<usize>()).await.ok()?;
    let [resource, old] = texts.map(json::read_object);
    Some(review::review(operator, &resource, &old).await)
}

/// Every wait in here has a deadline, at which the review ends and its render is stopped.
async fn answer(operator: Arc<Operator>, turns: Arc<FairSemaphore>, request: Request<Incoming>) -> Response<String> {
    // Whose request this is can't be known before it has been read.
    let (deadline, for_body) = (tokio::time::Instant::now() + TIMEOUT * 4 / 5, Arena::open(""));
    let reading = read_body(Limited::new(request.into_body(), LARGEST_REVIEW), &for_body);
    let body = tokio::time::timeout_at(deadline, reading).await.ok().flatten().unwrap_or_default();
    let body = crate::yaml::skippable_json(&body);
    let Ok(AdmissionReview { request }) = serde_json::from_slice(&body) else {
        let mut response = Response::new("expected an AdmissionReview\n".into());
        *response.status_mut() = StatusCode::BAD_REQUEST;
        return response;
    };
    let (uid, ruling) = (&request.uid, Arena::open(&request.namespace).run(rule_on(&operator, &turns, &request)));
    let too_slow = || Ruling::Allow(vec!["the chart couldn't be checked in time".into()]);
    let verdict = match tokio::time::timeout_at(deadline, ruling).await.ok().flatten().unwrap_or_else(too_slow) {
        Ruling::Allow(warnings) => json!({"uid": uid, "allowed": true, "warnings": warnings}),
        Ruling::Deny(message) => json!({"uid": uid, "allowed": false, "status": {"code": 400, "message": message}}),
    };
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": verdict});
    let mut response = Response::new(review.to_string());
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    response
}
