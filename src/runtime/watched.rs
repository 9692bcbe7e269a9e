//! The other objects that a kind says a resource depends on.

use serde_json::Value;

use crate::cluster::Selection;
use crate::cluster::subscriptions::Listener;
use crate::failure::Failure;
use crate::reconcile::Context;

/// The selections that were last read, and the objects in them.
#[derive(Default)]
pub struct Watched {
    pub selections: Vec<Selection>,
    pub objects: Vec<Value>,
}

impl Watched {
    /// Listens for the selections, and reads them as the operator.
    pub async fn read(context: &Context, listener: &Listener, selections: Vec<Selection>) -> Result<Self, Failure> {
        let (api, namespaces, mut objects) = (&context.cluster.api, &context.settings.watch_namespaces, Vec::new());
        for selection in &selections {
            listener.listen_to(selection.clone());
            match api.list(selection).await {
                Ok(found) => objects.extend(found),
                // An operator that is confined to some namespaces goes by what it can see in those.
                Err(error) if error.lacks_right() && selection.namespace.is_empty() && !namespaces.is_empty() => {
                    for namespace in namespaces {
                        let confined = Selection { namespace: namespace.clone(), ..selection.clone() };
                        listener.listen_to(confined.clone());
                        objects.extend(api.list(&confined).await?);
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Self { selections, objects })
    }
}
