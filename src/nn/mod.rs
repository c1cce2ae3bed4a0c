//! The layers of neural networks. [The manual](crate::manual::layers) shows how to build a model from them.
//!
//! A layer is a plain struct of tensors, with PyTorch's field names and initialisation. Its type parameters are a dtype, its
//! sizes as a [`shape![..]`](crate::shape), and a backend. Constructors that draw random weights need the feature `rand`.

#[cfg(feature = "rand")]
mod init;
pub(crate) mod sizes;

mod attention;
mod batch_norm;
mod conv;
mod embedding;
mod linear;
mod mode;
mod norm;
pub(crate) mod recurrent;

pub use crate::data::Buffer;
pub use attention::MultiheadAttention;
pub use batch_norm::BatchNorm;
pub use conv::{Conv1d, Conv2d};
pub use embedding::Embedding;
pub use linear::Linear;
pub use mode::Mode;
pub use norm::{GroupNorm, LayerNorm, RmsNorm};
pub use recurrent::{Gru, Lstm};
