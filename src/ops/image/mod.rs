//! Resizing and sampling images.

mod adaptive;
mod grid_sample;
mod resize;
mod shapes;

pub use grid_sample::GridSample;
pub use resize::Resize;
pub use shapes::{GridFor, ResizeTo};
