//! The kernel of each binary op and comparison, for each dtype.

use super::functions::{self, Atan2 as Angle, Hypot as Length, Modulo, Pow as Power, Remainder};
use super::{complex, integers};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::kernel::KernelFn;
use crate::cpu::traversal::{convert, driver, halves};
use crate::dtype::{Arithmetic, BinaryOp, Comparison, DType, Element, with_dtype};
use crate::storage::{Output, Slice};

/// What is known of the right operand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Right {
    Any,
    /// All its elements are the same.
    Number,
}

#[inline(always)]
fn zip<T: Element, U: Element>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> U) {
    output.writer().zip(inputs[0].get(), inputs[1].get(), op);
}

/// As [`zip`], in blocks whose results fill a register, which the compiler then packs together. Either input may be one
/// element, which stands for as many as the other has.
#[inline(always)]
fn zip_narrowing<T: Element + Copy>(
    inputs: &[Slice<'_>],
    output: &mut Output<'_>,
    op: impl Fn(&T, &T) -> bool,
) {
    let (a, b, mut writer) = (inputs[0].get::<T>(), inputs[1].get::<T>(), output.writer());
    let number = if let ([number], _) | (_, [number]) = (a, b) { *number } else { T::default() };
    let (len, copies) = (a.len().max(b.len()), [number; 32]);
    let [(a, step_a), (b, step_b)] = [a, b].map(|x| if x.len() < len { (&copies[..], 0) } else { (x, 1) });
    let (blocks_a, blocks_b) = (a.as_chunks::<32>().0, b.as_chunks::<32>().0);
    writer.extend_arrays(
        len / 32,
        #[inline(always)]
        |block| {
            let (a, b, mut results) = (&blocks_a[block * step_a], &blocks_b[block * step_b], [false; 32]);
            for k in 0..32 {
                results[k] = op(&a[k], &b[k]);
            }
            results
        },
    );
    (len / 32 * 32..len).for_each(|k| writer.push(op(&a[k * step_a], &b[k * step_b])));
}

/// As [`zip`], with the output's old values as the left operand.
#[inline(always)]
fn zip_in_place<T: Element>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> T) {
    let (b, mut writer) = (inputs[0].get(), output.writer());
    let a = writer.slots(b.len());
    for k in 0..b.len() {
        a[k] = op(&a[k], &b[k]);
    }
}

/// As [`zip`], with one element as the right operand.
#[inline(always)]
fn zip_number<T: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> T) {
    let number = inputs[1].get::<T>()[0];
    output.writer().map(inputs[0].get(), |a| op(a, &number));
}

