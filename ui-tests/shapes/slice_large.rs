use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![50257]).slice(s![50257]);
}
