//! A chart as Helm stores it in a release's record. Subcharts are never stored.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Chart, Error, File, Metadata, numbers};
use crate::yaml::Map;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Whole,
    /// Without templates, files and schema, for a record that would be too large. No command of Helm needs them.
    WithoutFiles,
}

impl Chart {
    /// Loads the `chart` field of a record. A chart that is loaded so, stored again and loaded again keeps its digest.
    pub fn from_record(recorded: &Value) -> Result<Self, Error> {
        let fields = |name: &str| recorded[name].as_object().cloned().unwrap_or_default();
        let as_json = |name: &str, content: Value| File { name: name.into(), data: content.to_string().into() };
        let decoded = |name: &str, data: &Value| {
            let data = STANDARD.decode(data.as_str().unwrap_or_default());
            let data = data.map_err(|_| Error::Invalid(format!("the record's copy of {name} is damaged")))?;
            Ok::<_, Error>(File { name: name.into(), data: data.into() })
        };
        let mut files = vec![
            as_json("Chart.yaml", json!(Metadata::from_fields(&fields("metadata"))?)),
            as_json("values.yaml", numbers::as_read_from_file(fields("values")).into()),
        ];
        for file in ["templates", "files"].iter().filter_map(|list| recorded[list].as_array()).flatten() {
            files.push(decoded(file["name"].as_str().unwrap_or_default(), &file["data"])?);
        }
        if recorded["schema"].is_string() {
            files.push(decoded("values.schema.json", &recorded["schema"])?);
        }
        Self::from_files(files)
    }

    /// The `chart` field of a record. `defaults` are those that the render gave.
    pub fn to_record(&self, defaults: &Map, contents: Contents) -> Value {
        let whole = contents == Contents::Whole;
        let stored = |files: &[File]| -> Value {
            files
                .iter()
                .filter(|_| whole)
                .map(|file| json!({"name": file.name, "data": STANDARD.encode(&file.data)}))
                .collect()
        };
        json!({
            "metadata": self.metadata,
            "lock": self.lock,
            "templates": stored(&self.templates),
            "values": defaults,
            "schema": self.schema.as_ref().filter(|_| whole).map(|schema| STANDARD.encode(&schema.text)),
            "files": stored(&self.files),
        })
    }
}
