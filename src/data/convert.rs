//! Conversions into and out of `AnyTensor`, one at a time or a list at once.

use super::AnyTensor;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element};
use crate::error::{Error, Report, Result, ensure};
use crate::shape::{DynShape, Pattern, Shape, Structure};
use crate::tensor::{Nested, Tensor, array_of};

/// Checks that outside data can be a tensor of this dtype and shape type.
pub(super) fn check_type(array: &Array<Cpu>, dtype: DType, pattern: Pattern) -> Result<()> {
    check_dtype(array.dtype, dtype)?;
    pattern.check(array.dims())
}

pub(crate) fn check_dtype(found: DType, wanted: DType) -> Result<()> {
    ensure!(found == wanted, DType, "expected dtype {wanted}, but found {found}");
    Ok(())
}

/// Forgets the dtype and the shape's type, and keeps the buffer.
impl<T: Element, S: Shape> From<Tensor<T, S>> for AnyTensor {
    fn from(tensor: Tensor<T, S>) -> Self {
        Self(tensor.into_array())
    }
}

/// Shares the buffer.
impl<T: Element, S: Shape> From<&Tensor<T, S>> for AnyTensor {
    fn from(tensor: &Tensor<T, S>) -> Self {
        Self(tensor.array())
    }
}

/// Takes the dtype of the elements. Fails on a ragged row, with its path.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// assert_eq!(AnyTensor::try_from(vec![vec![1u8, 2]])?, tensor![u8: [1, 2]].into());
/// # Ok::<(), tenshape::Error>(())
/// ```
impl<N: Nested> TryFrom<Vec<N>> for AnyTensor {
    type Error = Error;

    fn try_from(rows: Vec<N>) -> Result<Self> {
        array_of(rows, DynShape::PATTERN).map(Self).in_op("try_from")
    }
}

/// Keeps the buffer, and never casts. Fails if the dtype, the rank or a static length differs.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// fn label(ids: AnyTensor) -> tenshape::Result<Tensor<i64, shape![Dyn]>> {
///     Tensor::try_from(ids).map_err(|error| error.argument("ids", "label"))
/// }
/// assert_eq!(label(tensor![i64: 7].into())?, tensor![i64: 7]);
///
/// let error = label(tensor![0.5].into()).unwrap_err();
/// assert_eq!(error.to_string(), "label: argument `ids`: expected dtype i64, but found f32");
/// # Ok::<(), tenshape::Error>(())
/// ```
impl<T: Element, S: Shape> TryFrom<AnyTensor> for Tensor<T, S> {
    type Error = Error;

    fn try_from(any: AnyTensor) -> Result<Self> {
        check_type(&any.0, T::DTYPE, S::PATTERN).in_op("try_from")?;
        Ok(Self::from_array(any.0))
    }
}

/// As from an owned one, but shares the buffer, so that a failure can be followed by another try.
impl<T: Element, S: Shape> TryFrom<&AnyTensor> for Tensor<T, S> {
    type Error = Error;

    fn try_from(any: &AnyTensor) -> Result<Self> {
        Self::try_from(any.clone())
    }
}

fn convert_all<X>(members: impl IntoIterator<Item: TryInto<X, Error = Error>>) -> Result<Vec<X>> {
    let converted = members.into_iter().map(TryInto::try_into).enumerate();
    let blamed = converted.map(|(position, member)| member.map_err(|error| error.in_member(position)));
    blamed.collect::<Result<_>>().in_op("try_from_all")
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// Converts each of a list of [`AnyTensor`]s or of nested `Vec`s, as `try_from` does.
    ///
    /// # Errors
    ///
    /// At the first member that does not convert. The error gives its position, which [`Error::argument`]
    /// joins to your name for the list.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let xs = [vec![1, 2], vec![3, 4], vec![5]];
    /// let error = Tensor::<i32, shape![2]>::try_from_all(xs).unwrap_err().argument("xs", "outline");
    /// assert_eq!(error.to_string(), "outline: argument `xs[2]`: expected shape [2], but found [1]");
    /// ```
    pub fn try_from_all(members: impl IntoIterator<Item: TryInto<Self, Error = Error>>) -> Result<Vec<Self>> {
        convert_all(members)
    }
}

impl AnyTensor {
    /// Converts each of a list of nested `Vec`s, as `try_from` does.
    ///
    /// # Errors
    ///
    /// As [`Tensor::try_from_all`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let error = AnyTensor::try_from_all([vec![vec![1]], vec![vec![2], vec![]]]).unwrap_err();
    /// assert_eq!(error.to_string(), "try_from_all: member [1]: element [1] should have 1 element, but has 0");
    /// ```
    pub fn try_from_all(members: impl IntoIterator<Item: TryInto<Self, Error = Error>>) -> Result<Vec<Self>> {
        convert_all(members)
    }
}
