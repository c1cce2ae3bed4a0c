//! Work that is large enough to be shared gives the same bits in pools of any size.

use super::*;
use crate::backend::{ReduceOp, ScanOp};
use crate::dtype::BinaryOp;
use crate::error::Result;
use crate::storage::AxisSet;

fn noise(dims: &[usize]) -> Host {
    let mut rng = Rng::with_seed(dims[0] as u64);
    Host::from_iter(dims, std::iter::repeat_with(|| rng.f32() - 0.4)).unwrap()
}

fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
fn assert_same_bits(work: impl Fn() -> Result<Host> + Sync) {
    let [alone, shared] = [1, 3].map(|threads| in_pool(threads, &work).unwrap());
    with_dtype!(alone.dtype, T in [F32 I64] => assert!(alone.as_slice::<T>() == shared.as_slice()));
}

#[test]
fn elementwise_and_lanewise_ops() {
    let (x, y) = (noise(&[701, 803]), noise(&[803, 701]).transpose());
    assert_same_bits(|| Cpu::binary(BinaryOp::Sub, x.clone(), y.clone()));
    assert_same_bits(|| Cpu::binary(BinaryOp::Sub, x.clone(), Cpu::copy(&y)?));
    assert_same_bits(|| Cpu::concat(&[x.clone(), y.clone()], 1));
    assert_same_bits(|| Cpu::scan(ScanOp::Sum, &x, 1));
    assert_same_bits(|| Cpu::softmax(&x.clone().narrow(0, 0, 300), 1));
}

#[test]
fn reductions() {
    let x = noise(&[1_200_000]);
    for (dims, axis) in
        [([1, 1_200_000], 1), ([1200, 1000], 0), ([1200, 1000], 1), ([400_000, 3], 0), ([40, 30_000], 0)]
    {
        assert_same_bits(|| x.clone().reshape(&dims)?.reduce(ReduceOp::Sum, AxisSet::one(axis)));
    }
    assert_same_bits(|| x.reduce(ReduceOp::ArgMax, AxisSet::one(0)));
}

#[test]
fn products() {
    for [m, k, n] in [[70, 260, 260], [600, 120, 60], [16, 300, 1100], [1, 1000, 1100], [1100, 1000, 1]] {
        let (a, b, transposed) = (noise(&[m, k]), noise(&[k, n]), noise(&[n, k]).transpose());
        assert_same_bits(|| Cpu::matmul(&a, &b));
        assert_same_bits(|| Cpu::matmul(&a, &transposed));
    }
}

#[test]
fn the_first_bad_index_is_reported() {
    let indices =
        Host::from_iter(&[200_000], (0..).map(|k| if k % 70_000 == 69_999 { k } else { 0i64 })).unwrap();
    let error = in_pool(3, || Cpu::gather(&noise(&[5]), 0, &indices).err().unwrap());
    assert_eq!(error.to_string(), "index 69999 is out of range for an axis of length 5");
}
