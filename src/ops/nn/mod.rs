//! The ops of neural networks.

mod append;
mod attention;
mod channel_norm;
#[cfg(feature = "rand")]
mod dropout;
mod loss;
mod mask;
mod norm;
mod rms_norm;
mod rope;
mod softmax;

pub use append::Growable;
pub(crate) use attention::attention;
pub use loss::CrossEntropy;
pub use mask::{AttentionMask, BoolOrFloat, Mask};
pub use rope::{Rope, RopePositions};
