//! An expression on the right of `+=` and its kin. On the CPU, the loop that computes it also updates the left.

use std::any::Any;

use smallvec::SmallVec;

use super::record::Recorder;
use super::{Expression, Lazy};
use crate::backend::{Array, Backend, Cpu};
use crate::cpu::elementwise::fused::MAX_INPUTS;
use crate::cpu::elementwise::update;
use crate::dtype::{BinaryOp, Element};
use crate::error::Result;
use crate::ops::elementwise::broadcast::binary_assign;
use crate::ops::elementwise::operand::Operand;
use crate::shape::{Shape, check_broadcast_to};
use crate::storage::Span;
use crate::tensor::Tensor;

impl<U: Element, Z: Shape, D: Backend, E: Expression<U, Z, D>> Lazy<U, Z, D, E> {
    /// Whether [`Self::update_region`] can write to a `Tensor<T, S, B>`. Other expressions are evaluated first.
    pub(in crate::ops) const fn fuses_into<T: Element, S: Shape, B: Backend>() -> bool {
        Self::FUSES
            && B::HOST.is_some()
            && D::HOST.is_some()
            && T::DTYPE as u8 == U::DTYPE as u8
            && !Tensor::<T, S, B>::INLINE
            && !E::SIZE.is_leaf()
            && E::SIZE.inputs < MAX_INPUTS
    }

    /// `target[region] op= self`, where the region has the shape `dims`. A failure leaves `target` as it was.
    #[inline]
    pub(in crate::ops) fn update_region<T: Element, S: Shape, B: Backend>(
        self,
        op: BinaryOp,
        target: &mut Tensor<T, S, B>,
        (region, dims): (&[Span], &[usize]),
    ) -> Result<()> {
        let mut recorder = Recorder::<D>::new();
        check_broadcast_to((&self.0.record(&mut recorder, op.name())?, Z::PATTERN), dims)?;
        let Recorder { program, buffers, layouts, .. } = &mut recorder;
        let expression = (&*program, E::SIZE, Self::compiled());
        target.update(|target| {
            let target: &mut Array<Cpu> =
                (target as &mut dyn Any).downcast_mut().expect("the backend is the CPU");
            target.write_region(|target| {
                update::by_expression(op, target, (region, dims), expression, buffers, layouts)
            })
        })
    }

    /// `target op= self`. A failure leaves `target` as it was.
    #[inline]
    pub(in crate::ops) fn update<T: Element, S: Shape, B: Backend>(
        self,
        op: BinaryOp,
        target: &mut Tensor<T, S, B>,
    ) -> Result<()>
    where
        Tensor<U, Z, D>: Operand<T>,
    {
        if const { Self::fuses_into::<T, S, B>() } {
            let shape = target.shape();
            let whole: SmallVec<[_; 6]> = shape.iter().map(|&len| Span::new(0, len)).collect();
            return self.update_region(op, target, (&whole, &shape));
        }
        binary_assign(op, target, self.try_eval()?.into_side())
    }
}
