//! A namespace that a release needs, and that may not exist yet.

use serde_json::json;

use super::Scope;
use crate::cluster::{ApiError, Kind};
use crate::failure::{Failure, Reason};

/// The failure for a namespace that doesn't exist. The release is woken when it does.
pub fn missing(scope: &Scope, name: &str) -> Failure {
    scope.listen(&Kind::namespace(), "", name);
    Failure::new(Reason::NamespaceNotFound, format!("the namespace {name} doesn't exist"))
}

/// Creates the target namespace, unless it exists.
pub async fn create_target(scope: &Scope) -> Result<(), ApiError> {
    let name = &scope.target_namespace;
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}});
    match scope.api.create(&Kind::namespace().collection(""), &namespace).await {
        Err(error) if !error.is_conflict() => Err(error),
        _ => Ok(()),
    }
}
