use tenshape::{optim::AdamW, prelude::*};

struct Model {
    weight: Tensor<f32, shape![2]>,
}

fn main() {
    let model = Model { weight: tensor![1.0, 2.0] };
    let _ = AdamW::new(&model, 1e-3);
}
