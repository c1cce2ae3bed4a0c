use tenshape::prelude::*;

axes!(Batch, Seq);

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![Batch = 2, Seq = 3, 384]);
    let heads: i32 = 12;
    let y = rearrange!("b s (h d) -> b (h s) d", &x, h = heads);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
