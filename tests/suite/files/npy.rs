use std::io::Cursor;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};

use super::forge::{npy, npy_with_header};
use super::{assert_refused, file_of, recorded};

fn read(bytes: Vec<u8>) -> Result<AnyTensor> {
    AnyTensor::read_npy(Cursor::new(bytes))
}

#[test]
fn what_numpy_wrote_is_written_again_byte_for_byte() {
    for file in ["bool", "i8", "u64", "f16", "f32", "c128", "rank_0", "rank_1", "empty_3d", "unicode"] {
        let (original, mut written) = (recorded(&format!("{file}.npy")), Vec::new());
        read(original.clone()).unwrap().write_npy(&mut written).unwrap();
        assert_eq!(written, original, "{file}");
    }
}

#[test]
fn a_dtype_mismatch_is_told_in_words() {
    let bytes = npy("<c8", "(2,)", &[1.0f32, 2.0, 0.0, -3.0].map(f32::to_le_bytes).concat());
    let z = Tensor::<Complex<f32>, shape![2]>::read_npy(Cursor::new(&bytes)).unwrap();
    assert_eq!(z.to_vec(), [Complex::new(1.0, 2.0), Complex::new(0.0, -3.0)]);
    let wider = Tensor::<Complex<f64>, shape![2]>::read_npy(Cursor::new(&bytes));
    assert_refused(wider, ErrorKind::DType, "read_npy: expected dtype Complex<f64>, but found Complex<f32>");
    let longer = Tensor::<Complex<f32>, shape![3]>::read_npy(Cursor::new(&bytes));
    assert_refused(longer, ErrorKind::Shape, "expected shape [3], but found [2]");
}

#[test]
fn headers_of_other_writers_load() {
    for header in [
        "{'descr':'|u1','fortran_order':False,'shape':(1,2)}",
        "{u'shape': (1L, 2L), u'fortran_order': True, u'descr': u'<u1'}   \n",
        "{ \"descr\" : \"u1\",\n\t\"shape\" : ( 1 , 2 , ) , \"fortran_order\" : False , }",
    ] {
        assert_eq!(read(npy_with_header(header, &[7, 8])).unwrap(), tensor![u8: [7, 8]].into(), "{header}");
    }
}

#[test]
fn malformed_headers_are_refused() {
    let nested = format!("{{'shape': {}", "(".repeat(500_000));
    for (header, words) in [
        ("", "expected `{`, but it ends"),
        ("{'descr': '<f4', 'shape': ()}", "`fortran_order` is missing"),
        ("{'shape': (), 'shape': ()}", "`shape` occurs twice"),
        ("{'order': 'C'}", "unknown key `order`"),
        ("{'shape': (-1,)}", "expected a length, but found `-1,)}`"),
        ("{'shape': (2.5,)}", "expected `)`"),
        ("{'fortran_order': 0}", "expected `True` or `False`"),
        ("{'descr': '<f4", "expected a string"),
        ("{} \x1b[0m", "expected its end, but found `?[0m`"),
        (&nested, "expected a length"),
        (&" ".repeat(2 << 20), "above the limit of 1048576"),
    ] {
        assert_refused(read(npy_with_header(header, &[])), ErrorKind::Format, words);
    }
    assert_refused(read(b"\x93NUMPY\x04\x00\0\0\0\0".to_vec()), ErrorKind::Format, "unknown version 4.0");
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let ones = |rank: usize| format!("({})", "1,".repeat(rank));
    assert_eq!(read(npy("|u1", &ones(32), &[5])).unwrap().rank(), 32);
    assert_refused(read(npy("|u1", &ones(33), &[5])), ErrorKind::Shape, "rank 33 is above the limit of 32");
    for shape in ["(4294967296, 4294967296)", "(0, 4294967296, 4294967296)", "(99999999999999999999999,)"] {
        assert_refused(read(npy("|u1", shape, &[])), ErrorKind::Memory, "overflows");
    }
    assert_refused(read(npy("<c16", "(2305843009213693952,)", &[])), ErrorKind::Memory, "overflows");
    assert_refused(
        read(npy("<f4", "(1000000000,)", &[0; 8])),
        ErrorKind::Format,
        "promises 4000000000 bytes",
    );
    assert_refused(read(npy("<U0", "(1000000000,)", &[])), ErrorKind::DType, "unsupported dtype `<U0`");
    assert!(read(npy("<U1000000000", "(0,)", &[])).unwrap().is_empty());
}

#[test]
fn elements_are_checked() {
    let surrogate = [0x41u32, 0xd800].map(u32::to_le_bytes).concat();
    assert_refused(read(npy("<U1", "(2,)", &surrogate)), ErrorKind::Format, "string 1 is not valid Unicode");
    assert_refused(read(npy("|S1", "(1,)", &[0xff])), ErrorKind::Format, "string 0 is not valid Unicode");
    assert_eq!(read(npy("|S3", "(2,)", b"a\0b\xc3\xa9\0")).unwrap(), tensor!["a\0b", "é"].into());
}

#[test]
fn what_numpy_cannot_hold_is_refused_before_any_write() {
    let mut bytes = Vec::new();
    assert_refused(tensor![bf16: 1].write_npy(&mut bytes), ErrorKind::DType, "NumPy has no bf16");
    assert_refused(tensor!["a", "b\0"].write_npy(&mut bytes), ErrorKind::Value, "string 1 ends with a NUL");
    assert!(bytes.is_empty());
}

#[test]
fn arrays_can_follow_each_other_in_a_stream() {
    let arrays: [AnyTensor; 3] = [tensor!["Ā", ""].into(), tensor![true].into(), tensor![1, 2].into()];
    let mut stream = Cursor::new(Vec::new());
    arrays.iter().for_each(|array| array.write_npy(&mut stream).unwrap());
    stream.set_position(0);
    arrays.iter().for_each(|array| assert_eq!(&AnyTensor::read_npy(&mut stream).unwrap(), array));
}

#[test]
fn strided_tensors_of_several_blocks_keep_their_order() {
    let x = Tensor::from_fn([1_100_001, 1, 2], |[i, _, k]| (i + k) % 3 == 0);
    for view in [x.permute(&[2, 1, 0][..]).into_dyn(), x.flip(0).into_dyn()] {
        let mut bytes = Vec::new();
        view.write_npy(&mut bytes).unwrap();
        let loaded = Tensor::<bool, DynShape>::read_npy(Cursor::new(bytes)).unwrap();
        assert!(loaded.dims() == view.dims() && loaded.as_slice() == view.contiguous().as_slice());
    }
}

#[test]
fn a_file_that_is_read_in_parts_keeps_its_order() {
    let (x, file) = (Tensor::from_fn([4_500_001], |[i]| i as u64), file_of(&[]));
    x.save_npy(&file).unwrap();
    assert!(Tensor::<u64, shape![Dyn]>::load_npy(&file).unwrap().as_slice() == x.as_slice());
}
