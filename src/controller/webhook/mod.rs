//! The admission webhook. Every replica serves it, and none needs the Lease for it.

mod authority;
mod registration;
mod review;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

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

use super::site::Site;
use crate::cluster::watch::Task;
use review::Ruling;

/// A review holds a resource twice, and the server takes 3 MiB for one.
const LARGEST_REVIEW: usize = 8 << 20;
/// The API server waits this long.
const PATIENCE: Duration = Duration::from_secs(10);
const REVIEWS_AT_ONCE: usize = 4;

pub struct Webhook {
    pub listener: TcpListener,
    /// How the API server reaches it, if not through our Service.
    pub url: Option<Url>,
}

impl Webhook {
    /// Serves until the task is dropped. The replica isn't ready before there is a certificate.
    pub fn start(self, site: Arc<Site>) -> Task {
        site.awaits_certificate.store(true, Ordering::Relaxed);
        Task::spawn(self.serve(site))
    }

    async fn serve(self, site: Arc<Site>) {
        let (publish, mut tls) = watch::channel(None);
        let turns = Arc::new(Semaphore::new(REVIEWS_AT_ONCE));
        let accept = async {
            loop {
                let stream = super::http::accept(&self.listener).await;
                let Some(config) = tls.wait_for(Option::is_some).await.ok().and_then(|config| config.clone()) else {
                    return;
                };
                let (site, turns) = (site.clone(), turns.clone());
                tokio::spawn(async move {
                    if let Ok(Ok(stream)) =
                        tokio::time::timeout(PATIENCE, TlsAcceptor::from(config).accept(stream)).await
                    {
                        let service = service_fn(|request| answer(site.clone(), turns.clone(), request));
                        let connection = http1::Builder::new()
                            .timer(TokioTimer::new())
                            .serve_connection(TokioIo::new(stream), service);
                        // A caller that hangs up has its own time-out.
                        let _ = connection.await;
                    }
                });
            }
        };
        tokio::join!(accept, registration::maintain(&site, self.url.as_ref(), &publish));
    }
}

async fn answer(
    site: Arc<Site>,
    turns: Arc<Semaphore>,
    request: Request<Incoming>,
) -> Result<Response<String>, Infallible> {
    let body = tokio::time::timeout(PATIENCE, Limited::new(request.into_body(), LARGEST_REVIEW).collect()).await;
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
        let reviewing = tokio::spawn(async move { (review::review(&site, &request).await, turn).0 });
        reviewing.await.ok()
    };
    let too_slow = || Ruling::Allow(vec!["the chart couldn't be checked in time".into()]);
    let verdict = match tokio::time::timeout(PATIENCE * 4 / 5, ruling).await.ok().flatten().unwrap_or_else(too_slow) {
        Ruling::Allow(warnings) => json!({"uid": uid, "allowed": true, "warnings": warnings}),
        Ruling::Deny(message) => json!({"uid": uid, "allowed": false, "status": {"code": 400, "message": message}}),
    };
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": verdict});
    let mut response = Response::new(review.to_string());
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    Ok(response)
}
