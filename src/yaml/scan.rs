//! Reads a few fields out of a document that is too large to build.

use super::error::{Error, Problem};
use super::events::{Event, Parser};
use super::limits::MAX_DEPTH;
use crate::memory::Charge;

/// One level of the way from a document's root to a scalar.
#[derive(Debug, PartialEq, Eq)]
pub enum Segment {
    Key(String),
    Item(usize),
}

/// Calls `visit` with the path and the text of each scalar value in the first document. Aliases are passed over.
pub fn scan(text: &str, mut visit: impl FnMut(&[Segment], &str)) -> Result<(), Error> {
    let _buffers = Charge::of(Parser::weight(text))?;
    let mut parser = Parser::new(text.trim_start_matches('\u{feff}'));
    let mut path = Vec::new();
    // For each segment: whether the next node is a key.
    let mut awaits_key = Vec::new();
    loop {
        let (event, mark) = parser.next()?;
        match event {
            Event::Start => continue,
            Event::DocumentEnd | Event::StreamEnd => return Ok(()),
            Event::ListStart { .. } | Event::MappingStart { .. } if path.len() >= MAX_DEPTH => {
                return Err(Problem::TooDeep.at(mark));
            }
            Event::ListStart { .. } | Event::MappingStart { .. } => {
                let is_mapping = matches!(event, Event::MappingStart { .. });
                path.push(if is_mapping { Segment::Key(String::new()) } else { Segment::Item(0) });
                awaits_key.push(is_mapping);
                continue;
            }
            Event::Scalar { text, .. } => match (path.last_mut(), awaits_key.last()) {
                (Some(Segment::Key(key)), Some(true)) => key.replace_range(.., &String::from_utf8_lossy(text)),
                _ => visit(&path, &String::from_utf8_lossy(text)),
            },
            Event::CollectionEnd => drop((path.pop(), awaits_key.pop())),
            Event::Alias { .. } => {}
        }
        match (path.last_mut(), awaits_key.last_mut()) {
            (Some(Segment::Item(position)), _) => *position += 1,
            (_, Some(awaits_key)) => *awaits_key = !*awaits_key,
            _ => {}
        }
    }
}
