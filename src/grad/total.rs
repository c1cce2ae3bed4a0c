//! Adding up the contributions to one gradient, each at the cost of its own size.

use crate::backend::{Array, Backend, Lookup, ReduceOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Layout, View};

/// About how many elements take as much memory as a [`Part`] that holds none.
const PART_OVERHEAD: usize = 128;

/// A contribution to a region of a gradient, or to the positions in that region that a lookup gives.
struct Part<B: Backend> {
    region: Layout,
    lookup: Option<Lookup<B>>,
    values: Array<B>,
}

/// The gradient of one result so far. It is in the result's working dtype, since a half-precision total would stall.
pub struct Total<B: Backend> {
    dtype: DType,
    dims: Dims,
    dense: Option<Array<B>>,
    /// Parts wait for a dense contribution to be added to, until they are as large as one. In a loop of writes, each
    /// version of the tensor so takes over the gradient of the next, and none needs zeros of its own.
    waiting: Vec<Part<B>>,
    waiting_len: usize,
}

impl<B: Backend> Total<B> {
    pub fn new(dtype: DType, dims: &[usize]) -> Self {
        let (dtype, dims) = (dtype.working(), Dims::from_slice(dims));
        Self { dtype, dims, dense: None, waiting: Vec::new(), waiting_len: 0 }
    }

    fn len(&self) -> usize {
        self.dims.iter().product()
    }

    /// Adds a gradient of the whole result.
    pub fn add(&mut self, values: Array<B>) -> Result<()> {
        let values = values.cast(self.dtype)?;
        self.dense = Some(match self.dense.take() {
            Some(earlier) => earlier.binary(BinaryOp::Add, values)?,
            None => values,
        });
        Ok(())
    }

    /// Adds a gradient of a view. Along an axis that the view repeats, the values may have been summed already.
    pub fn add_to_region(&mut self, region: &Layout, mut values: Array<B>) -> Result<()> {
        let repeated = region.repeated_axes();
        if repeated.len_in(values.dims()) > 1 {
            values = values.reduce(ReduceOp::Sum, repeated)?;
        }
        let region = first_along(region, repeated);
        if region.len() != self.len() {
            return self.add_part(Part { region, lookup: None, values });
        }
        if region.is_contiguous() {
            return self.add(values.reshape(&self.dims)?);
        }
        // A view that only reorders the elements is undone by a view.
        let order = region.memory_order();
        let mut sorted = region.view(View::Permute(&order));
        sorted.strides.iter_mut().for_each(|stride| *stride = stride.abs());
        if !sorted.is_contiguous() {
            return self.add_part(Part { region, lookup: None, values });
        }
        let reversed = (0..values.rank()).filter(|&axis| region.strides[axis] < 0);
        self.add(reversed.fold(values, Array::flip).permute(&order).reshape(&self.dims)?)
    }

    /// Adds a gradient of what `gather` read from a view, or else from the whole result.
    pub fn add_at_indices(
        &mut self,
        region: Option<&Layout>,
        lookup: Lookup<B>,
        values: Array<B>,
    ) -> Result<()> {
        let region = region.cloned().unwrap_or_else(|| Layout::row_major(&self.dims, 0));
        let (repeated, Lookup { axis, indices }) = (region.repeated_axes(), lookup);
        if repeated.contains(axis) {
            return self.add_to_region(&region, values.reduce(ReduceOp::Sum, AxisSet::one(axis))?);
        }
        // The lanes that read the same elements become one long lane.
        let (indices, values) = match repeated {
            AxisSet::EMPTY => (indices, values),
            _ => (indices.merge_into(repeated, axis)?, values.merge_into(repeated, axis)?),
        };
        let lookup = Some(Lookup { axis, indices });
        self.add_part(Part { region: first_along(&region, repeated), lookup, values })
    }

    fn add_part(&mut self, part: Part<B>) -> Result<()> {
        self.waiting_len = self.waiting_len.saturating_add(part.values.len()).saturating_add(PART_OVERHEAD);
        self.waiting.push(part);
        if self.dense.is_some() || self.waiting_len >= self.len() { self.settle() } else { Ok(()) }
    }

    /// Adds the waiting parts in place.
    pub fn settle(&mut self) -> Result<()> {
        self.waiting_len = 0;
        for Part { region, lookup, values } in self.waiting.drain(..) {
            let values = values.cast(self.dtype)?;
            let dense = self.dense.take().map_or_else(|| values.zeros(&self.dims), Ok)?;
            self.dense = Some(B::add_at(dense, &region, lookup.as_ref(), &values)?);
        }
        Ok(())
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.dense.is_none() && self.waiting.is_empty()
    }

    /// Takes the gradient of a settled total, unless nothing was added.
    pub fn take(&mut self) -> Option<Array<B>> {
        self.dense.take()
    }
}

fn first_along(region: &Layout, axes: AxisSet) -> Layout {
    Layout { dims: axes.collapse(&region.dims), ..region.clone() }
}
