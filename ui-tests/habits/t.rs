use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let _ = a.t();
}
