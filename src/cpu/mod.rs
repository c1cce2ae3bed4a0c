//! The CPU backend.
//!
//! `machine` and `traversal` are compiled once, for elements whose dtype is known at run time. They hand
//! contiguous slices to small typed kernels, which are grouped in the same families as the ops of `ops`. Only the
//! kernels that gain from it are compiled again for each instruction set.

// Each module imports only from those above it.
pub(crate) mod machine;

pub(crate) mod traversal;

pub(crate) mod elementwise;

pub(crate) mod arrange;
pub(crate) mod strings;

pub(crate) mod indexing;
pub(crate) mod linalg;
pub(crate) mod order;
pub(crate) mod reduce;

mod attention;
mod channel_norm;
mod convolution;
mod descent;
#[cfg(feature = "fft")]
mod fourier;
pub(crate) mod nn;
mod pooling;
pub(crate) mod quantized;
mod resample;

mod fused;

#[cfg(test)]
mod tests;

use crate::backend::descent::Descent;
use crate::backend::{
    Array, Backend, Cpu, FusedOp, Lookup, Outputs, Packed, PackedProduct, Primitives, ReduceOp, Scaling,
    ScanOp, SortOrder, Triangle, UnaryOp,
};
use crate::dtype::{BinaryOp, Comparison, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Buffer, Footprint, Layout, Span};

impl Backend for Cpu {}

impl Primitives for Cpu {
    type Buffer = Buffer;

    const HOST: Option<&'static Self> = Some(&Self);

    #[inline]
    fn owner(_: &Buffer) -> &Self {
        &Self
    }

