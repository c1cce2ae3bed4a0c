//! The CPU backend.
#![allow(unused_variables)]

pub(crate) mod cast;
pub(crate) mod driver;
pub(crate) mod isa;
mod nest;
mod parallel;
mod strided;
#[cfg(test)]
mod tests;
mod tiles;
pub(crate) mod unary;

use crate::backend::{Array, Backend, Cpu, Primitives, ReduceOp, ScanOp, SortOrder, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Buffer, Span};

impl Backend for Cpu {}

impl Primitives for Cpu {
    type Buffer = Buffer;

    const HOST: Option<&'static Self> = Some(&Self);

    #[inline]
    fn owner(_: &Buffer) -> &Self {
        &Self
    }

    #[inline]
    fn upload(_: &Self, x: Array<Self>) -> Result<Array<Self>> {
        Ok(x)
    }

    fn download(arrays: Vec<Array<Self>>) -> Result<Vec<Array<Self>>> {
        Ok(arrays)
    }

    fn copy(x: &Array<Self>) -> Result<Array<Self>> {
        cast::cast(x, x.dtype)
    }

    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()> {
        todo!()
    }

    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>> {
        cast::cast(x, dtype)
    }

    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>> {
        unary::unary(op, x)
    }

    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        todo!()
    }

    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        todo!()
    }

    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        todo!()
    }

    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>> {
        todo!()
    }

    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        todo!()
    }

    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>> {
        todo!()
    }

    fn scatter_add(
        target: Array<Self>,
        axis: usize,
        indices: &Array<Self>,
        values: &Array<Self>,
    ) -> Result<Array<Self>> {
        todo!()
    }

    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>> {
        todo!()
    }

    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        todo!()
    }
}
