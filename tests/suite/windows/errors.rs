//! The mistakes that only run time can find. Those that the compiler finds are in `ui-tests/windows/`.

use tenshape::prelude::*;
use tenshape::{Activation, Result, window};

use crate::common::layouts::Dynamic;

fn ones(dims: &[usize]) -> Dynamic<f32> {
    Tensor::ones(dims)
}

#[track_caller]
fn fails(result: Result<Dynamic<f32>>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}

#[test]
fn wrong_shapes_are_named() {
    let (x, w) = (ones(&[2, 6, 5, 5]), ones(&[4, 3, 3, 3]));
    fails(
        x.try_conv2d(&w, window![]),
        "conv2d: the input has 6 channels, but a weight of shape [4, 3, 3, 3] takes 3",
    );
    fails(
        x.try_conv2d(&w, window![groups = 3]),
        "conv2d: the input has 6 channels, but a weight of shape [4, 3, 3, 3] takes 9 in 3 groups",
    );
    fails(
        x.try_conv2d(&w, window![groups = 4]),
        "conv2d: the input's 6 channels do not divide into 4 groups",
    );
    fails(
        x.try_conv2d(&ones(&[5, 3, 3, 3]), window![groups = 2]),
        "conv2d: the result's 5 channels do not divide into 2 groups",
    );
    fails(
        x.try_conv_transpose2d(&w, window![]),
        "conv_transpose2d: the input has 6 channels, but a weight of shape [4, 3, 3, 3] takes 4",
    );
    fails(
        x.try_conv2d_with(&w, &ones(&[3]), Activation::Relu, window![groups = 2]),
        "conv2d_with: the bias has shape [3], but the result has 4 channels",
    );
    fails(x.try_conv3d(&w, window![]), "conv3d: the weight has shape [4, 3, 3, 3], but needs 5 axes");
    fails(
        x.try_max_pool1d(window![size = 2]),
        "max_pool1d: the input has shape [2, 6, 5, 5], but needs 3 axes, or 2 without a batch",
    );
}

#[test]
fn a_window_must_leave_a_result() {
    let x = ones(&[1, 5, 4]);
    fails(
        x.try_avg_pool2d(window![size = 3, dilation = [2, 3], pad = 1, stride = 1]),
        "avg_pool2d: a window of size 3 and dilation 3 does not fit axis 2, of length 4 with padding of (1, 1)",
    );
    fails(
        x.try_conv_transpose2d(&ones(&[1, 1, 2, 2]), window![pad = 3]),
        "conv_transpose2d: padding of (3, 3) leaves nothing of the 6 positions along axis 1 of the result",
    );
    fails(
        ones(&[1, 0]).try_conv_transpose1d(&ones(&[1, 1, 2]), window![]),
        "conv_transpose1d: axis 1 of the input is empty",
    );
}

#[test]
fn wrong_settings_are_named() {
    let (x, w, zero, two) = (ones(&[1, 5]), ones(&[1, 1, 2]), 0, 2);
    fails(
        x.try_conv1d(&w, window![stride = zero]),
        "conv1d: the window's stride must be at least 1, but is 0",
    );
    fails(
        x.try_conv1d(&w, window![dilation = zero]),
        "conv1d: the window's dilation must be at least 1, but is 0",
    );
    fails(x.try_conv1d(&w, window![groups = zero]), "conv1d: groups must be at least 1, but is 0");
    fails(
        x.try_conv1d(&ones(&[1, 1, 0]), window![]),
        "conv1d: the window's size must be at least 1, but is 0",
    );
    fails(
        x.try_max_pool1d(window![size = zero]),
        "max_pool1d: the window's size must be at least 1, but is 0",
    );
    fails(
        x.try_conv_transpose1d(&w, window![stride = 2, output_pad = two]),
        "conv_transpose1d: output_pad is 2, but must be less than the stride, 2, or the dilation, 1",
    );
}

#[test]
fn no_setting_overflows() {
    let (x, w, top) = (ones(&[1, 5, 5]), ones(&[1, 1, 2, 2]), usize::MAX);
    for huge in [top, top / 2, top / 4, top / 64] {
        assert!(x.try_conv2d(&w, window![pad = huge]).is_err());
        assert!(x.try_conv2d(&w, window![dilation = huge]).is_err());
        assert!(x.try_conv2d(&w, window![groups = huge]).is_err());
        assert!(x.try_conv_transpose2d(&w, window![stride = huge]).is_err());
        assert!(x.try_conv_transpose2d(&w, window![stride = huge, dilation = huge, pad = same]).is_err());
        assert!(x.try_max_pool2d(window![size = huge, dilation = huge, pad = huge, ceil]).is_err());
        assert!(x.try_avg_pool2d(window![size = 2, pad = huge]).is_err());
    }
}
