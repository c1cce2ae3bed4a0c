//! Files, serde, and other crates' arrays. Each is behind a feature.

#[cfg(feature = "_files")]
mod archive;
#[cfg(feature = "_files")]
mod bytes;
#[cfg(feature = "_files")]
mod containers;
#[cfg(feature = "_files")]
mod contents;
#[cfg(feature = "_files")]
mod file;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "_files")]
mod opened;
#[cfg(feature = "safetensors")]
mod safetensors;
#[cfg(feature = "_files")]
mod save;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "_files")]
mod spool;

#[cfg(feature = "nalgebra")]
pub use self::nalgebra::MatrixShape;
#[cfg(feature = "_files")]
pub use self::{archive::Archive, containers::TensorFiles};
