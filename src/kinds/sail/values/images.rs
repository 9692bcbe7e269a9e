//! The values that name images, and when the operator may fill them in.

use serde_json::Value;

use super::{Values, get, set};
use crate::kinds::sail::settings::Settings;
use crate::manifest::digest;

/// One image among a chart's values.
pub struct Slot {
    /// Its name in `--istio-image`.
    component: &'static str,
    pub path: &'static str,
    /// The values with which a user chooses this image, besides `path` and [`CHOOSE_ALL`].
    chosen_by: &'static [&'static str],
}

const CHOOSE_ALL: [&str; 2] = ["global.hub", "global.tag"];
/// These change the chart's own image, but not one that is filled in, which is complete.
const VARIANTS: [&str; 4] = ["global.variant", "pilot.variant", "cni.variant", "ztunnel.variant"];

pub const OF_ISTIOD: &[Slot] = &[
    Slot { component: "istiod", path: "pilot.image", chosen_by: &["pilot.hub", "pilot.tag"] },
    Slot { component: "proxy", path: "global.proxy.image", chosen_by: &[] },
    Slot { component: "proxy", path: "global.proxy_init.image", chosen_by: &[] },
];
pub const OF_CNI: &[Slot] = &[Slot { component: "cni", path: "cni.image", chosen_by: &["cni.hub", "cni.tag"] }];
pub const OF_ZTUNNEL: &[Slot] =
    &[Slot { component: "ztunnel", path: "ztunnel.image", chosen_by: &["ztunnel.hub", "ztunnel.tag"] }];

impl Slot {
    fn settings(&self) -> impl Iterator<Item = &'static str> {
        self.chosen_by.iter().copied().chain([self.path]).chain(CHOOSE_ALL)
    }

    /// Whether the user's values leave this image to the operator.
    pub fn is_open(&self, users: &Values) -> bool {
        self.settings().all(|path| get(users, path).is_none())
    }
}

/// A digest of all that a resource's own values say about its images. It is stored, so it must never change.
pub fn settings_digest(slots: &[Slot], own: &Values) -> String {
    let paths = slots.iter().flat_map(Slot::settings).chain(VARIANTS);
    digest(&paths.filter_map(|path| Some((path, get(own, path)?))).collect::<Vec<(&str, &Value)>>())
}

/// The configured images of one version, for the slots that `users` leaves open.
pub fn configured(slots: &[Slot], users: &Values, settings: &Settings, version: &str) -> Values {
    let mut images = Values::new();
    for slot in slots.iter().filter(|slot| slot.is_open(users)) {
        settings.image(version, slot.component).into_iter().for_each(|image| set(&mut images, slot.path, image));
    }
    images
}

/// The images in `deployed`, for the slots that `users` leaves open.
pub fn found_in(slots: &[Slot], users: &Values, deployed: &Values) -> Values {
    let mut images = Values::new();
    for slot in slots.iter().filter(|slot| slot.is_open(users)) {
        get(deployed, slot.path).into_iter().for_each(|image| set(&mut images, slot.path, image.clone()));
    }
    images
}
