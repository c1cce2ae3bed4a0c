//! Trigonometric functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::MAX_LANES;
use super::tables::{ASIN, ATAN, COS, SIN, TAN};
use super::vector::{Lane, Mask, Vector};

/// `pi / 2` in three parts.
#[inline(always)]
pub(super) fn quarter_turn<V: Vector>(x: V) -> [V; 3] {
    [
        x.constant(FRAC_PI_2),
        x.either(-4.371138828673793e-8, 6.123233995736766e-17),
        x.either(-1.7151245100058819e-15, -1.4973849048591698e-33),
    ]
}

/// An angle as `n pi / 2 + r`, with `n` an integer and `|r|` at most about `pi / 4`.
#[derive(Clone, Copy)]
struct Angle<V> {
    /// A number with `n` in its low bits.
    quadrant: V,
    r: V,
    /// What rounding `r` lost.
    error: V,
}

impl<V: Vector> Angle<V> {
    #[inline(always)]
    fn new(x: V) -> Self {
        let rounder = x.constant((3_u64 << (V::Lane::FRACTION_BITS - 1)) as f64);
        let quadrant = x.mul_add(x.constant(FRAC_2_PI), rounder);
        let minus_n = rounder - quadrant;
        let [first, second, third] = quarter_turn(x);

        let exact = if V::fused() {
            minus_n.mul_add(first, x)
        } else {
            let product = minus_n * first;
            (x + product) + minus_n.product_error(first, product)
        };
        let product = minus_n * second;
        let sum = exact + product;
        let low = minus_n.mul_add(third, ((exact - sum) + product) + minus_n.product_error(second, product));
        let r = if V::fused() { minus_n.mul_add(third, minus_n.mul_add(second, exact)) } else { sum + low };
        Self { quadrant, r, error: (sum - r) + low }
    }

    #[inline(always)]
    fn plus_quarter_turn(self) -> Self {
        Self { quadrant: self.quadrant + 1.0, ..self }
    }

    /// Moves bit `index` of `n` to the sign.
    #[inline(always)]
    fn bit(self, index: u32) -> V {
        self.quadrant.shift_left(8 * size_of::<V::Lane>() as u32 - 1 - index).sign_bit()
    }

    #[inline(always)]
    fn odd(self) -> V::Mask {
        self.bit(0).or(self.r.constant(1.0)).below(0.0)
    }

    #[inline(always)]
    fn sin(self) -> V {
        let r = self.r;
        let square = r * r;
        let sin = (r * square).mul_add(square.polynomial(&SIN), r);
        let cos = square.mul_add(square.polynomial(&COS), r.constant(1.0));
        cos.when(self.odd(), sin).xor(self.bit(1))
    }
}

/// Replaces the lanes of `result` whose angle `x` is too large for three parts of `pi / 2`.
#[inline(always)]
fn mend_huge<V: Vector>(result: V, x: V, exact: fn(f64) -> f64) -> V {
    #[cold]
    #[inline(never)]
    fn mend<T: Lane>(lanes: &mut [T], limit: f64, exact: fn(f64) -> f64) {
        for lane in lanes.iter_mut().filter(|lane| lane.widen().abs() >= limit) {
            *lane = T::narrow(exact(lane.widen()));
        }
    }

    let limit = if V::Lane::DOUBLE { 1_u64 << 40 } else { 1 << 17 } as f64;
    let ordinary = x.abs().below(limit);
    if ordinary.all() {
        return result;
    }
    let lanes = &mut [V::Lane::default(); MAX_LANES][..V::LEN];
    x.store(lanes);
    mend(lanes, limit, exact);
    result.when(ordinary, V::load(x.isa(), lanes))
}

#[inline(always)]
pub(crate) fn sin<V: Vector>(x: V) -> V {
    mend_huge(Angle::new(x.abs()).sin().times_sign(x), x, libm::sin)
}

#[inline(always)]
pub(crate) fn cos<V: Vector>(x: V) -> V {
    mend_huge(Angle::new(x.abs()).plus_quarter_turn().sin(), x, libm::cos)
}

#[inline(always)]
pub(crate) fn tan<V: Vector>(x: V) -> V {
    let angle = Angle::new(x.abs());
    let Angle { r, error, .. } = angle;
    let tail = r.odd_tail(&TAN) + (r * r).mul_add(error, error);
    let tan = r + tail;
    // In odd quadrants the result is -1 / tan, which one Newton step frees of `tan`'s rounding.
    let one = x.constant(1.0);
    let inverse = one / tan;
    let excess = inverse.mul_add((r - tan) + tail, inverse.product_error(tan, one));
    let result = inverse.mul_add(excess, -inverse).when(angle.odd(), tan);
    mend_huge(result.times_sign(x), x, libm::tan)
}

/// Where `|x| <= 1/2`, `asin(|x|)`; elsewhere `-acos(|x|)`. Returns that mask, and the angle as a sum of two.
#[inline(always)]
fn arc<V: Vector>(x: V) -> (V::Mask, V, V) {
    let size = x.abs();
    let central = size.le(x.constant(0.5));
    // acos(a) = 2 asin(sqrt((1 - a) / 2))
    let square = (x * x).when(central, size.mul_add(x.constant(-0.5), x.constant(0.5)));
    let head = size.when(central, square.sqrt() * -2.0);
    (central, head, head * square * square.polynomial(&ASIN))
}

#[inline(always)]
pub(crate) fn asin<V: Vector>(x: V) -> V {
    let (central, head, tail) = arc(x);
    let [high, low, _] = quarter_turn(x);
    // Adding pi / 2 in halves makes the first sum exact.
    let half = (high * 0.5).only(!central);
    (half + ((half + head) + (tail + low.only(!central)))).times_sign(x)
}

#[inline(always)]
pub(crate) fn acos<V: Vector>(x: V) -> V {
    let (central, head, tail) = arc(x);
    let quarters = x.constant(1.0).when(central, x.constant(2.0).only(x.below(0.0)));
    let [high, low, _] = quarter_turn(x);
    quarters.mul_add(high, head.times_sign(-x)) + quarters.mul_add(low, tail.times_sign(-x))
}

#[inline(always)]
pub(crate) fn atan<V: Vector>(x: V) -> V {
    let (size, one) = (x.abs(), x.constant(1.0));
    let (middle, far) = (size.above(0.55), size.above(2.5));
    // atan(a) = pi / 4 + atan((a - 1) / (a + 1)) = pi / 2 + atan(-1 / a)
    let t = (-one).when(far, size - one.only(middle)) / size.when(far, one + size.only(middle));
    let quarters = one.when(far, x.constant(0.5).only(middle));
    let [high, low, _] = quarter_turn(x);
    quarters.mul_add(high, t + quarters.mul_add(low, t.odd_tail(&ATAN))).times_sign(x)
}
