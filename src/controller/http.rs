//! `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::{Response, StatusCode, header};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::encoding::prometheus_text;
use tokio::net::{TcpListener, TcpStream};

use super::site::Site;

pub async fn serve(listener: TcpListener, site: Arc<Site>, is_ready: Arc<AtomicBool>) {
    loop {
        let stream = accept(&listener).await;
        let (site, is_ready) = (site.clone(), is_ready.clone());
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(answer(
                request.uri().path(),
                &site,
                is_ready.load(Ordering::Relaxed),
            )))
        });
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

/// The next connection. An error, such as a lack of file descriptors, is waited out.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

/// A standby is ready too, and an outage of the API server is no reason to restart.
fn answer(path: &str, site: &Site, is_ready: bool) -> Response<String> {
    let (status, form, body) = match path {
        "/readyz" if !is_ready => {
            (StatusCode::SERVICE_UNAVAILABLE, "text/plain", "waiting for the API server to serve our CRDs\n".into())
        }
        "/readyz" if site.awaits_certificate.load(Ordering::Relaxed) => {
            (StatusCode::SERVICE_UNAVAILABLE, "text/plain", "waiting for the webhook's certificate\n".into())
        }
        "/healthz" | "/readyz" => (StatusCode::OK, "text/plain", "ok\n".into()),
        "/metrics" => {
            site.metrics.leader.set(site.fence.is_open().into());
            (StatusCode::OK, prometheus_text::CONTENT_TYPE, site.metrics.text())
        }
        _ => (StatusCode::NOT_FOUND, "text/plain", "not found\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(form));
    response
}
