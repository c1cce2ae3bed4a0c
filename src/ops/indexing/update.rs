//! `+=` and its kin on a region.

use super::slice::check_fit;
use crate::backend::{Array, Backend, Scaling, WritesInto};
use crate::cpu::elementwise::fixed::update;
use crate::dtype::{BinaryOp, Element, Number, NumberOrBool, Stays, convert};
use crate::error::{Result, fallible};
use crate::ops::elementwise::lazy::{Expression, Lazy};
use crate::ops::elementwise::operand::{Operand, Side};
use crate::seal::Seal;
use crate::shape::{BroadcastTo, Cursor, Pattern, Plan, Shape, SlicePlan, Structure, check_broadcast_to};
use crate::storage::{Dims, FixedLayout, Stack, fixed};
use crate::tensor::Tensor;

fn update_array<B: Backend, R: Backend>(
    op: BinaryOp,
    target: &mut Array<B>,
    plan: &Plan,
    (value, pattern): (Array<R>, Pattern),
) -> Result<()> {
    let region = plan.region(target.dims())?;
    let (dims, with_every_axis): (_, Dims) =
        (region.dims(), region.spans.iter().map(|span| span.len).collect());
    check_broadcast_to((value.dims(), pattern), &dims)?;
    let value = B::receive(target.backend(), &value.apart_from(target)?)?;
    // The CPU converts as it reads, unless that would convert each element many times.
    let value =
        if B::HOST.is_some() && value.dims() == &dims[..] { value } else { value.cast(target.dtype)? };
    let value = value.broadcast(&dims)?.reshape(&with_every_axis)?;
    target.write_region(|target| B::binary_assign_at(op, target, &region.spans, value))
}

fn scale_array<B: Backend>(scaling: Scaling, target: &mut Array<B>, plan: &Plan) -> Result<()> {
    let spans = plan.region(target.dims())?.spans;
    let mut part = target.clone().slice(&spans);
    B::scale(scaling, &mut part)?;
    target.write_region(|target| B::assign(target, &spans, &part))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// `self[plan] = self[plan] op value`, where the region has the shape `O`. A failure leaves `self` as it was.
    #[inline]
    fn update_at<O: Shape, X: Side<T>>(&mut self, op: BinaryOp, plan: Plan, value: X) -> Result<()> {
        let scaling =
            if const { T::DTYPE.is_half() } { Scaling::of(op, [None, value.factor()?]) } else { None };
        if const { Self::FIXED && X::FIXED && O::PATTERN.0.is_some() } {
            let region = plan.fixed_region(S::DIMS)?;
            let (dims, rank) = region.dims(S::DIMS.len());
            check_fit((X::Shape::DIMS, X::Shape::PATTERN), dims, rank)?;
            let stack = &mut Stack::new();
            let values =
                (value.stretched::<T, X::Shape>(stack)?, X::Shape::ROW_MAJOR.broadcast(X::Shape::DIMS, rank));
            let places = region.layout_in(&S::ROW_MAJOR, S::DIMS.len());
            return update_fixed(op, scaling, &dims[..rank], (self.row_major_mut()?, places), values);
        }
        if let Some(scaling) = scaling {
            return self.update(|target| scale_array(scaling, target, &plan));
        }
        let value = value.into_array()?;
        self.update(|target| update_array(op, target, &plan, (value, X::Shape::PATTERN)))
    }
}

/// Updates a region of the shape `dims` on the stack, and then writes it back.
#[cfg_attr(not(debug_assertions), inline(always))]
fn update_fixed<T: Element>(
    op: BinaryOp,
    scaling: Option<Scaling>,
    dims: &[usize],
    (target, places): (&mut [T], FixedLayout),
    (values, sources): (&[T], FixedLayout),
) -> Result<()> {
    if dims.contains(&0) {
        return Ok(());
    }
    let (len, row_major) = (dims.iter().product(), FixedLayout::row_major(dims));
    let (left, right) = (&mut Stack::<T>::new(), &mut Stack::<T>::new());
    let (a, b) = (left.zeros(len), right.zeros(len));
    fixed::copy(dims, target, &places, a, &row_major);
    fixed::copy(dims, values, &sources, b, &row_major);
    match scaling {
        Some(scaling) => a.iter_mut().for_each(|x| *x = convert(&scaling.apply(convert(x)))),
        None => update::<0, T>(op, a, b)?,
    }
    fixed::copy(dims, a, &row_major, target, &places);
    Ok(())
}

/// What can update a region of a tensor of dtype `T`: any [`Operand`], or a [`Lazy`] expression. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a tensor of `{T}` has no common dtype with `{Self}`",
    label = "expected a tensor or a lazy expression that upcasts with `{T}`, or plain values that fit `{T}`",
    note = "a plain number takes the tensor's dtype; pick another with `.cast::<f32>()` or the like"
)]
pub trait Update<T> {
    /// The common dtype.
    type Output: Element;
    /// The value's own shape; that of a plain value is `()`.
    type Shape: Shape;
    /// The value's own backend; that of a plain value is `Cpu`.
    type Backend: Backend;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn update_slice<S: Shape, B: Backend, O: Shape>(
        self,
        op: BinaryOp,
        target: &mut Tensor<T, S, B>,
        plan: SlicePlan<O>,
    ) -> Result<()>
    where
        T: Element;
}

