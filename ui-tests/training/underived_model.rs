use tenshape::{optim::clip_grad_norm, prelude::*};

struct Model {
    weight: Tensor<f32, shape![2]>,
}

fn main() {
    let mut grads = Model { weight: tensor![1.0, 2.0] };
    clip_grad_norm(&mut grads, 1.0);
}
