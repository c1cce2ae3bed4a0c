//! A shared run of elements whose type is known at run time.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering, fence};

use super::{Footprint, Output, Slice};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::Result;

/// Elements in host memory. A clone shares them.
#[derive(Clone)]
pub struct Buffer(Arc<Block>);

/// `start` points to `len` initialised elements of `dtype`, which `owner` keeps alive and in place.
/// `Element` is sealed and gives each type a dtype of its own, so equal dtypes mean equal types.
struct Block {
    start: NonNull<u8>,
    len: usize,
    dtype: DType,
    owner: Owner,
    copy_credit: AtomicUsize,
}

enum Owner {
    /// The block is the parts of a `Vec`.
    Vec { capacity: usize },
    /// Someone else's memory, never written. Unlike a `Box`, an `Arc` may move while its contents are borrowed.
    Foreign { _keep_alive: Arc<dyn Any + Send + Sync> },
}

// SAFETY: every `Element` and every foreign owner is `Send`.
unsafe impl Send for Block {}
// SAFETY: every `Element` and every foreign owner is `Sync`, and writing needs the only handle.
unsafe impl Sync for Block {}
// A foreign owner is never called again, so no broken invariant of its own can be seen.
impl UnwindSafe for Block {}
impl RefUnwindSafe for Block {}

impl Buffer {
    /// The caller upholds the invariant of `Block`.
    #[inline]
    fn new(start: NonNull<u8>, len: usize, dtype: DType, owner: Owner) -> Self {
        Self(Arc::new(Block { start, len, dtype, owner, copy_credit: AtomicUsize::new(0) }))
    }

    pub fn from_vec<T: Element>(elements: Vec<T>) -> Self {
        let (start, len, capacity) = elements.into_raw_parts();
        let start = NonNull::new(start).expect("a Vec's pointer is never null").cast();
        Self::new(start, len, T::DTYPE, Owner::Vec { capacity })
    }

    /// # Safety
    ///
    /// These are the parts of a `Vec` of `dtype`'s type, which the buffer now owns.
    #[inline]
    pub(super) unsafe fn from_raw_parts(
        start: NonNull<u8>,
        len: usize,
        capacity: usize,
        dtype: DType,
    ) -> Self {
        Self::new(start, len, dtype, Owner::Vec { capacity })
    }

    /// # Safety
    ///
    /// This is the only handle, and the first `len` elements are initialised.
    #[inline]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: no other handle can be reading the block.
        unsafe { (*Arc::as_ptr(&self.0).cast_mut()).len = len }
    }

    /// Shares the elements of `owner`, asking for them once, when it has reached its final address.
    pub fn from_owner<T: Element>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        let elements = NonNull::from((*owner).as_ref());
        let owner = Owner::Foreign { _keep_alive: owner };
        Self::new(elements.cast(), elements.len(), T::DTYPE, owner)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    #[inline]
    pub fn footprint(&self) -> Footprint<'_> {
        let len = if matches!(self.0.owner, Owner::Vec { .. }) { self.0.len } else { 0 };
        Footprint { len, copy_credit: &self.0.copy_credit }
    }

    /// Whether this is the only handle, to memory that is ours.
    #[inline]
    pub fn is_writable(&self) -> bool {
        // No `Weak` is ever made, so the strong count tells all, without `Arc::get_mut`'s locked write.
        // The fence orders our writes after the reads of the threads that dropped the other handles.
        let writable = Arc::strong_count(&self.0) == 1 && matches!(self.0.owner, Owner::Vec { .. });
        fence(Ordering::Acquire);
        writable
    }

    /// All the elements, with their type left to run time.
    #[inline]
    pub fn values(&self) -> Slice<'_> {
        // SAFETY: `Block`'s invariant. The elements are written only through `&mut` to the only handle, which
        // this borrow rules out.
        unsafe { Slice::from_raw_parts(self.0.start, self.0.len, self.0.dtype) }
    }

    #[inline]
    fn start<T: Element>(&self) -> *mut T {
        assert!(self.0.dtype == T::DTYPE, "a buffer was read as another dtype");
        self.0.start.cast().as_ptr()
    }

    #[inline]
    pub fn as_slice<T: Element>(&self) -> &[T] {
        // SAFETY: `start` checked the type, and `Block`'s invariant gives the rest. The elements are written
        // only through `&mut` to the only handle, which this borrow rules out.
        unsafe { std::slice::from_raw_parts(self.start(), self.0.len) }
    }

    /// Returns the elements unless they are shared or foreign.
    #[inline]
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        // SAFETY: as in `as_slice`; the memory is a `Vec`'s, and we hold the only handle exclusively.
        self.is_writable().then(|| unsafe { std::slice::from_raw_parts_mut(self.start(), self.0.len) })
    }

    /// As [`Self::as_mut_slice`], for any type with the dtype's carrier.
    #[inline]
    pub fn as_mut_carrier<T: Element>(&mut self) -> Option<&mut [T]> {
        self.0.dtype.assert_carries::<T>();
        let start = self.0.start.cast().as_ptr();
        // SAFETY: as in `as_mut_slice`; types with one carrier have one layout and the same valid values.
        self.is_writable().then(|| unsafe { std::slice::from_raw_parts_mut(start, self.0.len) })
    }

    /// Lets `fill` replace a range of the elements. Panics if they are strings, shared or foreign.
    #[inline]
    pub fn overwrite(
        &mut self,
        range: Range<usize>,
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<()> {
        let Block { start, len, dtype, .. } = *self.0;
        assert!(self.is_writable() && range.start <= range.end && range.end <= len);
        // SAFETY: the range is of initialised elements, and we hold the only handle exclusively.
        unsafe { Output::lend(start.add(range.start * dtype.element_size()), range.len(), dtype, true, fill) }
    }

    /// Takes the elements back without a copy, unless they are shared or foreign.
    pub fn into_vec<T: Element>(mut self) -> Result<Vec<T>, Self> {
        Arc::get_mut(&mut self.0).and_then(Block::take_vec).ok_or(self)
    }
}

impl Block {
    /// Takes the `Vec` out, and leaves an empty one.
    fn take_vec<T: Element>(&mut self) -> Option<Vec<T>> {
        assert!(self.dtype == T::DTYPE, "a buffer was read as another dtype");
        let Owner::Vec { capacity } = &mut self.owner else { return None };
        let start = std::mem::replace(&mut self.start, NonNull::<T>::dangling().cast());
        let (len, capacity) = (std::mem::take(&mut self.len), std::mem::take(capacity));
        // SAFETY: these are the parts of a `Vec<T>`, and the block no longer holds them.
        Some(unsafe { Vec::from_raw_parts(start.cast().as_ptr(), len, capacity) })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        with_dtype!(self.dtype, T => drop(self.take_vec::<T>()));
    }
}
