//! The table that `get` prints. Its rows may come a few at a time.

use crate::message::printable;
use crate::review::Summary;

/// Unless the table is wide, a message is cut to this many characters.
const LONGEST_MESSAGE: usize = 72;
const TITLES: [&str; 11] =
    ["CONTEXT", "NAMESPACE", "KIND", "NAME", "READY", "REVISION", "VERSION", "STATE", "PLAN", "NEWER", "WHY"];

pub struct Table {
    /// The index of each column that is shown, with its width so far.
    columns: Vec<(usize, usize)>,
    is_wide: bool,
    has_begun: bool,
}

impl Table {
    pub fn new(has_contexts: bool, has_namespaces: bool, is_wide: bool) -> Self {
        let is_shown = |index: &usize| match TITLES[*index] {
            "CONTEXT" => has_contexts,
            "NAMESPACE" => has_namespaces,
            "NEWER" | "PLAN" => is_wide,
            _ => true,
        };
        Self {
            columns: (0..TITLES.len()).filter(is_shown).map(|index| (index, 0)).collect(),
            is_wide,
            has_begun: false,
        }
    }

    /// The lines for some more releases. The titles come before the first.
    pub fn lines<'a>(&mut self, releases: impl IntoIterator<Item = &'a Summary>) -> String {
        let mut rows = Vec::from_iter(releases.into_iter().map(|one| self.cells(one)));
        if !rows.is_empty() && !std::mem::replace(&mut self.has_begun, true) {
            rows.insert(0, TITLES.map(String::from));
        }
        for (index, width) in &mut self.columns {
            *width = rows.iter().map(|row| row[*index].chars().count()).fold(*width, usize::max);
        }
        let line = |row: &[String; 11]| {
            String::from_iter(self.columns.iter().map(|(at, width)| format!("{:width$}   ", row[*at])))
        };
        rows.iter().map(|row| format!("{}\n", printable(line(row).trim_end()))).collect()
    }

    fn cells(&self, one: &Summary) -> [String; 11] {
        let or_dash = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or("-".into());
        let states = Vec::from_iter(one.states.iter().map(|state| format!("{state:?}"))).join(",");
        let mut why = printable(&format!("{}: {}", one.headline.reason, one.headline.message));
        if !self.is_wide
            && let Some((end, _)) = why.char_indices().nth(LONGEST_MESSAGE)
        {
            why.replace_range(end.., "…");
        }
        [
            or_dash(one.context.clone()),
            or_dash(Some(one.namespace.clone())),
            one.kind.clone(),
            one.name.clone(),
            if one.ready { "True" } else { "False" }.into(),
            or_dash(one.revision.map(|revision| revision.to_string())),
            or_dash(one.chart_version.clone()),
            or_dash(Some(states)),
            or_dash(one.plan_id.clone()),
            or_dash(one.newer_version.clone()),
            why,
        ]
    }
}
