//! The admission webhook. Every replica serves it, and none needs the Lease for it.

mod authority;
mod registration;
mod review;

pub use registration::{WEBHOOK_NAME, configurations};

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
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

pub struct Webhook {
    pub listener: TcpListener,
    /// How the API server reaches it, if not through our Service.
    pub url: Option<Url>,
}

impl Webhook {
    /// Serves until the task is dropped. `awaits_certificate` is set until there is a certificate.
    pub fn start(self, operator: Arc<Operator>, awaits_certificate: Arc<AtomicBool>) -> Task {
        awaits_certificate.store(true, Ordering::Relaxed);
        Task::spawn(self.serve(operator, awaits_certificate))
    }

    async fn serve(self, operator: Arc<Operator>, awaits_certificate: Arc<AtomicBool>) {
        let (publish, mut tls) = watch::channel(None);
        let turns = Arc::new(FairSemaphore::new(REVIEWS_AT_ONCE, REVIEWS_OF_ONE_NAMESPACE));
        let serving = async {
            loop {
                let stream = accept(&self.listener).await;
                let Some(config) = tls.wait_for(Option::is_some).await.ok().and_then(|config| config.clone()) else {
                    return;
                };
                let (operator, turns) = (operator.clone(), turns.clone());
                tokio::spawn(async move {
                    if let Ok(Ok(stream)) =
                        tokio::time::timeout(TIMEOUT, TlsAcceptor::from(config).accept(stream)).await
                    {
                        let service = service_fn(|request| answer(operator.clone(), turns.clone(), request));
                        let connection = http1::Builder::new()
                            .timer(TokioTimer::new())
                            .serve_connection(TokioIo::new(stream), service);
                        // An error here means that the caller has hung up, and there is nobody to report it to.
                        let _ = connection.await;
                    }
                });
            }
        };
        let serve_with = |config| {
            publish.send_replace(Some(Arc::new(config)));
            awaits_certificate.store(false, Ordering::Relaxed);
        };
        tokio::join!(serving, registration::maintain(&operator, self.url.as_ref(), &serve_with));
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
async fn answer(
    operator: Arc<Operator>,
    turns: Arc<FairSemaphore>,
    request: Request<Incoming>,
) -> Result<Response<String>, Infallible> {
    // Whose request this is can't be known before it has been read.
    let (deadline, for_body) = (tokio::time::Instant::now() + TIMEOUT * 4 / 5, Arena::open(""));
    let reading = read_body(Limited::new(request.into_body(), LARGEST_REVIEW), &for_body);
    let body = tokio::time::timeout_at(deadline, reading).await.ok().flatten().unwrap_or_default();
    let body = crate::yaml::skippable_json(&body);
    let Ok(AdmissionReview { request }) = serde_json::from_slice(&body) else {
        let mut response = Response::new("expected an AdmissionReview\n".into());
        *response.status_mut() = StatusCode::BAD_REQUEST;
        return Ok(response);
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
    Ok(response)
}
