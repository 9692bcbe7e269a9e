//! What all releases in one cluster share.

use std::sync::Arc;

use super::{Api, Catalog, Discovery};
use crate::failure::Failure;

#[derive(Clone)]
pub struct Cluster {
    pub api: Api,
    pub discovery: Arc<Discovery>,
}

impl Cluster {
    pub fn new(api: Api) -> Self {
        Self { discovery: Arc::new(Discovery::new(api.clone())), api }
    }

    pub async fn catalog(&self) -> Result<Arc<Catalog>, Failure> {
        Ok(self.discovery.catalog().await?)
    }
}
