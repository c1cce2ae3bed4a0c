//! What all elementwise ops on two operands share: broadcasting, upcasting and joining backends.

use super::operand::Side;
use super::scale::scaled;
use crate::backend::{Array, Backend, JoinBackend, Scaling};
use crate::cpu::elementwise::binary::arithmetic;
use crate::dtype::{BinaryOp, Comparison, DType, Element, SIMPLE_EXPONENTS, convert};
use crate::error::Result;
use crate::shape::{Pattern, Shape, Structure, broadcast_dims, check_broadcast_to};
use crate::storage::{Output, Slice};
use crate::tensor::Tensor;
use crate::tensor::inline::broadcast_positions;

/// Puts two arrays on one backend, in `dtype`.
pub fn meet<L: JoinBackend<R>, R: Backend>(
    a: Array<L>,
    b: Array<R>,
    dtype: DType,
) -> Result<[Array<L::Output>; 2]> {
    let [a, b] = L::join(a, b)?;
    Ok([a.cast(dtype)?, b.cast(dtype)?])
}

/// As `meet`, after checking that they broadcast.
pub fn align<L: JoinBackend<R>, R: Backend>(
    (a, a_pattern): (Array<L>, Pattern),
    (b, b_pattern): (Array<R>, Pattern),
    dtype: DType,
) -> Result<[Array<L::Output>; 2]> {
    if a.dims() != b.dims() && b.rank() != 0 {
        broadcast_dims((a.dims(), a_pattern), (b.dims(), b_pattern))?;
    }
    meet(a, b, dtype)
}

/// Runs an op whose operands meet as `U`: `on_elements` if all is inline, and otherwise `on_arrays`.
#[inline(always)]
fn zip<T, A, Z, U: Element, V: Element, O: Shape, C: Backend>(
    a: A,
    b: Z,
    on_elements: impl Fn(&U, &U) -> Result<V>,
    on_arrays: impl FnOnce([Array<C>; 2]) -> Result<Array<C>>,
) -> Result<Tensor<V, O, C>>
where
    A: Side<T, Backend: JoinBackend<Z::Backend, Output = C>>,
    Z: Side<T>,
{
    if const { A::INLINE && Z::INLINE && Tensor::<V, O, C>::INLINE } {
        let in_a = const { broadcast_positions(A::Shape::DIMS, O::DIMS) };
        let in_b = const { broadcast_positions(Z::Shape::DIMS, O::DIMS) };
        return Tensor::try_inline_from_fn(
            #[inline(always)]
            |position| on_elements(&a.element(in_a[position])?, &b.element(in_b[position])?),
        );
    }
    let operands =
        align((a.into_array()?, A::Shape::PATTERN), (b.into_array()?, Z::Shape::PATTERN), U::DTYPE)?;
    on_arrays(operands).map(Tensor::from_array)
}

#[inline(always)]
fn checked<U: Element>(op: BinaryOp, a: &U, b: &U) -> Result<U> {
    U::check_right(op, b).map(|()| U::binary(op, a, b))
}

#[inline(always)]
pub fn binary<T, A, Z, U: Element, O: Shape, C: Backend>(op: BinaryOp, a: A, b: Z) -> Result<Tensor<U, O, C>>
where
    A: Side<T, Backend: JoinBackend<Z::Backend, Output = C>>,
    Z: Side<T>,
{
    if const { U::DTYPE.is_half() }
        && let Some(scaling) = Scaling::of(op, [a.factor()?, b.factor()?])
    {
        return if scaling.number_is_first { scaled(scaling, b) } else { scaled(scaling, a) };
    }
    if const { A::INLINE && Z::INLINE && Tensor::<U, O, C>::INLINE && U::DTYPE.is_float() }
        && matches!(op, BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::Hypot)
    {
        return Ok(inline_function(op, stretched(&a)?, &stretched(&b)?));
    }
    zip(
        a,
        b,
        #[inline(always)]
        |a, b| checked(op, a, b),
        |[a, b]| a.binary(op, b),
    )
}

