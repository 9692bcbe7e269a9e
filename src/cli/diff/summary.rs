//! The words of `diff`'s report, which its text and its Markdown share.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::findings::Findings;
use crate::api::status::Cause;
use crate::api::upgrades::WaitsFor;
use crate::review::{Change, Preview};

/// One line of the summary.
pub struct Item {
    /// A resource or an object.
    pub subject: String,
    /// Names from the files or the chart.
    pub details: Vec<String>,
    /// What stands between two details.
    pub separator: &'static str,
}

/// Whether a release is more than a line of the totals.
pub fn is_news(preview: &Preview) -> bool {
    preview.differs || !preview.errors.is_empty() || preview.waits_for.is_some()
}

pub fn totals(findings: &Findings) -> String {
    let releases = &findings.releases;
    let mut parts =
        vec![format!("{} of {} releases change", releases.iter().filter(|it| it.differs).count(), releases.len())];
    let counts = [
        (releases.iter().filter(|it| !it.errors.is_empty()).count(), "would be refused", "would be refused"),
        (findings.objects.len(), "other object changes", "other objects change"),
        (findings.not_known.iter().filter(|it| it.touched).count(), "change isn't known", "changes aren't known"),
        (findings.errors.len(), "other part has an error", "other parts have errors"),
    ];
    for (count, one, several) in counts.into_iter().filter(|(count, ..)| *count > 0) {
        parts.push(format!("{count} {}", if count == 1 { one } else { several }));
    }
    let last = (parts.len() > 1).then(|| parts.pop()).flatten();
    parts.join(", ") + &last.map(|last| format!(", and {last}")).unwrap_or_default()
}

/// What a reviewer must not miss, under titles: what is uninstalled and deleted, and then the images that change.
pub fn highlights(findings: &Findings) -> Vec<(&'static str, Vec<Item>)> {
    let title = titles(&findings.releases);
    let list = |subject: String, details: Vec<String>| Item { subject, details, separator: ", " };
    let (mut uninstalls, mut deletions, mut images) = (Vec::new(), Vec::new(), Vec::new());
    for preview in &findings.releases {
        let removed = preview.changes.iter().filter(|change| change.is_removal());
        let mut deleted = Vec::from_iter(removed.map(|change| format!("{}/{}", change.kind, change.name)));
        if !preview.uninstalls.is_empty() || preview.deleted && !deleted.is_empty() {
            let release = preview.uninstalls.is_empty().then(|| preview.release.clone());
            uninstalls.push(list(title(preview), preview.uninstalls.iter().cloned().chain(release).collect()));
        }
        deleted.extend(preview.recreates.iter().cloned());
        deletions.extend((!deleted.is_empty()).then(|| list(title(preview), deleted)));
        images.extend(images_in(&title(preview), &preview.changes));
    }
    for change in &findings.objects {
        deletions.extend((change.is_removal() && !change.stays).then(|| list(change.title(), Vec::new())));
        images.extend(images_in(&change.title(), std::slice::from_ref(change)));
    }
    let all = [("Uninstalls", uninstalls), ("Deletions", deletions), ("Images", images)];
    all.into_iter().filter(|(_, items)| !items.is_empty()).collect()
}

fn images_in(subject: &str, changes: &[Change]) -> Vec<Item> {
    let images = BTreeSet::from_iter(changes.iter().flat_map(|change| change.images.clone()));
    images
        .into_iter()
        .map(|it| Item { subject: subject.into(), details: vec![it.from, it.to], separator: " -> " })
        .collect()
}

/// What happens to an object.
pub fn fate(change: &Change) -> &'static str {
    if change.stays { "removed from the files, and stays in the cluster" } else { change.change }
}

/// A sentence about what the diffs of a release leave out, if they do.
pub fn folded_note(changes: &[Change]) -> Option<String> {
    let count = changes.iter().filter(|change| change.folded.is_some()).count();
    let objects = if count == 1 { "object" } else { "objects" };
    (count > 0).then(|| {
        format!("Labels and checksums that only follow the chart's version are left out, in {count} {objects}.")
    })
}

/// What happens to a release. It has no text from a chart or a resource.
pub fn verdict(preview: &Preview) -> String {
    let number = preview.revision.map_or("a revision".into(), |revision| format!("revision {revision}"));
    let outcome = match preview.reason {
        _ if !preview.errors.is_empty() => return "would be refused".into(),
        _ if preview.deleted && preview.changes.is_empty() && preview.uninstalls.is_empty() => {
            "is deleted, which deletes no object".into()
        }
        _ if preview.deleted => "is deleted, and its release is uninstalled".into(),
        None if preview.waits_for == Some(WaitsFor::Hold) => return "held, so no revision".into(),
        None if !preview.uninstalls.is_empty() => "uninstalls its release".into(),
        Some(_) if !preview.uninstalls.is_empty() => "uninstalls its release, and installs it anew".into(),
        None if preview.may_change => "may change, although no revision is certain".into(),
        None if preview.differs => "changes what is under crds/, with no revision".into(),
        None if preview.suspended => "suspended, so no revision".into(),
        None => "no change, no revision".into(),
        Some(reason) if preview.changes.is_empty() && reason != Cause::Installed => {
            format!("makes {number} ({reason}), which changes no object")
        }
        Some(reason) => format!("makes {number} ({reason})"),
    };
    match preview.waits_for {
        Some(WaitsFor::Approval) => outcome + ", once it is approved",
        Some(WaitsFor::Promotion) => outcome + ", once it is promoted",
        Some(_) => outcome + ", in the next window",
        None if preview.suspended && preview.differs && !preview.deleted => outcome + ", once it is resumed",
        None => outcome,
    }
}

/// Gives the title of any of these previews: its resource, and its release too where the resource has several.
pub fn titles(previews: &[Preview]) -> impl Fn(&Preview) -> String {
    let mut releases = HashMap::<_, HashSet<_>>::new();
    for preview in previews {
        releases.entry(&preview.resource).or_default().insert(&preview.release);
    }
    move |preview| match releases.get(&preview.resource).map(HashSet::len) {
        Some(2..) => format!("{} (release {})", preview.resource, preview.release),
        _ => preview.resource.clone(),
    }
}

pub fn lists(preview: &Preview) -> impl Iterator<Item = (&str, &[String])> {
    let Preview { fields, recreates, leaves, restarts, regenerated, hooks, .. } = preview;
    let all = [
        ("Also changes", fields),
        ("Recreates", recreates),
        ("Leaves", leaves),
        ("Restarts", restarts),
        ("Regenerates", regenerated),
        ("Hooks", hooks),
    ];
    all.into_iter().filter(|(_, list)| !list.is_empty()).map(|(title, list)| (title, &list[..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_names_the_release_only_where_its_resource_has_several() {
        let previews =
            [("Tag a", "mesh/base"), ("Tag a", "mesh/tag"), ("Tag b", "mesh/b")].map(|(resource, release)| Preview {
                resource: resource.into(),
                release: release.into(),
                ..Preview::default()
            });
        let headings = Vec::from_iter(previews.iter().map(titles(&previews)));
        assert_eq!(headings, ["Tag a (release mesh/base)", "Tag a (release mesh/tag)", "Tag b"]);
    }
}