/// As [`zip_number`], with the operands of `op` exchanged.
#[inline(always)]
fn number_zip<T: Element + Copy>(inputs: &[Slice<'_>], output: &mut Output<'_>, op: impl Fn(&T, &T) -> T) {
    zip_number(
        inputs,
        output,
        #[inline(always)]
        |b, a| op(a, b),
    );
}

/// The kernel of `$op`, one of the listed variants of `$Op`, for `$dtype`, one of `$class`. Each is `$walk`
/// over `Arithmetic::$method` with a constant op, compiled for registers of up to `$bits`.
macro_rules! kernel {
    ($walk:ident $method:ident, $op:ident: $Op:ident [$($variant:ident)+], $dtype:expr => $class:tt, $bits:literal) => {
        match $op {
            $($Op::$variant => with_dtype!($dtype, T in $class => (|inputs, output| {
                vectorized::<$bits, _>(
                    #[inline(always)]
                    || $walk(inputs, output, #[inline(always)] |a, b| T::$method($Op::$variant, a, b)),
                )
            }) as KernelFn),)+
            #[allow(unreachable_patterns)]
            _ => unreachable!("the typed front end admits no {:?} on {}", $op, $dtype),
        }
    };
}

/// Appends `op` of the inputs, which are first converted to the output's dtype.
pub(crate) fn binary(op: BinaryOp, right: Right, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let dtype = output.dtype();
    if inputs[0].dtype() != dtype || inputs[1].dtype() != dtype {
        return convert::through(
            dtype,
            dtype,
            &|inputs, output| binary(op, right, inputs, output),
            inputs,
            output,
        );
    }
    if !dtype.is_half() {
        return kernel(op, right, dtype)(inputs, output);
    }
    // The neighbour in `f32` would round back to where it started.
    if op == BinaryOp::NextAfter {
        return kernel!(zip binary, op: BinaryOp[NextAfter], dtype => [F16 BF16], 128)(inputs, output);
    }
    let done = halves::arithmetic(op, inputs, output);
    let rest = [0, 1].map(|k| inputs[k].part(done, inputs[k].len() - done));
    convert::through(DType::F32, DType::F32, &kernel(op, right, DType::F32), &rest, output);
}

/// As [`binary`], with the output's old values as the operand at `position`.
pub(super) fn update(
    op: BinaryOp,
    right: Right,
    position: usize,
    other: &[Slice<'_>],
    output: &mut Output<'_>,
) {
    use BinaryOp::{Add, Div, DivOrZero, Mul, MulOrZero, Sub};

    let dtype = output.dtype();
    // The commonest updates skip the copy that lets any kernel work in place.
    if let (DType::F32 | DType::F64, (Add | Mul | MulOrZero, _) | (Sub | Div | DivOrZero, 0)) =
        (dtype, (op, position))
    {
        let kernel = kernel!(zip_in_place binary, op: BinaryOp[Add Sub Mul Div MulOrZero DivOrZero], dtype => [F32 F64], 512);
        return match other[0].dtype() == dtype {
            true => kernel(other, output),
            false => convert::through(dtype, dtype, &kernel, other, output),
        };
    }
    driver::on_old_values(&|inputs, output| binary(op, right, inputs, output), position, other, output);
}

/// The commonest ops have a kernel whose second input is one element, and so needs no copies of it. That is the
/// operand at `position`.
pub(super) fn kernel_by_number(op: BinaryOp, position: usize, dtype: DType) -> Option<KernelFn> {
    use BinaryOp::{Add, Div, Mul, Shl, Shr, Sub};
    Some(match (dtype, op, position) {
        (DType::F32 | DType::F64, Sub | Div, 0) => {
            kernel!(number_zip binary, op: BinaryOp[Sub Div], dtype => [F32 F64], 512)
        }
        (DType::F32 | DType::F64, Add | Sub | Mul | Div, _) => {
            kernel!(zip_number binary, op: BinaryOp[Add Sub Mul Div], dtype => [F32 F64], 512)
        }
        (_, Shl | Shr, 1) => shift_by_number(op, dtype),
        _ => return None,
    })
}

/// Takes any dtype but half precision.
#[inline]
pub(super) fn kernel(op: BinaryOp, right: Right, dtype: DType) -> KernelFn {
    use BinaryOp::*;

    macro_rules! of_floats {
        ($kernel:expr) => {
            with_dtype!(dtype, T in [F32 F64] => $kernel as KernelFn)
        };
    }
    match (dtype, op) {
        (DType::F32 | DType::F64, Pow) if right == Right::Number => {
            of_floats!(functions::power_by_number::<T>)
        }
        (DType::F32 | DType::F64, Pow) => of_floats!(functions::kernel::<Power, T>),
        (DType::F32 | DType::F64, Atan2) => of_floats!(functions::kernel::<Angle, T>),
        (DType::F32 | DType::F64, Hypot) => of_floats!(functions::kernel::<Length, T>),
        (DType::F32 | DType::F64, Rem) => of_floats!(functions::kernel::<Remainder, T>),
        (DType::F32 | DType::F64, RemEuclid) => of_floats!(functions::kernel::<Modulo, T>),
        (DType::F32 | DType::F64, FloorDiv) => of_floats!(functions::kernel::<functions::FloorDiv, T>),
        (DType::F32 | DType::F64, FloorRem) => of_floats!(functions::kernel::<functions::FloorRem, T>),
        (DType::F32 | DType::F64, LogAddExp) => of_floats!(functions::kernel::<functions::LogAddExp, T>),
        (DType::F32 | DType::F64, CopySign | NextAfter) => {
            kernel!(zip binary, op: BinaryOp[CopySign NextAfter], dtype => [F32 F64], 256)
        }
        (DType::F32 | DType::F64, _) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul Div Maximum Minimum MulOrZero DivOrZero], dtype => [F32 F64], 512)
        }
        (DType::C64 | DType::C128, Add) => |inputs, output| on_parts(Add, inputs, output),
        (DType::C64 | DType::C128, Sub) => |inputs, output| on_parts(Sub, inputs, output),
        (DType::C64, Mul) => complex::product::<f32>,
        (DType::C128, Mul) => complex::product::<f64>,
        (DType::C64 | DType::C128, Div) => {
            with_dtype!(dtype, Z in [C64 C128] => |inputs, output| complex::quotient::<Z>(Div, inputs, output))
        }
        (DType::C64 | DType::C128, DivOrZero) => {
            with_dtype!(dtype, Z in [C64 C128] => |inputs, output| complex::quotient::<Z>(DivOrZero, inputs, output))
        }
        (DType::C64 | DType::C128, Pow) if right == Right::Number => {
            with_dtype!(dtype, Z in [C64 C128] => complex::power_by_number::<Z> as KernelFn)
        }
        (DType::C64 | DType::C128, _) => {
            kernel!(zip binary, op: BinaryOp[Pow MulOrZero], dtype => [C64 C128], 128)
        }
        (DType::Bool, Add | Maximum) => kernel(Or, right, dtype),
        (DType::Bool, Mul | Minimum) => kernel(And, right, dtype),
        (DType::Bool, _) => kernel!(zip binary, op: BinaryOp[And Or Xor], dtype => [Bool], 128),
        (DType::String, _) => kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [String], 128),
        (_, Div | Rem | RemEuclid | FloorDiv | FloorRem) => division(op, right),
        (_, Shl | Shr) if right == Right::Number => shift_by_number(op, dtype),
        (_, Shl) => kernel!(zip binary, op: BinaryOp[Shl], dtype.carrier() => [U8 U16 U32 U64], 256),
        (_, Shr) => kernel!(zip binary, op: BinaryOp[Shr], dtype => integer, 256),
        (_, Pow) => integers::power,
        // The baseline x86 instructions cannot compare these.
        (DType::I32 | DType::I64 | DType::U32 | DType::U64, Maximum | Minimum) => {
            kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [I32 I64 U32 U64], 256)
        }
        (_, Maximum | Minimum) => {
            kernel!(zip binary, op: BinaryOp[Maximum Minimum], dtype => [I8 I16 U8 U16], 128)
        }
        // The other ops wrap, so they give the same bits whether or not the integer is signed.
        (DType::I32 | DType::U32 | DType::I64 | DType::U64, Add | Sub | Mul) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul], dtype.carrier() => [U32 U64], 256)
        }
        (_, Add | Sub | Mul) => {
            kernel!(zip binary, op: BinaryOp[Add Sub Mul], dtype.carrier() => [U8 U16], 128)
        }
        _ => kernel!(zip binary, op: BinaryOp[And Or Xor], dtype.carrier() => [U8 U16 U32 U64], 128),
    }
}

