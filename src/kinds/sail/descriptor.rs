//! What the descriptors of all Sail's kinds have in common.

use super::differences;
use crate::kinds::descriptor::Controller;
use std::sync::Arc;

use super::{lease, mesh};
use crate::kinds::descriptor::{Descriptor, MakeCrd};
use crate::status_format::StatusFormat;

pub fn of(name: &str, crd: MakeCrd, status_format: impl StatusFormat + 'static) -> Descriptor {
    Descriptor {
        crd: Some(crd),
        is_namespaced: false,
        controller: Some(Controller { name: "Sail", differences: differences::of }),
        previous_finalizers: &[lease::FINALIZER],
        status_format: Arc::new(status_format),
        ..Descriptor::new(mesh::API_VERSION, name)
    }
}
