//! Borrowed elements whose type is known at run time, so that code that only routes them is not generic.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::dtype::{DType, Element};

impl DType {
    /// The bytes that one element takes in a buffer.
    #[inline]
    pub(crate) const fn element_size(self) -> usize {
        self.element_layout().size()
    }

    #[inline]
    pub(super) const fn element_layout(self) -> std::alloc::Layout {
        use std::alloc::Layout;
        match self.carrier() {
            Self::Bool | Self::U8 => Layout::new::<u8>(),
            Self::U16 => Layout::new::<u16>(),
            Self::U32 => Layout::new::<u32>(),
            Self::C64 => Layout::new::<num_complex::Complex<f32>>(),
            Self::C128 => Layout::new::<num_complex::Complex<f64>>(),
            Self::String => Layout::new::<String>(),
            _ => Layout::new::<u64>(),
        }
    }

    /// The dtype as which this one is moved: an integer's or a float's is the unsigned integer of its size.
    /// Dtypes with one carrier have one memory layout and the same valid bit patterns.
    #[inline]
    pub(crate) const fn carrier(self) -> Self {
        match self {
            Self::I8 => Self::U8,
            Self::I16 | Self::F16 | Self::BF16 => Self::U16,
            Self::I32 | Self::F32 => Self::U32,
            Self::I64 | Self::F64 => Self::U64,
            other => other,
        }
    }

    /// Panics unless elements of this dtype may be read and written as `T`.
    #[inline(always)]
    pub(super) fn assert_carries<T: Element>(self) {
        const {
            let layout = T::DTYPE.element_layout();
            assert!(layout.size() == size_of::<T>() && layout.align() == align_of::<T>());
        }
        assert!(self.carrier() == T::DTYPE.carrier(), "elements were used as another dtype");
    }
}

/// `with_dtype!` on a dtype's carrier, for code that moves elements without looking at them.
macro_rules! with_carrier {
    ($dtype:expr, $T:ident => $body:expr) => {{
        use $crate::dtype::with_dtype;
        with_dtype!($dtype.carrier(), $T in [Bool U8 U16 U32 U64 C64 C128 String] => $body)
    }};
}
pub(crate) use with_carrier;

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
