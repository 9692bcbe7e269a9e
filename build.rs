//! What Cargo.toml can't say.

fn main() {
    // `include_dir!` embeds this folder, and cannot tell Cargo when a file is added there.
    println!("cargo::rerun-if-changed=charts");
}
