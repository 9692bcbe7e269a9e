//! The walk from Kustomization to Kustomization.

use crate::source::DeclaredChart;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde::Deserialize;

use super::applier::{add_metadata, is_applier};
use super::build::{folder_of, kustomization_for};
use super::known::Known;
use super::request::Request;
use super::sources::{self, BOOTSTRAPPED, Sources, Unavailable};
use super::spec::{GROUP, KustomizationSpec, Reference};
use super::variables::{LiveCopies, Variables};
use super::{others, reach};
use crate::blocking::cores;
use crate::manifest::{ObjectKey, digest, text};
use crate::repository::kustomize::Build;
use crate::repository::{Contents, Document, Error, Gap, Hides, blocking, path};

/// A Kustomization may need an object that a later one applies. The walk is then made again, at most this often.
const MOST_WALKS: usize = 5;
const MOST_KUSTOMIZATIONS: usize = 20_000;

/// All that a cluster would get from `entry`, which has the objects of the given files.
///
/// A Kustomization that fails is a gap in the outcome. Only a missing program or a limit fails the whole.
pub async fn follow(request: &Request<'_>, entry: Contents) -> Result<Contents, Error> {
    let (mut known, mut live) = (Known::new(request.namespace), LiveCopies::new());
    entry.documents.iter().for_each(|document| known.add(document));
    let mut contents = Contents::default();
    for _ in 0..MOST_WALKS {
        contents = Walk::run(request, &entry.documents, &mut known, &mut live).await?;
        if !known.take_outdated() {
            break;
        }
    }
    let others = Vec::from_iter(contents.documents.iter().filter_map(|document| others::gap_of(document, request)));
    for unused in request.sources.iter().filter(|source| !source.is_used.get()) {
        contents.warnings.insert(format!("nothing refers to the source {} that --source gives", unused.name));
    }
    contents.gaps.extend(entry.gaps.into_iter().chain(others));
    Ok(contents)
}

/// A Kustomization that is to be built.
struct Step {
    key: ObjectKey,
    document: Document,
    spec: KustomizationSpec,
    /// The source and the path of each Kustomization that leads to this one, and of this one.
    places: Vec<(ObjectKey, Option<String>)>,
}

impl Step {
    fn source(&self) -> ObjectKey {
        self.spec.source_ref.to_source(&self.key.namespace)
    }
}

enum Outcome {
    Built(Build),
    NotFollowed(Unavailable),
    Failed(Error),
}

struct Walk<'a> {
    request: &'a Request<'a>,
    known: &'a mut Known,
    live: &'a mut LiveCopies,
    sources: Sources<'a>,
    /// Each Kustomization that has been taken up, with a digest of its spec.
    seen: BTreeSet<(ObjectKey, String)>,
    dependencies: BTreeMap<ObjectKey, Vec<ObjectKey>>,
    contents: Contents,
}

impl<'a> Walk<'a> {
    async fn run(
        request: &'a Request<'a>,
        entry: &[Document],
        known: &'a mut Known,
        live: &'a mut LiveCopies,
    ) -> Result<Contents, Error> {
        // Another Kustomization may apply one of the entry's with patches.
        let in_entry = entry.iter().filter(|document| is_applier(&document.key()));
        let in_entry = Vec::from_iter(in_entry.filter_map(|document| {
            Some(Document { appliers: Arc::default(), ..known.get(&known.key_of(document))?.clone() })
        }));
        let source_of = |document: &Document| {
            let reference = Reference::deserialize(&document.object["spec"]["sourceRef"]).unwrap_or_default();
            reference.to_source(&known.key_of(document).namespace)
        };
        let builds_entry =
            |it: &&Document| sources::leads_to_entry(request, &source_of(it), text(&it.object["spec"]["path"]), known);
        let own = in_entry.iter().find(builds_entry);
        let home =
            own.map(source_of).or_else(|| in_entry.iter().map(source_of).find(|source| source.name == BOOTSTRAPPED));
        let sources = Sources::new(request, home);
        let (seen, dependencies, contents) = Default::default();
        let mut walk = Self { request, known, live, sources, seen, dependencies, contents };

        // The Kustomization that builds the entry folder says what becomes of the folder's objects.
        walk.descend(Vec::from_iter(own.cloned())).await?;
        if walk.contents.documents.is_empty() && !walk.contents.gaps.iter().any(|gap| gap.is_error) {
            walk.descend(in_entry).await?;
            walk.add_remaining(entry)?;
        }
        walk.check_dependencies();
        walk.find_sources_of_charts();
        Ok(walk.contents)
    }

