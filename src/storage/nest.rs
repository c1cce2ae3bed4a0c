//! Loop nests: the axes of up to `N` operands, walked together.

use std::ops::Range;

use smallvec::SmallVec;

use super::Layout;

/// The most that a primitive takes. Only a fused expression has more.
pub(crate) const MAX_OPERANDS: usize = 3;

/// A position in each operand's buffer. Those of absent operands stay zero.
pub(crate) type Position<const N: usize = MAX_OPERANDS> = [usize; N];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis<const N: usize = MAX_OPERANDS> {
    pub(crate) len: usize,
    pub(crate) strides: [isize; N],
}

pub(crate) type Axes<const N: usize = MAX_OPERANDS> = SmallVec<[Axis<N>; 6]>;

impl Axis {
    /// An axis of one operand.
    #[inline]
    pub(crate) fn along(len: usize, stride: isize) -> Self {
        Self { len, strides: [stride, 0, 0] }
    }
}

impl<const N: usize> Axis<N> {
    pub(crate) const UNIT: Self = Self { len: 1, strides: [1; N] };

    /// The position `steps` along this axis from `at`.
    #[inline(always)]
    pub(crate) fn advance(&self, mut at: Position<N>, steps: usize) -> Position<N> {
        // A counted loop, because iterators are slow in a debug build.
        let mut k = 0;
        while k < N {
            at[k] = at[k].wrapping_add_signed(self.strides[k].wrapping_mul(steps as isize));
            k += 1;
        }
        at
    }

    #[inline]
    pub(crate) fn with_len(self, len: usize) -> Self {
        Self { len, ..self }
    }
}

/// Axes in row-major order, from `origin`. None is empty.
#[derive(Clone, Debug)]
pub(crate) struct Nest<const N: usize = MAX_OPERANDS> {
    pub(crate) axes: Axes<N>,
    pub(crate) origin: Position<N>,
}

impl Nest {
    /// The chosen `axes` of layouts that agree on their lengths.
    pub(crate) fn new(layouts: &[&Layout], axes: impl IntoIterator<Item = usize>) -> Self {
        Self::of(layouts, axes)
    }

    /// The nest of one of the operands.
    pub(crate) fn only(&self, operand: usize) -> Self {
        let mut nest = Self { axes: Axes::new(), origin: [self.origin[operand], 0, 0] };
        self.axes.iter().for_each(|axis| nest.push(Axis::along(axis.len, axis.strides[operand])));
        nest
    }
}

impl<const N: usize> Nest<N> {
    /// As [`Nest::new`], for any number of layouts.
    pub(crate) fn of(layouts: &[&Layout], axes: impl IntoIterator<Item = usize>) -> Self {
        let origin = std::array::from_fn(|k| layouts.get(k).map_or(0, |layout| layout.offset));
        let mut nest = Self { axes: Axes::new(), origin };
        for axis in axes {
            let strides = std::array::from_fn(|k| layouts.get(k).map_or(0, |layout| layout.strides[axis]));
            nest.push(Axis { len: layouts[0].dims[axis], strides });
        }
        nest
    }

    /// Adds an inner axis. It is dropped if its length is 1, and merged if it continues the last.
    #[inline]
    pub(crate) fn push(&mut self, axis: Axis<N>) {
        let span = axis.strides.map(|stride| stride.wrapping_mul(axis.len as isize));
        match self.axes.last_mut() {
            _ if axis.len == 1 => {}
            Some(outer) if outer.strides == span => *outer = axis.with_len(outer.len * axis.len),
            _ => self.axes.push(axis),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        volume(&self.axes)
    }

    /// The positions of a range of the elements, counted in row-major order.
    #[inline]
    pub(crate) fn positions(&self, range: Range<usize>) -> Positions<'_, N> {
        Positions::new(&self.axes, self.origin, range)
    }
}

#[inline]
pub(crate) fn volume<const N: usize>(axes: &[Axis<N>]) -> usize {
    axes.iter().map(|axis| axis.len).product()
}

/// Whether an operand's elements lie side by side along `axes`.
#[inline]
pub(crate) fn is_contiguous<const N: usize>(axes: &[Axis<N>], operand: usize) -> bool {
    let mut step = 1;
    axes.iter().rev().all(|axis| {
        let continues = axis.len == 1 || axis.strides[operand] == step as isize;
        step *= axis.len;
        continues
    })
}

/// Covers a range of the elements, in order, with as few boxes as it takes.
pub(crate) fn for_each_box<const N: usize>(
    axes: &[Axis<N>],
    origin: Position<N>,
    range: Range<usize>,
    visit: &mut dyn FnMut(&[Axis<N>], Position<N>),
) {
    if range.len() == volume(axes) {
        return visit(axes, origin);
    }
    let Some((outer, inner)) = axes.split_first() else { return };
    let size = volume(inner);
    let mut next = range.start;
    while next < range.end {
        let (index, skipped) = (next / size, next % size);
        let (at, whole) = (outer.advance(origin, index), (range.end - next) / size);
        if skipped == 0 && whole > 1 {
            let mut slab = Axes::from_slice(axes);
            slab[0].len = whole;
            visit(&slab, at);
            next += whole * size;
        } else {
            let len = (size - skipped).min(range.end - next);
            for_each_box(inner, at, skipped..skipped + len, visit);
            next += len;
        }
    }
}

/// Steps along the innermost axis, and works the position out afresh at each of its ends.
pub(crate) struct Positions<'a, const N: usize = MAX_OPERANDS> {
    axes: &'a [Axis<N>],
    origin: Position<N>,
    range: Range<usize>,
    inner: Axis<N>,
    at: Position<N>,
    /// The steps left before the innermost axis ends.
    run: usize,
}

impl<'a, const N: usize> Positions<'a, N> {
    #[inline]
    pub(crate) fn new(axes: &'a [Axis<N>], origin: Position<N>, range: Range<usize>) -> Self {
        let inner = axes.last().copied().unwrap_or(Axis::UNIT);
        Self { axes, origin, run: if range.start == 0 { inner.len } else { 0 }, range, inner, at: origin }
    }

    #[inline]
    pub(crate) fn all(axes: &'a [Axis<N>], origin: Position<N>) -> Self {
        Self::new(axes, origin, 0..volume(axes))
    }

    fn seek(&mut self, mut index: usize) {
        (self.at, self.run) = (self.origin, self.inner.len - index % self.inner.len);
        for axis in self.axes.iter().rev() {
            self.at = axis.advance(self.at, index % axis.len);
            index /= axis.len;
        }
    }
}

impl<const N: usize> Iterator for Positions<'_, N> {
    type Item = Position<N>;

    #[inline]
    fn next(&mut self) -> Option<Position<N>> {
        let index = self.range.next()?;
        if self.run == 0 {
            self.seek(index);
        }
        self.run -= 1;
        let next = self.inner.advance(self.at, 1);
        Some(std::mem::replace(&mut self.at, next))
    }
}
