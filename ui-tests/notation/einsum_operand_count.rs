use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let y = einsum!("ij,jk->ik", &a);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
