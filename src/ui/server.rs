//! Listening, and the routes.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use tokio::net::TcpListener;

use super::app::App;
use super::{actions, events, fleet, guard, plans, release, rollback};
use crate::review::Error;
use crate::session::Session;

pub struct Page {
    listener: TcpListener,
    app: Arc<App>,
}

impl Page {
    /// `address` must be on loopback.
    pub async fn bind(address: SocketAddr, sessions: Vec<Session>, is_read_only: bool) -> Result<Self, Error> {
        let listener =
            TcpListener::bind(address).await.map_err(|error| format!("can't listen on {address}: {error}"))?;
        Ok(Self { app: Arc::new(App::new(listener.local_addr()?, sessions, is_read_only)?), listener })
    }

    /// The address to open, with the token.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.app.address, self.app.links.to("/", &()))
    }

    pub async fn serve(self) -> Result<(), Error> {
        let asset = |media_type: &'static str, content: &'static str| {
            get(async move || ([(CONTENT_TYPE, media_type)], content))
        };
        let routes = Router::new()
            .route("/", get(fleet::show))
            .route("/plans", get(plans::show))
            .route("/release", get(release::show))
            .route("/rollback", get(rollback::show).post(actions::roll_back))
            .route("/approve", post(actions::approve))
            .route("/suspension", post(actions::set_suspension))
            .route("/events", get(events::stream))
            .route("/page.css", asset("text/css; charset=utf-8", include_str!("assets/page.css")))
            .route("/page.js", asset("text/javascript; charset=utf-8", include_str!("assets/page.js")))
            .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
            .layer(axum::middleware::from_fn_with_state(self.app.clone(), guard::check))
            .with_state(self.app);
        Ok(axum::serve(self.listener, routes).await?)
    }
}
