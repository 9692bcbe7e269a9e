//! Lets only the user's own browser in, and keeps the page from running or loading anything but its own files.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::app::App;

const HEADERS: [(HeaderName, &str); 6] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; \
        base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    // With `no-referrer`, a browser would send no origin with a form either.
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&app, &request) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn refusal(app: &App, request: &Request) -> Option<&'static str> {
    let text_of = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text_of(header::HOST).unwrap_or_default();
    // A web site can have its own name lead to loopback, and its requests then carry that name.
    if host != app.address.to_string() && host != format!("localhost:{}", app.address.port()) {
        return Some("The page answers only under the address that `evenkeel ui` printed.\n");
    }
    let is_own_origin = text_of(header::ORIGIN).map(|origin| origin.strip_prefix("http://") == Some(host));
    if !is_own_origin.unwrap_or(matches!(*request.method(), Method::GET | Method::HEAD)) {
        return Some("The request doesn't come from the page itself.\n");
    }
    let has_token = app.links.is_token_in(request.uri().query().unwrap_or_default());
    (!has_token).then_some("The address lacks its token. Open the whole address that `evenkeel ui` printed.\n")
}
