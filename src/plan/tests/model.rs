//! The plan in a [made-up world](super::world), through seeded orders of changes, approvals, holds, crashes and other
//! people's revisions. Half of the orders are for a release whose revisions follow its inputs.

use std::time::Duration;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::fixtures::empty_pin;
use super::world::{REFUSED, UNREADY, World, has_values, inputs_of};
use crate::api::conventions::{InputRule, Remediation, Remedy};
use crate::api::policy::{OnFailure, Policy};
use crate::api::requests::HoldRequest;
use crate::api::upgrades::{Approval, Upgrades};
use crate::plan::{State, Step, Wait};
use crate::storage::RecordStatus;

const ORDERS: u32 = 4000;
const HISTORY_LIMIT: u32 = 3;

#[derive(Clone, Debug)]
enum Event {
    SetValues(u8),
    ChangeChart,
    RenameChart,
    Force,
    ChangeLookup,
    /// A pass that dies after this many writes, if it makes more.
    Pass(u8),
    Wait(u16),
    HelmUpgrade(RecordStatus),
    HelmRollback,
    HelmUninstall {
        keep_history: bool,
    },
    LosePin,
    Approve,
    RollBack,
    Resume,
}

fn event() -> impl Strategy<Value = Event> {
    let ending =
        prop::sample::select(&[RecordStatus::Deployed, RecordStatus::Failed, RecordStatus::PendingUpgrade][..]);
    prop_oneof![
        4 => (0..5u8).prop_map(Event::SetValues),
        1 => Just(Event::ChangeChart),
        1 => Just(Event::RenameChart),
        1 => Just(Event::Force),
        2 => Just(Event::ChangeLookup),
        12 => (0..12u8).prop_map(Event::Pass),
        2 => (0..400u16).prop_map(Event::Wait),
        2 => ending.prop_map(Event::HelmUpgrade),
        1 => Just(Event::HelmRollback),
        1 => any::<bool>().prop_map(|keep_history| Event::HelmUninstall { keep_history }),
        1 => Just(Event::LosePin),
        3 => Just(Event::Approve),
        2 => Just(Event::RollBack),
        1 => Just(Event::Resume),
    ]
}

fn policy() -> impl Strategy<Value = Policy> {
    let remediation = |remedies: &'static [Remedy], is_upgrade: bool| {
        (0..3u32, select(remedies), any::<bool>()).prop_map(move |(retries, remedy, remedies_last)| Remediation {
            retries: Some(retries),
            between_tries: is_upgrade.then_some(remedy),
            after_last_try: remedies_last.then_some(remedy),
            ..Remediation::default()
        })
    };
    let rule = (
        remediation(&[Remedy::Uninstall], false),
        remediation(&[Remedy::Rollback, Remedy::Uninstall], true),
        any::<bool>(),
    )
        .prop_map(|(install, upgrade, reinstalls_other_chart)| InputRule {
            install,
            upgrade,
            reinstalls_other_chart,
            ..InputRule::default()
        });
    let on_failure = select(&[OnFailure::Retry, OnFailure::Rollback][..]);
    (prop::option::of(rule), on_failure, select(&[Approval::Automatic, Approval::Manual][..])).prop_map(
        |(rule, on_failure, approval)| {
            let mut policy = Policy { history_limit: HISTORY_LIMIT, ..Policy::default() };
            policy.upgrades.approval = approval;
            policy.tests.enable = rule.is_some();
            if rule.is_none() {
                policy.on_failure = on_failure;
            }
            policy.conventions.input_rule = rule;
            policy
        },
    )
}

impl World {
    fn happen(&mut self, event: &Event) {
        match *event {
            Event::SetValues(values) => {
                self.generation += i64::from(values != self.values);
                self.values = values;
            }
            Event::ChangeChart => self.chart_version += 1,
            Event::RenameChart => self.chart_name += 1,
            Event::Force => {
                if let Some(rule) = &mut self.policy.conventions.input_rule {
                    rule.force.get_or_insert_default().push('x');
                }
            }
            Event::ChangeLookup => self.lookup += 1,
            Event::Pass(writes) => self.pass(writes.into()),
            Event::Wait(seconds) => self.now += Duration::from_secs(seconds.into()),
            Event::HelmUpgrade(status) => self.helm("theirs 0@0 0/0", status),
            Event::HelmRollback => {
                let earlier = self.stored.heads.keys().nth_back(1).map(|revision| self.manifest(*revision));
                if let Some(earlier) = earlier.filter(|manifest| !has_values(manifest, REFUSED)) {
                    self.helm(&earlier, RecordStatus::Deployed);
                }
            }
            Event::HelmUninstall { keep_history } => {
                self.live.clear();
                self.stored.records.retain(|_, _| keep_history);
                self.stored.heads.retain(|_, _| keep_history);
                if let Some(newest) = self.stored.heads.values_mut().next_back() {
                    newest.status = RecordStatus::Uninstalled;
                }
            }
            Event::LosePin => self.stored.pin = empty_pin(),
            Event::Approve => {
                // A plan is shown only once the pin has it.
                let decision = self.decide();
                if let (Step::Wait(Wait::Plan { id, .. }), false) = (decision.step, decision.is_pin_due) {
                    self.requests.approved = vec![id];
                    self.permitted.insert(inputs_of(&self.render(0)).into());
                }
            }
            Event::RollBack | Event::Resume => {
                let id = self.requests.hold.take().map(|earlier| earlier.id).unwrap_or_default() + "x";
                self.requests.hold =
                    Some(HoldRequest { id, resume: matches!(event, Event::Resume), ..HoldRequest::default() });
            }
        }
    }

