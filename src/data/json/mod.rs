//! Tensors from JSON text, in one pass and with no tree of values.

pub(super) mod decimal;
mod element;
mod rows;
mod syntax;

use self::element::FromJson;
use super::AnyTensor;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, with_dtype};
use crate::error::{ErrorKind, Report, Result, error};
use crate::storage::Layout;

/// With serde_json's `arbitrary_precision`, which any crate in a build may turn on, a number that is not a 64-bit
/// integer reaches a visitor as a map from this key to its text.
pub(crate) const NUMBER_KEY: &str = "$serde_json::private::Number";

impl AnyTensor {
    /// Reads a value, or arrays of values nested up to 32 deep. The first array at each depth sets that
    /// axis, and the first value the dtype: `bool`, `String`, or, as in TensorFlow.js, `f32` for every number
    /// and where there are no values. To keep integers or `f64`s exact, use [`Self::from_json_as`].
    ///
    /// # Errors
    ///
    /// On a ragged array, values of mixed kinds, a `null`, an object or a number too large for `f32`, with
    /// the element's path; and on text that is not JSON, such as `NaN`, with its line and column too.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(AnyTensor::from_json("[[1, 2.5]]")?, tensor![[1.0, 2.5]].into());
    ///
    /// let ragged = AnyTensor::from_json("[[1, 2], [3]]").unwrap_err();
    /// assert_eq!(ragged.to_string(), "from_json: element [1] should have 2 elements, but has 1");
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self> {
        read(text, None).map(Self).in_op("from_json")
    }

    /// As [`Self::from_json`], with the dtype given.
    ///
    /// A float is the nearest to the number as written, and so is the real part of a complex number. An
    /// integer is exact, however it is written: `100`, `100.0` or `1e2`.
    ///
    /// # Errors
    ///
    /// As that, and on a value that the dtype cannot hold. Numbers, `bool`s and strings never stand for one
    /// another.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let ids = AnyTensor::from_json_as("[18446744073709551615]", DType::U64)?;
    /// assert_eq!(ids, tensor![u64::MAX].into());
    ///
    /// let error = AnyTensor::from_json_as("[255, 300]", DType::U8).unwrap_err();
    /// assert_eq!(error.to_string(), "from_json_as: element [1] is 300, which u8 cannot hold");
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn from_json_as(text: &str, dtype: DType) -> Result<Self> {
        read(text, Some(dtype)).map(Self).in_op("from_json_as")
    }
}

fn read(text: &str, dtype: Option<DType>) -> Result<Array<Cpu>> {
    // RFC 8259 lets a reader ignore a byte order mark, and Windows programs write one.
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let first_value = text.trim_start_matches(['[', ' ', '\t', '\n', '\r']);
    let rank = text[..text.len() - first_value.len()].matches('[').count();
    Layout::check_rank(rank)?;
    let inferred = match first_value.chars().next() {
        Some('"') => DType::String,
        Some('t' | 'f') => DType::Bool,
        _ => DType::F32,
    };
    with_dtype!(dtype.unwrap_or(inferred), T => read_as::<T>(text, rank)).map_err(|error| {
        // In `["NA", 1]` the element blamed is not the one at fault.
        let is_guess = dtype.is_none() && inferred != DType::F32 && error.kind() == ErrorKind::DType;
        if is_guess { error!(DType, "{error}; the first value sets the dtype") } else { error }
    })
}

fn read_as<T: FromJson>(text: &str, rank: usize) -> Result<Array<Cpu>> {
    // Counting the commas first saves growing the buffer, which would hold the elements twice for a moment.
    let count =
        if T::DTYPE == DType::String { 0 } else { text.bytes().filter(|&byte| byte == b',').count() + 1 };
    let mut elements = Vec::<T>::new();
    elements
        .try_reserve_exact(count)
        .map_err(|_| error!(Memory, "not enough memory for {count} elements of {}", T::DTYPE))?;
    let dims =
        rows::read(text, rank, &mut |token| T::from_token(token).map(|element| elements.push(element)))?;
    elements.shrink_to_fit();
    Array::from_vec(&dims, elements)
}
