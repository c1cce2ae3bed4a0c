//! From a photo of any size to the model's input, as timm does it for this model.

use tenshape::Resize;
use tenshape::prelude::*;

/// Rows of pixels, each red, green and blue.
pub type Photo = Tensor<u8, shape![Dyn, Dyn, 3]>;

/// The length that the shorter side is given: 224 over timm's `crop_pct` of 0.95.
const SHORTER: usize = 235;

/// Only the middle of a photo is kept, so one that is longer than this many widths is cut before it is resized.
const MOST_ASPECT: usize = 16;

/// Resizes the shorter side to 235, keeps the middle 224 by 224, and scales each colour as in training.
///
/// # Panics
///
/// If the photo has no pixels.
pub fn prepare(photo: &Photo) -> Tensor<f32, shape![3, 224, 224]> {
    let shorter = photo.dims()[0].min(photo.dims()[1]);
    let colours = middle(&rearrange!("h w c -> c h w", photo), MOST_ASPECT * shorter);
    let size = [1, 2].map(|axis| SHORTER * colours.dims()[axis] / shorter);
    let square: Tensor<u8, shape![3, 224, 224]> =
        middle(&colours.resize(size, Resize::cubic().antialias()), 224).into_shape();
    let (mean, deviation) =
        (tensor![[[0.485]], [[0.456]], [[0.406]]], tensor![[[0.229]], [[0.224]], [[0.225]]]);
    (square.cast::<f32>() / 255.0 - mean) / deviation
}

/// At most `side` rows and columns. An odd margin is split as torchvision splits it.
fn middle(colours: &Tensor<u8, shape![3, Dyn, Dyn]>, side: usize) -> Tensor<u8, shape![3, Dyn, Dyn]> {
    let [(top, height), (left, width)] = [1, 2].map(|axis| {
        let len = colours.dims()[axis];
        ((len.saturating_sub(side) as f64 / 2.0).round_ties_even() as usize, len.min(side))
    });
    colours.slice(s![.., top..top + height, left..left + width])
}
