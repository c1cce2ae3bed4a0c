//! Any byte but 0 is `true`. Pillow's masks hold 255.

use std::io::Cursor;

use tenshape::prelude::*;
use zip::CompressionMethod::{Deflated, Stored};

use super::{file_of, forge, map};

type Mask = Tensor<bool, shape![Dyn]>;

/// Every byte, and more than the reader takes at a time.
fn bytes() -> Vec<u8> {
    (0..=255).cycle().take(70_000).collect()
}

#[track_caller]
fn assert_is_the_mask(mask: Mask) {
    let expected = Vec::from_iter(bytes().iter().map(|&byte| u8::from(byte != 0)));
    assert!(mask.cast::<u8>().to_vec() == expected);
    assert_eq!(((!&mask).sum().item(), mask.sum().item()), (274, 70_000 - 274));
    let mut saved = Vec::new();
    mask.write_npy(&mut saved).unwrap();
    assert!(saved.ends_with(&expected));
}

#[test]
fn from_numpy() {
    let npy = forge::npy("|b1", "(70000,)", &bytes());
    assert_is_the_mask(Mask::load_npy(file_of(&npy)).unwrap());
    for method in [Stored, Deflated] {
        let npz = forge::zip(method, &[("mask.npy", &npy)]);
        assert_is_the_mask(Archive::read_npz(Cursor::new(npz)).unwrap().extract("mask").unwrap());
    }
}

#[test]
fn from_safetensors() {
    let header = r#"{"mask":{"dtype":"BOOL","shape":[70000],"data_offsets":[0,70000]}}"#;
    let file = file_of(&forge::safetensors(header, &bytes()));
    for archive in [Archive::load_safetensors(&file), map(&file)] {
        assert_is_the_mask(archive.unwrap().extract("mask").unwrap());
    }
}
