//! The elementwise kernels of two and three operands.

use super::division;
use super::functions::{self, power};
use crate::backend::{Array, Cpu, Scaling};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::kernel::{BLOCK, Kernel, KernelFn};
use crate::cpu::traversal::{driver, halves};
use crate::dtype::{Arithmetic, BinaryOp, Comparison, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Slice};

pub(crate) fn binary(op: BinaryOp, mut a: Array<Cpu>, mut b: Array<Cpu>) -> Result<Array<Cpu>> {
    if driver::is_reusable(&a) || !driver::is_reusable(&b) {
        binary_assign(op, &mut a, &b)?;
        return Ok(a);
    }
    check_right(op, &b)?;
    update(op, &mut b, 1, &a)?;
    Ok(b)
}

pub(crate) fn binary_assign(op: BinaryOp, a: &mut Array<Cpu>, b: &Array<Cpu>) -> Result<()> {
    check_right(op, b)?;
    if driver::is_reusable(a) {
        return update(op, a, 0, b);
    }
    *a = driver::map(&[a, b], a.dtype, cost(op, a.dtype), &arithmetic(op, a.dtype))?;
    Ok(())
}

/// Replaces `target`, which is the operand at `position`, with the result.
fn update(op: BinaryOp, target: &mut Array<Cpu>, position: usize, other: &Array<Cpu>) -> Result<()> {
    use BinaryOp::{Add, Div, DivOrZero, Mul, MulOrZero, Sub};

    let (dtype, cost) = (target.dtype, cost(op, target.dtype));
    if let (DType::F32 | DType::F64, (Add | Mul | MulOrZero, _) | (Sub | Div | DivOrZero, 0)) =
        (dtype, (op, position))
    {
        return driver::update(target, &[other], cost, &in_place_kernel(op, dtype));
    }
    let kernel = arithmetic(op, dtype);
    driver::update(target, &[other], cost, &|other, output| {
        driver::on_old_values(&kernel, position, other, output)
    })
}

pub(crate) fn scale(scaling: Scaling, x: &mut Array<Cpu>) -> Result<()> {
    let (numbers, arithmetic) = ([scaling.number; BLOCK], arithmetic_kernel(scaling.op, DType::F32));
    let in_f32: &Kernel<'_> =
        &|x, output| arithmetic(&scaling.operands(x[0], Slice::new(&numbers[..x[0].len()])), output);
    let kernel: &Kernel<'_> = &|x, output| convert::through(DType::F32, DType::F32, in_f32, x, output);
    if driver::is_reusable(x) {
        return driver::update(x, &[], Cost::MEDIUM, &|_, output| {
            driver::on_old_values(kernel, 0, &[], output)
        });
    }
    *x = driver::map(&[x], x.dtype, Cost::MEDIUM, kernel)?;
    Ok(())
}

pub(crate) fn compare(op: Comparison, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let cost = if a.dtype == DType::String { Cost::HEAVY } else { Cost::LIGHT };
    driver::map(&[a, b], DType::Bool, cost, &in_working_dtype(a.dtype, DType::Bool, comparison(op, a.dtype)))
}

pub(crate) fn select(mask: &Array<Cpu>, a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let kernel: KernelFn = match a.dtype.carrier() {
        DType::String => |inputs, output| {
            let triples = inputs[0].get::<bool>().iter().zip(inputs[1].get()).zip(inputs[2].get());
            output.writer().extend(triples.map(|((&first, a), b)| String::clone(if first { a } else { b })));
        },
        DType::U32 | DType::U64 => with_dtype!(a.dtype.carrier(), T in [U32 U64] => pick::<true, T>),
        other => with_dtype!(other, T in [Bool U8 U16 C64 C128] => pick::<false, T>),
    };
    driver::map(&[mask, a, b], a.dtype, Cost::LIGHT, &kernel)
}

