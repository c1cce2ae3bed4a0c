//! A shared run of elements whose type is known at run time.
#![allow(unsafe_code)]

use std::alloc::{Layout as Allocation, dealloc};
use std::any::Any;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicUsize, fence};

use super::{Footprint, Output, Slice};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;

/// Elements in host memory. A clone shares them.
///
/// It counts its own handles, as an `Arc` would, so that the count can lie in the same allocation as the elements.
pub struct Buffer(NonNull<Block>);

/// `start` points to `len` initialised elements of `dtype`, which `owner` keeps alive and in place.
/// `Element` is sealed and gives each type a dtype of its own, so equal dtypes mean equal types.
struct Block {
    handles: AtomicUsize,
    start: NonNull<u8>,
    len: usize,
    dtype: DType,
    owner: Owner,
    copy_credit: AtomicUsize,
}

enum Owner {
    /// The elements are those of a `Vec`. The block lies in its spare capacity, or else in a `Box`.
    Vec { capacity: usize, holds_block: bool },
    /// Someone else's memory, never written. Unlike a `Box`, an `Arc` may move while its contents are borrowed.
    Foreign { _keep_alive: Arc<dyn Any + Send + Sync> },
}

// SAFETY: every `Element` and every foreign owner is `Send` and `Sync`, and the count of handles is atomic.
unsafe impl Send for Buffer {}
// SAFETY: as above, and writing needs the only handle.
unsafe impl Sync for Buffer {}
// A foreign owner is never called again, so no broken invariant of its own can be seen.
impl UnwindSafe for Buffer {}
impl RefUnwindSafe for Buffer {}

impl Block {
    /// The caller upholds the invariant.
    #[inline]
    fn new(start: NonNull<u8>, len: usize, dtype: DType, owner: Owner) -> Self {
        Self { handles: AtomicUsize::new(1), start, len, dtype, owner, copy_credit: AtomicUsize::new(0) }
    }

    fn boxed(self) -> Buffer {
        Buffer(NonNull::from(Box::leak(Box::new(self))))
    }
}

impl Buffer {
    /// The bytes that [`Self::from_raw_parts`] takes for itself.
    pub(super) const OWN_BYTES: usize = size_of::<Block>() + align_of::<Block>();

    #[inline]
    fn block(&self) -> &Block {
        // SAFETY: the block lives as long as any handle, and is written only through `&mut` to the only one.
        unsafe { self.0.as_ref() }
    }

    pub fn from_vec<T: Element>(elements: Vec<T>) -> Self {
        let (start, len, capacity) = elements.into_raw_parts();
        let start = NonNull::new(start).expect("a Vec's pointer is never null").cast();
        Block::new(start, len, T::DTYPE, Owner::Vec { capacity, holds_block: false }).boxed()
    }

    /// # Safety
    ///
    /// These are the parts of a `Vec` of `dtype`'s type, which the buffer now owns. Its last [`Self::OWN_BYTES`] bytes
    /// are never used for elements.
    #[inline]
    pub(super) unsafe fn from_raw_parts(
        start: NonNull<u8>,
        len: usize,
        capacity: usize,
        dtype: DType,
    ) -> Self {
        // SAFETY: the caller gives up those bytes, which have room for a block at any alignment.
        unsafe {
            let spare = start.add(capacity * dtype.element_size() - Self::OWN_BYTES);
            let block = spare.add(spare.addr().get().wrapping_neg() % align_of::<Block>()).cast();
            block.write(Block::new(start, len, dtype, Owner::Vec { capacity, holds_block: true }));
            Self(block)
        }
    }