    #[inline]
    fn footprint(buffer: &Buffer, _: DType) -> Footprint<'_> {
        buffer.footprint()
    }

    #[inline]
    fn upload(_: &Self, x: Array<Self>) -> Result<Array<Self>> {
        Ok(x)
    }

    fn download(arrays: Vec<Array<Self>>) -> Result<Vec<Array<Self>>> {
        Ok(arrays)
    }

    fn copy(x: &Array<Self>) -> Result<Array<Self>> {
        strings::check_copies(std::slice::from_ref(x))?;
        arrange::copy::copy(x)
    }

    fn assign(target: &mut Array<Self>, region: &[Span], value: &Array<Self>) -> Result<()> {
        strings::check_assign(target, value)?;
        arrange::copy::assign(target, region, value)
    }

    fn cast(x: &Array<Self>, dtype: DType) -> Result<Array<Self>> {
        elementwise::cast::cast(x, dtype)
    }

    fn unary(op: UnaryOp, x: Array<Self>) -> Result<Array<Self>> {
        elementwise::unary::unary(op, x)
    }

    fn binary(op: BinaryOp, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        strings::check_binary(op, &a, &b)?;
        elementwise::binary::binary(op, a.dtype, a, b)
    }

    fn binary_as(op: BinaryOp, dtype: DType, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        let [a, b] = elementwise::binary::aligned(dtype, a, b)?;
        strings::check_binary(op, &a, &b)?;
        elementwise::binary::binary(op, dtype, a, b)
    }

    fn binary_assign(op: BinaryOp, a: &mut Array<Self>, b: Array<Self>) -> Result<()> {
        elementwise::binary::binary_assign(op, a, &b)
    }

    fn binary_assign_at(
        op: BinaryOp,
        target: &mut Array<Self>,
        region: &[Span],
        value: Array<Self>,
    ) -> Result<()> {
        elementwise::update::by_array(op, target, region, &value)
    }

    fn scale(scaling: Scaling, x: &mut Array<Self>) -> Result<()> {
        elementwise::binary::scale(scaling, x)
    }

    fn compare(op: Comparison, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        elementwise::binary::compare(op, a.dtype, a, b)
    }

    fn compare_as(op: Comparison, dtype: DType, a: Array<Self>, b: Array<Self>) -> Result<Array<Self>> {
        let [a, b] = elementwise::binary::aligned(dtype, a, b)?;
        elementwise::binary::compare(op, dtype, &a, &b)
    }

    fn select(mask: &Array<Self>, a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        strings::check_select(mask, a, b)?;
        elementwise::binary::select(mask, a, b)
    }

    fn reduce(op: ReduceOp, x: &Array<Self>, axes: AxisSet) -> Result<Array<Self>> {
        if matches!(op, ReduceOp::Max | ReduceOp::Min) {
            strings::check_one_of_each_lane(x, axes)?;
        }
        let reduced = reduce::reduce(op, x, axes)?;
        if op == ReduceOp::Prod { reduce::product::mend(reduced, x, axes) } else { Ok(reduced) }
    }

    fn scan(op: ScanOp, x: &Array<Self>, axis: usize) -> Result<Array<Self>> {
        reduce::scan::scan(op, x, axis)
    }

    fn gather(x: &Array<Self>, axis: usize, indices: &Array<Self>) -> Result<Array<Self>> {
        strings::check_gather(x, axis, indices)?;
        indexing::gather::gather(x, axis, indices)
    }

    fn add_at(
        target: Array<Self>,
        region: &Layout,
        lookup: Option<&Lookup<Self>>,
        values: &Array<Self>,
    ) -> Result<Array<Self>> {
        indexing::gather::add_at(target, region, lookup, values)
    }

    fn argsort(x: &Array<Self>, axis: usize, order: SortOrder, keep: usize) -> Result<Array<Self>> {
        strings::check_lane(x, axis)?;
        order::argsort::argsort(x, axis, order, keep)
    }

    fn sort(x: Array<Self>, axis: usize, order: SortOrder) -> Result<Array<Self>> {
        if x.dtype == DType::String {
            return Self::gather(&x, axis, &Self::argsort(&x, axis, order, x.dims()[axis])?);
        }
        order::sort::sort(x, axis, order)
    }

    fn quantile(x: &Array<Self>, q: f64) -> Result<Array<Self>> {
        order::quantile::quantile(x, q)
    }

    fn matmul(a: &Array<Self>, b: &Array<Self>) -> Result<Array<Self>> {
        linalg::matmul::matmul(a, b)
    }

    fn packed_matmul(x: &Array<Self>, weight: &Packed, product: PackedProduct) -> Result<Array<Self>> {
        quantized::matmul::matmul(x, weight, product)
    }

    fn triangle(x: &Array<Self>, triangle: Triangle) -> Result<Array<Self>> {
        strings::check_copies(std::slice::from_ref(x))?;
        // Short rows would take three calls each.
        if x.dims()[x.rank() - 1] < 32 && x.len() > 256 {
            x.masked_triangle(triangle)
        } else {
            arrange::triangle::triangle(x, triangle)
        }
    }

    fn concat(parts: &[Array<Self>], axis: usize) -> Result<Array<Self>> {
        strings::check_copies(parts)?;
        arrange::join::concat(parts, axis)
    }

    fn append(target: &mut Array<Self>, axis: usize, value: &Array<Self>) -> Result<()> {
        strings::check_copies(std::slice::from_ref(value))?;
        arrange::append::append(target, axis, value)
    }

    fn pad(x: &Array<Self>, dims: &[usize], region: &[Span], background: Array<Self>) -> Result<Array<Self>> {
        strings::check_copies(&[background.clone().broadcast(dims)?, x.clone()])?;
        arrange::join::pad(x, dims, region, &background)
    }

    fn descend(
        descent: &Descent,
        weight: &mut Array<Self>,
        gradient: &Array<Self>,
        state: &mut [Array<Self>],
    ) -> Result<()> {
        descent::descend(descent, weight, gradient, state)
    }

    fn fused_op(op: FusedOp, inputs: &[&Array<Self>]) -> Result<Outputs<Self>> {
        fused::run(op, inputs)
    }
}
