//! Which parts of an instance the server would prune under a new schema, and how to amend that schema so that it prunes none.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::compare::OPEN;
use crate::manifest::items;

/// The schema that keeps every value as it is.
static ANYTHING: LazyLock<Value> = LazyLock::new(|| json!({OPEN: true}));

/// The server keeps these fields of an object, and of an embedded one, whatever the schema says.
const ALWAYS_KEPT: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The schema of a map's entries has no name for them, so this stands for any.
const ANY_KEY: &str = "*";

/// What a schema says of one key of an object.
enum Entry<'a> {
    Property(&'a Value),
    /// The object is a map, whose entries have this schema.
    OfMap(&'a Value),
    Unchecked,
    Pruned,
}

impl<'a> Entry<'a> {
    fn of(schema: &'a Value, key: &str) -> Self {
        let (property, of_map) = (&schema["properties"][key], &schema["additionalProperties"]);
        if property.is_object() {
            Self::Property(property)
        } else if of_map.is_object() {
            Self::OfMap(of_map)
        } else if schema[OPEN] == true || *of_map == true {
            Self::Unchecked
        } else {
            Self::Pruned
        }
    }

    fn schema(&self) -> Option<&'a Value> {
        match self {
            Self::Property(schema) | Self::OfMap(schema) => Some(schema),
            Self::Unchecked => Some(&ANYTHING),
            Self::Pruned => None,
        }
    }
}

fn schema_of_items(array: &Value) -> &Value {
    if array["items"].is_object() { &array["items"] } else { &ANYTHING }
}

/// A place in the new schema.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The keys that lead there from the schema's root.
    keys: Vec<String>,
    /// The field that it describes, in words. They come from the schemas, and never from an instance.
    field: String,
}

impl Place {
    fn inner(&self, keys: &[&str], words: &str) -> Self {
        let keys = self.keys.iter().cloned().chain(keys.iter().map(|key| (*key).to_owned()));
        Self { keys: keys.collect(), field: format!("{}{words}", self.field) }
    }

    fn property(&self, name: &str) -> Self {
        self.inner(&["properties", name], &format!(".{name}"))
    }
}

/// A change from one schema to another, with what the new one needs in order to keep the instances that have been shown.
pub struct SchemaChange<'a> {
    old: &'a Value,
    new: &'a Value,
    amendments: BTreeMap<Place, &'a Value>,
}

impl<'a> SchemaChange<'a> {
    pub fn new(old: &'a Value, new: &'a Value) -> Self {
        Self { old, new, amendments: BTreeMap::new() }
    }

    /// Whether any instance at all could lose something.
    pub fn may_prune(&self) -> bool {
        let mut trial = Self::new(self.old, self.new);
        trial.keep_everything();
        !trial.amendments.is_empty()
    }

    pub fn keep(&mut self, instance: &Value) {
        self.keep_value(instance, self.old, self.new, &Place::default());
    }

    /// Keeps whatever an instance could hold.
    pub fn keep_everything(&mut self) {
        self.keep(&fullest(self.old, self.new));
    }

    /// The fields that the new schema is amended for.
    pub fn kept_fields(&self) -> impl Iterator<Item = &str> {
        self.amendments.keys().map(|place| place.field.as_str())
    }

    /// Makes the amendments in a copy of the new schema.
    pub fn amend(&self, schema: &mut Value) {
        for (place, amendment) in &self.amendments {
            let mut part = &mut *schema;
            for key in &place.keys {
                if !part.is_object() {
                    *part = json!({});
                }
                part = &mut part[key];
            }
            *part = (*amendment).clone();
        }
    }

    /// The recursion follows the new schema, so it goes no deeper than that.
    fn keep_value(&mut self, value: &Value, old: &'a Value, new: &'a Value, place: &Place) {
        let needed_type = match value {
            Value::Object(fields) if !fields.is_empty() => "object",
            Value::Array(list) if !list.is_empty() => "array",
            _ => return,
        };
        let takes_any_type = new["type"].is_null() && new[OPEN] == true;
        if new["type"] != needed_type && !takes_any_type {
            self.amendments.insert(place.clone(), old);
            return;
        }
        if new["items"].is_object() {
            let inner = place.inner(&["items"], "[*]");
            for item in items(value) {
                self.keep_value(item, schema_of_items(old), &new["items"], &inner);
            }
        }
        let is_resource = place.keys.is_empty() || new["x-kubernetes-embedded-resource"] == true;
        for (key, field) in value.as_object().into_iter().flatten() {
            if !(is_resource && ALWAYS_KEPT.contains(&key.as_str())) {
                self.keep_entry(key, field, old, new, place);
            }
        }
    }

    fn keep_entry(&mut self, key: &str, value: &Value, old: &'a Value, new: &'a Value, place: &Place) {
        let was = Entry::of(old, key);
        let Some(old) = was.schema() else { return };
        match (Entry::of(new, key), was) {
            (Entry::Property(new), _) => self.keep_value(value, old, new, &place.property(key)),
            (Entry::OfMap(new), _) => self.keep_value(value, old, new, &place.inner(&["additionalProperties"], ".*")),
            (Entry::Unchecked, _) => {}
            (Entry::Pruned, Entry::Property(_)) => _ = self.amendments.insert(place.property(key), old),
            (Entry::Pruned, _) => _ = self.amendments.insert(place.inner(&[OPEN], ".*"), &Value::Bool(true)),
        }
    }
}