/// Reads both sides before it chooses, so that the loop vectorises.
fn pick<const WIDE: bool, T: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let triples = inputs[0].get::<bool>().iter().zip(inputs[1].get::<T>()).zip(inputs[2].get());
    vectorized::<WIDE, _>(
        #[inline(always)]
        || {
            output
                .writer()
                .extend(triples.map(|((&first, &a), &b)| std::hint::select_unpredictable(first, a, b)))
        },
    );
}

#[inline]
fn check_right(op: BinaryOp, b: &Array<Cpu>) -> Result<()> {
    fn check<T: Element>(op: BinaryOp, b: &Array<Cpu>) -> Result<()> {
        match b.as_slice() {
            Some(values) => values.iter().try_for_each(|b| T::check_right(op, b)),
            None => b.elements().try_for_each(|b| T::check_right(op, b)),
        }
    }
    let may_refuse = matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::RemEuclid | BinaryOp::Pow);
    if !(may_refuse && b.dtype.is_integer()) {
        return Ok(());
    }
    let b = b.distinct();
    with_dtype!(b.dtype, T in integer => check::<T>(op, &b))
}

fn cost(op: BinaryOp, dtype: DType) -> Cost {
    use BinaryOp::{Atan2, Div, Hypot, Pow, Rem, RemEuclid};
    match op {
        Pow | Atan2 | Hypot if dtype.is_float() => Cost::MEDIUM,
        Rem | RemEuclid | Pow => Cost::HEAVY,
        _ if dtype == DType::String || op == Div && !dtype.is_float() => Cost::HEAVY,
        _ if dtype != dtype.working() => Cost::MEDIUM,
        _ => Cost::LIGHT,
    }
}

/// Lets a kernel for the working dtype of `dtype` take `dtype` itself.
fn in_working_dtype(
    dtype: DType,
    results: DType,
    kernel: KernelFn,
) -> impl Fn(&[Slice<'_>], &mut Output<'_>) + Sync {
    move |inputs, output| match dtype.working() {
        working if working == dtype => kernel(inputs, output),
        working => convert::through(working, results, &kernel, inputs, output),
    }
}

#[inline(always)]
fn zip<T: Element, U: Element>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> U) {
    output.writer().extend(inputs[0].get().iter().zip(inputs[1].get()).map(|(a, b)| op(a, b)));
}

/// As [`zip`], with the output's old values as the left operand.
#[inline(always)]
fn zip_in_place<T: Element>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> T) {
    for (a, b) in output.writer().slots(inputs[0].len()).iter_mut().zip(inputs[0].get()) {
        *a = op(a, b);
    }
}

/// The kernel of `$op`, one of the listed variants of `$Op`, for `$dtype`, one of `$class`. Each is `$walk`
/// over `Arithmetic::$method` with a constant op. If `$wide`, it is compiled for each register width.
macro_rules! kernel {
    ($walk:ident $method:ident, $op:ident: $Op:ident [$($variant:ident)+], $dtype:expr => $class:tt, $wide:literal) => {
        match $op {
            $($Op::$variant => with_dtype!($dtype, T in $class => (|inputs, output| {
                vectorized::<$wide, _>(
                    #[inline(always)]
                    || $walk(inputs, output, #[inline(always)] |a, b| T::$method($Op::$variant, a, b)),
                )
            }) as KernelFn),)+
            #[allow(unreachable_patterns)]
            _ => unreachable!("the typed front end admits no {:?} on {}", $op, $dtype),
        }
    };
}

/// The commonest updates skip the copy that lets any kernel work in place.
fn in_place_kernel(op: BinaryOp, dtype: DType) -> KernelFn {
    kernel!(zip_in_place binary, op: BinaryOp[Add Sub Mul Div MulOrZero DivOrZero], dtype => [F32 F64], true)
}

pub(crate) fn arithmetic(op: BinaryOp, dtype: DType) -> impl Fn(&[Slice<'_>], &mut Output<'_>) + Sync {
    let general = in_working_dtype(dtype, dtype.working(), arithmetic_kernel(op, dtype.working()));
    let is_basic = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
    move |inputs, output| match dtype {
        DType::BF16 if is_basic => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul Div], dtype => [BF16], true)(inputs, output)
        }
        DType::F16 if is_basic => {
            let done = halves::arithmetic(op, inputs, output);
            general(&[0, 1].map(|k| inputs[k].part(done, inputs[k].len() - done)), output);
        }
        _ => general(inputs, output),
    }
}

