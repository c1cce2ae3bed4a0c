//! The passes of a forward transform, by decimation in frequency, with one transform in each lane of the registers.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use crate::math::{Lane, Vector};

/// The real parts of some complex numbers, and their imaginary parts.
pub(super) type Split<V> = [V; 2];

#[inline(always)]
pub(super) fn add<V: Vector>(a: Split<V>, b: Split<V>) -> Split<V> {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
pub(super) fn sub<V: Vector>(a: Split<V>, b: Split<V>) -> Split<V> {
    [a[0] - b[0], a[1] - b[1]]
}

/// `a - ib` and `a + ib`.
#[inline(always)]
fn turned<V: Vector>(a: Split<V>, b: Split<V>) -> [Split<V>; 2] {
    [[a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]]]
}

#[inline(always)]
pub(super) fn times<V: Vector>(a: Split<V>, factor: &[V::Lane; 2]) -> Split<V> {
    let (re, im) = (a[0].splat(factor[0]), a[0].splat(factor[1]));
    [a[0].mul_add(re, -(a[1] * im)), a[0].mul_add(im, a[1] * re)]
}

/// `exp(-2πi k / len)`, which is exact at the quarter turns.
pub(super) fn root<T: Lane>(k: usize, len: usize) -> [T; 2] {
    let (quarters, rest) = (4 * k / len, 4 * k % len);
    let (sin, cos) = (TAU * rest as f64 / (4 * len) as f64).sin_cos();
    [[cos, -sin], [-sin, -cos], [-cos, sin], [sin, cos]][quarters % 4].map(T::narrow)
}

#[inline(always)]
fn four<V: Vector>([a, b, c, d]: [Split<V>; 4]) -> [Split<V>; 4] {
    let (even, odd, [first, third]) = (add(a, c), add(b, d), turned(sub(a, c), sub(b, d)));
    [add(even, odd), first, sub(even, odd), third]
}

/// Turns clockwise by an eighth.
#[inline(always)]
fn eighth<V: Vector>([re, im]: Split<V>) -> Split<V> {
    [(re + im) * FRAC_1_SQRT_2, (im - re) * FRAC_1_SQRT_2]
}

#[inline(always)]
fn eight<V: Vector>(x: &[Split<V>]) -> [Split<V>; 8] {
    let (even, odd) = (four([x[0], x[2], x[4], x[6]]), four([x[1], x[3], x[5], x[7]]));
    let (first, [y2, y6], [y3, y7]) =
        (eighth(odd[1]), turned(even[2], odd[2]), turned(even[3], eighth(odd[3])));
    [add(even[0], odd[0]), add(even[1], first), y2, y3, sub(even[0], odd[0]), sub(even[1], first), y6, y7]
}

/// A transform of an odd length, from the sums and differences of the elements that mirror each other.
#[inline(always)]
fn odd<const R: usize, V: Vector>(x: [Split<V>; R], roots: &[[V::Lane; 2]; R]) -> [Split<V>; R] {
    let (mut sums, mut differences, mut y) = (x, x, x);
    for j in 1..R / 2 + 1 {
        (sums[j], differences[j]) = (add(x[j], x[R - j]), sub(x[j], x[R - j]));
        y[0] = add(y[0], sums[j]);
    }
    for k in 1..R / 2 + 1 {
        let (mut even, mut odd) = (x[0], x[0]);
        for j in 1..R / 2 + 1 {
            let (cos, sin) = (even[0].splat(roots[j * k % R][0]), even[0].splat(roots[j * k % R][1]));
            for part in 0..2 {
                even[part] = sums[j][part].mul_add(cos, even[part]);
                let difference = differences[j][part];
                odd[part] = if j == 1 { difference * sin } else { difference.mul_add(sin, odd[part]) };
            }
        }
        [y[R - k], y[k]] = turned(even, odd);
    }
    y
}

/// Splits each block of `radix * span` elements into `radix` transforms of length `span`.
pub(super) struct Pass<T> {
    pub(super) radix: usize,
    pub(super) span: usize,
    /// The roots of unity of the radix.
    roots: Vec<[T; 2]>,
    /// A factor for each result of each butterfly.
    twiddles: Vec<[T; 2]>,
}

impl<T: Lane> Pass<T> {
    /// The lengths of the butterflies, in the order in which to divide by them.
    pub(super) const RADICES: [usize; 6] = [8, 4, 2, 7, 5, 3];

    pub(super) fn new(radix: usize, span: usize) -> Self {
        let twiddles = (0..span).flat_map(|j| (0..radix).map(move |k| root(j * k, radix * span))).collect();
        Self { radix, span, roots: (0..radix).map(|k| root(k, radix)).collect(), twiddles }
    }

    #[inline(always)]
    pub(super) fn run<V: Vector<Lane = T>>(&self, elements: &mut [Split<V>]) {
        match self.radix {
            2 => self.run_as::<2, V>(elements),
            3 => self.run_as::<3, V>(elements),
            4 => self.run_as::<4, V>(elements),
            5 => self.run_as::<5, V>(elements),
            7 => self.run_as::<7, V>(elements),
            _ => self.run_as::<8, V>(elements),
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn run_as<const R: usize, V: Vector<Lane = T>>(&self, mut elements: &mut [Split<V>]) {
        let (span, roots) = (self.span, self.roots.as_chunks::<R>().0[0]);
        let twiddles = &self.twiddles.as_chunks::<R>().0[..span];
        while !elements.is_empty() {
            let parts: [&mut [Split<V>]; R] = std::array::from_fn(
                #[inline(always)]
                |_| elements.split_off_mut(..span).expect("the blocks are whole"),
            );
            for (j, twiddles) in twiddles.iter().enumerate() {
                let mut x = [parts[0][j]; R];
                for k in 1..R {
                    x[k] = parts[k][j];
                }
                let before = x;
                match R {
                    2 => x.copy_from_slice(&[add(before[0], before[1]), sub(before[0], before[1])]),
                    4 => x.copy_from_slice(&four([before[0], before[1], before[2], before[3]])),
                    8 => x.copy_from_slice(&eight(&before)),
                    _ => x = odd(before, &roots),
                }
                if j != 0 {
                    for k in 1..R {
                        x[k] = times(x[k], &twiddles[k]);
                    }
                }
                for k in 0..R {
                    parts[k][j] = x[k];
                }
            }
        }
    }
}
