//! Layouts of the small static shapes, whose lengths are constants.
//!
//! An optimised build inlines these functions, and so folds their arithmetic and unrolls their loops. A debug build
//! shares one copy among all shapes.

use super::{AxisSet, Span};

/// The most elements of a fixed tensor.
pub const FIXED_LEN: usize = 256;

/// The highest rank of a static shape.
pub const FIXED_RANK: usize = 6;

/// A [`Layout`](super::Layout) without its lengths. The strides past its rank mean nothing.
#[derive(Clone, Copy)]
pub struct FixedLayout {
    pub strides: [isize; FIXED_RANK],
    pub offset: usize,
}

impl FixedLayout {
    /// Every index gives the first element.
    const REPEATED: Self = Self { strides: [0; FIXED_RANK], offset: 0 };

    /// Constants are evaluated for shapes that are not fixed too, so this wraps and never panics.
    #[inline]
    pub const fn row_major(dims: &[usize]) -> Self {
        let (mut layout, mut axis, mut step) = (Self::REPEATED, dims.len(), 1isize);
        while axis > 0 {
            axis -= 1;
            layout.strides[axis] = step;
            step = step.wrapping_mul(dims[axis] as isize);
        }
        layout
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(strides: &[isize], offset: usize) -> Self {
        let mut layout = Self { offset, ..Self::REPEATED };
        layout.strides[..strides.len()].copy_from_slice(strides);
        layout
    }

    /// A layout with this offset, and the stride that `stride` gives for each axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_strides(&self, stride: impl Fn(usize) -> isize) -> Self {
        Self {
            strides: [stride(0), stride(1), stride(2), stride(3), stride(4), stride(5)],
            offset: self.offset,
        }
    }

    /// Axis `k` of the result is axis `order[k]` of the source.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn permute(&self, order: &[usize]) -> Self {
        self.with_strides(|axis| if axis < order.len() { self.strides[order[axis]] } else { 0 })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn swap_axes(&self, a: usize, b: usize) -> Self {
        let mut swapped = *self;
        (swapped.strides[a], swapped.strides[b]) = (self.strides[b], self.strides[a]);
        swapped
    }

