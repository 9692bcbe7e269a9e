//! Which schema an object from a file is checked against.

use std::collections::HashMap;

use serde_json::Value;

use super::schema::Schema;
use super::{Kinds, flux};
use crate::manifest::{ObjectKey, split_api_version, text};

/// The schemas of the built-in kinds and of their sources. Each is compiled when it is first needed.
pub struct Schemas<'a> {
    built_in: Kinds,
    /// The CRDs that come with the objects.
    crds: Vec<&'a Value>,
    /// By API version and kind. There is none for an object that isn't checked.
    compiled: HashMap<(String, String), Result<Option<Schema>, String>>,
}

impl<'a> Schemas<'a> {
    pub fn new(crds: Vec<&'a Value>) -> Self {
        Self { built_in: Kinds::all_built_in(), crds, compiled: HashMap::new() }
    }

    /// Makes an object read as it would once the API server has stored it. The error is what the server would refuse.
    pub fn admit(&mut self, object: &mut Value) -> Result<(), String> {
        let kind = (text(&object["apiVersion"]).to_owned(), text(&object["kind"]).to_owned());
        if !self.compiled.contains_key(&kind) {
            self.compiled.insert(kind.clone(), self.compile(object));
        }
        let Some(schema) = self.compiled[&kind].as_ref().map_err(String::clone)? else { return Ok(()) };
        schema.drop_nulls(object);
        schema.check(object)?;
        let spec = &object["spec"];
        if !spec["chartRef"].is_null() && !spec["chart"].is_null() {
            return Err("spec: give either chart or chartRef".into());
        }
        Ok(())
    }

    fn compile(&self, object: &Value) -> Result<Option<Schema>, String> {
        let (key, (_, version)) = (ObjectKey::of(object), split_api_version(text(&object["apiVersion"])));
        if let Some(make) = self.built_in.of(object).and_then(|kind| kind.descriptor().crd) {
            return Schema::in_crd(&make().map_err(|error| error.to_string())?, version).map(Some);
        }
        let given =
            self.crds.iter().find(|crd| crd["spec"]["group"] == key.group && crd["spec"]["names"]["kind"] == key.kind);
        if flux::has_own_schema(&key) || flux::repository::is_applier(&key) {
            return given
                .map(|crd| Schema::in_crd(crd, version))
                .or_else(|| flux::own_schema(&key).map(Schema::new))
                .transpose();
        }
        // A kind that is misspelt would otherwise pass for some other object.
        let in_group = self.built_in.iter().map(|kind| kind.descriptor());
        let in_group = in_group.filter(|kind| split_api_version(&kind.api_version).0 == key.group && given.is_none());
        match Vec::from_iter(in_group.map(|kind| kind.name.as_str())).join(", ") {
            kinds if kinds.is_empty() => Ok(None),
            kinds => Err(format!("kind: {} has no kind {}, only {kinds}", key.group, key.kind)),
        }
    }
}
