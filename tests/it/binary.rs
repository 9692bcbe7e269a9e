//! How the program is linked.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Read;

/// The ELF type `ET_DYN`. A program that is linked at a fixed address has the type 2, `ET_EXEC`.
const POSITION_INDEPENDENT: u16 = 3;

#[test]
fn the_default_build_is_position_independent() {
    let mut header = [0; 18];
    File::open(env!("CARGO_BIN_EXE_evenkeel")).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(&header[..4], b"\x7fELF");
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), POSITION_INDEPENDENT);
}
