//! The backend on which two operands meet.

use super::{Array, Backend, Cpu, Primitives};
use crate::error::Result;

/// The backend of an op on two tensors: a [`Cpu`] operand joins any backend, and other pairs must be equal.
#[diagnostic::on_unimplemented(
    message = "the operands are on different backends: `{Self}` and `{Rhs}`",
    label = "these tensors cannot meet",
    note = "move one to the other with `a.to(b.backend())`"
)]
pub trait JoinBackend<Rhs: Primitives>: Primitives {
    /// The result's backend.
    type Output: Backend;

    #[doc(hidden)]
    fn join(a: Array<Self>, b: Array<Rhs>) -> Result<[Array<Self::Output>; 2]>;
}

/// A backend whose tensors can be written into one on `B`, which stays there: `B` itself, or [`Cpu`].
#[diagnostic::on_unimplemented(
    message = "cannot write a tensor on `{Self}` into one on `{B}`",
    label = "the left's backend stays as it is",
    note = "start the left on the other's backend, with `.to(x.backend())`"
)]
pub trait WritesInto<B>: Backend {}

#[diagnostic::do_not_recommend]
impl<D: Backend, B: JoinBackend<D, Output = B>> WritesInto<B> for D {}

#[diagnostic::do_not_recommend]
impl<B: Backend> JoinBackend<B> for Cpu {
    type Output = B;

    #[inline]
    fn join(a: Array<Self>, b: Array<B>) -> Result<[Array<B>; 2]> {
        Ok([B::upload(b.backend(), a)?, b])
    }
}
