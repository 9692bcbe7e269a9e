//! What Cargo.toml can't say.

use std::env;

fn main() {
    // `include_dir!` embeds this folder, and cannot tell Cargo when a file is added there.
    println!("cargo::rerun-if-changed=charts");
    // Rust links a position-independent program, unless the feature `quick-start` asks for a fixed address.
    let is_wanted = env::var_os("CARGO_FEATURE_QUICK_START").is_some();
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_wanted && !is_static && env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
