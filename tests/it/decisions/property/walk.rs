//! One walk: taking each step, and knowing from the gate and from `diff` what must come of it.

use std::collections::BTreeMap;

use super::agreement::{
    Route, assert_diffs_agree, assert_done_as_shown, assert_plan_agrees, assert_tells_of_the_move, done_at,
};
use super::steps::{Dice, Situation, Step};
use super::wish::{Family, Kind, Knob, Wish};
use super::world::{Marks, Place, World, Writes};
use crate::decisions::files::Diff;
use crate::decisions::plans::{command_on, why};
use crate::lifecycle::live;
use crate::support::*;

/// What has come of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Nothing,
    Refused,
    Waited,
    Upgraded,
    Reinstalled,
    ChangedCluster,
    RolledBack,
    StayedHeld,
}

pub type Tally = BTreeMap<Outcome, usize>;

/// A plan, with the `changes` of the diff that went with it. Unlike the plan's own, those have the values.
struct Pending {
    plan: Value,
    changes: Value,
    is_approved: bool,
}

/// One resource, and what the walk knows of its release.
struct Subject {
    resource: Object,
    wish: Wish,
    place: Place,
    /// The files that the deployed revision came from. None after a rollback, which no files describe.
    deployed: Option<Vec<Value>>,
    pending: Option<Pending>,
    is_held: bool,
    /// Whether the release has a revision with other objects to go back to.
    has_history: bool,
    /// The ids of all its plans so far.
    ids: Vec<Value>,
}

impl Subject {
    fn situation(&self, world: &World) -> Situation {
        let waits_for = |what: &str| self.pending.as_ref().is_some_and(|pending| pending.plan["waitsFor"] == what);
        // A release can't be rolled back in a cluster to which its resource no longer leads.
        let is_reachable = world.place(&self.wish).is_in_second_cluster == self.place.is_in_second_cluster;
        Situation {
            awaits_approval: waits_for("Approval"),
            awaits_window: waits_for("Window"),
            is_held: self.is_held,
            can_be_held: self.has_history && !self.is_held && is_reachable,
        }
    }
}

/// What is seen once the operator is idle.
struct Seen {
    /// The output of `evenkeel why`.
    story: Value,
    writes: Writes,
}

impl Seen {
    fn has_writes(&self) -> bool {
        !self.writes.at_home.is_nothing() || !self.writes.in_second_cluster.is_nothing()
    }

    fn is_up_to_date(&self) -> bool {
        self.story["ready"] == true && self.story["pending"] == false && self.story["held"] == false
    }

    #[track_caller]
    fn assert_no_writes(&self) {
        assert!(!self.has_writes(), "nothing was to be done: {:#?}\n{:#}", self.writes, self.story);
    }
}

struct Walk {
    world: World,
    /// Where the last step's share of the audit logs ends. No write falls between two steps.
    marks: Marks,
}

/// Prints the seed and the steps if the walk fails.
struct Journal(Vec<String>);

impl Drop for Journal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the walk that failed:\n{}", self.0.join("\n"));
        }
    }
}

pub fn follow(family: Family, seed: u64, steps: usize) -> Tally {
    let mut journal = Journal(vec![format!("{family:?}, seed {seed}")]);
    let (world, mut dice) = (World::start(family), Dice::new(seed));
    let mut subjects = Vec::new();
    for kind in family.kinds() {
        let wish = first_wish(*kind, &mut dice);
        journal.0.push(format!("install {wish:?}"));
        subjects.push(install(&world, wish));
    }
    subjects.iter().for_each(|subject| subject.resource.wait_ready());
    world.operator.settle();

    let mut walk = Walk { marks: world.marks(), world };
    let (mut tally, mut index) = (Tally::new(), dice.below(subjects.len()));
    for number in 1..=steps {
        if dice.one_in(5) {
            index = dice.below(subjects.len());
        }
        let subject = &mut subjects[index];
        let step = dice.step(&subject.wish, &subject.situation(&walk.world));
        journal.0.push(format!("{number}. {}: {step:?}", subject.resource));
        let outcome = walk.take(subject, step);
        journal.0.last_mut().unwrap().push_str(&format!(" -> {outcome:?}"));
        *tally.entry(outcome).or_default() += 1;
    }
    eprintln!("{}", journal.0.join("\n"));
    tally
}

fn first_wish(kind: Kind, dice: &mut Dice) -> Wish {
    let mut wish = Wish::new(kind);
    if !dice.one_in(3) {
        wish = wish.turned(Knob::Manual);
    }
    if kind == Kind::ChartRelease && !dice.one_in(3) {
        wish = wish.turned(Knob::Remote).turned(Knob::Cluster);
    }
    wish
}

fn install(world: &World, wish: Wish) -> Subject {
    let files = world.files(&wish);
    world.repository.apply(&world.t, &[], &files).unwrap();
    Subject {
        resource: live(&world.t, files.last().unwrap()),
        place: world.place(&wish),
        wish,
        deployed: Some(files),
        pending: None,
        is_held: false,
        has_history: false,
        ids: Vec::new(),
    }
}