pub(crate) fn arithmetic_kernel(op: BinaryOp, dtype: DType) -> KernelFn {
    use BinaryOp::*;
    match (dtype, op) {
        (DType::F32 | DType::F64, Pow) => with_dtype!(dtype, T in [F32 F64] => power::<T> as KernelFn),
        (DType::F32 | DType::F64, Atan2) => {
            with_dtype!(dtype, T in [F32 F64] => functions::kernel::<functions::Atan2, T> as KernelFn)
        }
        (DType::F32 | DType::F64, Hypot) => {
            with_dtype!(dtype, T in [F32 F64] => functions::kernel::<functions::Hypot, T> as KernelFn)
        }
        (DType::F32 | DType::F64, Rem | RemEuclid) => {
            kernel!(zip binary, op: BinaryOp[Rem RemEuclid], dtype => [F32 F64], false)
        }
        (DType::F32 | DType::F64, _) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul Div Maximum Minimum MulOrZero DivOrZero], dtype => [F32 F64], true)
        }
        (DType::C64 | DType::C128, Add | Sub | Mul) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul], dtype => [C64 C128], true)
        }
        (DType::C64 | DType::C128, _) => {
            kernel!(zip binary, op: BinaryOp[Div Pow], dtype => [C64 C128], false)
        }
        (DType::Bool, _) => {
            kernel!(zip binary, op: BinaryOp[Add Mul Maximum Minimum And Or Xor], dtype => [Bool], false)
        }
        (DType::String, _) => kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [String], false),
        (DType::I64 | DType::U64, Div | Rem | RemEuclid) => {
            kernel!(zip binary, op: BinaryOp[Div Rem RemEuclid], dtype => [I64 U64], false)
        }
        (_, Div | Rem | RemEuclid) => with_dtype!(dtype, T in [I8 I16 I32 U8 U16 U32] => match op {
            Div => (|inputs, output| division::kernel::<T>(Div, inputs, output)) as KernelFn,
            Rem => |inputs, output| division::kernel::<T>(Rem, inputs, output),
            _ => |inputs, output| division::kernel::<T>(RemEuclid, inputs, output),
        }),
        // The baseline x86 instructions cannot compare these.
        (DType::I32 | DType::I64, Maximum | Minimum) => {
            kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [I32 I64], true)
        }
        (_, Maximum | Minimum) => {
            kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [I8 I16 U8 U16 U32 U64], false)
        }
        // The other ops wrap, so they give the same bits whether or not the integer is signed.
        (DType::I32 | DType::U32 | DType::I64 | DType::U64, Add | Sub | Mul) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul], dtype.carrier() => [U32 U64], true)
        }
        (_, Add | Sub | Mul) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul], dtype.carrier() => [U8 U16], false)
        }
        _ => kernel!(zip binary, op: BinaryOp[Pow And Or Xor], dtype.carrier() => [U8 U16 U32 U64], false),
    }
}

fn comparison(op: Comparison, dtype: DType) -> KernelFn {
    let dtype = dtype.working();
    match (dtype, op) {
        (DType::F32 | DType::F64, _) => {
            kernel!(zip compare, op: Comparison[Equal NotEqual Less LessEqual], dtype => [F32 F64], true)
        }
        (_, Comparison::Equal | Comparison::NotEqual) => {
            kernel!(zip compare, op: Comparison[Equal NotEqual], dtype.carrier() => [Bool U8 U16 U32 U64 C64 C128 String], false)
        }
        _ => {
            kernel!(zip compare, op: Comparison[Less LessEqual], dtype => [Bool I8 I16 I32 I64 U8 U16 U32 U64 String], false)
        }
    }
}
