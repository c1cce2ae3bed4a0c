use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![8, 576]);
    let weight = Tensor::<bf16, _>::zeros(shape![1536, 512]);
    let _ = x.linear(&weight);
}
