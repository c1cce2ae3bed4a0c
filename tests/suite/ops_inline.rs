//! Small static tensors bypass the backend, and must give what it gives.

use fastrand::Rng;
use tenshape::prelude::*;

use crate::common::layouts::wild;
use crate::common::{Recorded, assert_close, assert_same, assert_ulps};

type Operands<T> = (Tensor<T, shape![2, 1, 3]>, Tensor<T, shape![2, 1]>, Tensor<T, shape![3, 2]>);

fn operands<T: Element>(draw: fn(&mut Rng) -> T) -> impl Iterator<Item = Operands<T>> {
    (0..300).map(Rng::with_seed).map(move |mut rng| {
        let a = Tensor::from_fn(shape![2, 1, 3], |_| draw(&mut rng));
        let b = Tensor::from_fn(shape![2, 1], |_| draw(&mut rng));
        (a, b, Tensor::from_fn(shape![3, 2], |_| draw(&mut rng)))
    })
}

/// Evaluates each expression with `$x` inline and then in a buffer, and compares the two with `$assert`.
macro_rules! agree {
    ($x:ident, $assert:ident $limit:tt: $($op:expr),+) => {$(
        let in_a_buffer = {
            let $x = $x.clone().into_dyn();
            $op.into_dyn()
        };
        agree!(@call $assert $limit, &$op.into_dyn(), &in_a_buffer, format!("{} of {:?}", stringify!($op), $x));
    )+};
    (@call $assert:ident ($($limit:expr)?), $a:expr, $b:expr, $context:expr) => {
        $assert($a, $b, $($limit,)? $context)
    };
}

fn floats<T: Float + Recorded>(tolerance: f64) {
    for (a, b, c) in operands(wild::<T>) {
        agree!(a, assert_ulps(0): &a + &b, &a - &b, &a * &b, &a / &b, &a % &b, 1 - &a, a.pow(&b), a.pow(2), a.pow(0.5));
        agree!(a, assert_ulps(0): a.maximum(&b), a.minimum(&b), a.atan2(&b), a.hypot(&b), a.rem_euclid(&b));
        agree!(a, assert_ulps(0): a.transpose(), a.sum(), a.prod(), a.max(), a.min());
        agree!(a, assert_same(): a.less(&b), a.greater_equal(&b), a.not_equal(&b), a.argmax(), a.argmin());
        agree!(a, assert_close(tolerance): a.matmul(&c), a.mean(), a.var(1), a.std(6), a.norm(), a.logsumexp());
    }
}

#[test]
fn floats_agree_on_nan_infinities_and_signed_zeros() {
    floats::<f32>(1e-6);
    floats::<f16>(1e-3);
}

#[test]
fn integers_agree_at_the_ends_of_their_range() {
    for (a, b, c) in operands(|rng| [i8::MIN, i8::MAX, -1, 1, 3][rng.usize(..5)]) {
        agree!(a, assert_same(): &a + &b, &a * &b, &a / &b, &a % &b, &a ^ &b, a.pow(&b & 15), a.matmul(&c));
        agree!(a, assert_same(): a.sum(), a.prod(), a.max(), a.argmin(), &a - b.cast::<u8>(), &a * b.less(0));
        agree!(a, assert_close(1e-6): a.mean(), a.var(0), a.norm(), a.logsumexp(), a.hypot(&b));
    }
}

#[test]
fn complex_numbers_agree() {
    for (a, b, c) in operands(|rng| Complex::new(rng.f32() - 0.5, rng.f32() - 0.5)) {
        agree!(a, assert_close(1e-6): &a * &b, &a / &b, a.matmul(&c), a.sum(), a.prod(), a.mean(), a.norm());
    }
}

#[test]
fn empty_tensors_agree() {
    let x = Tensor::<f32, _>::zeros(shape![2, 0]);
    agree!(x, assert_ulps(0): x.sum(), x.prod(), x.mean(), x.var(0), x.norm(), x.logsumexp(), &x + 1);
    agree!(x, assert_same(): x.less(0).any(), x.less(0).all(), x.matmul(&x.transpose()));
    assert_eq!(x.try_max().unwrap_err().to_string(), "max: axis 1 of shape [2, 0] is empty");
}

#[test]
fn the_extreme_of_two_zeros_is_the_first_at_any_length() {
    for (len, first, second) in [(3, 0, 2), (6, 2, 5), (40, 1, 16), (200, 70, 199), (70_000, 33_001, 69_000)]
    {
        for zero in [0.0, -0.0] {
            let place = |fill: f32| {
                Tensor::from_fn(shape![len], |[i]| {
                    if i == first {
                        zero
                    } else if i == second {
                        -zero
                    } else {
                        fill
                    }
                })
            };
            assert_ulps(&place(1.0).min(), &Tensor::scalar(zero), 0, len);
            assert_ulps(&place(-1.0).max(), &Tensor::scalar(zero), 0, len);
        }
    }
}
