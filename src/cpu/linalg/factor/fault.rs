//! Why a matrix has no result.

use super::entry::lane_of;
use crate::error::{Error, error};
use crate::math::{Lane, Vector};
use crate::storage::index_at;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    Singular,
    NotFinite,
    #[cfg_attr(not(feature = "linalg"), expect(dead_code))]
    NoConvergence,
    /// The pivot of this row of a Cholesky factorisation is not positive.
    Indefinite(usize),
}

impl Fault {
    #[inline(always)]
    fn code(self) -> usize {
        match self {
            Self::Singular => 1,
            Self::NotFinite => 2,
            Self::NoConvergence => 3,
            Self::Indefinite(row) => 4 + row,
        }
    }

    /// The error for the matrix at a row-major position in a batch.
    #[cold]
    fn error(code: usize, position: usize, batch: &[usize]) -> Error {
        let matrix = match batch {
            [] => "the matrix".to_owned(),
            _ => format!("matrix {:?}", index_at(position, batch)),
        };
        match code {
            1 => error!(Value, "{matrix} is singular"),
            2 => error!(Value, "{matrix} holds NaN or infinity"),
            3 => error!(Value, "the iteration did not converge for {matrix}"),
            _ => error!(Value, "{matrix} is not positive definite: pivot {} is not positive", code - 4),
        }
    }
}

/// The first fault of the matrix in each lane, as its code, or zero.
#[derive(Clone, Copy)]
#[must_use]
pub(crate) struct Faults<V>(V);

impl<V: Vector> Faults<V> {
    #[inline(always)]
    pub(super) fn none(like: V) -> Self {
        Self(like.constant(0.0))
    }

    /// Adds `fault` to the lanes where `fine` does not hold.
    #[inline(always)]
    pub(super) fn unless(self, fine: V::Mask, fault: Fault) -> Self {
        self.or(Self(self.0.constant(0.0).when(fine, self.0.constant(fault.code() as f64))))
    }

    #[inline(always)]
    pub(super) fn or(self, later: Self) -> Self {
        Self(later.0.when(self.are_absent(), self.0))
    }

    /// Clears the lanes where `mask` does not hold.
    #[inline(always)]
    pub(super) fn only(self, mask: V::Mask) -> Self {
        Self(self.0.only(mask))
    }

    #[inline(always)]
    pub(super) fn are_absent(self) -> V::Mask {
        self.0.le(self.0.constant(0.0))
    }

    /// Fails for the first lane with a fault. The first lane is the matrix at `position` in the batch.
    #[inline(always)]
    pub(crate) fn check(self, position: usize, batch: &[usize]) -> Result<(), Error> {
        for lane in 0..V::LEN {
            let code = lane_of(self.0, lane).widen();
            if code != 0.0 {
                return Err(Fault::error(code as usize, position + lane, batch));
            }
        }
        Ok(())
    }
}
