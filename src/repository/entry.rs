//! Reads the file or the folder that a command is given.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::kustomize::{Kustomization, Kustomize};
use super::{Contents, Document, DocumentReader, Entry, Error, Gap, Tree, path};
use crate::blocking::{cores, off_thread};

const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

/// Runs work that reads a tree or runs a program.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    off_thread(work).await.map_err(|failure| Error::Program(failure.message))
}

impl Contents {
    /// Adds the objects of a file that has been read. Other documents, such as a JSON patch, are passed over.
    pub fn add_file(&mut self, file: &str, bytes: &[u8], reader: &mut DocumentReader) -> Result<(), Error> {
        let objects = reader.objects(bytes).map_err(|why| Error::in_file(file, why))?;
        let objects = objects.into_iter().filter(|object| object["kind"].is_string());
        self.documents.extend(objects.map(|object| Document::new(object, file.into())));
        Ok(())
    }

    /// Adds the objects of a file, or of all below a folder. Each folder that has a kustomization is built.
    pub async fn add_entry(
        &mut self,
        tree: &Tree,
        entry: &Entry,
        kustomize: &Arc<Kustomize>,
        reader: &mut DocumentReader,
    ) -> Result<(), Error> {
        let Listing { files, kustomizations } = list(tree, entry)?;
        for file in files {
            self.add_file(&file, &tree.read(&file)?, reader)?;
        }
        let build = |kustomization: Kustomization| {
            let (tree, kustomize) = (tree.clone(), kustomize.clone());
            let below = path::below(&entry.path, kustomization.folder()).unwrap_or_default();
            let subject = format!("the folder {}", path::shown(below));
            blocking(move || (subject, kustomize.build(&tree, kustomization)))
        };
        for built in stream::iter(kustomizations).map(build).buffered(cores()).collect::<Vec<_>>().await {
            let (subject, build) = built?;
            let omission = build.omission();
            match (build.documents, &omission) {
                (Ok(documents), _) => self.documents.extend(documents),
                // A patch may be for an object of a base that is left out.
                (Err(Error::Files(_)), Some(_)) => {}
                (Err(error), _) => return Err(error),
            }
            self.gaps.extend(omission.map(|why| Gap::not_followed(subject, why, build.digest)));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Listing {
    files: Vec<String>,
    kustomizations: Vec<Kustomization>,
}

/// A chart's templates are no YAML, so charts are passed over. So are hidden names, links to folders, and components.
fn list(tree: &Tree, entry: &Entry) -> Result<Listing, Error> {
    let mut listing = Listing::default();
    if !entry.is_folder {
        listing.files.push(entry.path.clone());
        return Ok(listing);
    }
    if let Some(kustomization) = Kustomization::read(tree, &entry.path)? {
        listing.kustomizations.push(kustomization);
        return Ok(listing);
    }
    let is_manifest = |name: &str| EXTENSIONS.iter().any(|extension| name.ends_with(extension));
    tree.walk(&entry.path, is_manifest, |name, found| {
        if path::name(name).starts_with('.') {
            return Ok(false);
        }
        if !found.is_folder {
            listing.files.push(found.path.clone());
            return Ok(false);
        }
        if let Some(kustomization) = Kustomization::read(tree, &found.path)? {
            listing.kustomizations.extend((!kustomization.is_component()).then_some(kustomization));
            return Ok(false);
        }
        Ok(tree.find(&path::child(&found.path, "Chart.yaml"))?.is_none())
    })?;
    Ok(listing)
}
