//! How a tensor holds its elements: inline if its shape is static and small, otherwise in a shared buffer.
#![allow(unsafe_code)]

use std::any::Any;
use std::mem::{ManuallyDrop, MaybeUninit};

use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{DType, Element};
use crate::error::{Report, Result};
use crate::shape::{PerAxis, Shape};
use crate::storage::{Buffer, Layout, Slice};

/// The most elements that a tensor holds inline.
pub(crate) const INLINE_LEN: usize = 16;

/// An array of elements of dtype `T`, with the shape `S`, on the backend `B`.
///
/// A tensor is a value: there are no view types and no lifetimes. Clones, slices, transposes and broadcasts
/// cost O(1), share the buffer and keep all of it alive; [`copy`](Self::copy) lets go of it. A write first
/// copies the visible elements unless the tensor has them to itself, so writing to a slice never changes its
/// source; [`assign`](Self::assign) does that. Methods borrow. Operators take either side by value or by
/// reference, and reuse the buffer of one passed by value.
///
/// On the CPU, a static shape of up to 16 elements (not `String`) lives inline, and is copied where others
/// are shared. An op whose operands and result are all inline never allocates, and with static shapes of up
/// to 256 elements it allocates at most its result. `einsum!`, `rearrange!`, `attention`, `rope` and the
/// ops for analysing data, such as `average`, `cov`, `histogram`, `interp`, `gradient` and `polyfit`, may allocate more.
///
/// Each op that can fail at run time panics with its name and the shapes, and has a `try_` twin that returns
/// an [`Error`](crate::Error). Any op panics if memory cannot hold its result.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let a = tensor![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// let b: Tensor<i32, shape![3]> = tensor![10, 20, 30];
/// let sum: Tensor<f32, shape![2, 3]> = &a + &b;
/// assert_eq!(sum[[1, 2]], 36.0);
/// assert_eq!(a.matmul(&a.transpose()), tensor![[14.0, 32.0], [32.0, 77.0]]);
/// ```
pub struct Tensor<T: Element, S: Shape, B: Backend = Cpu>(Repr<T, S, B>);

/// `Tensor::INLINE` says which field is in use. Of `inline`, the first `Tensor::STATIC_LEN` slots are set.
union Repr<T, S: Shape, B: Backend> {
    inline: ManuallyDrop<Inline<T>>,
    shared: ManuallyDrop<Shared<S, B>>,
}

#[repr(C)]
struct Inline<T> {
    /// A `Result` keeps its error where this word lies. The optimiser would move any elements there as one
    /// integer, apart from the rest, which spoils the vector code of every op that can fail.
    _spare: MaybeUninit<usize>,
    slots: [MaybeUninit<T>; INLINE_LEN],
}

impl<T: Clone> Inline<T> {
    /// Sets the first `len` slots.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn full(len: usize, value: T) -> Self {
        let mut slots = [const { MaybeUninit::uninit() }; INLINE_LEN];
        for slot in &mut slots[..len] {
            slot.write(value.clone());
        }
        Self { _spare: MaybeUninit::uninit(), slots }
    }
}

/// An [`Array`] without what the types already say, and with a layout only as long as the rank.
#[derive(Clone)]
pub(super) struct Shared<S: Shape, B: Backend> {
    pub buffer: B::Buffer,
    pub dims: S::Dims,
    pub strides: S::Strides,
    pub offset: usize,
}

impl<S: Shape, B: Backend> Shared<S, B> {
    #[inline]
    fn new(Array { buffer, layout, .. }: Array<B>) -> Self {
        let Layout { dims, strides, offset } = &layout;
        Self { buffer, dims: PerAxis::copy_of(dims), strides: PerAxis::copy_of(strides), offset: *offset }
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        Layout::new(&self.dims, &self.strides, self.offset)
    }
}

/// A tensor's elements, borrowed in whichever way they are held.
pub(super) enum Held<Inline, Shared> {
    Inline(Inline),
    Shared(Shared),
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    pub(crate) const INLINE: bool = B::HOST.is_some()
        && !matches!(T::DTYPE, DType::String)
        && matches!(S::COUNT, Some(count) if count <= INLINE_LEN);

    /// The element count of an inline tensor.
    pub(crate) const STATIC_LEN: usize =
        if let (true, Some(count)) = (Self::INLINE, S::COUNT) { count } else { 0 };

