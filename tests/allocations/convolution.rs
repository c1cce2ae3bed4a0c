//! With its inputs, a convolution holds at most twice its inputs and its result together.

use tenshape::prelude::*;
use tenshape::window;

use crate::counter::tally;

#[track_caller]
fn assert_lean<T: Float + Upcast<T, Output = T>>(x: [usize; 4], w: [usize; 4], dilation: usize) {
    let (x, w) = (Tensor::<T, _>::ones(x).copy(), Tensor::<T, _>::ones(w).copy());
    let (y, cost) = tally(|| x.conv2d(&w, window![dilation = dilation, pad = same]));
    let (inputs, result) = ((x.len() + w.len()) * size_of::<T>(), y.len() * size_of::<T>());
    assert!(cost.peak_bytes as usize <= inputs + 2 * result, "{} bytes beside {inputs}", cost.peak_bytes);
}

#[test]
fn wide_padding_and_dilation_are_not_copied_whole() {
    assert_lean::<f32>([256, 256, 1, 1], [2, 256, 3, 3], 1);
    assert_lean::<f32>([1, 512, 12, 12], [2, 512, 3, 3], 12);
    assert_lean::<f32>([1, 256, 33, 33], [1, 256, 3, 3], 12);
}

#[test]
fn a_large_weight_in_half_precision_is_not_widened_whole() {
    assert_lean::<f16>([1, 256, 1, 1], [256, 256, 3, 3], 1);
}
