//! A unified diff as rows with the old line on the left and the new one on the right.

use serde::Serialize;

/// A longer diff is cut, and says so.
const MOST_ROWS: usize = 400;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Line {
    old: Option<String>,
    new: Option<String>,
    /// Whether both sides have the same text.
    same: bool,
    /// It stands for lines that are left out.
    gap: Option<&'static str>,
}

pub fn of(diff: &str) -> Vec<Line> {
    let (mut rows, mut unpaired) = (Vec::<Line>::new(), 0);
    for (mark, text) in diff.lines().filter_map(|line| line.split_at_checked(1)) {
        let text = Some(text.to_owned());
        match mark {
            "-" => {
                rows.push(Line { old: text, ..Line::default() });
                unpaired += 1;
            }
            "+" if unpaired > 0 => {
                let index = rows.len() - unpaired;
                rows[index].new = text;
                unpaired -= 1;
            }
            "+" => rows.push(Line { new: text, ..Line::default() }),
            "@" if rows.is_empty() => {}
            "@" => rows.push(Line { gap: Some("⋯"), ..Line::default() }),
            _ => rows.push(Line { old: text.clone(), new: text, same: true, gap: None }),
        }
        if !["-", "+"].contains(&mark) {
            unpaired = 0;
        }
    }
    if rows.len() > MOST_ROWS {
        rows.truncate(MOST_ROWS);
        rows.push(Line { gap: Some("The rest is left out. evenkeel diff shows all of it."), ..Line::default() });
    }
    rows
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_removed_line_stands_beside_the_one_that_takes_its_place() {
        let rows = super::of("@@ -1,4 +1,4 @@\n a\n-b\n-c\n+B\n d\n+e\n");
        let sides = Vec::from_iter(
            rows.iter().map(|row| [&row.old, &row.new].map(|side| side.as_deref().unwrap_or("_")).concat()),
        );
        assert_eq!(sides, ["aa", "bB", "c_", "dd", "_e"]);
    }
}
