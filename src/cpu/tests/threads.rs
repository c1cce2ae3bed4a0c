//! Work that is large enough to be shared gives the same bits in pools of any size.

use super::*;
use crate::backend::{FusedOp, ReduceOp, ScanOp, Statistic, UnaryOp};
use crate::dtype::BinaryOp;
use crate::error::Result;
use crate::storage::AxisSet;

fn noise(dtype: DType, dims: &[usize]) -> Host {
    dense(&mut Rng::with_seed(dims[0] as u64), dtype, dims, |rng| Scalar::Complex(rng.f64() - 0.4, rng.f64()))
}

/// A debug build, which emulators also run, is too slow for more than enough work to keep two threads busy.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 6 };

fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
fn assert_same_bits(work: impl Fn() -> Result<Host> + Sync) {
    let bits = |threads| {
        let result = in_pool(threads, &work).unwrap();
        let parts = [UnaryOp::Re, UnaryOp::Im].map(|part| match result.dtype.is_complex() {
            true => doubles(&result.clone().unary(part).unwrap()),
            false => doubles(&result),
        });
        parts.concat().into_iter().map(f64::to_bits).collect::<Vec<_>>()
    };
    let alone = bits(1);
    for threads in if cfg!(debug_assertions) { &[7][..] } else { &[2, 3, 7, 16, 48] } {
        assert!(bits(*threads) == alone, "{threads} threads give other bits");
    }
}

#[test]
fn elementwise_and_lanewise_ops() {
    for dtype in [DType::F32, DType::F64] {
        let (x, y) = (noise(dtype, &[701 * SCALE, 803]), noise(dtype, &[803, 701 * SCALE]).transpose());
        assert_same_bits(|| Cpu::binary(BinaryOp::Sub, x.clone(), y.clone()));
        assert_same_bits(|| Cpu::binary(BinaryOp::Sub, x.clone(), Cpu::copy(&y)?));
        assert_same_bits(|| Cpu::concat(&[x.clone(), y.clone()], 1));
        assert_same_bits(|| Cpu::scan(ScanOp::Sum, &x, 1));
        assert_same_bits(|| Host::fused(FusedOp::Softmax, &[&x.clone().narrow(0, 0, 300 * SCALE)]));
    }
}

#[test]
fn reductions() {
    for dtype in [DType::F32, DType::F64] {
        let x = noise(dtype, &[1_200_000 * SCALE]);
        for (columns, axis) in [(x.len(), 1), (1000, 0), (1000, 1), (3, 0), (30_000, 0)] {
            let x = x.clone().reshape(&[x.len() / columns, columns]).unwrap();
            assert_same_bits(|| x.reduce(ReduceOp::Sum, AxisSet::one(axis)));
            let variance = FusedOp::Statistic(Statistic::Var { ddof: 0 }, AxisSet::one(axis));
            assert_same_bits(|| Host::fused(variance, &[&x]));
        }
        assert_same_bits(|| x.reduce(ReduceOp::ArgMax, AxisSet::one(0)));
    }
}

#[test]
fn products() {
    let shapes = [[70, 260, 260], [600, 120, 60], [16, 300, 1100], [1, 1000, 1100], [1100, 1000, 1]];
    let more = if cfg!(debug_assertions) { &[][..] } else { &[DType::BF16, DType::C64] };
    for &dtype in [DType::F32, DType::F64].iter().chain(more) {
        for [m, k, n] in shapes {
            let [m, k, n] = [m, k, n].map(|len| if len > 16 { len * SCALE.div_ceil(2) + 1 } else { len });
            let (a, b) = (noise(dtype, &[m, k]), noise(dtype, &[k, n]));
            let transposed = noise(dtype, &[n, k]).transpose();
            assert_same_bits(|| Cpu::matmul(&a, &b));
            assert_same_bits(|| Cpu::matmul(&a, &transposed));
        }
        let (a, b) = (noise(dtype, &[3, 50 * SCALE, 130]), noise(dtype, &[3, 130, 45 * SCALE]));
        assert_same_bits(|| Cpu::matmul(&a, &b));
    }
}

#[test]
fn the_first_bad_index_is_reported() {
    let indices =
        Host::from_iter(&[200_000], (0..).map(|k| if k % 70_000 == 69_999 { k } else { 0i64 })).unwrap();
    let error = in_pool(3, || Cpu::gather(&noise(DType::F32, &[5]), 0, &indices).err().unwrap());
    assert_eq!(error.to_string(), "index 69999 is out of range for an axis of length 5");
}

#[test]
fn the_gradients_of_layer_norm() {
    let waves =
        |dims: &[usize], step: f32| Host::from_iter(dims, (0..).map(|k| (k as f32 * step).sin())).unwrap();
    let [g, x] = [0.7, 1.3].map(|step| waves(&[3001, 130], step));
    let (op, gain) = (FusedOp::LayerNormBackward { eps: 1e-5 }, waves(&[130], 0.1));
    for output in 0..3 {
        assert_same_bits(|| Ok(Cpu::fused_op(op, &[&g, &x, &gain])?.swap_remove(output)));
    }
}

#[test]
fn convolutions() {
    use super::convolution::{Case, OPS};

    let cases = [
        Case::flat([1, 1, 32, 32], [21, 9 * SCALE], [3, 1, 1]),
        Case::flat([SCALE, 1, 48, 80], [7, 7], [3, 2, 1]),
        Case::flat([2, 1, 3, 14], [31 * SCALE, 40], [5, 2, 2]),
        Case::flat([2, 20, 1, 1], [40 * SCALE, 61], [3, 1, 1]),
        Case::flat([1, 1, 40, 50], [20 * SCALE, 45], [1, 1, 0]),
    ];
    for (case, op) in cases.into_iter().flat_map(|case| OPS.map(|op| (case, op))) {
        let operands = case.operands(op, |dims| noise(DType::F32, dims));
        assert_same_bits(|| Ok(case.run(op, &operands)));
    }
}