impl Walk {
    fn take(&mut self, subject: &mut Subject, step: Step) -> Outcome {
        match step {
            Step::Hold => self.hold(subject),
            Step::Resume => self.resume(subject),
            Step::Turn(knob) | Step::TurnUnseen(knob) if subject.wish.is_immutable(knob) => self.refuse(subject, knob),
            _ => self.change(subject, step),
        }
    }

    /// Asks both diffs what the step will bring, takes it, and holds the operator to that.
    fn change(&mut self, subject: &mut Subject, step: Step) -> Outcome {
        let old = self.world.files(&subject.wish);
        if let Some(knob) = step.knob() {
            subject.wish = subject.wish.turned(knob);
        }
        let new = self.world.files(&subject.wish);
        let diff = self.diff(subject, &new);

        let World { t, operator, repository, .. } = &mut self.world;
        if matches!(step, Step::TurnUnseen(_) | Step::Restart) {
            operator.kill();
        }
        repository.apply(t, &old, &new).unwrap();
        if !operator.is_running() {
            operator.restart();
            operator.wait_leading();
        }
        if step == Step::Approve {
            let pending = subject.pending.as_mut().unwrap();
            let id = pending.plan["id"].as_str().unwrap();
            command_on(t, &subject.resource, &format!("approve --plan {id} --timeout 0s")).success();
            pending.is_approved = true;
        }

        if diff.release["waitsFor"] == "Hold" {
            return self.expect_hold(subject, &diff);
        }
        assert!(!(subject.is_held && step.is_neutral()), "the diff says that the hold ends: {diff:#?}");
        subject.is_held = false;
        self.expect_by_the_gate(subject, &diff, step.is_neutral())
    }

    /// The diff with the cluster, which the diff against the deployed files must agree with.
    fn diff(&self, subject: &Subject, files: &[Value]) -> Diff {
        let diff = Diff::with_cluster(&self.world.t, files);
        assert_ne!(diff.code, Some(2), "{diff:#?}");
        if let Some(deployed) = &subject.deployed {
            assert_diffs_agree(&diff, &Diff::against(&self.world.t, files, deployed));
        }
        if diff.release["differs"] == true {
            let to = self.world.place(&subject.wish);
            assert_tells_of_the_move(&diff.release, &Route { from: &subject.place, to: &to });
        }
        diff
    }

    /// `is_same_change` says that the step can't have changed what is due.
    fn expect_by_the_gate(&mut self, subject: &mut Subject, diff: &Diff, is_same_change: bool) -> Outcome {
        if diff.release["differs"] != true {
            return self.expect_nothing(subject);
        }
        let is_approved = is_same_change && subject.pending.as_ref().is_some_and(|pending| pending.is_approved);
        let needs_approval = subject.wish.is(Knob::Manual) && !is_approved;
        if needs_approval || subject.wish.is(Knob::ClosedWindow) {
            return self.expect_plan(subject, diff, is_same_change);
        }
        if let Some(pending) = subject.pending.as_ref().filter(|_| is_same_change) {
            assert_plan_agrees(&pending.plan, diff);
        }
        let seen = self.observe(subject, "the change to be done", |seen| seen.has_writes() && seen.is_up_to_date());
        let revisions = &done_at(&seen.writes, &self.world.place(&subject.wish)).revisions;
        assert_eq!(*revisions, Vec::from_iter(diff.release["revision"].as_u64()), "{diff:#?}");
        self.accept(subject, &seen, &diff.release)
    }

    fn expect_nothing(&mut self, subject: &mut Subject) -> Outcome {
        self.observe(subject, "rest", |seen| seen.has_writes() || seen.is_up_to_date()).assert_no_writes();
        assert_eq!(self.world.place(&subject.wish), subject.place, "the diff shows no move");
        subject.pending = None;
        Outcome::Nothing
    }

    fn expect_hold(&mut self, subject: &mut Subject, diff: &Diff) -> Outcome {
        assert!(subject.is_held, "the diff knows of a hold that there isn't: {diff:#?}");
        assert!(diff.code == Some(0) && diff.release["revision"].is_null(), "{diff:#?}");
        let seen = self.observe(subject, "the hold to last", |seen| seen.has_writes() || seen.story["held"] == true);
        seen.assert_no_writes();
        Outcome::StayedHeld
    }

