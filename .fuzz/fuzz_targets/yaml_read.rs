//! No text makes a reader panic, and the readers agree on what is YAML.
#![no_main]

use evenkeel::fuzzing as yaml;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let values = yaml::read_values(bytes);
    let Ok(text) = str::from_utf8(bytes) else { return assert!(values.is_err()) };
    assert_eq!(yaml::read(text).err(), yaml::Reader::default().object(text).err());
    assert!(values.is_err() || yaml::read_objects(text).is_ok());
});