    /// Builds these Kustomizations and all below them, one level at a time.
    async fn descend(&mut self, top: Vec<Document>) -> Result<(), Error> {
        let mut level = Vec::from_iter(top.into_iter().filter_map(|document| self.step(document, &[])));
        while !level.is_empty() {
            if self.seen.len() > MOST_KUSTOMIZATIONS {
                return Err(Error::Files(format!(
                    "there are more than the limit of {MOST_KUSTOMIZATIONS} Kustomizations"
                )));
            }
            let builds = Vec::from_iter(level.iter().map(|step| self.build(step)));
            let on_built = self.request.on_built;
            let outcomes = stream::iter(builds).buffered(cores()).inspect(|_| on_built()).collect::<Vec<_>>().await;
            let mut next = Vec::new();
            for (step, outcome) in level.iter().zip(outcomes) {
                for document in self.conclude(step, outcome?).await? {
                    self.known.add(&document);
                    if is_applier(&document.key()) {
                        next.extend(self.step(document.clone(), &step.places));
                    }
                    self.contents.documents.push(document);
                }
            }
            level = next;
        }
        Ok(())
    }

    /// None for a Kustomization that needs no build, or can have none.
    fn step(&mut self, document: Document, above: &[(ObjectKey, Option<String>)]) -> Option<Step> {
        let key = self.known.key_of(&document);
        // A Kustomization may apply itself, as the one that bootstrapping makes does.
        if document.appliers.last() == Some(&key) {
            return None;
        }
        let spec = match KustomizationSpec::of(&document.object) {
            Ok(spec) => spec,
            Err(why) => {
                self.add_gap(&key, &document, format!("{}: {why}", document.file), true, "");
                return None;
            }
        };
        let place = (spec.source_ref.to_source(&key.namespace), path::join("", spec.path.trim_start_matches('/')));
        if document.appliers.contains(&key) || above.contains(&place) {
            self.add_cycle("apply", document.appliers.iter().chain([&key]));
            return None;
        }
        let dependencies = spec.depends_on.iter().map(|other| other.to(GROUP, &key.kind, &key.namespace));
        self.dependencies.insert(key.clone(), dependencies.collect());
        let is_new = self.seen.insert((key.clone(), digest(&document.object["spec"])));
        is_new.then(|| Step { key, document, spec, places: [above, &[place]].concat() })
    }

    fn build(&mut self, step: &Step) -> impl Future<Output = Result<Outcome, Error>> + use<> {
        let tree = self.sources.tree(&step.source(), &step.spec.path, self.known);
        let (spec, kustomize) = (step.spec.clone(), self.request.kustomize.clone());
        blocking(move || {
            let tree = match tree {
                Ok(tree) => tree,
                Err(unavailable) => return Outcome::NotFollowed(unavailable),
            };
            let missing = || {
                Error::Files(format!("its path {} doesn't exist; --root and --source say where paths begin", spec.path))
            };
            let folder = folder_of(&tree, &spec.path).and_then(|folder| folder.ok_or_else(missing));
            match folder.and_then(|folder| kustomization_for(&tree, &folder, &spec)) {
                Ok(top) if spec.kube_config.is_some() => {
                    let why = "it applies its objects in another cluster".into();
                    Outcome::NotFollowed(Unavailable { why, digest: kustomize.digest(&tree, top) })
                }
                Ok(top) => Outcome::Built(kustomize.build(&tree, top)),
                Err(error) => Outcome::Failed(error),
            }
        })
    }

    /// The objects that a Kustomization applies. Whatever is missing from them becomes a gap.
    async fn conclude(&mut self, step: &Step, outcome: Outcome) -> Result<Vec<Document>, Error> {
        let has_files = !matches!(outcome, Outcome::NotFollowed(_)) || step.spec.kube_config.is_some();
        let (why, is_error, digest) = match outcome {
            Outcome::NotFollowed(Unavailable { why, digest }) => (why, false, digest),
            Outcome::Failed(error) => (error.to_string(), true, String::new()),
            Outcome::Built(build) => {
                let omission = build.omission();
                let finished = match build.documents {
                    Ok(documents) => self.after_build(step, documents).await,
                    Err(Error::Files(why)) => Err(why),
                    Err(missing) => return Err(missing),
                };
                match (finished, omission) {
                    (Ok(documents), omission) => {
                        let digest = digest(&(&step.document.object, build.digest));
                        let gap = omission.map(|why| Gap::not_followed(step.key.title(), why, digest));
                        self.contents.gaps.extend(gap.map(|gap| Gap { hides: Hides::SomeOf(step.key.clone()), ..gap }));
                        return Ok(documents);
                    }
                    // A patch may be for an object of a base that is left out.
                    (Err(_), Some(omission)) => (omission, false, build.digest),
                    (Err(why), None) => (why, true, build.digest),
                }
            }
        };
        // What the Kustomization would have applied may lead to further files.
        let further = if has_files { reach::digest(&step.document.object, self.request) } else { String::new() };
        self.add_gap(&step.key, &step.document, why, is_error, &(digest + &further));
        Ok(Vec::new())
    }

