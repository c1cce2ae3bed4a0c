//! Files, serde, and other crates' arrays. Each is behind a feature.

#[cfg(feature = "_files")]
mod archive;
#[cfg(feature = "_files")]
mod bytes;
#[cfg(any(feature = "npy", feature = "safetensors"))]
mod containers;
#[cfg(feature = "_files")]
mod contents;
#[cfg(any(feature = "_files", feature = "csv"))]
mod file;
#[cfg(feature = "gguf")]
mod gguf;
#[cfg(any(feature = "safetensors", feature = "gguf"))]
mod header;
#[cfg(any(feature = "safetensors", feature = "gguf"))]
mod mapped;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "npy")]
mod npy;
#[cfg(any(feature = "_files", feature = "csv"))]
mod opened;
#[cfg(feature = "safetensors")]
mod safetensors;
#[cfg(any(feature = "npy", feature = "safetensors", feature = "csv"))]
mod save;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "_files")]
mod spool;
#[cfg(feature = "csv")]
mod table;

#[cfg(feature = "_files")]
pub use self::archive::Archive;
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub use self::containers::TensorFiles;
#[cfg(feature = "gguf")]
pub use self::gguf::{FromMetadata, Gguf};
#[cfg(feature = "nalgebra")]
pub use self::nalgebra::MatrixShape;
#[cfg(feature = "csv")]
pub use self::table::{TableShape, TextFormat};
