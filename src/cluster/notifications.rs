//! Posting an Event to a receiver outside the API server.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use crate::source::install_tls_provider;

const TRY_TIME: Duration = Duration::from_secs(5);
const PAUSES: [Duration; 4] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(15)];

/// Further Events are dropped while this many wait for a receiver.
static UNDER_WAY: Semaphore = Semaphore::const_new(512);

/// Returns at once, so that a slow receiver holds up no release. Only silence and a server's error are tried again.
pub fn post(address: Url, body: Value) {
    let Ok(permit) = UNDER_WAY.try_acquire() else { return tracing::warn!("too many Events wait to be posted") };
    tokio::spawn(async move {
        let _permit = permit;
        install_tls_provider();
        let builder = reqwest::Client::builder().timeout(TRY_TIME).redirect(reqwest::redirect::Policy::none());
        let builder = if address.scheme() == "http" { builder.tls_certs_only([]).no_proxy() } else { builder };
        let Ok(client) = builder.build() else { return tracing::warn!("TLS for --events-addr can't be set up") };
        for pause in PAUSES {
            tokio::time::sleep(pause).await;
            let request =
                client.post(address.clone()).header("content-type", "application/json").body(body.to_string());
            if request.send().await.is_ok_and(|answer| !answer.status().is_server_error()) {
                return;
            }
        }
        tracing::warn!("an Event could not be posted to --events-addr");
    });
}
