//! Memory for results: aligned, not zeroed unless asked, and refused with an error when there is too little.
#![allow(unsafe_code)]

use std::alloc::{self, Layout as Allocation};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::fixed::exclusively;
use super::{Buffer, Layout, Output, Slice, count, infallible};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::{Error, Report, Result, error};

/// What the system is asked for.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Uninitialised,
    #[cfg(feature = "_files")]
    Zeros,
    /// Zeros in small pages, since many may never be written.
    SparseZeros,
}

/// The boundary on which a result of this many bytes starts, if any.
fn alignment_for(bytes: usize) -> usize {
    match bytes {
        ..64 => 0,
        // A cache line, and the widest vector.
        64..0x4000 => 64,
        // Allocators put a result just after its operand, and so a few lines further into a page. The processor
        // then takes each read to depend on the last few writes, and a kernel can run at a third of its speed.
        _ => 512,
    }
}

impl Buffer {
    /// Allocates the elements of a shape, and has `fill` write them all in row-major order.
    ///
    /// The buffer is a `Vec`, which cannot ask for more than its element's alignment, so it starts with zeros
    /// up to an aligned address. The layout's offset skips them.
    #[inline]
    pub fn build(
        dtype: DType,
        dims: &[usize],
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<(Self, Layout)> {
        let len = count(dims)?;
        let room =
            Self::reserve(dtype, len, Contents::Uninitialised).ok_or_else(|| out_of_memory(dtype, dims))?;
        let padding = room.0.len();
        // SAFETY: `reserve` left room for `len` elements.
        Ok((unsafe { Self::fill(room, len, dtype, fill)? }, Layout::row_major(dims, padding)))
    }

    /// As [`Self::build`], with no layout. The `len` elements are the last of the buffer.
    #[inline]
    pub fn build_flat(dtype: DType, len: usize, fill: impl FnOnce(&mut Output<'_>)) -> Option<Self> {
        // SAFETY: `reserve` leaves room for `len` elements.
        unsafe {
            Self::fill(Self::reserve(dtype, len, Contents::Uninitialised)?, len, dtype, infallible(fill)).ok()
        }
    }

    /// A copy of the few elements of a shape.
    pub fn copy_of(elements: Slice<'_>, dims: &[usize]) -> (Self, Layout) {
        Self::build(elements.dtype(), dims, infallible(|output| output.copy_from(elements))).or_panic()
    }

    /// # Safety
    ///
    /// The buffer has no other handle, and has room for `len` more elements of `dtype`, from `first`.
    #[inline]
    unsafe fn fill(
        (mut buffer, first): (Self, NonNull<u8>),
        len: usize,
        dtype: DType,
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<Self> {
        if len != 0 {
            // SAFETY: the caller's promise.
            unsafe { Output::lend(first, len, dtype, false, fill)? };
            // SAFETY: `lend` succeeded, so those elements are initialised, as is the padding before them.
            unsafe { buffer.set_len(buffer.len() + len) };
        }
        Ok(buffer)
    }

    /// As [`Self::build`], with every byte zero, for a reader to fill: `Read` cannot take uninitialised
    /// memory. Large allocations come zeroed from the system, so this adds no pass. Panics for strings.
    #[cfg(feature = "_files")]
    pub fn zeroed(dtype: DType, dims: &[usize]) -> Result<(Self, Layout)> {
        Self::of_zeros(dtype, dims, Contents::Zeros)
    }

    /// Default elements, of which many may never be written. The system gives a large allocation its pages only as they are.
    pub fn sparse(dtype: DType, dims: &[usize]) -> Result<(Self, Layout)> {
        if dtype == DType::String {
            return Self::build(
                dtype,
                dims,
                infallible(|output| output.writer().extend(std::iter::repeat(String::new()))),
            );
        }
        Self::of_zeros(dtype, dims, Contents::SparseZeros)
    }

    fn of_zeros(dtype: DType, dims: &[usize], zeros: Contents) -> Result<(Self, Layout)> {
        assert!(zeros != Contents::Uninitialised);
        assert!(dtype != DType::String, "zero bytes are not a string");
        let len = count(dims)?;
        let (mut buffer, _) = Self::reserve(dtype, len, zeros).ok_or_else(|| out_of_memory(dtype, dims))?;
        let padding = buffer.len();
        // SAFETY: no other handle exists, and `reserve` zeroed the room for `len` elements after the padding.
        // Zero bytes are a value of every dtype but `String`.
        unsafe { buffer.set_len(padding + len) };
        Ok((buffer, Layout::row_major(dims, padding)))
    }

    /// A buffer that holds only its padding, and the start of the room for `len` more elements.
    fn reserve(dtype: DType, len: usize, contents: Contents) -> Option<(Self, NonNull<u8>)> {
        if len == 0 {
            return Some((with_dtype!(dtype, T => Self::from_vec(Vec::<T>::new())), NonNull::dangling()));
        }
        let element = dtype.element_layout();
        let alignment =
            if dtype == DType::String { 0 } else { alignment_for(len.checked_mul(element.size())?) };
        // Every size but a string's is a power of two that divides the alignment. Strings get more room than they need.
        let elements_in = |bytes: usize| bytes >> element.size().trailing_zeros();
        let capacity = len.checked_add(elements_in(alignment + Self::OWN_BYTES) + 1)?;
        let allocation =
            Allocation::from_size_align(capacity.checked_mul(element.size())?, element.align()).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe {
            if contents == Contents::Uninitialised {
                alloc::alloc(allocation)
            } else {
                alloc::alloc_zeroed(allocation)
            }
        })?;
        if contents != Contents::SparseZeros {
            advise(start, allocation.size(), Advice::HugePages);
        } else if dtype != DType::Bool {
            advise(start, allocation.size(), Advice::Release);
        }
        let padding = elements_in(start.addr().get().wrapping_neg() & alignment.saturating_sub(1));
        // SAFETY: the padding and the elements leave the buffer its own bytes, and zero bytes are a value of every dtype
        // that has padding. The allocation has the size and alignment of a `Vec` with the capacity given.
        unsafe {
            start.write_bytes(0, padding * element.size());
            let buffer = Self::from_raw_parts(start, padding, capacity, dtype);
            Some((buffer, start.add(padding * element.size())))
        }
    }
}

/// The buffer of a fixed tensor while its elements are written. It has no padding, and its dtype is a constant, so
/// that little is left of building it but the allocation.
pub struct Fresh<T> {
    /// The only handle. Its length is zero, and it has room for `len` elements from `start`.
    buffer: Buffer,
    start: NonNull<T>,
    len: usize,
}

impl<T: Element> Fresh<T> {
    /// The elements are not yet set, so the caller sets them all before anyone else gets the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn uninit(len: usize) -> Option<Self> {
        let capacity = len.checked_add(Buffer::OWN_BYTES.div_ceil(size_of::<T>()))?;
        let allocation = Allocation::array::<T>(capacity).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(allocation) })?;
        // SAFETY: this is the allocation of a `Vec<T>` of that capacity, and `len` elements leave the buffer its own bytes.
        let buffer = unsafe { Buffer::from_raw_parts(start, 0, capacity, T::DTYPE) };
        Some(Self { buffer, start: start.cast(), len })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slots(&mut self) -> &mut [MaybeUninit<T>] {
        // SAFETY: the room is ours alone, and `self` stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.start.cast().as_ptr(), self.len) }
    }

