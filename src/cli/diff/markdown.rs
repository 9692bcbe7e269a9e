//! `diff`'s findings as a comment on a pull request. All text from the files or from a chart is code there.

use super::findings::Findings;
use super::summary::{self, Item};
use crate::message::printable;
use crate::review::{Change, Preview};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;
const LONGEST_DIFF: usize = 12_000;
const MOST_DETAILS: usize = 20;

/// What matters most gets its room first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Error,
    Summary,
    Verdict,
    Diff,
    Aside,
}

/// Some lines with what goes before and after them. It is left out if its frame doesn't fit.
struct Section {
    rank: Rank,
    head: String,
    parts: Vec<(Rank, String)>,
    tail: &'static str,
}

impl Section {
    fn list(rank: Rank, title: &str, lines: impl IntoIterator<Item = String>) -> Option<Self> {
        let parts = Vec::from_iter(lines.into_iter().map(|line| (rank, format!("- {line}\n"))));
        (!parts.is_empty()).then(|| Self { rank, head: format!("\n**{title}**\n\n"), parts, tail: "" })
    }

    /// `summary` is HTML.
    fn folded(rank: Rank, summary: &str, parts: Vec<(Rank, String)>) -> Self {
        Self { rank, head: format!("\n<details><summary>{summary}</summary>\n\n"), parts, tail: "\n</details>\n" }
    }
}

pub fn report(findings: &Findings) -> String {
    let title = summary::titles(&findings.releases);
    let mut sections =
        Vec::from_iter(Section::list(Rank::Error, "Errors", findings.all_errors().iter().map(|it| code(it))));
    for (title, items) in summary::highlights(findings) {
        sections.extend(Section::list(Rank::Summary, title, items.iter().map(item)));
    }
    let not_known = |touched| {
        let parts = findings.not_known.iter().filter(move |part| part.touched == touched);
        parts.map(|part| format!("{}: {}", code(&part.subject), code(&part.why)))
    };
    sections.extend(Section::list(Rank::Summary, "Changes whose effect isn't known", not_known(true)));
    let (news, others): (Vec<_>, Vec<_>) = findings.releases.iter().partition(|preview| summary::is_news(preview));
    sections.extend(news.into_iter().map(|preview| release(&title(preview), preview)));
    for change in &findings.objects {
        let summary = format!("{} {}", html_code(&change.title()), summary::fate(change));
        sections.push(Section::folded(Rank::Verdict, &summary, vec![(Rank::Diff, block(change))]));
    }
    let of_others =
        others.iter().flat_map(|it| it.warnings.iter().map(|why| format!("{}: {}", code(&title(it)), code(why))));
    let warnings = Vec::from_iter(findings.warnings.iter().map(|warning| code(warning)).chain(of_others));
    for (title, lines) in [("Warnings", warnings), ("Not followed, and not touched", not_known(false).collect())] {
        let parts = Vec::from_iter(lines.iter().map(|line| (Rank::Aside, format!("- {line}\n"))));
        sections.extend(
            (!lines.is_empty()).then(|| Section::folded(Rank::Aside, &format!("{title} ({})", lines.len()), parts)),
        );
    }
    format!("## Evenkeel: {}\n{}", summary::totals(findings), fitted(sections))
}

fn item(item: &Item) -> String {
    let mut details = Vec::from_iter(item.details.iter().take(MOST_DETAILS).map(|detail| code(detail)));
    details
        .extend((item.details.len() > MOST_DETAILS).then(|| format!("and {} more", item.details.len() - MOST_DETAILS)));
    let colon = if details.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", code(&item.subject), details.join(item.separator))
}

fn release(title: &str, preview: &Preview) -> Section {
    let mut lines =
        Vec::from_iter(preview.chart_version.iter().map(|it| format!("Chart: {} -> {}", code(&it.from), code(&it.to))));
    lines.extend(preview.warnings.iter().map(|warning| format!("**Warning:** {}", code(warning))));
    for (title, list) in summary::lists(preview) {
        lines.push(format!("{title}: {}", Vec::from_iter(list.iter().map(|item| code(item))).join(", ")));
    }
    lines.extend(summary::folded_note(&preview.changes));
    let mut parts = Vec::from_iter(lines.into_iter().map(|line| (Rank::Verdict, format!("- {line}\n"))));
    for change in preview.changes.iter().filter(|change| !change.is_folded_away()) {
        let title = code(&format!("{}/{}", change.kind, change.name));
        parts.push((Rank::Diff, format!("\n{title} {}\n\n{}", change.change, block(change))));
    }
    let warned = if preview.warnings.is_empty() { "" } else { ", with warnings" };
    Section::folded(Rank::Verdict, &format!("{} {}{warned}", html_code(title), summary::verdict(preview)), parts)
}

/// As much of the sections as a comment holds.
fn fitted(sections: Vec<Section>) -> String {
    // Each piece is a section's frame, or one of its parts. The sort is stable, so a frame comes before its parts.
    let mut pieces = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        pieces.push((section.rank, index, None, section.head.len() + section.tail.len()));
        pieces.extend(
            section.parts.iter().enumerate().map(|(part, (rank, text))| (*rank, index, Some(part), text.len())),
        );
    }
    pieces.sort_by_key(|(rank, ..)| *rank);
    let (mut room, mut kept) = (LONGEST_COMMENT, std::collections::HashSet::new());
    for &(_, index, part, length) in &pieces {
        if length <= room && (part.is_none() || kept.contains(&(index, None))) {
            room -= length;
            kept.insert((index, part));
        }
    }
    let mut text = String::new();
    for (index, section) in sections.iter().enumerate().filter(|(index, _)| kept.contains(&(*index, None))) {
        let parts = section.parts.iter().enumerate().filter(|(part, _)| kept.contains(&(index, Some(*part))));
        text += &section.head;
        text.extend(parts.map(|(_, (_, text))| text.as_str()));
        text += section.tail;
    }
    if kept.len() < pieces.len() {
        text += &format!(
            "\n{} more parts don't fit into a comment. `evenkeel diff` shows them all.\n",
            pieces.len() - kept.len()
        );
    }
    text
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

/// The same within HTML, where Markdown's spans don't count.
fn html_code(text: &str) -> String {
    format!("<code>{}</code>", handlebars::html_escape(&printable(text)))
}

fn block(change: &Change) -> String {
    let whole = change.short_diff();
    let fits = &whole[..whole.floor_char_boundary(LONGEST_DIFF)];
    let (diff, note) = match fits.len() < whole.len() {
        true => (fits.rsplit_once('\n').map_or("", |(lines, _)| lines), "\nThe rest is left out.\n"),
        false => (fits.trim_end_matches('\n'), ""),
    };
    let fence = fence(diff, 3);
    format!("{fence}diff\n{diff}\n{fence}\n{note}")
}
