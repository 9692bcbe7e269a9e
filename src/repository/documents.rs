//! The objects in a file, as kubectl reads them.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::{manifest, yaml};

/// The bytes that all files of one reader may have together. Links can make a small folder name one file many times.
const MOST_BYTES: usize = 256 << 20;

/// Reads files under one set of limits, which many small files could otherwise get round.
#[derive(Default)]
pub struct DocumentReader {
    yaml: yaml::Reader,
    length: usize,
}

impl DocumentReader {
    /// The file is YAML or a series of JSON values, in UTF-8 or in UTF-16 with its mark. Lists are opened.
    pub fn objects(&mut self, bytes: &[u8]) -> Result<Vec<Value>, String> {
        self.length += bytes.len();
        if self.length > MOST_BYTES {
            return Err(format!("the files together are larger than the limit of {} MiB", MOST_BYTES >> 20));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            return Err("it is neither UTF-8 nor UTF-16 text".into());
        }
        let documents = match json_values(&text) {
            Some(values) => {
                values.iter().map(|it| yaml::read_json(it.get().as_bytes()).map_err(|it| it.to_string())).collect()
            }
            None => self.yaml.objects(&text).map_err(|error| error.to_string()),
        };
        Ok(manifest::flatten(documents?))
    }
}

/// None unless the whole text is JSON.
fn json_values(text: &str) -> Option<Vec<&RawValue>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_kubectl_reads_is_read() {
        let yaml = "--- # one\r\nkind: A\r\n...\r\n---\r\nkind: List\r\nitems: [{kind: B}]\r\n";
        let utf16 = Vec::from_iter(format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes));
        for file in
            [yaml.as_bytes(), &utf16, b"\xef\xbb\xbf{\n\t\"kind\": \"A\"}{\"kind\": \"B\"}", b"{kind: A}\n---\nkind: B"]
        {
            assert_eq!(DocumentReader::default().objects(file), Ok(vec![json!({"kind": "A"}), json!({"kind": "B"})]));
        }
    }
}
