//! Assertions on pairs of tensors. In each, the shapes must be equal, NaN matches only NaN, and `context`
//! (a `Case`, or any text) begins the message.

use std::fmt::Display;

use tenshape::{DType, Float, Shape, Tensor};

use super::Recorded;

/// Asserts equality. Zeros of either sign are equal.
#[track_caller]
pub fn assert_same<T: Recorded>(
    actual: &Tensor<T, impl Shape>,
    expected: &Tensor<T, impl Shape>,
    context: impl Display,
) {
    assert_close(actual, expected, 0.0, context);
}

/// Asserts that each float, or each part of a complex number, is within `tolerance * (1 + |expected|)`.
/// Infinities and the other dtypes must be equal.
#[track_caller]
pub fn assert_close<T: Recorded>(
    actual: &Tensor<T, impl Shape>,
    expected: &Tensor<T, impl Shape>,
    tolerance: f64,
    context: impl Display,
) {
    let is_close = |a: f64, b: f64| {
        a == b
            || (a.is_nan() && b.is_nan())
            || (b.is_finite() && (a - b).abs() <= tolerance * (1.0 + b.abs()))
    };
    assert_each(actual, expected, context, |a, b| match a.parts().zip(b.parts()) {
        Some((a, b)) => is_close(a[0], b[0]) && is_close(a[1], b[1]),
        None => a == b,
    });
}

/// Asserts that no pair is more than `limit` [`ulps`] apart. A limit of 0 asks for equal bits, NaN aside.
#[track_caller]
pub fn assert_ulps<T: Float + Recorded>(
    actual: &Tensor<T, impl Shape>,
    expected: &Tensor<T, impl Shape>,
    limit: u64,
    context: impl Display,
) {
    assert_each(actual, expected, context, |&a, &b| ulps(a, b) <= limit);
}

/// How many steps from one float to the next lie between two. It is `u64::MAX` if the signs differ, even
/// those of zeros, or if only one is NaN or infinite.
pub fn ulps<T: Float>(a: T, b: T) -> u64 {
    if a.is_nan() && b.is_nan() {
        return 0;
    }
    if a.is_nan()
        || b.is_nan()
        || a.is_infinite() != b.is_infinite()
        || a.is_sign_negative() != b.is_sign_negative()
    {
        return u64::MAX;
    }
    let bits = |x: T| match (T::DTYPE, x.to_f64().unwrap()) {
        (DType::F16, x) => tenshape::f16::from_f64(x).to_bits().into(),
        (DType::BF16, x) => tenshape::bf16::from_f64(x).to_bits().into(),
        (DType::F32, x) => (x as f32).to_bits().into(),
        (_, x) => x.to_bits(),
    };
    bits(a).abs_diff(bits(b))
}

#[track_caller]
fn assert_each<T: Recorded>(
    actual: &Tensor<T, impl Shape>,
    expected: &Tensor<T, impl Shape>,
    context: impl Display,
    matches: impl Fn(&T, &T) -> bool,
) {
    assert_eq!(actual.dims()[..], expected.dims()[..], "{context}: the shapes differ");
    for (position, (a, b)) in actual.iter().zip(expected.iter()).enumerate() {
        assert!(matches(a, b), "{context}: element {position} is {a:?}, but should be {b:?}");
    }
}

#[test]
fn ulps_counts_steps_and_never_forgives_a_change_of_class() {
    assert_eq!(ulps(1.0f32.next_down(), 1.0f32.next_up()), 2);
    assert_eq!(ulps(-5e-324, -0.0), 1);
    assert_eq!(ulps(tenshape::f16::ONE, tenshape::f16::ONE + tenshape::f16::EPSILON), 1);
    assert_eq!(ulps(f32::NAN, -f32::NAN), 0);
    for (a, b) in [(0.0, -0.0), (f32::MAX, f32::INFINITY), (f32::NAN, f32::INFINITY)] {
        assert_eq!(ulps(a, b), u64::MAX);
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs threads or unwinding")]
fn assert_close_fails_when_it_should() {
    let vector = |x: f64| Tensor::from_vec(vec![1], vec![x]).unwrap();
    let passes = |a, b| std::panic::catch_unwind(|| assert_close(&vector(a), &vector(b), 1e-3, "")).is_ok();
    assert!(passes(1.0019, 1.0) && passes(f64::NAN, f64::NAN) && passes(f64::INFINITY, f64::INFINITY));
    assert!(!passes(1.0021, 1.0) && !passes(f64::NAN, 1.0) && !passes(1.0, f64::INFINITY));
}
