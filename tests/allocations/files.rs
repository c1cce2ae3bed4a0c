//! Files take the memory of their contents, once, and never what they merely claim.

use std::io::Cursor;

use tenshape::prelude::*;

use crate::counter::tally;

#[allow(dead_code)]
#[path = "../suite/files/forge.rs"]
mod forge;

const MIB: usize = 1 << 20;

#[test]
fn a_false_claim_allocates_little() {
    let npy = forge::npy("<f4", "(250000000,)", &[]);
    let npz = forge::declare_size(forge::zip(zip::CompressionMethod::Deflated, &[("x.npy", &npy)]), 1 << 30);
    let safetensors =
        forge::safetensors(r#"{"w":{"dtype":"U8","shape":[100000000],"data_offsets":[0,100000000]}}"#, &[]);
    let long_header = [&90_000_000u64.to_le_bytes()[..], b"{}"].concat();
    // No axes, then `f64` elements, of which there are said to be 2^28.
    let postcard = [0, 12, 0x80, 0x80, 0x80, 0x80, 1];
    let ((), used) = tally(|| {
        assert!(AnyTensor::read_npy(Cursor::new(&npy)).is_err());
        assert!(AnyTensor::read_npy(Cursor::new(b"\x93NUMPY\x02\x00\xff\xff\xff\xff")).is_err());
        assert!(Archive::read_npz(Cursor::new(&npz)).is_err());
        assert!(Archive::read_safetensors(Cursor::new(&safetensors)).is_err());
        assert!(Archive::read_safetensors(Cursor::new(&long_header)).is_err());
        assert!(postcard::from_bytes::<AnyTensor>(&postcard).is_err());
    });
    assert!(used.allocated_bytes < MIB, "{used:?}");
}

#[test]
fn loading_makes_no_second_copy() {
    let header = "{'descr': '>f4', 'fortran_order': True, 'shape': (512, 512)}";
    let bytes = forge::npy_with_header(header, &vec![0; MIB]);
    let (loaded, used) = tally(|| AnyTensor::read_npy(Cursor::new(&bytes)).unwrap());
    assert_eq!(loaded.dims(), [512, 512]);
    assert!((MIB..MIB + 4096).contains(&used.allocated_bytes), "{used:?}");
}

#[test]
#[cfg(target_endian = "little")]
#[allow(unsafe_code)]
fn saving_and_mapping_copy_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weights");
    // In the order of their names, the byte would leave the floats unaligned.
    let weights = (tensor![u8: 1], Tensor::<f64, _>::ones([MIB]));
    let (mapped, used) = tally(|| {
        weights.save_safetensors(&path).unwrap();
        // SAFETY: nothing else knows of the file.
        unsafe { Archive::map_safetensors(&path) }.unwrap().extract::<Tensor<f64, shape![Dyn]>>("1").unwrap()
    });
    assert_eq!(mapped.as_slice(), weights.1.as_slice());
    assert!(used.allocated_bytes < MIB / 16, "{used:?}");
}
