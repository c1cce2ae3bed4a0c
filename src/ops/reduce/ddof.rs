//! The correction to the divisor of a variance.

use crate::seal::Seal;

/// The delta degrees of freedom of a variance, whose divisor is the number of elements less this number.
///
/// `Ddof(0)` gives the population variance, which is NumPy's default. `Ddof(1)` gives the unbiased sample variance,
/// which is PyTorch's.
///
/// # Examples
///
/// ```
/// use tenshape::{Ddof, prelude::*};
///
/// let x = tensor![1.0, 3.0];
/// assert_eq!((x.var(Ddof(0)).item(), x.var(Ddof(1)).item()), (1.0, 2.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "correction")]
pub struct Ddof(pub usize);

/// A [`Ddof`], or the `usize` in one. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "expected the degrees of freedom, but found `{Self}`",
    label = "write `Ddof(0)` for a population, or `Ddof(1)` for a sample",
    note = "to reduce along an axis, write `std_axis(axis, Ddof(0))`"
)]
pub trait IntoDdof: Copy {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn into_ddof(self) -> usize;
}

#[diagnostic::do_not_recommend]
impl IntoDdof for Ddof {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn into_ddof(self) -> usize {
        self.0
    }
}

// This is the only integer with an impl, so that a literal is a `usize`.
#[diagnostic::do_not_recommend]
impl IntoDdof for usize {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn into_ddof(self) -> usize {
        self
    }
}
