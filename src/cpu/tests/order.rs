//! The kernels that stand in for a gather by `argsort` give the same bits as it.

use super::*;
use crate::backend::{SortOrder, statistics};
use crate::cpu::indexing::filter::{filter, true_positions};
use crate::storage::with_carrier;

#[track_caller]
fn assert_same_bits(actual: &Host, expected: &Host) {
    assert_eq!((actual.dtype, actual.dims()), (expected.dtype, expected.dims()));
    with_carrier!(actual.dtype, T => {
        let bits = |x: &Host| x.layout.offsets().map(|at| &x.buffer.values().get::<T>()[at]).cloned().collect::<Vec<_>>();
        assert!(bits(actual) == bits(expected), "{} of shape {:?}", actual.dtype, actual.dims());
    });
}

/// As `wild`, with NaNs that can be told apart.
fn with_payloads(rng: &mut Rng) -> Scalar {
    if rng.u8(..20) == 0 {
        Scalar::Float(f64::from_bits(rng.u64(..) | f64::NAN.to_bits()))
    } else {
        wild(rng)
    }
}

fn check_sort(x: &Host, axis: usize, order: SortOrder) {
    let positions = Cpu::argsort(x, axis, order, x.dims()[axis]).unwrap();
    assert_same_bits(&Cpu::sort(x, axis, order).unwrap(), &Cpu::gather(x, axis, &positions).unwrap());
}

#[test]
fn sort_keeps_zeros_and_nans_in_their_order() {
    for_each_case(120, |rng| {
        let (dtype, dims) = (any_dtype(rng, |dtype| !dtype.is_complex()), any_dims(rng, 1, 3000));
        let order = if rng.bool() { SortOrder::Ascending } else { SortOrder::Descending };
        check_sort(&strided(rng, dtype, &dims, with_payloads), rng.usize(..dims.len()), order);
    });
}

#[test]
fn narrow_dtypes_are_counted() {
    for (dtype, len) in [(DType::I8, 1000), (DType::F16, 140_000)] {
        check_sort(&dense(&mut Rng::with_seed(0), dtype, &[len], with_payloads), 0, SortOrder::Descending);
    }
}

#[test]
fn quantiles_are_those_of_the_sorted_lanes() {
    for_each_case(100, |rng| {
        let (dtype, dims) =
            (any_dtype(rng, |dtype| is_numeric(dtype) && !dtype.is_complex()), any_dims(rng, 1, 2000));
        let value = if rng.bool() { wild } else { small };
        let (x, share) = (strided(rng, dtype, &dims, value), rng.f64());
        let q = rng.choice([0.0, 0.5, 1.0, share]).unwrap();
        if x.len() != 0 {
            let [actual, expected] =
                [Cpu::quantile(&x, q), statistics::quantile(&x, q)].map(|y| doubles(&y.unwrap()));
            assert_eq!(actual.len(), expected.len());
            assert!(
                actual.iter().zip(&expected).all(|(a, b)| a == b || a.is_nan() && b.is_nan()),
                "{dtype} {q}"
            );
        }
    });
}

#[test]
fn a_filter_keeps_the_true_positions() {
    for_each_case(60, |rng| {
        let (dtype, len, density) =
            (any_dtype(rng, is_numeric), rng.usize(..1200), rng.choice([0.002, 0.5, 1.0]).unwrap());
        let mask = strided(rng, DType::Bool, &[len], |rng| Scalar::Unsigned((rng.f64() < density).into()));
        let expected: Vec<i64> =
            (0..).zip(values::<bool>(&mask)).filter(|&(_, set)| set).map(|(at, _)| at).collect();
        let (x, positions) = (strided(rng, dtype, &[len], small), true_positions(mask.clone()).unwrap());
        assert_holds(&positions, &[expected.len()], &expected, len);
        assert_same_bits(&filter(x.clone(), mask).unwrap(), &Cpu::gather(&x, 0, &positions).unwrap());
    });
}
