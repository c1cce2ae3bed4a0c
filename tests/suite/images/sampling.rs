//! `grid_sample`: types, layouts, points that are not finite, and bad input.

use tenshape::GridSample;
use tenshape::prelude::*;

use crate::common::layouts::{on_each_backend, samplers, small};
use crate::common::{assert_close, assert_same, pattern};

axes!(Batch);

on_each_backend!(any_strides_give_the_same_result);

fn any_strides_give_the_same_result(on: &impl Backend) {
    let methods = [GridSample::nearest(), GridSample::linear().edge(), GridSample::cubic().reflect()];
    for (mut sampler, method) in samplers(on).zip(methods.into_iter().cycle()).take(30) {
        let channels = [1, 3, 9][sampler.rng.usize(..3)];
        let (x, strided) = sampler.pair(&[2, channels, 4, 5], small::<f32>);
        let (grid, strided_grid) = sampler.pair(&[2, 3, 2, 2], |rng| rng.f32() * 3.0 - 1.5);
        let found = strided.grid_sample(&strided_grid, method).to_cpu();
        assert_same(&found, &x.grid_sample(&grid, method), format!("{method:?}"));
    }
}

#[test]
fn the_result_has_the_images_channels_and_the_grids_lengths() {
    let x = Tensor::<f32, _>::ones(shape![Batch = 2, 3, 5, 7]);
    let y: Tensor<f32, shape![Batch, 3, 4, 6]> =
        x.grid_sample(&Tensor::zeros(shape![x.dims()[0], 4, 6, 2]), GridSample::linear());
    assert_eq!(y, Tensor::ones(y.shape()));
}

#[test]
fn a_cubic_in_three_axes_is_that_in_two_on_each_layer() {
    let (x, grid) = (pattern(&[1, 2, 1, 5, 6], 0), pattern(&[1, 1, 3, 4, 3], 1));
    let method = GridSample::cubic().edge();
    let flat = x.reshape_dyn([1, 2, 5, 6]).grid_sample(&grid.slice(s![0, .., .., .., ..2]), method);
    assert_close(&x.grid_sample(&grid, method).reshape_dyn([1, 2, 3, 4]), &flat, 1e-12, "a single layer");
}

#[test]
fn points_that_are_far_or_not_finite_read_the_padding_or_nan() {
    let x = tensor![[[[f32::INFINITY, 2.0, 3.0]]]];
    let grid = tensor![[[[f32::NEG_INFINITY, 0.0], [1e30, 0.0], [f32::NAN, 0.0]]]];
    for method in [GridSample::nearest(), GridSample::linear(), GridSample::cubic()] {
        assert_same(&x.grid_sample(&grid, method), &tensor![[[[0.0, 0.0, f32::NAN]]]], format!("{method:?}"));
        let at_border = x.grid_sample(&grid, method.edge());
        assert_same(&at_border, &tensor![[[[f32::INFINITY, 3.0, f32::NAN]]]], format!("{method:?}"));
    }
}

#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
#[test]
fn many_points_have_the_same_bits_on_any_threads() {
    use crate::common::layouts::Dynamic;

    let at: (Dynamic<f32>, Dynamic<f32>) =
        (pattern(&[3, 2, 9, 11], 0).cast(), pattern(&[3, 47, 53, 2], 1).cast());
    let [alone, shared] = [1, 3].map(|threads| {
        crate::common::on_threads(threads, || {
            value_and_grad(&at, |(x, grid)| x.grid_sample(grid, GridSample::linear()).square().sum())
        })
    });
    assert_eq!(alone, shared);
}

#[test]
fn bad_input_is_refused() {
    let message = |x: &[usize], grid: &[usize]| {
        pattern(x, 0).try_grid_sample(&pattern(grid, 1), GridSample::linear()).unwrap_err().to_string()
    };
    assert_eq!(
        message(&[2, 3, 4, 5], &[3, 4, 5, 2]),
        "grid_sample: images of shape [2, 3, 4, 5] need a grid of shape [2, _, _, 2], but it has shape [3, 4, 5, 2]"
    );
    assert!(message(&[3, 4, 5], &[3, 4, 1]).contains("need 4 or 5 axes"));
    assert!(message(&[1, 3, 0, 5], &[1, 1, 1, 2]).contains("no elements to sample"));
}

#[test]
fn one_grid_serves_a_whole_batch() {
    let x = tensor![[[[1.0, 3.0]]], [[[5.0, 9.0]]]];
    let sampled: Tensor<f32, shape![2, 1, 1, 1]> =
        x.grid_sample(&tensor![[[[0.0, 0.0]]]], GridSample::linear());
    assert_eq!(sampled.to_vec(), [2.0, 7.0]);
    let slope =
        value_and_grad(&tensor![[[[0.0, 0.0]]]], |grid| x.grid_sample(grid, GridSample::linear()).sum()).1;
    assert_eq!(slope[[0, 0, 0, 0]], 6.0);
}
