//! `diff`'s findings as text for a terminal, and as Markdown for a comment on a pull request.

use std::collections::{HashMap, HashSet};

use crate::api::status::Cause;
use crate::api::upgrades::WaitsFor;
use crate::message::printable;
use crate::review::{Change, Preview};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;
const LONGEST_DIFF: usize = 12_000;

/// It has no text from a chart or a resource.
fn verdict(preview: &Preview) -> String {
    let number = preview.revision.map_or("a revision".into(), |revision| format!("revision {revision}"));
    let outcome = match preview.reason {
        _ if !preview.errors.is_empty() => return "would be refused".into(),
        _ if preview.deleted && preview.changes.is_empty() => "is deleted, which deletes no object".into(),
        _ if preview.deleted => "is deleted, and its release is uninstalled".into(),
        None if preview.waits_for == Some(WaitsFor::Hold) => return "held, so no revision".into(),
        None if !preview.uninstalls.is_empty() => "uninstalls its release".into(),
        Some(_) if !preview.uninstalls.is_empty() => "uninstalls its release, and installs it anew".into(),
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
        Some(_) => outcome + ", in the next window",
        None if preview.suspended && preview.differs && !preview.deleted => outcome + ", once it is resumed",
        None => outcome,
    }
}

/// Gives the title of any of these previews: its resource, and its release too where the resource has several.
fn titles(previews: &[Preview]) -> impl Fn(&Preview) -> String {
    let mut releases = HashMap::<_, HashSet<_>>::new();
    for preview in previews {
        releases.entry(&preview.resource).or_default().insert(&preview.release);
    }
    move |preview| match releases.get(&preview.resource).map(HashSet::len) {
        Some(2..) => format!("{} (release {})", preview.resource, preview.release),
        _ => preview.resource.clone(),
    }
}

fn lists(preview: &Preview) -> impl Iterator<Item = (&str, &[String])> {
    let Preview { recreates, leaves, restarts, regenerated, hooks, .. } = preview;
    let all = [
        ("Recreates", recreates),
        ("Leaves", leaves),
        ("Restarts", restarts),
        ("Regenerates", regenerated),
        ("Hooks", hooks),
    ];
    all.into_iter().filter(|(_, list)| !list.is_empty()).map(|(title, list)| (title, &list[..]))
}

pub fn text(previews: &[Preview], is_coloured: bool) -> String {
    let paint = |code: u8, text: &str| if is_coloured { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() };
    let (title, mut lines) = (titles(previews), Vec::new());
    for preview in previews {
        lines.push(paint(1, &printable(&format!("{}: {}", title(preview), verdict(preview)))));
        if preview.regenerates {
            lines.push("The chart draws its random values and times again. They aren't shown as changes.".into());
        }
        lines.extend(lists(preview).map(|(title, list)| format!("{title}: {}", list.join(", "))));
        lines.extend(preview.warnings.iter().map(|warning| paint(33, &format!("Warning: {warning}"))));
        for change in &preview.changes {
            lines.extend([String::new(), paint(1, &format!("{}/{} {}", change.kind, change.name, change.change))]);
            for line in change.diff.lines() {
                let colour = [('+', 32), ('-', 31), ('@', 36)].into_iter().find(|(mark, _)| line.starts_with(*mark));
                lines.push(colour.map_or_else(|| line.to_owned(), |(_, code)| paint(code, line)));
            }
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// More backticks than `text` has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

/// A code span, in which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let (text, fence) = (printable(text), fence(text, 1));
    if fence.len() > 1 { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

fn block(change: &Change) -> String {
    let fits = &change.diff[..change.diff.floor_char_boundary(LONGEST_DIFF)];
    let (diff, note) = match fits.len() < change.diff.len() {
        true => (fits.rsplit_once('\n').map_or("", |(lines, _)| lines), "\nThe rest is left out.\n"),
        false => (fits.trim_end_matches('\n'), ""),
    };
    let (title, fence) = (code(&format!("{}/{}", change.kind, change.name)), fence(diff, 3));
    format!("\n{title} {}\n\n{fence}diff\n{diff}\n{fence}\n{note}", change.change)
}

pub fn markdown(previews: &[Preview]) -> String {
    let is_news = |preview: &&Preview| preview.differs || !preview.errors.is_empty() || !preview.warnings.is_empty();
    let title = titles(previews);
    let heading = |preview: &Preview| {
        let mut text = format!("\n### {} {}\n\n", code(&title(preview)), verdict(preview));
        text.extend(preview.errors.iter().map(|error| format!("- **Error:** {}\n", code(error))));
        text.extend(preview.warnings.iter().map(|warning| format!("- **Warning:** {}\n", code(warning))));
        for (title, list) in lists(preview) {
            text += &format!("- {title}: {}\n", Vec::from_iter(list.iter().map(|item| code(item))).join(", "));
        }
        text
    };
    let mut news: Vec<_> = previews.iter().filter(is_news).collect();
    news.sort_by_key(|preview| preview.errors.is_empty());
    let (changing, refused) =
        (previews.iter().filter(|it| it.differs).count(), news.iter().filter(|it| !it.errors.is_empty()).count());
    let mut text = format!("## Evenkeel: {changing} of {} releases change", previews.len());
    text += &if refused > 0 { format!(", and {refused} would be refused\n") } else { "\n".into() };
    // The verdicts get their room before any diff does.
    let (mut room, mut left_out) = (LONGEST_COMMENT, 0);
    let mut fit = |part: String| match room.checked_sub(part.len()) {
        Some(rest) => {
            room = rest;
            Some(part)
        }
        None => {
            left_out += 1;
            None
        }
    };
    let headings: Vec<_> = news.iter().map(|preview| fit(heading(preview))).collect();
    for (preview, heading) in news.into_iter().zip(headings) {
        let Some(heading) = heading else { continue };
        text += &heading;
        text.extend(preview.changes.iter().filter_map(|change| fit(block(change))));
    }
    if left_out > 0 {
        text += &format!("\n{left_out} more parts don't fit into a comment. `evenkeel diff` shows them all.\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_names_the_release_only_where_its_resource_has_several() {
        let previews =
            [("Tag a", "mesh/base"), ("Tag a", "mesh/tag"), ("Tag b", "mesh/b")].map(|(resource, release)| Preview {
                resource: resource.into(),
                release: release.into(),
                differs: true,
                ..Preview::default()
            });
        let report = text(&previews, false);
        let headings = Vec::from_iter(report.lines().filter_map(|line| Some(line.split_once(':')?.0)));
        assert_eq!(headings, ["Tag a (release mesh/base)", "Tag a (release mesh/tag)", "Tag b"]);
        assert!(markdown(&previews).contains("### `Tag a (release mesh/tag)`"));
    }
}
