//! Hides what a chart computes from a secret, such as a checksum or a password's hash, which no search for the secret finds.

use crate::manifest::lines_in;
use std::collections::HashSet;

use serde_json::Value;

use super::listing::Preview;
use crate::failure::Failure;
use crate::fields::drift::{self, Difference};
use crate::message::Scrubber;
use crate::plan::effects::Comparison;
use crate::reconcile::Release;
use crate::reconcile::assess::Proposal;
use crate::reconcile::render::Renderer;
use crate::storage::Secrecy;

const ALL_HIDDEN: &str =
    "the diffs are hidden, as the chart fails with other secrets, so what it computes from them can't be told";

/// Has the release's scrubber hide each line of text that the proposal's chart renders differently with other secrets, and
/// the deployed lines in `comparisons` that those replace.
pub async fn hide(
    release: &Release<'_>,
    proposal: &Proposal,
    comparisons: &[Comparison],
    preview: &mut Preview,
) -> Result<(), Failure> {
    let render = proposal.revision.as_ref().and_then(|revision| revision.render.as_ref());
    let Some((inputs, render)) = proposal.inputs.clone().zip(render) else { return Ok(()) };
    if render.secrecy == Secrecy::Nothing {
        return Ok(());
    }
    let renderer = Renderer::new(release, &proposal.stored, inputs).await?;
    let disguised = match renderer.render_with_other_secrets(render).await {
        Ok(disguised) => disguised,
        Err(failure) if failure.is_outage() => return Err(failure),
        Err(_) => {
            if !std::mem::replace(&mut preview.hides_all, true) {
                preview.warnings.push(ALL_HIDDEN.into());
            }
            return Ok(());
        }
    };
    let mut scrubber = release.scrubber.lock();
    let computed = computed_lines(&scrubber, &render.documents, &disguised.documents);
    for comparison in comparisons {
        for (key, new) in &comparison.new {
            if let Some(old) = comparison.old.get(key) {
                learn_replaced(&mut scrubber, &computed, old, new);
            }
        }
    }
    computed.into_iter().for_each(|line| scrubber.learn(line));
    Ok(())
}

/// The lines that only `real` has. One that differs only by secrets that the scrubber finds in it stays readable.
fn computed_lines<'a>(scrubber: &Scrubber, real: &'a [Value], disguised: &[Value]) -> HashSet<&'a str> {
    let real = lines_in(real);
    let disguised = lines_in(disguised);
    let scrubbed: HashSet<String> =
        disguised.iter().filter(|line| !real.contains(**line)).map(|line| scrubber.scrub(line)).collect();
    real.into_iter().filter(|line| !disguised.contains(*line) && !scrubbed.contains(&scrubber.scrub(line))).collect()
}

/// What a computed line takes the place of was most likely computed from an earlier secret.
fn learn_replaced(scrubber: &mut Scrubber, computed: &HashSet<&str>, old: &Value, new: &Value) {
    for Difference { old, new, .. } in drift::changes(old, new) {
        let before = lines_in(old.as_slice());
        let after = lines_in(new.as_slice());
        if after.difference(&before).any(|line| computed.contains(*line)) {
            before.difference(&after).for_each(|line| scrubber.learn(line));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_computed_line_is_hidden_with_the_one_that_it_replaces_and_no_other() {
        let object = |secret: &str, sum: &str, colour: &str| json!({"url": format!("db://{secret}@db"), "file": format!("mode: fast\nsum: {sum}"), "colour": colour});
        let mut scrubber = Scrubber::default();
        ["hunter2", "ivoufs3"].into_iter().for_each(|secret| scrubber.learn(secret));
        let real = [object("hunter2", "1111", "pink")];
        let computed = computed_lines(&scrubber, &real, &[object("ivoufs3", "2222", "pink")]);
        assert_eq!(computed, HashSet::from(["sum: 1111"]));
        learn_replaced(&mut scrubber, &computed, &object("hunter2", "0000", "blue"), &real[0]);
        assert_eq!(scrubber.scrub("mode: fast, sum: 0000, blue"), "mode: fast, ***, blue");
    }
}
