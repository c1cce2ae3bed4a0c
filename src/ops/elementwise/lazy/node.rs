//! The nodes of an expression: tensors, plain values, and ops on other expressions.
//!
//! The operators have checked the dtypes and shapes, and put each result's in its [`Lazy`]. No impl here
//! works them out again, so the compiler's work grows only with the number of nodes.
//!
//! rustc follows types and bounds to a depth of 128. So that an op in a chain takes one of these levels and not two,
//! a node holds its first operand's node directly, and not the [`Lazy`] around it.

use std::borrow::Borrow;
use std::marker::PhantomData;

use super::record::{Recorder, common_dims};
use super::{Expression, Lazy};
use crate::backend::builtin::{Attributes, Builtin};
use crate::backend::{Backend, Cpu, JoinBackend, Scaling, Step};
use crate::cpu::elementwise::fused::{self, Formula, Operands, Operation, Size};
use crate::dtype::{DType, Element, Upcast};
use crate::error::{Report, Result};
use crate::math::Vector;
use crate::ops::elementwise::broadcast::binary;
use crate::ops::elementwise::scale::scaled;
use crate::shape::Shape;
use crate::storage::Dims;
use crate::tensor::Tensor;

/// In both methods, `user` is the op that takes this node, in whose name a plain value is refused.
pub(crate) trait Node<T: Element, S: Shape, B: Backend>: Formula {
    /// Whether every op in it gives the dtype `T`, and takes only that dtype or real tensors.
    const UNIFORM: bool;
    /// Whether every value in it is an inline tensor.
    const INLINE: bool;

    /// Evaluates the operands, and runs this node's op on them as tensors.
    fn eager(&self, user: &str) -> Result<Tensor<T, S, B>>;

    /// Appends this node's steps after the checks that `eager` makes, and returns the result's lengths.
    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, user: &str) -> Result<Dims>;

    /// A plain number that meets half precision, unrounded.
    #[inline(always)]
    fn factor(&self, _user: &str) -> Result<Option<f32>> {
        Ok(None)
    }
}

/// Whether a loop in the dtype `U` can compute the operand `E`. It converts a tensor as it reads it.
pub(super) const fn fuses<U: Element, T: Element, S: Shape, B: Backend, E: Node<T, S, B>>() -> bool {
    E::UNIFORM && T::DTYPE as u8 == U::DTYPE as u8 || E::SIZE.is_leaf() && !T::DTYPE.is_complex()
}

macro_rules! tensors {
    ($($tensor:ty),+) => {$(
        impl<T: Element, S: Shape, B: Backend> Formula for $tensor {
            const SIZE: Size = Size::INPUT;

            #[inline(always)]
            fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
                operands.input()
            }
        }

        impl<T: Element, S: Shape, B: Backend> Node<T, S, B> for $tensor {
            const UNIFORM: bool = true;
            const INLINE: bool = Tensor::<T, S, B>::INLINE;

            #[inline]
            fn eager(&self, _: &str) -> Result<Tensor<T, S, B>> {
                Ok(Tensor::clone(self))
            }

            fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, _: &str) -> Result<Dims> {
                recorder.tensor::<T, S, B>(self.borrow());
                Ok(Dims::from_slice(self.dims()))
            }
        }
    )+};
}
tensors!(Tensor<T, S, B>, &Tensor<T, S, B>);

/// Plain values, and their conversion to `T`. With a bound in its place, a value that does not fit would be
/// reported by its op and again by `eval`.
#[derive(Clone, Copy)]
pub struct Given<X, T>(pub(super) X, pub(super) fn(X) -> Result<T>);

impl<X: Clone, T> Given<X, T> {
    #[inline(always)]
    fn get(&self, user: &str) -> Result<T> {
        self.1(self.0.clone()).in_op(user)
    }
}

/// A plain operand, and its conversion to the factor of half precision.
#[derive(Clone, Copy)]
pub struct Constant<X, T>(pub(super) Given<X, T>, pub(super) fn(X) -> Result<Option<f32>>);

impl<X, T> Formula for Constant<X, T> {
    const SIZE: Size = Size::CONSTANT;

    #[inline(always)]
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
        operands.constant()
    }
}

impl<T: Element, X: Clone> Node<T, (), Cpu> for Constant<X, T> {
    const UNIFORM: bool = true;
    const INLINE: bool = Tensor::<T, ()>::INLINE;

    #[inline]
    fn eager(&self, user: &str) -> Result<Tensor<T, ()>> {
        self.0.get(user).map(Tensor::scalar)
    }

    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, user: &str) -> Result<Dims> {
        recorder.value::<T>(self.0.get(user)?);
        Ok(Dims::new())
    }

    #[inline(always)]
    fn factor(&self, user: &str) -> Result<Option<f32>> {
        self.1(self.0.0.clone()).in_op(user)
    }
}

/// The dtype, shape and backend of an expression.
pub(super) type Types<T, S, B> = PhantomData<fn() -> (T, S, B)>;

/// The two fields of a [`Lazy`].
pub trait Parts {
    type Node;
    type Types;
}

impl<T, S, B, E> Parts for Lazy<T, S, B, E> {
    type Node = E;
    type Types = Types<T, S, B>;
}

