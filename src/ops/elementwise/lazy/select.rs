//! `select` on an expression that is a mask.

use std::marker::PhantomData;

use tenshape_macros::bounds_at;

use super::node::{Node, fuses};
use super::record::{Recorder, common_dims};
use super::{Expression, Lazy, Term};
use crate::backend::{Backend, JoinBackend, Step};
use crate::cpu::elementwise::fused::{Formula, Operands, Size};
use crate::dtype::{DType, Element, Logical};
use crate::error::Result;
use crate::math::Vector;
use crate::ops::elementwise::broadcast::select;
use crate::ops::elementwise::operand::{Branches, Operand};
use crate::shape::{Broadcast, Shape};
use crate::storage::Dims;
use crate::tensor::Tensor;

/// The expression `Y` where the mask `M` is true, and `N` elsewhere. Those two broadcast to the shape `Both`.
#[derive(Clone, Copy)]
pub struct Select<M, Y, N, Both>(M, Y, N, PhantomData<fn() -> Both>);

impl<T: Element, S: Shape, B: Backend, X> Lazy<T, S, B, X> {
    /// Records [`Tensor::select`]. Both branches are computed for every element.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![-1.0, 2.0];
    /// assert_eq!(x.less(0).lazy().select(x.lazy() * 0.5, &x).eval(), tensor![-0.5, 2.0]);
    /// ```
    #[bounds_at(select select)]
    #[inline]
    #[allow(clippy::type_complexity, reason = "the type only names its parameters")]
    pub fn select<
        Y,
        N,
        YE,
        NE,
        YL,
        NL,
        A,
        U: Element,
        Z: Shape,
        W: Shape,
        Both: Shape,
        O: Shape,
        D,
        E,
        J,
        C,
    >(
        self,
        yes: Y,
        no: N,
    ) -> Lazy<U, O, C, Select<Self, YL, NL, Both>>
    where
        T: Logical,
        Y: Term<A, Eager = YE, Output = YL>,
        N: Term<A, Eager = NE, Output = NL>,
        YE: Branches<NE, Output = A> + Operand<A, Shape = Z, Backend = D>,
        NE: Operand<A, Output = U, Shape = W, Backend = E>,
        Z: Broadcast<W, Output = Both>,
        S: Broadcast<Both, Output = O>,
        D: Backend + JoinBackend<E, Output = J>,
        B: JoinBackend<J, Output = C>,
        E: Backend,
        J: Backend,
    {
        Lazy::new(Select(self, yes.into_lazy(), no.into_lazy(), PhantomData))
    }
}

impl<T0, S0, B0, E0: Formula, T1, S1, B1, E1: Formula, T2, S2, B2, E2: Formula, Both> Formula
    for Select<Lazy<T0, S0, B0, E0>, Lazy<T1, S1, B1, E1>, Lazy<T2, S2, B2, E2>, Both>
{
    const SIZE: Size = Size::select(E0::SIZE, E1::SIZE, E2::SIZE);

    /// The loop reads a mask as zeros and ones.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
        let mask = E0::compute(operands).above(0.0);
        E1::compute(operands).when(mask, E2::compute(operands))
    }
}

impl<T: Element, S: Shape, B: Backend, T0, S0, B0, E0, T1, S1, B1, E1, T2, S2, B2, E2, Both: Shape, J>
    Node<T, S, B> for Select<Lazy<T0, S0, B0, E0>, Lazy<T1, S1, B1, E1>, Lazy<T2, S2, B2, E2>, Both>
where
    T0: Element,
    T1: Element,
    T2: Element,
    S0: Shape,
    S1: Shape,
    S2: Shape,
    B0: Backend + JoinBackend<J, Output = B>,
    B1: Backend + JoinBackend<B2, Output = J>,
    B2: Backend,
    J: Backend,
    E0: Expression<T0, S0, B0>,
    E1: Expression<T1, S1, B1>,
    E2: Expression<T2, S2, B2>,
{
    const UNIFORM: bool = E0::SIZE.is_leaf() && fuses::<T, T1, S1, B1, E1>() && fuses::<T, T2, S2, B2, E2>();
    const INLINE: bool = false;

    #[inline]
    fn eager(&self, _: &str) -> Result<Tensor<T, S, B>> {
        let mask = Lazy::evaluate(&self.0.0, "select")?.into_array();
        let (yes, no) = (Lazy::evaluate(&self.1.0, "select")?, Lazy::evaluate(&self.2.0, "select")?);
        let patterns = [S0::PATTERN, S1::PATTERN, S2::PATTERN, Both::PATTERN];
        Tensor::finish("select", select(mask, yes.into_array(), no.into_array(), T::DTYPE, patterns))
    }

    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, _: &str) -> Result<Dims> {
        let mask = Lazy::record(&self.0.0, recorder, DType::Bool, "select")?;
        let yes = Lazy::record(&self.1.0, recorder, T::DTYPE, "select")?;
        let no = Lazy::record(&self.2.0, recorder, T::DTYPE, "select")?;
        recorder.program.steps.push(Step::Select);
        let branches = common_dims((yes, S1::PATTERN), (no, S2::PATTERN), "select")?;
        common_dims((mask, S0::PATTERN), (branches, Both::PATTERN), "select")
    }
}
