//! `lazy()`: elementwise expressions that are recorded in a type, and evaluated in one pass.

mod assign;
mod binary;
mod cast;
mod node;
mod record;
mod select;
#[cfg(test)]
mod tests;
mod unary;

use std::fmt;
use std::marker::PhantomData;

pub use binary::Term;
pub(super) use binary::{lazy_operator, ops};
use node::Node;
pub use node::{Binary, Unary};

use crate::backend::{Backend, Cpu};
use crate::dtype::Element;
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// An elementwise expression that [`eval`](Self::eval) turns into a `Tensor<T, S, B>`, in one pass.
///
/// [`Tensor::lazy`] starts one. It takes the built-in unary ops, the operators, the binary functions, `select` and `cast`, with
/// tensors, plain numbers and other expressions as operands. Types, errors and results are those of the same
/// ops on tensors. `E` records the ops; an expression that only borrows its tensors is `Copy`.
///
/// On the right of `+=`, [`Tensor::add_assign_at`] and their kin, an expression needs no `eval`. If it fuses and has the
/// dtype of the left, the CPU then allocates nothing for it.
///
/// The manual's page on [fusion](crate::manual::fusion) says which expressions become one loop.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn gap_squared<T: Float, S: Shape>(a: &Tensor<T, S>, b: &Tensor<T, S>) -> Tensor<T, S> {
///     let gap = a.lazy() - b;
///     (gap * gap * 0.5).eval()
/// }
/// assert_eq!(gap_squared(&tensor![5.0, 1.0], &tensor![1.0, 3.0]), tensor![8.0, 2.0]);
/// ```
#[must_use = "a lazy expression computes nothing until `eval` is called"]
#[allow(clippy::type_complexity, reason = "the type only names its parameters")]
pub struct Lazy<T, S, B, E>(E, PhantomData<fn() -> (T, S, B)>);

/// The recorded ops of a [`Lazy`] whose result is a `Tensor<T, S, B>`. The trait is sealed.
///
/// # Examples
///
/// A function can take or return an expression, which then fuses with its caller's:
///
/// ```
/// use tenshape::{Lazy, bounds::Expression, prelude::*};
///
/// fn doubled<S: Shape>(x: &Tensor<f32, S>) -> Lazy<f32, S, Cpu, impl Expression<f32, S>> {
///     x.lazy() * 2
/// }
/// assert_eq!((doubled(&tensor![1.0, 2.0]) + 1).eval(), tensor![3.0, 5.0]);
/// ```
#[expect(private_bounds, reason = "this seals the trait, and keeps its workings out of reach")]
pub trait Expression<T: Element, S: Shape, B: Backend = Cpu>: Node<T, S, B> {}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend, E: Node<T, S, B>> Expression<T, S, B> for E {}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Starts an elementwise expression, which [`Lazy::eval`] computes in one pass with no temporaries.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b, c) = (tensor![[1.0], [2.0]], tensor![0.5, -0.5], tensor![0.1, 0.2]);
    /// assert_eq!((a.lazy() * &b + &c).tanh().eval(), (&a * &b + &c).tanh());
    /// ```
    #[inline]
    pub fn lazy(&self) -> Lazy<T, S, B, &Self> {
        Lazy::new(self)
    }
}

impl<T, S, B, E> Lazy<T, S, B, E> {
    #[inline(always)]
    pub(super) fn new(node: E) -> Self {
        Self(node, PhantomData)
    }
}

// When rustc gives up on a long expression, it quotes the line of the last bound.
impl<
    T: Element,
    S: Shape,
    B: Backend,
    E: Expression<T, S, B>, // Too long? Put `.eval().lazy()` after every 50 ops.
> Lazy<T, S, B, E>
{
    /// Computes the expression.
    ///
    /// # Panics
    ///
    /// Where one of its ops would on tensors, with that op's message. [`Self::try_eval`] returns that as an
    /// error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!((1.0 - tensor![0.25, 2.0].lazy()).relu().eval(), tensor![0.75, 0.0]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn eval(self) -> Tensor<T, S, B> {
        self.try_eval().or_panic()
    }

    /// As [`Self::eval`], but returns an error where that panics.
    #[inline]
    pub fn try_eval(self) -> Result<Tensor<T, S, B>> {
        Self::evaluate(&self.0, "eval")
    }
}

impl<T, S, B, E: Clone> Clone for Lazy<T, S, B, E> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<T, S, B, E: Copy> Copy for Lazy<T, S, B, E> {}

impl<T: Element, S, B, E> fmt::Debug for Lazy<T, S, B, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lazy").field("dtype", &T::DTYPE).finish_non_exhaustive()
    }
}
