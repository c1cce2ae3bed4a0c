//! The tensor type: building it, reading it, writing it and changing its type.

mod access;
mod at;
mod build;
mod compare;
mod fixed;
mod index;
pub(crate) mod inline;
pub(crate) mod lane;
#[doc(hidden)]
pub mod literal;
mod nested;
mod ranges;
mod repr;
mod retype;
mod small;
pub(crate) mod statistics;

pub use access::Iter;
pub use at::SignedIndexOf;
pub(crate) use build::checked_dims;
pub use index::IndexOf;
pub use nested::Nested;
pub(crate) use nested::{array_of, element_name, elements, wrong_length};
pub(crate) use ranges::evenly_spaced;
pub use repr::Tensor;
pub(crate) use small::Small;
