//! Determinants and inverses of real matrices of two to four rows, by cofactors: straight-line code with no pivots.
//!
//! The formulas are accurate unless their terms cancel or leave the range. Each function returns the lanes in which
//! they do neither, and the others need elimination.

use crate::cpu::linalg::factor::entry::{Entry, MaskOf};
use crate::math::Vector;

/// A determinant may be this much smaller than the sum of its terms' sizes.
const MOST_CANCELLATION: f64 = 256.0;

/// A square matrix. With `SIZES`, it has the sizes of the elements, and each difference becomes a sum.
#[derive(Clone, Copy)]
struct Terms<'a, X, const N: usize, const SIZES: bool>(&'a [X]);

impl<X: Entry, const N: usize, const SIZES: bool> Terms<'_, X, N, SIZES> {
    #[inline(always)]
    fn at(self, row: usize, column: usize) -> X::Part {
        let x = self.0[row * N + column].re();
        if SIZES { x.abs() } else { x }
    }

    #[inline(always)]
    fn minus(x: X::Part, y: X::Part) -> X::Part {
        if SIZES { x + y } else { x - y }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn minor(self, [top, bottom]: [usize; 2], [left, right]: [usize; 2]) -> X::Part {
        Self::minus(self.at(top, left) * self.at(bottom, right), self.at(top, right) * self.at(bottom, left))
    }

    /// The signs come from the order of the rows and columns, so that no zero is negated.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn cofactor(self, row: usize, column: usize) -> X::Part {
        if const { N == 2 } {
            let x = self.at(1 - row, 1 - column);
            return if row == column { x } else { Self::minus(x.constant(0.0), x) };
        }
        if const { N == 3 } {
            return self.minor([(row + 1) % 3, (row + 2) % 3], [(column + 1) % 3, (column + 2) % 3]);
        }
        // The two rows of each half share the minors of the other half.
        let (partner, half) = (row ^ 1, [(row & 2) ^ 2, (row | 1) ^ 2]);
        let [a, b, c] = [usize::from(column < 1), 1 + usize::from(column < 2), 2 + usize::from(column < 3)];
        let even =
            self.at(partner, a) * self.minor(half, [b, c]) + self.at(partner, c) * self.minor(half, [a, b]);
        let odd = self.at(partner, b) * self.minor(half, [a, c]);
        if (row + column).is_multiple_of(2) { Self::minus(even, odd) } else { Self::minus(odd, even) }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    fn det(self) -> X::Part {
        let mut sum = self.at(0, 0) * self.cofactor(0, 0) + self.at(0, 1) * self.cofactor(0, 1);
        if const { N > 2 } {
            sum = sum + self.at(0, 2) * self.cofactor(0, 2);
        }
        if const { N > 3 } {
            sum = sum + self.at(0, 3) * self.cofactor(0, 3);
        }
        sum
    }

    /// The sum of the first `rows` rows.
    #[cfg_attr(not(unoptimised), inline(always))]
    fn sum(self, rows: usize) -> X::Part {
        let mut sums = [self.at(0, 0), self.at(0, 1)];
        for k in 2..rows * N {
            sums[k % 2] = sums[k % 2] + self.at(0, k);
        }
        sums[0] + sums[1]
    }
}

/// Also checks that the elements of the first `rows` rows are moderate. What underflows is multiplied only by those
/// above the last two, and so is negligible beside a moderate determinant. Overflow shows in the sum of the sizes.
#[cfg_attr(not(unoptimised), inline(always))]
fn checked_det<X: Entry, const N: usize>(a: &[X], rows: usize) -> (X::Part, MaskOf<X>) {
    let (det, sizes) = (Terms::<X, N, false>(a).det(), Terms::<X, N, true>(a));
    let least = sizes.det() * (1.0 / MOST_CANCELLATION) + det.either(1e-20, 1e-150);
    (det, least.lt(det.abs()) & sizes.sum(rows).lt(det.either(1e8, 1e50)))
}

#[cfg_attr(not(unoptimised), inline(always))]
fn invert<X: Entry, const N: usize>(a: &[X], inverse: &mut [X]) -> MaskOf<X> {
    let (a, inverse) = (&a[..N * N], &mut inverse[..N * N]);
    let (det, is_accurate) = checked_det::<X, N>(a, N);
    macro_rules! unrolled {
        ($($k:literal)+) => {$(
            if const { $k < N * N } {
                inverse[$k] = X::real(Terms::<X, N, false>(a).cofactor(const { $k % N }, const { $k / N }));
            }
        )+};
    }
    unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    for x in inverse {
        *x = x.over_real(det);
    }
    is_accurate
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn det<X: Entry>(a: &[X], n: usize, result: &mut [X]) -> MaskOf<X> {
    let (det, is_accurate) = match n {
        2 => checked_det::<X, 2>(&a[..4], 1),
        3 => checked_det::<X, 3>(&a[..9], 1),
        _ => checked_det::<X, 4>(&a[..16], 2),
    };
    result[0] = X::real(det);
    is_accurate
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn inverse<X: Entry>(a: &[X], n: usize, inverse: &mut [X]) -> MaskOf<X> {
    match n {
        2 => invert::<X, 2>(a, inverse),
        3 => invert::<X, 3>(a, inverse),
        _ => invert::<X, 4>(a, inverse),
    }
}
