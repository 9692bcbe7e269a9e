//! `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::encoding::prometheus_text;
use tokio::net::TcpListener;

use super::listener::accept;
use crate::runtime::Operator;

/// Serves for ever. `awaits_certificate` is set while the webhook has no certificate to serve.
pub async fn serve_health(listener: TcpListener, operator: Arc<Operator>, awaits_certificate: Arc<AtomicBool>) {
    loop {
        let stream = accept(&listener).await;
        let (operator, awaits_certificate) = (operator.clone(), awaits_certificate.clone());
        let service = service_fn(move |request| {
            let answer = answer(request.uri().path(), &operator, awaits_certificate.load(Ordering::Relaxed));
            std::future::ready(Ok::<_, Infallible>(answer))
        });
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

/// A standby is ready too, and an outage of the API server is no reason to restart.
fn answer(path: &str, operator: &Operator, awaits_certificate: bool) -> Response<String> {
    let context = &operator.context;
    let (status, form, body) = match path {
        "/readyz" if !operator.has_crds.load(Ordering::Relaxed) => {
            (StatusCode::SERVICE_UNAVAILABLE, "text/plain", "waiting for the API server to serve our CRDs\n".into())
        }
        "/readyz" if awaits_certificate => {
            (StatusCode::SERVICE_UNAVAILABLE, "text/plain", "waiting for the webhook's certificate\n".into())
        }
        "/healthz" | "/readyz" => (StatusCode::OK, "text/plain", "ok\n".into()),
        "/metrics" => {
            context.metrics.leader.set(context.fence.is_open().into());
            let of_kinds = operator.kinds.iter().filter_map(|kind| kind.descriptor().metrics.as_ref());
            let all = of_kinds.fold(context.metrics.text(), |text, metrics| text + &metrics.text());
            (StatusCode::OK, prometheus_text::CONTENT_TYPE, all)
        }
        _ => (StatusCode::NOT_FOUND, "text/plain", "not found\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(form));
    response
}