    /// Drops an axis, at its first position.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn squeeze(&self, dropped: usize) -> Self {
        self.with_strides(|axis| self.strides[(axis + usize::from(axis >= dropped)) % FIXED_RANK])
    }

    /// Inserts an axis of length 1.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn unsqueeze(&self, new: usize) -> Self {
        self.with_strides(|axis| if axis == new { 0 } else { self.strides[axis - usize::from(axis > new)] })
    }

    /// Starts an axis at `start`, and takes every `step`th position from there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slice_axis(&self, axis: usize, start: usize, step: isize) -> Self {
        let (mut part, stride) = (*self, self.strides[axis]);
        part.offset = self.offset.wrapping_add_signed(stride.wrapping_mul(start as isize));
        part.strides[axis] = stride.wrapping_mul(step);
        part
    }

    /// Takes a span of each axis, and leaves out the `dropped` axes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slice(&self, spans: &[Span], dropped: AxisSet) -> Self {
        let (mut part, mut rank) = (Self { offset: self.offset, ..Self::REPEATED }, 0);
        for (axis, span) in spans.iter().enumerate() {
            let stride = self.strides[axis];
            part.offset = part.offset.wrapping_add_signed(stride.wrapping_mul(span.start as isize));
            part.strides[rank] = if span.len > 1 { stride.wrapping_mul(span.step) } else { 0 };
            rank += usize::from(!dropped.contains(axis));
        }
        part
    }

    /// Replaces the last two of `rank` axes with their main diagonal.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn diagonal(&self, rank: usize) -> Self {
        let mut diagonal = *self;
        diagonal.strides[rank - 2] = self.strides[rank - 2].wrapping_add(self.strides[rank - 1]);
        diagonal
    }

    /// Adds leading axes to the shape `dims`, up to `rank`, and stretches its axes of length 1.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn broadcast(&self, dims: &[usize], rank: usize) -> Self {
        self.with_strides(|axis| {
            let own = (axis + dims.len()).wrapping_sub(rank);
            if own < dims.len() && dims[own] != 1 { self.strides[own] } else { 0 }
        })
    }

    /// The position of the `plane`th matrix, whose leading axes have the lengths `batch`.
    #[inline]
    fn plane_start(&self, batch: &[usize], mut plane: usize) -> usize {
        let (mut start, mut axis) = (self.offset, batch.len());
        while axis > 0 {
            axis -= 1;
            start = start.wrapping_add_signed((plane % batch[axis]) as isize * self.strides[axis]);
            plane /= batch[axis];
        }
        start
    }

    /// Calls `visit` for each index of the shape `dims`, in row-major order, with its position in each layout.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn walk(dims: &[usize], a: &Self, b: &Self, mut visit: impl FnMut(usize, usize)) {
        let step = |axis: usize| (a.strides[axis], b.strides[axis]);
        let (batch, rows, columns, down, across) = match *dims {
            [] => (dims, 1, 1, (0, 0), (0, 0)),
            [len] => (&[][..], 1, len, (0, 0), step(0)),
            [ref batch @ .., rows, columns] => {
                (batch, rows, columns, step(batch.len()), step(batch.len() + 1))
            }
        };
        // The other axes of an empty shape may be of any length.
        let planes = if rows == 0 || columns == 0 { 0 } else { len_in(batch, u64::MAX) };
        for plane in 0..planes {
            let mut first = match batch {
                [] => (a.offset, b.offset),
                _ => (a.plane_start(batch, plane), b.plane_start(batch, plane)),
            };
            for _ in 0..rows {
                let mut at = first;
                for _ in 0..columns {
                    visit(at.0, at.1);
                    at = (at.0.wrapping_add_signed(across.0), at.1.wrapping_add_signed(across.1));
                }
                first = (first.0.wrapping_add_signed(down.0), first.1.wrapping_add_signed(down.1));
            }
        }
    }
}

/// Copies the elements of the shape `dims` from one layout to another.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn copy<T: Clone>(dims: &[usize], source: &[T], from: &FixedLayout, target: &mut [T], to: &FixedLayout) {
    FixedLayout::walk(
        dims,
        from,
        to,
        #[inline(always)]
        |from, to| target[to] = source[from].clone(),
    );
}

/// The product of the lengths of the axes that have a bit in `axes`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn len_in(dims: &[usize], axes: u64) -> usize {
    let len = |axis: usize| if axis < dims.len() && axes >> axis & 1 == 1 { dims[axis] } else { 1 };
    len(0) * len(1) * len(2) * len(3) * len(4) * len(5)
}

/// A row-major shape as three axes: those before some adjacent axes, those axes, and those after them.
#[derive(Clone, Copy)]
pub struct Slabs {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

impl Slabs {
    /// If the axes are not adjacent, `outer` has all the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(dims: &[usize], axes: AxisSet) -> Self {
        let (bits, is_adjacent) = (axes.bits(), axes.is_adjacent());
        let after = if is_adjacent { u64::MAX << (u64::BITS - bits.leading_zeros()) } else { 0 };
        Self { outer: len_in(dims, !bits & !after), len: len_in(dims, bits), inner: len_in(dims, after) }
    }
}

/// Runs `fill`, and lets the optimiser know that nothing else which it reads lies in `results`. Without that, an
/// unrolled loop is not vectorised.
#[inline(always)]
pub(crate) fn exclusively<T, F: FnOnce(&mut [T])>(results: &mut [T], fill: F) {
    #[inline(always)]
    fn call<T, F: FnOnce(&mut [T])>(results: &mut [T], fill: F) {
        fill(results);
    }
    // Only LLVM inlines a call through a pointer, and only it keeps what a `&mut` parameter says about aliasing.
    (call::<T, F> as fn(&mut [T], F))(results, fill);
}
