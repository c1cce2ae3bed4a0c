//! The formulas that take a block of complex numbers, against those that take one.

use num_complex::Complex;

use super::*;
use crate::backend::UnaryOp::{self, *};
use crate::math::complex as one;

type Z = Complex<f64>;
type Function = fn(Z) -> Z;

#[rustfmt::skip]
const FUNCTIONS: [(UnaryOp, Function); 23] = [
    (Sign, one::sign), (Recip, one::recip), (Sqrt, one::sqrt), (Rsqrt, one::rsqrt), (Exp, one::exp), (ExpM1, one::exp_m1),
    (Sigmoid, one::sigmoid), (Ln, one::ln), (Ln1p, one::ln_1p), (Log2, one::log2), (Log10, one::log10), (Sin, one::sin),
    (Cos, one::cos), (Tan, one::tan), (Sinh, one::sinh), (Cosh, one::cosh), (Tanh, one::tanh), (Asin, one::asin),
    (Acos, one::acos), (Atan, one::atan), (Asinh, one::asinh), (Acosh, one::acosh), (Atanh, one::atanh),
];

fn run(op: UnaryOp, numbers: &[Z]) -> Vec<Z> {
    values(&Host::from_vec(&[numbers.len()], numbers.to_vec()).unwrap().unary(op).unwrap())
}

/// The distance between two results, in machine epsilons of the second's modulus.
fn error(actual: Z, expected: Z) -> f64 {
    let parts = [(actual.re, expected.re), (actual.im, expected.im)];
    let distances = parts.map(|(a, b)| match () {
        () if a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() => 0.0,
        // The sign of a zero tells the side of a cut.
        () if a == b || !a.is_finite() || !b.is_finite() => f64::INFINITY,
        () => (a - b).abs() / expected.norm().max(f64::MIN_POSITIVE) / f64::EPSILON,
    });
    distances[0].max(distances[1])
}

#[test]
fn blocks_agree_with_single_numbers() {
    let (count, mut worst) = (if cfg!(debug_assertions) { 300 } else { 100_000 }, 0.0f64);
    for_each_case(1, |rng| {
        let sizes =
            [0.0, 1e-310, 1e-80, 1e-9, 0.3, 1.0, 2.0, 30.0, 720.0, 1e80, 1e308, f64::INFINITY, f64::NAN];
        let special = || sizes.into_iter().flat_map(|size| [size, -size]);
        let mut numbers: Vec<Z> = special().flat_map(|re| special().map(move |im| Z::new(re, im))).collect();
        numbers.extend((0..count).map(|case| {
            let modulus = [1.0, 3.0 * rng.f64(), 10f64.powf(rng.f64() * 20.0 - 10.0)][case % 3];
            Z::from_polar(modulus, rng.f64() * 7.0)
        }));
        for (op, reference) in FUNCTIONS {
            // Beside a pole, one plus the exponential cancels in any formula.
            let is_tame = |z: Z| op != Sigmoid || !(reference(z).norm() > 1.5 && z.is_finite());
            for (&z, actual) in numbers.iter().zip(run(op, &numbers)).filter(|&(&z, _)| is_tame(z)) {
                let error = error(actual, reference(z));
                assert!(error <= 8.0, "{op:?} of {z:?} is {actual:?}, not {:?}", reference(z));
                worst = worst.max(error);
            }
        }
    });
    println!("{worst:.2}");
}

#[test]
fn no_result_depends_on_its_position() {
    for_each_case(1, |rng| {
        let numbers: Vec<Z> =
            (0..150).map(|_| Z::new(rng.f64() * 4.0 - 2.0, f64::from(rng.i8(-2..3)))).collect();
        for (op, _) in FUNCTIONS {
            let all = run(op, &numbers);
            (117..134).for_each(|first| assert_eq!(run(op, &numbers[first..]), all[first..], "{op:?}"));
        }
    });
}
