//! Seeded walks through changes of specs, charts, values, names, namespaces, clusters and policies, with restarts,
//! approvals and holds in between.
//!
//! At each step `diff`, `diff --against` and the plan must agree with each other, and with the writes that the audit log
//! then shows. Nothing may be written that waits for an approval or a window. `EVENKEEL_SEEDS`, such as `100..120`, and
//! `EVENKEEL_STEPS` choose the walks of the long run.

mod agreement;
mod steps;
mod walk;
mod wish;
mod world;

use std::panic::catch_unwind;

use self::walk::{Outcome, Tally, follow};
use self::wish::Family;

const SHORT_WALK: usize = 14;

/// Follows a walk, which must come across each of these outcomes.
#[track_caller]
fn assert_walk_covers(family: Family, seed: u64, outcomes: &[Outcome]) {
    let tally = follow(family, seed, SHORT_WALK);
    assert!(outcomes.iter().all(|outcome| tally.contains_key(outcome)), "another seed must be chosen: {tally:?}");
}

#[test]
fn what_is_shown_of_a_chart_release_is_what_is_done() {
    assert_walk_covers(Family::ChartRelease, 1, &[Outcome::Waited, Outcome::Upgraded]);
}

#[test]
fn what_is_shown_of_a_helm_release_is_what_is_done() {
    assert_walk_covers(Family::HelmRelease, 1, &[Outcome::Waited, Outcome::Upgraded]);
}

#[test]
fn what_is_shown_of_a_mesh_is_what_is_done() {
    assert_walk_covers(Family::Istio, 1, &[Outcome::Waited, Outcome::Upgraded]);
}

#[test]
#[ignore = "takes a few minutes for each seed"]
fn what_is_shown_is_what_is_done_on_many_long_walks() {
    let seeds = std::env::var("EVENKEEL_SEEDS").unwrap_or("100..105".into());
    let (first, end) = seeds.split_once("..").expect("EVENKEEL_SEEDS is a range such as 100..120");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let steps = std::env::var("EVENKEEL_STEPS").map_or(40, |steps| steps.parse().expect("EVENKEEL_STEPS is a number"));
    // A walk spends much of its time waiting, so the three families go side by side.
    let walks: Vec<_> = std::thread::scope(|threads| {
        let follow_all = |family| {
            let try_one = move |seed| (family, seed, catch_unwind(|| follow(family, seed, steps)));
            let seeds = seeds.clone();
            threads.spawn(move || Vec::from_iter(seeds.map(try_one)))
        };
        let threads = [Family::ChartRelease, Family::HelmRelease, Family::Istio].map(follow_all);
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let (mut total, mut failed) = (Tally::new(), Vec::new());
    for (family, seed, walk) in walks {
        match walk {
            Ok(tally) => tally.into_iter().for_each(|(outcome, count)| *total.entry(outcome).or_default() += count),
            Err(_) => failed.push((family, seed)),
        }
    }
    eprintln!("{total:#?}");
    assert!(failed.is_empty(), "these walks failed: {failed:?}");
}
