//! Reading a release with the rights of the person who runs a command.

use crate::cluster::{Kind, Selection};
use crate::manifest::text;
use crate::reconcile::{Context, Desired};
use crate::storage::{PIN_TYPE, Pins};

/// Has a release, and those that it replaces, read as the caller. Returns the account that the operator would act as.
pub async fn act_as_caller(context: &mut Context, desired: &mut Desired) -> Option<String> {
    context.settings.trusted_namespaces = vec!["*".into()];
    for replaced in &mut desired.replaces {
        replaced.account = None;
    }
    find_pin(context, &Pins::name_for(&desired.replaces.first().unwrap_or(desired).id)).await;
    desired.account.take()
}

/// Takes the operator's namespace from the pin, if there is just one of this name that the user may see.
async fn find_pin(context: &mut Context, name: &str) {
    let everywhere =
        Selection { fields: format!("metadata.name={name},type={PIN_TYPE}"), ..Selection::new(Kind::secret(), "") };
    if let Ok([only]) = context.cluster.api.list(&everywhere.metadata()).await.as_deref() {
        context.settings.namespace = text(&only["metadata"]["namespace"]).into();
    }
}
