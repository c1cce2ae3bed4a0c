//! Convolution, pooling, resizing and Fourier transforms.

use tenshape::prelude::*;
use tenshape::{Activation, GridSample, Resize, window};

use super::{List, workloads};

type Images = Tensor<f32, (Dyn, Dyn, Dyn, Dyn)>;

/// Channels-last images, in PyTorch's order of axes.
fn first(x: &Images) -> Images {
    x.permute((Axis::<0>, Axis::<3>, Axis::<1>, Axis::<2>))
}

/// The sizes of well-known models.
pub const LIST: List = List {
    script: "images.py",
    uncompared: &["shrink_u8"],
    targets: [1.3, 0.8],
    for_each: workloads! {
        inputs {
            photo: f32 [Dyn, Dyn, Dyn, Dyn];
            stem: f32 [Dyn, Dyn, Dyn, Dyn];
            x56: f32 [Dyn, Dyn, Dyn, Dyn];
            w64: f32 [Dyn, Dyn, Dyn, Dyn];
            x7: f32 [Dyn, Dyn, Dyn, Dyn];
            w512: f32 [Dyn, Dyn, Dyn, Dyn];
            w1x1: f32 [Dyn, Dyn, Dyn, Dyn];
            each: f32 [Dyn, Dyn, Dyn, Dyn];
            up: f32 [Dyn, Dyn, Dyn, Dyn];
            digits: f32 [Dyn, Dyn, Dyn, Dyn];
            w5: f32 [Dyn, Dyn, Dyn, Dyn];
            mel: f32 [Dyn, Dyn, Dyn];
            w1d: f32 [Dyn, Dyn, Dyn];
            x112: f32 [Dyn, Dyn, Dyn, Dyn];
            frame: f32 [Dyn, Dyn, Dyn, Dyn];
            pixels: u8 [Dyn, Dyn, Dyn, Dyn];
            frames: f32 [Dyn, Dyn];
            sound: f32 [Dyn];
            z: Complex<f32> [Dyn, Dyn];
            prime: Complex<f64> [Dyn];
        }

        stem_7x7 = photo.conv2d(&stem, window![stride = 2, pad = 3]);
        conv_3x3 = x56.conv2d(&w64, window![pad = 1]);
        deep_3x3 = x7.conv2d(&w512, window![pad = 1]);
        conv_1x1 = x56.conv2d(&w1x1, window![]);
        depthwise = x56.conv2d(&each, window![pad = 1, groups = 64]);
        one_channel = digits.conv2d(&w5, window![]);
        transposed = x56.conv_transpose2d(&up, window![stride = 2, pad = 1]);
        conv_1d = mel.conv1d(&w1d, window![pad = 1]);
        conv_gradients = value_and_grad(&(x56.clone(), w64.clone()), |(x, w)| x.conv2d(w, window![pad = 1]).square().mean()).1.1;
        max_pool = x112.max_pool2d(window![size = 3, stride = 2, pad = 1]);
        avg_pool = x112.avg_pool2d(window![size = 2]);
        shrink = frame.resize(shape![224, 224], Resize::linear().antialias());
        shrink_u8 = pixels.resize(shape![224, 224], Resize::cubic().antialias());
        enlarge = x56.resize(shape![112, 112], Resize::linear());
        rfft_frames = frames.rfft(1);
        rfft_long = sound.rfft(0);
        fft_rows = z.fft(1);
        fft_columns = z.fft(0);
        fft_prime = prime.fft(0);
    },
};

