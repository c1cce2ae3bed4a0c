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

#[diagnostic::do_not_recommend]
impl<B: Backend> JoinBackend<B> for Cpu {
    type Output = B;

    #[inline]
    fn join(a: Array<Self>, b: Array<B>) -> Result<[Array<B>; 2]> {
        Ok([B::upload(b.backend(), a)?, b])
    }
}
