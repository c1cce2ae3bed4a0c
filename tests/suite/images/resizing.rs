//! `resize` and the adaptive pools: types, integers, layouts and bad input.

use tenshape::prelude::*;
use tenshape::{ErrorKind, Resize};

use super::ops::{cases, channels_last, resize_method};
use crate::common::layouts::{Dynamic, on_each_backend, samplers, small};
use crate::common::{assert_close, assert_same, dims, on_threads, pattern};

axes!(Batch);

const METHODS: [Resize; 7] = [
    Resize::nearest(),
    Resize::legacy_nearest(),
    Resize::area(),
    Resize::linear(),
    Resize::linear().antialias(),
    Resize::cubic().align_corners(),
    Resize::cubic().antialias(),
];

on_each_backend!(centres_are_at_half_pixels, any_strides_give_the_same_result);

fn centres_are_at_half_pixels(on: &impl Backend) {
    let y = tensor![2.0, 8.0].to(on).resize(shape![4], Resize::linear());
    assert_eq!(y.to_cpu(), tensor![2.0, 3.5, 6.5, 8.0]);
}

fn any_strides_give_the_same_result(on: &impl Backend) {
    for (mut sampler, method) in samplers(on).zip(METHODS.into_iter().cycle()) {
        let lengths = sampler.dims(1);
        let (plain, strided) = sampler.pair(&lengths, small::<f32>);
        let kept = sampler.rng.usize(..lengths.len());
        let size: Vec<_> =
            lengths[kept..].iter().map(|&len| if len == 0 { 0 } else { sampler.rng.usize(1..9) }).collect();
        // One axis at a time, in double precision.
        let mut expected = plain.cast::<f64>();
        for (axis, &len) in (kept..).zip(&size) {
            let mut order: Vec<_> = (0..lengths.len()).collect();
            order.swap(axis, lengths.len() - 1);
            expected = expected.permute(&order).contiguous().resize(vec![len], method).permute(&order);
        }
        assert_close(&strided.resize(&size, method).to_cpu(), &expected.cast(), 1e-5, format!("{method:?}"));
    }
}

#[test]
fn lengths_and_names_are_kept() {
    fn halve<N: Dim, H: Dim, W: Dim>(x: &Tensor<u8, shape![N, 3, H, W]>) -> Tensor<u8, shape![N, 3, H, 4]> {
        x.resize(shape![4], Resize::area())
    }
    let x = Tensor::<u8, _>::full(shape![Batch = 2, 3, 6, 8], 7);
    let y: Tensor<u8, shape![Batch, 3, 6, 4]> = halve(&x);
    let z: Tensor<u8, shape![Batch, 3, Dyn, 5]> = y.resize(shape![x.dims()[0], 5], Resize::cubic());
    let pooled: Tensor<f32, shape![Batch, 3, 1, 1]> = z.cast::<f32>().adaptive_avg_pool2d(shape![1, 1]);
    let loose: Tensor<f32, shape![Dyn, Dyn, Dyn, Dyn]> = pooled.resize(vec![2], Resize::nearest());
    assert_eq!(loose, Tensor::full([2, 3, 1, 2], 7.0));
}

#[test]
fn bytes_match_pillow_in_both_layouts() {
    for case in cases(include_str!("../../data/images/pillow.jsonl")) {
        let (from, size, hex) = (dims(&case["x"]), dims(&case["size"]), case["y"].as_str().unwrap());
        let pixels = pattern(&[1, from[0], from[1], 3], 0) * case["gain"].as_f64().unwrap() + 128.0;
        let x = pixels.cast::<u8>().permute([0, 3, 1, 2]);
        let method = resize_method(&case).antialias();
        let y = x.resize(&size, method);
        assert_eq!(y, x.contiguous().resize(&size, method));
        let expected = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        let gaps: Vec<_> = y.permute([0, 2, 3, 1]).iter().zip(expected).map(|(a, b)| a.abs_diff(b)).collect();
        // Pillow's weights are fixed-point numbers, which may round a tie the other way.
        assert!(gaps.iter().all(|&gap| gap <= 1), "{from:?} to {size:?}");
        assert!(gaps.iter().filter(|&&gap| gap == 1).count() * 50 <= gaps.len(), "{from:?} to {size:?}");
    }
}

