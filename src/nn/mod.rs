//! The layers of neural networks.

pub use crate::data::Buffer;
