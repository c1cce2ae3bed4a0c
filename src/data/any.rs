//! A tensor whose dtype and shape are known only at run time.

use std::fmt::{self, Formatter};

use crate::backend::{Array, Cpu};
use crate::display;
use crate::dtype::{DType, Element, with_dtype};
use crate::error::{Report, Result, ensure, error, fallible};
use crate::shape::DynShape;
use crate::tensor::Tensor;

/// A tensor on the CPU whose dtype and shape are known only at run time, as those of outside data are.
///
/// It has no arithmetic. `Tensor::try_from` checks it against the dtype and shape that you expect, and
/// [`cast`](Self::cast) converts whatever came. Clones share the buffer.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let any = AnyTensor::from_json("[[1, 2], [3, 4], [5, 6]]")?;
/// assert_eq!((any.dtype(), any.dims()), (DType::F32, &[3, 2][..]));
///
/// let points = Tensor::<f32, shape![Dyn, 2]>::try_from(any)?;
/// assert_eq!(points.sum_axis(Axis::<0>), tensor![9.0, 12.0]);
/// # Ok::<(), tenshape::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyTensor(pub(crate) Array<Cpu>);

impl AnyTensor {
    /// Returns the element type.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(AnyTensor::from(tensor![true]).dtype(), DType::Bool);
    /// ```
    #[must_use]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// Returns the length of each axis.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(AnyTensor::from(tensor![[1, 2, 3]]).dims(), [1, 3]);
    /// ```
    #[must_use]
    pub fn dims(&self) -> &[usize] {
        self.0.dims()
    }

    /// Returns the number of axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(AnyTensor::from(tensor![[1, 2, 3]]).rank(), 2);
    /// ```
    #[must_use]
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// Returns the number of elements, over all axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(AnyTensor::from(tensor![[1, 2], [3, 4]]).len(), 4);
    /// ```
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether some axis has length 0.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(AnyTensor::from(tensor![[], []]).is_empty());
    /// ```
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Converts each element as [`Tensor::cast`] does.
    ///
    /// # Panics
    ///
    /// Where that would not compile: from complex to real, and between `String` and any other dtype.
    /// [`Self::try_cast`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let any = AnyTensor::from(tensor![u8: 1, 255]);
    /// assert_eq!(any.cast::<f64>(), tensor![f64: 1, 255]);
    /// assert!(any.try_cast::<String>().is_err());
    /// ```
    #[fallible]
    pub fn cast<T: Element>(&self) -> Result<Tensor<T, DynShape>> {
        let (from, to) = (self.dtype(), T::DTYPE);
        let drops_a_part = from.is_complex() && !to.is_complex() && to != DType::Bool;
        let crosses_text = (from == DType::String) != (to == DType::String);
        ensure!(!drops_a_part && !crosses_text, DType, "cannot cast {from} to {to}");
        Tensor::typed(self.0.clone().cast(to)?)
    }

    /// Returns both tensors in their common dtype, by the table of [`Upcast`](crate::Upcast).
    ///
    /// # Panics
    ///
    /// If they have none. [`Self::try_upcast_with`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = AnyTensor::from(tensor![u8: 200]).upcast_with(&tensor![i8: -1].into());
    /// assert_eq!((a.dtype(), b.dtype()), (DType::I16, DType::I16));
    /// ```
    #[fallible]
    pub fn upcast_with(&self, other: &Self) -> Result<(Self, Self)> {
        let (a, b) = (self.dtype(), other.dtype());
        let common = a.upcast(b).ok_or_else(|| error!(DType, "{a} and {b} have no common dtype"))?;
        Ok((Self(self.0.clone().cast(common)?), Self(other.0.clone().cast(common)?)))
    }

    /// Shows the tensor in a notebook, as [`Tensor::evcxr_display`] does.
    pub fn evcxr_display(&self) {
        display::show_in_notebook(&self.0);
    }

    /// Checks that two tensors have one dtype.
    ///
    /// # Errors
    ///
    /// If they do not; the error names both.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let error = AnyTensor::from(tensor![1.0]).check_same_dtype(&tensor![1].into()).unwrap_err();
    /// assert_eq!(error.to_string(), "check_same_dtype: dtypes differ: f32 and i32");
    /// ```
    pub fn check_same_dtype(&self, other: &Self) -> Result<()> {
        let (a, b) = (self.dtype(), other.dtype());
        if a == b {
            Ok(())
        } else {
            Err(error!(DType, "dtypes differ: {a} and {b}")).in_op("check_same_dtype")
        }
    }
}

/// Two tensors are equal if their dtypes, their lengths and all their elements are.
impl PartialEq for AnyTensor {
    // Only programs that compare then pay to compile a loop for each dtype.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.dtype() == other.dtype()
            && self.dims() == other.dims()
            && with_dtype!(self.dtype(), T => self.0.elements::<T>().eq(other.0.elements::<T>()))
    }
}

/// Prints as a [`Tensor`] does.
impl fmt::Display for AnyTensor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::display(&self.0, f)
    }
}

impl fmt::Debug for AnyTensor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        display::debug("AnyTensor", &self.0, f)
    }
}
