//! The two orders in which the kernels take images: channels first, and channels last.

use crate::backend::{Array, Cpu};
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::storage::Output;

/// Images as `[count, depth, height, width, inner]`. With channels last, a plane is an image and `inner` its channels. Otherwise
/// a plane is one channel, and `inner` is 1.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    pub count: usize,
    pub inner: usize,
}

impl Planes {
    /// The order that is nearest to that of `x` in memory.
    pub fn of(x: &Array<Cpu>) -> Self {
        let (dims, step) = (x.dims(), |axis: usize| x.layout.strides[axis].unsigned_abs());
        let is_last = step(1) != 0 && (2..5).all(|axis| dims[axis] == 1 || step(1) < step(axis));
        let inner = if is_last { dims[1].max(1) } else { 1 };
        Self { count: dims[0] * dims[1] / inner, inner }
    }

    fn order(self) -> [usize; 5] {
        if self.inner > 1 { [0, 2, 3, 4, 1] } else { [0, 1, 2, 3, 4] }
    }

    pub fn reader(self, x: &Array<Cpu>) -> Reader<'_> {
        Reader::new(x, self.order())
    }

    /// An array of `dims`, whose elements `fill` writes in this order.
    pub fn build(
        self,
        dtype: DType,
        dims: [usize; 5],
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<Array<Cpu>> {
        Ok(Array::build(dtype, &self.order().map(|axis| dims[axis]), fill)?.unpermute(&self.order()))
    }

    /// `x` in this order, contiguous and in `dtype`.
    pub fn packed(self, x: &Array<Cpu>, dtype: DType) -> Result<Array<Cpu>> {
        x.clone().permute(&self.order()).cast(dtype)?.contiguous()
    }
}

/// Lengthens a scratch buffer if it must, and returns its first `len` elements.
pub(super) fn scratch<T: Element>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}

/// Copies `len` elements from `first` on into a scratch buffer, as `T`.
pub(super) fn copy<'a, T: Element>(
    reader: &Reader<'_>,
    first: usize,
    len: usize,
    buffer: &'a mut Vec<T>,
) -> &'a mut [T] {
    let slots = scratch(buffer, len);
    if len > 0 {
        Output::overwrite(slots, |output| reader.append(first..first + len, output));
    }
    slots
}

/// As [`copy`], but borrows the elements where it can.
pub(super) fn read<'a, T: Element>(
    reader: &Reader<'a>,
    first: usize,
    len: usize,
    buffer: &'a mut Vec<T>,
) -> &'a [T] {
    match (len > 0).then(|| reader.borrow(first..first + len, T::DTYPE)).flatten() {
        Some(values) => values.get(),
        None => copy(reader, first, len, buffer),
    }
}
