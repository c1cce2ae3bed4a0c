//! What a step does at the edges: half precision, sharing, layouts and mistakes.

use std::collections::BTreeMap;
use std::sync::Arc;

use tenshape::optim::{Adam, AdamW, Schedule, Sgd, clip_grad_norm, try_clip_grad_norm};
use tenshape::prelude::*;
use tenshape::{BlockFormat, Quantized};

use crate::common::layouts::on_each_backend;

on_each_backend!(
    eps_is_not_scaled_by_the_bias_correction,
    the_state_of_half_precision_does_not_underflow,
    half_precision_is_rounded_once_a_step,
    any_layout_and_length_steps_alike,
    clones_keep_their_values,
    an_infinite_weight_stays_without_decay,
    clipping_takes_huge_mixed_and_empty_gradients,
);

fn eps_is_not_scaled_by_the_bias_correction(on: &impl Backend) {
    let mut x = tensor![1.0].to(on);
    AdamW::new(&x, 0.1).eps(1e-8).weight_decay(0.1).step(&mut x, &tensor![1e-8].to(on));
    assert_close!(x.to_cpu(), tensor![0.94], rtol = 0.0, atol = 1e-6);
}

fn the_state_of_half_precision_does_not_underflow(on: &impl Backend) {
    let mut x = tensor![f16: 1.0, 1.0].to(on);
    Adam::new(&x, 0.1).step(&mut x, &tensor![f16: 0.0, 1e-3].to(on));
    assert_eq!(x.to_cpu(), tensor![f16: 1.0, 0.9]);
}

fn wave(len: usize, step: f32) -> Tensor<f32, shape![Dyn]> {
    Tensor::from_fn([len], |[k]| (k as f32 * step + 0.5).sin())
}

fn half_precision_is_rounded_once_a_step(on: &impl Backend) {
    let mut narrow = wave(2500, 0.1).cast::<bf16>().to(on);
    let mut wide = narrow.to_cpu().cast::<f32>();
    let (mut of_narrow, mut of_wide) = (AdamW::new(&narrow, 0.05), AdamW::new(&wide, 0.05));
    for step in 1..4 {
        let gradient = wave(2500, step as f32).cast::<bf16>();
        of_narrow.step(&mut narrow, &gradient.to(on));
        of_wide.step(&mut wide, &gradient.cast());
        wide = wide.cast::<bf16>().cast();
        assert_eq!(narrow.to_cpu().cast::<f32>(), wide);
    }
}

fn any_layout_and_length_steps_alike(on: &impl Backend) {
    for [rows, columns] in [[0, 3], [1, 1], [5, 13], [301, 227]] {
        let matrix = |step| wave(rows * columns, step).reshape(to![rows, columns]);
        let (mut x, g) = (matrix(0.3).to(on).transpose(), matrix(0.7).to(on).flip(0).transpose());
        let (before, slope) = (x.to_cpu(), g.to_cpu());
        let mut sgd = Sgd::new(&x, 0.5).momentum(0.5);
        sgd.step(&mut x, &g);
        sgd.step(&mut x, &Tensor::scalar(2.0).to(on).broadcast_to(g.shape()));
        assert_close!(x.to_cpu(), before - slope * 0.75 - 1.0, atol = 1e-6);
    }
}

fn clones_keep_their_values(on: &impl Backend) {
    let mut x = wave(100, 1.0).to(on);
    let (kept, gradient) = (x.clone(), x.clone());
    let mut adam = Adam::new(&x, 0.1);
    adam.step(&mut x, &gradient);
    let (mut twin, mut twins_adam) = (x.clone(), adam.clone());
    adam.step(&mut x, &(-&gradient));
    twins_adam.step(&mut twin, &(-&gradient));
    assert_eq!((kept.to_cpu(), twin.to_cpu()), (wave(100, 1.0), x.to_cpu()));
    assert_ne!(x.to_cpu(), kept.to_cpu());
}

fn an_infinite_weight_stays_without_decay(on: &impl Backend) {
    let mut x = tensor![f32::NEG_INFINITY, 1.0].to(on);
    Sgd::new(&x, 0.5).step(&mut x, &tensor![0.0, 1.0].to(on));
    assert_eq!(x.to_cpu(), tensor![f32::NEG_INFINITY, 0.5]);
}

fn clipping_takes_huge_mixed_and_empty_gradients(on: &impl Backend) {
    let mut grads = (tensor![3e20], Tensor::scalar(4e20f64), wave(0, 1.0), tensor![7]).to(on);
    assert_close!(clip_grad_norm(&mut grads, 5.0).to_cpu(), Tensor::scalar(5e20f32));
    let (first, second, _, integers) = grads.to_cpu();
    assert_close!(first, tensor![3.0]);
    assert_close!(second, Tensor::scalar(4.0f64), atol = 1e-5);
    assert_eq!(integers, tensor![7]);

    // The norm and the factor are both out of the range of `f16`.
    let mut grads = tensor![f16: 48000.0, 64000.0].to(on);
    assert_eq!(clip_grad_norm(&mut grads, 1e-3).to_cpu().item(), 80000.0);
    assert_eq!(grads.to_cpu(), tensor![f16: 6e-4, 8e-4]);

    let mut grads = tensor![3.0, 4.0].to(on);
    for max_norm in [6.0, f64::INFINITY] {
        assert_eq!(
            (clip_grad_norm(&mut grads, max_norm).to_cpu().item(), grads.to_cpu()),
            (5.0, tensor![3.0, 4.0])
        );
    }
}

