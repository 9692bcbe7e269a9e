//! Takes out of a change what only follows the chart's version, so that a reviewer sees the rest.

use serde_json::Value;

use crate::manifest::ObjectKey;

const VERSION_LABELS: [&str; 3] = ["helm.sh/chart", "chart", "app.kubernetes.io/version"];

/// What is folded away in the changes of one upgrade to another version of its chart.
pub struct Folding {
    checksums: bool,
}

impl Folding {
    /// A checksum follows the version unless some ConfigMap or Secret changes in another way too.
    pub fn of<'a>(mut differing: impl Iterator<Item = (&'a ObjectKey, Option<&'a Value>, Option<&'a Value>)>) -> Self {
        let labels_only = Self { checksums: false };
        let only_follows = |(old, new): (&Value, &Value)| labels_only.apply(old, new) == *new;
        let checksums = differing.all(|(key, old, new)| {
            !(key.is_secret() || key.is("", "ConfigMap")) || old.zip(new).is_some_and(only_follows)
        });
        Self { checksums }
    }

    /// `old`, with the values that follow the version as `new` has them.
    pub fn apply(&self, old: &Value, new: &Value) -> Value {
        let mut folded = old.clone();
        let mut open = vec![(&mut folded, new)];
        while let Some((old, new)) = open.pop() {
            match (old, new) {
                (Value::Object(fields), _) => {
                    for (name, value) in fields {
                        if name == "metadata" {
                            self.fold_metadata(value, &new[name]);
                        } else {
                            open.push((value, &new[name]));
                        }
                    }
                }
                (Value::Array(old), Value::Array(new)) => open.extend(old.iter_mut().zip(new)),
                _ => {}
            }
        }
        folded
    }

    fn fold_metadata(&self, old: &mut Value, new: &Value) {
        for place in ["labels", "annotations"] {
            for (name, value) in old.get_mut(place).and_then(Value::as_object_mut).into_iter().flatten() {
                let is_checksum = place == "annotations" && name.contains("checksum");
                let follows = VERSION_LABELS.contains(&name.as_str()) || self.checksums && is_checksum;
                if let Some(new) = new[place].get(name).filter(|_| follows) {
                    *value = new.clone();
                }
            }
        }
    }
}