    #[inline(always)]
    pub(super) fn held(&self) -> Held<&[T], &Shared<S, B>> {
        // SAFETY: `INLINE` names the field in use, and the first `STATIC_LEN` inline slots are set.
        unsafe {
            if Self::INLINE {
                Held::Inline(self.0.inline.slots[..Self::STATIC_LEN].assume_init_ref())
            } else {
                Held::Shared(&self.0.shared)
            }
        }
    }

    #[inline(always)]
    pub(super) fn held_mut(&mut self) -> Held<&mut [T], &mut Shared<S, B>> {
        // SAFETY: as in `held`. Neither borrow can leave its field unset.
        unsafe {
            if Self::INLINE {
                Held::Inline((*self.0.inline).slots[..Self::STATIC_LEN].assume_init_mut())
            } else {
                Held::Shared(&mut self.0.shared)
            }
        }
    }

    /// The row-major elements of an inline tensor; of any other, none.
    #[inline(always)]
    pub(crate) fn inline_elements(&self) -> &[T] {
        if let Held::Inline(elements) = self.held() { elements } else { &[] }
    }

    #[inline(always)]
    pub(crate) fn inline_elements_mut(&mut self) -> &mut [T] {
        if let Held::Inline(elements) = self.held_mut() { elements } else { &mut [] }
    }

    /// Builds an inline tensor from each element's row-major position.
    #[inline(always)]
    pub(crate) fn try_inline_from_fn(mut element: impl FnMut(usize) -> Result<T>) -> Result<Self> {
        assert!(Self::INLINE);
        // No inline dtype needs dropping, so leaving early leaks nothing.
        let mut slots = [const { MaybeUninit::uninit() }; INLINE_LEN];
        for (position, slot) in slots[..Self::STATIC_LEN].iter_mut().enumerate() {
            slot.write(element(position)?);
        }
        Ok(Self(Repr { inline: ManuallyDrop::new(Inline { _spare: MaybeUninit::uninit(), slots }) }))
    }

    #[inline(always)]
    pub(crate) fn inline_from_fn(mut element: impl FnMut(usize) -> T) -> Self {
        Self::try_inline_from_fn(
            #[inline(always)]
            |position| Ok(element(position)),
        )
        .or_panic()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn inline_full(value: T) -> Self {
        assert!(Self::INLINE);
        Self(Repr { inline: ManuallyDrop::new(Inline::full(Self::STATIC_LEN, value)) })
    }

    /// Panics if the tensor is inline.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn shared(&self) -> &Shared<S, B> {
        let Held::Shared(shared) = self.held() else { unreachable!("the tensor is not inline") };
        shared
    }

    /// Panics if the tensor is inline.
    #[inline(always)]
    pub(super) fn into_shared(self) -> Shared<S, B> {
        assert!(!Self::INLINE);
        // SAFETY: `shared` is the field in use, and the tensor is never dropped or used again.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0.shared) }
    }

    /// Gives an array its types. The caller's bounds have made sure that its dtype and shape are these.
    #[inline]
    pub(crate) fn from_array(array: Array<B>) -> Self {
        debug_assert!(array.dtype == T::DTYPE && S::PATTERN.check(array.dims()).is_ok());
        if Self::INLINE {
            let mut tensor = Self::inline_full(T::default());
            read_host(&array, tensor.inline_elements_mut());
            tensor
        } else {
            Self::from_shared(Shared::new(array))
        }
    }

    #[inline(always)]
    pub(super) fn from_shared(shared: Shared<S, B>) -> Self {
        assert!(!Self::INLINE);
        Self(Repr { shared: ManuallyDrop::new(shared) })
    }

    /// As `from_array`, for an op that may have raised the rank past the limit.
    #[inline]
    pub(crate) fn typed(array: Array<B>) -> Result<Self> {
        if S::PATTERN.0.is_none() {
            Layout::check_rank(array.rank())?;
        }
        Ok(Self::from_array(array))
    }

    /// Ends an op: types its result, or names it in the error.
    pub(crate) fn finish(op: &str, result: Result<Array<B>>) -> Result<Self> {
        result.and_then(Self::typed).in_op(op)
    }