    /// # Safety
    ///
    /// This is the only handle, and the first `len` elements are initialised.
    #[inline]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: no other handle can be reading the block.
        unsafe { self.0.as_mut().len = len }
    }

    /// Shares the elements of `owner`, asking for them once, when it has reached its final address.
    pub fn from_owner<T: Element>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        let elements = NonNull::from((*owner).as_ref());
        let owner = Owner::Foreign { _keep_alive: owner };
        Block::new(elements.cast(), elements.len(), T::DTYPE, owner).boxed()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.block().len
    }

    #[inline]
    pub fn footprint(&self) -> Footprint<'_> {
        let len = if matches!(self.block().owner, Owner::Foreign { .. }) { 0 } else { self.block().len };
        Footprint { len, copy_credit: &self.block().copy_credit }
    }

    /// Whether this is the only handle, to memory that is ours.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.is_only_handle() && !matches!(self.block().owner, Owner::Foreign { .. })
    }

    /// The load orders our writes after the reads of the threads that dropped the other handles.
    #[inline]
    fn is_only_handle(&self) -> bool {
        self.block().handles.load(Acquire) == 1
    }

    /// All the elements, with their type left to run time.
    #[inline]
    pub fn values(&self) -> Slice<'_> {
        // SAFETY: `Block`'s invariant. The elements are written only through `&mut` to the only handle, which
        // this borrow rules out.
        unsafe { Slice::from_raw_parts(self.block().start, self.block().len, self.block().dtype) }
    }

    #[inline]
    fn start<T: Element>(&self) -> *mut T {
        assert!(self.block().dtype == T::DTYPE, "a buffer was read as another dtype");
        self.block().start.cast().as_ptr()
    }

    #[inline]
    pub fn as_slice<T: Element>(&self) -> &[T] {
        // SAFETY: `start` checked the type, and `Block`'s invariant gives the rest. The elements are written
        // only through `&mut` to the only handle, which this borrow rules out.
        unsafe { std::slice::from_raw_parts(self.start(), self.block().len) }
    }

    /// The `len` elements from `offset`, if there are so many, and they are of type `T`.
    #[inline]
    pub fn part<T: Element>(&self, offset: usize, len: usize) -> Option<&[T]> {
        (self.block().dtype == T::DTYPE).then(|| self.as_slice().get(offset..)?.get(..len))?
    }

    /// The `len` elements from `offset`, if there are so many, and they are neither shared nor foreign.
    #[inline]
    pub fn part_mut<T: Element>(&mut self, offset: usize, len: usize) -> Option<&mut [T]> {
        self.as_mut_slice()?.get_mut(offset..)?.get_mut(..len)
    }

    /// Returns the elements unless they are shared or foreign.
    #[inline]
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        // SAFETY: as in `as_slice`; the memory is ours, and we hold the only handle exclusively.
        self.is_writable().then(|| unsafe { std::slice::from_raw_parts_mut(self.start(), self.block().len) })
    }

    /// As [`Self::as_mut_slice`], for any type with the dtype's carrier.
    #[inline]
    pub fn as_mut_carrier<T: Element>(&mut self) -> Option<&mut [T]> {
        self.block().dtype.assert_carries::<T>();
        let start = self.block().start.cast().as_ptr();
        // SAFETY: as in `as_mut_slice`; types with one carrier have one layout and the same valid values.
        self.is_writable().then(|| unsafe { std::slice::from_raw_parts_mut(start, self.block().len) })
    }

    /// Lets `fill` replace a range of the elements. Panics if they are strings, shared or foreign.
    #[inline]
    pub fn overwrite(
        &mut self,
        range: Range<usize>,
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        let Block { start, len, dtype, .. } = *self.block();
        assert!(self.is_writable() && range.start <= range.end && range.end <= len);
        // SAFETY: the range is of initialised elements, and we hold the only handle exclusively.
        unsafe { Output::lend(start.add(range.start * dtype.element_size()), range.len(), dtype, true, fill) }
    }

    /// Takes the elements back without a copy, if they are an unshared `Vec`.
    pub fn into_vec<T: Element>(self) -> Result<Vec<T>, Self> {
        if !self.is_writable() {
            return Err(self);
        }
        self.start::<T>();
        // SAFETY: this is the only handle, it is not dropped, and `start` has checked the type.
        Ok(unsafe { ManuallyDrop::new(self).take_vec() })
    }

    /// # Safety
    ///
    /// No other handle exists, this one is not used again, and the owner is a `Vec<T>`.
    #[inline]
    unsafe fn take_vec<T>(&mut self) -> Vec<T> {
        let Block { start, len, owner: Owner::Vec { capacity, holds_block }, .. } = *self.block() else {
            unreachable!("the owner is a Vec")
        };
        // SAFETY: the caller's promise. A block that the `Vec` does not hold came from a `Box`.
        unsafe {
            if !holds_block {
                drop(Box::from_raw(self.0.as_ptr()));
            }
            Vec::from_raw_parts(start.cast().as_ptr(), len, capacity)
        }
    }

    /// Drops a handle. It takes the block, so that a tensor can stay in registers, and is not inlined, since a program
    /// drops tensors in many places.
    ///
    /// # Safety
    ///
    /// The caller owns a handle to `block`, and does not use it again.
    #[inline(never)]
    unsafe fn release(block: NonNull<Block>) {
        let mut last = ManuallyDrop::new(Self(block));
        // The only handle needs no locked write, since no other thread can make another.
        if !last.is_only_handle() && last.block().handles.fetch_sub(1, Release) != 1 {
            return;
        }
        fence(Acquire);
        match *last.block() {
            // The commonest case, and the one where a choice among the dtypes would take much of the time.
            Block { start, dtype, owner: Owner::Vec { capacity, holds_block: true }, .. }
                if dtype != DType::String =>
            {
                let element = dtype.element_layout();
                // SAFETY: this is the allocation of a `Vec` of that capacity, which is not zero since it holds the block.
                // Only strings need dropping.
                unsafe {
                    dealloc(
                        start.as_ptr(),
                        Allocation::from_size_align_unchecked(capacity * element.size(), element.align()),
                    )
                }
            }
            // SAFETY: this was the last handle.
            _ => unsafe { last.free_owner() },
        }
    }

    /// # Safety
    ///
    /// No other handle exists, and this one is not used again.
    #[inline(never)]
    unsafe fn free_owner(&mut self) {
        match self.block().owner {
            // SAFETY: the caller's promise. The block of a foreign owner is always in a `Box`.
            Owner::Foreign { .. } => drop(unsafe { Box::from_raw(self.0.as_ptr()) }),
            // SAFETY: the caller's promise, and the type is the dtype's.
            Owner::Vec { .. } => with_dtype!(self.block().dtype, T => drop(unsafe { self.take_vec::<T>() })),
        }
    }
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Self {
        // Only handles that were leaked can be this many, and a count that wrapped would free a buffer in use.
        if self.block().handles.fetch_add(1, Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
        Self(self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this handle is not used again.
        unsafe { Self::release(self.0) };
    }
}