#[test]
fn tied_weights_take_one_step_and_stay_tied() {
    let shared = Arc::new(wave(20, 1.0));
    let mut model = BTreeMap::from([("embedding".to_owned(), shared.clone()), ("head".to_owned(), shared)]);
    let (_, grads) = value_and_grad(&model, |m| m["embedding"].sum() + m["head"].sum());
    Sgd::new(&model, 0.5).step(&mut model, &grads);
    assert!(Arc::ptr_eq(&model["embedding"], &model["head"]));
    assert_eq!(*model["head"], wave(20, 1.0) - 1.0);
}

#[test]
fn only_parameters_change() {
    let fixed: Quantized<shape![1, 2]> = tensor![[1.0, 2.0]].quantize(BlockFormat::F32);
    let mut model = (tensor![4.0], tensor![7], fixed, tensor![4.0]);
    let (_, grads) = value_and_grad(&model, |m| m.0.sum() + m.3.sum());
    Sgd::new(&model, 0.5).weight_decay(0.5).step(&mut model, &grads);
    let (first, count, fixed, last) = model;
    assert_eq!(
        (first, count, fixed.dequantize(), last),
        (tensor![2.5], tensor![7], tensor![[1.0, 2.0]], tensor![2.5])
    );
}

#[test]
fn a_loop_of_steps_has_a_gradient() {
    // Each step halves `x`, so the last is an eighth of the first.
    let (_, slope) = value_and_grad(&tensor![f64: 8.0, -4.0], |start| {
        let (mut x, mut sgd) = (start.clone(), Sgd::new(start, 0.25));
        for _ in 0..3 {
            let (_, g) = value_and_grad(&x, |x| x.square().sum());
            sgd.step(&mut x, &g);
        }
        x.sum()
    });
    assert_eq!(slope, tensor![f64: 0.125, 0.125]);
}

#[test]
fn a_refused_step_names_the_cause_and_changes_nothing() {
    let made = |lens: &[usize]| Vec::from_iter(lens.iter().map(|&len| wave(len, 1.0)));
    let (mut model, grads) = (made(&[2, 3]), made(&[2, 3]));
    let (adam, sgd) = (Adam::new(&model, 0.1), Sgd::new(&model, 0.1));
    let errors = [
        adam.clone().try_step(&mut model, &made(&[2, 4])),
        adam.clone().try_step(&mut model, &made(&[2])),
        adam.clone().try_step(&mut made(&[2, 3, 1]), &grads),
        Adam::new(&model, f64::NAN).try_step(&mut model, &grads),
        adam.clone().betas(0.9, 1.0).try_step(&mut model, &grads),
        adam.clone().eps(-1.0).try_step(&mut model, &grads),
        adam.clone().weight_decay(-0.5).try_step(&mut model, &grads),
        adam.freeze(|path, _| path == "0").freeze(|path, _| path == "1").try_step(&mut model, &grads),
        sgd.clone().nesterov().try_step(&mut model, &grads),
        sgd.momentum(-0.9).try_step(&mut model, &grads),
        Sgd::new(&tensor![1], 0.1).try_step(&mut tensor![1], &tensor![1]),
        try_clip_grad_norm(&mut model, -1.0).map(drop),
    ];
    let wanted = [
        "step: `1` has shape [4] in `grads`, but the optimiser was made for [3]",
        "step: `grads` lacks `1`, which the optimiser was made for",
        "step: `model` has `2`, which the optimiser was not made for",
        "step: `learning_rate` must be finite and not negative, but is NaN",
        "step: `betas` must be at least 0 and less than 1, but are 0.9 and 1",
        "step: `eps` must be finite and not negative, but is -1",
        "step: `weight_decay` must be finite and not negative, but is -0.5",
        "step: all 2 of the model's parameters are frozen",
        "step: `nesterov` needs a `momentum`, but that is 0",
        "step: `momentum` must be finite and not negative, but is -0.9",
        "step: the model has no parameters: none of its tensors holds floats that can be trained",
        "clip_grad_norm: `max_norm` must be zero or more, but is -1",
    ];
    assert_eq!(errors.map(|outcome| outcome.unwrap_err().to_string()), wanted);
    assert_eq!(model, grads);
}

#[test]
fn a_schedule_with_no_room_to_fall_drops_to_its_floor() {
    assert_eq!(Schedule::cosine(1.0, 0).floor(0.25).at(0), 0.25);
    assert_eq!([3, 4, usize::MAX].map(|step| Schedule::linear(1.0, 2).warmup(4).at(step)), [0.75, 0.0, 0.0]);
}

#[cfg(all(feature = "parallel", not(target_family = "wasm")))]
#[test]
fn threads_change_no_bits() {
    let [one, three] = [1, 3].map(|threads| {
        let mut x = wave(200_003, 0.1);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| AdamW::new(&x, 0.1).step(&mut x, &wave(200_003, 0.3)));
        x
    });
    assert_eq!(one, three);
}
