//! The objects of one state of a repository, as they would be stored, with the operator that would see them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use crate::cli::output::Failure;
use crate::cluster::Catalog;
use crate::kinds::{DesiredState, Order, Schemas, Surroundings};
use crate::manifest::{ObjectKey, text};
use crate::reconcile::Given;
use crate::repository::{Contents, Document, Gap, Hides};
use crate::runtime::{Operator, Planned, if_applied};

pub struct Files {
    /// Its references are read from the files first.
    pub operator: Operator,
    /// A key has several documents if several Kustomizations apply its object. The last one counts.
    pub documents: BTreeMap<ObjectKey, Vec<Document>>,
    /// The objects of the served kinds, in the order in which they were found.
    pub resources: Vec<ObjectKey>,
    /// Why the API server would refuse an object, as far as its schema tells.
    pub refusals: BTreeMap<ObjectKey, String>,
    pub gaps: Vec<Gap>,
    pub warnings: Vec<String>,
    /// The operator reads its charts from here.
    _copies: Option<TempDir>,
}

impl Files {
    /// `namespace` is that of the objects that name none.
    pub(super) async fn sort(
        operator: Operator,
        contents: Contents,
        namespace: &str,
        copies: Option<TempDir>,
    ) -> Result<Self, Failure> {
        let Contents { documents, gaps, warnings, secrets, sources, .. } = contents;
        let catalog = operator.context.cluster.catalog().await?;
        let crds = Vec::from_iter(documents.iter().filter(|it| it.key().is_crd()).map(|it| it.object.clone()));
        let scopes = Scopes::new(&catalog, &crds);
        let mut schemas = Schemas::new(crds.iter().map(Arc::as_ref).collect());
        let (all, resources, refusals) = Default::default();
        let warnings = Vec::from_iter(warnings);
        let mut files = Self { operator, documents: all, resources, refusals, gaps, warnings, _copies: copies };
        for mut document in documents {
            let kind = files.operator.kinds.of(&document.object).map(|kind| kind.descriptor());
            let is_namespaced = kind.map_or_else(|| scopes.is_namespaced(&document), |kind| kind.is_namespaced);
            place(&mut document, is_namespaced.then_some(namespace));
            let key = document.key();
            if key.name.is_empty() && kind.is_some() {
                return Err(format!("{}: a {} has no metadata.name", document.file, key.kind).into());
            }
            files.refusals.remove(&key);
            // A placeholder fits no schema.
            if !key.is_crd() && document.ciphertext.is_none() {
                let admitted = schemas.admit(Arc::make_mut(&mut document.object));
                files.refusals.extend(admitted.err().map(|why| (key.clone(), why)));
            }
            files.add(key, document)?;
        }
        let mut given = files.given();
        given.secrets = secrets;
        given.sources = sources;
        files.operator.context.given = Some(given);
        Ok(files)
    }

    fn add(&mut self, key: ObjectKey, document: Document) -> Result<(), Failure> {
        let is_resource = self.is_resource(&document.object);
        let same = self.documents.entry(key.clone()).or_default();
        match same.last().filter(|_| is_resource) {
            Some(other) => {
                let twice = format!("{} is in both {} and {}", key.title(), other.file, document.file);
                if other.appliers.is_empty() && document.appliers.is_empty() {
                    return Err(format!("{twice}; with overlays, give -f the folder of just one").into());
                }
                self.warnings.push(format!("{twice}, and the second one counts"));
            }
            None if is_resource => self.resources.push(key),
            None => {}
        }
        same.push(document);
        Ok(())
    }

    pub fn is_resource(&self, object: &Value) -> bool {
        self.operator.kinds.of(object).is_some_and(|kind| kind.selects(object))
    }

    /// The objects that are no resources, and those that the resources make before their releases.
    fn given(&self) -> Given {
        let mut given = Given::default();
        for (key, document) in self.all().filter(|(_, document)| !self.is_resource(&document.object)) {
            given.add(key.clone(), document.object.clone(), document.ciphertext.is_some());
        }
        for mut resource in self.resource_objects() {
            // A suspended resource is shown as it is once it is resumed.
            if let Some(suspend) = resource.pointer_mut("/spec/suspend") {
                *suspend = false.into();
            }
            for child in self.desired(&resource).map(|it| it.children_in(Order::BeforeReleases)).unwrap_or_default() {
                given.add(ObjectKey::of(&child.object), Arc::new(child.object), false);
            }
        }
        given
    }

    /// Each key with the document that counts.
    pub fn all(&self) -> impl Iterator<Item = (&ObjectKey, &Document)> {
        self.documents.iter().filter_map(|(key, documents)| Some((key, documents.last()?)))
    }

