//! No value makes a writer panic, and what `toYaml` writes reads back the same.
#![no_main]

use evenkeel::fuzzing as yaml;
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(value) = value(&mut Unstructured::new(bytes), 0) else { return };
    yaml::write_pretty(&value).expect("toYamlPretty takes any value");
    let json = value.to_string();
    match yaml::write(&value) {
        // Helm loses these two on the way, and so must we.
        Ok(_) if json.contains('\u{85}') || json.contains("\"<<\":") => {}
        Ok(text) => assert_eq!(yaml::read(&format!("{text}\n")), Ok(value), "{text}"),
        Err(_) => assert!(json.contains(|c| matches!(c, '\x7F'..='\u{9F}' | '\u{FFFE}' | '\u{FFFF}'))),
    }
});

fn value(input: &mut Unstructured<'_>, depth: usize) -> Result<Value> {
    Ok(match input.int_in_range(0..=if depth < 60 { 5 } else { 3 })? {
        0 => Value::Null,
        1 => input.arbitrary::<bool>()?.into(),
        2 => input.arbitrary::<f64>()?.into(),
        3 => input.arbitrary::<&str>()?.into(),
        4 => (0..input.int_in_range(0..=4)?).map(|_| value(input, depth + 1)).collect::<Result<_>>()?,
        _ => (0..input.int_in_range(0..=40)?)
            .map(|_| Ok((input.arbitrary::<&str>()?, value(input, depth + 1)?)))
            .collect::<Result<_>>()?,
    })
}
