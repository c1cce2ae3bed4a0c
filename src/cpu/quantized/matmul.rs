//! The primitive `packed_matmul`: the choice between integer dot products and dequantising a few rows at a time.

use super::dequantize::dequantize;
use crate::backend::quantized::Blocks;
use crate::backend::{Array, Cpu, Packed, PackedProduct, Primitives};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;

/// About so many elements are dequantised at a time, which the cache holds.
const STRIP: usize = 1 << 18;

/// With fewer rows in a strip, adding up the products of the strips would take much of the time.
const FEWEST_ROWS: usize = 128;

pub(crate) fn matmul(x: &Array<Cpu>, weight: &Packed, product: PackedProduct) -> Result<Array<Cpu>> {
    let (rows, columns, is_adjoint) = (weight.dims[0], weight.dims[1], product == PackedProduct::Adjoint);
    if x.len() == 0 || weight.data.len() == 0 {
        return x.zeros(&[x.dims()[0], if is_adjoint { columns } else { rows }])?.contiguous();
    }
    if weight.format.is_plain() {
        let weight = weight.data.clone();
        return x.clone().times_weight(&if is_adjoint { weight } else { weight.transpose() });
    }
    let wide = x.clone().cast(x.dtype.working())?;
    if product == PackedProduct::Quick && wide.dtype == DType::F32 {
        let blocks =
            Blocks { format: weight.format, rows, columns, bytes: weight.data.clone().contiguous()? };
        return super::product::product(&wide, &blocks)?.cast(x.dtype);
    }
    let height = (STRIP / columns).max(FEWEST_ROWS);
    let mut parts = (0..rows).step_by(height).map(|first| {
        let count = height.min(rows - first);
        let strip = dequantize(&weight.rows(first, count))?;
        if is_adjoint {
            wide.clone().narrow(1, first, count).times_weight(&strip)
        } else {
            wide.clone().times_weight(&strip.transpose())
        }
    });
    let y = if is_adjoint {
        let first = parts.next().expect("the weight has rows")?;
        parts.try_fold(first, |total, part| total.binary(BinaryOp::Add, part?))
    } else {
        Cpu::concat(&parts.collect::<Result<Vec<_>>>()?, 1)
    };
    y?.cast(x.dtype)
}
