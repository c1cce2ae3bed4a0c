//! The vector kernels of `pow`, `atan2`, `hypot`, `sqrt` and integer division, against the scalar library.

use super::*;
use crate::backend::UnaryOp;
use crate::dtype::BinaryOp::{self, Atan2, Div, FloorDiv, FloorRem, Hypot, Pow, Rem, RemEuclid};
use crate::dtype::{Arithmetic, SIMPLE_EXPONENTS, convert};
use crate::math::Lane;

fn run<T: Element + Copy>(op: BinaryOp, pairs: &[[T; 2]]) -> Vec<T> {
    let [a, b] =
        [0, 1].map(|side| Host::from_iter(&[pairs.len()], pairs.iter().map(|pair| pair[side])).unwrap());
    values(&Cpu::binary(op, a, b).unwrap())
}

/// For `f32` the distance from the true value, and for `f64` that from the library's, in units in the last place.
fn error<T: Lane>(op: BinaryOp, [a, b]: [T; 2], actual: T) -> f64 {
    let (a, b, actual) = (a.widen(), b.widen(), actual.widen());
    let exact = match op {
        Pow => a.powf(b),
        Atan2 => a.atan2(b),
        _ => a.hypot(b),
    };
    let rounded = T::narrow(exact.abs());
    if exact.is_nan() || actual.is_nan() {
        return if exact.is_nan() == actual.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if exact.is_sign_negative() != actual.is_sign_negative() {
        return f64::INFINITY;
    }
    if actual.is_infinite() || rounded.widen().is_infinite() {
        return T::narrow(actual.abs()).bits().abs_diff(rounded.bits()) as f64;
    }
    let below = T::with_bits(rounded.bits().max(1) - 1).widen();
    let unit =
        (T::with_bits(rounded.bits() + 1).widen() - rounded.widen()).min(2.0 * (rounded.widen() - below));
    (actual - exact).abs() / unit.max(T::with_bits(1).widen())
}

/// Operands of every size, and those whose results are near the ends of the range or the kernels' own cuts.
fn pairs<T: Lane>(op: BinaryOp, rng: &mut Rng, count: usize) -> Vec<[T; 2]> {
    let (tiny, huge) = (T::with_bits(3).widen(), T::with_bits(T::narrow(f64::INFINITY).bits() - 1).widen());
    let sizes =
        [0.0, tiny / 3.0, tiny, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 6.5, 1e10, huge, f64::INFINITY, f64::NAN];
    let special = || sizes.into_iter().flat_map(|size| [size, -size]);
    let mut pairs: Vec<_> = special().flat_map(|a| special().map(move |b| [a, b].map(T::narrow))).collect();
    pairs.extend((0..count).map(|case| {
        let (any, other) = (T::with_bits(rng.u64(..)).widen(), T::with_bits(rng.u64(..)).widen());
        let (near, share) = (0.5 + 1.5 * rng.f64(), 2.2 * rng.f64() - 1.1);
        match (op, case % 4) {
            (Pow, 0) => [any.abs(), share * huge.ln() / any.abs().ln()],
            (Pow, 1) if case % 8 == 1 => [near, share * 64.0],
            (Pow, 1) => [near, share * huge.ln() / near.ln()],
            (Pow, 2) => [share * 9.0, f64::from(rng.i8(-20..20))],
            (_, 0) => [any, other],
            (_, 1) => [any, any * share * 2.0],
            _ => [near * 3.0, share * 6.0],
        }
        .map(T::narrow)
    }));
    pairs
}

/// Returns the worst error of each op, with the simple powers apart and last.
fn worst_errors<T: Lane>(count: usize) -> [f64; 4] {
    let mut worst = [0.0f64; 4];
    for_each_case(1, |rng| {
        for (row, op) in [Pow, Atan2, Hypot].into_iter().enumerate() {
            let pairs = pairs::<T>(op, rng, count);
            for (&pair, actual) in pairs.iter().zip(run(op, &pairs)) {
                let row = if op == Pow && SIMPLE_EXPONENTS.contains(&pair[1].widen()) { 3 } else { row };
                let error = error(op, pair, actual);
                assert!(
                    error <= [1.0, 2.0, 2.0, 2.0][row],
                    "{op:?} of {pair:?} is {actual:?}, {error} units off"
                );
                worst[row] = worst[row].max(error);
            }
        }
    });
    worst
}

#[test]
fn floats_are_within_their_bounds() {
    let count = if cfg!(debug_assertions) { 4000 } else { 3_000_000 };
    println!("f32: {:.2?}; f64: {:?}", worst_errors::<f32>(count), worst_errors::<f64>(count));
}

#[test]
fn a_power_that_is_a_float_is_exact() {
    fn check<T: Lane>() {
        let all = (2..200u64).flat_map(|base| {
            (5..60).map_while(move |exponent| Some([base, exponent.into(), base.checked_pow(exponent)?]))
        });
        let exact: Vec<[T; 3]> = all
            .filter(|[.., power]| power >> T::FRACTION_BITS == 0)
            .map(|row| row.map(|x| convert(&x)))
            .collect();
        let pairs: Vec<_> = exact.iter().map(|&[base, exponent, _]| [base, exponent]).collect();
        assert_eq!(run(Pow, &pairs), Vec::from_iter(exact.iter().map(|row| row[2])));
    }
    isa::for_each_level(|_| {
        check::<f32>();
        check::<f64>();
    });
}

#[test]
fn no_result_depends_on_its_position_or_its_neighbours() {
    for_each_case(1, |rng| {
        for op in [Pow, Atan2, Hypot] {
            let pairs = &pairs::<f32>(op, rng, 20)[770..];
            let alone: Vec<_> = pairs.iter().map(|&pair| run(op, &[pair])[0]).collect();
            for len in 1..=pairs.len() {
                assert_eq!(format!("{:?}", run(op, &pairs[..len])), format!("{:?}", &alone[..len]), "{op:?}");
            }
        }
        for exponent in SIMPLE_EXPONENTS {
            let mut pairs: Vec<_> = (0..40).map(|_| [rng.f64() * 9.0, exponent]).collect();
            let uniform = run(Pow, &pairs);
            pairs.push([1.5, 1.5]);
            assert_eq!(uniform, run(Pow, &pairs)[..40]);
        }
    });
}

#[test]
fn integers_divide_by_one_number_as_by_any() {
    for_each_case(1, |rng| {
        for &dtype in &DTYPES[1..9] {
            with_dtype!(dtype, T in integer => {
                let edges = [1, 2, 3, 7, 64, 100, T::MAX - 1, T::MAX, T::MAX / 2 + 1, T::MIN | 1, !0, !6];
                let mut numbers = edges.to_vec();
                numbers.extend((0..9).map(|_| convert::<i64, T>(&(rng.i64(..) >> rng.u8(..62)))));
                numbers.extend([0, T::MIN]);
                for (&divisor, op) in numbers.iter().filter(|&&x| x != 0).flat_map(|x| [(x, Div), (x, Rem), (x, RemEuclid), (x, FloorDiv), (x, FloorRem)]) {
                    let x = Host::from_iter(&[rng.usize(256..384)], numbers.iter().copied().cycle()).unwrap();
                    let expected: Vec<T> = x.elements().map(|x| T::binary(op, x, &divisor)).collect();
                    let divisors = Host::from_element(divisor).broadcast(x.dims()).unwrap();
                    assert_holds(&Cpu::binary(op, x.clone(), divisors).unwrap(), x.dims(), &expected, (op, divisor));
                }
                let divisors = || numbers.iter().filter(|&&x| x != 0);
                let pairs: Vec<_> = numbers.iter().flat_map(|&x| divisors().map(move |&divisor| [x, divisor])).collect();
                for op in [Div, Rem, RemEuclid, FloorDiv, FloorRem] {
                    assert_eq!(run(op, &pairs), Vec::from_iter(pairs.iter().map(|[a, b]| T::binary(op, a, b))), "{op:?}");
                }
                let powers: Vec<_> = pairs.iter().map(|&[base, exponent]| [base, exponent & T::MAX]).collect();
                assert_eq!(run(Pow, &powers), Vec::from_iter(powers.iter().map(|[a, b]| T::binary(Pow, a, b))));
            });
        }
    });
}

#[test]
fn dividends_beside_a_multiple_are_not_rounded_across_it() {
    for_each_case(200, |rng| {
        let divisor = (rng.i32(0..) >> rng.u8(..31)).max(2) * rng.choice([1, -1]).unwrap();
        let multiples = [i32::MIN, i32::MAX, rng.i32(..), rng.i32(..) >> 9].map(|x| x / divisor * divisor);
        let dividends = multiples.into_iter().flat_map(|x| [x.saturating_sub(1), x, x.saturating_add(1)]);
        let x = Host::from_iter(&[600], dividends.cycle()).unwrap();
        for op in [Div, Rem, RemEuclid, FloorDiv, FloorRem] {
            let expected: Vec<i32> = x.elements().map(|x| i32::binary(op, x, &divisor)).collect();
            let actual = x.clone().binary_scalar(op, Scalar::Signed(divisor.into())).unwrap();
            assert_holds(&actual, x.dims(), &expected, (op, divisor));
        }
    });
}

#[test]
fn every_byte_is_divided_by_every_other() {
    isa::for_each_level(|_| {
        let bytes = Host::from_iter(&[256], 0..=u8::MAX).unwrap();
        for divisor in 1..=u8::MAX {
            let quotients = bytes.clone().binary_scalar(Div, Scalar::Unsigned(divisor.into())).unwrap();
            assert_eq!(values::<u8>(&quotients), Vec::from_iter((0..=u8::MAX).map(|x| x / divisor)));
        }
    });
}

#[test]
fn remainders_of_floats_are_exact() {
    fn check<T: Lane>(rng: &mut Rng) {
        let mut pairs = pairs::<T>(Rem, rng, if cfg!(debug_assertions) { 2000 } else { 300_000 });
        // Dividends at and beside a multiple of the divisor, whose quotients round to a whole number.
        pairs.extend((0..900).map(|case| {
            let divisor = T::narrow(rng.f64());
            let multiple = T::narrow(divisor.widen() * (1 + (rng.u64(..) >> rng.u8(8..64))) as f64);
            [T::with_bits(multiple.bits() + case % 3 - 1), divisor]
        }));
        for op in [Rem, RemEuclid, FloorDiv, FloorRem] {
            for ([a, b], actual) in pairs.iter().zip(run(op, &pairs)) {
                let expected = T::binary(op, a, b);
                let is_nan = actual.widen().is_nan() && expected.widen().is_nan();
                assert!(
                    is_nan || actual.bits() == expected.bits(),
                    "{op:?} of {a:?} and {b:?} is {actual:?}"
                );
            }
        }
    }
    for_each_case(1, |rng| {
        check::<f32>(rng);
        check::<f64>(rng);
    });
}

/// Every significand, with an exponent of either parity, and a sample of all other numbers.
#[test]
fn a_square_root_is_correctly_rounded() {
    let step = if cfg!(debug_assertions) { 4099 } else { 1 };
    let bits = (1f32.to_bits()..4f32.to_bits()).step_by(step).chain((0..=u32::MAX).step_by(1021 * step));
    let x = Host::from_vec(&[bits.clone().count()], bits.map(f32::from_bits).collect()).unwrap();
    isa::for_each_level(|_| {
        for (x, root) in x.elements::<f32>().zip(values::<f32>(&x.clone().unary(UnaryOp::Sqrt).unwrap())) {
            assert!(root.to_bits() == x.sqrt().to_bits() || root.is_nan() && x.sqrt().is_nan(), "{x:e}");
        }
    });
}

/// Roots that lie as near as can be to halfway between two numbers, and numbers of every size.
#[test]
fn a_double_square_root_is_correctly_rounded() {
    let count = if cfg!(debug_assertions) { 500 } else { 500_000 };
    for_each_case(1, |rng| {
        let beside_squares =
            (1..count).flat_map(|k| [1.0, 4.0].map(|x: f64| [x.to_bits() + k, x.to_bits() - k]));
        let mut numbers: Vec<f64> = beside_squares.flatten().map(f64::from_bits).collect();
        numbers.extend((0..count).map(|_| 1.0 + rng.f64()).map(|root| root * root.next_up()));
        numbers.extend((0..count).map(|_| f64::from_bits(rng.u64(..f64::MAX.to_bits()))));
        numbers.extend([0.0, -0.0, -1.0, f64::MAX, f64::INFINITY, 5e-324]);
        let expected: Vec<_> = numbers.iter().map(|x| x.sqrt()).collect();
        let x = Host::from_vec(&[numbers.len()], numbers).unwrap();
        assert_holds(&x.unary(UnaryOp::Sqrt).unwrap(), &[expected.len()], &expected, "sqrt");
    });
}