#[diagnostic::do_not_recommend]
impl<T, R, U: Element, Z: Shape, D: Backend> Update<T> for R
where
    R: Operand<T, Output = U, Shape = Z, Backend = D>,
{
    type Output = U;
    type Shape = Z;
    type Backend = D;
    const SEAL: Seal = Seal;

    #[inline]
    fn update_slice<S: Shape, B: Backend, O: Shape>(
        self,
        op: BinaryOp,
        target: &mut Tensor<T, S, B>,
        plan: SlicePlan<O>,
    ) -> Result<()>
    where
        T: Element,
    {
        target.update_at::<O, _>(op, plan.0, self.into_side())
    }
}

#[diagnostic::do_not_recommend]
impl<T, V: Element, U: Element, Z: Shape, D: Backend, E: Expression<V, Z, D>> Update<T> for Lazy<V, Z, D, E>
where
    Tensor<V, Z, D>: Operand<T, Output = U>,
{
    type Output = U;
    type Shape = Z;
    type Backend = D;
    const SEAL: Seal = Seal;

    #[inline]
    fn update_slice<S: Shape, B: Backend, O: Shape>(
        self,
        op: BinaryOp,
        target: &mut Tensor<T, S, B>,
        plan: SlicePlan<O>,
    ) -> Result<()>
    where
        T: Element,
    {
        if const { Self::fuses_into::<T, S, B>() } {
            let region = plan.0.region(target.dims())?;
            return self.update_region(op, target, (&region.spans, &region.dims()));
        }
        // The expression may own slices of the target, which must be gone before the write.
        let value = self.try_eval()?;
        target.update_at::<O, _>(op, plan.0, value.into_side())
    }
}

macro_rules! updates {
    ($($(#[$doc:meta])+ $name:ident: $op:ident for $class:ident;)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            $(#[$doc])+
            #[fallible]
            #[inline]
            pub fn $name<O: Shape, R, U, Z, D>(
                &mut self,
                region: impl FnOnce(Cursor<S, (), S>) -> SlicePlan<O>,
                value: R,
            ) -> Result<()>
            where
                T: $class,
                R: Update<T, Output = U, Shape = Z, Backend = D>,
                U: Stays<T>,
                Z: BroadcastTo<O>,
                D: WritesInto<B>,
            {
                value.update_slice(BinaryOp::$op, self, region(Cursor::START))
            }
        )+}
    };
}

updates! {
    /// Adds a value to the region that [`s![..]`](crate::s) describes: NumPy's `x[1:-1] += value`.
    ///
    /// The value is a tensor, an array, a plain number or a [`lazy`](Self::lazy) expression, and is broadcast to the
    /// region. It is read as it was before the write, so it may be made of slices of this tensor. Tensors that shared
    /// the buffer do not change.
    ///
    /// On the CPU the region is updated in place, with no temporary for an expression that fuses. If slices of this tensor
    /// are still alive, as in a lazy stencil, the results go to a new buffer in the same single pass.
    ///
    /// # Panics
    ///
    /// As [`Self::slice`] does, or if the value does not fit the region or the dtype. The tensor is then unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut u = tensor![0.0, 0.0, 8.0, 0.0, 0.0];
    /// let (left, middle, right) = (u.slice(s![..-2]), u.slice(s![1..-1]), u.slice(s![2..]));
    /// u.add_assign_at(s![1..-1], 0.25 * (left.lazy() - 2.0 * middle.lazy() + right));
    /// assert_eq!(u, tensor![0.0, 2.0, 4.0, 2.0, 0.0]);
    /// ```
    #[doc(alias("iadd"))]
    add_assign_at: Add for NumberOrBool;

    /// As [`Self::add_assign_at`], but subtracts the value.
    ///
    /// # Panics
    ///
    /// As [`Self::add_assign_at`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = tensor![[1, 2], [3, 4]];
    /// x.sub_assign_at(s![1], x.slice(s![0]) * 3);
    /// assert_eq!(x, tensor![[1, 2], [0, -2]]);
    /// ```
    #[doc(alias("isub"))]
    sub_assign_at: Sub for Number;

    /// As [`Self::add_assign_at`], but multiplies by the value.
    ///
    /// # Panics
    ///
    /// As [`Self::add_assign_at`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = tensor![1, 2, 3, 4];
    /// x.mul_assign_at(s![1..;2], -1);
    /// assert_eq!(x, tensor![1, -2, 3, -4]);
    /// ```
    #[doc(alias("imul"))]
    mul_assign_at: Mul for NumberOrBool;

    /// As [`Self::add_assign_at`], but divides by the value.
    ///
    /// # Panics
    ///
    /// As [`Self::add_assign_at`] does, or if an integer divisor is zero.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = tensor![[2.0, 4.0], [6.0, 8.0]];
    /// x.div_assign_at(s![.., 1], [4, 16]);
    /// assert_eq!(x, tensor![[2.0, 1.0], [6.0, 0.5]]);
    /// ```
    #[doc(alias("idiv"))]
    div_assign_at: Div for Number;
}
