//! No flags make `--set` and its kin panic. Each line of the input is one flag, whose first byte picks its kind.
#![no_main]

use evenkeel::fuzzing::Map;
use evenkeel::fuzzing::values::{Assignment, set, set_path};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut values = Map::new();
    for (kind, line) in text.lines().filter_map(|line| line.split_at_checked(1)).take(8) {
        let _ = match kind {
            "p" => set_path(&mut values, line, true.into()),
            "s" => set(&mut values, line, Assignment::Text),
            "j" => set(&mut values, line, Assignment::Json),
            "l" => set(&mut values, line, Assignment::Literal),
            "f" => set(&mut values, line, Assignment::File(&|name| Ok(name.to_owned()))),
            _ => set(&mut values, line, Assignment::Typed),
        };
    }
});
