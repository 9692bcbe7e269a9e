//! The fields of a `kustomization.yaml`, and which of them name files.

use serde_json::{Map, Value};

use crate::repository::{DocumentReader, Error, Tree, path};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a field's value refers to.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Nothing,
    /// Each item is a file, a folder with a kustomization, or an address.
    Bases,
    /// The value, or each of its items, is a file.
    Files,
    /// As `Files`, but an item may begin with a key and `=`.
    KeyedFiles,
    /// Each item is a file or the text of one.
    FilesOrText,
    /// As `FilesOrText`, or a folder, for objects that configure transformers or generators.
    Plugins,
    /// The value, or each of its items, is a mapping with the fields of [`NESTED`].
    Mappings,
    /// kustomize would run Helm.
    Charts,
}

const TOP: [(&str, Role); 34] = [
    ("apiVersion", Role::Nothing),
    ("bases", Role::Bases),
    ("buildMetadata", Role::Nothing),
    ("commonAnnotations", Role::Nothing),
    ("commonLabels", Role::Nothing),
    ("components", Role::Bases),
    ("configMapGenerator", Role::Mappings),
    ("configurations", Role::Files),
    ("crds", Role::Files),
    ("generatorOptions", Role::Nothing),
    ("generators", Role::Plugins),
    ("helmChartInflationGenerator", Role::Charts),
    ("helmCharts", Role::Charts),
    ("helmGlobals", Role::Nothing),
    ("imageTags", Role::Nothing),
    ("images", Role::Nothing),
    ("kind", Role::Nothing),
    ("labels", Role::Nothing),
    ("metadata", Role::Nothing),
    ("namePrefix", Role::Nothing),
    ("nameSuffix", Role::Nothing),
    ("namespace", Role::Nothing),
    ("openapi", Role::Mappings),
    ("patches", Role::Mappings),
    ("patchesJson6902", Role::Mappings),
    ("patchesStrategicMerge", Role::FilesOrText),
    ("replacements", Role::Mappings),
    ("replicas", Role::Nothing),
    ("resources", Role::Bases),
    ("secretGenerator", Role::Mappings),
    ("sortOptions", Role::Nothing),
    ("transformers", Role::Plugins),
    ("validators", Role::Plugins),
    ("vars", Role::Nothing),
];

/// The fields that name files in a patch, a replacement, a generator, or the configuration of a built-in plugin.
const NESTED: [(&str, Role); 7] = [
    ("env", Role::Files),
    ("envs", Role::Files),
    ("files", Role::KeyedFiles),
    ("path", Role::Files),
    ("paths", Role::FilesOrText),
    ("replacements", Role::Mappings),
    ("targetFilePath", Role::Files),
];

/// Go takes a field's name in any case. It also takes some letters outside ASCII for plain ones, so those are refused.
fn find<'a>(fields: &'a [(&'static str, Role)], name: &str) -> Result<Option<&'a (&'static str, Role)>, String> {
    if !name.is_ascii() {
        return Err(format!("unknown field {name:?}"));
    }
    Ok(fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)))
}

pub(super) fn role_at_top(name: &str) -> Result<Role, String> {
    find(&TOP, name)?.map(|(_, role)| *role).ok_or_else(|| format!("unknown field {name:?}"))
}

pub(super) fn role_when_nested(name: &str) -> Result<Role, String> {
    Ok(find(&NESTED, name)?.map_or(Role::Nothing, |(_, role)| *role))
}

/// The kustomization file of a folder, if it has one.
pub fn file_in(tree: &Tree, folder: &str) -> Result<Option<String>, Error> {
    let mut found = None;
    for file in FILE_NAMES.map(|name| path::child(folder, name)) {
        if tree.find(&file)?.is_some_and(|entry| !entry.is_folder) && found.replace(file).is_some() {
            return Err(Error::in_file(folder, "it has several kustomization files"));
        }
    }
    Ok(found)
}

#[derive(Clone)]
pub struct Kustomization {
    pub(super) file: String,
    /// The known fields have their usual spelling.
    pub fields: Map<String, Value>,
}

impl Kustomization {
    /// None if the folder has none.
    pub fn read(tree: &Tree, folder: &str) -> Result<Option<Self>, Error> {
        let Some(file) = file_in(tree, folder)? else { return Ok(None) };
        let documents =
            DocumentReader::default().objects(&tree.read(&file)?).map_err(|why| Error::in_file(&file, why))?;
        let fields = match documents.into_iter().next() {
            Some(Value::Object(fields)) => fields,
            Some(_) => return Err(Error::in_file(&file, "it is no mapping")),
            None => Map::new(),
        };
        let respell = |(name, value): (String, Value)| match find(&TOP, &name) {
            Ok(Some((usual, _))) => ((*usual).into(), value),
            _ => (name, value),
        };
        Ok(Some(Self { file, fields: fields.into_iter().map(respell).collect() }))
    }

    /// One that `folder` doesn't have, for these of its files and folders.
    pub fn of_resources(folder: &str, resources: Vec<String>) -> Self {
        Self {
            file: path::child(folder, FILE_NAMES[0]),
            fields: Map::from_iter([("resources".into(), resources.into())]),
        }
    }

    pub fn folder(&self) -> &str {
        path::parent(&self.file)
    }

    pub fn is_component(&self) -> bool {
        self.fields.get("kind").is_some_and(|kind| kind == "Component")
    }

    pub fn drop_unknown_fields(&mut self) {
        self.fields.retain(|name, _| role_at_top(name).is_ok());
    }

    /// Edits the items of a field, which is made a list if it is none.
    pub fn edit_list(&mut self, name: &str, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut items = match self.fields.remove(name) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        edit(&mut items);
        self.fields.insert(name.into(), items.into());
    }
}
