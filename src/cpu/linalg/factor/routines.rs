//! The routines that the kernels are written in.

use super::entry::Entry;
use super::fault::Faults;
use super::view::{MatMut, MatRef};
#[cfg(feature = "linalg")]
use crate::backend::linalg::Form;
use crate::backend::linalg::Triangular;
use crate::error::{Result, ensure};
use crate::math::Vector;
use crate::storage::Stack;

/// The most elements in any operand or result of the unblocked routines.
pub(crate) const MOST: usize = 256;

/// Scratch memory for one matrix.
pub(crate) trait Room<X>: Sized {
    const EMPTY: Self;

    fn slots(&mut self, len: usize, value: X) -> Result<&mut [X]>;
}

impl<X: Copy> Room<X> for Stack<X, MOST> {
    const EMPTY: Self = Self::new();

    #[inline(always)]
    fn slots(&mut self, len: usize, value: X) -> Result<&mut [X]> {
        Ok(self.filled(len, value))
    }
}

impl<X: Copy> Room<X> for Vec<X> {
    const EMPTY: Self = Self::new();

    fn slots(&mut self, len: usize, value: X) -> Result<&mut [X]> {
        self.clear();
        ensure!(
            self.try_reserve_exact(len).is_ok(),
            Memory,
            "not enough memory for a workspace of {len} elements"
        );
        self.resize(len, value);
        Ok(self)
    }
}

/// Matrices are row-major, and may be empty. The slices for results hold zeros on entry.
pub(crate) trait Routines<X: Entry>: Copy {
    type Room: Room<X>;

    fn zero(self) -> X::Part;

    fn copy(self, target: MatMut<'_, X>, source: MatRef<'_, X>);

    /// The sum of `conj(x) * y`.
    fn dot(self, x: &[X], y: &[X]) -> X;

    /// `y -= multiple * x`.
    fn subtract_multiple(self, y: &mut [X], multiple: X, x: &[X]);

    /// `c = a * b`, whatever `c` held.
    fn multiply(self, c: &mut [X], a: MatRef<'_, X>, b: MatRef<'_, X>) -> Result<()>;

    /// Replaces `b` by the solution. A zero on the diagonal gives infinities or NaN.
    fn solve_triangular(self, a: MatRef<'_, X>, part: Triangular, b: MatMut<'_, X>) -> Result<()>;

    /// Factors with partial pivoting, as [`LinalgOp::Lu`](crate::backend::LinalgOp::Lu) describes, even a singular
    /// matrix. Returns the sign of the permutation.
    fn lu(self, a: &[X], n: usize, factors: &mut [X], order: &mut [X]) -> Result<X::Part>;

    /// The inverse of the matrix that `lu` factored.
    fn invert_lu(self, factors: &[X], order: &[X], inverse: &mut [X]) -> Result<()>;

    fn cholesky(self, a: &[X], n: usize, lower: &mut [X]) -> Result<Faults<X::Part>>;

    /// Householder's factorisation, with LAPACK's signs. `q` has no columns, `min(m, n)` or `m`, and `r` at least
    /// `min(m, n)` rows.
    fn qr(self, a: MatRef<'_, X>, q: MatMut<'_, X>, r: &mut [X]) -> Result<()>;

    /// Reads the lower triangle. `vectors` is empty if they are not wanted.
    #[cfg(feature = "linalg")]
    fn eigh(self, a: &[X], values: &mut [X], vectors: &mut [X]) -> Result<Faults<X::Part>>;

    /// Writes `[s, u, vt]`, or with no form `s` alone.
    #[cfg(feature = "linalg")]
    fn svd(self, a: MatRef<'_, X>, form: Option<Form>, results: [&mut [X]; 3]) -> Result<Faults<X::Part>>;

    #[inline(always)]
    fn number(self, value: f64) -> X {
        X::real(self.zero().constant(value))
    }

    #[inline(always)]
    fn zeros(self, room: &mut Self::Room, len: usize) -> Result<&mut [X]> {
        room.slots(len, self.number(0.0))
    }

    #[inline(always)]
    fn no_faults(self) -> Faults<X::Part> {
        Faults::none(self.zero())
    }
}
