//! Elementwise ops on a few contiguous elements, which take less time than building their layouts would.
//!
//! These run the same kernels as the primitives, and leave their results at the end of a buffer. An op that fails gives `None`, and the primitive then reports why.

use super::arithmetic::{self, Right};
use super::{integers, unary};
use crate::backend::UnaryOp;
use crate::cpu::traversal::driver::repeated;
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::storage::{Buffer, Output, Scratch, Slice, infallible};

/// The most elements of a small operand.
pub(crate) const MOST: usize = 1024;

/// From one to [`MOST`] elements that are not strings. One element stands for any number of them.
pub enum Elements<'a> {
    Borrowed(Slice<'a>),
    /// So many at the end of a buffer, which may become the result.
    Owned(&'a mut Buffer, usize),
}

impl Elements<'_> {
    #[inline]
    fn values(&self) -> Slice<'_> {
        match self {
            Self::Borrowed(values) => *values,
            Self::Owned(buffer, len) => buffer.values().part(buffer.len() - len, *len),
        }
    }
}

#[inline]
fn stretched<'a>(values: Slice<'a>, len: usize, scratch: &'a mut Scratch) -> Slice<'a> {
    if values.len() == len { values } else { repeated(values, len, scratch) }
}

/// Runs `kernel` on two operands of one dtype, after stretching either to the other's length.
#[inline]
fn build(
    dtype: DType,
    [a, b]: [Slice<'_>; 2],
    kernel: impl FnOnce(&[Slice<'_>], &mut Output<'_>),
) -> Option<Buffer> {
    let (len, scratch) = (a.len().max(b.len()), &mut Scratch::new(a.dtype()));
    let inputs =
        if a.len() == len { [a, stretched(b, len, scratch)] } else { [repeated(a, len, scratch), b] };
    Buffer::build_flat(dtype, len, |output| kernel(&inputs, output))
}

#[inline(never)]
pub fn binary(op: BinaryOp, a: Elements<'_>, b: Elements<'_>) -> Option<Buffer> {
    let (dtype, len) = (a.values().dtype(), a.values().len().max(b.values().len()));
    if integers::may_refuse(op, dtype) {
        integers::check_slice(op, b.values()).ok()?;
    }
    let right = if b.values().len() < len { Right::Number } else { Right::Any };
    let (target, position, other) = match (a, b) {
        (Elements::Owned(a, count), b) if count == len && a.is_writable() => (a, 0, b),
        (a, Elements::Owned(b, count)) if count == len && b.is_writable() => (b, 1, a),
        (a, b) => {
            return build(dtype, [a.values(), b.values()], |inputs, output| {
                arithmetic::binary(op, right, inputs, output)
            });
        }
    };
    let scratch = &mut Scratch::new(dtype);
    let other = [stretched(other.values(), len, scratch)];
    target
        .overwrite(
            target.len() - len..target.len(),
            infallible(|output| arithmetic::update(op, right, position, &other, output)),
        )
        .ok()?;
    Some(target.clone())
}

#[inline(never)]
pub fn compare(op: Comparison, a: Elements<'_>, b: Elements<'_>) -> Option<Buffer> {
    let operands = [a.values(), b.values()];
    build(DType::Bool, operands, |inputs, output| {
        arithmetic::compare(op, operands[0].dtype(), inputs, output)
    })
}

#[inline(never)]
pub fn unary(op: UnaryOp, x: Elements<'_>) -> Option<Buffer> {
    let x = x.values();
    Buffer::build_flat(op.output(x.dtype()), x.len(), |output| unary::on_slice(op, x, output))
}