#[test]
fn integers_are_rounded_and_held_in_range() {
    assert_eq!(tensor![i8: -128, 127].resize(shape![4], Resize::cubic()), tensor![i8: -128, -70, 69, 127]);
    assert_eq!(tensor![u16: 0, 65535].resize(shape![3], Resize::linear()), tensor![u16: 0, 32768, 65535]);
    assert_eq!(tensor![i32: 1, 2_000_000_001].resize(shape![1], Resize::area()), tensor![1_000_000_001]);
    let labels = tensor![i64: i64::MAX - 1, 3];
    assert_eq!(
        labels.resize(shape![3], Resize::legacy_nearest()),
        tensor![i64: i64::MAX - 1, i64::MAX - 1, 3]
    );
}

#[test]
fn a_tie_between_neighbours_falls_as_in_pytorchs_singles() {
    let x = Tensor::from_fn([26], |[at]| at as i32);
    assert_eq!(x.resize([11], Resize::nearest())[[5]], 12);
    assert_eq!(x.resize([22], Resize::legacy_nearest())[[11]], 12);
}

#[test]
fn an_element_with_no_weight_does_not_spread() {
    let y = tensor![1.0, f32::INFINITY, 3.0].resize(shape![5], Resize::linear().align_corners());
    assert_eq!(y, tensor![1.0, f32::INFINITY, f32::INFINITY, f32::INFINITY, 3.0]);
}

#[test]
fn large_images_have_the_same_bits_in_both_layouts_and_on_any_threads() {
    let x: Dynamic<f32> = pattern(&[2, 3, 97, 151], 0).cast();
    for (method, size) in [(METHODS[0], [131, 302]), (METHODS[5], [193, 101]), (METHODS[6], [31, 45])] {
        let both = |x: &Dynamic<f32>| {
            (x.resize(size, method), value_and_grad(x, |x| x.resize(size, method).square().sum()).1)
        };
        let (alone, shared) = (on_threads(1, || both(&x)), on_threads(3, || both(&channels_last(&x))));
        assert_same(&alone.0, &shared.0, format!("{method:?}"));
        assert_same(&alone.1, &shared.1, format!("{method:?}"));
    }
}

#[test]
fn bad_input_is_refused() {
    let x = Tensor::<f32, DynShape>::ones(vec![2, 3]);
    let message = |result: tenshape::Result<Dynamic<f32>>| result.unwrap_err().to_string();
    assert_eq!(
        message(x.try_resize([1, 2, 3], Resize::linear())),
        "resize: the size [1, 2, 3] must have at least one axis, and no more than shape [2, 3]"
    );
    assert!(message(x.try_resize([2], Resize::area().antialias())).contains("`antialias` needs the filter"));
    assert!(message(x.try_resize([2], Resize::nearest().align_corners())).contains("`align_corners` needs"));
    assert!(
        message(x.slice(s![.., ..0]).try_resize([2], Resize::linear())).contains("[2, 0] has no elements")
    );
    assert!(message(x.try_adaptive_avg_pool2d(vec![1])).contains("has 1 axes, but must have 2"));
    assert_eq!(x.resize([0], Resize::linear()).dims(), [2, 0]);
    for (method, size) in METHODS.into_iter().zip(
        [[usize::MAX, 2], [usize::MAX >> 16, 1 << if usize::BITS == 64 { 12 } else { 14 }]]
            .into_iter()
            .cycle(),
    ) {
        assert_eq!(x.try_resize(size, method).unwrap_err().kind(), ErrorKind::Memory);
    }
}

#[test]
fn rows_that_no_result_reads_cost_nothing() {
    let tall = tensor![[1.0, 3.0]].broadcast_to([usize::MAX >> 8, 2]);
    assert_eq!(tall.resize(shape![2, 2], Resize::linear()), tensor![[1.0, 3.0], [1.0, 3.0]]);
}

#[test]
fn a_constant_of_large_integers_stays_constant() {
    let odd = (1i64 << 52) + 1;
    assert_eq!(Tensor::full(shape![2], odd).resize(shape![1], Resize::linear()).to_vec(), [odd]);
}
