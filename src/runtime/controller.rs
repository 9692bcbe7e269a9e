//! One term of leadership: a worker for each resource, and the changes that concern them all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;

use super::Operator;
use super::kind_leases::HeldLeases;
use super::queue::{Priority, Queue, Work};
use super::resource::named_operator;
use super::served::{label_selector, shard_selector};
use super::worker::{Shared, Worker};
use crate::api::Owner;
use crate::cluster::watch::{self, Event, Start, Task};
use crate::cluster::{Catalog, Selection};
use crate::kinds::ResourceKind;
use crate::manifest::{has_finalizer, is_being_deleted};
use crate::reconcile::Settings;

struct RunningWorker {
    uid: Value,
    queue: Arc<Queue>,
    _task: Task,
}

/// Dropping it ends every worker.
struct Controller {
    shared: Arc<Shared>,
    leases: Arc<HeldLeases>,
    workers: Mutex<HashMap<Owner, RunningWorker>>,
}

/// Runs until dropped. `charts_changed` is notified when a chart on disk changes.
pub async fn lead(
    operator: Arc<Operator>,
    leases: Arc<HeldLeases>,
    charts_changed: &Notify,
    catalogs: &mut tokio::sync::watch::Receiver<Arc<Catalog>>,
) {
    let controller = Arc::new(Controller {
        shared: Arc::new(Shared::new(operator.clone())),
        leases: leases.clone(),
        workers: Mutex::default(),
    });
    let mut watches: HashMap<Selection, Task> = HashMap::new();
    loop {
        let catalog = catalogs.borrow_and_update().clone();
        let mut running = std::mem::take(&mut watches);
        for kind in operator.kinds.iter().filter(|kind| leases.may_serve(kind)) {
            for selection in selections(&operator.context.settings, &**kind, &catalog) {
                let watch =
                    running.remove(&selection).unwrap_or_else(|| controller.watch(kind.clone(), selection.clone()));
                watches.insert(selection, watch);
            }
        }
        running.into_keys().for_each(|gone| controller.stop_workers(&gone, &HashSet::new()));
        // A repair finds out without a request whether the change of capabilities concerns its release.
        let (work, cause) = tokio::select! {
            _ = catalogs.changed() => (Work::Repair, "the cluster's capabilities changed"),
            () = leases.changed.notified() => continue,
            () = charts_changed.notified() => (Work::Pass, "the charts folder changed"),
        };
        controller.workers.lock().values().for_each(|worker| worker.queue.add(work, Priority::Background, cause));
    }
}

/// The resources of a kind that this process serves, as one selection for each watch.
fn selections(settings: &Settings, kind: &(dyn ResourceKind + 'static), catalog: &Catalog) -> Vec<Selection> {
    let Some(served) = kind.served_as(catalog) else { return Vec::new() };
    // Under another controller's Lease, a selector names a shard, and the next shard takes the finalizer over. A resource
    // that leaves any other selector may have nobody else to let it go, so it stays in sight.
    let labels = match kind.descriptor().lease {
        Some(_) => label_selector(settings, kind),
        None => shard_selector(settings),
    };
    let watched = &settings.watch_namespaces;
    let namespaces = if served.namespaced && !watched.is_empty() { watched.as_slice() } else { &[String::new()] };
    namespaces.iter().map(|namespace| Selection::new(served.clone(), namespace).labelled(&labels)).collect()
}

impl Controller {
    fn watch(self: &Arc<Self>, kind: Arc<dyn ResourceKind>, selection: Selection) -> Task {
        let (controller, selected, mut listed) = (Arc::downgrade(self), selection.clone(), HashSet::new());
        let mut listing = None;
        watch::spawn(&self.shared.operator.context.cluster.api, selection, Start::WithList, move |event| {
            let Some(controller) = controller.upgrade() else { return };
            match event {
                Event::Listing => listed.clear(),
                Event::Listed(resource) if !controller.serves(&*kind, &resource) => {}
                Event::Listed(resource) => {
                    listing.get_or_insert_with(|| controller.shared.operator.context.holders.begin_listing());
                    listed.insert(Owner::of(&resource));
                    controller.deliver(&kind, resource, true);
                }
                Event::Synced => {
                    controller.stop_workers(&selected, &std::mem::take(&mut listed));
                    listing.take();
                }
                Event::Changed(resource) if controller.serves(&*kind, &resource) => {
                    controller.deliver(&kind, resource, false)
                }
                Event::Changed(resource) | Event::Deleted(resource) => {
                    controller.workers.lock().remove(&Owner::of(&resource));
                    controller.forget(&*kind, Owner::of(&resource));
                }
                Event::Reconnected => {}
            }
        })
    }

    /// A resource that the kind no longer selects is served only to remove our finalizer, once it is deleted.
    fn serves(&self, kind: &(dyn ResourceKind + 'static), resource: &Value) -> bool {
        let own_namespace = &self.shared.operator.context.settings.namespace;
        let is_ours = has_finalizer(resource, kind.descriptor().finalizer)
            && named_operator(resource).is_none_or(|namespace| namespace == own_namespace.as_str());
        kind.selects(resource) || is_ours && is_being_deleted(resource)
    }

    fn deliver(&self, kind: &Arc<dyn ResourceKind>, resource: Value, from_list: bool) {
        let held = kind.descriptor().status_format.held_objects(&resource);
        self.shared.operator.context.holders.note(Owner::of(&resource), &held);
        let (owner, uid, mut workers) =
            (Owner::of(&resource), resource["metadata"]["uid"].clone(), self.workers.lock());
        if let Some(worker) = workers.get(&owner).filter(|worker| worker.uid == uid) {
            return worker.queue.offer(resource, from_list);
        }
        workers.remove(&owner);
        let queue = Arc::new(Queue::default());
        queue.offer(resource, from_list);
        let worker = Box::new(Worker::new(self.shared.clone(), kind.clone(), uid.clone(), queue.clone()));
        let working = worker.run(owner.clone());
        let task = match self.leases.fence(kind) {
            Some(fence) => {
                let working = Box::pin(working);
                Task::spawn(async move { fence.pause_while_closed(working).await })
            }
            None => Task::spawn(working),
        };
        workers.insert(owner, RunningWorker { uid, queue, _task: task });
    }

    /// Ends the workers of a selection's resources, but for those that were `listed`. Their releases stay.
    fn stop_workers(&self, selection: &Selection, listed: &HashSet<Owner>) {
        let Selection { kind, namespace, .. } = selection;
        let is_selected = |owner: &Owner| {
            owner.group == kind.group
                && owner.kind == kind.name
                && (namespace.is_empty() || owner.namespace == *namespace)
        };
        for (owner, _) in self.workers.lock().extract_if(|owner, _| is_selected(owner) && !listed.contains(owner)) {
            for kind in self.shared.operator.kinds.iter().filter(|kind| kind.is_kind_of(&owner)) {
                self.forget(&**kind, owner.clone());
            }
        }
    }

    fn forget(&self, kind: &dyn ResourceKind, owner: Owner) {
        if let Some(metrics) = &kind.descriptor().metrics {
            metrics.forget(&owner);
        }
        self.shared.operator.context.holders.note(owner, &[]);
    }
}
