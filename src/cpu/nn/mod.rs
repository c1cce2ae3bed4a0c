//! The kernels of neural networks, each with its gradient, which would take many passes if it were composed.

pub(super) mod activation;
pub(super) mod cross_entropy;
#[cfg(feature = "rand")]
pub(super) mod dropout;
pub(crate) mod layer_norm;
mod moments;
pub(super) mod recurrence;
pub(crate) mod rms_norm;
pub(super) mod rope;
mod rows;
mod short_layer_norm;
mod short_softmax;
pub(crate) mod softmax;
