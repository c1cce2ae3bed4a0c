use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![1, 2, 3, 4, 5, 6, 7]);
}
