//! Where each element of a tensor lies in its buffer.

use smallvec::{SmallVec, smallvec};

use crate::error::{Error, Result, ensure, error};

/// The highest rank of a tensor. Composed ops may pass through layouts of up to twice this.
pub const MAX_RANK: usize = 32;

/// With five axes in place, an array fits 128 bytes, and moves without a call to `memcpy`.
pub type Dims = SmallVec<[usize; 5]>;
pub type Strides = SmallVec<[isize; 5]>;

/// Element `index` lies at `offset + sum(index[k] * strides[k])`.
///
/// Every layout's `dims` have passed [`count`], and all of its elements lie inside its buffer. An empty
/// layout has offset 0. The stride of an axis of length 1 means nothing.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    pub dims: Dims,
    pub strides: Strides,
    pub offset: usize,
}

/// The number of elements of a shape. The lengths other than zero must multiply within `isize`, so that no
/// stride and no partial product overflows, even in an empty tensor.
#[inline]
pub fn count(dims: &[usize]) -> Result<usize> {
    #[cold]
    fn overflow(dims: &[usize]) -> Error {
        error!(Memory, "the element count of shape {dims:?} overflows")
    }
    let (mut span, mut is_empty) = (1usize, false);
    for &len in dims {
        (span, is_empty) = (span.saturating_mul(len.max(1)), is_empty | (len == 0));
    }
    if span > isize::MAX as usize { Err(overflow(dims)) } else { Ok(if is_empty { 0 } else { span }) }
}

/// The values of a few axes. A fixed number of moves is quicker than a call to `memcpy`.
#[inline]
fn per_axis<X: Copy + Default>(values: &[X]) -> SmallVec<[X; 5]> {
    if values.len() > 5 {
        return SmallVec::from_slice(values);
    }
    let at = |axis: usize| values.get(axis).copied().unwrap_or_default();
    SmallVec::from_buf_and_len([at(0), at(1), at(2), at(3), at(4)], values.len())
}

/// The index of the element at a row-major `position` in a shape that is not empty.
pub fn index_at(mut position: usize, dims: &[usize]) -> Dims {
    let mut index = Dims::from_slice(dims);
    for at in index.iter_mut().rev() {
        (position, *at) = (position / *at, position % *at);
    }
    index
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(&self.dims, &self.strides, self.offset)
    }
}

impl Layout {
    #[inline]
    pub fn new(dims: &[usize], strides: &[isize], offset: usize) -> Self {
        Self { dims: per_axis(dims), strides: per_axis(strides), offset }
    }

    /// The row-major layout of a shape that has passed [`count`].
    pub fn row_major(dims: &[usize], offset: usize) -> Self {
        let mut strides: Strides = match dims.len() {
            rank @ ..=5 => SmallVec::from_buf_and_len([0; 5], rank),
            rank => smallvec![0; rank],
        };
        let mut step = 1;
        for (stride, &len) in strides.iter_mut().zip(dims).rev() {
            *stride = step as isize;
            step *= len.max(1);
        }
        Self { dims: per_axis(dims), strides, offset: if dims.contains(&0) { 0 } else { offset } }
    }

    /// The one way in for a shape from outside: checks it against the `len` elements that came with it.
    pub fn checked(dims: &[usize], len: usize) -> Result<Self> {
        Self::check_rank(dims.len())?;
        let wanted = count(dims)?;
        let (noun, verb) =
            (if wanted == 1 { "element" } else { "elements" }, if len == 1 { "was" } else { "were" });
        ensure!(wanted == len, Shape, "shape {dims:?} holds {wanted} {noun}, but {len} {verb} given");
        Ok(Self::row_major(dims, 0))
    }

    #[inline]
    pub fn check_rank(rank: usize) -> Result<()> {
        ensure!(rank <= MAX_RANK, Shape, "rank {rank} is above the limit of {MAX_RANK}");
        Ok(())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.dims.iter().product()
    }

