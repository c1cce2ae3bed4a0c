//! Scans, sorting, `softmax` and `layer_norm`.

use std::cmp::Ordering;

use super::*;
use crate::backend::{FusedOp, ScanOp, SortOrder};
use crate::dtype::{Arithmetic, BinaryOp};

/// `x` with `axis` last, to compare with results that were found lane by lane.
fn axis_last(x: Host, axis: usize) -> Host {
    assert!(x.layout.is_contiguous());
    let last = x.rank() - 1;
    x.move_axis(axis, last).contiguous().unwrap()
}

#[test]
fn scans_take_any_axis_and_layout() {
    for_each_case(30, |rng| {
        let dtype = any_dtype(rng, |dtype| is_numeric(dtype) && dtype.accumulator() == dtype);
        let dims = any_dims(rng, 1, 9000);
        let (x, axis) = (strided(rng, dtype, &dims, small), rng.usize(..dims.len()));
        for (op, combine) in [(ScanOp::Sum, BinaryOp::Add), (ScanOp::Prod, BinaryOp::Mul)] {
            with_dtype!(dtype, T in numeric => {
                let mut expected = lanes::<T>(&x, axis);
                for lane in &mut expected {
                    (1..lane.len()).for_each(|k| lane[k] = T::binary(combine, &lane[k - 1], &lane[k]));
                }
                let actual = axis_last(Cpu::scan(op, &x, axis).unwrap(), axis);
                assert_holds(&actual, actual.dims(), &expected.concat(), (op, axis, &x.layout));
            });
        }
    });
}

#[test]
fn running_sums_do_not_drift_and_keep_infinity() {
    let last = |x: Host| *doubles(&Cpu::scan(ScanOp::Sum, &x, 0).unwrap()).last().unwrap();
    assert_eq!(last(Host::from_vec(&[100_000, 2], vec![0.7f32; 200_000]).unwrap()), 70_000.0);
    assert_eq!(last(Host::from_vec(&[100_000], vec![0.1f64; 100_000]).unwrap()), 10_000.0);
    assert_eq!(last(Host::from_vec(&[3], vec![0.1, f64::INFINITY, 0.2]).unwrap()), f64::INFINITY);
    assert!(last(Host::from_vec(&[3], vec![-0.0f64; 3]).unwrap()).is_sign_negative());
}

fn nan_last<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

#[test]
fn argsort_is_stable_in_either_order_and_keeps_the_first() {
    for_each_case(60, |rng| {
        let (dtype, dims) = (any_dtype(rng, |dtype| !dtype.is_complex()), any_dims(rng, 1, 3000));
        let (x, axis) = (strided(rng, dtype, &dims, wild), rng.usize(..dims.len()));
        let keep = rng.choice([dims[axis], 1, 5, dims[axis] / 3]).unwrap().min(dims[axis]);
        let order = if rng.bool() { SortOrder::Ascending } else { SortOrder::Descending };
        let expected: Vec<i64> = with_dtype!(dtype, T in ordered => {
            let first = |lane: Vec<T>| {
                let mut positions = Vec::from_iter(0..lane.len() as i64);
                positions.sort_by(|&a, &b| {
                    let ascending = nan_last(&lane[a as usize], &lane[b as usize]);
                    if order == SortOrder::Ascending { ascending } else { ascending.reverse() }
                });
                positions.into_iter().take(keep)
            };
            lanes(&x, axis).into_iter().flat_map(first).collect()
        });
        let actual = axis_last(Cpu::argsort(&x, axis, order, keep).unwrap(), axis);
        assert_eq!(actual.dims().last(), Some(&keep));
        assert_holds(&actual, actual.dims(), &expected, (dtype, order, axis, &x.layout));
    });
}

fn assert_close(actual: &Host, expected: &[f64], scale: impl Fn(f64) -> f64) {
    let epsilon = if actual.dtype == DType::F32 { f32::EPSILON.into() } else { 4.0 * f64::EPSILON };
    assert_eq!(actual.len(), expected.len());
    for (a, &b) in doubles(actual).into_iter().zip(expected) {
        assert!((a - b).abs() <= 8.0 * epsilon * scale(b), "{a} is not {b}, in {:?}", actual.dims());
    }
}

/// A pairwise sum, so that the references are as accurate as the `f64` kernels.
fn total(terms: &[f64]) -> f64 {
    let (left, right) = terms.split_at(terms.len() / 2);
    if left.is_empty() { right[0] } else { total(left) + total(right) }
}

