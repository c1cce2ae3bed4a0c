//! Reductions.

use super::*;
use crate::backend::ReduceOp::{self, *};
use crate::dtype::{Arithmetic, BinaryOp, Comparison};
use crate::storage::AxisSet;

/// The elements behind each result.
fn groups<T: Element>(x: &Host, axes: AxisSet) -> Vec<Vec<T>> {
    let order: Vec<usize> = (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).collect();
    let (elements, len) = (values::<T>(&x.clone().permute(&order)), axes.len_in(x.dims()));
    (0..axes.collapse(x.dims()).iter().product())
        .map(|k: usize| elements[k * len..][..len].to_vec())
        .collect()
}

fn check_fold(op: ReduceOp, x: &Host, axes: AxisSet) {
    let (combine, identity) = match op {
        Sum => (BinaryOp::Add, 0),
        Prod => (BinaryOp::Mul, 1),
        Max | Any => (BinaryOp::Maximum, 0),
        _ => (BinaryOp::Minimum, 1),
    };
    let widened = x.clone().cast(op.output(x.dtype)).unwrap();
    with_dtype!(widened.dtype, T => {
        let fold = |group: Vec<T>| group.into_iter().reduce(|a, b| T::binary(combine, &a, &b));
        let totals = groups(&widened, axes).into_iter().map(fold);
        let expected: Vec<T> = totals.map(|total| total.unwrap_or_else(|| T::from_scalar(Scalar::Signed(identity)))).collect();
        assert_holds(&x.reduce(op, axes).unwrap(), &axes.collapse(x.dims()), &expected, (op, axes, &x.layout));
    });
}

fn any_axes(rng: &mut Rng, rank: usize) -> AxisSet {
    (0..rank).filter(|_| rng.bool()).collect()
}

/// Mostly ordinary numbers, so that some long lanes hold no NaN.
fn rarely_wild(rng: &mut Rng) -> Scalar {
    if rng.u16(..300) == 0 { wild(rng) } else { Scalar::Signed(rng.i64(-2000..2000)) }
}

#[test]
fn sums_take_any_axes_and_layout() {
    for_each_case(120, |rng| {
        let (dtype, dims) = (any_dtype(rng, is_numeric), any_dims(rng, 0, 30_000));
        check_fold(Sum, &strided(rng, dtype, &dims, small), any_axes(rng, dims.len()));
    });
}

#[test]
fn products_take_any_axes_and_layout() {
    for_each_case(40, |rng| {
        let (dtype, dims) = (any_dtype(rng, is_numeric), any_dims(rng, 0, 12_000));
        let factor = |rng: &mut Rng| match dtype.is_integer() {
            true => Scalar::Signed(rng.i64(-9..9) | 1),
            false => Scalar::Float(if rng.bool() { 1.0 } else { -1.0 }),
        };
        check_fold(Prod, &strided(rng, dtype, &dims, factor), any_axes(rng, dims.len()));
    });
}

#[test]
fn extremes_take_any_axes_and_layout() {
    for_each_case(80, |rng| {
        let (dtype, dims) = (any_dtype(rng, |dtype| !dtype.is_complex()), any_dims(rng, 0, 20_000));
        let (x, axes) = (strided(rng, dtype, &dims, rarely_wild), any_axes(rng, dims.len()));
        if axes.len_in(&dims) != 0 {
            check_fold(if rng.bool() { Max } else { Min }, &x, axes);
        }
        let usual = rng.bool();
        let mask =
            strided(rng, DType::Bool, &dims, |rng| Scalar::Signed((usual != (rng.u8(..) == 0)).into()));
        check_fold(if usual { All } else { Any }, &mask, axes);
    });
}

