//! The limit on repairs: a field that someone keeps changing is left alone for a doubling interval.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::manifest::ObjectKey;

const ALLOWED: usize = 3;
const WINDOW: Duration = Duration::from_secs(300);
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// How long a contested field must keep our value before the fight counts as over in status.
const SETTLED: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Fights(BTreeMap<(ObjectKey, String), Fight>);

#[derive(Default)]
struct Fight {
    repairs: Vec<Instant>,
    /// How long the field is left alone after a repair. It is zero until the limit on repairs is reached.
    pause: Duration,
    /// Who changed the field during a pause.
    rival: Option<String>,
    /// Whether the field has someone else's value now.
    yielded: bool,
}

impl Fight {
    fn after_last_repair(&self, span: Duration) -> Option<Instant> {
        self.repairs.last().map(|last| *last + span)
    }

    /// When the field must next be checked, even if nothing changes.
    fn due(&self) -> Option<Instant> {
        self.rival.as_ref()?;
        self.after_last_repair(if self.yielded { self.pause } else { SETTLED })
    }
}

impl Fights {
    /// Whether a drifted field may be repaired now. If not, it is contested.
    pub fn may_repair(&mut self, object: &ObjectKey, field: &str, rival: &str, now: Instant) -> bool {
        let Some(fight) = self.0.get_mut(&(object.clone(), field.into())) else { return true };
        fight.yielded = fight.after_last_repair(fight.pause).is_some_and(|end| now < end);
        if fight.yielded {
            fight.rival = Some(rival.into());
        }
        !fight.yielded
    }

    pub fn repaired(&mut self, object: &ObjectKey, field: &str, now: Instant) {
        let fight = self.0.entry((object.clone(), field.into())).or_default();
        fight.repairs.retain(|time| now.duration_since(*time) < WINDOW);
        fight.repairs.push(now);
        fight.yielded = false;
        if !fight.pause.is_zero() || fight.repairs.len() >= ALLOWED {
            fight.pause = (fight.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        }
    }

    /// Ends the contest for an object's fields that have our value again, all but `drifted`.
    pub fn observe(&mut self, object: &ObjectKey, drifted: &[&str]) {
        for ((key, field), fight) in &mut self.0 {
            if key == object && fight.yielded && !drifted.contains(&field.as_str()) {
                (fight.yielded, fight.rival) = (false, None);
            }
        }
    }

    /// Notes that a revision has just written every field. The pauses run on, in case the other managers come back.
    pub fn revised(&mut self) {
        self.0.values_mut().for_each(|fight| (fight.yielded, fight.rival) = (false, None));
    }

    /// Forgets the fights that are over.
    pub fn expire(&mut self, now: Instant) {
        self.0.retain(|_, fight| {
            if !fight.yielded && fight.due().is_some_and(|due| due <= now) {
                fight.rival = None;
            }
            fight.yielded || fight.after_last_repair(fight.pause + WINDOW).is_some_and(|end| now < end)
        });
    }

    /// Each contested object and field, with the other manager.
    pub fn contested(&self) -> impl Iterator<Item = (&ObjectKey, &str, &str)> {
        self.0.iter().filter_map(|((key, field), fight)| Some((key, field.as_str(), fight.rival.as_deref()?)))
    }

    /// The times at which fields must be checked again.
    pub fn due_times(&self) -> impl Iterator<Item = Instant> {
        self.0.values().filter_map(Fight::due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tireless_rival_gets_three_repairs_and_then_doubling_pauses() {
        let (key, start, mut fights) = (ObjectKey::new("", "ConfigMap", "n", "c"), Instant::now(), Fights::default());
        let mut repairs = Vec::new();
        for second in 0..1000 {
            let now = start + Duration::from_secs(second);
            fights.expire(now);
            if fights.may_repair(&key, "/data/a", "rival", now) {
                fights.repaired(&key, "/data/a", now);
                repairs.push(second);
            }
            assert_eq!(fights.contested().count(), usize::from(second > 2), "at {second} s");
            assert!(fights.may_repair(&key, "/data/b", "rival", now));
        }
        assert_eq!(repairs, [0, 1, 2, 32, 92, 212, 452, 932]);
    }

    #[test]
    fn rare_drift_is_always_repaired() {
        let (key, start, mut fights) = (ObjectKey::new("", "ConfigMap", "n", "c"), Instant::now(), Fights::default());
        for round in 0..20 {
            let now = start + Duration::from_secs(160 * round);
            fights.expire(now);
            assert!(fights.may_repair(&key, "/data/a", "rival", now));
            fights.repaired(&key, "/data/a", now);
        }
    }
}