    /// Whether the elements lie side by side in row-major order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        Self::are_contiguous(&self.dims, &self.strides)
    }

    #[inline]
    pub fn are_contiguous(dims: &[usize], strides: &[isize]) -> bool {
        let mut step = 1;
        for (&len, &stride) in dims.iter().zip(strides).rev() {
            if stride != step as isize && len != 1 {
                return dims.contains(&0);
            }
            step *= len;
        }
        true
    }

    /// The part of the buffer that holds the elements, if they are contiguous.
    #[inline]
    pub fn contiguous_range(&self) -> Option<std::ops::Range<usize>> {
        self.is_contiguous().then(|| self.offset..self.offset + self.len())
    }

    /// The axes that are broadcast.
    pub fn repeated_axes(&self) -> AxisSet {
        (0..self.dims.len()).filter(|&axis| self.strides[axis] == 0 && self.dims[axis] > 1).collect()
    }

    /// The axes from the widest stride to the narrowest.
    pub fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.dims.len()).collect();
        order.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis].unsigned_abs()));
        order
    }

    /// The position of each element, in row-major order.
    pub fn offsets(&self) -> Offsets {
        let mut outer = self.clone();
        let (row_len, step) = outer.dims.pop().zip(outer.strides.pop()).unwrap_or((1, 0));
        let index = smallvec![0; outer.dims.len()];
        Offsets {
            outer,
            index,
            row_len,
            step,
            next: self.offset,
            left_in_row: row_len,
            remaining: self.len(),
        }
    }
}

/// An odometer over a layout. `outer` has all its axes but the last, and starts at the row at `index`.
#[derive(Clone, Debug)]
pub struct Offsets {
    outer: Layout,
    index: Dims,
    row_len: usize,
    step: isize,
    next: usize,
    left_in_row: usize,
    remaining: usize,
}

/// Moves `outer` and `index` on by one row, and returns its position.
fn next_row(Layout { dims, strides, offset }: &mut Layout, index: &mut [usize]) -> usize {
    for ((index, &len), &stride) in index.iter_mut().zip(&*dims).zip(&*strides).rev() {
        if *index + 1 < len {
            *index += 1;
            *offset = offset.wrapping_add_signed(stride);
            break;
        }
        *offset = offset.wrapping_add_signed(-stride * *index as isize);
        *index = 0;
    }
    *offset
}

impl Iterator for Offsets {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.remaining = self.remaining.checked_sub(1)?;
        if self.left_in_row == 0 {
            (self.next, self.left_in_row) = (next_row(&mut self.outer, &mut self.index), self.row_len);
        }
        let current = self.next;
        (self.next, self.left_in_row) = (current.wrapping_add_signed(self.step), self.left_in_row - 1);
        Some(current)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Offsets {}

/// A set of axes, by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AxisSet(u64);

impl AxisSet {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub const fn one(axis: usize) -> Self {
        Self(1 << axis)
    }

    #[inline]
    pub fn all(rank: usize) -> Self {
        Self(u64::MAX.unbounded_shr(u64::BITS - rank as u32))
    }

    #[inline]
    pub const fn with(self, axis: usize) -> Self {
        Self(self.0 | 1 << axis)
    }

    #[inline]
    pub const fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// Bit `k` is set if axis `k` is a member.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Whether no other axis lies between two of these.
    #[inline]
    pub const fn is_adjacent(self) -> bool {
        let shifted = self.0.unbounded_shr(self.0.trailing_zeros());
        shifted & shifted.wrapping_add(1) == 0
    }

    /// The members, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..(u64::BITS - self.0.leading_zeros()) as usize).filter(move |&axis| self.contains(axis))
    }

    /// How many elements of a tensor of `dims` each result of a reduction over these axes covers.
    pub fn len_in(self, dims: &[usize]) -> usize {
        self.iter().map(|axis| dims[axis]).product()
    }

    /// `dims` with these axes at length 1.
    pub fn collapse(self, dims: &[usize]) -> Dims {
        dims.iter().enumerate().map(|(axis, &len)| if self.contains(axis) { 1 } else { len }).collect()
    }

    /// `dims` without these axes.
    pub fn remove(self, dims: &[usize]) -> Dims {
        (0..dims.len()).filter(|&axis| !self.contains(axis)).map(|axis| dims[axis]).collect()
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        axes.into_iter().fold(Self::EMPTY, Self::with)
    }
}
