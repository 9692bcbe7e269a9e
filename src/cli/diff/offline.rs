//! Compares two states of a repository, with no cluster.

use crate::api::Owner;
use crate::source::DeclaredChart;
use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use serde_json::Value;

use super::admission::check_identity;
use super::findings::{Findings, NotKnown};
use super::objects::{self, Difference};
use crate::cli::files::Files;
use crate::cli::output::{Failure, RELEASES_AT_ONCE};
use crate::cli::progress::Progress;
use crate::kinds::gitops;
use crate::manifest::{ObjectKey, items, text};
use crate::reconcile::Desired;
use crate::repository::{Document, Gap};
use crate::review::{Preview, Side, preview_offline, untouched_fault};
use crate::runtime::Planned;

const RENDERED_FIELDS: [&str; 4] = ["chart", "values", "valuesFrom", "version"];

/// One release on both sides. It is None on the side that lacks it.
struct Pair {
    old: Option<Desired>,
    new: Option<Desired>,
    is_same_resource: bool,
}

struct States<'a> {
    old: &'a Files,
    new: &'a Files,
}

/// What would happen if the `new` files took the place of the `old` ones.
pub async fn compare(old: &Files, mut new: Files, progress: &Progress) -> Result<Findings, Failure> {
    if old.is_empty() && new.is_empty() {
        return Err(new.none_found().into());
    }
    if let Some((given, earlier)) = new.operator.context.given.as_mut().zip(old.operator.context.given.as_ref()) {
        given.follow(earlier);
    }
    let states = States { old, new: &new };
    let mut findings = Findings { warnings: new.warnings.clone(), ..Findings::default() };
    if old.resources.is_empty() && new.resources.is_empty() {
        findings.warnings.push(new.none_found());
    }
    let pairs = states.pair_releases(&mut findings).await?;
    let mut previews = stream::iter(&pairs).map(|pair| states.preview(pair)).buffered(RELEASES_AT_ONCE).enumerate();
    while let Some((index, preview)) = previews.next().await {
        progress.say(format_args!("Releases compared: {} of {}", index + 1, pairs.len()));
        findings.releases.extend(preview);
    }
    states.compare_gaps(&mut findings);
    let differences = states.compare_objects(&mut findings);
    objects::conclude(&mut findings, differences, &[&old.operator.context, &new.operator.context]);
    Ok(findings)
}

