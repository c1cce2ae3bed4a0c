use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![5, 8]);
    let _ = x.rms_norm(&tensor![1.0, 1.0], 1e-5);
}