    async fn after_build(&mut self, step: &Step, mut documents: Vec<Document>) -> Result<Vec<Document>, String> {
        if let Some(post_build) = &step.spec.post_build {
            let variables =
                Variables::read(post_build, &step.key.namespace, self.request, self.known, self.live).await?;
            documents.iter_mut().try_for_each(|document| variables.substitute(document, &mut self.contents))?;
        }
        let appliers: Arc<[_]> = step.document.appliers.iter().chain([&step.key]).cloned().collect();
        for document in &mut documents {
            add_metadata(Arc::make_mut(&mut document.object), &step.key, &step.spec);
            document.appliers = appliers.clone();
        }
        Ok(documents)
    }

    fn add_gap(&mut self, key: &ObjectKey, document: &Document, why: String, is_error: bool, of_files: &str) {
        let digest = digest(&(&document.object, of_files));
        self.contents.gaps.push(Gap { subject: key.title(), why, is_error, hides: Hides::AllOf(key.clone()), digest });
    }

    fn add_cycle<'k>(&mut self, verb: &str, members: impl Iterator<Item = &'k ObjectKey>) {
        let members = Vec::from_iter(members.map(|key| format!("{}/{}", key.namespace, key.name))).join(" -> ");
        self.contents
            .cycle
            .get_or_insert(format!("there is a cycle of Kustomizations that {verb} each other: {members}"));
    }

    /// Adds the entry's objects, except for those that a Kustomization applies too.
    fn add_remaining(&mut self, entry: &[Document]) -> Result<(), Error> {
        let applied = BTreeSet::from_iter(self.contents.documents.iter().map(|document| self.known.key_of(document)));
        let variables = Variables::only_given(self.request.variables);
        let mut remaining =
            Vec::from_iter(entry.iter().filter(|it| !applied.contains(&self.known.key_of(it))).cloned());
        for document in remaining.iter_mut().filter(|document| !is_applier(&document.key())) {
            if let Some(variables) = &variables {
                variables.substitute(document, &mut self.contents).map_err(Error::Files)?;
            }
        }
        self.contents.documents.splice(..0, remaining);
        Ok(())
    }

    /// Takes away whatever depends on nothing that is left. What remains then leads into a cycle.
    fn check_dependencies(&mut self) {
        let mut left = std::mem::take(&mut self.dependencies);
        loop {
            let is_free =
                |(_, needed): &(&ObjectKey, &Vec<ObjectKey>)| !needed.iter().any(|key| left.contains_key(key));
            let free = Vec::from_iter(left.iter().filter(is_free).map(|(key, _)| key.clone()));
            if free.is_empty() {
                break;
            }
            free.iter().for_each(|key| drop(left.remove(key)));
        }
        let (mut way, mut next) = (Vec::new(), left.keys().next());
        while let Some(key) = next {
            if let Some(start) = way.iter().position(|earlier| *earlier == key) {
                return self.add_cycle("depend on", way[start..].iter().copied().chain([key]));
            }
            way.push(key);
            next = left[key].iter().find(|needed| left.contains_key(needed));
        }
    }

    fn find_sources_of_charts(&mut self) {
        for document in &self.contents.documents {
            let (key, spec) = (self.known.key_of(document), &document.object["spec"]);
            let chart = if key.kind == "HelmChart" { spec } else { &spec["chart"]["spec"] };
            let named = Reference::deserialize(chart.get("sourceRef").unwrap_or(&spec["chartRef"])).unwrap_or_default();
            let source = named.to_source(&key.namespace);
            if DeclaredChart::has_files(&source) || self.request.sources.iter().any(|given| given.name.names(&source)) {
                let tree = self.sources.tree(&source, text(&chart["chart"]), self.known);
                self.contents.sources.extend(tree.ok().map(|tree| (source, tree)));
            }
        }
    }
}
