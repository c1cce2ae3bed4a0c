//! The elementary functions of two numbers.

use super::MAX_LANES;
use super::exp::{Exponential, exp, ln_2};
use super::log::{ln_1p_of_sum, split};
use super::tables::ATAN;
use super::trig::quarter_turn;
use super::vector::{Lane, Mask, Polynomial, Vector};
use crate::dtype::SIMPLE_EXPONENTS;

/// Taylor's series of `(ln((1 + s) / (1 - s)) - 2 s - 2 s^3 / 3) / s^5`, in `s^2`.
const LN_TAIL: Polynomial = {
    const TERMS: [f64; 11] = {
        let (mut terms, mut k) = ([0.0; 11], 0);
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 5) as f64;
            k += 1;
        }
        terms
    };
    Polynomial { single: TERMS.split_at(4).0, double: &TERMS }
};

/// Taylor's series of `(e^r - 1 - r) / r^2`.
const EXP_TAIL: Polynomial = {
    const TERMS: [f64; 13] = {
        let (mut terms, mut factorial, mut k) = ([0.0; 13], 1.0, 0);
        while k < terms.len() {
            factorial *= (k + 2) as f64;
            terms[k] = 1.0 / factorial;
            k += 1;
        }
        terms
    };
    Polynomial { single: TERMS.split_at(7).0, double: &TERMS }
};

