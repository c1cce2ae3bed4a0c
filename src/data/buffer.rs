//! A tensor of a model that is not a parameter.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::erased::Batch;
use super::{Erased, FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, fallible};
use crate::shape::Shape;
use crate::storage::Dims;
use crate::tensor::Tensor;

/// A tensor that belongs to a model but is not trained, such as a running mean or a fixed mask.
///
/// It is listed, saved, loaded and moved with the model. Its gradient is zero, and optimisers leave it alone. It can be
/// [set](Self::set) through a shared reference, and a value that is set inside [`value_and_grad`](crate::value_and_grad)
/// reaches the caller's model. A clone of that model has buffers of its own.
///
/// # Examples
///
/// ```
/// use tenshape::{nn::Buffer, prelude::*};
///
/// let model = (tensor![1.0, 2.0], Buffer::new(Tensor::scalar(0.0f32)));
/// let (_, grads) = value_and_grad(&model, |(weight, seen)| {
///     seen.set(&(seen.get() + weight.sum()));
///     weight.sum() * seen.get()
/// });
/// assert_eq!(model.1.get().item(), 3.0);
/// assert_eq!(grads.0, tensor![3.0, 3.0]);
/// ```
#[doc(alias = "register_buffer")]
pub struct Buffer<T: Element, S: Shape, B: Backend = Cpu> {
    slot: Arc<Slot<B>>,
    types: PhantomData<fn() -> (T, S)>,
}

/// Passes a new value on to the buffer that this one is a traced form of.
type WriteBack<B> = Box<dyn Fn(&Array<B>) -> Result<()> + Send + Sync>;

struct Slot<B: Backend> {
    array: Mutex<Array<B>>,
    dims: Dims,
    write_back: Option<WriteBack<B>>,
}

impl<B: Backend> Slot<B> {
    fn new(array: Array<B>, write_back: Option<WriteBack<B>>) -> Arc<Self> {
        Arc::new(Self { dims: array.layout.dims.clone(), array: Mutex::new(array), write_back })
    }

    fn lock(&self) -> MutexGuard<'_, Array<B>> {
        self.array.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self) -> Array<B> {
        self.lock().clone()
    }

    fn set(&self, array: Array<B>) -> Result<()> {
        self.write_back.iter().try_for_each(|write_back| write_back(&array))?;
        *self.lock() = array;
        Ok(())
    }

    /// A slot on `To` that starts with `array`, and whose new values come back to this one.
    fn linked<To: Backend>(self: &Arc<Self>, array: Array<To>) -> Arc<Slot<To>> {
        if let Some(same) = (self as &dyn Any).downcast_ref::<Arc<Slot<To>>>() {
            return same.clone();
        }
        let (original, backend) = (self.clone(), self.lock().backend().clone());
        Slot::new(array, Some(Box::new(move |new| original.set(B::receive(&backend, new)?))))
    }
}

impl<T: Element, S: Shape, B: Backend> Buffer<T, S, B> {
    /// Returns a buffer that holds `value`.
    #[must_use]
    pub fn new(value: Tensor<T, S, B>) -> Self {
        Self::of(Slot::new(B::detach(value.into_array()), None))
    }

    fn of(slot: Arc<Slot<B>>) -> Self {
        Self { slot, types: PhantomData }
    }

    /// Returns the value, as a constant. No elements are copied.
    #[must_use]
    pub fn get(&self) -> Tensor<T, S, B> {
        Tensor::from_array(self.slot.get())
    }

    /// Replaces the value. No gradient flows from a later [`Self::get`] to `value`.
    ///
    /// # Panics
    ///
    /// If `value` has other run-time lengths than the buffer.
    #[fallible]
    pub fn set(&self, value: &Tensor<T, S, B>) -> Result<()> {
        let (own, new) = (&self.slot.dims[..], value.dims());
        ensure!(own == new, Shape, "the buffer has shape {own:?}, but the value has {new:?}");
        self.slot.set(B::detach(value.array()))
    }
}

impl<T: Element, S: Shape, B: Backend> Clone for Buffer<T, S, B> {
    fn clone(&self) -> Self {
        // Inside `value_and_grad`, a clone of a layer still stands for the caller's.
        let is_traced = self.slot.write_back.is_some();
        Self::of(if is_traced { self.slot.clone() } else { Slot::new(self.slot.get(), None) })
    }
}

impl<T: Element, S: Shape, B: Backend> fmt::Debug for Buffer<T, S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Buffer").field(&self.get()).finish()
    }
}

impl<T: Element, S: Shape, B: Backend> Erased for Buffer<T, S, B> {
    fn describe(&self) -> (DType, &[usize]) {
        (T::DTYPE, &self.slot.dims)
    }

    fn with_array(&self, take: &mut dyn FnMut(&dyn Any)) {
        take(&self.slot.get());
    }

    fn batch(&self) -> Box<dyn Batch> {
        Box::new(Vec::<(usize, Array<B>)>::new())
    }

    fn is_parameter(&self) -> bool {
        false
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> Tensors for Buffer<T, S, B> {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        visit(path, self);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> MapTensors for Buffer<T, S, B> {
    type Backend = B;
    type On<B2: Backend> = Buffer<T, S, B2>;
}

impl<T: Element, S: Shape, From: Backend, To: Backend> Rebuild<Buffer<T, S, From>> for Buffer<T, S, To> {
    fn rebuild_from<V: Visitor>(
        source: &Buffer<T, S, From>,
        path: &Path<'_>,
        walk: &mut Walk<V>,
    ) -> Result<Self> {
        let array = To::detach(walk.replace(source, source.slot.get(), path)?);
        Ok(Self::of(if walk.visitor.links_buffers() {
            source.slot.linked(array)
        } else {
            Slot::new(array, None)
        }))
    }
}

impl<T: Element, S: Shape> FromTensors for Buffer<T, S> {
    fn claims_name(rest: Option<&str>) -> bool {
        rest.is_none()
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        Tensor::from_source(path, source).map(Self::new)
    }
}
