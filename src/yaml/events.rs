//! libyaml's event parser behind a safe interface: the only `unsafe` code in the project.
//!
//! Helm's YAML library descends from libyaml, so this parser accepts the same odd texts that real charts contain. The
//! safe parsers differ from it on some of those, or panic on them. Its interface is C's, and sound use takes three
//! things, all kept inside [`Parser`]:
//!
//! - the parser points into itself, so it lives on the heap and is reached through one raw pointer only;
//! - it points into the input, which the lifetime keeps borrowed;
//! - an event owns its strings, so [`Event`] borrows the parser, which frees them before it reads the next.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use unsafe_libyaml::*;

use super::error::{Error, Mark, Problem};

pub(super) enum Event<'a> {
    Scalar {
        text: &'a [u8],
        plain: bool,
        tag: Option<&'a [u8]>,
        anchor: Option<&'a [u8]>,
    },
    Alias {
        anchor: &'a [u8],
    },
    ListStart {
        anchor: Option<&'a [u8]>,
    },
    MappingStart {
        anchor: Option<&'a [u8]>,
    },
    CollectionEnd,
    /// The start of the stream or of a document.
    Start,
    DocumentEnd,
    StreamEnd,
}

pub(super) struct Parser<'input> {
    raw: *mut yaml_parser_t,
    current: Option<yaml_event_t>,
    input: PhantomData<&'input str>,
}

impl<'input> Parser<'input> {
    /// The most memory that the parser takes for `input`: a buffer for a scalar doubles as it fills.
    pub fn weight(input: &str) -> usize {
        3 * input.len()
    }

    pub fn new(input: &'input str) -> Self {
        let raw = Box::into_raw(Box::<yaml_parser_t>::new_uninit()).cast::<yaml_parser_t>();
        // SAFETY: `raw` is a fresh allocation of the right layout, and initialising fills all of it. That cannot
        // fail: the library aborts when memory runs out. The input outlives the parser.
        unsafe {
            let _ = yaml_parser_initialize(raw);
            yaml_parser_set_encoding(raw, YAML_UTF8_ENCODING);
            yaml_parser_set_input_string(raw, input.as_ptr(), input.len() as u64);
        }
        Parser { raw, current: None, input: PhantomData }
    }

    /// The next event and where it starts. After an error or the end, every event is `StreamEnd`.
    pub fn next(&mut self) -> Result<(Event<'_>, Mark), Error> {
        self.free_current();
        let mut slot = MaybeUninit::uninit();
        // SAFETY: the parser is initialised, and it fills `slot` when it succeeds.
        let event = unsafe {
            if yaml_parser_parse(self.raw, slot.as_mut_ptr()).fail {
                return Err(self.error());
            }
            self.current.insert(slot.assume_init())
        };
        // SAFETY: each arm reads the member of the union that the event's type selects. Its strings are null or
        // terminated, a scalar's value has the stated length, and all live until `free_current`.
        let converted = unsafe {
            match event.type_ {
                YAML_SCALAR_EVENT => {
                    let scalar = &event.data.scalar;
                    Event::Scalar {
                        text: std::slice::from_raw_parts(scalar.value, scalar.length as usize),
                        plain: scalar.style == YAML_PLAIN_SCALAR_STYLE,
                        tag: c_string(scalar.tag),
                        anchor: c_string(scalar.anchor),
                    }
                }
                YAML_ALIAS_EVENT => Event::Alias { anchor: c_string(event.data.alias.anchor).unwrap_or_default() },
                YAML_SEQUENCE_START_EVENT => Event::ListStart { anchor: c_string(event.data.sequence_start.anchor) },
                YAML_MAPPING_START_EVENT => Event::MappingStart { anchor: c_string(event.data.mapping_start.anchor) },
                YAML_SEQUENCE_END_EVENT | YAML_MAPPING_END_EVENT => Event::CollectionEnd,
                YAML_STREAM_START_EVENT | YAML_DOCUMENT_START_EVENT => Event::Start,
                YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
                _ => Event::StreamEnd,
            }
        };
        Ok((converted, mark(event.start_mark)))
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised and idle, and its `problem` is null or a static, terminated string.
        let (parser, words) = unsafe { (&*self.raw, c_string((&*self.raw).problem.cast())) };
        let words = String::from_utf8_lossy(words.unwrap_or(b"malformed YAML")).into_owned();
        match parser.error {
            YAML_SCANNER_ERROR => Problem::Token(words).at(mark(parser.problem_mark)),
            YAML_PARSER_ERROR => Problem::Grammar(words).at(mark(parser.problem_mark)),
            // The decoder runs ahead of the scanner and knows only an offset. In valid UTF-8 it has one complaint.
            _ => Problem::Meaning("control characters are not allowed")
                .at(Mark { offset: parser.problem_offset as usize, ..Mark::default() }),
        }
    }

    fn free_current(&mut self) {
        if let Some(mut event) = self.current.take() {
            // SAFETY: the event came from the parser, is freed once, and nothing borrows it while `self` is `&mut`.
            unsafe { yaml_event_delete(&raw mut event) }
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        self.free_current();
        // SAFETY: `raw` came from `Box::into_raw` in `new`, is initialised, and is not used again.
        unsafe {
            yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<yaml_parser_t>>()));
        }
    }
}

fn mark(mark: yaml_mark_t) -> Mark {
    Mark { line: mark.line as usize, column: mark.column as usize, offset: mark.index as usize }
}

/// # Safety
/// `pointer` is null, or points at a NUL-terminated string that lives for `'a`.
unsafe fn c_string<'a>(pointer: *const u8) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_bytes())
}
