use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![3, 4]);
    let y = rearrange!("1 a -> a", &x);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
