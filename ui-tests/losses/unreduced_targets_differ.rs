use tenshape::prelude::*;

fn main() {
    let predictions = Tensor::<f32, _>::zeros(shape![64, 1]);
    let _ = predictions.huber_loss_each(&Tensor::<f32, _>::zeros(shape![64, 2]), 1.0);
}
