//! A block of elements on the stack, which costs nothing until it is used.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::{Output, Slice, infallible};
use crate::dtype::{DType, Element};

/// Room for [`Self::BYTES`] of one dtype. The first `len` slots hold values, which it owns.
#[repr(C, align(64))]
pub struct Scratch {
    bytes: MaybeUninit<[u8; Self::BYTES]>,
    len: usize,
    dtype: DType,
}

impl Scratch {
    /// Half of a small first-level cache.
    pub const BYTES: usize = 16 << 10;

    // Not `inline(always)`: in a debug build, that would leave several copies in the caller's frame.
    #[inline]
    pub fn new(dtype: DType) -> Self {
        // Setting the fields one by one keeps the compiler from clearing the bytes along with them.
        let mut scratch = MaybeUninit::<Self>::uninit();
        let place = scratch.as_mut_ptr();
        // SAFETY: both fields lie in `scratch`, and the third may be uninitialised.
        unsafe {
            (&raw mut (*place).len).write(0);
            (&raw mut (*place).dtype).write(dtype);
            scratch.assume_init()
        }
    }

    /// The start of the slots, after checking that there are `len`.
    #[inline]
    fn room_for(&mut self, len: usize) -> NonNull<u8> {
        assert!(len.saturating_mul(self.dtype.element_size()) <= Self::BYTES, "a block is too long");
        NonNull::from(&mut self.bytes).cast()
    }

    #[inline]
    fn clear(&mut self) {
        let len = std::mem::take(&mut self.len);
        if self.dtype == DType::String {
            // SAFETY: we owned these values, and no longer count them.
            unsafe { NonNull::slice_from_raw_parts(self.room_for(0).cast::<String>(), len).drop_in_place() }
        }
    }

    #[inline]
    pub fn values(&self) -> Slice<'_> {
        // SAFETY: the first `len` slots hold values, and changing them needs `&mut self`.
        unsafe { Slice::from_raw_parts(NonNull::from(&self.bytes).cast(), self.len, self.dtype) }
    }

    /// Replaces the values with the `len` that `fill` writes.
    #[inline]
    pub fn refill(&mut self, len: usize, fill: impl FnOnce(&mut Output<'_>)) -> Slice<'_> {
        self.clear();
        // SAFETY: the slots are ours, aligned for any dtype, and `room_for` has counted them.
        if unsafe { Output::lend(self.room_for(len), len, self.dtype, false, infallible(fill)) }.is_ok() {
            self.len = len;
        }
        self.values()
    }

    /// The first `len` slots, holding defaults or earlier values, for the caller to set in any order.
    #[inline]
    pub fn slots<T: Element>(&mut self, len: usize) -> &mut [T] {
        self.dtype.assert_carries::<T>();
        if self.len < len {
            self.refill(len, |output| _ = output.writer::<T>().slots(len));
        }
        // SAFETY: at least `len` slots hold values, `T` has their carrier, and `self` stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.room_for(len).cast().as_ptr(), len) }
    }
}

impl Drop for Scratch {
    #[inline]
    fn drop(&mut self) {
        self.clear();
    }
}
