//! Training steps, the optimiser and losses.

use std::sync::Mutex;

use tenshape::optim::AdamW;
use tenshape::prelude::*;
use tenshape::{Mask, window};

use super::{List, workloads};

type Matrix = Tensor<f32, shape![Dyn, Dyn]>;
type Images = Tensor<f32, shape![Dyn, Dyn, Dyn, Dyn]>;

/// Takes five steps of a network of two convolutions and a linear layer, and returns the last loss.
fn train(
    mut model: (Images, Images, Matrix),
    images: &Images,
    labels: &Tensor<i64, shape![Dyn]>,
) -> Tensor<f32, ()> {
    let mut adam = AdamW::new(&model, 1e-3);
    let losses = [(); 5].map(|()| {
        let (loss, grads) = value_and_grad(&model, |(first, second, last)| {
            let x = images.conv2d(first, window![pad = 1]).relu().max_pool2d(window![size = 2]);
            let x = x.conv2d(second, window![pad = 1]).relu().max_pool2d(window![size = 2]);
            x.reshape(to![64, 1568]).linear(last).cross_entropy(labels)
        });
        adam.step(&mut model, &grads);
        loss
    });
    losses[4].clone()
}

fn stepped(state: &Mutex<(AdamW<Matrix>, Matrix)>, gradient: &Matrix) -> Tensor<i32, ()> {
    let (adam, weight) = &mut *state.lock().expect("no step has panicked");
    adam.step(weight, gradient);
    Tensor::scalar(0)
}

pub const LIST: List = List {
    script: "steps.py",
    // Each library has taken its own number of steps.
    uncompared: &["adamw_4m"],
    targets: [1.3, 0.9],
    for_each: workloads! {
        inputs {
            images: f32 [Dyn, Dyn, Dyn, Dyn];
            labels: i64 [Dyn];
            first: f32 [Dyn, Dyn, Dyn, Dyn];
            second: f32 [Dyn, Dyn, Dyn, Dyn];
            last: f32 [Dyn, Dyn];
            weight: f32 [Dyn, Dyn] => Mutex::new((AdamW::new(&weight, 1e-3), weight));
            slopes: f32 [Dyn, Dyn];
            logits: f32 [Dyn, Dyn];
            words: i64 [Dyn];
            q: f32 [Dyn, Dyn, Dyn, Dyn];
        }

        cnn_5_steps = train((first.clone(), second.clone(), last.clone()), &images, &labels);
        adamw_4m = stepped(&weight, &slopes);
        cross_entropy = value_and_grad(&logits, |x| x.cross_entropy(&words)).1;
        attention = value_and_grad(&q, |q| q.attention(q, q, Mask::Causal).square().sum()).1;
    },
};