#[test]
fn the_position_is_of_the_first_nan_or_else_the_first_extreme() {
    for_each_case(80, |rng| {
        let (dtype, dims) = (any_dtype(rng, |dtype| !dtype.is_complex()), any_dims(rng, 1, 30_000));
        let (x, axis) = (strided(rng, dtype, &dims, rarely_wild), rng.usize(..dims.len()));
        let (op, axes) = (if rng.bool() { ArgMax } else { ArgMin }, AxisSet::one(axis));
        let expected: Vec<i64> = with_dtype!(dtype, T in ordered => {
            let position = |lane: &Vec<T>| {
                let beats = |a, b| if op == ArgMax { T::gt(&lane[a], &lane[b]) } else { T::lt(&lane[a], &lane[b]) };
                let nan = lane.iter().position(|x| T::compare(Comparison::NotEqual, x, x));
                nan.unwrap_or_else(|| (0..lane.len()).fold(0, |best: usize, k: usize| if beats(k, best) { k } else { best })) as i64
            };
            lanes(&x, axis).iter().map(position).collect()
        });
        if dims[axis] != 0 {
            assert_holds(
                &x.reduce(op, axes).unwrap(),
                &axes.collapse(&dims),
                &expected,
                (op, axis, &x.layout),
            );
        }
    });
}

#[test]
fn nan_is_found_at_every_position() {
    isa::for_each_level(|_| {
        for (len, at) in (1..90).flat_map(|len| (0..len).map(move |at| (len, at))) {
            let x =
                Host::from_iter(&[len], (0..).map(|k| if k == at { f32::NAN } else { k as f32 })).unwrap();
            assert_holds(&x.reduce(Min, AxisSet::one(0)).unwrap(), &[1], &[f32::NAN], (len, at));
            assert_holds(&x.reduce(ArgMax, AxisSet::one(0)).unwrap(), &[1], &[at as i64], (len, at));
        }
    });
}

#[test]
fn long_sums_do_not_drift_along_any_axis() {
    for (dims, axis) in [([1_000_000, 2], 0), ([2, 1_000_000], 1), ([20_000, 70], 0)] {
        let x = Host::from_vec(&dims, vec![0.7f32; dims[0] * dims[1]]).unwrap();
        for total in doubles(&x.reduce(Sum, AxisSet::one(axis)).unwrap()) {
            assert!((total / dims[axis] as f64 - f64::from(0.7f32)).abs() < 4e-7, "{total} for {dims:?}");
        }
    }
}

#[test]
fn a_product_of_large_and_small_factors_stays_finite() {
    let x = Host::from_iter(&[400, 2], (0..).map(|k| 2f32.powi(if k / 2 % 2 == 0 { 100 } else { -100 })))
        .unwrap();
    assert_eq!(values::<f32>(&x.reduce(Prod, AxisSet::one(0)).unwrap()), [1.0, 1.0]);
    assert_eq!(
        values::<f32>(&Cpu::copy(&x.transpose()).unwrap().reduce(Prod, AxisSet::one(1)).unwrap()),
        [1.0, 1.0]
    );
}

#[test]
fn the_planes_of_a_batch_are_reduced_by_channel() {
    for_each_case(12, |rng| {
        let (dtype, dims) =
            (any_dtype(rng, is_numeric), [rng.usize(2..70), rng.usize(8..11), rng.usize(32..50)]);
        let (x, axes) = (dense(rng, dtype, &dims, small), [0, 2].into_iter().collect());
        check_fold(Sum, &x, axes);
        if !dtype.is_complex() {
            check_fold(Max, &dense(rng, dtype, &dims, rarely_wild), axes);
        }
    });
}

#[test]
fn sums_of_the_greatest_narrow_integers_do_not_overflow() {
    for_each_case(1, |rng| {
        for dtype in [DType::Bool, DType::I8, DType::U8, DType::I16, DType::U16] {
            for end in [f64::MIN, f64::MAX] {
                let x = dense(rng, dtype, &[130, 131], |_| Scalar::Float(end));
                [AxisSet::one(0), AxisSet::one(1), AxisSet::all(2)]
                    .into_iter()
                    .for_each(|axes| check_fold(Sum, &x, axes));
            }
        }
    });
}

#[test]
fn one_element_anywhere_decides_any_and_all() {
    let len = 90_000;
    for at in [0, 8191, 8192, 73_727, 73_728, len - 1, len] {
        for (op, decisive) in [(ReduceOp::Any, true), (ReduceOp::All, false)] {
            let x = Host::from_iter(&[len], (0..).map(|k| (k == at) == decisive)).unwrap();
            let result = Cpu::reduce(op, &x, [0].into_iter().collect()).unwrap();
            assert_holds(&result, &[1], &[(at < len) == decisive], (op, at));
        }
    }
}
