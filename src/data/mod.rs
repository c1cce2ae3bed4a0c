//! Data whose type is known at run time, containers of tensors, and training logs.

mod any;
mod buffer;
mod containers;
mod convert;
mod erased;
mod field;
#[cfg(feature = "rand")]
mod generator;
pub mod groups;
mod json;
mod load;
mod logs;
mod map;
mod map_parameters;
pub(crate) mod parameters;
mod path;
mod quantized;
mod rebuild;
mod tensors;
#[cfg(test)]
mod tests;

pub use any::AnyTensor;
pub use buffer::Buffer;
#[cfg(feature = "npy")]
pub(crate) use convert::check_dtype;
pub(crate) use erased::read_all;
pub use erased::{Erased, SingleTensor};
pub use field::field;
#[cfg(feature = "serde")]
pub(crate) use json::NUMBER_KEY;
#[cfg(feature = "csv")]
pub(crate) use json::decimal::Decimal;
use load::claims_under;
pub use load::{FromTensors, Source};
pub use logs::{Loggable, Logs, LogsIter, RankZero, ResolvedLogs};
pub use map::MapTensors;
pub use map_parameters::MapParameters;
pub use path::Path;
pub(crate) use path::named;
pub(crate) use rebuild::{Leaf, rebuild, same_backend};
pub use rebuild::{Rebuild, Visitor, Walk};
pub use tensors::{TensorRef, Tensors, Visit};
