//! Borrowed elements whose type is known at run time, so that code that only routes them is not generic.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::dtype::{DType, Element};

/// A `&'a [T]`, where `T` is the type of `dtype`.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    start: NonNull<u8>,
    len: usize,
    dtype: DType,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: this is a shared slice, and every `Element` is `Sync`.
unsafe impl Send for Slice<'_> {}
// SAFETY: as above.
unsafe impl Sync for Slice<'_> {}

impl<'a> Slice<'a> {
    #[inline]
    pub fn new<T: Element>(elements: &'a [T]) -> Self {
        Self {
            start: NonNull::from(elements).cast(),
            len: elements.len(),
            dtype: T::DTYPE,
            borrow: PhantomData,
        }
    }

    /// # Safety
    ///
    /// `start` points to `len` initialised elements of `dtype`, which nothing writes or frees during `'a`.
    #[inline]
    pub(super) unsafe fn from_raw_parts(start: NonNull<u8>, len: usize, dtype: DType) -> Self {
        Self { start, len, dtype, borrow: PhantomData }
    }

    /// Complex numbers as their real and imaginary parts in turn. Panics for any other dtype.
    #[inline]
    pub fn parts(self) -> Self {
        assert!(self.dtype.is_complex(), "only complex numbers have parts");
        // This keeps the invariant, since `Complex<T>` is `repr(C)` and so laid out as `[T; 2]`.
        Self {
            len: 2 * self.len,
            dtype: if self.dtype == DType::C64 { DType::F32 } else { DType::F64 },
            ..self
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn dtype(self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn as_ptr(self) -> *const u8 {
        self.start.as_ptr()
    }

    /// Panics for strings.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        assert!(self.dtype != DType::String, "strings are not plain bytes");
        // SAFETY: the elements are borrowed for `'a`, and no other dtype has padding or pointers.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len * self.dtype.element_size()) }
    }

    /// The elements, as their own type or as any other with the same carrier.
    #[inline(always)]
    pub fn get<T: Element>(self) -> &'a [T] {
        self.dtype.assert_carries::<T>();
        // SAFETY: the elements are borrowed for `'a`, and are valid values of any type with their carrier.
        unsafe { std::slice::from_raw_parts(self.start.cast().as_ptr(), self.len) }
    }

    /// The `len` elements from `start`.
    #[inline]
    pub fn part(self, start: usize, len: usize) -> Self {
        assert!(start <= self.len && len <= self.len - start, "a part lies outside its slice");
        // SAFETY: `start` is within the slice, or at its end.
        Self { start: unsafe { self.start.add(start * self.dtype.element_size()) }, len, ..self }
    }
}

/// Floats as they are, or complex numbers as their real and imaginary parts in turn. Panics unless those are `F`.
#[inline]
pub fn parts_mut<T: Element, F: Element>(elements: &mut [T]) -> &mut [F] {
    let all = Slice::new(elements);
    let Slice { len, dtype, .. } = if T::DTYPE.is_complex() { all.parts() } else { all };
    assert!(dtype == F::DTYPE, "the parts have another dtype");
    // SAFETY: these are the same bytes, which are `len` values of `F`, and any `F` is a valid part.
    unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), len) }
}
