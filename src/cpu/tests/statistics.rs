//! The statistics, against two plain passes in `f64`.

use super::*;
use crate::backend::{FusedOp, Statistic, statistics};
use crate::storage::AxisSet;

fn reference(of: Statistic, lane: &[f64]) -> f64 {
    let sum = |term: &dyn Fn(f64) -> f64| lane.iter().map(|&x| term(x)).sum::<f64>();
    let mean = sum(&|x| x) / lane.len() as f64;
    let variance = |ddof| sum(&|x| (x - mean).powi(2)) / lane.len().saturating_sub(ddof) as f64;
    match of {
        Statistic::Mean => mean,
        Statistic::Var { ddof } => variance(ddof),
        Statistic::Std { ddof } => variance(ddof).sqrt(),
        Statistic::Norm => sum(&|x| x * x).sqrt(),
        Statistic::LogSumExp => {
            let top = lane.iter().copied().fold(f64::MIN, f64::max);
            sum(&|x| (x - top).exp()).ln() + top
        }
    }
}

/// Checks the kernel, and also the formulas that other backends use.
fn check(of: Statistic, x: &Host, axes: AxisSet) {
    let order: Vec<usize> = (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).collect();
    let elements = doubles(&x.clone().cast(DType::F64).unwrap().permute(&order));
    let tolerance = if x.dtype == DType::F64 { 1e-11 } else { 2e-6 };
    let kernel = Host::fused(FusedOp::Statistic(of, axes), &[x]);
    for actual in [kernel, statistics::compose(of, axes, x)].map(Result::unwrap) {
        assert_eq!((actual.dtype, actual.dims()), (Statistic::output(x.dtype), &axes.collapse(x.dims())[..]));
        for (actual, lane) in doubles(&actual).into_iter().zip(elements.chunks(axes.len_in(x.dims()))) {
            let expected = reference(of, lane);
            let is_close = (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
            let case = (of, x.dtype, &x.layout, axes);
            assert!(
                is_close || actual.is_nan() && expected.is_nan(),
                "{actual}, not {expected}, in {case:?}"
            );
        }
    }
}

const ALL: [Statistic; 5] = [
    Statistic::Mean,
    Statistic::Var { ddof: 1 },
    Statistic::Std { ddof: 0 },
    Statistic::Norm,
    Statistic::LogSumExp,
];

#[test]
fn any_layout_and_dtype() {
    for_each_case(150, |rng| {
        let (dtype, dims) =
            (any_dtype(rng, |dtype| is_numeric(dtype) && !dtype.is_complex()), any_dims(rng, 0, 6000));
        let x = strided(rng, dtype, &dims, |rng| Scalar::Float(rng.f64() * 20.0));
        if x.len() != 0 {
            check(rng.choice(ALL).unwrap(), &x, (0..dims.len()).filter(|_| rng.bool()).collect());
        }
    });
}

#[test]
fn every_tail_length() {
    for_each_case(1, |rng| {
        for len in 32..=65 {
            let dtype = [DType::F32, DType::F64][len / 2 % 2];
            let x = dense(rng, dtype, &[3, len], |rng| Scalar::Float(rng.f64() - 0.3));
            ALL.into_iter()
                .for_each(|of| [0, 1].into_iter().for_each(|axis| check(of, &x, AxisSet::one(axis))));
        }
    });
}

#[test]
fn more_elements_than_a_leaf_and_more_results_than_a_group() {
    for_each_case(1, |rng| {
        for (dims, axis) in
            [([2, 17_001], 1), ([22_001, 3], 0), ([600, 70], 0), ([9, 1100], 0), ([700, 5], 1)]
        {
            let dtype = rng.choice([DType::F32, DType::F64, DType::U8]).unwrap();
            let x = dense(rng, dtype, &dims, |rng| Scalar::Float(rng.f64() * 9.0));
            check(rng.choice(ALL).unwrap(), &x, AxisSet::one(axis));
        }
    });
}

#[test]
fn the_planes_of_a_batch_by_channel() {
    for_each_case(2, |rng| {
        for of in ALL {
            let (dtype, dims) =
                (rng.choice([DType::F32, DType::F64, DType::U8]).unwrap(), [rng.usize(2..70), 9, 35]);
            check(
                of,
                &dense(rng, dtype, &dims, |rng| Scalar::Float(rng.f64() * 9.0)),
                [0, 2].into_iter().collect(),
            );
        }
    });
}

/// Scaling by a power of two is exact, so it must scale each result, whatever the lanes beside it hold.
#[test]
fn short_lanes_of_any_size_side_by_side() {
    for_each_case(1, |rng| {
        for (of, len) in
            [Statistic::Mean, Statistic::Std { ddof: 0 }, Statistic::Norm].into_iter().zip([31, 3, 2])
        {
            let plain = dense(rng, DType::F64, &[37, len], |rng| Scalar::Float(0.5 + rng.f64() / 2.0));
            let scales: Vec<f64> =
                (0..37).map(|_| 2f64.powi(rng.choice([0, 0, -900, -500, 520, 1023]).unwrap())).collect();
            let scales_by_row = Host::from_vec(&[37, 1], scales.clone()).unwrap();
            let scaled = plain.clone().binary(crate::dtype::BinaryOp::Mul, scales_by_row).unwrap();
            let [expected, actual] = [plain, scaled]
                .map(|x| doubles(&Host::fused(FusedOp::Statistic(of, AxisSet::one(1)), &[&x]).unwrap()));
            for ((actual, expected), scale) in actual.into_iter().zip(expected).zip(scales) {
                assert!((actual / scale / expected - 1.0).abs() < 1e-14, "{of:?}: {actual:e} at {scale:e}");
            }
        }
    });
}