/// Odd sizes, other layouts and dtypes, and the ops around a convolution.
pub const ODD: List = List {
    script: "odd_images.py",
    uncompared: &[],
    targets: [1.3, 0.8],
    for_each: workloads! {
        inputs {
            odd: f32 [Dyn, Dyn, Dyn, Dyn];
            w_odd: f32 [Dyn, Dyn, Dyn, Dyn];
            bias: f32 [Dyn];
            w_wide: f32 [Dyn, Dyn, Dyn, Dyn];
            last: f32 [Dyn, Dyn, Dyn, Dyn];
            w_last: f32 [Dyn, Dyn, Dyn, Dyn];
            w_each: f32 [Dyn, Dyn, Dyn, Dyn];
            rgb: f32 [Dyn, Dyn, Dyn, Dyn];
            w_rgb: f32 [Dyn, Dyn, Dyn, Dyn];
            w_patch: f32 [Dyn, Dyn, Dyn, Dyn];
            wide: f32 [Dyn, Dyn, Dyn, Dyn];
            w96: f32 [Dyn, Dyn, Dyn, Dyn];
            small: f32 [Dyn, Dyn, Dyn, Dyn];
            w960: f32 [Dyn, Dyn, Dyn, Dyn];
            w_squeeze: f32 [Dyn, Dyn, Dyn, Dyn];
            volume: f32 [Dyn, Dyn, Dyn, Dyn, Dyn];
            w3d: f32 [Dyn, Dyn, Dyn, Dyn, Dyn];
            signal: f32 [Dyn, Dyn, Dyn];
            taps: f32 [Dyn, Dyn, Dyn];
            odd_f64: f64 [Dyn, Dyn, Dyn, Dyn];
            w_f64: f64 [Dyn, Dyn, Dyn, Dyn];
            odd_f16: f16 [Dyn, Dyn, Dyn, Dyn];
            w_f16: f16 [Dyn, Dyn, Dyn, Dyn];
            gain: f32 [Dyn];
            grid: f32 [Dyn, Dyn, Dyn, Dyn];
            hann: f32 [Dyn];
            speech: f32 [Dyn];
            image: f32 [Dyn, Dyn];
        }

        odd_3x3 = odd.conv2d_with(&w_odd, &bias, Activation::Relu, window![pad = 1]);
        odd_strided = odd.conv2d(&w_wide, window![stride = [2, 3], pad = 2]);
        dilated = odd.conv2d(&w_odd, window![pad = 6, dilation = 6]);
        last_3x3 = first(&last).conv2d(&w_last, window![pad = 1]);
        last_stem = first(&rgb).conv2d(&w_rgb, window![stride = 2, pad = 3]);
        last_depthwise = first(&last).conv2d(&w_each, window![pad = 1, groups = 64]);
        last_max_pool = first(&last).max_pool2d(window![size = 3, stride = 2, pad = 1]);
        last_resize = first(&rgb).resize(shape![97, 131], Resize::cubic().antialias());
        patches = first(&rgb).conv2d(&w_patch, window![stride = 16]);
        depthwise_strided = wide.conv2d(&w96, window![stride = 2, pad = 1, groups = 96]);
        depthwise_7x7s = small.conv2d(&w960, window![pad = 1, groups = 960]);
        pointwise_7x7s = small.conv2d(&w_squeeze, window![]);
        conv_3d = volume.conv3d(&w3d, window![pad = 1]);
        filter_101 = signal.conv1d(&taps, window![]);
        conv_f64 = odd_f64.conv2d(&w_f64, window![pad = 1]);
        conv_f16 = odd_f16.conv2d(&w_f16, window![pad = 1]);
        strided_gradients = value_and_grad(&(odd.clone(), w_odd.clone()), |(x, w)| x.conv2d(w, window![stride = 2]).square().mean()).1.1;
        depthwise_gradients = value_and_grad(&(wide.clone(), w96.clone()), |(x, w)| x.conv2d(w, window![groups = 96]).square().mean()).1.1;
        pool_gradient = value_and_grad(&wide, |x| x.max_pool2d(window![size = 2]).square().mean()).1;
        adaptive_pool = odd.adaptive_avg_pool2d(shape![7, 7]);
        batch_norm = wide.batch_norm(&gain, &gain, &gain, &gain, 1e-5);
        group_norm = wide.group_norm(32, &gain, &gain, 1e-5);
        grid_sample = odd.grid_sample(&grid, GridSample::linear());
        stft = speech.stft(&hann, 160);
        rfft_2d = image.rfft((Axis::<0>, Axis::<1>));
        dct = image.dct(1);
    },
};
