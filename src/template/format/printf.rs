//! Format strings. As in Go, a mistake in one is no error: it shows in the text.

use bstr::ByteSlice;

use super::print;
use super::printer::{Printer, Spec};
use crate::template::error::Result;
use crate::template::value::Value;
use crate::template::{budget, unicode};

/// The largest width or precision that Go takes from an argument. One that is written out may have a digit more.
const MAX_WIDTH: usize = 1_000_000;

pub fn printf(format: &[u8], arguments: &[Value]) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(format.len() + 64);
    let mut run = Run { rest: format, arguments, next: 0, is_reordered: false, has_bad_index: false, out };
    while let Some(length) = run.rest.find_byte(b'%') {
        run.out.extend_from_slice(&run.rest[..length]);
        run.rest = &run.rest[length + 1..];
        budget::reserve(run.out.len())?;
        run.directive()?;
    }
    run.out.extend_from_slice(run.rest);
    run.report_unused()?;
    Ok(run.out)
}

struct Run<'a> {
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether a directive chose its argument with `[n]`, so that unused ones are no mistake.
    is_reordered: bool,
    has_bad_index: bool,
    out: Vec<u8>,
}

impl Run<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn directive(&mut self) -> Result<()> {
        let mut spec = self.spec();
        let Some((verb, length)) = unicode::first(self.rest) else {
            self.out.extend(b"%!(NOVERB)");
            return Ok(());
        };
        self.rest = &self.rest[length..];
        match self.arguments.get(self.next) {
            _ if verb == '%' => self.out.push(b'%'),
            _ if self.has_bad_index => self.out.extend(format!("%!{verb}(BADINDEX)").bytes()),
            None => self.out.extend(format!("%!{verb}(MISSING)").bytes()),
            Some(argument) => {
                if matches!(verb, 'v' | 'w') {
                    spec = Spec { go_syntax: spec.sharp, field_names: spec.plus, sharp: false, plus: false, ..spec };
                }
                self.next += 1;
                Printer { out: &mut self.out, spec }.argument(argument, verb)?;
            }
        }
        Ok(())
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::default();
        loop {
            let flag = match self.rest.first() {
                Some(b'#') => &mut spec.sharp,
                Some(b'0') => &mut spec.zero,
                Some(b'+') => &mut spec.plus,
                Some(b'-') => &mut spec.minus,
                Some(b' ') => &mut spec.space,
                _ => return spec,
            };
            *flag = true;
            self.rest.split_off_first();
        }
    }

    fn spec(&mut self) -> Spec {
        let mut spec = self.flags();
        self.has_bad_index = false;
        // An index must come right before a `*` or the verb.
        let mut has_index = self.index();
        if self.eat(b'*') {
            let width = self.number_from_argument();
            if width.is_none() {
                self.out.extend(b"%!(BADWIDTH)");
            }
            spec.minus |= width.is_some_and(i64::is_negative);
            (spec.width, has_index) = (width.unwrap_or(0).unsigned_abs() as usize, false);
        } else if let Some(width) = self.number() {
            spec.width = width;
            self.has_bad_index |= has_index;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.has_bad_index |= has_index;
            has_index = self.index();
            if self.eat(b'*') {
                spec.precision = self.number_from_argument().and_then(|precision| precision.try_into().ok());
                has_index = false;
                if spec.precision.is_none() {
                    self.out.extend(b"%!(BADPREC)");
                }
            } else {
                spec.precision = self.number().or(Some(0));
            }
        }
        if !has_index {
            self.index();
        }
        spec
    }

    /// A number that is too large ends the format.
    fn number(&mut self) -> Option<usize> {
        let digits = self.rest.split_off(..self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
        let number = decimal(digits);
        if number.is_none() && !digits.is_empty() {
            self.rest = b"";
        }
        number
    }

    fn number_from_argument(&mut self) -> Option<i64> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        let number = argument.as_integer().filter(|number| number.unsigned_abs() <= MAX_WIDTH as u128)?;
        number.try_into().ok()
    }

    /// Reads an `[n]`, and says whether there was a well-formed one.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.is_reordered = true;
        let inside = self.rest.split_once_str("]").filter(|_| self.rest.len() > 1);
        self.rest = inside.map_or(self.rest, |(_, after)| after);
        let index = inside.and_then(|(digits, _)| decimal(digits));
        match index {
            Some(index) if (1..=self.arguments.len()).contains(&index) => self.next = index - 1,
            _ => self.has_bad_index = true,
        }
        index.is_some()
    }

    fn report_unused(&mut self) -> Result<()> {
        let unused = self.arguments.get(self.next..).unwrap_or_default();
        if self.is_reordered || unused.is_empty() {
            return Ok(());
        }
        for (index, argument) in unused.iter().enumerate() {
            self.out.extend(if index == 0 { "%!(EXTRA " } else { ", " }.bytes());
            if !argument.is_nil() {
                self.out.extend(argument.type_name().bytes().chain([b'=']));
            }
            print::write(&mut self.out, argument)?;
        }
        self.out.push(b')');
        Ok(())
    }
}

fn decimal(digits: &[u8]) -> Option<usize> {
    digits.first()?;
    digits.iter().try_fold(0, |number, digit| {
        (digit.is_ascii_digit() && number <= MAX_WIDTH).then(|| number * 10 + usize::from(digit - b'0'))
    })
}