    /// Calls `element` with each position, in order.
    #[inline(always)]
    pub fn from_fn(len: usize, mut element: impl FnMut(usize) -> T) -> Option<Self> {
        let mut fresh = Self::uninit(len)?;
        exclusively(
            fresh.slots(),
            #[inline(always)]
            |slots| {
                let mut position = 0;
                while position < slots.len() {
                    slots[position] = MaybeUninit::new(element(position));
                    position += 1;
                }
            },
        );
        Some(fresh)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn full(len: usize, value: T) -> Option<Self> {
        let mut fresh = Self::uninit(len)?;
        for slot in fresh.slots() {
            slot.write(value.clone());
        }
        Some(fresh)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_slice(elements: &[T]) -> Option<Self> {
        let mut fresh = Self::uninit(elements.len())?;
        fresh.slots().write_clone_of_slice(elements);
        Some(fresh)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn elements(&mut self) -> &mut [T] {
        // SAFETY: each public constructor has set all the slots.
        unsafe { self.slots().assume_init_mut() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn into_buffer(mut self) -> Buffer {
        // SAFETY: this is the only handle, and each public constructor has set all the slots.
        unsafe { self.buffer.set_len(self.len) };
        self.buffer
    }
}

#[cold]
pub fn out_of_memory(dtype: DType, dims: &[usize]) -> Error {
    let bytes = dims.iter().product::<usize>() as u128 * dtype.element_size() as u128;
    error!(Memory, "not enough memory for shape {dims:?} of {dtype}, which takes {bytes} bytes")
}

/// Readies the allocator for a loop that frees megabytes and then asks for them again.
///
/// glibc hands freed memory back to the system once it has twice as much as the largest block of up to 32 MiB that it has unmapped. A
/// small model's training steps would spend a third of their time on faulting those pages in again. So this frees one such block,
/// whose pages are never touched.
pub fn expect_reuse() {
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: `free` takes whatever `malloc` returns, null too.
        ONCE.call_once(|| unsafe { libc::free(std::hint::black_box(libc::malloc(31 << 20))) });
    }
}

enum Advice {
    /// Huge pages make the first write to fresh memory about ten times as fast.
    HugePages,
    /// An allocator clears the memory that it reuses, which makes it resident. Released pages come back as zeros, or with some
    /// allocators as other bytes, so any bytes must be valid there.
    Release,
}

/// Advises the system on a new allocation.
#[cfg(all(target_os = "linux", not(miri)))]
fn advise(start: NonNull<u8>, bytes: usize, advice: Advice) {
    /// A multiple of every page size in use.
    const PAGE: usize = 64 << 10;
    let (threshold, advice) = match advice {
        Advice::HugePages => (4 << 20, libc::MADV_HUGEPAGE),
        Advice::Release => (256 << 10, libc::MADV_DONTNEED),
    };
    if bytes >= threshold {
        let skipped = start.addr().get().wrapping_neg() % PAGE;
        let advised = (bytes - skipped) / PAGE * PAGE;
        // SAFETY: the range is inside our allocation, to which nothing has been written yet. If the kernel refuses the advice,
        // the memory works as it is.
        unsafe { libc::madvise(start.as_ptr().add(skipped).cast(), advised, advice) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise(_: NonNull<u8>, _: usize, _: Advice) {}
