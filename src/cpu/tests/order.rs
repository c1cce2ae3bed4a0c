//! The kernels that stand in for a gather by `argsort` give the same bits as it.

use super::*;
use crate::backend::{SortOrder, statistics};
use crate::cpu::indexing::filter::{filter, true_positions};
use crate::cpu::order::search::{End, search};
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
    assert_same_bits(&Cpu::sort(x.clone(), axis, order).unwrap(), &Cpu::gather(x, axis, &positions).unwrap());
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
fn each_dtype_on_both_sides_of_each_change_of_method() {
    for_each_case(1, |rng| {
        for &dtype in &DTYPES[..13] {
            for len in (1..=26).chain([257, 512, 513]) {
                let order = if rng.bool() { SortOrder::Ascending } else { SortOrder::Descending };
                let count = if len > 26 { 2 } else { rng.usize(1..40) };
                check_sort(&dense(rng, dtype, &[count, len], with_payloads), 1, order);
            }
        }
    });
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

/// Every length up to a few sorting networks, and patterns that defeat a careless choice of pivot.
#[test]
fn sort_agrees_with_the_standard_one() {
    let step = if cfg!(debug_assertions) { 37 } else { 1 };
    for_each_case(1, |rng| {
        for len in (1..600).step_by(step).chain([4097, 4200, 4353, 9000, 20_001]) {
            let patterns: [fn(&mut Rng, i64) -> i64; 5] = [
                |rng, _| rng.i64(-9999..9999),
                |rng, _| rng.i64(0..3),
                |_, k| -k,
                |_, k| k % 64,
                |rng, _| rng.i32(..).into(),
            ];
            let pattern = rng.choice(patterns).unwrap();
            let numbers = Host::from_iter(&[len], (0..).map(|k| pattern(rng, k))).unwrap();
            for dtype in [DType::F32, DType::F64, DType::I32, DType::I64] {
                let x = numbers.clone().cast(dtype).unwrap();
                let mut expected: Vec<_> = doubles(&x).into_iter().zip(0i64..).collect();
                expected.sort_by(|a, b| a.0.total_cmp(&b.0));
                let (sorted, positions): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
                assert_eq!(
                    doubles(&Cpu::sort(x.clone(), 0, SortOrder::Ascending).unwrap()),
                    sorted,
                    "{dtype} {len}"
                );
                assert_holds(
                    &Cpu::argsort(&x, 0, SortOrder::Ascending, len).unwrap(),
                    &[len],
                    &positions,
                    dtype,
                );
            }
        }
    });
}

#[test]
fn a_search_counts_the_elements_that_come_first() {
    for_each_case(60, |rng| {
        let (dtype, len, count) =
            (any_dtype(rng, |dtype| !dtype.is_complex()), rng.usize(..70), rng.usize(..70));
        let among = Cpu::sort(dense(rng, dtype, &[len], wild), 0, SortOrder::Ascending).unwrap();
        let sought = strided(rng, dtype, &[count], wild);
        with_dtype!(dtype, T in ordered => {
            let precedes = |a: &T, b: &T| a < b || b.partial_cmp(b).is_none() && a.partial_cmp(a).is_some();
            for end in [End::Left, End::Right] {
                let comes_first = |x: &T, value: &T| if end == End::Left { precedes(x, value) } else { !precedes(value, x) };
                let place = |value| among.elements().filter(|x| comes_first(x, value)).count() as i64;
                let expected: Vec<_> = sought.elements().map(place).collect();
                assert_holds(&search(among.clone(), sought.clone(), end).unwrap(), &[count], &expected, dtype);
            }
        });
    });
}

#[test]
fn the_first_few_are_those_of_the_whole_order() {
    for_each_case(1, |rng| {
        for len in (63..=97).chain([1000]) {
            let (dtype, keep) = (any_dtype(rng, |dtype| !dtype.is_complex()), rng.usize(1..=17));
            let order = if rng.bool() { SortOrder::Ascending } else { SortOrder::Descending };
            for value in [small, wild] {
                let x = dense(rng, dtype, &[3, len], value);
                let all = Cpu::argsort(&x, 1, order, len).unwrap();
                assert_same_bits(&Cpu::argsort(&x, 1, order, keep).unwrap(), &all.narrow(1, 0, keep));
            }
        }
    });
}