    /// Passes with no fault, far enough apart to outlast any lock, probation, gap between tries and delay for churn.
    fn run_undisturbed(&mut self) {
        for _ in 0..7 {
            self.pass(usize::MAX);
            self.now += SignedDuration::from_hours(2);
        }
    }

    /// As [`Self::run_undisturbed`], with a person who ends any hold and approves every plan.
    fn run_to_the_end(&mut self) {
        self.run_undisturbed();
        if let Some(hold) = self.stored.pin.active_hold().filter(|_| self.stored.state() == State::Deployed) {
            assert_eq!(self.live, hold.manifest_hash, "the hold doesn't hold");
        }
        for event in [Event::Resume, Event::Approve, Event::Approve] {
            self.happen(&event);
            self.run_undisturbed();
        }
    }

    fn assert_converged(&self) {
        let is_bad = [REFUSED, UNREADY].contains(&self.values);
        if self.policy.follows_inputs() && is_bad && matches!(self.decide().step, Step::Fail(_)) {
            return;
        }
        let newest = self.stored.newest().expect("there is a release");
        let manifest = self.manifest(newest.revision);
        let is_wanted = inputs_of(&manifest) == inputs_of(&self.render(0));
        if newest.status == RecordStatus::Failed {
            assert!(is_wanted && self.values == REFUSED, "{manifest} stays failed");
            return;
        }
        assert_eq!((self.deployed(), &self.live), (vec![newest.revision], &manifest));
        let was_rolled_back = self.stored.pin.progress.given_up.is_some() && is_bad;
        assert!(is_wanted || was_rolled_back, "{manifest} is deployed for {}", self.render(0));
    }

    /// Each try may take one revision, and one more to roll that back.
    fn most_revisions_for_a_cause(&self) -> usize {
        let rule = self.policy.conventions.input_rule.iter();
        2 + 2 * rule.flat_map(|rule| [rule.install.retries, rule.upgrade.retries]).flatten().sum::<u32>() as usize
    }
}

fn for_all_orders(check: impl Fn(World, &[Event])) {
    let config = Config { cases: ORDERS, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift));
    let outcome = runner.run(&(policy(), prop::collection::vec(event(), 0..30)), |(policy, events)| {
        check(World::new(policy), &events);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn after_any_order_of_events_the_release_converges_and_then_stays_still() {
    for_all_orders(|mut world, events| {
        events.iter().for_each(|event| world.happen(event));
        world.run_to_the_end();
        world.assert_converged();
        let causes = 1 + events.iter().filter(|event| !matches!(event, Event::Pass(_) | Event::Wait(_))).count();
        assert!(
            world.revisions_made <= world.most_revisions_for_a_cause() * causes,
            "{} revisions",
            world.revisions_made
        );

        let writes = world.writes;
        world.run_undisturbed();
        assert_eq!(world.writes, writes, "it writes at rest");
    });
}

#[test]
fn crashes_change_neither_the_revisions_nor_what_they_hold() {
    for_all_orders(|mut crashing, events| {
        crashing.policy.upgrades = Upgrades::default();
        let mut calm = World::new(crashing.policy.clone());
        let mut crashes = events.iter().filter(|event| matches!(event, Event::Pass(_))).cycle();
        for change in events.iter().filter(|event| {
            matches!(
                event,
                Event::SetValues(_) | Event::ChangeChart | Event::RenameChart | Event::RollBack | Event::Resume
            )
        }) {
            calm.happen(change);
            calm.run_undisturbed();
            crashing.happen(change);
            crashes.by_ref().take(3).for_each(|crash| crashing.happen(crash));
            crashing.run_undisturbed();
        }
        let history = |world: &World| {
            let records =
                world.stored.heads.iter().map(|(n, head)| (*n, head.status, inputs_of(&world.manifest(*n)).to_owned()));
            (world.revisions_made, records.collect::<Vec<_>>())
        };
        assert_eq!(history(&crashing), history(&calm));
    });
}