inline! {
    /// The rounded sum and its error, where `a` is the greater in size or zero.
    fn exact_sum<V: Vector>(a: V, b: V) -> (V, V) {
        let sum = a + b;
        (sum, (a - sum) + b)
    }

    fn equal<V: Vector>(a: V, b: V) -> V::Mask {
        a.le(b) & b.le(a)
    }

    /// `ln(x)` as a sum of two, with a dozen more bits than one number has.
    fn precise_ln<V: Vector>(x: V) -> (V, V) {
        let (k, f) = split(x);
        // ln(1 + f) = 2 s + 2 s^3 / 3 + .., where s = f / (2 + f).
        let (divisor, divisor_low) = exact_sum(x.constant(2.0), f);
        let inverse = x.constant(1.0) / divisor;
        let s = f * inverse;
        let s_low = s.mul_add(divisor_low, s.product_error(divisor, f)) * -inverse;
        let square = s * s;
        let cube = s * square;
        let cube_low = s.mul_add(s.product_error(s, square), s.product_error(square, cube));
        let (factor, factor_low) = (x.constant(2.0 / 3.0), x.either(-1.9868214962137642e-8, 3.700743415417188e-17));
        let term = cube * factor;
        let tail = square.mul_add(square.polynomial(&LN_TAIL), factor_low);
        let low = cube.mul_add(tail, cube_low.mul_add(factor, cube.product_error(factor, term)));
        // The series' slope is 2 / (1 - s^2).
        let slope = square.mul_add(square, square).mul_add(x.constant(2.0), x.constant(2.0));
        let (ln_2_high, ln_2_low) = ln_2(x);
        let (sum, first_error) = exact_sum(k * ln_2_high, s + s);
        let (sum, second_error) = exact_sum(sum, term);
        let low = k.mul_add(ln_2_low, s_low.mul_add(slope, low)) + (first_error + second_error);
        let (high, low) = exact_sum(sum, low);
        (high.when(k.abs().below(f64::INFINITY), k), low)
    }

    /// A simple exponent takes its own cheap formula wherever it stands, so no result depends on its neighbours.
    pub(crate) fn pow<V: Vector>(x: V, y: V) -> V {
        let (mut power, mut is_other) = (x, !x.lt(x));
        // A simple exponent has at most two significant bits.
        if !(!equal(y.and(x.bit_pattern(u64::MAX << (V::Lane::FRACTION_BITS - 1))), y)).all() {
            let mut next = 0;
            while next < SIMPLE_EXPONENTS.len() && !(!is_other).all() {
                let is_this = equal(y, x.constant(SIMPLE_EXPONENTS[next]));
                if !(!is_this).all() {
                    (power, is_other) = (simple_power(x, next).when(is_this, power), is_other & !is_this);
                }
                next += 1;
            }
        }
        if (!is_other).all() { power } else { general_power(x, y).when(is_other, power) }
    }

    /// As `dtype::simple_power`, by the exponent at `index` of [`SIMPLE_EXPONENTS`].
    fn simple_power<V: Vector>(x: V, index: usize) -> V {
        match index {
            0 => x * x,
            1 => x * x * x,
            2 => (x * x) * (x * x),
            3 => x,
            4 => x.constant(1.0) / x,
            5 => x.constant(1.0) / x / x,
            _ => {
                let root = x.constant(f64::INFINITY).when(x.le(x.constant(f64::NEG_INFINITY)), (x + 0.0).sqrt());
                if index == 6 { root } else { x.constant(1.0) / root }
            }
        }
    }

    /// Its error is under one unit in the last place, so a power that is a number of this type is exact.
    fn general_power<V: Vector>(x: V, y: V) -> V {
        let (size, zero, one) = (x.abs(), x.constant(0.0), x.constant(1.0));
        let (mut power, mut is_done) = (x, x.lt(x));
        if let Some(quick) = size.quick_power(y) {
            let (least, is_moderate) = (x.either(1.2e-38, 2.3e-308), y.abs().below(64.0));
            if (least.lt(x) & x.below(f64::INFINITY) & is_moderate).all() {
                return quick;
            }
            power = x.constant(f64::INFINITY).only(y.below(0.0)).when(size.le(zero), quick);
            is_done = !(size.above(0.0) & size.le(least)) & size.below(f64::INFINITY) & is_moderate;
        }
        if !is_done.all() {
            let (precise, is_ordinary) = precise_power(size, y);
            power = power.when(is_done, precise);
            if (x.above(0.0) & is_ordinary).all() {
                return power;
            }
        }
        let power = power.when(!equal(size, one) & !equal(y, zero), one);
        let (is_whole, half) = (equal(y.trunc(), y), y * 0.5);
        let signed = power.times_sign(x).when(is_whole & !equal(half.trunc(), half), power);
        x.constant(f64::NAN).when(!is_whole & x.below(0.0) & size.below(f64::INFINITY), signed)
    }

    /// The power of a number with no sign, and where that is far from the ends of the range.
    fn precise_power<V: Vector>(size: V, y: V) -> (V, V::Mask) {
        exp_of_product(y, precise_ln(size))
    }

    /// Ten to the power `y`, as accurate as [`pow`].
    pub(crate) fn exp10<V: Vector>(y: V) -> V {
        let ln_low = y.either(-3.197543673785701e-8, -2.1707562233822494e-16);
        exp_of_product(y, (y.constant(std::f64::consts::LN_10), ln_low)).0
    }

    fn exp_of_product<V: Vector>(y: V, (ln, ln_low): (V, V)) -> (V, V::Mask) {
        let exponent = y * ln;
        let exponential = Exponential::new(exponent).nudged(y.mul_add(ln_low, y.product_error(ln, exponent)));
        let (high, low, r) = exponential.remainder();
        let (head, error) = exact_sum(y.constant(1.0), high);
        (exponential.scale(head + (r * r).mul_add(r.polynomial(&EXP_TAIL), low + error)), exponential.ordinary())
    }

    pub(crate) fn atan2<V: Vector>(y: V, x: V) -> V {
        let (one, is_steep) = (x.constant(1.0), x.abs().lt(y.abs()));
        let (small, large) = (x.abs().when(is_steep, y.abs()), y.abs().when(is_steep, x.abs()));
        // atan(a / b) = pi / 4 + atan((a - b) / (a + b))
        let is_middle = (large * 0.55).lt(small);
        let t = (small - large.only(is_middle)) / (large + small.only(is_middle)).when(large.above(0.0), one);
        // Each reflection turns the angle `a` into some quarter turns less `a`.
        let quarters = x.constant(0.5).only(is_middle);
        let (quarters, t) = ((one - quarters).when(is_steep, quarters), (-t).when(is_steep, t));
        let is_behind = one.times_sign(x).below(0.0);
        let (quarters, t) = ((x.constant(2.0) - quarters).when(is_behind, quarters), t.times_sign(x));
        let [high, low, _] = quarter_turn(x);
        let angle = quarters.mul_add(high, t + quarters.mul_add(low, t.odd_tail(&ATAN))).abs().times_sign(y);
        let limit = x.either(1e37, 1e307);
        // The sum of the two may overflow, and a subnormal's product with 0.55 rounds too coarsely.
        let is_tiny = large.above(0.0) & large.lt(x.either(1e-37, 1e-307));
        mend(angle, small.lt(limit) & large.lt(limit) & !is_tiny, [y, x], libm::atan2)
    }

    pub(crate) fn hypot<V: Vector>(x: V, y: V) -> V {
        let squares = x.mul_add(x, y * y);
        // Within these limits no square overflows, and none that underflows counts.
        let is_in_range = x.either(1e-30, 1e-290).lt(squares) & squares.below(f64::INFINITY);
        mend(squares.sqrt(), !(!is_in_range & !x.or(y).abs().le(x.constant(0.0))), [x, y], libm::hypot)
    }

    /// Exact, as Rust's `%` is.
    pub(crate) fn rem<V: Vector>(x: V, y: V) -> V {
        let (dividend, divisor) = (x.abs(), y.abs());
        let quotient = (dividend / divisor).trunc();
        // The quotient may have been rounded up to a whole number, which leaves less than nothing.
        let left = (-quotient).mul_add(divisor, dividend);
        let remainder = (left + divisor.only(left.below(0.0))).times_sign(x);
        let limit = if V::fused() { x.either(8e6, 4e15) } else { x.constant(0.0) };
        mend(remainder, quotient.lt(limit) & divisor.below(f64::INFINITY), [x, y], |x, y| x % y)
    }

    pub(crate) fn rem_euclid<V: Vector>(x: V, y: V) -> V {
        let remainder = rem(x, y);
        (remainder + y.abs()).when(remainder.below(0.0), remainder)
    }

    /// The remainder with the divisor's sign.
    pub(crate) fn floor_rem<V: Vector>(x: V, y: V) -> V {
        let remainder = rem(x, y);
        copysign((remainder + y).when(remainder.times_sign(y).below(0.0), remainder), y)
    }

    /// The quotient that goes with [`floor_rem`].
    pub(crate) fn floor_div<V: Vector>(x: V, y: V) -> V {
        let (remainder, one, rounded) = (rem(x, y), x.constant(1.0), x / y);
        let quotient = (x - remainder) / y - one.only(remainder.times_sign(y).below(0.0));
        let whole = quotient.floor();
        copysign(whole + one.only((quotient - whole).above(0.5)), rounded).when(y.abs().above(0.0), rounded)
    }

    pub(crate) fn copysign<V: Vector>(x: V, y: V) -> V {
        x.abs().or(y.sign_bit())
    }

    pub(crate) fn next_after<V: Vector>(x: V, y: V) -> V {
        let (least, is_inward) = (x.bit_pattern(1), y.times_sign(x).lt(x.abs()));
        let next = x.add_bits(x.bit_pattern(u64::MAX).when(is_inward, least));
        let next = next.when(x.abs().above(0.0), copysign(least, y));
        next.when(!(!x.lt(y) & !y.lt(x)), y.when(x.le(x), x))
    }

    pub(crate) fn logaddexp<V: Vector>(x: V, y: V) -> V {
        // Equal infinities have no difference.
        let (gap, nothing) = ((x - y).abs().only(!equal(x, y)), x.constant(-0.0));
        y.when(x.lt(y), x) + ln_1p_of_sum(exp(-gap), nothing, nothing)
    }

    /// Computes the lanes of `result` that are not `ordinary` again, one at a time.
    fn mend<V: Vector>(result: V, ordinary: V::Mask, operands: [V; 2], exact: fn(f64, f64) -> f64) -> V {
        #[cold]
        #[inline(never)]
        fn each<T: Lane>(first: &mut [T], second: &[T], exact: fn(f64, f64) -> f64) {
            first.iter_mut().zip(second).for_each(|(a, b)| *a = T::narrow(exact(a.widen(), b.widen())));
        }

        if ordinary.all() {
            return result;
        }
        let [first, second] = &mut [[V::Lane::default(); MAX_LANES]; 2];
        let (first, second) = (&mut first[..V::LEN], &mut second[..V::LEN]);
        operands[0].store(first);
        operands[1].store(second);
        each(first, second, exact);
        result.when(ordinary, V::load(result.isa(), first))
    }
}
