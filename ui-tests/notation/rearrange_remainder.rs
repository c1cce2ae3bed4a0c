use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![2, 50257]);
    let y = rearrange!("b (h d) -> b h d", &x, h = 12);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
