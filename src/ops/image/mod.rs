//! Resizing and sampling images.

mod adaptive;
mod grid_sample;
mod resize;
mod shapes;

pub use shapes::{GridFor, ResizeTo};

/// What the crate's root exports.
pub mod exports {
    pub use super::grid_sample::GridSample;
    pub use super::resize::Resize;
    pub use crate::ops::nn::{AttentionMask, BoolOrFloat, Growable, Mask, Rope, RopePositions};
    pub use crate::shape::Attend;
}