    pub fn get(&self, key: &ObjectKey) -> Option<&Document> {
        self.documents.get(key)?.last()
    }

    pub fn resource_objects(&self) -> Vec<Value> {
        self.resources.iter().filter_map(|key| self.get(key)).map(|document| (*document.object).clone()).collect()
    }

    /// Whether a gap may hide an object of one of these appliers. A part that `earlier` lacks too can't have taken one over.
    pub fn hides(&self, appliers: &[ObjectKey], earlier: Option<&Self>) -> bool {
        let is_old = |gap: &Gap| {
            earlier.iter().flat_map(|files| &files.gaps).any(|old| old.subject == gap.subject && old.why == gap.why)
        };
        self.gaps.iter().any(|gap| match &gap.hides {
            Hides::Nothing => false,
            Hides::SomeOf(applier) => appliers.contains(applier) && !is_old(gap),
            Hides::AllOf(applier) => appliers.contains(applier),
        })
    }

    /// Whether another state has the same documents for a key.
    pub fn is_same_in(&self, other: &Self, key: &ObjectKey) -> bool {
        let [own, others] = [self, other].map(|files| files.documents.get(key).map_or(&[][..], Vec::as_slice));
        own.len() == others.len() && own.iter().zip(others).all(|(own, other)| own.is_same_as(other))
    }

    /// A message about an object, which begins with its file.
    pub fn in_file(&self, key: &ObjectKey, problem: &str) -> String {
        self.get(key).map_or_else(|| problem.into(), |document| format!("{}: {problem}", document.file))
    }

    /// What a resource would ask for, once it is applied.
    pub fn desired(&self, resource: &Value) -> Result<DesiredState, String> {
        let kind = self.operator.kinds.of(resource).ok_or("its kind isn't served")?;
        let surroundings = Surroundings::new(&self.operator.context.settings.namespace, &[]);
        kind.checked(resource, &surroundings).map_err(|failure| failure.message)
    }

    /// What the resources would ask for once they are all applied, after the `earlier` ones.
    pub async fn plan(&self, earlier: &[Planned]) -> Result<Vec<Planned>, Failure> {
        Ok(if_applied(&self.operator, self.resource_objects(), earlier).await?)
    }

    /// Why the API server or the operator would refuse a resource. The schema speaks first, because it names the field.
    pub fn fault_of(&self, planned: &Planned) -> Option<String> {
        let refusal = self.refusals.get(&ObjectKey::of(&planned.resource));
        refusal.or(planned.releases.as_ref().err().map(|failure| &failure.message)).cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty() && self.gaps.is_empty()
    }

    pub fn none_found(&self) -> String {
        let kinds = Vec::from_iter(self.operator.kinds.iter().map(|kind| kind.descriptor().name.as_str()));
        format!("found no {}; --kinds and --watches-file say which kinds count", kinds.join(" or "))
    }
}

/// Which kinds have a namespace.
struct Scopes<'a> {
    catalog: &'a Catalog,
    /// By the group and the kind of each CRD in the files.
    of_crds: HashMap<(&'a str, &'a str), bool>,
}

impl<'a> Scopes<'a> {
    fn new(catalog: &'a Catalog, crds: &'a [Arc<Value>]) -> Self {
        let scope =
            |spec: &'a Value| ((text(&spec["group"]), text(&spec["names"]["kind"])), spec["scope"] != "Cluster");
        Self { catalog, of_crds: crds.iter().map(|crd| scope(&crd["spec"])).collect() }
    }

    fn is_namespaced(&self, document: &Document) -> bool {
        let key = document.key();
        let served = self.catalog.preferred(&key.group, &key.kind).map(|kind| kind.namespaced);
        // A Kustomization fails on a namespaced object that names no namespace, so such an object most likely needs none.
        let is_referred_to = key.group.is_empty() || key.group.ends_with(".fluxcd.io");
        let guess = !key.namespace.is_empty() || document.appliers.is_empty() || is_referred_to;
        served.or(self.of_crds.get(&(&*key.group, &*key.kind)).copied()).unwrap_or(guess)
    }
}

/// Gives an object the namespace `default` unless it has one. None takes its namespace away.
fn place(document: &mut Document, default: Option<&str>) {
    let key = document.key();
    if key.namespace.is_empty() == default.is_none() {
        return;
    }
    let Some(Value::Object(metadata)) = Arc::make_mut(&mut document.object).get_mut("metadata") else { return };
    match default {
        Some(default) if key.namespace.is_empty() => drop(metadata.insert("namespace".into(), default.into())),
        Some(_) => {}
        None => drop(metadata.remove("namespace")),
    }
}
