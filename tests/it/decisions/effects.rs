//! What a plan or a diff says will happen to a release, and what the audit log says has happened, in the same terms.
//!
//! Objects are named as `Kind/name`. A chart whose effects are compared has [`HOOK_MARK`] in the name of each hook.

use std::collections::BTreeSet;

use crate::support::*;

const HOOK_MARK: &str = "hook-";

/// The kinds of which the charts here have objects.
const KINDS: [&str; 7] = [
    "ConfigMap",
    "CustomResourceDefinition",
    "DaemonSet",
    "Deployment",
    "MutatingWebhookConfiguration",
    "PersistentVolumeClaim",
    "Service",
];

/// The API groups of the resources that drive releases, and of their sources.
const DRIVING_GROUPS: [&str; 4] =
    ["evenkeel.dev", "helm.toolkit.fluxcd.io", "source.toolkit.fluxcd.io", "sailoperator.io"];

pub type Names = BTreeSet<String>;

pub fn names<const N: usize>(list: [&str; N]) -> Names {
    list.into_iter().map(String::from).collect()
}

/// The entries of a list of text, which may be absent.
pub fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|entry| entry.as_str().unwrap().to_owned()).collect()
}

pub fn has_warning(shown: &Value, part: &str) -> bool {
    texts(&shown["warnings"]).iter().any(|warning| warning.contains(part))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shown {
    pub added: Names,
    pub changed: Names,
    pub removed: Names,
    pub recreates: Names,
    pub leaves: Names,
    pub restarts: Names,
    pub hooks: Vec<String>,
    /// Releases as `namespace/name`, without their cluster.
    pub uninstalls: Names,
}

impl Shown {
    /// Reads a plan, or one release of `diff -o json`.
    pub fn of(shown: &Value) -> Self {
        let set = |field: &str| Names::from_iter(texts(&shown[field]));
        let without_cluster = |release: &String| release.split(" in the cluster ").next().unwrap().to_owned();
        let mut this = Self {
            recreates: set("recreates"),
            leaves: set("leaves"),
            restarts: set("restarts"),
            hooks: texts(&shown["hooks"]),
            uninstalls: set("uninstalls").iter().map(without_cluster).collect(),
            ..Self::default()
        };
        for change in shown["changes"].as_array().into_iter().flatten() {
            let object = format!("{}/{}", change["kind"].as_str().unwrap(), change["name"].as_str().unwrap());
            // Only `diff` shows how the text of a hook changes, and that says nothing about whether the hook runs.
            if object.contains(HOOK_MARK) {
                continue;
            }
            match change["change"].as_str().unwrap().to_lowercase().as_str() {
                "added" => this.added.insert(object),
                "changed" => this.changed.insert(object),
                "removed" => this.removed.insert(object),
                other => panic!("{object} is said to be {other}"),
            };
        }
        this
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Done {
    /// The numbers of the records that were created.
    pub revisions: Vec<u64>,
    /// The objects that came into being.
    pub created: Names,
    /// The objects that were created, updated or patched.
    pub written: Names,
    pub deleted: Names,
    /// The namespaces of `written` and of `deleted`.
    pub written_in: Names,
    pub deleted_in: Names,
    pub hooks: Vec<String>,
    /// The releases that have lost their records, as `namespace/name`.
    pub uninstalls: Names,
}

impl Done {
    pub fn of(requests: &[Request]) -> Self {
        let mut this = Self::default();
        for request in requests.iter().filter(|request| request.is_write() && request.code < 300) {
            if let Some(record) = request.name.strip_prefix("sh.helm.release.v1.") {
                this.add_record(request, record);
            } else if !is_bookkeeping(request) {
                this.add_object(request);
            }
        }
        // An upgrade deletes the records that are beyond the history's limit, which is no uninstall.
        if this.revisions.iter().any(|revision| *revision > 1) {
            this.uninstalls.clear();
        }
        this
    }

    fn add_record(&mut self, request: &Request, record: &str) {
        let (release, revision) = record.rsplit_once(".v").unwrap();
        if request.verb == "delete" {
            self.uninstalls.insert(format!("{}/{release}", request.namespace));
        } else if request.code == 201 {
            self.revisions.push(revision.parse().unwrap());
        }
    }

    fn add_object(&mut self, request: &Request) {
        let kind = KINDS.into_iter().find(|kind| format!("{}s", kind.to_lowercase()) == request.resource);
        let object = format!("{}/{}", kind.unwrap_or(&request.resource), request.name);
        let namespace = Some(request.namespace.clone()).filter(|namespace| !namespace.is_empty());
        if object.contains(HOOK_MARK) {
            if request.code == 201 {
                self.hooks.push(object);
            }
        } else if request.verb == "delete" {
            self.deleted.insert(object);
            self.deleted_in.extend(namespace);
        } else {
            if request.code == 201 {
                self.created.insert(object.clone());
            }
            self.written.insert(object);
            self.written_in.extend(namespace);
        }
    }

    pub fn is_nothing(&self) -> bool {
        *self == Self::default()
    }

    /// Asserts that all that was shown has been done, and nothing else.
    #[track_caller]
    pub fn assert_is(&self, shown: &Shown) {
        let both = format!("\nshown: {shown:#?}\ndone: {self:#?}");
        assert_eq!(self.written, &shown.added | &shown.changed, "the objects that were written{both}");
        assert_eq!(self.deleted, &shown.removed | &shown.recreates, "the objects that were deleted{both}");
        // An object that is added may be there already, because an earlier revision has left it.
        assert!(self.created.is_subset(&(&shown.added | &shown.recreates)), "the objects that were created{both}");
        assert_eq!(self.hooks, shown.hooks, "the hooks that ran{both}");
        assert_eq!(self.uninstalls, shown.uninstalls, "the releases that were uninstalled{both}");
    }
}

/// Whether a write is to an Event, a pin or a resource that drives a release.
fn is_bookkeeping(request: &Request) -> bool {
    let is_pin = request.resource == "secrets" && request.name.starts_with("evenkeel.");
    let is_resource = DRIVING_GROUPS.iter().any(|group| request.uri.starts_with(&format!("/apis/{group}/")));
    request.resource == "events" || is_pin || is_resource
}

/// What an operator has done in its own cluster since `mark`, once it is idle.
#[track_caller]
pub fn done_since(operator: &Operator, mark: Mark) -> Done {
    operator.settle();
    Done::of(&operator.writes_since(mark))
}
