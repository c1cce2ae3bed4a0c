//! No bytes may make a reader panic, hang or allocate at will, and whatever loads must save and load the same.
#![no_main]

use std::io::Cursor;

use tenshape::{AnyTensor, Archive, Result};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(bytes, |bytes| AnyTensor::read_npy(bytes), |x, to| x.write_npy(to));
    check(bytes, |bytes| Archive::read_safetensors(bytes), |x, to| x.write_safetensors(to));
    // A `.npz` can hold names that we refuse to write.
    let _ = Archive::read_npz(Cursor::new(bytes));
});

/// Compares what is written, since NaN differs from itself.
fn check<T>(bytes: &[u8], read: fn(Cursor<&[u8]>) -> Result<T>, write: fn(&T, &mut Vec<u8>) -> Result<()>) {
    let Ok(loaded) = read(Cursor::new(bytes)) else { return };
    let (mut first, mut second) = (Vec::new(), Vec::new());
    write(&loaded, &mut first).unwrap();
    write(&read(Cursor::new(&first)).unwrap(), &mut second).unwrap();
    assert!(first == second);
}
