//! Safe writing, front to back, of memory that may be uninitialised.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::{Slice, with_carrier};
use crate::dtype::{DType, Element};
use crate::error::Result;

/// Room for elements of a run-time dtype, which a kernel fills in order through [`Self::writer`].
///
/// It has sole use of `len` slots from `start`, and owns the values in the first `filled`, so a panic or an
/// error frees them. Other code only ever borrows one, under a lifetime that it cannot name, and so cannot
/// swap it for one from elsewhere.
pub struct Output<'a> {
    start: NonNull<u8>,
    len: usize,
    filled: usize,
    dtype: DType,
    /// Whether the other slots hold old values. Those are never strings, so they need no dropping.
    reused: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: this is an exclusive slice, and every `Element` is `Send`.
unsafe impl Send for Output<'_> {}

impl Output<'_> {
    /// Lends slots to `fill`. If this returns `Ok` they all hold values, which the caller owns. If it fails
    /// or unwinds they hold nothing to drop. Panics if `fill` succeeds but leaves a slot empty.
    ///
    /// # Safety
    ///
    /// `start` is aligned and valid for `len` elements of `dtype`, and nothing else uses them meanwhile. If
    /// `reused`, they are initialised.
    #[inline]
    pub(super) unsafe fn lend(
        start: NonNull<u8>,
        len: usize,
        dtype: DType,
        reused: bool,
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        assert!(!reused || dtype != DType::String, "strings are not overwritten in place");
        let mut output = Output { start, len, filled: 0, dtype, reused, borrow: PhantomData };
        fill(&mut output)?;
        output.assert_full();
        std::mem::forget(output);
        Ok(())
    }

    /// Lets `fill` replace all of `elements`, which are not strings.
    #[inline]
    pub fn overwrite<T: Element>(elements: &mut [T], fill: impl FnOnce(&mut Output<'_>)) {
        let (len, start) = (elements.len(), NonNull::from(elements).cast());
        // SAFETY: the slots are those of an exclusive slice of `T`.
        let filled = unsafe { Self::lend(start, len, T::DTYPE, true, infallible(fill)) };
        debug_assert!(filled.is_ok());
    }

    /// Has `fill` append `len` elements to a list that has room for them.
    pub fn extend_vec<T: Element>(
        list: &mut Vec<T>,
        len: usize,
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        let start = NonNull::from(&mut list.spare_capacity_mut()[..len]).cast();
        // SAFETY: the slots are spare ones of an exclusive `Vec<T>`, and hold values once `lend` has succeeded.
        unsafe { Self::lend(start, len, T::DTYPE, false, fill).map(|()| list.set_len(list.len() + len)) }
    }

    #[inline]
    fn assert_full(&self) {
        assert!(self.filled == self.len, "a kernel wrote {} of its {} results", self.filled, self.len);
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// How many slots are still to be filled.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.len - self.filled
    }

    #[inline(always)]
    pub fn next_slot(&self) -> NonNull<u8> {
        // SAFETY: `filled` is at most `len`.
        unsafe { self.start.add(self.filled * self.dtype.element_size()) }
    }

    /// The old values that the next results will replace. Panics if the memory is fresh.
    #[inline]
    pub fn old_values(&self) -> Slice<'_> {
        assert!(self.reused, "fresh memory holds no values");
        // SAFETY: reused slots are initialised, and writing them needs `&mut self`.
        unsafe { Slice::from_raw_parts(self.next_slot(), self.remaining(), self.dtype) }
    }

    /// Writes the next slots as `T`, which has the dtype's carrier. Make it inside the function that loops,
    /// where its position can stay in a register.
    #[inline(always)]
    pub fn writer<T: Element>(&mut self) -> Writer<'_, T> {
        self.dtype.assert_carries::<T>();
        // SAFETY: these are our own empty slots, of `T`'s layout, and `self` stays borrowed. A writer stores
        // only values of `T`, which are valid for any dtype with its carrier.
        let slots =
            unsafe { std::slice::from_raw_parts_mut(self.next_slot().cast().as_ptr(), self.remaining()) };
        Writer { slots, written: 0, reused: self.reused, filled: &mut self.filled }
    }

    /// Appends clones of `elements`.
    pub fn copy_from(&mut self, elements: Slice<'_>) {
        with_carrier!(self.dtype, T => self.writer::<T>().extend_from_slice(elements.get()));
    }

    /// Has `fill` write the next `len` complex numbers as their real and imaginary parts in turn.
    #[inline]
    pub fn fill_parts(&mut self, len: usize, fill: impl FnOnce(&mut Output<'_>)) {
        assert!(self.dtype.is_complex() && len <= self.remaining());
        let part = if self.dtype == DType::C64 { DType::F32 } else { DType::F64 };
        // SAFETY: these are our own empty slots, and `Complex<T>` is laid out as `[T; 2]`.
        if unsafe { Self::lend(self.next_slot(), 2 * len, part, self.reused, infallible(fill)) }.is_ok() {
            self.filled += len;
        }
    }

    /// Has `fill` replace the last `len` values, which are not strings, and which it finds as its output's old ones.
    pub fn revise(&mut self, len: usize, fill: impl FnOnce(&mut Output<'_>) -> Result<()>) -> Result<()> {
        assert!(self.dtype != DType::String);
        let first = self.filled.strict_sub(len);
        // SAFETY: these slots are our own and hold values, which need no drop.
        unsafe { Self::lend(self.start.add(first * self.dtype.element_size()), len, self.dtype, true, fill) }
    }

    /// Cuts the next `len` slots into parts of `part_len`, the last perhaps shorter, which `fill` may write in
    /// any order or on several threads. Panics if it succeeds but leaves a slot empty.
    pub fn split(
        &mut self,
        len: usize,
        part_len: usize,
        fill: &mut dyn FnMut(&mut [Output<'_>]) -> Result<()>,
    ) -> Result<()> {
        assert!(len <= self.remaining(), "more results than room for them");
        let part = |first: usize| Output {
            // SAFETY: `first` is less than `len`, so within our empty slots. The parts do not overlap.
            start: unsafe { self.next_slot().add(first * self.dtype.element_size()) },
            len: part_len.min(len - first),
            filled: 0,
            ..*self
        };
        let mut parts: SmallVec<[Output<'_>; 64]> = SmallVec::new();
        parts.extend((0..len).step_by(part_len).map(part));
        fill(&mut parts)?;
        parts.iter().for_each(Output::assert_full);
        // The values pass from the parts to the whole.
        parts.iter_mut().for_each(|part| part.filled = 0);
        self.filled += len;
        Ok(())
    }
}

impl Drop for Output<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.dtype == DType::String {
            // SAFETY: we own the first `filled` values, and nothing reads them after this.
            unsafe { NonNull::slice_from_raw_parts(self.start.cast::<String>(), self.filled).drop_in_place() }
        }
    }
}

/// Adapts a `fill` that cannot fail.
#[inline]
pub fn infallible(fill: impl FnOnce(&mut Output<'_>)) -> impl FnOnce(&mut Output<'_>) -> Result<()> {
    |output| {
        fill(output);
        Ok(())
    }
}

/// Appends to an [`Output`]. The first `written` slots hold values, which it hands over when it is dropped.
pub struct Writer<'a, T> {
    slots: &'a mut [MaybeUninit<T>],
    written: usize,
    reused: bool,
    filled: &'a mut usize,
}

impl<T: Element> Writer<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.slots[self.written].write(value);
        self.written += 1;
    }

    /// Appends values until they or the room run out. A loop over slices vectorises through this.
    #[inline(always)]
    pub fn extend(&mut self, values: impl Iterator<Item = T>) {
        for (slot, value) in self.slots[self.written..].iter_mut().zip(values) {
            slot.write(value);
            self.written += 1;
        }
    }

    /// Appends `op` of each value. It compiles much faster than [`Self::extend`], but a panic leaks its results.
    #[inline(always)]
    pub fn map<A>(&mut self, values: &[A], mut op: impl FnMut(&A) -> T) {
        let (slots, mut k) = (&mut self.slots[self.written..][..values.len()], 0);
        while k < values.len() {
            slots[k] = MaybeUninit::new(op(&values[k]));
            k += 1;
        }
        self.written += values.len();
    }

    /// As [`Self::map`], on each pair of values.
    #[inline(always)]
    pub fn zip<A, B>(&mut self, a: &[A], b: &[B], mut op: impl FnMut(&A, &B) -> T) {
        let (slots, b, mut k) = (&mut self.slots[self.written..][..a.len()], &b[..a.len()], 0);
        while k < a.len() {
            slots[k] = MaybeUninit::new(op(&a[k], &b[k]));
            k += 1;
        }
        self.written += a.len();
    }

    /// Appends `count` arrays, each from its number.
    #[inline(always)]
    pub fn extend_arrays<const N: usize>(&mut self, count: usize, mut array: impl FnMut(usize) -> [T; N]) {
        let (slots, mut k) = (self.slots[self.written..].as_chunks_mut::<N>().0[..count].as_mut_ptr(), 0);
        while k < count {
            // SAFETY: this is one of the `count` arrays of our own empty slots.
            unsafe { slots.add(k).cast::<[T; N]>().write(array(k)) };
            k += 1;
        }
        self.written += count * N;
    }

    #[inline(always)]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.slots[self.written..][..values.len()].write_clone_of_slice(values);
        self.written += values.len();
    }

    /// Appends `len` slots for the caller to set in any order. They hold their old values if the memory is
    /// reused, and otherwise defaults, so take only as many at a time as fit the cache.
    #[inline(always)]
    pub fn slots(&mut self, len: usize) -> &mut [T] {
        let first = self.written;
        if !self.reused {
            self.slots[first..][..len].fill_with(|| MaybeUninit::new(T::default()));
        }
        let slots = &mut self.slots[first..][..len];
        self.written += len;
        // SAFETY: these slots are reused, and so initialised, or have just been filled.
        unsafe { slots.assume_init_mut() }
    }

    /// Appends `len` values that `fill` stores through a pointer to the first slot, unless it returns false.
    ///
    /// # Safety
    ///
    /// If `fill` returns true, it has initialised all `len` slots. It stores only valid values, and only there.
    #[inline]
    pub unsafe fn extend_raw(&mut self, len: usize, fill: impl FnOnce(*mut T) -> bool) {
        if fill(self.slots[self.written..][..len].as_mut_ptr().cast()) {
            self.written += len;
        }
    }

    /// Where the next value will go.
    #[inline(always)]
    pub fn next_slot(&self) -> *const T {
        self.slots.as_ptr().wrapping_add(self.written).cast()
    }

    /// What this writer has appended, for a second pass.
    #[inline(always)]
    pub fn written(&mut self) -> &mut [T] {
        // SAFETY: the first `written` slots hold values.
        unsafe { self.slots[..self.written].assume_init_mut() }
    }
}

impl<T> Drop for Writer<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.filled += self.written;
    }
}
