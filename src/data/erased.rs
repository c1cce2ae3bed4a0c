//! One tensor of any type and backend behind a pointer, and reading many such with few waits.

use std::any::Any;
use std::sync::Arc;

use super::AnyTensor;
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// A tensor with nothing of its type left.
pub trait Erased: Any + Send + Sync {
    /// The dtype and the lengths.
    fn describe(&self) -> (DType, &[usize]);

    /// Calls back with the `Array` of whichever backend this is on.
    fn with_array(&self, take: &mut dyn FnMut(&dyn Any));

    /// An empty batch for tensors on this one's backend.
    fn batch(&self) -> Box<dyn Batch>;

    /// Whether it is on a gradient backend.
    fn is_traced(&self) -> bool {
        false
    }

    /// Whether it takes a gradient, and an optimiser changes it.
    fn is_parameter(&self) -> bool {
        let dtype = self.describe().0;
        dtype.is_float() || dtype.is_complex()
    }
}

impl dyn Erased {
    /// A tensor's identity.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// The array, if it is on `B`.
    pub(crate) fn array_on<B: Backend>(&self) -> Option<Array<B>> {
        let mut found = None;
        self.with_array(&mut |array| found = array.downcast_ref().cloned());
        found
    }
}

impl<T: Element, S: Shape, B: Backend> Erased for Tensor<T, S, B> {
    fn describe(&self) -> (DType, &[usize]) {
        (T::DTYPE, self.dims())
    }

    fn with_array(&self, take: &mut dyn FnMut(&dyn Any)) {
        take(&self.array());
    }

    fn batch(&self) -> Box<dyn Batch> {
        Box::new(Vec::<(usize, Array<B>)>::new())
    }

    fn is_traced(&self) -> bool {
        B::NESTING > 0
    }
}

impl Erased for AnyTensor {
    fn describe(&self) -> (DType, &[usize]) {
        (self.dtype(), self.dims())
    }

    fn with_array(&self, take: &mut dyn FnMut(&dyn Any)) {
        take(&self.0);
    }

    fn batch(&self) -> Box<dyn Batch> {
        Box::new(Vec::<(usize, Array<Cpu>)>::new())
    }
}

/// Arrays of one backend that wait to be read, each with its position among all that are wanted.
pub trait Batch {
    /// Adds the tensor if it is on this backend, and says whether it is.
    fn offer(&mut self, position: usize, tensor: &dyn Erased) -> bool;

    fn download(self: Box<Self>) -> Result<Vec<(usize, Array<Cpu>)>>;
}

impl<B: Backend> Batch for Vec<(usize, Array<B>)> {
    fn offer(&mut self, position: usize, tensor: &dyn Erased) -> bool {
        tensor.array_on().map(|array| self.push((position, array))).is_some()
    }

    fn download(self: Box<Self>) -> Result<Vec<(usize, Array<Cpu>)>> {
        let (positions, arrays): (Vec<_>, Vec<_>) = self.into_iter().unzip();
        Ok(positions.into_iter().zip(B::download(arrays)?).collect())
    }
}

/// Brings tensors to the host, in order, with one `download` for each backend among them.
pub(crate) fn read_all<'a>(tensors: impl IntoIterator<Item = &'a dyn Erased>) -> Result<Vec<Array<Cpu>>> {
    let mut batches: Vec<Box<dyn Batch>> = Vec::new();
    for (position, tensor) in tensors.into_iter().enumerate() {
        if !batches.iter_mut().any(|batch| batch.offer(position, tensor)) {
            let mut batch = tensor.batch();
            batch.offer(position, tensor);
            batches.push(batch);
        }
    }
    let mut arrays = Vec::new();
    for batch in batches {
        arrays.extend(batch.download()?);
    }
    arrays.sort_by_key(|(position, _)| *position);
    Ok(arrays.into_iter().map(|(_, array)| array).collect())
}

/// A [`Tensor`] or an [`AnyTensor`], or a pointer to one. The trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a single tensor")]
pub trait SingleTensor {
    #[doc(hidden)]
    fn erased(&self) -> &dyn Erased;
}

impl<T: Element, S: Shape, B: Backend> SingleTensor for Tensor<T, S, B> {
    fn erased(&self) -> &dyn Erased {
        self
    }
}

impl SingleTensor for AnyTensor {
    fn erased(&self) -> &dyn Erased {
        self
    }
}

macro_rules! pointers {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<X: SingleTensor> SingleTensor for $pointer {
            fn erased(&self) -> &dyn Erased {
                X::erased(self)
            }
        }
    )+};
}

pointers!(&X, Box<X>, Arc<X>);
