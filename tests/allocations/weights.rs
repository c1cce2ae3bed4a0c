//! Weights are read where they lie.

use tenshape::BlockFormat;
use tenshape::prelude::*;

use crate::counter::tally;

fn ones(rows: usize, columns: usize) -> Tensor<f32, shape![Dyn, Dyn]> {
    Tensor::from_vec(shape![rows, columns], vec![1.0; rows * columns]).unwrap()
}

#[test]
fn no_converted_copy_of_a_weight_is_made() {
    let (x, wide) = (ones(2, 512), ones(4096, 512));
    let half = wide.cast::<bf16>();
    let (shared, sharing) = tally(|| half.quantize(BlockFormat::BF16).clone());
    assert!(sharing.allocated_bytes < 1024, "{sharing:?}");
    let blocks = wide.quantize(BlockFormat::Q4_0);

    let works: [&dyn Fn() -> f32; 7] = [
        &|| x.linear(&half).sum().item(),
        &|| x.cast::<f16>().linear(&half).cast::<f32>().sum().item(),
        &|| x.linear(&blocks).sum().item(),
        &|| value_and_grad(&x, |x| x.linear(&half).sum()).1.sum().item(),
        &|| value_and_grad(&x, |x| x.matmul(&half.transpose()).sum()).1.sum().item(),
        &|| value_and_grad(&x, |x| x.linear(&shared).sum()).1.sum().item(),
        &|| value_and_grad(&(x.clone(), blocks.clone()), |(x, w)| x.linear(w).sum()).1.0.sum().item(),
    ];
    for (case, work) in works.into_iter().enumerate() {
        let (total, used) = tally(work);
        assert!((total / (2.0 * 4096.0 * 512.0) - 1.0).abs() < 1e-5, "case {case}: {total}");
        // The weight takes 8 MiB as `f32`.
        assert!(used.peak_bytes < 2 << 20, "case {case}: {used:?}");
    }
}

#[test]
#[cfg(feature = "gguf")]
fn a_vocabulary_takes_about_its_size_in_the_file() {
    use std::io::Cursor;

    let start =
        [&b"GGUF\x03\0\0\0"[..], &[0; 8], &1u64.to_le_bytes(), &1u64.to_le_bytes(), b"k\x09\0\0\0\x08\0\0\0"]
            .concat();
    let tokens = [&5u64.to_le_bytes()[..], b"token"].concat().repeat(150_000);
    let bytes = [&start[..], &150_000u64.to_le_bytes(), &tokens].concat();
    let (file, used) = tally(|| tenshape::Gguf::read(Cursor::new(&bytes)).unwrap());
    assert!(used.allocations < 100 && used.live_bytes() < bytes.len() as isize + 4096, "{used:?}");
    assert_eq!(file.get::<Vec<&str>>("k").unwrap().len(), 150_000);

    let promise = [&start[..], &20_000_000u64.to_le_bytes(), &tokens].concat();
    let (outcome, used) = tally(|| tenshape::Gguf::read(Cursor::new(&promise)));
    assert!(outcome.is_err() && used.peak_bytes < 1 << 16, "{used:?}");
}
