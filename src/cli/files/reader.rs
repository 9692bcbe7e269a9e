//! Builds and follows the states of a repository. They share what is built and what is fetched.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::args::FileArgs;
use super::checkout::{Checkout, Input};
use super::sorted::Files;
use crate::cli::output::Failure;
use crate::cli::progress::Progress;
use crate::cluster::Api;
use crate::kinds::gitops::{self, Request};
use crate::manifest::digest;
use crate::repository::kustomize::Kustomize;
use crate::repository::{Contents, DocumentReader, Error, Gap, Ignore, Tree, remote_urls};
use crate::source::Remote;

pub struct Reader<'a> {
    api: Api,
    /// The namespace of objects that name none.
    namespace: String,
    variables: BTreeMap<String, String>,
    kustomize: Arc<Kustomize>,
    remote: Remote,
    progress: &'a Progress,
    built: Cell<usize>,
}

impl<'a> Reader<'a> {
    /// `namespace` is that of objects that name none, unless `-n` is given.
    pub fn new(args: &FileArgs, checkout: &Checkout, api: Api, namespace: &str, progress: &'a Progress) -> Self {
        Self {
            api,
            namespace: args.resource_namespace.as_deref().unwrap_or(namespace).into(),
            variables: args.variables.iter().cloned().collect(),
            kustomize: Arc::new(Kustomize::new(args.kustomize.clone(), args.remote_bases, args.cache.open("builds"))),
            remote: checkout.operator.remote_with(args.cache.open("charts")),
            progress,
            built: Cell::new(0),
        }
    }

    /// With no cluster there is no operator either, so `--namespace` means what it does for kubectl.
    pub fn offline(args: &FileArgs, checkout: &Checkout, progress: &'a Progress) -> Result<Self, Failure> {
        let namespace = checkout.operator.namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or("default");
        Ok(Self::new(args, checkout, Api::offline()?, namespace, progress))
    }

    pub async fn read(&self, checkout: Checkout) -> Result<Files, Failure> {
        let mut operator = checkout.operator.open(self.api.clone(), |_| {})?;
        operator.context.remote = self.remote.clone();
        let given = self.given_in(&checkout).await?;
        let entry = match &checkout.inputs[..] {
            [Input::UnderRoot(path)] => checkout.root.find(path)?.filter(|entry| entry.is_folder),
            _ => None,
        };
        let has_sources = given.documents.iter().any(|document| document.key().group.ends_with(".fluxcd.io"));
        let remotes = if has_sources { remote_urls(&checkout.folder) } else { Vec::new() };
        let on_built = || {
            self.progress.say(format_args!("Kustomizations built: {}", self.built.replace(self.built.get() + 1) + 1))
        };
        let request = Request {
            root: checkout.root,
            entry: entry.map(|entry| entry.path),
            remotes: &remotes,
            sources: checkout.sources,
            variables: &self.variables,
            namespace: &self.namespace,
            kustomize: self.kustomize.clone(),
            cluster: (!self.api.is_offline()).then_some(&operator.context.cluster),
            on_built: &on_built,
        };
        let mut contents = gitops::follow(&request, given).await?;
        if let Some(cycle) = contents.cycle.take().filter(|_| !checkout.is_past) {
            return Err(cycle.into());
        }
        Files::sort(operator, contents, &self.namespace, checkout.copies).await
    }

    /// The objects of the paths that the command is given.
    async fn given_in(&self, checkout: &Checkout) -> Result<Contents, Error> {
        let (mut contents, mut reader) = (Contents::default(), DocumentReader::default());
        contents.gaps.clone_from(&checkout.gaps);
        for input in &checkout.inputs {
            let added = match input {
                Input::Stream { name, content } => contents.add_file(name, content, &mut reader),
                Input::UnderRoot(path) => self.add(&checkout.root, path, &mut contents, &mut reader).await,
                Input::Elsewhere(place) => {
                    self.add(&Tree::of_folder(place.root.clone()), &place.path, &mut contents, &mut reader).await
                }
            };
            match added {
                Err(Error::Files(why)) if checkout.is_past => {
                    let gap = Gap::not_followed("the given files".into(), why.clone(), digest(&why));
                    contents.gaps.push(Gap { is_error: true, ..gap });
                }
                other => other?,
            }
        }
        Ok(contents)
    }

    /// A path that is given is read although it is ignored. What is found below it is not.
    async fn add(
        &self,
        tree: &Tree,
        path: &str,
        contents: &mut Contents,
        reader: &mut DocumentReader,
    ) -> Result<(), Error> {
        let Some(entry) = tree.find(path)? else { return Ok(()) };
        let tree = if entry.is_folder { tree.ignoring(Ignore::default()) } else { tree.clone() };
        contents.add_entry(&tree, &entry, &self.kustomize, reader).await
    }
}
