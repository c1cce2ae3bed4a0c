use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![30, 30]);
    let _: Tensor<f32, shape![49, 16]> = rearrange!("(r p) (c q) -> (r c) (p q)", &x, p = 4, q = 4);
}
