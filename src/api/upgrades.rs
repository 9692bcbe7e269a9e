//! When a release may be upgraded, and the plan of an upgrade that has to wait.

use std::fmt;

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::promotion::{MOST_STAGES, Stage};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Upgrades {
    /// With Manual, an upgrade waits until the annotation evenkeel.dev/approve has its plan's id.
    #[serde(default)]
    pub approval: Approval,
    /// An upgrade begins only within one of these. Default: at any time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub windows: Vec<Window>,
    /// An upgrade that changes the chart, or a listed value, waits until each of these resources has run exactly that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub after: Vec<Stage>,
}

impl Upgrades {
    /// Whether an upgrade may have to wait for a person, for the clock or for another stage.
    pub fn are_restricted(&self) -> bool {
        self.approval == Approval::Manual || !self.windows.is_empty() || !self.after.is_empty()
    }

    /// Fails if a window or a stage can't be understood.
    pub fn check(&self) -> Result<(), String> {
        if self.after.len() > MOST_STAGES {
            return Err(format!("upgrades.after has more than the limit of {MOST_STAGES} entries"));
        }
        self.after.iter().try_for_each(Stage::check)?;
        self.windows.iter().try_for_each(|window| window.minutes().and(window.zone()).map(drop))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Approval {
    #[default]
    Automatic,
    Manual,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// The days on which the window opens. Default: every day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub days: Vec<Day>,
    /// When it opens, such as "22:00".
    #[schemars(pattern("^([01]?[0-9]|2[0-3]):[0-5][0-9]$"))]
    pub start: String,
    /// When it closes. A time that isn't after the start is on the next day.
    #[schemars(pattern("^(([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00)$"))]
    pub end: String,
    /// The zone whose wall clock counts, such as Europe/Berlin. Default: UTC.
    pub time_zone: Option<String>,
}

pub const MINUTES_OF_A_DAY: i16 = 24 * 60;

impl Window {
    /// The start and the end, in minutes after midnight.
    pub fn minutes(&self) -> Result<(i16, i16), String> {
        let read = |time: &str, latest: i16| {
            let parts = time.split_once(':').filter(|(_, minute)| minute.len() == 2);
            let parts = parts.and_then(|(hour, minute)| hour.parse::<u8>().ok().zip(minute.parse::<u8>().ok()));
            let minutes = parts.filter(|(_, minute)| *minute < 60).map(|(h, m)| i16::from(h) * 60 + i16::from(m));
            minutes.filter(|minutes| *minutes <= latest).ok_or(format!("upgrades.windows: {time:?} is no time of day"))
        };
        Ok((read(&self.start, MINUTES_OF_A_DAY - 1)?, read(&self.end, MINUTES_OF_A_DAY)?))
    }

    pub fn zone(&self) -> Result<TimeZone, String> {
        let Some(name) = self.time_zone.as_deref().filter(|name| !name.is_empty()) else { return Ok(TimeZone::UTC) };
        let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
        known.ok_or_else(|| format!("upgrades.windows: {name:?} is no time zone, such as Europe/Berlin"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum GeneratedValues {
    #[default]
    KeepSecrets,
    Regenerate,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum WaitsFor {
    Approval,
    Window,
    Hold,
    Suspension,
    Dependency,
    Promotion,
}

/// What a revision does to a release. It has names and paths, and never a value.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Effects {
    /// The releases that are uninstalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uninstalls: Vec<String>,
    /// The objects that change. What changes only because it is generated again is left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ObjectChange>,
    /// The objects that are deleted and created again, because an immutable field changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recreates: Vec<String>,
    /// The objects that the release no longer has, and that stay in the cluster.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leaves: Vec<String>,
    /// The workloads whose Pods are replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restarts: Vec<String>,
    /// The objects whose random values, certificates or times are generated again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regenerates: Vec<String>,
    /// The hooks that run, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<String>,
    /// What is dangerous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ObjectChange {
    /// The object's kind.
    pub kind: String,
    /// Its namespace, unless that is the release's target namespace.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Added, Changed or Removed.
    pub change: Change,
    /// The fields that change, as JSON pointers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Change {
    Added,
    Changed,
    Removed,
}

impl fmt::Display for ObjectChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)?;
        if !self.namespace.is_empty() {
            write!(f, " in {}", self.namespace)?;
        }
        write!(f, " {}", format!("{:?}", self.change).to_lowercase())
    }
}
