//! `diff`'s findings as text for a terminal.

use super::findings::Findings;
use super::summary::{self, Item};
use crate::cli::output::{Painter, Style};
use crate::message::printable;
use crate::review::{Change, Preview};

/// Among more releases than this, one that doesn't change is named only for its warnings.
const MOST_LISTED: usize = 5;

pub fn report(findings: &Findings, painter: Painter) -> String {
    let mut report = Report { painter, lines: Vec::new() };
    report.paint(Style::Bold, &summary::totals(findings));
    for (title, items) in summary::highlights(findings) {
        report.begin(title);
        for Item { subject, details, separator } in items {
            let colon = if details.is_empty() { "" } else { ": " };
            report.add(&format!("  {subject}{colon}{}", details.join(separator)));
        }
    }
    let title = summary::titles(&findings.releases);
    let (news, others): (Vec<_>, Vec<_>) = findings.releases.iter().partition(|preview| summary::is_news(preview));
    news.into_iter().for_each(|preview| report.release(&title(preview), preview));
    if !findings.objects.is_empty() {
        report.begin("Objects outside releases");
        findings.objects.iter().for_each(|change| report.change(&change.title(), change));
    }
    let is_listed = |preview: &&Preview| findings.releases.len() <= MOST_LISTED || !preview.warnings.is_empty();
    others.into_iter().filter(is_listed).for_each(|preview| report.release(&title(preview), preview));
    if !findings.warnings.is_empty() {
        report.add("");
        report.warnings(&findings.warnings);
    }
    if !findings.not_known.is_empty() {
        report.begin("Not known");
    }
    for part in &findings.not_known {
        let state = if part.touched { "may change" } else { "not touched" };
        report.paint(Style::Yellow, &format!("  {} ({state}): {}", part.subject, part.why));
    }
    report.lines.into_iter().map(|line| line + "\n").collect()
}

struct Report {
    painter: Painter,
    lines: Vec<String>,
}

impl Report {
    fn add(&mut self, line: &str) {
        self.lines.push(printable(line));
    }

    fn paint(&mut self, style: Style, line: &str) {
        self.lines.push(self.painter.paint(style, line));
    }

    fn begin(&mut self, heading: &str) {
        self.add("");
        self.paint(Style::Bold, heading);
    }

    fn warnings(&mut self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.paint(Style::Yellow, &format!("Warning: {warning}")));
    }

    fn release(&mut self, title: &str, preview: &Preview) {
        self.begin(&format!("{title}: {}", summary::verdict(preview)));
        if let Some(version) = &preview.chart_version {
            self.add(&format!("Chart: {} -> {}", version.from, version.to));
        }
        if preview.regenerates {
            self.add("The chart draws its random values and times again. They aren't shown as changes.");
        }
        summary::lists(preview).for_each(|(title, list)| self.add(&format!("{title}: {}", list.join(", "))));
        self.warnings(&preview.warnings);
        preview.errors.iter().for_each(|error| self.paint(Style::Red, &format!("Error: {error}")));
        summary::folded_note(&preview.changes).iter().for_each(|note| self.add(note));
        for change in preview.changes.iter().filter(|change| !change.is_folded_away()) {
            self.change(&format!("{}/{}", change.kind, change.name), change);
        }
    }

    fn change(&mut self, title: &str, change: &Change) {
        self.begin(&format!("{title} {}", summary::fate(change)));
        for line in change.short_diff().lines() {
            match line.chars().next() {
                Some('+') => self.paint(Style::Green, line),
                Some('-') => self.paint(Style::Red, line),
                Some('@') => self.paint(Style::Cyan, line),
                _ => self.add(line),
            }
        }
    }
}
