//! An operand as a stack of images whose rows are contiguous, with any channels that lie innermost.

use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::{Dims, Layout, Output};

pub(super) struct Planes {
    /// Its axes are those that count the planes, then the rows, the pixels and the channels.
    pub(super) x: Array<Cpu>,
    /// Where those axes were.
    order: Dims,
    rows_axis: usize,
    pub(super) count: usize,
    pub(super) rows: usize,
    pub(super) pixels: usize,
    pub(super) channels: usize,
}

impl Planes {
    /// The rows and the pixels are along `axis` and the next. Copies `x` only to convert it or to join up its rows.
    pub(super) fn new(x: &Array<Cpu>, axis: usize, dtype: DType) -> Result<Self> {
        let step = |axis: usize| x.layout.strides[axis].unsigned_abs();
        let narrowest = [axis, axis + 1].into_iter().filter(|&axis| x.dims()[axis] > 1).map(step).min();
        let is_inner = |other: &usize| match narrowest {
            _ if *other >= axis => *other > axis + 1,
            Some(narrowest) => x.dims()[*other] > 1 && (1..narrowest).contains(&step(*other)),
            None => false,
        };
        let mut order: Dims = (0..axis).filter(|other| !is_inner(other)).collect();
        let rows_axis = order.len();
        order
            .extend([axis, axis + 1].into_iter().chain(x.layout.memory_order().into_iter().filter(is_inner)));

        let x = x.clone().permute(&order).cast(dtype)?;
        let has_whole_rows =
            Layout::are_contiguous(&x.dims()[rows_axis + 1..], &x.layout.strides[rows_axis + 1..]);
        let x = if has_whole_rows { x } else { x.contiguous()? };
        let (count, channels) =
            (x.dims()[..rows_axis].iter().product(), x.dims()[rows_axis + 2..].iter().product());
        let (rows, pixels) = (x.dims()[rows_axis], x.dims()[rows_axis + 1]);
        Ok(Self { x, order, rows_axis, count, rows, pixels, channels })
    }

    /// Where a plane starts in the buffer.
    pub(super) fn plane_start(&self, mut plane: usize) -> usize {
        let Layout { dims, strides, offset } = &self.x.layout;
        let mut start = *offset;
        for (&len, &stride) in dims.iter().zip(strides).take(self.rows_axis).rev() {
            start = start.wrapping_add_signed((plane % len) as isize * stride);
            plane /= len;
        }
        start
    }

    pub(super) fn row_stride(&self) -> isize {
        self.x.layout.strides[self.rows_axis]
    }

    /// Has `fill` write planes of another size, and gives them the operand's order of axes.
    pub(super) fn build(
        &self,
        dtype: DType,
        size: [usize; 2],
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<Array<Cpu>> {
        let mut dims = self.x.layout.dims.clone();
        dims[self.rows_axis..][..2].copy_from_slice(&size);
        Ok(Array::build(dtype, &dims, fill)?.unpermute(&self.order))
    }
}
