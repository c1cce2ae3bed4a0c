//! Walking strided arrays, and handing their elements to kernels as contiguous slices of the dtype they take.

pub(crate) mod convert;
pub(crate) mod driver;
pub(crate) mod fixed;
pub(crate) mod halves;
pub(crate) mod kernel;
pub(crate) mod pairs;
pub(crate) mod reader;
pub(crate) mod region;
pub(crate) mod short;
pub(crate) mod square;
pub(crate) mod strided;
pub(crate) mod tiles;
mod truncate;