fn division(op: BinaryOp, right: Right) -> KernelFn {
    macro_rules! kernels {
        ($($op:ident)+) => {
            match (op, right) {
                $((BinaryOp::$op, Right::Number) => |inputs, output| integers::divide_by_number(BinaryOp::$op, inputs, output),
                (BinaryOp::$op, Right::Any) => |inputs, output| integers::divide(BinaryOp::$op, inputs, output),)+
                _ => unreachable!("{op:?} does not divide"),
            }
        };
    }
    kernels!(Div Rem RemEuclid FloorDiv FloorRem)
}

/// Every instruction set can shift all the lanes of a register by one count, but not each by its own.
fn shift_by_number(op: BinaryOp, dtype: DType) -> KernelFn {
    match op {
        BinaryOp::Shl => {
            kernel!(zip_number binary, op: BinaryOp[Shl], dtype.carrier() => [U8 U16 U32 U64], 256)
        }
        _ => kernel!(zip_number binary, op: BinaryOp[Shr], dtype => integer, 256),
    }
}

fn on_parts(op: BinaryOp, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    output.fill_parts(inputs[0].len(), |parts| {
        binary(op, Right::Any, &[inputs[0].parts(), inputs[1].parts()], parts)
    });
}

/// Whether either input of [`compare`] may be one element, if both have `dtype`.
pub(super) fn compares_with_number(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::F64 | DType::I32 | DType::I64)
}

/// Appends the comparisons of the inputs, which are first converted to `dtype`.
pub(crate) fn compare(op: Comparison, dtype: DType, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    if inputs[0].dtype() != dtype || inputs[1].dtype() != dtype {
        let kernel = &|inputs: &[Slice<'_>], output: &mut Output<'_>| compare(op, dtype, inputs, output);
        return convert::through(dtype, DType::Bool, kernel, inputs, output);
    }
    let kernel = match (dtype, op) {
        (DType::F16 | DType::BF16, _) => return compare(op, DType::F32, inputs, output),
        (DType::F32 | DType::F64, _) => {
            kernel!(zip_narrowing compare, op: Comparison[Equal NotEqual Less LessEqual], dtype => [F32 F64], 256)
        }
        (DType::I64 | DType::U64, Comparison::Equal | Comparison::NotEqual) => {
            kernel!(zip_narrowing compare, op: Comparison[Equal NotEqual], DType::U64 => [U64], 256)
        }
        (DType::I32 | DType::U32, Comparison::Equal | Comparison::NotEqual) => {
            kernel!(zip_narrowing compare, op: Comparison[Equal NotEqual], DType::U32 => [U32], 256)
        }
        (DType::I32 | DType::I64, _) => {
            kernel!(zip_narrowing compare, op: Comparison[Less LessEqual], dtype => [I32 I64], 256)
        }
        (_, Comparison::Equal | Comparison::NotEqual) => {
            kernel!(zip compare, op: Comparison[Equal NotEqual], dtype.carrier() => [Bool U8 U16 C64 C128 String], 128)
        }
        _ => {
            kernel!(zip compare, op: Comparison[Less LessEqual], dtype => [Bool I8 I16 U8 U16 U32 U64 String], 128)
        }
    };
    kernel(inputs, output);
}
