//! The correction to the divisor of a variance.

/// Names the argument of `var`, `std` and their kin: the delta degrees of freedom. The divisor is the number of
/// elements less `ddof`.
///
/// `Ddof(0)` gives the population variance, which is NumPy's default. `Ddof(1)` gives the unbiased sample variance,
/// which is PyTorch's. It returns its argument, and is there for the reader, who would take `x.std(0)` for an axis.
///
/// # Examples
///
/// ```
/// use tenshape::{Ddof, prelude::*};
///
/// let x = tensor![1.0, 3.0];
/// assert_eq!((x.var(Ddof(0)).item(), x.var(Ddof(1)).item()), (1.0, 2.0));
/// ```
// A type of its own would need a generic argument, and `x.std(unbiased.into())` would then not infer.
#[allow(non_snake_case, reason = "it is written as `Keep(..)` and `Axis` are")]
#[doc(alias = "correction")]
#[must_use]
pub const fn Ddof(ddof: usize) -> usize {
    ddof
}