/// The kernel `K` on the expression `X`, with the attributes `P`.
pub type Unary<K, X, P> = UnaryNode<K, <X as Parts>::Node, <X as Parts>::Types, P>;

/// The op `O` on the expressions `L` and `R`.
pub type Binary<O, L, R> = BinaryNode<O, <L as Parts>::Node, <L as Parts>::Types, R>;

impl<T, S, B, E> Lazy<T, S, B, E> {
    #[inline(always)]
    pub(super) fn unary<K, P>(self, kernel: K, attributes: P) -> Unary<K, Self, P> {
        UnaryNode(kernel, self.0, attributes, self.1)
    }

    #[inline(always)]
    pub(in crate::ops) fn binary<O, R>(self, op: O, right: R) -> Binary<O, Self, R> {
        BinaryNode(op, self.0, right, self.1)
    }
}

#[derive(Clone, Copy)]
pub struct UnaryNode<K, E, X, P>(K, E, P, X);

impl<K: Builtin, E: Formula, X, P> Formula for UnaryNode<K, E, X, P> {
    const SIZE: Size = Size::unary::<K>(E::SIZE);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
        let x = E::compute(operands);
        operands.unary::<K>(x)
    }
}

impl<K: Builtin, T: Element, U: Element, S: Shape, B: Backend, E: Node<T, S, B>, P: Clone> Node<U, S, B>
    for UnaryNode<K, E, Types<T, S, B>, Given<P, Attributes<U>>>
{
    const UNIFORM: bool = fuses::<U, T, S, B, E>();
    const INLINE: bool = E::INLINE;

    #[inline]
    fn eager(&self, _: &str) -> Result<Tensor<U, S, B>> {
        Lazy::evaluate(&self.1, K::NAME)?.builtin::<K, U>(self.2.get(K::NAME)?)
    }

    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, _: &str) -> Result<Dims> {
        let dims = Lazy::record(&self.1, recorder, T::DTYPE, K::NAME)?;
        recorder.unary::<K, U>(self.2.get(K::NAME)?).map(|()| dims)
    }
}

#[derive(Clone, Copy)]
pub struct BinaryNode<O, E, X, R>(O, E, R, X);

impl<O: Operation, E1: Formula, X, T2, S2, B2, E2: Formula> Formula
    for BinaryNode<O, E1, X, Lazy<T2, S2, B2, E2>>
{
    const SIZE: Size = Size::binary(O::OP, E1::SIZE, E2::SIZE);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
        fused::binary::<O, V>(E1::compute(operands), E2::compute(operands))
    }
}

impl<O: Operation, T: Element, S: Shape, B: Backend, T1, S1, B1, E1, T2, S2, B2, E2> Node<T, S, B>
    for BinaryNode<O, E1, Types<T1, S1, B1>, Lazy<T2, S2, B2, E2>>
where
    T1: Upcast<T2>,
    T2: Element,
    S1: Shape,
    S2: Shape,
    B1: Backend + JoinBackend<B2, Output = B>,
    B2: Backend,
    E1: Node<T1, S1, B1>,
    // This bound takes two levels, as the right operand's type does. So an expression that is too deep fails at
    // its `eval`, and not later in the build, where the error has no place.
    E2: Expression<T2, S2, B2>,
{
    const UNIFORM: bool = fuses::<T, T1, S1, B1, E1>() && fuses::<T, T2, S2, B2, E2>();
    const INLINE: bool = E1::INLINE && E2::INLINE && Tensor::<T, S, B>::INLINE;

    #[inline]
    fn eager(&self, _: &str) -> Result<Tensor<T, S, B>> {
        let name = const { O::OP.name() };
        if const { T::DTYPE.is_half() }
            && let Some(scaling) = Scaling::of(O::OP, [self.1.factor(name)?, self.2.0.factor(name)?])
        {
            return match scaling.number_is_first {
                true => scaled::<T1, _, _, _, _>(scaling, Lazy::evaluate(&self.2.0, name)?),
                false => scaled::<T1, _, _, _, _>(scaling, Lazy::evaluate(&self.1, name)?),
            }
            .in_op(name);
        }
        let (left, right) = (Lazy::evaluate(&self.1, name)?, Lazy::evaluate(&self.2.0, name)?);
        binary::<T1, _, _, T, S, B>(O::OP, left, right).in_op(name)
    }

    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, _: &str) -> Result<Dims> {
        let name = const { O::OP.name() };
        if const { T::DTYPE.is_half() }
            && let Some(scaling) = Scaling::of(O::OP, [self.1.factor(name)?, self.2.0.factor(name)?])
        {
            let dims = if scaling.number_is_first {
                recorder.value(scaling.number);
                Lazy::record(&self.2.0, recorder, DType::F32, name)?
            } else {
                let dims = Lazy::record(&self.1, recorder, DType::F32, name)?;
                recorder.value(scaling.number);
                dims
            };
            recorder.program.steps.extend([Step::Binary(O::OP), Step::Cast(T::DTYPE)]);
            return Ok(dims);
        }
        let left = Lazy::record(&self.1, recorder, T::DTYPE, name)?;
        let right = Lazy::record(&self.2.0, recorder, T::DTYPE, name)?;
        recorder.program.steps.push(Step::Binary(O::OP));
        common_dims((left, S1::PATTERN), (right, S2::PATTERN), name)
    }
}