    /// This tensor without its static types. The buffer is shared, so no op will reuse it.
    #[inline]
    pub(crate) fn array(&self) -> Array<B> {
        match self.held() {
            Held::Inline(elements) => spill(self.backend(), S::DIMS, elements),
            Held::Shared(shared) => {
                Array { buffer: shared.buffer.clone(), dtype: T::DTYPE, layout: shared.layout() }
            }
        }
    }

    /// The buffer and the layout of a tensor whose backend is the CPU, without a new handle.
    pub(crate) fn host_parts(&self) -> (Slice<'_>, Layout) {
        match self.held() {
            Held::Inline(elements) => (Slice::new(elements), Layout::row_major(S::DIMS, 0)),
            Held::Shared(shared) => {
                let buffer = (&shared.buffer as &dyn Any).downcast_ref().expect("the backend is the CPU");
                (Buffer::values(buffer), shared.layout())
            }
        }
    }

    #[inline]
    pub(crate) fn into_array(self) -> Array<B> {
        if Self::INLINE {
            return self.array();
        }
        let shared = self.into_shared();
        Array { layout: shared.layout(), buffer: shared.buffer, dtype: T::DTYPE }
    }

    /// Runs a write, which keeps the dtype and any static length, on the buffer itself and not on a second handle.
    pub(crate) fn update<R>(&mut self, write: impl FnOnce(&mut Array<B>) -> R) -> R {
        /// Puts the array back when it goes out of scope, even in a panic.
        struct Loan<'a, S: Shape, B: Backend>(&'a mut Shared<S, B>, ManuallyDrop<Array<B>>);

        impl<S: Shape, B: Backend> Drop for Loan<'_, S, B> {
            fn drop(&mut self) {
                // SAFETY: the array is taken once, here.
                let Array { buffer, layout, .. } = unsafe { ManuallyDrop::take(&mut self.1) };
                // SAFETY: the old handle was moved into the array, so it is overwritten and not dropped.
                unsafe { std::ptr::write(&raw mut self.0.buffer, buffer) };
                self.0.dims = PerAxis::copy_of(&layout.dims);
                (self.0.strides, self.0.offset) = (PerAxis::copy_of(&layout.strides), layout.offset);
            }
        }

        let Held::Shared(shared) = self.held_mut() else {
            let mut array = self.array();
            let result = write(&mut array);
            *self = Self::from_array(array);
            return result;
        };
        let layout = shared.layout();
        // SAFETY: nothing can panic before the loan exists, and the loan overwrites this handle before the
        // tensor can be reached again.
        let buffer = unsafe { std::ptr::read(&raw const shared.buffer) };
        let mut loan = Loan(shared, ManuallyDrop::new(Array { buffer, dtype: T::DTYPE, layout }));
        write(&mut loan.1)
    }

    /// Returns the backend, which [`to`](Self::to) takes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1].backend(), &Cpu);
    /// ```
    #[must_use]
    #[inline]
    pub fn backend(&self) -> &B {
        match self.held() {
            Held::Inline(_) => B::HOST.expect("only host tensors are inline"),
            Held::Shared(shared) => B::owner(&shared.buffer),
        }
    }
}

fn read_host<T: Element, B: Backend>(array: &Array<B>, into: &mut [T]) {
    let host: &Array<Cpu> = (array as &dyn Any).downcast_ref().expect("only host tensors are inline");
    into.iter_mut().zip(host.elements()).for_each(|(slot, element)| slot.clone_from(element));
}

fn spill<T: Element, B: Backend>(host: &B, dims: &[usize], elements: &[T]) -> Array<B> {
    let (buffer, layout) = Buffer::copy_of(Slice::new(elements), dims);
    let array = Array { buffer, dtype: T::DTYPE, layout };
    B::upload(host, array).or_panic()
}

impl<T: Element, S: Shape, B: Backend> Clone for Tensor<T, S, B> {
    #[inline]
    fn clone(&self) -> Self {
        match self.held() {
            Held::Inline(elements) => Self::inline_from_fn(|position| elements[position].clone()),
            Held::Shared(shared) => Self(Repr { shared: ManuallyDrop::new(shared.clone()) }),
        }
    }
}

impl<T: Element, S: Shape, B: Backend> Drop for Tensor<T, S, B> {
    #[inline(always)]
    fn drop(&mut self) {
        if !Self::INLINE {
            // SAFETY: `shared` is the field in use, and this is its last use.
            unsafe { ManuallyDrop::drop(&mut self.0.shared) }
        }
    }
}
