//! The way to one API server: requests, discovery and watches.

mod api;
mod api_error;
mod catalog;
mod client;
mod connection;
pub mod events;
mod exchange;
mod fence;
pub mod json;
mod kind;
mod kubeconfig;
mod link;
mod notifications;
pub mod operators;
mod pool;
mod readable;
pub mod subscriptions;
mod unknown_fields;
pub mod watch;

pub use api::Api;
pub use api_error::ApiError;
pub use catalog::{Catalog, Discovery};
pub use connection::Cluster;
pub use fence::Fence;
pub use kind::{Kind, Selection};
pub use kubeconfig::{Kubeconfig, read_kubeconfig};
pub use link::{Link, Quota};
