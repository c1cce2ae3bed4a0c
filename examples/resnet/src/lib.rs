//! Classifies photos with timm/resnet18.a1_in1k.
//!
//! [`ResNet18`] is the model and [`prepare`] makes its input, and both need tenshape alone. The default feature, `cli`, adds
//! what reads image files and finds the model's.

mod model;
pub use model::{Batch, CLASSES, Images, Logits, ResNet18};

mod prepare;
pub use prepare::{Photo, prepare};

#[cfg(feature = "cli")]
mod decode;
#[cfg(feature = "cli")]
pub use decode::read_photo;

#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
pub use files::Files;
