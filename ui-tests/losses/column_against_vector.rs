use tenshape::prelude::*;

fn main() {
    let predictions = Tensor::<f32, _>::zeros(shape![64, 1]);
    let _ = predictions.mse_loss(&Tensor::<f32, _>::zeros(shape![64]));
}
