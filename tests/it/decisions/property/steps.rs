//! The steps of a walk, and the dice that choose them.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::wish::{Knob, Wish};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Turn(Knob),
    /// The operator is killed before the change, and started after it.
    TurnUnseen(Knob),
    Restart,
    Approve,
    Hold,
    Resume,
}

impl Step {
    pub fn knob(self) -> Option<Knob> {
        match self {
            Self::Turn(knob) | Self::TurnUnseen(knob) => Some(knob),
            _ => None,
        }
    }

    /// Whether it must leave what is due as it is.
    pub fn is_neutral(self) -> bool {
        matches!(self, Self::Restart | Self::Approve) || self.knob().is_some_and(Knob::is_neutral)
    }
}

/// What decides which steps make sense next.
pub struct Situation {
    pub awaits_approval: bool,
    pub awaits_window: bool,
    pub is_held: bool,
    pub can_be_held: bool,
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// What waits is likely to be let through soon, so that a walk doesn't spend its steps at a closed gate.
    pub fn step(&mut self, wish: &Wish, situation: &Situation) -> Step {
        let knobs = wish.knobs();
        let knob = knobs[self.below(knobs.len())];
        let weighted = [
            (Step::Turn(knob), 10),
            (Step::TurnUnseen(knob), 2),
            (Step::Restart, 1),
            (Step::Turn(Knob::Manual), if wish.is(Knob::Manual) { 1 } else { 3 }),
            (Step::Turn(Knob::ClosedWindow), if situation.awaits_window { 10 } else { 2 }),
            (Step::Approve, if situation.awaits_approval { 16 } else { 0 }),
            (Step::Hold, if situation.can_be_held { 3 } else { 0 }),
            (Step::Resume, if situation.is_held { 6 } else { 0 }),
        ];
        let steps = Vec::from_iter(weighted.into_iter().flat_map(|(step, weight)| vec![step; weight]));
        steps[self.below(steps.len())]
    }
}