impl States<'_> {
    /// The releases of the resources that have no fault. The others go into `findings`.
    async fn pair_releases(&self, findings: &mut Findings) -> Result<Vec<Pair>, Failure> {
        let earlier = self.old.plan(&[]).await?;
        let planned = self.new.plan(&earlier).await?;
        let mut earlier = BTreeMap::from_iter(earlier.into_iter().map(|old| (ObjectKey::of(&old.resource), old)));
        let mut pairs = Vec::new();
        for new in planned {
            let key = ObjectKey::of(&new.resource);
            let old = earlier.remove(&key);
            let is_same = old.as_ref().is_some_and(|old| old.resource == new.resource);
            if let Some(fault) = self.new.fault_of(&new) {
                let message = self.new.in_file(&key, &fault);
                if is_same && old.and_then(|old| self.old.fault_of(&old)) == Some(fault) {
                    findings.releases.push(Preview {
                        resource: key.title(),
                        warnings: vec![untouched_fault(message)],
                        ..Preview::default()
                    });
                } else {
                    findings.refuse(&key, message);
                }
                continue;
            }
            let before = old.and_then(|old| old.releases.ok()).unwrap_or_default();
            let after = new.releases.unwrap_or_default();
            match check_identity(&self.new.operator, &new.resource, &before, &after) {
                Ok(()) => pairs.extend(pair_up(before, after, is_same)),
                Err(error) => findings.refuse(&key, error),
            }
        }
        for Planned { resource, releases } in earlier.into_values() {
            if self.is_deleted(&resource) {
                pairs.extend(pair_up(releases.unwrap_or_default(), Vec::new(), false));
            }
        }
        Ok(pairs)
    }

    async fn preview(&self, pair: &Pair) -> Option<Preview> {
        let before = pair.old.as_ref().map(|desired| Side { context: &self.old.operator.context, desired });
        let after = pair.new.as_ref().map(|desired| Side { context: &self.new.operator.context, desired });
        let mut preview = preview_offline(before, after, pair.is_same_resource).await?;
        preview.fields = pair.new.iter().flat_map(|desired| self.changed_fields(&desired.owner)).collect();
        Some(preview)
    }

    /// The fields of a resource's spec that change, apart from those that every render shows.
    fn changed_fields(&self, owner: &Owner) -> Vec<String> {
        let key = ObjectKey::new(&owner.group, &owner.kind, &owner.namespace, &owner.name);
        let Some((old, new)) = self.old.get(&key).zip(self.new.get(&key)) else { return Vec::new() };
        let [old, new] = [old, new].map(|document| &document.object["spec"]);
        let names =
            BTreeSet::from_iter([old, new].into_iter().filter_map(Value::as_object).flat_map(|spec| spec.keys()));
        let changed =
            names.into_iter().filter(|name| old[name] != new[name] && !RENDERED_FIELDS.contains(&name.as_str()));
        changed.map(|name| format!("spec.{name}")).collect()
    }

    /// Whether a resource that only the old side has is deleted. One that is another's child goes by its parent.
    fn is_deleted(&self, resource: &Value) -> bool {
        let key = ObjectKey::of(resource);
        let parent = items(&resource["metadata"]["ownerReferences"]).first();
        let parent = parent
            .map(|parent| ObjectKey::new(&key.group, text(&parent["kind"]), &key.namespace, text(&parent["name"])));
        let document = self.old.get(&key).or_else(|| self.old.get(&parent.filter(|it| self.new.get(it).is_none())?));
        document.is_none_or(|document| !self.new.hides(&document.appliers, Some(self.old)) && self.is_pruned(document))
    }

    /// Whether an object that the new files lack is deleted. Each applier that goes with it must be pruned as well.
    fn is_pruned(&self, document: &Document) -> bool {
        let mut object = &document.object;
        for applier in document.appliers.iter().rev() {
            if let Some(kept) = self.new.get(applier) {
                return gitops::prunes(&kept.object, false, object);
            }
            let Some(gone) = self.old.get(applier) else { break };
            if !gitops::prunes(&gone.object, true, object) {
                return false;
            }
            object = &gone.object;
        }
        true
    }

    fn compare_objects(&self, findings: &mut Findings) -> Vec<Difference> {
        let mut differences = Vec::new();
        for key in BTreeSet::from_iter(self.old.documents.keys().chain(self.new.documents.keys())) {
            let is_same = self.new.is_same_in(self.old, key);
            if let Some(refusal) = self.new.refusals.get(key).filter(|_| !self.new.resources.contains(key)) {
                let message = self.new.in_file(key, refusal);
                if is_same && self.old.refusals.get(key) == Some(refusal) {
                    findings.warnings.push(format!("{}: {}", key.title(), untouched_fault(message)));
                } else {
                    findings.errors.push(format!("{}: {message}", key.title()));
                }
            }
            let appliers =
                self.new.get(key).or(self.old.get(key)).into_iter().flat_map(|document| document.appliers.iter());
            for applier in appliers
                .filter(|it| !is_same && self.new.get(it).is_some_and(|it| it.object["spec"]["suspend"] == true))
            {
                let warning = format!("the {} is suspended, so its changes wait until it is resumed", applier.title());
                findings.warnings.extend((!findings.warnings.contains(&warning)).then_some(warning));
            }
            if !is_same && !findings.tells_of(key) {
                differences.extend(self.difference(key, findings));
            }
        }
        differences
    }

    /// The last of a key's documents that differ. None if the object only seems to go, because it isn't followed any more.
    fn difference(&self, key: &ObjectKey, findings: &mut Findings) -> Option<Difference> {
        let [mut old, mut new] = [self.old, self.new].map(|files| files.documents.get(key).into_iter().flatten().rev());
        let (old, new) = loop {
            match (old.next(), new.next()) {
                (Some(old), Some(new)) if old.is_same_as(new) => {}
                differing => break differing,
            }
        };
        let removed = old.filter(|_| new.is_none());
        if removed.is_some_and(|document| self.new.hides(&document.appliers, Some(self.old))) {
            return None;
        }
        if old.zip(new).is_some_and(|(old, new)| old.ciphertext != new.ciphertext) {
            findings.warnings.push(format!("the {} is encrypted, and its ciphertext changes", key.title()));
        }
        if old.zip(new).is_some_and(|(old, new)| old.unknown_variables != new.unknown_variables) {
            findings.warnings.push(format!("the {} uses other variables, whose values aren't known", key.title()));
        }
        let points_elsewhere = |(old, new): (&Document, &Document)| {
            ["url", "ref"].iter().any(|it| old.object["spec"][it] != new.object["spec"][it])
        };
        if DeclaredChart::has_files(key) && old.zip(new).is_some_and(points_elsewhere) {
            let why = "it names other files now, and only those at hand are compared".into();
            findings.not_known.push(NotKnown { subject: key.title(), why, touched: true });
        }
        let stays = removed.is_some_and(|document| self.new.get(key).is_some() || !self.is_pruned(document));
        let [old, new] = [old, new].map(|document| document.map(|document| (*document.object).clone()));
        Some(Difference { key: key.clone(), old, new, stays })
    }

    fn compare_gaps(&self, findings: &mut Findings) {
        let is_same = |one: &Gap, other: &Gap| {
            (&one.subject, &one.why, &one.digest) == (&other.subject, &other.why, &other.digest)
        };
        for gap in &self.new.gaps {
            findings.add_gap(gap, !self.old.gaps.iter().any(|old| is_same(old, gap)));
        }
        for gap in self.old.gaps.iter().filter(|old| self.new.gaps.iter().all(|new| new.subject != old.subject)) {
            let why = format!("before the change, {}", gap.why);
            findings.not_known.push(NotKnown { subject: gap.subject.clone(), why, touched: true });
        }
    }
}

/// Pairs the releases of one resource. A resource's first release is its first on both sides, wherever it moves.
fn pair_up(mut old: Vec<Desired>, new: Vec<Desired>, is_same_resource: bool) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (index, desired) in new.into_iter().enumerate() {
        let earlier = old.extract_if(.., |old| index == 0 || old.id.name == desired.id.name).next();
        pairs.push(Pair { old: earlier, new: Some(desired), is_same_resource });
    }
    pairs.extend(old.into_iter().map(|gone| Pair { old: Some(gone), new: None, is_same_resource }));
    pairs
}
