//! What one process of the operator is made of.

use std::sync::atomic::AtomicBool;

use crate::cluster::Api;
use crate::kinds::Kinds;
use crate::reconcile::{Context, Settings};
use crate::source::{Local, Remote};

pub struct Operator {
    pub context: Context,
    pub kinds: Kinds,
    /// Whether the cluster has the CRD of one of the kinds.
    pub has_crds: AtomicBool,
}

impl Operator {
    pub fn new(settings: Settings, kinds: Kinds, api: Api, local: Local, remote: Remote) -> Self {
        let (served, home) = (kinds.clone(), settings.namespace.clone());
        let releases_of = Box::new(move |resource: &_| served.all_releases_of(resource, &home));
        Self {
            context: Context::new(settings, api, local, remote, releases_of, Box::new(kinds.with_all_built_in())),
            kinds,
            has_crds: AtomicBool::new(false),
        }
    }
}