/// An inline operand, broadcast and converted.
#[inline(always)]
fn stretched<T, X: Side<T>, U: Element, O: Shape, C: Backend>(x: &X) -> Result<Tensor<U, O, C>> {
    let positions = const { broadcast_positions(X::Shape::DIMS, O::DIMS) };
    Tensor::try_inline_from_fn(
        #[inline(always)]
        |position| x.element(positions[position]),
    )
}

/// Inline floats take the CPU's vector kernel too, so that they get the same bits as any other tensor.
#[inline(always)]
fn inline_function<U: Element, O: Shape, C: Backend>(
    op: BinaryOp,
    a: Tensor<U, O, C>,
    b: &Tensor<U, O, C>,
) -> Tensor<U, O, C> {
    let (mut results, [a, b]) = (a.clone(), [a.inline_elements(), b.inline_elements()]);
    if b.iter().all(|exponent| op == BinaryOp::Pow && SIMPLE_EXPONENTS.contains(&convert(exponent))) {
        return Tensor::inline_from_fn(
            #[inline(always)]
            |position| U::binary(op, &a[position], &b[position]),
        );
    }
    Output::overwrite(results.inline_elements_mut(), |output| {
        arithmetic(op, U::DTYPE)(&[Slice::new(a), Slice::new(b)], output);
    });
    results
}

/// Compares in dtype `U`. With `swapped`, the right operand goes first.
#[inline(always)]
pub fn compare<T, A, Z, U: Element, O: Shape, C: Backend>(
    op: Comparison,
    swapped: bool,
    a: A,
    b: Z,
) -> Result<Tensor<bool, O, C>>
where
    A: Side<T, Backend: JoinBackend<Z::Backend, Output = C>>,
    Z: Side<T>,
{
    zip(
        a,
        b,
        #[inline(always)]
        |a: &U, b| Ok(if swapped { U::compare(op, b, a) } else { U::compare(op, a, b) }),
        |[a, b]| if swapped { b.compare(op, a) } else { a.compare(op, b) },
    )
}

/// Makes `value` fit to be written into `dims` elements of `target`: its backend, its dtype and that shape.
pub fn fitted<B: Backend, R: Backend>(
    target: &Array<B>,
    dims: &[usize],
    (value, pattern): (Array<R>, Pattern),
) -> Result<Array<B>> {
    check_broadcast_to((value.dims(), pattern), dims)?;
    B::receive(target.backend(), &value)?.cast(target.dtype)?.broadcast(dims)
}

/// `a = a op b`, in place. A failure leaves `a` as it was.
#[inline(always)]
pub fn binary_assign<T: Element, S: Shape, B: Backend, Z: Side<T>>(
    op: BinaryOp,
    a: &mut Tensor<T, S, B>,
    b: Z,
) -> Result<()> {
    if const { T::DTYPE.is_half() }
        && let Some(scaling) = Scaling::of(op, [None, b.factor()?])
    {
        if const { !Tensor::<T, S, B>::INLINE } {
            return a.update(|a| B::scale(scaling, a));
        }
        a.inline_elements_mut().iter_mut().for_each(|x| *x = convert(&scaling.apply(convert(x))));
        return Ok(());
    }
    if const { Tensor::<T, S, B>::INLINE && Z::INLINE } {
        let in_b = const { broadcast_positions(Z::Shape::DIMS, S::DIMS) };
        *a = Tensor::try_inline_from_fn(
            #[inline(always)]
            |position| checked(op, &a.inline_elements()[position], &b.element(in_b[position])?),
        )?;
        return Ok(());
    }
    let value = (b.into_array()?, Z::Shape::PATTERN);
    a.update(|a| {
        let value = fitted(a, a.dims(), value)?;
        B::binary_assign(op, a, value)
    })
}
