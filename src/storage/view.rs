//! The changes of layout that move no element.

use smallvec::{SmallVec, smallvec};

use super::{Dims, Layout, Strides};

/// `len` positions along an axis, from `start`, `step` apart. A negative step walks backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub len: usize,
    pub step: isize,
}

impl Span {
    #[inline]
    pub const fn new(start: usize, len: usize) -> Self {
        Self { start, len, step: 1 }
    }

    /// A span for each axis of `dims`: `self` at `axis`, and all of every other.
    pub fn along(self, axis: usize, dims: &[usize]) -> SmallVec<[Self; 6]> {
        dims.iter().enumerate().map(|(k, &len)| if k == axis { self } else { Self::new(0, len) }).collect()
    }
}

/// A change of layout. The caller has checked that it suits the layout that it is applied to.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// The same elements in row-major order. [`Layout::reshaped_strides`] must have found a way.
    Reshape(&'a [usize]),
    /// Axis `k` of the result is axis `order[k]` of the source.
    Permute(&'a [usize]),
    /// One span for each axis.
    Slice(&'a [Span]),
    /// Adds leading axes, and stretches axes of length 1.
    Broadcast(&'a [usize]),
    /// `axis` counts the windows, `step` apart, and a new last axis runs along each.
    Windows { axis: usize, size: usize, step: usize },
    /// Of a contiguous source: the elements at the positions, counted in row-major order, that a layout gives.
    Region(&'a Layout),
}

impl Layout {
    pub fn view(&self, view: View<'_>) -> Self {
        let mut offset = self.offset;
        let (dims, strides): (Dims, Strides) = match view {
            View::Reshape(dims) => (
                Dims::from_slice(dims),
                self.reshaped_strides(dims).expect("the caller copies first if need be"),
            ),
            View::Permute(order) => order.iter().map(|&axis| (self.dims[axis], self.strides[axis])).unzip(),
            View::Slice(spans) => (spans.iter().zip(&self.strides))
                .map(|(span, &stride)| {
                    offset = offset.wrapping_add_signed(stride.wrapping_mul(span.start as isize));
                    (span.len, if span.len > 1 { stride.wrapping_mul(span.step) } else { 0 })
                })
                .unzip(),
            View::Broadcast(dims) => {
                let mut strides: Strides = smallvec![0; dims.len() - self.dims.len()];
                let own = self.dims.iter().zip(&self.strides);
                strides.extend(own.map(|(&len, &stride)| if len == 1 { 0 } else { stride }));
                (Dims::from_slice(dims), strides)
            }
            View::Region(region) => {
                offset += region.offset;
                (region.dims.clone(), region.strides.clone())
            }
            View::Windows { axis, size, step } => {
                let (mut dims, mut strides) = (self.dims.clone(), self.strides.clone());
                dims.push(size);
                strides.push(strides[axis]);
                dims[axis] = (dims[axis] - size) / step + 1;
                strides[axis] = if dims[axis] > 1 { strides[axis].wrapping_mul(step as isize) } else { 0 };
                (dims, strides)
            }
        };
        if dims.contains(&0) { Self::row_major(&dims, 0) } else { Self { dims, strides, offset } }
    }

    /// The strides that give these elements the shape `dims`, of the same count, if any do.
    pub fn reshaped_strides(&self, dims: &[usize]) -> Option<Strides> {
        if self.is_contiguous() {
            return Some(Self::row_major(dims, 0).strides);
        }
        // From the innermost axis out, new axes use up a run of evenly spaced elements. The run grows by
        // the next old axis when a new one needs more, which works only if that axis continues it.
        let mut old = self.dims.iter().zip(&self.strides).rev().filter(|&(&len, _)| len != 1);
        let (mut run, mut step) = (1, 0);
        let mut strides: Strides = smallvec![0; dims.len()];
        for (stride, &len) in strides.iter_mut().zip(dims).rev() {
            while run % len != 0 {
                let (&old_len, &old_stride) = old.next()?;
                if run == 1 {
                    step = old_stride;
                } else if old_stride != step.wrapping_mul(run as isize) {
                    return None;
                }
                run *= old_len;
            }
            *stride = if len == 1 { 0 } else { step };
            step = step.wrapping_mul(len as isize);
            run /= len;
        }
        Some(strides)
    }
}
