//! Reverse-mode differentiation, as a backend.
//!
//! Rules sit with the primitives, and are written in the primitives of the backend beneath. So composed ops
//! need no rule, and a gradient can itself be differentiated.

// Each module imports only from those above it.
mod complex;
mod total;

mod graph;

mod backward;

mod products;
mod statistics;

mod rules;

mod attention;
mod binary;
mod channel_norm;
mod convolution;
mod cross_entropy;
#[cfg(feature = "fft")]
mod fourier;
mod linalg;
mod pooling;
mod recurrence;
mod resample;

mod fused;
mod unary;

mod traced;

mod attach;
mod descent;

mod backend;

mod api;
mod custom;

mod jacobian;

pub use api::{LossShape, try_value_and_grad, try_value_and_grad_with, value_and_grad, value_and_grad_with};
pub use custom::{custom_grad, recompute, try_custom_grad, try_recompute};
pub use jacobian::{
    hessian, jacobian, try_hessian, try_jacobian, try_value_and_jacobian, value_and_jacobian,
};
pub use traced::Grad;