    fn expect_plan(&mut self, subject: &mut Subject, diff: &Diff, is_same_change: bool) -> Outcome {
        let earlier = subject.pending.take();
        let is_manual = subject.wish.is(Knob::Manual);
        let is_earlier = |plan: &Value| earlier.as_ref().is_some_and(|earlier| earlier.plan["id"] == plan["id"]);
        let is_approved = |plan: &Value| is_earlier(plan) && earlier.as_ref().is_some_and(|it| it.is_approved);
        let differs_from_earlier = earlier.as_ref().is_some_and(|earlier| earlier.changes != diff.release["changes"]);
        let seen = self.observe(subject, "a plan, with a new id if the diff has changed", |seen| {
            let plan = &seen.story["plan"];
            let awaited = if is_manual && !is_approved(plan) { "Approval" } else { "Window" };
            let is_stale = differs_from_earlier && is_earlier(plan);
            seen.has_writes() || (plan["waitsFor"] == awaited && !is_stale && seen.story["held"] == false)
        });
        seen.assert_no_writes();

        let plan = seen.story["plan"].clone();
        assert_plan_agrees(&plan, diff);
        assert_tells_of_the_move(&plan, &Route { from: &subject.place, to: &self.world.place(&subject.wish) });
        if !is_earlier(&plan) {
            assert!(earlier.is_none() || !is_same_change, "the plan has a new id for no reason: {plan:#}");
            assert!(!subject.ids.contains(&plan["id"]), "an old id has come back: {plan:#}");
            subject.ids.push(plan["id"].clone());
        }
        let (is_approved, changes) = (is_approved(&plan), diff.release["changes"].clone());
        subject.pending = Some(Pending { plan, changes, is_approved });
        Outcome::Waited
    }

    /// Asserts that what was done is what was shown, and takes it for the release's new state.
    fn accept(&self, subject: &mut Subject, seen: &Seen, shown: &Value) -> Outcome {
        let to = self.world.place(&subject.wish);
        let route = Route { from: &subject.place, to: &to };
        assert_done_as_shown(&seen.writes, shown, &route);
        let done = done_at(&seen.writes, &to);
        let newest = self.world.storage(&to).revisions(&to.release).pop().unwrap_or_default();
        assert!(newest.ends_with(" deployed"), "the newest record at {to:?} is {newest:?}");

        let outcome = if route.changes_cluster() {
            self.world.remove_abandoned(&subject.place);
            Outcome::ChangedCluster
        } else if done.uninstalls.is_empty() {
            Outcome::Upgraded
        } else {
            Outcome::Reinstalled
        };
        let has_changed_objects = !done.written_in.is_empty() || !done.deleted.is_empty();
        subject.has_history = outcome == Outcome::Upgraded && (subject.has_history || has_changed_objects);
        subject.deployed = Some(self.world.files(&subject.wish));
        subject.pending = None;
        subject.place = to;
        outcome
    }

    /// Both diffs must refuse what the API server refuses.
    fn refuse(&mut self, subject: &Subject, knob: Knob) -> Outcome {
        let World { t, repository, .. } = &self.world;
        let (old, new) = (self.world.files(&subject.wish), self.world.files(&subject.wish.turned(knob)));
        for diff in [Diff::with_cluster(t, &new), Diff::against(t, &new, &old)] {
            assert_eq!(diff.code, Some(2), "{diff:#?}");
        }
        assert_contains(&repository.apply(t, &old, &new).unwrap_err().message, "immutable");
        Outcome::Refused
    }

    /// A rollback that a person asks for waits for nothing, and is one revision of the release where it is.
    fn hold(&mut self, subject: &mut Subject) -> Outcome {
        command_on(&self.world.t, &subject.resource, "rollback --reason=walk --timeout 90s").success();
        let seen = self.observe(subject, "the hold", |seen| seen.story["held"] == true);
        let done = done_at(&seen.writes, &subject.place);
        assert!(done.revisions.len() == 1 && done.uninstalls.is_empty(), "{done:#?}");
        subject.is_held = true;
        subject.has_history = false;
        subject.deployed = None;
        subject.pending = None;
        Outcome::RolledBack
    }

    /// No diff can show what will follow a hold while that lasts. So the operator is kept at a closed window, where the
    /// plan and the diff can be compared, and the window then goes back to what it was.
    fn resume(&mut self, subject: &mut Subject) -> Outcome {
        let is_open = !subject.wish.is(Knob::ClosedWindow);
        if is_open {
            self.change(subject, Step::Turn(Knob::ClosedWindow));
        }
        command_on(&self.world.t, &subject.resource, "resume --timeout 0s").success();
        eventually("the hold to end", || subject.resource.condition("Held").is_null());
        subject.is_held = false;
        let diff = self.diff(subject, &self.world.files(&subject.wish));
        let outcome = self.expect_by_the_gate(subject, &diff, false);
        if is_open { self.change(subject, Step::Turn(Knob::ClosedWindow)) } else { outcome }
    }

    /// Waits until the operator is idle and `has_arrived` holds, and returns all that has been done since the last step.
    #[track_caller]
    fn observe(&mut self, subject: &Subject, what: &str, has_arrived: impl Fn(&Seen) -> bool) -> Seen {
        let (seen, marks) = retry(what, || {
            self.world.operator.settle();
            let story = why(&self.world.t, &subject.resource);
            let marks = self.world.marks();
            let seen = Seen { story, writes: self.world.writes_since(self.marks) };
            if seen.story["reason"] != "Progressing" && has_arrived(&seen) {
                return Ok((seen, marks));
            }
            Err(format!("{:#}\n{:#?}", seen.story, seen.writes))
        });
        self.marks = marks;
        seen
    }
}
