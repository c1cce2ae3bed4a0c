use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let _: Tensor<f32, shape![9]> = einsum!("ij,ij->ij", &a, a.transpose());
}
