//! `batch_norm` and `group_norm`: statistics, extreme values, layouts and bad input.

use tenshape::prelude::*;

use super::ops::channels_last;
use crate::common::layouts::{Dynamic, on_each_backend, samplers, small};
use crate::common::{assert_close, assert_same, on_threads, pattern};

axes!(Batch);

on_each_backend!(
    the_running_variance_is_unbiased,
    neither_a_rounded_mean_nor_an_overflow_leaks_in,
    any_strides_give_the_same_result
);

fn the_running_variance_is_unbiased(on: &impl Backend) {
    let (y, mean, variance) =
        tensor![[1.0], [5.0]].to(on).batch_norm_training(&tensor![1.0], &tensor![0.0], 0.0);
    assert_close(&y.to_cpu(), &tensor![[-1.0], [1.0]], 1e-6, "the result");
    assert_close(&(mean.to_cpu() * 0.1), &tensor![0.3], 1e-6, "the mean");
    assert_close(&(variance.to_cpu() * 0.1 + 0.9), &tensor![1.7], 1e-6, "the variance");
}

fn neither_a_rounded_mean_nor_an_overflow_leaks_in(on: &impl Backend) {
    let steps = [-1.341_635_4, -0.447_211_8, 0.447_211_8, 1.341_635_4];
    let cases: [(&[f32], f64, &[f32]); 5] = [
        (&[1000.1; 3], 1e-12, &[0.0; 3]),
        (&[1e7, 1e7 + 1.0, 1e7 + 2.0, 1e7 + 3.0], 1e-5, &steps),
        (&[1e25, -1e25], 1e-5, &[1.0, -1.0]),
        (&[3e38, 3e38, -3e38, -3e38], 1e-5, &[1.0, 1.0, -1.0, -1.0]),
        (&[1e-30, -1e-30], 0.0, &[1.0, -1.0]),
    ];
    let (gain, bias) = (tensor![1.0, 1.0], tensor![0.0, 0.0]);
    for ((values, eps, expected), copies) in cases.into_iter().flat_map(|case| [(case, 1), (case, 201)]) {
        let tiled = |values: &[f32]| {
            Tensor::from_fn(vec![1, 2, values.len() * copies], |at| values[at[2] % values.len()])
        };
        for x in [tiled(values).to(on), channels_last(&tiled(values).to(on))] {
            let context = format!("{copies} of {values:?}");
            assert_close(&x.group_norm(2, &gain, &bias, eps).to_cpu(), &tiled(expected), 1e-6, &context);
            assert_close(
                &x.batch_norm_training(&gain, &bias, eps).0.to_cpu(),
                &tiled(expected),
                1e-6,
                &context,
            );
        }
    }
}

fn any_strides_give_the_same_result(on: &impl Backend) {
    for mut sampler in samplers(on).take(25) {
        let dims = sampler.dims(2);
        let (x, strided) = sampler.pair(&dims, small::<f32>);
        let (v, w) = sampler.pair(&dims[1..2], |rng| rng.f32() + 0.5);
        assert_close(
            &strided.batch_norm(&w, &w, &w, &w, 0.1).to_cpu(),
            &x.batch_norm(&v, &v, &v, &v, 0.1),
            1e-5,
            "given",
        );
        assert_close(
            &strided.group_norm(1, &w, &w, 0.1).to_cpu(),
            &x.group_norm(1, &v, &v, 0.1),
            1e-5,
            "groups",
        );
    }
}

#[test]
fn the_statistics_are_typed_and_take_no_gradient() {
    let x = Tensor::from_fn(shape![Batch = 2, 3, 4], |[n, c, k]| (n * 7 + c * k) as f64);
    let (gain, bias) = (Tensor::ones(shape![3]), Tensor::zeros([3]));
    let (y, mean, variance): (_, Tensor<f64, shape![3]>, _) = x.batch_norm_training(&gain, &bias, 1e-5);
    let _: Tensor<f64, shape![Batch, 3, 4]> = y;
    assert_close(&mean, &x.mean_axis([0, 2]), 1e-14, "the mean");
    assert_close(&variance, &x.var_axis([0, 2], 1), 1e-14, "the variance");
    let (_, by_x) = value_and_grad(&x, |x| x.batch_norm_training(&gain, &bias, 1e-5).1.sum());
    assert_eq!(by_x, Tensor::zeros(x.shape()));
    assert!(x.slice(s![..0]).batch_norm_training(&gain, &bias, 1e-5).2.iter().all(|value| value.is_nan()));
}

