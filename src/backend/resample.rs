//! Resizing and sampling, and their gradients.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResampleOp {}
