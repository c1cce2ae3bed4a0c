use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![2, 3]).reshape(to![4, _]);
}
