use tenshape::prelude::*;

fn main() {
    let y = einsum!("i,->i", tensor![1.0, 2.0], 0.5);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
