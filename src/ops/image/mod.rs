//! Resizing and sampling images.

pub mod exports {}
