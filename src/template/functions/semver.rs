//! `semver` and `semverCompare`.

use std::cmp::Ordering;
use std::rc::Rc;

use super::library::Library;
use crate::template::call::{Int, Method};
use crate::template::error::{Error, Result};
use crate::template::value::{Object, Value};
use crate::template::version::{self, Constraint, Version};

const POINTER: &str = "*semver.Version";

pub(super) fn register(library: &mut Library) {
    library.add("semver", |original: String| -> Result<Value> {
        Ok(Value::object(Semver { version: Version::parse(&original)?, original, type_name: POINTER }))
    });
    library.add("semverCompare", |range: String, version: String| -> Result<bool> {
        Ok(Constraint::parse(&range)?.matches(&Version::parse(&version)?))
    });
}

impl From<version::Error> for Error {
    fn from(error: version::Error) -> Self {
        Error::new(error.to_string())
    }
}

struct Semver {
    version: Version,
    original: String,
    /// `semver` returns a pointer. The methods that make a new version return a struct, which can't be compared.
    type_name: &'static str,
}

impl Semver {
    fn derived(&self, version: Version) -> Value {
        Value::object(Semver { original: version.to_string(), version, type_name: "semver.Version" })
    }

    /// The next release that raises the number at `position`. A prerelease's next patch is its own release.
    fn raised(&self, position: usize) -> Result<Value> {
        let mut numbers = [self.version.major, self.version.minor, self.version.patch];
        let step = u64::from(position < 2 || !self.version.is_prerelease());
        numbers[position] = numbers[position].checked_add(step).ok_or_else(|| Error::new("the version overflows"))?;
        numbers[position + 1..].fill(0);
        let [major, minor, patch] = numbers;
        Ok(self.derived(Version { major, minor, patch, prerelease: String::new(), metadata: String::new() }))
    }

    fn comparison<T: Into<Value> + 'static>(self: Rc<Self>, answer: fn(Ordering) -> T) -> Method {
        Method::new(move |other: Value| -> Result<Value> {
            let pointer = other.downcast::<Semver>().filter(|other| other.type_name == POINTER);
            Ok(answer(self.version.cmp(&pointer.ok_or_else(|| other.wrong_type(POINTER))?.version)).into())
        })
    }

    fn pointer_method(self: Rc<Self>, name: &str) -> Option<Method> {
        Some(match name {
            "Original" => Method::new(move || self.original.clone()),
            "Compare" => self.comparison(|order| Int(order as i64)),
            "Equal" => self.comparison(Ordering::is_eq),
            "LessThan" => self.comparison(Ordering::is_lt),
            "LessThanEqual" => self.comparison(Ordering::is_le),
            "GreaterThan" => self.comparison(Ordering::is_gt),
            "GreaterThanEqual" => self.comparison(Ordering::is_ge),
            _ => return None,
        })
    }
}

fn label(text: String, is_valid: fn(&str) -> bool) -> Result<String> {
    if text.is_empty() || is_valid(&text) { Ok(text) } else { Err(version::Error::Version.into()) }
}

impl Object for Semver {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn method(self: Rc<Self>, name: &str) -> Option<Method> {
        Some(match name {
            "Major" => Method::new(move || self.version.major),
            "Minor" => Method::new(move || self.version.minor),
            "Patch" => Method::new(move || self.version.patch),
            "Prerelease" => Method::new(move || self.version.prerelease.clone()),
            "Metadata" => Method::new(move || self.version.metadata.clone()),
            "String" => Method::new(move || self.version.to_string()),
            "IncMajor" => Method::new(move || self.raised(0)),
            "IncMinor" => Method::new(move || self.raised(1)),
            "IncPatch" => Method::new(move || self.raised(2)),
            "SetPrerelease" => Method::new(move |text: String| -> Result<Value> {
                Ok(self.derived(Version { prerelease: label(text, version::is_prerelease)?, ..self.version.clone() }))
            }),
            "SetMetadata" => Method::new(move |text: String| -> Result<Value> {
                Ok(self.derived(Version { metadata: label(text, version::is_metadata)?, ..self.version.clone() }))
            }),
            _ if self.type_name == POINTER => return self.pointer_method(name),
            _ => return None,
        })
    }

    fn string(&self) -> Option<String> {
        Some(self.version.to_string())
    }

    fn marshal(&self) -> Option<Value> {
        self.string().map(Value::from)
    }
}