/// A float array that is not empty, of multiples of 1/64 around `centre`.
fn any_floats(rng: &mut Rng, centre: f64) -> Host {
    let dims: Vec<usize> = any_dims(rng, 1, 12_000).into_iter().map(|len| len.max(1)).collect();
    let dtype = if rng.bool() { DType::F32 } else { DType::F64 };
    strided(rng, dtype, &dims, |rng| Scalar::Float(centre + f64::from(rng.i16(-400..400)) / 64.0))
}

#[test]
fn softmax_and_its_logarithm_take_any_axis_and_layout() {
    for_each_case(40, |rng| {
        let x = any_floats(rng, 1000.0);
        let axis = rng.usize(..x.rank());
        let rows = x.clone().move_axis(axis, x.rank() - 1);
        let (mut weights, mut logs) = (Vec::new(), Vec::new());
        for lane in lanes::<f64>(&x.clone().cast(DType::F64).unwrap(), axis) {
            let top = lane.iter().copied().fold(f64::MIN, f64::max);
            let sum = total(&lane.iter().map(|x| (x - top).exp()).collect::<Vec<_>>());
            weights.extend(lane.iter().map(|x| (x - top).exp() / sum));
            logs.extend(lane.iter().map(|x| x - top - sum.ln()));
        }
        assert_close(&Host::fused(FusedOp::Softmax, &[&rows]).unwrap(), &weights, |weight| weight);
        assert_close(&Host::fused(FusedOp::LogSoftmax, &[&rows]).unwrap(), &logs, |log| 1.0 - log);
    });
}

#[test]
fn softmax_across_a_few_planes_has_the_bits_of_that_along_rows() {
    for_each_case(1, |rng| {
        for width in (16..=33).chain([3000]) {
            let (dtype, classes) = (if rng.bool() { DType::F32 } else { DType::F64 }, rng.usize(2..=32));
            let planes = dense(rng, dtype, &[2, classes, width], |rng| Scalar::Float(rng.f64() * 30.0))
                .move_axis(1, 2);
            for op in [FusedOp::Softmax, FusedOp::LogSoftmax] {
                let along_rows = Host::fused(op, &[&planes.clone().contiguous().unwrap()]).unwrap();
                assert_eq!(doubles(&Host::fused(op, &[&planes]).unwrap()), doubles(&along_rows));
            }
        }
    });
}

#[test]
fn softmax_of_masked_rows() {
    let masked = f32::NEG_INFINITY;
    isa::for_each_level(|_| {
        for len in [3, 100] {
            let live = (0..len).map(|k| if k < len - 2 { masked } else { 1000.0 });
            let x = Host::from_iter(&[2, len], live.chain(std::iter::repeat(masked))).unwrap();
            let expected = [vec![0.0; len - 2], vec![0.5; 2], vec![f32::NAN; len]].concat();
            assert_holds(&Host::fused(FusedOp::Softmax, &[&x]).unwrap(), &[2, len], &expected, len);
        }
    });
}

#[test]
fn layer_norm_is_accurate_far_from_zero() {
    for_each_case(40, |rng| {
        let centre = rng.choice([0.0, 1000.0]).unwrap();
        let x = any_floats(rng, centre);
        let last = x.rank() - 1;
        let [gain, bias] = [(); 2].map(|()| strided(rng, x.dtype, &x.dims()[last..], small));
        let (terms, mut expected) =
            (Vec::from_iter(doubles(&gain).into_iter().zip(doubles(&bias))), Vec::new());
        for row in lanes::<f64>(&x.clone().cast(DType::F64).unwrap(), last) {
            let mean = total(&row) / row.len() as f64;
            let variance =
                total(&row.iter().map(|x| (x - mean).powi(2)).collect::<Vec<_>>()) / row.len() as f64;
            expected.extend(
                row.iter()
                    .zip(&terms)
                    .map(|(x, (gain, bias))| (x - mean) / (variance + 0.5).sqrt() * gain + bias),
            );
        }
        let found = Host::fused(FusedOp::LayerNorm { eps: 0.5 }, &[&x, &gain, &bias]).unwrap();
        // In `f64`, the reference's own mean is rounded at the size of the centre.
        let slack = if x.dtype == DType::F64 { centre } else { 0.0 };
        assert_close(&found, &expected, |y| 4.0 + y.abs() + slack);
    });
}
