use tenshape::prelude::*;

fn main() {
    let y = einsum!("i->ii", tensor![1.0, 2.0]);
    println!("{}", (&y + 1.0).sum_axis(Axis::<0>));
}
