//! The admission webhook. Every replica serves it, and none needs the Lease for it.

mod authority;
mod registration;
mod review;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http::{Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio_rustls::TlsAcceptor;
use url::Url;

use self::registration::TIMEOUT;
use self::review::Ruling;
use super::listener::accept;
use crate::cluster::watch::Task;
use crate::runtime::Operator;

/// A review holds a resource twice, and the server takes 3 MiB for one.
const LARGEST_REVIEW: usize = 8 << 20;
const REVIEWS_AT_ONCE: usize = 4;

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
        let turns = Arc::new(Semaphore::new(REVIEWS_AT_ONCE));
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
                        // A caller that hangs up has its own time-out.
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

async fn answer(
    operator: Arc<Operator>,
    turns: Arc<Semaphore>,
    request: Request<Incoming>,
) -> Result<Response<String>, Infallible> {
    let body = tokio::time::timeout(TIMEOUT, Limited::new(request.into_body(), LARGEST_REVIEW).collect()).await;
    let review = body.ok().and_then(Result::ok).and_then(|body| serde_json::from_slice::<Value>(&body.to_bytes()).ok());
    let Some(request) = review.and_then(|mut review| review.get_mut("request").map(Value::take)) else {
        let mut response = Response::new("expected an AdmissionReview\n".into());
        *response.status_mut() = StatusCode::BAD_REQUEST;
        return Ok(response);
    };
    let uid = request["uid"].clone();
    let ruling = async {
        // A render can't be cancelled, so it keeps its turn after the caller has been answered.
        let turn = turns.acquire_owned().await.ok();
        let reviewing = tokio::spawn(async move { (review::review(&operator, &request).await, turn).0 });
        reviewing.await.ok()
    };
    let too_slow = || Ruling::Allow(vec!["the chart couldn't be checked in time".into()]);
    let verdict = match tokio::time::timeout(TIMEOUT * 4 / 5, ruling).await.ok().flatten().unwrap_or_else(too_slow) {
        Ruling::Allow(warnings) => json!({"uid": uid, "allowed": true, "warnings": warnings}),
        Ruling::Deny(message) => json!({"uid": uid, "allowed": false, "status": {"code": 400, "message": message}}),
    };
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": verdict});
    let mut response = Response::new(review.to_string());
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    Ok(response)
}
