//! The elementwise primitives of two and three operands.

use std::hint::select_unpredictable;

use super::arithmetic::{self, Right};
use super::integers;
use crate::backend::{Array, Cpu, Scaling};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::kernel::{BLOCK, Kernel, KernelFn};
use crate::cpu::traversal::{convert, driver};
use crate::dtype::{BinaryOp, Comparison, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Slice};

/// Broadcasts two operands. One that is far smaller than the other is converted to `dtype` now, so as to be only once.
#[inline]
pub(crate) fn aligned(dtype: DType, mut a: Array<Cpu>, mut b: Array<Cpu>) -> Result<[Array<Cpu>; 2]> {
    if a.dtype != dtype && a.len() < b.len() / 4 {
        a = a.cast(dtype)?;
    } else if b.dtype != dtype && b.len() < a.len() / 4 {
        b = b.cast(dtype)?;
    }
    Array::broadcast_together([a, b])
}

/// The operands have one shape, and are converted to `dtype` as they are read.
pub(crate) fn binary(op: BinaryOp, dtype: DType, mut a: Array<Cpu>, mut b: Array<Cpu>) -> Result<Array<Cpu>> {
    let (right, cost) = (check_right(op, &b, dtype)?, cost(op, &b, dtype));
    if a.dtype == dtype && driver::is_reusable(&a) {
        driver::update(&mut a, &[&b], cost, &|b, output| arithmetic::update(op, right, 0, b, output))?;
        Ok(a)
    } else if b.dtype == dtype && driver::is_reusable(&b) {
        driver::update(&mut b, &[&a], cost, &|a, output| arithmetic::update(op, right, 1, a, output))?;
        Ok(b)
    } else if let Some(result) = by_number(op, dtype, [&a, &b]) {
        result
    } else if [a.dtype, b.dtype] == [dtype; 2] && !dtype.is_half() {
        // Short rows would otherwise choose the kernel again for each.
        driver::map(&[&a, &b], dtype, cost, &arithmetic::kernel(op, right, dtype))
    } else {
        driver::map(&[&a, &b], dtype, cost, &|inputs, output| arithmetic::binary(op, right, inputs, output))
    }
}

/// The result, if either operand is constant along the rows of the other and `op` has a kernel for that.
#[inline]
fn by_number(op: BinaryOp, dtype: DType, operands: [&Array<Cpu>; 2]) -> Option<Result<Array<Cpu>>> {
    repeated(dtype, operands).find_map(|position| {
        let kernel = arithmetic::kernel_by_number(op, position, dtype)?;
        driver::map_by_number(operands[1 - position], operands[position], dtype, &kernel)
    })
}

/// The positions of the operands that are broadcast, if both have `dtype`.
#[inline]
fn repeated(dtype: DType, operands: [&Array<Cpu>; 2]) -> impl Iterator<Item = usize> {
    [1, 0].into_iter().filter(move |&position| {
        operands.map(|x| x.dtype) == [dtype; 2] && operands[position].layout.strides.contains(&0)
    })
}

/// `b` is converted to the dtype of `a` as it is read.
pub(crate) fn binary_assign(op: BinaryOp, a: &mut Array<Cpu>, b: &Array<Cpu>) -> Result<()> {
    let (right, cost) = (check_right(op, b, a.dtype)?, cost(op, b, a.dtype));
    if driver::is_reusable(a) {
        return driver::update(a, &[b], cost, &|b, output| arithmetic::update(op, right, 0, b, output));
    }
    *a =
        driver::map(&[a, b], a.dtype, cost, &|inputs, output| arithmetic::binary(op, right, inputs, output))?;
    Ok(())
}

#[inline]
pub(super) fn check_right(op: BinaryOp, b: &Array<Cpu>, dtype: DType) -> Result<Right> {
    if integers::may_refuse(op, dtype) {
        integers::check_right(op, b, dtype)?;
    }
    Ok(if b.layout.strides.iter().all(|&stride| stride == 0) { Right::Number } else { Right::Any })
}

