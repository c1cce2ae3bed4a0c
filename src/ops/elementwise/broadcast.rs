//! What all elementwise ops on two operands share: broadcasting, upcasting and joining backends.

use super::fixed;
use super::operand::Side;
use super::scale::scaled;
use crate::backend::{Array, Backend, JoinBackend, Scaling};
use crate::cpu::elementwise::arithmetic::{self, Right};
use crate::cpu::elementwise::small::{self, Elements};
use crate::dtype::{BinaryOp, Comparison, DType, Element, SIMPLE_EXPONENTS, convert};
use crate::error::Result;
use crate::shape::{Pattern, Shape, Structure, broadcast_dims, check_broadcast_to};
use crate::storage::{Buffer, Output, Slice};
use crate::tensor::inline::broadcast_positions;
use crate::tensor::{Small, Tensor};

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
    check_broadcast((a.dims(), a_pattern), (b.dims(), b_pattern))?;
    meet(a, b, dtype)
}

#[inline]
fn check_broadcast(a: (&[usize], Pattern), b: (&[usize], Pattern)) -> Result<()> {
    if a.0 == b.0 || b.0.is_empty() { Ok(()) } else { broadcast_dims(a, b).map(drop) }
}

/// `mask.select(yes, no)` in `dtype`. The patterns are those of the three, and of the last two together.
pub fn select<
    M: JoinBackend<J, Output = C>,
    Y: JoinBackend<N, Output = J>,
    N: Backend,
    J: Backend,
    C: Backend,
>(
    mask: Array<M>,
    yes: Array<Y>,
    no: Array<N>,
    dtype: DType,
    [of_mask, of_yes, of_no, of_branches]: [Pattern; 4],
) -> Result<Array<C>> {
    let [yes, no] = meet(yes, no, dtype)?;
    let [mask, yes] = M::join(mask, yes)?;
    let no = C::receive(mask.backend(), &no)?;
    let branches = broadcast_dims((yes.dims(), of_yes), (no.dims(), of_no))?;
    broadcast_dims((mask.dims(), of_mask), (&branches, of_branches))?;
    mask.select(yes, no)
}

/// An operand that is a small tensor of dtype `U`, or a number, which is then kept in `number`.
#[inline(always)]
fn small_side<'a, T, X: Side<T>, U: Element>(x: &'a mut X, number: &'a mut U) -> Option<Small<'a>> {
    if const { X::INLINE && X::Shape::DIMS.is_empty() } {
        *number = x.element(0).ok()?;
        return Some(Small {
            elements: Elements::Borrowed(Slice::new(std::slice::from_ref(number))),
            dims: &[],
            strides: &[],
        });
    }
    x.small::<U>()
}

/// Runs `op` if the operands are small and have one shape, or one is a number.
#[inline(always)]
fn zip_small<T, A: Side<T>, Z: Side<T>, U: Element, V: Element, O: Shape, C: Backend>(
    a: &mut A,
    b: &mut Z,
    op: impl FnOnce(Elements<'_>, Elements<'_>) -> Option<Buffer>,
) -> Option<Tensor<V, O, C>> {
    let (first, second) = (&mut U::default(), &mut U::default());
    let (a, b) = (small_side(a, first)?, small_side(b, second)?);
    let (dims, strides) = if a.dims.is_empty() { (b.dims, b.strides) } else { (a.dims, a.strides) };
    if !(b.dims.is_empty() || dims.iter().eq(b.dims)) {
        return None;
    }
    Tensor::from_small(op(a.elements, b.elements)?, dims, strides)
}

/// Runs an op whose operands meet as `U`: `on_elements` if all is inline, `on_small` if it is small, and otherwise
/// `on_arrays`, whose operands broadcast and still have their own dtypes.
#[inline(always)]
fn zip<T, A, Z, U: Element, V: Element, O: Shape, C: Backend>(
    mut a: A,
    mut b: Z,
    on_elements: impl Fn(&U, &U) -> Result<V>,
    on_small: impl FnOnce(Elements<'_>, Elements<'_>) -> Option<Buffer>,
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
    if const { Tensor::<U, O, C>::MAY_BE_SMALL }
        && let Some(result) = zip_small::<T, A, Z, U, V, O, C>(&mut a, &mut b, on_small)
    {
        return Ok(result);
    }
    let (a, b) = (a.into_array()?, b.into_array()?);
    check_broadcast((a.dims(), A::Shape::PATTERN), (b.dims(), Z::Shape::PATTERN))?;
    on_arrays(<A::Backend as JoinBackend<Z::Backend>>::join(a, b)?).map(Tensor::from_array)
}

#[inline(always)]
fn checked<U: Element>(op: BinaryOp, a: &U, b: &U) -> Result<U> {
    U::check_right(op, b)?;
    Ok(U::binary(op, a, b))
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
    if const { A::FIXED && Z::FIXED && Tensor::<U, O, C>::FIXED_IN_BUFFER } {
        return fixed::binary(op, a, b);
    }
    if const { A::INLINE && Z::INLINE && Tensor::<U, O, C>::INLINE && U::DTYPE.is_float() }
        && matches!(op, BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::Hypot | BinaryOp::LogAddExp)
    {
        return Ok(inline_function(op, stretched(&a)?, &stretched(&b)?));
    }
    zip(
        a,
        b,
        #[inline(always)]
        |a, b| checked(op, a, b),
        |a, b| small::binary(op, a, b),
        |[a, b]| C::binary_as(op, U::DTYPE, a, b),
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
        arithmetic::binary(op, Right::Any, &[Slice::new(a), Slice::new(b)], output);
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
    if const { A::FIXED && Z::FIXED && Tensor::<U, O, C>::FIXED_IN_BUFFER } {
        return fixed::compare::<T, A, Z, U, O, C>(op, swapped, &a, &b);
    }
    zip(
        a,
        b,
        #[inline(always)]
        |a: &U, b| Ok(if swapped { U::compare(op, b, a) } else { U::compare(op, a, b) }),
        |a, b| if swapped { small::compare(op, b, a) } else { small::compare(op, a, b) },
        |[a, b]| if swapped { C::compare_as(op, U::DTYPE, b, a) } else { C::compare_as(op, U::DTYPE, a, b) },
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
    if const { Tensor::<T, S, B>::FIXED_IN_BUFFER && Z::FIXED } {
        return fixed::update(op, a, &b);
    }
    let value = (b.into_array()?, Z::Shape::PATTERN);
    a.update(|a| {
        let is_whole = B::HOST.is_some() && value.0.dims() == a.dims();
        let value = if is_whole { B::receive(a.backend(), &value.0)? } else { fitted(a, a.dims(), value)? };
        B::binary_assign(op, a, value)
    })
}
