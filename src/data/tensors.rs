//! Listing the tensors in a container.

use std::any::Any;
use std::collections::HashSet;
use std::fmt::{self, Formatter};

use super::{AnyTensor, Erased, Path, SingleTensor, read_all};
use crate::backend::Backend;
use crate::dtype::{DType, Element};
use crate::error::{Result, fallible};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// What is told of each tensor in a container.
pub type Visit<'a, 'v> = &'v mut dyn FnMut(&Path<'_>, &'a dyn Erased);

/// A tensor, or anything that holds tensors, to any depth.
///
/// It is implemented for [`Tensor`] on every backend, [`AnyTensor`], `Vec`, slices, arrays, `Option`, tuples
/// of up to 12, `BTreeMap`, `HashMap`, references, `Box` and `Arc`. For your own structs,
/// [derive](macro@crate::Tensors) it.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn count_parameters(model: &impl Tensors) -> usize {
///     model.tensors().iter().map(TensorRef::len).sum()
/// }
/// assert_eq!(count_parameters(&(tensor![[1.0, 2.0]], vec![tensor![3], tensor![4]])), 4);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor or a container of tensors",
    note = "a struct becomes one with `#[derive(Tensors)]`"
)]
pub trait Tensors {
    /// Calls `visit` for every path that leads to a tensor.
    #[doc(hidden)]
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>);

    /// Lists the tensors with their dotted paths, and reads no elements.
    ///
    /// Fields come as declared, and maps in the order of their keys. A tensor that several references or
    /// `Arc`s lead to is listed once, under its first path.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = (tensor![1.0], tensor![2, 3]);
    /// let container = ([&a, &a], Some(&b));
    /// let listed = container.tensors();
    /// assert!(listed.iter().map(TensorRef::path).eq(["0.0", "1"]));
    /// ```
    #[must_use]
    fn tensors(&self) -> Vec<TensorRef<'_>> {
        let (mut listed, mut seen) = (every_path(self), HashSet::new());
        listed.retain(|entry| seen.insert(entry.tensor.address()));
        listed
    }

    /// Returns whether this very tensor is inside. Identity is the address, so a clone is another tensor.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let pair = [tensor![1.0], tensor![2.0]];
    /// assert!(pair.contains_tensor(&pair[1]));
    /// assert!(!pair.contains_tensor(&pair[1].clone()));
    /// ```
    #[must_use]
    fn contains_tensor(&self, tensor: &dyn SingleTensor) -> bool {
        let (wanted, mut found) = (tensor.erased().address(), false);
        self.visit_tensors(&Path::ROOT, &mut |_, tensor| found |= tensor.address() == wanted);
        found
    }
}

/// As [`Tensors::tensors`], but lists a shared tensor under each of its paths.
pub(super) fn every_path<P: Tensors + ?Sized>(container: &P) -> Vec<TensorRef<'_>> {
    let mut listed = Vec::new();
    container.visit_tensors(&Path::ROOT, &mut |path, tensor| {
        listed.push(TensorRef { path: path.to_string(), tensor });
    });
    listed
}

/// A tensor in a container, of any dtype, shape and backend, as [`Tensors::tensors`] lists it.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let batch = (tensor![[0.5, 1.5]], tensor![u8: 7]);
/// let labels = &batch.tensors()[1];
/// assert_eq!((labels.path(), labels.dtype(), labels.dims()), ("1", DType::U8, &[1][..]));
/// assert_eq!((labels.rank(), labels.len(), labels.is_empty()), (1, 1, false));
/// ```
#[derive(Clone)]
pub struct TensorRef<'a> {
    pub(super) path: String,
    pub(crate) tensor: &'a dyn Erased,
}

impl<'a> TensorRef<'a> {
    /// Returns the field names, positions and keys that lead here, joined by dots: `layers.0.weight`.
    /// `Option`s and pointers add nothing to it, so a tensor that is its own container has the empty path.
    #[must_use]
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Returns the element type.
    #[must_use]
    pub fn dtype(&self) -> DType {
        self.tensor.describe().0
    }

    /// Returns the length of each axis.
    #[must_use]
    pub fn dims(&self) -> &'a [usize] {
        self.tensor.describe().1
    }

    /// Returns the number of axes.
    #[must_use]
    pub fn rank(&self) -> usize {
        self.dims().len()
    }

    /// Returns the number of elements, over all axes.
    #[must_use]
    pub fn len(&self) -> usize {
        self.dims().iter().product()
    }

    /// Returns whether some axis has length 0.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the tensor itself, if `X` is exactly its type.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let list = [tensor![1, 2]];
    /// assert_eq!(list.tensors()[0].downcast_ref::<Tensor<i32, shape![2]>>(), Some(&list[0]));
    /// ```
    #[must_use]
    pub fn downcast_ref<X: SingleTensor + 'static>(&self) -> Option<&'a X> {
        (self.tensor as &dyn Any).downcast_ref()
    }

    /// Returns the tensor on the CPU. If it is already there, the buffer is shared.
    ///
    /// # Panics
    ///
    /// If its device fails. [`Self::try_to_cpu`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mixed = (tensor![u8: 1, 2], tensor![0.5]);
    /// let total: f64 = mixed.tensors().iter().map(|x| x.to_cpu().cast::<f64>().sum().item()).sum();
    /// assert_eq!(total, 3.5);
    /// ```
    #[fallible]
    pub fn to_cpu(&self) -> Result<AnyTensor> {
        Ok(AnyTensor(read_all([self.tensor])?.swap_remove(0)))
    }
}

/// Shows the path, the dtype and the shape, and reads no elements.
impl fmt::Debug for TensorRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("TensorRef")
            .field("path", &self.path)
            .field("dtype", &format_args!("{}", self.dtype()))
            .field("shape", &format_args!("{:?}", self.dims()))
            .finish()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> Tensors for Tensor<T, S, B> {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        visit(path, self);
    }
}

#[diagnostic::do_not_recommend]
impl Tensors for AnyTensor {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        visit(path, self);
    }
}
