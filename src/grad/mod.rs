//! Reverse-mode differentiation, as a backend.
//!
//! Rules sit with the primitives, and are written in the primitives of the backend beneath. So composed ops
//! need no rule, and a gradient can itself be differentiated.

mod api;
mod backend;
mod elementwise;
mod graph;
mod rules;
mod term;

pub use api::{LossShape, try_value_and_grad, try_value_and_grad_with, value_and_grad, value_and_grad_with};
pub use backend::Grad;
