//! What can't be made again is not lost by default, and nothing that a tenant writes harms anyone else.

mod addresses;
mod chain;
mod claims;
mod crd_fields;
mod dependencies;
mod hook_retries;
mod kubeconfigs;
mod operators;
mod remote_answers;
mod remote_releases;
mod versions;
