//! Puts placeholders where SOPS has encrypted a value. Nothing is ever decrypted.

use std::sync::LazyLock;

use base64::prelude::*;
use regex::Regex;
use serde_json::Value;

use super::placeholder;
use crate::manifest::{ObjectKey, decode_base64, digest};
use crate::yaml;

const MARK: &str = "ENC[AES256_GCM,";
/// The field in which SOPS keeps its keys and its checksum.
const METADATA: &str = "sops";

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static CIPHERTEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"ENC\[AES256_GCM,[^\]]*\]").unwrap());

/// Returns a digest of the ciphertexts that `object` had. None if it had none.
pub(super) fn put_placeholders(object: &mut Value) -> Option<String> {
    let mut found = Vec::new();
    if ObjectKey::of(object).is_secret() {
        for value in
            object.get_mut("data").and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut())
        {
            in_encoded(value, &mut found);
        }
    }
    in_document(object, &mut found);
    (!found.is_empty()).then(|| digest(&found))
}

/// Either the base64 has been encrypted, or it holds a file that has.
fn in_encoded(value: &mut Value, found: &mut Vec<String>) {
    let Some(encoded) = value.as_str() else { return };
    let decoded = decode_base64(encoded).and_then(|bytes| String::from_utf8(bytes).ok());
    let text = decoded.as_deref().unwrap_or(encoded);
    if text.contains(MARK) {
        *value = BASE64_STANDARD.encode(in_text(text, found)).into();
    }
}

fn in_document(document: &mut Value, found: &mut Vec<String>) {
    if document[METADATA]["mac"].is_string() {
        document.as_object_mut().map(|fields| fields.remove(METADATA));
    }
    in_value(document, found);
}

fn in_value(value: &mut Value, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(|inner| in_value(inner, found)),
        Value::Array(items) => items.iter_mut().for_each(|inner| in_value(inner, found)),
        Value::String(text) if text.contains(MARK) => {
            let in_place = in_text(text, found);
            *value = match text.rsplit_once(",type:").map(|(_, end)| end).filter(|_| text.starts_with(MARK)) {
                Some("int]" | "float]") => 1.into(),
                Some("bool]") => false.into(),
                _ => in_place.into(),
            };
        }
        _ => {}
    }
}

/// A text may be one ciphertext, or a whole encrypted file. SOPS leaves the keys of a YAML file readable.
fn in_text(text: &str, found: &mut Vec<String>) -> String {
    if let Ok([file]) = yaml::read_objects(text).as_deref_mut()
        && file[METADATA]["mac"].is_string()
    {
        in_document(file, found);
        // A file of any other format is encrypted as the one value of `data`.
        let is_whole = file.as_object().is_some_and(|fields| fields.len() == 1) && file["data"].is_string();
        return if is_whole { placeholder::of_ciphertext(text) } else { yaml::write(file).unwrap_or_default() };
    }
    let replace = |captures: &regex::Captures| {
        found.push(captures[0].into());
        placeholder::of_ciphertext(&captures[0])
    };
    CIPHERTEXT.replace_all(text, replace).into()
}
