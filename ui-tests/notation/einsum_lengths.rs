use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![50257, 4]);
    let y = einsum!("ij,jk->ik", &a, &b);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
