use tenshape::{BlockFormat, prelude::*};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![576]);
    let weight = Tensor::<f32, _>::zeros(shape![576, 1536]).quantize(BlockFormat::Q4_0);
    let _ = x.linear(&weight) + 1.0;
}
