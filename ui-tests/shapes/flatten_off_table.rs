use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![2, 70001, 3]).flatten();
}
