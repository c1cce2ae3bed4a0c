use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 50257]);
    let y = einsum!("bij,bkj->bik", &a, &a);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
