//! No text makes the template parser panic or overflow its stack, and its errors name the file.
#![no_main]

use evenkeel::fuzzing::{Cache, Chance, Engine, NoCluster, Source, confine};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (cache, chance) = (Cache::default(), Chance::fresh());
    if let Err(error) = confine(|| {
        Engine::new([&Source::new("a.yaml".into(), text, &cache)].into_iter(), &chance, &NoCluster).map(drop)
    }) {
        assert!(error.to_string().contains("a.yaml"), "{error}");
    }
});