pub(super) fn cost(op: BinaryOp, b: &Array<Cpu>, dtype: DType) -> Cost {
    use BinaryOp::{Atan2, Div, FloorDiv, FloorRem, Hypot, LogAddExp, Pow, Rem, RemEuclid};
    match op {
        _ if dtype == DType::String || op == Pow && dtype.is_complex() => Cost::HEAVY,
        Pow if is_small_whole_number(b) => Cost::LIGHT,
        Pow | Atan2 | LogAddExp => Cost(8),
        Rem | RemEuclid | FloorDiv | FloorRem | Hypot => Cost::MEDIUM,
        Div if !dtype.is_float() => Cost::MEDIUM,
        _ => Cost::LIGHT,
    }
}

/// Whether all of `exponents` are one number, whose powers take only a product or two.
fn is_small_whole_number(exponents: &Array<Cpu>) -> bool {
    let mut number = [0.0];
    if exponents.len() != 0 && exponents.layout.strides.iter().all(|&stride| stride == 0) {
        let first = exponents.buffer.values().part(exponents.layout.offset, 1);
        Output::overwrite(&mut number, |output| convert::append(first, output));
    }
    [1.0, 2.0, 3.0, 4.0f64].contains(&number[0])
}

pub(crate) fn scale(scaling: Scaling, x: &mut Array<Cpu>) -> Result<()> {
    let (numbers, arithmetic) =
        ([scaling.number; BLOCK], arithmetic::kernel(scaling.op, Right::Any, DType::F32));
    let in_f32: &Kernel<'_> =
        &|x, output| arithmetic(&scaling.operands(x[0], Slice::new(&numbers[..x[0].len()])), output);
    let kernel: &Kernel<'_> = &|x, output| convert::through(DType::F32, DType::F32, in_f32, x, output);
    if driver::is_reusable(x) {
        return driver::update(x, &[], Cost(2), &|_, output| driver::on_old_values(kernel, 0, &[], output));
    }
    *x = driver::map(&[x], x.dtype, Cost(2), kernel)?;
    Ok(())
}

/// The operands have one shape, and are converted to `dtype` as they are read.
pub(crate) fn compare(op: Comparison, dtype: DType, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let by_number =
        repeated(dtype, [a, b]).filter(|_| arithmetic::compares_with_number(dtype)).find_map(|position| {
            driver::map_by_number([a, b][1 - position], [a, b][position], DType::Bool, &|inputs, output| {
                arithmetic::compare(op, dtype, &[inputs[1 - position], inputs[position]], output);
            })
        });
    let cost = if dtype == DType::String { Cost::HEAVY } else { Cost::LIGHT };
    by_number.unwrap_or_else(|| {
        driver::map(&[a, b], DType::Bool, cost, &|inputs, output| {
            arithmetic::compare(op, dtype, inputs, output)
        })
    })
}

pub(crate) fn select(mask: &Array<Cpu>, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let kernel: KernelFn = match a.dtype.carrier() {
        DType::String => |inputs, output| {
            let triples = inputs[0].get::<bool>().iter().zip(inputs[1].get()).zip(inputs[2].get());
            output.writer().extend(triples.map(|((&first, a), b)| String::clone(if first { a } else { b })));
        },
        DType::U32 | DType::U64 => with_dtype!(a.dtype.carrier(), T in [U32 U64] => pick::<256, T>),
        other => with_dtype!(other, T in [Bool U8 U16 C64 C128] => pick::<128, T>),
    };
    driver::map(&[mask, a, b], a.dtype, Cost::LIGHT, &kernel)
}

/// Reads both sides before it chooses, so that the loop vectorises.
fn pick<const BITS: usize, T: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    vectorized::<BITS, _>(
        #[inline(always)]
        || {
            let mask = inputs[0].get::<bool>();
            let (a, b) = (&inputs[1].get::<T>()[..mask.len()], &inputs[2].get()[..mask.len()]);
            output.writer().extend_arrays(
                mask.len(),
                #[inline(always)]
                |k| [select_unpredictable(mask[k], a[k], b[k])],
            );
        },
    );
}