/// A value that `old` keeps whole, and that has something at every place where `new` could prune it.
fn fullest(old: &Value, new: &Value) -> Value {
    let is_untyped = old["type"].is_null() && old[OPEN] == true;
    if old["type"] == "array" || is_untyped && new["type"] == "array" {
        let item = if new["items"].is_object() { fullest(schema_of_items(old), &new["items"]) } else { true.into() };
        return json!([item]);
    }
    if old["type"] != "object" && !is_untyped {
        return true.into();
    }
    let declared = [old, new].into_iter().filter_map(|schema| schema["properties"].as_object()).flat_map(Map::keys);
    let keys: BTreeSet<&str> = declared.map(String::as_str).chain([ANY_KEY]).collect();
    let field = |key: &str| {
        let old = Entry::of(old, key).schema()?;
        Some(match Entry::of(new, key) {
            Entry::Property(new) | Entry::OfMap(new) => fullest(old, new),
            Entry::Unchecked | Entry::Pruned => true.into(),
        })
    };
    keys.into_iter().filter_map(|key| Some((key, field(key)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::read_object;

    /// `$OPEN` stands for the key that keeps unknown fields, and `$TEXT` for the schema of a string.
    fn schema(fields: &str) -> Value {
        let fields = fields.replace("$OPEN", &format!("{OPEN}: true")).replace("$TEXT", "{type: string}");
        read_object(&format!("{{type: object, properties: {{{fields}}}}}")).unwrap()
    }

    #[test]
    fn a_schema_gets_back_what_an_instance_holds_and_nothing_else() {
        let list = |fields| format!("a: {{type: array, items: {{type: object, properties: {{{fields}}}}}}}");
        let map =
            |fields| format!("a: {{type: object, additionalProperties: {{type: object, properties: {{{fields}}}}}}}");
        let closed = "a: {type: object, properties: {b: $TEXT}}";
        let reopened = "a: {type: object, properties: {b: $TEXT}, $OPEN}";
        for (old, new, instance, amended, fields) in [
            (
                "a: $TEXT, b: $TEXT, c: $TEXT",
                "d: $TEXT",
                "{a: x, kind: K, metadata: {name: n}}",
                "d: $TEXT, a: $TEXT",
                ".a",
            ),
            ("a: $TEXT, b: $TEXT", "a: $TEXT", "{a: x}", "a: $TEXT", ""),
            (&list("b: $TEXT, c: $TEXT"), &list(""), "{a: [{}, {b: x}]}", &list("b: $TEXT"), ".a[*].b"),
            (&map("b: $TEXT"), &map(""), "{a: {secret: {b: x}}}", &map("b: $TEXT"), ".a.*.b"),
            ("a: {type: object, $OPEN}", closed, "{a: {b: x}}", closed, ""),
            ("a: {type: object, $OPEN}", closed, "{a: {secret: x}}", reopened, ".a.*"),
            ("a: {type: object, additionalProperties: $TEXT}", closed, "{a: {secret: x}}", reopened, ".a.*"),
            (closed, "a: $TEXT", "{a: {b: x}}", closed, ".a"),
            (closed, "a: {type: object, properties: []}", "{a: {b: x}}", closed, ".a.b"),
        ] {
            let (old, new) = (schema(old), schema(new));
            let mut change = SchemaChange::new(&old, &new);
            assert!(change.may_prune(), "{old} to {new}");
            change.keep(&read_object(instance).unwrap());
            let mut result = new.clone();
            change.amend(&mut result);
            assert_eq!(result, schema(amended), "{old} to {new}");
            assert_eq!(Vec::from_iter(change.kept_fields()).join(" "), fields);

            // A repair must find nothing to put back.
            let mut again = SchemaChange::new(&result, &new);
            again.keep(&read_object(instance).unwrap());
            let mut repaired = new.clone();
            again.amend(&mut repaired);
            assert_eq!(repaired, result);
        }
    }

    #[test]
    fn instances_are_needed_only_where_the_server_could_prune() {
        let inner = "{type: object, properties: {b: {type: object}}, $OPEN}";
        for (old, new, may_prune) in [
            ("a: $TEXT", "a: {type: string, description: new}, b: $TEXT", false),
            ("a: {type: string, enum: [x, z]}", "a: {type: integer}", false),
            ("a: {type: object, properties: {b: $TEXT}}", "a: {type: object, $OPEN}", false),
            ("a: {type: object, properties: {b: $TEXT}}", "a: {type: object, additionalProperties: $TEXT}", false),
            ("a: {$OPEN}, b: {type: array, items: {$OPEN}}", "a: {$OPEN}, b: {type: array, items: {$OPEN}}", false),
            ("metadata: {type: object}, kind: $TEXT", "", false),
            ("a: {type: object, $OPEN}", &format!("a: {inner}"), true),
        ] {
            assert_eq!(SchemaChange::new(&schema(old), &schema(new)).may_prune(), may_prune, "{old} to {new}");
        }
    }
}
