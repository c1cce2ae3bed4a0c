//! No bytes may make the GGUF reader panic, hang or allocate at will, and whatever loads must be safe to use.
#![no_main]

use std::collections::BTreeMap;
use std::io::Cursor;

use tenshape::prelude::*;
use tenshape::{Gguf, Quantized};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = Gguf::read(Cursor::new(bytes)) else { return };
    for key in file.keys() {
        let _ = (file.get::<i64>(key), file.get::<f32>(key), file.get::<bool>(key), file.get::<&str>(key));
        let _ = (file.get::<Vec<u8>>(key), file.get::<Vec<&[u8]>>(key), file.get::<Vec<Vec<i64>>>(key));
    }
    let Ok(weights) = file.extract::<BTreeMap<String, Quantized<DynShape>>>("") else { return };
    for weight in weights.values() {
        assert_eq!(weight.dequantize().dims(), weight.dims());
        // An empty weight may have any other length.
        if let &[rows, columns] = weight.dims()
            && rows != 0
            && columns != 0
        {
            let x = Tensor::from_vec(shape![columns], vec![1f32; columns]).unwrap();
            assert_eq!(x.linear(weight).dims(), [rows]);
        }
    }
});
