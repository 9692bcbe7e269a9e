//! Reading resources, and the objects that come with them, from files, folders and standard input.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::output::Failure;
use crate::api::Owner;
use crate::kinds::{DesiredState, Order, Surroundings};
use crate::runtime::{Operator, Planned, if_applied};
use crate::{failure, manifest, yaml};

/// The bytes that all files of one command may have together. Links can make a small folder name one file many times.
const MOST_BYTES: usize = 256 << 20;
/// These paths stand for what the shell has opened already, as for `<(command)`, so opening them never waits.
const STREAMS: [&str; 4] = ["/dev/fd", "/proc/self/fd", "/dev/stdin", "/dev/null"];

#[derive(clap::Args)]
pub struct FileArgs {
    /// A file or a folder of resources, or - for standard input. ConfigMaps and Secrets in it serve as references
    #[arg(short = 'f', long = "filename", value_name = "FILE", required = true)]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none [default: the kubeconfig's, or with no cluster `default`]
    #[arg(short = 'n', value_name = "NAME")]
    pub resource_namespace: Option<String>,
}

/// The objects in some files, each with its file.
pub fn read(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Value)>, Failure> {
    let (mut files, mut objects) = (Vec::new(), Vec::new());
    for path in paths {
        match path.is_dir() {
            true => find_manifests(path, &mut files).map_err(|error| format!("{}: {error}", path.display()))?,
            false => files.push(path.clone()),
        }
    }
    let mut reader = FileReader::default();
    for file in files {
        let found = reader.objects(&file).map_err(|error| format!("{}: {error}", file.display()))?;
        objects.extend(found.into_iter().filter(|object| object["kind"].is_string()).map(|it| (file.clone(), it)));
    }
    Ok(objects)
}

/// A chart's templates are no YAML, so charts are passed over. So are hidden folders, and links to folders.
fn find_manifests(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut entries = std::fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            if !path.join("Chart.yaml").exists() {
                find_manifests(&path, files)?;
            }
        } else if path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|it| extension == *it)) {
            files.push(path);
        }
    }
    Ok(())
}

/// Reads files under one set of limits, which many small files could otherwise get round.
#[derive(Default)]
struct FileReader {
    yaml: yaml::Reader,
    length: usize,
}

impl FileReader {
    fn objects(&mut self, file: &Path) -> Result<Vec<Value>, Failure> {
        let mut bytes = Vec::new();
        self.length += open(file)?.take(yaml::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if self.length > MOST_BYTES {
            return Err(format!("the files together are larger than the limit of {} MiB", MOST_BYTES >> 20).into());
        }
        Ok(manifest::flatten(self.yaml.objects(yaml::decode(&bytes)?)?))
    }
}

/// Refuses a named pipe or a device, because opening or reading one may never end.
fn open(file: &Path) -> Result<Box<dyn Read>, Failure> {
    if file == "-" {
        return Ok(Box::new(std::io::stdin()));
    }
    if !STREAMS.iter().any(|stream| file.starts_with(stream)) && !std::fs::metadata(file)?.is_file() {
        return Err("it is not a regular file; send a stream to -f - instead".into());
    }
    Ok(Box::new(std::fs::File::open(file)?))
}

/// Gives each object its namespace. Returns the resources of the served kinds, and makes the rest the operator's given
/// objects.
pub async fn sort_out(
    operator: &mut Operator,
    objects: Vec<(PathBuf, Value)>,
    namespace: &str,
) -> Result<Vec<Value>, Failure> {
    let (catalog, mut resources, mut seen) = (operator.context.cluster.catalog().await?, Vec::new(), HashMap::new());
    for (file, mut object) in objects {
        let (owner, kind) = (Owner::of(&object), operator.kinds.of(&object));
        if owner.name.is_empty() {
            kind.map_or(Ok(()), |_| Err(format!("{}: a {} has no metadata.name", file.display(), owner.kind)))?;
            continue;
        }
        kind.iter().for_each(|kind| kind.drop_nulls(&mut object));
        let served = catalog.preferred(&owner.group, &owner.kind).map(|served| served.namespaced);
        let is_namespaced =
            served.or(kind.map(|kind| kind.descriptor().is_namespaced)).unwrap_or(owner.kind != "Namespace");
        if !is_namespaced || owner.namespace.is_empty() {
            object["metadata"]["namespace"] = if is_namespaced { namespace } else { "" }.into();
        }
        if !kind.is_some_and(|kind| kind.selects(&object)) {
            operator.context.given.push(object);
        } else if let Some(other) = seen.insert(Owner::of(&object), file.clone()) {
            let (one, other) = (file.display(), other.display());
            return Err(
                format!("{owner} is in both {other} and {one}; for overlays, pipe `kustomize build` to -f -").into()
            );
        } else {
            let made_first = desired(operator, &object).map(|desired| desired.children_in(Order::BeforeReleases));
            operator.context.given.extend(made_first.unwrap_or_default().into_iter().map(|child| child.object));
            resources.push(object);
        }
    }
    Ok(resources)
}

pub fn none_found(operator: &Operator) -> Failure {
    let kinds: Vec<_> = operator.kinds.iter().map(|kind| kind.descriptor().name.as_str()).collect();
    format!("found no {}; --kinds and --watches-file say which kinds count", kinds.join(" or ")).into()
}

/// What a resource from a file would ask for, once it is applied.
pub fn desired(operator: &Operator, resource: &Value) -> Result<DesiredState, String> {
    let kind = operator.kinds.of(resource).ok_or("its kind isn't served")?;
    let surroundings = Surroundings::new(&operator.context.settings.namespace, &[]);
    kind.checked(resource, &surroundings).map_err(|failure| failure.message)
}

/// As [`desired`], for a resource that no API server has checked.
pub fn checked_and_desired(operator: &Operator, resource: &Value) -> Result<DesiredState, String> {
    let desired = desired(operator, resource)?;
    operator.kinds.of(resource).map_or(Ok(()), |kind| kind.check_schema(resource)).map(|()| desired)
}

/// What resources that no API server has checked would ask for, once they are all applied.
pub async fn plan_offline(
    operator: &Operator,
    resources: Vec<Value>,
    earlier: &[Planned],
) -> Result<Vec<Planned>, Failure> {
    let refusal = |resource: &Value| Some((Owner::of(resource), checked_and_desired(operator, resource).err()?));
    let mut refusals: HashMap<_, _> = resources.iter().filter_map(refusal).collect();
    let mut all = if_applied(operator, resources, earlier).await?;
    for planned in &mut all {
        if let Some(refusal) = refusals.remove(&Owner::of(&planned.resource)) {
            planned.releases = Err(failure::Failure::new(failure::Reason::InvalidSpec, refusal));
        }
    }
    Ok(all)
}
