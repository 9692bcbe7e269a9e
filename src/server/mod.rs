//! What the operator serves over HTTP: health, metrics and the admission webhook.

mod health;
mod listener;
mod webhook;

pub use health::serve_health;
pub use listener::listen;
pub use webhook::{WEBHOOK_NAME, Webhook, configurations as webhook_configurations};