#[test]
fn nan_stays_in_its_own_sample_and_out_of_an_unused_gradient() {
    let (x, gain) = (tensor![[1.0, 2.0, 6.0], [f32::NAN, 0.0, 1.0]], tensor![1.0, 2.0, 3.0]);
    let gradients = |x: &Tensor<f32, shape![Dyn, 3]>| {
        value_and_grad(&(x.clone(), gain.clone()), |(x, gain)| {
            x.group_norm(1, gain, gain, 1e-5).slice(s![0]).square().sum()
        })
        .1
    };
    let (both, alone) =
        (gradients(&x.clone().into_shape()), gradients(&x.slice(s![..1]).into_dyn().into_shape()));
    assert_close(&both.0.slice(s![0]), &alone.0.slice(s![0]), 1e-5, "the used sample");
    assert_eq!(both.0.slice(s![1]), tensor![0.0, 0.0, 0.0]);
    assert_close(&both.1, &alone.1, 1e-5, "the gain");
}

#[test]
fn large_batches_agree_in_both_layouts_and_have_the_same_bits_on_any_threads() {
    let at: (Dynamic<f32>, Dynamic<f32>) =
        ((pattern(&[3, 4, 157, 163], 0) + 3.0).cast(), pattern(&[4], 1).cast());
    let run = |threads, x: &Dynamic<f32>| {
        let (_, gradients) = on_threads(threads, || {
            value_and_grad(&(x.clone(), at.1.clone()), |(x, v)| {
                (x.group_norm(2, v, v, 1e-5) * x.batch_norm_training(v, v, 1e-5).0).sum()
            })
        });
        gradients
    };
    let [planar, interleaved] = [at.0.clone(), channels_last(&at.0)].map(|x| {
        let (alone, shared) = (run(1, &x), run(3, &x));
        assert_same(&alone.0, &shared.0, "by x");
        assert_same(&alone.1, &shared.1, "by the gain");
        alone
    });
    assert_close(&planar.0, &interleaved.0, 1e-5, "by x");
    assert_close(&planar.1, &interleaved.1, 1e-5, "by the gain");
}

#[test]
fn bad_input_is_refused() {
    let (x, v, short) = (pattern(&[1, 6], 0), pattern(&[6], 1), pattern(&[4], 1));
    let message = |result: tenshape::Result<Dynamic<f64>>| result.unwrap_err().to_string();
    assert_eq!(
        message(x.try_batch_norm(&v, &short, &v, &v, 1e-5)),
        "batch_norm: the variance has shape [4], but shape [1, 6] has 6 channels on axis 1"
    );
    assert!(
        message(x.try_group_norm(4, &v, &v, 1e-5))
            .contains("6 channels of shape [1, 6] do not divide into 4 groups")
    );
    assert!(message(x.try_group_norm(0, &v, &v, 1e-5)).contains("into 0 groups"));
    assert!(message(x.try_group_norm(2, &v, &v, -1.0)).contains("eps must be zero or more"));
    assert!(message(v.try_group_norm(2, &v, &v, 1e-5)).contains("no axis 1"));
    assert!(
        message(x.try_batch_norm_training(&v, &v, 1e-5).map(|all| all.0))
            .contains("two values in each channel")
    );
}

#[test]
fn running_statistics_on_the_cpu_join_traced_parameters() {
    let (x, mean, variance) = (tensor![[5.0], [9.0]], tensor![1.0], tensor![4.0]);
    let at = (tensor![1.0], tensor![0.0]);
    let slopes = value_and_grad(&at, |(gain, bias)| x.batch_norm(&mean, &variance, gain, bias, 0.0).sum()).1;
    assert_eq!(slopes, (tensor![6.0], tensor![2.0]));
}
