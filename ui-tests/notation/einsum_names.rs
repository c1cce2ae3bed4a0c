use tenshape::prelude::*;

axes!(Batch, Seq);

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![Batch = 2, Seq = 3, 384]);
    let y = try_einsum!("bsd,sbd->d", &x, &x).unwrap();
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
