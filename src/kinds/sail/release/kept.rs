//! What a takeover keeps of Sail's choices, so that no Pod restarts, and when it stops keeping them.

use serde::{Deserialize, Serialize};

use crate::chart::values::merge;
use crate::failure::{Failure, Reason};
use crate::kinds::sail::values::Values;
use crate::kinds::sail::version;

/// This is stored in annotations, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    /// The resource's version, as it was written at the takeover.
    written: String,
    /// The exact version that Sail had deployed.
    pub running: String,
    /// The newest version that an alias could have meant at the takeover. Only a newer one moves it.
    newest: String,
    /// A digest of the resource's own image settings.
    image_settings: String,
    images: Values,
    /// The other values that Sail had added.
    pub values: Values,
}

/// What a resource asks for now.
pub struct Asked<'a> {
    pub written: &'a str,
    /// The version that the sources have for it.
    pub found: Result<&'a str, &'a Failure>,
    pub image_settings: String,
}

impl Kept {
    /// None if the resource asks for another version than the one that runs. It fails while the sources can't say what
    /// an alias means, because their answer would otherwise be taken for a move.
    pub fn new(asked: &Asked, running: &str, images: Values, values: Values) -> Result<Option<Self>, Failure> {
        if !version::admits(asked.written, running) {
            return Ok(None);
        }
        let newest = match asked.found {
            Ok(found) if version::parse(found) > version::parse(running) => found,
            Err(failure) if failure.reason != Reason::ChartNotFound && !version::is_exact(asked.written) => {
                return Err(failure.clone());
            }
            _ => running,
        };
        let (written, image_settings) = (asked.written.into(), asked.image_settings.clone());
        Ok(Some(Self { written, running: running.into(), newest: newest.into(), image_settings, images, values }))
    }

    /// What is still kept. Another version ends all of it, and other image settings end the images.
    pub fn now(mut self, asked: &Asked) -> Option<Self> {
        let has_moved = asked.found.is_ok_and(|found| version::parse(found) > version::parse(&self.newest));
        if self.image_settings != asked.image_settings {
            (self.image_settings, self.images) = (asked.image_settings.clone(), Values::new());
        }
        (self.written == asked.written && !has_moved).then_some(self)
    }

    pub fn lay_images_over(&self, values: &mut Values) {
        merge(values, self.images.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_sail_deployed_is_kept_until_the_version_changes_or_an_alias_moves_on() {
        let (absent, down) = (Failure::new(Reason::ChartNotFound, ""), Failure::new(Reason::SourceUnavailable, ""));
        let asked = |written, found| Asked { written, found, image_settings: String::new() };
        let images = Values::from_iter([("image".into(), "sails".into())]);
        let take_over = |asked: Asked| Kept::new(&asked, "1.29.2", images.clone(), Values::new());

        assert_eq!(take_over(asked("v1.29.3", Ok("1.29.3"))), Ok(None));
        assert_eq!(take_over(asked("v1.29-latest", Err(&down))), Err(down.clone()));
        assert!(take_over(asked("v1.29.2", Err(&down))).unwrap().is_some());
        for (at_takeover, later, is_kept) in [
            (Ok("1.29.6"), Ok("1.29.6"), true),
            (Ok("1.29.6"), Err(&down), true),
            (Ok("1.29.6"), Ok("1.29.7"), false),
            (Ok("1.29.0"), Ok("1.29.2"), true),
            (Err(&absent), Ok("1.29.3"), false),
        ] {
            let kept = take_over(asked("v1.29-latest", at_takeover)).unwrap().unwrap();
            assert_eq!(kept.now(&asked("v1.29-latest", later)).is_some(), is_kept, "{at_takeover:?} {later:?}");
        }
        let kept = take_over(asked("v1.29-latest", Ok("1.29.2"))).unwrap().unwrap();
        assert_eq!(kept.clone().now(&asked("v1.29.2", Ok("1.29.2"))), None);
        let changed = Asked { image_settings: "other".into(), ..asked("v1.29-latest", Ok("1.29.2")) };
        assert_eq!(kept.now(&changed).map(|kept| kept.images), Some(Values::new()));
    }
}
