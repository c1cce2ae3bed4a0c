//! The `matmul` primitive: the choice of kernel for a batch of products.

mod batch;
mod complex;
pub(crate) mod fixed;
mod floats;
mod half_weights;
mod integers;
mod row_dots;
mod share;
mod small;
mod tile;
mod tiny;

use std::borrow::Cow;

use self::batch::Batch;
pub(in crate::cpu) use self::integers::sum_bound;
use super::matrix::Matrix;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::Dims;

/// The elements of a matrix that costs less to multiply than to prepare.
const SMALL: usize = 256;

/// Beyond what the primitive promises, one operand may be in half precision beside an `f32` or `f64` one.
pub(crate) fn matmul(a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let (dtype, last) = (if a.dtype.is_half() { b.dtype } else { a.dtype }, a.rank() - 1);
    let mut dims = Dims::from_slice(a.dims());
    dims[last] = b.dims()[last];
    if a.len() == 0 || b.len() == 0 {
        return a.zeros(&[])?.cast(dtype)?.broadcast(&dims)?.contiguous();
    }
    if (a.dtype.is_half() || b.dtype.is_half()) && is_small(a) && is_small(b) {
        // A batch of small matrices is widened once, which is cheaper than widening each.
        let widen = |x: &Array<Cpu>| x.distinct().cast(dtype.working())?.broadcast(x.dims());
        return matmul(&widen(a)?, &widen(b)?)?.cast(dtype);
    }
    let a = &dense_if_small(a)?;
    let b = &if is_small(a) { dense_if_small(b)? } else { Cow::Borrowed(b) };
    let batch = Batch::new(a, b);
    let is_tiny = a.dtype == b.dtype && !dtype.is_half() && tiny::takes(batch.b);
    Array::build(dtype, &dims, |output| match dtype {
        _ if dtype.is_integer() && integers::fits_floats(a, b)? => floats::multiply(&batch, output),
        _ if !dtype.is_float() && !dtype.is_complex() => batch.map(integers::product, output),
        _ if is_tiny => tiny::products(&batch, output),
        _ if half_weights::takes(&batch) => half_weights::products(&batch, output),
        _ if row_dots::takes(&batch) => row_dots::products(&batch, output),
        _ if small::takes(&batch) => small::products(&batch, output),
        DType::C64 => complex::multiply::<f32>(&batch, output),
        DType::C128 => complex::multiply::<f64>(&batch, output),
        _ => floats::multiply(&batch, output),
    })
}

fn is_small(x: &Array<Cpu>) -> bool {
    x.dims().iter().rev().take(2).product::<usize>() <= SMALL
}

/// A batch of small matrices is rearranged once, which is cheaper than rearranging each.
fn dense_if_small(x: &Array<Cpu>) -> Result<Cow<'_, Array<Cpu>>> {
    Ok(if Matrix::last_axes(x).column_stride != 1 && x.dims()[x.rank() - 1] > 1 && is_small(x) {
        Cow::Owned(x.distinct().contiguous()?.broadcast(x.dims())?)
    } else {
        Cow::Borrowed(x)
    })
}
